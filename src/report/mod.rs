//! Findings in, bytes out. One file a format.

mod checkstyle;
mod concise;
mod excerpt;
mod github;
mod gitlab;
mod json;
mod junit;
mod plan;
mod rdjson;
mod sarif;
mod text;

use std::io::{self, Write};
use std::path::Path;

use serde::Serialize;

pub(crate) use self::plan::{PlanFormat, PlanReport};
use crate::base::{Span, counted, printable};
use crate::finding::Outcome;
use crate::finding::{Finding, Severity};
use crate::workspace::{Position, Workspace};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Format {
    /// Source excerpts with labels and help
    Text,
    /// One line for each finding
    Concise,
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// GitHub Actions annotations
    Github,
    /// GitLab Code Quality
    Gitlab,
    /// reviewdog
    Rdjson,
    Checkstyle,
    Junit,
}

impl Format {
    pub(crate) fn is_styled(self) -> bool {
        matches!(self, Self::Text | Self::Concise)
    }
}

pub(crate) struct Report<'a> {
    pub(crate) places: Places<'a>,
    pub(crate) outcome: &'a Outcome,
}

/// Names places for a reader who stands in `folder`.
#[derive(Clone, Copy)]
pub(crate) struct Places<'a> {
    pub(crate) workspace: &'a Workspace,
    pub(crate) folder: &'a Path,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(crate) struct Place {
    pub(crate) path: String,
    pub(crate) start: Position,
    pub(crate) end: Position,
}

impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}:{}", printable(&self.path), self.start.line, self.start.column)
    }
}

impl Places<'_> {
    pub(crate) fn path(&self, absolute: &Path) -> String {
        let relative = pathdiff::diff_paths(absolute, self.folder).unwrap_or(absolute.to_owned());
        relative.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
    }

    pub(crate) fn of(&self, span: Span) -> Place {
        let file = self.workspace.file(span.file);
        Place { path: self.path(&file.absolute), start: file.position(span.start), end: file.position(span.end) }
    }

    /// Start and end, with columns in the units that `width` counts.
    fn measured(&self, span: Span, width: fn(&str) -> usize) -> [Position; 2] {
        let file = self.workspace.file(span.file);
        [span.start, span.end]
            .map(|offset| Position { line: file.line_of(offset), column: width(file.line_up_to(offset)) + 1 })
    }
}

impl Report<'_> {
    /// The text formats are always styled: a stream that takes no colour strips it.
    pub(crate) fn write(&self, format: Format, out: &mut dyn Write) -> io::Result<()> {
        match format {
            Format::Text => text::write(self, out),
            Format::Concise => concise::write(self, out),
            Format::Json => json::write(self, out),
            Format::Sarif => sarif::write(self, out),
            Format::Github => github::write(self, out),
            Format::Gitlab => gitlab::write(self, out),
            Format::Rdjson => rdjson::write(self, out),
            Format::Checkstyle => checkstyle::write(self, out),
            Format::Junit => junit::write(self, out),
        }
    }

    /// One line for each file that was not fully analysed.
    pub(crate) fn skipped_lines(&self) -> impl Iterator<Item = String> {
        self.outcome
            .skipped
            .iter()
            .map(|skipped| printable(&format!("skipped {}: {}", self.places.path(&skipped.path), skipped.reason)))
    }

    fn closing_line(&self) -> String {
        let (findings, summary) = (&self.outcome.findings, &self.outcome.summary);
        let errors = findings.iter().filter(|finding| finding.severity == Severity::Error).count();
        let mut line = format!(
            "{}, {} in {}",
            counted(errors, "error"),
            counted(findings.len() - errors, "warning"),
            counted(summary.files, "file")
        );
        for (count, what) in [
            (summary.suppressed, "suppressed"),
            (summary.baselined, "in the baseline"),
            (summary.fixed, "fixed since the baseline"),
            (self.outcome.skipped.len(), "skipped"),
        ] {
            if count > 0 {
                line += &format!(", {count} {what}");
            }
        }
        let counts = format!(
            "{} safe, {} split by the client, {} reported, {} unproven",
            summary.same_slot, summary.split_by_client, summary.reported, summary.unproven
        );
        format!("{line}. {}: {counts}.", counted(summary.operations, "multi-key operation"))
    }
}

/// The message, the notes on its keys and the help, for a format that has one text for all of it.
fn full_text(report: &Report<'_>, finding: &Finding) -> String {
    let notes =
        finding.related.iter().map(|label| format!("{}: {}", report.places.of(label.span), printable(&label.message)));
    let help = format!("help: {}", finding.help);
    [printable(&finding.message)]
        .into_iter()
        .chain(notes)
        .chain(help.split('\n').map(printable))
        .collect::<Vec<_>>()
        .join("\n")
}

/// GitHub's runner takes `##[` anywhere in a log line for a command.
pub(crate) fn without_commands(line: &str) -> String {
    line.replace("##[", "##\\[")
}

pub(crate) fn write_json(out: &mut dyn Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, value)?;
    writeln!(out)
}

fn xml_writer(out: &mut dyn Write) -> io::Result<quick_xml::Writer<&mut dyn Write>> {
    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    Ok(quick_xml::Writer::new_with_indent(out, ' ', 2))
}
