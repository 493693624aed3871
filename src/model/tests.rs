use std::fmt::Write;

use clap::ValueEnum;

use super::*;

#[test]
fn every_name_in_the_tables_is_defined() {
    let model = Model::new(Deployment::default());
    for language in Language::ALL {
        for library in &model.tables(language).libraries {
            assert_eq!(fault_in(library, &model), None, "{}", library.name);
        }
    }
    for target in Target::value_variants() {
        assert!(!Server::of(*target, None).title.is_empty());
    }
}

#[test]
fn an_older_version_brings_its_behaviour() {
    let splits_mget = |version: &str| {
        let versions = [("jedis".to_owned(), Version::try_from(version.to_owned()).unwrap())].into();
        let model = Model::new(Deployment { versions, ..Deployment::default() });
        model.tables(Language::Java).client("jedis.RedisClusterClient").unwrap().splits.has("MGET")
    };
    assert!(splits_mget("8.0"));
    assert!(!splits_mget("7.5.3"));
}

#[test]
fn the_page_of_clients_is_current() {
    let model = Model::new(Deployment::default());
    let list =
        |words: &Words| if words.is_empty() { "-".to_owned() } else { words.iter().collect::<Vec<_>>().join(" ") };
    let mut page = include_str!("clients-intro.md").to_owned();
    for language in [Language::Python, Language::Java] {
        writeln!(page, "\n## {language:?}\n").unwrap();
        page += "| Library | Client | Splits or emulates | Refuses | Scan needs a tag | Scan covers one node | Its pipeline refuses |\n";
        page += "|---|---|---|---|---|---|---|\n";
        for library in &model.tables(language).libraries {
            for (name, c) in &library.clients {
                let cells = [&c.splits, &c.blocks, &c.needs_tag, &c.one_node, &c.pipeline_blocks].map(list).join(" | ");
                writeln!(page, "| {} | `{name}` | {cells} |", library.name).unwrap();
            }
        }
    }
    page +=
        "\n## Commands\n\nThe methods that can send several keys, by library.\n\n| Library | Methods |\n|---|---|\n";
    for library in Language::ALL.iter().flat_map(|language| &model.tables(*language).libraries) {
        let rows = library.apis.values().flat_map(Api::rows);
        let many = rows.filter(|(_, rows)| rows.iter().any(|row| row.sends() && row.keys.may_select_many()));
        let names: std::collections::BTreeSet<_> = many.map(|(name, _)| name).filter(|name| *name != "()").collect();
        if !names.is_empty() {
            let names = names.into_iter().collect::<Vec<_>>().join(" ");
            writeln!(page, "| {} ({:?}) | {names} |", library.name, library.language).unwrap();
        }
    }
    crate::testing::assert_generated("docs/clients.md", &page);
}
