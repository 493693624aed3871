//! What the text of some code shows without parsing it.

use crate::base::has_word;
use crate::workspace::SourceFile;

/// The names that come before a `(`, or after `::`, with where each starts.
pub(super) fn called_names(text: &str) -> impl Iterator<Item = (usize, &str)> {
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

/// Whether a name that looks called is that of a function being declared, or of a generic type.
pub(super) fn is_declared(text: &str, at: usize, name: &str) -> bool {
    let before = text[..at].trim_end_matches(' ');
    let follows_keyword = ["new", "return", "await", "yield", "else", "in", "if", "and", "or", "not", "with", "->"]
        .iter()
        .any(|word| before.ends_with(word));
    let follows_type = before.len() < at && before.ends_with(|c: char| c.is_alphanumeric() || c == '>' || c == ']');
    !follows_keyword && (follows_type || text[at + name.len()..].starts_with('<'))
}

/// The name before the dot that precedes `at`, or that of the call which ends there.
pub(super) fn receiver_before(text: &str, at: usize) -> &str {
    let owner = text[..at].trim_end_matches(['.', ':']).trim_end().trim_end_matches("()");
    &owner[owner.trim_end_matches(|c: char| c.is_alphanumeric() || c == '_').len()..]
}

/// What lies between the parentheses that `rest` opens with, or the start of that if it is long.
pub(super) fn arguments_of(rest: &str) -> &str {
    const LONGEST: usize = 300;
    let (inside, mut depth) = (rest.strip_prefix('(').unwrap_or_default(), 1);
    let ends = |&(at, c): &(usize, char)| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        depth == 0 || at > LONGEST
    };
    inside.char_indices().find(ends).map_or(inside, |(end, _)| &inside[..end])
}

pub(super) fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// Each string that is one word with a literal brace, like a key with a tag or a piece of one: where its brace is,
/// and whether it looks like a flawed tag.
fn braced_words(code: &str) -> impl Iterator<Item = (usize, bool)> {
    const LONGEST_KEY: usize = 200;
    let (bytes, ends_word) = (code.as_bytes(), |byte: &u8| b" \n\"'/\\$[".contains(byte));
    memchr::memchr_iter(b'{', bytes).filter_map(move |at| {
        let start = at - bytes[..at].iter().rev().take(LONGEST_KEY).position(ends_word)? - 1;
        let quote = Some(bytes[start]).filter(|byte| b"\"'".contains(byte))?;
        let end =
            Some(at + bytes[at..].iter().take(LONGEST_KEY).position(ends_word)?).filter(|end| bytes[*end] == quote)?;
        let (word, rest, before, after) =
            (&code[start + 1..end], &code[at..end], &code[..start], code[end + 1..].trim_start());
        let is_joined = after.starts_with('+') || before.trim_end().ends_with('+') || before.ends_with("append(");
        if before.ends_with('f') || after.starts_with(".format") {
            let is_first = rest.starts_with("{{") && !code[..at].ends_with('{');
            return is_first
                .then(|| (at, word.contains(':') && (!rest.starts_with("{{{") || rest[3..].contains("{{"))));
        }
        let holds_constant = after.trim_start_matches(['+', ' ']).starts_with(char::is_uppercase);
        let is_named_so = || {
            before
                .rsplit('\n')
                .next()
                .is_some_and(|line| line.len() < LONGEST_KEY && has_word(line, &["key", "prefix", "tag"]))
        };
        let is_flawed = (word.contains('}') && !rest.starts_with("{%") || rest == "{" && holds_constant)
            && (word.contains(':') || is_named_so());
        (word.contains(':')
            || is_joined
            || word.len() > 2 && before.ends_with(['=', ' ']) && before.trim_end().ends_with('='))
        .then_some((at, is_flawed))
    })
}

/// Where a tag is spelled, or with `only_flawed`, one that a rule about key design is likely to report.
pub(super) fn tag_offsets(code: &str, only_flawed: bool) -> impl Iterator<Item = usize> {
    braced_words(code).filter(move |(_, is_flawed)| *is_flawed || !only_flawed).map(|(at, _)| at)
}

/// The names under which other code can reach what is written at `at`: its constant or field, a class that it is
/// passed to, and the function around it.
pub(super) fn holders_of(file: &SourceFile, at: usize) -> Vec<&str> {
    // A function that builds keys is short.
    const FARTHEST_HEADER: usize = 600;
    let line = file.line_up_to(at as u32);
    let target =
        line.split_once('=').map(|(target, _)| target.split(':').next().unwrap_or_default()).unwrap_or_default();
    let is_member = target.len() - target.trim_start().len() <= 4
        || target.contains('.')
        || !target.contains(char::is_lowercase)
        || target.contains("static ");
    let classes = called_names(line).map(|(_, name)| name).filter(|name| name.starts_with(char::is_uppercase));
    let recent = &file.text[file.text.floor_char_boundary(at.saturating_sub(FARTHEST_HEADER))..at];
    let function = called_names(recent)
        .filter(|(at, name)| recent[at + name.len()..].starts_with('(') && is_declared(recent, *at, name))
        .last();
    identifiers(target)
        .last()
        .filter(|_| is_member)
        .into_iter()
        .chain(classes)
        .chain(function.map(|(_, name)| name))
        .collect()
}
