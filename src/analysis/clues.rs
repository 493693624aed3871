//! What names and text suggest about a call, which chooses what is worth evaluating.

use std::sync::OnceLock;

use elsa::sync::FrozenMap;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::limits;
use super::spellings::{holders_of, identifiers, tag_offsets};
use super::survey::{Survey, redis_marks};
use crate::base::{FileId, Name, Span, words};
use crate::ir::Unit;
use crate::model::Tables;
use crate::workspace::word_offsets;

/// A name that has `redis` in it is a client if it ends with that or with one of these, unlike `redis_keys`.
pub(super) const CLIENT_NOUNS: &[&str] = &[
    "api",
    "async",
    "backend",
    "cache",
    "cli",
    "client",
    "cluster",
    "commands",
    "conn",
    "connection",
    "dao",
    "db",
    "handle",
    "helper",
    "instance",
    "tx",
    "txn",
    "manager",
    "master",
    "operations",
    "operator",
    "ops",
    "pipe",
    "pipeline",
    "pool",
    "primary",
    "proxy",
    "replica",
    "repository",
    "server",
    "service",
    "store",
    "sync",
    "template",
    "tool",
    "tools",
    "util",
    "utils",
    "wrapper",
];
/// A transaction may be begun and ended out of sight, as by a context manager.
const TRANSACTION_NOUNS: &[&str] = &["multi", "pipe", "pipeline", "trans", "transaction", "tx", "txn"];
const CONTROL_COMMANDS: &[&str] = &["SCAN", "KEYS", "SELECT", "MULTI", "EXEC", "DISCARD"];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reach {
    None,
    /// It matters only for its key's tag, in a transaction, or to a plan.
    OneKey,
    Notable,
}

#[derive(Default)]
pub(super) struct Clues {
    likely_clients: FrozenMap<(FileId, Name), Box<bool>>,

    project: OnceLock<ProjectClues>,
}

struct ProjectClues {
    importing: FxHashSet<FileId>,
    /// The names on the lines of those files that name a client.
    near_clients: FxHashSet<Name>,
    /// Constants, fields, functions and classes through which a tag can reach a key. None if every key is wanted.
    tag_holders: Option<FxHashSet<Name>>,
}

impl Survey<'_> {
    /// `importing` are the files that import a client themselves.
    pub(super) fn gather_clues(&self, importing: &[FileId], wants_every_key: bool) {
        let names = |id: &FileId| {
            let file = self.program.workspace().file(*id);
            let lines = redis_marks(&file.text).map(|at| &file.text[file.line_range(file.line_of(at as u32))]);
            lines
                .filter_map(|line| {
                    identifiers(line.split(['=', '(', ':']).next().filter(|head| head.len() < line.len())?).last()
                })
                .map(Name::from)
                .collect::<Vec<_>>()
        };
        let near_clients = importing.par_iter().flat_map_iter(names).collect();
        let size: usize = importing.iter().map(|file| self.program.workspace().file(*file).text.len()).sum();
        let tag_holders = (!wants_every_key && size > limits::SMALL_PROJECT_BYTES).then(|| self.tag_holders());
        self.clues.project.get_or_init(|| ProjectClues {
            importing: importing.iter().copied().collect(),
            near_clients,
            tag_holders,
        });
    }

    fn tag_holders(&self) -> FxHashSet<Name> {
        let workspace = self.program.workspace();
        let files: Vec<_> = workspace
            .files()
            .filter(|(_, file)| file.language.is_some() && !file.is_test())
            .map(|(_, file)| file)
            .collect();
        let mut latest: FxHashSet<&str> = files
            .par_iter()
            .flat_map_iter(|file| tag_offsets(&file.text, true).flat_map(|at| holders_of(file, at)))
            .collect();
        let mut all = FxHashSet::default();
        for round in 1..=limits::TAG_ROUNDS {
            let mut users: Vec<_> = latest.par_iter().map(|name| (*name, workspace.may_mention(name))).collect();
            users.retain(|(name, files)| {
                files.len() <= limits::MENTIONING_FILES && all.insert(Name::from(*name)) && round < limits::TAG_ROUNDS
            });
            let in_file = |name, file| {
                word_offsets(&workspace.file(file).text, name)
                    .take(limits::CALLERS)
                    .flat_map(move |at| holders_of(workspace.file(file), at))
            };
            latest = users
                .par_iter()
                .flat_map_iter(|(name, files)| files.iter().flat_map(|file| in_file(name, *file)))
                .collect();
        }
        all
    }

    pub(super) fn wants_every_key(&self) -> bool {
        self.clues.project.get().is_none_or(|clues| clues.tag_holders.is_none())
    }

    /// Whether the code spells a flawed tag, or names something that holds one.
    pub(super) fn may_have_tag(&self, code: Span) -> bool {
        let code = self.program.workspace().text(code);
        let Some(holders) = self.clues.project.get().and_then(|clues| clues.tag_holders.as_ref()) else { return true };
        tag_offsets(code, true).next().is_some()
            || !holders.is_empty() && identifiers(code).any(|name| holders.contains(name))
    }

    pub(super) fn wants_single_keys(&self, unit: &Unit<'_>) -> bool {
        let is_holder = |name: &Name| {
            self.clues
                .project
                .get()
                .and_then(|clues| clues.tag_holders.as_ref())
                .is_some_and(|holders| holders.contains(name))
        };
        self.may_have_tag(unit.function.span) || unit.classes.iter().any(|class| is_holder(&class.name))
    }

    /// Script objects are called by whatever name they are kept under, which is not one that the project defines.
    pub(super) fn may_be_script(&self, file: FileId, name: &str) -> bool {
        let is_assigned = |at: usize| {
            let rest = self.program.workspace().file(file).text[at + name.len()..].trim_start_matches(' ');
            let mut maker = rest.split_inclusive('(').take(2).flat_map(|part| part.lines().take(2));
            rest.starts_with(['=', ':']) && maker.any(|part| part.contains("script(") || part.contains("Script"))
        };
        let is_named_so = ["script", "SCRIPT", "lua", "LUA"].iter().any(|part| name.contains(part));
        self.makes_callable_objects(file)
            && (is_named_so || self.offsets_of(file, name).iter().any(|at| is_assigned(*at)))
    }

    /// Maps, files and ORMs have `get` and `delete` too, so far from a client those need a likely receiver.
    pub(super) fn reach(&self, id: FileId, receiver: &str, method: &str, arguments: &str) -> Reach {
        let Some((file, language)) = self.program.workspace().get(id).and_then(|file| Some((file, file.language?)))
        else {
            return Reach::None;
        };
        let tables = self.model.tables(language);
        if !self.model.is_client_method(language, method) {
            return Reach::None;
        }
        let is_notable =
            tables.notable.contains(method) && !(tables.raw.contains(method) && self.names_one_key_command(arguments));
        let is_shared = tables.standard.method(method).is_some()
            && (!is_notable || arguments.is_empty() || tables.standard.bare_type_names && !receiver.is_empty());
        let is_near = self.clues.project.get().is_some_and(|clues| clues.importing.contains(&id))
            || self.file_mentions_redis(id) && file.text.len() <= limits::SMALL_FILE_BYTES;
        let passes_several = arguments.starts_with('*') || arguments.contains(',') && !arguments.contains('=');
        let is_plausible = !is_shared && (is_near || is_notable && passes_several || tables.is_distinctive(method));
        match is_plausible || tables.gives_client(receiver) || self.is_likely_client(id, tables, receiver) {
            true if is_notable
                || self.model.server.refuses.iter().any(|command| command.eq_ignore_ascii_case(method)) =>
            {
                Reach::Notable
            }
            true if words(receiver).last().is_some_and(|last| TRANSACTION_NOUNS.contains(&last.as_str())) => {
                Reach::Notable
            }
            true => Reach::OneKey,
            false => Reach::None,
        }
    }

    /// Whether the first command that the arguments of a raw call spell is one without interest of its own.
    fn names_one_key_command(&self, arguments: &str) -> bool {
        let commands = &self.model.commands;
        let mut capitals = identifiers(arguments)
            .filter(|word| !word.contains(char::is_lowercase))
            .filter_map(|word| word.split('_').next());
        let first = capitals.find(|word| commands.knows(word));
        first.is_some_and(|word| {
            commands.multi_key(word).is_none()
                && !CONTROL_COMMANDS.contains(&word)
                && !self.model.server.refuses.has(word)
                && !arguments.contains(" if ")
                && !arguments.contains('?')
        })
    }

    fn is_likely_client(&self, id: FileId, tables: &Tables, name: &str) -> bool {
        let key = (id, Name::from(name));
        *self.clues.likely_clients.get(&key).unwrap_or_else(|| {
            let file = self.program.workspace().file(id);
            let is_client = |name: &str| {
                tables.names_redis(name)
                    || self.clues.project.get().is_some_and(|clues| clues.near_clients.contains(name))
            };
            let is_named_so = name.starts_with('r') && name.len() <= 3 && name != "res" && name != "row"
                || words(name).last().is_some_and(|last| CLIENT_NOUNS.contains(&last.as_str()));
            let is_declared_so = |at: &usize| {
                let (before, after) =
                    (file.line_up_to(*at as u32), file.text[at + name.len()..].lines().next().unwrap_or_default());
                let made_from = after
                    .trim_start()
                    .strip_prefix(['=', ':'])
                    .or(before.strip_suffix(" as "))
                    .and_then(|rest| rest.split('(').next());
                made_from
                    .and_then(|text| identifiers(text).last())
                    .is_some_and(|maker| is_client(maker) || tables.gives_client(maker))
                    || tables.standard.bare_type_names
                        && before.rsplit([' ', '<', '>', ',', '(']).take(8).any(|word| tables.type_names.contains(word))
            };
            let has_redis_calls = || self.methods_called_on(id, name).any(|method| tables.is_distinctive(method));
            let is_likely = !name.is_empty()
                && (is_named_so
                    || is_client(name)
                    || self.offsets_of(id, name).iter().take(limits::CALLERS).any(is_declared_so)
                    || has_redis_calls());
            self.clues.likely_clients.insert(key.clone(), Box::new(is_likely))
        })
    }
}
