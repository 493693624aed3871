use std::io::{self, Write};

use super::Report;
use super::text::title;

pub(super) fn write(report: &Report<'_>, out: &mut dyn Write) -> io::Result<()> {
    for finding in &report.outcome.findings {
        writeln!(out, "{}: {}", report.places.of(finding.span), title(finding))?;
    }
    writeln!(out, "{}", report.closing_line())
}
