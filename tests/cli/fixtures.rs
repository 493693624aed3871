//! `expect: RULE` needs a finding with a span on its line, `allow: RULE` accepts one, and any other finding is false.

use std::path::Path;

use serde_json::Value;
use walkdir::WalkDir;

use super::{report, repository, write};

struct Marker {
    path: String,
    line: u64,
    rules: Vec<String>,
    is_required: bool,
}

impl Marker {
    fn covers(&self, span: &Value) -> bool {
        let lines = span["start"]["line"].as_u64().unwrap()..=span["end"]["line"].as_u64().unwrap();
        span["path"] == self.path && lines.contains(&self.line)
    }

    fn accepts(&self, finding: &Value) -> bool {
        let mut spans = finding["related"].as_array().unwrap().iter().chain([finding]);
        self.rules.iter().any(|rule| finding["rule"] == *rule) && spans.any(|span| self.covers(span))
    }
}

fn copy_without_markers(case: &Path, target: &Path) -> Vec<Marker> {
    let (base, mut markers) = (if case.is_dir() { case } else { case.parent().unwrap() }, Vec::new());
    for file in WalkDir::new(case).into_iter().map(Result::unwrap).filter(|entry| entry.file_type().is_file()) {
        let path = file.path().strip_prefix(base).unwrap().to_string_lossy().replace('\\', "/");
        let mut text = String::new();
        for (mut code, line) in std::fs::read_to_string(file.path()).unwrap().lines().zip(1..) {
            while let Some((at, word)) =
                [" expect: ", " allow: "].iter().filter_map(|word| Some((code.rfind(word)?, word))).max()
            {
                for rules in code[at + word.len()..].split(',') {
                    let rules = rules.trim().split('|').map(str::to_owned).collect();
                    markers.push(Marker { path: path.clone(), line, rules, is_required: word.contains("expect") });
                }
                code = code[..at].trim_end_matches(['#', '/', '-']).trim_end();
            }
            text.extend([code, "\n"]);
        }
        write(target, &path, text);
    }
    markers
}

#[test]
fn each_fixture_gives_its_marked_findings_and_no_other() {
    check_fixtures("", &[]);
}

/// A project with this much Redis code is searched more narrowly, which may cost only warnings about a tag's design.
#[test]
fn a_large_project_gives_the_same_findings() {
    check_fixtures(&format!("import redis\n{}", "# Padding.\n".repeat(50_000)), &["ambiguous-tag", "hot-tag"]);
}

fn check_fixtures(other_module: &str, may_miss: &[&str]) {
    let (mut faults, mut found) = (Vec::new(), 0);
    for case in WalkDir::new(repository().join("fixtures")).min_depth(2).max_depth(2).into_iter().map(Result::unwrap) {
        let (folder, name) = (tempfile::tempdir().unwrap(), case.path().display());
        let markers = copy_without_markers(case.path(), folder.path());
        write(folder.path(), "other_module.py", other_module);
        let report = report(&folder, "");
        let mut left = report["findings"].as_array().unwrap().clone();
        for marker in markers.iter().filter(|marker| marker.is_required) {
            let own = left.iter().position(|finding| marker.accepts(finding) && marker.covers(finding));
            match own.or_else(|| left.iter().position(|finding| marker.accepts(finding))) {
                Some(index) => found += usize::from(left.remove(index).is_object()),
                None if marker.rules.iter().any(|rule| may_miss.contains(&rule.as_str())) => {}
                None => faults.push(format!("{name}: missed {}:{} {:?}", marker.path, marker.line, marker.rules)),
            }
        }
        left.retain(|finding| !markers.iter().any(|marker| marker.accepts(finding)));
        faults.extend(
            left.iter().chain(report["skipped"].as_array().unwrap()).map(|other| format!("{name}: unexpected {other}")),
        );
    }
    assert!(faults.is_empty() && found > 200, "{}", faults.join("\n"));
}
