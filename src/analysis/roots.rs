//! The functions that evaluation starts from. They are chosen by their text, so that most files are never parsed.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::limits;
use super::survey::{Survey, redis_marks};
use crate::base::{FileId, Language, last_segment};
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

pub(super) fn root_files(survey: &Survey<'_>, takes_every_file: bool) -> Vec<(FileId, Tie)> {
    let files: Vec<_> =
        survey.program.workspace().files().filter_map(|(id, file)| Some((id, file, file.language?))).collect();
    if takes_every_file {
        return files.iter().map(|(id, ..)| (*id, Tie::Imports)).collect();
    }
    let importing: Vec<_> = files
        .par_iter()
        .filter(|(id, file, language)| imports_client(survey, *id, file, *language))
        .map(|(id, ..)| *id)
        .collect();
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
    if near.is_empty() && !survey.mentions_redis() { Vec::new() } else { files.par_iter().filter_map(tie).collect() }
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
            .flat_map_iter(|source| program.importers(*source).into_iter().map(move |file| (*source, file)))
            .collect();
        found.extend(importers.iter().map(|(_, file)| *file));
        let passes_on = |(source, file): &&(FileId, FileId)| {
            let (name, importer) = (workspace.file(*source).stem(), workspace.file(*file));
            !followed.contains(file)
                && (program.extenders(name).contains(file) || importer.text.len() <= limits::GO_BETWEEN_BYTES)
        };
        sources = importers.par_iter().filter(passes_on).map(|(_, file)| *file).collect();
        sources.retain(|file| followed.insert(*file));
    }
    found
}

/// The names that come before a `(`, or after `::`, with where each starts.
fn called_names(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let is_word = |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b'_';
    let bytes = text.as_bytes();
    memchr::memchr3_iter(b'(', b':', b'<', bytes).filter_map(move |at| {
        let range = match bytes[at] {
            b':' if bytes[..at].ends_with(b":") => at + 1..at + 1 + bytes[at + 1..].iter().take_while(is_word).count(),
            b':' => return None,
            _ => at - bytes[..at].iter().rev().take_while(is_word).count()..at,
        };
        (!range.is_empty()).then(|| (range.start, &text[range]))
    })
}

pub(super) fn root_units<'p>(survey: &Survey<'p>, id: FileId, tie: Tie) -> Vec<Unit<'p>> {
    let file = survey.program.workspace().file(id);
    let Some(language) = file.language.filter(|language| *language != Language::Lua) else { return Vec::new() };
    let tables = survey.model.tables(language);
    if tables.standard.is_scripting {
        return survey.program.module(id).units();
    }
    let takes_any_call = survey.makes_callable_objects(file);
    let is_method = |at: usize| file.text[..at].ends_with(['.', ':']) || tables.standard.bare_type_names;
    let is_relevant = |(at, name): &(usize, &str)| {
        takes_any_call
            || tables.type_names.contains(*name)
            || is_method(*at) && survey.model.is_client_method(language, name)
    };
    let keywords = tables.call_words.iter().flat_map(|word| {
        word_offsets(&file.text, word)
            .filter(|at| file.text[at + word.len()..].starts_with('='))
            .map(move |at| (at, word.as_str()))
    });
    let mut calls: Vec<_> = called_names(&file.text).filter(is_relevant).chain(keywords).collect();
    calls.sort_unstable();
    let mut marks: Vec<_> = redis_marks(&file.text)
        .chain(calls.iter().filter(|(_, name)| tables.is_distinctive(name)).map(|(at, _)| *at))
        .collect();
    marks.sort_unstable();
    if calls.is_empty() && tie == Tie::Mentions {
        return Vec::new();
    }
    let has_mark = |span: crate::base::Span| {
        marks.get(marks.partition_point(|at| *at < span.start as usize)).is_some_and(|at| *at < span.end as usize)
    };
    let is_root = |unit: &Unit<'p>| {
        let span = unit.function.span;
        let own = &calls[calls.partition_point(|(at, _)| *at < span.start as usize)
            ..calls.partition_point(|(at, _)| *at < span.end as usize)];
        let is_given_client = || {
            unit.classes
                .iter()
                .flat_map(|class| &class.methods)
                .any(|method| method.role == Role::Constructor && has_mark(method.span))
        };
        let may_pass_tag = || tie == Tie::Imports && spells_tag(&file.text[span.range()]);
        !own.is_empty() && (tie == Tie::Imports || has_mark(span) || is_given_client()) || may_pass_tag()
    };
    survey.program.module(id).units().into_iter().filter(is_root).collect()
}

/// Whether a string starts like a key with a tag, which a wrapper by any name may be handed.
fn spells_tag(code: &str) -> bool {
    ["\"{", "'{", ":{", "{{"].iter().any(|sign| {
        code.match_indices(sign)
            .any(|(at, _)| *sign == "{{" || !code[..at].rsplit(['(', ' ']).next().unwrap_or_default().starts_with('f'))
    })
}
