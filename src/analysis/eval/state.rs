//! The state that other code left: what other functions write to a field or global.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::Task;
use super::classes::Member;
use crate::analysis::limits;
use crate::analysis::machine::{Duty, Machine};
use crate::analysis::spellings::has_offset_in;
use crate::analysis::value::{ClassRef, Closure, Item, Moment, Scope, Term, Value};
use crate::base::{Name, has_word, last_segment};
use crate::ir::{Class, Function, Module, Role, SiteKind};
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

impl<'p> Machine<'p> {
    pub(super) fn elsewhere<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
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
            .likely_sites(module.top.span.file, name, SiteKind::Write)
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
        let is_reassigned = || {
            let writes = self.survey.likely_sites(class.class.span.file, name, SiteKind::Write);
            let mut others = class.class.methods.iter().filter(|method| method.role != Role::Constructor);
            !writes.is_empty() && others.any(|method| has_offset_in(writes, method.span))
        };
        let is_constant = !name.contains(char::is_lowercase) && !self.is_empty_collection(&initial) && !is_reassigned();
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
