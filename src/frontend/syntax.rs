//! Parsing within a budget, and reading the tree.

use std::cell::{Cell, RefCell};
use std::ops::ControlFlow;

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

use super::abridge::Abridged;
use super::queries;
use crate::base::{FileId, Language, Name, Span};
use crate::ir::{Body, Expr, ExprKind, Function, Module, Problem, Stmt};
use crate::keys::{Literal, Part, Syntax, Template, UNDECODED};

/// Real code stays near 100 levels; the stack would take thousands.
const DEEPEST_NESTING: u32 = 400;
/// The parser may read its input this many times over, which real files do fewer than four.
const MOST_REREADS: usize = 16;
const SPARE_READING: usize = 8 << 20;
const CHUNK: usize = 256;

pub(super) fn grammar(language: Language) -> tree_sitter::Language {
    match language {
        Language::Python => tree_sitter_python::LANGUAGE.into(),
        Language::Java => tree_sitter_java::LANGUAGE.into(),
        Language::Lua => tree_sitter_lua::LANGUAGE.into(),
        Language::Shell => tree_sitter_bash::LANGUAGE.into(),
    }
}

/// A copy of the text that a front end may blank parts of. The grammars take a NUL for the end.
pub(super) fn scratch(text: &str) -> Vec<u8> {
    text.bytes().map(|byte| byte.max(1)).collect()
}

pub(super) fn parse(language: Language, text: &[u8]) -> Result<Tree, String> {
    thread_local! {
        /// Most parses are of one small function, which costs little more than a new parser does.
        static PARSERS: RefCell<[Option<Parser>; Language::ALL.len()]> = RefCell::default();
    }
    let mut parser = PARSERS.with_borrow_mut(|idle| idle[language as usize].take()).unwrap_or_default();
    if parser.language().is_none() {
        parser.set_language(&grammar(language)).map_err(|error| error.to_string())?;
    }
    let read = Cell::new(0);
    let mut feed = |offset: usize, _| {
        read.set(read.get() + CHUNK);
        &text[offset.min(text.len())..(offset + CHUNK).min(text.len())]
    };
    let mut within_budget = |_: &ParseState| {
        if read.get() > text.len() * MOST_REREADS + SPARE_READING {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    };
    let options = ParseOptions::new().progress_callback(&mut within_budget);
    let tree = parser.parse_with_options(&mut feed, None, Some(options)).ok_or("too costly to parse")?;
    PARSERS.with_borrow_mut(|idle| idle[language as usize] = Some(parser));
    Ok(tree)
}

/// Text that is being lowered. Offsets into it become places in its file only through `range`.
pub(super) struct Source<'t> {
    pub(super) file: FileId,
    pub(super) text: &'t str,
    /// The queries take a quarter of the time, and most code is read without them.
    wants_sites: bool,
    abridged: Option<&'t Abridged>,
    depth: Cell<u32>,
    problem: RefCell<Option<Problem>>,
}

impl<'t> Source<'t> {
    pub(super) fn new(file: FileId, text: &'t str, wants_sites: bool) -> Self {
        Self { file, text, wants_sites, abridged: None, depth: Cell::new(0), problem: RefCell::new(None) }
    }

    pub(super) fn abridged<'a>(&self, short: &'a Abridged) -> Source<'a> {
        Source { abridged: Some(short), ..Source::new(self.file, &short.text, self.wants_sites) }
    }

    pub(super) fn span(&self, node: Node<'_>) -> Span {
        self.range(node.byte_range())
    }

    pub(super) fn range(&self, range: std::ops::Range<usize>) -> Span {
        let place = |offset| self.abridged.map_or(offset, |short| short.offset_in_file(offset));
        Span::new(self.file, place(range.start)..place(range.end))
    }

    pub(super) fn text(&self, node: Node<'_>) -> &'t str {
        self.text.get(node.byte_range()).unwrap_or_default()
    }

    pub(super) fn field_text(&self, node: Node<'_>, field: &str) -> &'t str {
        node.child_by_field_name(field).map_or("", |child| self.text(child))
    }

    /// Runs `lower` one level deeper, or gives up on `node` at the limit.
    pub(super) fn nested<T>(&self, node: Node<'_>, lower: impl FnOnce() -> T) -> Option<T> {
        if self.depth.get() >= DEEPEST_NESTING {
            self.note(node, format!("nested deeper than the limit of {DEEPEST_NESTING} levels"));
            return None;
        }
        self.depth.set(self.depth.get() + 1);
        let lowered = lower();
        self.depth.set(self.depth.get() - 1);
        Some(lowered)
    }

    fn note(&self, node: Node<'_>, reason: String) {
        self.problem.borrow_mut().get_or_insert(Problem { span: self.span(node), reason });
    }

    /// Text that the front end made up, such as the name of a setting.
    pub(super) fn constant(&self, text: &str, node: Node<'_>) -> Expr {
        ExprKind::Text(Template::derived(text.as_bytes(), self.span(node))).at(self.span(node))
    }

    /// Appends source text that stands for itself.
    pub(super) fn verbatim(&self, range: std::ops::Range<usize>, syntax: Syntax, parts: &mut Vec<Part>) {
        let (text, span) = (self.text.get(range.clone()).unwrap_or_default(), self.range(range));
        parts.push(if text.contains(char::REPLACEMENT_CHARACTER) {
            undecoded(span)
        } else {
            Part::Literal(Literal::new(text.as_bytes(), span, syntax))
        });
    }

    /// Adds what the queries capture, and the first problem, to lowered statements.
    pub(super) fn finish(&self, language: Language, root: Node<'_>, mut body: Body) -> Body {
        if let Some(error) = first_error(root) {
            self.note(error, "syntax error".to_owned());
        }
        if self.wants_sites {
            body.sites = queries::sites(language, self, root).into();
        }
        body.is_parsed_alone = true;
        body.problem = self.problem.take();
        body
    }

    pub(super) fn module(&self, language: Language, root: Node<'_>, statements: Vec<Stmt>, scope: Scope) -> Module {
        let body = self.finish(language, root, Body { statements, ..Body::default() });
        let top = Function { span: self.range(0..self.text.len()), body: body.into(), ..Function::default() };
        Module::new(language, top, scope.wildcards, scope.package)
    }
}

#[derive(Default)]
pub(super) struct Scope {
    pub(super) wildcards: Vec<Name>,
    pub(super) package: Name,
}

/// Text whose bytes are not known. Its id stays clear of those that the analysis hands out.
pub(super) fn undecoded(span: Span) -> Part {
    Part::Unknown(UNDECODED | (span.start ^ span.file.0 << 22) & (UNDECODED - 1))
}

fn first_error(root: Node<'_>) -> Option<Node<'_>> {
    let mut node = Some(root).filter(Node::has_error)?;
    while !node.is_error()
        && let Some(child) = node.children(&mut node.walk()).find(Node::has_error)
    {
        node = child;
    }
    Some(node)
}

/// The named children, without comments.
pub(super) fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children(&mut node.walk()).filter(|child| !child.is_extra() || child.is_error()).collect()
}

pub(super) fn fields<'n>(node: Node<'n>, field: &str) -> Vec<Node<'n>> {
    node.children_by_field_name(field, &mut node.walk()).filter(Node::is_named).collect()
}

pub(super) fn child_of_kind<'n>(node: Node<'n>, kind: &str) -> Option<Node<'n>> {
    node.children(&mut node.walk()).find(|child| child.kind() == kind)
}

/// The operands of a left-leaning chain, gathered without recursion.
pub(super) fn chain<'n>(mut node: Node<'n>, is_link: impl Fn(Node<'n>) -> bool) -> Vec<Node<'n>> {
    let mut operands = Vec::new();
    while is_link(node)
        && let (Some(left), Some(right)) = (node.child_by_field_name("left"), node.child_by_field_name("right"))
    {
        operands.push(right);
        node = left;
    }
    operands.push(node);
    operands.reverse();
    operands
}

/// `if … else if … else`, from its arms. Past the nesting limit, the rest of the arms stand side by side.
pub(super) fn if_chain(mut arms: Vec<(Expr, Vec<Stmt>)>, otherwise: Vec<Stmt>) -> Vec<Stmt> {
    let flat = arms.split_off(arms.len().min(DEEPEST_NESTING as usize));
    let mut rest: Vec<_> = flat.into_iter().map(|(condition, body)| Stmt::If(condition, body, Vec::new())).collect();
    rest.extend(otherwise);
    arms.into_iter().rfold(rest, |rest, (condition, body)| vec![Stmt::If(condition, body, rest)])
}

/// A block that may throw, its handlers, and what follows either.
pub(super) fn try_block(span: Span, body: Vec<Stmt>, handlers: Vec<(Span, Vec<Stmt>)>, last: Vec<Stmt>) -> Stmt {
    let mut arms = vec![(ExprKind::Undecided.at(span), body)];
    arms.extend(handlers.into_iter().map(|(span, body)| (ExprKind::Undecided.at(span), body)));
    let otherwise = arms.pop().map(|(_, body)| body).unwrap_or_default();
    Stmt::Finally(if_chain(arms, otherwise), last)
}

pub(super) fn integer(digits: &str) -> ExprKind {
    let digits = digits.trim_end_matches(['l', 'L']).replace('_', "").to_ascii_lowercase();
    let parsed = match digits.split_at_checked(2) {
        Some(("0x", rest)) => i64::from_str_radix(rest, 16),
        Some(("0b", rest)) => i64::from_str_radix(rest, 2),
        Some(("0o", rest)) => i64::from_str_radix(rest, 8),
        _ if digits.starts_with('0') => i64::from_str_radix(&digits, 8),
        _ => digits.parse(),
    };
    parsed.map_or(ExprKind::Op(crate::ir::Operator::Arithmetic, Vec::new()), ExprKind::Int)
}
