//! Calling a handle's method: finding its row, and doing what the row says.

use super::handles::Part;
use crate::analysis::limits;
use crate::analysis::machine::{Duty, Machine};
use crate::analysis::value::{Invocation, Term, Value};
use crate::base::has_word;
use crate::keys::Source;
use crate::model::{Action, ClientKind, Method, Selectors, Sort};
use crate::operation::{Kind, Mode};

impl<'p> Machine<'p> {
    pub(in crate::analysis) fn call_handle(&mut self, handle: usize, call: &Invocation<'p>) -> Value<'p> {
        let is_notable = self.tables_of(handle).notable.contains(call.name.as_str()) || call.name == Method::CALL;
        let steps = if is_notable { limits::COMMAND_STEPS } else { limits::STATEMENT_STEPS * 2 };
        self.patiently(steps, |m| m.run_method(handle, call))
    }

    fn run_method(&mut self, handle: usize, call: &Invocation<'p>) -> Value<'p> {
        let (tables, name) = (self.tables_of(handle), self.heap.handles[handle].api);
        if let Some(row) = tables.methods(name, &call.name).iter().find(|row| self.applies(row, call)) {
            return self.run_row(handle, row, call);
        }
        let (this, api) = (Value::Handle(handle), tables.api(name));
        let has_arguments = !call.items.is_empty() || !call.keywords.is_empty();
        let takes_callback = call.items.iter().any(|item| item.value.is_callback());
        let one_key = api.and_then(|api| api.one_key.as_ref()).filter(|_| has_arguments && !takes_callback);
        // In a transaction, a command that the tables lack is taken to have its key first.
        let command = self
            .model
            .commands
            .single_key(&call.name)
            .or(self.holds_transaction(&this).then_some("").filter(|_| self.spells_text(&call.value(0))));
        match (one_key.zip(command), api.and_then(|api| api.other.as_ref())) {
            _ if call.name == Method::EXIT => {
                self.leave_block(handle, call.span);
                Value::Null
            }
            (Some((keys, command)), _) => {
                self.send_one_key(handle, command, keys, call);
                self.reply(handle, command, call)
            }
            (_, Some(row)) if !takes_callback && call.name != Method::CALL => self.run_row(handle, row, call),
            _ => self.library_method(&this, call).unwrap_or_else(|| self.unmodelled(&this, call)),
        }
    }

    fn spells_text(&mut self, value: &Value<'p>) -> bool {
        matches!(self.force(value), Value::Text(text) if text.literals().next().is_some() && text.gaps().next().is_some())
    }

    pub(super) fn construct_with_row(&mut self, handle: usize, row: &'p Method, call: &Invocation<'p>) -> Value<'p> {
        match self.run_row(handle, row, call) {
            made @ Value::Handle(_) => made,
            _ => Value::Handle(handle),
        }
    }

    fn run_row(&mut self, receiver: usize, row: &'p Method, call: &Invocation<'p>) -> Value<'p> {
        let given = self.select(&row.via, Part::Other, receiver, call).items.pop().map(|item| item.value);
        let via = given.as_ref().and_then(|value| {
            self.receivers(value)
                .into_iter()
                .find_map(|(_, value)| if let Value::Handle(via) = value { Some(via) } else { None })
        });
        let api = row.returns.as_deref().filter(|returns| !Method::RESULTS.contains(returns));
        self.note_database(receiver, row, call);
        let mut result = match api {
            Some(api) => self.derived_handle(receiver, api),
            None => receiver,
        };
        if !row.clients.is_empty() {
            self.heap.handles[result].clients = self.clients_named(&row.clients);
        }
        let sender = via.unwrap_or(receiver);
        match row.does {
            Some(Action::Carry) => {
                via.into_iter().for_each(|via| self.adopt(result, via));
                self.carry(receiver, result, row, call);
            }
            Some(action @ (Action::Standalone | Action::Cluster)) => self.mark(receiver, action, given.clone()),
            Some(Action::Pipeline | Action::Transaction) => result = self.open_session(result, row, call),
            Some(Action::Multi) => self.begin_transaction(receiver, call.span),
            Some(Action::Exec) => self.end_transaction(sender, call.span),
            Some(Action::Discard) => self.discard(receiver),
            Some(Action::Batch) => self.send_batch(receiver, row, call),
            Some(Action::Watch) | None => {}
        }
        let mut sent = None;
        if row.sends() && row.does != Some(Action::Batch) {
            let sender = if row.does == Some(Action::Transaction) { result } else { sender };
            sent = Some(self.send(receiver, sender, row, given.is_some() && via.is_none(), call));
        }
        if let Some(callback) = self.select(&row.callback, Part::Other, receiver, call).items.pop() {
            let answer = self.call_back(&callback.value, result, call);
            if row.does == Some(Action::Transaction) {
                self.end_transaction(result, call.span);
            }
            return answer;
        }
        match (row.returns.as_deref(), sent) {
            (Some("slot"), _) => self.slot_of(&call.values()),
            (Some("script"), _) => self
                .select(&row.script, Part::Script, receiver, call)
                .items
                .pop()
                .map_or_else(|| self.unknown(), |script| script.value),
            (Some("name"), _) => self.heap.handles[receiver]
                .carried
                .iter()
                .find(|(part, _)| *part == Part::Key)
                .map_or(Value::Term(self.heap.handles[receiver].term.clone()), |(_, key)| key.value.clone()),
            (Some("keys"), _) => self.matching_keys(receiver, row, call),
            (Some("page"), _) => {
                let page = [self.fresh("cursor", Source::Number).into(), self.matching_keys(receiver, row, call)];
                self.list_of(page.map(|value| value.at(call.span)).into())
            }
            (None, Some(command)) => self.reply(sender, &command, call),
            (None, None) if row.does == Some(Action::Exec) => self.fresh("reply", Source::Reply).into(),
            _ => Value::Handle(result),
        }
    }

    /// Calls a function, or the one method of an object that implements a callback interface.
    fn call_back(&mut self, callback: &Value<'p>, handle: usize, call: &Invocation<'p>) -> Value<'p> {
        let mut arguments = Invocation::new(&call.name, call.span, [Value::Handle(handle)]);
        let Value::Object(object) = self.force(callback) else { return self.call_value(callback, &arguments) };
        let methods = &self.heap.objects[object].class.class.methods;
        arguments.name = methods
            .iter()
            .find(|method| self.program.body(method).params.len() == 1 && method.role == crate::ir::Role::Method)
            .map(|method| method.name.clone())
            .unwrap_or_default();
        self.call_method(Value::Object(object), &arguments)
    }

    /// A queued command gives its pipeline, so that calls can be chained.
    fn reply(&mut self, handle: usize, command: &str, call: &Invocation<'p>) -> Value<'p> {
        if self.mode_of(handle) != Mode::Direct {
            return Value::Handle(handle);
        }
        let name = if command.is_empty() { format!("{}()", call.name) } else { format!("the reply to {command}") };
        let term = self.fresh(&name, Source::Reply);
        Term { sort: if self.model.commands.returns_collection(command) { Sort::List } else { Sort::Any }, ..term }
            .into()
    }

    fn carry(&mut self, receiver: usize, keeper: usize, row: &'p Method, call: &Invocation<'p>) {
        let parts: [(Part, &Selectors); 7] = [
            (Part::Key, &row.keys),
            (Part::Word, &row.words),
            (Part::Pattern, &row.pattern),
            (Part::By, &row.by),
            (Part::Get, &row.get),
            (Part::Script, &row.script),
            (Part::Atomic, &row.atomic),
        ];
        for (part, selectors) in parts.into_iter().filter(|(_, selectors)| !selectors.is_empty()) {
            let items = self.select(selectors, part, receiver, call).items;
            if part == Part::Script {
                items.iter().for_each(|script| self.note_script(&script.value));
                if row.returns.as_deref() == Some("script") {
                    continue;
                }
            }
            let placed: Vec<_> =
                items.into_iter().map(|item| (part, self.placed(item, &self.heap.handles[keeper].born))).collect();
            let carried = &mut self.heap.handles[keeper].carried;
            carried.retain(|(own, _)| *own != part || matches!(part, Part::Key | Part::Word | Part::Get));
            carried.extend(placed);
        }
    }

    /// Where one branch configures a cluster, it is a cluster.
    fn mark(&mut self, handle: usize, action: Action, kind: Option<Value<'p>>) {
        let says_cluster = kind.is_none_or(|kind| match self.force(&kind) {
            Value::External(name, _) => has_word(crate::base::last_segment(&name), &["cluster"]),
            _ => true,
        });
        let mark = &mut self.heap.handles[handle].mark;
        if *mark != Some(ClientKind::Cluster) {
            *mark = Some(if action == Action::Cluster && says_cluster {
                ClientKind::Cluster
            } else {
                ClientKind::Standalone
            });
        }
    }

    fn note_database(&mut self, handle: usize, row: &'p Method, call: &Invocation<'p>) {
        if self.here().duty != Duty::Record {
            return;
        }
        for item in self.select(&row.database, Part::Other, handle, call).items {
            let number = match self.force(&item.value) {
                Value::Int(number) => Some(number),
                Value::Text(text) if text.literals().all(|literal| !literal.configurable) => {
                    database_in(&text.to_string())
                }
                _ => None,
            };
            if let Some(number) = number.filter(|number| *number > 0) {
                let route = self.route(handle, Some(row));
                self.record(
                    Kind::Database(number),
                    row.command.as_deref().unwrap_or_default(),
                    route,
                    Vec::new(),
                    call.span,
                );
            }
        }
    }
}

/// A number, or the number that ends a URL's path.
fn database_in(text: &str) -> Option<i64> {
    let Some((scheme, rest)) = text.split_once("://") else { return text.parse().ok() };
    rest.split('?').next()?.split_once('/').filter(|_| scheme != "unix")?.1.parse().ok()
}
