//! What each named operation does. One that does not fit its operands gives nothing, and the call is not modelled.

use crate::analysis::eval::Truth;
use crate::analysis::machine::Machine;
use crate::analysis::value::{Invocation, Item, Term, Value};
use crate::ir::format::Dialect;
use crate::keys::{Source, Spelling, Syntax, Template};
use crate::model::{Builtin, Sort};

impl<'p> Machine<'p> {
    pub(in crate::analysis) fn builtin(&mut self, builtin: Builtin, call: &Invocation<'p>) -> Option<Value<'p>> {
        if builtin.mutates() {
            let receiver = call.items.first()?.value.clone();
            return match self.force(&receiver) {
                choice @ Value::Choice(_) => {
                    Some(self.each_way(&choice, |m, one| m.mutate(builtin, one, call).unwrap_or_default()))
                }
                plain => self.mutate(builtin, plain, call),
            };
        }
        let result = self
            .value_builtin(builtin, call)
            .or_else(|| self.text_builtin(builtin, call))
            .or_else(|| self.collection_builtin(builtin, call));
        let makes_array = self.tables().standard.makes_array.has(&call.name);
        if let (Some(Value::List(list)), Builtin::NewList | Builtin::ListOf | Builtin::Collect | Builtin::Copy) =
            (&result, builtin)
        {
            self.heap.lists[*list].is_no_array = !makes_array;
        }
        result
    }

    fn value_builtin(&mut self, builtin: Builtin, call: &Invocation<'p>) -> Option<Value<'p>> {
        let (first, second) = (call.value(0), call.value(1));
        let name = |m: &mut Self| match m.force(&first) {
            named @ (Value::Term(_) | Value::Object(_)) => m.as_term(&named).hole.name.clone(),
            _ => format!("{}()", call.name).into(),
        };
        Some(match builtin {
            Builtin::Identity => call.items.first()?.value.clone(),
            Builtin::Second => second,
            Builtin::Limit => match (self.force(&first), self.force(&second)) {
                (Value::List(_), one @ Value::Int(1)) => self.slice(&first, &Value::Null, &one),
                _ => first,
            },
            Builtin::OrElse => {
                let is_absent = self.is_null(&first);
                self.choose(is_absent, second, first)
            }
            Builtin::Number => match self.force(&first) {
                number @ Value::Int(_) if self.tables().standard.keeps_number.has(&call.name) => number,
                // `int(id)` prints as `id` does.
                Value::Term(term) if self.tables().standard.keeps_number.has(&call.name) && call.items.len() == 1 => {
                    (*term).clone().with_source(Source::Number).into()
                }
                _ => self.number(&call.name, &call.values()).into(),
            },
            Builtin::Label | Builtin::Digest => {
                let (name, source) =
                    (name(self), if builtin == Builtin::Label { Source::Label } else { Source::Token });
                self.derive(&call.name, &name, source, &call.values()).into()
            }
            Builtin::Random => self.fresh(&format!("{}()", call.name), Source::Token).into(),
            Builtin::Clock => self.fresh(&format!("{}()", call.name), Source::Label).into(),
            Builtin::Setting => {
                let named = usize::from(!matches!(self.force(&first), Value::Text(_)) && call.items.len() > 1);
                let default = call.items.get(named + 1).or(call.keyword("default")).map(|item| item.value.clone());
                self.setting(&call.value(named), default.as_ref())
            }
            Builtin::Slot => self.slot_of(&call.values()),
            Builtin::Equals | Builtin::IsEmpty | Builtin::IsPresent | Builtin::Contains => {
                let truth: Truth = match builtin {
                    Builtin::Equals => self.equal(&first, &second),
                    Builtin::Contains => self.contains(&first, &second),
                    Builtin::IsEmpty => !self.truth(&first),
                    _ => self.truth(&first),
                };
                self.boolean(truth)
            }
            Builtin::Attribute => {
                let (name, owner) = (self.constant_text(&second)?, self.force(&first));
                match (self.attribute(owner, &name.into(), call.span), call.items.get(2)) {
                    (value @ (Value::Term(_) | Value::External(..)), Some(default)) => {
                        let term = self.as_term(&value);
                        self.with_default(term, &default.value)
                    }
                    (value, _) => value,
                }
            }
            Builtin::MemberName => match self.force(&first) {
                Value::Object(object) => self.member_name(object)?,
                _ => return None,
            },
            Builtin::Run => self.call_value(&first, &call.without_first()),
            Builtin::Partial | Builtin::GroupBy | Builtin::Joining | Builtin::Mapping => {
                Self::waiting(builtin, &call.items)
            }
            _ => return None,
        })
    }

    fn text_builtin(&mut self, builtin: Builtin, call: &Invocation<'p>) -> Option<Value<'p>> {
        let dialect = match builtin {
            Builtin::Printf => Dialect::Printf,
            Builtin::FormatBraces => Dialect::Braces,
            Builtin::FormatMessage => Dialect::Message,
            Builtin::FormatPairs => Dialect::Pairs,
            Builtin::FormatDollar => Dialect::Dollar,
            _ => return self.plain_text_builtin(builtin, call),
        };
        // A locale may come before the pattern.
        let has_locale = dialect == Dialect::Printf
            && matches!(self.force(&call.value(0)), Value::External(path, _) if path.contains("Locale"));
        let call = if has_locale { call.without_first() } else { call.clone() };
        let mut operands = call.without_first();
        if let [only] = &operands.items[..]
            && dialect != Dialect::Braces
            && matches!(self.force(&only.value), Value::List(_))
        {
            operands.items = self.elements(only);
        }
        Some(self.formatted(&call.value(0), dialect, &operands))
    }

    fn plain_text_builtin(&mut self, builtin: Builtin, call: &Invocation<'p>) -> Option<Value<'p>> {
        let empty = Value::Text(Template::default()).at(call.span);
        let first = call.items.first().unwrap_or(&empty);
        Some(match builtin {
            Builtin::ToText => match self.force(&first.value) {
                Value::Partial(ref joiner) if let [separator, before, after, pieces] = &joiner.1[..] => {
                    let pieces = self.elements(pieces);
                    let middle = self.joined(separator, &pieces).at(call.span);
                    self.concatenated(&[before.clone(), middle, after.clone()], Syntax::Operand)
                }
                Value::Term(term) if term.script.is_some() || term.hole.source == Source::Reply => Value::Term(term),
                value => self.text_of(&value, Spelling { span: first.span, syntax: Syntax::Derived }),
            },
            Builtin::Concat => self.concatenated(&call.items, Syntax::Operand),
            Builtin::NewBuffer => {
                let start = self.force(&first.value);
                let start = if self.sort_of(&start) == Sort::Number {
                    empty.value.clone()
                } else {
                    self.concatenated(&[first.with(start)], Syntax::Operand)
                };
                self.new_buffer(start)
            }
            Builtin::Joiner => {
                let operand = |index: usize| call.items.get(index).unwrap_or(&empty).clone();
                let pieces = Value::List(self.new_list()).at(call.span);
                Self::waiting(Builtin::Joiner, &[operand(0), operand(1), operand(2), pieces])
            }
            // Without anything to join, it waits for a future or a thread.
            Builtin::Join if call.items.len() == 1 => first.value.clone(),
            Builtin::Join => {
                let separator = if let Value::Partial(joiner) = self.force(&first.value) {
                    joiner.1[0].clone()
                } else {
                    first.clone()
                };
                let is_one_collection = call.items.len() == 2
                    && self
                        .tables()
                        .standard
                        .bare_type_names
                        .then(|| self.force(&call.value(1)))
                        .is_none_or(|only| self.sort_of(&only) != Sort::Text);
                let pieces = if is_one_collection { self.elements(&call.items[1]) } else { call.items[1..].to_vec() };
                matches!(self.force(&separator.value), Value::Text(_) | Value::Choice(_) | Value::Term(_))
                    .then_some(())?;
                self.joined(&separator, &pieces)
            }
            Builtin::JoinLast if self.is_collection(&first.value) => {
                let pieces = self.elements(first);
                self.joined(call.items.get(1).unwrap_or(&empty), &pieces)
            }
            Builtin::JoinLast => self.concatenated(&call.items, Syntax::Operand),
            Builtin::Replace
            | Builtin::ReplaceRegex
            | Builtin::Lower
            | Builtin::Upper
            | Builtin::Strip
            | Builtin::Split
            | Builtin::StartsWith
            | Builtin::EndsWith
            | Builtin::Find => {
                let receiver = self.force(&first.value);
                matches!(self.sort_of(&receiver), Sort::Text | Sort::Any).then_some(())?;
                match self.edit_text(builtin, call) {
                    Value::Term(term) if builtin == Builtin::Split => {
                        Term { sort: Sort::List, ..(*term).clone() }.into()
                    }
                    edited => edited,
                }
            }
            Builtin::Slice => self.slice(&first.value, &call.value(1), &call.value(2)),
            _ => return None,
        })
    }

    fn collection_builtin(&mut self, builtin: Builtin, call: &Invocation<'p>) -> Option<Value<'p>> {
        let (items, span) = (&call.items[..], call.span);
        let sort = match items
            .first()
            .filter(|_| !matches!(builtin, Builtin::ListOf | Builtin::MapOf | Builtin::Pair) || items.len() == 1)
        {
            Some(first) => {
                let first = self.present_alternatives(&first.value).swap_remove(0).1;
                self.sort_of(&first)
            }
            None => Sort::Any,
        };
        let is_iterable = matches!(sort, Sort::List | Sort::Map | Sort::Any);
        Some(match (builtin, items) {
            (Builtin::NewList, _) => {
                self.chained(if sort == Sort::Number { &[] } else { &items[..items.len().min(1)] })
            }
            (Builtin::ListOf, [only]) if sort == Sort::List && !self.is_one_of_several(&only.value, call) => {
                self.chained(items)
            }
            (Builtin::ListOf | Builtin::Array | Builtin::Pair, _) => self.list_of(items.to_vec()),
            (Builtin::NewMap, _) => {
                let has_factory = matches!(self.force(&call.value(0)), Value::External(..) | Value::Function(_));
                let Value::Map(map) = self.merged(if has_factory || !is_iterable { &[] } else { items }) else {
                    return None;
                };
                self.heap.maps[map].fills_itself = has_factory;
                call.keywords.iter().for_each(|(name, item)| {
                    self.put(
                        map,
                        item.with(Value::Text(Template::derived(name.as_bytes(), item.span))),
                        item.value.clone(),
                    )
                });
                Value::Map(map)
            }
            (Builtin::MapOf, _) => {
                let map = self.new_map();
                items.chunks_exact(2).for_each(|pair| self.put(map, pair[0].clone(), pair[1].value.clone()));
                Value::Map(map)
            }
            (Builtin::Copy | Builtin::ToMap, [] | [Item { value: Value::Function(_) | Value::Method(_), .. }, ..]) => {
                Self::waiting(builtin, items)
            }
            (Builtin::ToMap, [_, _, ..]) if call.value(1).is_callback() => Self::waiting(builtin, items),
            (Builtin::Copy, [_, ..]) if sort == Sort::Map => self.merged(&items[..1]),
            (Builtin::Copy, [first, ..])
                if matches!(self.force(&first.value), Value::External(..)) && call.name.starts_with("to") =>
            {
                Self::waiting(builtin, items)
            }
            (Builtin::Copy, [first, ..]) if sort == Sort::Any && !call.name.starts_with("to") => first.value.clone(),
            (Builtin::Copy | Builtin::Keys | Builtin::ToMap, [_, ..]) if is_iterable => self.chained(&items[..1]),
            (Builtin::Chain, _) if is_iterable => self.chained(items),
            (Builtin::Length, [first]) => self.length(&first.value),
            (Builtin::Range, _) => self.range(call),
            (Builtin::Zip, _) => self.zipped(items, false),
            (Builtin::Enumerate, [first, ..]) if sort == Sort::Map && self.work.script.is_some() => self.pairs(first),
            (Builtin::Enumerate, [_, ..]) => self.zipped(&items[..1], true),
            (Builtin::Chunks, [first, size, ..]) => self.chunks(first, &size.value),
            (Builtin::Entries, [first]) if is_iterable => self.pairs(first),
            (Builtin::Values, [first]) if matches!(sort, Sort::Map | Sort::Any) => {
                let values = self.entries(first).into_iter().map(|(key, value)| key.with(value)).collect();
                self.list_of(values)
            }
            (Builtin::EntryKey | Builtin::EntryValue, [first]) if sort == Sort::List => {
                self.index(&first.value, &Value::Int(i64::from(builtin == Builtin::EntryValue)), span)
            }
            (Builtin::Get, [only]) => only.value.clone(),
            (Builtin::Get, [whole, key, rest @ ..]) if is_iterable => {
                self.got(&whole.value, &key.value, rest.first().map(|default| default.value.clone()), span)
            }
            (Builtin::Next, [first, ..]) if is_iterable => {
                let place = self.fresh("i", Source::Number).into();
                self.index(&first.value, &place, span)
            }
            (
                Builtin::Map | Builtin::FlatMap | Builtin::Filter | Builtin::ForEach | Builtin::Then,
                [source, function, ..],
            ) if self.is_function(&function.value) => self.visit(builtin, source, &function.value, call),
            (Builtin::FlatMap, [source]) => self.visit(builtin, source, &Value::Null, call),
            (Builtin::MapFirst, [function, source]) => self.visit(Builtin::Map, source, &function.value, call),
            (Builtin::FilterFirst, [function, source]) => self.visit(Builtin::Filter, source, &function.value, call),
            (Builtin::Collect, _) => self.collect(call)?,
            (Builtin::GroupFirst, [source, ..]) => {
                let key_of = items.get(1).or(call.keyword("key"))?.value.clone();
                let groups = self.grouped(source, &key_of, None, call);
                self.pairs(&groups.at(span))
            }
            _ => return None,
        })
    }

    /// Whether `of(list)` makes a list of lists. Other factories copy a list, and all of them spread an array.
    fn is_one_of_several(&mut self, value: &Value<'p>, call: &Invocation<'p>) -> bool {
        self.tables().standard.nests_list.has(&call.name)
            && matches!(self.force(value), Value::List(list) if self.heap.lists[list].is_no_array)
    }

    fn is_function(&mut self, value: &Value<'p>) -> bool {
        matches!(self.force(value), Value::Function(_) | Value::Method(_) | Value::Class(_) | Value::External(..))
    }

    fn got(
        &mut self,
        whole: &Value<'p>,
        key: &Value<'p>,
        default: Option<Value<'p>>,
        span: crate::base::Span,
    ) -> Value<'p> {
        self.each_way(whole, |m, whole| match (&whole, &default) {
            (Value::Map(map), _) => m.lookup(*map, key, Some(default.clone().unwrap_or_default())),
            (Value::Term(_) | Value::External(..), Some(default)) => match m.part_at(&whole, key, span) {
                Value::Term(term) => m.with_default((*term).clone(), default),
                typed => typed,
            },
            _ => m.index(&whole, key, span),
        })
    }

    fn mutate(&mut self, builtin: Builtin, receiver: Value<'p>, call: &Invocation<'p>) -> Option<Value<'p>> {
        if matches!(receiver, Value::List(_)) {
            self.fill(&receiver);
        }
        match (builtin, &receiver, &call.items[1..]) {
            (Builtin::Append, Value::Buffer(buffer), [piece]) => self.append_text(*buffer, piece.clone()),
            (Builtin::Insert, Value::Buffer(buffer), [at, piece]) => self.insert_text(*buffer, &at.value, piece),
            (_, Value::Buffer(buffer), rest) => {
                let (old, is_emptied) = (
                    self.heap.buffers[*buffer].value.clone(),
                    builtin == Builtin::Clear && matches!(rest, [Item { value: Value::Int(0), .. }]),
                );
                let text = if is_emptied {
                    Value::Text(Template::default())
                } else {
                    self.computed(&call.name, Source::Computed, &[old])
                };
                self.set_buffer(*buffer, text);
            }
            (Builtin::Append, Value::Partial(joiner), [_]) if joiner.0 == Builtin::Joiner => {
                drop(self.mutate(builtin, joiner.1[3].value.clone(), call))
            }
            (Builtin::Put, Value::Map(_) | Value::List(_), [key, value]) => {
                self.store(&receiver, key.clone(), value.clone())
            }
            (Builtin::PutIfAbsent, Value::Map(map), [key, value]) => {
                let make = |m: &mut Self| {
                    if value.value.is_callback() {
                        m.call_value(&value.value, &Invocation::new(&call.name, call.span, [key.value.clone()]))
                    } else {
                        value.value.clone()
                    }
                };
                return Some(self.put_if_absent(*map, key.clone(), make));
            }
            (Builtin::Extend, Value::Map(map), parts) => parts.iter().for_each(|part| self.merge(*map, part)),
            (Builtin::Remove, Value::Map(map), [key, ..]) => {
                return Some(self.remove_entry(*map, &key.value, call.value(2)));
            }
            // What another function removes may still be there when this one looks.
            (Builtin::Clear | Builtin::Remove, Value::List(_) | Value::Map(_), _) if self.work.state_depth > 0 => {
                return None;
            }
            (Builtin::Overwrite, Value::List(list), _) => self.overwrite(*list),
            (Builtin::Overwrite, Value::Map(map), _) => {
                for at in 0..self.heap.maps[*map].entries.len() {
                    self.heap.maps[*map].entries[at].1 = self.unknown();
                }
            }
            (Builtin::Clear, Value::Map(map), _) => {
                let entries = self.heap.maps[*map]
                    .entries
                    .iter()
                    .filter_map(|(key, value)| Some((self.cleared(key)?, value.clone())));
                self.heap.maps[*map].entries = entries.collect();
            }
            (Builtin::Clear, Value::List(list), _) => {
                self.heap.lists[*list].items =
                    self.heap.lists[*list].items.iter().filter_map(|item| self.cleared(item)).collect()
            }
            (Builtin::Remove, Value::List(list), _) => {
                let place = self.fresh("i", Source::Number).into();
                let taken = self.index(&receiver, &place, call.span);
                let Value::List(rest) = self.some_of(&receiver.clone().at(call.span)) else { return None };
                self.heap.lists[*list].items = std::mem::take(&mut self.heap.lists[rest].items);
                return Some(taken);
            }
            (Builtin::Append | Builtin::Insert | Builtin::Extend, _, added @ [.., last])
                if !last.value.is_callback() =>
            {
                let list = self.fillable(&receiver)?;
                let before = self.heap.lists[list].items.len();
                for item in if builtin == Builtin::Extend { added } else { std::slice::from_ref(last) } {
                    let is_single = builtin != Builtin::Extend || {
                        let value = self.force(&item.value);
                        self.sort_of(&value) == Sort::Text
                    };
                    let items = if is_single { vec![item.clone()] } else { self.elements(item) };
                    items.into_iter().for_each(|item| self.append(list, item));
                }
                if matches!(added, [Item { value: Value::Int(0), .. }, _]) && builtin != Builtin::Extend {
                    self.heap.lists[list].items.rotate_left(before);
                }
            }
            _ => return None,
        }
        Some(receiver)
    }
}
