//! What a name means: a variable, a member of a class around it, a global, or an import.

use crate::analysis::machine::Machine;
use crate::analysis::value::{Scope, Value, Variable};
use crate::base::{FileId, Name, last_segment};
use crate::ir::{Module, Resolved};
use crate::workspace::SourceFile;

impl<'p> Machine<'p> {
    /// The running frame and those that it is nested in.
    fn enclosing_frames(&self, from: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(from), |frame| self.heap.frames[*frame].scope.parent)
    }

    pub(super) fn frame_with(&self, name: &str) -> Option<usize> {
        self.enclosing_frames(self.frame).find(|frame| self.heap.frames[*frame].variables.contains_key(name))
    }

    pub(super) fn variable(&self, name: &str) -> Option<Value<'p>> {
        Some(self.peek(&self.heap.frames[self.frame_with(name)?].variables[name].value))
    }

    pub(super) fn this(&mut self) -> Value<'p> {
        match self.here().scope.clone() {
            Scope { this: Some(this), .. } => this,
            Scope { class: Some(class), .. } => self.some_instance(&class),
            _ => Value::External("this".into(), false),
        }
    }

    /// The objects whose members the running code reaches by bare name, innermost first.
    pub(super) fn implicit_owners(&mut self) -> Vec<Value<'p>> {
        let mut scope = self.here().scope.clone();
        let mut owners = Vec::new();
        // A class body sees its own names in every language.
        let in_class_body = scope.this.is_none() && scope.parent.is_none() && self.here().is_top;
        while let Some(class) =
            scope.class.filter(|class| class.class.members_in_scope || in_class_body && owners.is_empty())
        {
            owners.push(scope.this.unwrap_or_else(|| self.some_instance(&class)));
            scope = class.scope.clone();
        }
        owners
    }

    /// A name that is not a variable.
    pub(super) fn outer_name(&mut self, name: &Name) -> Value<'p> {
        for owner in self.implicit_owners() {
            if self.declares_value(&owner, name) {
                return self.attribute(owner, name, Default::default());
            }
        }
        self.module_name(self.here().scope.module, name)
    }

    pub(super) fn module_name(&mut self, module: &'p Module, name: &Name) -> Value<'p> {
        self.global(module, name).unwrap_or_else(|| Value::External(name.clone(), false))
    }

    pub(super) fn assign_outer(&mut self, name: &Name, value: Value<'p>) {
        if let Some(frame) = self.frame_with(name) {
            return self.set_variable(frame, name, value);
        }
        match self.implicit_owners().into_iter().find(|owner| self.declares_value(owner, name)) {
            Some(owner) => self.assign_attribute(&owner, name, value),
            None => {
                self.note_assignment(name, &value);
                self.set_variable(self.frame, name, value);
            }
        }
    }

    /// Runs only the top-level statements that bind or change the name.
    fn global(&mut self, module: &'p Module, name: &Name) -> Option<Value<'p>> {
        let key = (module.top.span, name.clone());
        if let Some(known) = self.known.statics.get(&key) {
            return known.as_ref().map(|variable| variable.value.clone());
        }
        self.spend(1).then_some(())?;
        self.known.statics.insert(key.clone(), None);
        let value = self.timelessly(|m| {
            let frame = m.quiet_frame(Scope::of(module));
            m.heap.frames[frame].is_top = true;
            m.in_frame(frame, |m| {
                for statement in module.definitions_of(name) {
                    m.assuming(&[], |m| m.execute(std::slice::from_ref(statement)));
                }
                let Some(defined) = m.variable(name) else { return m.through_wildcards(module, name) };
                m.known.statics.insert(key.clone(), Some(Variable { value: defined.clone(), ..Variable::default() }));
                Some(m.with_global_writes(module, name, defined))
            })
        });
        self.known.statics.insert(key, value.clone().map(|value| Variable { value, ..Variable::default() }));
        value
    }

    fn through_wildcards(&mut self, module: &'p Module, name: &Name) -> Option<Value<'p>> {
        module.wildcards.iter().find_map(|wildcard| {
            let path = if wildcard.is_empty() { name.to_string() } else { format!("{wildcard}.{name}") };
            if !wildcard.is_empty() && self.tables().type_rows(&path).next().is_some() {
                return Some(Value::External(path.into(), true));
            }
            self.in_project(&path).or_else(|| match self.in_project(wildcard)? {
                Value::Module(file) => self.global(self.program.module(file), name),
                owner => self.declares_value(&owner, name).then(|| self.attribute(owner, name, Default::default())),
            })
        })
    }

    /// The classes whose static members were imported by name or with a wildcard.
    pub(super) fn static_imports(&mut self, name: &str) -> Vec<Value<'p>> {
        let module = self.here().scope.module;
        let owners = module.wildcards.iter().skip(1).filter(|path| last_segment(path).starts_with(char::is_uppercase));
        let owners: Vec<_> = owners.filter_map(|path| self.in_project(path)).collect();
        owners
            .into_iter()
            .filter(|owner| matches!(owner, Value::Class(class) if !self.methods_named(class, name).is_empty()))
            .collect()
    }

    fn in_project(&mut self, path: &str) -> Option<Value<'p>> {
        match self.program.resolve(self.here().scope.file(), path)? {
            Resolved::Module(file) => Some(Value::Module(file)),
            Resolved::Member(file) => self.global(self.program.module(file), &last_segment(path).into()),
        }
    }

    /// The tables come first, so that a library's own source reads as its users' code does.
    pub(super) fn import(&mut self, path: &str) -> Value<'p> {
        let external = Value::External(path.into(), true);
        if self.tables().type_rows(path).next().is_some() {
            return external;
        }
        if let Some(value) = self.in_project(path) {
            return value;
        }
        let Some((owner, name)) = path.rsplit_once('.').filter(|(_, name)| !name.is_empty()) else { return external };
        let owner = if owner.bytes().all(|byte| byte == b'.') { &path[..=owner.len()] } else { owner };
        match self.import(owner) {
            Value::External(..) => external,
            owner => self.attribute(owner, &name.into(), Default::default()),
        }
    }

    pub(super) fn module_attribute(&mut self, file: FileId, name: &Name) -> Value<'p> {
        let source = self.program.workspace().file(file);
        let own = source.path.trim_end_matches(".py").trim_end_matches("/__init__").replace('/', ".");
        let path = format!("{own}.{name}");
        if self.tables().type_rows(&path).next().is_some() {
            return Value::External(path.into(), true);
        }
        let submodule = |m: &Self| m.program.resolve(file, &format!(".{name}")).filter(|_| source.stem() == "__init__");
        self.global(self.program.module(file), name).unwrap_or_else(|| match submodule(self) {
            Some(Resolved::Module(inner)) => Value::Module(inner),
            _ => Value::External(path.into(), true),
        })
    }

    pub(super) fn external_attribute(&mut self, path: &Name, is_imported: bool, name: &Name) -> Value<'p> {
        let path = format!("{path}.{name}");
        // A folder without `__init__.py` is a package too.
        let inside = if is_imported && !self.tables().is_library_path(&path) { self.in_project(&path) } else { None };
        inside.unwrap_or(Value::External(path.into(), is_imported))
    }

    pub(in crate::analysis) fn source_of_frame(&self) -> Option<&'p SourceFile> {
        self.program.workspace().get(self.here().scope.file())
    }
}
