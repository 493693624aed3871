//! Work that waits until a key, a receiver or a condition needs its result. Most of it never runs.

use std::rc::Rc;

use super::calls::PendingCall;
use crate::analysis::machine::{Machine, push};
use crate::analysis::value::{ClassRef, Closure, Declared, Invocation, Item, Moment, Term, Value};
use crate::base::{Name, Span};
use crate::ir::{Arg, Expr, Operator, Param, Type};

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
    /// A constructor's parameter, as the project's constructions fill it.
    Constructed(Rc<ClassRef<'p>>, Rc<Closure<'p>>, usize, Value<'p>),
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

    pub(in crate::analysis) fn waits_for_call(&self, value: &Value<'p>) -> bool {
        matches!(self.task_of(value), Some(Task::Call(_) | Task::Invoke(..)))
    }

    /// A value that is not lazy, though the arms of a choice may be.
    pub(in crate::analysis) fn force(&mut self, value: &Value<'p>) -> Value<'p> {
        let mut value = self.narrowed(value);
        while let Value::Lazy(thunk) = value {
            let result = self.result_of(thunk);
            value = if self.spend(1) { self.narrowed(&result) } else { self.unknown() };
        }
        value
    }

    fn result_of(&mut self, index: usize) -> Value<'p> {
        let has_budget = self.spend(1);
        let thunk = &mut self.heap.thunks[index];
        match &thunk.state {
            State::Done(value) => return value.clone(),
            State::Glimpsed(value) if self.work.is_glancing => {
                self.work.cut_short = true;
                return value.clone();
            }
            State::Running => return self.unknown(),
            _ if !has_budget => return self.unknown(),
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
        value
    }

    pub(super) fn perform(&mut self, task: &Task<'p>) -> Value<'p> {
        match task {
            Task::Name(name) => self.outer_name(name),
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
            Task::Carried(start, name, over) => self.carried(start, name, *over),
            Task::Constructed(class, constructor, index, own) => self.constructed_with(class, constructor, *index, own),
        }
    }

    /// Does work for a condition, leaving out what would cost more than the answer is worth.
    pub(in crate::analysis) fn glancing<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = (std::mem::replace(&mut self.work.is_glancing, true), self.work.cut_short);
        let result = work(self);
        (self.work.is_glancing, self.work.cut_short) = outer;
        result
    }

    /// Whether to leave costly work out, which marks the results that depend on it as not final.
    pub(super) fn cuts_short(&mut self) -> bool {
        self.work.cut_short |= self.work.is_glancing;
        self.work.is_glancing
    }
}
