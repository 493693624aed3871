//! Analyses the patched text, and takes back each patch that does not do exactly what the plan says.

use std::collections::BTreeSet;

use super::families::{Families, Shape};
use super::groups::Group;
use super::{EVERY_KEY, Plan, edited_text};
use crate::base::{FileId, Span};
use crate::check::Job;
use crate::finding::Finding;
use crate::workspace::Workspace;

const SLOT_RULES: [&str; 4] = ["cross-slot", "cross-slot-transaction", "cross-slot-pattern", "possible-cross-slot"];

/// Edits add no line, so a line is the same place before and after them.
type Line = (FileId, usize);

struct Fault {
    reason: String,
    /// A patch is to blame if it edits one of these, or has an operation on one.
    lines: BTreeSet<Line>,
}

pub(super) fn drop_unsound_patches(job: &Job<'_>, plan: &mut Plan) {
    while !plan.edits().is_empty() {
        let faults = faults(job, plan);
        let Some(first) = faults.first() else { return };
        let blame = |group: &Group| {
            let edits = group.patch.iter().flatten().flat_map(|patch| &patch.edits).map(|edit| edit.place);
            let lines = lines(job.workspace, edits.chain(group.ties.iter().map(|tie| tie.place)));
            faults.iter().find(|fault| !fault.lines.is_disjoint(&lines))
        };
        let patched: Vec<_> = plan.groups.iter_mut().filter(|group| matches!(group.patch, Some(Ok(_)))).collect();
        let is_traced = patched.iter().any(|group| blame(group).is_some());
        for group in patched {
            if let Some(fault) = if is_traced { blame(group) } else { Some(first) } {
                group.patch = Some(Err(fault.reason.clone()));
            }
        }
    }
}

fn lines(workspace: &Workspace, spans: impl IntoIterator<Item = Span>) -> BTreeSet<Line> {
    spans.into_iter().filter_map(|span| Some((span.file, workspace.get(span.file)?.line_of(span.start)))).collect()
}

fn faults(job: &Job<'_>, plan: &Plan) -> Vec<Fault> {
    let (before, edits) = (job.workspace, plan.edits());
    let after = &before.edited(|file| Some(edited_text(&before.file(file).text, edits.get(&file)?)));
    let (families, outcome) = Job { workspace: after, is_last: false, ..*job }
        .run(EVERY_KEY, |context, operations, outcome| (Families::gather(context, operations), outcome));
    let patched = || plan.groups.iter().filter(|group| matches!(group.patch, Some(Ok(_))));

    let line_of = |workspace: &Workspace, finding: &Finding| {
        (finding.span.file, workspace.file(finding.span.file).line_of(finding.span.start))
    };
    // A key that gains a tag can turn a warning about slots into an error, or the reverse.
    let kind = |finding: &Finding| if SLOT_RULES.contains(&finding.rule) { "cross-slot" } else { finding.rule };
    let known: BTreeSet<_> =
        plan.outcome.findings.iter().map(|finding| (line_of(before, finding), kind(finding))).collect();
    let left_alone = plan
        .groups
        .iter()
        .filter(|group| !matches!(group.patch, Some(Ok(_))))
        .flat_map(|group| &group.ties)
        .map(|tie| tie.place);
    let cured = &lines(before, patched().flat_map(|group| &group.ties).filter(|tie| tie.fails).map(|tie| tie.place))
        - &lines(before, left_alone);
    let mut faults = Vec::new();
    for finding in &outcome.findings {
        let (line, is_about_slots) =
            (line_of(after, finding), kind(finding) == "cross-slot" || finding.rule == "undeclared-script-key");
        if !known.contains(&(line, kind(finding))) || is_about_slots && cured.contains(&line) {
            let reason =
                format!("with the patch, {}:{} has the finding `{}`", after.file(line.0).path, line.1, finding.rule);
            faults.push(Fault { reason, lines: lines(after, finding.spans()) });
        }
    }
    if let Some(skipped) =
        outcome.skipped.iter().find(|skipped| !plan.outcome.skipped.iter().any(|old| old.path == skipped.path))
    {
        let edited =
            edits.iter().filter(|(file, _)| before.file(**file).absolute == skipped.path).flat_map(|(_, edits)| edits);
        faults.push(Fault {
            reason: format!("a patched file could not be analysed: {}", skipped.reason),
            lines: lines(before, edited.map(|edit| edit.place)),
        });
    }

    let renamings: std::collections::BTreeMap<_, _> = patched().flat_map(Group::renamings).collect();
    let expected = |(index, family): (usize, &super::Family)| {
        renamings.get(&index).map_or(family.shape.clone(), |renaming| renaming.applied(&family.template).skeleton())
    };
    let expected: Vec<Shape> = plan.families.all.iter().enumerate().map(expected).collect();
    let (wanted, found): (BTreeSet<_>, BTreeSet<_>) =
        (expected.iter().collect(), families.all.iter().map(|family| &family.shape).collect());
    for family in families.all.iter().filter(|family| !wanted.contains(&family.shape)) {
        faults.push(Fault {
            reason: format!("with the patch, some code would use {}", family.template),
            lines: lines(after, family.spellings.iter().copied()),
        });
    }
    for (family, _) in plan.families.all.iter().zip(&expected).filter(|(_, shape)| !found.contains(shape)) {
        faults.push(Fault {
            reason: format!("the edits do not give {} the name that is planned", family.template),
            lines: lines(before, family.spellings.iter().copied()),
        });
    }
    faults
}
