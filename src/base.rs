//! The vocabulary that every layer shares: languages, places in source, and the words of a name.

use std::ops::Range;

use schemars::JsonSchema;
use serde::Deserialize;
use smol_str::StrExt;

pub(crate) type Name = smol_str::SmolStr;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Language {
    Python,
    Java,
    Lua,
    Shell,
}

impl Language {
    pub(crate) const ALL: [Self; 4] = [Self::Python, Self::Java, Self::Lua, Self::Shell];

    /// The operator that joins text.
    pub(crate) fn join(self) -> &'static str {
        if self == Self::Lua { ".." } else { "+" }
    }
}

/// A file's place in the workspace's sorted list.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct FileId(pub(crate) u32);

/// Byte offsets into a file's decoded text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Span {
    pub(crate) file: FileId,
    pub(crate) start: u32,
    pub(crate) end: u32,
}

impl Span {
    pub(crate) fn new(file: FileId, range: Range<usize>) -> Self {
        Self { file, start: range.start as u32, end: range.end as u32 }
    }

    pub(crate) fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub(crate) fn len(self) -> usize {
        self.range().len()
    }

    pub(crate) fn contains(self, inner: Self) -> bool {
        self.file == inner.file && self.start <= inner.start && inner.end <= self.end
    }

    pub(crate) fn to(self, last: Self) -> Self {
        Self { end: last.end.max(self.start), ..self }
    }
}

/// The lower-case words of `snake_case`, `camelCase` or dotted text.
pub(crate) fn words(name: &str) -> impl Iterator<Item = Name> {
    written_words(name).map(StrExt::to_lowercase_smolstr)
}

pub(crate) fn last_word(name: &str) -> Name {
    written_words(name).last().map(StrExt::to_lowercase_smolstr).unwrap_or_default()
}

pub(crate) fn has_word(name: &str, wanted: &[&str]) -> bool {
    written_words(name).any(|word| wanted.iter().any(|wanted| wanted.eq_ignore_ascii_case(word)))
}

fn written_words(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        rest = &rest[rest.find(char::is_alphanumeric)?..];
        let mut after_lower = false;
        let ends_word = |c: char| {
            let was_after_lower = std::mem::replace(&mut after_lower, c.is_lowercase() || c.is_numeric());
            !c.is_alphanumeric() || was_after_lower && c.is_uppercase()
        };
        let word;
        (word, rest) = rest.split_at(rest.find(ends_word).unwrap_or(rest.len()));
        Some(word)
    })
}

/// `c` of `a.b.c`.
pub(crate) fn last_segment(path: &str) -> &str {
    path.rsplit_once('.').map_or(path, |(_, last)| last)
}

/// Users' text as one line that a terminal, a log or XML shows as it is.
pub(crate) fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        let is_invisible = matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}');
        if c.is_control() || is_invisible { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    shown
}

/// A key's bytes, with escapes for those that are not UTF-8.
pub(crate) fn key_text(key: &[u8]) -> String {
    key.utf8_chunks().map(|chunk| format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii())).collect()
}

/// The candidate that `word` is most likely a slip for.
pub(crate) fn nearest_name<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    candidates.into_iter().max_by(|a, b| strsim::jaro_winkler(word, a).total_cmp(&strsim::jaro_winkler(word, b)))
}

/// "1 file" or "2 files".
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Turns a panic into a message, so that a fault of ours on one file does not hide the findings in the others.
pub(crate) fn contain<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).map_err(|payload| {
        let cause = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        format!("internal error, which is a bug in slotlint: {}", printable(cause.unwrap_or_default()))
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_split_into_words() {
        assert_eq!(super::words("self.isClusterMode").collect::<Vec<_>>(), ["self", "is", "cluster", "mode"]);
        assert_eq!(super::words("REDIS_CRC16Slot").collect::<Vec<_>>(), ["redis", "crc16", "slot"]);
    }
}
