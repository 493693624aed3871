//! Calls: which of them cannot wait, and what the callee is.

use std::rc::Rc;

use super::Task;
use crate::analysis::limits;
use crate::analysis::machine::{Duty, Machine};

use crate::analysis::value::{Invocation, Item, Value};
use crate::base::{Name, Span, last_segment};
use crate::ir::{Arg, Call, Expr, ExprKind, Passing, Type};

use crate::keys::Source;
use crate::model::{Builtin, Method};

pub(in crate::analysis) struct PendingCall<'p> {
    callee: Callee<'p>,
    /// The name that it is called by.
    name: Name,
    /// The last name in a method's receiver.
    owner: Option<&'p Name>,
    args: &'p [Arg],
    values: Vec<Value<'p>>,
    span: Span,
}

enum Callee<'p> {
    Method(Value<'p>),
    /// A method of the base class.
    Inherited,
    /// A name that is not a variable.
    Named,
    Value(Value<'p>),
}

/// How soon a call is made.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Urgency {
    WhenNeeded,
    /// The callee is looked up now, in case it is Redis. A function of the project may still wait.
    Resolve,
    Now,
}

impl PendingCall<'_> {
    pub(super) fn looks_like_construction(&self) -> bool {
        self.name.starts_with(char::is_uppercase)
    }
}

impl<'p> Machine<'p> {
    pub(super) fn evaluate_call(&mut self, call: &'p Call, span: Span) -> Value<'p> {
        let name = call.callee.last_name().cloned().unwrap_or_default();
        let callee = match &call.callee.kind {
            ExprKind::Attr(owner, _) if matches!(owner.kind, ExprKind::Super) => Callee::Inherited,
            ExprKind::Attr(owner, _) => Callee::Method(self.evaluate(owner)),
            // Where members are in scope, methods and variables have separate names.
            ExprKind::Name(_) if self.here().scope.class.as_ref().is_some_and(|class| class.class.members_in_scope) => {
                self.variable(&name)
                    .filter(|value| matches!(value, Value::Class(_)))
                    .map_or(Callee::Named, Callee::Value)
            }
            ExprKind::Name(_) => self.variable(&name).map_or(Callee::Named, Callee::Value),
            _ => Callee::Value(self.evaluate(&call.callee)),
        };
        let values = call.args.iter().map(|arg| self.evaluate(&arg.value)).collect();
        let owner = if let ExprKind::Attr(owner, _) = &call.callee.kind { owner.last_name() } else { None };
        let pending = PendingCall { callee, name, owner, args: &call.args, values, span };
        if matches!(call.callee.kind, ExprKind::This | ExprKind::Super) {
            let arguments = self.arguments_of(&pending, false);
            return self.delegate_construction(matches!(call.callee.kind, ExprKind::Super), &arguments);
        }
        let named =
            call.args.iter().zip(&pending.values).filter(|(arg, _)| matches!(arg.value.kind, ExprKind::Name(_)));
        let mut handed: Vec<_> = named.map(|(_, value)| self.peek(value)).filter(Value::is_mutable).collect();
        let result = match self.urgency(&pending, &call.callee) {
            Urgency::WhenNeeded => {
                if let Callee::Method(receiver) = &pending.callee
                    && self.mutates(&pending)
                {
                    handed.push(self.peek(receiver));
                }
                self.later(Task::Call(pending))
            }
            urgency => {
                let is_notable = self.tables().notable.contains(pending.name.as_str()) || self.passes_keys(&pending);
                let steps = if is_notable { limits::STATEMENT_STEPS * 4 } else { limits::STATEMENT_STEPS };
                self.patiently(steps, |m| m.perform_call(&pending, urgency == Urgency::Resolve))
            }
        };
        self.run_passed_closers(&call.args);
        let only_measures = || {
            dotted_name(&call.callee).and_then(|path| self.tables().standard.function(&path)) == Some(Builtin::Length)
        };
        if !handed.is_empty() && self.waits_for_call(&result) && !only_measures() {
            handed.iter().for_each(|collection| self.note_filler(collection, &result));
        }
        result
    }

    /// `retry(pipe.execute)` ends the transaction as `pipe.execute()` does.
    fn run_passed_closers(&mut self, args: &'p [Arg]) {
        for arg in args {
            if let ExprKind::Attr(owner, name) = &arg.value.kind
                && self.tables().closers.contains(name.as_str())
                && let owner = self.evaluate(owner)
                && self.holds_transaction(&self.peek(&owner))
            {
                self.call_method(owner, &Invocation::new(name, arg.value.span, []));
            }
        }
    }

    fn urgency(&mut self, call: &PendingCall<'p>, callee: &Expr) -> Urgency {
        let (standard, duty) = (&self.tables().standard, self.here().duty);
        let receiver = if let Callee::Method(receiver) | Callee::Value(receiver) = &call.callee {
            self.peek(receiver)
        } else {
            Value::Null
        };
        let leads_on = self.next_in_chain().is_some_and(|next| next.called_as() == call.name);
        self.outcome.met_call |= leads_on && duty == Duty::Lead(0);
        let constructs = duty == Duty::Construct
            && self.work.constructed.as_ref().is_some_and(|(class, _)| class.class.name == call.name);
        let mutates = self.mutates(call) && !self.change_can_wait(&receiver);
        let makes_collection = standard.has_function_named(&call.name)
            && dotted_name(callee).and_then(|path| standard.function(&path)).is_some_and(Builtin::makes_collection);
        let is_watched = matches!(duty, Duty::Record | Duty::Follow);

        let is_local_function = matches!(&receiver, Value::Function(closure) if closure.scope.parent.is_some());
        let passes_state = call.args.iter().zip(&call.values).any(|(arg, value)| match self.peek(value) {
            Value::Function(closure) => {
                closure.scope.parent.is_some()
                    && (self.matters(closure.function.span) || self.may_fill_collection(closure.function.span))
            }
            Value::Method(_) => true,
            value => {
                matches!(value, Value::Buffer(_)) && matches!(arg.value.kind, ExprKind::Name(_))
                    || is_watched && self.holds_transaction(&value)
            }
        });
        if standard.is_scripting
            || leads_on
            || constructs
            || makes_collection
            || is_local_function
            || passes_state
            || receiver.is_mutable()
        {
            return Urgency::Now;
        }

        if is_watched
            && (self.wants_single_keys && call.values.iter().any(|value| self.spells_brace(value))
                || self.is_own_method(call) && self.reaches_transaction(self.here().scope.this.as_ref()))
        {
            return Urgency::Now;
        }
        if mutates || is_watched && self.may_be_redis(call, &receiver) { Urgency::Resolve } else { Urgency::WhenNeeded }
    }

    fn mutates(&self, call: &PendingCall<'p>) -> bool {
        matches!(call.callee, Callee::Method(_))
            && self
                .tables()
                .standard
                .method(&call.name)
                .is_some_and(|own| own.with_arguments(call.args.len()).mutates())
    }

    /// A change to a value that still waits can wait with it, unless changes are what is looked for.
    pub(in crate::analysis) fn change_can_wait(&self, value: &Value<'p>) -> bool {
        matches!(self.peek(value), Value::Lazy(_)) && self.work.state_depth == 0 && !self.is_shared(value)
    }

    /// Whether a waiting value is part of a collection that is already in hand, which can be read without it.
    fn is_shared(&self, value: &Value<'p>) -> bool {
        match self.task_of(value) {
            Some(Task::Op(crate::ir::Operator::Index, ..)) => true,
            Some(Task::Call(call)) => self.mutates(call),
            _ => false,
        }
    }

    fn is_own_method(&self, call: &PendingCall<'p>) -> bool {
        match (&call.callee, &self.here().scope.this) {
            (Callee::Method(Value::Object(receiver)), Some(Value::Object(this))) => receiver == this,
            (callee, _) => matches!(callee, Callee::Named | Callee::Inherited),
        }
    }

    /// Whether it may be the call of a script object.
    fn passes_keys(&self, call: &PendingCall<'p>) -> bool {
        call.args.iter().enumerate().any(|(index, arg)| match &arg.passing {
            Passing::Keyword(keyword) => self.tables().call_words.contains(keyword.as_str()),
            _ => index == 0 && self.survey.may_be_script(call.span.file, &call.name),
        })
    }

    fn may_be_redis(&mut self, call: &PendingCall<'p>, receiver: &Value<'p>) -> bool {
        let tables = self.tables();

        let owner = call.owner;
        let fields = self.here().scope.class.iter().flat_map(|class| &class.class.fields);
        let mut field_types = fields.filter(|field| Some(&field.name) == owner).filter_map(|field| field.ty.as_ref());
        let is_client_type = |ty: &Type| tables.type_names.contains(last_segment(&ty.name));
        let is_declared_client =
            field_types.any(is_client_type) || self.declared_type_of(receiver).is_some_and(is_client_type);
        let arguments =
            call.args.first().and_then(|first| self.code_at(first.value.span.to(call.span))).unwrap_or_default();
        let owner = if is_declared_client { "redis" } else { owner.map_or("", Name::as_str) };
        let arguments =
            arguments.get(..arguments.floor_char_boundary(limits::CONDITION_FUNCTION_BYTES)).unwrap_or_default();
        // A local one may be a builder that this call changes.
        self.any_arm(receiver, limits::VARIANTS, &|arm| matches!(arm, Value::Handle(_)))
            || self.declared_type_of(receiver).is_some_and(is_client_type) && self.waits_for_call(receiver)
            || self.passes_keys(call)
            || tables.type_names.contains(call.name.as_str())
            || self.is_worth_resolving(self.survey.reach(call.span.file, owner, &call.name, arguments))
    }

    /// Whether text with a brace of its own is in plain sight, without any work.
    pub(in crate::analysis) fn spells_brace(&self, value: &Value<'p>) -> bool {
        let has_brace =
            |value: &Value<'p>| matches!(value, Value::Text(text) if text.has_byte(b'{') && !text.has_byte(b' '));
        has_brace(&self.peek(value))
            || match self.task_of(value) {
                Some(Task::Op(_, operands, _)) => operands.iter().any(|operand| has_brace(&operand.value)),
                Some(Task::Call(call)) => {
                    call.values.iter().any(has_brace)
                        || matches!(&call.callee, Callee::Method(receiver) if has_brace(receiver))
                }
                _ => false,
            }
    }

    pub(super) fn perform_waiting_call(&mut self, call: &PendingCall<'p>) -> Value<'p> {
        let standard = &self.tables().standard;
        let is_near = self.is_own_method(call)
            || standard.method(&call.name).is_some()
            || standard.has_function_named(&call.name)
            || call.looks_like_construction();
        let takes_text = call.values.iter().any(|value| matches!(self.peek(value), Value::Text(_) | Value::Handle(_)));
        let is_on_known_object = |m: &mut Self| matches!(&call.callee, Callee::Method(receiver) if matches!(m.force(receiver), Value::Object(object) if m.heap.objects[object].is_exact));
        if self.work.is_glancing && !is_near && !takes_text && !is_on_known_object(self) {
            let mut inputs = [vec![Value::External(call.name.clone(), false)], call.values.clone()].concat();
            inputs.extend(if let Callee::Method(receiver) = &call.callee { Some(receiver.clone()) } else { None });
            return self.left_out(&inputs);
        }
        self.perform_call(call, false)
    }

    fn arguments_of(&mut self, call: &PendingCall<'p>, may_wait: bool) -> Invocation<'p> {
        Invocation { name: call.name.clone(), span: call.span, may_wait, ..self.laid_out(call.args, &call.values) }
    }

    fn perform_call(&mut self, pending: &PendingCall<'p>, may_wait: bool) -> Value<'p> {
        let call = self.arguments_of(pending, may_wait);
        match &pending.callee {
            Callee::Method(receiver) => {
                let receivers = self.receivers_written_as(receiver, pending.owner.filter(|_| may_wait));
                self.call_on_each(receivers, &call)
            }
            Callee::Inherited => self.call_inherited(&call),
            Callee::Value(callee) => self.call_value(callee, &call),
            Callee::Named => {
                let has_it = |m: &mut Self, owner: &Value<'p>| matches!(owner, Value::Object(object) if m.has_method(*object, &call.name));
                let owners = if pending.looks_like_construction() { Vec::new() } else { self.implicit_owners() };
                if let Some(owner) = owners.into_iter().find(|owner| has_it(self, owner)) {
                    return self.call_method(owner, &call);
                }
                let callee = self
                    .class_in_scope(&call.name)
                    .unwrap_or_else(|| self.module_name(self.here().scope.module, &call.name));
                match (
                    &callee,
                    matches!(callee, Value::External(_, false))
                        .then(|| self.static_imports(&call.name).pop())
                        .flatten(),
                ) {
                    (_, Some(owner)) => self.call_method(owner, &call),
                    _ => self.call_value(&callee, &call),
                }
            }
        }
    }

    /// Spreads what is to be spread.
    pub(super) fn laid_out(&mut self, args: &'p [Arg], values: &[Value<'p>]) -> Invocation<'p> {
        let mut call = Invocation::default();
        for (arg, value) in args.iter().zip(values) {
            let item = value.clone().at(arg.value.span);
            match &arg.passing {
                Passing::Position => call.items.push(item),
                Passing::Spread => call.items.extend(self.elements(&item)),
                Passing::Keyword(name) => call.keywords.push((name.clone(), item)),
                Passing::SpreadKeywords => {
                    let entries = if let Value::Map(_) = self.glancing(|m| m.force(value)) {
                        self.entries(&item)
                    } else {
                        Vec::new()
                    };
                    for (key, value) in entries {
                        call.keywords.extend(
                            self.glancing(|m| m.constant_text(&key.value))
                                .map(|name| (name.into(), Item { span: item.span, ..key.with(value) })),
                        );
                    }
                }
            }
        }
        call
    }

    pub(in crate::analysis) fn call_value(&mut self, callee: &Value<'p>, call: &Invocation<'p>) -> Value<'p> {
        let alternatives = self.receivers(callee);
        self.on_each(alternatives, |m, callee| match &callee {
            Value::Function(closure) => m.invoke(closure, call),
            Value::Class(class) => m.construct(class, call),
            Value::Method(method) => {
                m.call_reference(&method.0, &Invocation { name: method.1.clone(), ..call.clone() })
            }
            Value::External(path, _) => m.call_external(path, call).unwrap_or_else(|| m.unmodelled(&callee, call)),
            Value::Handle(handle) => m.call_handle(*handle, &Invocation { name: Method::CALL.into(), ..call.clone() }),
            Value::Object(object)
                if let Some(name) = m.tables().standard.call.iter().find(|name| m.has_method(*object, name)) =>
            {
                m.call_on_object(*object, &Invocation { name: name.into(), ..call.clone() })
            }
            Value::Partial(partial) if let (Builtin::Partial, [function, first @ ..]) = (partial.0, &partial.1[..]) => {
                m.call_value(&function.value, &Invocation { items: [first, &call.items].concat(), ..call.clone() })
            }
            Value::Term(term) if let Some(script) = m.guessed_script(term, call) => m.call_value(&script, call),
            _ => m.unmodelled(&callee, call),
        })
    }

    /// `Type::method` takes its receiver as the first argument, unless the method is static.
    fn call_reference(&mut self, owner: &Value<'p>, call: &Invocation<'p>) -> Value<'p> {
        match self.force(owner) {
            Value::External(path, _)
                if last_segment(&path).starts_with(char::is_uppercase) && path.contains(char::is_lowercase) =>
            {
                let as_function = self.call_external(&format!("{path}.{}", call.name), call);
                as_function.unwrap_or_else(|| self.call_method(call.value(0), &call.without_first()))
            }
            owner => self.call_method(owner, call),
        }
    }

    /// A function of the language's library, or a constructor or static method of a client's.
    pub(super) fn call_external(&mut self, path: &str, call: &Invocation<'p>) -> Option<Value<'p>> {
        let builtin = self.tables().standard.function(path);
        if let Some(value) = builtin.and_then(|builtin| self.builtin(builtin, call)) {
            return Some(value);
        }
        self.call_library(path, call)
    }

    /// Code that is not there calls each function that it is given, may fill an empty list, and returns a term.
    pub(in crate::analysis) fn unmodelled(&mut self, on: &Value<'p>, call: &Invocation<'p>) -> Value<'p> {
        let mut results = Vec::new();
        for value in call.values() {
            match self.peek(&value) {
                Value::Function(closure) if closure.scope.parent.is_some() => {
                    results.push(self.call_with_holes(&closure))
                }
                Value::List(list) if self.heap.lists[list].items.is_empty() => {
                    let added = self.fresh(&call.name, Source::Input).into();
                    self.items(&added).into_iter().for_each(|item| self.append(list, item));
                }
                _ => {}
            }
        }
        // Retries, timers and executors return what their function does.
        if let [result] = &results[..]
            && matches!(self.peek(result), Value::List(_) | Value::Handle(_))
        {
            return result.clone();
        }
        if super::functions::is_slot_function(&call.name) {
            return self.slot_of(&call.values());
        }
        self.later(Task::Unmodelled(on.clone(), Rc::new(call.clone())))
    }

    pub(super) fn unmodelled_result(&mut self, on: &Value<'p>, call: &Invocation<'p>) -> Value<'p> {
        // A matcher such as `anyList()` sets up a mock, and names no keys.
        if matches!(on, Value::External(..))
            && crate::base::words(&call.name).next().is_some_and(|word| word == "any")
            && self.source_of_frame().is_some_and(|file| file.is_test())
        {
            return self.unknown();
        }
        let (owner, inputs) = (self.as_term(on), [vec![on.clone()], call.values()].concat());
        let source = match (on, owner.hole.source) {
            (Value::External(..), _) if !crate::base::has_word(&owner.hole.name, &["settings", "config"]) => {
                Source::Computed
            }
            (_, Source::Input) if inputs.len() > 1 => Source::Computed,
            (_, Source::Wildcard) => Source::Reply,
            (_, source) => source,
        };
        let is_plain = owner.hole.name.is_empty()
            || owner.hole.name == call.name
            || !matches!(on, Value::Term(_) | Value::Object(_));
        let name = if is_plain { format!("{}()", call.name) } else { format!("{}.{}()", owner.hole.name, call.name) };
        if matches!(on, Value::Text(_)) {
            return crate::analysis::value::Term {
                is_unknown: true,
                ..self.derive(&call.name, &name, source, &inputs)
            }
            .into();
        }
        self.computed(&name, source, &inputs)
    }
}

/// `a` or `a.b`, which is how the language's table names functions.
fn dotted_name(callee: &Expr) -> Option<Name> {
    match &callee.kind {
        ExprKind::Name(name) => Some(name.clone()),
        ExprKind::Attr(owner, name) if let ExprKind::Name(owner) = &owner.kind => {
            Some(smol_str::format_smolstr!("{owner}.{name}"))
        }
        _ => None,
    }
}
