use std::io::{self, Write};

use clap::builder::styling::{AnsiColor, Style};
use miette::{GraphicalReportHandler, GraphicalTheme};

use rustc_hash::FxHashMap;

use super::Report;
use super::excerpt::Excerpts;
use crate::base::printable;
use crate::finding::{Finding, Severity};

const BOLD: Style = Style::new().bold();
const HELP: Style = AnsiColor::Cyan.on_default().bold();

pub(super) fn write(report: &Report<'_>, out: &mut dyn Write) -> io::Result<()> {
    let theme = GraphicalTheme { styles: miette::ThemeStyles::ansi(), ..GraphicalTheme::unicode() };
    let corner = theme.characters.ltop;
    let handler = GraphicalReportHandler::new_themed(theme).with_links(false).with_context_lines(1);
    for same_cause in by_cause(report) {
        let finding = same_cause[0];
        writeln!(out, "{}", title(finding))?;
        let mut drawing = String::new();
        handler.render_report(&mut drawing, &Excerpts::of(report.places, finding)).map_err(io::Error::other)?;
        // The title stands in for miette's own heading.
        for line in drawing.lines().skip_while(|line| !line.contains(corner)) {
            writeln!(out, "{}", line.trim_end())?;
        }
        for other in &same_cause[1..] {
            let message = if other.message == finding.message {
                String::new()
            } else {
                format!(": {}", printable(&other.message))
            };
            writeln!(out, "  {HELP}also{HELP:#}: {}{message}", report.places.of(other.span))?;
        }
        let help: Vec<_> = finding.help.split('\n').map(printable).collect();
        writeln!(out, "  {HELP}help{HELP:#}: {}\n", help.join("\n        "))?;
    }
    writeln!(out, "{BOLD}{}{BOLD:#}", report.closing_line())
}

/// Warnings that causes link are drawn once. The first of a group is the nearest to Redis, outside tests if any is.
fn by_cause<'r>(report: &Report<'r>) -> Vec<Vec<&'r Finding>> {
    let findings = &report.outcome.findings;
    let mut sharing = FxHashMap::<_, Vec<usize>>::default();
    for (index, finding) in findings.iter().enumerate() {
        finding.causes.iter().for_each(|cause| sharing.entry((finding.rule, cause)).or_default().push(index));
    }
    let mut is_placed = vec![false; findings.len()];
    let group_of = |first: usize| {
        let (mut members, mut pending) = (Vec::new(), vec![first]);
        while let Some(index) = pending.pop() {
            if !std::mem::replace(&mut is_placed[index], true) {
                let finding = &findings[index];
                members.push(finding);
                pending
                    .extend(finding.causes.iter().filter_map(|cause| sharing.remove(&(finding.rule, cause))).flatten());
            }
        }
        members.sort_by_key(|finding| finding.span);
        let distance =
            |finding: &Finding| (report.places.workspace.file(finding.span.file).is_test(), finding.calls.len());
        let nearest = (0..members.len()).min_by_key(|index| distance(members[*index]))?;
        members[..=nearest].rotate_right(1);
        Some(members)
    };
    (0..findings.len()).filter_map(group_of).collect()
}

pub(super) fn title(finding: &Finding) -> String {
    let style =
        if finding.severity == Severity::Error { AnsiColor::Red } else { AnsiColor::Yellow }.on_default().bold();
    format!(
        "{style}{}[{}]{style:#}: {BOLD}{}{BOLD:#}",
        finding.severity.name(),
        finding.rule,
        printable(&finding.message)
    )
}
