//! Which file a dotted path names.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::{FileId, Language, Name, last_segment};
use crate::ir::Resolved;
use crate::workspace::{SourceFile, Workspace};

pub(super) struct Paths<'w> {
    workspace: &'w Workspace,
    /// By the last segment of the module's name, each with its path less the extension or `/__init__`.
    by_name: FxHashMap<(Language, &'w str), Vec<(FileId, &'w str)>>,
    /// Folders with an `__init__.py`.
    packages: FxHashSet<&'w str>,
}

impl<'w> Paths<'w> {
    pub(super) fn new(workspace: &'w Workspace) -> Self {
        let mut paths = Self { workspace, by_name: FxHashMap::default(), packages: FxHashSet::default() };
        for (id, file) in workspace.files() {
            let (Some(language), Some((mut path, _))) = (file.language, file.path.rsplit_once('.')) else { continue };
            if file.stem() == "__init__" {
                path = parent(path);
                paths.packages.insert(path);
            }
            paths.by_name.entry((language, path.rsplit('/').next().unwrap_or(path))).or_default().push((id, path));
        }
        paths
    }

    pub(super) fn resolve<'m>(
        &self,
        from: FileId,
        path: &str,
        package_of: impl Fn(FileId) -> &'m Name,
    ) -> Option<Resolved> {
        if from == super::INLINE {
            return None;
        }
        let importer = self.workspace.file(from);
        match importer.language? {
            Language::Python => self.python_module(&importer.path, path).map(Resolved::Module),
            Language::Java => {
                let (package, name) = path.rsplit_once('.').unwrap_or(("", path));
                let named = self.named(Language::Java, name);
                let is_placed = |at: &str| {
                    let mut folders = at.rsplit('/');
                    path.rsplit('.').all(|part| folders.next() == Some(part))
                };
                // Only a file that is not where its package says needs to be parsed.
                let placed = named.iter().filter(|(_, at)| !package.is_empty() && is_placed(at));
                let declared = || {
                    let plausible = |id: FileId| package.is_empty() || self.workspace.file(id).text.contains(package);
                    nearest(&importer.path, named.iter().filter(|(id, _)| plausible(*id) && package_of(*id) == package))
                };
                nearest(&importer.path, placed).or_else(declared).map(Resolved::Member)
            }
            Language::Lua | Language::Shell => None,
        }
    }

    pub(super) fn script(&self, from: FileId, path: &str) -> Option<FileId> {
        let path = path
            .strip_suffix(".lua")
            .filter(|_| from != super::INLINE)?
            .rsplit(':')
            .next()?
            .trim_start_matches(['.', '/']);
        let named = self.named(Language::Lua, path.rsplit('/').next()?);
        let user = &self.workspace.file(from).path;
        nearest(user, named.iter().filter(|(_, at)| at.ends_with(path))).or_else(|| nearest(user, named.iter()))
    }

    fn python_module(&self, importer: &str, path: &str) -> Option<FileId> {
        let absolute = path.trim_start_matches('.');
        let wanted = absolute.replace('.', "/");
        if absolute.len() < path.len() {
            let folder = (absolute.len()..path.len()).fold(importer, |at, _| parent(at));
            let full = format!("{folder}/{wanted}");
            let full = full.trim_matches('/');
            let named = self.named(Language::Python, full.rsplit('/').next()?);
            return named.iter().find(|(_, at)| *at == full).map(|(id, _)| *id);
        }
        let is_importable = |(_, at): &&(FileId, &str)| {
            let base = at.strip_suffix(&wanted).filter(|base| base.is_empty() || base.ends_with('/'));
            base.is_some_and(|base| {
                let is_reachable = importer.starts_with(base) || base.ends_with("src/") || wanted.contains('/');
                base.is_empty() || is_reachable && !self.packages.contains(base.trim_end_matches('/'))
            })
        };
        nearest(importer, self.named(Language::Python, last_segment(absolute)).iter().filter(is_importable)).or_else(
            || {
                // The project's root may itself be the package.
                let own = self.workspace.root.file_name()?.to_str()?;
                let inside = absolute.strip_prefix(own)?.strip_prefix('.')?.replace('.', "/");
                self.named(Language::Python, last_segment(absolute))
                    .iter()
                    .find(|(_, at)| *at == inside)
                    .map(|(id, _)| *id)
            },
        )
    }

    fn named<'a>(&'a self, language: Language, name: &'a str) -> &'a [(FileId, &'a str)] {
        let by_name: &FxHashMap<(Language, &'a str), Vec<(FileId, &'a str)>> = &self.by_name;
        by_name.get(&(language, name)).map_or(&[], Vec::as_slice)
    }
}

/// The last name that an import of the file has.
pub(super) fn module_name(file: &SourceFile) -> &str {
    if file.stem() == "__init__" { parent(&file.path).rsplit('/').next().unwrap_or_default() } else { file.stem() }
}

fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(parent, _)| parent)
}

/// In a build with several modules, the candidate that shares most of the importer's path.
fn nearest<'a>(importer: &str, candidates: impl Iterator<Item = &'a (FileId, &'a str)>) -> Option<FileId> {
    let shared = |path: &str| importer.split('/').zip(path.split('/')).take_while(|(a, b)| a == b).count();
    candidates.max_by_key(|(id, path)| (shared(path), std::cmp::Reverse(*id))).map(|(id, _)| *id)
}
