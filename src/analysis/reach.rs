//! What the text of a call suggests about it, which chooses what is worth evaluating.

use std::sync::OnceLock;

use elsa::sync::FrozenMap;
use rustc_hash::FxHashMap;

use super::limits;
use super::spellings::{identifiers, is_plain_task, longest_word, may_be_several, positional_count, type_before};
use super::survey::Survey;
use crate::base::{FileId, Language, Name, last_word};
use crate::model::{Interest, Method, Sort, Tables};
use crate::workspace::word_offsets;

/// A name that has `redis` in it is a client if it ends with that or with one of these, unlike `redis_keys`.
const CLIENT_NOUNS: &[&str] = &[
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
/// Commands whose names every other library has too.
const EVERYDAY_VERBS: &[&str] = &["copy", "keys", "move", "select", "sort"];
const OWN_OBJECT: &[&str] = &["self", "this", "super"];
const CONTROL_COMMANDS: &[&str] = &["SCAN", "KEYS", "SELECT", "MULTI", "EXEC", "DISCARD"];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reach {
    None,
    /// It matters only for its key's tag, in a transaction, or to a plan.
    OneKey,
    Notable,
}

/// What a file's text says about a name that methods are called on.
enum Receiver {
    /// It is declared with types of the tables, which have these APIs, and perhaps with the language's own.
    Typed(Vec<String>),
    LikelyClient,
    /// Its name is all that speaks for it, in a file that does not mention Redis.
    NamedLikeClient,
    Unclear,
    /// A class that is no client by its name or its bases, or an object of one.
    Foreign,
    /// It is only ever declared as a collection or the like, or is the own object of a class that extends no client.
    Plain,
}

#[derive(Default)]
pub(super) struct Receivers<'p> {
    by_name: FrozenMap<(FileId, Name), Box<Receiver>>,
    /// Over the libraries that the project may use.
    interests: [OnceLock<FxHashMap<&'p str, Interest>>; Language::ALL.len()],
}

pub(super) fn says_client(tables: &Tables, name: &str) -> bool {
    let last = last_word(name);
    CLIENT_NOUNS.contains(&last.as_str()) && tables.names_redis(name) || tables.names_redis(&last)
}

impl<'p> Survey<'p> {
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
        if !self.model.is_client_method(language, method) || is_plain_task(arguments) {
            return Reach::None;
        }
        let kind = self.receiver(id, tables, receiver);
        let interest = match kind {
            Receiver::Plain => return Reach::None,
            Receiver::Typed(apis) => {
                apis.iter().flat_map(|api| tables.methods(api, method)).map(Method::interest).max()
            }
            _ => self.interests(language).get(method).copied(),
        };
        let is_notable = match interest.unwrap_or_default() {
            Interest::Never => false,
            Interest::WithSeveral => may_be_several(arguments),
            Interest::WithArguments => {
                positional_count(arguments) > 0 || identifiers(arguments).any(|word| tables.keywords.contains(word))
            }
            Interest::Always => true,
        } && !(tables.raw.contains(method) && self.names_one_key_command(arguments));
        let is_shared = tables.standard.method(method).is_some()
            && (!is_notable
                || positional_count(arguments) == 0
                || tables.standard.bare_type_names && !receiver.is_empty());
        let is_near =
            self.imports_client(id) || self.file_mentions_redis(id) && file.text.len() <= limits::SMALL_FILE_BYTES;
        let passes_several = tables.takes_keys.contains(method)
            && (arguments.starts_with('*') || arguments.contains(',') && !arguments.contains('='));
        let is_plausible = match kind {
            Receiver::Typed(_) | Receiver::LikelyClient => true,
            _ if !self.wants_every_key() && !passes_several && EVERYDAY_VERBS.contains(&method) => false,
            Receiver::NamedLikeClient => !is_shared || !arguments.is_empty(),
            Receiver::Unclear if !is_shared && (is_near || is_notable && passes_several) => true,
            _ => !is_shared && tables.is_distinctive(method),
        };

        match is_plausible {
            true if is_notable || self.matters_with_one_key(receiver, method) => Reach::Notable,
            true => Reach::OneKey,
            false => Reach::None,
        }
    }

    fn matters_with_one_key(&self, receiver: &str, method: &str) -> bool {
        self.model.server.refuses.iter().any(|command| command.eq_ignore_ascii_case(method))
            || receiver.contains(char::is_lowercase) && TRANSACTION_NOUNS.contains(&last_word(receiver).as_str())
    }

    /// A quick test that needs nothing but the two names.
    pub(super) fn may_be_notable(&self, tables: &Tables, receiver: &str, method: &str) -> bool {
        tables.notable.contains(method) || tables.is_distinctive(method) || self.matters_with_one_key(receiver, method)
    }

    /// Whether a name of the tables means that type here. Other libraries have a `Connection` or a `Script` too.
    pub(super) fn names_client_type(&self, id: FileId, tables: &Tables, name: &str) -> bool {
        let text = &self.program.workspace().file(id).text;
        let mut owners = tables.libraries.iter().filter(|library| library.types.iter().any(|row| row.names.has(name)));
        tables.type_names.contains(name)
            && (self.wants_every_key()
                || !tables.standard.bare_type_names && tables.names_redis(name)
                || owners.any(|library| {
                    library.packages.is_empty() || library.packages.iter().any(|package| text.contains(package))
                }))
    }

    fn imports_client(&self, file: FileId) -> bool {
        self.clues.get().is_some_and(|clues| clues.importing.contains(&file))
    }

    fn interests(&self, language: Language) -> &FxHashMap<&'p str, Interest> {
        self.receivers.interests[language as usize].get_or_init(|| {
            let (tables, mut interests) = (self.model.tables(language), FxHashMap::default());
            let is_mentioned = |package: &str| {
                let workspace = self.program.workspace();
                workspace
                    .may_mention(longest_word(package))
                    .any(|file| word_offsets(&workspace.file(file).text, package).next().is_some())
            };
            let used = tables.libraries.iter().filter(|library| {
                // A pasted statement names a type without importing it.
                tables.standard.bare_type_names && self.wants_every_key()
                    || library.unresolved.is_some()
                    || library.packages.is_empty()
                    || library.packages.iter().any(is_mentioned)
            });
            for (name, rows) in used.flat_map(|library| library.apis.keys()).flat_map(|api| tables.methods_of(api)) {
                let most: &mut Interest = interests.entry(name).or_default();
                *most = rows.iter().map(Method::interest).fold(*most, Interest::max);
            }
            interests
        })
    }

    /// Whether a raw call starts with a command that is of no interest of its own.
    fn names_one_key_command(&self, arguments: &str) -> bool {
        let (commands, first) = (&self.model.commands, arguments.split(',').next().unwrap_or_default().trim());
        // A bare constant may as well be a script that is named after what it does.
        let name = match first.strip_prefix(['"', '\'']) {
            Some(text) => text.split([' ', '"', '\'']).next(),
            None => first.rsplit_once("Command.").and_then(|(_, rest)| identifiers(rest).next()),
        };
        name.map(str::to_ascii_uppercase).as_deref().is_some_and(|word| {
            commands.multi_key(word).is_none()
                && !CONTROL_COMMANDS.contains(&word)
                && !self.model.server.refuses.has(word)
                && !first.contains(['+', '%', '{'])
                && !arguments.contains(" if ")
        })
    }

    fn receiver(&self, id: FileId, tables: &Tables, name: &str) -> &Receiver {
        let (key, known) = ((id, Name::from(name)), &self.receivers.by_name);
        known.get(&key).unwrap_or_else(|| known.insert(key.clone(), Box::new(self.classify(id, tables, name))))
    }

    fn classify(&self, id: FileId, tables: &Tables, name: &str) -> Receiver {
        let (file, offsets) = (self.program.workspace().file(id), self.offsets_of(id, name));
        let is_small = self.wants_every_key();
        let is_near_client = |name: &str| self.clues.get().is_some_and(|clues| clues.near_clients.contains(name));
        // Far from Redis, `json()` and `client()` are those of HTTP.
        let makes_client = |method: &str| {
            tables.gives_client(method) && (is_small || self.imports_client(id) || tables.notable.contains(method))
        };
        let maker_at = |at: &usize| {
            let (before, after) =
                (file.line_up_to(*at as u32), file.text[at + name.len()..].lines().next().unwrap_or_default());
            let made_from = after.trim_start().strip_prefix(['=', ':']).or(before.strip_suffix(" as "));
            made_from.and_then(|rest| identifiers(rest.split('(').next()?).last())
        };
        let makers = || offsets.iter().take(limits::CALLERS).filter_map(maker_at);
        let is_class = name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase);
        let mut types: Vec<_> = match tables.standard.bare_type_names {
            true if is_class => vec![name],
            true => offsets.iter().filter_map(|at| type_before(&file.text, *at, name)).collect(),
            false => Vec::new(),
        };
        let is_declared = !types.is_empty();
        types.retain(|ty| tables.standard.sort(ty).is_none_or(|sort| sort == Sort::Any));
        let is_other_class = |ty: &&str| {
            ty.len() > 2
                && tables.standard.sort(ty).is_none()
                && !tables.type_names.contains(*ty)
                && !says_client(tables, ty)
                && self.clues.get().is_some_and(|clues| !clues.client_classes.contains(*ty))
        };
        let is_foreign = !is_small && !types.is_empty() && types.iter().all(is_other_class);
        let is_made_so = || {
            makers().any(|maker| {
                is_near_client(maker)
                    || makes_client(maker)
                    || if is_small { tables.names_redis(maker) } else { says_client(tables, maker) }
            })
        };
        // A client's own objects may be declared as collections.
        let is_collection_of_client = || if is_small { is_made_so() } else { makers().any(makes_client) };
        let is_named_so = name.starts_with('r') && name.len() <= 3 && name != "res" && name != "row"
            || CLIENT_NOUNS.contains(&last_word(name).as_str());
        let has_redis_calls = || self.methods_called_on(id, name).any(|method| tables.is_distinctive(method));
        match () {
            () if name.is_empty() => Receiver::Unclear,
            () if !is_small && OWN_OBJECT.contains(&name) => {
                let is_client = |class| self.clues.get().is_some_and(|clues| clues.client_classes.contains(class));
                if self.program.extensions(id).iter().any(|(class, _)| is_client(class)) {
                    Receiver::LikelyClient
                } else {
                    Receiver::Plain
                }
            }

            () if is_declared && types.is_empty() && (is_class || !is_collection_of_client()) => Receiver::Plain,
            // A wrapper without source may have the name of a client's class.
            () if !types.is_empty() && types.iter().all(|ty| tables.type_names.contains(*ty)) => {
                let rows = tables.libraries.iter().flat_map(|library| &library.types);
                let own = rows.filter(|row| types.iter().any(|ty| row.names.has(ty))).map(|row| &row.api);
                let wrappers = tables.libraries.iter().flat_map(|library| &library.unresolved);
                let may_be_wrapper = types.iter().chain([&name]).any(|name| says_client(tables, name));
                Receiver::Typed(own.chain(wrappers.filter(|_| may_be_wrapper)).cloned().collect())
            }
            () if is_foreign && !says_client(tables, name) && !has_redis_calls() => Receiver::Foreign,
            () if tables.names_redis(name)
                || is_near_client(name)
                || makes_client(name)
                || is_made_so()
                || has_redis_calls() =>
            {
                Receiver::LikelyClient
            }
            () if types.iter().any(|ty| tables.type_names.contains(*ty) || tables.names_redis(ty)) => {
                Receiver::LikelyClient
            }
            () if is_named_so && (is_small || self.file_mentions_redis(id)) => Receiver::LikelyClient,
            () if is_named_so => Receiver::NamedLikeClient,
            () if is_class => Receiver::Foreign,
            () => Receiver::Unclear,
        }
    }
}
