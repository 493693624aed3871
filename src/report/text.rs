use std::io::{self, Write};

use clap::builder::styling::{AnsiColor, Style};
use miette::{GraphicalReportHandler, GraphicalTheme};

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
    for finding in &report.outcome.findings {
        writeln!(out, "{}", title(finding))?;
        let mut drawing = String::new();
        handler.render_report(&mut drawing, &Excerpts::of(report.places, finding)).map_err(io::Error::other)?;
        // The title stands in for miette's own heading.
        for line in drawing.lines().skip_while(|line| !line.contains(corner)) {
            writeln!(out, "{}", line.trim_end())?;
        }
        let help: Vec<_> = finding.help.split('\n').map(printable).collect();
        writeln!(out, "  {HELP}help{HELP:#}: {}\n", help.join("\n        "))?;
    }
    writeln!(out, "{BOLD}{}{BOLD:#}", report.closing_line())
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
