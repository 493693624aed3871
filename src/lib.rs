//! Finds Redis Cluster `CROSSSLOT` failures in source code. The command line is the interface; see `docs/architecture.md`.

mod analysis;
mod base;
mod frontend;
mod ir;
mod keys;
mod model;
mod operation;
#[cfg(test)]
mod testing;
mod workspace;
