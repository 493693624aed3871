//! The ways to give a family its tag.

use std::ops::Range;

use crate::base::Span;
use crate::keys::{Atom, Template};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Renaming {
    Keep,
    /// Braces around this part of the family's shape.
    Wrap(Range<usize>),
    /// This constant tag, before the whole name.
    Prefix(String),
}

impl Renaming {
    /// Braces around these atoms of one key. Holes side by side are one place in the shape, and cannot be parted.
    pub(super) fn around(key: &Template, atoms: Range<usize>) -> Option<Self> {
        let starts = place_starts(key);
        let (start, end) = (starts.binary_search(&atoms.start).ok()?, starts.binary_search(&atoms.end).ok()?);
        (start < end && !key.has_byte(b'{') && !key.has_byte(b'}')).then_some(Self::Wrap(start..end))
    }

    pub(super) fn atoms(key: &Template, places: &Range<usize>) -> Range<usize> {
        let starts = place_starts(key);
        starts[places.start]..starts[places.end]
    }

    pub(super) fn applied(&self, key: &Template) -> Template {
        match self {
            Self::Keep => key.clone(),
            Self::Wrap(places) => key.with_tag_at(Self::atoms(key, places)),
            Self::Prefix(tag) => Template::derived(format!("{{{tag}}}:").as_bytes(), Span::default()).then(key),
        }
    }

    /// Whether it would put the keys of many entities in a few slots.
    pub(super) fn makes_hot_spot(&self, key: &Template) -> bool {
        *self != Self::Keep && !key.is_bounded() && self.applied(key).hashed().is_bounded()
    }
}

/// The atom that each place of the shape starts at, and then the end.
fn place_starts(key: &Template) -> Vec<usize> {
    let is_byte: Vec<_> = key.atoms().map(|atom| matches!(atom, Atom::Byte(_))).collect();
    (0..=is_byte.len()).filter(|&at| at == 0 || at == is_byte.len() || is_byte[at] || is_byte[at - 1]).collect()
}
