//! One file's decoded text, and positions in it.

use std::fs;
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use encoding_rs::Encoding;
use serde::Serialize;

use super::Unread;
use super::word_filter::{WordFilter, is_word_byte};
use crate::base::Language;

/// A syntax tree takes twenty times the size of its source.
const LARGEST_FILE: u64 = 4 << 20;

pub(crate) struct SourceFile {
    pub(crate) absolute: PathBuf,
    /// From the project's root, with `/`.
    pub(crate) path: String,
    /// None for a build file, which is only searched for the names of dependencies.
    pub(crate) language: Option<Language>,
    pub(crate) text: String,
    pub(super) words: WordFilter,
    line_starts: OnceLock<Vec<u32>>,
    is_test: OnceLock<bool>,
}

/// Both count from 1, and the column counts characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(crate) struct Position {
    pub(crate) line: usize,
    pub(crate) column: usize,
}

impl SourceFile {
    /// Returns nothing for a file without an extension that turns out not to be a shell script.
    pub(super) fn read(root: &Path, absolute: PathBuf, encoding: &'static Encoding) -> Result<Option<Self>, Unread> {
        let mut language = language_of(&absolute);
        if absolute.extension().is_none() {
            if !has_shell_shebang(&absolute) {
                return Ok(None);
            }
            language = Some(Language::Shell);
        }
        let text = read_text(&absolute, encoding).map_err(|reason| Unread { path: absolute.clone(), reason })?;
        if text.bytes().take(4).filter(|byte| *byte == 0).count() == 2 {
            let reason =
                "it starts with NUL bytes, as UTF-16 without a byte-order mark does; see --encoding".to_owned();
            return Err(Unread { path: absolute, reason });
        }
        let path = absolute.strip_prefix(root).unwrap_or(&absolute).to_string_lossy();
        let path = path.replace(std::path::MAIN_SEPARATOR, "/");
        Ok(Some(Self::new(absolute, path, language, text)))
    }

    fn new(absolute: PathBuf, path: String, language: Option<Language>, text: String) -> Self {
        let (words, (line_starts, is_test)) = (WordFilter::new(&text), Default::default());
        Self { absolute, path, language, text, words, line_starts, is_test }
    }

    pub(super) fn with_text(&self, text: String) -> Self {
        Self::new(self.absolute.clone(), self.path.clone(), self.language, text)
    }

    /// Quick, and now and then true of a word that is not there.
    pub(crate) fn may_have(&self, word: &str) -> bool {
        self.words.may_hold(super::word_filter::hash(word.as_bytes()))
    }

    pub(crate) fn has_word(&self, word: &str) -> bool {
        self.may_have(word) && word_offsets(&self.text, word).next().is_some()
    }

    /// The name without folders and extension.
    pub(crate) fn stem(&self) -> &str {
        let name = self.path.rsplit('/').next().unwrap_or_default();
        name.rsplit_once('.').map_or(name, |(stem, _)| stem)
    }

    pub(crate) fn is_test(&self) -> bool {
        *self.is_test.get_or_init(|| self.has_test_path())
    }

    fn has_test_path(&self) -> bool {
        let stem = self.stem();
        self.path.split('/').rev().skip(1).any(|folder| matches!(folder, "test" | "tests"))
            || stem.starts_with("test_")
            || stem.ends_with("_test")
            || stem == "conftest"
    }

    pub(crate) fn position(&self, offset: u32) -> Position {
        Position { line: self.line_of(offset), column: self.line_up_to(offset).chars().count() + 1 }
    }

    pub(crate) fn line_of(&self, offset: u32) -> usize {
        self.line_starts().partition_point(|start| *start <= offset)
    }

    /// The text between the start of its line and `offset`.
    pub(crate) fn line_up_to(&self, offset: u32) -> &str {
        &self.text[self.line_range(self.line_of(offset)).start..self.text.floor_char_boundary(offset as usize)]
    }

    /// Without the line's end.
    pub(crate) fn line_range(&self, line: usize) -> Range<usize> {
        let offset = |index: usize| self.line_starts().get(index).map_or(self.text.len(), |start| *start as usize);
        let start = offset(line - 1);
        start..start + self.text[start..offset(line)].trim_end_matches(['\r', '\n']).len()
    }

    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let after_line_feeds = memchr::memchr_iter(b'\n', self.text.as_bytes()).map(|offset| offset as u32 + 1);
            std::iter::once(0).chain(after_line_feeds).collect()
        })
    }
}

/// Where `word` stands as a whole identifier.
pub(crate) fn word_offsets<'a>(text: &'a str, word: &'a str) -> impl Iterator<Item = usize> + 'a {
    let bytes = text.as_bytes();
    let is_edge = |offset: usize| !bytes.get(offset).is_some_and(|byte| is_word_byte(*byte));
    memchr::memmem::find_iter(bytes, word).filter(move |at| is_edge(at.wrapping_sub(1)) && is_edge(at + word.len()))
}

pub(super) fn language_of(path: &Path) -> Option<Language> {
    match path.extension()?.to_str()? {
        "py" => Some(Language::Python),
        "java" => Some(Language::Java),
        "lua" => Some(Language::Lua),
        "sh" | "bash" => Some(Language::Shell),
        _ => None,
    }
}

fn has_shell_shebang(path: &Path) -> bool {
    let mut start = [0; 64];
    let length = fs::File::open(path).and_then(|mut file| file.read(&mut start)).unwrap_or(0);
    let line = start[..length].split(|byte| *byte == b'\n').next().unwrap_or_default();
    line.starts_with(b"#!")
        && line.split(|byte| matches!(byte, b'/' | b' ' | b'\r')).any(|word| matches!(word, b"sh" | b"bash"))
}

/// A byte-order mark wins over `encoding`.
pub(crate) fn read_text(path: &Path, encoding: &'static Encoding) -> Result<String, String> {
    let unreadable = |error| format!("cannot be read: {error}");
    if fs::metadata(path).map_err(unreadable)?.len() > LARGEST_FILE {
        return Err(format!("larger than the limit of {} MiB", LARGEST_FILE >> 20));
    }
    Ok(with_line_feeds(encoding.decode(&fs::read(path).map_err(unreadable)?).0.into_owned()))
}

/// The grammars know CRLF but not a lone CR. Offsets stay as they are.
fn with_line_feeds(mut text: String) -> String {
    let is_lone = |at: &usize| text.as_bytes().get(at + 1) != Some(&b'\n');
    for at in memchr::memchr_iter(b'\r', text.as_bytes()).filter(is_lone).collect::<Vec<_>>() {
        text.replace_range(at..=at, "\n");
    }
    text
}
