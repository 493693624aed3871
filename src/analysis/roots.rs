//! The functions that evaluation starts from. They are chosen by their text, so that most files are never parsed.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::reach::Reach;
use super::spellings::{
    arguments_of, called_names, callee_around, has_offset_in, is_declared, receiver_before, tag_offsets,
};
use super::survey::{Survey, redis_marks};
use super::{Effort, limits};
use crate::base::{FileId, Language, Span, last_segment};
use crate::ir::{Role, Unit};
use crate::workspace::{SourceFile, word_offsets};

/// How closely a file is tied to Redis.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tie {
    /// It imports a client, or a file that does, so any of its calls may be on one.
    Imports,
    /// Only what its names say can show a client.
    Mentions,
}

pub(super) fn root_files(survey: &Survey<'_>, effort: Effort) -> Vec<(FileId, Tie)> {
    let files: Vec<_> =
        survey.program.workspace().files().filter_map(|(id, file)| Some((id, file, file.language?))).collect();

    let importing: Vec<_> = files
        .par_iter()
        .filter(|(id, file, language)| imports_client(survey, *id, file, *language))
        .map(|(id, ..)| *id)
        .collect();
    if importing.is_empty() && !survey.mentions_redis() {
        return Vec::new();
    }
    survey.gather_clues(&importing, effort.traces_every_key || effort.takes_every_file);
    if effort.takes_every_file {
        return files.iter().map(|(id, ..)| (*id, Tie::Imports)).collect();
    }
    let near = with_importers(survey, importing);
    let tie = |(id, file, language): &(FileId, &SourceFile, Language)| {
        let tables = survey.model.tables(*language);
        let is_distinctive = || {
            survey.mentions_redis()
                && tables
                    .libraries
                    .iter()
                    .flat_map(|library| library.distinctive.iter())
                    .any(|method| file.has_word(method))
        };
        if near.contains(id) {
            Some((*id, Tie::Imports))
        } else {
            (survey.file_mentions_redis(*id) || is_distinctive()).then_some((*id, Tie::Mentions))
        }
    };
    files.par_iter().filter_map(tie).collect()
}

fn imports_client(survey: &Survey<'_>, id: FileId, file: &SourceFile, language: Language) -> bool {
    let tables = survey.model.tables(language);
    if tables.standard.is_scripting {
        return survey.file_mentions_redis(id);
    }
    let is_imported = |package: &str| {
        let on_import_line = |at: usize| {
            ["import ", "from ", "package "]
                .iter()
                .any(|word| file.line_up_to(at as u32).trim_start().starts_with(word))
        };
        file.has_word(last_segment(package)) && word_offsets(&file.text, package).any(on_import_line)
    };
    tables.libraries.iter().any(|library| {
        // A framework's cache is Redis only where the settings say so.
        let counts = |package: &str| {
            tables.names_redis(package)
                || library.types.iter().all(|row| !row.if_shown)
                || library.clients.values().any(|client| survey.shows(language, client))
        };
        library.packages.iter().any(|package| is_imported(package) && counts(package))
    })
}

/// Adds the files that import these, and goes on from those that pass a client on: subclasses and re-exports.
fn with_importers(survey: &Survey<'_>, mut sources: Vec<FileId>) -> FxHashSet<FileId> {
    let (program, workspace) = (survey.program, survey.program.workspace());
    let mut found: FxHashSet<_> = sources.iter().copied().collect();
    let mut followed = found.clone();
    for _ in 0..limits::ROOT_ROUNDS {
        let importers: Vec<_> = sources
            .par_iter()
            .filter(|source| !workspace.file(**source).is_test())
            .flat_map_iter(|source| {
                program
                    .importers(*source, &|file| !followed.contains(&file))
                    .into_iter()
                    .map(move |file| (*source, file))
            })
            .collect();
        found.extend(importers.iter().map(|(_, file)| *file));
        let passes_on = |(source, file): &&(FileId, FileId)| {
            let (name, importer) = (workspace.file(*source).stem(), workspace.file(*file));
            program.extenders(name).contains(file) || importer.text.len() <= limits::GO_BETWEEN_BYTES
        };
        sources = importers.par_iter().filter(passes_on).map(|(_, file)| *file).collect();
        sources.retain(|file| followed.insert(*file));
    }
    found
}

pub(super) fn root_units<'p>(survey: &Survey<'p>, id: FileId, tie: Tie) -> Vec<Unit<'p>> {
    let file = survey.program.workspace().file(id);
    let Some(language) = file.language.filter(|language| !survey.model.tables(*language).standard.runs_on_server)
    else {
        return Vec::new();
    };
    let (tables, text) = (survey.model.tables(language), &file.text);
    if tables.standard.is_scripting {
        return survey.program.module(id).units();
    }
    let extends_client = tables.standard.bare_type_names
        && survey.program.extensions(id).iter().any(|(_, base)| {
            (tables.type_names.contains(base.as_str())
                || tables.names_redis(base) && survey.program.workspace().may_mention(base).count() < limits::VARIANTS)
                && text.contains(&format!("extends {base}"))
        });
    let may_have_tag = survey.may_have_tag(Span::new(id, 0..text.len()));
    let reach = |at: usize, name: &str| match () {
        () if is_declared(text, at, name) => Reach::None,
        () if survey.names_client_type(id, tables, name) => Reach::Notable,
        () if survey.may_be_script(id, name) => Reach::Notable,
        () if !text[..at].ends_with(['.', ':']) && !extends_client => Reach::None,
        () if !may_have_tag && !survey.may_be_notable(tables, receiver_before(text, at), name) => Reach::None,
        () => survey.reach(id, receiver_before(text, at), name, arguments_of(&text[at + name.len()..])),
    };
    let (mut notable, mut one_key, mut marks) = (Vec::new(), Vec::new(), redis_marks(text).collect::<Vec<_>>());
    for (at, name) in called_names(text) {
        match reach(at, name) {
            Reach::None => continue,
            Reach::OneKey => one_key.push(at),
            Reach::Notable => notable.push(at),
        }
        marks.extend(tables.is_distinctive(name).then_some(at));
    }
    let keywords = tables
        .call_words
        .iter()
        .flat_map(|word| word_offsets(text, word).filter(|at| text[at + word.len()..].starts_with('=')));
    let may_call_script = |at: &usize| {
        survey.file_mentions_redis(id)
            && text[..*at].trim_end().ends_with(['(', ','])
            && (survey.wants_every_key()
                || survey.makes_callable_objects(id)
                || survey.program.definers(callee_around(text, *at)).is_empty())
    };
    notable.extend(keywords.filter(may_call_script));
    // A tag may be handed to a wrapper by any name.
    let mut tags: Vec<_> =
        if tie == Tie::Imports { tag_offsets(text, !survey.wants_every_key()).collect() } else { Vec::new() };
    if notable.is_empty() && tags.is_empty() && (one_key.is_empty() || !may_have_tag) {
        return Vec::new();
    }
    [&mut notable, &mut one_key, &mut marks, &mut tags].into_iter().for_each(|offsets| offsets.sort_unstable());
    let owned =
        |offsets: &[usize]| offsets.iter().map(|at| survey.unit_at(id, *at).function.span).collect::<FxHashSet<_>>();
    let (notable, one_key, tags) = (owned(&notable), owned(&one_key), owned(&tags));
    let is_root = |unit: &&Unit<'p>| {
        let span = unit.function.span;
        let mut constructors =
            unit.classes.iter().flat_map(|class| &class.methods).filter(|method| method.role == Role::Constructor);
        let sends = notable.contains(&span) || one_key.contains(&span) && survey.wants_single_keys(unit);
        tags.contains(&span)
            || sends
                && (tie == Tie::Imports
                    || survey.makes_callable_objects(id)
                    || has_offset_in(&marks, span)
                    || constructors.any(|method| has_offset_in(&marks, method.span)))
    };
    survey.units(id).iter().filter(is_root).cloned().collect()
}
