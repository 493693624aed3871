//! Seeded mutation of what slotlint parses. `SLOTLINT_FUZZ_SECONDS` makes each test go on for that long.

use std::time::{Duration, Instant};

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};

use super::{fixtures, load, with_job};
use crate::base::contain;
use crate::gate::{Baseline, Directive};
use crate::ir::format::{self, Dialect};
use crate::plan::Plan;
use crate::workspace::Workspace;

const PIECES: &[&str] = &[
    "{",
    "}",
    "{{",
    "}}",
    "{0}",
    "%",
    "%s",
    "%(",
    "%1$",
    "$",
    "${",
    "$(",
    "`",
    "'",
    "\"",
    "\"\"\"",
    "\\",
    "\\u",
    "\\x",
    "\\N{",
    "\\0",
    "(",
    ")",
    "[",
    "]",
    "*",
    "**",
    ",",
    ".",
    ":",
    "::",
    "=",
    "+",
    "#",
    "//",
    "--",
    "<",
    ">",
    "|",
    "\n",
    "\r\n",
    "\t",
    " ",
    "é",
    "\u{fffd}",
    "\u{1f511}",
    "\0",
    "0",
    "-1",
    "99999999999999999999",
    "self",
    "this",
    "super",
    "f\"",
    "b\"",
    "KEYS",
];

fn fuzz(quick_rounds: usize, mut round: impl FnMut(&mut TestRng)) {
    let time =
        Duration::from_secs(std::env::var("SLOTLINT_FUZZ_SECONDS").map_or(0, |seconds| seconds.parse().unwrap()));
    let (mut rng, start, mut rounds) = (TestRng::from_seed(RngAlgorithm::ChaCha, &[7; 32]), Instant::now(), 0);
    while rounds < quick_rounds || start.elapsed() < time {
        round(&mut rng);
        rounds += 1;
    }
}

fn pick<'a, T>(rng: &mut TestRng, items: &'a [T]) -> &'a T {
    &items[rng.random_range(0..items.len())]
}

fn mutated(rng: &mut TestRng, text: &str) -> String {
    let mut text = text.to_owned();
    for _ in 0..rng.random_range(1..6) {
        let mut stretch = || {
            let start = text.floor_char_boundary(rng.random_range(0..=text.len()));
            start..text.floor_char_boundary(start + rng.random_range(0..30))
        };
        let (place, other) = (stretch(), stretch());
        match rng.random_range(0..4) {
            0 => text.replace_range(place, ""),
            1 => text.insert_str(place.start, &text.clone()[other]),
            _ => text.insert_str(place.start, PIECES[rng.random_range(0..PIECES.len())]),
        }
    }
    text
}

/// A plan runs the whole check, and then again on its own patch.
fn assert_survives(workspace: &Workspace) {
    let texts =
        || workspace.files().map(|(_, file)| format!("{}: {:?}", file.path, file.text)).collect::<Vec<_>>().join("\n");
    let plan = contain(|| with_job(workspace, Plan::make)).unwrap_or_else(|reason| panic!("{reason}\n{}", texts()));
    if let Some(fault) = plan.outcome.skipped.iter().find(|skipped| skipped.reason.contains("internal error")) {
        panic!("{}\n{}", fault.reason, texts());
    }
}

fn fuzz_code(file: &str, before: &str, samples: &[&str], after: &str) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(file), "").unwrap();
    let empty = load(folder.path());
    fuzz(25, |rng| {
        let sample = *pick(rng, samples);
        let text = [before, &mutated(rng, sample), after].concat();
        assert_survives(&empty.edited(|_| Some(text.clone())));
    });
}

#[test]
fn python_escapes() {
    fuzz_code(
        "a.py",
        "import redis\nredis.Redis().mget('k', ",
        &[r#""\x41\u00e9\N{DIGIT ONE}\101""#, r#"f"{{{a!r:>{b}}}}\n""#, r#"b"\xff%s" % a"#],
        ")\n",
    );
}

#[test]
fn a_character_name_that_opens_with_a_hyphen() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.py"), "import redis\nredis.Redis().mget('k', '\\N{-ONE}')\n").unwrap();
    assert_survives(&load(folder.path()));
}

#[test]
fn java_escapes() {
    let samples =
        [r#""\u0041\uD83D\uDD11\101\s""#, "\"\"\"\n  a\\\n  b \n\"\"\"", r#"String.format("%2$s%05d", 1, a) + '\''"#];
    fuzz_code("A.java", "class A { void f(Jedis j) { j.mget(\"k\", ", &samples, "); } }");
}

#[test]
fn shell_words() {
    fuzz_code(
        "a.sh",
        "a=1\nredis-cli ",
        &[
            r#"-h x mget "u:${a}:$b" $'\x41' k\ 1"#,
            "--eval a.lua a b , c",
            "<<E\nMSET a 1 b 2\nE",
            "--scan --pattern 'a*' | xargs redis-cli del",
        ],
        "\n",
    );
}

#[test]
fn format_strings() {
    fuzz(3000, |rng| {
        let sample =
            *pick(rng, &["%(a)s %2$05d %%", "{{{0.a[1]!r:>{w}}}}", "'{'{0,number,#}'}'", "${a}$b$$", "\\{} {}"]);
        let text = mutated(rng, sample);
        for dialect in [Dialect::Printf, Dialect::Braces, Dialect::Message, Dialect::Pairs, Dialect::Dollar] {
            for piece in format::parse(text.as_bytes(), dialect).unwrap_or_default() {
                let (format::Piece::Text(range) | format::Piece::Field(format::Field { range, .. })) = piece;
                assert!(range.start <= range.end && range.end <= text.len(), "{text:?}");
            }
        }
    });
}

#[test]
fn suppression_comments() {
    fuzz(3000, |rng| {
        let text = mutated(rng, "# slotlint: ignore-file[cross-slot, hot-tag] why");
        assert!(Directive::parse(&text).is_some() || !text.starts_with("# slotlint: ignore"), "{text:?}");
    });
}

#[test]
fn baselines() {
    fuzz(3000, |rng| {
        let text = mutated(
            rng,
            "# slotlint baseline, version 1\na b.py cross-slot 0123456789abcdef\nc.py hot-tag fedcba9876543210\n",
        );
        if let Ok(baseline) = Baseline::parse(&text) {
            assert_eq!(Baseline::parse(&baseline.to_string()), Ok(baseline), "{text:?}");
        }
    });
}

#[test]
fn whole_projects() {
    let projects: Vec<_> = fixtures().iter().map(|case| load(case)).collect();
    fuzz(60, |rng| {
        let project = pick(rng, &projects);
        let changed = rng.random_range(0..project.files().len());
        assert_survives(&project.edited(|id| (id.0 as usize == changed).then(|| mutated(rng, &project.file(id).text))));
    });
}
