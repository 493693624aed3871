//! Keys of one shape are one family, whatever their variables are called.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::{Name, Span};
use crate::keys::{Key, SLOTS, Template, sample, slot};
use crate::operation::{Kind, Operation};
use crate::rules::Context;

pub(super) type Shape = Vec<Option<u8>>;

pub(crate) struct Families {
    /// In the order of their shapes.
    pub(crate) all: Vec<Family>,
    pub(super) scans: Vec<Use>,
    /// Calls with a key of which no text is known. It could be of any family.
    pub(crate) untraced: BTreeSet<Span>,
}

pub(crate) struct Family {
    pub(super) shape: Shape,
    pub(crate) template: Template,
    pub(crate) uses: Vec<Use>,
    pub(crate) spellings: BTreeSet<Span>,
}

pub(crate) struct Use {
    pub(super) template: Template,
    pub(crate) place: Span,
    pub(crate) command: Name,
    pub(crate) writes: bool,
}

impl Families {
    pub(super) fn gather(context: &Context<'_>, operations: &[Operation<'_>]) -> Self {
        let (mut by_shape, mut scans, mut untraced) = (BTreeMap::<Shape, Vec<Use>>::new(), Vec::new(), BTreeSet::new());
        for operation in operations {
            let (place, command) = match &operation.kind {
                Kind::ScriptKey(places) => (places[0], "(script)".into()),
                _ => (operation.place(), operation.command.clone()),
            };
            let writes = !context.model.commands.only_reads(&command);
            let used = |key: &Key| Use { template: key.template.clone(), place, command: command.clone(), writes };
            let keys = match operation.kind {
                Kind::Simple | Kind::MultiKey | Kind::Followed | Kind::Batch => &operation.keys[..],
                Kind::ScriptKey(_) => &operation.keys[operation.keys.len() - 1..],
                Kind::Scan | Kind::SortPattern(_) => {
                    scans.extend(operation.keys.iter().skip(usize::from(operation.kind != Kind::Scan)).map(used));
                    continue;
                }
                // Only the commands that other functions queue have no operation of their own with these keys.
                Kind::Transaction(_) => &operation.keys[..],
                Kind::Database(_) | Kind::Connect => continue,
            };
            for key in keys {
                if is_spelled(&key.template) {
                    by_shape.entry(key.template.skeleton()).or_default().push(used(key));
                } else {
                    untraced.insert(place);
                }
            }
        }
        let all = by_shape.into_iter().map(|(shape, mut uses)| {
            uses.sort_by(|a, b| (a.place, &a.command).cmp(&(b.place, &b.command)));
            let spellings = uses.iter().flat_map(|used| context.spellings(&used.template)).collect();
            let clearest =
                uses.iter().min_by_key(|used| (used.template.has_unknown(), used.template.to_string().len()));
            Family { template: clearest.map(|used| used.template.clone()).unwrap_or_default(), shape, uses, spellings }
        });
        Self { all: all.collect(), scans, untraced }
    }

    pub(super) fn index_of(&self, key: &Template) -> Option<usize> {
        let shape = key.skeleton();
        self.all.binary_search_by(|family| family.shape.cmp(&shape)).ok()
    }
}

fn is_spelled(key: &Template) -> bool {
    key.literals().next().is_some()
}

impl Family {
    /// Each call once, under its own command where it is also part of a transaction.
    pub(crate) fn places(&self) -> Vec<&Use> {
        let has_own_commands = self.uses.iter().any(|used| used.command != "MULTI");
        let mut uses: Vec<_> = self.uses.iter().filter(|used| !has_own_commands || used.command != "MULTI").collect();
        uses.dedup_by(|a, b| (a.place, &a.command) == (b.place, &b.command));
        uses
    }

    /// How many sample keys of a name fall into each of `bins` equal ranges of slots, and into how many slots.
    pub(crate) fn spread(name: &Template, bins: usize) -> (Vec<usize>, usize) {
        const SAMPLES: usize = 512;
        const BOUNDED_VALUES: usize = 12;
        let is_bounded = |id: u32| name.holes().any(|hole| hole.id == id && hole.is_bounded());
        let key =
            |number: usize| sample(name, &mut |id| 1 + if is_bounded(id) { number % BOUNDED_VALUES } else { number });
        let keys: BTreeSet<_> = (0..SAMPLES).map(key).collect();
        let mut counts = vec![0; bins];
        keys.iter().for_each(|key| counts[usize::from(slot(key)) * bins / usize::from(SLOTS)] += 1);
        (counts, keys.iter().map(|key| slot(key)).collect::<BTreeSet<_>>().len())
    }
}
