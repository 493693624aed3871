//! Evaluates the IR over abstract values.

mod calls;
mod choices;
mod classes;
mod cluster_tests;
mod conditions;
mod constructions;
mod dispatch;
mod expressions;
mod functions;
mod lazy;
mod loops;
mod names;
mod objects;
mod operators;
mod relevance;
mod state;
mod statements;
mod terms;
mod types;

pub(super) use choices::Choice;
pub(super) use conditions::Truth;
pub(super) use constructions::Question;
pub(super) use functions::is_slot_function;
pub(super) use lazy::{Filled, Task, Thunk};
pub(super) use terms::{Gap, Origin};
