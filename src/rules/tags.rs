//! What the rules about key design share. A key gets one such finding at most.

use std::ops::Range;

use super::Context;
use super::describe::shown;
use crate::finding::Finding;
use crate::keys::{Atom, Key, Template};
use crate::operation::{Kind, Operation};

/// The atoms at fault, if the key has this flaw.
pub(super) type Test = fn(&Operation<'_>, &Template) -> Option<Range<usize>>;

const IN_ORDER: [(&str, Test); 4] = [
    ("empty-tag", super::empty_tag::flaw),
    ("literal-tag", super::literal_tag::flaw),
    ("ambiguous-tag", super::ambiguous_tag::flaw),
    ("hot-tag", super::hot_tag::flaw),
];

/// A finding on the literal that spells the flaw, for each key whose first flaw is this rule's.
pub(super) fn findings(
    context: &Context<'_>,
    operation: &Operation<'_>,
    rule: &str,
    words: impl Fn(&Template, Range<usize>) -> (String, String),
) -> Vec<Finding> {
    if !matches!(operation.kind, Kind::Simple | Kind::MultiKey | Kind::Followed) {
        return Vec::new();
    }
    let finding = |key: &Key| {
        let template = Some(&key.template).filter(|key| key.has_byte(b'{') || key.has_byte(b'}'))?;
        let (_, range) = IN_ORDER
            .iter()
            .find_map(|(id, flaw)| Some((*id, flaw(operation, template)?)))
            .filter(|(id, _)| *id == rule)?;
        let (message, help) = words(template, range.clone());
        let mut finding = Finding::new(template.span_of(range)?, message, help);
        finding.command.clone_from(&operation.command);
        // Where the tag meets the rest of the key.
        for hole in template
            .parts()
            .iter()
            .filter(|part| matches!(part, crate::keys::Part::Hole(..)))
            .filter_map(|part| part.spelling())
        {
            let line = |span: crate::base::Span| {
                context.workspace.get(span.file).map(|file| (span.file, file.line_of(span.start)))
            };
            if line(hole.span) != line(finding.span) {
                finding.label(hole.span, format!("{} is built here", shown(template)));
            }
        }
        finding.label(operation.place(), "used as a key here");
        Some(finding)
    };
    operation.keys.iter().filter_map(finding).collect()
}

/// The places of one brace.
pub(super) fn places(key: &Template, brace: u8) -> Vec<usize> {
    key.atoms().enumerate().filter(|(_, atom)| *atom == Atom::Byte(brace)).map(|(at, _)| at).collect()
}
