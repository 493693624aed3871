use std::io::{self, Write};

use serde::Serialize;

use super::{Place, Report, write_json};
use crate::base::key_text;
use crate::finding::{Finding, Severity, Summary};
use crate::keys::slot;

#[derive(Serialize)]
struct Document<'a> {
    version: u32,
    findings: Vec<Entry<'a>>,
    skipped: Vec<Skipped<'a>>,
    summary: Summary,
}

#[derive(Serialize)]
struct Entry<'a> {
    rule: &'a str,
    severity: Severity,
    message: &'a str,
    help: &'a str,
    fingerprint: &'a str,
    #[serde(flatten)]
    place: Place,
    related: Vec<Related<'a>>,
    command: Option<&'a str>,
    witness: Vec<Witness>,
}

#[derive(Serialize)]
struct Related<'a> {
    #[serde(flatten)]
    place: Place,
    message: &'a str,
}

#[derive(Serialize)]
pub(super) struct Witness {
    key: String,
    slot: u16,
}

#[derive(Serialize)]
struct Skipped<'a> {
    path: String,
    reason: &'a str,
}

pub(super) fn witness(finding: &Finding) -> Vec<Witness> {
    finding.witness.iter().map(|key| Witness { key: key_text(key), slot: slot(key) }).collect()
}

pub(super) fn write<'a>(report: &Report<'a>, out: &mut dyn Write) -> io::Result<()> {
    let (places, outcome) = (report.places, report.outcome);
    let entry = |finding: &'a Finding| Entry {
        rule: finding.rule,
        severity: finding.severity,
        message: &finding.message,
        help: &finding.help,
        fingerprint: &finding.fingerprint,
        place: places.of(finding.span),
        related: finding
            .related
            .iter()
            .map(|label| Related { place: places.of(label.span), message: &label.message })
            .collect(),
        command: Some(finding.command.as_str()).filter(|command| !command.is_empty()),
        witness: witness(finding),
    };
    let skipped = outcome
        .skipped
        .iter()
        .map(|skipped| Skipped { path: places.path(&skipped.path), reason: &skipped.reason })
        .collect();
    write_json(
        out,
        &Document {
            version: 1,
            findings: outcome.findings.iter().map(entry).collect(),
            skipped,
            summary: outcome.summary,
        },
    )
}
