use std::io::{self, Write};

use serde_json::json;

use super::{Report, write_json};
use crate::finding::{Finding, Severity};

pub(super) fn write(report: &Report<'_>, out: &mut dyn Write) -> io::Result<()> {
    let issue = |finding: &Finding| {
        let place = report.places.of(finding.span);
        json!({
            "description": super::full_text(report, finding),
            "check_name": finding.rule,
            "fingerprint": finding.fingerprint,
            "severity": if finding.severity == Severity::Error { "critical" } else { "minor" },
            "location": { "path": place.path, "lines": { "begin": place.start.line, "end": place.end.line } },
        })
    };
    write_json(out, &report.outcome.findings.iter().map(issue).collect::<Vec<_>>())
}
