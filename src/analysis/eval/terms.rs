//! Terms: values known only by where they came from. Equal origins give equal ids.

use std::hash::{BuildHasher, Hash};
use std::sync::Arc;

use crate::analysis::machine::Machine;
use crate::analysis::value::{Term, Value};
use crate::base::{Name, last_segment};
use crate::keys::{Hole, Source, Template};
use crate::model::Sort;

/// Longer names only clutter a message.
const LONGEST_NAME: usize = 40;
/// Lists are compared by their items down to this depth, and by identity below it.
const DEEPEST_COMPARISON: usize = 2;

/// What is known about a hole, an unknown or a condition.
#[derive(Clone, Default)]
pub(in crate::analysis) struct Gap {
    /// Whether a caller of the first function could say more about it.
    pub(in crate::analysis) depends_on_caller: bool,
    /// The loops in which it changes.
    pub(in crate::analysis) varies_over: Vec<u32>,
    /// A slot, or a condition that compares slots.
    pub(in crate::analysis) is_slot: bool,
    /// Whether it was passed to the constructor of an object that a caller may make.
    pub(in crate::analysis) is_given: bool,
    /// Whether it was passed where one key or a collection of them may be.
    pub(in crate::analysis) may_be_many: bool,
    /// Whether the code looks for a brace in it, and so copes with one.
    pub(in crate::analysis) is_tested: bool,
}

/// What a term takes over from the values that it is made from.
#[derive(Clone, Default)]
pub(in crate::analysis) struct Origin {
    identity: u64,
    shape: u64,
    gap: Gap,
}

fn hash(value: impl Hash) -> u64 {
    // The multiplicative hash alone collides on small tuples of hashes.
    rustc_hash::FxBuildHasher.hash_one((rustc_hash::FxBuildHasher.hash_one(value).swap_bytes(), 0x9e37_79b9_u32))
}

impl<'p> Machine<'p> {
    pub(in crate::analysis) fn intern(&mut self, key: impl Hash) -> u32 {
        let gaps = &mut self.known.gaps;
        *self.known.ids.entry(hash(key)).or_insert_with(|| crate::analysis::machine::push(gaps, Gap::default()) as u32)
    }

    pub(in crate::analysis) fn gap(&self, id: u32) -> Option<&Gap> {
        self.known.gaps.get(id as usize)
    }

    /// The id of `operation` on `inputs`, which varies and depends on whatever they do.
    pub(in crate::analysis) fn intern_over(&mut self, operation: impl Hash, inputs: &[Value<'p>]) -> (u32, u64) {
        let mut origin = Origin { identity: hash(&operation), shape: hash(&operation), ..Origin::default() };
        inputs.iter().for_each(|input| self.absorb(input, &mut origin, 0));
        let id = self.intern(origin.identity);
        let gap = &mut self.known.gaps[id as usize];
        (gap.depends_on_caller, gap.varies_over) = (origin.gap.depends_on_caller, origin.gap.varies_over);
        (id, origin.shape)
    }

    pub(in crate::analysis) fn identity(&mut self, value: &Value<'p>) -> u64 {
        let mut origin = Origin::default();
        self.absorb(value, &mut origin, 0);
        origin.identity
    }

    /// The result of `operation` on `inputs`.
    pub(in crate::analysis) fn derive(
        &mut self,
        operation: impl Hash,
        name: &str,
        source: Source,
        inputs: &[Value<'p>],
    ) -> Term<'p> {
        let (id, shape) = self.intern_over(operation, inputs);
        let name = if name.len() > LONGEST_NAME { last_segment(name) } else { name };
        let hole = Arc::new(Hole { id, name: name.into(), source, shape, default: None });
        let sort = match source {
            Source::Number => Sort::Number,
            _ => Sort::Any,
        };
        let mut term = Term { hole, is_unknown: false, sort, declared: None, script: None, measure: None };
        for input in inputs {
            let input = self.force(input);
            term.script = term.script.or(self.script_file(&input));
            term.is_unknown |= source.may_hold_braces()
                && (matches!(&input, Value::Term(from) if from.is_unknown) || self.is_slot(&input));
        }
        term
    }

    /// An input that is named but not computed, such as a parameter. It changes in the loops that are running.
    pub(in crate::analysis) fn input(&mut self, key: impl Hash, name: &str, source: Source) -> Term<'p> {
        let loops: Vec<u32> = self.now.turns.iter().map(|turn| turn.over).collect();
        let mut term = self.derive((key, &loops), name, source, &[]);
        self.known.gaps[term.hole.id as usize].varies_over = loops;
        term.hole = Arc::new(Hole { shape: 0, ..(*term.hole).clone() });
        term
    }

    /// A value that equals no other.
    pub(in crate::analysis) fn fresh(&mut self, name: &str, source: Source) -> Term<'p> {
        let serial = self.serial();
        self.input(("fresh", serial), name, source)
    }

    /// A value that was not worked out.
    pub(in crate::analysis) fn unknown(&mut self) -> Value<'p> {
        Term { is_unknown: true, ..self.fresh("?", Source::Computed) }.into()
    }

    /// The result of code that is not modelled. Given built text, it may return any part of it.
    pub(in crate::analysis) fn computed(&mut self, name: &str, source: Source, inputs: &[Value<'p>]) -> Value<'p> {
        let mut term = self.derive(last_segment(name), name, source, inputs);
        term.is_unknown |= source.may_hold_braces() && inputs.iter().any(|input| self.holds_built_text(input, 0));
        term.into()
    }

    fn holds_built_text(&mut self, value: &Value<'p>, depth: usize) -> bool {
        self.alternatives(value).into_iter().any(|(_, value)| match value {
            Value::Text(text) => {
                text.has_byte(b'{') || text.has_unknown() || text.lone_hole().is_none() && text.gaps().next().is_some()
            }
            Value::List(_) | Value::Buffer(_) if depth >= DEEPEST_COMPARISON => true,
            Value::List(list) => {
                self.heap.lists[list].items.clone().iter().any(|item| self.holds_built_text(&item.value, depth + 1))
            }
            Value::Buffer(buffer) => self.holds_built_text(&self.heap.buffers[buffer].value.clone(), depth + 1),
            _ => false,
        })
    }

    pub(in crate::analysis) fn number(&mut self, operation: impl Hash, inputs: &[Value<'p>]) -> Term<'p> {
        let named = inputs.iter().find_map(|input| {
            if let Value::Term(term) = self.force(input) { Some(term.hole.name.clone()) } else { None }
        });
        self.derive(operation, named.as_deref().unwrap_or("n"), Source::Number, inputs)
    }

    /// Text that is looked up by a slot was most likely chosen to hash to it, so it is unknown.
    pub(in crate::analysis) fn is_slot(&self, value: &Value<'p>) -> bool {
        matches!(value, Value::Term(term) if self.gap(term.hole.id).is_some_and(|gap| gap.is_slot))
    }

    /// The slot of a key.
    pub(in crate::analysis) fn slot_of(&mut self, inputs: &[Value<'p>]) -> Value<'p> {
        let term = self.derive("slot", "slot", Source::Number, inputs);
        self.known.gaps[term.hole.id as usize].is_slot = true;
        term.into()
    }

    /// A configured value. A default with a tag is taken at its word; one without may be replaced by one with.
    pub(in crate::analysis) fn with_default(&mut self, term: Term<'p>, default: &Value<'p>) -> Value<'p> {
        match self.force(default) {
            Value::Text(text) if text.has_byte(b'{') => Value::Text(text.configurable()),
            Value::Text(text) => {
                let hole = Hole {
                    default: text.constant_text().filter(|text| !text.is_empty()).map(Name::from),
                    ..(*term.hole).clone()
                };
                Term { hole: Arc::new(hole), sort: Sort::Text, ..term }.into()
            }
            Value::Int(_) => term.with_source(Source::Number).into(),
            handle @ Value::Handle(_) => handle,
            _ => term.into(),
        }
    }

    fn absorb(&mut self, value: &Value<'p>, origin: &mut Origin, depth: usize) {
        let own = match self.force(value) {
            Value::Choice(choice) | Value::List(choice) | Value::Map(choice) if self.cuts_short() => {
                hash(("arena", choice))
            }
            Value::Null => hash("null"),
            Value::Bool(value) => hash(("bool", value)),
            Value::Int(value) => hash(("int", value)),
            Value::Text(text) => return self.absorb_text(&text, origin),
            Value::Term(term) => return self.absorb_hole(&term.hole, origin),
            Value::Object(object) => return self.absorb_hole(&self.heap.objects[object].term.hole, origin),
            Value::Handle(handle) => return self.absorb_hole(&self.heap.handles[handle].term.hole, origin),
            Value::List(list) if depth < DEEPEST_COMPARISON => {
                self.heap.lists[list].items.clone().iter().for_each(|item| self.absorb(&item.value, origin, depth + 1));
                hash("list")
            }
            Value::Map(map) if depth < DEEPEST_COMPARISON => {
                self.heap.maps[map].entries.clone().iter().for_each(|(_, value)| self.absorb(value, origin, depth + 1));
                hash("map")
            }
            Value::Buffer(buffer) if depth < DEEPEST_COMPARISON => {
                return self.absorb(&self.heap.buffers[buffer].value.clone(), origin, depth + 1);
            }
            Value::Choice(choice) if depth <= DEEPEST_COMPARISON => {
                let own = self.origin_of_choice(choice);
                origin.take_over(&own.gap);
                (origin.identity, origin.shape) =
                    (hash((origin.identity, own.identity)), hash((origin.shape, own.shape)));
                return;
            }
            Value::List(index)
            | Value::Map(index)
            | Value::Buffer(index)
            | Value::Choice(index)
            | Value::Lazy(index) => hash(("arena", index)),
            Value::Function(closure) => hash(closure.function.span),
            Value::Class(class) => hash(class.class.span),
            Value::Module(file) => hash(file),
            Value::External(path, _) => hash(path),
            Value::Method(method) => hash(&method.1),
            Value::Partial(partial) => hash(partial.0),
        };
        (origin.identity, origin.shape) = (hash((origin.identity, own)), hash((origin.shape, own)));
    }

    /// Remembered, since choices share their arms and would be walked once for each way to them.
    fn origin_of_choice(&mut self, choice: usize) -> Origin {
        if let Some(known) = self.known.origins.get(&choice) {
            return known.clone();
        }
        let mut origin = Origin { identity: hash(("choice", choice)), ..Origin::default() };
        self.known.origins.insert(choice, origin.clone());
        let (super::Choice { condition, yes, no }, was_cut_short) =
            (self.heap.choices[choice].clone(), std::mem::take(&mut self.work.cut_short));
        origin.identity = hash(condition);
        self.work.value_depth += 1;
        if self.spend(1) {
            self.at_moment(Default::default(), |m| [yes, no].iter().for_each(|arm| m.absorb(arm, &mut origin, 1)));
        }
        self.work.value_depth -= 1;
        if self.work.cut_short {
            self.known.origins.remove(&choice)
        } else {
            self.known.origins.insert(choice, origin.clone())
        };
        self.work.cut_short |= was_cut_short;
        origin
    }

    fn absorb_text(&mut self, text: &Template, origin: &mut Origin) {
        if let Some(hole) = text.lone_hole() {
            return self.absorb_hole(hole, origin);
        }
        self.spend(text.len() / 64);
        (origin.identity, origin.shape) = (hash((origin.identity, text)), hash((origin.shape, text.skeleton())));
        text.gaps().for_each(|id| self.absorb_gap(id, origin));
    }

    fn absorb_hole(&self, hole: &Hole, origin: &mut Origin) {
        (origin.identity, origin.shape) = (hash((origin.identity, hole.id)), hash((origin.shape, hole.shape)));
        self.absorb_gap(hole.id, origin);
    }

    fn absorb_gap(&self, id: u32, origin: &mut Origin) {
        self.gap(id).into_iter().for_each(|gap| origin.take_over(gap));
    }
}

impl Origin {
    fn take_over(&mut self, gap: &Gap) {
        self.gap.depends_on_caller |= gap.depends_on_caller;
        self.gap.varies_over.extend(&gap.varies_over);
        self.gap.varies_over.sort_unstable();
        self.gap.varies_over.dedup();
    }
}

impl Term<'_> {
    pub(in crate::analysis) fn with_source(self, source: Source) -> Self {
        let sort = if source == Source::Number { Sort::Number } else { self.sort };
        let is_unknown = self.is_unknown && source.may_hold_braces();
        Self { hole: Arc::new(Hole { source, ..(*self.hole).clone() }), sort, is_unknown, ..self }
    }

    pub(in crate::analysis) fn named(&self, name: &Name) -> Self {
        Self { hole: Arc::new(Hole { name: name.clone(), ..(*self.hole).clone() }), ..self.clone() }
    }
}
