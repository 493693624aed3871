//! The verdict table: whether two keys share a slot. The first row that matches wins.

use std::ops::Range;
use std::sync::Arc;

use super::slot::{slot, tag_range};
use super::template::{Atom, Hole, Source, Template};
use super::verdict::{Bucket, Key, Unit};
use crate::base::Name;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    /// `trusting` when that holds only as long as the inputs bring no braces.
    Same {
        trusting: bool,
    },
    Unproven(Gap),
    Possible(Doubt),
    Cross(Cause),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Gap {
    /// Part of a key was not computed.
    Unknown,
    /// The keys are inputs that nothing in the project fills.
    Opaque,
    /// There are too many branches to try.
    Branches,
    /// The code compares slots before it sends them.
    Guarded,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Doubt {
    /// Safe only if this shared prefix carries a tag.
    Prefix { name: Name, default: Option<Name> },
    /// Safe only if these two texts are equal.
    MayBeEqual(String, String),
    /// The names come from this data.
    Data(Name),
    /// This key is not spelled here, and the other is.
    Opaque(Name),
    /// The keys were grouped, but not visibly by slot.
    Grouped,
    /// They fail as they were worked out, but the code around the call works out slots too.
    Slots,
    /// They fail as they are spelled, but this method may change them on the way.
    Rewritten(Name),
    /// Some branches or constructions fail, and others do not.
    Sometimes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    Untagged,
    OneTagged,
    DifferentTags,
    /// Any number of keys from one untagged template.
    UntaggedRun,
    /// Any number of keys from one template whose tag varies.
    VaryingTag,
}

impl Verdict {
    pub(crate) fn rank(&self) -> u8 {
        match self {
            Self::Same { trusting } => u8::from(*trusting),
            Self::Unproven(_) => 2,
            Self::Possible(_) => 3,
            Self::Cross(_) => 4,
        }
    }

    pub(crate) fn is_same(&self) -> bool {
        matches!(self, Self::Same { .. })
    }

    pub(crate) fn is_cross(&self) -> bool {
        matches!(self, Self::Cross(_))
    }

    /// Whether it fails, or is worth a warning.
    pub(crate) fn is_suspect(&self) -> bool {
        matches!(self, Self::Cross(_) | Self::Possible(_))
    }
}

/// A key, prepared for many comparisons.
pub(super) struct Parsed<'a> {
    pub(super) key: &'a Key,
    atoms: Vec<Atom>,
    tag: Option<Range<usize>>,
    /// Where all of the hashed part is known.
    slot: Option<u16>,
}

impl<'a> Parsed<'a> {
    pub(super) fn new(key: &'a Key) -> Self {
        let atoms: Vec<_> = key.template.atoms().collect();
        let mut parsed = Self { key, tag: tag_range(&atoms, &Atom::Byte(b'{'), &Atom::Byte(b'}')), atoms, slot: None };
        let bytes: Option<Vec<u8>> =
            parsed.hashed().iter().map(|atom| if let Atom::Byte(byte) = atom { Some(*byte) } else { None }).collect();
        parsed.slot = bytes.map(|bytes| slot(&bytes));
        parsed
    }

    fn hashed(&self) -> &[Atom] {
        self.tag.clone().map_or(&self.atoms, |tag| &self.atoms[tag])
    }

    /// All that can change the slot: what follows a complete tag cannot.
    fn decisive(&self) -> &[Atom] {
        self.tag.as_ref().map_or(&self.atoms, |tag| &self.atoms[..=tag.end])
    }

    fn is_undecided(&self) -> bool {
        self.decisive().iter().any(|atom| matches!(atom, Atom::Unknown(_)))
    }

    fn hole(&self, atom: Atom) -> Option<&'a Arc<Hole>> {
        self.key.template.holes().find(|hole| atom == Atom::Hole(hole.id))
    }

    /// Whether a brace in an input would move the tag.
    fn trusts_inputs(&self) -> bool {
        let before_tag = self.tag.as_ref().map_or(&self.atoms[..], |tag| &self.atoms[..tag.start]);
        before_tag.iter().filter_map(|atom| self.hole(*atom)).any(|hole| hole.source.may_hold_braces())
    }

    fn opaque(&self) -> Option<&'a Arc<Hole>> {
        self.key.template.lone_hole().filter(|hole| hole.source.may_hold_braces())
    }
}

/// Compares two keys. With `run`, `b` is another element of the run that `a` stands for.
pub(super) fn compare(a: &Parsed<'_>, b: &Parsed<'_>, run: bool, unit: Unit) -> Verdict {
    if let Some(same) = same_slot(a, b) {
        return same;
    }
    if a.is_undecided() || b.is_undecided() {
        return Verdict::Unproven(Gap::Unknown);
    }
    if let Some(verdict) = unspelled(a, b, run, unit) {
        return verdict;
    }
    if run && a.key.bucket == Some(Bucket::Other) {
        return Verdict::Possible(Doubt::Grouped);
    }
    if !run && may_be_equal(a, b, unit) {
        let show = |key: &Parsed<'_>| key.key.template.hashed().to_string();
        return Verdict::Possible(Doubt::MayBeEqual(show(a), show(b)));
    }
    Verdict::Cross(match (run, a.tag.is_some(), b.tag.is_some()) {
        (true, true, _) => Cause::VaryingTag,
        (true, false, _) => Cause::UntaggedRun,
        (_, true, true) => Cause::DifferentTags,
        (_, false, false) => Cause::Untagged,
        _ => Cause::OneTagged,
    })
}

fn same_slot(a: &Parsed<'_>, b: &Parsed<'_>) -> Option<Verdict> {
    let one_bucket = matches!(a.key.bucket, Some(Bucket::Slot(_))) && a.key.bucket == b.key.bucket;
    if one_bucket || a.decisive() == b.decisive() {
        return Some(Verdict::Same { trusting: false });
    }
    let equal = a.hashed() == b.hashed() || a.slot.is_some() && a.slot == b.slot;
    (equal && !a.is_undecided() && !b.is_undecided())
        .then(|| Verdict::Same { trusting: a.trusts_inputs() || b.trusts_inputs() })
}

/// The rows for keys that begin with text which the source does not show.
fn unspelled(a: &Parsed<'_>, b: &Parsed<'_>, run: bool, unit: Unit) -> Option<Verdict> {
    if let (Some(hole), Some(other)) = (a.opaque(), b.opaque()) {
        if hole.default.is_some() && other.default.is_some() && hole.default != other.default {
            return Some(Verdict::Possible(Doubt::Prefix { name: hole.name.clone(), default: hole.default.clone() }));
        }
        let is_data = matches!(hole.source, Source::Reply | Source::Computed | Source::Wildcard);
        return Some(if run && (is_data || unit == Unit::Transaction) {
            Verdict::Possible(Doubt::Data(hole.name.clone()))
        } else {
            Verdict::Unproven(Gap::Opaque)
        });
    }
    let doubt = match (a.key.template.lead(), b.key.template.lead()) {
        (None, None) => return None,
        (Some(x), Some(y)) if x.id == y.id => Doubt::Prefix { name: x.name.clone(), default: x.default.clone() },
        (Some(hole), _) if run => Doubt::Data(hole.name.clone()),
        (Some(hole), _) | (_, Some(hole)) => Doubt::Opaque(a.opaque().or(b.opaque()).unwrap_or(hole).name.clone()),
    };
    Some(Verdict::Possible(doubt))
}

/// Whether the two hashed parts may be one text under two names.
fn may_be_equal(a: &Parsed<'_>, b: &Parsed<'_>, unit: Unit) -> bool {
    let (x, y) = (a.key.template.hashed(), b.key.template.hashed());
    if x.skeleton() != y.skeleton() {
        let one_name_twice = unit == Unit::Transaction && a.tag.is_none() && b.tag.is_none();
        return stands_for(&x, &y, one_name_twice) || stands_for(&y, &x, one_name_twice);
    }
    let differing: Vec<_> = x.holes().zip(y.holes()).filter(|(x, y)| x.id != y.id).collect();
    if a.key.template.skeleton() != b.key.template.skeleton() {
        return true;
    }
    // No one passes one key twice to a command, but a transaction often returns to a key.
    unit == Unit::Transaction && differing.iter().all(|(x, y)| x.shape != y.shape)
}

/// Whether `general` has one hole that the project does not explain, which could be filled to give `other`.
fn stands_for(general: &Template, other: &Template, any_hole: bool) -> bool {
    let [hole] = general.holes().collect::<Vec<_>>()[..] else { return false };
    let unexplained = matches!(hole.source, Source::Setting | Source::Computed | Source::Reply);
    if !(unexplained || any_hole && hole.source == Source::Input && other.constant().is_some())
        || other.gaps().any(|id| id == hole.id)
    {
        return false;
    }
    let (general, other): (Vec<_>, Vec<_>) = (general.atoms().collect(), other.atoms().collect());
    let mut sides = general.split(|atom| *atom == Atom::Hole(hole.id));
    let (before, after) = (sides.next().unwrap_or_default(), sides.next().unwrap_or_default());
    other.len() > before.len() + after.len() && other.starts_with(before) && other.ends_with(after)
}
