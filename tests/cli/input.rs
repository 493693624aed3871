use super::{FAULTY, findings, project, report, run, write};

#[test]
fn a_file_as_people_save_it_gives_the_same_findings() {
    let utf16: Vec<u8> = format!("\u{feff}{FAULTY}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let forms = [
        format!("\u{feff}{FAULTY}").into_bytes(),
        FAULTY.replace('\n', "\r\n").into_bytes(),
        FAULTY.replace("    ", "\t").into_bytes(),
        [FAULTY.as_bytes(), b"# caf\xe9\n"].concat(),
        format!("{FAULTY}def broken(:\n").into_bytes(),
        utf16,
    ];
    for bytes in forms {
        let folder = project(&[]);
        write(folder.path(), "a.py", &bytes);
        assert_eq!(findings(&folder, ""), ["a.py:4 cross-slot"], "{}", bytes.escape_ascii());
    }
}

#[test]
fn a_key_that_does_not_decode_is_named_and_not_misread() {
    let folder = project(&[]);
    write(folder.path(), "a.py", b"import redis\nredis.Redis().mget('\xd3\xc3:a', '\xd3\xc3:b')\n");
    assert!(findings(&folder, "").is_empty() && run(&folder, "check").err.contains("--encoding"));
    assert_eq!(report(&folder, "--encoding gbk")["findings"][0]["witness"][0]["key"], "用:a");
}

#[test]
fn a_file_past_a_limit_is_listed_and_the_rest_are_checked() {
    let folder = project(&[("a.py", FAULTY), ("huge.py", &"#".repeat(5 << 20))]);
    assert_eq!(findings(&folder, ""), ["a.py:4 cross-slot"]);
    assert_eq!(report(&folder, "")["skipped"][0]["path"], "huge.py");
    assert_eq!(
        [run(&folder, "check --ignore cross-slot").code, run(&folder, "check --ignore cross-slot --strict").code],
        [0, 1]
    );
}

#[test]
fn cycles_and_blow_ups_end_without_an_error() {
    let doubling: String = (1..60).map(|n| format!("K{n} = K{0} + K{0}\n", n - 1)).collect();
    let code = format!(
        "import redis\nK0 = '{{a}}'\n{doubling}def k(n):\n    return k(n) + k(n)\nredis.Redis().mget(K59, k(1))\n"
    );
    let report = report(project(&[("a.py", &code)]), "--ignore ambiguous-tag");
    assert_eq!((report["findings"].as_array().unwrap().len(), &report["summary"]["unproven"]), (0, &1.into()));
}

#[test]
fn errors_of_use_exit_2_and_name_the_cause() {
    for (words, cause) in [
        ("check absent --exit-zero", "absent"),
        ("check --formt json", "--formt"),
        ("explain cross_slot", "`cross-slot`"),
    ] {
        let run = run(project(&[]), words);
        assert!(run.code == 2 && run.err.contains(cause), "{words}: {}", run.err);
    }
}

#[test]
fn ignored_and_generated_folders_are_passed_over() {
    let files = [
        (".gitignore", "gen/\n"),
        ("gen/a.py", FAULTY),
        ("env/pyvenv.cfg", ""),
        ("env/a.py", FAULTY),
        ("app/a.py", FAULTY),
    ];
    assert_eq!(findings(project(&files), ""), ["app/a.py:4 cross-slot"]);
}

#[test]
fn brackets_that_never_close_are_refused_at_once() {
    let folder = project(&[("A.java", &format!("class A {{ void f(Jedis j) {{ j.mget({}", "(".repeat(100_000)))]);
    assert!(run(&folder, "check").err.contains("open brackets"));
}
