//! Shell words: quoting and expansion.

use std::ops::Range;

use tree_sitter::Node;

use super::{ARGUMENTS, Lowerer};
use crate::frontend::escapes::{Escapes, decode};
use crate::frontend::syntax::children;
use crate::ir::{Arg, Expr, ExprKind, Operator, Passing};
use crate::keys::Syntax;

impl Lowerer<'_> {
    /// A word in a list of arguments, where an expansion may give several.
    pub(super) fn argument(&mut self, node: Node<'_>) -> Arg {
        let (text, value) = (self.source.text(node), self.word(node));
        let is_bare =
            matches!(node.kind(), "simple_expansion" | "expansion" | "command_substitution" | "brace_expression");
        if is_bare || matches!(text, "\"$@\"" | "\"${@}\"") || text.ends_with("[@]}\"") {
            return ExprKind::Op(Operator::Words, vec![value]).at(self.source.span(node)).passed(Passing::Spread);
        }
        value.positional()
    }

    pub(super) fn word(&mut self, node: Node<'_>) -> Expr {
        self.source.nested(node, || self.word_kind(node)).unwrap_or(ExprKind::Unknown).at(self.source.span(node))
    }

    fn word_kind(&mut self, node: Node<'_>) -> ExprKind {
        let (range, span, text) = (node.byte_range(), self.source.span(node), self.source.text(node));
        let inside = range.start + 1..range.end.saturating_sub(1).max(range.start + 1);
        match node.kind() {
            "word" | "number" => self.text(range, Escapes::ShellBare).kind,
            "raw_string" => self.text(inside, Escapes::None).kind,
            "string" => self.with_expansions(node, inside),
            // Unquoted, `{a,b}` and `{1..3}` are the shell's own braces.
            "concatenation" if has_brace_expansion(text) => ExprKind::Unknown,
            "concatenation" => {
                ExprKind::Op(Operator::Substitute, children(node).into_iter().map(|part| self.word(part)).collect())
            }
            "brace_expression" => {
                Expr::name("seq", span).call(vec![ExprKind::Undecided.at(span).positional()], span).kind
            }
            "array" => ExprKind::List(children(node).into_iter().map(|word| self.argument(word)).collect()),
            "simple_expansion" | "expansion" => self.expansion(text, node),
            "command_substitution" => self.output(node).kind,
            "arithmetic_expansion" => ExprKind::Op(Operator::Arithmetic, Vec::new()),
            "command_name" => children(node).pop().map_or(ExprKind::Unknown, |name| self.word(name).kind),
            _ => ExprKind::Unknown,
        }
    }

    pub(super) fn text(&self, range: Range<usize>, escapes: Escapes) -> Expr {
        let mut parts = Vec::new();
        decode(self.source, range.clone(), escapes, Syntax::Plain, &mut parts);
        ExprKind::Text(parts.into_iter().collect()).at(self.source.range(range))
    }

    /// The text in `range`, with those expansions of `owner` that lie in it.
    pub(super) fn with_expansions(&mut self, owner: Node<'_>, range: Range<usize>) -> ExprKind {
        let (mut operands, mut at) = (Vec::new(), range.start);
        for part in children(owner) {
            // An expansion's node can begin with the spaces before it.
            let start = part.end_byte() - self.source.text(part).trim_start().len();
            if !part.kind().ends_with("_content") && start >= at && part.end_byte() <= range.end {
                operands.extend((at < start).then(|| self.text(at..start, Escapes::ShellQuoted)));
                operands.push(self.word(part));
                at = part.end_byte();
            }
        }
        operands
            .extend((at < range.end || operands.is_empty()).then(|| self.text(at..range.end, Escapes::ShellQuoted)));
        match <[Expr; 1]>::try_from(operands) {
            Ok([only]) => only.kind,
            Err(operands) => ExprKind::Op(Operator::Substitute, operands),
        }
    }

    fn expansion(&self, text: &str, node: Node<'_>) -> ExprKind {
        let span = self.source.span(node);
        let inside = text.trim_start().trim_start_matches('$');
        let inside = inside.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')).unwrap_or(inside);
        let name_length = inside.find(|c: char| !c.is_alphanumeric() && !"_@*".contains(c)).unwrap_or(inside.len());
        let (name, rest) = inside.split_at(name_length);
        let variable = match name.parse::<i64>() {
            Ok(position) => ExprKind::Op(
                Operator::IndexFromOne,
                vec![Expr::name(ARGUMENTS, span), ExprKind::Int(position).at(span)],
            ),
            Err(_) => ExprKind::Name(if name == "*" { ARGUMENTS } else { name }.into()),
        };
        match (rest, rest.strip_prefix(":-").or(rest.strip_prefix(":="))) {
            _ if name.is_empty() => ExprKind::Op(Operator::Arithmetic, Vec::new()),
            ("" | "[@]" | "[*]", _) => variable,
            (_, Some(default)) if !default.contains('$') => ExprKind::Op(
                Operator::Setting,
                vec![self.source.constant(name, node), self.source.constant(default, node)],
            ),
            _ if rest.starts_with(":?") => variable,
            _ => ExprKind::Unknown,
        }
    }
}

fn has_brace_expansion(word: &str) -> bool {
    let mut braced = word.split('{').skip(1).filter_map(|rest| rest.split_once('}'));
    !word.contains(['"', '\'']) && braced.any(|(inside, _)| inside.contains(',') || inside.contains(".."))
}
