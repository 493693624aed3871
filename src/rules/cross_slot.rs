use super::describe::{cause_text, subject};
use super::{Context, Standing, rule};
use crate::finding::Finding;
use crate::keys::Verdict;
use crate::operation::{Kind, Operation};

rule!("cross-slot", Error, check);

fn check(context: &Context<'_>, operation: &Operation<'_>) -> Option<Finding> {
    if matches!(operation.kind, Kind::Transaction(_)) { None } else { failure(context, operation) }
}

pub(super) fn failure(context: &Context<'_>, operation: &Operation<'_>) -> Option<Finding> {
    let Verdict::Cross(cause) = operation.judgement.verdict else { return None };
    (Standing::of(operation, &context.model.server)? == Standing::Fails).then(|| {
        let needs = if operation.kind == Kind::Batch { "one node" } else { "one slot" };
        let message = format!("{} needs {needs}, but {}", subject(operation), cause_text(cause));
        context.about_keys(operation, message, context.cure(operation))
    })
}
