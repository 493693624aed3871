//! Scripts: a function of `KEYS` and `ARGV`, run with its caller's values to see which keys it really uses.

use super::commands::Command;
use crate::analysis::limits;
use crate::analysis::machine::{Duty, Machine};
use crate::analysis::spellings::{is_declared_key, script_calls};
use crate::analysis::value::{Item, Scope, Value};
use crate::base::{FileId, Span};
use crate::ir::Module;
use crate::keys::{Atom, Cause, Gap, Judgement, Key, Source, Template, Unit, Verdict, judge};
use crate::operation::{Evidence, Kind, Mode, Route};

#[derive(Clone, PartialEq, Eq, Hash)]
pub(in crate::analysis) enum Script {
    File(FileId),
    Text(Template),
}

pub(in crate::analysis) struct ScriptRun<'p> {
    module: &'p Module,
    /// Each key, and the call that uses it.
    used: Vec<(Key, Span)>,
    pub(in crate::analysis) keys: Value<'p>,
}

impl<'p> Machine<'p> {
    /// The script file that a path, or something made from a path, names.
    pub(in crate::analysis) fn script_file(&self, value: &Value<'p>) -> Option<FileId> {
        match value {
            Value::Term(term) => term.script,
            Value::Text(text) if text.literals().last().is_some_and(|last| last.bytes.ends_with(b"lua")) => {
                self.program.script_file(self.here().scope.file(), text.to_string().rsplit('>').next()?)
            }
            _ => None,
        }
    }

    fn scripts_in(&mut self, value: &Value<'p>) -> Vec<Script> {
        let script = |m: &Self, value: Value<'p>| match (m.script_file(&value), value) {
            (Some(file), _) => Some(Script::File(file)),
            (_, Value::Text(text)) if text.has_byte(b'(') => Some(Script::Text(text)),
            _ => None,
        };
        self.present_alternatives(value).into_iter().filter_map(|(_, value)| script(self, value)).collect()
    }

    /// A script that is registered is checked even if no call of it is found.
    pub(super) fn note_script(&mut self, value: &Value<'p>) {
        if self.here().duty == Duty::Record {
            let scripts = self.scripts_in(value);
            self.outcome.registered.extend(scripts);
        }
    }

    pub(super) fn run_scripts(&mut self, command: &Command<'p>, route: &Route<'p>, span: Span) {
        if self.here().duty != Duty::Record || self.work.script.is_some() {
            return;
        }
        let scripts: Vec<_> = command.script.iter().flat_map(|item| self.scripts_in(&item.value)).collect();
        // With several to choose from, which of them gets these keys is not known.
        if scripts.len() <= limits::VARIANTS {
            for script in scripts {
                self.run_script(&script, &command.keys, &command.argv, route, Some(span));
                self.outcome.called.extend((route.evidence != Evidence::None).then_some(script));
            }
        }
    }

    /// Runs a script that has no known caller.
    pub(in crate::analysis) fn run_script_alone(&mut self, script: &Script) {
        let [keys, argv] = ["KEYS", "ARGV"].map(|name| {
            let list = self.input(name, name, Source::Input).into();
            self.items(&list)
        });
        self.here_mut().duty = Duty::Record;
        let route = Route {
            clients: Vec::new(),
            evidence: Evidence::Typed,
            mode: Mode::Direct,
            is_watching: false,
            is_raw: true,
            splits: None,
            is_from_caller: false,
            rewriter: None,
        };
        self.run_script(script, &keys, &argv, &route, None);
    }

    fn run_script(
        &mut self,
        script: &Script,
        keys: &[Item<'p>],
        argv: &[Item<'p>],
        route: &Route<'p>,
        call: Option<Span>,
    ) {
        if self.uses_only_declared_keys(script) {
            return;
        }
        let module = match script {
            Script::File(file) => self.program.module(*file),
            Script::Text(text) => {
                // A gap becomes one letter, so that offsets stay those of the atoms.
                let bytes: Vec<u8> =
                    text.atoms().map(|atom| if let Atom::Byte(byte @ ..0x80) = atom { byte } else { b'_' }).collect();
                self.program.script(&String::from_utf8_lossy(&bytes))
            }
        };
        let declared = self.keys(keys);
        let frame = self.new_frame(Scope::of(module), Duty::Record, Default::default());
        let lists = [keys, argv].map(|items| self.list_of(items.to_vec()));
        self.work.script = Some(ScriptRun { module, used: Vec::new(), keys: lists[0].clone() });
        self.in_frame(frame, |m| {
            for (param, list) in m.program.body(&module.top).params.iter().zip(lists) {
                m.set_variable(frame, &param.name, list);
            }
            m.assuming(&[], |m| m.execute(module.statements()));
            m.run_uncalled_closures();
        });
        let mut used = self.work.script.take().map(|run| run.used).unwrap_or_default();
        used.retain(|(key, _)| !key.template.has_unknown());
        let locate = |span: Span| match script {
            Script::File(_) => Some(span),
            Script::Text(text) => text.span_of(span.range()),
        };
        let mut seen = Vec::new();
        for (key, _) in &used {
            if seen.contains(&&key.template) || !self.spend(used.len() / 8) {
                continue;
            }
            seen.push(&key.template);
            let mut places: Vec<_> = used
                .iter()
                .filter(|(other, _)| other.template == key.template)
                .filter_map(|(_, span)| locate(*span))
                .collect();
            places.dedup();
            let (judgement, Some(&place)) = (against(&declared, key), places.first()) else { continue };
            let is_declared = declared.iter().any(|own| own.template == key.template);
            let keys = declared.iter().take(1).cloned().chain([Key { span: place, ..key.clone() }]).collect();
            if !is_declared
                && let Some(record) =
                    self.record(Kind::ScriptKey(places), "", route.clone(), keys, call.unwrap_or(place))
            {
                record.operation.judgement = judgement;
                record.anchor.push(place);
            }
        }
    }

    pub(super) fn must_run(&mut self, scripts: &[Item<'p>]) -> bool {
        self.here().duty == Duty::Record
            && scripts
                .iter()
                .any(|item| self.scripts_in(&item.value).iter().any(|script| !self.uses_only_declared_keys(script)))
    }

    /// Whether the text alone shows it, which spares most scripts being parsed and run.
    fn uses_only_declared_keys(&self, script: &Script) -> bool {
        let text = match script {
            Script::File(file) => Some(self.program.workspace().file(*file).text.clone()),
            Script::Text(text) => text.constant_text().map(|text| text.to_string()),
        };
        let commands = &self.model.commands;
        let is_plain = |(command, words): (String, Vec<&str>)| match commands.multi_key(&command) {
            Some(_) => words.iter().all(|word| is_declared_key(word)),
            None => match commands.key_position(&command) {
                Some(position) => words.get(position).is_some_and(|word| is_declared_key(word)),
                None => true,
            },
        };
        text.is_some_and(|text| script_calls(&text).is_some_and(|calls| calls.into_iter().all(is_plain)))
    }

    /// Takes a command that a running script sends.
    pub(super) fn note_script_use(&mut self, keys: &[Item<'p>], span: Span) -> bool {
        if !self.work.script.as_ref().is_some_and(|run| std::ptr::eq(run.module, self.here().scope.module)) {
            return false;
        }
        let keys = self.keys(keys);
        self.work
            .script
            .iter_mut()
            .for_each(|run| run.used.extend(keys.iter().take(limits::ALTERNATIVES).map(|key| (key.clone(), span))));
        true
    }
}

/// The best verdict on the key beside any declared one.
fn against(declared: &[Key], key: &Key) -> Judgement {
    let alone = |key: &Key| Key { template: key.template.clone(), span: key.span, ..Key::default() };
    let judgements =
        declared.iter().take(limits::ALTERNATIVES).map(|own| judge(&[alone(own), alone(key)], Unit::Command));
    let rank = |judgement: &Judgement| {
        if judgement.verdict == Verdict::Unproven(Gap::Unknown) { 1 } else { judgement.verdict.rank() * 2 }
    };
    judgements.min_by_key(rank).unwrap_or(Judgement::bare(Verdict::Cross(Cause::Untagged)))
}
