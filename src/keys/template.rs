//! Key names with gaps: literal bytes, holes for inputs, and unknowns for text that was not computed.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;

use super::slot::tag_range;
use crate::base::{Name, Span};

/// Set in the id of an unknown whose bytes did not decode.
pub(crate) const UNDECODED: u32 = 1 << 30;

pub(crate) fn is_undecoded(id: u32) -> bool {
    id & UNDECODED != 0
}

/// Equal when the text is, wherever and in however many pieces it was spelled.
#[derive(Clone, Debug, Default)]
pub(crate) struct Template(Arc<[Part]>);

#[derive(Clone, Debug)]
pub(crate) enum Part {
    Literal(Literal),
    Hole(Arc<Hole>, Option<Spelling>),
    /// May hold anything, braces included. Equal ids are equal text.
    Unknown(u32),
}

#[derive(Clone, Debug)]
pub(crate) struct Literal {
    pub(crate) bytes: Arc<[u8]>,
    pub(crate) spelling: Spelling,
    /// A default that configuration can replace.
    pub(crate) configurable: bool,
}

/// Where a piece of a key is written, and how a brace would be written there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Spelling {
    pub(crate) span: Span,
    pub(crate) syntax: Syntax,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Syntax {
    /// Inside a string where a brace is a brace.
    Plain,
    /// Inside an f-string or a `str.format` pattern.
    Doubled,
    /// Inside a `MessageFormat` pattern.
    Quoted,
    /// An expression that is joined to its neighbours.
    Operand,
    /// Computed text, which no edit at this span can wrap.
    Derived,
}

/// An input: a parameter, field, element or id.
#[derive(Clone, Debug)]
pub(crate) struct Hole {
    /// Equal ids are equal text.
    pub(crate) id: u32,
    pub(crate) name: Name,
    pub(crate) source: Source,
    /// Equal for one expression over different inputs: `payer.id` and `payee.id`.
    pub(crate) shape: u64,
    pub(crate) default: Option<Name>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Source {
    Input,
    Setting,
    /// The result of code that is not in the project.
    Computed,
    /// Read from Redis.
    Reply,
    /// What a glob matched.
    Wildcard,
    Number,
    /// A date, an enum constant or the like: one of few values.
    Label,
    /// A UUID, token or digest.
    Token,
}

impl Source {
    pub(crate) fn may_hold_braces(self) -> bool {
        !matches!(self, Self::Number | Self::Label | Self::Token)
    }
}

/// The smallest piece of a template.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Atom {
    Byte(u8),
    Hole(u32),
    Unknown(u32),
}

impl Literal {
    pub(crate) fn new(bytes: &[u8], span: Span, syntax: Syntax) -> Self {
        Self { bytes: bytes.into(), spelling: Spelling { span, syntax }, configurable: false }
    }

    /// The same text where one spelling stands for several places, so that no edit fits just one.
    pub(crate) fn repeated(&self) -> Self {
        Self { spelling: Spelling { syntax: Syntax::Derived, ..self.spelling }, ..self.clone() }
    }

    /// Whether offsets into the bytes are offsets into the source, which an escape breaks.
    pub(crate) fn is_verbatim(&self) -> bool {
        self.spelling.syntax != Syntax::Derived && self.bytes.len() == self.spelling.span.len()
    }

    pub(crate) fn slice(&self, range: Range<usize>) -> Self {
        let mut spelling = self.spelling;
        if self.is_verbatim() {
            let start = spelling.span.start as usize;
            spelling.span = Span::new(spelling.span.file, start + range.start..start + range.end);
        }
        Self { bytes: self.bytes[range].into(), spelling, configurable: self.configurable }
    }
}

impl Part {
    /// Its length in atoms.
    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Literal(literal) => literal.bytes.len(),
            _ => 1,
        }
    }

    pub(crate) fn spelling(&self) -> Option<Spelling> {
        match self {
            Self::Literal(literal) => Some(literal.spelling),
            Self::Hole(_, spelling) => *spelling,
            Self::Unknown(_) => None,
        }
    }
}

impl Template {
    /// Text that the analysis made up or worked out, blamed on `span`.
    pub(crate) fn derived(bytes: &[u8], span: Span) -> Self {
        Self::from_iter([Part::Literal(Literal::new(bytes, span, Syntax::Derived))])
    }

    pub(crate) fn parts(&self) -> &[Part] {
        &self.0
    }

    pub(crate) fn len(&self) -> usize {
        self.0.iter().map(Part::len).sum()
    }

    pub(crate) fn atoms(&self) -> impl Iterator<Item = Atom> + '_ {
        self.0.iter().flat_map(|part| {
            let (bytes, other): (&[u8], _) = match part {
                Part::Literal(literal) => (&literal.bytes, None),
                Part::Hole(hole, _) => (&[], Some(Atom::Hole(hole.id))),
                Part::Unknown(id) => (&[], Some(Atom::Unknown(*id))),
            };
            bytes.iter().copied().map(Atom::Byte).chain(other)
        })
    }

    pub(crate) fn holes(&self) -> impl Iterator<Item = &Arc<Hole>> {
        self.0.iter().filter_map(|part| if let Part::Hole(hole, _) = part { Some(hole) } else { None })
    }

    pub(crate) fn literals(&self) -> impl Iterator<Item = &Literal> {
        self.0.iter().filter_map(|part| if let Part::Literal(literal) = part { Some(literal) } else { None })
    }

    /// The ids of its holes and unknowns.
    pub(crate) fn gaps(&self) -> impl Iterator<Item = u32> + '_ {
        self.0.iter().filter_map(|part| match part {
            Part::Literal(_) => None,
            Part::Hole(hole, _) => Some(hole.id),
            Part::Unknown(id) => Some(*id),
        })
    }

    pub(crate) fn has_unknown(&self) -> bool {
        self.0.iter().any(|part| matches!(part, Part::Unknown(_)))
    }

    pub(crate) fn has_byte(&self, byte: u8) -> bool {
        self.literals().any(|literal| literal.bytes.contains(&byte))
    }

    /// The bytes, if all of them are known.
    pub(crate) fn constant(&self) -> Option<Vec<u8>> {
        self.atoms().map(|atom| if let Atom::Byte(byte) = atom { Some(byte) } else { None }).collect()
    }

    pub(crate) fn constant_text(&self) -> Option<String> {
        String::from_utf8(self.constant()?).ok()
    }

    /// The hole that is the whole template.
    pub(crate) fn lone_hole(&self) -> Option<&Arc<Hole>> {
        if let [Part::Hole(hole, _)] = &*self.0 { Some(hole) } else { None }
    }

    /// The text input that leads the key, where a configured prefix may carry a tag.
    pub(crate) fn lead(&self) -> Option<&Arc<Hole>> {
        match self.0.first() {
            Some(Part::Hole(hole, _)) if hole.source.may_hold_braces() => Some(hole),
            _ => None,
        }
    }

    /// The atoms of the hash tag that the literal braces make.
    pub(crate) fn tag(&self) -> Option<Range<usize>> {
        tag_range(&self.atoms().collect::<Vec<_>>(), &Atom::Byte(b'{'), &Atom::Byte(b'}'))
    }

    pub(crate) fn hashed(&self) -> Self {
        self.tag().map_or_else(|| self.clone(), |tag| self.slice(tag))
    }

    /// Where the atoms of `needle` next occur, at or after `from`.
    pub(crate) fn find(&self, needle: &Self, from: usize) -> Option<usize> {
        let needle: Vec<_> = needle.atoms().collect();
        if needle.is_empty() {
            return Some(from);
        }
        let rest: Vec<_> = self.atoms().skip(from).collect();
        rest.windows(needle.len()).position(|window| window == needle).map(|found| from + found)
    }

    pub(crate) fn slice(&self, range: Range<usize>) -> Self {
        let mut next = 0;
        let inside = |part: &Part| {
            let (start, end) = (next, next + part.len());
            next = end;
            let (from, to) = (range.start.max(start), range.end.min(end));
            (from < to).then(|| match part {
                Part::Literal(literal) if to - from < part.len() => {
                    Part::Literal(literal.slice(from - start..to - start))
                }
                _ => part.clone(),
            })
        };
        self.0.iter().filter_map(inside).collect()
    }

    /// Where the atoms in `range` are written; its first piece, when they are far apart.
    pub(crate) fn span_of(&self, range: Range<usize>) -> Option<Span> {
        const MOST_BYTES_BETWEEN_PIECES: u32 = 16;
        let piece = self.slice(range);
        let mut spans = piece.0.iter().filter_map(Part::spelling).map(|spelling| spelling.span);
        let first = spans.next()?;
        Some(spans.fold(first, |all, next| {
            let follows = next.file == all.file && (all.end..all.end + MOST_BYTES_BETWEEN_PIECES).contains(&next.start);
            if follows { all.to(next) } else { all }
        }))
    }

    /// The same text as a default that configuration can replace.
    pub(crate) fn configurable(&self) -> Self {
        self.with_literals(|literal| Literal { configurable: true, ..literal.clone() })
    }

    pub(crate) fn with_literals(&self, change: impl Fn(&Literal) -> Literal) -> Self {
        self.0
            .iter()
            .map(|part| if let Part::Literal(literal) = part { Part::Literal(change(literal)) } else { part.clone() })
            .collect()
    }

    pub(crate) fn then(&self, rest: &Self) -> Self {
        self.0.iter().chain(rest.0.iter()).cloned().collect()
    }

    /// The literal text with one mark for each gap: equal for keys of one family.
    pub(crate) fn skeleton(&self) -> Vec<Option<u8>> {
        let mut skeleton: Vec<_> =
            self.atoms().map(|atom| if let Atom::Byte(byte) = atom { Some(byte) } else { None }).collect();
        skeleton.dedup_by(|a, b| a.is_none() && b.is_none());
        skeleton
    }
}

impl FromIterator<Part> for Template {
    fn from_iter<I: IntoIterator<Item = Part>>(parts: I) -> Self {
        Self(parts.into_iter().filter(|part| part.len() > 0).collect())
    }
}

impl PartialEq for Template {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.atoms().eq(other.atoms())
    }
}

impl Eq for Template {}

impl Hash for Template {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.atoms().for_each(|atom| atom.hash(state));
    }
}

impl fmt::Display for Template {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = Vec::new();
        for part in self.parts() {
            match part {
                Part::Literal(literal) => text.extend_from_slice(&literal.bytes),
                Part::Hole(hole, _) if hole.source == Source::Wildcard => text.push(b'*'),
                Part::Hole(hole, _) => text.extend(format!("<{}>", hole.name).bytes()),
                Part::Unknown(_) => text.extend_from_slice(b"<?>"),
            }
        }
        f.write_str(&crate::base::key_text(&text))
    }
}
