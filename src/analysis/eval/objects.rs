//! Objects: making them, and reading and writing their fields.

use std::rc::Rc;

use super::Task;
use super::classes::methods_in;
use crate::analysis::limits;
use crate::analysis::machine::{Machine, push};
use crate::analysis::value::{ClassRef, Closure, Declared, Invocation, Object, Term, Value, Variable};
use crate::base::{Name, Span, has_word, last_segment};
use crate::ir::{Expr, ExprKind, Field, Role};
use crate::keys::Source;

/// The field in which an enum constant keeps its name.
const MEMBER_NAME: &str = "(name)";
const SETTINGS: &[&str] = &["settings", "config", "conf", "cfg", "environ", "env", "options", "properties"];

impl<'p> Machine<'p> {
    fn new_object(&mut self, class: &Rc<ClassRef<'p>>, term: Term<'p>, is_exact: bool) -> usize {
        let term = Rc::new(if class.class.is_enum { term.with_source(Source::Label) } else { term });
        let (fields, settled) = Default::default();
        push(
            &mut self.heap.objects,
            Object {
                class: class.clone(),
                term,
                is_exact,
                is_constructed: is_exact,
                construction: None,
                fields,
                settled,
            },
        )
    }

    /// The term, as an object of the class or of a subclass.
    pub(in crate::analysis) fn instance(&mut self, class: &Rc<ClassRef<'p>>, term: &Term<'p>) -> Value<'p> {
        let key = (term.hole.id, std::ptr::from_ref(class.class).addr());
        if !self.known.instances.contains_key(&key) {
            let object = self.new_object(class, term.clone(), false);
            self.known.instances.insert(key, Value::Object(object));
        }
        self.known.instances[&key].clone()
    }

    /// The object that a method is called on, when no caller is known.
    pub(in crate::analysis) fn some_instance(&mut self, class: &Rc<ClassRef<'p>>) -> Value<'p> {
        let term = self.derive(class.class.span, "", Source::Input, &[]);
        self.instance(class, &term)
    }

    pub(super) fn construct(&mut self, class: &Rc<ClassRef<'p>>, call: &Invocation<'p>) -> Value<'p> {
        if let Some((wanted, calls)) = &mut self.work.constructed
            && wanted.is(class)
        {
            calls.push(call.clone());
        }
        let is_text =
            |base: &crate::ir::Type| self.tables().standard.sort(&base.name) == Some(crate::model::Sort::Text);
        if call.items.len() == 1
            && !class.class.is_enum
            && !class.class.overloads
            && class.class.bases.iter().any(is_text)
        {
            let makes_its_own = class.class.methods.iter().any(|method| method.name.starts_with("__new"));
            return if makes_its_own { self.unknown() } else { call.value(0) };
        }
        let term = self.fresh(&class.class.name, Source::Input);
        let object = self.new_object(class, term, true);
        if self.construction_can_wait(class, call) {
            self.heap.objects[object].construction = Some(Box::new((call.clone(), self.now.clone())));
        } else {
            self.initialise(object, call);
        }
        Value::Object(object)
    }

    /// Whether the constructor can change nothing but its own object.
    fn construction_can_wait(&self, class: &ClassRef<'p>, call: &Invocation<'p>) -> bool {
        let is_inert = |value: &Value<'p>| {
            let value = self.peek(value);
            !value.is_mutable() && !value.is_callback() && !self.holds_transaction(&value) && !self.spells_brace(&value)
        };
        class.scope.parent.is_none()
            && self.next_in_chain().is_none_or(|next| next.function.role != Role::Constructor)
            && !self.connection_is_in_transaction()
            && call.values().iter().all(is_inert)
    }

    /// Runs a constructor that waited, at the moment when it was called.
    pub(in crate::analysis) fn finish_construction(&mut self, object: usize) {
        let Some(waiting) = self.heap.objects[object].construction.take() else { return };
        let (call, moment) = *waiting;
        let frame = self.quiet_frame(self.heap.objects[object].class.scope.clone());
        self.timelessly(|m| m.at_moment(moment, |m| m.in_frame(frame, |m| m.initialise(object, &call))));
    }

    fn initialise(&mut self, object: usize, call: &Invocation<'p>) {
        self.initialise_fields(object);
        let owners = self.ancestors(&self.heap.objects[object].class.clone());
        self.run_constructor(&owners, object, call);
    }

    pub(super) fn initialise_fields(&mut self, object: usize) {
        for owner in self.ancestors(&self.heap.objects[object].class.clone()).iter().rev() {
            let frame = self.quiet_frame(owner.inside(Some(Value::Object(object))));
            for field in owner.class.fields.iter().filter(|field| !field.is_static) {
                let Some(initial) = &field.value else { continue };
                let value = self.in_frame(frame, |m| m.later(Task::Evaluate(initial)));
                self.write_field(object, &field.name, value);
            }
        }
    }

    /// Runs the constructor of the first of `owners` that has one.
    pub(super) fn run_constructor(&mut self, owners: &[Rc<ClassRef<'p>>], object: usize, call: &Invocation<'p>) {
        let has_one = |owner: &&Rc<ClassRef<'p>>| {
            owner.class.is_record || owner.class.methods.iter().any(|method| method.role == Role::Constructor)
        };
        let Some(owner) = owners.iter().find(has_one) else { return };
        let constructors = methods_in(std::slice::from_ref(owner), |method| method.role == Role::Constructor);
        match self.overload(constructors, call) {
            Some((owner, constructor)) => {
                let closure = Closure::new(constructor, owner.inside(Some(Value::Object(object))));
                self.invoke(&closure, &Invocation { may_wait: false, ..call.clone() });
            }
            None => {
                let fields = owners.iter().rev().flat_map(|owner| &owner.class.fields).filter(|field| !field.is_static);
                let named = fields
                    .map(|field| &field.name)
                    .zip(&call.items)
                    .chain(call.keywords.iter().map(|(name, item)| (name, item)));
                named.for_each(|(name, item)| self.write_field(object, name, item.value.clone()));
                self.finish_record(object, call.span);
            }
        }
    }

    pub(super) fn finish_record(&mut self, object: usize, span: Span) {
        let class = self.heap.objects[object].class.clone();
        for name in self.tables().standard.after_fields.iter() {
            if let Some((owner, method)) = self.methods_named(&class, name).into_iter().next() {
                self.invoke(
                    &Closure::new(method, owner.inside(Some(Value::Object(object)))),
                    &Invocation::new(name, span, []),
                );
            }
        }
    }

    pub(super) fn is_constructing(&self) -> bool {
        self.work.running.last().is_some_and(|function| function.role == Role::Constructor)
    }

    pub(super) fn enum_member(&mut self, owner: &Value<'p>, name: &Value<'p>, value: Option<&Value<'p>>) -> Value<'p> {
        let object = match self.force(owner) {
            Value::Object(object) => object,
            Value::Class(class) => {
                let term = self.derive(class.class.span, &class.class.name, Source::Label, std::slice::from_ref(name));
                let object = self.new_object(&class, term, true);
                self.write_field(object, &"name".into(), name.clone());
                self.write_field(object, &"value".into(), value.cloned().unwrap_or_default());
                object
            }
            other => return other,
        };
        self.write_field(object, &MEMBER_NAME.into(), name.clone());
        Value::Object(object)
    }

    pub(in crate::analysis) fn member_name(&self, object: usize) -> Option<Value<'p>> {
        self.written_field(&Value::Object(object), MEMBER_NAME)
    }

    /// A field that the running code has set. Any other needs work to find.
    pub(in crate::analysis) fn written_field(&self, owner: &Value<'p>, name: &str) -> Option<Value<'p>> {
        let Value::Object(object) = self.peek(owner) else { return None };
        let object = &self.heap.objects[object];
        let (time, variable) = object.fields.get(name)?.iter().rfind(|(time, _)| *time <= self.now.time)?;
        // What a constructor left is only the start of what the field can be by now.
        let is_current = *time > 0 || self.now.time == 0 || object.is_exact;
        Some(self.peek(&variable.value))
            .filter(|value| is_current && !(object.is_exact && matches!(value, Value::Null) && !self.is_constructing()))
    }

    pub(super) fn write_field(&mut self, object: usize, name: &Name, value: Value<'p>) {
        self.finish_construction(object);
        // Work that waited runs at the time when it was put off, and must not move the clock.
        self.now.time += u32::from(self.work.value_depth == 0);
        let time = self.now.time;
        let history = self.heap.objects[object].fields.entry(name.clone()).or_default();
        let place = history.partition_point(|(written, _)| *written <= time);
        let mut old = place
            .checked_sub(1)
            .map(|last| history[last].clone())
            .filter(|(written, _)| *written > 0 || time == 0)
            .map(|(_, old)| old);
        if old.is_none() && time > 0 && !self.now.path.is_empty() && !self.is_constructing() {
            let before = crate::analysis::value::Moment { time: time - 1, ..Default::default() };
            let value =
                self.at_moment(before, |m| m.later(Task::Attr(Value::Object(object), name.clone(), Span::default())));
            old = Some(Variable { value, ..Variable::default() });
        }
        let variable = self.overwritten(old, value);
        self.heap.objects[object].fields.entry(name.clone()).or_default().insert(place, (time, variable));
    }

    pub(super) fn assign_attribute(&mut self, owner: &Value<'p>, name: &Name, value: Value<'p>) {
        let is_own = match (self.peek(owner), &self.here().scope.this) {
            (Value::Object(object), Some(Value::Object(this))) => object == *this,
            (other, _) => !matches!(self.task_of(&other), Some(Task::Call(_) | Task::Input(..) | Task::Element(..))),
        };
        if is_own {
            self.note_assignment(name, &value);
        }
        let is_local = matches!(self.task_of(owner), Some(Task::Call(call)) if call.looks_like_construction())
            || matches!(self.task_of(owner), Some(Task::Input(..)))
            || self.work.value_depth > 0 && !self.work.is_glancing;
        match if is_local { self.force(owner) } else { self.peek(owner) } {
            Value::Object(object) => {
                let class = self.heap.objects[object].class.clone();
                match self
                    .field_named(&class, name)
                    .filter(|(_, field)| field.is_static && class.class.members_in_scope)
                {
                    Some((owner, _)) => self.assign_attribute(&Value::Class(owner), name, value),
                    // The function that is run for its writes reads each field as every other does.
                    None if self.work.assigned.is_some()
                        && !self.heap.objects[object].is_exact
                        && !self.is_constructing() => {}
                    None => {
                        if let [.., caller, setter] = self.work.running[..]
                            && caller.role == Role::Constructor
                        {
                            self.known.setters.insert((object, name.clone()), setter.span);
                        }
                        self.write_field(object, name, value);
                    }
                }
            }
            // Other code may write it too, which the first read looks into.
            Value::Class(class) if self.work.state_depth == 0 && self.now.path.is_empty() => {
                self.known
                    .statics
                    .insert((class.class.span, name.clone()), Some(Variable { value, ..Variable::default() }));
            }
            owner @ (Value::Term(_) | Value::Handle(_)) => {
                let place = self.derive(name, name, Source::Input, &[owner]);
                self.known.instances.insert((place.hole.id, 0), value);
            }
            _ => {}
        }
    }

    pub(in crate::analysis) fn attribute(&mut self, owner: Value<'p>, name: &Name, span: Span) -> Value<'p> {
        match &owner {
            Value::Object(object) => self.field(*object, name, span),
            Value::Class(class) => self.class_attribute(class, name),
            Value::Module(file) => self.module_attribute(*file, name),
            Value::External(path, is_imported) => self.external_attribute(path, *is_imported, name),
            Value::Handle(handle) if let Some(value) = self.handle_attribute(*handle, name, span) => value,
            Value::Lazy(_) | Value::Choice(_) => self.each_way(&owner, |m, owner| m.attribute(owner, name, span)),
            Value::List(_) if name == "length" => self.length(&owner),
            Value::List(_) | Value::Text(_) | Value::Buffer(_) | Value::Map(_)
                if self.tables().standard.method(name).is_some() =>
            {
                Value::Method(Rc::new((owner, name.clone())))
            }
            Value::Map(map) => {
                self.lookup(*map, &Value::Text(crate::keys::Template::derived(name.as_bytes(), span)), None)
            }
            _ => {
                let term = self.part_of(&owner, name);
                self.known.instances.get(&(term.hole.id, 0)).cloned().unwrap_or_else(|| term.into())
            }
        }
    }

    /// A named part of a value that is not known.
    pub(in crate::analysis) fn part_of(&mut self, owner: &Value<'p>, name: &Name) -> Term<'p> {
        let whole = self.as_term(owner);
        let source = match whole.hole.source {
            _ if has_word(&whole.hole.name, SETTINGS) => Source::Setting,
            source @ (Source::Setting | Source::Reply | Source::Label | Source::Token) => source,
            _ => Source::Input,
        };
        let label = if whole.hole.name.is_empty() { name.to_string() } else { format!("{}.{name}", whole.hole.name) };
        self.derive(name, &label, source, std::slice::from_ref(owner))
    }

    /// Any value, by its identity alone.
    pub(in crate::analysis) fn as_term(&mut self, value: &Value<'p>) -> Term<'p> {
        let inputs = std::slice::from_ref(value);
        match value {
            Value::Term(term) => (**term).clone(),
            Value::Object(object) => (*self.heap.objects[*object].term).clone(),
            Value::Handle(handle) => (*self.heap.handles[*handle].term).clone(),
            Value::External(path, is_imported) => self.derive(
                "name",
                last_segment(path),
                if *is_imported { Source::Setting } else { Source::Input },
                inputs,
            ),
            Value::Class(class) => self.derive("name", &class.class.name, Source::Input, inputs),
            _ => self.derive("value", "value", Source::Input, inputs),
        }
    }

    fn field(&mut self, object: usize, name: &Name, span: Span) -> Value<'p> {
        self.finish_construction(object);
        let (this, class) = (Value::Object(object), self.heap.objects[object].class.clone());
        let declared = self.field_named(&class, name);
        let value = match self.written_field(&this, name) {
            Some(value) => value,
            None => {
                let methods = if class.class.overloads { Vec::new() } else { self.methods_named(&class, name) };
                let is_hidden = declared
                    .as_ref()
                    .zip(methods.first())
                    .is_some_and(|(field, method)| !method.0.is(&field.0) && self.inherits(&field.0, &method.0));
                match methods.first().filter(|_| !is_hidden) {
                    Some((_, method)) if method.role == Role::Property => {
                        return self.call_on_object(object, &Invocation::new(name, span, []));
                    }
                    Some(_) => return Value::Method(Rc::new((this, name.clone()))),
                    None if declared.is_none()
                        && let Some(inner) = self.class_named(&class, name) =>
                    {
                        return inner;
                    }
                    None => self.settled_field(object, name),
                }
            }
        };
        let Some((owner, ty)) = declared.and_then(|(owner, field)| Some((owner, field.ty.as_ref()?))) else {
            return value;
        };
        let frame = self.quiet_frame(owner.inside(None));
        self.typed(value, Some(Declared { ty, frame }))
    }

    /// A field as the running code finds it: what the constructor and the other methods may have left.
    fn settled_field(&mut self, object: usize, name: &Name) -> Value<'p> {
        if let Some(value) = self.heap.objects[object].settled.get(name) {
            return value.clone();
        }

        self.timelessly(|m| {
            let (this, class) = (Value::Object(object), m.heap.objects[object].class.clone());
            let declared = m.field_named(&class, name).filter(|(_, field)| field.is_static);
            if let Some(member) = declared.as_ref().filter(|_| class.class.members_in_scope) {
                return m.static_field(member);
            }
            m.construct_unseen(object);
            let initial = m.written_field(&this, name).or_else(|| m.class_default(&declared?)).unwrap_or_default();
            m.heap.objects[object].settled.insert(name.clone(), initial.clone());
            let mut value = m.with_member_writes(&this, &class, name, initial);
            if !class.class.members_in_scope && !m.heap.objects[object].is_exact {
                value = m.with_subclass_constants(&class, name, value);
            }
            m.heap.objects[object].settled.insert(name.clone(), value.clone());
            value
        })
    }

    /// Nothing for a column of an ORM or the like, which stands for a value that each object has for itself.
    fn class_default(&mut self, member: &super::classes::Member<'p, Field>) -> Option<Value<'p>> {
        let value = self.static_field(member);
        let is_call = matches!(member.1.value, Some(Expr { kind: ExprKind::Call(_), .. }));
        let is_descriptor = is_call
            && matches!(self.force(&value), Value::Term(term) if term.script.is_none() && term.hole.source == Source::Computed);
        (!is_descriptor).then_some(value)
    }

    /// Where subclasses set a class attribute, the base's own value may never be used.
    fn with_subclass_constants(&mut self, class: &Rc<ClassRef<'p>>, name: &Name, own: Value<'p>) -> Value<'p> {
        let is_unset = matches!(&own, Value::Term(_)) || matches!(&own, Value::Text(text) if text.len() == 0);
        if !is_unset && !matches!(own, Value::Text(_)) {
            return own;
        }
        let survey = self.survey;
        let subclasses = self.subclasses(class, |file| !survey.offsets_of(file, name).is_empty());
        let fields = subclasses.into_iter().filter_map(|owner| {
            Some((owner.clone(), owner.class.fields.iter().find(|field| field.name == *name && field.is_static)?))
        });
        let mut values: Vec<_> =
            fields.take(limits::VARIANTS).collect::<Vec<_>>().iter().map(|member| self.static_field(member)).collect();
        values.extend((!is_unset || values.is_empty()).then_some(own));
        self.one_of((class.class.span, "subclass"), values).unwrap_or_default()
    }

    pub(super) fn inherited_attribute(&mut self, name: &Name, span: Span) -> Value<'p> {
        match self.inherited_methods(name).first() {
            Some((_, method)) if method.role == Role::Property => self.call_inherited(&Invocation::new(name, span, [])),
            _ => {
                let this = self.this();
                self.attribute(this, name, span)
            }
        }
    }

    /// What a generated builder makes from the fields that were set on it.
    pub(super) fn built(&mut self, class: &Rc<ClassRef<'p>>, fields: &[(Name, Value<'p>)]) -> Value<'p> {
        let term = self.fresh(&class.class.name, Source::Input);
        let object = self.new_object(class, term, true);
        self.initialise_fields(object);
        fields.iter().for_each(|(name, value)| self.write_field(object, name, value.clone()));
        Value::Object(object)
    }
}
