//! One verdict for all the keys of an operation, over every way that its branches can go.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::pair::{Doubt, Gap, Parsed, Verdict, compare};
use super::template::{Hole, Part, Template};
use super::witness::witness;
use crate::base::Span;

/// Keys that are judged for one operation, over all the ways through its branches.
const MOST_WORLDS: usize = 2048;
/// Each key is compared with this many others. Sharing a slot is transitive, so one proves it.
const MOST_PARTNERS: usize = 8;

/// A condition, and the way that it went.
pub(crate) type Assumption = (u32, bool);

#[derive(Clone, Debug, Default)]
pub(crate) struct Key {
    pub(crate) template: Template,
    /// The key is there only when all of these hold.
    pub(crate) guard: Vec<Assumption>,
    /// Not empty for a run: the holes and unknowns that change from one of its keys to the next.
    pub(crate) varying: Vec<u32>,
    pub(crate) bucket: Option<Bucket>,
    /// An input that may be one key or a collection of them.
    pub(crate) maybe_many: bool,
    /// The argument or element that supplies it.
    pub(crate) span: Span,
}

/// The key sits in one group of a larger collection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Bucket {
    Slot(u32),
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unit {
    Command,
    Transaction,
}

#[derive(Clone, Debug)]
pub(crate) struct Judgement {
    pub(crate) verdict: Verdict,
    /// The two keys that decide it, or the one run.
    pub(crate) culprits: Vec<Key>,
    /// Two concrete keys in different slots, whenever some branch fails for certain.
    pub(crate) witness: Vec<Vec<u8>>,
}

impl Judgement {
    pub(crate) fn bare(verdict: Verdict) -> Self {
        Self { verdict, culprits: Vec::new(), witness: Vec::new() }
    }

    /// The verdict on alternatives of which one will happen: an error needs all of them to fail.
    pub(crate) fn either(self, other: Self) -> Self {
        let (mut worse, better) =
            if other.verdict.rank() > self.verdict.rank() { (other, self) } else { (self, other) };
        if worse.verdict.is_cross() && !better.verdict.is_cross() {
            if matches!(better.verdict, Verdict::Possible(_)) {
                return better;
            }
            worse.verdict = Verdict::Possible(Doubt::Sometimes);
        }
        worse
    }
}

pub(crate) fn judge(keys: &[Key], unit: Unit) -> Judgement {
    let mut worlds = MOST_WORLDS;
    let mut kinds = FxHashMap::default();
    let candidate = |key| Candidate::new(key, &mut kinds);
    let candidates: Vec<_> = keys.iter().map(candidate).collect();
    judge_worlds(&candidates.iter().collect::<Vec<_>>(), &mut Vec::new(), &mut worlds, unit)
        .unwrap_or(Judgement::bare(Verdict::Same { trusting: false }))
}

/// A key, with what each of the many worlds that it is judged in would otherwise work out again.
struct Candidate<'k> {
    parsed: Parsed<'k>,
    /// Equal for keys that are the same but for their guards.
    kind: usize,
}

impl<'k> Candidate<'k> {
    fn new(key: &'k Key, kinds: &mut FxHashMap<(&'k Template, &'k [u32], Option<Bucket>), usize>) -> Self {
        let next = kinds.len();
        Self { parsed: Parsed::new(key), kind: *kinds.entry((&key.template, &key.varying, key.bucket)).or_insert(next) }
    }
}

/// Returns nothing when no world that agrees with `assumed` has two keys.
fn judge_worlds(
    keys: &[&Candidate<'_>],
    assumed: &mut Vec<Assumption>,
    worlds: &mut usize,
    unit: Unit,
) -> Option<Judgement> {
    let possible = |key: &&Candidate<'_>| {
        !key.parsed.key.guard.iter().any(|&(condition, way)| assumed.contains(&(condition, !way)))
    };
    let keys: Vec<_> = keys.iter().copied().filter(possible).collect();
    let open = |key: &Candidate<'_>| {
        key.parsed.key.guard.iter().find(|assumption| !assumed.contains(assumption)).map(|open| open.0)
    };
    let certain: Vec<_> = keys.iter().copied().filter(|key| open(key).is_none()).collect();
    let settled = judge_together(&certain, unit);
    let Some(condition) = keys.iter().find_map(|key| open(key)) else { return settled };
    if settled.as_ref().is_some_and(|judgement| judgement.verdict.is_cross()) {
        return settled;
    }
    let at_worst = judge_together(&keys, unit)?;
    if at_worst.verdict.is_same() {
        return Some(at_worst);
    }
    if *worlds < keys.len() {
        return Some(Judgement::bare(Verdict::Unproven(Gap::Branches)));
    }
    *worlds -= keys.len();
    let [yes, no] = [true, false].map(|way| {
        assumed.push((condition, way));
        let judgement = judge_worlds(&keys, assumed, worlds, unit);
        assumed.pop();
        judgement
    });
    yes.into_iter().chain(no).reduce(Judgement::either)
}

/// The worst pair among keys that are all present.
fn judge_together(keys: &[&Candidate<'_>], unit: Unit) -> Option<Judgement> {
    let mut seen = FxHashSet::default();
    let parsed: Vec<_> = keys.iter().filter(|key| seen.insert(key.kind)).map(|key| &key.parsed).collect();
    let mut worst: Option<Judgement> = None;
    let mut consider = |a: &Parsed<'_>, b: &Parsed<'_>, run: bool| {
        let mut verdict = compare(a, b, run, unit);
        if worst.as_ref().is_some_and(|worst| worst.verdict.rank() >= verdict.rank()) {
            return;
        }
        let witness = if verdict.is_cross() { witness(&a.key.template, &b.key.template) } else { Vec::new() };
        if verdict.is_cross() && witness.is_empty() {
            verdict = Verdict::Unproven(Gap::Unknown);
        }
        let culprits = if run { vec![a.key.clone()] } else { vec![a.key.clone(), b.key.clone()] };
        worst = Some(Judgement { verdict, culprits, witness });
    };
    for (index, key) in parsed.iter().enumerate() {
        if !key.key.varying.is_empty() {
            consider(key, &Parsed::new(&next_in_run(key.key)), true);
        }
        for partner in parsed.iter().take(index.min(MOST_PARTNERS)) {
            consider(partner, key, false);
        }
    }
    match keys
        .iter()
        .map(|key| key.parsed.key)
        .find(|key| key.maybe_many && !matches!(key.bucket, Some(Bucket::Slot(_))))
    {
        Some(key) if worst.as_ref().is_none_or(|worst| worst.verdict.is_same()) => {
            Some(Judgement { culprits: vec![key.clone()], ..Judgement::bare(Verdict::Unproven(Gap::Opaque)) })
        }
        _ => worst,
    }
}

/// The same template with other values in what varies.
fn next_in_run(key: &Key) -> Key {
    const OTHER: u32 = 1 << 31;
    let renamed = key.template.parts().iter().map(|part| match part {
        Part::Hole(hole, spelling) if key.varying.contains(&hole.id) => {
            let other = Hole { id: hole.id | OTHER, name: hole.name.clone(), default: None, ..**hole };
            Part::Hole(Arc::new(other), *spelling)
        }
        Part::Unknown(id) if key.varying.contains(id) => Part::Unknown(id | OTHER),
        _ => part.clone(),
    });
    Key { template: renamed.collect(), ..key.clone() }
}
