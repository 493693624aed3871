use std::io::{self, Write};

use super::{Report, full_text};

pub(super) fn write(report: &Report<'_>, out: &mut dyn Write) -> io::Result<()> {
    // A step keeps only its first annotations, so errors lead.
    let mut findings: Vec<_> = report.outcome.findings.iter().collect();
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
    for finding in findings {
        let place = report.places.of(finding.span);
        let (start, end) = (place.start, place.end);
        let columns = if start.line == end.line {
            format!(",col={},endColumn={}", start.column, end.column)
        } else {
            String::new()
        };
        let properties = format!(
            "file={},line={},endLine={}{columns},title=slotlint ({})",
            property(&crate::base::printable(&place.path)),
            start.line,
            end.line,
            finding.rule
        );
        writeln!(
            out,
            "::{} {properties}::{}",
            finding.severity.name(),
            data(&format!("{place}: {}", full_text(report, finding)))
        )?;
    }
    for line in report.skipped_lines() {
        writeln!(out, "::notice title=slotlint::{}", data(&line))?;
    }
    writeln!(out, "{}", report.closing_line())
}

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
