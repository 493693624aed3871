use std::ops::Range;

use super::advice::RENAMES;
use super::describe::shown;
use super::{Context, rule, tags};
use crate::finding::Finding;
use crate::keys::Template;
use crate::operation::Operation;

rule!("ambiguous-tag", Warning, check);

fn check(context: &Context<'_>, operation: &Operation<'_>) -> Vec<Finding> {
    tags::findings(context, operation, RULE.id, |key, _| {
        let message = match key.tag() {
            Some(tag) => {
                format!("{} has more than one pair of braces, and only {} is hashed", shown(key), shown(key.slice(tag)))
            }
            None => format!("the braces in {} do not pair up, so the whole key is hashed", shown(key)),
        };
        (message, format!("keep one pair, around the part that decides the slot. {RENAMES}"))
    })
}

pub(super) fn flaw(_: &Operation<'_>, key: &Template) -> Option<Range<usize>> {
    let (opens, closes) = (tags::places(key, b'{'), tags::places(key, b'}'));
    let odd_one = match (&opens[..], &closes[..]) {
        _ if key.has_unknown() => return None,
        ([open], [close]) if open < close => return None,
        // An input that leads the key may bring the other half.
        ([], _) if key.lead().is_some() => return None,
        ([first, ..], _) | (_, [first, ..]) => *first,
        _ => return None,
    };
    Some(odd_one..odd_one + 1)
}
