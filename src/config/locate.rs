//! Finding the project around the paths that the user named.

use std::path::{Path, PathBuf};

use crate::base::printable;
use crate::workspace::read_text;

/// What is read, and what is reported. All paths are absolute.
pub(crate) struct Scope {
    pub(crate) root: PathBuf,
    pub(crate) folders: Vec<PathBuf>,
    pub(crate) named: Vec<PathBuf>,
}

impl Scope {
    pub(crate) fn around(paths: &[PathBuf], root: Option<&Path>) -> Result<Self, String> {
        let absolute = |path: &Path| {
            path.canonicalize().map_err(|error| format!("{}: {error}", printable(&path.display().to_string())))
        };
        let named = paths.iter().map(|path| absolute(path)).collect::<Result<Vec<_>, _>>()?;
        let holds_all = |folder: &&Path| folder.is_dir() && named.iter().all(|path| path.starts_with(folder));
        let common = named
            .first()
            .and_then(|first| first.ancestors().find(holds_all))
            .ok_or("the paths have no folder in common")?;
        let project = match root {
            Some(root) if root.exists() && !root.is_dir() => {
                return Err(format!("{}: --root is not a folder", printable(&root.display().to_string())));
            }
            Some(root) => Some(absolute(root)?),
            None => common
                .ancestors()
                .find(|folder| folder.join(".git").exists() || config_in(folder).is_some())
                .map(Path::to_owned),
        };
        Ok(Self { root: project.clone().unwrap_or(common.to_owned()), folders: project.into_iter().collect(), named })
    }

    pub(crate) fn reports(&self, file: &Path) -> bool {
        self.named.iter().any(|named| file.starts_with(named))
    }
}

pub(crate) fn config_in(folder: &Path) -> Option<PathBuf> {
    let has_section =
        |path: &PathBuf| read_text(path, encoding_rs::UTF_8).is_ok_and(|text| text.contains("[tool.slotlint"));
    Some(folder.join("slotlint.toml"))
        .filter(|path| path.is_file())
        .or_else(|| Some(folder.join("pyproject.toml")).filter(has_section))
}
