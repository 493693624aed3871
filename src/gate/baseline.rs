//! A file of known findings: a header, then one sorted line for each, so that branches merge by line.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::Path;

use atomic_write_file::AtomicWriteFile;

use crate::base::printable;
use crate::finding::Finding;
use crate::workspace::{Workspace, read_text};

const HEADER: &str = "# slotlint baseline, version ";
const VERSION: u32 = 1;

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Baseline(BTreeSet<Entry>);

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    path: String,
    rule: String,
    fingerprint: String,
}

impl Baseline {
    pub(crate) fn read(path: &Path) -> Result<Self, String> {
        read_text(path, encoding_rs::UTF_8)
            .and_then(|text| Self::parse(&text))
            .map_err(|reason| format!("baseline {}: {reason}", printable(&path.display().to_string())))
    }

    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        let mut lines = text.lines().map(str::trim).zip(1..).filter(|(line, _)| !line.is_empty());
        let version = lines.next().and_then(|(line, _)| line.strip_prefix(HEADER)?.parse::<u32>().ok());
        match version {
            Some(VERSION) => {}
            Some(newer) if newer > VERSION => {
                return Err(format!(
                    "it has version {newer}, and this slotlint reads up to {VERSION}; upgrade slotlint"
                ));
            }
            _ => return Err(format!("its first line is not `{HEADER}{VERSION}`")),
        }
        let entry = |(line, number): (&str, usize)| {
            let cause = if line.starts_with(['<', '=', '>']) {
                "is a merge conflict marker"
            } else {
                "is not `PATH RULE FINGERPRINT`"
            };
            Entry::parse(line).ok_or_else(|| format!("line {number} {cause}"))
        };
        lines.filter(|(line, _)| !line.starts_with("# ") && *line != "#").map(entry).collect::<Result<_, _>>().map(Self)
    }

    /// Removes the known findings, and counts the entries for checked paths that no finding matches.
    pub(crate) fn apply(&self, findings: &mut Vec<Finding>, is_checked: impl Fn(&str) -> bool) -> usize {
        let current: BTreeSet<_> = findings.iter().map(|finding| &finding.fingerprint).collect();
        let fixed =
            self.0.iter().filter(|entry| is_checked(&entry.path) && !current.contains(&entry.fingerprint)).count();
        let known: BTreeSet<_> = self.0.iter().map(|entry| &entry.fingerprint).collect();
        findings.retain(|finding| !known.contains(&finding.fingerprint));
        fixed
    }

    /// Entries for the paths that were not checked stay.
    pub(crate) fn update(&mut self, workspace: &Workspace, findings: &[Finding], is_checked: impl Fn(&str) -> bool) {
        self.0.retain(|entry| !is_checked(&entry.path));
        self.0.extend(findings.iter().map(|finding| Entry {
            path: printable(&workspace.file(finding.span.file).path),
            rule: finding.rule.to_owned(),
            fingerprint: finding.fingerprint.clone(),
        }));
    }

    pub(crate) fn write(&self, path: &Path) -> Result<(), String> {
        let write = || {
            path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
            let mut file = AtomicWriteFile::open(path)?;
            file.write_all(self.to_string().as_bytes())?;
            file.commit()
        };
        write()
            .map_err(|error| format!("baseline {}: cannot be written: {error}", printable(&path.display().to_string())))
    }
}

impl std::fmt::Display for Baseline {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        writeln!(f, "{HEADER}{VERSION}")?;
        self.0.iter().try_for_each(|Entry { path, rule, fingerprint }| writeln!(f, "{path} {rule} {fingerprint}"))
    }
}

impl Entry {
    fn parse(line: &str) -> Option<Self> {
        let (rest, fingerprint) = line.rsplit_once(char::is_whitespace)?;
        let (path, rule) = rest.trim_end().rsplit_once(char::is_whitespace)?;
        let is_fingerprint = fingerprint.len() == 16 && fingerprint.bytes().all(|byte| byte.is_ascii_hexdigit());
        is_fingerprint.then(|| Self {
            path: path.trim_end().to_owned(),
            rule: rule.to_owned(),
            fingerprint: fingerprint.to_owned(),
        })
    }
}
