//! Runs the queries in `queries/`, each compiled when it is first needed.

use std::sync::OnceLock;

use tree_sitter::{Node, Query, QueryCursor, StreamingIterator};

use super::syntax::{Source, grammar};
use crate::base::{Language, last_segment};
use crate::ir::{Comments, Site, SiteKind};

/// Lowering gives up above this depth too, and queries stall far below it.
const DEEPEST_MATCH: u32 = 1000;

macro_rules! query {
    ($language:expr, $name:literal) => {{
        static COMPILED: [OnceLock<Query>; Language::ALL.len()] = [const { OnceLock::new() }; Language::ALL.len()];
        COMPILED[$language as usize].get_or_init(|| {
            let text = match $language {
                Language::Python => include_str!(concat!("../../queries/python/", $name)),
                Language::Java => include_str!(concat!("../../queries/java/", $name)),
                Language::Lua => include_str!(concat!("../../queries/lua/", $name)),
                Language::Shell => include_str!(concat!("../../queries/shell/", $name)),
            };
            Query::new(&grammar($language), text).expect("the queries are tested")
        })
    }};
}

/// Calls, writes and touches, in source order.
pub(super) fn sites(language: Language, source: &Source<'_>, root: Node<'_>) -> Vec<Site> {
    let mut sites = Vec::new();
    for_each_match(query!(language, "sites.scm"), source, root, |captures| {
        for (label, node) in captures {
            let (kind, place) = match *label {
                "call.name" => {
                    (SiteKind::Call, captures.iter().find(|(label, _)| *label == "call").map_or(node, |c| &c.1))
                }
                "write" => (SiteKind::Write, node),
                "touch" => (SiteKind::Touch, node),
                _ => continue,
            };
            let name = last_segment(source.text(*node).split('<').next().unwrap_or_default());
            sites.push(Site { kind, name: name.into(), span: source.span(*place) });
        }
    });
    sites.sort_by_key(|site| site.span);
    sites
}

pub(super) fn comments(language: Language, source: &Source<'_>, root: Node<'_>) -> Comments {
    let mut found = Comments::default();
    for_each_match(query!(language, "comments.scm"), source, root, |captures| {
        for (label, node) in captures {
            if *label == "comment" { &mut found.comments } else { &mut found.statements }.push(source.span(*node));
        }
    });
    found
}

fn for_each_match<'n>(query: &Query, source: &Source<'_>, root: Node<'n>, mut visit: impl FnMut(&[(&str, Node<'n>)])) {
    let mut cursor = QueryCursor::new();
    cursor.set_max_start_depth(Some(DEEPEST_MATCH));
    let mut matches = cursor.matches(query, root, source.text.as_bytes());
    let mut captures = Vec::new();
    while let Some(found) = matches.next() {
        captures.clear();
        captures.extend(
            found.captures().iter().map(|capture| (query.capture_names()[capture.index as usize], capture.node)),
        );
        visit(&captures);
    }
}
