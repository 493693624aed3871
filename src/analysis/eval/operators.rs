//! Operators.

use super::Truth;
use crate::analysis::machine::Machine;
use crate::analysis::value::{Invocation, Item, Measure, Term, Value};
use crate::base::Span;
use crate::ir::Operator;
use crate::ir::format::Dialect;
use crate::keys::{SLOTS, Source, Syntax};
use crate::model::Sort;

impl<'p> Machine<'p> {
    pub(in crate::analysis) fn operate(&mut self, operator: Operator, operands: &[Item<'p>], span: Span) -> Value<'p> {
        let values: Vec<_> = operands.iter().map(|operand| operand.value.clone()).collect();
        let truth = match (operator, &values[..]) {
            (Operator::Equal, [left, right]) => self.equal(left, right),
            (Operator::Less, [left, right]) => self.less(left, right),
            (Operator::Contains, [whole, part]) => self.contains(whole, part),
            (Operator::IsCase, [subject, name, constant]) => match self.force(subject) {
                Value::Object(object) => match self.member_name(object) {
                    Some(own) => self.equal(&own, name),
                    None => self.open("equal", &values[..2]),
                },
                _ => self.equal(subject, constant),
            },
            _ => return self.compute(operator, operands, &values, span),
        };
        self.boolean(truth)
    }

    fn compute(&mut self, operator: Operator, operands: &[Item<'p>], values: &[Value<'p>], span: Span) -> Value<'p> {
        match (operator, values) {
            (Operator::Concat, _) => self.concatenated(operands, Syntax::Operand),
            (Operator::Interpolate, _) => self.concatenated(operands, Syntax::Doubled),
            (Operator::Substitute, _) => self.concatenated(operands, Syntax::Plain),
            (Operator::Add | Operator::AddCharacter, [_, ..]) => {
                operands[1..]
                    .iter()
                    .fold(operands[0].clone(), |sum, next| self.add(operator, &sum, next).at(sum.span.to(next.span)))
                    .value
            }
            (Operator::Render, [value, spec]) => {
                let spec = self.constant_text(spec).unwrap_or_default();
                self.rendered(value, &spec, span)
            }
            (Operator::Index, [whole, index]) => self.index(whole, index, span),
            (Operator::IndexFromOne, [whole, index]) => {
                let index = if let Value::Int(number) = self.force(index) {
                    Value::Int(number.saturating_sub(1))
                } else {
                    index.clone()
                };
                self.index(whole, &index, span)
            }
            (Operator::Length, [whole]) => self.length(whole),
            (Operator::Slice, [whole, start, end]) => self.slice(whole, start, end),
            (Operator::Slice, [whole, _, _, step]) => self.strided(whole, step),
            (Operator::Enter, [manager]) => self.each_way(manager, |m, manager| m.enter(manager, span)),
            (Operator::Setting, [name, default @ ..]) => self.setting(name, default.first()),
            (Operator::Member, [owner, name, value @ ..]) => self.enum_member(owner, name, value.first()),
            (Operator::Words, [text]) => self.each_way(text, |m, text| m.shell_words(text.at(span))),
            (_, [left, right]) => {
                self.each_way(left, |m, left| m.arithmetic(operator, left, right.clone().at(operands[1].span), span))
            }
            _ => self.number((operator, span), values).into(),
        }
    }

    fn add(&mut self, operator: Operator, left: &Item<'p>, right: &Item<'p>) -> Value<'p> {
        self.each_way(&left.value, |m, a| {
            m.each_way(&right.value, |m, b| {
                let operands = [a.clone().at(left.span), b.clone().at(right.span)];
                match (m.sort_of(&a), m.sort_of(&b)) {
                    (Sort::List, _) | (Sort::Any, Sort::List) => m.chained(&operands),
                    (Sort::Number, Sort::Text) | (Sort::Text, Sort::Number) if operator == Operator::AddCharacter => {
                        m.number(operator, &[a.clone(), b]).into()
                    }
                    (Sort::Number, Sort::Number | Sort::Any) | (Sort::Any, Sort::Number) => {
                        m.arithmetic(Operator::Add, a.clone(), b.at(right.span), left.span)
                    }
                    _ => m.concatenated(&operands, Syntax::Operand),
                }
            })
        })
    }

    fn arithmetic(&mut self, operator: Operator, left: Value<'p>, right: Item<'p>, span: Span) -> Value<'p> {
        let sort = self.sort_of(&left);
        if operator == Operator::Percent && sort == Sort::Text {
            let call = self.printf_operands(right, span);
            return self.formatted(&left, Dialect::Printf, &call);
        }
        let second = self.force(&right.value);
        let operands = [left.clone(), second.clone()];
        let slots = i64::from(SLOTS);
        match (operator, &left, &second) {
            (_, Value::Int(a), Value::Int(b)) if let Some(result) = exact(operator, *a, *b) => Value::Int(result),
            (Operator::Percent, _, Value::Int(count)) if *count == slots => self.slot_of(&[left]),
            (Operator::BitAnd, _, Value::Int(mask)) if *mask == slots - 1 => self.slot_of(&[left]),
            (Operator::BitOr, Value::Map(_), _) => self.merged(&[left.at(span), right]),
            (Operator::BitOr, ..) if sort == Sort::List => self.chained(&[left.at(span), right]),
            (Operator::Subtract | Operator::BitAnd, Value::List(_), _) => self.some_of(&left.at(span)),
            (Operator::Add | Operator::Subtract, ..) if let (Some(a), Some(b)) = (measure(&left), measure(&second)) => {
                let total = exact(operator, a.0, b.0).and_then(|total| usize::try_from(total).ok());
                let measure = total.map(if a.1 || b.1 { Measure::Offset } else { Measure::Items });
                Term { measure, ..self.number(operator, &operands) }.into()
            }
            _ if matches!(sort, Sort::Text | Sort::List) => {
                Term { is_unknown: true, ..self.derive(operator, "?", Source::Computed, &operands) }.into()
            }
            // A pattern that is not known, or a path.
            (Operator::Percent | Operator::Arithmetic, ..)
                if sort == Sort::Any && self.sort_of(&second) != Sort::Number =>
            {
                self.computed("text", Source::Computed, &operands)
            }
            (_, Value::Term(term), _)
                if sort == Sort::Any && (operator == Operator::Percent || !term.hole.source.may_hold_braces()) =>
            {
                let source = if term.hole.source == Source::Input { Source::Computed } else { term.hole.source };
                self.derive(operator, &term.hole.name, source, &operands).into()
            }
            _ => self.number(operator, &operands).into(),
        }
    }

    fn less(&mut self, left: &Value<'p>, right: &Value<'p>) -> Truth {
        let is_offset = |term: &Term<'p>| matches!(term.measure, Some(Measure::Offset(_)));
        self.ask(left, &mut |m, left| {
            m.ask(right, &mut |m, right| match (&left, &right) {
                (Value::Int(a), Value::Int(b)) => Truth::Known(a < b),
                (Value::Term(term), Value::Int(..=0)) if is_offset(term) => Truth::Known(false),
                (Value::Int(..0), Value::Term(term)) if is_offset(term) => Truth::Known(true),
                _ if let (Some(a), Some(b)) = (measure(&left), measure(&right))
                    && a.1
                    && b.1 =>
                {
                    Truth::Known(a.0 < b.0)
                }
                _ => {
                    let truth = m.open("less", &[left.clone(), right.clone()]);
                    match (&left, &right) {
                        (Value::Int(1), length) => m.note_one_at_most(length, !truth),
                        (length, Value::Int(2)) => m.note_one_at_most(length, truth),
                        _ => {}
                    }
                    truth
                }
            })
        })
    }

    pub(super) fn note_one_at_most(&mut self, length: &Value<'p>, truth: Truth) {
        if let (Value::Term(term), Truth::Open(condition, way)) = (length, truth)
            && matches!(term.measure, Some(Measure::Items(_)))
        {
            self.known.one_at_most.push((condition, way));
        }
    }

    fn enter(&mut self, manager: Value<'p>, span: Span) -> Value<'p> {
        match &manager {
            // A generator that is used as a context manager.
            Value::List(_) => self.index(&manager, &Value::Int(0), span),
            Value::Object(object) => {
                let class = self.heap.objects[*object].class.clone();
                let method =
                    self.tables().standard.enter.iter().find(|name| !self.methods_named(&class, name).is_empty());
                method.map_or(manager.clone(), |name| self.call_method(manager, &Invocation::new(name, span, [])))
            }
            _ => manager,
        }
    }

    pub(in crate::analysis) fn setting(&mut self, name: &Value<'p>, default: Option<&Value<'p>>) -> Value<'p> {
        let label = self.constant_text(name).unwrap_or_else(|| "setting".to_owned());
        let term = self.derive("setting", &label, Source::Setting, std::slice::from_ref(name));
        self.with_default(term, default.unwrap_or(&Value::Null))
    }
}

fn exact(operator: Operator, a: i64, b: i64) -> Option<i64> {
    // The languages round negative quotients differently.
    let both_positive = a >= 0 && b > 0;
    match operator {
        Operator::Add => a.checked_add(b),
        Operator::Subtract => a.checked_sub(b),
        Operator::Multiply => a.checked_mul(b),
        Operator::Divide => both_positive.then(|| a / b),
        Operator::Percent => both_positive.then(|| a % b),
        _ => None,
    }
}

/// A number of items or atoms, and whether it is a place in text.
fn measure(value: &Value<'_>) -> Option<(i64, bool)> {
    match value {
        Value::Int(number) => Some((*number, false)),
        Value::Term(term) => term.measure.map(|measure| match measure {
            Measure::Items(count) => (count as i64, false),
            Measure::Offset(offset) => (offset as i64, true),
        }),
        _ => None,
    }
}
