use serde_json::{Value, json};

use super::PlanReport;
use crate::base::Span;
use crate::keys::Template;
use crate::plan::{Family, Group, Status, Tie};

const SLOT_RANGES: usize = 64;
const LONGEST_EXCERPT: usize = 200;

pub(super) fn document(report: &PlanReport<'_>) -> Value {
    let (plan, new_names) = (report.plan, report.plan.new_names());
    let at = |span: Span, more: Value| placed(report, span, more);
    let family = |(id, family): (usize, &Family)| {
        let uses = family.places().into_iter().map(|used| {
            at(
                used.place,
                json!({ "command": used.command.as_str(), "access": if used.writes { "write" } else { "read" } }),
            )
        });
        json!({
            "id": id,
            "name": family.template.to_string(),
            "new_name": new_names.get(&id).map(Template::to_string),
            "spellings": family.spellings.iter().map(|span| at(*span, json!({}))).collect::<Value>(),
            "uses": uses.collect::<Value>(),
            "spread": spread(&family.template),
            "new_spread": new_names.get(&id).map(spread),
        })
    };
    let tie = |tie: &Tie| {
        at(tie.place, json!({ "command": tie.command.as_str(), "fails": tie.fails, "families": tie.families() }))
    };
    let group = |(index, group): (usize, &Group)| {
        let (status, tag, reason, advice) = match &group.status {
            Status::Settled { tag } => ("settled", Some(tag), None, None),
            Status::NeedsTag { tag } => ("needs-tag", Some(tag), None, None),
            Status::Refused { reason, advice } => ("refused", None, Some(reason), Some(advice)),
        };
        json!({
            "id": index + 1, "status": status, "tag": tag, "reason": reason, "advice": advice,
            "families": group.families,
            "renames": group.renamed_families().collect::<Value>(),
            "operations": group.ties.iter().map(tie).collect::<Value>(),
            "patch": group.patch.as_ref().map(|patch| json!({ "applies": patch.is_ok(), "reason": patch.as_ref().err() })),
        })
    };
    json!({
        "version": 1,
        "summary": plan.outcome.summary,
        "families": plan.families.all.iter().enumerate().map(family).collect::<Value>(),
        "groups": plan.groups.iter().enumerate().map(group).collect::<Value>(),
        "client_cures": plan.client_cures.iter().map(|cure| at(cure.place, json!({ "command": cure.command.as_str(), "advice": cure.advice }))).collect::<Value>(),
        "other_findings": plan.other_findings().map(|finding| at(finding.span, json!({ "rule": finding.rule, "severity": finding.severity, "message": finding.message }))).collect::<Value>(),
        "untraced": plan.families.untraced.iter().map(|span| at(*span, json!({}))).collect::<Value>(),
        "skipped": plan.outcome.skipped.iter().map(|skipped| json!({ "path": report.places.path(&skipped.path), "reason": skipped.reason })).collect::<Value>(),
    })
}

fn placed(report: &PlanReport<'_>, span: Span, mut object: Value) -> Value {
    let (place, file) = (report.places.of(span), report.places.workspace.file(span.file));
    let code: String = file.text[file.line_range(place.start.line)].trim().chars().take(LONGEST_EXCERPT).collect();
    (object["path"], object["line"], object["column"], object["code"]) =
        (place.path.into(), place.start.line.into(), place.start.column.into(), code.into());
    object
}

fn spread(name: &Template) -> Value {
    let (ranges, slots) = Family::spread(name, SLOT_RANGES);
    json!({ "ranges": ranges, "slots": slots })
}
