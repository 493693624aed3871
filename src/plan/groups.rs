//! Families that are used together must share a slot. This finds the tag for each such group, or why there is none.

use std::collections::{BTreeMap, BTreeSet};

use super::families::Families;
use super::patch::Patch;
use super::renaming::Renaming;
use super::ties::Tie;
use crate::keys::{Atom, Key, Template, shared_part, slot};

/// Each key of an operation is matched with this many of the others. Sharing a slot is transitive.
const MOST_PARTNERS: usize = 8;
/// Tags are tried from this many of a group's families.
const MOST_SEEDS: usize = 6;

pub(crate) struct Group {
    pub(crate) families: BTreeSet<usize>,
    pub(crate) ties: Vec<Tie>,
    pub(crate) status: Status,
    pub(super) choices: Choices,
    /// For a group that needs a tag: its edits, or why there are none.
    pub(crate) patch: Option<Result<Patch, String>>,
}

pub(crate) enum Status {
    /// Its keys share a slot already.
    Settled {
        tag: String,
    },
    NeedsTag {
        tag: String,
    },
    Refused {
        reason: String,
        advice: String,
    },
}

pub(super) type Choices = BTreeMap<usize, Renaming>;

/// One family's tag, carried over the ties to all the others.
struct Attempt {
    choices: Choices,
    /// By the index of the tie that it does not satisfy: the keys at fault.
    conflicts: BTreeMap<usize, [Key; 2]>,
}

impl Group {
    /// With the families that the patch has to take along.
    pub(super) fn renamings(&self) -> impl Iterator<Item = (&usize, &Renaming)> {
        let choices =
            self.patch.as_ref().and_then(|patch| patch.as_ref().ok()).map_or(&self.choices, |patch| &patch.choices);
        choices.iter().filter(|(_, renaming)| **renaming != Renaming::Keep)
    }

    pub(crate) fn renamed_families(&self) -> impl Iterator<Item = usize> {
        self.renamings().map(|(family, _)| *family)
    }
}

/// Groups that need a tag come first, then the refused ones, then the settled.
pub(super) fn solve(families: &Families, ties: Vec<Tie>) -> Vec<Group> {
    let (mut groups, mut refused, mut possible) = (Vec::new(), BTreeMap::new(), Vec::new());
    let mut refuse = |mut tie: Tie, keys: &[Key; 2], (reason, advice): (String, String)| {
        // A long transaction touches many families, of which two are enough to show the cause.
        tie.keys.retain(|(_, own)| keys.iter().any(|key| key.template == own.template));
        let status = Status::Refused { reason, advice };
        let group = Group { families: tie.families(), ties: Vec::new(), status, choices: Choices::new(), patch: None };
        refused.entry((tie.families(), tie.way_to_split.is_some())).or_insert(group).ties.push(tie);
    };
    for tie in ties {
        match best_attempt(std::slice::from_ref(&tie)).conflicts.remove(&0) {
            Some(keys) if tie.fails => refuse(tie.clone(), &keys, refusal(&tie, &keys)),
            // Its keys share a slot in some way that a tag does not show, such as being grouped by slot.
            Some(_) => {}
            None => possible.push(tie),
        }
    }
    let mut pending = connected(possible);
    while let Some(ties) = pending.pop() {
        let attempt = best_attempt(&ties);
        if attempt.conflicts.is_empty() {
            groups.push(tagged_group(families, ties, attempt.choices));
            continue;
        }
        let mut rest = Vec::new();
        for (index, tie) in ties.into_iter().enumerate() {
            match attempt.conflicts.get(&index) {
                Some(keys @ [a, b]) if tie.fails => {
                    let reason = format!("other operations need different tags on {} and {}", a.template, b.template);
                    refuse(tie.clone(), keys, (reason, without_tag(&tie)));
                }
                Some(_) => {}
                None => rest.push(tie),
            }
        }
        pending.extend(connected(rest));
    }
    groups.extend(refused.into_values());
    let rank = |status: &Status| match status {
        Status::NeedsTag { .. } => 0,
        Status::Refused { .. } => 1,
        Status::Settled { .. } => 2,
    };
    groups.sort_by_key(|group| (rank(&group.status), group.families.first().copied()));
    groups
}

fn tagged_group(families: &Families, ties: Vec<Tie>, choices: Choices) -> Group {
    let tag = choices
        .iter()
        .next()
        .map(|(family, renaming)| renaming.applied(&families.all[*family].template).hashed().to_string())
        .unwrap_or_default();
    let status = if choices.values().all(|renaming| *renaming == Renaming::Keep) {
        Status::Settled { tag }
    } else {
        Status::NeedsTag { tag }
    };
    Group { families: choices.keys().copied().collect(), ties, status, choices, patch: None }
}

/// Splits ties into sets that have no family in common, each in its given order.
fn connected(ties: Vec<Tie>) -> Vec<Vec<Tie>> {
    let mut parents = BTreeMap::new();
    let root = |parents: &BTreeMap<usize, usize>, family: usize| {
        std::iter::successors(Some(family), |family| parents.get(family).copied()).last().unwrap_or(family)
    };
    for tie in &ties {
        let roots: BTreeSet<_> = tie.keys.iter().map(|(family, _)| root(&parents, *family)).collect();
        parents
            .extend(roots.iter().skip(1).zip(roots.first().into_iter().cycle()).map(|(other, first)| (*other, *first)));
    }
    let mut sets = BTreeMap::<_, Vec<_>>::new();
    ties.into_iter().for_each(|tie| sets.entry(root(&parents, tie.keys[0].0)).or_default().push(tie));
    sets.into_values().collect()
}

/// What works today comes first, then the most cures, then the fewest and least intrusive renamings.
fn best_attempt(ties: &[Tie]) -> Attempt {
    let mut seen = BTreeSet::new();
    let mut keys: Vec<_> = ties
        .iter()
        .flat_map(|tie| tie.keys.iter().map(move |(family, key)| (*family, &key.template, tie)))
        .filter(|(family, ..)| seen.insert(*family))
        .collect();
    keys.sort_by_key(|(_, key, _)| (key.tag().is_none(), key.len()));
    let seeds = keys
        .into_iter()
        .take(MOST_SEEDS)
        .flat_map(|(family, key, tie)| candidates(key, tie).into_iter().map(move |renaming| (family, renaming)));
    let cost = |attempt: &Attempt| {
        let count = |is_counted: fn(&Renaming) -> bool| {
            attempt.choices.values().filter(|renaming| is_counted(renaming)).count()
        };
        let broken = attempt.conflicts.keys().filter(|tie| !ties[**tie].fails).count();
        (
            broken,
            attempt.conflicts.len(),
            count(|renaming| matches!(renaming, Renaming::Prefix(_))),
            count(|renaming| *renaming != Renaming::Keep),
        )
    };
    seeds.map(|(family, renaming)| attempt(ties, family, renaming)).min_by_key(cost).expect("a tie has keys")
}

/// The tags that one key could take, best first.
fn candidates(key: &Template, tie: &Tie) -> Vec<Renaming> {
    let holes = key.atoms().enumerate().filter(|(_, atom)| matches!(atom, Atom::Hole(_))).map(|(at, _)| at..at + 1);
    let (bounded, unbounded): (Vec<_>, Vec<_>) = holes.partition(|range| key.slice(range.clone()).is_bounded());
    let others = tie.keys.iter().map(|(_, other)| &other.template).filter(|other| *other != key);
    let shared = others.take(MOST_PARTNERS).filter_map(|other| shared_part(key, other)).map(|[own, _]| own);
    let ranges = unbounded.into_iter().rev().chain(shared).chain(bounded).chain(key.stem());
    let mut all: Vec<_> = ranges
        .filter_map(|range| Renaming::around(key, range))
        .filter(|renaming| !renaming.makes_hot_spot(key))
        .collect();
    all.push(Renaming::Keep);
    all
}

fn attempt(ties: &[Tie], family: usize, renaming: Renaming) -> Attempt {
    let mut attempt = Attempt { choices: [(family, renaming)].into(), conflicts: BTreeMap::new() };
    let mut waiting: Vec<_> = (0..ties.len()).collect();
    // Ties that work today are earlier, and so have the first say.
    while let Some(next) =
        waiting.iter().position(|tie| ties[*tie].keys.iter().any(|(family, _)| attempt.choices.contains_key(family)))
    {
        let index = waiting.remove(next);
        match satisfied(&ties[index], &attempt.choices) {
            Ok(added) => attempt.choices.extend(added),
            Err(keys) => drop(attempt.conflicts.insert(index, *keys)),
        }
    }
    attempt
}

/// The further choices that put all of the tie's keys in one slot.
fn satisfied(tie: &Tie, choices: &Choices) -> Result<Choices, Box<[Key; 2]>> {
    let (mut keys, mut added): (Vec<_>, _) = (tie.keys.iter().collect(), Choices::new());
    keys.sort_by_key(|(family, _)| !choices.contains_key(family));
    let mut placed: Vec<(&Key, Template)> = Vec::new();
    for (family, key) in keys {
        let can_meet =
            |other: &Key| !key.guard.iter().any(|&(condition, way)| other.guard.contains(&(condition, !way)));
        let partner = placed.iter().take(MOST_PARTNERS).find(|(other, _)| can_meet(other));
        let conflict = |other: &Key| Box::new([other.clone(), key.clone()]);
        let renaming = match (choices.get(family).or(added.get(family)), partner.or(placed.first())) {
            (Some(chosen), _) => chosen.clone(),
            // An alternative to the keys so far takes their tag if it can, but need not.
            (None, Some((_, name))) if partner.is_none() => matching(&key.template, name).unwrap_or(Renaming::Keep),
            (None, Some((other, name))) => matching(&key.template, name).ok_or_else(|| conflict(other))?,
            (None, None) => Renaming::Keep,
        };
        let name = renaming.applied(&key.template);
        if name.hashed().gaps().any(|id| key.varying.contains(&id)) {
            return Err(conflict(key));
        }
        if let Some((other, _)) = partner.filter(|(_, other)| !share_slot(other, &name)) {
            return Err(conflict(other));
        }
        added.insert(*family, renaming);
        placed.push((key, name));
    }
    Ok(added)
}

fn share_slot(a: &Template, b: &Template) -> bool {
    let (a, b) = (a.hashed(), b.hashed());
    a == b || a.constant().zip(b.constant()).is_some_and(|(a, b)| slot(&a) == slot(&b))
}

/// The renaming that gives `key` the slot of `other`.
fn matching(key: &Template, other: &Template) -> Option<Renaming> {
    if key.tag().is_some() || share_slot(key, other) {
        return Some(Renaming::Keep);
    }
    let (tag, atoms) = (other.hashed(), key.atoms().collect::<Vec<_>>());
    let is_edge = |at: usize| {
        at == 0
            || !matches!((atoms[at - 1], atoms.get(at)), (Atom::Byte(a), Some(Atom::Byte(b))) if a.is_ascii_alphanumeric() && b.is_ascii_alphanumeric())
    };
    let mut places = std::iter::successors(key.find(&tag, 0), |at| key.find(&tag, at + 1));
    let wrapped = places
        .find(|at| is_edge(*at) && is_edge(at + tag.len()))
        .and_then(|at| Renaming::around(key, at..at + tag.len()));
    let is_plain = |text: &String| {
        other.tag().is_some() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b":._-".contains(&byte))
    };
    wrapped
        .or_else(|| tag.constant_text().filter(is_plain).map(Renaming::Prefix))
        .filter(|renaming| !renaming.makes_hot_spot(key))
}

fn refusal(tie: &Tie, [a, b]: &[Key; 2]) -> (String, String) {
    let (first, second) = (&a.template, &b.template);
    if let Some(run) = [a, b].into_iter().find(|key| !key.varying.is_empty()) {
        let advice = format!(
            "{} Or group the keys by slot, make one call for each group, and merge the results.",
            without_tag(tie)
        );
        return (
            format!(
                "one call takes {} for many entities, and a tag that joined them would put them all in one slot",
                run.template
            ),
            advice,
        );
    }
    let reason = match (first.is_bounded(), second.is_bounded()) {
        _ if first.tag().is_some() && second.tag().is_some() && first.skeleton() != second.skeleton() => {
            let advice = format!(
                "If both are about one entity, build the two tags from one value. Otherwise: {}",
                without_tag(tie)
            );
            return (format!("{first} and {second} have different tags already"), advice);
        }
        (true, false) => format!("{second} is one key for each entity, but {first} is shared by all of them"),
        (false, true) => format!("{first} is one key for each entity, but {second} is shared by all of them"),
        (true, true) => format!("no one tag suits both {first} and {second}, given the other calls that they are in"),
        _ if first.holes().any(|own| second.holes().any(|other| own.name == other.name)) => {
            let advice = format!("If they are, build both from one variable. Otherwise: {}", without_tag(tie));
            return (format!("nothing shows that {first} and {second} are about one entity"), advice);
        }
        _ => format!("{first} and {second} belong to different entities"),
    };
    (reason, without_tag(tie))
}

fn without_tag(tie: &Tie) -> String {
    match &tie.way_to_split {
        Some(way) => format!("Split it: {way}"),
        None => "Restructure it: keep what must change together under one entity, or do the steps apart and handle a failure between them.".to_owned(),
    }
}
