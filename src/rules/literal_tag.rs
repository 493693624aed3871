use std::ops::Range;

use super::advice::RENAMES;
use super::describe::shown;
use super::{Context, rule, tags};
use crate::finding::Finding;
use crate::keys::Template;
use crate::operation::Operation;

rule!("literal-tag", Warning, check);

fn check(context: &Context<'_>, operation: &Operation<'_>) -> Vec<Finding> {
    tags::findings(context, operation, RULE.id, |key, tag| {
        let tag = shown(key.slice(tag));
        let fix = match operation.language {
            _ if tag.starts_with('%') => "format the text before it is used as a key".to_owned(),
            _ if tag.starts_with(|c: char| c.is_ascii_digit()) => {
                "this format call does not fill that field: use its own kind of placeholder, inside literal braces"
                    .to_owned()
            }
            crate::base::Language::Python => {
                format!("to put the value in braces, write three of each in an f-string: f\"{{{{{{{tag}}}}}}}\"")
            }
            language => format!("to put the value in braces, write \"{{\" {0} {tag} {0} \"}}\"", language.join()),
        };
        (format!("the hash tag of {} is the text \"{tag}\", and not a value", shown(key)), format!("{fix}. {RENAMES}"))
    })
}

pub(super) fn flaw(operation: &Operation<'_>, key: &Template) -> Option<Range<usize>> {
    let tag = key.tag()?;
    let text = key.slice(tag.clone()).constant_text()?;
    let is_printf_field =
        text.starts_with('%') && text.ends_with(['s', 'd']) && (text.len() == 2 || text.contains(['(', '$']));
    (is_printf_field || operation.placeholder_tags.contains(&key.span_of(tag.clone())?)).then_some(tag)
}
