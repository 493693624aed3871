//! Tests of the whole analysis that need more than the command line offers.

mod fuzz;
mod roots;

use std::path::{Path, PathBuf};

use crate::analysis::Effort;
use crate::check::Job;
use crate::config::Settings;
use crate::finding::Outcome;
use crate::workspace::Workspace;

/// Each child of a set is a project of its own.
fn fixtures() -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures");
    let cases = walkdir::WalkDir::new(root).min_depth(2).max_depth(2).sort_by_file_name();
    cases.into_iter().map(|entry| entry.unwrap().into_path()).collect()
}

fn load(case: &Path) -> Workspace {
    let root = if case.is_dir() { case } else { case.parent().unwrap() };
    Workspace::load(root, &[], &[case.to_owned()], &Default::default(), encoding_rs::UTF_8)
}

fn with_job<T: Send>(workspace: &Workspace, work: impl FnOnce(&Job<'_>) -> T + Send) -> T {
    let job =
        Job { workspace, settings: &Settings::default(), is_last: false, is_reported: &|_| true, on_progress: &|_| {} };
    rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .stack_size(crate::cli::STACK_BYTES)
        .build()
        .unwrap()
        .install(|| work(&job))
}

fn check(workspace: &Workspace, effort: Effort) -> Outcome {
    with_job(workspace, |job| job.run(effort, |_, _, outcome| outcome))
}
