//! Tests that run the binary, as users do.

mod fixtures;
mod gate;
mod input;
mod manual;
mod output;
mod plan;

use std::path::Path;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

const FAULTY: &str = "import redis\nr = redis.Redis()\ndef f(u):\n    return r.mget(f\"u:{u}:a\", f\"u:{u}:b\")\n";

struct Run {
    code: i32,
    out: String,
    err: String,
}

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn project(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, text)| write(folder.path(), name, text));
    folder
}

fn write(folder: &Path, name: &str, bytes: impl AsRef<[u8]>) {
    let path = folder.join(name);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, bytes).unwrap();
}

fn command(folder: impl AsRef<Path>, words: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_slotlint"));
    command.current_dir(folder).args(words.split(' ')).env_remove("FORCE_COLOR").env_remove("CLICOLOR_FORCE");
    command
}

fn run(folder: impl AsRef<Path>, words: &str) -> Run {
    let output = command(&folder, words).output().unwrap();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Run { code: output.status.code().unwrap(), out: text(&output.stdout), err: text(&output.stderr) }
}

fn report(folder: impl AsRef<Path>, flags: &str) -> Value {
    let run = run(folder, format!("check --root . --format json {flags}").trim_end());
    serde_json::from_str(&run.out).unwrap_or_else(|_| panic!("{}", run.err))
}

/// `PATH:LINE RULE` for each finding.
fn findings(folder: impl AsRef<Path>, flags: &str) -> Vec<String> {
    let row = |found: &Value| {
        format!("{}:{} {}", found["path"].as_str().unwrap(), found["start"]["line"], found["rule"].as_str().unwrap())
    };
    report(folder, flags)["findings"].as_array().unwrap().iter().map(row).collect()
}
