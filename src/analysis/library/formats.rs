//! Filling format strings.

use crate::analysis::machine::Machine;
use crate::analysis::value::{Invocation, Item, Value};
use crate::base::Span;
use crate::ir::format::{self, Argument, Dialect, Field, GROUPED, Piece};
use crate::keys::{Atom, Literal, Source, Spelling, Syntax, Template};
use crate::model::Sort;

/// Wider padding is not worked out.
const WIDEST: usize = 64;

impl<'p> Machine<'p> {
    /// The right side of `%`: a tuple of operands, a map of them, or one.
    pub(in crate::analysis) fn printf_operands(&mut self, operand: Item<'p>, span: Span) -> Invocation<'p> {
        let items =
            if let Value::List(_) = self.force(&operand.value) { self.elements(&operand) } else { vec![operand] };
        Invocation { items, ..Invocation::new("format", span, []) }
    }

    pub(in crate::analysis) fn formatted(
        &mut self,
        pattern: &Value<'p>,
        dialect: Dialect,
        call: &Invocation<'p>,
    ) -> Value<'p> {
        self.each_text(pattern, call.span, |m, pattern| {
            let bytes: Vec<u8> =
                pattern.atoms().map(|atom| if let Atom::Byte(byte) = atom { byte } else { 0 }).collect();
            let pieces = format::parse(&bytes, dialect).filter(|_| call.items.iter().all(|item| item.turns.is_empty()));
            let has_fields = pieces.iter().flatten().any(|piece| matches!(piece, Piece::Field(_)));
            let inputs = || [vec![Value::Text(pattern.clone())], call.values()].concat();
            match (pieces, pattern.lone_hole()) {
                (_, Some(hole)) => m.computed(&hole.name, Source::Computed, &inputs()),
                // The fields may be in a part of the pattern that is not known.
                (Some(pieces), _) if has_fields || pattern.constant().is_some() || inputs().len() == 1 => {
                    m.filled(&pattern, &pieces, dialect, call)
                }
                _ => crate::analysis::value::Term {
                    is_unknown: true,
                    ..m.derive("format", "?", Source::Computed, &inputs())
                }
                .into(),
            }
        })
    }

    fn filled(&mut self, pattern: &Template, pieces: &[Piece], dialect: Dialect, call: &Invocation<'p>) -> Value<'p> {
        let syntax = match dialect {
            Dialect::Braces => Syntax::Doubled,
            Dialect::Message => Syntax::Quoted,
            _ => Syntax::Plain,
        };
        let respell = |literal: &Literal| match literal.spelling.syntax {
            Syntax::Plain => Literal { spelling: Spelling { syntax, ..literal.spelling }, ..literal.clone() },
            Syntax::Doubled if syntax == Syntax::Plain => literal.clone(),
            _ => literal.repeated(),
        };
        if pieces.iter().filter(|piece| matches!(piece, Piece::Field(_))).count() != call.items.len() {
            self.known.underfilled.extend(pattern.literals().map(|literal| literal.spelling.span));
        }
        let mut operands = Vec::new();
        for piece in pieces {
            let value = match piece {
                Piece::Text(range) => Value::Text(pattern.slice(range.clone()).with_literals(respell)),
                Piece::Field(field) => {
                    let written = pattern.slice(field.range.clone());
                    let is_editable = matches!(written.literals().collect::<Vec<_>>()[..], [only] if only.spelling.syntax == Syntax::Plain && only.is_verbatim());
                    let span = written.span_of(0..written.len()).unwrap_or(call.span);
                    match self.argument_for(field, call) {
                        Some(value) => {
                            let value = self.rendered(&value, &field.spec, span);
                            self.text_of(
                                &value,
                                Spelling { span, syntax: if is_editable { syntax } else { Syntax::Derived } },
                            )
                        }
                        // These two leave a field as it is when its argument is missing; the others throw.
                        None if matches!(dialect, Dialect::Message | Dialect::Pairs) => Value::Text(written),
                        None => self.unknown(),
                    }
                }
            };
            operands.push(value.at(call.span));
        }
        self.concatenated(&operands, Syntax::Derived)
    }

    fn argument_for(&mut self, field: &Field, call: &Invocation<'p>) -> Option<Value<'p>> {
        let value = match &field.argument {
            Argument::Index(index) => call.items.get(*index)?.value.clone(),
            Argument::Named(name) => match call.keyword(name) {
                Some(item) => item.value.clone(),
                None => self.index(
                    &call.items.first()?.value,
                    &Value::Text(Template::derived(name.as_bytes(), call.span)),
                    call.span,
                ),
            },
        };
        Some(field.path.iter().fold(value, |owner, name| {
            let owner = self.force(&owner);
            self.attribute(owner, name, call.span)
        }))
    }

    /// A value under a format specification, such as `05d`.
    pub(in crate::analysis) fn rendered(&mut self, value: &Value<'p>, spec: &str, span: Span) -> Value<'p> {
        if spec.is_empty() {
            return value.clone();
        }
        let width = spec
            .strip_suffix('d')
            .unwrap_or(spec)
            .parse::<usize>()
            .ok()
            .filter(|width| *width <= WIDEST && spec.starts_with('0'));
        self.each_way(value, |m, value| match (&value, m.sort_of(&value)) {
            (Value::Int(number), _) if spec == "d" || spec == GROUPED && number.unsigned_abs() < 1000 => value,
            (Value::Int(number), _) if let Some(width) = width => {
                Value::Text(Template::derived(format!("{number:0width$}").as_bytes(), span))
            }
            (Value::Term(term), _) if spec == "d" => (**term).clone().with_source(Source::Number).into(),
            (_, Sort::Text | Sort::Any | Sort::Token | Sort::Foreign) if spec == GROUPED || spec == "b" => value,
            (_, sort) => {
                let term = m.as_term(&value);
                let source = match spec.chars().last() {
                    _ if spec.contains(['%', 't']) => Source::Label,
                    Some('d' | 'x' | 'X' | 'o' | 'f' | 'e' | 'n') => Source::Number,
                    _ if sort == Sort::Number => Source::Number,
                    _ => term.hole.source,
                };
                let is_unknown = matches!(&value, Value::Text(text) if text.lone_hole().is_none());
                let derived = m.derive(("rendered", spec), &term.hole.name, source, &[value]);
                crate::analysis::value::Term { is_unknown: is_unknown || derived.is_unknown, ..derived }.into()
            }
        })
    }
}
