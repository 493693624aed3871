//! Work that waits until a key, a receiver or a condition needs its result. Most of it never runs.

use std::rc::Rc;

use super::calls::PendingCall;
use crate::analysis::limits;
use crate::analysis::machine::{Duty, Machine, push};
use crate::analysis::value::{ClassRef, Closure, Declared, Invocation, Item, Moment, Term, Value};
use crate::base::{Name, Span};
use crate::ir::{Arg, Expr, Operator, Param, Type};
use crate::keys::Source;

pub(in crate::analysis) struct Thunk<'p> {
    pub(super) task: Rc<Task<'p>>,
    frame: usize,
    moment: Moment<'p>,
    state: State<'p>,
}

enum State<'p> {
    Waiting,
    Running,
    /// Good enough for a condition, but work was left out.
    Glimpsed(Value<'p>),
    Done(Value<'p>),
}

pub(in crate::analysis) enum Task<'p> {
    Name(&'p Name),
    Import(&'p Name),
    Evaluate(&'p Expr),
    Attr(Value<'p>, Name, Span),
    Call(PendingCall<'p>),
    Invoke(Rc<Closure<'p>>, Invocation<'p>),
    Unmodelled(Value<'p>, Rc<Invocation<'p>>),
    Op(Operator, Vec<Item<'p>>, Span),
    List(&'p [Arg], Vec<Value<'p>>),
    IsA(Value<'p>, &'p Type),
    Typed(Value<'p>, Declared<'p>),
    /// A parameter that no caller is known for.
    Input(Term<'p>, &'p Param),
    /// A variable that each turn of this loop adds to.
    Carried(Value<'p>, Name, u32),
    /// An index and a value, to be stored in a collection.
    Store(Value<'p>, Box<(Item<'p>, Item<'p>)>),
    Writes(super::state::Writes<'p>),
    /// The element of a collection, in this loop.
    Element(Item<'p>, u32),
    /// A constructor's parameter, as the project's constructions fill it.
    Constructed(Rc<ClassRef<'p>>, Rc<Closure<'p>>, usize, Value<'p>),
}

/// A value that a waiting call may change.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::analysis) enum Filled {
    List(usize),
    Map(usize),
    Lazy(usize),
}

fn filler_key(collection: &Value<'_>) -> Option<Filled> {
    match *collection {
        Value::List(list) => Some(Filled::List(list)),
        Value::Map(map) => Some(Filled::Map(map)),
        Value::Lazy(thunk) => Some(Filled::Lazy(thunk)),
        _ => None,
    }
}

impl<'p> Machine<'p> {
    pub(in crate::analysis) fn later(&mut self, task: Task<'p>) -> Value<'p> {
        let thunk = Thunk { task: Rc::new(task), frame: self.frame, moment: self.now.clone(), state: State::Waiting };
        Value::Lazy(push(&mut self.heap.thunks, thunk))
    }

    /// The value if it is already known, without doing any work.
    pub(in crate::analysis) fn peek(&self, value: &Value<'p>) -> Value<'p> {
        match self.narrowed(value) {
            Value::Lazy(thunk) if let State::Done(result) = &self.heap.thunks[thunk].state => self.narrowed(result),
            other => other,
        }
    }

    /// The work that `value` waits for, looking through declared types.
    pub(super) fn task_of(&self, value: &Value<'p>) -> Option<&Task<'p>> {
        let Value::Lazy(thunk) = self.narrowed(value) else { return None };
        match &*self.heap.thunks[thunk].task {
            Task::Typed(Value::Lazy(inner), _) => Some(&self.heap.thunks[*inner].task),
            task => Some(task),
        }
    }

    /// The type that a waiting variable or parameter was declared with.
    pub(super) fn declared_type_of(&self, value: &Value<'p>) -> Option<&'p Type> {
        let Value::Lazy(thunk) = value else { return None };
        match &*self.heap.thunks[*thunk].task {
            Task::Typed(_, declared) => Some(declared.ty),
            Task::Input(_, param) => param.ty.as_ref(),
            _ => None,
        }
    }

    pub(in crate::analysis) fn waits_for_call(&self, value: &Value<'p>) -> bool {
        matches!(self.task_of(value), Some(Task::Call(_) | Task::Invoke(..)))
    }

    /// Whether it stands for every element of a loop, and so equals no one value.
    pub(in crate::analysis) fn waits_for_collection(&self, value: &Value<'p>) -> bool {
        matches!(self.task_of(value), Some(Task::Element(..)))
    }

    /// A value that is not lazy, though the arms of a choice may be.
    pub(in crate::analysis) fn force(&mut self, value: &Value<'p>) -> Value<'p> {
        let mut value = self.narrowed(value);
        // A field that is set from itself leads back here.
        for _ in 0..limits::ALTERNATIVES {
            let Value::Lazy(thunk) = value else { return value };
            let result = self.result_of(thunk);
            value = self.narrowed(&result);
        }
        self.unknown()
    }

    /// Leaves a call for when one of the collections that it was handed is next used.
    pub(in crate::analysis) fn note_filler(&mut self, collection: &Value<'p>, call: &Value<'p>) {
        if let Some(key) = filler_key(&self.peek(collection)) {
            self.heap.fillers.entry(key).or_default().push(call.clone());
        }
    }

    /// Makes the calls that wait on the collection. A glance does not, and is told that some do.
    pub(in crate::analysis) fn fill(&mut self, collection: &Value<'p>) -> bool {
        let Some(key) = filler_key(collection).filter(|key| self.heap.fillers.contains_key(key)) else { return true };
        if self.cuts_short() {
            return false;
        }
        let is_running = |m: &Self, call: &Value<'p>| matches!(call, Value::Lazy(thunk) if matches!(m.heap.thunks[*thunk].state, State::Running));
        let mut calls = self.heap.fillers.remove(&key).unwrap_or_default();
        // A call that is being made sees only those before it.
        let later = calls.split_off(calls.iter().position(|call| is_running(self, call)).unwrap_or(calls.len()));
        calls.iter().for_each(|call| drop(self.force(call)));
        if !later.is_empty() {
            self.heap.fillers.entry(key).or_default().extend(later);
        }
        true
    }

    fn result_of(&mut self, index: usize) -> Value<'p> {
        let has_budget = self.spend(1);
        let is_changed_later = self.heap.fillers.contains_key(&Filled::Lazy(index));
        let is_left_out = self.work.is_glancing && (is_changed_later || self.work.steps > self.work.glance_ends);
        let thunk = &mut self.heap.thunks[index];
        match &thunk.state {
            State::Done(value) => return value.clone(),
            State::Glimpsed(value) if self.work.is_glancing => {
                self.work.cut_short = true;
                return value.clone();
            }
            State::Running => {
                self.work.cut_short |= self.work.is_glancing;
                // The functions that change a field find it as it began.
                return match &*thunk.task {
                    Task::Writes(writes) if !matches!(writes.initial, Value::Null) => writes.initial.clone(),
                    _ => self.unknown(),
                };
            }
            _ if !has_budget => return self.unknown(),
            _ if is_left_out => {
                let declared = if let Task::Typed(_, declared) = *thunk.task { Some(declared) } else { None };
                let value = self.left_out(&[Value::Int(index as i64)]);
                return declared.map_or(value.clone(), |declared| self.as_type(value, declared));
            }
            _ => thunk.state = State::Running,
        }
        let (task, frame, moment) = (thunk.task.clone(), thunk.frame, thunk.moment.clone());
        let was_cut_short = std::mem::take(&mut self.work.cut_short);
        self.work.value_depth += 1;
        let value = self.at_moment(moment, |m| {
            let value = m.in_frame(frame, |m| m.perform(&task));
            m.force(&value)
        });
        self.work.value_depth -= 1;
        self.heap.thunks[index].state =
            if self.work.cut_short { State::Glimpsed(value.clone()) } else { State::Done(value.clone()) };
        self.work.cut_short |= was_cut_short;
        if is_changed_later {
            self.fill(&Value::Lazy(index));
        }
        value
    }

    pub(super) fn perform(&mut self, task: &Task<'p>) -> Value<'p> {
        match task {
            Task::Name(name) => self.outer_name(name),
            Task::Import(path) if self.work.is_deciding && self.is_foreign_to_conditions(path) && self.cuts_short() => {
                self.left_out(&[Value::External((*path).clone(), true)])
            }
            Task::Import(path) => self.import(path),
            Task::Evaluate(expr) => self.evaluate(expr),
            Task::Attr(owner, name, span) => self.each_way(owner, |m, owner| m.attribute(owner, name, *span)),
            Task::Call(call) => self.perform_waiting_call(call),
            Task::Invoke(closure, call) => self.invoke(closure, call),
            Task::Unmodelled(on, call) => self.unmodelled_result(on, call),
            Task::Op(operator, operands, span) => self.operate(*operator, operands, *span),
            Task::List(args, values) => {
                let items = self.laid_out(args, values).items;
                self.list_of(items)
            }
            Task::IsA(value, ty) => {
                let truth = self.is_instance(value, ty);
                self.boolean(truth)
            }
            Task::Typed(value, declared) => {
                let alternatives = self.alternatives(value);
                self.on_each(alternatives, |m, value| m.as_type(value, *declared))
            }
            Task::Input(term, param) => self.unfilled_parameter(term, param),
            Task::Store(owner, entry) => {
                self.store_now(owner, entry.0.clone(), entry.1.clone());
                Value::Null
            }
            Task::Writes(writes) => self.run_writers(writes),
            Task::Element(values, over) => self.late_element(values, *over),
            Task::Carried(start, name, over) => self.carried(start, name, *over),
            Task::Constructed(class, constructor, index, own) => self.constructed_with(class, constructor, *index, own),
        }
    }

    /// Does work for a condition, leaving out what would cost more than the answer is worth.
    pub(in crate::analysis) fn glancing<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        if !self.work.is_glancing {
            self.renew_glance();
        }
        let outer = (std::mem::replace(&mut self.work.is_glancing, true), self.work.cut_short);
        let result = work(self);
        (self.work.is_glancing, self.work.cut_short) = outer;
        result
    }

    /// Does work in full for this many steps, and only glances at what is left after them.
    pub(in crate::analysis) fn patiently<T>(&mut self, steps: usize, work: impl FnOnce(&mut Self) -> T) -> T {
        if matches!(self.here().duty, Duty::Value | Duty::Construct) {
            return work(self);
        }
        let (start, outer) = (
            self.work.steps,
            (self.work.is_glancing, self.work.cut_short, self.work.glance_ends, self.work.patience_ends),
        );
        (self.work.is_glancing, self.work.patience_ends) = (false, Some(start + steps));
        let result = work(self);
        (self.work.is_glancing, self.work.cut_short, self.work.glance_ends, self.work.patience_ends) = outer;
        // The work around it is not charged for this.
        self.work.patience_ends = outer.3.map(|end| end + self.work.steps - start);
        result
    }

    /// Constants and client classes decide conditions, and so may any type where types are declared.
    fn is_foreign_to_conditions(&self, path: &str) -> bool {
        let (tables, name) = (self.tables(), crate::base::last_segment(path));
        let is_standard = tables.standard.function(path).is_some() || tables.is_library_path(path);
        !tables.standard.bare_type_names
            && name.contains(char::is_lowercase)
            && path.contains('.')
            && !is_standard
            && !name.contains("tag")
    }

    pub(super) fn renew_glance(&mut self) {
        self.work.glance_ends = self.work.steps + limits::CONDITION_STEPS;
    }

    pub(super) fn has_glanced_enough(&mut self) -> bool {
        self.work.steps > self.work.glance_ends && self.cuts_short()
    }

    /// What a glance has in place of a value. It is unknown, so that no error rests on it.
    pub(super) fn left_out(&mut self, about: &[Value<'p>]) -> Value<'p> {
        self.work.cut_short = true;
        Term { is_unknown: true, ..self.derive("left out", "?", Source::Computed, about) }.into()
    }

    /// Whether to leave costly work out, which marks the results that depend on it as not final.
    pub(in crate::analysis) fn cuts_short(&mut self) -> bool {
        self.work.cut_short |= self.work.is_glancing;
        self.work.is_glancing
    }
}
