use super::describe::subject;
use super::{Context, Standing, rule};
use crate::finding::Finding;
use crate::keys::{Gap, Verdict};
use crate::operation::Operation;

rule!("unproven-slot", Off, check);

fn check(context: &Context<'_>, operation: &Operation<'_>) -> Option<Finding> {
    let Verdict::Unproven(gap) = operation.judgement.verdict else { return None };
    (Standing::of(operation, &context.model.server)? == Standing::Unproven).then_some(())?;
    let reason = match gap {
        Gap::Unknown => "part of a key could not be worked out",
        Gap::Opaque => "its keys are inputs that nothing in the project spells",
        Gap::Guarded => "it depends on a comparison of slots",
        Gap::Branches => "it has too many branches to try",
    };
    let message = format!("{} is not proven to stay in one slot: {reason}", subject(operation));
    Some(context.about_keys(operation, message, "check by hand that all of its keys carry one hash tag.".to_owned()))
}
