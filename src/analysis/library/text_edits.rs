//! Searching, cutting and changing text that has holes in it.

use crate::analysis::eval::Truth;
use crate::analysis::limits;
use crate::analysis::machine::Machine;
use crate::analysis::value::{Invocation, Item, Measure, Term, Value};
use crate::base::Span;
use crate::keys::{Atom, Literal, Source, Spelling, Syntax, Template};
use crate::model::{Builtin, Sort};

pub(super) fn split(text: &Template, separator: &Template) -> Vec<Template> {
    let (mut pieces, mut start) = (Vec::new(), 0);
    while let Some(at) =
        text.find(separator, start).filter(|_| separator.len() > 0 && pieces.len() < limits::ALTERNATIVES)
    {
        pieces.push(text.slice(start..at));
        start = at + separator.len();
    }
    pieces.push(text.slice(start..text.len()));
    pieces
}

fn has_brace(text: &Template) -> bool {
    text.has_byte(b'{') || text.has_byte(b'}')
}

impl<'p> Machine<'p> {
    pub(super) fn edit_text(&mut self, builtin: Builtin, call: &Invocation<'p>) -> Value<'p> {
        let (span, second) = (call.span, call.value(1));
        self.each_text(&call.value(0), span, |m, text| match builtin {
            Builtin::Lower | Builtin::Upper => m.with_case(&text, builtin),
            Builtin::Strip => m.stripped(&text, call),
            _ if call.items.len() < 2 => m.edited_somehow(&text, call),
            _ => m.each_text(&second, span, |m, part| match builtin {
                Builtin::Replace => m.replaced(&text, &part, call),
                Builtin::ReplaceRegex if let Some(plain) = literal_pattern(&part, span) => {
                    m.replaced(&text, &plain, call)
                }
                Builtin::Split
                    if text.constant().is_some()
                        && call.items.len() == 2
                        && part.constant().is_some()
                        && !part.has_byte(b'\\') =>
                {
                    m.list_of(split(&text, &part).into_iter().map(|piece| Value::Text(piece).at(span)).collect())
                }
                Builtin::Find => m.found(&text, &part, call),
                Builtin::StartsWith | Builtin::EndsWith => {
                    let truth = m.has_at_edge(&text, &part, builtin);
                    m.boolean(truth)
                }
                _ => m.edited_somehow(&text, call),
            }),
        })
    }

    /// An edit that is not modelled leaves a lone hole a hole, and makes any other text unknown.
    fn edited_somehow(&mut self, text: &Template, call: &Invocation<'p>) -> Value<'p> {
        let inputs = [vec![Value::Text(text.clone())], call.without_first().values()].concat();
        match text.lone_hole() {
            Some(hole) if !call.without_first().values().iter().any(|value| self.spells_brace(value)) => {
                self.derive(&call.name, &hole.name, hole.source, &inputs).into()
            }
            _ => Term { is_unknown: true, ..self.derive(&call.name, "?", Source::Computed, &inputs) }.into(),
        }
    }

    /// Each hole as the same edit leaves it.
    fn with_edited_holes(&mut self, text: &Template, edit: impl std::hash::Hash, operands: &[Value<'p>]) -> Template {
        self.with_holes(text, |m, term| match term.hole.source {
            Source::Number => term,
            source => m.derive(&edit, &term.hole.name.clone(), source, &[&[term.into()], operands].concat()),
        })
    }

    fn with_case(&mut self, text: &Template, case: Builtin) -> Value<'p> {
        let change = |literal: &Literal| {
            let old = String::from_utf8_lossy(&literal.bytes);
            let new = if case == Builtin::Lower { old.to_lowercase() } else { old.to_uppercase() };
            if new == old {
                literal.clone()
            } else {
                Literal::new(new.as_bytes(), literal.spelling.span, Syntax::Derived)
            }
        };
        Value::Text(self.with_edited_holes(&text.with_literals(change), case, &[]))
    }

    fn stripped(&mut self, text: &Template, call: &Invocation<'p>) -> Value<'p> {
        let set = if call.items.len() > 1 { self.constant_text(&call.value(1)) } else { Some(" \t\r\n".to_owned()) };
        let Some(set) = set.filter(|set| set.is_ascii()) else { return self.edited_somehow(text, call) };
        let atoms: Vec<_> = text.atoms().collect();
        let goes = |atom: &&Atom| matches!(atom, Atom::Byte(byte) if set.as_bytes().contains(byte));
        let start = if call.name.starts_with('r') { 0 } else { atoms.iter().take_while(goes).count() };
        let end = atoms.len()
            - if call.name.starts_with('l') { 0 } else { atoms[start..].iter().rev().take_while(goes).count() };
        match text.lone_hole() {
            Some(_) => Value::Text(self.with_edited_holes(text, (&call.name, set), &[])),
            None => Value::Text(text.slice(start..end)),
        }
    }

    fn replaced(&mut self, text: &Template, old: &Template, call: &Invocation<'p>) -> Value<'p> {
        let Some(new) = call.items.get(2).filter(|_| old.len() > 0) else { return self.edited_somehow(text, call) };
        let mut pieces = split(text, old);
        if pieces.len() > limits::ALTERNATIVES
            || pieces.len() == 1 && (old.constant().is_none() || !has_brace(old) && self.spells_brace(&new.value))
        {
            return Term { is_unknown: true, ..self.derive("replace", "?", Source::Computed, &call.values()) }.into();
        }
        if pieces.len() == 1 {
            // A hole holds no braces, but may hold anything else.
            return Value::Text(if has_brace(old) {
                text.clone()
            } else {
                self.with_edited_holes(text, "replace", &call.without_first().values())
            });
        }
        let most = if let Value::Int(count @ 0..) = self.force(&call.value(3)) {
            count as usize
        } else if call.name.ends_with("First") {
            1
        } else {
            usize::MAX
        };
        let rest =
            pieces.split_off(most.min(pieces.len() - 1)).into_iter().reduce(|rest, piece| rest.then(old).then(&piece));
        pieces.extend(rest);
        let new = self.text_of(&new.value, Spelling { span: new.span, syntax: Syntax::Operand });
        self.each_text(&new, call.span, |m, new| {
            m.bounded(pieces[1..].iter().fold(pieces[0].clone(), |all, piece| all.then(&new).then(piece)))
        })
    }

    /// Where `part` is in the text, if that is decided. A hole is taken to hold no brace.
    fn search(&mut self, text: &Template, part: &Template, from: usize) -> Option<Option<usize>> {
        let found = text.find(part, from);
        if found.is_none() && has_brace(part) && !text.has_unknown() {
            text.gaps().for_each(|id| self.known.gaps[id as usize].is_tested = true);
            return Some(None);
        }
        (found.is_some() || text.constant().is_some() && part.constant().is_some()).then_some(found)
    }

    fn found(&mut self, text: &Template, part: &Template, call: &Invocation<'p>) -> Value<'p> {
        let from = if call.items.len() > 2 { offset(text, &self.force(&call.value(2)), 0) } else { Some(0) };
        let is_ambiguous = |at: usize| call.name.starts_with("last") && text.find(part, at + 1).is_some();
        match from.and_then(|from| self.search(text, part, from)) {
            Some(None) => Value::Int(-1),
            Some(Some(at))
                if !is_ambiguous(at) && text.slice(0..at).constant().is_some_and(|before| before.is_ascii()) =>
            {
                Value::Int(at as i64)
            }
            Some(Some(at)) if !is_ambiguous(at) && has_brace(part) => {
                Term { measure: Some(Measure::Offset(at)), ..self.number("find", &call.values()) }.into()
            }
            _ => self.number("find", &call.values()).into(),
        }
    }

    pub(in crate::analysis) fn contains(&mut self, whole: &Value<'p>, part: &Value<'p>) -> Truth {
        self.ask(whole, &mut |m, whole| {
            let text = match (&whole, m.sort_of(&whole)) {
                (Value::Text(text), _) => Some(text.clone()),
                (Value::Term(_) | Value::External(..), Sort::Text | Sort::Any) => Some(m.as_term(&whole).text(None)),
                _ => None,
            };
            let decided = match (text, m.force(part)) {
                (Some(text), Value::Text(part)) => m.search(&text, &part, 0),
                _ => None,
            };
            decided.map_or_else(|| m.open("contains", &[whole, part.clone()]), |found| Truth::Known(found.is_some()))
        })
    }

    fn has_at_edge(&mut self, text: &Template, part: &Template, edge: Builtin) -> Truth {
        let (mut whole, mut wanted): (Vec<_>, Vec<_>) = (text.atoms().collect(), part.atoms().collect());
        if edge == Builtin::EndsWith {
            whole.reverse();
            wanted.reverse();
        }
        let shared = whole.iter().zip(&wanted).take_while(|(a, b)| a == b).count();
        match (whole.get(shared), wanted.get(shared)) {
            (_, None) => Truth::Known(true),
            (Some(Atom::Byte(_)) | None, Some(Atom::Byte(_))) => Truth::Known(false),
            _ if has_brace(part) && self.search(text, part, 0) == Some(None) => Truth::Known(false),
            _ => self.open(edge, &[Value::Text(text.clone()), Value::Text(part.clone())]),
        }
    }

    pub(super) fn text_slice(&mut self, text: &Template, start: &Value<'p>, end: &Value<'p>) -> Value<'p> {
        match (offset(text, start, 0), offset(text, end, text.len())) {
            (Some(from), Some(to)) => Value::Text(text.slice(from..to.max(from))),
            _ => self.edited_somehow(
                text,
                &Invocation::new("slice", Span::default(), [Value::Null, start.clone(), end.clone()]),
            ),
        }
    }

    pub(super) fn insert_text(&mut self, buffer: usize, at: &Value<'p>, piece: &Item<'p>) {
        let (old, at) = (self.heap.buffers[buffer].value.clone(), self.force(at));
        let longer = self.each_text(&old, piece.span, |m, old| match offset(&old, &at, 0) {
            Some(at) => m.concatenated(
                &[
                    piece.with(Value::Text(old.slice(0..at))),
                    piece.clone(),
                    piece.with(Value::Text(old.slice(at..old.len()))),
                ],
                Syntax::Operand,
            ),
            None => m.unknown(),
        });
        self.set_buffer(buffer, longer);
    }
}

/// The atom that a bound means. Characters can be counted only over known ASCII text.
fn offset(text: &Template, bound: &Value<'_>, open: usize) -> Option<usize> {
    let is_countable = |range| text.slice(range).constant().is_some_and(|bytes| bytes.is_ascii());
    match bound {
        Value::Null => Some(open),
        Value::Int(at @ 0..) => Some((*at as usize).min(text.len())).filter(|at| is_countable(0..*at)),
        Value::Int(at) => {
            Some(text.len().saturating_sub(at.unsigned_abs() as usize)).filter(|at| is_countable(*at..text.len()))
        }
        Value::Term(term) => {
            if let Some(Measure::Offset(at)) = term.measure {
                Some(at.min(text.len()))
            } else {
                None
            }
        }
        _ => None,
    }
}

/// The text that a regular expression matches, if it has no operators.
fn literal_pattern(pattern: &Template, span: Span) -> Option<Template> {
    let (mut plain, mut bytes) = (Vec::new(), pattern.constant()?.into_iter());
    while let Some(byte) = bytes.next() {
        plain.push(match byte {
            b'\\' => bytes.next().filter(u8::is_ascii_punctuation)?,
            _ if b".^$*+?()[{|".contains(&byte) => return None,
            _ => byte,
        });
    }
    Some(Template::derived(&plain, span))
}
