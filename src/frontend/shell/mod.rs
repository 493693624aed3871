//! The shell front end: variables, loops, functions and the lines that run `redis-cli` or `valkey-cli`.

mod cli;
mod words;

use rustc_hash::FxHashMap;
use tree_sitter::Node;

use super::syntax::{self, Scope, Source, child_of_kind, children, fields};
use crate::base::Language;
use crate::ir::{Expr, ExprKind, Function, Module, Param, ParamKind, Stmt, Target};

/// The grammar's memory grows with the square of a pipeline, and its scanner aborts on many here-documents.
const MOST_REDIRECTS_IN_A_LINE: usize = 200;
/// The variable that holds a function's arguments.
const ARGUMENTS: &str = "@";

struct Lowerer<'s> {
    source: &'s Source<'s>,
    /// Variables that hold a `redis-cli` command line, and that line.
    aliases: FxHashMap<&'s str, &'s str>,
}

pub(super) fn guard(text: &str) -> Result<(), String> {
    if text.lines().any(|line| line.matches('|').count() + line.matches("<<").count() > MOST_REDIRECTS_IN_A_LINE) {
        return Err(format!("more than the limit of {MOST_REDIRECTS_IN_A_LINE} pipes and here-documents in one line"));
    }
    Ok(())
}

pub(super) fn lower(source: &Source<'_>) -> Result<Module, String> {
    let tree = syntax::parse(Language::Shell, &syntax::scratch(source.text))?;
    let statements = Lowerer { source, aliases: FxHashMap::default() }.block(children(tree.root_node()));
    Ok(source.module(Language::Shell, tree.root_node(), statements, Scope::default()))
}

impl Lowerer<'_> {
    fn block(&mut self, nodes: Vec<Node<'_>>) -> Vec<Stmt> {
        nodes
            .into_iter()
            .flat_map(|node| self.source.nested(node, || self.statement(node)).unwrap_or_default())
            .collect()
    }

    fn statement(&mut self, node: Node<'_>) -> Vec<Stmt> {
        let span = self.source.span(node);
        let maybe = |body| Stmt::If(ExprKind::Undecided.at(span), body, Vec::new());
        match node.kind() {
            "command" | "pipeline" | "redirected_statement" | "command_substitution" => {
                vec![Stmt::Expr(self.output(node))]
            }
            "variable_assignment" => self.assignment(node).into_iter().collect(),
            "for_statement" => {
                let values =
                    ExprKind::List(fields(node, "value").into_iter().map(|word| self.argument(word)).collect());
                let variable = Target::Outer(self.source.field_text(node, "variable").into());
                vec![Stmt::ForEach(variable, values.at(span), self.block(fields(node, "body")))]
            }
            "while_statement" | "c_style_for_statement" => vec![self.while_loop(node, None)],
            "if_statement" | "elif_clause" => {
                let (rest, own): (Vec<_>, Vec<_>) =
                    children(node).into_iter().partition(|part| part.kind().ends_with("_clause"));
                vec![Stmt::If(ExprKind::Undecided.at(span), self.block(own), self.block(rest))]
            }
            "case_item" => vec![maybe(self.block(children(node)))],
            "function_definition" => {
                let name = self.source.field_text(node, "name");
                let params = vec![Param { kind: ParamKind::Rest, ..Param::named(ARGUMENTS) }];
                let function = Function::new(name, span, params, self.block(fields(node, "body")));
                vec![Stmt::Assign(Target::Local(name.into()), ExprKind::Function(Box::new(function)).at(span))]
            }
            _ => self.block(children(node)),
        }
    }

    fn assignment(&mut self, node: Node<'_>) -> Option<Stmt> {
        let (name, value, span) =
            (self.source.field_text(node, "name"), node.child_by_field_name("value")?, self.source.span(node));
        if value.kind() != "command_substitution" && cli::is_client(self.source.text(value).split(' ').next()?) {
            self.aliases.insert(name, self.source.text(value));
        }
        let mut value = self.word(value);
        if child_of_kind(node, "+=").is_some() {
            value = ExprKind::Op(crate::ir::Operator::Add, vec![Expr::name(name, span), value]).at(span);
        }
        Some(Stmt::Assign(Target::Local(name.into()), value))
    }

    /// A loop, whose `read` takes the lines of `input`.
    fn while_loop(&mut self, node: Node<'_>, input: Option<Expr>) -> Stmt {
        let span = self.source.span(node);
        let read = fields(node, "condition").into_iter().find(|test| self.source.field_text(*test, "name") == "read");
        let variable = read.and_then(|read| fields(read, "argument").pop()).map(|name| self.source.text(name));
        let body = self.block(fields(node, "body"));
        Stmt::ForEach(
            variable.map_or(Target::Ignored, |name| Target::Local(name.into())),
            input.unwrap_or(ExprKind::Undecided.at(span)),
            body,
        )
    }

    /// What a command or pipeline prints.
    fn output(&mut self, node: Node<'_>) -> Expr {
        let span = self.source.span(node);
        let stages = if node.kind() == "pipeline" { children(node) } else { vec![node] };
        let (mut previous, mut input) = (None, None);
        for stage in stages {
            let command =
                stage.child_by_field_name("body").filter(|_| stage.kind() == "redirected_statement").unwrap_or(stage);
            let piped = input.take();
            input = Some(match command.kind() {
                "command" => self.command(command, cli::Input { stage, previous, piped }),
                "while_statement" => {
                    ExprKind::Block(vec![self.while_loop(command, piped)], Box::new(ExprKind::Null.at(span))).at(span)
                }
                "pipeline" => {
                    self.source.nested(command, || self.output(command)).unwrap_or(ExprKind::Unknown.at(span))
                }
                _ => match children(command)[..] {
                    [only] if command.kind() == "command_substitution" => {
                        self.source.nested(only, || self.output(only)).unwrap_or(ExprKind::Unknown.at(span))
                    }
                    _ => {
                        ExprKind::Block(self.block(children(command)), Box::new(ExprKind::Undecided.at(span))).at(span)
                    }
                },
            });
            previous = Some(stage);
        }
        input.unwrap_or(ExprKind::Unknown.at(span))
    }
}
