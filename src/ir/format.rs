//! Format strings. Patterns are values that travel, so they are read when they meet their arguments.

use std::ops::Range;

use crate::base::Name;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dialect {
    /// `%s`, `%(name)s` and `%2$s`. Braces are text.
    Printf,
    /// `{}`, `{0}` and `{name}`. A brace is doubled.
    Braces,
    /// `{0}`. An apostrophe quotes.
    Message,
    /// Only the exact pair `{}`.
    Pairs,
    /// `$name` and `${name}`.
    Dollar,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Piece {
    /// These positions of the pattern, as they are.
    Text(Range<usize>),
    Field(Field),
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Field {
    pub(crate) range: Range<usize>,
    pub(crate) argument: Argument,
    /// Attributes to read from the argument.
    pub(crate) path: Vec<Name>,
    /// Empty when the argument is written as it is.
    pub(crate) spec: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Argument {
    Index(usize),
    Named(Name),
}

/// Returns nothing for a pattern that would throw, or that is not understood.
pub(crate) fn parse(pattern: &[u8], dialect: Dialect) -> Option<Vec<Piece>> {
    let mut reader = Reader { pattern, at: 0, next: 0, previous: None, pieces: Vec::new() };
    while let Some(&byte) = pattern.get(reader.at) {
        let following = pattern.get(reader.at + 1).copied();
        match (dialect, byte) {
            (Dialect::Printf, b'%')
            | (Dialect::Braces, b'{' | b'}')
            | (Dialect::Message, b'\'')
            | (Dialect::Dollar, b'$')
                if following == Some(byte) =>
            {
                reader.keep(1);
                reader.at += 1;
            }
            (Dialect::Printf, b'%') => reader.printf()?,
            (Dialect::Braces, b'{') => reader.braces()?,
            (Dialect::Braces, b'}') => return None,
            (Dialect::Message, b'\'') => reader.quoted(),
            (Dialect::Message, b'{') => reader.message()?,
            (Dialect::Pairs, b'\\') if pattern[reader.at + 1..].starts_with(b"{}") => {
                reader.at += 1;
                reader.keep(2);
            }
            (Dialect::Pairs, b'{') if following == Some(b'}') => {
                let argument = reader.next_argument();
                reader.field(2, argument, Vec::new(), "");
            }
            (Dialect::Dollar, b'$') => reader.dollar()?,
            _ => reader.keep(1),
        }
    }
    Some(reader.pieces)
}

struct Reader<'a> {
    pattern: &'a [u8],
    at: usize,
    next: usize,
    previous: Option<Argument>,
    pieces: Vec<Piece>,
}

impl<'a> Reader<'a> {
    fn keep(&mut self, length: usize) {
        match self.pieces.last_mut() {
            Some(Piece::Text(range)) if range.end == self.at => range.end += length,
            _ => self.pieces.push(Piece::Text(self.at..self.at + length)),
        }
        self.at += length;
    }

    fn field(&mut self, length: usize, argument: Argument, path: Vec<Name>, spec: &str) {
        self.previous = Some(argument.clone());
        self.pieces.push(Piece::Field(Field { range: self.at..self.at + length, argument, path, spec: spec.into() }));
        self.at += length;
    }

    fn next_argument(&mut self) -> Argument {
        self.next += 1;
        Argument::Index(self.next - 1)
    }

    /// The text from `skip` bytes ahead to the first byte that `ends` it.
    fn until(&self, skip: usize, ends: impl Fn(u8) -> bool) -> Option<&'a str> {
        let rest = self.pattern.get(self.at + skip..)?;
        std::str::from_utf8(&rest[..rest.iter().position(|byte| ends(*byte))?]).ok()
    }

    fn printf(&mut self) -> Option<()> {
        let name =
            if self.pattern.get(self.at + 1) == Some(&b'(') { Some(self.until(2, |b| b == b')')?) } else { None };
        let skip = name.map_or(1, |name| name.len() + 3);
        let flags = self.until(skip, |byte| !b"0123456789$<#+-,. ".contains(&byte))?;
        let conversion = char::from(self.pattern[self.at + skip + flags.len()]);
        // A date conversion has a second letter.
        let length = skip + flags.len() + if matches!(conversion, 't' | 'T') { 2 } else { 1 };
        if !conversion.is_ascii_alphabetic() || conversion == 'n' || self.at + length > self.pattern.len() {
            return None;
        }
        let (argument, flags) = match (name, flags.split_once('$'), flags.strip_prefix('<')) {
            (Some(name), ..) => (Argument::Named(name.into()), flags),
            (_, Some((index, flags)), _) => (Argument::Index(index.parse::<usize>().ok()?.checked_sub(1)?), flags),
            (_, _, Some(flags)) => (self.previous.clone()?, flags),
            _ => (self.next_argument(), flags),
        };
        let spec = match (flags, conversion) {
            ("", 's' | 'c') => String::new(),
            (_, 'i' | 'u') => format!("{flags}d"),
            _ => format!(
                "{flags}{}",
                String::from_utf8_lossy(&self.pattern[self.at..][skip..length])
                    .trim_start_matches(|c: char| !c.is_ascii_alphabetic())
            ),
        };
        self.field(length, argument, Vec::new(), &spec);
        Some(())
    }

    fn braces(&mut self) -> Option<()> {
        let inside = self.until(1, |byte| byte == b'}').filter(|inside| !inside.contains(['{', '[']))?;
        let (reference, spec) = inside.split_at(inside.find(['!', ':']).unwrap_or(inside.len()));
        let mut path = reference.split('.');
        let argument = match path.next()? {
            "" => self.next_argument(),
            first if first.starts_with(|c: char| c.is_ascii_digit()) => Argument::Index(first.parse().ok()?),
            first => Argument::Named(first.into()),
        };
        self.field(inside.len() + 2, argument, path.map(Name::from).collect(), plain_spec(spec));
        Some(())
    }

    fn quoted(&mut self) {
        self.at += 1;
        while let Some(&byte) = self.pattern.get(self.at) {
            if byte == b'\'' {
                self.at += 1;
                if self.pattern.get(self.at) != Some(&b'\'') {
                    return;
                }
            }
            self.keep(1);
        }
    }

    fn message(&mut self) -> Option<()> {
        let inside = self.until(1, |byte| byte == b'}')?;
        let (index, spec) = inside.split_once(',').unwrap_or((inside, GROUPED));
        let spec = if spec.replace(' ', "") == "number,#" { "d" } else { spec };
        self.field(inside.len() + 2, Argument::Index(index.parse().ok()?), Vec::new(), spec);
        Some(())
    }

    fn dollar(&mut self) -> Option<()> {
        let rest = &self.pattern[self.at + 1..];
        let braced = usize::from(rest.starts_with(b"{"));
        let length = rest[braced..].iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_').count();
        let name = std::str::from_utf8(&rest[braced..braced + length]).ok().filter(|name| !name.is_empty())?;
        if braced == 1 && rest.get(1 + length) != Some(&b'}') {
            return None;
        }
        self.field(1 + length + 2 * braced, Argument::Named(name.into()), Vec::new(), "");
        Some(())
    }
}

/// The specification of a bare `{0}` in a message: numbers get the locale's separators.
pub(crate) const GROUPED: &str = "grouped";

/// The `!s:…` of a brace field, less what changes nothing.
pub(crate) fn plain_spec(spec: &str) -> &str {
    match spec.trim_start_matches("!s").trim_start_matches(':') {
        "s" => "",
        rest => rest,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn show(pattern: &str, dialect: Dialect) -> Option<String> {
        let piece = |piece| match piece {
            Piece::Text(range) => pattern[range].to_owned(),
            Piece::Field(Field { argument: Argument::Index(index), spec, .. }) => format!("<{index}{spec}>"),
            Piece::Field(Field { argument: Argument::Named(name), spec, .. }) => format!("<{name}{spec}>"),
        };
        Some(parse(pattern.as_bytes(), dialect)?.into_iter().map(piece).collect::<String>().replace(GROUPED, ""))
    }

    #[test]
    fn each_dialect_keeps_or_eats_braces() {
        for (dialect, pattern, expected) in [
            (Dialect::Printf, "u:{%s}:%%%05d", Some("u:{<0>}:%<105d>")),
            (Dialect::Printf, "%2$s{{%<s}}%s%(a)s", Some("<1>{{<1>}}<0><a>")),
            (Dialect::Printf, "100%", None),
            (Dialect::Braces, "u:{{{}}}:{a!s}:{1:d}", Some("u:{<0>}:<a>:<1d>")),
            (Dialect::Braces, "u:}", None),
            (Dialect::Message, "u:'{'{0}'}':{1}", Some("u:{<0>}:<1>")),
            (Dialect::Message, "'{0}''x'''{0}}", Some("{0}'x'<0>}")),
            (Dialect::Message, "{id}", None),
            (Dialect::Pairs, "u:{{}}:{tag}:\\{}", Some("u:{<0>}:{tag}:{}")),
            (Dialect::Dollar, "u:{$id}:${a}$$", Some("u:{<id>}:<a>$")),
        ] {
            assert_eq!(show(pattern, dialect).as_deref(), expected, "{pattern}");
        }
    }
}
