use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::base::Span;

/// `<a>` is a text input, `<#>` a number, `<!>` a reply, `<?>` unknown. `<i>` and `<!>` vary.
fn key(text: &str) -> Key {
    let mut key = Key::default();
    let parts = text.split(['<', '>']).enumerate().map(|(index, piece)| {
        if index % 2 == 0 {
            return Part::Literal(Literal::new(piece.as_bytes(), Span::default(), Syntax::Plain));
        }
        let id = u32::from(piece.as_bytes()[0]);
        if matches!(piece, "i" | "!") {
            key.varying.push(id);
        }
        let source = match piece {
            "?" => return Part::Unknown(id),
            "#" => Source::Number,
            "!" => Source::Reply,
            _ => Source::Input,
        };
        Part::Hole(Arc::new(Hole { id, name: piece.into(), source, shape: piece.len() as u64, default: None }), None)
    });
    Key { template: parts.collect(), ..key }
}

fn class(keys: &[Key], unit: Unit) -> &'static str {
    match judge(keys, unit).verdict {
        Verdict::Same { .. } => "same",
        Verdict::Unproven(_) => "unproven",
        Verdict::Possible(_) => "warning",
        Verdict::Cross(_) => "error",
    }
}

#[test]
fn slots_equal_the_servers() {
    for (key, expected) in [("123456789", 12739), ("", 0), ("foo", 12182), ("{b}x", 3300), ("k10322", 16383)] {
        assert_eq!(slot(key.as_bytes()), expected, "{key}");
    }
    for (key, hashed) in [("foo{}{bar}", "foo{}{bar}"), ("foo{{bar}}", "{bar"), ("a}{b}{c}", "b"), ("{a", "{a")] {
        assert_eq!(hashed_part(key.as_bytes()), hashed.as_bytes());
    }
}

#[test]
fn the_verdict_table() {
    for (keys, expected) in [
        ("u:<a>", "same"),
        ("u:{<a>}:x u:{<a>}:y", "same"),
        ("<p>a:{<a>} <p>b:{<a>}", "same"),
        ("<k> {<k>}:x", "same"),
        ("<?>{<a>}:x <?>{<a>}:y", "same"),
        ("u:{<a>}:<i>", "same"),
        ("u:<?>:x u:<?>:y", "unproven"),
        ("<?>x{<a>} y{<a>}", "unproven"),
        ("<a> <b>", "unproven"),
        ("<i>", "unproven"),
        ("<p>:a <p>:b", "warning"),
        ("a:{<a>} b:{<b>}", "warning"),
        ("<!>", "warning"),
        ("<k> lock:<k>", "warning"),
        ("{a} {b}", "error"),
        ("{a:<x>} {a-<x>}", "error"),
        ("acct:{<a>} acct:{<b>}", "error"),
        ("u:<a>:x u:<a>:y", "error"),
        ("lock:<a> <#>", "error"),
        ("u:{<a>} total", "error"),
        ("month:<i>", "error"),
        ("u:{<i>}", "error"),
        ("<a> <b> x y", "error"),
    ] {
        assert_eq!(class(&keys.split(' ').map(key).collect::<Vec<_>>(), Unit::Command), expected, "{keys}");
    }
}

#[test]
fn a_transaction_may_name_one_key_in_two_ways() {
    assert_eq!(class(&[key("job:<a>"), key("job:<job.id>")], Unit::Transaction), "warning");
    assert_eq!(class(&[key("job:<a>"), key("job:<b>")], Unit::Transaction), "error");
    assert_eq!(class(&[key("<i>")], Unit::Transaction), "warning");
}

#[test]
fn an_error_needs_every_branch_to_fail() {
    let when = |text, way| Key { guard: vec![(1, way)], ..key(text) };
    assert_eq!(class(&[key("{a}1"), when("{a}2", true), when("b", false)], Unit::Command), "warning");
    assert_eq!(class(&[key("{a}1"), when("c", true), when("b", false)], Unit::Command), "error");
    assert_eq!(class(&[key("a"), when("b", true)], Unit::Command), "error");
    assert_eq!(class(&[when("a", true), when("b", false)], Unit::Command), "same");
}

const TEMPLATE: &str = "(a|b|:|\\{|\\}|<x>|<y>|<#>){0,7}";

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), cases: 2000, failure_persistence: None, ..Config::default() })]

    #[test]
    fn verdicts_agree_with_concrete_keys(a in TEMPLATE, b in TEMPLATE, salt in 0..1000usize) {
        let keys = [key(&a), key(&b)];
        let judgement = judge(&keys, Unit::Command);
        if judgement.verdict.is_same() {
            let [a, b] = keys.map(|key| slot(&sample(&key.template, &mut |id| salt + id as usize)));
            prop_assert_eq!(a, b);
        } else if judgement.verdict.is_cross() {
            prop_assert_ne!(slot(&judgement.witness[0]), slot(&judgement.witness[1]));
        }
    }

    #[test]
    fn the_order_of_keys_changes_nothing(a in TEMPLATE, b in TEMPLATE) {
        prop_assert_eq!(class(&[key(&a), key(&b)], Unit::Command), class(&[key(&b), key(&a)], Unit::Command));
    }

    #[test]
    fn a_tag_alone_decides_the_slot(before in "[a-z}]*", tag in "[a-z{é]+", after in ".*") {
        let whole = crc16::State::<crc16::XMODEM>::calculate(tag.as_bytes()) % SLOTS;
        prop_assert_eq!(slot(format!("{before}{{{tag}}}{after}").as_bytes()), whole);
    }
}
