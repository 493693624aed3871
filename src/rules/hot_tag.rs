use std::ops::Range;

use super::advice::RENAMES;
use super::describe::shown;
use super::{Context, rule, tags};
use crate::base::{has_word, words};
use crate::finding::Finding;
use crate::keys::{Hole, Source, Syntax, Template, slot};
use crate::operation::Operation;

rule!("hot-tag", Warning, check);

/// The last word of a name that stands for one of very many things.
const ENTITIES: &[&str] = &[
    "id", "ids", "uid", "uuid", "guid", "pk", "sku", "email", "username", "user", "token", "ip", "phone", "session",
    "no", "number",
];

/// Any part of such a one is as many.
const PEOPLE: &[&str] = &["user", "principal", "customer", "ip", "addr"];

fn check(context: &Context<'_>, operation: &Operation<'_>) -> Vec<Finding> {
    tags::findings(context, operation, RULE.id, |key, tag| {
        let slot = slot(&key.slice(tag).constant().unwrap_or_default());
        let entity = key.holes().find(|hole| is_entity(hole)).map(|hole| hole.name.as_str()).unwrap_or_default();
        let message = format!("every {} is in slot {slot}, so one node holds them all", shown(key));
        (
            message,
            format!(
                "tag <{entity}> and not the constant, unless one command must reach several entities' keys. {RENAMES}"
            ),
        )
    })
}

fn is_entity(hole: &Hole) -> bool {
    let is_named_so =
        words(hole.name.trim_end_matches("[i]")).last().is_some_and(|word| ENTITIES.contains(&word.as_str()))
            || has_word(&hole.name, PEOPLE);
    !hole.is_bounded() && (hole.source == Source::Token || is_named_so)
}

pub(super) fn flaw(_: &Operation<'_>, key: &Template) -> Option<Range<usize>> {
    let tag = key.tag()?;
    let text = key.slice(tag.clone());
    let is_written = text.constant().is_some()
        && text.literals().all(|literal| !literal.configurable && literal.spelling.syntax != Syntax::Derived);
    let is_decided = key.lead().is_none() && !key.slice(0..tag.start).has_unknown();
    (is_written && is_decided && key.holes().any(|hole| is_entity(hole))).then_some(tag)
}
