//! `slotlint: ignore[RULE, …] reason` and `slotlint: ignore-file[RULE, …] reason` in comments.

use std::collections::BTreeMap;

use rayon::prelude::*;

use crate::base::{FileId, Span};
use crate::finding::Finding;
use crate::ir::{Comments, Program};
use crate::rules::{Rule, UNUSED_SUPPRESSION};
use crate::workspace::SourceFile;

const MARK: &str = "slotlint:";

pub(crate) struct Suppressions(BTreeMap<FileId, Vec<Suppression>>);

/// One rule of one comment.
struct Suppression {
    comment: Span,
    covers: Span,
    rule: Result<&'static Rule, String>,
    is_used: bool,
}

pub(crate) struct Directive {
    is_for_file: bool,
    rules: Vec<Result<&'static Rule, String>>,
}

impl Directive {
    pub(crate) fn parse(comment: &str) -> Option<Self> {
        let rest = comment.split_once(MARK)?.1.trim_start().strip_prefix("ignore")?;
        let (is_for_file, rest) = rest.strip_prefix("-file").map_or((false, rest), |rest| (true, rest));
        let list =
            rest.trim_start().strip_prefix('[').and_then(|rest| rest.split_once(']')).map_or("", |(list, _)| list);
        let mut rules: Vec<_> = list.split([',', ' ', '\t']).filter(|id| !id.is_empty()).map(Rule::named).collect();
        if rules.is_empty() {
            rules.push(Err("it names no rule, as in `slotlint: ignore[cross-slot] reason`".to_owned()));
        }
        Some(Self { is_for_file, rules })
    }
}

impl Suppressions {
    pub(crate) fn read(program: &dyn Program) -> Self {
        let in_file = |id: &FileId| {
            let file = program.workspace().file(*id);
            (file.language.is_some() && file.text.contains(MARK))
                .then(|| (*id, suppressions(file, program.comments(*id))))
        };
        let workspace = program.workspace();
        let files: Vec<_> =
            workspace.may_mention("slotlint").filter(|id| workspace.file(*id).has_word("slotlint")).collect();
        Self(files.par_iter().filter_map(in_file).collect())
    }

    pub(crate) fn hides(&mut self, finding: &Finding) -> bool {
        let mut is_hidden = false;
        for place in finding.calls.iter().chain([&finding.span]) {
            for suppression in self.0.get_mut(&place.file).into_iter().flatten() {
                let names_it = suppression.rule.as_ref().is_ok_and(|rule| rule.id == finding.rule);
                if names_it && suppression.covers.range().contains(&(place.start as usize)) {
                    (suppression.is_used, is_hidden) = (true, true);
                }
            }
        }
        is_hidden
    }

    /// One for a rule that is off in its file is not stale, since it was never tried.
    pub(crate) fn unused(&self, is_on: impl Fn(&Rule, FileId) -> bool) -> Vec<Finding> {
        let finding = |suppression: &Suppression| {
            let (message, help) = match &suppression.rule {
                Err(fault) => {
                    (format!("this suppression does nothing: {fault}"), "`slotlint explain` lists the rules.")
                }
                Ok(rule)
                    if suppression.is_used
                        || rule.id == UNUSED_SUPPRESSION.id
                        || !is_on(rule, suppression.comment.file) =>
                {
                    return None;
                }
                Ok(rule) => (
                    format!("this suppression of `{}` hides nothing", rule.id),
                    "remove it, or move it to the reported statement or the line above that.",
                ),
            };
            Some(Finding { rule: UNUSED_SUPPRESSION.id, ..Finding::new(suppression.comment, message, help.to_owned()) })
        };
        self.0.values().flatten().filter_map(finding).collect()
    }
}

fn suppressions(file: &SourceFile, mut found: Comments) -> Vec<Suppression> {
    found.comments.sort();
    found.statements.sort();
    let mut all = Vec::new();
    for &comment in &found.comments {
        let text = file.text.get(comment.range()).unwrap_or_default().trim_end();
        let Some(directive) = Directive::parse(text) else { continue };
        let comment = Span { end: comment.start + text.len() as u32, ..comment };
        let covers = if directive.is_for_file {
            Span::new(comment.file, 0..file.text.len())
        } else {
            statement_of(file, &found, comment)
        };
        all.extend(directive.rules.into_iter().map(|rule| Suppression { comment, covers, rule, is_used: false }));
    }
    all
}

/// The code on the comment's own line, or else on the next line that has any, with the whole of its statement.
fn statement_of(file: &SourceFile, found: &Comments, comment: Span) -> Span {
    let mut at = comment.start;
    if file.line_up_to(at).trim().is_empty() {
        while let Ok(index) = found.comments.binary_search_by_key(&at, |comment| comment.start) {
            let rest = file.text.get(found.comments[index].end as usize..).unwrap_or_default();
            at = (file.text.len() - rest.trim_start().len()) as u32;
        }
    }
    let line = Span::new(comment.file, file.line_range(file.line_of(at)));
    let up_to_line = &found.statements[..found.statements.partition_point(|statement| statement.start <= line.end)];
    let starting = up_to_line
        .iter()
        .rev()
        .take_while(|statement| statement.start >= line.start)
        .max_by_key(|statement| statement.end);
    let statement =
        starting.or_else(|| up_to_line.iter().rfind(|statement| statement.end > line.start)).unwrap_or(&line);
    Span { start: statement.start.min(line.start), end: statement.end.max(line.end), ..line }
}
