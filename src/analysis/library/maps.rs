//! Maps, and the lists in them that group a collection by some key.

use crate::analysis::limits;
use crate::analysis::machine::{Machine, push};
use crate::analysis::value::{Item, Map, Value};
use crate::base::Span;
use crate::keys::Source;

impl<'p> Machine<'p> {
    pub(in crate::analysis) fn new_map(&mut self) -> usize {
        push(&mut self.heap.maps, Map { born: self.now.clone(), ..Map::default() })
    }

    /// Keys are not compared here, since that would force them. A look-up takes the latest.
    pub(in crate::analysis) fn put(&mut self, map: usize, key: Item<'p>, value: Value<'p>) {
        let born = self.heap.maps[map].born.clone();
        let key = self.placed(key, &born);
        if let Value::List(list) = self.peek(&value)
            && !key.turns.is_empty()
            && self.heap.lists[list].items.len() <= 1
        {
            // The list outlives the turn that made it, and gathers every element with this key.
            let items = self.heap.lists[list].items.iter().map(|item| self.placed(item.clone(), &born)).collect();
            self.heap.lists[list] =
                crate::analysis::value::List { items, born, group: Some(key.value.clone()), is_no_array: true };
        }
        if self.heap.maps[map].entries.len() < limits::LIST_ITEMS {
            self.heap.maps[map].entries.push((key, value));
        }
    }

    /// Adds the entries of a map, or the pairs in a list.
    pub(in crate::analysis) fn merge(&mut self, map: usize, other: &Item<'p>) {
        let born = self.heap.maps[map].born.clone();
        let added: Vec<_> =
            self.entries(other).into_iter().map(|(key, value)| (self.placed(key, &born), value)).collect();
        let entries = &mut self.heap.maps[map].entries;
        entries.extend(added);
        entries.truncate(limits::LIST_ITEMS);
    }

    pub(in crate::analysis) fn merged(&mut self, parts: &[Item<'p>]) -> Value<'p> {
        let map = self.new_map();
        parts.iter().for_each(|part| self.merge(map, part));
        Value::Map(map)
    }

    pub(in crate::analysis) fn entries(&mut self, whole: &Item<'p>) -> Vec<(Item<'p>, Value<'p>)> {
        let mut all = Vec::new();
        for (guard, value) in self.present_alternatives(&whole.value) {
            let outer = Item { guard: [&whole.guard[..], &guard].concat(), ..whole.with(Value::Null) };
            self.fill(&value);
            let entries: Vec<_> = match &value {
                Value::Null => Vec::new(),
                Value::Map(map) => self.heap.maps[*map]
                    .entries
                    .iter()
                    .filter_map(|(key, value)| Some((self.visible(key)?, value.clone())))
                    .collect(),
                Value::List(_) => {
                    let side =
                        |m: &mut Self, pair: &Item<'p>, index| m.index(&pair.value, &Value::Int(index), pair.span);
                    self.items(&value)
                        .iter()
                        .map(|pair| (pair.with(side(self, pair, 0)), side(self, pair, 1)))
                        .collect()
                }
                _ => {
                    let key = self.each_of(&value, whole.span);
                    let held = self.part_at(&value, &key.value, whole.span);
                    vec![(key, held)]
                }
            };
            all.extend(entries.into_iter().map(|(key, value)| (key.inside(&outer), value)));
        }
        self.spend(all.len() / 8);
        all
    }

    fn test_for_key(&mut self, key: &Value<'p>) -> impl Fn(&mut Self, &Value<'p>) -> bool + use<'p> {
        let (wanted, is_fixed) = (self.identity(key), self.constant_text(key).is_some());
        move |m, own| !(is_fixed && m.waits_for_collection(own)) && m.identity(own) == wanted
    }

    fn find(&mut self, map: usize, key: &Value<'p>) -> Option<Value<'p>> {
        let entries = self.heap.maps[map].entries.clone();
        self.spend(entries.len() / 4);
        let is_it = self.test_for_key(key);
        let mut found = Vec::new();
        for (own, value) in entries.into_iter().rev() {
            if is_it(self, &own.value)
                && let Some(guard) = self.still_open(&own.guard)
            {
                found.push((guard, value));
            }
        }
        self.first_that_holds(found)
    }

    pub(in crate::analysis) fn lookup(&mut self, map: usize, key: &Value<'p>, default: Option<Value<'p>>) -> Value<'p> {
        self.each_way(key, |m, key| {
            if let Some(found) = m.find(map, &key) {
                return found;
            }
            if m.heap.maps[map].fills_itself && default.is_none() {
                return m.put_if_absent(map, key.at(Span::default()), |m| Value::List(m.new_list()));
            }
            let is_constant = m.constant_text(&key).is_some();
            let mut entries = m.entries(&Value::Map(map).at(Span::default()));
            entries.retain(|(own, _)| {
                !is_constant || m.waits_for_collection(&own.value) || m.constant_text(&own.value).is_none()
            });
            let values: Vec<_> =
                entries
                    .iter()
                    .map(|(own, value)| {
                        if own.turns.is_empty() {
                            value.clone()
                        } else {
                            m.one_from_run(&own.with(value.clone()), &key)
                        }
                    })
                    .collect();
            let key_id = m.identity(&key);
            match default.clone() {
                _ if values.len() > limits::UNROLLED_ITEMS => m.unknown(),
                None if values.is_empty() => m.derive(("missing", map), "value", Source::Input, &[key]).into(),
                default => m.one_of((key_id, "entry"), values.into_iter().chain(default).collect()).unwrap_or_default(),
            }
        })
    }

    pub(super) fn put_if_absent(
        &mut self,
        map: usize,
        key: Item<'p>,
        make: impl FnOnce(&mut Self) -> Value<'p>,
    ) -> Value<'p> {
        self.find(map, &key.value).unwrap_or_else(|| {
            let value = make(self);
            self.put(map, key, value.clone());
            value
        })
    }

    pub(super) fn remove_entry(&mut self, map: usize, key: &Value<'p>, default: Value<'p>) -> Value<'p> {
        let (value, is_it) = (self.lookup(map, key, Some(default)), self.test_for_key(key));
        for (own, held) in std::mem::take(&mut self.heap.maps[map].entries) {
            let kept = if is_it(self, &own.value) { self.cleared(&own) } else { Some(own) };
            self.heap.maps[map].entries.extend(kept.map(|own| (own, held)));
        }
        value
    }
}
