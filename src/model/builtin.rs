//! A language's own library, as a few shared operations.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Deserializer};

use super::library::Words;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Standard {
    #[serde(skip)]
    function_names: std::sync::OnceLock<rustc_hash::FxHashSet<String>>,
    /// Whether a snippet may name a client's type without importing it.
    #[serde(default)]
    pub(crate) bare_type_names: bool,
    /// Whether files are short scripts, in which every function matters and every call is followed.
    #[serde(default)]
    pub(crate) is_scripting: bool,
    /// Whether files are scripts that the server runs, which are evaluated with their callers' keys.
    #[serde(default)]
    pub(crate) runs_on_server: bool,
    /// Copies that give an array, and factories that take a list as one element.
    #[serde(default)]
    pub(crate) makes_array: Words,
    #[serde(default)]
    pub(crate) nests_list: Words,
    /// Methods that turn an object into text, or that a `with` statement or a call runs.
    #[serde(default)]
    pub(crate) to_text: Words,
    #[serde(default)]
    pub(crate) enter: Words,
    #[serde(default)]
    pub(crate) call: Words,
    /// Conversions that leave a whole number as it is.
    #[serde(default)]
    pub(crate) keeps_number: Words,
    /// Methods that run once a record's fields are set.
    #[serde(default)]
    pub(crate) after_fields: Words,
    /// Methods that the language gives a class with a generated builder: open it, and finish it.
    #[serde(default)]
    pub(crate) builder: Words,
    #[serde(default, deserialize_with = "by_name")]
    functions: FxHashMap<String, Builtin>,
    #[serde(default, deserialize_with = "by_name")]
    methods: FxHashMap<String, Builtin>,
    #[serde(default, deserialize_with = "by_name")]
    types: FxHashMap<String, Sort>,
}

/// What a declared type says about a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Sort {
    Text,
    Number,
    Label,
    Token,
    List,
    Map,
    /// A future, optional or pool, which stands for what it holds.
    Wrapper,
    /// Says nothing.
    Any,
    /// Some other library's class, so not Redis.
    Foreign,
}

/// A method's receiver is the first operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Builtin {
    // Values.
    Identity,
    Second,
    OrElse,
    ToText,
    Number,
    Label,
    Digest,
    Random,
    Clock,
    Setting,
    Slot,
    Equals,
    IsEmpty,
    IsPresent,
    Attribute,
    MemberName,
    // Text.
    Concat,
    Printf,
    FormatBraces,
    FormatMessage,
    FormatPairs,
    FormatDollar,
    Join,
    JoinLast,
    Joiner,
    Replace,
    ReplaceRegex,
    Lower,
    Upper,
    Strip,
    Split,
    Slice,
    StartsWith,
    EndsWith,
    Find,
    Contains,
    NewBuffer,
    // Collections.
    NewList,
    ListOf,
    Array,
    NewMap,
    MapOf,
    Pair,
    Copy,
    Chain,
    Length,
    Range,
    Zip,
    Enumerate,
    Chunks,
    Limit,
    Keys,
    Values,
    Entries,
    EntryKey,
    EntryValue,
    Get,
    Next,
    Append,
    Insert,
    Extend,
    Put,
    PutIfAbsent,
    Remove,
    Clear,
    Overwrite,
    // With functions.
    Map,
    MapFirst,
    FlatMap,
    Filter,
    FilterFirst,
    ForEach,
    Then,
    Run,
    Collect,
    GroupBy,
    Mapping,
    GroupFirst,
    ToMap,
    Joining,
    Partial,
}

impl Builtin {
    /// Whether it gives a collection that later statements may fill.
    pub(crate) fn makes_collection(self) -> bool {
        use Builtin::*;
        matches!(self, NewList | ListOf | NewMap | NewBuffer | Joiner | Extend | Overwrite)
    }

    /// Text and lists both have a `replaceAll`, and only that of a list takes one argument.
    pub(crate) fn with_arguments(self, count: usize) -> Self {
        if self == Self::ReplaceRegex && count == 1 { Self::Overwrite } else { self }
    }

    /// Whether it changes its first operand.
    pub(crate) fn mutates(self) -> bool {
        use Builtin::*;
        matches!(self, Append | Insert | Extend | Put | PutIfAbsent | Remove | Clear | Overwrite)
    }
}

impl Standard {
    /// Rows name a function by its last one or two segments.
    pub(crate) fn function(&self, path: &str) -> Option<Builtin> {
        let last_two = path.rmatch_indices('.').nth(1).map_or(path, |(dot, _)| &path[dot + 1..]);
        let any_member = || self.functions.get(&format!("{}.*", last_two.split_once('.')?.0));
        let class = || self.functions.get(crate::base::last_segment(path)).filter(|_| self.bare_type_names);
        self.functions.get(last_two).or_else(any_member).or_else(class).copied()
    }

    pub(crate) fn has_function_named(&self, name: &str) -> bool {
        self.function_names
            .get_or_init(|| self.functions.keys().map(|path| crate::base::last_segment(path).to_owned()).collect())
            .contains(name)
    }

    pub(crate) fn method(&self, name: &str) -> Option<Builtin> {
        self.methods.get(name).copied()
    }

    pub(crate) fn sort(&self, path: &str) -> Option<Sort> {
        self.types.get(crate::base::last_segment(path)).copied()
    }
}

/// The table lists names under each operation; look-ups go the other way.
fn by_name<'de, D, T>(deserializer: D) -> Result<FxHashMap<String, T>, D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de> + Ord + Copy,
{
    let rows = BTreeMap::<T, Words>::deserialize(deserializer)?;
    Ok(rows.iter().flat_map(|(meaning, names)| names.iter().map(|name| (name.to_owned(), *meaning))).collect())
}
