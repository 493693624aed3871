//! The first lines of classes, read without parsing.

use crate::base::Name;
use crate::workspace::word_offsets;

const LONGEST_HEADER: usize = 600;

/// How a language writes a class and its bases.
pub(super) struct Header {
    pub(super) keywords: &'static [&'static str],
    /// What the bases come after.
    pub(super) openers: &'static [&'static str],
    pub(super) ends: &'static [char],
}

impl Header {
    /// Each class with each name among its bases.
    pub(super) fn extensions(&self, text: &str) -> Vec<(Name, Name)> {
        let names = |text| str::split(text, |c: char| !c.is_alphanumeric() && c != '_').filter(|name| !name.is_empty());
        let header = |at: usize| {
            let header = text[at..text.floor_char_boundary(at + LONGEST_HEADER)].split(self.ends).next()?;
            let (start, bases) = header.split_at(self.openers.iter().filter_map(|opener| header.find(opener)).min()?);
            // Prose has these keywords too, but not one name and then the bases.
            let mut own = names(start.split(['<', '[', '(']).next()?).skip(1);
            Some((Name::from(own.next().filter(|_| own.next().is_none())?), bases))
        };
        let headers = self.keywords.iter().flat_map(|keyword| word_offsets(text, keyword)).filter_map(header);
        headers.flat_map(|(class, bases)| names(bases).map(move |base| (class.clone(), base.into()))).collect()
    }
}
