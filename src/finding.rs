//! What the rules yield and the reports show.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::{FileId, Name, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Severity {
    Warning,
    Error,
}

impl Severity {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Finding {
    pub(crate) rule: &'static str,
    pub(crate) severity: Severity,
    pub(crate) message: String,
    pub(crate) help: String,
    pub(crate) span: Span,
    pub(crate) related: Vec<Label>,
    /// The other calls on which a suppression holds for it.
    pub(crate) calls: Vec<Span>,
    /// The function that `span` is in, where that is known.
    pub(crate) function: Name,
    pub(crate) command: Name,
    pub(crate) witness: Vec<Vec<u8>>,
    /// Findings that have one of these in common are settled by one change.
    pub(crate) causes: Vec<Origin>,
    /// Set once all findings are known, since equal ones are numbered.
    pub(crate) fingerprint: String,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Origin {
    /// A prefix or key of which too little is known, by its name in a file.
    Value(FileId, Name),
    /// The call that sends the keys of several callers, or that runs a script with several undeclared keys.
    Call(Span),
    /// The start that several keys of one script have.
    Stem(FileId, String),
    /// A folder of scripts, and whether they build keys from what they read and not from what they are given.
    Scripts(String, bool),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Label {
    pub(crate) span: Span,
    pub(crate) message: String,
}

impl Finding {
    pub(crate) fn new(span: Span, message: String, help: String) -> Self {
        let (related, calls, function, command, witness, causes, fingerprint) = Default::default();
        Self {
            rule: "",
            severity: Severity::Error,
            message,
            help,
            span,
            related,
            calls,
            function,
            command,
            witness,
            causes,
            fingerprint,
        }
    }

    /// It stays a warning whatever its rule's level, because the failure is not certain.
    pub(crate) fn doubtful_if(mut self, is_doubtful: bool) -> Self {
        if is_doubtful {
            self.severity = Severity::Warning;
        }
        self
    }

    pub(crate) fn label(&mut self, span: Span, message: impl Into<String>) {
        let label = Label { span, message: message.into() };
        if !self.related.contains(&label) {
            self.related.push(label);
        }
    }

    pub(crate) fn spans(&self) -> impl Iterator<Item = Span> {
        std::iter::once(self.span).chain(self.related.iter().map(|label| label.span))
    }
}

/// How the operations with several keys came out.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub(crate) struct Summary {
    pub(crate) files: usize,
    pub(crate) operations: usize,
    pub(crate) same_slot: usize,
    pub(crate) split_by_client: usize,
    pub(crate) reported: usize,
    pub(crate) unproven: usize,
    /// These three count findings, and entries of the baseline that match none.
    pub(crate) suppressed: usize,
    pub(crate) baselined: usize,
    pub(crate) fixed: usize,
}

/// A file that was not analysed, or only in part.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Skipped {
    pub(crate) path: std::path::PathBuf,
    pub(crate) reason: String,
}

pub(crate) struct Outcome {
    pub(crate) findings: Vec<Finding>,
    pub(crate) skipped: Vec<Skipped>,
    pub(crate) summary: Summary,
}
