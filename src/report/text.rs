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

/// Warnings that have one cause are drawn once.
fn by_cause<'r>(report: &Report<'r>) -> Vec<Vec<&'r Finding>> {
    let (mut groups, mut places) = (Vec::<Vec<_>>::new(), FxHashMap::default());
    for finding in &report.outcome.findings {
        let place = finding.causes.iter().filter_map(|cause| places.get(cause).copied()).min().unwrap_or(groups.len());
        for cause in &finding.causes {
            places.entry(cause).or_insert(place);
        }
        match groups.get_mut(place) {
            Some(group) => group.push(finding),
            None => groups.push(vec![finding]),
        }
    }
    groups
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
