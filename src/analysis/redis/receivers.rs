//! Whether a receiver whose type is not known is Redis.

use crate::analysis::limits;
use crate::analysis::machine::Machine;
use crate::analysis::reach::says_client;
use crate::analysis::value::{Invocation, Term, Value};
use crate::base::{Name, has_word, last_segment};
use crate::keys::Assumption;
use crate::model::{Method, Sort};
use crate::operation::Evidence;

/// The key, beside a term's id, of the handle that it is taken to be.
const GUESSED: usize = 2;

impl<'p> Machine<'p> {
    /// What a receiver can be. Code that can make a cluster client is taken to do so.
    pub(in crate::analysis) fn receivers(&mut self, value: &Value<'p>) -> Vec<(Vec<Assumption>, Value<'p>)> {
        let mut all = self.present_alternatives(value);
        let is_plain_client = |m: &Self, value: &Value<'p>| {
            matches!(value, Value::Handle(handle) if !m.heap.handles[*handle].is_guessed()) && !m.is_in_session(value)
        };
        if all.len() > 1
            && all.iter().all(|(_, value)| !self.is_in_session(value))
            && all.iter().any(|(_, value)| is_plain_client(self, value))
        {
            let has_cluster = all.iter().any(|(_, value)| self.is_cluster_client(value));
            all.retain(|(_, value)| {
                matches!(value, Value::Object(_))
                    || matches!(value, Value::Handle(_)) && (!has_cluster || self.is_cluster_client(value))
            });
            // Clients of one class differ in nothing that matters here.
            let class = |value: &Value<'p>| match value {
                Value::Handle(handle) if self.heap.handles[*handle].carried.is_empty() => {
                    Some(self.heap.handles[*handle].clients.iter().map(|client| &client.name).collect::<Vec<_>>())
                }
                _ => None,
            };
            all.dedup_by(|(_, a), (_, b)| class(a).is_some() && class(a) == class(b));
            if let [(guard, _)] = &mut all[..] {
                guard.clear();
            }
        }
        all
    }

    /// A name that shows a client stands in for what was not worked out, so a large project spends less on that.
    pub(in crate::analysis) fn receivers_written_as(
        &mut self,
        value: &Value<'p>,
        name: Option<&Name>,
    ) -> Vec<(Vec<Assumption>, Value<'p>)> {
        let Some(name) = name.filter(|name| says_client(self.tables(), name)) else { return self.receivers(value) };
        let steps = limits::STATEMENT_STEPS * if self.survey.wants_every_key() { 4 } else { 1 };
        let mut receivers = self.patiently(steps, |m| m.receivers(value));
        for (_, receiver) in &mut receivers {
            if let Value::Term(term) = receiver
                && term.is_unknown
            {
                *receiver = term.named(name).into();
            }
        }
        receivers
    }

    /// The client that an object is, whose class only lists the methods that the project uses of one.
    pub(in crate::analysis) fn described_handle(&mut self, object: usize) -> Option<usize> {
        let (class, term) = (self.heap.objects[object].class.class, self.heap.objects[object].term.clone());
        (class.is_structural && says_client(self.tables(), &class.name))
            .then(|| self.unresolved_handle(&term, Evidence::Assumed))?
    }

    pub(in crate::analysis) fn guessed_handle(
        &mut self,
        term: &Term<'p>,
        call: &Invocation<'p>,
        may_come_from_caller: bool,
    ) -> Option<usize> {
        let (tables, language) = (self.tables(), self.here().scope.module.language);
        (term.sort == Sort::Any && !tables.standard.is_scripting && self.model.is_client_method(language, &call.name))
            .then_some(())?;
        let is_library_method = tables.standard.method(&call.name).is_some();
        let evidence = match self.known.instances.get(&(term.hole.id, GUESSED)) {
            Some(Value::Handle(handle)) if self.heap.handles[*handle].evidence != Evidence::None => {
                self.heap.handles[*handle].evidence
            }
            _ if self.shows_redis(term, &call.name) => Evidence::Assumed,
            _ if is_library_method && call.items.len() < 2
                || !tables.notable.contains(call.name.as_str())
                || !may_come_from_caller
                || term.declared.is_some() =>
            {
                return None;
            }
            _ => self
                .gap(term.hole.id)
                .is_some_and(|gap| gap.depends_on_caller || gap.is_given)
                .then_some(Evidence::None)?,
        };
        // `redis_cache.keys()` and `.copy()` may be a map's.
        (!is_library_method || !call.items.is_empty()).then_some(())?;
        self.unresolved_handle(term, evidence).filter(|handle| self.handle_knows(*handle, &call.name))
    }

    /// Something that is named like a script, and is called with keys as a script object is.
    pub(in crate::analysis) fn guessed_script(&mut self, term: &Term<'p>, call: &Invocation<'p>) -> Option<Value<'p>> {
        let tables = self.tables();
        let passes_keys = call.keywords.iter().any(|(name, _)| tables.call_words.contains(name.as_str()));
        (passes_keys && has_word(&call.name, &["script", "lua"]) && self.survey.mentions_redis()).then_some(())?;
        let mut apis = tables.libraries.iter().flat_map(|library| library.apis.keys());
        let api = apis.find(|api| !tables.methods(api, Method::CALL).is_empty())?;
        let clients = self.survey.assumed_clients(self.here().scope.module);
        Some(Value::Handle(self.new_handle(api, clients, Evidence::Assumed, term)))
    }

    pub(super) fn unresolved_handle(&mut self, term: &Term<'p>, evidence: Evidence) -> Option<usize> {
        if let Some(&Value::Handle(handle)) = self.known.instances.get(&(term.hole.id, GUESSED)) {
            self.heap.handles[handle].evidence = self.heap.handles[handle].evidence.max(evidence);
            return Some(handle);
        }
        let api = self.tables().libraries.iter().find_map(|library| library.unresolved.as_deref())?;
        let mut clients = self.survey.assumed_clients(self.here().scope.module);
        let is_named_cluster = has_word(&term.hole.name, &["cluster"]);
        if is_named_cluster && clients.iter().any(|client| client.kind == crate::model::ClientKind::Cluster) {
            clients.retain(|client| client.kind == crate::model::ClientKind::Cluster);
        }
        let handle = self.new_handle(api, clients, evidence, term);
        self.known.instances.insert((term.hole.id, GUESSED), Value::Handle(handle));
        Some(handle)
    }

    fn shows_redis(&self, term: &Term<'p>, method: &str) -> bool {
        let tables = self.tables();
        let own_name = last_segment(term.hole.name.trim_end_matches("()"));

        let type_name = term.declared.map_or("", |declared| last_segment(&declared.ty.name));
        let is_inherited_client = has_word(own_name, &["client"])
            && self
                .here()
                .scope
                .class
                .iter()
                .flat_map(|class| &class.class.bases)
                .any(|base| tables.names_redis(&base.name));
        if says_client(tables, own_name) || says_client(tables, type_name) || is_inherited_client {
            return true;
        }
        let Some(file) = self.survey.mentions_redis().then(|| self.here().scope.file()) else { return false };
        let is_only_redis = |method: &str| {
            tables.is_distinctive(method)
                && (self.survey.file_mentions_redis(file) || self.program.definers(method).is_empty())
        };
        is_only_redis(method) || self.survey.methods_called_on(file, own_name).any(is_only_redis)
    }
}
