//! Method calls: the known class, else a cluster subclass's override, else the project's few implementations.

use std::rc::Rc;

use super::choices::Alternatives;
use super::classes::{Member, methods_in};
use crate::analysis::limits;
use crate::analysis::machine::Machine;
use crate::analysis::value::{ClassRef, Closure, Declared, Invocation, Value};
use crate::base::{Name, has_word, words};
use crate::ir::{Function, Param, ParamKind, Role};
use crate::model::{Builtin, Sort};

impl<'p> Machine<'p> {
    pub(in crate::analysis) fn call_method(&mut self, receiver: Value<'p>, call: &Invocation<'p>) -> Value<'p> {
        let receivers = self.receivers(&receiver);
        self.call_on_each(receivers, call)
    }

    pub(super) fn call_on_each(&mut self, receivers: Alternatives<'p>, call: &Invocation<'p>) -> Value<'p> {
        self.on_each(receivers, |m, receiver| match &receiver {
            Value::Object(object) => m.call_on_object(*object, call),
            Value::Handle(handle) => m.call_handle(*handle, call),
            Value::Class(class) => m.call_on_class(class, call),
            Value::Module(file) => {
                let function = m.module_attribute(*file, &call.name);
                m.call_value(&function, call)
            }
            // The one method of a functional interface.
            Value::Function(_) | Value::Method(_) => m.call_value(&receiver, call),
            Value::Partial(builder) if builder.0 == Builtin::Put => m.call_on_builder(builder, call),
            Value::External(path, is_imported) => match m.external_attribute(path, *is_imported, &call.name) {
                Value::External(path, _) => {
                    m.call_external(&path, call).unwrap_or_else(|| m.call_on_unknown(&receiver, call))
                }
                function => m.call_value(&function, call),
            },
            Value::Term(_) => m.call_on_unknown(&receiver, call),
            Value::Null => Value::Null,
            _ => m.library_method(&receiver, call).unwrap_or_else(|| m.unmodelled(&receiver, call)),
        })
    }

    pub(in crate::analysis) fn library_method(
        &mut self,
        receiver: &Value<'p>,
        call: &Invocation<'p>,
    ) -> Option<Value<'p>> {
        let builtin = self.tables().standard.method(&call.name)?.with_arguments(call.items.len());
        self.builtin(builtin, &call.after(receiver.clone()))
    }

    fn call_on_unknown(&mut self, receiver: &Value<'p>, call: &Invocation<'p>) -> Value<'p> {
        let term = self.as_term(receiver);
        let place = self.derive(&call.name, &call.name, crate::keys::Source::Input, std::slice::from_ref(receiver));
        if let Some(stored) = self.known.instances.get(&(place.hole.id, 0)).cloned() {
            return self.call_value(&stored, call);
        }
        if let Some(handle) = self.guessed_handle(&term, call, matches!(receiver, Value::Term(_))) {
            return self.call_handle(handle, call);
        }
        if let Some(script) = self.guessed_script(&place, call) {
            return self.call_value(&script, call);
        }
        if let Some(result) = self.library_method(receiver, call) {
            return result;
        }
        let is_untyped = term.sort == Sort::Any && term.declared.is_none() && matches!(receiver, Value::Term(_));
        if is_untyped && let Some(class) = self.only_class_with(&term.hole.name, &call.name) {
            let object = self.instance(&class, &term);
            return self.call_method(object, call);
        }
        self.unmodelled(receiver, call)
    }

    /// The class of an untyped receiver, where one class alone has the method and a name bears that out.
    fn only_class_with(&mut self, receiver: &str, method: &Name) -> Option<Rc<ClassRef<'p>>> {
        if self.work.is_glancing && self.cuts_short() {
            return None;
        }
        let [file] = self.program.definers(method) else { return None };
        let module = self.program.module(*file);
        let mut owners = module
            .classes()
            .into_iter()
            .filter(|classes| classes.last().is_some_and(|class| class.methods.iter().any(|own| own.name == *method)));
        let class = ClassRef::nested(module, &owners.next().filter(|_| owners.next().is_none())?)?;
        let is_named_alike = words(receiver).any(|word| has_word(&class.class.name, &[&word]));
        (module.language == self.here().scope.module.language && (is_named_alike || words(method).count() > 1))
            .then_some(class)
    }

    pub(super) fn has_method(&mut self, object: usize, name: &str) -> bool {
        let class = self.heap.objects[object].class.clone();
        class.class.methods_named(name).any(|method| method.role != Role::Constructor)
            || !self.methods_named(&class, name).is_empty()
    }

    pub(super) fn call_on_object(&mut self, object: usize, call: &Invocation<'p>) -> Value<'p> {
        let (this, class) = (Value::Object(object), self.heap.objects[object].class.clone());
        let methods = self.methods_named(&class, &call.name);
        let found = self.overload(methods, call);
        if found.as_ref().is_some_and(|(_, method)| method.role == Role::Property) && !call.values().is_empty() {
            let held = self.call_on_object(object, &Invocation::new(&call.name, call.span, []));
            return self.call_value(&held, call);
        }
        let is_static = found.as_ref().is_some_and(|(_, method)| method.role == Role::Plain);
        if !self.heap.objects[object].is_exact && !is_static {
            let overrides = self.overrides(&class, found.as_ref(), call);
            let term = self.heap.objects[object].term.clone();
            let bound = overrides.into_iter().map(|(owner, method)| {
                let this = self.instance(&owner, &term);
                Value::Function(self.bound(&(owner, method), this))
            });
            let bound = bound.collect();
            if let Some(callee) = self.one_of((class.class.span, "subclass"), bound) {
                return self.call_value(&callee, call);
            }
        }
        if let Some(handle) = self.described_handle(object).filter(|handle| self.handle_knows(*handle, &call.name)) {
            return self.call_handle(handle, call);
        }
        if let Some(method) = found {
            let closure = self.bound(&method, this);
            return self.invoke(&closure, call);
        }
        if let Some(handle) = self.inherited_handle(object)
            && self.handle_knows(handle, &call.name)
        {
            return self.call_handle(handle, call);
        }
        if class.class.overloads {
            return self.library_method(&this, call).unwrap_or_else(|| self.unmodelled(&this, call));
        }
        let field = self.attribute(this.clone(), &call.name, call.span);
        match self.force(&field) {
            Value::Term(term) if let Some(script) = self.guessed_script(&term, call) => self.call_value(&script, call),
            Value::Term(_) => self.library_method(&this, call).unwrap_or_else(|| self.unmodelled(&this, call)),
            callable => self.call_value(&callable, call),
        }
    }

    /// The methods of subclasses that run in place of `found` on an object whose class is not known exactly.
    fn overrides(
        &mut self,
        class: &Rc<ClassRef<'p>>,
        found: Option<&Member<'p, Function>>,
        call: &Invocation<'p>,
    ) -> Vec<Member<'p, Function>> {
        let is_abstract = found.is_none_or(|(_, method)| self.program.body(method).is_abstract);
        if found.is_none() && (class.class.overloads || self.program.definers(&call.name).is_empty())
            || is_abstract && self.cuts_short()
        {
            return Vec::new();
        }
        let survey = self.survey;
        let is_candidate =
            |file| is_abstract || survey.knows_of_clusters(file) && !survey.offsets_of(file, &call.name).is_empty();
        let mut overrides = Vec::new();
        for subclass in self.subclasses(class, is_candidate) {
            let own = methods_in(std::slice::from_ref(&subclass), |method| method.name == call.name);
            overrides.extend(self.overload(own, call).filter(|(_, method)| !self.program.body(method).is_abstract));
        }
        let for_clusters: Vec<_> =
            overrides.iter().filter(|(owner, _)| has_word(&owner.class.name, &["cluster"])).cloned().collect();
        if !for_clusters.is_empty() {
            self.note_cluster_test();
            self.outcome.met_call &= self
                .next_in_chain()
                .is_none_or(|next| for_clusters.iter().any(|(_, method)| std::ptr::eq(*method, next.function)));
            return for_clusters;
        }
        if let Some(next) = self.next_in_chain().filter(|next| next.function.name == call.name)
            && let Some(owner) = ClassRef::nested(next.module, &next.classes)
            && !owner.is(class)
            && self.inherits(&owner, class)
            && accepts(&self.program.body(next.function).params, call)
        {
            return vec![(owner, next.function)];
        }
        if is_abstract && overrides.len() <= limits::VARIANTS { overrides } else { Vec::new() }
    }

    fn bound(&mut self, (owner, method): &Member<'p, Function>, receiver: Value<'p>) -> Rc<Closure<'p>> {
        let this = match (method.role, receiver) {
            (Role::Plain, _) => None,
            (Role::ClassMethod, Value::Object(object)) => Some(Value::Class(self.heap.objects[object].class.clone())),
            (_, receiver) => Some(receiver),
        };
        Closure::new(method, owner.inside(this))
    }

    fn call_on_class(&mut self, class: &Rc<ClassRef<'p>>, call: &Invocation<'p>) -> Value<'p> {
        let own = Value::Class(class.clone());
        let methods = self.methods_named(class, &call.name);
        let (statics, unbound): (Vec<_>, Vec<_>) =
            methods.into_iter().partition(|(_, method)| matches!(method.role, Role::Plain | Role::ClassMethod));
        if let Some(method) = self.overload(statics, call) {
            let closure = self.bound(&method, own);
            return self.invoke(&closure, call);
        }
        if let Some(method) = self.overload(unbound, &call.without_first()) {
            let declared = self.force(&call.value(0));
            let receiver = if let Value::Term(term) = declared { self.instance(class, &term) } else { declared };
            let closure = self.bound(&method, receiver);
            return self.invoke(&closure, &call.without_first());
        }
        if class.class.has_builder && self.tables().standard.builder.has(&call.name) {
            return Value::Partial(Rc::new((Builtin::Put, vec![own.at(call.span)])));
        }
        let term = self.as_term(&own);
        if let Value::Object(object) = self.instance(class, &term)
            && let Some(handle) = self.inherited_handle(object)
            && self.handle_knows(handle, &call.name)
        {
            return self.call_handle(handle, call);
        }
        match self.class_attribute(class, &call.name) {
            // No overload takes these arguments.
            Value::Method(_) => self.unmodelled(&own, call),
            member => self.call_value(&member, call),
        }
    }

    /// A generated builder is its class, then the name and value of each field that was set.
    fn call_on_builder(
        &mut self,
        builder: &(Builtin, Vec<crate::analysis::value::Item<'p>>),
        call: &Invocation<'p>,
    ) -> Value<'p> {
        match &builder.1[0].value {
            Value::Class(class) if call.items.is_empty() => {
                let name = |value: &Value<'p>| {
                    if let Value::External(name, _) = value { name.clone() } else { Name::default() }
                };
                self.built(
                    class,
                    &builder.1[1..]
                        .chunks(2)
                        .map(|pair| (name(&pair[0].value), pair[1].value.clone()))
                        .collect::<Vec<_>>(),
                )
            }
            _ => {
                let field = [Value::External(call.name.clone(), false), call.value(0)].map(|value| value.at(call.span));
                Value::Partial(Rc::new((Builtin::Put, [&builder.1[..], &field].concat())))
            }
        }
    }

    /// The classes after the running one, in the order of the object's own class.
    fn later_ancestors(&mut self) -> Vec<Rc<ClassRef<'p>>> {
        let Some(running) = self.here().scope.class.clone() else { return Vec::new() };
        let own = if let Value::Object(object) = self.this() {
            self.heap.objects[object].class.clone()
        } else {
            running.clone()
        };
        self.ancestors(&own).into_iter().skip_while(|class| !class.is(&running)).skip(1).collect()
    }

    pub(super) fn inherited_methods(&mut self, name: &str) -> Vec<Member<'p, Function>> {
        methods_in(&self.later_ancestors(), |method| method.name == name)
    }

    pub(super) fn call_inherited(&mut self, call: &Invocation<'p>) -> Value<'p> {
        let (this, methods) = (self.this(), self.inherited_methods(&call.name));
        if let Some(method) = self.overload(methods, call) {
            let closure = self.bound(&method, this);
            return self.invoke(&closure, call);
        }
        match this {
            Value::Object(object) if let Some(handle) = self.inherited_handle(object) => self.call_handle(handle, call),
            _ => self.unmodelled(&this, call),
        }
    }

    /// `this(…)` or `super(…)`.
    pub(super) fn delegate_construction(&mut self, to_base: bool, call: &Invocation<'p>) -> Value<'p> {
        let owners =
            if to_base { self.later_ancestors() } else { self.here().scope.class.clone().into_iter().collect() };
        if let Value::Object(object) = self.this() {
            self.run_constructor(&owners, object, call);
        }
        Value::Null
    }

    /// The method that the arguments fit best, and of equal ones the nearest.
    pub(super) fn overload(
        &mut self,
        mut methods: Vec<Member<'p, Function>>,
        call: &Invocation<'p>,
    ) -> Option<Member<'p, Function>> {
        if !methods.first()?.0.class.overloads {
            let nearest = methods[0].0.clone();
            return methods.into_iter().rfind(|(owner, _)| owner.is(&nearest));
        }
        methods.retain(|(_, method)| match method.arity {
            Some(arity) => arity == call.items.len() + call.keywords.len(),
            None => accepts(&self.program.body(method).params, call),
        });
        if methods.len() < 2 {
            return methods.pop();
        }
        let signature = |method: &'p Function| {
            self.program
                .body(method)
                .params
                .iter()
                .map(|param| param.ty.as_ref().map(|ty| &ty.name))
                .collect::<Vec<_>>()
        };
        if methods.iter().all(|(_, method)| signature(method) == signature(methods[0].1)) {
            return methods
                .iter()
                .find(|(_, method)| !self.program.body(method).is_abstract)
                .or(methods.first())
                .cloned();
        }
        let scores: Vec<_> = methods.iter().map(|method| self.score(method, call)).collect();
        methods.into_iter().zip(scores).rev().max_by_key(|(_, score)| *score).map(|(method, _)| method)
    }

    fn score(&mut self, (owner, method): &Member<'p, Function>, call: &Invocation<'p>) -> (i32, bool, bool) {
        let frame = self.quiet_frame(owner.inside(None));
        let mut fit = 0;
        for (item, param) in call.items.iter().zip(&self.program.body(method).params) {
            let Some(ty) = &param.ty else { continue };
            let is_array = param.kind == ParamKind::RestOrArray && self.glancing(|m| m.is_collection(&item.value));
            fit += if is_array { 1 } else { self.glancing(|m| m.fit(&item.value, Declared { ty, frame })) }
                - i32::from(param.kind != ParamKind::One);
        }
        // An overload that hands on to its sibling is not calling itself.
        let is_running = self.work.running.last().is_some_and(|running| std::ptr::eq(*running, *method));
        (
            fit - 4 * i32::from(is_running),
            !self.program.body(method).is_abstract,
            self.next_in_chain().is_some_and(|next| std::ptr::eq(next.function, *method)),
        )
    }
}

fn accepts(params: &[Param], call: &Invocation<'_>) -> bool {
    let (given, is_variadic) =
        (call.items.len() + call.keywords.len(), params.iter().any(|param| param.kind != ParamKind::One));
    let required = params.iter().filter(|param| param.kind == ParamKind::One && param.default.is_none()).count();
    given >= required && (is_variadic || given <= params.len())
}
