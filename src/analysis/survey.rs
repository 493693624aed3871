//! Questions about the whole project that are answered by searching its text. All evaluations share the answers.

use std::sync::OnceLock;

use elsa::sync::FrozenMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::clues::Clues;
use super::eval::Question;
use super::limits;
use super::reach::Receivers;
use super::spellings::{
    argument_count, arguments_of, called_names, has_offset_in, is_declared, longest_word, may_be_assigned,
};
use crate::base::{FileId, Language, Name, Span, last_segment};
use crate::ir::{Module, Program, SiteKind, Unit};
use crate::model::{Client, Model};
use crate::workspace::word_offsets;

pub(crate) struct Survey<'p> {
    pub(super) program: &'p dyn Program,
    pub(super) model: &'p Model,
    shown: FrozenMap<(Language, String), Box<bool>>,
    called_on: FrozenMap<(FileId, Name), Vec<Name>>,
    pub(super) clues: OnceLock<Clues>,
    pub(super) receivers: Receivers<'p>,
    offsets: FrozenMap<(FileId, Name), Vec<usize>>,
    likely_sites: FrozenMap<(FileId, Name, SiteKind), Vec<usize>>,
    assumed: [OnceLock<Vec<&'p Client>>; Language::ALL.len()],
    files: Vec<FileFacts<'p>>,
    any_mentions_redis: OnceLock<bool>,
    answers: FrozenMap<Question, Box<bool>>,
    constructed: FrozenMap<Name, Box<bool>>,
    general: FrozenMap<(FileId, Name), Box<bool>>,
    constructors: FrozenMap<(FileId, Name), Vec<Unit<'p>>>,
}

#[derive(Default)]
struct FileFacts<'p> {
    mentions_redis: OnceLock<bool>,
    knows_of_clusters: OnceLock<bool>,
    knows_of_slots: OnceLock<bool>,
    makes_callable_objects: OnceLock<bool>,
    calls: OnceLock<FxHashMap<&'p str, Vec<usize>>>,
    units: OnceLock<Vec<Unit<'p>>>,
}

/// What the names of the servers and clients have in common, in any case.
const MARKS: [&str; 6] = ["edis", "EDIS", "alkey", "ALKEY", "ettuce", "ETTUCE"];

/// Where the text names a server or client, and is not a word such as `redistribute`.
pub(super) fn redis_marks(text: &str) -> impl Iterator<Item = usize> {
    let is_other_word = |end: usize| {
        matches!(text.as_bytes().get(end), Some(b't' | b'p' | b'c'))
            && !text[end..].starts_with("cl")
            && !text[end..].starts_with("con")
    };
    MARKS.iter().flat_map(move |mark| {
        memchr::memmem::find_iter(text.as_bytes(), mark).filter(move |at| !is_other_word(at + mark.len()))
    })
}

impl<'p> Survey<'p> {
    pub(crate) fn new(program: &'p dyn Program, model: &'p Model) -> Self {
        let files = program.workspace().files().map(|_| FileFacts::default()).collect();
        Self {
            program,
            model,
            shown: FrozenMap::new(),
            called_on: FrozenMap::new(),
            clues: OnceLock::new(),
            receivers: Receivers::default(),
            offsets: FrozenMap::new(),
            likely_sites: FrozenMap::new(),
            assumed: Default::default(),
            files,
            any_mentions_redis: OnceLock::new(),
            answers: FrozenMap::new(),
            constructed: FrozenMap::new(),
            general: FrozenMap::new(),
            constructors: FrozenMap::new(),
        }
    }

    pub(super) fn remembered(&self, question: Question, answer: impl FnOnce() -> bool) -> bool {
        *self.answers.get(&question).unwrap_or_else(|| self.answers.insert(question, Box::new(answer())))
    }

    pub(super) fn mentions_redis(&self) -> bool {
        *self
            .any_mentions_redis
            .get_or_init(|| self.program.workspace().files().any(|(id, _)| self.file_mentions_redis(id)))
    }

    pub(super) fn file_mentions_redis(&self, file: FileId) -> bool {
        *self.files[file.0 as usize]
            .mentions_redis
            .get_or_init(|| redis_marks(&self.program.workspace().file(file).text).next().is_some())
    }

    pub(super) fn knows_of_clusters(&self, file: FileId) -> bool {
        *self.files[file.0 as usize].knows_of_clusters.get_or_init(|| {
            ["luster", "LUSTER", "tandalone"].iter().any(|part| self.program.workspace().file(file).text.contains(part))
        })
    }

    pub(super) fn knows_of_slots(&self, file: FileId) -> bool {
        *self.files[file.0 as usize].knows_of_slots.get_or_init(|| {
            ["slot", "Slot", "16384", "crc", "CRC"]
                .iter()
                .any(|part| self.program.workspace().file(file).text.contains(part))
        })
    }

    /// Whether the file makes script objects, which are called by whatever name they are kept under.
    pub(super) fn makes_callable_objects(&self, id: FileId) -> bool {
        let Some(file) = self.program.workspace().get(id) else { return false };
        let mut words = file.language.iter().flat_map(|language| &self.model.tables(*language).call_words);
        *self.files[id.0 as usize]
            .makes_callable_objects
            .get_or_init(|| words.any(|word| word.contains('_') && file.has_word(word)))
    }

    pub(super) fn units(&self, file: FileId) -> &[Unit<'p>] {
        self.files[file.0 as usize].units.get_or_init(|| self.program.module(file).units())
    }

    /// The function around a place, or else the top-level code.
    pub(super) fn unit_at(&self, file: FileId, at: usize) -> &Unit<'p> {
        let units = self.units(file);
        let (functions, top) = (&units[..units.len() - 1], &units[units.len() - 1]);
        let last = functions[..functions.partition_point(|unit| unit.function.span.start as usize <= at)].last();
        last.filter(|unit| at < unit.function.span.end as usize).unwrap_or(top)
    }

    /// Whether the word stands within the span.
    pub(super) fn has_word_in(&self, span: Span, word: &str) -> bool {
        has_offset_in(self.offsets_of(span.file, word), span)
    }

    pub(super) fn offsets_of(&self, file: FileId, word: &str) -> &[usize] {
        let (key, Some(source)) =
            ((file, Name::from(word)), self.program.workspace().get(file).filter(|_| !word.is_empty()))
        else {
            return &[];
        };
        self.offsets
            .get(&key)
            .unwrap_or_else(|| self.offsets.insert(key.clone(), word_offsets(&source.text, word).collect()))
    }

    /// Where the text seems to assign to the name, or else to reach into it.
    pub(super) fn likely_sites(&self, id: FileId, name: &Name, kind: SiteKind) -> &[usize] {
        let (key, Some(file)) = ((id, name.clone(), kind), self.program.workspace().get(id)) else { return &[] };
        let is_site = |at: &usize| match kind {
            SiteKind::Write => may_be_assigned(file, *at, name),
            _ => file.text[at + name.len()..].trim_start().starts_with(['.', '[']),
        };
        let find = || self.offsets_of(id, name).iter().copied().filter(is_site).collect();
        self.likely_sites.get(&key).unwrap_or_else(|| self.likely_sites.insert(key.clone(), find()))
    }

    /// Whether the project's source or build files show that it uses the client.
    pub(super) fn shows(&self, language: Language, client: &Client) -> bool {
        let key = (language, client.name.clone());
        *self.shown.get(&key).unwrap_or_else(|| {
            let (against, signs): (Vec<_>, Vec<_>) = client.shown_by.iter().partition(|sign| sign.starts_with('!'));
            let is_shown = signs.iter().any(|sign| self.has_sign(language, sign))
                && !against.iter().any(|sign| self.has_sign(language, &sign[1..]));
            self.shown.insert(key.clone(), Box::new(is_shown))
        })
    }

    /// Whether the project calls the class or one of its methods, or passes it to a factory.
    pub(super) fn constructs(&self, class: &str) -> bool {
        let workspace = self.program.workspace();
        let in_file = |id: FileId| {
            let text = &workspace.file(id).text;
            word_offsets(text, class).any(|at| {
                let (line, rest) = (workspace.file(id).line_up_to(at as u32), &text[at + class.len()..]);
                let is_passed = rest.starts_with(',')
                    && line.trim_end_matches(|c: char| c.is_alphanumeric() || c == '.').ends_with('(');
                rest.starts_with('(') || rest.starts_with(".from_") || is_passed && !line.contains("import ")
            })
        };
        let find = || Box::new(workspace.may_mention(class).any(in_file));
        *self.constructed.get(class).unwrap_or_else(|| self.constructed.insert(class.into(), find()))
    }

    /// A sign that is one word counts only on an import line or as code, since comments say "Redis" too.
    fn has_sign(&self, language: Language, sign: &str) -> bool {
        let word = longest_word(sign);
        self.program.workspace().may_mention(word).map(|file| self.program.workspace().file(file)).any(|file| {
            let is_code = |at: usize| {
                file.text[..at].ends_with('.')
                    || file.text[at + word.len()..].starts_with(['(', '<'])
                    || file.line_up_to(at as u32).contains("import ")
            };
            file.language.is_none_or(|own| own == language)
                && if word == sign { word_offsets(&file.text, word).any(is_code) } else { file.text.contains(sign) }
        })
    }

    /// The clients that a receiver without a known type may be: those of the file's own libraries, if it has any.
    pub(super) fn assumed_clients(&self, module: &Module) -> Vec<&'p Client> {
        let (language, tables) = (module.language, self.model.tables(module.language));
        let all = self.assumed[language as usize]
            .get_or_init(|| tables.assumable_clients().filter(|client| self.shows(language, client)).collect());
        let Some(file) = self.program.workspace().get(module.top.span.file) else { return all.clone() };
        let is_imported = |client: &&Client| {
            let owners = tables.libraries.iter().filter(|library| library.assume.has(&client.name));
            // `app.storage.redis` is a module of the project's own.
            let starts_path = |package: &str| {
                let mut before = self.offsets_of(module.top.span.file, package).iter().map(|at| &file.text[..*at]);
                before.any(|before| before.ends_with("import ") || before.ends_with("from "))
            };
            owners.flat_map(|library| library.packages.iter()).any(starts_path)
        };
        let own: Vec<_> = all.iter().copied().filter(is_imported).collect();
        if own.is_empty() { all.clone() } else { own }
    }

    /// The methods that the file calls on anything by this name.
    pub(super) fn methods_called_on(&self, file: FileId, receiver: &str) -> impl Iterator<Item = &str> {
        let key = (file, Name::from(receiver));
        let found = self.called_on.get(&key).unwrap_or_else(|| {
            let text = &self.program.workspace().file(file).text;
            let method = |at: usize| {
                let rest = text[at + receiver.len()..].strip_prefix('.')?;
                let length = rest.find(|c: char| !c.is_alphanumeric() && c != '_')?;
                rest[length..].starts_with('(').then(|| Name::from(&rest[..length]))
            };
            let mut methods: Vec<_> = if receiver.is_empty() {
                Vec::new()
            } else {
                word_offsets(text, receiver).filter_map(method).collect()
            };
            methods.sort();
            methods.dedup();
            self.called_on.insert(key.clone(), methods)
        });
        found.iter().map(Name::as_str)
    }

    /// The functions that have a call by the unit's name. Tests pass made-up keys, so they do not count.
    pub(super) fn callers_of(&self, unit: &Unit<'p>) -> impl Iterator<Item = Unit<'p>> {
        let (name, home) = (unit.called_as(), unit.function.span.file);
        let source = self.program.workspace().file(home);
        let classes = unit
            .classes
            .iter()
            .flat_map(|class| class.bases.iter().map(|base| last_segment(&base.name)).chain([class.name.as_str()]));
        let owners: Vec<_> = classes.chain([source.stem()]).collect();
        let mut places = self.call_places(home, name, &owners);
        if let Some(arity) = unit.function.arity {
            let rest = |file: FileId, at: usize| &self.program.workspace().file(file).text[at + name.len()..];
            places.retain(|(file, at)| argument_count(rest(*file, *at)).is_none_or(|count| count == arity));
        }
        self.calling(places, name)
    }

    /// A few of the functions that construct the class: first those that spell a brace.
    pub(super) fn constructors_of(&self, home: FileId, class: &Name) -> &[Unit<'p>] {
        let key = (home, class.clone());
        let find = || self.constructors.insert(key.clone(), self.find_constructors(home, class));
        self.constructors.get(&key).unwrap_or_else(find)
    }

    /// Whether a large project makes the class in too many places to follow, and spells a brace in none of them.
    pub(super) fn is_general_purpose(&self, home: FileId, class: &Name) -> bool {
        let key = (home, class.clone());
        let find = || {
            let places = self.call_places(home, class, &[]);
            places.len() > limits::VARIANTS && !places.iter().any(|place| self.passes_brace(*place, class))
        };
        !self.wants_every_key()
            && *self.general.get(&key).unwrap_or_else(|| self.general.insert(key.clone(), Box::new(find())))
    }

    fn passes_brace(&self, (file, at): (FileId, usize), callee: &str) -> bool {
        arguments_of(&self.program.workspace().file(file).text[at + callee.len()..]).contains('{')
    }

    fn find_constructors(&self, home: FileId, class: &str) -> Vec<Unit<'p>> {
        let mut places = self.call_places(home, class, &[]);
        places.sort_by_cached_key(|place| !self.passes_brace(*place, class));
        self.calling(places, class).take(limits::VARIANTS).collect()
    }

    /// The functions around those places that are calls indeed. Each is parsed when its turn comes.
    fn calling(&self, places: Vec<(FileId, usize)>, name: &str) -> impl Iterator<Item = Unit<'p>> {
        let mut seen = FxHashSet::default();
        let is_call = move |(file, at): &(FileId, usize)| {
            let unit = self.unit_at(*file, *at);
            let mut sites = self.program.sites(unit.function).iter().filter(|site| site.name == name);
            seen.insert(unit.function.span) && sites.any(|site| site.kind == SiteKind::Call)
        };
        places.into_iter().filter(is_call).map(|(file, at)| self.unit_at(file, at).clone())
    }

    fn calls_in(&self, file: FileId) -> &FxHashMap<&'p str, Vec<usize>> {
        self.files[file.0 as usize].calls.get_or_init(|| {
            let mut calls = FxHashMap::<_, Vec<_>>::default();
            let text = &self.program.workspace().file(file).text;
            called_names(text).for_each(|(at, name)| calls.entry(name).or_default().push(at));
            calls
        })
    }

    /// Where the text seems to call `name`. `owners` are the class and module of a method, and none for a class.
    fn call_places(&self, home: FileId, name: &str, owners: &[&str]) -> Vec<(FileId, usize)> {
        let (program, workspace) = (self.program, self.program.workspace());
        let language = workspace.get(home).and_then(|file| file.language);
        if language.is_some_and(|language| self.model.tables(language).standard.is_scripting) {
            let sites = program.sites(&program.module(home).top).iter().filter(|site| site.name == name);
            return sites.map(|site| (home, site.span.start as usize)).collect();
        }
        let files =
            if name.is_empty() || name.starts_with("__") { Vec::new() } else { workspace.may_mention(name).collect() };
        let is_common = files.len() > limits::MENTIONING_FILES && !owners.is_empty();
        // Another top-level package reaches a name only by importing this one, unless it is a method like no other.
        let package = |id: FileId| {
            let (folder, _) = workspace.file(id).path.split_once('/')?;
            program.resolve(id, folder).map(|_| folder)
        };
        let own = package(home).filter(|_| !self.wants_every_key());
        let can_reach = |id: FileId| {
            own.is_none_or(|own| package(id).is_none_or(|other| other == own) || workspace.file(id).has_word(own))
                || !owners.is_empty() && program.definers(name).len() == 1
        };
        let is_related = |id: &FileId| {
            let file = workspace.file(*id);
            *id == home
                || file.language == language
                    && !file.is_test()
                    && (!is_common || owners.iter().any(|owner| file.has_word(owner)))
                    && can_reach(*id)
        };
        let places_in = |id: FileId| {
            let text = &workspace.file(id).text;
            let is_call = |at: &usize| {
                let rest = &text[at + name.len()..];
                (rest.starts_with(['(', '<']) || text[..*at].ends_with("::"))
                    && (!is_declared(text, *at, name) || rest.starts_with("<>"))
            };
            // Each function of a file may ask about its own, so that one is indexed and not searched.
            let places: Vec<_> = if id == home && name.is_ascii() {
                self.calls_in(id).get(name).into_iter().flatten().copied().filter(is_call).map(|at| (id, at)).collect()
            } else {
                word_offsets(text, name).filter(is_call).map(|at| (id, at)).collect()
            };
            (!places.is_empty()).then_some(places)
        };
        files.into_iter().filter(is_related).filter_map(places_in).take(limits::MENTIONING_FILES).flatten().collect()
    }
}
