//! Java statements.

use tree_sitter::Node;

use super::Lowerer;
use crate::frontend::syntax::{child_of_kind, children, fields, if_chain, try_block};
use crate::ir::{Expr, ExprKind, Operator, Stmt, Target, Type};

/// The variable that holds the value of a `switch` expression.
pub(super) const SWITCH_RESULT: &str = "(switch)";

impl Lowerer<'_> {
    pub(super) fn block(&mut self, node: Node<'_>) -> Vec<Stmt> {
        let mut out = Vec::new();
        self.statement(node, &mut out);
        out
    }

    fn field_block(&mut self, node: Node<'_>, field: &str) -> Vec<Stmt> {
        node.child_by_field_name(field).map(|block| self.block(block)).unwrap_or_default()
    }

    pub(super) fn statement(&mut self, node: Node<'_>, out: &mut Vec<Stmt>) {
        self.source.nested(node, || self.lower_statement(node, out));
    }

    fn lower_statement(&mut self, node: Node<'_>, out: &mut Vec<Stmt>) {
        let span = self.source.span(node);
        match node.kind() {
            "block"
            | "constructor_body"
            | "expression_statement"
            | "synchronized_statement"
            | "labeled_statement"
            | "ERROR" => {
                children(node).into_iter().for_each(|child| self.statement(child, out));
            }
            "local_variable_declaration" | "field_declaration" => {
                for declarator in fields(node, "declarator") {
                    out.push(self.declaration(declarator, self.declared_type(node, declarator)));
                }
            }
            "assignment_expression" | "update_expression" => out.extend(self.assignment(node)),
            "return_statement" => {
                let value = children(node).pop().map(|value| self.expression(value));
                out.push(Stmt::Return(value.unwrap_or(ExprKind::Null.at(span))));
            }
            "yield_statement" => {
                out.extend([Stmt::Assign(Target::Local(SWITCH_RESULT.into()), self.last_child(node)), Stmt::Break]);
            }
            "throw_statement" => out.push(Stmt::Raise),
            "break_statement" => out.push(Stmt::Break),
            "continue_statement" => out.push(Stmt::Continue),
            "if_statement" => {
                let (mut arms, mut next) = (Vec::new(), Some(node));
                while let Some(arm) = next.filter(|arm| arm.kind() == "if_statement") {
                    arms.push((self.field(arm, "condition"), self.field_block(arm, "consequence")));
                    next = arm.child_by_field_name("alternative");
                }
                out.extend(if_chain(arms, next.map(|last| self.block(last)).unwrap_or_default()));
            }
            "enhanced_for_statement" => {
                let (name, values) = (self.source.field_text(node, "name"), self.field(node, "value"));
                let typed = Expr::name(name, span).typed(self.declared_type(node, node));
                let mut body = vec![Stmt::Assign(Target::Local(name.into()), typed)];
                body.extend(self.field_block(node, "body"));
                out.push(Stmt::ForEach(Target::Local(name.into()), values, body));
            }
            "for_statement" | "while_statement" | "do_statement" => {
                fields(node, "init").into_iter().for_each(|init| self.statement(init, out));
                let condition = node.child_by_field_name("condition").filter(|_| node.kind() != "do_statement");
                let condition = condition.map_or(ExprKind::Undecided.at(span), |test| self.expression(test));
                let mut body = self.field_block(node, "body");
                fields(node, "update").into_iter().for_each(|update| self.statement(update, &mut body));
                out.push(Stmt::While(condition, body));
            }
            "try_statement" | "try_with_resources_statement" => self.try_statement(node, out),
            "switch_expression" => out.extend(self.switch(node, false)),
            "explicit_constructor_invocation" => {
                let target = if self.source.field_text(node, "constructor") == "this" {
                    ExprKind::This
                } else {
                    ExprKind::Super
                };
                out.push(Stmt::Expr(target.at(span).call(self.arguments(node), span)));
            }
            "class_declaration" | "interface_declaration" | "enum_declaration" | "record_declaration" => {
                let class = self.class(node);
                out.push(Stmt::Assign(Target::Local(class.name.clone()), ExprKind::Class(Box::new(class)).at(span)));
            }
            "method_declaration" => {
                let method = self.method(node);
                out.push(Stmt::Assign(
                    Target::Local(method.name.clone()),
                    ExprKind::Function(Box::new(method)).at(span),
                ));
            }
            _ => out.push(Stmt::Expr(self.expression(node))),
        }
    }

    fn declaration(&mut self, declarator: Node<'_>, ty: Option<Type>) -> Stmt {
        let name = self.source.field_text(declarator, "name");
        // Outside a method it is a pasted field, which something else sets.
        let unset = if self.in_method { ExprKind::Null } else { ExprKind::Undecided }.at(self.source.span(declarator));
        let value = declarator.child_by_field_name("value").map_or(unset, |value| self.expression(value));
        self.locals.extend(ty.clone().map(|ty| (name.into(), ty)));
        Stmt::Assign(Target::Local(name.into()), value.typed(ty))
    }

    pub(super) fn assignment(&mut self, node: Node<'_>) -> Option<Stmt> {
        let (left, span) = (node.child_by_field_name("left").or(node.named_child(0))?, self.source.span(node));
        let value = match self.source.field_text(node, "operator") {
            "=" => self.field(node, "right"),
            "" => {
                let step = if self.source.text(node).contains("++") { 1 } else { -1 };
                ExprKind::Op(Operator::Add, vec![self.expression(left), ExprKind::Int(step).at(span)]).at(span)
            }
            symbol => {
                let operands = vec![self.expression(left), self.field(node, "right")];
                ExprKind::Op(Operator::of_symbol(symbol.trim_end_matches('=')), operands).at(span)
            }
        };
        let target = match left.kind() {
            "field_access" => Target::Attr(self.field(left, "object"), self.source.field_text(left, "field").into()),
            "array_access" => Target::Index(self.field(left, "array"), self.field(left, "index")),
            _ => Target::Outer(self.source.text(left).into()),
        };
        Some(Stmt::Assign(target, value.typed(self.locals.get(self.source.text(left)).cloned())))
    }

    fn try_statement(&mut self, node: Node<'_>, out: &mut Vec<Stmt>) {
        for resource in node.child_by_field_name("resources").map(children).unwrap_or_default() {
            if resource.child_by_field_name("value").is_some() {
                out.push(self.declaration(resource, self.field_type(resource, "type")));
            }
        }
        let body = self.field_block(node, "body");
        let catches = children(node).into_iter().filter(|clause| clause.kind() == "catch_clause");
        let handlers = catches.map(|clause| (self.source.span(clause), self.field_block(clause, "body"))).collect();
        let last = child_of_kind(node, "finally_clause").and_then(|clause| child_of_kind(clause, "block"));
        out.push(try_block(
            self.source.span(node),
            body,
            handlers,
            last.map(|block| self.block(block)).unwrap_or_default(),
        ));
    }

    /// Labels without statements share the next arm. Other fall-through is not followed.
    pub(super) fn switch(&mut self, node: Node<'_>, has_value: bool) -> Vec<Stmt> {
        const SUBJECT: &str = "(subject)";
        let (mut arms, mut otherwise, mut tests, mut is_default) = (Vec::new(), None, Vec::new(), false);
        for group in node.child_by_field_name("body").map(children).unwrap_or_default() {
            let (span, mut body) = (self.source.span(group), Vec::new());
            for part in children(group) {
                match part.kind() {
                    "switch_label" => {
                        is_default |= self.source.text(part).ends_with("default");
                        tests.extend(children(part).into_iter().map(|label| self.case_test(label, SUBJECT)));
                    }
                    "expression_statement" if has_value && group.kind() == "switch_rule" => {
                        body.push(Stmt::Assign(Target::Local(SWITCH_RESULT.into()), self.last_child(part)));
                    }
                    _ => self.statement(part, &mut body),
                }
            }
            if body.is_empty() && group.kind() != "switch_rule" {
                continue;
            }
            body.pop_if(|last| matches!(last, Stmt::Break));
            const MOST_LABELS: usize = 32;
            let either = |a, b| ExprKind::Or(Box::new(a), Box::new(b)).at(span);
            let test = Some(std::mem::take(&mut tests)).filter(|tests| tests.len() <= MOST_LABELS);
            let test = test.and_then(|tests| tests.into_iter().reduce(either)).unwrap_or(ExprKind::Undecided.at(span));
            if std::mem::take(&mut is_default) { otherwise = Some(body) } else { arms.push((test, body)) }
        }
        // A `switch` with a value covers every case.
        let otherwise = otherwise.unwrap_or_else(|| if has_value { vec![Stmt::Raise] } else { Vec::new() });
        vec![
            Stmt::Assign(Target::Local(SUBJECT.into()), self.field(node, "condition")),
            Stmt::Once(if_chain(arms, otherwise)),
        ]
    }

    fn case_test(&mut self, label: Node<'_>, subject: &str) -> Expr {
        let span = self.source.span(label);
        let subject = Expr::name(subject, span);
        match (label.kind(), child_of_kind(label, "type_pattern").map(children).as_deref()) {
            (_, Some(&[ty, name])) => self.instance_test(subject, ty, Some(name)).at(span),
            ("pattern" | "guard", _) => ExprKind::Undecided.at(span),
            // An enum's constants go unqualified in a label.
            ("identifier", _) => ExprKind::Op(
                Operator::IsCase,
                vec![subject, self.source.constant(self.source.text(label), label), self.expression(label)],
            )
            .at(span),
            _ => Expr::comparison("==", subject, self.expression(label), span),
        }
    }

    /// `value instanceof Type name`.
    pub(super) fn instance_test(&mut self, value: Expr, ty: Node<'_>, name: Option<Node<'_>>) -> ExprKind {
        let (span, ty) = (value.span, self.type_of(ty).unwrap_or_default());
        let Some(name) = name.map(|name| self.source.text(name)) else { return ExprKind::IsA(Box::new(value), ty) };
        let local = || Expr::name(name, span);
        let statements = vec![
            Stmt::Assign(Target::Local(name.into()), value),
            Stmt::Assign(Target::Local(SWITCH_RESULT.into()), ExprKind::IsA(Box::new(local()), ty.clone()).at(span)),
            Stmt::Assign(Target::Local(name.into()), local().typed(Some(ty))),
        ];
        ExprKind::Block(statements, Box::new(Expr::name(SWITCH_RESULT, span)))
    }
}
