//! The Python front end.

mod definitions;
mod expressions;
mod outline;
mod statements;

use rustc_hash::FxHashMap;

pub(super) use outline::guard;

use super::abridge::{Abridged, LARGEST_PARSED_WHOLE};
use super::headers::Header;
use super::syntax::{self, Scope, Source, children};
use crate::base::{Language, Name};
use crate::ir::{Body, Module, Role};

pub(super) const CLASS_HEADER: Header = Header { keywords: &["class"], openers: &["("], ends: &[':'] };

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
    let short = Abridged::new(source.text, 0, outline.cuts());
    let source = &source.abridged(&short);
    let tree = syntax::parse(Language::Python, &outline::parsable(source.text))?;
    let mut lowerer = Lowerer::new(source);
    lowerer.deferred = outline.functions.iter().map(|function| (function.start, function.body.end)).collect();
    let statements = lowerer.block(tree.root_node());
    Ok(source.module(Language::Python, tree.root_node(), statements, lowerer.scope))
}

/// Lowers the one function that `source` is, which stands at `start` in its file.
pub(super) fn lower_body(source: &Source<'_>, start: u32, role: Role) -> Result<Body, String> {
    let mut outline = outline::scan(source.text);
    outline.functions.clear();
    let short = Abridged::new(source.text, start, outline.cuts());
    let source = &source.abridged(&short);
    let tree = syntax::parse(Language::Python, &outline::parsable(source.text))?;
    let (root, mut lowerer) = (tree.root_node(), Lowerer::new(source));
    let mut body = match children(root).into_iter().find(|node| node.kind() == "function_definition") {
        Some(function) => lowerer.function_body(function),
        None => lowerer.body(root),
    };
    definitions::take_receiver(&mut body, role);
    Ok(source.finish(Language::Python, root, body))
}

/// The lines that have the word `import`.
pub(super) fn import_lines(text: &str) -> String {
    let (mut lines, mut read) = (String::new(), 0);
    for at in memchr::memmem::find_iter(text.as_bytes(), b"import") {
        if at >= read {
            let start = memchr::memrchr(b'\n', &text.as_bytes()[read..at]).map_or(read, |end| read + end + 1);
            read = memchr::memchr(b'\n', &text.as_bytes()[at..]).map_or(text.len(), |length| at + length + 1);
            lines.push_str(&text[start..read]);
        }
    }
    lines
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
