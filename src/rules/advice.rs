//! What to do about keys in different slots.

use std::ops::Range;

use super::Context;
use super::describe::shown;
use crate::base::{Span, has_word, last_segment, last_word};
use crate::keys::{Key, Part, Source, Template, shared_part};
use crate::model::ClientKind;
use crate::operation::{Kind, Mode, Operation};

pub(super) const RENAMES: &str = "This renames stored keys.";
const LONGEST_EXAMPLE: usize = 100;
/// Scripts are often handed these among their keys.
const NOT_KEYS: &[&str] = &[
    "ttl",
    "timeout",
    "expire",
    "expiry",
    "token",
    "channel",
    "limit",
    "seconds",
    "millis",
    "now",
    "timestamp",
    "value",
    "amount",
    "count",
];

impl Context<'_> {
    /// A tag where one can work, and a way to split the call where it need not be atomic.
    pub(super) fn cure(&self, operation: &Operation<'_>) -> String {
        let culprits = &operation.judgement.culprits;
        if self.model.commands.runs_script(&operation.command)
            && let Some(value) = culprits.iter().find(|key| is_no_key(&key.template))
        {
            return format!(
                "{} does not look like a key. If it is not one, move it to ARGV: everything in KEYS is hashed.",
                shown(&value.template)
            );
        }
        let shapes: std::collections::BTreeSet<_> = operation.keys.iter().map(|key| key.template.skeleton()).collect();
        let rest = match &culprits[..] {
            [run] if run.template.holes().any(|hole| hole.source == Source::Wildcard) => {
                " The code that writes these keys needs the same tag."
            }
            [_, _] if shapes.len() > 2 => " The other keys need the same tag; `slotlint plan` lists every place.",
            _ => "",
        };
        match (self.tag_advice(culprits).map(|tag| tag + rest), self.split_advice(operation)) {
            (Some(tag), Some(split)) => format!("{tag}\nOr, {split}"),
            (Some(tag), None) => tag,
            (None, Some(split)) => format!("no tag can join these keys without putting every one of them in one slot.\nSo, {split}"),
            (None, None) => "no tag can join these keys without putting every one of them in one slot.\n\
                Keep data that must change together under one entity's tag, or do the steps on each key apart and handle a failure between them."
                .to_owned(),
        }
    }

    fn tag_advice(&self, culprits: &[Key]) -> Option<String> {
        match culprits {
            [run] if run.template.tag().is_none() => {
                let key = &run.template;
                let is_fixed =
                    |hole: &&std::sync::Arc<crate::keys::Hole>| !run.varying.contains(&hole.id) && !hole.is_bounded();
                if let Some(at) = key
                    .holes()
                    .find(is_fixed)
                    .and_then(|hole| key.atoms().position(|atom| atom == crate::keys::Atom::Hole(hole.id)))
                {
                    return Some(format!("tag the part that they share: {}. {RENAMES}", self.tagged(run, at..at + 1)));
                }
                let stem = key.stem().filter(|_| key.is_bounded())?;
                Some(format!("if this family stays small, tag its prefix: {}. {RENAMES}", self.tagged(run, stem)))
            }
            [a, b] => {
                let Some(ranges) = shared_part(&a.template, &b.template) else {
                    let are_few = a.template.is_bounded() && b.template.is_bounded();
                    return are_few.then(|| format!("give both keys the same hash tag. {RENAMES}"));
                };
                let untagged = [a, b].into_iter().zip(ranges).filter(|(key, _)| key.template.tag().is_none());
                let mut examples: Vec<_> = untagged.map(|(key, range)| self.tagged(key, range)).collect();
                examples.dedup();
                Some(match &examples[..] {
                    [] => format!("make the text between the first braces the same in both keys. {RENAMES}"),
                    _ => format!("tag the part that they share: {}. {RENAMES}", examples.join(" and ")),
                })
            }
            _ => None,
        }
    }

    /// The key with a tag around these atoms, as its source would spell it where that fits on a line.
    pub(super) fn tagged(&self, key: &Key, range: Range<usize>) -> String {
        self.respelled(key, range.clone()).unwrap_or_else(|| shown(key.template.with_tag_at(range)))
    }

    fn respelled(&self, key: &Key, range: Range<usize>) -> Option<String> {
        let [open, close] = key.template.insertions(range.clone())?;
        let (start, end) = (open.place(), close.place());
        let file = self.workspace.get(start.file).filter(|_| start.file == end.file && start.start <= end.start)?;
        let line = Span::new(start.file, file.line_range(file.line_of(start.start)));
        let is_own_text = key.span.contains(start.to(end));
        let whole = Some(if is_own_text { key.span } else { line })
            .filter(|whole| line.contains(*whole) && whole.contains(end) && whole.len() <= LONGEST_EXAMPLE)?;
        let text = |from: u32, to: u32| self.workspace.text(Span { start: from, end: to, ..whole });
        // A helper that joins any parts is no place for one key's tag.
        let spells_this_key = key
            .template
            .literals()
            .any(|literal| line.contains(literal.spelling.span) && literal.bytes.iter().any(u8::is_ascii_alphanumeric));
        let is_named = |hole: &std::sync::Arc<crate::keys::Hole>| {
            has_word(text(start.start, end.start), &[&last_word(&hole.name)])
        };
        (is_own_text || spells_this_key || key.template.slice(range).holes().all(is_named)).then_some(())?;
        let join = file.language?.join();
        let edited = [
            text(whole.start, start.start),
            &open.text(join),
            text(start.start, end.start),
            &close.text(join),
            text(end.start, whole.end),
        ]
        .concat();
        Some(if is_own_text {
            edited
        } else {
            format!("`{}`", edited.trim().trim_start_matches("return ").trim_end_matches([';', ',']))
        })
    }

    pub(crate) fn split_advice(&self, operation: &Operation<'_>) -> Option<String> {
        let (route, command) = (&operation.route, operation.command.as_str());
        match operation.kind {
            Kind::Transaction(_) if route.mode == Mode::DefaultPipeline => {
                return Some("if the commands need not be atomic, call pipeline(transaction=False): a plain pipeline() is a transaction.".to_owned());
            }
            Kind::Transaction(_) => return Some("if the commands need not be atomic, send them in a plain pipeline, or use one transaction for each slot.".to_owned()),
            Kind::Batch => return Some("send each request on its own, or one batch for each slot.".to_owned()),
            _ if route.is_watching || !self.model.commands.is_divisible(command) => return None,
            _ if route.mode != Mode::Direct => return Some(format!("if it need not be atomic, queue one {command} for each key, in a pipeline that is no transaction.")),
            _ => {}
        }
        let tables = self.model.tables(operation.language);
        let cluster = route
            .clients
            .first()
            .map(|client| if client.kind == ClientKind::Standalone { tables.twin(client) } else { client });
        let way = match cluster {
            Some(client) if let Some(method) = client.instead.get(command) => {
                format!("call {method} on {}", client.name)
            }
            Some(client) if route.is_split_by(client, command) => {
                format!("use {}, which splits {command} by slot", client.name)
            }
            _ => format!("send one {command} for each key, or for each slot"),
        };
        Some(format!("if it need not be atomic, {way}."))
    }
}

fn is_no_key(key: &Template) -> bool {
    let is_value = |hole: &std::sync::Arc<crate::keys::Hole>| {
        !hole.source.may_hold_braces()
            || hole.source != Source::Setting && has_word(&hole.name, NOT_KEYS) && !has_word(&hole.name, &["key"])
    };
    let names_channel = |part: &Part| match part {
        Part::Literal(literal) => has_word(&String::from_utf8_lossy(&literal.bytes), &["channel"]),
        Part::Hole(hole, _) => has_word(last_segment(&hole.name), &["channel"]),
        Part::Unknown(_) => false,
    };
    key.lone_hole().is_some_and(is_value)
        || key.constant_text().is_some_and(|text| text.is_empty() || text.parse::<f64>().is_ok())
        || key.tag().is_none() && key.parts().iter().any(names_channel)
}
