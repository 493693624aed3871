//! Running a function: binding its parameters, and gathering what it returns.

use std::rc::Rc;

use super::Task;
use super::statements::Flow;
use crate::analysis::limits;
use crate::analysis::machine::{Duty, Machine};
use crate::analysis::value::{ClassRef, Closure, Declared, Invocation, Scope, Term, Value};
use crate::base::{Span, words};
use crate::ir::{Param, ParamKind, Role, Unit};
use crate::keys::{Source, Template};
use crate::model::Sort;

/// Whether a function's name says that it gives the slot of a key.
pub(in crate::analysis) fn is_slot_function(name: &str) -> bool {
    if !["slot", "Slot", "crc", "CRC", "Crc"].iter().any(|part| name.contains(part)) {
        return false;
    }
    let words: Vec<_> = words(name).collect();
    let is_other_thing =
        words.iter().any(|word| matches!(word.as_str(), "by" | "group" | "keys" | "tag" | "prefix" | "same" | "name"));
    let names_a_key = words.len() == 2 && words[1] == "key";
    !is_other_thing
        && !names_a_key
        && words.iter().any(|word| matches!(word.as_str(), "slot" | "keyslot" | "hashslot" | "crc16"))
}

impl<'p> Machine<'p> {
    pub(in crate::analysis) fn closure_of(&mut self, unit: &Unit<'p>, this: Option<Value<'p>>) -> Rc<Closure<'p>> {
        let Some(class) = ClassRef::nested(unit.module, &unit.classes) else {
            return Closure::new(unit.function, Scope::of(unit.module));
        };
        let this = this.or_else(|| match unit.function.role {
            Role::Plain => None,
            Role::ClassMethod => Some(Value::Class(class.clone())),
            _ => Some(self.some_instance(&class)),
        });
        Closure::new(unit.function, class.inside(this))
    }

    pub(in crate::analysis) fn invoke(&mut self, closure: &Rc<Closure<'p>>, call: &Invocation<'p>) -> Value<'p> {
        let function = closure.function;
        let duty = self.duty_of(closure, call);
        if duty == Duty::Value
            && is_slot_function(&function.name)
            && !call.items.is_empty()
            && function.returns.as_ref().is_none_or(|ty| self.tables().standard.sort(&ty.name) == Some(Sort::Number))
        {
            return self.slot_of(&call.values());
        }
        if call.may_wait && duty == Duty::Value {
            return self.later(Task::Invoke(closure.clone(), Invocation { may_wait: false, ..call.clone() }));
        }
        if duty == Duty::Follow && self.work.steps > limits::FOLLOWED_STEPS {
            call.values().iter().for_each(|value| self.queue_unknown(value, call.span));
            return self.unknown();
        }
        let is_recursive = self.work.running.iter().filter(|running| std::ptr::eq(**running, function)).count() > 1;
        if is_recursive || self.work.running.len() >= limits::CALL_DEPTH || !self.spend(8) {
            return self.unknown();
        }
        let is_long = function.span.len() > limits::CONDITION_FUNCTION_BYTES;
        let spent = self.known.spent.get(&function.span).filter(|_| is_long && function.role != Role::Constructor);
        let stand_in = match duty {
            Duty::Value if spent.is_some_and(|steps| *steps > limits::FUNCTION_STEPS) => Some(self.unknown()),
            Duty::Value if is_long && self.cuts_short() || self.has_glanced_enough() => {
                let callee = [closure.scope.this.clone().unwrap_or_default(), Value::Function(closure.clone())];
                Some(self.left_out(&[&callee[..], &call.values()].concat()))
            }
            _ => None,
        };
        if let Some(result) = stand_in {
            let frame = self.quiet_frame(closure.scope.clone());
            return self.typed(result, function.returns.as_ref().map(|ty| Declared { ty, frame }));
        }
        let calls = match closure.scope.parent.map(|parent| &self.heap.frames[parent]) {
            Some(parent) if parent.duty == duty => parent.calls.clone(),
            _ if duty == Duty::Value => self.no_calls(),
            _ => self.here().calls.iter().copied().chain([call.span]).collect(),
        };
        let frame = self.new_frame(closure.scope.clone(), duty, calls);
        let start = self.work.steps;
        let result = if self.program.body(function).is_abstract {
            let on = closure.scope.this.clone().unwrap_or(Value::External(function.name.clone(), false));
            self.unmodelled(&on, call)
        } else {
            self.in_frame(frame, |m| {
                m.bind_arguments(&self.program.body(function).params, call);
                m.run_body(closure, false)
            })
        };
        if is_long {
            *self.known.spent.entry(function.span).or_default() += self.work.steps - start;
        }
        self.typed(result, function.returns.as_ref().map(|ty| Declared { ty, frame }))
    }

    fn duty_of(&mut self, closure: &Closure<'p>, call: &Invocation<'p>) -> Duty {
        let own = self.here().duty;
        if let (Duty::Lead(level), Some(next)) = (own, self.next_in_chain())
            && std::ptr::eq(next.function, closure.function)
        {
            self.outcome.entered = true;
            return self.duty_at(level + 1);
        }
        let inherited = closure.scope.parent.map_or(Duty::Value, |parent| self.heap.frames[parent].duty);
        let is_followed = |m: &Self| {
            let carries =
                |value: &Value<'p>| m.holds_transaction(&m.peek(value)) || m.wants_single_keys && m.spells_brace(value);
            call.values().iter().any(carries) || !call.may_wait && m.reaches_transaction(closure.scope.this.as_ref())
        };
        match (inherited, own) {
            // A shell function that hands on all of its words stands for the client.
            (Duty::Value, Duty::Record)
                if self.tables().standard.is_scripting
                    && self.code_at(closure.function.span).is_some_and(|code| code.contains("$@")) =>
            {
                Duty::Record
            }
            // A function that another one returned has no name to find its callers by.
            (Duty::Value, Duty::Record)
                if closure.scope.parent.is_some()
                    && self.work.script.is_none()
                    && self.here().calls.len() < 2
                    && self.matters(closure.function.span) =>
            {
                Duty::Record
            }
            (Duty::Value, Duty::Record | Duty::Follow) if is_followed(self) => Duty::Follow,
            _ => inherited,
        }
    }

    /// Runs a function that no known caller calls.
    pub(in crate::analysis) fn run_with_holes(&mut self, closure: &Rc<Closure<'p>>, duty: Duty) -> Value<'p> {
        let function = closure.function;
        if self.work.running.len() >= limits::CALL_DEPTH || !self.spend(8) {
            return self.unknown();
        }
        let calls = closure.scope.parent.map_or_else(Rc::default, |parent| self.heap.frames[parent].calls.clone());
        let is_root = std::ptr::eq(function, self.chain[0].function) && duty == self.duty_at(0);
        if let (Role::Constructor, Some(Value::Object(object)), true) = (function.role, &closure.scope.this, is_root) {
            self.heap.objects[*object].is_constructed = true;
            self.timelessly(|m| m.initialise_fields(*object));
        }
        let frame = self.new_frame(closure.scope.clone(), duty, calls);
        self.in_frame(frame, |m| {
            for (index, param) in self.program.body(function).params.iter().enumerate() {
                // What a script's uncalled helper would get is not the caller's to declare.
                let term = Term {
                    is_unknown: m.work.script.is_some(),
                    ..m.input((function.span, index), &param.name, Source::Input)
                };
                m.known.gaps[term.hole.id as usize].depends_on_caller |= is_root;
                let value = m.later(Task::Input(term, param));
                let promised = closure
                    .passed_as
                    .get()
                    .and_then(|Declared { ty, frame }| Some(Declared { ty: ty.args.get(index)?, frame }));
                let value = m.typed(value, promised);
                m.set_variable(frame, &param.name, value);
            }
            m.run_body(closure, closure.scope.parent.is_none())
        })
    }

    pub(in crate::analysis) fn call_with_holes(&mut self, closure: &Rc<Closure<'p>>) -> Value<'p> {
        let duty = closure.scope.parent.map_or(Duty::Value, |parent| self.heap.frames[parent].duty);
        self.run_with_holes(closure, duty)
    }

    pub(super) fn unfilled_parameter(&mut self, term: &Term<'p>, param: &'p Param) -> Value<'p> {
        let declared = param.ty.as_ref().map(|ty| Declared { ty, frame: self.frame });
        let value = match (param.kind, &param.injected, &param.default) {
            (ParamKind::Rest | ParamKind::RestOrArray, ..) => return Term { sort: Sort::List, ..term.clone() }.into(),
            (ParamKind::Keywords, ..) => return Term { sort: Sort::Map, ..term.clone() }.into(),
            (_, Some(injected), _) => self.evaluate(injected),
            (_, _, Some(default)) => {
                let default = self.evaluate(default);
                self.with_default(term.clone(), &default)
            }
            _ => term.clone().into(),
        };
        self.typed(value, declared)
    }

    fn bind_arguments(&mut self, params: &'p [Param], call: &Invocation<'p>) {
        let (mut next, mut keywords) = (0, call.keywords.clone());
        for param in params {
            let rest = call.items.get(next..).unwrap_or_default();
            let by_name =
                keywords.iter().position(|(name, _)| *name == param.name).map(|index| keywords.remove(index).1.value);
            let value = match (param.kind, rest) {
                (ParamKind::One, _) if by_name.is_some() => by_name,
                (ParamKind::One, [run, ..]) if !run.turns.is_empty() => {
                    Some(self.one_from_run(run, &Value::External(param.name.clone(), false)))
                }
                (ParamKind::One, _) => {
                    next += 1;
                    rest.first().map(|item| item.value.clone())
                }
                (ParamKind::RestOrArray, [only]) if self.is_collection(&only.value) => Some(only.value.clone()),
                (ParamKind::Rest | ParamKind::RestOrArray, _) => {
                    next = call.items.len();
                    Some(self.list_of(rest.to_vec()))
                }
                (ParamKind::Keywords, _) => {
                    let map = self.new_map();
                    keywords.drain(..).for_each(|(name, item)| {
                        self.put(map, item.with(Value::Text(Template::derived(name.as_bytes(), item.span))), item.value)
                    });
                    Some(Value::Map(map))
                }
            };
            let value = value
                .or_else(|| Some(self.evaluate(param.default.as_ref()?)))
                .unwrap_or_else(|| self.fresh(&param.name, Source::Input).into());
            let value = self.typed(
                value,
                param.ty.as_ref().filter(|_| param.kind == ParamKind::One).map(|ty| Declared { ty, frame: self.frame }),
            );
            self.set_variable(self.frame, &param.name, value);
        }
    }

    /// Where nothing waits for the result, it ends after the last statement that it is run for.
    fn run_body(&mut self, closure: &Closure<'p>, may_end_early: bool) -> Value<'p> {
        let function = closure.function;
        closure.has_run.set(true);
        if let Some(name) = &self.program.body(function).receiver {
            let this = self.this();
            self.set_variable(self.frame, name, this);
        }
        self.here_mut().is_top = std::ptr::eq(function, &closure.scope.module.top);
        if self.here().duty != Duty::Value {
            self.here_mut().transactions = self.transaction_variables(function);
        }
        self.work.running.push(function);
        let statements = &self.program.body(function).statements;
        let (needed, rest) = statements.split_at(if may_end_early {
            self.needed_length(function.span, statements)
        } else {
            statements.len()
        });
        let flow = self.assuming(&[], |m| match m.execute(needed) {
            Flow::Next if m.has_open_transaction() => m.execute(rest),
            flow => flow,
        });
        self.run_uncalled_closures();
        self.work.running.pop();
        if let Some(list) = self.here().yielded {
            return Value::List(list);
        }
        let mut returned = std::mem::take(&mut self.here_mut().returned);
        returned.extend((flow != Flow::Left).then(Default::default));
        self.first_that_holds(returned).unwrap_or_default()
    }

    pub(in crate::analysis) fn run_uncalled_closures(&mut self) {
        let mut seen: Vec<Span> = Vec::new();
        for (closure, moment) in std::mem::take(&mut self.here_mut().closures) {
            if !closure.has_run.get()
                && self.matters(closure.function.span)
                && !seen.contains(&closure.function.span)
                && self.spend(seen.len())
            {
                seen.push(closure.function.span);
                let moment = crate::analysis::value::Moment { time: self.now.time, ..moment };
                self.at_moment(moment, |m| m.call_with_holes(&closure));
            }
        }
    }
}
