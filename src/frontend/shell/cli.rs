//! Command lines, and those of `redis-cli` above all, as calls on the client of `tables/shell/redis-cli.toml`.

use std::ops::Range;

use tree_sitter::Node;

use super::Lowerer;
use crate::frontend::syntax::{child_of_kind, children, fields};
use crate::ir::{Arg, Expr, ExprKind, Operator, Passing, Stmt, Target};

const OPTIONS_WITH_A_VALUE: &[&str] = &[
    "-h",
    "-p",
    "-s",
    "-a",
    "-u",
    "-r",
    "-i",
    "-n",
    "-d",
    "-D",
    "-t",
    "-X",
    "--user",
    "--pass",
    "--sni",
    "--cacert",
    "--cacertdir",
    "--cert",
    "--key",
    "--tls-ciphers",
    "--tls-ciphersuites",
    "--eval",
    "--pattern",
    "--count",
    "--rdb",
    "--pipe-timeout",
    "--show-pushes",
    "--name",
];
/// Commands that mention a program without running it.
const TALKERS: &[&str] =
    &["echo", "printf", "which", "type", "hash", "grep", "pgrep", "pkill", "cp", "ln", "mv", "chmod"];
/// Commands that pass some of their input's lines on.
const FILTERS: &[&str] = &["sort", "uniq", "head", "tail", "grep", "tee", "cat"];
const CLIENT: &str = "(client)";

/// What a command's standard input may be.
pub(super) struct Input<'n> {
    /// The command with its redirections.
    pub(super) stage: Node<'n>,
    pub(super) previous: Option<Node<'n>>,
    pub(super) piped: Option<Expr>,
}

pub(super) fn is_client(word: &str) -> bool {
    let word = word.trim_end_matches(['"', '\'', '}', ')']);
    word.ends_with("redis-cli") || word.ends_with("valkey-cli")
}

impl Lowerer<'_> {
    pub(super) fn command(&mut self, node: Node<'_>, input: Input<'_>) -> Expr {
        let (span, name) = (self.source.span(node), self.source.field_text(node, "name"));
        let words: Vec<_> = fields(node, "name").into_iter().chain(fields(node, "argument")).collect();
        let runs_client = |word: &Node<'_>| {
            let text = self.source.text(*word);
            is_client(text)
                || text.contains('$')
                    && self.aliases.contains_key(text.trim_matches(|c: char| !c.is_alphanumeric() && c != '_'))
        };
        match (words.iter().position(runs_client).filter(|_| !TALKERS.contains(&name)), input) {
            (Some(client), input) => self.client_call(node, &words[..client], &words[client + 1..], input),
            (None, Input { piped: Some(piped), .. }) if FILTERS.contains(&name) => piped,
            (None, Input { piped, .. }) => {
                let args = words.iter().skip(1).map(|word| self.argument(*word)).chain(piped.map(Expr::positional));
                Expr::name(name, span).call(args.collect(), span)
            }
        }
    }

    fn client_call(&mut self, node: Node<'_>, before: &[Node<'_>], mut words: &[Node<'_>], input: Input<'_>) -> Expr {
        let span = self.source.span(node);
        let mut options = Vec::new();
        while let [word, rest @ ..] = words {
            let text = self.source.text(*word);
            // A variable before the command's name holds more options.
            let holds_options = text.contains('$') && rest.iter().any(|later| !self.source.text(*later).contains('$'));
            if !text.starts_with('-') && !holds_options {
                break;
            }
            let value = rest.first().filter(|_| OPTIONS_WITH_A_VALUE.contains(&text));
            options.push((text, value.copied()));
            words = &rest[usize::from(value.is_some())..];
        }
        let option = |name: &str| options.iter().find(|(text, _)| *text == name).map(|(_, value)| *value);
        let database = option("-n").or(option("-u")).flatten().map(|value| self.word(value).positional());
        let connect = ExprKind::Import("cli.connect".into()).at(span).call(database.into_iter().collect(), span);
        let mut statements = vec![Stmt::Assign(Target::Local(CLIENT.into()), connect)];
        let call = |method: &str, args, span| Expr::name(CLIENT, span).attr(method, span).call(args, span);
        let result = if option("--cluster").is_some() {
            ExprKind::Undecided.at(span)
        } else if option("--scan").is_some() {
            let pattern =
                option("--pattern").flatten().map_or(self.source.constant("*", node), |pattern| self.word(pattern));
            call("scan", vec![pattern.positional()], span)
        } else if let Some(script) = option("--eval").flatten() {
            let mut halves = words.splitn(2, |word| self.source.text(*word) == ",").collect::<Vec<_>>().into_iter();
            let mut args = vec![self.word(script).positional()];
            for _ in ["keys", "arguments"] {
                let list = halves.next().unwrap_or_default().iter().map(|word| self.argument(*word)).collect();
                args.push(ExprKind::List(list).at(span).positional());
            }
            call("eval", args, span)
        } else if words.is_empty() {
            for (line, words) in self.typed_lines(node, &input) {
                statements.push(Stmt::Expr(call("send", words, self.source.range(line))));
            }
            ExprKind::Undecided.at(span)
        } else {
            let mut args: Vec<_> = words.iter().map(|word| self.argument(*word)).collect();
            self.add_piped_arguments(before, input.piped, &mut args, &mut statements);
            call("send", args, span)
        };
        ExprKind::Block(statements, Box::new(result)).at(span)
    }

    /// `xargs` appends its input to the command, unless it is told to take one line at a time.
    fn add_piped_arguments(
        &self,
        before: &[Node<'_>],
        piped: Option<Expr>,
        args: &mut Vec<Arg>,
        statements: &mut Vec<Stmt>,
    ) {
        let Some(piped) = piped else { return };
        let launcher = before.iter().map(|word| self.source.text(*word)).collect::<Vec<_>>().join(" ") + " ";
        let one_at_a_time =
            ["-n1 ", "-n 1 ", "-L1 ", "-L 1 ", "--max-args=1 "].iter().any(|option| launcher.contains(option));
        if !launcher.starts_with("xargs") || launcher.contains(" -I") || launcher.contains(" -i") {
            if launcher.starts_with("xargs") {
                // The placeholder stands for one line, and may look like a tag.
                args.iter_mut().skip(1).for_each(|arg| arg.value.kind = ExprKind::Undecided);
            }
            statements.push(Stmt::Expr(piped));
        } else if one_at_a_time {
            let span = piped.span;
            args.push(ExprKind::Op(Operator::Index, vec![piped, ExprKind::Int(0).at(span)]).at(span).positional());
        } else {
            args.push(piped.passed(Passing::Spread));
        }
    }

    /// The commands in a here-document, a here-string or a piped `echo`.
    fn typed_lines(&mut self, command: Node<'_>, input: &Input<'_>) -> Vec<(Range<usize>, Vec<Arg>)> {
        let redirect =
            |kind| [input.stage, command].into_iter().chain(input.previous).find_map(|node| child_of_kind(node, kind));
        let echo = input.previous.filter(|stage| matches!(self.source.field_text(*stage, "name"), "echo" | "printf"));
        let document = redirect("heredoc_redirect").and_then(|redirect| child_of_kind(redirect, "heredoc_body"));
        let string = redirect("herestring_redirect").or(echo).and_then(|owner| children(owner).pop());
        let (owner, range) = match (document, string.filter(|string| string.kind().ends_with("string"))) {
            (Some(body), _) => (body, body.byte_range()),
            (_, Some(string)) => (string, string.start_byte() + 1..string.end_byte().saturating_sub(1)),
            _ => return Vec::new(),
        };
        let (all, mut lines) = (self.source.text, Vec::new());
        let offset = |piece: &str| piece.as_ptr() as usize - all.as_ptr() as usize;
        for line in all.get(range).unwrap_or_default().lines().flat_map(|line| line.split("\\n")).map(str::trim) {
            let words = quoted_words(line).into_iter().map(|word| {
                let range = offset(word)..offset(word) + word.len();
                self.with_expansions(owner, range.clone()).at(self.source.range(range)).positional()
            });
            let words: Vec<_> = words.collect();
            lines.extend((!words.is_empty()).then(|| (offset(line)..offset(line) + line.len(), words)));
        }
        lines
    }
}

/// Splits a line as `redis-cli` does.
fn quoted_words(mut line: &str) -> Vec<&str> {
    let mut words = Vec::new();
    while let Some(first) = line.chars().next() {
        let quoted = matches!(first, '"' | '\'').then(|| line[1..].split_once(first)).flatten();
        let (word, rest) = quoted.or(line.split_once(char::is_whitespace)).unwrap_or((line, ""));
        words.push(word);
        line = rest.trim_start();
    }
    words
}
