use std::ffi::OsString;
use std::io::{self, BufRead};

use serde_json::json;

use super::{Done, print_raw};
use crate::base::{counted, key_text, printable};
use crate::keys::{hashed_part, slot};
use crate::report::write_json;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Without any, one key is read from each line of standard input
    #[arg(value_name = "KEY")]
    keys: Vec<OsString>,
    #[arg(long, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

pub(super) fn run(args: &Args) -> Done {
    let mut keys: Vec<Vec<u8>> = args.keys.iter().map(|key| key.as_encoded_bytes().to_vec()).collect();
    if keys.is_empty() {
        keys = io::stdin()
            .lock()
            .split(b'\n')
            .collect::<Result<_, _>>()
            .map_err(|error| format!("standard input: {error}"))?;
        for key in &mut keys {
            key.pop_if(|last| *last == b'\r');
        }
    }
    let slots: std::collections::BTreeSet<_> = keys.iter().map(|key| slot(key)).collect();
    print_raw(|out| {
        if args.format == Format::Json {
            let rows: Vec<_> = keys
                .iter()
                .map(|key| json!({ "key": key_text(key), "slot": slot(key), "hashed": key_text(hashed_part(key)) }))
                .collect();
            return write_json(out, &json!({ "keys": rows, "same_slot": slots.len() <= 1 }));
        }
        for key in &keys {
            let hashed = hashed_part(key);
            let part =
                if hashed.len() == key.len() { "the whole key".to_owned() } else { printable(&key_text(hashed)) };
            writeln!(out, "{:>5}  {}  (hashes {part})", slot(key), printable(&key_text(key)))?;
        }
        match (keys.len(), slots.len()) {
            (0 | 1, _) => Ok(()),
            (_, 1) => writeln!(out, "These keys share one slot."),
            (_, count) => {
                writeln!(out, "These keys are in {}: one command cannot take them together.", counted(count, "slot"))
            }
        }
    })?;
    Ok(true)
}
