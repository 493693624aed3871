use std::io::{self, Write};

use similar::TextDiff;

use super::{MIGRATION, PlanReport};
use crate::base::printable;
use crate::plan::{Status, edited_text};

impl PlanReport<'_> {
    /// `git apply` takes paths from the working folder, and none that lead out of it. Below the root, they are from the root.
    pub(crate) fn write_diff(&self, out: &mut dyn Write) -> io::Result<()> {
        for (id, edits) in self.plan.edits() {
            let file = self.places.workspace.file(id);
            let saved = file
                .saved_lines()
                .ok_or_else(|| io::Error::other(format!("{} can no longer be read", printable(&file.path))))?;
            let edited = saved.with_changes(&edited_text(&file.text, &edits));
            let path = if self.places.workspace.root.starts_with(self.places.folder) {
                self.places.path(&file.absolute)
            } else {
                file.path.clone()
            };
            let (old, new) = (quoted(&format!("a/{path}")), quoted(&format!("b/{path}")));
            TextDiff::from_lines(&saved.bytes[..], &edited[..])
                .unified_diff()
                .header(&old, &new)
                .to_writer(&mut *out)?;
        }
        Ok(())
    }

    /// What the patch renames and what it leaves, for a reader who has piped the patch itself elsewhere.
    pub(crate) fn notes_on_diff(&self) -> Vec<String> {
        let (plan, new_names, mut notes) = (self.plan, self.plan.new_names(), Vec::new());
        for group in &plan.groups {
            let names = || {
                group
                    .families
                    .iter()
                    .map(|family| plan.families.all[*family].template.to_string())
                    .collect::<Vec<_>>()
                    .join(", ")
            };
            match (&group.patch, &group.status) {
                (Some(Ok(_)), _) => notes.extend(group.renamed_families().map(|family| {
                    format!("renamed: {} -> {}", plan.families.all[family].template, new_names[&family])
                })),
                (Some(Err(reason)), _) | (_, Status::Refused { reason, .. }) => {
                    notes.push(format!("not patched: {}: {reason}", names()))
                }
                _ => {}
            }
        }
        if plan.edits().is_empty() {
            notes.push("There is nothing to patch.".to_owned());
        } else {
            notes.extend(self.caution().into_iter().chain([MIGRATION.to_owned()]));
        }
        notes.iter().map(|note| printable(note)).collect()
    }
}

/// A path with a quote or a control character, in the form that git gives it.
fn quoted(path: &str) -> String {
    let is_odd = |c: char| c.is_ascii_control() || c == '"' || c == '\\';
    let escaped = path.chars().map(|c| if is_odd(c) { format!("\\{:03o}", c as u8) } else { c.to_string() });
    if path.contains(is_odd) { format!("\"{}\"", escaped.collect::<String>()) } else { path.to_owned() }
}
