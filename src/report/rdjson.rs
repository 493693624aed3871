use std::io::{self, Write};

use serde_json::json;

use super::{Report, full_text, write_json};
use crate::base::{Span, printable};
use crate::finding::Finding;

pub(super) fn write(report: &Report<'_>, out: &mut dyn Write) -> io::Result<()> {
    let location = |span: Span| {
        let [start, end] = report.places.measured(span, str::len);
        json!({ "path": report.places.of(span).path, "range": { "start": start, "end": end } })
    };
    let diagnostic = |finding: &Finding| {
        let related = finding
            .related
            .iter()
            .map(|label| json!({ "message": printable(&label.message), "location": location(label.span) }));
        json!({
            "message": full_text(report, finding),
            "location": location(finding.span),
            "severity": finding.severity.name().to_uppercase(),
            "code": { "value": finding.rule },
            "related_locations": related.collect::<Vec<_>>(),
        })
    };
    let diagnostics: Vec<_> = report.outcome.findings.iter().map(diagnostic).collect();
    write_json(out, &json!({ "source": { "name": "slotlint" }, "diagnostics": diagnostics }))
}
