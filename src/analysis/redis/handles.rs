//! Making handles: from a type, a constructor or another handle.

use std::hash::BuildHasher;
use std::rc::Rc;

use rustc_hash::FxBuildHasher;

use crate::analysis::machine::{Machine, push};
use crate::analysis::value::{Declared, Invocation, Item, Moment, Term, Value};
use crate::base::{Language, Name, Span};
use crate::ir::Function;
use crate::keys::Source;
use crate::model::{Action, Client, ClientKind, Tables, TypeRow, Words};
use crate::operation::{Evidence, Kind, Mode};

#[derive(Clone)]
pub(in crate::analysis) struct Handle<'p> {
    pub(in crate::analysis) term: Rc<Term<'p>>,
    pub(in crate::analysis) may_be_null: bool,
    pub(super) language: Language,
    pub(super) api: &'p str,
    pub(super) clients: Vec<&'p Client>,
    pub(super) evidence: Evidence,
    /// What a configuration says that it is for.
    pub(super) mark: Option<ClientKind>,
    pub(super) session: usize,
    /// A subclass's method that may change every key.
    pub(super) rewriter: Option<Name>,
    pub(super) carried: Vec<(Part, Item<'p>)>,
    pub(super) born: Moment<'p>,
}

/// What an argument is to a command.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Part {
    Key,
    Word,
    Pattern,
    By,
    Get,
    Script,
    Atomic,
    Other,
}

impl Handle<'_> {
    pub(in crate::analysis) fn is_guessed(&self) -> bool {
        self.evidence != Evidence::Typed
    }
}

impl<'p> Machine<'p> {
    pub(super) fn tables_of(&self, handle: usize) -> &'p Tables {
        self.model.tables(self.heap.handles[handle].language)
    }

    pub(super) fn new_handle(
        &mut self,
        api: &'p str,
        clients: Vec<&'p Client>,
        evidence: Evidence,
        term: &Term<'p>,
    ) -> usize {
        let (language, session, born) =
            (self.here().scope.module.language, self.new_session(Mode::Direct), self.now.clone());
        let term = Rc::new(term.clone());
        push(
            &mut self.heap.handles,
            Handle {
                term,
                may_be_null: true,
                language,
                api,
                clients,
                evidence,
                mark: None,
                rewriter: None,
                session,
                carried: Vec::new(),
                born,
            },
        )
    }

    /// Another view of the same client, in the same transaction.
    pub(super) fn derived_handle(&mut self, from: usize, api: &'p str) -> usize {
        let handle = Handle {
            api,
            may_be_null: false,
            carried: Vec::new(),
            born: self.now.clone(),
            ..self.heap.handles[from].clone()
        };
        push(&mut self.heap.handles, handle)
    }

    /// Those of the clients that the project shows, or else the first.
    pub(super) fn clients_named(&self, names: &'p Words) -> Vec<&'p Client> {
        let (tables, language) = (self.tables(), self.here().scope.module.language);
        let all: Vec<_> = names.iter().filter_map(|name| tables.client(name)).collect();
        let shown: Vec<_> =
            all.iter().copied().filter(|client| all.len() == 1 || self.survey.shows(language, client)).collect();
        if shown.is_empty() { all.into_iter().take(1).collect() } else { shown }
    }

    fn type_row(&self, path: &str) -> Option<&'p TypeRow> {
        let (tables, language) = (self.tables(), self.here().scope.module.language);
        let is_shown = |row: &TypeRow| {
            row.clients.iter().filter_map(|name| tables.client(name)).any(|client| self.survey.shows(language, client))
        };
        tables.type_rows(path).map(|(_, row)| row).find(|row| !row.if_shown || is_shown(row))
    }

    fn handle_of_row(&mut self, row: &'p TypeRow, term: &Term<'p>) -> usize {
        let handle = self.new_handle(&row.api, self.clients_named(&row.clients), Evidence::Typed, term);
        match row.does {
            Some(Action::Pipeline) => self.heap.handles[handle].session = self.new_session(Mode::Pipeline),
            Some(Action::Transaction) => self.heap.handles[handle].session = self.new_session(Mode::Transaction),
            Some(Action::Standalone) => self.heap.handles[handle].mark = Some(ClientKind::Standalone),
            _ => {}
        }
        handle
    }

    /// The term, as an object of a type in the tables.
    pub(in crate::analysis) fn handle_of_type(&mut self, path: &str, term: &Term<'p>) -> Option<Value<'p>> {
        let row = self.type_row(path)?;
        let key = (term.hole.id, std::ptr::from_ref(row).addr());
        if !self.known.instances.contains_key(&key) {
            let handle = self.handle_of_row(row, term);
            // Where nothing enforces an annotation, a cluster client is often passed for the plain one.
            if let [client] = self.heap.handles[handle].clients[..]
                && client.kind == ClientKind::Standalone
                && let tables = self.tables()
                && !tables.standard.bare_type_names
                && self.survey.constructs(crate::base::last_segment(&tables.twin(client).name))
                && !row.names.iter().any(|name| self.survey.constructs(name))
            {
                self.heap.handles[handle].clients.push(tables.twin(client));
            }
            self.known.instances.insert(key, Value::Handle(handle));
        }
        self.known.instances.get(&key).cloned()
    }

    /// A constructor, a factory function or a static method.
    pub(in crate::analysis) fn call_library(&mut self, path: &str, call: &Invocation<'p>) -> Option<Value<'p>> {
        // A class's method may share its name with a function of the library.
        let owner = path.rsplit_once('.').and_then(|(owner, _)| self.type_row(owner));
        let own = self.type_row(path).filter(|_| owner.is_none() || call.name.starts_with(char::is_uppercase));
        let row = own.or(owner)?;
        let term = self.fresh(&call.name, Source::Input);
        let handle = self.handle_of_row(row, &term);
        self.heap.handles[handle].may_be_null = false;
        let made = match (own, &row.call) {
            (Some(_), Some(method)) if self.applies(method, call) => self.construct_with_row(handle, method, call),
            (Some(_), _) => Value::Handle(handle),
            (None, _) => {
                self.call_handle(handle, &Invocation { name: crate::base::last_segment(path).into(), ..call.clone() })
            }
        };
        let tables = self.tables();
        let sends = |api: &str| tables.api(api).is_some_and(|api| api.one_key.is_some());
        let lends_one = |api: &str| {
            tables.api(api).is_some_and(|api| api.methods.values().any(|row| row.returns.as_deref().is_some_and(sends)))
        };
        let is_client = |made: usize| sends(self.heap.handles[made].api) || lends_one(self.heap.handles[made].api);
        if let Value::Handle(made) = made
            && is_client(made)
            && row.does.is_none()
            && !self.heap.handles[made].clients.is_empty()
        {
            let route = self.route(made, None);
            self.record(Kind::Connect, "", route, Vec::new(), call.span);
        }
        Some(made)
    }

    /// The client that a class of the project is, by extending one.
    pub(in crate::analysis) fn inherited_handle(&mut self, object: usize) -> Option<usize> {
        let (class, term) = (self.heap.objects[object].class.clone(), self.heap.objects[object].term.clone());
        let handle = self.lineage(&class).iter().find_map(|base| match base {
            Value::External(path, _) if let Some(Value::Handle(handle)) = self.handle_of_type(path, &term) => {
                Some(handle)
            }
            Value::Handle(handle) => Some(*handle),
            _ => None,
        })?;
        // Every command goes through the raw method, so an override that does not hand its words on may change the keys.
        let (raw, workspace) = (&self.tables_of(handle).raw, self.program.workspace());
        let rewrites = |method: &&Function| {
            raw.contains(method.name.as_str())
                && !self.program.body(method).params.iter().any(|rest| {
                    workspace.text(method.span).contains(&format!("*{}, **", rest.name))
                        && workspace.text(method.span).matches(&format!("*{}", rest.name)).count() > 1
                })
        };
        let owners = self.ancestors(&class);
        self.heap.handles[handle].rewriter = owners
            .iter()
            .filter(|owner| !owner.class.overloads)
            .find_map(|owner| owner.class.methods.iter().find(rewrites))
            .map(|method| method.name.clone());
        Some(handle)
    }

    pub(in crate::analysis) fn handle_knows(&self, handle: usize, method: &str) -> bool {
        let (tables, api) = (self.tables_of(handle), self.heap.handles[handle].api);
        !tables.methods(api, method).is_empty()
            || self.model.commands.single_key(method).is_some()
                && tables.api(api).is_some_and(|api| api.one_key.is_some())
    }

    /// A method taken as a value, or a property.
    pub(in crate::analysis) fn handle_attribute(
        &mut self,
        handle: usize,
        name: &Name,
        span: Span,
    ) -> Option<Value<'p>> {
        let rows = self.tables_of(handle).methods(self.heap.handles[handle].api, name);
        let is_property = matches!(rows, [row] if !row.sends() && row.does.is_none() && name.contains('_') && !name.starts_with("get") && !name.starts_with("from"));
        if is_property {
            return Some(self.call_handle(handle, &Invocation::new(name, span, [])));
        }
        self.handle_knows(handle, name).then(|| Value::Method(Rc::new((Value::Handle(handle), name.clone()))))
    }

    /// Equal for handles that are the same kind of client, and nothing for one that has more to it.
    pub(in crate::analysis) fn plain_kind(&self, value: &Value<'p>) -> Option<u64> {
        let Value::Handle(index) = value else { return None };
        let handle = &self.heap.handles[*index];
        let is_plain = handle.mark.is_none()
            && handle.carried.is_empty()
            && handle.rewriter.is_none()
            && !handle.is_guessed()
            && self.mode_of(*index) == Mode::Direct;
        let names: Vec<_> = handle.clients.iter().map(|client| &client.name).collect();
        is_plain.then(|| FxBuildHasher.hash_one((handle.api, names)))
    }

    pub(in crate::analysis) fn is_cluster_client(&self, value: &Value<'p>) -> bool {
        matches!(value, Value::Handle(handle) if self.heap.handles[*handle].clients.iter().any(|client| client.kind == ClientKind::Cluster))
    }

    /// Gives a client the class that a test or a declaration has just shown.
    pub(in crate::analysis) fn narrow_client(&mut self, value: &Value<'p>, declared: Declared<'p>) {
        let Value::External(path, _) = self.type_value(declared) else { return };
        let Some(row) = self.type_row(&path).filter(|row| row.does.is_none()) else { return };
        for (_, value) in self.alternatives(value) {
            let term = self.as_term(&value);
            let handle = match value {
                Value::Handle(handle) => handle,
                Value::Term(_) => {
                    self.unresolved_handle(&term, Evidence::Typed).unwrap_or_else(|| self.handle_of_row(row, &term))
                }
                _ => continue,
            };
            let clients = self.clients_named(&row.clients);
            let handle = &mut self.heap.handles[handle];
            (handle.clients, handle.evidence, handle.api) = (clients, Evidence::Typed, &row.api);
        }
    }

    /// Takes over what a configuration, factory or connection says about the client.
    pub(super) fn adopt(&mut self, handle: usize, from: usize) {
        let (tables, from) = (self.tables_of(handle), self.heap.handles[from].clone());
        let handle = &mut self.heap.handles[handle];
        if let Some(kind) = from.mark {
            handle
                .clients
                .iter_mut()
                .filter(|client| client.kind != kind)
                .for_each(|client| *client = tables.twin(client));
            handle.clients.dedup_by(|a, b| std::ptr::eq(*a, *b));
            handle.mark = from.mark;
        } else if !from.clients.is_empty() && !from.is_guessed() {
            handle.clients = from.clients;
        }
    }
}
