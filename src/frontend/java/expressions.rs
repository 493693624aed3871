//! Java expressions.

use tree_sitter::Node;

use super::Lowerer;
use super::statements::SWITCH_RESULT;
use crate::frontend::escapes::{Escapes, decode};
use crate::frontend::syntax::{chain, child_of_kind, children, integer};
use crate::ir::{Arg, Expr, ExprKind, Function, Operator, Role, Stmt};
use crate::keys::{Literal, Part, Syntax, Template};

impl Lowerer<'_> {
    pub(super) fn expression(&mut self, node: Node<'_>) -> Expr {
        self.source.nested(node, || self.kind(node)).unwrap_or(ExprKind::Unknown).at(self.source.span(node))
    }

    pub(super) fn field(&mut self, node: Node<'_>, field: &str) -> Expr {
        node.child_by_field_name(field)
            .map_or(ExprKind::Unknown.at(self.source.span(node)), |child| self.expression(child))
    }

    pub(super) fn last_child(&mut self, node: Node<'_>) -> Expr {
        children(node).pop().map_or(ExprKind::Unknown.at(self.source.span(node)), |child| self.expression(child))
    }

    pub(super) fn arguments(&mut self, call: Node<'_>) -> Vec<Arg> {
        let nodes = call.child_by_field_name("arguments").map(children).unwrap_or_default();
        nodes.into_iter().map(|node| self.expression(node).positional()).collect()
    }

    fn kind(&mut self, node: Node<'_>) -> ExprKind {
        let span = self.source.span(node);
        match node.kind() {
            "identifier" | "type_identifier" => ExprKind::Name(self.source.text(node).into()),
            "this" => ExprKind::This,
            "super" => ExprKind::Super,
            "null_literal" => ExprKind::Null,
            "true" | "false" => ExprKind::Bool(node.kind() == "true"),
            "string_literal" => ExprKind::Text(self.string(node).into_iter().collect()),
            // No brace can be added to one.
            "character_literal" => {
                ExprKind::Text(Template::from_iter(self.string(node)).with_literals(Literal::repeated))
            }
            kind if kind.ends_with("integer_literal") => integer(self.source.text(node)),
            kind if kind.ends_with("floating_point_literal") => ExprKind::Op(Operator::Arithmetic, Vec::new()),
            "class_literal" => ExprKind::Undecided,
            "parenthesized_expression" => self.last_child(node).kind,
            "generic_type" => node.named_child(0).map_or(ExprKind::Unknown, |name| self.kind(name)),
            "scoped_type_identifier" => {
                let [owner, .., name] = children(node)[..] else { return ExprKind::Unknown };
                self.expression(owner).attr(self.source.text(name), span).kind
            }
            "field_access" => self.field(node, "object").attr(self.source.field_text(node, "field"), span).kind,
            "method_invocation" => {
                let name = self.source.field_text(node, "name");
                let callee = match node.child_by_field_name("object") {
                    Some(object) => self.expression(object).attr(name, span),
                    None => Expr::name(name, span),
                };
                callee.call(self.arguments(node), span).kind
            }
            "object_creation_expression" => self.creation(node),
            "method_reference" => match children(node)[..] {
                [owner, .., name] if name.kind() == "identifier" => {
                    ExprKind::MethodRef(Box::new(self.expression(owner)), self.source.text(name).into())
                }
                [owner, ..] if owner.kind() != "array_type" => self.expression(owner).kind,
                _ => ExprKind::Null,
            },
            "array_creation_expression" => {
                node.child_by_field_name("value").map_or(ExprKind::List(Vec::new()), |value| self.kind(value))
            }
            "array_initializer" => {
                ExprKind::List(children(node).into_iter().map(|item| self.expression(item).positional()).collect())
            }
            "array_access" => ExprKind::Op(Operator::Index, vec![self.field(node, "array"), self.field(node, "index")]),
            "cast_expression" => self.field(node, "value").typed(self.field_type(node, "type")).kind,
            "instanceof_expression" => match (self.field(node, "left"), node.child_by_field_name("right")) {
                (value, Some(ty)) => self.instance_test(value, ty, node.child_by_field_name("name")),
                _ => ExprKind::Undecided,
            },
            "ternary_expression" => ExprKind::Conditional(Box::new(
                ["condition", "consequence", "alternative"].map(|part| self.field(node, part)),
            )),
            "binary_expression" => self.binary(node),
            "unary_expression" => match (self.source.field_text(node, "operator"), self.field(node, "operand")) {
                ("!", operand) => operand.negated().kind,
                ("-", Expr { kind: ExprKind::Int(number), .. }) => ExprKind::Int(-number),
                (_, operand) => ExprKind::Op(Operator::Arithmetic, vec![operand]),
            },
            "assignment_expression" | "update_expression" => {
                let Some(left) = node.child_by_field_name("left").or(node.named_child(0)) else {
                    return ExprKind::Unknown;
                };
                let mut value = self.expression(left);
                if let Some(last @ ('+' | '-')) = self.source.text(node).chars().last() {
                    let undo = ExprKind::Int(if last == '+' { -1 } else { 1 }).at(span);
                    value = ExprKind::Op(Operator::Add, vec![value, undo]).at(span);
                }
                ExprKind::Block(self.assignment(node).into_iter().collect(), Box::new(value))
            }
            "switch_expression" => ExprKind::Block(self.switch(node, true), Box::new(Expr::name(SWITCH_RESULT, span))),
            "lambda_expression" => {
                let body = match node.child_by_field_name("body").filter(|body| body.kind() == "block") {
                    Some(block) => self.block(block),
                    None => vec![Stmt::Return(self.field(node, "body"))],
                };
                ExprKind::Function(Box::new(Function::new("", span, self.params(node), body)))
            }
            _ => ExprKind::Unknown,
        }
    }

    fn creation(&mut self, node: Node<'_>) -> ExprKind {
        let span = self.source.span(node);
        let Some(body) = child_of_kind(node, "class_body") else {
            return self.field(node, "type").call(self.arguments(node), span).kind;
        };
        let (mut class, args) = (self.anonymous_class(self.field_type(node, "type"), body), self.arguments(node));
        // With one method and no state, it is a lambda written the long way.
        if args.is_empty()
            && class.fields.is_empty()
            && class.methods.len() == 1
            && let Some(method) = class.methods.pop_if(|method| !method.name.is_empty())
        {
            return ExprKind::Function(Box::new(Function { role: Role::Plain, ..method }));
        }
        ExprKind::Class(Box::new(class)).at(span).call(args, span).kind
    }

    fn binary(&mut self, node: Node<'_>) -> ExprKind {
        let (symbol, span) = (self.source.field_text(node, "operator"), self.source.span(node));
        if symbol == "+" {
            let nodes = chain(node, |link| {
                link.kind() == "binary_expression" && self.source.field_text(link, "operator") == "+"
            });
            let mut operands: Vec<_> =
                nodes.iter().filter(|operand| **operand != node).map(|operand| self.expression(*operand)).collect();
            if operands.len() > 1 && nodes[..2].iter().any(|operand| operand.kind() == "character_literal") {
                let first: Vec<_> = operands.drain(..2).collect();
                let both_characters = nodes[..2].iter().all(|operand| operand.kind() == "character_literal");
                operands.insert(
                    0,
                    ExprKind::Op(if both_characters { Operator::Arithmetic } else { Operator::AddCharacter }, first)
                        .at(span),
                );
            }
            return ExprKind::Op(Operator::Add, operands);
        }
        let (left, right) = (self.field(node, "left"), self.field(node, "right"));
        match symbol {
            "&&" => ExprKind::And(Box::new(left), Box::new(right)),
            "||" => ExprKind::Or(Box::new(left), Box::new(right)),
            "==" | "!=" | "<" | ">" | "<=" | ">=" => Expr::comparison(symbol, left, right, span).kind,
            _ => ExprKind::Op(Operator::of_symbol(symbol), vec![left, right]),
        }
    }

    fn string(&self, node: Node<'_>) -> Vec<Part> {
        let (text, start, mut parts) = (self.source.text(node), node.start_byte(), Vec::new());
        let Some(first_line) = text.find('\n').filter(|at| text.starts_with("\"\"\"") && at + 4 <= text.len()) else {
            decode(
                self.source,
                start + 1..node.end_byte().saturating_sub(1).max(start + 1),
                Escapes::Java,
                Syntax::Plain,
                &mut parts,
            );
            return parts;
        };
        let content = text.get(first_line + 1..text.len() - 3).unwrap_or_default();
        let lines: Vec<_> = content.split('\n').collect();
        let margin = |line: &str| line.len() - line.trim_ascii_start().len();
        let counted =
            lines.iter().enumerate().filter(|(index, line)| !line.trim_ascii().is_empty() || index + 1 == lines.len());
        let indent = counted.map(|(_, line)| margin(line)).min().unwrap_or(0);
        let mut at = start + first_line + 1;
        for (index, line) in lines.iter().enumerate() {
            let kept = line.trim_ascii_end();
            let continues = (kept.len() - kept.trim_end_matches('\\').len()) % 2 == 1;
            let end = at + kept.len() - usize::from(continues);
            decode(self.source, (at + indent).min(end)..end, Escapes::Java, Syntax::Plain, &mut parts);
            at += line.len() + 1;
            if !continues && index + 1 < lines.len() {
                self.source.verbatim(at - 1..at, Syntax::Plain, &mut parts);
            }
        }
        parts
    }
}
