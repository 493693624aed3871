//! The operations that need some families to share a slot, and those that only need another client.

use rustc_hash::FxHashSet;

use super::families::Families;
use crate::base::{Name, Span};
use crate::finding::Finding;
use crate::keys::{Key, Template};
use crate::model::ClientKind;
use crate::operation::{Kind, Operation, Share};
use crate::rules::{Context, Standing};

#[derive(Clone)]
pub(crate) struct Tie {
    pub(crate) place: Span,
    pub(crate) command: Name,
    /// Whether it is reported today. One that is not must only keep working.
    pub(crate) fails: bool,
    /// Each key with its family.
    pub(super) keys: Vec<(usize, Key)>,
    /// How to do without one slot, if it can be done.
    pub(super) way_to_split: Option<String>,
}

pub(crate) struct ClientCure {
    pub(crate) place: Span,
    pub(crate) command: Name,
    pub(crate) advice: String,
}

impl Tie {
    pub(crate) fn families(&self) -> std::collections::BTreeSet<usize> {
        self.keys.iter().map(|(family, _)| *family).collect()
    }
}

pub(super) fn gather(
    context: &Context<'_>,
    operations: &[Operation<'_>],
    families: &Families,
    findings: &[Finding],
) -> (Vec<Tie>, Vec<ClientCure>) {
    let reported: FxHashSet<_> = findings.iter().map(|finding| finding.span).collect();
    let (mut ties, mut cures, mut seen) = (Vec::new(), Vec::new(), FxHashSet::default());
    for operation in operations {
        let (place, command, fails) = match (&operation.kind, Standing::of(operation, &context.model.server)) {
            (Kind::ScriptKey(places), _) if operation.keys.len() > 1 => {
                (places[0], "(script)".into(), !operation.judgement.verdict.is_same())
            }
            (_, Some(Standing::SameSlot)) => (operation.place(), operation.command.clone(), false),
            (_, Some(Standing::Fails | Standing::Doubtful)) => (operation.place(), operation.command.clone(), true),
            _ => continue,
        };
        let command = if operation.kind == Kind::Batch { "(batch)".into() } else { command };
        if fails && !reported.contains(&place) {
            continue;
        }
        if fails && let Some(advice) = client_cure(context, operation) {
            cures.push(ClientCure { place, command: command.clone(), advice });
            // Only a tag keeps a transaction atomic.
            if operation.kind == Kind::MultiKey {
                continue;
            }
        }
        let mut own = FxHashSet::default();
        let distinct = operation.keys.iter().filter(|key| own.insert((&key.template, &key.varying, &key.guard)));
        let keys: Option<Vec<_>> = distinct
            .map(|key| Some((families.index_of(&key.template).filter(|_| is_known(&key.template))?, key.clone())))
            .collect();
        let tie = keys.map(|keys| Tie { place, command, fails, keys, way_to_split: context.split_advice(operation) });
        ties.extend(tie.filter(|tie| seen.insert((place, tie.families(), fails))));
    }
    ties.sort_by_key(|tie| (tie.fails, tie.place));
    cures.sort_by_key(|cure| cure.place);
    cures.dedup_by_key(|cure| cure.place);
    (ties, cures)
}

/// Whether all that decides the key's slot is known.
fn is_known(key: &Template) -> bool {
    !key.slice(0..key.tag().map_or(key.len(), |tag| tag.end)).has_unknown()
}

fn client_cure(context: &Context<'_>, operation: &Operation<'_>) -> Option<String> {
    let (model, mut swapped) = (context.model, operation.clone());
    let tables = model.tables(operation.language);
    for client in swapped.route.clients.iter_mut().filter(|client| client.kind == ClientKind::Standalone) {
        *client = model.chosen(tables, tables.twin(client));
    }
    let works = operation.ties_keys()
        && swapped.needs_one_slot(&model.server) == Share::None
        && swapped.blocked() == Share::None;
    let client = &swapped.route.clients.first().filter(|_| works)?.name;
    Some(match operation.kind {
        Kind::MultiKey => format!("{client} splits {} by slot", operation.command),
        _ => format!("on {client} this pipeline is no transaction, so it works but is not atomic"),
    })
}
