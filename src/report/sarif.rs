use std::io::{self, Write};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{Report, write_json};
use crate::base::{Span, printable};
use crate::finding::Finding;
use crate::rules::{Level, RULES, Rule};

const ESCAPED_IN_URI: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');
const LONGEST_SNIPPET: usize = 400;

pub(super) fn write(report: &Report<'_>, out: &mut dyn Write) -> io::Result<()> {
    let skipped: Vec<_> =
        report.skipped_lines().map(|line| json!({ "level": "warning", "message": message(&line) })).collect();
    let run = json!({
        "tool": { "driver": { "name": "slotlint", "version": env!("CARGO_PKG_VERSION"), "rules": RULES.map(rule) } },
        "columnKind": "utf16CodeUnits",
        "invocations": [{ "executionSuccessful": true, "toolExecutionNotifications": skipped }],
        "results": report.outcome.findings.iter().map(|finding| result(report, finding)).collect::<Vec<_>>(),
    });
    write_json(
        out,
        &json!({ "$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run] }),
    )
}

fn rule(rule: &Rule) -> Value {
    let level = rule.default.severity().map_or("warning", |severity| severity.name());
    json!({
        "id": rule.id,
        "shortDescription": message(&rule.summary()),
        "fullDescription": message(&rule.summary()),
        "help": message(&format!("{} Run `slotlint explain {}` for examples.", rule.summary(), rule.id)),
        "defaultConfiguration": { "enabled": rule.default != Level::Off, "level": level },
    })
}

fn result(report: &Report<'_>, finding: &Finding) -> Value {
    let related = finding.related.iter().zip(1..).map(|(label, id)| json!({ "id": id, "physicalLocation": location(report, label.span), "message": message(&label.message) }));
    // A viewer links a related location only where the message refers to it.
    let links: String =
        finding.related.iter().zip(1..).map(|(label, id)| format!(" [{}]({id}).", escaped(&label.message))).collect();
    json!({
        "ruleId": finding.rule,
        "level": finding.severity.name(),
        "message": { "text": format!("{}.{links}", escaped(&finding.message)) },
        "locations": [{ "physicalLocation": location(report, finding.span) }],
        "relatedLocations": related.collect::<Vec<_>>(),
        "partialFingerprints": { "slotlint/v1": finding.fingerprint },
        "properties": { "message": finding.message, "help": finding.help, "witness": super::json::witness(finding) },
    })
}

fn location(report: &Report<'_>, span: Span) -> Value {
    let [start, end] = report.places.measured(span, |text| text.encode_utf16().count());
    let mut region =
        json!({ "startLine": start.line, "startColumn": start.column, "endLine": end.line, "endColumn": end.column });
    if span.len() <= LONGEST_SNIPPET {
        region["snippet"] = json!({ "text": report.places.workspace.text(span) });
    }
    json!({ "artifactLocation": { "uri": utf8_percent_encode(&report.places.of(span).path, ESCAPED_IN_URI).to_string() }, "region": region })
}

fn message(text: &str) -> Value {
    json!({ "text": escaped(text) })
}

/// SARIF doubles braces, and viewers disagree on undoing that, so look-alikes stand in. Brackets would form links.
fn escaped(text: &str) -> String {
    printable(text).replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]").replace('{', "❴").replace('}', "❵")
}
