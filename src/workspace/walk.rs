//! Which files belong to the project.

use std::path::{Path, PathBuf};

use globset::GlobSet;
use ignore::gitignore::Gitignore;
use walkdir::{DirEntry, WalkDir};

use super::Unread;
use super::source::language_of;

const NEVER_SOURCE: &[&str] = &["node_modules", "site-packages", "__pycache__"];
/// Also ordinary package names, so they count as output only beside a build file.
const BUILD_OUTPUT: &[&str] = &["target", "build", "dist", "out"];
const BUILD_FILES: &[&str] =
    &["pom.xml", "build.gradle", "build.gradle.kts", "pyproject.toml", "setup.py", "Cargo.toml"];

pub(super) fn sources(
    root: &Path,
    folders: &[PathBuf],
    named: &[PathBuf],
    exclude: &GlobSet,
) -> (Vec<PathBuf>, Vec<Unread>) {
    let is_excluded = |path: &Path| {
        !exclude.is_empty() && path.strip_prefix(root).is_ok_and(|path| path.ancestors().any(|up| exclude.is_match(up)))
    };
    let (mut files, mut unread) = (Vec::new(), Vec::new());
    for start in folders.iter().chain(named.iter().filter(|path| !folders.contains(path))) {
        let mut ignores = Ignores::above(start, root);
        let wanted = |entry: &DirEntry| !is_excluded(entry.path()) && ignores.admit(entry);
        for entry in WalkDir::new(start).into_iter().filter_entry(wanted) {
            match entry {
                Ok(entry) if entry.file_type().is_file() && is_wanted(entry.path()) => files.push(entry.into_path()),
                Ok(_) => {}
                Err(error) => unread.push(Unread {
                    path: error.path().unwrap_or(start).to_owned(),
                    reason: format!(
                        "cannot be read: {}",
                        error.io_error().map(ToString::to_string).unwrap_or_default()
                    ),
                }),
            }
        }
    }
    files.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    files.dedup();
    (files, unread)
}

fn is_wanted(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    language_of(path).is_some()
        || path.extension().is_none()
        || BUILD_FILES.contains(&&*name)
        || name.starts_with("requirements") && name.ends_with(".txt")
}

/// The `.gitignore` files in force, each with the depth of the entries that it first applies to.
/// `walkdir` walks and `ignore` matches; this only says which file governs an entry.
struct Ignores(Vec<(usize, Gitignore)>);

impl Ignores {
    fn above(start: &Path, root: &Path) -> Self {
        let folders: Vec<_> = start.ancestors().skip(1).take_while(|folder| folder.starts_with(root)).collect();
        Self(folders.into_iter().rev().filter_map(|folder| Some((0, gitignore(folder)?))).collect())
    }

    fn admit(&mut self, entry: &DirEntry) -> bool {
        self.0.retain(|(depth, _)| *depth <= entry.depth());
        let is_folder = entry.file_type().is_dir();
        if entry.depth() > 0 {
            let mut matches = self.0.iter().rev().map(|(_, rules)| rules.matched(entry.path(), is_folder));
            let ignored = matches.find(|found| !found.is_none()).is_some_and(|found| found.is_ignore());
            if ignored || is_folder && is_generated(entry.path()) {
                return false;
            }
        }
        if is_folder && let Some(rules) = gitignore(entry.path()) {
            self.0.push((entry.depth() + 1, rules));
        }
        true
    }
}

fn gitignore(folder: &Path) -> Option<Gitignore> {
    let file = folder.join(".gitignore");
    file.is_file().then(|| Gitignore::new(file).0)
}

/// Tools' folders, virtual environments and build output.
fn is_generated(folder: &Path) -> bool {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    matches!(&*name, ".git" | ".hg" | ".svn" | ".tox" | ".nox" | ".venv" | ".gradle" | ".eggs" | ".mypy_cache")
        || NEVER_SOURCE.contains(&&*name)
        || BUILD_OUTPUT.contains(&&*name) && BUILD_FILES.iter().any(|file| folder.with_file_name(file).is_file())
        || folder.join("pyvenv.cfg").is_file()
}
