//! The Java front end.

mod classes;
mod expressions;
mod generated;
mod outline;
mod signatures;
mod statements;

use rustc_hash::FxHashMap;
use tree_sitter::{Node, Tree};

use super::abridge::{Abridged, LARGEST_PARSED_WHOLE};
use super::headers::Header;
use super::syntax::{self, Scope, Source, child_of_kind, children};
use crate::base::{Language, Name, Span, last_segment};
use crate::ir::{Body, ExprKind, Function, Module, Stmt, Target, Type};

/// The parser's memory grows with the square of an unfinished `a<a<a<…`.
const MOST_OPEN_ANGLES: usize = 500;
/// Recovering from brackets that never close takes time with the square of their number.
const MOST_OPEN_BRACKETS: usize = 5000;

pub(super) const CLASS_HEADER: Header = Header {
    keywords: &["class", "interface", "enum", "record"],
    openers: &["extends", "implements"],
    ends: &['{', ';', '*'],
};

struct Lowerer<'s> {
    source: &'s Source<'s>,
    /// The declared types of the variables met so far in the method being lowered.
    locals: FxHashMap<Name, Type>,
    in_method: bool,
    /// The methods that are left for later, in order.
    deferred: &'s [outline::Deferred],
    lifted: FxHashMap<usize, Vec<Function>>,
}

pub(super) fn guard(text: &str) -> Result<(), String> {
    let count = |byte| memchr::memchr_iter(byte, text.as_bytes()).count();
    if count(b'<') <= MOST_OPEN_ANGLES && count(b'(') + count(b'[') <= MOST_OPEN_BRACKETS {
        return Ok(());
    }
    let (mut open, mut brackets) = (0, 0_usize);
    for byte in text.bytes() {
        brackets = match byte {
            b'(' | b'[' => brackets + 1,
            b')' | b']' => brackets.saturating_sub(1),
            b';' => 0,
            _ => brackets,
        };
        if brackets > MOST_OPEN_BRACKETS {
            return Err(format!("more than the limit of {MOST_OPEN_BRACKETS} open brackets in one statement"));
        }
        match byte {
            b'<' => open += 1,
            b'>' | b';' | b'"' | b'*' | b'}' => open = 0,
            _ => {}
        }
        if open > MOST_OPEN_ANGLES {
            return Err(format!("more than the limit of {MOST_OPEN_ANGLES} `<` in one expression"));
        }
    }
    Ok(())
}

pub(super) fn lower(source: &Source<'_>) -> Result<Module, String> {
    lower_outlined(source, true)
}

fn lower_outlined(whole: &Source<'_>, lifts_methods: bool) -> Result<Module, String> {
    let scan = || outline::scan(whole.text, lifts_methods.then_some(whole.file));
    let outline = (whole.text.len() > LARGEST_PARSED_WHOLE).then(scan).flatten().unwrap_or_default();
    let (mut statements, mut scope) = (Vec::new(), Scope::default());
    for range in outline.imports {
        let path = &whole.text[range.clone()];
        match path.strip_suffix(".*") {
            Some(package) => scope.wildcards.push(package.into()),
            None => statements.push(import(path, whole.range(range))),
        }
    }
    let short = Abridged::new(whole.text, 0, outline.cuts);
    let source = &whole.abridged(&short);
    let tree = parse(source)?;
    // After a syntax error, the parser may not find the class that a method was lifted from.
    if tree.root_node().has_error() && !outline.lifted.is_empty() {
        return lower_outlined(whole, false);
    }
    let mut lowerer = Lowerer {
        source,
        locals: FxHashMap::default(),
        in_method: false,
        deferred: &outline.deferred,
        lifted: outline.lifted,
    };
    for node in children(tree.root_node()) {
        match node.kind() {
            "package_declaration" => scope.package = lowerer.dotted_name(node).into(),
            "import_declaration" if child_of_kind(node, "asterisk").is_some() => {
                scope.wildcards.push(lowerer.dotted_name(node).into());
            }
            "import_declaration" => statements.push(import(lowerer.dotted_name(node), source.span(node))),
            _ => lowerer.statement(node, &mut statements),
        }
    }
    scope.wildcards.insert(0, scope.package.clone());
    Ok(source.module(Language::Java, tree.root_node(), statements, scope))
}

fn import(path: &str, span: Span) -> Stmt {
    Stmt::Assign(Target::Local(last_segment(path).into()), ExprKind::Import(path.into()).at(span))
}

/// Lowers the one method that `source` is, which stands at `start` in its file.
pub(super) fn lower_body(source: &Source<'_>, start: u32) -> Result<Body, String> {
    // A constructor parses only inside a class.
    let end = source.text.len();
    let short = Abridged::new(source.text, start, [(0..0, "class A{"), (end..end, "\n}")]);
    let source = &source.abridged(&short);
    let tree = parse(source)?;
    let mut lowerer =
        Lowerer { source, locals: FxHashMap::default(), in_method: false, deferred: &[], lifted: FxHashMap::default() };
    let method = tree.root_node().named_child(0).and_then(|class| lowerer.class(class).methods.into_iter().next());
    let body = method.and_then(|method| method.body.into_inner()).unwrap_or_default();
    Ok(source.finish(Language::Java, tree.root_node(), body))
}

fn parse(source: &Source<'_>) -> Result<Tree, String> {
    let mut text = syntax::scratch(source.text);
    blank_varargs_annotations(&mut text);
    syntax::parse(Language::Java, &text)
}

/// The grammar loses whole classes to `String @NonNull... keys`.
fn blank_varargs_annotations(text: &mut [u8]) {
    for dots in memchr::memmem::find_iter(text, b"...").collect::<Vec<_>>() {
        let name_end = text[..dots].iter().rposition(|byte| *byte != b' ').map_or(0, |last| last + 1);
        let before_name = text[..name_end].iter().rposition(|byte| !byte.is_ascii_alphanumeric());
        if let Some(at) = before_name.filter(|at| text[*at] == b'@') {
            text[at..name_end].fill(b' ');
        }
    }
}

/// Whether a name between these texts follows a type and opens a parameter list.
pub(super) fn is_declared_method(before: &str, after: &str) -> bool {
    let previous = before.trim_end_matches(' ');
    after.starts_with('(')
        && previous.len() < before.len()
        && previous.ends_with(|c: char| c.is_alphanumeric() || c == '>' || c == ']')
        && !["return", "new", "else", "->"].iter().any(|word| previous.ends_with(word))
}

impl<'s> Lowerer<'s> {
    fn dotted_name(&self, node: Node<'_>) -> &'s str {
        let name = children(node).into_iter().find(|child| child.kind().ends_with("identifier"));
        name.map_or("", |name| self.source.text(name))
    }

    fn field_type(&self, node: Node<'_>, field: &str) -> Option<Type> {
        self.type_of(node.child_by_field_name(field)?)
    }

    fn type_of(&self, node: Node<'_>) -> Option<Type> {
        let lower = || match node.kind() {
            "generic_type" => {
                let args = child_of_kind(node, "type_arguments").map(children).unwrap_or_default();
                let args = args.into_iter().map(|arg| self.type_of(arg).unwrap_or_default());
                Some(Type::new(self.source.text(node.named_child(0)?), args.collect()))
            }
            "array_type" => {
                let mut dimensions = self.source.field_text(node, "dimensions").matches('[').count().min(4);
                let mut ty = self.field_type(node, "element")?;
                if ty.name == "byte" {
                    (ty, dimensions) = (Type::new("bytes", Vec::new()), dimensions.saturating_sub(1));
                }
                Some((0..dimensions).fold(ty, |element, _| Type::new(Type::ARRAY, vec![element])))
            }
            "annotated_type" | "wildcard" => self.type_of(children(node).pop()?),
            _ => Some(self.source.text(node)).filter(|name| *name != "var").map(|name| Type::new(name, Vec::new())),
        };
        self.source.nested(node, lower)?
    }
}
