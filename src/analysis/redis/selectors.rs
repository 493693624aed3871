//! Picks out the arguments that a table's row means.

use super::handles::Part;
use crate::analysis::machine::Machine;
use crate::analysis::value::{Invocation, Item, Measure, Value};
use crate::keys::Template;
use crate::model::{Condition, Method, Place, Selector, Selectors, Shape, Sort};

/// Tuples and handles within collections are opened this far.
const DEEPEST_ARGUMENT: usize = 3;

/// The selected arguments, and for a counted selector, those after them.
#[derive(Default)]
pub(super) struct Selected<'p> {
    pub(super) items: Vec<Item<'p>>,
    pub(super) rest: Vec<Item<'p>>,
}

impl<'p> Machine<'p> {
    /// Whether the row is for the overload that is called.
    pub(super) fn applies(&mut self, row: &Method, call: &Invocation<'p>) -> bool {
        let (index, wanted) = match row.when {
            None => return true,
            Some(Condition::Given(index)) => return index < call.items.len(),
            Some(Condition::Function(index)) => {
                return matches!(
                    self.force(&call.value(index)),
                    Value::Function(_) | Value::Method(_) | Value::Object(_)
                ) && call.items.len() <= index + 1
                    || call.value(index).is_callback();
            }
            Some(Condition::Number(index)) => (index, Sort::Number),
            Some(Condition::Text(index)) => (index, Sort::Text),
            Some(Condition::List(index)) => (index, Sort::List),
        };
        self.present_alternatives(&call.value(index)).iter().any(|(_, value)| self.sort_of(value) == wanted)
    }

    pub(super) fn select(
        &mut self,
        selectors: &Selectors,
        part: Part,
        handle: usize,
        call: &Invocation<'p>,
    ) -> Selected<'p> {
        let mut all = Selected::default();
        for selector in selectors.iter() {
            let Selected { items, rest } = self.select_one(selector, part, handle, call);
            all.items.extend(items);
            all.rest.extend(rest);
        }
        all
    }

    /// Whether the selectors mean a list of exactly one value, which need not be worked out to see that.
    pub(super) fn selects_one(&mut self, selectors: &Selectors, call: &Invocation<'p>) -> bool {
        let [Selector { shape: Shape::Each, place: Place::At(index), keywords, .. }] = selectors.iter().as_slice()
        else {
            return false;
        };
        let by_keyword = keywords.iter().find_map(|keyword| call.keyword(keyword));
        let Some(item) = by_keyword.or(call.items.get(*index)).filter(|_| call.items.iter().all(Item::is_certain))
        else {
            return false;
        };
        let list = self.force(&item.value);
        matches!(list, Value::List(_)) && matches!(&self.items(&list)[..], [only] if only.is_certain())
    }

    pub(super) fn select_one(
        &mut self,
        selector: &Selector,
        part: Part,
        handle: usize,
        call: &Invocation<'p>,
    ) -> Selected<'p> {
        let by_keyword = selector.keywords.iter().find_map(|keyword| call.keyword(keyword));
        // After a run, no argument's position is known.
        let from = |index: usize| {
            &call.items[call
                .items
                .iter()
                .take(index)
                .position(|item| !item.turns.is_empty())
                .unwrap_or(index.min(call.items.len()))..]
        };
        let picked = match (by_keyword, selector.place) {
            (Some(item), _) => vec![item.clone()],
            (_, Place::At(index)) => match from(index).first() {
                Some(run) if run.is_grouped() => vec![run.clone()],
                Some(run) if !run.turns.is_empty() => {
                    vec![self.one_from_run(run, &Value::Int(index as i64)).at(run.span)]
                }
                _ => self.present_at(&call.items, index),
            },
            (_, Place::From { first, less }) => {
                let items = from(first);
                let ends_in_run = items.last().is_some_and(|last| !last.turns.is_empty());
                items[..items.len().saturating_sub(if ends_in_run { 0 } else { less })].to_vec()
            }
            (_, Place::Counted(index)) => return self.counted(from(index), selector, part),
            (_, Place::Last) => call.items.last().cloned().into_iter().collect(),
            (_, Place::This) => return Selected { items: self.carried_by(handle, part, call.span), rest: Vec::new() },
            (_, Place::Name) => vec![Value::Text(Template::derived(call.name.as_bytes(), call.span)).at(call.span)],
            (_, Place::Keyword) => Vec::new(),
        };
        // Only a lone argument can be the array that stands for all of them.
        let is_spread = part == Part::Other && selector.shape == Shape::Either && picked.len() > 1;
        let shape = if is_spread { Shape::One } else { selector.shape };
        let items: Vec<_> = picked.iter().flat_map(|item| self.opened(item, shape, part, DEEPEST_ARGUMENT)).collect();
        Selected { items: every(selector.step, items), rest: Vec::new() }
    }

    /// The argument at a position, where some arguments are there only on one branch.
    fn present_at(&mut self, items: &[Item<'p>], index: usize) -> Vec<Item<'p>> {
        match items.get(index) {
            Some(item) if items[..=index].iter().any(|item| !item.guard.is_empty()) => {
                let list = self.list_of(items.to_vec());
                vec![self.index(&list, &Value::Int(index as i64), item.span).at(item.span)]
            }
            item => item.cloned().into_iter().collect(),
        }
    }

    fn counted(&mut self, items: &[Item<'p>], selector: &Selector, part: Part) -> Selected<'p> {
        let Some((count, following)) = items.split_first() else { return Selected::default() };
        let mut items: Vec<_> =
            following.iter().flat_map(|item| self.opened(item, selector.shape, part, DEEPEST_ARGUMENT)).collect();
        let number = match self.force(&count.value) {
            Value::Int(number) => usize::try_from(number).ok(),
            Value::Term(term) if let Some(Measure::Items(number)) = term.measure => {
                let rest = items.split_off(number.saturating_mul(selector.step).min(items.len()));
                return Selected { items: every(selector.step, items), rest };
            }
            text @ Value::Text(_) => self.constant_text(&text).and_then(|digits| digits.parse().ok()),
            _ => None,
        };
        let Some(wanted) = number.map(|number| number.saturating_mul(selector.step)) else {
            let unknown = self.unknown().at(count.span);
            return Selected { items: self.elements(&unknown), rest: self.elements(&unknown) };
        };
        let fixed = items.iter().take(wanted).take_while(|item| item.turns.is_empty()).count();
        let rest = items.split_off(fixed);
        match rest.first() {
            Some(run) if wanted == fixed + 1 => items.push(self.one_from_run(run, &Value::Int(0)).at(run.span)),
            Some(run) if wanted > fixed => items.push(run.clone()),
            _ => {}
        }
        Selected { items: every(selector.step, items), rest }
    }

    fn carried_by(&mut self, handle: usize, part: Part, span: crate::base::Span) -> Vec<Item<'p>> {
        let carried = self.heap.handles[handle].carried.iter().filter(|(own, _)| *own == part);
        let items: Vec<_> = carried.filter_map(|(_, item)| self.visible(item)).collect();
        if items.is_empty() && part == Part::Key {
            vec![Value::Term(self.heap.handles[handle].term.clone()).at(span)]
        } else {
            items
        }
    }

    /// The values that an argument stands for: itself, its elements, or what it carries.
    fn opened(&mut self, item: &Item<'p>, shape: Shape, part: Part, depth: usize) -> Vec<Item<'p>> {
        if part == Part::Other && shape == Shape::One || depth == 0 {
            return vec![item.clone()];
        }
        let mut found = Vec::new();
        let alternatives = self.assuming(&item.guard, |m| m.present_alternatives(&item.value));
        if shape != Shape::Each && alternatives.iter().all(|(_, value)| matches!(value, Value::Text(_))) {
            return vec![item.clone()];
        }
        for (guard, value) in alternatives {
            let one = Item { guard: [&item.guard[..], &guard].concat(), ..item.with(value.clone()) };
            match (&value, self.sort_of(&value), shape) {
                (Value::Null, ..) if part != Part::Other => {}
                (Value::Handle(handle), ..) if part != Part::Other => {
                    let carried = self.heap.handles[*handle].carried.iter().filter(|(own, _)| *own == part);
                    let carried: Vec<_> =
                        carried.filter_map(|(_, inner)| Some(self.visible(inner)?.inside(&one))).collect();
                    let is_unseen =
                        carried.is_empty() && self.heap.handles[*handle].may_be_null && shape != Shape::KeyLike;
                    found.extend(if is_unseen {
                        vec![one.with(Value::Term(self.heap.handles[*handle].term.clone()))]
                    } else {
                        carried
                    });
                }
                (_, Sort::List | Sort::Map, Shape::Each | Shape::Either | Shape::KeyLike)
                | (_, Sort::Any, Shape::Each) => {
                    let inner = if shape == Shape::KeyLike { Shape::KeyLike } else { Shape::One };
                    for element in self.elements(&one) {
                        // Of a tuple, such as a key with its weight, the key comes first.
                        let element = match (part == Part::Key).then(|| self.force(&element.value)) {
                            Some(tuple @ Value::List(_)) => {
                                element.with(self.index(&tuple, &Value::Int(0), element.span))
                            }
                            _ => element,
                        };
                        found.extend(self.opened(&element, inner, part, depth - 1));
                    }
                }
                (Value::Term(term), Sort::Any, Shape::KeyLike)
                    if term.declared.is_some() || !term.hole.source.may_hold_braces() => {}
                (Value::Term(term), Sort::Any, Shape::KeyLike)
                    if term.hole.source == crate::keys::Source::Computed
                        && !term.is_unknown
                        && depth == DEEPEST_ARGUMENT => {}
                (Value::External(..), _, Shape::KeyLike)
                | (_, Sort::Number | Sort::Label | Sort::Foreign, Shape::KeyLike) => {}
                (Value::Term(term), Sort::Any, Shape::Either)
                    if part == Part::Key && term.hole.source.may_hold_braces() =>
                {
                    self.known.gaps[term.hole.id as usize].may_be_many = true;
                    found.push(one);
                }
                _ => found.push(one),
            }
        }
        found
    }
}

/// Every second or third. A run of keys and values that was not built here counts whole.
fn every(step: usize, items: Vec<Item<'_>>) -> Vec<Item<'_>> {
    // The alternatives of one argument stand side by side, and count once.
    let (mut place, mut previous) = (0, None);
    let is_picked = |item: &Item<'_>| {
        let is_alternative = previous == Some(item.span) && !item.guard.is_empty() && item.turns.is_empty();
        place += usize::from(previous.is_some() && !is_alternative);
        previous = Some(item.span);
        place % step == 0
    };
    items.into_iter().filter(is_picked).collect()
}
