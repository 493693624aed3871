//! The heads of plain methods, read without the parser. Most of a large class is methods that nothing will call.

use crate::ir::{Function, Role, Type};

const MODIFIERS: &[&str] =
    &["abstract", "default", "final", "native", "private", "protected", "public", "static", "strictfp", "synchronized"];
const DEEPEST_TYPE: usize = 8;

/// From the text before a method's parameters. Nothing for one with an annotation or anything else unusual.
pub(super) fn method(head: &str) -> Option<Function> {
    let (mut reader, mut is_static) = (Reader(head), false);
    while let Some(modifier) = MODIFIERS.iter().find(|modifier| reader.keyword(modifier)) {
        is_static |= *modifier == "static";
    }
    if reader.symbol("<") {
        reader.0 = reader.0.split_once('>').filter(|(variables, _)| !variables.contains(['<', '@', '/']))?.1;
    }
    let first = reader.ty(0)?;
    if reader.0.trim().is_empty() {
        return Some(Function { name: first.name, role: Role::Constructor, ..Function::default() });
    }
    let (name, role) = (reader.name()?.into(), if is_static { Role::Plain } else { Role::Method });
    reader.0.trim().is_empty().then(|| Function { name, role, returns: Some(first), ..Function::default() })
}

struct Reader<'t>(&'t str);

impl<'t> Reader<'t> {
    fn symbol(&mut self, symbol: &str) -> bool {
        self.0.trim_start().strip_prefix(symbol).map(|rest| self.0 = rest).is_some()
    }

    fn keyword(&mut self, word: &str) -> bool {
        let rest = self.0.trim_start().strip_prefix(word).filter(|rest| rest.starts_with(char::is_whitespace));
        rest.map(|rest| self.0 = rest).is_some()
    }

    fn name(&mut self) -> Option<&'t str> {
        let text = self.0.trim_start();
        let length = text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || b"_.$".contains(byte)).count();
        self.0 = &text[length..];
        (length > 0).then(|| &text[..length])
    }

    fn ty(&mut self, depth: usize) -> Option<Type> {
        (depth < DEEPEST_TYPE).then_some(())?;
        if self.symbol("?") && !self.keyword("extends") && !self.keyword("super") {
            return Some(Type::default());
        }
        let mut ty = Type::new(self.name()?, Vec::new());
        if self.symbol("<") {
            while ty.args.is_empty() || self.symbol(",") {
                ty.args.push(self.ty(depth + 1)?);
            }
            self.symbol(">").then_some(())?;
        }
        if ty.name == "byte" && self.symbol("[]") {
            ty.name = "bytes".into();
        }
        Some(if self.symbol("[]") { Type::new(Type::ARRAY, vec![ty]) } else { ty })
    }
}

#[cfg(test)]
mod tests {
    use super::super::lower;
    use crate::base::FileId;
    use crate::frontend::syntax::Source;

    #[test]
    fn a_head_reads_as_the_parser_reads_it() {
        for (head, is_plain) in [
            ("public A", true),
            ("static <T, U extends V> a.Map<T, List<? extends byte[]>> staticName", true),
            ("default\tvoid\nb ", true),
            ("byte[][] b", true),
            ("private final Set<?>[] b", true),
            ("<T extends A<T>> T b", false),
            ("@C int b", false),
            ("int /* c */ b", false),
            ("int[][] b", false),
            ("int é", false),
        ] {
            let text = format!("class A {{ {head}() {{}} }}");
            let module = lower(&Source::new(FileId(0), &text, false)).unwrap();
            let described =
                |method: &super::Function| format!("{} {:?} {:?}", method.name, method.role, method.returns);
            let parsed = described(&module.classes()[0][0].methods[0]);
            assert_eq!(super::method(head).as_ref().map(described), is_plain.then_some(parsed), "{head}");
        }
    }
}
