//! Shared by the unit tests.

use std::{env, fs, path::Path};

/// Fails if a generated file is stale, or rewrites it when `SLOTLINT_BLESS` is set.
pub(crate) fn assert_generated(path: &str, current: &str) {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join(path);
    if env::var_os("SLOTLINT_BLESS").is_some() {
        fs::write(&file, current).unwrap();
    }
    let stored = fs::read_to_string(file).unwrap_or_default().replace("\r\n", "\n");
    assert!(stored == current, "{path} is stale: run `SLOTLINT_BLESS=1 cargo test`");
}
