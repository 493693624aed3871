//! What the text of some code shows without parsing it.

use crate::base::has_word;
use crate::workspace::SourceFile;

/// How far a list of arguments is read.
const LONGEST: usize = 300;
/// What is declared further in is a local variable, whose name means nothing to other files.
pub(super) const MEMBER_INDENT: usize = 4;
/// What stands for the type of a lambda's parameter, as it does for an inferred one.
const UNTYPED: &str = "var";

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

/// Whether the name at `at` may be what a statement assigns to, or declares as global.
pub(super) fn may_be_assigned(file: &SourceFile, at: usize, name: &str) -> bool {
    let (line, rest) = (file.line_up_to(at as u32).trim_start(), file.text[at + name.len()..].trim_start());
    let operator = rest.trim_start_matches(['+', '-', '*', '/', '%', '|', '&', '^', '<', '>']);
    let is_assigned = operator.starts_with('=') && !["==", "<=", ">="].iter().any(|test| rest.starts_with(test));
    let is_keyword = line.trim_end().ends_with(['(', ',']) && rest.starts_with('=') && !rest.starts_with("= ");
    let is_listed = rest.starts_with([',', ':', ')']) && rest.lines().next().is_some_and(|rest| rest.contains(" = "));
    is_assigned && !is_keyword && !is_declared(&file.text, at, name) || is_listed || line.starts_with("global ")
}

/// The name before the dot that precedes `at`, or that of the call which ends there.
pub(super) fn receiver_before(text: &str, at: usize) -> &str {
    let owner = text[..at].trim_end_matches(['.', ':']).trim_end().trim_end_matches("()");
    &owner[owner.trim_end_matches(|c: char| c.is_alphanumeric() || c == '_').len()..]
}

/// The name of the call whose arguments `at` is among, if it is near.
pub(super) fn callee_around(text: &str, at: usize) -> &str {
    let mut depth = 0;
    let opens = |byte: &u8| {
        depth += i32::from(*byte == b')') - i32::from(*byte == b'(');
        depth < 0
    };
    let back = text.as_bytes()[..at].iter().rev().take(LONGEST).position(opens);
    back.map_or("", |back| receiver_before(text, at - back - 1))
}

/// The type that `name` is declared with at `at`, without its package and arguments, where types come first.
pub(super) fn type_before<'t>(text: &'t str, at: usize, name: &str) -> Option<&'t str> {
    let after = text[at + name.len()..].trim_start();
    let before = text[..at].trim_end();
    let rest_of_list = after.trim_start_matches(|c: char| c.is_alphanumeric() || ", _".contains(c));
    if after.starts_with("->") || before.ends_with(['(', ',']) && rest_of_list.starts_with(") ->") {
        return Some(UNTYPED);
    }
    (after.starts_with(['=', ';', ',', ')', ':']) && !after.starts_with("==") && !before.ends_with("->"))
        .then_some(())?;
    if before.ends_with("[]") || before.ends_with("...") {
        return Some("[]");
    }
    let mut depth = 0;
    let is_outside = |byte: u8| {
        let was_inside = depth > 0;
        depth += i32::from(byte == b'>') - i32::from(byte == b'<');
        !was_inside && depth == 0
    };
    let arguments = before.bytes().rev().take(LONGEST).position(is_outside)?;
    (!before.ends_with(['.', ':', ')'])).then_some(())?;
    Some(receiver_before(text, before.len() - arguments))
        .filter(|ty| ty.starts_with(char::is_uppercase) || *ty == UNTYPED)
}

/// Too many where an argument has a comma of its own.
pub(super) fn positional_count(arguments: &str) -> usize {
    let is_positional = |piece: &&str| {
        let rest = piece.trim().trim_start_matches(|c: char| c.is_alphanumeric() || c == '_').trim_start();
        !piece.trim_matches([' ', '\t', '\r', '\n', ')']).is_empty()
            && (!rest.starts_with('=') || rest.starts_with("=="))
    };
    arguments.split(',').filter(is_positional).count()
}

/// How many arguments are in the parentheses that `rest` opens with, if nothing there can upset the count.
pub(super) fn argument_count(rest: &str) -> Option<usize> {
    let inside = rest.strip_prefix('(')?;
    let (mut depth, mut commas, mut in_string) = (0, 0, false);
    for (at, byte) in inside.bytes().enumerate() {
        match byte {
            b'\\' => return None,
            b'"' if inside[at..].starts_with("\"\"\"") => return None,
            b'"' => in_string = !in_string,
            _ if in_string => {}
            b'/' | b'\'' => return None,
            b'<' if depth == 0 => return None,
            b'(' | b'[' | b'{' => depth += 1,
            b')' if depth == 0 => return Some(if inside[..at].trim().is_empty() { 0 } else { commas + 1 }),
            b')' | b']' | b'}' => depth -= 1,
            b',' if depth == 0 => commas += 1,
            _ => {}
        }
        (at < LONGEST * 10).then_some(())?;
    }
    None
}

/// Whether the first argument is a function without parameters, as executors take and no client does.
pub(super) fn is_plain_task(arguments: &str) -> bool {
    ["() ->", "new Runnable("].iter().any(|start| arguments.trim_start().starts_with(start))
}

/// Whether the text is not plainly one argument. A bracket in a string or comment may have cut it short.
pub(super) fn may_be_several(arguments: &str) -> bool {
    positional_count(arguments) > 1
        || arguments.contains(['*', '#'])
        || arguments.len() >= LONGEST
        || arguments.matches(['"', '\'']).count() % 2 == 1
}

/// What lies between the parentheses that `rest` opens with, or the start of that if it is long. A method that is
/// only referred to may be passed anything.
pub(super) fn arguments_of(rest: &str) -> &str {
    let Some(inside) = rest.strip_prefix('(') else { return "*" };
    let mut depth = 1;
    let ends = |&(at, c): &(usize, char)| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        depth == 0 || at > LONGEST
    };
    inside.char_indices().find(ends).map_or(inside, |(end, _)| &inside[..end])
}

/// The command and the arguments of each call that a script makes, or nothing if one is not plain to see.
pub(super) fn script_calls(script: &str) -> Option<Vec<(String, Vec<&str>)>> {
    let changes_keys = |(at, _)| {
        let (before, rest): (&str, &str) = script.split_at(at);
        let after = rest.strip_prefix("KEYS[").and_then(|rest| Some(rest.split_once(']')?.1.trim_start()));
        !before.ends_with('#') && after.is_none_or(|after| after.starts_with('=') && !after.starts_with("=="))
    };
    let call = |(at, word): (usize, &str)| {
        let arguments = Some(arguments_of(&script[at + word.len()..])).filter(|text| text.len() < LONGEST)?;
        let mut words = arguments.split(',').map(str::trim);
        let command = words.next()?.strip_prefix(['\'', '"'])?.strip_suffix(['\'', '"'])?;
        command.bytes().all(|byte| byte.is_ascii_alphabetic()).then(|| (command.to_ascii_uppercase(), words.collect()))
    };
    (!script.match_indices("KEYS").any(changes_keys)).then(|| script.match_indices("call").map(call).collect())?
}

pub(super) fn is_declared_key(word: &str) -> bool {
    word.strip_prefix("KEYS[").and_then(|rest| rest.strip_suffix(']')).is_some_and(|index| index.parse::<u16>().is_ok())
}

/// The word to look a longer text up by, since few files will have it.
pub(super) fn longest_word(text: &str) -> &str {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').max_by_key(|word| word.len()).unwrap_or(text)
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
        let recent = &before[before.floor_char_boundary(start.saturating_sub(LONGEST_KEY))..];
        let line = recent.rsplit('\n').next().unwrap_or_default().trim_start();
        // A quoted word inside a comment or another string is no key.
        let is_quoted = line.matches(if quote == b'"' { '\'' } else { '"' }).count() % 2 == 1;
        (!is_quoted && !line.starts_with(['#', '/']) && !line.starts_with("* ")).then_some(())?;
        let is_joined = after.starts_with('+') || before.trim_end().ends_with('+') || before.ends_with("append(");
        if before.ends_with('f') || after.starts_with(".format") {
            let is_first = rest.starts_with("{{") && !code[..at].ends_with('{');
            return is_first
                .then(|| (at, word.contains(':') && (!rest.starts_with("{{{") || rest[3..].contains("{{"))));
        }
        let holds_constant = after.trim_start_matches(['+', ' ']).starts_with(char::is_uppercase);
        let is_named_so = || has_word(line, &["key", "prefix", "tag"]);
        let is_flawed = (rest.contains('}') && !rest.starts_with("{%") || rest == "{" && holds_constant)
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

/// Whether the name that `rest` follows, or a member of it, is a pattern whose braces are filled in.
pub(super) fn is_formatted(rest: &str) -> bool {
    let path = rest.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '.').next().unwrap_or_default();
    path.ends_with(".format")
}

/// The names under which other code can reach what is written at `at`: its constant or field, a class that it is
/// passed to, and the function around it.
pub(super) fn holders_of(file: &SourceFile, at: usize) -> Vec<&str> {
    // A function that builds keys is short.
    const FARTHEST_HEADER: usize = 600;
    let line = file.line_up_to(at as u32);
    let target =
        line.split_once('=').map(|(target, _)| target.split(':').next().unwrap_or_default()).unwrap_or_default();
    let is_member = target.len() - target.trim_start().len() <= MEMBER_INDENT
        || target.contains('.')
        || !target.contains(char::is_lowercase)
        || target.contains("static ");
    let classes = called_names(line).map(|(_, name)| name).filter(|name| name.starts_with(char::is_uppercase));
    let recent = &file.text[file.text.floor_char_boundary(at.saturating_sub(FARTHEST_HEADER))..at];
    let function = called_names(recent)
        .filter(|(at, name)| recent[at + name.len()..].starts_with('(') && is_declared(recent, *at, name))
        .last();
    if function.is_some_and(|(start, _)| recent[start..].matches("\"\"\"").count() % 2 == 1) {
        return Vec::new();
    }
    let builds_keys =
        |name: &&str| line.contains("return") || has_word(name, &["key", "keys", "tag", "prefix", "name", "namespace"]);
    identifiers(target)
        .last()
        .filter(|_| is_member)
        .into_iter()
        .chain(classes)
        .chain(function.map(|(_, name)| name).filter(builds_keys))
        .collect()
}

/// Whether one of these offsets, which are in order, is within the span.
pub(super) fn has_offset_in(offsets: &[usize], span: crate::base::Span) -> bool {
    offsets.get(offsets.partition_point(|at| *at < span.start as usize)).is_some_and(|at| *at < span.end as usize)
}

#[cfg(test)]
mod tests {
    #[test]
    fn arguments_are_counted_only_where_that_is_plain() {
        let calls = ["( )", "(a(b, c), \"),\", d -> { e, f; });", "(new A<B, C>())", "(a /* , */)", "(',')", "(a", ";"];
        assert_eq!(calls.map(super::argument_count), [Some(0), Some(3), None, None, None, None, None]);
    }
}
