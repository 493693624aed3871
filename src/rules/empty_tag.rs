use std::ops::Range;

use super::advice::RENAMES;
use super::describe::shown;
use super::{Context, rule, tags};
use crate::finding::Finding;
use crate::keys::Template;
use crate::operation::Operation;

rule!("empty-tag", Warning, check);

fn check(context: &Context<'_>, operation: &Operation<'_>) -> Vec<Finding> {
    tags::findings(context, operation, RULE.id, |key, _| {
        let message = format!("the first braces in {} are empty, so the whole key is hashed", shown(key));
        (message, format!("put the shared part between them, or fill the placeholder if it is one. {RENAMES}"))
    })
}

pub(super) fn flaw(_: &Operation<'_>, key: &Template) -> Option<Range<usize>> {
    let open = *tags::places(key, b'{').first()?;
    (tags::places(key, b'}').contains(&(open + 1)) && !key.slice(0..open).has_unknown()).then_some(open..open + 2)
}
