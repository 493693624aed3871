//! The project's files: finding them, decoding them, and saying which of them mention a name.

mod saved;
mod source;
mod walk;
mod word_filter;

use std::path::{Path, PathBuf};

use encoding_rs::Encoding;
use globset::GlobSet;
use rayon::prelude::*;

pub(crate) use source::{Position, SourceFile, read_text, word_offsets};

use self::word_filter::WordIndex;
use crate::base::{FileId, Span};

pub(crate) struct Workspace {
    /// Absolute, with links resolved.
    pub(crate) root: PathBuf,
    /// Sorted by path, so that ids and output are the same on every run.
    files: Vec<SourceFile>,
    words: WordIndex,
    pub(crate) unread: Vec<Unread>,
}

/// A file or folder that could not be read, with an absolute path.
pub(crate) struct Unread {
    pub(crate) path: PathBuf,
    pub(crate) reason: String,
}

impl Workspace {
    /// Reads everything under `folders`, and the `named` paths even where ignore files hide them.
    pub(crate) fn load(
        root: &Path,
        folders: &[PathBuf],
        named: &[PathBuf],
        exclude: &GlobSet,
        encoding: &'static Encoding,
    ) -> Self {
        let (paths, mut unread) = walk::sources(root, folders, named, exclude);
        let read: Vec<_> = paths.into_par_iter().map(|path| SourceFile::read(root, path, encoding)).collect();
        let mut files = Vec::with_capacity(read.len());
        for result in read {
            match result {
                Ok(file) => files.extend(file),
                Err(problem) => unread.push(problem),
            }
        }
        Self::new(root, files, unread)
    }

    fn new(root: &Path, files: Vec<SourceFile>, unread: Vec<Unread>) -> Self {
        let words = WordIndex::new(files.iter().enumerate().map(|(index, file)| (FileId(index as u32), &file.words)));
        Self { root: root.to_owned(), files, words, unread }
    }

    /// The same project with other text in some files.
    pub(crate) fn edited(&self, mut text_of: impl FnMut(FileId) -> Option<String>) -> Self {
        let files = self.files().map(|(id, file)| file.with_text(text_of(id).unwrap_or_else(|| file.text.clone())));
        Self::new(&self.root, files.collect(), Vec::new())
    }

    pub(crate) fn file(&self, id: FileId) -> &SourceFile {
        &self.files[id.0 as usize]
    }

    /// Nothing for a script that is held in a string.
    pub(crate) fn get(&self, id: FileId) -> Option<&SourceFile> {
        self.files.get(id.0 as usize)
    }

    pub(crate) fn files(&self) -> impl ExactSizeIterator<Item = (FileId, &SourceFile)> {
        self.files.iter().enumerate().map(|(index, file)| (FileId(index as u32), file))
    }

    pub(crate) fn text(&self, span: Span) -> &str {
        let text = &self.file(span.file).text;
        let range = whole_characters(text, span);
        &text[range]
    }

    /// The files that mention `word`, and a few that do not. No text is read.
    pub(crate) fn may_mention(&self, word: &str) -> impl Iterator<Item = FileId> + use<> {
        self.words.may_hold(word_filter::hash(word.as_bytes())).into_iter()
    }
}

/// A span that was cut from a key's bytes can end inside a character.
fn whole_characters(text: &str, span: Span) -> std::ops::Range<usize> {
    let start = text.floor_char_boundary(span.start as usize);
    start..text.floor_char_boundary(span.end as usize).max(start)
}
