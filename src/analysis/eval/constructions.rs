//! Objects that were not seen being made: their constructors, and what the project's constructions pass to them.

use std::rc::Rc;

use super::Task;
use super::classes::methods_in;
use crate::analysis::limits;
use crate::analysis::machine::{Duty, Machine};
use crate::analysis::value::{ClassRef, Closure, Invocation, Value};
use crate::base::Span;
use crate::ir::{Function, Param, ParamKind, Role};
use crate::model::Sort;

/// What the constructions of a class are asked about a parameter. The answer depends on nothing else.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::analysis) struct Question {
    class: Span,
    index: usize,
    is_the_only_one: bool,
    holds_text: bool,
    /// The kind of client that its type already shows.
    client: Option<u64>,
    depth: usize,
}

impl<'p> Machine<'p> {
    /// Runs the constructor of an object that was not seen being made.
    pub(super) fn construct_unseen(&mut self, object: usize) {
        if std::mem::replace(&mut self.heap.objects[object].is_constructed, true) {
            return;
        }
        let (this, class) = (Value::Object(object), self.heap.objects[object].class.clone());
        let owners = self.ancestors(&class);
        self.initialise_fields(object);
        let constructors = methods_in(&owners, |method| method.role == Role::Constructor);
        let nearest = constructors.iter().filter(|(owner, _)| owner.is(&constructors[0].0));
        // The others usually pass their defaults to the one that takes the most. A copy says nothing, and leads to another.
        let rank = |method: &'p Function| match &self.program.body(method).params[..] {
            [Param { ty: Some(ty), .. }]
                if ty.name.len() <= 2 || owners.iter().any(|owner| owner.class.name == ty.name) =>
            {
                None
            }
            params => Some(params.len()),
        };
        let Some((owner, constructor)) = nearest.rev().max_by_key(|(_, method)| rank(method)) else {
            return self.fill_unseen_record(object, &owners);
        };
        let closure = Closure::new(constructor, owner.inside(Some(this.clone())));
        let frame = self.quiet_frame(closure.scope.clone());
        let mut call = Invocation::new(&constructor.name, constructor.span, []);
        for (index, param) in
            self.program.body(constructor).params.iter().enumerate().filter(|(_, param)| param.kind == ParamKind::One)
        {
            let term = self.part_of(&this, &param.name);
            self.known.gaps[term.hole.id as usize].is_given = true;
            let own = self.in_frame(frame, |m| m.later(Task::Input(term, param)));
            let value = self.later(Task::Constructed(class.clone(), closure.clone(), index, own));
            call.keywords.push((param.name.clone(), value.at(constructor.span)));
        }
        let rest = self.part_of(&this, &"arguments".into());
        call.items = if self.program.body(constructor).params.iter().any(|param| param.kind != ParamKind::One) {
            self.items(&rest.into())
        } else {
            Vec::new()
        };
        self.in_frame(frame, |m| m.invoke(&closure, &call));
    }

    fn fill_unseen_record(&mut self, object: usize, owners: &[Rc<ClassRef<'p>>]) {
        let this = Value::Object(object);
        for field in owners
            .iter()
            .filter(|owner| owner.class.is_record)
            .flat_map(|owner| &owner.class.fields)
            .filter(|field| !field.is_static)
        {
            let (term, default) =
                (self.part_of(&this, &field.name), self.written_field(&this, &field.name).unwrap_or_default());
            let value = self.with_default(term, &default);
            self.write_field(object, &field.name, value);
        }
        self.finish_record(object, Default::default());
    }

    /// What the project passes for a constructor's parameter, or `own` where that says nothing.
    pub(super) fn constructed_with(
        &mut self,
        class: &Rc<ClassRef<'p>>,
        constructor: &Closure<'p>,
        index: usize,
        own: &Value<'p>,
    ) -> Value<'p> {
        let own = self.force(own);

        let is_settled = match &own {
            Value::Term(term) => !term.hole.source.may_hold_braces(),
            Value::Handle(_) => !self.is_cluster_client(&own) || self.model.deployment.client != Default::default(),
            _ => matches!(own, Value::Object(_)),
        };
        // The object may be one of many, and equal arguments would make two of them one.
        let is_the_only_one = matches!(&constructor.scope.this, Some(Value::Object(object)) if self.heap.objects[*object].term.hole.name.is_empty());
        let holds_text = matches!(own, Value::Text(_) | Value::Term(_));
        let is_typed = !matches!(&own, Value::Term(term) if term.sort == Sort::Any && term.declared.is_none());
        if is_settled
            || self.work.state_depth >= limits::STATE_DEPTH
            || is_typed && self.survey.is_general_purpose(class.scope.file(), &class.class.name)
            || self.cuts_short()
        {
            return own;
        }
        let question = Question {
            class: class.class.span,
            index,
            is_the_only_one,
            holds_text,
            client: self.plain_kind(&own),
            depth: self.work.state_depth,
        };
        let function = constructor.function;
        // Most constructions say nothing, and every method of the class would find that out anew.
        let is_worth_asking = class.scope.parent.is_some()
            || self.work.is_aside
            || self.survey.remembered(question, || {
                Machine::aside(self.survey, class.scope.module, question.depth)
                    .passed_values(class, function, question)
                    .iter()
                    .any(Option::is_some)
            });
        let values = if is_worth_asking { self.passed_values(class, function, question) } else { Vec::new() };
        if values.iter().all(Option::is_none) {
            return own;
        }
        let values = values.into_iter().map(|value| value.unwrap_or_else(|| own.clone())).collect();
        self.one_of(class.class.span, values).unwrap_or(own)
    }

    /// For each construction, its argument if that says more than the parameter itself does.
    fn passed_values(
        &mut self,
        class: &Rc<ClassRef<'p>>,
        constructor: &'p Function,
        question: Question,
    ) -> Vec<Option<Value<'p>>> {
        let Question { index, is_the_only_one, holds_text, client, .. } = question;
        let param = &self.program.body(constructor).params[index];
        let mut values = Vec::new();
        for call in self.constructions(class).iter() {
            let takes_it = !class.class.overloads || call.items.len() == self.program.body(constructor).params.len();
            let passed =
                call.keyword(&param.name).or(call.items.get(index).filter(|_| takes_it)).map(|item| item.value.clone());
            let says_more = |m: &mut Self, value: &Value<'p>| {
                m.present_alternatives(value).iter().any(|(_, value)| match value {
                    Value::Text(text) => is_the_only_one || text.has_byte(b'{'),
                    Value::Handle(handle) => {
                        !m.heap.handles[*handle].is_guessed() && (client.is_none() || m.plain_kind(value) != client)
                    }
                    Value::Object(_) | Value::Function(_) | Value::List(_) => holds_text,
                    Value::Term(term) => {
                        is_the_only_one && (term.script.is_some() || term.hole.source == crate::keys::Source::Setting)
                    }
                    _ => false,
                })
            };
            values.push(passed.filter(|value| says_more(self, value)));
        }
        values
    }

    /// The arguments of a few of the class's constructions: those that spell a brace first.
    fn constructions(&mut self, class: &Rc<ClassRef<'p>>) -> Rc<[Invocation<'p>]> {
        if let Some(known) = self.known.constructions.get(&class.class.span) {
            return known.clone();
        }
        self.known.constructions.insert(class.class.span, Rc::default());
        let outer = self.work.constructed.replace((class.clone(), Vec::new()));
        for unit in self.survey.constructors_of(class.scope.file(), &class.class.name) {
            let closure = self.closure_of(unit, None);
            self.elsewhere(|m| m.run_with_holes(&closure, Duty::Construct));
        }
        let (_, calls) = std::mem::replace(&mut self.work.constructed, outer).unwrap_or((class.clone(), Vec::new()));
        let calls: Rc<[_]> = calls.into_iter().take(limits::VARIANTS).collect();
        self.known.constructions.insert(class.class.span, calls.clone());
        calls
    }
}
