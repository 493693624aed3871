//! Python statements.

use tree_sitter::Node;

use super::Lowerer;
use crate::base::Name;
use crate::frontend::syntax::{child_of_kind, children, fields, if_chain, try_block};
use crate::ir::{Body, Expr, ExprKind, Operator, Stmt, Target};

impl Lowerer<'_> {
    pub(super) fn body(&mut self, node: Node<'_>) -> Body {
        let outer_names = std::mem::take(&mut self.outer_names);
        let statements = self.block(node);
        self.outer_names = outer_names;
        let is_filler = |line: &Node<'_>| {
            let text = self.source.text(*line);
            matches!(text, "pass" | "...")
                || text.starts_with("raise NotImplemented")
                || line
                    .named_child(0)
                    .is_some_and(|first| line.kind() == "expression_statement" && first.kind() == "string")
        };
        Body { statements, is_abstract: children(node).iter().all(is_filler), ..Body::default() }
    }

    pub(super) fn block(&mut self, node: Node<'_>) -> Vec<Stmt> {
        let mut out = Vec::new();
        for child in children(node) {
            self.source.nested(child, || self.statement(child, &mut out));
        }
        out
    }

    fn field_block(&mut self, node: Node<'_>, field: &str) -> Vec<Stmt> {
        node.child_by_field_name(field).map(|block| self.block(block)).unwrap_or_default()
    }

    fn statement(&mut self, node: Node<'_>, out: &mut Vec<Stmt>) {
        let span = self.source.span(node);
        match node.kind() {
            "expression_statement" | "print_statement" | "assert_statement" => {
                for child in children(node).into_iter().filter(|child| child.kind() != "string") {
                    self.statement(child, out);
                }
            }
            "assignment" => self.assignment(node, out),
            "augmented_assignment" => {
                let Some(left) = node.child_by_field_name("left") else { return };
                let value = self.binary(node, self.source.field_text(node, "operator").trim_end_matches('='));
                out.push(Stmt::Assign(self.target(left), value));
            }
            "return_statement" => {
                let value = children(node).first().map(|value| self.expression(*value));
                out.push(Stmt::Return(value.unwrap_or(ExprKind::Null.at(span))));
            }
            "raise_statement" => out.push(Stmt::Raise),
            "break_statement" => out.push(Stmt::Break),
            "continue_statement" => out.push(Stmt::Continue),
            "if_statement" => {
                let (mut arms, mut otherwise) = (Vec::new(), Vec::new());
                for arm in std::iter::once(node).chain(fields(node, "alternative")) {
                    match arm.kind() {
                        "else_clause" => otherwise = self.field_block(arm, "body"),
                        _ => arms.push((self.field(arm, "condition"), self.field_block(arm, "consequence"))),
                    }
                }
                out.extend(if_chain(arms, otherwise));
            }
            "for_statement" | "while_statement" => {
                let body = self.field_block(node, "body");
                out.push(match node.child_by_field_name("left") {
                    Some(left) => Stmt::ForEach(self.target(left), self.field(node, "right"), body),
                    None => Stmt::While(self.field(node, "condition"), body),
                });
                if let Some(otherwise) = node.child_by_field_name("alternative") {
                    out.push(Stmt::If(ExprKind::Undecided.at(span), self.field_block(otherwise, "body"), Vec::new()));
                }
            }
            "try_statement" => out.push(self.try_statement(node)),
            "with_statement" => self.with_statement(node, out),
            "match_statement" => self.match_statement(node, out),
            "import_statement" | "import_from_statement" => self.import(node, out),
            "global_statement" | "nonlocal_statement" => {
                self.outer_names.extend(children(node).into_iter().map(|name| self.source.text(name).into()));
            }
            "function_definition" | "class_definition" | "decorated_definition" => out.extend(self.definition(node)),
            "type_alias_statement" => {
                let (name, ty) = (self.source.field_text(node, "left"), self.field_type(node, "right"));
                out.extend(ty.map(|ty| Stmt::Assign(Target::Local(name.into()), ExprKind::Type(ty).at(span))));
            }
            "ERROR" | "block" => out.extend(self.block(node)),
            "pass_statement" | "future_import_statement" | "delete_statement" => {}
            _ => out.push(Stmt::Expr(self.expression(node))),
        }
    }

    fn assignment(&mut self, node: Node<'_>, out: &mut Vec<Stmt>) {
        let (mut lefts, mut right) = (Vec::new(), Some(node));
        while let Some(link) = right.filter(|link| link.kind() == "assignment") {
            lefts.extend(link.child_by_field_name("left"));
            right = link.child_by_field_name("right");
        }
        let (Some(&first), span) = (lefts.first(), self.source.span(node)) else { return };
        let value = match right {
            Some(right) => self.alias(right).unwrap_or_else(|| self.expression(right)),
            None => ExprKind::Undecided.at(span),
        };
        out.push(Stmt::Assign(self.target(first), value.typed(self.field_type(node, "type"))));
        for left in &lefts[1..] {
            out.push(Stmt::Assign(self.target(*left), self.expression(first)));
        }
    }

    pub(super) fn target(&mut self, node: Node<'_>) -> Target {
        let source = self.source;
        let lower = || match node.kind() {
            "identifier" => self.variable(self.source.text(node).into()),
            "attribute" => Target::Attr(self.field(node, "object"), self.source.field_text(node, "attribute").into()),
            "subscript" if child_of_kind(node, "slice").is_some() => {
                Target::Index(self.field(node, "value"), ExprKind::Null.at(self.source.span(node)))
            }
            "subscript" => Target::Index(self.field(node, "value"), self.field(node, "subscript")),
            "pattern_list" | "tuple_pattern" | "list_pattern" | "tuple" | "list" => {
                Target::Tuple(children(node).into_iter().map(|part| self.target(part)).collect())
            }
            "list_splat_pattern" | "list_splat" => {
                Target::Rest(Box::new(node.named_child(0).map_or(Target::Ignored, |inner| self.target(inner))))
            }
            _ => node.named_child(0).map_or(Target::Ignored, |inner| self.target(inner)),
        };
        source.nested(node, lower).unwrap_or(Target::Ignored)
    }

    fn try_statement(&mut self, node: Node<'_>) -> Stmt {
        let (mut body, mut handlers, mut last) = (self.field_block(node, "body"), Vec::new(), Vec::new());
        for clause in children(node).into_iter().filter(|clause| clause.kind() != "block") {
            let block = child_of_kind(clause, "block").map(|block| self.block(block)).unwrap_or_default();
            match clause.kind() {
                "else_clause" => body.extend(block),
                "finally_clause" => last = block,
                _ => handlers.push((self.source.span(clause), block)),
            }
        }
        try_block(self.source.span(node), body, handlers, last)
    }

    fn with_statement(&mut self, node: Node<'_>, out: &mut Vec<Stmt>) {
        let mut exits = Vec::new();
        for item in child_of_kind(node, "with_clause").map(children).unwrap_or_default() {
            let Some(value) = item.child_by_field_name("value") else { continue };
            let (Some(alias), Some(manager)) = (value.child_by_field_name("alias"), value.named_child(0)) else {
                out.push(Stmt::Expr(self.expression(value)));
                continue;
            };
            let span = self.source.span(item);
            out.push(Stmt::Assign(
                self.target(alias),
                ExprKind::Op(Operator::Enter, vec![self.expression(manager)]).at(span),
            ));
            exits.push(Stmt::Exit(Expr::name(self.source.text(alias), span)));
        }
        out.push(Stmt::Finally(self.field_block(node, "body"), exits));
    }

    fn match_statement(&mut self, node: Node<'_>, out: &mut Vec<Stmt>) {
        let (mut arms, mut otherwise) = (Vec::new(), Vec::new());
        for case in node.child_by_field_name("body").map(children).unwrap_or_default() {
            let (span, body) = (self.source.span(case), self.field_block(case, "consequence"));
            let pattern = child_of_kind(case, "case_pattern").filter(|_| case.child_by_field_name("guard").is_none());
            match pattern.map(|pattern| pattern.named_child(0)) {
                Some(None) => otherwise = body,
                Some(Some(value)) if matches!(value.kind(), "string" | "integer") => {
                    let sides = vec![self.field(node, "subject"), self.expression(value)];
                    arms.push((ExprKind::Op(Operator::Equal, sides).at(span), body));
                }
                Some(Some(class)) if class.kind() == "class_pattern" => {
                    let ty = class.named_child(0).and_then(|name| self.type_of(name)).unwrap_or_default();
                    arms.push((ExprKind::IsA(Box::new(self.field(node, "subject")), ty).at(span), body));
                }
                _ => arms.push((ExprKind::Undecided.at(span), body)),
            }
        }
        out.extend(if_chain(arms, otherwise));
    }

    fn import(&mut self, node: Node<'_>, out: &mut Vec<Stmt>) {
        let from = self.source.field_text(node, "module_name");
        if child_of_kind(node, "wildcard_import").is_some() {
            self.scope.wildcards.push(from.into());
        }
        for imported in fields(node, "name") {
            let written = self.source.text(imported.child_by_field_name("name").unwrap_or(imported));
            let (name, path) = match self.source.field_text(imported, "alias") {
                "" => written.split_once('.').map_or((written, written), |(first, _)| (first, first)),
                alias => (alias, written),
            };
            let dot = if from.is_empty() || from.ends_with('.') { "" } else { "." };
            let value = ExprKind::Import(format!("{from}{dot}{path}").into()).at(self.source.span(imported));
            out.push(Stmt::Assign(self.variable(name.into()), value));
        }
    }

    fn variable(&self, name: Name) -> Target {
        if self.outer_names.contains(&name) { Target::Outer(name) } else { Target::Local(name) }
    }
}
