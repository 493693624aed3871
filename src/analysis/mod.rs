//! Evaluates the project's functions over abstract values, and yields the operations that they send to Redis.

mod callers;
mod clues;
mod eval;
mod library;
mod limits;
mod machine;
mod reach;
mod redis;
mod roots;
mod spellings;
mod survey;
mod twins;
mod value;

use std::rc::Rc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use self::callers::{Climb, Found};
use self::machine::Machine;
use self::redis::Script;
pub(crate) use self::survey::Survey;
use crate::base::{FileId, Span, contain};
use crate::ir::{Problem, Unit};
use crate::operation::Operation;

#[derive(Clone, Copy, Default)]
pub(crate) struct Effort {
    /// Follow every key to where it is spelled, as a plan needs.
    pub(crate) traces_every_key: bool,
    /// Start from every file, which only tests the choice of roots.
    pub(crate) takes_every_file: bool,
}

/// The operations, in the same order for any number of threads, and what kept some code from being analysed.
pub(crate) fn analyse<'p>(
    survey: &'p Survey<'p>,
    effort: Effort,
    on_progress: &(dyn Fn(usize) + Sync),
) -> (Vec<Operation<'p>>, Vec<Problem>) {
    let files = roots::root_files(survey, effort);
    let in_file = |&(file, tie): &(FileId, roots::Tie)| {
        let found = contained(file, || {
            let mut climb = Climb::new(survey, effort.traces_every_key);
            roots::root_units(survey, file, tie).into_iter().for_each(|root| climb.start_from(root));
            climb.found
        });
        on_progress(files.len());
        found
    };
    let mut found: Vec<Found<'p>> = files.par_iter().with_max_len(1).map(in_file).collect();

    let mut seen: FxHashSet<_> = found.iter().flat_map(|found| &found.called).cloned().collect();
    let is_script = |file: FileId| {
        survey
            .program
            .workspace()
            .file(file)
            .language
            .is_some_and(|language| survey.model.tables(language).standard.runs_on_server)
    };
    let script_files = files.iter().filter(|(file, _)| is_script(*file)).map(|(file, _)| (*file, Script::File(*file)));
    let registered = files
        .iter()
        .zip(&found)
        .flat_map(|((file, _), found)| found.registered.iter().map(|script| (*file, script.clone())));
    let uncalled: Vec<_> = script_files.chain(registered).filter(|(_, script)| seen.insert(script.clone())).collect();
    found.par_extend(uncalled.par_iter().map(|(file, script)| contained(*file, || run_alone(survey, *file, script))));

    let problems = found.iter().flat_map(|found| &found.problems).cloned().collect();
    (found.into_iter().flat_map(|found| found.operations).collect(), problems)
}

fn run_alone<'p>(survey: &'p Survey<'p>, file: FileId, script: &Script) -> Found<'p> {
    let module = survey.program.module(file);
    let mut machine = Machine::new(survey, vec![Rc::new(Unit { module, classes: Vec::new(), function: &module.top })]);
    machine.run_script_alone(script);
    Found {
        operations: machine.finish().records.into_iter().map(|record| record.operation).collect(),
        ..Found::default()
    }
}

fn contained<'p>(file: FileId, work: impl FnOnce() -> Found<'p>) -> Found<'p> {
    contain(work).unwrap_or_else(|reason| Found {
        problems: vec![Problem { span: Span::new(file, 0..0), reason }],
        ..Found::default()
    })
}
