//! The parts that findings about keys have in common: names, labels and the way down to Redis.

use super::Context;
use crate::base::{Span, key_text};
use crate::finding::Finding;
use crate::keys::{Cause, Key, Template, hashed_part, slot};
use crate::model::Client;
use crate::operation::{Evidence, Kind, Operation};

const LONGEST_KEY: usize = 100;
const MOST_SPELLINGS: usize = 6;

/// A key, cut to a length that fits a message.
pub(super) fn shown(key: impl ToString) -> String {
    let text = key.to_string();
    text.char_indices().nth(LONGEST_KEY).map_or(text.clone(), |(end, _)| format!("{}…", &text[..end]))
}

/// What the operation is to a reader.
pub(super) fn subject<'o>(operation: &'o Operation<'_>) -> &'o str {
    match operation.kind {
        Kind::Transaction(_) => "this transaction",
        Kind::Batch => "this batch",
        _ if operation.command.is_empty() => "this command",
        _ => &operation.command,
    }
}

pub(super) fn cause_text(cause: Cause) -> &'static str {
    match cause {
        Cause::Untagged => "these keys share no hash tag",
        Cause::OneTagged => "only one of these keys has a hash tag",
        Cause::DifferentTags => "these keys have different hash tags",
        Cause::UntaggedRun => "it gets any number of keys without a hash tag",
        Cause::VaryingTag => "the hash tag changes from key to key",
    }
}

pub(super) fn client_names<'c>(clients: impl IntoIterator<Item = &'c &'c Client>) -> String {
    clients.into_iter().map(|client| client.name.as_str()).collect::<Vec<_>>().join(" or ")
}

impl Context<'_> {
    /// Text that the analysis made up has no place, and nor has a script inside a string.
    pub(super) fn is_in_source(&self, span: Span) -> bool {
        span.len() > 0 && self.workspace.get(span.file).is_some_and(|file| span.end as usize <= file.text.len())
    }

    /// A finding at the operation's place, with the calls that lead from there to Redis.
    pub(super) fn at_call(&self, operation: &Operation<'_>, message: String, mut help: String) -> Finding {
        let route = &operation.route;
        if route.evidence == Evidence::Assumed && !route.clients.is_empty() {
            let names = client_names(&route.clients);
            help += &format!(
                "\nThe receiver's type is not known here, so it was taken to be {names}, which the project uses."
            );
        }
        let mut finding = Finding::new(operation.place(), message, help);
        (finding.function, finding.command) = (operation.function.clone(), operation.command.clone());
        finding.calls.clone_from(&operation.path);
        for (index, step) in operation.path.iter().enumerate().skip(1) {
            let is_last = index + 1 == operation.path.len();
            finding.label(*step, if is_last { "sent to Redis here" } else { "passed on here" });
        }
        finding
    }

    /// The same, with the keys that decide the verdict and their witness.
    pub(super) fn about_keys(&self, operation: &Operation<'_>, message: String, help: String) -> Finding {
        let (mut finding, judgement) = (self.at_call(operation, message, help), &operation.judgement);
        let way_down = std::mem::take(&mut finding.related);
        for (index, key) in judgement.culprits.iter().enumerate() {
            let samples = if judgement.culprits.len() == 1 {
                &judgement.witness[..]
            } else {
                judgement.witness.get(index..=index).unwrap_or_default()
            };
            let text = match samples {
                [] if key.varying.is_empty() => shown(&key.template),
                [] => format!("any number of {}", shown(&key.template)),
                _ => samples.iter().map(|sample| in_slot(sample)).collect::<Vec<_>>().join(", "),
            };
            self.label_key(&mut finding, key, text);
        }
        finding.related.extend(way_down);
        if let Kind::Transaction(commands) = &operation.kind {
            finding.calls.extend(commands);
        }
        finding.witness.clone_from(&judgement.witness);
        finding
    }

    /// Labels the key where it is passed, and where its text is spelled if that is somewhere else.
    pub(super) fn label_key(&self, finding: &mut Finding, key: &Key, text: String) {
        let spellings = self.spellings(&key.template);
        let holds_spelling = |span: Span| spellings.iter().any(|spelling| span.contains(*spelling));
        let is_in_view = |span: &Span| {
            self.is_in_source(*span) && (finding.span.contains(*span) || holds_spelling(*span) || spellings.is_empty())
        };
        let place = Some(key.span).filter(is_in_view).or(spellings.last().copied()).unwrap_or(finding.span);
        finding.label(place, text);
        for spelling in spellings.into_iter().filter(|spelling| !place.contains(*spelling)) {
            finding.label(spelling, format!("{} is spelled here", shown(&key.template)));
        }
    }

    /// Where the key's literal text is written: one span for each line.
    pub(crate) fn spellings(&self, key: &Template) -> Vec<Span> {
        let line = |span: Span| (span.file, self.workspace.file(span.file).line_of(span.start));
        let mut spans: Vec<Span> = Vec::new();
        for part in key.parts() {
            let Some(span) = part.spelling().map(|spelling| spelling.span).filter(|span| self.is_in_source(*span))
            else {
                continue;
            };
            match spans.iter_mut().find(|known| line(**known) == line(span)) {
                Some(known) => {
                    *known = Span { start: known.start.min(span.start), end: known.end.max(span.end), ..span }
                }
                None => spans.push(span),
            }
        }
        spans.retain(|span| key.literals().any(|literal| span.contains(literal.spelling.span)));
        spans.truncate(MOST_SPELLINGS);
        spans
    }
}

fn in_slot(key: &[u8]) -> String {
    let (text, hashed) = (shown(key_text(key)), hashed_part(key));
    match hashed.len() == key.len() {
        true if key.is_empty() => "the empty key is in slot 0".to_owned(),
        true => format!("{text} is in slot {}", slot(key)),
        false => format!("{text} hashes only {}, to slot {}", shown(key_text(hashed)), slot(key)),
    }
}
