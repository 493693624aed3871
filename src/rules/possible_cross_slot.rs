use super::describe::{cause_text, client_names, shown, subject};
use super::{Context, Standing, rule};
use crate::finding::{Finding, Origin};
use crate::keys::{Doubt, Verdict};
use crate::operation::{Kind, Mode, Operation};

rule!("possible-cross-slot", Warning, check);

fn check(context: &Context<'_>, operation: &Operation<'_>) -> Option<Finding> {
    (Standing::of(operation, &context.model.server)? == Standing::Doubtful).then_some(())?;
    let (doubt, help) = match &operation.judgement.verdict {
        Verdict::Cross(cause) => (format!("{}{}", cause_text(*cause), condition(operation)), context.cure(operation)),
        Verdict::Possible(doubt) => explained(context, operation, doubt),
        _ => return None,
    };
    let call = operation.path.last().copied().map(Origin::Call);
    let causes = match &operation.judgement.verdict {
        Verdict::Possible(Doubt::Prefix { name, .. } | Doubt::Opaque(name)) => {
            call.into_iter().chain([Origin::Value(operation.place().file, name.clone())]).collect()
        }
        Verdict::Possible(Doubt::Data(_)) => call.into_iter().collect(),
        _ => Vec::new(),
    };
    Some(Finding {
        causes,
        ..context.about_keys(operation, format!("{} may span slots: {doubt}", subject(operation)), help)
    })
}

/// What else must hold for keys in different slots to fail.
fn condition(operation: &Operation<'_>) -> String {
    let route = &operation.route;
    let is_transaction = matches!(operation.kind, Kind::Transaction(_));
    if operation.kind == Kind::Batch {
        return ", which fails once they are on different nodes".to_owned();
    }
    if is_transaction && (route.mode == Mode::UndecidedPipeline || route.clients.is_empty()) {
        return ", and whether this pipeline is a transaction is not known".to_owned();
    }
    let fails = route.clients.iter().filter(|client| {
        if is_transaction {
            client.atomic_pipeline || route.mode == Mode::Transaction
        } else {
            !route.is_split_by(client, &operation.command)
        }
    });
    format!(", which fails if the client is {}", client_names(fails))
}

/// A collection by its name in the code, or in words.
fn origin(element: &str) -> String {
    let name = element.trim_end_matches("[i]");
    if name.contains(' ') { name.to_owned() } else { format!("`{name}`") }
}

fn explained(context: &Context<'_>, operation: &Operation<'_>, doubt: &Doubt) -> (String, String) {
    let or_cure = |advice: String| match context.cure(operation) {
        cure if cure.starts_with("no tag") => format!(
            "{advice}\n{}",
            context
                .split_advice(operation)
                .map_or("Otherwise, work on each key apart.".to_owned(), |split| format!("Or, {split}"))
        ),
        cure => format!("{advice}\nOtherwise, {cure}"),
    };
    match doubt {
        Doubt::Prefix { name, default } => {
            let default = default.as_ref().map(|text| format!(", and its default \"{}\" has none", shown(text))).unwrap_or_default();
            let help = format!("if `{name}` always holds a tag, give its value under [values] in the configuration.");
            (format!("its keys share a slot only if the prefix `{name}` holds a hash tag{default}"), or_cure(help))
        }
        Doubt::MayBeEqual(a, b) => (
            format!("its keys share a slot only if {} equals {}", shown(a), shown(b)),
            "if they are always equal, build both keys from one value. If they can differ, the call fails whenever they do.".to_owned(),
        ),
        Doubt::Data(name) => (format!("its keys come from {}, and nothing shows that they share a hash tag", origin(name)), or_cure("make sure that all of them carry one tag.".to_owned())),
        Doubt::Opaque(name) => (format!("nothing shows that `{name}` has the hash tag of the other key"), or_cure(format!("build both keys from one tag, or make sure that `{name}` carries it."))),
        Doubt::Rewritten(method) => (format!("its keys are in different slots, unless `{method}` adds a hash tag"), context.cure(operation)),
        Doubt::Slots => ("the code around it works out slots, but was not seen to send the keys of one slot at a time".to_owned(), or_cure("if it does, suppress this, or group the keys in a map by slot.".to_owned())),
        Doubt::Grouped => ("its keys were grouped, but not visibly by slot".to_owned(), "group them by the client's own slot function, or by their hash tag.".to_owned()),
        Doubt::Sometimes => ("on some paths its keys are in different slots".to_owned(), context.cure(operation)),
    }
}
