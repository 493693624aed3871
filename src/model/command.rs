//! Where the server finds each command's keys.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::library::Words;
use super::selector::{Selector, Selectors};

pub(crate) struct Commands {
    table: Table,
    /// By lower-case name.
    one_key: FxHashMap<String, String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Table {
    reads: Words,
    writes: Words,
    keyless: Words,
    after_subcommand: Words,
    scripts: Words,
    collections: Words,
    divisible: Words,
    read_only: Words,
    multi_key: BTreeMap<String, KeyParts>,
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct KeyParts(Vec<KeyPart>);

#[derive(Clone, Debug)]
pub(crate) enum KeyPart {
    /// Counted from the first word after the command's name, which is 0.
    Position(Selector),
    /// The one word after this keyword.
    After(String),
    /// Every word after this keyword.
    AllAfter(String),
    /// The first half of the words after this keyword.
    HalfAfter(String),
}

impl TryFrom<String> for KeyParts {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let mut parts = Vec::new();
        for word in text.split_whitespace() {
            match word.split_once('=') {
                Some(("after", keyword)) => parts.push(KeyPart::After(keyword.into())),
                Some(("all", keyword)) => parts.push(KeyPart::AllAfter(keyword.into())),
                Some(("half", keyword)) => parts.push(KeyPart::HalfAfter(keyword.into())),
                _ => parts.extend(Selectors::try_from(word.to_owned())?.iter().cloned().map(KeyPart::Position)),
            }
        }
        Ok(Self(parts))
    }
}

impl Commands {
    pub(super) fn load() -> Self {
        let table: Table = toml::from_str(include_str!("../../tables/commands.toml")).expect("the table is tested");
        let names = table.reads.iter().chain(table.writes.iter());
        Self { one_key: names.map(|name| (name.to_ascii_lowercase(), name.to_owned())).collect(), table }
    }

    /// The one-key command that a method is named after: `HSET` for `hSet`, `hset` or `h_set`.
    pub(crate) fn single_key(&self, method: &str) -> Option<&str> {
        let folded: crate::base::Name = method.chars().filter(|c| *c != '_').map(|c| c.to_ascii_lowercase()).collect();
        let plain = ["withscores", "withscore", "iter"].iter().find_map(|ending| folded.strip_suffix(ending));
        self.one_key.get(plain.unwrap_or(&folded)).map(String::as_str)
    }

    pub(crate) fn multi_key(&self, command: &str) -> Option<&[KeyPart]> {
        self.table.multi_key.get(command).map(|parts| &parts.0[..])
    }

    /// The position of the only key. A command that the table lacks is taken to have it first.
    pub(crate) fn key_position(&self, command: &str) -> Option<usize> {
        (!self.table.keyless.has(command)).then(|| usize::from(self.table.after_subcommand.has(command)))
    }

    pub(crate) fn runs_script(&self, command: &str) -> bool {
        self.table.scripts.has(command)
    }

    pub(crate) fn returns_collection(&self, command: &str) -> bool {
        self.table.collections.has(command)
    }

    /// Whether one call per key does the same, but for being atomic.
    pub(crate) fn is_divisible(&self, command: &str) -> bool {
        self.table.divisible.has(command)
    }

    pub(crate) fn only_reads(&self, command: &str) -> bool {
        self.table.reads.has(command) || self.table.read_only.has(command)
    }

    pub(crate) fn knows(&self, command: &str) -> bool {
        let table = &self.table;
        table.multi_key.contains_key(command)
            || [&table.reads, &table.writes, &table.keyless, &table.after_subcommand]
                .iter()
                .any(|list| list.has(command))
    }
}
