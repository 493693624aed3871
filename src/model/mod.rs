//! What each command, client method, library function and target does, loaded from the tables in `tables/`.

mod builtin;
mod command;
mod library;
mod selector;
mod target;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::sync::OnceLock;

use rustc_hash::{FxHashMap, FxHashSet};
use schemars::JsonSchema;
use serde::Deserialize;

pub(crate) use builtin::{Builtin, Sort, Standard};
pub(crate) use command::{Commands, KeyPart};
pub(crate) use library::{Action, Api, Client, ClientKind, Condition, Library, Method, TypeRow, Version, Words};
pub(crate) use selector::{Place, Selector, Selectors, Shape};
pub(crate) use target::{Databases, Server, Target};

use crate::base::{Language, last_segment};

macro_rules! tables {
    ($($path:literal),*) => { &[$(include_str!(concat!("../../tables/", $path, ".toml"))),*] };
}

/// The language's own library first, then its clients.
fn embedded(language: Language) -> &'static [&'static str] {
    match language {
        Language::Python => tables![
            "python/standard",
            "python/redis-py",
            "python/valkey-py",
            "python/redis-py-cluster",
            "python/aioredis",
            "python/coredis",
            "python/glide",
            "python/django"
        ],
        Language::Java => tables![
            "java/standard",
            "java/jedis",
            "java/lettuce",
            "java/spring",
            "java/redisson",
            "java/vertx",
            "java/glide",
            "java/unresolved"
        ],
        Language::Lua => tables!["lua/standard", "lua/redis"],
        Language::Shell => tables!["shell/standard", "shell/redis-cli"],
    }
}

/// Which client class the code is taken to use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum ClientChoice {
    /// The class that the code names
    #[default]
    AsWritten,
    /// Each library's cluster class: what still breaks after the swap
    Cluster,
    /// One endpoint in front of shards, where no library splits anything
    Standalone,
}

/// The settings that change what a call does.
#[derive(Clone, Default)]
pub(crate) struct Deployment {
    pub(crate) target: Target,
    pub(crate) client: ClientChoice,
    /// By library name, and `server`.
    pub(crate) versions: BTreeMap<String, Version>,
    /// The text of configured values, by the name that a finding gives them.
    pub(crate) values: BTreeMap<String, String>,
    /// The project's own wrappers.
    pub(crate) libraries: Vec<Library>,
}

pub(crate) struct Model {
    pub(crate) commands: Commands,
    pub(crate) server: Server,
    pub(crate) deployment: Deployment,
    languages: [OnceLock<Tables>; Language::ALL.len()],
}

/// Everything known for one language.
pub(crate) struct Tables {
    pub(crate) standard: Standard,
    pub(crate) libraries: Vec<Library>,
    /// Each API's methods by name, inherited ones included.
    methods: FxHashMap<String, FxHashMap<String, Vec<Method>>>,
    /// Methods that can send several keys, a pattern or a database, or that open a transaction.
    pub(crate) notable: FxHashSet<String>,
    /// Methods that take a command as words.
    pub(crate) raw: FxHashSet<String>,
    /// Every other method that has a row.
    ordinary: FxHashSet<String>,
    /// Methods that end a transaction.
    pub(crate) closers: FxHashSet<String>,
    /// The classes and factories that have a row.
    pub(crate) type_names: FxHashSet<String>,
    /// Keywords that pass keys to a callable object, and the methods that make such an object.
    pub(crate) call_words: FxHashSet<String>,
}

impl Model {
    pub(crate) fn new(deployment: Deployment) -> Self {
        let server = Server::of(deployment.target, deployment.versions.get("server"));
        Self { commands: Commands::load(), server, deployment, languages: Default::default() }
    }

    pub(crate) fn tables(&self, language: Language) -> &Tables {
        self.languages[language as usize].get_or_init(|| Tables::load(language, &self.deployment))
    }

    /// Whether some client may have a method of this name.
    pub(crate) fn is_client_method(&self, language: Language, name: &str) -> bool {
        let tables = self.tables(language);
        tables.notable.contains(name) || tables.ordinary.contains(name) || self.commands.single_key(name).is_some()
    }

    /// The client that stands in for `written` under the `client` setting.
    pub(crate) fn chosen<'m>(&'m self, tables: &'m Tables, written: &'m Client) -> &'m Client {
        let swap = matches!(
            (self.deployment.client, written.kind),
            (ClientChoice::Cluster, ClientKind::Standalone) | (ClientChoice::Standalone, ClientKind::Cluster)
        );
        if swap { tables.twin(written) } else { written }
    }
}

impl Tables {
    fn load(language: Language, deployment: &Deployment) -> Self {
        let texts = embedded(language);
        let standard = toml::from_str(texts[0]).expect("the embedded tables are tested");
        let built_in = texts[1..].iter().map(|text| toml::from_str(text).expect("the embedded tables are tested"));
        let own = deployment.libraries.iter().filter(|library| library.language == language).cloned();
        let mut libraries: Vec<Library> = own.chain(built_in).collect();
        for library in &mut libraries {
            library.settle(deployment.versions.get(&library.name));
        }
        let rows = libraries.iter().flat_map(|library| &library.types);
        let type_names = rows.flat_map(|row| row.names.iter().map(str::to_owned)).collect();
        let (methods, notable, raw, ordinary, closers, call_words) = Default::default();
        let mut tables = Self { standard, libraries, methods, notable, raw, ordinary, closers, type_names, call_words };
        let apis = tables.libraries.iter().flat_map(|library| library.apis.keys());
        tables.methods = apis.map(|name| (name.clone(), tables.flattened(name, 0))).collect();
        for (name, rows) in tables.methods.values().flatten() {
            let set = if rows.iter().any(Method::is_notable) { &mut tables.notable } else { &mut tables.ordinary };
            set.insert(name.clone());
            for row in rows {
                if !row.words.is_empty() && row.does.is_none() {
                    tables.raw.insert(name.clone());
                }
                if row.does == Some(Action::Exec) {
                    tables.closers.insert(name.clone());
                }
                if name == Method::CALL {
                    tables.call_words.extend(row.keys.iter().flat_map(|selector| selector.keywords.clone()));
                }
                if row
                    .returns
                    .as_ref()
                    .and_then(|api| tables.methods.get(api))
                    .is_some_and(|api| api.contains_key(Method::CALL))
                {
                    tables.call_words.insert(name.clone());
                }
            }
        }
        tables
    }

    fn flattened(&self, name: &str, depth: usize) -> FxHashMap<String, Vec<Method>> {
        const DEEPEST_INHERITANCE: usize = 8;
        let Some(api) = self.api(name).filter(|_| depth < DEEPEST_INHERITANCE) else { return FxHashMap::default() };
        let mut all: FxHashMap<_, _> = api.extends.iter().flat_map(|base| self.flattened(base, depth + 1)).collect();
        for (name, rows) in api.rows() {
            all.extend(api.suffixes.iter().map(|suffix| (format!("{name}{suffix}"), rows.clone())));
            all.insert(name.to_owned(), rows);
        }
        all
    }

    pub(crate) fn api(&self, name: &str) -> Option<&Api> {
        self.libraries.iter().find_map(|library| library.apis.get(name))
    }

    /// The overloads of a method, in the order to try them.
    pub(crate) fn methods(&self, api: &str, name: &str) -> &[Method] {
        self.methods.get(api).and_then(|methods| methods.get(name)).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn client(&self, name: &str) -> Option<&Client> {
        self.libraries.iter().find_map(|library| library.clients.get(name))
    }

    /// The clients that a receiver without a known type can stand for.
    pub(crate) fn assumable_clients(&self) -> impl Iterator<Item = &Client> {
        self.libraries.iter().flat_map(|library| library.assume.iter()).filter_map(|name| self.client(name))
    }

    /// The library's class of the other kind, or the same one if it has none.
    pub(crate) fn twin<'m>(&'m self, client: &'m Client) -> &'m Client {
        client.twin.as_deref().and_then(|name| self.client(name)).unwrap_or(client)
    }

    /// The rows for a qualified type or function name. A bare name counts only if it could be nothing else.
    pub(crate) fn type_rows<'m>(&'m self, path: &str) -> impl Iterator<Item = (&'m Library, &'m TypeRow)> {
        let name = last_segment(path);
        let libraries = self.libraries.iter().filter(move |library| {
            library.owns(path) || path == name && self.standard.bare_type_names && library.is_named_in(name)
        });
        let rows = libraries.flat_map(|library| library.types.iter().map(move |row| (library, row)));
        rows.filter(move |(_, row)| row.names.has(name) && row.within.as_ref().is_none_or(|part| path.contains(part)))
    }

    pub(crate) fn is_library_path(&self, path: &str) -> bool {
        self.libraries.iter().any(|library| library.owns(path))
    }

    /// Whether a name says that its value is a Redis client.
    pub(crate) fn names_redis(&self, name: &str) -> bool {
        self.libraries.iter().any(|library| library.is_named_in(name))
    }

    /// Whether only a Redis client would have a method of this name.
    pub(crate) fn is_distinctive(&self, method: &str) -> bool {
        self.libraries.iter().any(|library| library.distinctive.has(method))
    }
}

/// Why a project's own table cannot be used, if it cannot.
pub(crate) fn fault_in(library: &Library, model: &Model) -> Option<String> {
    let tables = model.tables(library.language);
    let rows = library.apis.values().flat_map(Api::rows).flat_map(|(_, rows)| rows);
    let rows: Vec<Method> = rows.chain(library.types.iter().filter_map(|row| row.call.clone())).collect();
    let returned = rows.iter().filter_map(|row| row.returns.as_deref()).filter(|name| !Method::RESULTS.contains(name));
    let inherited = library.apis.values().flat_map(|api| api.extends.iter());
    let mut apis = library.types.iter().map(|row| row.api.as_str()).chain(inherited).chain(returned);
    if let Some(name) = apis.find(|name| tables.api(name).is_none()) {
        return Some(format!("there is no API named `{name}`"));
    }
    let named = library.types.iter().map(|row| &row.clients).chain(rows.iter().map(|row| &row.clients));
    let twins = library.clients.values().filter_map(|client| client.twin.as_deref());
    let mut clients = named.flat_map(Words::iter).chain(twins).chain(library.assume.iter());
    if let Some(name) = clients.find(|name| tables.client(name).is_none()) {
        return Some(format!("there is no client named `{name}`"));
    }
    let mut commands = rows.iter().filter_map(|row| row.command.as_deref());
    commands.find(|name| !model.commands.knows(name)).map(|name| format!("there is no command named `{name}`"))
}
