//! One quick pass over Java text that finds its comments and imports, and the parameters and body of each method.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::signatures;
use crate::base::{FileId, Span};
use crate::frontend::abridge::Cut;
use crate::ir::Function;

#[derive(Default)]
pub(super) struct Outline {
    /// In order.
    pub(super) cuts: Vec<Cut>,
    pub(super) deferred: Vec<Deferred>,
    /// The paths of the imports that were cut, each with its `.*` if it has one.
    pub(super) imports: Vec<Range<usize>>,
    /// The methods that were cut whole, by where the body of their class opens.
    pub(super) lifted: FxHashMap<usize, Vec<Function>>,
}

/// A method whose head is left to the parser.
pub(super) struct Deferred {
    /// Where its parameters open.
    pub(super) opening: usize,
    pub(super) arity: Option<usize>,
}

/// What a declaration has shown of itself so far.
#[derive(Default)]
struct Header {
    start: Option<usize>,
    opens_class: bool,
    /// A field with a value, an enum or a record, which is read whole.
    is_kept: bool,
    /// With their parentheses.
    params: Option<Range<usize>>,
}

struct Scanner<'t> {
    text: &'t [u8],
    at: usize,
    outline: Outline,
}

/// Nothing where quotes or brackets do not balance, which is left to the grammar's error recovery.
/// Plain methods are lifted out as functions of `file`, if one is given.
pub(super) fn scan(text: &str, file: Option<FileId>) -> Option<Outline> {
    let mut scanner = Scanner { text: text.as_bytes(), at: 0, outline: Outline::default() };
    let (mut header, mut classes, mut in_annotation) = (Header::default(), Vec::new(), false);
    while let Some(byte) = scanner.next_in_code()? {
        let start = scanner.at - 1;
        let follows_annotation = std::mem::take(&mut in_annotation);
        let is_method = !classes.is_empty() && !header.is_kept && !header.opens_class;
        let head_start = *header.start.get_or_insert(start);
        match byte {
            b'@' => {
                match scanner.word() {
                    b"interface" => header.opens_class = true,
                    b"Override" if scanner.is_before_name() => {
                        scanner.outline.cuts.push((start..scanner.at, " "));
                        header.start.take_if(|first| *first == start);
                    }
                    _ => {}
                }
                in_annotation = true;
            }
            b'(' => {
                scanner.skip_group(b'(', b')')?;
                if !follows_annotation {
                    header.params.get_or_insert(start..scanner.at);
                }
            }
            b'{' if header.opens_class && !header.is_kept => {
                header = Header::default();
                classes.push(start);
            }
            b'{' | b';' => {
                if byte == b'{' {
                    scanner.skip_group(b'{', b'}')?;
                }
                if let Some(params) = header.params.take().filter(|_| is_method) {
                    let is_plain = |_: &FileId| is_plain_tail(&text[params.end..start]);
                    let head = || signatures::method(&text[head_start..params.start]);
                    match file.filter(is_plain).and_then(|file| Some((file, head()?, *classes.last()?))) {
                        Some((file, method, class)) => {
                            let arity = arity(&scanner.text[params.start + 1..params.end - 1]);
                            scanner.lift(
                                class,
                                Function { span: Span::new(file, head_start..scanner.at), arity, ..method },
                            );
                        }
                        None => scanner.defer(params, (byte == b'{').then_some(start..scanner.at)),
                    }
                }
                // A field's value may go on after a brace.
                header = Header { is_kept: byte == b'{' && header.is_kept && !header.opens_class, ..Header::default() };
            }
            b'}' => {
                classes.pop()?;
                header.start = None;
            }
            b'=' => header.is_kept = true,
            _ if byte.is_ascii_alphabetic() && !header.is_kept => {
                scanner.at = start;
                match scanner.word() {
                    b"import" if classes.is_empty() => scanner.cut_import(start),
                    b"class" | b"interface" => header.opens_class = true,
                    b"enum" | b"record" if scanner.is_before_name() => {
                        (header.opens_class, header.is_kept) = (true, true)
                    }
                    _ => {}
                }
            }
            _ => {}
        }
    }
    classes.is_empty().then_some(scanner.outline)
}

impl<'t> Scanner<'t> {
    /// The next byte outside spaces, comments and literals. The outer `None` is for one that never ends.
    fn next_in_code(&mut self) -> Option<Option<u8>> {
        while let Some(&byte) = self.text.get(self.at) {
            let (start, rest) = (self.at, &self.text[self.at + 1..]);
            self.at += 1;
            match (byte, rest.first()) {
                (b' ' | b'\t' | b'\r' | b'\n', _) => {}
                (b'/', Some(b'/')) => self.cut_comment(start, memchr::memchr(b'\n', rest).unwrap_or(rest.len())),
                (b'/', Some(b'*')) => self.cut_comment(start, memchr::memmem::find(&rest[1..], b"*/")? + 3),
                (b'"' | b'\'', _) => self.skip_literal(start)?,
                _ => return Some(Some(byte)),
            }
        }
        Some(None)
    }

    fn cut_comment(&mut self, start: usize, rest: usize) {
        self.at += rest;
        self.outline.cuts.push((start..self.at, " "));
    }

    /// One that is written in any but the usual way is left to the parser.
    fn cut_import(&mut self, start: usize) {
        let after_keyword = self.at;
        self.at += if self.text[self.at..].starts_with(b" static ") { " static ".len() } else { 1 };
        if self.text.get(self.at - 1) == Some(&b' ') {
            let from = self.at;
            let is_wildcard = self.word().ends_with(b".") && self.text[self.at..].starts_with(b"*");
            let end = self.at + usize::from(is_wildcard);
            if end > from && self.text.get(end) == Some(&b';') {
                self.at = end + 1;
                self.outline.imports.push(from..end);
                return self.outline.cuts.push((start..self.at, " "));
            }
        }
        self.at = after_keyword;
    }

    fn skip_literal(&mut self, start: usize) -> Option<()> {
        let length = if self.text[start..].starts_with(b"\"\"\"") { 3 } else { 1 };
        let quote = &self.text[start..start + length];
        self.at = start + length;
        loop {
            self.at += memchr::memchr3(quote[0], b'\\', b'\n', self.text.get(self.at..)?)?;
            match self.text[self.at] {
                b'\\' => self.at += 2,
                b'\n' if length == 1 => return None,
                _ if self.text[self.at..].starts_with(quote) => break,
                _ => self.at += 1,
            }
        }
        self.at += length;
        Some(())
    }

    fn skip_group(&mut self, open: u8, close: u8) -> Option<()> {
        let mut depth = 1;
        while depth > 0 {
            let byte = self.next_in_code()??;
            depth += i32::from(byte == open) - i32::from(byte == close);
        }
        Some(())
    }

    /// A name, with its package if it has one.
    fn word(&mut self) -> &'t [u8] {
        let rest = &self.text[self.at..];
        let length = rest.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"_.$".contains(byte)).count();
        self.at += length;
        &rest[..length]
    }

    fn is_before_name(&self) -> bool {
        self.text[self.at..].trim_ascii_start().first().is_some_and(|next| next.is_ascii_alphabetic() || *next > 127)
    }

    fn lift(&mut self, class: usize, method: Function) {
        let (cuts, whole) = (&mut self.outline.cuts, method.span.range());
        cuts.truncate(cuts.partition_point(|(range, _)| range.start < whole.start));
        cuts.push((whole, " "));
        self.outline.lifted.entry(class).or_default().push(method);
    }

    fn defer(&mut self, params: Range<usize>, body: Option<Range<usize>>) {
        let cuts = &mut self.outline.cuts;
        cuts.truncate(cuts.partition_point(|(range, _)| range.start < params.start));
        cuts.push((params.start + 1..params.end - 1, ""));
        cuts.extend(body.map(|body| (body.start + 1..body.end - 1, "")));
        let arity = arity(&self.text[params.start + 1..params.end - 1]);
        self.outline.deferred.push(Deferred { opening: params.start, arity });
    }
}

/// Whether nothing but a `throws` clause is between a method's parameters and its body.
fn is_plain_tail(tail: &str) -> bool {
    tail.trim().is_empty() || tail.trim_start().starts_with("throws ") && !tail.contains(['(', '/', '"'])
}

/// Nothing for varargs, or where an annotation, a comment or a `this` may upset the count.
fn arity(params: &[u8]) -> Option<usize> {
    let (params, mut depth, mut count) = (params.trim_ascii(), 0, 1);
    for (at, byte) in params.iter().enumerate() {
        match byte {
            b'<' => depth += 1,
            b'>' => depth -= 1,
            b',' if depth == 0 => count += 1,
            b'(' | b'/' => return None,
            b'.' | b't' if params[at..].starts_with(b"...") || params[at..].starts_with(b"this") => return None,
            _ => {}
        }
    }
    Some(if params.is_empty() { 0 } else { count })
}

#[cfg(test)]
mod tests {
    use crate::frontend::abridge::Abridged;

    fn outlined(text: &str) -> Option<String> {
        super::scan(text, None).map(|outline| Abridged::new(text, 0, outline.cuts).text)
    }

    #[test]
    fn parameters_are_counted_only_where_that_is_plain() {
        let counts = [" ", "a.B c", "Map<K, V> a, @B int[] c", "int a, B... c", "@A(b = 1, c = 2) int d", "A this"];
        let expected = [Some(0), Some(1), Some(2), None, None, None];
        assert_eq!(counts.map(|params| super::arity(params.as_bytes())), expected);
    }

    #[test]
    fn plain_methods_are_lifted_out_of_their_own_class() {
        let text = "class A { class B { int c(); } @Override A(int d) throws E { f(); } @G void h() { } }";
        let outline = super::scan(text, Some(crate::base::FileId(0))).unwrap();
        let lifted =
            |class: usize| outline.lifted[&class].iter().map(|own| &text[own.span.range()]).collect::<Vec<_>>();
        assert_eq!([lifted(8), lifted(18)], [["A(int d) throws E { f(); }"], ["int c();"]]);
        assert_eq!(Abridged::new(text, 0, outline.cuts).text, "class A { class B {   }     @G void h() {} }");
    }

    #[test]
    fn only_the_methods_of_classes_are_cut() {
        for (text, short) in [
            ("class A { /* } */ @B(c) void d(int e) { f('}', \"{\"); } }", "class A {   @B(c) void d() {} }"),
            ("interface A { int b(int c); int record(int d) { e(); } }", "interface A { int b(); int record() {} }"),
            (
                "class A { enum B { C(1) { } } class D { D(int e) { f(); } } }",
                "class A { enum B { C(1) { } } class D { D() {} } }",
            ),
            (
                "class A { B c = new B(d) { }.e(f); static { g(h); } }",
                "class A { B c = new B(d) { }.e(f); static { g(h); } }",
            ),
            (
                "import a.B; import static c.*; import d . E; class F { @Override void g() {} }",
                "    import d . E; class F {   void g() {} }",
            ),
            ("void a(int b) { c(d); } e(f);", "void a(int b) { c(d); } e(f);"),
        ] {
            assert_eq!(outlined(text).as_deref(), Some(short));
        }
        assert_eq!(outlined("class A { void b() { \"c }\n }"), None);
    }
}
