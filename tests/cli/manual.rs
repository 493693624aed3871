//! The manual's examples, run as they are written.

use super::{findings, project, repository, run};

fn page(path: &str) -> String {
    std::fs::read_to_string(repository().join(path)).unwrap().replace("\r\n", "\n")
}

/// The language and text of each fenced block.
fn blocks(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'))
}

#[test]
fn each_rule_reports_and_accepts_what_its_page_says() {
    let listed = run(repository(), "explain").out;
    let rules: Vec<_> = listed.lines().map_while(|line| line.split_whitespace().next()).collect();
    assert_eq!(rules.len(), std::fs::read_dir(repository().join("docs/rules")).unwrap().count());
    for rule in rules {
        let text = run(repository(), &format!("explain {rule}")).out;
        for (heading, is_reported) in [("Reported", true), ("Accepted", false)] {
            let section = text.split("\n## ").find(|section| section.starts_with(heading)).unwrap();
            let samples: Vec<_> =
                blocks(section).filter(|(language, _)| ["python", "java", "lua", "sh"].contains(language)).collect();
            assert!(!samples.is_empty(), "{rule}");
            for (language, code) in samples {
                let found = findings(
                    project(&[(&format!("a.{}", language.replace("python", "py")), code)]),
                    &format!("--warn {rule}"),
                );
                assert!(
                    if is_reported {
                        found.iter().any(|row| row.ends_with(&format!(" {rule}")))
                    } else {
                        found.is_empty()
                    },
                    "{rule}: {found:?}\n{code}"
                );
            }
        }
    }
}

#[test]
fn each_configuration_loads() {
    let text = ["docs/configuration.md", "docs/targets.md"].map(page).concat();
    let samples: Vec<_> = blocks(&text).filter(|(language, _)| *language == "toml").collect();
    assert!(samples.len() > 3);
    for (_, config) in samples {
        let name = if config.starts_with("[tool.") { "pyproject.toml" } else { "slotlint.toml" };
        let run = run(project(&[(name, config)]), "check --no-baseline");
        assert_eq!(run.code, 0, "{}", run.err);
    }
}

#[test]
fn the_readme_shows_the_real_output() {
    let (readme, words) = (page("README.md"), "check examples/shared-prefix");
    let out = run(repository(), words).out;
    assert!(readme.contains(words) && out.contains("MGET") && readme.contains(&out), "{out}");
}

#[test]
fn the_page_of_limits_states_each_bound_of_the_analysis() {
    let limits = page("docs/limits.md").replace(',', "");
    for line in page("src/analysis/limits.rs").lines().filter(|line| line.contains(" const ") && !line.contains("<<")) {
        let value = line.split_once("= ").unwrap().1.replace(['_', ';'], "");
        assert!(limits.split(|c: char| !c.is_ascii_digit()).any(|number| number == value), "{line}");
    }
}
