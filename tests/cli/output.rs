use std::io::Write;
use std::process::Stdio;

use super::{FAULTY, command, findings, project, repository, run};

#[test]
fn the_examples_read_well() {
    for example in ["shared-prefix", "monthly-cache"] {
        insta::assert_snapshot!(example, run(repository().join("examples").join(example), "check --root .").out);
    }
}

#[test]
fn each_format_is_pinned() {
    let folder = project(&[("a.py", FAULTY)]);
    for format in ["concise", "json", "github", "gitlab", "rdjson", "checkstyle", "junit"] {
        let run = run(&folder, &format!("check --format {format}"));
        assert_eq!(run.code, 1);
        insta::assert_snapshot!(format, run.out);
    }
}

#[test]
fn output_is_the_same_for_any_number_of_threads() {
    let with = |threads| {
        command(repository().join("fixtures"), "check --root . --format json")
            .env("RAYON_NUM_THREADS", threads)
            .output()
            .unwrap()
    };
    let (one, many) = (with("1"), with("7"));
    assert!(one.stdout.len() > 10_000 && one.stdout == many.stdout);
}

#[test]
fn a_named_builder_reports_the_call_that_it_breaks() {
    let keys = "def a(u):\n    return f'u:{u}:a'\ndef b(u):\n    return f'u:{u}:b'\n";
    let user = "import redis, keys\ndef f(u):\n    redis.Redis().rename(keys.a(u), keys.b(u))\n";
    let folder = project(&[("keys.py", keys), ("user.py", user), ("other.py", FAULTY)]);
    assert_eq!(findings(&folder, "keys.py"), ["user.py:3 cross-slot"]);
}

#[test]
fn targets_and_clients_change_what_fails() {
    let folder = project(&[("a.py", "import redis\nr = redis.Redis()\nr.delete('a', 'b')\nr.rename('a', 'b')\n")]);
    assert_eq!(findings(&folder, "").len(), 2);
    for flags in ["--client cluster", "--target redis-enterprise"] {
        assert_eq!(findings(&folder, flags), ["a.py:4 cross-slot"], "{flags}");
    }
}

#[test]
fn warnings_with_one_cause_are_drawn_once() {
    let code = "import os, redis\nP = os.environ['P']\nr = redis.Redis()\nr.mget(P + ':a', P + ':b')\nr.mget(P + ':c', P + ':d')\n";
    let out = run(project(&[("a.py", code)]), "check").out;
    assert_eq!((out.matches("warning[").count(), out.matches("also: a.py:5:1").count()), (1, 1), "{out}");
}

#[test]
fn one_call_or_one_folder_of_scripts_is_one_cause() {
    let cache = "import os, redis\nr = redis.Redis()\ndef many(keys):\n    return r.mget([os.environ['P'] + key for key in keys])\n";
    let caller =
        |name: &str| format!("from cache import many\ndef f(u):\n    many([f'{name}:{{u}}', f'other:{{u}}'])\n");
    let (given, read) = ("redis.call('GET', ARGV[1] .. ':a')\n", "redis.call('DEL', redis.call('GET', KEYS[1]))\n");
    let (a, b) = (caller("a"), caller("b"));
    for (files, drawn, listed) in [
        ([("cache.py", cache), ("a.py", &a), ("b.py", &b)], 1, 1),
        ([("lua/a.lua", given), ("lua/b.lua", given), ("lua/c.lua", read)], 2, 1),
    ] {
        let out = run(project(&files), "check").out;
        assert_eq!((out.matches("warning[").count(), out.matches("also:").count()), (drawn, listed), "{out}");
    }
}

#[test]
fn advice_puts_the_tag_where_the_shared_part_is_spelled() {
    let joined = "import redis\nr = redis.Redis()\ndef key(team, s):\n    return ':'.join((team, s))\n\
        def f(team, ids):\n    r.mget([key(team, i) for i in ids])\n";
    let out = run(project(&[("a.py", joined)]), "check").out;
    assert!(out.contains(r#"':'.join(("{" + team + "}", s))"#), "{out}");

    let generic = r#"class A {
        static String join(String... parts) {
            StringBuilder text = new StringBuilder();
            for (String part : parts) text.append(part).append(':');
            return text.toString();
        }
        void f(redis.clients.jedis.JedisCluster cluster, String user) {
            cluster.rename(join("a", user), join("b", user));
        }
    }"#;
    let out = run(project(&[("A.java", generic)]), "check").out;
    assert!(out.contains("a:{<user>}: and b:{<user>}:"), "{out}");
}

#[test]
fn keyslot_reads_standard_input() {
    let mut child = command(repository(), "keyslot").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(b"123456789\r\nfoo{123456789}\n").unwrap();
    let out = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!(
        out,
        "12739  123456789  (hashes the whole key)\n12739  foo{123456789}  (hashes 123456789)\nThese keys share one slot.\n"
    );
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let folder = project(&[("a.py", FAULTY)]);
    let output = command(&folder, "check").stdout(writer).output().unwrap();
    assert_eq!((output.status.code(), output.stderr.len()), (Some(1), 0));
}

#[test]
fn a_database_beside_a_cluster_client_is_only_a_warning() {
    let single = "import redis\ndef single():\n    return redis.Redis(db=2)\n";
    let both = format!("{single}def many():\n    return redis.RedisCluster()\n");
    for (code, status, start) in [(single, 1, "error["), (&both, 0, "warning[")] {
        let run = run(project(&[("a.py", code)]), "check");
        assert!(run.code == status && run.out.starts_with(&format!("{start}cluster-unsupported]")), "{}", run.out);
    }
}
