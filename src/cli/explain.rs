use super::{Done, print_raw};
use crate::rules::{RULES, Rule};

const ERRORS_TOPIC: &str = "crossslot-vs-moved";

#[derive(clap::Args)]
pub(super) struct Args {
    /// A rule's id, or crossslot-vs-moved
    rule: Option<String>,
}

pub(super) fn run(args: &Args) -> Done {
    let text = match args.rule.as_deref() {
        Some(ERRORS_TOPIC) => include_str!("../../docs/crossslot-vs-moved.md").to_owned(),
        Some(id) => Rule::named(id)?.page.to_owned(),
        None => {
            let line = |rule: &Rule| {
                format!(
                    "{:<23} {:<8} {}\n",
                    rule.id,
                    rule.default.severity().map_or("off", |severity| severity.name()),
                    rule.summary()
                )
            };
            format!(
                "{}\n`slotlint explain RULE` prints a rule's page, and `slotlint explain {ERRORS_TOPIC}` the background.\n",
                RULES.map(line).concat()
            )
        }
    };
    print_raw(|out| out.write_all(text.as_bytes())).map(|()| true)
}
