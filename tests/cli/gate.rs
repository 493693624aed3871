use super::{FAULTY, findings, project, report, repository, run, write};

/// The files under `tests/stored` are what users saved with a release. They must never be edited.
#[test]
fn what_users_stored_still_opens_whole() {
    let folder = repository().join("tests/stored/v1");
    let summary = &report(&folder, "")["summary"];
    assert_eq!([&summary["baselined"], &summary["fixed"], &summary["suppressed"]], [3, 0, 2]);
    assert!(findings(&folder, "").is_empty());
    assert_eq!(
        findings(&folder, "--no-baseline"),
        ["Cart.java:5 cross-slot", "app.py:10 cross-slot", "app.py:23 hot-tag"]
    );
}

#[test]
fn a_baseline_survives_moves_and_catches_a_second_copy() {
    let folder = project(&[("a.py", FAULTY)]);
    assert_eq!(run(&folder, "check --write-baseline known").code, 0);
    assert_eq!(run(&folder, "check --write-baseline new/folder/known").code, 0);
    write(folder.path(), "a.py", format!("\n\n{}", FAULTY.replace('"', "'").replace(", ", ",\n ")));
    assert!(findings(&folder, "--baseline known").is_empty());
    write(folder.path(), "a.py", FAULTY.replace("    return ", "    r.mget(f\"u:{u}:a\", f\"u:{u}:b\")\n    return "));
    assert_eq!(findings(&folder, "--baseline known"), ["a.py:5 cross-slot"]);
    write(folder.path(), "a.py", "");
    assert_eq!(report(&folder, "--baseline known")["summary"]["fixed"], 1);
}

#[test]
fn a_damaged_or_newer_baseline_is_refused_and_left_as_it_is() {
    for text in ["# slotlint baseline, version 2\n", "# slotlint baseline, version 1\n<<<<<<< ours\n", "notes\n"] {
        let folder = project(&[("a.py", FAULTY), ("known", text)]);
        assert_eq!(
            [run(&folder, "check --baseline known").code, run(&folder, "check --write-baseline known").code],
            [2, 2]
        );
        assert_eq!(std::fs::read_to_string(folder.path().join("known")).unwrap(), text);
    }
}

#[test]
fn a_stale_or_misspelled_suppression_is_reported() {
    let folder = project(&[(
        "a.py",
        &FAULTY.replace("    return", "    # slotlint: ignore[cross_slot, hot-tag] why\n    return"),
    )]);
    assert_eq!(findings(&folder, ""), ["a.py:4 unused-suppression", "a.py:4 unused-suppression", "a.py:5 cross-slot"]);
    assert!(run(&folder, "check").out.contains("did you mean `cross-slot`"));
}

#[test]
fn flags_win_over_the_file_and_excludes_hold_for_named_files() {
    let config = "[tool.slotlint]\nexclude = [\"old\"]\n[tool.slotlint.rules]\ncross-slot = \"warning\"\n";
    let folder = project(&[("a.py", FAULTY), ("old/b.py", FAULTY), ("pyproject.toml", config)]);
    assert_eq!([run(&folder, "check").code, run(&folder, "check --error cross-slot").code], [0, 1]);
    assert!(findings(&folder, "old/b.py").is_empty());
}

#[test]
fn a_known_value_decides_the_tests_on_it() {
    let code = "import redis\nclass Store:\n    def __init__(self, prefix):\n        self.prefix = prefix\n    def key(self, name):\n        return self.prefix + name if self.prefix else name\n    def swap(self):\n        redis.Redis().rename(self.key('a'), self.key('b'))\n";
    assert_eq!(findings(project(&[("a.py", code)]), ""), ["a.py:8 possible-cross-slot"]);
    assert!(findings(project(&[("a.py", code), ("slotlint.toml", "[values]\nprefix = \"{app}\"\n")]), "").is_empty());
}
