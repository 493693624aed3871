//! Finds Redis Cluster `CROSSSLOT` failures in source code. The command line is the interface; see `docs/architecture.md`.

mod analysis;
mod base;
mod check;
mod cli;
mod config;
mod finding;
mod frontend;
mod gate;
mod ir;
mod keys;
mod model;
mod operation;
mod plan;
mod report;
mod rules;
#[cfg(test)]
mod testing;
#[cfg(test)]
mod tests;
mod workspace;

pub use cli::run;
