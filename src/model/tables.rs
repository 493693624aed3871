//! One language's tables, joined and indexed.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Action, Api, Client, Deployment, Library, Method, Place, Standard, TypeRow, embedded};
use crate::base::{Language, last_segment};

/// Everything known for one language.
pub(crate) struct Tables {
    pub(crate) standard: Standard,
    pub(crate) libraries: Vec<Library>,
    /// Each API's methods by name, inherited ones included.
    methods: FxHashMap<String, FxHashMap<String, Vec<Method>>>,
    /// Methods that can send several keys, a pattern or a database, or that open a transaction.
    pub(crate) notable: FxHashSet<String>,
    /// Methods that take a command as words, its name first.
    pub(crate) raw: FxHashSet<String>,
    /// Every other method that has a row.
    pub(super) ordinary: FxHashSet<String>,
    makers: FxHashSet<String>,
    distinctive: FxHashSet<String>,
    /// Methods that are passed keys or a command's words.
    pub(crate) takes_keys: FxHashSet<String>,
    /// The names by which rows pick out arguments.
    pub(crate) keywords: FxHashSet<String>,
    /// Methods that end a transaction.
    pub(crate) closers: FxHashSet<String>,
    /// The classes and factories that have a row.
    pub(crate) type_names: FxHashSet<String>,
    /// Keywords that pass keys to a callable object, and the methods that make such an object.
    pub(crate) call_words: FxHashSet<String>,
}

impl Tables {
    pub(super) fn load(language: Language, deployment: &Deployment) -> Self {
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
        let distinctive = libraries.iter().flat_map(|library| library.distinctive.iter().map(str::to_owned)).collect();
        let (methods, notable, makers, raw, ordinary, takes_keys, keywords, closers, call_words) = Default::default();
        let mut tables = Self {
            standard,
            libraries,
            methods,
            notable,
            makers,
            distinctive,
            raw,
            ordinary,
            takes_keys,
            keywords,
            closers,
            type_names,
            call_words,
        };
        let apis = tables.libraries.iter().flat_map(|library| library.apis.keys());
        tables.methods = apis.map(|name| (name.clone(), tables.flattened(name, 0))).collect();
        for (name, rows) in tables.methods.values().flatten() {
            let set = if rows.iter().any(Method::is_notable) { &mut tables.notable } else { &mut tables.ordinary };
            set.insert(name.clone());
            for row in rows {
                if row.words.iter().next().is_some_and(|first| first.place != Place::Name) && row.does.is_none() {
                    tables.raw.insert(name.clone());
                }
                if !row.keys.is_empty() || !row.words.is_empty() {
                    tables.takes_keys.insert(name.clone());
                }
                let selectors = [&row.keys, &row.script, &row.database, &row.callback, &row.by];
                tables
                    .keywords
                    .extend(selectors.iter().flat_map(|all| all.iter()).flat_map(|one| one.keywords.clone()));
                if row.returns.is_some() || row.does.is_some() {
                    tables.makers.insert(name.clone());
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

    pub(crate) fn methods_of(&self, api: &str) -> impl Iterator<Item = (&str, &[Method])> {
        self.methods.get(api).into_iter().flatten().map(|(name, rows)| (name.as_str(), &rows[..]))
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
        let libraries = if self.type_names.contains(name) { &self.libraries[..] } else { &[] };
        let libraries = libraries.iter().filter(move |library| {
            library.owns(path) || path == name && self.standard.bare_type_names && library.is_named_in(name)
        });
        let rows = libraries.flat_map(|library| library.types.iter().map(move |row| (library, row)));
        rows.filter(move |(_, row)| row.names.has(name) && row.within.as_ref().is_none_or(|part| path.contains(part)))
    }

    /// Whether a method of this name may return an object that has an API of its own.
    pub(crate) fn gives_client(&self, method: &str) -> bool {
        self.makers.contains(method) && self.standard.method(method).is_none()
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
        self.distinctive.contains(method)
    }
}
