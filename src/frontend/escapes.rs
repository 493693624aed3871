//! The text of a string literal, piece by piece, so that each piece keeps its place in the source.

use std::ops::Range;

use super::syntax::{Source, undecoded};
use crate::keys::{Literal, Part, Syntax};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Escapes {
    None,
    Python,
    PythonBytes,
    Java,
    Lua,
    /// Between a shell's double quotes.
    ShellQuoted,
    ShellBare,
}

/// Appends the value of the source text in `range`.
pub(super) fn decode(
    source: &Source<'_>,
    range: Range<usize>,
    escapes: Escapes,
    syntax: Syntax,
    parts: &mut Vec<Part>,
) {
    let Some(text) = source.text.get(..range.end).filter(|text| text.is_char_boundary(range.start)) else { return };
    let (mut start, mut at) = (range.start, range.start);
    while let Some(&byte) = text.as_bytes().get(at) {
        let replaced = match byte {
            b'\r' => Some((1, Some(Vec::new()))),
            b'{' | b'}' if syntax == Syntax::Doubled && text.as_bytes().get(at + 1) == Some(&byte) => {
                Some((2, Some(vec![byte])))
            }
            b'\\' => escape(&text[at + 1..], escapes).map(|(length, bytes)| (length + 1, bytes)),
            _ => None,
        };
        let Some((length, bytes)) = replaced else {
            at += 1;
            continue;
        };
        source.verbatim(start..at, syntax, parts);
        let span = source.range(at..at + length);
        parts.push(bytes.map_or_else(|| undecoded(span), |bytes| Part::Literal(Literal::new(&bytes, span, syntax))));
        at += length;
        start = at;
    }
    source.verbatim(start..range.end, syntax, parts);
}

/// How much of what follows a backslash is an escape, and its bytes if they can be known.
fn escape(rest: &str, escapes: Escapes) -> Option<(usize, Option<Vec<u8>>)> {
    use Escapes::{Java, Lua, Python, PythonBytes, ShellBare, ShellQuoted};
    let first = rest.chars().next()?;
    let byte = |byte: u8| Some((1, Some(vec![byte])));
    let coded = |length: usize, code: Option<u32>| {
        let as_bytes = matches!(escapes, PythonBytes | Lua);
        Some((length, code.and_then(|code| if as_bytes { Some(vec![code as u8]) } else { character(code) })))
    };
    match (first, escapes) {
        (_, Escapes::None) => None,
        ('\n', Lua) => byte(b'\n'),
        ('\n', _) => Some((1, Some(Vec::new()))),
        ('\r', _) => Some((1 + usize::from(rest.starts_with("\r\n")), Some(Vec::new()))),
        ('$' | '`' | '"' | '\\', ShellQuoted) => byte(first as u8),
        (_, ShellQuoted) => None,
        (_, ShellBare) => Some((first.len_utf8(), Some(first.to_string().into_bytes()))),
        ('\\' | '\'' | '"', _) => byte(first as u8),
        ('n', _) => byte(b'\n'),
        ('t', _) => byte(b'\t'),
        ('r', _) => byte(b'\r'),
        ('b', _) => byte(8),
        ('f', _) => byte(12),
        ('s', Java) => byte(b' '),
        ('a', Python | PythonBytes | Lua) => byte(7),
        ('v', Python | PythonBytes | Lua) => byte(11),
        ('0'..='9', Lua) => {
            let (length, code) = number(rest, 10, 3);
            coded(length, code)
        }
        ('0'..='7', _) => {
            let (length, code) = number(rest, 8, if escapes == Java && first > '3' { 2 } else { 3 });
            coded(length, code)
        }
        ('x', Python | PythonBytes | Lua) | ('u' | 'U', Python) => {
            let wanted =
                [('x', 2), ('u', 4)].into_iter().find(|(letter, _)| *letter == first).map_or(8, |found| found.1);
            let (length, code) = number(&rest[1..], 16, wanted);
            coded(1 + length, code.filter(|_| length == wanted))
        }
        ('u', Java) => Some(utf16(rest)),
        ('N', Python) | ('u', Lua) => {
            let end = rest.find('}').map_or(1, |close| close + 1);
            let inside = rest.get(2..end - 1).unwrap_or_default();
            let character = if rest.starts_with('N') {
                // The library indexes before the start of a name that opens with a hyphen.
                Some(inside).filter(|name| !name.starts_with('-')).and_then(unicode_names2::character)
            } else {
                u32::from_str_radix(inside, 16).ok().and_then(char::from_u32)
            };
            Some((end, character.map(|c| c.to_string().into_bytes())))
        }
        _ => None,
    }
}

fn number(text: &str, radix: u32, most_digits: usize) -> (usize, Option<u32>) {
    let length = text.chars().take(most_digits).take_while(|c| c.is_digit(radix)).count();
    (length, u32::from_str_radix(&text[..length], radix).ok())
}

fn character(code: u32) -> Option<Vec<u8>> {
    char::from_u32(code).map(|c| c.to_string().into_bytes())
}

/// `uXXXX`, with the second half of a surrogate pair if one follows.
fn utf16(rest: &str) -> (usize, Option<Vec<u8>>) {
    let unit = |text: &str| {
        let digits = text.trim_start_matches('u');
        let (length, code) = number(digits, 16, 4);
        (text.len() - digits.len() + length, code.filter(|_| length == 4))
    };
    let (length, code) = unit(rest);
    if let (Some(high @ 0xD800..0xDC00), Some(next)) = (code, rest[length..].strip_prefix('\\'))
        && let (more, Some(low @ 0xDC00..0xE000)) = unit(next)
    {
        return (length + 1 + more, character(0x10000 + ((high - 0xD800) << 10) + (low - 0xDC00)));
    }
    (length, code.and_then(character))
}
