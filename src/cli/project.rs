//! The arguments that say which project to read and how, shared by `check` and `plan`.

use std::path::PathBuf;

use encoding_rs::Encoding;

use super::progress::Progress;
use crate::check::Job;
use crate::config::{self, Scope, Settings};
use crate::model::{ClientChoice, Target};
use crate::report::Places;
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub(super) struct ProjectArgs {
    /// Files and folders to report on. The project around them is read too [default: .]
    paths: Vec<PathBuf>,
    /// The project's root [default: the nearest folder with a configuration file or .git, else the paths]
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    /// The configuration file [default: slotlint.toml or pyproject.toml in the root]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The kind of sharded server [default: redis-cluster]
    #[arg(long)]
    target: Option<Target>,
    /// Which client class the code is taken to use [default: as-written]
    #[arg(long)]
    client: Option<ClientChoice>,
    /// The encoding of files without a byte-order mark [default: utf-8]
    #[arg(long, value_name = "LABEL", value_parser = config::encoding_named)]
    encoding: Option<&'static Encoding>,
}

pub(super) struct Project {
    pub(super) scope: Scope,
    pub(super) settings: Settings,
    folder: PathBuf,
}

impl ProjectArgs {
    pub(super) fn open(&self) -> Result<Project, String> {
        let folder = std::fs::canonicalize(".").map_err(|error| format!("the working folder: {error}"))?;
        let scope = Scope::around(
            if self.paths.is_empty() { std::slice::from_ref(&folder) } else { &self.paths },
            self.root.as_deref(),
        )?;
        let found = || config::config_in(&scope.root).map(|path| pathdiff::diff_paths(&path, &folder).unwrap_or(path));
        let mut settings =
            self.config.clone().or_else(found).map_or(Ok(Settings::default()), |path| config::read(&path))?;
        settings.deployment.target = self.target.unwrap_or(settings.deployment.target);
        settings.deployment.client = self.client.unwrap_or(settings.deployment.client);
        settings.encoding = self.encoding.unwrap_or(settings.encoding);
        Ok(Project { scope, settings, folder })
    }
}

impl Project {
    pub(super) fn read(&self) -> Workspace {
        Workspace::load(
            &self.scope.root,
            &self.scope.folders,
            &self.scope.named,
            &self.settings.exclude,
            self.settings.encoding,
        )
    }

    pub(super) fn with_job<T>(&self, workspace: &Workspace, work: impl FnOnce(&Job<'_>) -> T) -> T {
        let progress = Progress::new();
        work(&Job {
            workspace,
            settings: &self.settings,
            is_last: true,
            is_reported: &|path| self.scope.reports(path),
            on_progress: &|total| progress.step(total),
        })
    }

    pub(super) fn places<'a>(&'a self, workspace: &'a Workspace) -> Places<'a> {
        Places { workspace, folder: &self.folder }
    }
}
