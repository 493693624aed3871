use std::io::{self, Write};

use clap::builder::styling::{AnsiColor, Style};

use super::{MIGRATION, PlanReport};
use crate::base::{counted, printable};
use crate::plan::{Group, Status};

const BOLD: Style = Style::new().bold();
const NEW: Style = AnsiColor::Green.on_default();
const MOST_ROWS: usize = 12;

pub(super) fn write(report: &PlanReport<'_>, out: &mut dyn Write) -> io::Result<()> {
    let (plan, places) = (report.plan, report.places);
    let count = |is_counted: fn(&Status) -> bool| plan.groups.iter().filter(|group| is_counted(&group.status)).count();
    let new_names = plan.new_names();
    for (index, group) in plan.groups.iter().enumerate() {
        let title = match &group.status {
            Status::Settled { .. } => continue,
            Status::NeedsTag { tag } => format!("tag {{{tag}}}"),
            Status::Refused { reason, .. } => format!("no tag can work: {reason}"),
        };
        writeln!(out, "{BOLD}Group {}: {}{BOLD:#}", index + 1, printable(&title))?;
        let renamed: Vec<_> = group.renamed_families().collect();
        let followers = renamed.iter().filter(|family| !group.families.contains(family));
        let name = |family: usize| printable(&plan.families.all[family].template.to_string());
        rows(
            out,
            group.families.iter().chain(followers).map(|&family| {
                match new_names.get(&family).filter(|_| renamed.contains(&family)) {
                    Some(new) => {
                        let why = if group.families.contains(&family) {
                            ""
                        } else {
                            "  (shares a spelling or keys with these)"
                        };
                        format!("{}  ->  {NEW}{}{NEW:#}{why}", name(family), printable(&new.to_string()))
                    }
                    None => name(family),
                }
            }),
        )?;
        let mut ties: Vec<_> = group
            .ties
            .iter()
            .map(|tie| {
                (
                    tie.place,
                    format!(
                        "{} by {} at {}",
                        if group.patch.is_some() { "tied" } else { "forced" },
                        tie.command,
                        places.of(tie.place)
                    ),
                )
            })
            .collect();
        ties.sort();
        ties.dedup();
        rows(out, ties.into_iter().map(|(_, row)| row))?;
        writeln!(out, "  {}\n", printable(&next_step(report, group)))?;
    }
    if !plan.client_cures.is_empty() {
        writeln!(out, "{BOLD}Cured by the cluster client alone, with no data to migrate{BOLD:#}")?;
        rows(
            out,
            plan.client_cures.iter().map(|cure| format!("{}: {}", places.of(cure.place), printable(&cure.advice))),
        )?;
        writeln!(out)?;
    }
    if plan.other_findings().next().is_some() {
        writeln!(out, "{BOLD}Other findings, which `slotlint check` explains{BOLD:#}")?;
        rows(
            out,
            plan.other_findings().map(|finding| {
                format!("{}: {}: {}", places.of(finding.span), finding.rule, printable(&finding.message))
            }),
        )?;
        writeln!(out)?;
    }
    if !new_names.is_empty() {
        report.caution().iter().try_for_each(|caution| writeln!(out, "{caution}"))?;
        writeln!(out, "{MIGRATION}")?;
    }
    let (needs, refused) = (
        count(|status| matches!(status, Status::NeedsTag { .. })),
        count(|status| matches!(status, Status::Refused { .. })),
    );
    let (families, settled) = (plan.families.all.len(), plan.groups.len() - needs - refused);
    let noun = if families == 1 { "family" } else { "families" };
    writeln!(
        out,
        "{BOLD}{families} key {noun}, {} to rename. {}: {needs} to tag, {refused} where no tag can work, {settled} in one slot already.{BOLD:#}",
        new_names.len(),
        counted(plan.groups.len(), "group")
    )
}

fn next_step(report: &PlanReport<'_>, group: &Group) -> String {
    match (&group.status, &group.patch) {
        (Status::Refused { advice, .. }, _) => advice.clone(),
        (_, Some(Err(reason))) => {
            let spellings = group.renamed_families().flat_map(|family| &report.plan.families.all[family].spellings);
            let lines: std::collections::BTreeSet<_> = spellings
                .map(|span| report.places.of(*span))
                .map(|place| format!("{}:{}", place.path, place.start.line))
                .collect();
            format!(
                "Not in the patch: {reason}. Rename by hand at {}.",
                lines.into_iter().collect::<Vec<_>>().join(", ")
            )
        }
        _ => "`slotlint plan --diff` makes this change.".to_owned(),
    }
}

fn rows(out: &mut dyn Write, mut rows: impl Iterator<Item = String>) -> io::Result<()> {
    rows.by_ref().take(MOST_ROWS).try_for_each(|row| writeln!(out, "  {row}"))?;
    match rows.count() {
        0 => Ok(()),
        more => writeln!(out, "  and {more} more, which --format html lists"),
    }
}

impl PlanReport<'_> {
    pub(super) fn caution(&self) -> Option<String> {
        let untraced = &self.plan.families.untraced;
        let first = self.places.of(*untraced.first()?);
        Some(format!(
            "The key of {} could not be traced to any text, as at {first}. Check that none is of a renamed family.",
            counted(untraced.len(), "call")
        ))
    }
}
