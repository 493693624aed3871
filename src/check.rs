//! The one entry point: a workspace and settings in, an outcome out.

use std::collections::BTreeMap;
use std::path::Path;

use crate::analysis::{Effort, Survey, analyse};
use crate::base::FileId;
use crate::config::Settings;
use crate::finding::{Finding, Outcome, Skipped, Summary};
use crate::frontend::Project;
use crate::gate::{Suppressions, add_fingerprints};
use crate::ir::Problem;
use crate::model::Model;
use crate::operation::Operation;
use crate::rules::{self, Context, Level, Rule, Standing};
use crate::workspace::Workspace;

pub(crate) struct Job<'a> {
    pub(crate) workspace: &'a Workspace,
    pub(crate) settings: &'a Settings,
    /// Whether the process ends soon after, so that freeing the parsed project would only cost time.
    pub(crate) is_last: bool,
    /// Whether the user asked about this file.
    pub(crate) is_reported: &'a (dyn Fn(&Path) -> bool + Sync),
    /// Called with the number of files to analyse, as each is done.
    pub(crate) on_progress: &'a (dyn Fn(usize) + Sync),
}

impl Job<'_> {
    pub(crate) fn check(&self) -> Outcome {
        self.run(Effort::default(), |_, _, outcome| outcome)
    }

    /// Operations borrow from the parsed project, so they are lent to `finish` and not returned.
    pub(crate) fn run<T>(
        &self,
        effort: Effort,
        finish: impl FnOnce(&Context<'_>, &[Operation<'_>], Outcome) -> T,
    ) -> T {
        let project = Project::new(self.workspace);
        let result = self.run_on(&project, effort, finish);
        if self.is_last {
            std::mem::forget(project);
        }
        result
    }

    fn run_on<T>(
        &self,
        project: &Project<'_>,
        effort: Effort,
        finish: impl FnOnce(&Context<'_>, &[Operation<'_>], Outcome) -> T,
    ) -> T {
        let (workspace, settings) = (self.workspace, self.settings);
        let model = Model::new(settings.deployment.clone());
        let survey = Survey::new(project, &model);
        let (operations, mut problems) = analyse(&survey, effort, self.on_progress);
        problems.extend(project.problems());
        let context = Context { workspace, model: &model };
        let reported: Vec<bool> = workspace.files().map(|(_, file)| (self.is_reported)(&file.absolute)).collect();
        let is_reported = |file: FileId| reported.get(file.0 as usize) == Some(&true);
        let level = |rule: &Rule, file: FileId| settings.level(rule, &workspace.file(file).path);
        let is_checked =
            |file: FileId| is_reported(file) && rules::RULES.iter().any(|rule| level(rule, file) != Level::Off);
        let checked: Vec<bool> = workspace.files().map(|(id, _)| is_checked(id)).collect();
        let mut summary = tally(&model, &operations, |file| checked.get(file.0 as usize) == Some(&true));
        problems.extend(operations.iter().filter(|operation| operation.ties_keys()).filter_map(undecoded_key));
        summary.files = workspace.files().filter(|(id, file)| file.language.is_some() && is_reported(*id)).count();
        let mut suppressions = Suppressions::read(project);
        let mut admit = |suppressions: &mut Suppressions, mut finding: Finding| {
            let rule = Rule::named(finding.rule).ok()?;
            finding.severity = finding.severity.min(level(rule, finding.span.file).severity()?);
            let is_hidden = suppressions.hides(&finding);
            summary.suppressed += usize::from(is_hidden && is_reported(finding.span.file));
            (!is_hidden).then_some(finding)
        };
        let found = rules::findings(&context, &operations, |rule| settings.is_on_anywhere(rule));
        let mut findings: Vec<_> = found.into_iter().filter_map(|finding| admit(&mut suppressions, finding)).collect();
        let unused = suppressions.unused(|rule, file| level(rule, file) != Level::Off);
        findings.extend(unused.into_iter().filter_map(|finding| admit(&mut suppressions, finding)));
        findings.sort_by_key(|finding| (finding.span, finding.rule));
        add_fingerprints(workspace, &mut findings);
        findings.retain(|finding| finding.spans().any(|span| is_reported(span.file)));
        finish(&context, &operations, Outcome { findings, skipped: self.skipped(problems), summary })
    }

    /// The first problem of each file.
    fn skipped(&self, mut problems: Vec<Problem>) -> Vec<Skipped> {
        problems.sort();
        problems.dedup_by_key(|problem| problem.span.file);
        let in_part = problems.into_iter().filter_map(|Problem { span, reason }| {
            let file = self.workspace.get(span.file)?;
            let reason = if span.end == 0 { reason } else { format!("line {}: {reason}", file.line_of(span.start)) };
            Some(Skipped { path: file.absolute.clone(), reason })
        });
        let unread = self
            .workspace
            .unread
            .iter()
            .map(|unread| Skipped { path: unread.path.clone(), reason: unread.reason.clone() });
        let mut skipped: Vec<_> = in_part.chain(unread).filter(|skipped| (self.is_reported)(&skipped.path)).collect();
        skipped.sort();
        skipped.dedup();
        skipped
    }
}

fn undecoded_key(operation: &Operation<'_>) -> Option<Problem> {
    let reason = || {
        "a key has bytes that are not valid in the encoding; name the file's with `encoding` or --encoding".to_owned()
    };
    operation
        .keys
        .iter()
        .any(|key| key.template.gaps().any(crate::keys::is_undecoded))
        .then(|| Problem { span: operation.place(), reason: reason() })
}

/// A call that is reached with several values counts once, for the worst of them.
fn tally(model: &Model, operations: &[Operation<'_>], is_reported: impl Fn(FileId) -> bool) -> Summary {
    let mut worst = BTreeMap::new();
    let touches_reported = |operation: &&Operation<'_>| {
        let spellings =
            operation.keys.iter().flat_map(|key| key.template.literals()).map(|literal| &literal.spelling.span);
        operation.path.iter().chain(spellings).any(|span| is_reported(span.file))
    };
    for operation in operations.iter().filter(touches_reported) {
        let known = worst.entry((operation.place(), operation.command.clone())).or_default();
        *known = Standing::of(operation, &model.server).max(*known);
    }
    let mut summary = Summary::default();
    for standing in worst.into_values().flatten() {
        summary.operations += 1;
        *match standing {
            Standing::SameSlot => &mut summary.same_slot,
            Standing::Split => &mut summary.split_by_client,
            Standing::Unproven => &mut summary.unproven,
            Standing::Unsupported | Standing::Doubtful | Standing::Fails => &mut summary.reported,
        } += 1;
    }
    summary
}
