//! Which patterns and other families can name the keys of a renamed family.

use std::collections::BTreeSet;

use super::families::Family;
use super::renaming::Renaming;
use crate::base::has_word;
use crate::keys::{Template, sample};

/// The same tag on a pattern: where it falls on what the two have in common, or else on the text that it wraps.
pub(super) fn on_pattern(key: &Template, renaming: &Renaming, pattern: &Template) -> Option<Renaming> {
    let Renaming::Wrap(places) = renaming else { return Some(renaming.clone()) };
    let (own, other) = (key.skeleton(), pattern.skeleton());
    let is_alike = |(a, b): (&Option<u8>, &Option<u8>)| a == b || a.is_none() && *b == Some(b'*');
    (own.iter().zip(&other).take_while(|pair| is_alike(*pair)).count() >= places.end).then(|| renaming.clone())
}

/// Whether a glob can find keys of the family. A hole stands for the digits and wildcards that meet it, and a wrapper
/// may add a missing `*`.
pub(super) fn matches(pattern: &Template, key: &Template) -> bool {
    let (mut pattern, key) = (sample(pattern, &mut |_| 1), key.skeleton());
    pattern.extend((!pattern.contains(&b'*')).then_some(b'*'));
    let (mut reached, mut bytes) = (BTreeSet::from([0]), pattern.iter());
    while let (Some(byte), Some(&first)) = (bytes.next(), reached.first()) {
        let is_class = *byte == b'[' && bytes.any(|byte| *byte == b']');
        let step = |at: usize| match key.get(at) {
            Some(None) if is_class || *byte == b'?' || byte.is_ascii_digit() => at..at + 2,
            Some(Some(own)) if own == byte || *byte == b'?' || is_class && !b"{}".contains(own) => at + 1..at + 2,
            _ => 0..0,
        };
        reached =
            if *byte == b'*' { (first..=key.len()).collect() } else { reached.into_iter().flat_map(step).collect() };
    }
    reached.contains(&key.len())
}

/// `user:7:name` and `user:<id>:<field>` may both be a key of `user:<id>:name`, and must take its tag.
pub(super) fn on_same_keys(renamed: &Family, renaming: &Renaming, other: &Family) -> Option<Option<Renaming>> {
    let ends_in_a_key =
        other.template.holes().last().is_some_and(|hole| has_word(&hole.name, &["k", "key", "path", "rest", "suffix"]));
    if let Some((None, stem)) = other.shape.split_last()
        && ends_in_a_key
        && renamed.shape.starts_with(stem)
    {
        return Some(None);
    }
    let before_hole = renamed
        .shape
        .windows(2)
        .find_map(|pair| pair[0].filter(|byte| pair[1].is_none() && !byte.is_ascii_alphanumeric()));
    let separator = before_hole.unwrap_or(b':');
    let [own, others] =
        [renamed, other].map(|family| family.shape.split(|place| *place == Some(separator)).collect::<Vec<_>>());
    let pairs = || own.iter().zip(&others);
    let is_hole = |segment: &[Option<u8>]| segment == [None];
    let overlaps = own.len() == others.len()
        && pairs().all(|(a, b)| a == b || is_hole(a) || is_hole(b))
        && pairs().any(|(a, b)| a == b && !is_hole(a));
    let moved = |place: usize| {
        let (mut from, mut to) = (0, 0);
        pairs().find_map(|(a, b)| {
            let found = match place - from {
                inside if inside > a.len() => None,
                inside if a == b || inside == 0 => Some(to + inside),
                _ => Some(to + b.len()),
            };
            (from, to) = (from + a.len() + 1, to + b.len() + 1);
            found
        })
    };
    (overlaps && other.template.tag().is_none()).then(|| match renaming {
        Renaming::Wrap(places) => Some(Renaming::Wrap(moved(places.start)?..moved(places.end)?)),
        _ => Some(renaming.clone()),
    })
}
