//! The names that stand for a client or hold a tag, gathered from the text of the whole project.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::limits;
use super::reach::says_client;
use super::spellings::{MEMBER_INDENT, holders_of, identifiers, is_formatted, tag_offsets};
use super::survey::{Survey, redis_marks};
use crate::base::{FileId, Name, Span};
use crate::ir::Unit;
use crate::model::Tables;
use crate::workspace::word_offsets;

const LONGEST_LINE: usize = 300;

pub(super) struct Clues {
    pub(super) importing: FxHashSet<FileId>,
    /// The names that those files give to a client.
    pub(super) near_clients: FxHashSet<Name>,
    /// The project's classes that extend a client's.
    pub(super) client_classes: FxHashSet<Name>,
    /// Constants, fields, functions and classes through which a tag can reach a key. None if every key is wanted.
    tag_holders: Option<FxHashSet<Name>>,
}

impl Survey<'_> {
    /// `importing` are the files that import a client themselves.
    pub(super) fn gather_clues(&self, importing: &[FileId], wants_every_key: bool) {
        let size: usize = importing.iter().map(|file| self.program.workspace().file(*file).text.len()).sum();
        let is_large = !wants_every_key && size > limits::SMALL_PROJECT_BYTES;
        let names = |id: &FileId| {
            let file = self.program.workspace().file(*id);
            let name_at = |mark: usize| {
                let range = file.line_range(file.line_of(mark as u32));
                let (tables, line) = (self.model.tables(file.language?), &file.text[range.clone()]);
                let head = line.split(['=', '(', ':']).next().filter(|head| head.len() < line.len())?;
                let is_shared = match head.split_whitespace().collect::<Vec<_>>()[..] {
                    [name] => name.contains('.') || line.starts_with(name),
                    [first, ..] => {
                        let is_member = line.len() - line.trim_start().len() <= MEMBER_INDENT;
                        tables.standard.bare_type_names && is_member
                            || ["def", "async", "public", "protected"].contains(&first)
                    }
                    [] => false,
                };
                (!is_large || is_shared && line.len() < LONGEST_LINE && binds_client(tables, line, mark - range.start))
                    .then_some(())?;
                identifiers(head).last().map(Name::from)
            };
            redis_marks(&file.text).filter_map(name_at).collect::<Vec<_>>()
        };
        let near_clients: FxHashSet<_> = importing.par_iter().flat_map_iter(names).collect();
        let tag_holders = is_large.then(|| self.tag_holders());
        let client_classes = if is_large { self.client_classes(importing) } else { FxHashSet::default() };
        self.clues.get_or_init(|| Clues {
            importing: importing.iter().copied().collect(),
            near_clients,
            client_classes,
            tag_holders,
        });
    }

    fn client_classes(&self, importing: &[FileId]) -> FxHashSet<Name> {
        let program = self.program;
        let direct = |id: &FileId| {
            let tables = program.workspace().file(*id).language.map(|language| self.model.tables(language));
            let is_client = move |base: &str| {
                tables.is_some_and(|tables| tables.type_names.contains(base) || says_client(tables, base))
            };
            program.extensions(*id).iter().filter(move |(_, base)| is_client(base)).map(|(class, _)| class)
        };
        let (mut latest, mut all): (Vec<_>, _) = (importing.iter().flat_map(direct).collect(), FxHashSet::default());
        while let Some(class) = latest.pop() {
            if all.insert(class.clone()) {
                let near = program.extenders(class).iter().flat_map(|id| program.extensions(*id));
                latest.extend(near.filter(|(_, base)| base == class).map(|(subclass, _)| subclass));
            }
        }
        all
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
            let mut users: Vec<_> =
                latest.par_iter().map(|name| (*name, workspace.may_mention(name).collect::<Vec<_>>())).collect();
            let is_pattern = |name: &str, file: &FileId| {
                let text = &workspace.file(*file).text;
                word_offsets(text, name).any(|at| is_formatted(&text[at + name.len()..]))
            };
            users.retain(|(name, files)| {
                files.len() <= limits::MENTIONING_FILES
                    && !files.iter().any(|file| is_pattern(name, file))
                    && all.insert(Name::from(*name))
                    && round < limits::TAG_ROUNDS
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
        self.clues.get().is_none_or(|clues| clues.tag_holders.is_none())
    }

    /// Whether the code spells a flawed tag, or names something that holds one.
    pub(super) fn may_have_tag(&self, code: Span) -> bool {
        let (file, code) = (self.program.workspace().file(code.file), self.program.workspace().text(code));
        let Some(holders) = self.clues.get().and_then(|clues| clues.tag_holders.as_ref()) else { return true };
        tag_offsets(code, true).next().is_some()
            || if holders.len() < code.len() / 100 {
                holders.iter().any(|name| file.may_have(name) && word_offsets(code, name).next().is_some())
            } else {
                identifiers(code).any(|name| holders.contains(name))
            }
    }

    pub(super) fn wants_single_keys(&self, unit: &Unit<'_>) -> bool {
        let is_holder = |name: &Name| {
            self.clues.get().and_then(|clues| clues.tag_holders.as_ref()).is_some_and(|holders| holders.contains(name))
        };
        self.may_have_tag(unit.function.span) || unit.classes.iter().any(|class| is_holder(&class.name))
    }
}

/// Whether the line gives the name before its first `=`, `:` or `(` the client that it mentions at `mark`, and not
/// that client's reply or something else that is made with it.
fn binds_client(tables: &Tables, line: &str, mark: usize) -> bool {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let (before, rest) = line.split_at(line[..mark].trim_end_matches(is_word).len());
    let path = rest.split(|c| !is_word(c) && c != '.').next().unwrap_or_default();
    let name = crate::base::last_segment(path);
    before.matches('(').count() == before.matches(')').count()
        && (says_client(tables, name) || tables.type_names.contains(name) || tables.gives_client(name))
}
