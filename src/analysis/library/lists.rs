//! Lists: single values, and runs that stand for what a loop adds.

use crate::analysis::eval::Task;
use crate::analysis::limits;
use crate::analysis::machine::{Machine, push};
use crate::analysis::value::{Item, List, Measure, Moment, Term, Turn, Value};
use crate::base::{Name, Span};
use crate::ir::Operator;
use crate::keys::{Part, Source};
use crate::model::Sort;

/// The key, beside a term's id, of the list that it became when something was added to it.
const FILLED: usize = 1;
/// An index that is not known may pick any of this many items.
const MOST_PICKED: usize = 8;

impl<'p> Machine<'p> {
    pub(in crate::analysis) fn new_list(&mut self) -> usize {
        push(&mut self.heap.lists, List { born: self.now.clone(), ..List::default() })
    }

    pub(in crate::analysis) fn list_of(&mut self, mut items: Vec<Item<'p>>) -> Value<'p> {
        if items.len() > limits::LIST_ITEMS {
            items.truncate(limits::LIST_ITEMS - 1);
            let rest = self.unknown();
            items.extend(self.items(&rest));
        }
        self.spend(items.len() / 8);
        let list = self.new_list();
        self.heap.lists[list].items = items;
        Value::List(list)
    }

    /// The item as it is when added now to a collection made at `born`: a run, if a loop has begun since.
    pub(in crate::analysis) fn placed(&self, mut item: Item<'p>, born: &Moment<'p>) -> Item<'p> {
        item.guard.extend(self.now.path.iter());
        item.turns.extend(
            self.now.turns.iter().filter(|turn| !born.turns.iter().any(|old| old.serial == turn.serial)).cloned(),
        );
        item
    }

    /// The item as the present path sees it. One that is used on every turn that adds it is not a run.
    pub(in crate::analysis) fn visible(&self, item: &Item<'p>) -> Option<Item<'p>> {
        let mut seen = Item { guard: self.still_open(&item.guard)?, ..item.clone() };
        if self.now.path.iter().all(|assumption| item.guard.contains(assumption)) {
            seen.turns.retain(|turn| !self.now.turns.iter().any(|running| running.serial == turn.serial));
        }
        Some(seen)
    }

    /// What is left of the item after its collection is emptied on the present path.
    pub(in crate::analysis) fn cleared(&self, item: &Item<'p>) -> Option<Item<'p>> {
        let &(condition, way) = self.now.path.iter().rfind(|assumption| !item.guard.contains(assumption))?;
        let is_in_loop =
            item.turns.iter().any(|turn| self.now.turns.iter().any(|running| running.serial == turn.serial));
        let mut kept = item.clone();
        kept.guard.extend((!is_in_loop && self.still_open(&item.guard).is_some()).then_some((condition, !way)));
        Some(kept)
    }

    pub(in crate::analysis) fn append(&mut self, list: usize, item: Item<'p>) {
        match self.heap.lists[list].items.len() {
            length if length > limits::LIST_ITEMS => {}
            length => {
                let item = if length == limits::LIST_ITEMS { self.unknown().at(item.span) } else { item };
                let item = self.placed(item, &self.heap.lists[list].born);
                self.heap.lists[list].items.push(item);
            }
        }
    }

    /// The list to add to, for a value that may be one.
    pub(super) fn fillable(&mut self, value: &Value<'p>) -> Option<usize> {
        match value {
            Value::List(list) => Some(*list),
            Value::Term(term) if matches!(term.sort, Sort::List | Sort::Any) => {
                if let Some(Value::List(list)) = self.known.instances.get(&(term.hole.id, FILLED)) {
                    return Some(*list);
                }
                let list = List { items: self.items(value), ..List::default() };
                let list = push(&mut self.heap.lists, list);
                self.known.instances.insert((term.hole.id, FILLED), Value::List(list));
                Some(list)
            }
            _ => None,
        }
    }

    pub(in crate::analysis) fn items(&mut self, value: &Value<'p>) -> Vec<Item<'p>> {
        self.elements(&value.clone().at(Span::default()))
    }

    /// What iterating over the item's value gives.
    pub(in crate::analysis) fn elements(&mut self, whole: &Item<'p>) -> Vec<Item<'p>> {
        let mut all = Vec::new();
        for (guard, value) in self.present_alternatives(&whole.value) {
            let outer = Item { guard: [&whole.guard[..], &guard].concat(), ..whole.with(Value::Null) };
            let items = self.assuming(&guard, |m| m.plain_elements(value, whole.span));
            all.extend(items.into_iter().map(|item| item.inside(&outer)));
        }
        self.spend(all.len() / 8);
        all
    }

    fn plain_elements(&mut self, value: Value<'p>, span: Span) -> Vec<Item<'p>> {
        match &value {
            _ if !self.fill(&value) => vec![self.each_of(&value, span)],
            Value::Null => Vec::new(),
            Value::List(list) => {
                let List { items, group, .. } = &self.heap.lists[*list];
                let grouped = |mut item: Item<'p>| {
                    item.turns.iter_mut().filter(|_| group.is_some()).for_each(|turn| turn.group.clone_from(group));
                    item.span = if item.span.len() == 0 { span } else { item.span };
                    item
                };
                items.iter().filter_map(|item| self.visible(item)).map(grouped).collect()
            }
            Value::Map(_) => self.entries(&value.at(span)).into_iter().map(|(key, _)| key).collect(),
            Value::Term(term) if let Some(list) = self.known.instances.get(&(term.hole.id, FILLED)).cloned() => {
                self.plain_elements(list, span)
            }
            _ => vec![self.each_of(&value, span)],
        }
    }

    /// The run of the elements of something that is not known.
    pub(super) fn each_of(&mut self, whole: &Value<'p>, span: Span) -> Item<'p> {
        let term = self.as_term(whole);
        let mut over = self.intern(("over", term.hole.id));
        // A loop within a loop over the same collection sees other elements.
        while self.now.turns.iter().any(|turn| turn.over == over) {
            over = self.intern(("again", over));
        }
        let source = match whole {
            Value::Class(_) => Source::Label,
            _ if term.hole.source == Source::Setting => Source::Input,
            _ => term.hole.source,
        };
        let mut element =
            self.derive(("element", over), &format!("{}[i]", term.hole.name), source, std::slice::from_ref(whole));
        element.is_unknown |= matches!(whole, Value::Text(_) | Value::Buffer(_));
        self.known.gaps[element.hole.id as usize].varies_over.push(over);
        let value = match whole {
            Value::Class(class) => self.instance(class, &element),
            _ => self.typed(element.into(), Self::inner_type(&term, false)),
        };
        Item { value, guard: Vec::new(), turns: vec![Turn { over, serial: 0, group: None }], span }
    }

    pub(in crate::analysis) fn is_collection(&mut self, value: &Value<'p>) -> bool {
        self.present_alternatives(value).iter().any(|(_, value)| matches!(self.sort_of(value), Sort::List | Sort::Map))
    }

    /// One list of the elements of several. It counts as made when the first was, so that `a += b` in a loop adds a run.
    pub(in crate::analysis) fn chained(&mut self, parts: &[Item<'p>]) -> Value<'p> {
        if let [Item { value: Value::List(first), .. }, rest @ ..] = parts
            && !rest.is_empty()
        {
            let mut list = self.heap.lists[*first].clone();
            let added: Vec<_> = rest.iter().flat_map(|part| self.elements(part)).collect();
            list.items.extend(added.into_iter().map(|item| self.placed(item, &list.born)));
            let joined = self.list_of(list.items);
            self.heap.lists.last_mut().into_iter().for_each(|new| new.born = list.born.clone());
            return joined;
        }
        let items = parts.iter().flat_map(|part| self.elements(part)).collect();
        self.list_of(items)
    }

    /// A part of the list that is not known: each single item may be missing.
    pub(in crate::analysis) fn some_of(&mut self, whole: &Item<'p>) -> Value<'p> {
        let (mut items, serial) = (self.elements(whole), self.serial());
        for (index, item) in items.iter_mut().enumerate().filter(|(_, item)| item.turns.is_empty()) {
            item.guard.push((self.intern((serial, index, "kept")), true));
        }
        self.list_of(items)
    }

    /// One of a run's values, which differs from the one that another key picks.
    pub(in crate::analysis) fn one_from_run(&mut self, run: &Item<'p>, key: &Value<'p>) -> Value<'p> {
        // A script's keys share a slot, so any of them stands for the rest.
        if self.work.script.is_some() {
            return run.value.clone();
        }
        // Alone, it would no longer be seen to share the slot of its group.
        if run.is_grouped() {
            return self.unknown();
        }
        let pick = |m: &mut Self, term: Term<'p>| {
            let varies = m.varies_in(term.hole.id, run);
            let hole = if varies {
                m.derive("picked", &term.hole.name, term.hole.source, &[term.clone().into(), key.clone()]).hole
            } else {
                term.hole.clone()
            };
            Term { hole, ..term }
        };
        self.each_way(&run.value, |m, value| match value {
            Value::Text(text) => Value::Text(m.with_holes(&text, pick)),
            Value::Term(term) => pick(m, (*term).clone()).into(),
            Value::Object(object) if !m.heap.objects[object].is_exact => {
                let term = pick(m, (*m.heap.objects[object].term).clone());
                m.instance(&m.heap.objects[object].class.clone(), &term)
            }
            other => other,
        })
    }

    pub(in crate::analysis) fn index(&mut self, whole: &Value<'p>, index: &Value<'p>, span: Span) -> Value<'p> {
        self.each_way(whole, |m, whole| match &whole {
            Value::List(_)
                if let slot = m.force(index)
                    && m.is_slot(&slot) =>
            {
                m.derive("by slot", "?", Source::Computed, &[slot]).into()
            }
            Value::List(_) => m.each_way(index, |m, index| m.list_item(&whole, &index)),
            Value::Map(map) => m.lookup(*map, index, None),
            Value::External(path, _)
                if let term = m.as_term(&whole)
                    && let Some(handle) = m.handle_of_type(path, &term) =>
            {
                handle
            }
            Value::Text(text)
                if let Value::Int(at @ 0..) = m.force(index)
                    && matches!(text.parts().first(), Some(Part::Literal(_))) =>
            {
                m.slice(&whole, index, &Value::Int(at.saturating_add(1)))
            }
            Value::Text(_) => m.computed("text", Source::Computed, &[whole, index.clone()]),
            // A generic class with its arguments.
            Value::Class(class) if !class.class.is_enum => whole,
            _ => m.part_at(&whole, index, span),
        })
    }

    /// An element of something that is not known.
    pub(super) fn part_at(&mut self, whole: &Value<'p>, index: &Value<'p>, _span: Span) -> Value<'p> {
        let owner = self.as_term(whole);
        let label = match self.force(index) {
            Value::Int(number) => number.to_string(),
            other => self.constant_text(&other).unwrap_or_else(|| "i".to_owned()),
        };
        let source = self.part_of(whole, &Name::default()).hole.source;
        let name = if source == Source::Setting && self.constant_text(index).is_some() {
            label
        } else {
            format!("{}[{label}]", owner.hole.name)
        };
        let term = self.derive("index", &name, source, &[whole.clone(), index.clone()]);
        self.typed(term.into(), Self::inner_type(&owner, true))
    }

    fn list_item(&mut self, list: &Value<'p>, index: &Value<'p>) -> Value<'p> {
        let mut items = self.items(list);
        if let Value::Int(at) = *index {
            if at < 0 {
                items.reverse();
            }
            let at = usize::try_from(if at < 0 { -(at + 1) } else { at }).unwrap_or(usize::MAX);
            let fixed = items.iter().take_while(|item| item.is_certain()).count();
            if at < fixed {
                return items[at].value.clone();
            }
            items.drain(..fixed);
            if items.iter().all(|item| item.turns.is_empty()) {
                return self.nth_present(&items, at - fixed, MOST_PICKED);
            }
        }
        // Any of a script's keys stands for the rest, but its arguments are of all kinds.
        let is_keys = |keys: &Value<'p>| matches!((keys, list), (Value::List(a), Value::List(b)) if a == b);
        if items.len() > 1 && self.work.script.as_ref().is_some_and(|run| !is_keys(&run.keys)) {
            return self.unknown();
        }
        let picked = items
            .iter()
            .take(MOST_PICKED)
            .map(|item| if item.turns.is_empty() { item.value.clone() } else { self.one_from_run(item, index) });
        let (mut picked, key) = (picked.collect::<Vec<_>>(), (self.identity(index), "item"));
        // Another turn of the loop picks another item, which one choice cannot say.
        let (id, _) = self.intern_over("index", std::slice::from_ref(index));
        let varies = self.gap(id).is_some_and(|gap| !gap.varies_over.is_empty())
            && picked.len() > 1
            && self.work.script.is_none();
        if varies && picked.iter().any(|value| matches!(self.force(value), Value::Text(_) | Value::Term(_)))
            || items.len() > MOST_PICKED && self.work.script.is_none()
        {
            picked = vec![self.computed("item", Source::Computed, &[list.clone(), index.clone()])];
        }
        self.one_of(key, picked).unwrap_or_else(|| self.unknown())
    }

    /// Counts only the items whose guard holds.
    fn nth_present(&mut self, items: &[Item<'p>], at: usize, depth: usize) -> Value<'p> {
        let Some((first, rest)) = items.split_first().filter(|_| depth > 0 && at < items.len()) else {
            return self.unknown();
        };
        let Some(guard) = self.still_open(&first.guard) else { return self.nth_present(rest, at, depth) };
        let present = if at == 0 {
            first.value.clone()
        } else {
            self.assuming(&guard, |m| m.nth_present(rest, at - 1, depth - 1))
        };
        if guard.is_empty() || rest.len() <= at {
            return present;
        }
        let absent = self.nth_present(rest, at, depth - 1);
        self.guarded(&guard, present, absent)
    }

    pub(in crate::analysis) fn length(&mut self, whole: &Value<'p>) -> Value<'p> {
        let forced = self.force(whole);
        if let Value::Text(text) = &forced {
            return match text.constant().filter(|bytes| bytes.is_ascii()) {
                Some(bytes) => Value::Int(bytes.len() as i64),
                None => Term {
                    measure: Some(Measure::Offset(text.len())),
                    ..self.number("length", std::slice::from_ref(&forced))
                }
                .into(),
            };
        }
        let items = self.items(&forced);
        // In a loop, a list from outside it is longer on later turns.
        let is_growing = |born: &Moment<'p>| born.turns.len() < self.now.turns.len();
        let is_fixed = matches!(&forced, Value::List(list) if !is_growing(&self.heap.lists[*list].born))
            && items.iter().all(Item::is_certain);
        if is_fixed {
            return Value::Int(items.len() as i64);
        }
        Term { measure: Some(Measure::Items(items.len())), ..self.number(("length", items.len()), &[forced]) }.into()
    }

    pub(in crate::analysis) fn slice(&mut self, whole: &Value<'p>, start: &Value<'p>, end: &Value<'p>) -> Value<'p> {
        let (start, end) = (self.force(start), self.force(end));
        self.each_way(whole, |m, whole| match &whole {
            Value::Text(text) => m.text_slice(text, &start, &end),
            Value::List(_) => {
                let items = m.items(&whole);
                let (head, tail) = (
                    items.iter().take_while(|item| item.is_certain()).count(),
                    items.iter().rev().take_while(|item| item.is_certain()).count(),
                );
                let place = |bound: &Value<'p>, open: usize| match *bound {
                    Value::Null => Some(open),
                    Value::Int(at @ 0..) => Some((at as usize).min(items.len())).filter(|at| *at <= head),
                    Value::Int(at) => Some((at.unsigned_abs() as usize).min(items.len()))
                        .filter(|back| *back <= tail)
                        .map(|back| items.len() - back),
                    _ => None,
                };
                match (place(&start, 0), place(&end, items.len())) {
                    (Some(from), Some(to)) => m.list_of(items[from..to.max(from)].to_vec()),
                    _ if let Some(at) = m.only_index(&start, &end) => {
                        let only = m.list_item(&whole, &at);
                        m.list_of(vec![only.at(Span::default())])
                    }
                    _ => m.some_of(&whole.at(Span::default())),
                }
            }
            _ => {
                let term = m.as_term(&whole);
                let hole =
                    m.derive("slice", &term.hole.name, term.hole.source, &[whole, start.clone(), end.clone()]).hole;
                Term { hole, ..term }.into()
            }
        })
    }

    /// The index that a slice holds, if it holds just one.
    fn only_index(&mut self, start: &Value<'p>, end: &Value<'p>) -> Option<Value<'p>> {
        let start = if let Value::Null = start { Value::Int(0) } else { start.clone() };
        let next = self.operate(
            Operator::Add,
            &[start.clone(), Value::Int(1)].map(|one| one.at(Span::default())),
            Span::default(),
        );
        (self.identity(&next) == self.identity(end)).then_some(start)
    }

    /// Each item may have been changed in a way that is not followed.
    pub(super) fn overwrite(&mut self, list: usize) {
        for at in 0..self.heap.lists[list].items.len() {
            self.heap.lists[list].items[at].value = self.unknown();
        }
    }

    /// A slice with a step.
    pub(in crate::analysis) fn strided(&mut self, whole: &Value<'p>, step: &Value<'p>) -> Value<'p> {
        match (self.force(whole), self.force(step)) {
            (list @ Value::List(_), Value::Null | Value::Int(1 | -1)) => self.some_of(&list.at(Span::default())),
            (whole, step) => self.computed("slice", Source::Computed, &[whole, step]),
        }
    }

    /// `owner[index] = value`.
    pub(in crate::analysis) fn store(&mut self, owner: &Value<'p>, index: Item<'p>, value: Item<'p>) {
        if self.waits_for_call(owner) && self.change_can_wait(owner) {
            let change = self.later(Task::Store(owner.clone(), Box::new((index, value))));
            return self.note_filler(owner, &change);
        }
        self.store_now(owner, index, value);
    }

    /// Text that is an item's with a tag added is likely to take that item's place.
    fn forget_untagged(&mut self, list: usize, stored: &Value<'p>) {
        let has_run = self.heap.lists[list].items.iter().any(|item| item.turns.iter().any(|turn| turn.serial != 0));
        let Some(Value::Text(new)) = has_run.then(|| self.force(stored)) else { return };
        if !new.has_byte(b'{') {
            return;
        }
        let bare: Vec<_> = new.skeleton().into_iter().filter(|byte| !matches!(byte, Some(b'{' | b'}'))).collect();
        for at in 0..self.heap.lists[list].items.len() {
            if let Value::Text(old) = self.force(&self.heap.lists[list].items[at].value.clone())
                && let old = old.skeleton()
                && bare.windows(old.len().max(1)).any(|part| part == old)
            {
                self.heap.lists[list].items[at].value = self.unknown();
            }
        }
    }

    pub(in crate::analysis) fn store_now(&mut self, owner: &Value<'p>, index: Item<'p>, value: Item<'p>) {
        // A field or global that is not yet known is read with all its writers anyway.
        let owner = if self.waits_for_call(owner) { self.force(owner) } else { self.peek(owner) };
        match owner {
            Value::Map(map) => self.put(map, index, value.value),
            Value::List(list) if matches!(index.value, Value::Null) => self.overwrite(list),
            Value::List(list) => {
                let at = if let Value::Int(at) = self.force(&index.value) { usize::try_from(at).ok() } else { None };
                let items = self.heap.lists[list].items.clone();
                match at.filter(|at| {
                    items.get(..=*at).is_some_and(|before| before.iter().all(|item| item.turns.is_empty()))
                }) {
                    Some(at) => {
                        let guard: Vec<_> = self
                            .now
                            .path
                            .iter()
                            .copied()
                            .filter(|assumption| !items[at].guard.contains(assumption))
                            .collect();
                        self.heap.lists[list].items[at].value =
                            self.guarded(&guard, value.value, items[at].value.clone());
                    }
                    None => {
                        self.forget_untagged(list, &value.value);
                        // A loop that stores by index replaces the run that was there.
                        self.heap.lists[list]
                            .items
                            .retain(|item| item.turns.iter().all(|turn| turn.serial != 0) || at.is_some());
                        self.append(list, value);
                    }
                }
            }
            _ => {}
        }
    }
}
