//! The few shared operations that each language's own library is made of. `tables/*/standard.toml` names them.

mod builtins;
mod formats;
mod lists;
mod maps;
mod streams;
mod text;
mod text_edits;
