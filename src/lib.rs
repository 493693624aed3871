//! Finds Redis Cluster `CROSSSLOT` failures in source code. The command line is the interface; see `docs/architecture.md`.

mod base;
mod frontend;
mod ir;
mod keys;
mod model;
#[cfg(test)]
mod testing;
mod workspace;
