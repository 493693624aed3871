//! Sending a command: finding its keys and patterns, by its row or by the server's own rules for raw words.

use super::handles::Part;
use super::selectors::Selected;
use crate::analysis::machine::{Duty, Machine};
use crate::analysis::value::{Invocation, Item, Value};
use crate::base::{Name, Span, last_segment};
use crate::keys::{Atom, Source, Template};
use crate::model::{Action, KeyPart, Method, Selectors, Shape};
use crate::operation::{Kind, Mode, Route};

#[derive(Default)]
pub(super) struct Command<'p> {
    pub(super) name: Name,
    pub(super) keys: Vec<Item<'p>>,
    pub(super) script: Vec<Item<'p>>,
    pub(super) argv: Vec<Item<'p>>,
    patterns: Vec<Item<'p>>,
    /// Those of `BY`, and those of `GET`.
    sort_patterns: [Vec<Item<'p>>; 2],
    database: Option<i64>,
}

impl<'p> Machine<'p> {
    /// Outside recorded code, only a transaction cares what is sent.
    fn is_heard(&self, sender: usize) -> bool {
        matches!(self.here().duty, Duty::Record | Duty::Follow) || self.holds_transaction(&Value::Handle(sender))
    }

    pub(super) fn send_one_key(&mut self, handle: usize, name: &str, keys: &Selectors, call: &Invocation<'p>) {
        if self.is_heard(handle)
            && (self.wants_single_keys
                || self.is_in_session(&Value::Handle(handle))
                || self.model.server.refuses.has(name))
        {
            let mut keys = self.select(keys, Part::Key, handle, call).items;
            keys.truncate(if keys.iter().all(|key| !key.guard.is_empty()) { keys.len() } else { 1 });
            let route = self.route(handle, None);
            self.deliver(handle, Command { name: name.into(), keys, ..Command::default() }, route, false, call.span);
        }
    }

    /// Returns the command's name.
    pub(super) fn send(
        &mut self,
        receiver: usize,
        sender: usize,
        row: &'p Method,
        names_nodes: bool,
        call: &Invocation<'p>,
    ) -> Name {
        let name = Name::from(row.command.as_deref().unwrap_or_default());
        let is_watch = row.does == Some(Action::Watch) || row.does == Some(Action::Transaction);
        if !self.is_heard(sender) && !is_watch {
            return name;
        }
        let mut route = self.route(sender, Some(row));
        route.splits = route.splits.or((names_nodes && !row.pattern.is_empty()).then_some(true));
        let command = if row.words.is_empty() {
            let script = self.select(&row.script, Part::Script, receiver, call).items;
            let must_run = self.must_run(&script);
            let is_idle =
                !script.is_empty() && !must_run && !self.wants_single_keys && self.mode_of(sender) == Mode::Direct;
            let keys = match is_idle && self.selects_one(&row.keys, call) {
                true => Selected { items: vec![self.unknown().at(call.span)], rest: Vec::new() },
                false => self.select(&row.keys, Part::Key, receiver, call),
            };
            let mut part = |selectors, part| self.select(selectors, part, receiver, call).items;
            let patterns = part(&row.pattern, Part::Pattern);
            let sort_patterns = [part(&row.by, Part::By), part(&row.get, Part::Get)];
            let mut argv = keys.rest;
            if must_run {
                argv.extend(self.select(&row.argv, Part::Other, receiver, call).items);
            }
            let deletes_matches = !row.pattern.is_empty() && self.model.commands.multi_key(&name).is_some();
            let matches = if deletes_matches { self.matching_keys(receiver, row, call) } else { Value::Null };
            let keys = [keys.items, self.elements(&matches.at(call.span))].concat();
            Command {
                name,
                keys,
                script,
                argv,
                patterns: if deletes_matches { Vec::new() } else { patterns },
                sort_patterns,
                database: None,
            }
        } else {
            let words = self.select(&row.words, Part::Word, receiver, call).items;
            self.parse_words(words, receiver, call.span)
        };
        let name = command.name.clone();
        if !(row.words.is_empty() || self.work.script.is_some()) && self.run_control_word(sender, &name, call.span) {
            return name;
        }
        self.deliver(sender, command, route, is_watch || name == "WATCH", call.span);
        name
    }

    fn run_control_word(&mut self, sender: usize, name: &str, span: Span) -> bool {
        match name {
            "MULTI" => self.begin_transaction(sender, span),
            "EXEC" => self.end_transaction(sender, span),
            "DISCARD" => self.discard(sender),
            _ => return false,
        }
        true
    }

    fn deliver(&mut self, sender: usize, command: Command<'p>, route: Route<'p>, is_watch: bool, span: Span) {
        if self.note_script_use(&command.keys, span) {
            return;
        }
        let name = command.name.as_str();
        let is_multi_key = self.model.commands.multi_key(name).is_some();
        if matches!(self.here().duty, Duty::Record | Duty::Follow) {
            if matches!(name, "SCAN" | "KEYS") {
                let everything = Value::Text(Template::derived(b"*", span)).at(span);
                let patterns = self.keys(if command.patterns.is_empty() {
                    std::slice::from_ref(&everything)
                } else {
                    &command.patterns
                });
                self.record(Kind::Scan, name, route.clone(), patterns, span);
            } else {
                let keys = self.keys(&command.keys);
                for (option, patterns) in ["BY", "GET"].into_iter().zip(&command.sort_patterns) {
                    for pattern in self.keys(patterns) {
                        self.record(
                            Kind::SortPattern(option),
                            name,
                            route.clone(),
                            keys.iter().take(1).cloned().chain([pattern]).collect(),
                            span,
                        );
                    }
                }
                self.record(if is_multi_key { Kind::MultiKey } else { Kind::Simple }, name, route.clone(), keys, span);
            }
            if let Some(number) = command.database.filter(|number| *number > 0) {
                self.record(Kind::Database(number), name, route.clone(), Vec::new(), span);
            }
            self.run_scripts(&command, &route, span);
        }
        self.queue(sender, command.keys, is_watch, span);
    }

    fn word(&mut self, item: &Item<'p>) -> Option<String> {
        match self.force(&item.value) {
            Value::External(path, _) => Some(last_segment(&path).to_ascii_uppercase()),
            Value::Int(number) => Some(number.to_string()),
            other => self.constant_text(&other).map(|text| text.to_ascii_uppercase()),
        }
    }

    /// Reads a command as the server does.
    fn parse_words(&mut self, mut words: Vec<Item<'p>>, handle: usize, span: Span) -> Command<'p> {
        let first = words.first().cloned().unwrap_or_default();
        let name = self.word(&first).unwrap_or_default();
        // Clients accept `OBJECT ENCODING` as one word.
        let (name, subcommand) = name.split_once(' ').unwrap_or((&name, ""));
        // The arms of a command that is chosen by a condition stand side by side.
        let arms = words
            .iter()
            .take_while(|word| word.span == first.span && word.turns.is_empty() && !word.guard.is_empty())
            .count();
        words.drain(..arms.max(usize::from(first.turns.is_empty())).min(words.len()));
        let (commands, call) = (&self.model.commands, Invocation { items: words, ..Invocation::new(name, span, []) });
        let mut command = Command { name: name.into(), ..Command::default() };
        let after = |m: &mut Self, keyword: &str| -> Vec<usize> {
            (1..call.items.len()).filter(|next| m.word(&call.items[next - 1]).as_deref() == Some(keyword)).collect()
        };
        for part in commands.multi_key(name).unwrap_or_default() {
            match part {
                KeyPart::Position(selector) => {
                    let selected = self.select_one(selector, Part::Other, handle, &call);
                    command.keys.extend(selected.items);
                    command.argv.extend(selected.rest);
                }
                KeyPart::After(keyword) => {
                    command.keys.extend(after(self, keyword).into_iter().map(|at| call.items[at].clone()))
                }
                KeyPart::AllAfter(keyword) | KeyPart::HalfAfter(keyword) => {
                    let rest = after(self, keyword).first().map_or(&[][..], |at| &call.items[*at..]);
                    command.keys.extend_from_slice(
                        &rest
                            [..if matches!(part, KeyPart::HalfAfter(_)) { rest.len().div_ceil(2) } else { rest.len() }],
                    );
                }
            }
        }
        if commands.multi_key(name).is_none()
            && let Some(position) = commands.key_position(name)
        {
            let key = call.items.get(if subcommand.is_empty() { position } else { 0 });
            command.keys.extend(key.map(|key| {
                if key.turns.is_empty() { key.clone() } else { self.one_from_run(key, &Value::Int(0)).at(key.span) }
            }));
        }
        let following =
            |m: &mut Self, keyword| after(m, keyword).into_iter().map(|at| call.items[at].clone()).collect::<Vec<_>>();
        match name {
            "KEYS" => command.patterns.extend(call.items.first().cloned()),
            "SCAN" => command.patterns = following(self, "MATCH"),
            "SORT" | "SORT_RO" => command.sort_patterns = [following(self, "BY"), following(self, "GET")],
            "SELECT" => command.database = call.items.first().and_then(|number| self.word(number)?.parse().ok()),
            _ if commands.runs_script(name) => command.script.extend(call.items.first().cloned()),
            _ => {}
        }
        command
    }

    /// Requests that go to one node together.
    pub(super) fn send_batch(&mut self, handle: usize, row: &'p Method, call: &Invocation<'p>) {
        let Some(selector) = row.words.iter().next().filter(|_| self.here().duty == Duty::Record) else { return };
        let requests = self
            .select_one(&crate::model::Selector { shape: Shape::Each, ..selector.clone() }, Part::Other, handle, call)
            .items;
        let mut keys = Vec::new();
        for request in requests {
            for (_, value) in self.present_alternatives(&request.value) {
                let words = if let Value::Handle(inner) = value {
                    self.heap.handles[inner]
                        .carried
                        .iter()
                        .map(|(_, word)| Item { guard: Vec::new(), ..word.clone() })
                        .collect()
                } else {
                    Vec::new()
                };
                let own = if words.is_empty() {
                    vec![value.at(request.span)]
                } else {
                    self.parse_words(words, handle, call.span).keys
                };
                keys.extend(own.into_iter().map(|key| key.inside(&request)));
            }
        }
        let (route, keys) = (self.route(handle, Some(row)), self.keys(&keys));
        self.record(Kind::Batch, "", route, keys, call.span);
    }

    /// The run of keys that a scan finds.
    pub(super) fn matching_keys(&mut self, handle: usize, row: &'p Method, call: &Invocation<'p>) -> Value<'p> {
        let pattern = self
            .select(&row.pattern, Part::Pattern, handle, call)
            .items
            .into_iter()
            .rfold(Value::Null, |other, item| self.guarded(&item.guard, item.value, other));
        self.keys_matching(pattern, self.heap.handles[handle].is_guessed(), call.span)
    }

    fn keys_matching(&mut self, pattern: Value<'p>, may_add_wildcard: bool, span: Span) -> Value<'p> {
        let run = Item { turns: vec![self.new_turn()], span, ..Item::default() };
        let pattern = if let Value::Null = pattern { Value::Text(Template::derived(b"*", span)) } else { pattern };
        let key = self.on_item(&run, |m| {
            m.each_text(&pattern, span, |m, pattern| {
                let mut wildcard = || m.fresh("the scan's result", Source::Wildcard).text(None);
                let (mut key, mut start, mut in_class) = (Template::default(), 0, false);
                for (at, atom) in pattern.atoms().enumerate() {
                    let is_glob = matches!(atom, Atom::Byte(b'*' | b'?' | b'['));
                    if is_glob && !in_class {
                        key = key.then(&pattern.slice(start..at)).then(&wildcard());
                    }
                    if is_glob || in_class {
                        start = at + 1;
                    }
                    in_class = atom == Atom::Byte(b'[') || in_class && atom != Atom::Byte(b']');
                }
                key = key.then(&pattern.slice(start..pattern.len()));
                // An input may bring the glob, and a wrapper may add it.
                let is_open = start == 0 && (may_add_wildcard || pattern.constant().is_none());
                Value::Text(if is_open { key.then(&wildcard()) } else { key })
            })
        });
        self.list_of(vec![run.with(key)])
    }
}
