//! What the hash tag of a glob pattern says about the keys that it matches.

use super::template::{Atom, Template};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PatternTag {
    /// A tag with no wildcard in it or before it.
    Fixed,
    /// A tag with no wildcard in it, after a wildcard.
    AfterWildcard,
    /// A wildcard inside the tag, so matches lie in many slots.
    Wildcard,
    Missing,
    /// No tag is spelled, but the text that leads the pattern may bring one.
    UpToPrefix,
    /// The pattern is an input, or was not computed.
    Unknown,
}

pub(crate) fn pattern_tag(pattern: &Template) -> PatternTag {
    let is_glob = |atom: Atom| matches!(atom, Atom::Byte(b'*' | b'?' | b'[' | b'\\'));
    match pattern.tag() {
        Some(tag) if pattern.slice(tag.clone()).atoms().any(is_glob) => PatternTag::Wildcard,
        Some(tag) if pattern.slice(0..tag.start).atoms().any(is_glob) => PatternTag::AfterWildcard,
        Some(_) => PatternTag::Fixed,
        None if pattern.has_unknown() || pattern.lone_hole().is_some() => PatternTag::Unknown,
        None if pattern.lead().is_some() => PatternTag::UpToPrefix,
        None => PatternTag::Missing,
    }
}
