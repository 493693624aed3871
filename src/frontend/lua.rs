//! The Lua front end. A script is a function of `KEYS` and `ARGV`.

use tree_sitter::Node;

use super::escapes::{Escapes, decode};
use super::syntax::{self, Scope, Source, child_of_kind, children, fields, if_chain, integer};
use crate::base::Language;
use crate::ir::{Arg, Expr, ExprKind, Function, Module, Operator, Param, ParamKind, Passing, Stmt, Target};
use crate::keys::Syntax;

pub(super) fn lower(source: &Source<'_>) -> Result<Module, String> {
    let mut text = syntax::scratch(source.text);
    // Editors and servers take `#!lua`, but the grammar only at the very start.
    if let Some(start) =
        text.iter().position(|byte| !byte.is_ascii_whitespace()).filter(|at| text[*at..].starts_with(b"#!"))
    {
        text[start..start + 2].copy_from_slice(b"--");
    }
    let tree = syntax::parse(Language::Lua, &text)?;
    let statements = Lowerer(source).block(Some(tree.root_node()));
    let mut module = source.module(Language::Lua, tree.root_node(), statements, Scope::default());
    if let Some(body) = module.top.body.get_mut() {
        body.params = vec![Param::named("KEYS"), Param::named("ARGV")];
    }
    Ok(module)
}

struct Lowerer<'s>(&'s Source<'s>);

impl Lowerer<'_> {
    fn block(&self, node: Option<Node<'_>>) -> Vec<Stmt> {
        let lower = |child| self.0.nested(child, || self.statement(child)).unwrap_or_default();
        node.map(children).unwrap_or_default().into_iter().flat_map(lower).collect()
    }

    fn statement(&self, node: Node<'_>) -> Vec<Stmt> {
        let (span, body) = (self.0.span(node), || self.block(node.child_by_field_name("body")));
        match node.kind() {
            "variable_declaration" => {
                self.assignment(child_of_kind(node, "assignment_statement").unwrap_or(node), true)
            }
            "assignment_statement" => self.assignment(node, false),
            "function_declaration" => {
                let target = node.child_by_field_name("name").map_or(Target::Ignored, |name| self.target(name, true));
                vec![Stmt::Assign(target, self.function(node).at(span))]
            }
            "return_statement" => {
                let mut values = self.list(child_of_kind(node, "expression_list"));
                let only = if values.len() == 1 { values.pop() } else { None };
                vec![Stmt::Return(only.map_or_else(|| ExprKind::List(values).at(span), |only| only.value))]
            }
            "if_statement" => {
                let (mut arms, mut otherwise) = (Vec::new(), Vec::new());
                for arm in std::iter::once(node).chain(fields(node, "alternative")) {
                    match arm.kind() {
                        "else_statement" => otherwise = self.block(arm.child_by_field_name("body")),
                        _ => arms
                            .push((self.field(arm, "condition"), self.block(arm.child_by_field_name("consequence")))),
                    }
                }
                if_chain(arms, otherwise)
            }
            "for_statement" => {
                node.child_by_field_name("clause").map(|clause| self.for_loop(clause, body())).into_iter().collect()
            }
            "while_statement" => vec![Stmt::While(self.field(node, "condition"), body())],
            "repeat_statement" => vec![Stmt::While(ExprKind::Undecided.at(span), body())],
            "do_statement" => body(),
            "break_statement" => vec![Stmt::Break],
            "ERROR" => self.block(Some(node)),
            _ => vec![Stmt::Expr(self.expression(node))],
        }
    }

    fn for_loop(&self, clause: Node<'_>, body: Vec<Stmt>) -> Stmt {
        let span = self.0.span(clause);
        if let Some(name) = clause.child_by_field_name("name").filter(|_| clause.kind() == "for_numeric_clause") {
            let count = Expr::name("range", span).call(vec![ExprKind::Undecided.at(span).positional()], span);
            return Stmt::ForEach(self.target(name, true), count, body);
        }
        let values = self.list(child_of_kind(clause, "expression_list")).into_iter().next();
        Stmt::ForEach(
            Target::Tuple(self.targets(clause, true)),
            values.map_or(ExprKind::Unknown.at(span), |first| first.value),
            body,
        )
    }

    fn assignment(&self, node: Node<'_>, is_local: bool) -> Vec<Stmt> {
        let (targets, values) = (self.targets(node, is_local), self.list(child_of_kind(node, "expression_list")));
        if values.len() == 1 && targets.len() > 1 {
            let tuple = Target::Tuple(targets);
            return values.into_iter().next().map(|only| Stmt::Assign(tuple, only.value)).into_iter().collect();
        }
        let values = values
            .into_iter()
            .map(|arg| arg.value)
            .chain(std::iter::repeat_with(|| ExprKind::Null.at(self.0.span(node))));
        targets.into_iter().zip(values).map(|(target, value)| Stmt::Assign(target, value)).collect()
    }

    fn targets(&self, owner: Node<'_>, is_local: bool) -> Vec<Target> {
        let names = child_of_kind(owner, "variable_list").map(|list| fields(list, "name")).unwrap_or_default();
        names.into_iter().map(|name| self.target(name, is_local)).collect()
    }

    fn target(&self, node: Node<'_>, is_local: bool) -> Target {
        match node.kind() {
            "identifier" if is_local => Target::Local(self.0.text(node).into()),
            "identifier" => Target::Outer(self.0.text(node).into()),
            "bracket_index_expression" => {
                let index = self.field(node, "field");
                let index = if let ExprKind::Int(number) = index.kind {
                    ExprKind::Int(number - 1).at(index.span)
                } else {
                    index
                };
                Target::Index(self.field(node, "table"), index)
            }
            _ => Target::Attr(self.field(node, "table"), self.0.field_text(node, "field").into()),
        }
    }

    fn function(&self, node: Node<'_>) -> ExprKind {
        let param = |node: Node<'_>| match self.0.text(node) {
            name @ "..." => Param { kind: ParamKind::Rest, ..Param::named(name) },
            // A library's functions get their keys from the server.
            name if name.eq_ignore_ascii_case("keys") => {
                Param { injected: Some(Expr::name("KEYS", self.0.span(node))), ..Param::named(name) }
            }
            name @ ("args" | "argv") => {
                Param { injected: Some(Expr::name("ARGV", self.0.span(node))), ..Param::named(name) }
            }
            name => Param::named(name),
        };
        let params =
            node.child_by_field_name("parameters").map(children).unwrap_or_default().into_iter().map(param).collect();
        let body = self.block(node.child_by_field_name("body"));
        ExprKind::Function(Box::new(Function::new(self.0.field_text(node, "name"), self.0.span(node), params, body)))
    }

    fn list(&self, node: Option<Node<'_>>) -> Vec<Arg> {
        let item = |node: Node<'_>| {
            let node = if node.kind() == "field" { node.child_by_field_name("value").unwrap_or(node) } else { node };
            let spreads = node.kind() == "vararg_expression"
                || matches!(self.0.field_text(node, "name"), "unpack" | "table.unpack");
            self.expression(node).passed(if spreads { Passing::Spread } else { Passing::Position })
        };
        node.map(children).unwrap_or_default().into_iter().map(item).collect()
    }

    fn field(&self, node: Node<'_>, field: &str) -> Expr {
        node.child_by_field_name(field).map_or(ExprKind::Unknown.at(self.0.span(node)), |child| self.expression(child))
    }

    fn expression(&self, node: Node<'_>) -> Expr {
        self.0.nested(node, || self.kind(node)).unwrap_or(ExprKind::Unknown).at(self.0.span(node))
    }

    fn kind(&self, node: Node<'_>) -> ExprKind {
        let span = self.0.span(node);
        match node.kind() {
            "identifier" | "vararg_expression" => ExprKind::Name(self.0.text(node).into()),
            "nil" => ExprKind::Null,
            "true" | "false" => ExprKind::Bool(node.kind() == "true"),
            "number" => integer(self.0.text(node)),
            "string" => {
                let escapes = if self.0.text(node).starts_with('[') { Escapes::None } else { Escapes::Lua };
                let mut parts = Vec::new();
                decode(
                    self.0,
                    node.child_by_field_name("content").map_or(0..0, |content| content.byte_range()),
                    escapes,
                    Syntax::Plain,
                    &mut parts,
                );
                ExprKind::Text(parts.into_iter().collect())
            }
            "parenthesized_expression" => {
                children(node).pop().map_or(ExprKind::Unknown, |inner| self.expression(inner).kind)
            }
            "dot_index_expression" => self.field(node, "table").attr(self.0.field_text(node, "field"), span).kind,
            "method_index_expression" => self.field(node, "table").attr(self.0.field_text(node, "method"), span).kind,
            "bracket_index_expression" => {
                ExprKind::Op(Operator::IndexFromOne, vec![self.field(node, "table"), self.field(node, "field")])
            }
            "function_call" => {
                self.field(node, "name").call(self.list(node.child_by_field_name("arguments")), span).kind
            }
            "function_definition" => self.function(node),
            "table_constructor" if children(node).iter().any(|entry| entry.child_by_field_name("name").is_some()) => {
                let entry = |entry| {
                    (Some(self.0.constant(self.0.field_text(entry, "name"), entry)), self.field(entry, "value"))
                };
                ExprKind::Map(children(node).into_iter().map(entry).collect())
            }
            "table_constructor" => ExprKind::List(self.list(Some(node))),
            "unary_expression" => match (self.0.field_text(node, "operator"), self.field(node, "operand")) {
                ("not", operand) => operand.negated().kind,
                ("#", operand) => ExprKind::Op(Operator::Length, vec![operand]),
                (_, operand) => ExprKind::Op(Operator::Arithmetic, vec![operand]),
            },
            "binary_expression" => {
                let (left, right) = (self.field(node, "left"), self.field(node, "right"));
                match self.0.field_text(node, "operator") {
                    ".." => ExprKind::Op(Operator::Concat, vec![left, right]),
                    "and" => ExprKind::And(Box::new(left), Box::new(right)),
                    "or" => ExprKind::Or(Box::new(left), Box::new(right)),
                    symbol @ ("==" | "~=" | "<" | ">" | "<=" | ">=") => {
                        Expr::comparison(symbol, left, right, span).kind
                    }
                    _ => ExprKind::Op(Operator::Arithmetic, vec![left, right]),
                }
            }
            _ => ExprKind::Unknown,
        }
    }
}
