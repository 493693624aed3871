use super::{project, repository, run};

/// The lines that the patch adds, and its notes.
fn patch(name: &str, code: &str) -> (Vec<String>, String) {
    let head = if name == "a.py" {
        "import redis\nr = redis.RedisCluster()\n"
    } else {
        "import redis.clients.jedis.JedisCluster;\n"
    };
    let run = run(project(&[(name, &format!("{head}{code}\n"))]), "plan --diff");
    (
        run.out
            .lines()
            .filter(|line| !line.starts_with("+++"))
            .filter_map(|line| line.strip_prefix('+'))
            .map(str::to_owned)
            .collect(),
        run.err,
    )
}

#[test]
fn the_example_is_planned_and_patched_in_both_languages() {
    let folder = repository().join("examples/shop");
    insta::assert_snapshot!("plan", run(&folder, "plan --root .").out);
    insta::assert_snapshot!("patch", run(&folder, "plan --root . --diff").out);
}

#[test]
fn each_spelling_gets_its_own_syntax() {
    for (name, before, after) in [
        (
            "a.py",
            r#"def f(u): r.rename(b"a:" + u, b"b:" + u)"#,
            r#"def f(u): r.rename(b"a:{" + u + b"}", b"b:{" + u + b"}")"#,
        ),
        (
            "a.py",
            r#"def f(t, u): r.rename(f"{t}x:{u}:a", f"{t}x:{u}:b")"#,
            r#"def f(t, u): r.rename(f"{t}x:{{{u}}}:a", f"{t}x:{{{u}}}:b")"#,
        ),
        ("a.py", r#"r.rename("jobs:new", "jobs:old")"#, r#"r.rename("{jobs}:new", "{jobs}:old")"#),
        (
            "A.java",
            r#"void f(JedisCluster j, long u) { j.rename("a" + ':' + u, "b:" + u + ":x"); }"#,
            r#"void f(JedisCluster j, long u) { j.rename("a" + ':' + "{" + u + "}", "b:{" + u + "}:x"); }"#,
        ),
    ] {
        assert_eq!(patch(name, before).0, [after]);
    }
}

#[test]
fn a_literal_key_of_the_family_is_renamed_with_it() {
    let (added, _) = patch("a.py", "def f(u): r.rename(f'user_{u}_a', f'user_{u}_b')\ndef g(): r.get('user_7_a')");
    assert_eq!(added[1], "def g(): r.get('user_{7}_a')");
}

#[test]
fn what_cannot_be_done_whole_is_refused_with_the_reason() {
    let rename = "def f(u): r.rename(f'user:{u}:cart', f'user:{u}:order')\n";
    for (code, reason) in [
        ("def f(a, b): r.rename(f'account:{a}', f'account:{b}')".to_owned(), "different entities"),
        ("def f(u): r.zunionstore('board', [f'score:{u}'])".to_owned(), "shared by all of them"),
        ("def f(ids): r.mget([f'user:{i}' for i in ids])".to_owned(), "many entities"),
        (format!("{rename}def g(): r.scan_iter('user:4*:order')"), "would no longer find"),
        (format!("{rename}def g(rest): r.get('user:' + rest)"), "would also change"),
    ] {
        let (added, notes) = patch("a.py", &code);
        assert!(added.is_empty() && notes.contains(reason), "{code}\n{notes}");
    }
}

#[test]
fn what_the_cluster_client_cures_is_not_renamed() {
    let out = run(project(&[("a.py", "import redis\nredis.Redis().delete('a:x', 'a:y')\n")]), "plan").out;
    assert!(out.contains("redis.RedisCluster splits DEL") && out.contains("0 to rename"), "{out}");
}
