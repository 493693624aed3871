//! Classes: their bases, subclasses and members.

use std::rc::Rc;

use crate::analysis::limits;
use crate::analysis::machine::Machine;
use crate::analysis::value::{ClassRef, Declared, Value, Variable};
use crate::base::{Name, last_segment};
use crate::ir::{Field, Function, Role};

/// A member, and the class that declares it.
pub(super) type Member<'p, T> = (Rc<ClassRef<'p>>, &'p T);

impl<'p> Machine<'p> {
    /// The class and all that it extends, in the order that members are looked up.
    pub(in crate::analysis) fn lineage(&mut self, class: &Rc<ClassRef<'p>>) -> Rc<[Value<'p>]> {
        if let Some(known) = self.known.lineages.get(&class.class.span) {
            return known.clone();
        }
        let mut lineage = vec![Value::Class(class.clone())];
        self.known.lineages.insert(class.class.span, lineage.clone().into());
        let frame = self.quiet_frame(class.scope.clone());
        for ty in class.class.bases.iter().take(if self.spend(1) { limits::BASE_CLASSES } else { 0 }) {
            let inherited = self.timelessly(|m| match m.type_value(Declared { ty, frame }) {
                Value::Class(base) => m.lineage(&base).to_vec(),
                other => vec![other],
            });
            // A base that two parents share comes after both.
            let is_repeated = |old: &Value<'p>| {
                inherited
                    .iter()
                    .any(|new| matches!((old, new), (Value::Class(a), Value::Class(b)) if a.is(b) && !a.is(class)))
            };
            lineage.retain(|old| !is_repeated(old));
            lineage.extend(inherited.into_iter().filter(|base| !matches!(base, Value::Class(base) if base.is(class))));
        }
        lineage.truncate(limits::BASE_CLASSES);
        self.known.lineages.insert(class.class.span, lineage.clone().into());
        lineage.into()
    }

    pub(in crate::analysis) fn ancestors(&mut self, class: &Rc<ClassRef<'p>>) -> Vec<Rc<ClassRef<'p>>> {
        self.lineage(class)
            .iter()
            .filter_map(|base| if let Value::Class(base) = base { Some(base.clone()) } else { None })
            .collect()
    }

    pub(super) fn inherits(&mut self, class: &Rc<ClassRef<'p>>, base: &ClassRef<'p>) -> bool {
        self.ancestors(class).iter().any(|ancestor| ancestor.is(base))
    }

    /// The first member that `find` gives. Bases are not read while the class itself has one.
    fn first_member<T>(
        &mut self,
        class: &Rc<ClassRef<'p>>,
        find: impl Fn(&ClassRef<'p>) -> Option<&'p T>,
    ) -> Option<Member<'p, T>> {
        if let Some(own) = find(class) {
            return Some((class.clone(), own));
        }
        self.ancestors(class).into_iter().find_map(|owner| find(&owner).map(|member| (owner, member)))
    }

    pub(super) fn field_named(&mut self, class: &Rc<ClassRef<'p>>, name: &str) -> Option<Member<'p, Field>> {
        self.first_member(class, |owner| owner.class.fields.iter().rfind(|field| field.name == name))
    }

    pub(super) fn class_named(&mut self, class: &Rc<ClassRef<'p>>, name: &str) -> Option<Value<'p>> {
        let (owner, inner) =
            self.first_member(class, |owner| owner.class.classes.iter().find(|inner| inner.name == name))?;
        Some(Value::Class(Rc::new(ClassRef { class: inner, scope: owner.inside(None) })))
    }

    /// A class that is, or is nested in, one around the running code.
    pub(super) fn class_in_scope(&mut self, name: &str) -> Option<Value<'p>> {
        let around: Vec<_> =
            std::iter::successors(self.here().scope.class.clone(), |class| class.scope.class.clone()).collect();
        // Reading every base for each imported name would parse most of a project.
        let is_global = self.here().scope.module.definitions_of(name).next().is_some();
        around.iter().find_map(|class| {
            let is_own = class.class.classes.iter().any(|inner| inner.name == name);
            if is_own || !is_global && class.class.members_in_scope { self.class_named(class, name) } else { None }
        })
    }

    /// Overloads and overridden methods too, nearest first.
    pub(in crate::analysis) fn methods_named(
        &mut self,
        class: &Rc<ClassRef<'p>>,
        name: &str,
    ) -> Vec<Member<'p, Function>> {
        let owners = if !class.class.overloads && class.class.methods_named(name).next().is_some() {
            vec![class.clone()]
        } else {
            self.ancestors(class)
        };
        let named =
            owners.iter().flat_map(|owner| owner.class.methods_named(name).map(|method| (owner.clone(), method)));
        named.filter(|(_, method)| !(method.role == Role::Constructor && class.class.overloads)).collect()
    }

    /// Whether a bare name is a field or nested class of `owner`.
    pub(super) fn declares_value(&mut self, owner: &Value<'p>, name: &str) -> bool {
        let class = match owner {
            Value::Object(object) => self.heap.objects[*object].class.clone(),
            Value::Class(class) => class.clone(),
            _ => return false,
        };
        let is_own = class.class.fields.iter().any(|field| field.name == name)
            || class.class.classes.iter().any(|inner| inner.name == name);
        let may_be_inherited =
            class.class.members_in_scope && self.here().scope.module.definitions_of(name).next().is_none();
        is_own
            || may_be_inherited
                && (self.field_named(&class, name).is_some() || self.class_named(&class, name).is_some())
    }

    /// The project's subclasses outside its tests, in the files that `is_wanted` accepts.
    pub(super) fn subclasses(
        &mut self,
        class: &Rc<ClassRef<'p>>,
        is_wanted: impl Fn(crate::base::FileId) -> bool,
    ) -> Vec<Rc<ClassRef<'p>>> {
        let (mut found, mut next) = (vec![class.clone()], 0);
        while let Some(base) = found.get(next).cloned().filter(|_| found.len() <= limits::BASE_CLASSES) {
            next += 1;
            for &file in self.program.extenders(&base.class.name).iter().take(limits::MENTIONING_FILES) {
                let source = self.program.workspace().file(file);
                if !is_wanted(file) || source.is_test() && file != base.scope.file() {
                    continue;
                }
                let module = self.program.module(file);
                for candidate in module.classes().iter().filter_map(|classes| ClassRef::nested(module, classes)) {
                    let names_it = candidate.class.bases.iter().any(|ty| last_segment(&ty.name) == base.class.name);
                    if names_it && !found.iter().any(|known| known.is(&candidate)) && self.inherits(&candidate, &base) {
                        found.push(candidate);
                    }
                }
            }
        }
        found.split_off(1)
    }

    /// A field that belongs to the class and not to an object.
    pub(super) fn static_field(&mut self, (owner, field): &Member<'p, Field>) -> Value<'p> {
        let key = (owner.class.span, field.name.clone());
        if let Some(known) = self.known.statics.get(&key) {
            return known.clone().map_or_else(|| self.unknown(), |variable| variable.value);
        }
        self.known.statics.insert(key.clone(), None);
        let value = self.timelessly(|m| {
            let frame = m.quiet_frame(owner.inside(None));
            m.heap.frames[frame].is_top = true;
            let initial =
                m.in_frame(frame, |m| field.value.as_ref().map(|value| m.evaluate(value))).unwrap_or_default();
            m.known.statics.insert(key.clone(), Some(Variable { value: initial.clone(), ..Variable::default() }));
            let value = m.with_member_writes(&Value::Class(owner.clone()), owner, &field.name, initial);
            m.typed(value, field.ty.as_ref().map(|ty| Declared { ty, frame }))
        });
        self.known.statics.insert(key, Some(Variable { value: value.clone(), ..Variable::default() }));
        value
    }

    pub(super) fn class_attribute(&mut self, class: &Rc<ClassRef<'p>>, name: &Name) -> Value<'p> {
        let own = Value::Class(class.clone());
        match self.field_named(class, name) {
            Some(member) => self.static_field(&member),
            None if name == "this" => self
                .implicit_owners()
                .into_iter()
                .find(|owner| matches!(owner, Value::Object(object) if self.heap.objects[*object].class.is(class)))
                .unwrap_or_else(|| self.some_instance(class)),
            None if !self.methods_named(class, name).is_empty() => Value::Method(Rc::new((own, name.clone()))),
            None => {
                self.class_named(class, name).unwrap_or_else(|| self.with_member_writes(&own, class, name, Value::Null))
            }
        }
    }
}

pub(super) fn methods_in<'p>(
    owners: &[Rc<ClassRef<'p>>],
    is_wanted: impl Fn(&Function) -> bool,
) -> Vec<Member<'p, Function>> {
    let of = |owner: &Rc<ClassRef<'p>>| {
        owner
            .class
            .methods
            .iter()
            .filter(|method| is_wanted(method))
            .map(|method| (owner.clone(), method))
            .collect::<Vec<_>>()
    };
    owners.iter().flat_map(of).collect()
}
