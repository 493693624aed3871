//! Python expressions.

use tree_sitter::Node;

use super::Lowerer;
use crate::frontend::escapes::{Escapes, decode};
use crate::frontend::syntax::{chain, child_of_kind, children, fields, integer};
use crate::ir::format::plain_spec;
use crate::ir::{Arg, Expr, ExprKind, Operator, Passing, Stmt, Target};
use crate::keys::Syntax;

impl Lowerer<'_> {
    pub(super) fn expression(&mut self, node: Node<'_>) -> Expr {
        self.source.nested(node, || self.kind(node)).unwrap_or(ExprKind::Unknown).at(self.source.span(node))
    }

    pub(super) fn field(&mut self, node: Node<'_>, field: &str) -> Expr {
        self.optional(node.child_by_field_name(field), node)
    }

    fn optional(&mut self, node: Option<Node<'_>>, parent: Node<'_>) -> Expr {
        node.map_or(ExprKind::Unknown.at(self.source.span(parent)), |node| self.expression(node))
    }

    fn kind(&mut self, node: Node<'_>) -> ExprKind {
        let span = self.source.span(node);
        match node.kind() {
            // The grammar reads `[*a.b()]` as `[(*a).b()]`; `argument` puts the star back.
            "parenthesized_expression" | "await" | "list_splat" => self.optional(children(node).pop(), node).kind,
            "identifier" => ExprKind::Name(self.source.text(node).into()),
            "attribute" => {
                ExprKind::Attr(Box::new(self.field(node, "object")), self.source.field_text(node, "attribute").into())
            }
            "call" => self.call(node),
            "string" => self.strings(&[node]),
            "concatenated_string" => self.strings(&children(node)),
            "integer" => integer(self.source.text(node)),
            "float" => ExprKind::Op(Operator::Arithmetic, Vec::new()),
            "true" | "false" => ExprKind::Bool(node.kind() == "true"),
            "none" | "ellipsis" => ExprKind::Null,
            "list" | "tuple" | "set" | "expression_list" | "ERROR" => ExprKind::List(self.arguments(node)),
            "dictionary" => ExprKind::Map(children(node).into_iter().map(|entry| self.entry(entry)).collect()),
            "list_comprehension" | "set_comprehension" | "generator_expression" | "dictionary_comprehension" => {
                self.comprehension(node)
            }
            "subscript" => self.subscript(node),
            "binary_operator" => self.binary(node, self.source.field_text(node, "operator")).kind,
            "unary_operator" => match (self.source.field_text(node, "operator"), self.field(node, "argument")) {
                ("-", Expr { kind: ExprKind::Int(number), .. }) => ExprKind::Int(-number),
                (_, operand) => ExprKind::Op(Operator::Arithmetic, vec![operand]),
            },
            "not_operator" => self.field(node, "argument").negated().kind,
            "boolean_operator" => {
                let (left, right) = (Box::new(self.field(node, "left")), Box::new(self.field(node, "right")));
                if self.source.field_text(node, "operator") == "and" {
                    ExprKind::And(left, right)
                } else {
                    ExprKind::Or(left, right)
                }
            }
            "comparison_operator" => self.comparison(node),
            "conditional_expression" => {
                let parts = children(node);
                ExprKind::Conditional(Box::new([1, 0, 2].map(|index| self.optional(parts.get(index).copied(), node))))
            }
            "named_expression" => {
                let name = self.source.field_text(node, "name");
                let binding = Stmt::Assign(Target::Local(name.into()), self.field(node, "value"));
                ExprKind::Block(vec![binding], Box::new(Expr::name(name, span)))
            }
            "lambda" => ExprKind::Function(Box::new(self.function(node))),
            "yield" => {
                let passing = if child_of_kind(node, "from").is_some() { Passing::Spread } else { Passing::Position };
                let value = node.named_child(0).map_or(ExprKind::Null.at(span), |value| self.expression(value));
                ExprKind::Yield(Box::new(value.passed(passing)))
            }
            _ => ExprKind::Unknown,
        }
    }

    fn call(&mut self, node: Node<'_>) -> ExprKind {
        let Some(list) = node.child_by_field_name("arguments") else { return ExprKind::Unknown };
        let nodes = children(list);
        match (self.source.field_text(node, "function"), &nodes[..]) {
            ("super", _) => return ExprKind::Super,
            ("isinstance", [value, class]) => {
                return ExprKind::IsA(Box::new(self.expression(*value)), self.type_of(*class).unwrap_or_default());
            }
            ("cast" | "typing.cast", [ty, value]) => return self.expression(*value).typed(self.type_of(*ty)).kind,
            _ => {}
        }
        let args = if list.kind() == "argument_list" {
            self.arguments(list)
        } else {
            vec![self.expression(list).positional()]
        };
        self.field(node, "function").call(args, self.source.span(node)).kind
    }

    fn arguments(&mut self, list: Node<'_>) -> Vec<Arg> {
        children(list).into_iter().map(|node| self.argument(node)).collect()
    }

    fn argument(&mut self, node: Node<'_>) -> Arg {
        match node.kind() {
            "keyword_argument" => {
                self.field(node, "value").passed(Passing::Keyword(self.source.field_text(node, "name").into()))
            }
            "dictionary_splat" => self.optional(node.named_child(0), node).passed(Passing::SpreadKeywords),
            _ if self.source.text(node).starts_with('*') => self.expression(node).passed(Passing::Spread),
            _ => self.expression(node).positional(),
        }
    }

    fn entry(&mut self, node: Node<'_>) -> (Option<Expr>, Expr) {
        match node.kind() {
            "pair" => (Some(self.field(node, "key")), self.field(node, "value")),
            _ => (None, self.optional(node.named_child(0), node)),
        }
    }

    /// A loop that yields, which is what a comprehension is.
    fn comprehension(&mut self, node: Node<'_>) -> ExprKind {
        const MOST_CLAUSES: usize = 32;
        let (span, clauses) = (self.source.span(node), children(node));
        let (Some(body), true) = (node.child_by_field_name("body"), clauses.len() < MOST_CLAUSES) else {
            return ExprKind::Unknown;
        };
        let element = match body.kind() {
            "pair" => ExprKind::List(["key", "value"].map(|side| self.field(body, side).positional()).into()).at(span),
            _ => self.expression(body),
        };
        let mut inner = Stmt::Expr(ExprKind::Yield(Box::new(element.positional())).at(span));
        for clause in clauses.into_iter().rev() {
            inner = match (clause.kind(), clause.child_by_field_name("left")) {
                ("for_in_clause", Some(left)) => {
                    Stmt::ForEach(self.target(left), self.field(clause, "right"), vec![inner])
                }
                ("if_clause", _) => Stmt::If(self.optional(clause.named_child(0), clause), vec![inner], Vec::new()),
                _ => inner,
            };
        }
        let list = ExprKind::Generator(vec![inner]);
        if body.kind() == "pair" { ExprKind::Map(vec![(None, list.at(span))]) } else { list }
    }

    fn subscript(&mut self, node: Node<'_>) -> ExprKind {
        let value = self.field(node, "value");
        let [index] = fields(node, "subscript")[..] else { return ExprKind::Unknown };
        if index.kind() != "slice" {
            return ExprKind::Op(Operator::Index, vec![value, self.expression(index)]);
        }
        let mut bounds = vec![ExprKind::Null.at(self.source.span(index))];
        for part in index.children(&mut index.walk()) {
            if part.is_named() {
                bounds.pop();
            }
            bounds.push(if part.is_named() {
                self.expression(part)
            } else {
                ExprKind::Null.at(self.source.span(part))
            });
        }
        ExprKind::Op(Operator::Slice, [value].into_iter().chain(bounds).collect())
    }

    pub(super) fn binary(&mut self, node: Node<'_>, symbol: &str) -> Expr {
        let is_sum = |link: Node<'_>| {
            link == node
                || symbol == "+" && link.kind() == "binary_operator" && self.source.field_text(link, "operator") == "+"
        };
        let operands = chain(node, is_sum).into_iter().filter(|operand| *operand != node).collect::<Vec<_>>();
        let operands = operands.into_iter().map(|operand| self.expression(operand)).collect();
        ExprKind::Op(Operator::of_symbol(symbol), operands).at(self.source.span(node))
    }

    fn comparison(&mut self, node: Node<'_>) -> ExprKind {
        let operands: Vec<_> = children(node).into_iter().map(|operand| self.expression(operand)).collect();
        let symbol = node.child_by_field_name("operators").map_or("", |operator| operator.kind());
        match <[Expr; 2]>::try_from(operands) {
            Ok([left, right]) => Expr::comparison(symbol, left, right, self.source.span(node)).kind,
            Err(operands) => ExprKind::Op(Operator::Arithmetic, operands),
        }
    }

    /// Adjacent literals, of which some may be f-strings.
    fn strings(&mut self, nodes: &[Node<'_>]) -> ExprKind {
        let (mut operands, mut parts) = (Vec::new(), Vec::new());
        for string in nodes {
            let (Some(open), Some(close)) =
                (child_of_kind(*string, "string_start"), child_of_kind(*string, "string_end"))
            else {
                return ExprKind::Unknown;
            };
            let prefix = self.source.text(open).to_ascii_lowercase();
            let escapes = match () {
                () if prefix.contains('r') => Escapes::None,
                () if prefix.contains('b') => Escapes::PythonBytes,
                () => Escapes::Python,
            };
            let syntax = if prefix.contains(['f', 't']) { Syntax::Doubled } else { Syntax::Plain };
            let mut start = open.end_byte();
            for field in children(*string).into_iter().filter(|child| child.kind() == "interpolation") {
                decode(self.source, start..field.start_byte(), escapes, syntax, &mut parts);
                operands.push(ExprKind::Text(parts.drain(..).collect()).at(self.source.span(*string)));
                operands.push(self.interpolation(field));
                start = field.end_byte();
            }
            // The closing token of a raw string swallows the backslashes before it.
            let quotes = prefix.trim_start_matches(char::is_alphabetic).len();
            decode(self.source, start..close.end_byte().saturating_sub(quotes).max(start), escapes, syntax, &mut parts);
        }
        let rest = ExprKind::Text(parts.into_iter().collect());
        let Some(span) = operands.last().map(|last| last.span) else { return rest };
        operands.push(rest.at(span));
        ExprKind::Op(Operator::Interpolate, operands)
    }

    fn interpolation(&mut self, node: Node<'_>) -> Expr {
        let Some(inner) = node.child_by_field_name("expression") else { return self.optional(None, node) };
        let value = self.expression(inner);
        let spec = self.source.text.get(inner.end_byte()..node.end_byte() - 1).unwrap_or_default().trim_start();
        match plain_spec(spec) {
            "" => value.kind,
            spec => ExprKind::Op(Operator::Render, vec![value, self.source.constant(spec, node)]),
        }
        .at(self.source.span(node))
    }
}
