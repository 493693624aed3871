//! The settings of a run: `slotlint.toml` or `pyproject.toml`, and the flags that win over them.

mod file;
mod locate;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::PathBuf;

use encoding_rs::Encoding;
use globset::GlobSet;

pub(crate) use self::file::read;
pub(crate) use self::locate::{Scope, config_in};
use crate::finding::Severity;
use crate::model::Deployment;
use crate::rules::{Level, Rule};

type Levels = BTreeMap<&'static str, Level>;

pub(crate) struct Settings {
    pub(crate) deployment: Deployment,
    pub(crate) exclude: GlobSet,
    pub(crate) encoding: &'static Encoding,
    pub(crate) baseline: Option<PathBuf>,
    pub(crate) fail_on: Severity,
    pub(crate) strict: bool,
    /// Later ones win. Those without paths hold everywhere.
    layers: Vec<(Option<GlobSet>, Levels)>,
}

impl Default for Settings {
    fn default() -> Self {
        let (deployment, exclude, baseline, strict, layers) = Default::default();
        Self { deployment, exclude, encoding: encoding_rs::UTF_8, baseline, fail_on: Severity::Error, strict, layers }
    }
}

impl Settings {
    pub(crate) fn set_level(&mut self, rule: &'static Rule, level: Level) {
        self.layers.push((None, [(rule.id, level)].into()));
    }

    /// `path` is from the project's root.
    pub(crate) fn level(&self, rule: &Rule, path: &str) -> Level {
        let covers = |paths: &GlobSet| std::path::Path::new(path).ancestors().any(|up| paths.is_match(up));
        let mut layers = self.layers.iter().rev().filter(|(paths, _)| paths.as_ref().is_none_or(covers));
        layers.find_map(|(_, levels)| levels.get(rule.id).copied()).unwrap_or(rule.default)
    }

    pub(crate) fn is_on_anywhere(&self, rule: &Rule) -> bool {
        rule.default != Level::Off
            || self.layers.iter().any(|(_, levels)| levels.get(rule.id).is_some_and(|level| *level != Level::Off))
    }
}

pub(crate) fn encoding_named(label: &str) -> Result<&'static Encoding, String> {
    Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
        format!("`{}` is not an encoding, such as `utf-8`, `gbk` or `windows-1252`", crate::base::printable(label))
    })
}
