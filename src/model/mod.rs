//! What each command, client method, library function and target does, loaded from the tables in `tables/`.

mod builtin;
mod command;
mod library;
mod selector;
mod tables;
mod target;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::sync::OnceLock;

use schemars::JsonSchema;
use serde::Deserialize;

pub(crate) use builtin::{Builtin, Sort, Standard};
pub(crate) use command::{Commands, KeyPart};
pub(crate) use library::{
    Action, Api, Client, ClientKind, Condition, Interest, Library, Method, TypeRow, Version, Words,
};
pub(crate) use selector::{Place, Selector, Selectors, Shape};
pub(crate) use target::{Databases, Server, Target};

pub(crate) use tables::Tables;

use crate::base::Language;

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

impl Deployment {
    /// A field goes by `store.prefix` where its owner is named, and by `prefix` inside it.
    pub(crate) fn value_of(&self, name: &str) -> Option<&String> {
        self.values.get(name).or_else(|| self.values.get(crate::base::last_segment(name)))
    }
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
