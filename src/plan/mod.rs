//! Key families, the tags that would cure them, and the edits that add those tags.

mod families;
mod groups;
mod overlap;
mod patch;
mod renaming;
mod ties;
mod verify;

use std::collections::BTreeMap;

pub(crate) use self::families::{Families, Family};
pub(crate) use self::groups::{Group, Status};
pub(crate) use self::patch::{Patch, edited_text};
pub(crate) use self::ties::{ClientCure, Tie};
use crate::analysis::Effort;
use crate::base::FileId;
use crate::check::Job;
use crate::finding::Outcome;
use crate::keys::Template;

const EVERY_KEY: Effort = Effort { traces_every_key: true, takes_every_file: false };

pub(crate) struct Plan {
    pub(crate) families: Families,
    pub(crate) groups: Vec<Group>,
    pub(crate) client_cures: Vec<ClientCure>,
    pub(crate) outcome: Outcome,
}

impl Plan {
    /// Every patch in it has been applied to a copy of the text, and that copy analysed.
    pub(crate) fn make(job: &Job<'_>) -> Self {
        // A family is renamed everywhere or nowhere, so no file is left out.
        let job = &Job { is_reported: &|_| true, ..*job };
        let mut plan = job.run(EVERY_KEY, |context, operations, outcome| {
            let families = Families::gather(context, operations);
            let (ties, client_cures) = ties::gather(context, operations, &families, &outcome.findings);
            Self { groups: groups::solve(&families, ties), families, client_cures, outcome }
        });
        patch::attach(job.workspace, &plan.families, &mut plan.groups);
        verify::drop_unsound_patches(job, &mut plan);
        plan
    }

    /// What each family that a group or its patch renames will be called.
    pub(crate) fn new_names(&self) -> BTreeMap<usize, Template> {
        let renamings = self.groups.iter().flat_map(|group| group.renamings());
        renamings.map(|(family, renaming)| (*family, renaming.applied(&self.families.all[*family].template))).collect()
    }

    /// The findings that neither a group nor the cluster client deals with.
    pub(crate) fn other_findings(&self) -> impl Iterator<Item = &crate::finding::Finding> {
        let tied = self.groups.iter().flat_map(|group| &group.ties).map(|tie| tie.place);
        let covered: rustc_hash::FxHashSet<_> = tied.chain(self.client_cures.iter().map(|cure| cure.place)).collect();
        self.outcome.findings.iter().filter(move |finding| !covered.contains(&finding.span))
    }

    pub(crate) fn edits(&self) -> BTreeMap<FileId, Vec<&patch::Edit>> {
        let patches = self.groups.iter().filter_map(|group| group.patch.as_ref()?.as_ref().ok());
        let all: std::collections::BTreeSet<_> = patches.flat_map(|patch: &Patch| &patch.edits).collect();
        let mut by_file = BTreeMap::<_, Vec<_>>::new();
        all.into_iter().for_each(|edit| by_file.entry(edit.place.file).or_default().push(edit));
        by_file
    }
}
