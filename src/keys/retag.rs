//! Which part of some keys to tag, and the source edits that put braces around it.

use std::ops::Range;

use super::template::{Atom, Hole, Part, Source, Spelling, Syntax, Template};
use crate::base::{Span, has_word};

/// An operator and a quote lie between a string and the operand beside it.
const MOST_BYTES_BETWEEN_NEIGHBOURS: u32 = 6;
const FEW_VALUES: &str = "app bucket category date day env hour kind level minute mode month namespace ns partition period \
    prefix priority quarter region shard slot stage state status suffix type version week window year";
/// These are few only where they count, and not where they stand for an element.
const COUNTERS: &[&str] = &["counter", "i", "idx", "index", "n"];

/// A brace to add.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Insertion {
    /// The piece that the brace goes before, or after.
    pub(crate) beside: Spelling,
    pub(crate) is_before: bool,
    pub(crate) opens: bool,
}

impl Hole {
    /// Whether it has few values, as a date, an enum or a setting does, unlike a user's id.
    pub(crate) fn is_bounded(&self) -> bool {
        let own_name = if self.name.ends_with(']') { Default::default() } else { crate::base::last_word(&self.name) };
        matches!(self.source, Source::Label | Source::Setting)
            || FEW_VALUES.split(' ').any(|word| word == own_name)
            || self.source == Source::Number && has_word(&own_name, COUNTERS)
    }
}

impl Template {
    pub(crate) fn is_bounded(&self) -> bool {
        !self.has_unknown() && self.holes().all(|hole| hole.is_bounded())
    }

    /// The literal text that leads it, up to its last separator.
    pub(crate) fn stem(&self) -> Option<Range<usize>> {
        let lead: Vec<_> =
            self.atoms().map_while(|atom| if let Atom::Byte(byte) = atom { Some(byte) } else { None }).collect();
        let end =
            if lead.len() == self.len() { lead.len() } else { lead.iter().rposition(|byte| is_separator(*byte))? };
        (end > 0).then_some(0..end)
    }

    pub(crate) fn with_tag_at(&self, range: Range<usize>) -> Self {
        let brace = |text: &[u8]| Self::derived(text, Span::default());
        let (before, after) = (self.slice(0..range.start), self.slice(range.end..self.len()));
        before.then(&brace(b"{")).then(&self.slice(range)).then(&brace(b"}")).then(&after)
    }

    /// The two insertions that tag these atoms, if the source has a place for them.
    pub(crate) fn insertions(&self, range: Range<usize>) -> Option<[Insertion; 2]> {
        let at = |index: usize| editable(self, index);
        let (first, last) = (at(range.start)?, at(range.end - 1)?);
        let is_text = |spelling: &Spelling| spelling.syntax != Syntax::Operand;
        let before =
            range.start.checked_sub(1).and_then(at).filter(|before| is_text(before) && adjoin(before.span, first.span));
        let after = at(range.end).filter(|after| is_text(after) && adjoin(last.span, after.span));
        // A brace reads better inside the string beside an operand than as an operand of its own.
        let insertion =
            |own: Spelling, neighbour: Option<Spelling>, opens: bool| match neighbour.filter(|_| !is_text(&own)) {
                Some(beside) => Insertion { beside, is_before: !opens, opens },
                None => Insertion { beside: own, is_before: opens, opens },
            };
        Some([insertion(first, before, true), insertion(last, after, false)])
    }
}

impl Insertion {
    pub(crate) fn place(self) -> Span {
        let offset = if self.is_before { self.beside.span.start } else { self.beside.span.end };
        Span { start: offset, end: offset, ..self.beside.span }
    }

    /// `join` is the operator that joins text in the file's language.
    pub(crate) fn text(self, join: &str) -> String {
        let brace = if self.opens { '{' } else { '}' };
        match self.beside.syntax {
            Syntax::Doubled => format!("{brace}{brace}"),
            Syntax::Quoted => format!("'{brace}'"),
            Syntax::Operand if self.opens => format!("\"{brace}\" {join} "),
            Syntax::Operand => format!(" {join} \"{brace}\""),
            Syntax::Plain | Syntax::Derived => brace.to_string(),
        }
    }
}

fn is_separator(byte: u8) -> bool {
    byte.is_ascii() && !byte.is_ascii_alphanumeric()
}

fn adjoin(first: Span, second: Span) -> bool {
    first.file == second.file && (first.end..=first.end + MOST_BYTES_BETWEEN_NEIGHBOURS).contains(&second.start)
}

/// Where one atom is spelled, if a brace can be written beside it.
fn editable(template: &Template, index: usize) -> Option<Spelling> {
    match template.slice(index..index + 1).parts() {
        [Part::Literal(literal)] => literal.is_verbatim().then_some(literal.spelling),
        [Part::Hole(_, spelling)] => {
            spelling.filter(|spelling| spelling.syntax != Syntax::Derived && spelling.span.len() > 0)
        }
        _ => None,
    }
}

/// The atoms to tag in each of two keys, so that they share a slot and other entities' keys do not.
pub(crate) fn shared_part(a: &Template, b: &Template) -> Option<[Range<usize>; 2]> {
    let find = |part: Template| {
        Some([a, b].map(|key| key.find(&part, 0).map(|at| at..at + part.len()))).and_then(|[x, y]| Some([x?, y?]))
    };
    if let Some(tagged) = [a, b].into_iter().find(|key| key.tag().is_some()) {
        return find(tagged.hashed());
    }
    let holes = || {
        a.parts().iter().filter(|part| matches!(part, Part::Hole(..))).map(|part| Template::from_iter([part.clone()]))
    };
    if let Some(found) = holes().filter(|hole| !hole.is_bounded()).find_map(find) {
        return Some(found);
    }
    if !a.is_bounded() || !b.is_bounded() {
        return None;
    }
    holes().find_map(find).or_else(|| shared_segment(a, b))
}

/// Among the leading segments that two keys have in common: one that looks like an id, or else all of them.
fn shared_segment(a: &Template, b: &Template) -> Option<[Range<usize>; 2]> {
    let common: Vec<u8> = a
        .atoms()
        .zip(b.atoms())
        .map_while(|pair| match pair {
            (Atom::Byte(x), Atom::Byte(y)) if x == y => Some(x),
            _ => None,
        })
        .collect();
    let is_whole_key = common.len() == a.len().min(b.len());
    let end = if is_whole_key {
        common.len()
    } else {
        common.iter().rposition(|byte| *byte == b':').or(common.iter().rposition(|byte| is_separator(*byte)))?
    };
    let start = common[..end].iter().rposition(|byte| *byte == b':').map_or(0, |colon| colon + 1);
    let range = if common[start..end].first().is_some_and(u8::is_ascii_digit) { start..end } else { 0..end };
    (!range.is_empty()).then(|| [range.clone(), range])
}
