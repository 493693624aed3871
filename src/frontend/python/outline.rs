//! One quick pass over Python text that finds function bodies, and smooths over what the grammar trips on.

use std::ops::Range;

use crate::frontend::abridge::Cut;
use crate::frontend::syntax::scratch;

/// The grammar's scanner aborts the process near 400 levels. CPython itself stops at 100.
const DEEPEST_INDENT: usize = 100;

pub(super) struct Outline {
    /// The functions that no other function encloses.
    pub(super) functions: Vec<Outlined>,
    /// The insides of docstrings and of decorators' parentheses, which nothing reads.
    unread: Vec<Range<usize>>,
}

pub(super) struct Outlined {
    pub(super) start: usize,
    /// What lies between its parentheses.
    params: Range<usize>,
    /// Whole lines.
    pub(super) body: Range<usize>,
}

/// A statement's text: from its first character to the start of the next line.
struct Line {
    indent: usize,
    range: Range<usize>,
    opens_block: bool,
    /// The inside of its first parentheses that no other bracket encloses.
    parentheses: Option<Range<usize>>,
}

pub(in crate::frontend) fn guard(text: &str) -> Result<(), String> {
    let mut levels = Vec::new();
    for line in text.lines() {
        let indent = line.bytes().take_while(u8::is_ascii_whitespace).count();
        if indent < line.len() {
            levels.truncate(levels.partition_point(|level| *level < indent));
            levels.push(indent);
        }
        if levels.len() > DEEPEST_INDENT {
            return Err(format!("indented deeper than the limit of {DEEPEST_INDENT} levels"));
        }
    }
    Ok(())
}

/// Text whose quotes or brackets do not balance is left as it is, for the grammar's error recovery.
pub(super) fn scan(source: &str) -> Outline {
    let (text, lines) = with_lines(source);
    let (mut functions, mut next) = (Vec::new(), 0);
    while let Some(line) = lines.get(next) {
        next += 1;
        let code = &text[line.range.clone()];
        if line.opens_block && (code.starts_with(b"def ") || code.starts_with(b"async def ")) {
            let body = lines[next..].iter().take_while(|inner| inner.indent > line.indent).count();
            next += body;
            if let Some(params) = line.parentheses.clone().filter(|_| body > 0) {
                functions.push(Outlined {
                    start: line.range.start,
                    params,
                    body: line.range.end..lines[next - 1].range.end,
                });
            }
        }
    }
    let docstring = |line: &Line| {
        let start = Some(line.range.start).filter(|start| text[*start..].starts_with(b"\"\"\""))?;
        let end = string_end(&text, start, 0)?;
        text[end..line.range.end].trim_ascii().is_empty().then_some(start + 3..end - 3)
    };
    let decorator = |line: &Line| line.parentheses.clone().filter(|_| text[line.range.start] == b'@');
    let unread = lines.iter().filter_map(|line| docstring(line).or_else(|| decorator(line))).collect();
    Outline { functions, unread }
}

/// The text with its comments, and the line ends between brackets, turned to spaces. The grammar is quadratic in
/// a run of comments, and ends a block at a continuation line that is indented less.
pub(super) fn parsable(source: &str) -> Vec<u8> {
    with_lines(source).0
}

/// Text that does not split into logical lines has none, and is left as it is.
fn with_lines(source: &str) -> (Vec<u8>, Vec<Line>) {
    let mut text = scratch(source);
    match logical_lines(&mut text) {
        Some(lines) => (text, lines),
        None => (scratch(source), Vec::new()),
    }
}

impl Outline {
    /// What is never read, and the parameters and bodies of `functions`.
    pub(super) fn cuts(&self) -> Vec<Cut> {
        let functions = self.functions.iter().flat_map(|function| [&function.params, &function.body]);
        let mut cuts: Vec<_> = functions.chain(&self.unread).map(|range| (range.clone(), "")).collect();
        cuts.sort_by_key(|(range, _)| range.start);
        cuts.dedup_by(|(inner, _), (outer, _)| inner.start < outer.end);
        cuts
    }
}

fn logical_lines(text: &mut [u8]) -> Option<Vec<Line>> {
    let (mut lines, mut at) = (Vec::new(), 0);
    while at < text.len() {
        let mut indent = 0;
        while let Some(byte @ (b' ' | b'\t' | b'\x0c')) = text.get(at) {
            indent += if *byte == b'\t' { 8 } else { 1 };
            at += 1;
        }
        let (start, mut depth, mut last) = (at, 0usize, None);
        let (mut opened, mut parentheses) = (at, None);
        while let Some(&byte) = text.get(at) {
            at += 1;
            match byte {
                b'\n' if depth == 0 => break,
                b'\n' => text[at - 1] = b' ',
                b' ' | b'\t' | b'\r' => {}
                b'#' => {
                    let end = memchr::memchr(b'\n', &text[at..]).map_or(text.len(), |length| at + length);
                    text[at - 1..end].fill(b' ');
                    at = end;
                }
                b'\\' => at += if text[at..].starts_with(b"\r\n") { 2 } else { 1 },
                _ => {
                    match byte {
                        b'"' | b'\'' => at = string_end(text, at - 1, 0)?,
                        b'(' if depth == 0 => (opened, depth) = (at, 1),
                        b')' if depth == 1 => (parentheses, depth) = (parentheses.or(Some(opened..at - 1)), 0),
                        b'(' | b'[' | b'{' => depth += 1,
                        b')' | b']' | b'}' => depth = depth.checked_sub(1)?,
                        _ => {}
                    }
                    last = Some(byte);
                }
            }
        }
        if depth > 0 {
            return None;
        }
        at = at.min(text.len());
        lines.extend(last.map(|last| Line { indent, range: start..at, opens_block: last == b':', parentheses }));
    }
    Some(lines)
}

/// The offset after the string whose opening quote is at `start`.
fn string_end(text: &[u8], start: usize, nesting: usize) -> Option<usize> {
    const DEEPEST_F_STRING: usize = 8;
    let triple = [text[start]; 3];
    let quote = &triple[..if text[start..].starts_with(&triple) { 3 } else { 1 }];
    let prefix = text[..start].iter().rev().take(3).take_while(|byte| byte.is_ascii_alphabetic());
    let interpolates = prefix.clone().count() < 3
        && prefix.clone().all(|byte| b"fFtTrR".contains(byte))
        && prefix.clone().any(|byte| b"fFtT".contains(byte));
    let (mut at, mut fields) = (start + quote.len(), 0usize);
    loop {
        match *text.get(at)? {
            b'\\' if !matches!(text.get(at + 1), Some(b'{' | b'}')) => {
                at += 1 + usize::from(text[at + 1..].starts_with(b"\r\n"))
            }
            b'"' | b'\'' if fields > 0 && nesting < DEEPEST_F_STRING => at = string_end(text, at, nesting + 1)? - 1,
            b'"' | b'\'' if text[at..].starts_with(quote) => return Some(at + quote.len()),
            b'{' if interpolates && fields == 0 && text.get(at + 1) == Some(&b'{') => at += 1,
            b'{' if interpolates => fields += 1,
            b'}' => fields = fields.saturating_sub(1),
            b'\n' if quote.len() == 1 && fields == 0 => return None,
            _ => {}
        }
        at += 1;
    }
}
