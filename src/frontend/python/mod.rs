//! The Python front end.

mod definitions;
mod expressions;
mod outline;
mod statements;

use rustc_hash::FxHashMap;

pub(super) use outline::guard;

use super::syntax::{self, Scope, Source, children};
use crate::base::{Language, Name};
use crate::ir::{Body, Module};

/// In a file larger than this, function bodies are parsed only when they are needed.
const LARGEST_PARSED_WHOLE: usize = 4096;

struct Lowerer<'s> {
    source: &'s Source<'s>,
    /// Where each function that is left for later starts and ends.
    deferred: FxHashMap<usize, usize>,
    /// The `global` and `nonlocal` names of the function being lowered.
    outer_names: Vec<Name>,
    scope: Scope,
}

impl<'s> Lowerer<'s> {
    fn new(source: &'s Source<'s>) -> Self {
        Self { source, deferred: FxHashMap::default(), outer_names: Vec::new(), scope: Scope::default() }
    }
}

pub(super) fn lower(source: &Source<'_>) -> Result<Module, String> {
    let mut outline = outline::scan(source.text);
    if source.text.len() <= LARGEST_PARSED_WHOLE {
        outline.functions.clear();
    }
    let tree = syntax::parse(Language::Python, &outline.text, &outline.without_bodies(source.text))?;
    let mut lowerer = Lowerer::new(source);
    lowerer.deferred = outline.functions.iter().map(|function| (function.start, function.body.end)).collect();
    let statements = lowerer.block(tree.root_node());
    Ok(source.module(Language::Python, tree.root_node(), statements, lowerer.scope))
}

/// Lowers the body of the one function that `source` holds.
pub(super) fn lower_body(source: &Source<'_>) -> Body {
    match syntax::parse(Language::Python, &outline::scan(source.text).text, &[]) {
        Ok(tree) => {
            let (root, mut lowerer) = (tree.root_node(), Lowerer::new(source));
            let function = children(root).into_iter().find(|node| node.kind() == "function_definition");
            let body = lowerer.body(function.and_then(|node| node.child_by_field_name("body")).unwrap_or(root));
            source.finish(Language::Python, root, body)
        }
        Err(reason) => {
            Body { problem: Some(crate::ir::Problem { span: source.range(0..0), reason }), ..Body::default() }
        }
    }
}

/// Whether the text ends inside the parentheses of a `class` line.
pub(super) fn is_among_bases(before: &str) -> bool {
    const LONGEST_HEADER: usize = 400;
    let recent = &before.as_bytes()[before.len().saturating_sub(LONGEST_HEADER)..];
    memchr::memmem::rfind(recent, b"class ")
        .is_some_and(|at| recent[at..].contains(&b'(') && !recent[at..].contains(&b':'))
}

/// The dotted paths that end in `name` on import lines, found without parsing.
pub(super) fn imported_paths<'t>(text: &'t str, name: &'t str) -> impl Iterator<Item = String> + 't {
    const LONGEST_LINE: usize = 300;
    crate::workspace::word_offsets(text, name).filter_map(move |at| {
        let start = text.as_bytes()[..at]
            .iter()
            .rev()
            .take(LONGEST_LINE)
            .position(|byte| *byte == b'\n')
            .map_or(0, |back| at - back);
        let line = text[start..at + name.len()].trim_start();
        let last = line.rsplit([' ', ',', '(']).next().filter(|_| line.len() <= LONGEST_LINE)?;
        match line.strip_prefix("from ").map(|rest| rest.split_once(" import")) {
            Some(Some((package, _))) => Some(format!("{}.{last}", package.strip_suffix('.').unwrap_or(package))),
            Some(None) => Some(last.to_owned()),
            None => line.starts_with("import ").then(|| last.to_owned()),
        }
    })
}
