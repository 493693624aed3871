//! The form of a client library's table. `docs/tables.md` explains it to users.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use super::selector::Selectors;
use crate::base::{Language, words};

/// One client library, or one in-house wrapper.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Library {
    pub(crate) name: String,
    pub(crate) language: Language,
    /// The packages that its types are imported from.
    #[serde(default)]
    pub(crate) packages: Words,
    /// Lower-case words that mark a variable or type as one of its clients.
    #[serde(default)]
    pub(crate) words: Words,
    /// Methods that nothing but a Redis client has.
    #[serde(default)]
    pub(crate) distinctive: Words,
    /// Methods that only its cluster client has, so that looking for one is a test for a cluster.
    #[serde(default)]
    pub(crate) cluster_only: Words,
    /// Clients that an unresolved receiver may be, where the project shows them.
    #[serde(default)]
    pub(crate) assume: Words,
    /// The API of an unresolved receiver.
    pub(crate) unresolved: Option<String>,
    #[serde(default)]
    pub(crate) clients: BTreeMap<String, Client>,
    #[serde(default)]
    pub(crate) types: Vec<TypeRow>,
    #[serde(default)]
    pub(crate) apis: BTreeMap<String, Api>,
}

/// What one client class does with keys in several slots.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case", default)]
pub(crate) struct Client {
    #[serde(skip)]
    pub(crate) name: String,
    pub(crate) kind: ClientKind,
    /// The same library's class of the other kind.
    pub(crate) twin: Option<String>,
    /// Texts of which one is in a project that uses it. A leading `!` rules it out.
    pub(crate) shown_by: Vec<String>,
    /// Commands that it splits or emulates.
    pub(crate) splits: Words,
    /// Those that it also splits when they are sent as raw words.
    pub(crate) splits_raw: Words,
    /// Commands that it refuses whatever the keys.
    pub(crate) blocks: Words,
    /// Scans that it refuses unless the pattern has a tag.
    pub(crate) needs_tag: Words,
    /// Scans that it sends to one node without saying so.
    pub(crate) one_node: Words,
    /// Whether a pipeline is a transaction unless the caller says otherwise.
    pub(crate) atomic_pipeline: bool,
    pub(crate) pipeline_splits: Words,
    pub(crate) pipeline_blocks: Words,
    /// Whether a transaction refuses those too.
    pub(crate) transactions_block_too: bool,
    /// Commands that a pipeline refuses with more than one key.
    pub(crate) pipeline_one_key: Words,
    /// Whether it refuses a database other than 0 even where the server has them.
    pub(crate) refuses_database: bool,
    /// The method that reads several slots at once, for help texts.
    pub(crate) instead: BTreeMap<String, String>,
    /// How it differed before a version, newest first.
    pub(crate) before: Vec<Before>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Before {
    version: Version,
    splits: Option<Words>,
    blocks: Option<Words>,
    needs_tag: Option<Words>,
    pipeline_splits: Option<Words>,
    pipeline_blocks: Option<Words>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum ClientKind {
    #[default]
    Standalone,
    Cluster,
    /// A cluster client's connection to one of its nodes.
    Node,
}

/// Types, constructors and factory functions that give an object with an API.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct TypeRow {
    pub(crate) names: Words,
    /// Text that the qualified name must hold.
    pub(crate) within: Option<String>,
    pub(crate) api: String,
    /// Those that the project shows count; the first, if it shows none.
    #[serde(default)]
    pub(crate) clients: Words,
    /// Whether it is Redis only where the project shows one of its clients.
    #[serde(default)]
    pub(crate) if_shown: bool,
    /// What a value of this type has already begun.
    pub(crate) does: Option<Action>,
    /// What calling the name does with its arguments.
    pub(crate) call: Option<Method>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case", default)]
pub(crate) struct Api {
    pub(crate) extends: Words,
    /// Endings that each method also comes with.
    pub(crate) suffixes: Words,
    /// The key of a method that is named after a one-key command.
    pub(crate) one_key: Option<Selectors>,
    /// What a method without a row does.
    pub(crate) other: Option<Method>,
    /// By names, separated by spaces. Further overloads are `name#2` and so on. `()` is a call of the object.
    pub(crate) methods: BTreeMap<String, Method>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case", default)]
pub(crate) struct Method {
    /// The overload that this row is for.
    pub(crate) when: Option<Condition>,
    /// The method's name in capitals, unless given.
    pub(crate) command: Option<String>,
    pub(crate) keys: Selectors,
    /// A command's name and arguments, as the server gets them.
    pub(crate) words: Selectors,
    pub(crate) pattern: Selectors,
    /// The `BY` patterns of `SORT`.
    pub(crate) by: Selectors,
    /// The `GET` patterns of `SORT`.
    pub(crate) get: Selectors,
    pub(crate) script: Selectors,
    pub(crate) argv: Selectors,
    /// A database's number, or a URL that may name one.
    pub(crate) database: Selectors,
    /// Says whether a pipeline is a transaction.
    pub(crate) atomic: Selectors,
    /// A function that is called with the object.
    pub(crate) callback: Selectors,
    /// Another object whose client and transaction this call uses.
    pub(crate) via: Selectors,
    pub(crate) does: Option<Action>,
    /// An API, or `self`, `keys`, `page`, `script`, `slot` or `name`.
    pub(crate) returns: Option<String>,
    /// The clients of what it returns, if not its own.
    pub(crate) clients: Words,
    /// Whether this method works across slots on a cluster client, whatever the command does.
    pub(crate) splits: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Action {
    /// Sends nothing, and keeps the selected values in the object that it returns.
    Carry,
    /// Marks a configuration as being for one server.
    Standalone,
    /// Marks a configuration as being for a cluster.
    Cluster,
    /// Returns a new pipeline.
    Pipeline,
    /// Returns a new transaction.
    Transaction,
    /// Starts a transaction on the object itself.
    Multi,
    Watch,
    Exec,
    Discard,
    /// Sends several commands to one node.
    Batch,
}

/// When a method can send several keys, a pattern or a database, or open a transaction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Interest {
    #[default]
    Never,
    WithSeveral,
    WithArguments,
    Always,
}

/// `N:kind`, where the kind is `number`, `text`, `list`, `function` or `given`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub(crate) enum Condition {
    Number(usize),
    Text(usize),
    List(usize),
    Function(usize),
    Given(usize),
}

impl TryFrom<String> for Condition {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        Ok(match text.split_once(':').and_then(|(index, kind)| Some((index.parse().ok()?, kind))) {
            Some((index, "number")) => Self::Number(index),
            Some((index, "text")) => Self::Text(index),
            Some((index, "list")) => Self::List(index),
            Some((index, "function")) => Self::Function(index),
            Some((index, "given")) => Self::Given(index),
            _ => return Err(format!("`{text}` is not a position and a kind, such as `1:number`")),
        })
    }
}

/// Names separated by spaces.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(from = "String")]
#[schemars(with = "String")]
pub(crate) struct Words(Vec<String>);

impl From<String> for Words {
    fn from(text: String) -> Self {
        Self(text.split_whitespace().map(str::to_owned).collect())
    }
}

impl Words {
    pub(crate) fn has(&self, word: &str) -> bool {
        self.0.iter().any(|own| own == word)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// Numbers separated by dots.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub(crate) struct Version(pub(crate) [u32; 3]);

impl TryFrom<String> for Version {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let mut numbers = [0; 3];
        for (number, part) in numbers.iter_mut().zip(text.split('.')) {
            *number = part.parse().map_err(|_| format!("`{text}` is not a version, such as \"7.2\""))?;
        }
        Ok(Self(numbers))
    }
}

impl Library {
    /// Names the clients, and gives them the behaviour that they had at `version`.
    pub(super) fn settle(&mut self, version: Option<&Version>) {
        for (name, client) in &mut self.clients {
            client.name.clone_from(name);
            for before in client.before.iter().filter(|before| version.is_some_and(|used| *used < before.version)) {
                for (now, then) in [
                    (&mut client.splits, &before.splits),
                    (&mut client.blocks, &before.blocks),
                    (&mut client.needs_tag, &before.needs_tag),
                    (&mut client.pipeline_splits, &before.pipeline_splits),
                    (&mut client.pipeline_blocks, &before.pipeline_blocks),
                ] {
                    then.iter().for_each(|then| now.clone_from(then));
                }
            }
        }
    }

    pub(super) fn owns(&self, path: &str) -> bool {
        let mut rests = self.packages.iter().filter_map(|package| path.strip_prefix(package));
        rests.any(|rest| rest.is_empty() || rest.starts_with('.'))
    }

    pub(super) fn is_named_in(&self, name: &str) -> bool {
        // `myredis` and `redisutil` count; `redistribute` and `redisplay` do not.
        let is_mark = |word: &str, mark: &str| {
            word.ends_with(mark) || word.strip_prefix(mark).is_some_and(|rest| !rest.starts_with(['t', 'p', 'a']))
        };
        !self.words.is_empty() && words(name).any(|word| self.words.iter().any(|mark| is_mark(&word, mark)))
    }
}

impl Api {
    /// Each method's name with its overloads: those with a condition first.
    pub(crate) fn rows(&self) -> BTreeMap<&str, Vec<Method>> {
        let mut rows = BTreeMap::<&str, Vec<Method>>::new();
        for (names, method) in &self.methods {
            let (names, order) = names.split_once('#').unwrap_or((names, ""));
            for name in names.split_whitespace() {
                let mut method = method.clone();
                if method.command.is_none() && method.sends() && method.words.is_empty() {
                    method.command = Some(name.to_ascii_uppercase());
                }
                let overloads = rows.entry(name).or_default();
                overloads.insert(if order.is_empty() { 0 } else { overloads.len() }, method);
            }
        }
        rows.values_mut().for_each(|overloads| overloads.sort_by_key(|method| method.when.is_none()));
        rows
    }
}

impl Method {
    /// The rows for a call of the object itself, and for the end of a `with` block.
    pub(crate) const CALL: &str = "()";
    pub(crate) const EXIT: &str = "(exit)";
    pub(crate) const RESULTS: [&str; 6] = ["self", "keys", "page", "script", "slot", "name"];

    /// Whether it sends a command of its own.
    pub(crate) fn sends(&self) -> bool {
        self.does != Some(Action::Carry)
            && (self.command.is_some() || !self.keys.is_empty() || !self.words.is_empty() || !self.pattern.is_empty())
    }

    /// The least that a call must pass for this row to be of interest beyond one key.
    pub(crate) fn interest(&self) -> Interest {
        let passed = [&self.words, &self.by, &self.script, &self.callback];
        match () {
            () if !self.is_notable() => Interest::Never,
            () if self.does.is_some() || !self.pattern.is_empty() => Interest::Always,
            () if passed.iter().any(|selectors| !selectors.is_empty()) || !self.database.is_empty() => {
                Interest::WithArguments
            }
            () if self.keys.are_plain_arguments() => Interest::WithSeveral,
            () => Interest::WithArguments,
        }
    }

    pub(super) fn is_notable(&self) -> bool {
        if self.does == Some(Action::Carry) {
            return !self.database.is_empty() || !self.script.is_empty();
        }
        self.does.is_some_and(|action| action != Action::Discard)
            || self.keys.may_select_many()
            || [&self.words, &self.pattern, &self.by, &self.script, &self.database, &self.callback]
                .iter()
                .any(|selectors| !selectors.is_empty())
    }
}
