//! Operations that take a collection apart, or call a function on its elements.

use std::rc::Rc;

use crate::analysis::eval::Truth;
use crate::analysis::limits;
use crate::analysis::machine::Machine;
use crate::analysis::value::{Invocation, Item, Value};
use crate::keys::{Source, Template};
use crate::model::{Builtin, Sort};

impl<'p> Machine<'p> {
    fn apply(
        &mut self,
        function: &Value<'p>,
        call: &Invocation<'p>,
        values: impl IntoIterator<Item = Value<'p>>,
    ) -> Value<'p> {
        self.call_value(function, &Invocation::new(&call.name, call.span, values))
    }

    /// `map`, `flatMap`, `filter` and `forEach`. A future or an optional stands for the one value that it holds.
    pub(super) fn visit(
        &mut self,
        builtin: Builtin,
        source: &Item<'p>,
        function: &Value<'p>,
        call: &Invocation<'p>,
    ) -> Value<'p> {
        let forced = self.force(&source.value);
        let sort = self.sort_of(&forced);
        if matches!(sort, Sort::Foreign | Sort::Text | Sort::Number | Sort::Label | Sort::Token)
            || builtin == Builtin::Then
        {
            let result = self.apply(function, call, [forced.clone()]);
            return if builtin == Builtin::Filter || matches!(result, Value::Null) { forced } else { result };
        }
        let takes_pairs = sort == Sort::Map
            || matches!(function, Value::Function(closure) if self.program.body(closure.function).params.len() == 2);
        let source =
            if takes_pairs && builtin == Builtin::ForEach { source.with(self.pairs(source)) } else { source.clone() };
        let mut results = Vec::new();
        for item in self.items_to_visit(&source) {
            let result = self.on_item(&item, |m| match item.value.clone() {
                pair @ Value::List(_) if takes_pairs => {
                    let sides = m.items(&pair).into_iter().map(|side| side.value).collect::<Vec<_>>();
                    m.apply(function, call, sides)
                }
                value if matches!(function, Value::Null) => value,
                value => m.apply(function, call, [value]),
            });
            match builtin {
                Builtin::FlatMap if self.is_collection(&result) => results.extend(self.elements(&item.with(result))),
                Builtin::Map | Builtin::FlatMap => results.push(item.with(result)),
                Builtin::Filter => match self.glancing(|m| m.truth(&result)) {
                    Truth::Known(kept) => results.extend(kept.then_some(item)),
                    Truth::Open(condition, way) => {
                        results.push(Item { guard: [&item.guard[..], &[(condition, way)]].concat(), ..item })
                    }
                },
                _ => results.push(item),
            }
        }
        self.list_of(results)
    }

    pub(super) fn tuple(&mut self, values: impl IntoIterator<Item = Value<'p>>, span: crate::base::Span) -> Value<'p> {
        self.list_of(values.into_iter().map(|value| value.at(span)).collect())
    }

    pub(super) fn pairs(&mut self, map: &Item<'p>) -> Value<'p> {
        let pairs = self
            .entries(map)
            .into_iter()
            .map(|(key, value)| key.with(self.tuple([key.value.clone(), value], key.span)))
            .collect();
        self.list_of(pairs)
    }

    pub(super) fn range(&mut self, call: &Invocation<'p>) -> Value<'p> {
        let bounds: Vec<_> = call.items.iter().map(|item| self.force(&item.value)).collect();
        let extra = i64::from(call.name.ends_with("Closed"));
        let known = match bounds[..] {
            [Value::Int(end)] => Some(0..end),
            [Value::Int(start), Value::Int(end)] => Some(start..end.saturating_add(extra)),
            _ => None,
        };
        match known.filter(|range| range.end.saturating_sub(range.start) <= limits::VARIANTS as i64) {
            Some(range) => self.tuple(range.map(Value::Int), call.span),
            None => {
                let numbers = self.derive("range", "n", Source::Number, &bounds).into();
                let run = self.each_of(&numbers, call.span);
                self.list_of(vec![run])
            }
        }
    }

    /// Tuples of the elements that stand at the same place, with their index first if it is wanted.
    pub(super) fn zipped(&mut self, lists: &[Item<'p>], with_index: bool) -> Value<'p> {
        let columns: Vec<_> = lists.iter().map(|list| self.elements(list)).collect();
        let Some(first) = columns.first() else { return self.list_of(Vec::new()) };
        let is_fixed = columns.iter().flatten().all(Item::is_certain);
        let mut rows = Vec::new();
        for (index, item) in first.iter().enumerate() {
            let mut row = item.clone();
            let place = if is_fixed && self.work.script.is_none() {
                Value::Int(index as i64)
            } else {
                self.number("place", std::slice::from_ref(&item.value)).into()
            };
            let mut values =
                if with_index { vec![place.clone(), item.value.clone()] } else { vec![item.value.clone()] };
            for (column, list) in columns.iter().zip(lists).skip(1) {
                values.push(match &column[..] {
                    [run] if !run.turns.is_empty() && !item.turns.is_empty() => {
                        row.turns.extend_from_slice(&run.turns);
                        run.value.clone()
                    }
                    _ => self.index(&list.value, &place, list.span),
                });
            }
            rows.push(row.with(self.tuple(values, item.span)));
        }
        self.list_of(rows)
    }

    /// Any number of parts of the list.
    pub(super) fn chunks(&mut self, list: &Item<'p>, size: &Value<'p>) -> Value<'p> {
        let parts = match self.force(size) {
            Value::Int(1) => {
                self.elements(list).iter().map(|item| item.with(self.tuple([item.value.clone()], item.span))).collect()
            }
            _ => vec![Item { value: self.some_of(list), turns: vec![self.new_turn()], ..list.clone() }],
        };
        self.list_of(parts)
    }

    pub(super) fn grouped(
        &mut self,
        source: &Item<'p>,
        key_of: &Value<'p>,
        then: Option<&Value<'p>>,
        call: &Invocation<'p>,
    ) -> Value<'p> {
        let map = self.new_map();
        for item in self.items_to_visit(source) {
            self.on_item(&item, |m| {
                let key = m.apply(key_of, call, [item.value.clone()]).at(item.span);
                let value = then.map_or(item.value.clone(), |change| m.apply(change, call, [item.value.clone()]));
                if let Value::List(group) = m.put_if_absent(map, key, |m| Value::List(m.new_list())) {
                    m.append(group, value.at(item.span));
                }
            });
        }
        Value::Map(map)
    }

    pub(super) fn collect(&mut self, call: &Invocation<'p>) -> Option<Value<'p>> {
        let (source, empty) = (call.items.first()?, Value::Text(Template::default()).at(call.span));
        let collector = match self.force(&call.value(1)) {
            Value::Partial(collector) => collector,
            Value::List(list) => {
                self.elements(source).into_iter().for_each(|item| self.append(list, item));
                return Some(Value::List(list));
            }
            _ => return None,
        };
        let operand = |index: usize| collector.1.get(index).unwrap_or(&empty).clone();
        Some(match collector.0 {
            Builtin::GroupBy => {
                let then = match self.force(&collector.1.last()?.value) {
                    Value::Partial(inner) if inner.0 == Builtin::Mapping => {
                        inner.1.first().map(|function| function.value.clone())
                    }
                    _ => None,
                };
                self.grouped(source, &operand(0).value, then.as_ref(), call)
            }
            Builtin::ToMap => {
                let map = self.new_map();
                for item in self.items_to_visit(source) {
                    self.on_item(&item, |m| {
                        let [key, value] = [0, 1].map(|side| m.apply(&operand(side).value, call, [item.value.clone()]));
                        m.put(map, key.at(item.span), value);
                    });
                }
                Value::Map(map)
            }
            Builtin::Joining => {
                let items = self.elements(source);
                let middle = self.joined(&operand(0), &items).at(call.span);
                self.concatenated(&[operand(1), middle, operand(2)], crate::keys::Syntax::Operand)
            }
            Builtin::Mapping => self.visit(Builtin::Map, source, &operand(0).value, call),
            _ => self.chained(std::slice::from_ref(source)),
        })
    }

    pub(super) fn waiting(builtin: Builtin, operands: &[Item<'p>]) -> Value<'p> {
        Value::Partial(Rc::new((builtin, operands.to_vec())))
    }
}
