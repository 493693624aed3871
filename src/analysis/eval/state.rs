//! The state that other code left: what constructions pass, and what other functions write to a field or global.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::Task;
use super::classes::{Member, methods_in};
use crate::analysis::limits;
use crate::analysis::machine::{Duty, Machine};
use crate::analysis::spellings::has_offset_in;
use crate::analysis::value::{ClassRef, Closure, Invocation, Item, Moment, Scope, Term, Value};
use crate::base::{Name, Span, has_word, last_segment};
use crate::ir::{Class, Function, Module, Param, ParamKind, Role, SiteKind};
use crate::keys::Source;
use crate::model::Sort;

/// Other functions run later than any time that the evaluated code reads at, so their writes stay out of its sight.
const ELSEWHERE: u32 = 1 << 30;

/// A field or global, and the functions that may have changed it.
#[derive(Clone)]
pub(in crate::analysis) struct Writes<'p> {
    owner: Value<'p>,
    name: Name,
    /// The term that stands for it where nothing is found.
    own: Value<'p>,
    pub(super) initial: Value<'p>,
    functions: Vec<Rc<Closure<'p>>>,
}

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

    fn elsewhere<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        self.work.state_depth += 1;
        self.work.elsewhere_ends = self.work.steps + limits::WRITER_STEPS;
        // Only what it stores is wanted, and that waits until it is needed.
        let result =
            self.timelessly(|m| m.at_moment(Moment { time: ELSEWHERE, ..Moment::default() }, |m| m.glancing(work)));
        self.work.state_depth -= 1;
        result
    }

    pub(super) fn note_assignment(&mut self, name: &Name, value: &Value<'p>) {
        if let Some((_, values)) = self.work.assigned.as_mut().filter(|(wanted, _)| wanted == name) {
            values.push(value.clone());
        }
    }

    pub(super) fn with_global_writes(&mut self, module: &'p Module, name: &Name, defined: Value<'p>) -> Value<'p> {
        if matches!(defined, Value::Function(_) | Value::Class(_))
            || matches!(self.task_of(&defined), Some(Task::Import(_)))
        {
            return defined;
        }
        let Some(file) = self.program.workspace().get(module.top.span.file) else { return defined };
        let is_declared_global = self
            .survey
            .offsets_of(module.top.span.file, name)
            .iter()
            .any(|at| file.line_up_to(*at as u32).trim_start().starts_with("global "));
        let is_empty = matches!(defined, Value::Null) || self.is_empty_collection(&defined);
        if !is_declared_global && !is_empty {
            return defined;
        }
        let survey = self.survey;
        let units = survey.units(module.top.span.file).iter().filter(|unit| !std::ptr::eq(unit.function, &module.top));
        let functions = units
            .filter(|unit| survey.has_word_in(unit.function.span, name))
            .map(|unit| self.closure_of(unit, None))
            .collect();
        self.with_writes(&Value::Module(module.top.span.file), functions, name, defined)
    }

    pub(super) fn with_member_writes(
        &mut self,
        owner: &Value<'p>,
        class: &Rc<ClassRef<'p>>,
        name: &Name,
        initial: Value<'p>,
    ) -> Value<'p> {
        let is_object = matches!(owner, Value::Object(_));
        let is_exact = matches!(owner, Value::Object(object) if self.heap.objects[*object].is_exact);
        let is_constant = !name.contains(char::is_lowercase) && !self.is_empty_collection(&initial);
        let initial = if is_placeholder(name, &initial) && !is_constant { Value::Null } else { initial };
        if (is_exact || is_constant) && !matches!(initial, Value::Null) {
            return initial;
        }
        let declared = self.field_named(class, name).and_then(|(_, field)| field.ty.as_ref());
        let is_number = declared.is_some_and(|ty| self.tables().standard.sort(&ty.name) == Some(Sort::Number));
        let may_be_client = declared.is_none_or(|ty| self.tables().type_names.contains(last_segment(&ty.name)));
        let mut methods =
            if is_object && !is_exact && may_be_client { self.cluster_writers(class, name) } else { Vec::new() };
        for declarer in self.ancestors(class) {
            let mentioning = self.mentioning(declarer.class, name);
            let others = mentioning.filter(|method| !is_object || method.role != Role::Constructor);
            methods.extend(others.map(|method| (declarer.clone(), method)));
        }
        let this = |method: &Function| {
            Some(owner.clone())
                .filter(|_| is_object == matches!(method.role, Role::Method | Role::Property | Role::Constructor))
        };
        let functions = methods
            .into_iter()
            .map(|(declarer, method)| Closure::new(method, Scope { this: this(method), ..declarer.inside(None) }))
            .collect();
        let value = self.with_writes(owner, functions, name, initial);
        // Whatever its writers store in a number, it is still a number.
        if is_number && matches!(self.task_of(&value), Some(Task::Writes(_))) {
            self.part_of(owner, name).into()
        } else {
            value
        }
    }

    /// On a cluster, the object is of the subclass for clusters, which may store a client of its own.
    fn cluster_writers(&mut self, class: &Rc<ClassRef<'p>>, name: &Name) -> Vec<Member<'p, Function>> {
        let survey = self.survey;
        let may_write =
            |file| survey.knows_of_clusters(file) && !survey.likely_sites(file, name, SiteKind::Write).is_empty();
        let mut subclasses = self.subclasses(class, may_write);
        subclasses.retain(|subclass| has_word(&subclass.class.name, &["cluster"]));
        subclasses.iter().flat_map(|own| self.mentioning(own.class, name).map(|method| (own.clone(), method))).collect()
    }

    fn is_empty_collection(&self, value: &Value<'p>) -> bool {
        match value {
            Value::List(list) => self.heap.lists[*list].items.is_empty(),
            Value::Map(map) => self.heap.maps[*map].entries.is_empty(),
            _ => false,
        }
    }

    fn with_writes(
        &mut self,
        owner: &Value<'p>,
        mentioning: Vec<Rc<Closure<'p>>>,
        name: &Name,
        initial: Value<'p>,
    ) -> Value<'p> {
        let own: Value<'p> = self.part_of(owner, name).into();
        // The text is asked first, since the sites of a function are known only once it is parsed.
        let (survey, program) = (self.survey, self.program);
        let may_have_site = |closure: &Rc<Closure<'p>>, kind| {
            has_offset_in(survey.likely_sites(closure.function.span.file, name, kind), closure.function.span)
        };
        let with_site = |kind| {
            let has_it = |closure: &&Rc<Closure<'p>>| {
                // A generated setter has no text.
                closure.function.span.len() == 0 && kind == SiteKind::Write
                    || may_have_site(closure, kind)
                        && program.sites(closure.function).iter().any(|site| site.kind == kind && site.name == *name)
            };
            mentioning.iter().filter(has_it).cloned().collect::<Vec<_>>()
        };
        let writers = with_site(SiteKind::Write);
        let is_touched = || mentioning.iter().any(|closure| may_have_site(closure, SiteKind::Touch));
        let may_change = matches!(initial, Value::Lazy(_)) && (!writers.is_empty() || is_touched());
        let initial = if may_change { self.glancing(|m| m.force_if_cheap(&initial)) } else { initial };
        let users = if let Value::List(_) = initial { with_site(SiteKind::Touch) } else { Vec::new() };
        let is_unset = matches!(initial, Value::Null);
        match initial {
            Value::Bool(_) | Value::Int(_) if !writers.is_empty() => return own,
            Value::Map(_) if self.is_empty_collection(&initial) => {
                return crate::analysis::value::Term { sort: Sort::Map, ..self.as_term(&own) }.into();
            }
            Value::List(_) if users.is_empty() => return self.with_additions(&[], initial, own),
            Value::List(_) => {}
            _ if writers.is_empty() => return if is_unset { own } else { initial },
            _ => {}
        }
        let functions = if let Value::List(_) = initial { users } else { writers };
        self.later(Task::Writes(Writes { own, name: name.clone(), owner: owner.clone(), initial, functions }))
    }

    pub(super) fn run_writers(&mut self, writes: &Writes<'p>) -> Value<'p> {
        let Writes { own, name, owner, initial, functions: writers } = writes.clone();
        let (root, is_unset) = (self.chain[0].function, matches!(initial, Value::Null));
        match initial {
            _ if self.cuts_short() => return self.left_out(&[own]),
            Value::List(_) => return self.with_additions(&writers, initial, own),
            _ if self.work.state_depth >= limits::STATE_DEPTH => return if is_unset { own } else { initial },
            _ => {}
        }
        let starts = self.present_alternatives(&initial);
        // Code that can make a cluster client is taken to do so, whatever else it may store.
        if starts.iter().any(|(_, start)| self.is_cluster_client(start) && self.plain_kind(start).is_some()) {
            return initial;
        }
        // A setter that the constructor fed an input has shown all that it can store.
        let shapes = self.shapes_of(&initial);
        let is_open = shapes.as_ref().is_some_and(|shapes| shapes.contains([None].as_slice()));
        let setter = match owner {
            Value::Object(object) if is_open => self.known.setters.get(&(object, name.clone())).copied(),
            _ => None,
        };
        let writers: Vec<_> = writers.into_iter().filter(|writer| Some(writer.function.span) != setter).collect();
        let outer = self.work.assigned.replace((name.clone(), Vec::new()));
        // What the evaluated function itself writes comes later than this state, unless it is all there is.
        for writer in
            writers.iter().filter(|writer| is_unset || !std::ptr::eq(writer.function, root)).take(limits::VARIANTS)
        {
            self.elsewhere(|m| m.run_with_holes(writer, Duty::Value));
        }
        let (_, written) = std::mem::replace(&mut self.work.assigned, outer).unwrap_or_default();
        // A write that builds the same text from other inputs, as a rename does, adds nothing.
        let written: Vec<_> = written
            .into_iter()
            .filter(|value| {
                !shapes.as_ref().is_some_and(|all| self.shapes_of(value).is_some_and(|own| own.is_subset(all)))
            })
            .collect();
        let mut written: Vec<_> = written.into_iter().map(|value| self.held_by(value, &own)).collect();
        for value in written.iter_mut().filter(|value| is_unset && matches!(value, Value::Choice(_) | Value::Text(_))) {
            *value = self.without_placeholder(&name, value);
        }
        let values = std::iter::once(initial)
            .chain(written)
            .filter(|value| !matches!(value, Value::Null))
            .take(limits::VARIANTS)
            .collect();
        let identity = self.identity(&owner);
        self.one_of((identity, "writer"), values).unwrap_or(own)
    }

    fn without_placeholder(&mut self, name: &str, value: &Value<'p>) -> Value<'p> {
        match self.peek(value) {
            Value::Choice(choice) => {
                let super::Choice { yes, no, .. } = self.heap.choices[choice].clone();
                match (is_placeholder(name, &yes), is_placeholder(name, &no)) {
                    (true, false) => no,
                    (false, true) => yes,
                    _ => value.clone(),
                }
            }
            plain if is_placeholder(name, &plain) => Value::Null,
            _ => value.clone(),
        }
    }

    /// What a writer stored, for one of many objects: each of them was given its own inputs.
    fn held_by(&mut self, value: Value<'p>, own: &Value<'p>) -> Value<'p> {
        let varies = |m: &Self, term: &Term<'p>| m.gap(term.hole.id).is_some_and(|gap| !gap.varies_over.is_empty());
        if !matches!(own, Value::Term(term) if varies(self, term)) {
            return value;
        }
        let for_it = |m: &mut Self, term: Term<'p>| match term.hole.source {
            source if source == Source::Setting || varies(m, &term) => term,
            source => Term {
                hole: m.derive("held", &term.hole.name, source, &[term.clone().into(), own.clone()]).hole,
                ..term
            },
        };
        self.each_way(&value, |m, value| match value {
            Value::Text(text) => Value::Text(m.with_holes(&text, for_it)),
            Value::Term(term) => for_it(m, (*term).clone()).into(),
            other => other,
        })
    }

    fn shapes_of(&mut self, value: &Value<'p>) -> Option<BTreeSet<Vec<Option<u8>>>> {
        let shape = |(_, value): (_, Value<'p>)| match value {
            Value::Text(text) => Some(text.skeleton()),
            Value::Term(term) => Some(term.text(None).skeleton()),
            _ => None,
        };
        self.present_alternatives(value).into_iter().map(shape).collect()
    }

    /// An initialiser is evaluated to see whether it is a collection, which takes no search.
    fn force_if_cheap(&mut self, value: &Value<'p>) -> Value<'p> {
        let Some(Task::Evaluate(_)) = self.task_of(value) else { return value.clone() };
        match self.force(value) {
            plain @ (Value::Null | Value::Bool(_) | Value::Int(_) | Value::List(_) | Value::Map(_)) => plain,
            _ => value.clone(),
        }
    }

    /// A list holds any number of whatever its users add.
    fn with_additions(&mut self, users: &[Rc<Closure<'p>>], list: Value<'p>, own: Value<'p>) -> Value<'p> {
        let (program, standard) = (self.program, &self.tables().standard);
        let adds = |user: &&Rc<Closure<'p>>| {
            program
                .sites(user.function)
                .iter()
                .any(|site| standard.method(&site.name).is_some_and(|builtin| builtin.mutates()))
        };
        let room = if self.work.state_depth < limits::STATE_DEPTH { limits::VARIANTS } else { 0 };
        let outer = self.work.assigned.take();
        for user in users.iter().filter(adds).take(room) {
            let call = Item { turns: vec![self.new_turn()], ..Item::default() };
            self.elsewhere(|m| m.on_item(&call, |m| m.run_with_holes(user, Duty::Value)));
        }
        self.work.assigned = outer;
        if self.is_empty_collection(&list) { self.chained(&[own.at(Default::default())]) } else { list }
    }

    fn mentioning(&self, class: &'p Class, name: &Name) -> impl Iterator<Item = &'p Function> {
        let (program, offsets) = (self.program, self.survey.offsets_of(class.span.file, name));
        let methods = if has_offset_in(offsets, class.span) { &class.methods[..] } else { &[] };
        methods.iter().filter(move |method| {
            let is_generated = method.span.len() == 0 && method.role == Role::Method;
            has_offset_in(offsets, method.span)
                || is_generated && program.body(method).params.iter().any(|param| param.name == *name)
        })
    }
}

/// An empty name stands for one that is yet to be given, as null does. An empty prefix is meant.
fn is_placeholder(field: &str, value: &Value<'_>) -> bool {
    matches!(value, Value::Text(text) if text.len() == 0) && !has_word(field, &["prefix", "suffix", "namespace"])
}
