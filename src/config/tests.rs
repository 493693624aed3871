use super::file::{Config, parse};
use super::*;

fn fault(text: &str) -> (String, String) {
    let (range, message) = parse(text, false).err().expect("a fault");
    (text[range].to_owned(), message)
}

#[test]
fn a_slip_is_pointed_at_with_the_nearest_name() {
    for (text, place, nearest) in [
        ("exlude = []", "exlude", "exclude"),
        ("target = \"valkey\"", "\"valkey\"", "valkey-cluster"),
        ("[rules]\nhot_tag = \"off\"", "hot_tag", "hot-tag"),
        ("[rules]\nhot-tag = \"warn\"", "\"warn\"", "warning"),
        ("[versions]\njedi = \"5\"", "jedi", "jedis"),
    ] {
        let (found, message) = fault(text);
        assert_eq!(found, place);
        assert!(message.ends_with(&format!("did you mean `{nearest}`?")), "{message}");
    }
}

#[test]
fn later_layers_win_for_their_paths() {
    let text = "[rules]\nhot-tag = \"error\"\n[[overrides]]\npaths = [\"tests\"]\nstandalone = true";
    let mut settings = parse(text, false).ok().unwrap();
    let rule = Rule::named("hot-tag").unwrap();
    assert_eq!(settings.level(rule, "app/a.py"), Level::Error);
    assert_eq!(settings.level(rule, "app/tests/a.py"), Level::Off);
    settings.set_level(rule, Level::Warning);
    assert_eq!(settings.level(rule, "app/a.py"), Level::Warning);
}

#[test]
fn the_schema_is_current() {
    let schema = serde_json::to_string_pretty(&schemars::schema_for!(Config)).unwrap();
    crate::testing::assert_generated("slotlint.schema.json", &format!("{schema}\n"));
}
