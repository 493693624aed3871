//! Its findings come from comments and not from operations, so `gate::suppression` makes them.

use super::{Context, rule};
use crate::finding::Finding;
use crate::operation::Operation;

rule!("unused-suppression", Warning, check);

fn check(_: &Context<'_>, _: &Operation<'_>) -> Option<Finding> {
    None
}
