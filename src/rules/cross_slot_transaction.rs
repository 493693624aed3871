use super::{Context, rule};
use crate::finding::Finding;
use crate::operation::{Kind, Operation};

rule!("cross-slot-transaction", Error, check);

fn check(context: &Context<'_>, operation: &Operation<'_>) -> Option<Finding> {
    if matches!(operation.kind, Kind::Transaction(_)) { super::cross_slot::failure(context, operation) } else { None }
}
