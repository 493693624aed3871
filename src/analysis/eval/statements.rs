//! Statements. Both arms of a branch run, one after the other, each under its assumption.

use super::{Task, Truth};
use crate::analysis::limits;
use crate::analysis::machine::{Duty, Machine};
use crate::analysis::value::{Invocation, Item, Value};
use crate::base::{Name, Span};
use crate::ir::{Expr, ExprKind, Stmt, Target};
use crate::model::Method;

/// How a block ends. Of two arms, the one that gets further stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::analysis) enum Flow {
    Left,
    Continued,
    Broke,
    Next,
}

fn is_inherited_call(expr: &Expr) -> bool {
    matches!(&expr.kind, ExprKind::Call(call) if matches!(&call.callee.kind, ExprKind::Attr(owner, _) if matches!(owner.kind, ExprKind::Super)))
}

fn has_operands(expr: &Expr) -> bool {
    !matches!(&expr.kind, ExprKind::Call(call) if call.args.is_empty())
}

impl<'p> Machine<'p> {
    /// Leaves on the path the conditions under which the block did not end early.
    pub(in crate::analysis) fn execute(&mut self, block: &'p [Stmt]) -> Flow {
        self.work.nesting += 1;
        let flow = block
            .iter()
            .map(|statement| self.patiently(limits::STATEMENT_STEPS, |m| m.step(statement)))
            .find(|flow| *flow != Flow::Next);
        self.work.nesting -= 1;
        flow.unwrap_or(Flow::Next)
    }

    fn step(&mut self, statement: &'p Stmt) -> Flow {
        if !self.spend(1) {
            let unknown = self.unknown();
            return self.leave_with(unknown);
        }
        if self.work.state_depth > 0 && self.work.running.len() == 1 && self.work.steps < self.work.elsewhere_ends {
            self.renew_glance();
        }
        if self.work.steps > self.work.glance_ends + limits::CONDITION_STEPS && self.cuts_short() {
            let rest = self.unknown();
            return self.leave_with(rest);
        }
        match statement {
            Stmt::Expr(expr) => {
                let value = self.evaluate(expr);
                if self.is_constructing() && is_inherited_call(expr) {
                    self.force(&value);
                } else if self.changes_own_object(expr) {
                    self.glancing(|m| m.force(&value));
                }
            }
            // A global is worked out with the care that its reader needs.
            Stmt::Assign(target, expr @ Expr { kind: ExprKind::Op(..) | ExprKind::Call(_), .. })
                if has_operands(expr)
                    && self.here().is_top
                    && self.here().duty == Duty::Value
                    && self.here().variables.is_empty() =>
            {
                let value = self.later(Task::Evaluate(expr));
                self.assign(target, value, expr.span);
            }
            Stmt::Assign(target, expr) => {
                let value = self.evaluate(expr);
                self.assign(target, value, expr.span);
            }
            Stmt::If(condition, yes, no) => return self.branch(condition, yes, no),
            Stmt::ForEach(target, values, body) => return self.for_each(target, values, body),
            Stmt::While(condition, body) => self.while_loop(condition, body),
            Stmt::Once(body) => {
                let flow = self.assuming(&[], |m| m.execute(body));
                return if flow == Flow::Broke { Flow::Next } else { flow };
            }
            Stmt::Finally(body, last) => return self.execute(body).min(self.execute(last)),
            Stmt::Exit(manager) => {
                if let Value::Handle(handle) = self.evaluate(manager) {
                    self.call_handle(handle, &Invocation::new(Method::EXIT, manager.span, []));
                }
            }
            Stmt::Return(expr) => {
                let value = self.evaluate(expr);
                return self.leave_with(value);
            }
            Stmt::Raise => return Flow::Left,
            Stmt::Break => return Flow::Broke,
            Stmt::Continue => return Flow::Continued,
        }
        Flow::Next
    }

    fn leave_with(&mut self, value: Value<'p>) -> Flow {
        let born = &self.here().born.path;
        let guard = self.now.path.iter().copied().filter(|assumption| !born.contains(assumption)).collect();
        self.here_mut().returned.push((guard, value));
        Flow::Left
    }

    fn branch(&mut self, condition: &'p Expr, yes: &'p [Stmt], no: &'p [Stmt]) -> Flow {
        let test = self.test(condition);
        if let Truth::Open(id, _) = test
            && self.compares_slots(condition.span)
        {
            self.known.gaps[id as usize].is_slot = true;
        }
        let (condition, way) = match test {
            Truth::Known(way) => {
                self.narrow_tested_variable(condition, way);
                return self.execute(if way { yes } else { no });
            }
            Truth::Open(condition, way) => (condition, way),
        };
        let [first, second] = [(way, yes), (!way, no)]
            .map(|(way, arm)| self.assuming(&[(condition, way)], |m| (m.execute(arm), m.now.path.clone())));
        match (first, second) {
            ((Flow::Next, _), (Flow::Next, _)) => Flow::Next,
            ((Flow::Next, path), _) | (_, (Flow::Next, path)) => {
                self.now.path = path;
                Flow::Next
            }
            ((first, _), (second, _)) => first.max(second),
        }
    }

    /// After a test for a client's class has passed, the variable has that class.
    fn narrow_tested_variable(&mut self, condition: &'p Expr, way: bool) {
        match &condition.kind {
            ExprKind::Not(inner) => self.narrow_tested_variable(inner, !way),
            ExprKind::IsA(subject, ty) if way => {
                let value = self.evaluate(subject);
                self.narrow_client(&value, crate::analysis::value::Declared { ty, frame: self.frame });
            }
            _ => {}
        }
    }

    /// Whether a call that is made for its effect is on an object that this code made or is making.
    fn changes_own_object(&mut self, expr: &Expr) -> bool {
        let mut owner = expr;
        while let ExprKind::Call(call) = &owner.kind {
            match &call.callee.kind {
                ExprKind::Attr(inner, _) => owner = inner,
                _ => return self.is_constructing(),
            }
        }
        let value = match &owner.kind {
            ExprKind::Name(name) if !std::ptr::eq(owner, expr) => self.variable(name),
            ExprKind::This | ExprKind::Super => Some(self.this()),
            _ => None,
        };
        value.is_some_and(|value| match self.peek(&value) {
            Value::Object(object) => self.heap.objects[object].is_exact || self.is_constructing(),
            Value::Handle(_) => true,
            _ => {
                matches!(self.task_of(&value), Some(Task::Call(call)) if call.looks_like_construction())
                    && !matches!(self.force(&value), Value::Lazy(_))
            }
        })
    }

    fn assign(&mut self, target: &'p Target, value: Value<'p>, span: Span) {
        match target {
            Target::Local(name) => self.set_variable(self.frame, name, value),
            Target::Outer(name) => self.assign_outer(name, value),
            Target::Attr(owner, name) => {
                let owner = self.evaluate(owner);
                self.assign_attribute(&owner, name, value);
            }
            Target::Index(owner, index) => {
                let (owner, index) = (self.evaluate(owner), self.evaluate(index).at(index.span));
                self.store(&owner, index, value.at(span));
            }
            Target::Tuple(targets) => self.unpack(targets, &value, span),
            Target::Rest(target) => self.assign(target, value, span),
            Target::Ignored => {}
        }
    }

    fn unpack(&mut self, targets: &'p [Target], value: &Value<'p>, span: Span) {
        let rest = targets.iter().position(|target| matches!(target, Target::Rest(_))).unwrap_or(targets.len());
        for (position, target) in targets.iter().enumerate() {
            let from_end = position as i64 - targets.len() as i64;
            let (operator, bounds) = match position.cmp(&rest) {
                std::cmp::Ordering::Less => (crate::ir::Operator::Index, vec![Value::Int(position as i64)]),
                std::cmp::Ordering::Greater => (crate::ir::Operator::Index, vec![Value::Int(from_end)]),
                _ if from_end == -1 => (crate::ir::Operator::Slice, vec![Value::Int(position as i64), Value::Null]),
                _ => (crate::ir::Operator::Slice, vec![Value::Int(position as i64), Value::Int(from_end + 1)]),
            };
            let operands: Vec<Item<'p>> =
                [value.clone()].into_iter().chain(bounds).map(|operand| operand.at(span)).collect();
            let task = Task::Op(operator, operands, span);
            let is_ready = matches!(value, Value::List(_) | Value::Term(_));
            let part = if is_ready { self.perform(&task) } else { self.later(task) };
            self.bind(target, part, span);
        }
    }

    /// Assigns an element, which a reader knows by the name of its variable unless it has one already.
    pub(super) fn bind(&mut self, target: &'p Target, value: Value<'p>, span: Span) {
        match (target, value) {
            (Target::Local(name) | Target::Outer(name), Value::Term(term))
                if term.hole.name.contains(['[', '(', ' ', '?']) =>
            {
                self.assign(target, term.named(name).into(), span)
            }
            (_, value) => self.assign(target, value, span),
        }
    }

    pub(in crate::analysis) fn set_variable(&mut self, frame: usize, name: &Name, mut value: Value<'p>) {
        if self.here().duty != Duty::Value && self.here().transactions.contains(name) {
            value = self.force(&value);
        }
        let old = self.heap.frames[frame].variables.remove(name);
        let variable = self.overwritten(old, value);
        self.heap.frames[frame].variables.insert(name.clone(), variable);
    }
}
