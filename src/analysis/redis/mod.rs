//! Clients, pipelines and scripts: objects whose methods come from the tables, and the operations that they yield.

mod cautions;
mod commands;
mod handles;
mod methods;
mod receivers;
mod records;
mod scripts;
mod selectors;
mod sessions;

pub(super) use handles::Handle;
pub(super) use records::Record;
pub(super) use scripts::{Script, ScriptRun};
pub(super) use sessions::Session;
