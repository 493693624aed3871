//! Starts again from a function's callers while they could change an operation, and says where each one is reported.

use std::rc::Rc;

use super::limits;
use super::machine::{Machine, Outcome};
use super::redis::{Record, Script};
use super::survey::Survey;
use crate::ir::{Problem, Unit};
use crate::keys::Verdict;
use crate::operation::{Evidence, Kind, Operation, Share};

pub(super) struct Climb<'p> {
    survey: &'p Survey<'p>,
    /// Whether every key is traced to where it is spelled, and not only those that may fail.
    traces_every_key: bool,
    runs: usize,
    pub(super) found: Found<'p>,
}

#[derive(Default)]
pub(super) struct Found<'p> {
    pub(super) operations: Vec<Operation<'p>>,
    pub(super) problems: Vec<Problem>,
    pub(super) registered: Vec<Script>,
    pub(super) called: Vec<Script>,
}

impl<'p> Climb<'p> {
    pub(super) fn new(survey: &'p Survey<'p>, traces_every_key: bool) -> Self {
        Self { survey, traces_every_key, runs: 0, found: Found::default() }
    }

    pub(super) fn start_from(&mut self, root: Unit<'p>) {
        self.runs = 0;
        let chain = vec![Rc::new(root)];
        let records = self.evaluate(&chain).records;
        let settled = self.settle(&chain, records).into_iter().map(|record| record.operation);
        self.found.operations.extend(settled.filter(|operation| operation.route.evidence != Evidence::None));
    }

    fn evaluate(&mut self, chain: &[Rc<Unit<'p>>]) -> Outcome<'p> {
        self.runs += 1;
        let mut outcome = Machine::new(self.survey, chain.to_vec()).run();
        self.found.registered.append(&mut outcome.registered);
        self.found.called.append(&mut outcome.called);
        if outcome.ran_out_of_steps {
            let reason = format!("analysed in part: more than the limit of {} steps", limits::STEPS);
            self.found.problems.push(Problem { span: chain[0].function.span, reason });
        }
        outcome
    }

    /// Each record that is returned has the anchor of the one that it came from.
    fn settle(&mut self, chain: &[Rc<Unit<'p>>], records: Vec<Record<'p>>) -> Vec<Record<'p>> {
        let (open, mut settled): (Vec<_>, Vec<_>) =
            records.into_iter().partition(|record| self.is_open(record, chain.len()));
        if open.is_empty() {
            return settled;
        }
        let mut callers = self.survey.callers_of(&chain[0]);
        callers.retain(|caller| !chain.iter().any(|unit| std::ptr::eq(unit.function, caller.function)));
        let (mut is_called, mut is_complete) = (false, true);
        let mut is_seen = vec![false; open.len()];
        let mut skips_standalone_code = false;
        for (index, caller) in callers.into_iter().enumerate() {
            if index >= limits::CALLERS || self.runs >= limits::CALLER_RUNS {
                is_complete = false;
                break;
            }
            let longer: Vec<_> = [Rc::new(caller)].into_iter().chain(chain.iter().cloned()).collect();
            let mut outcome = self.evaluate(&longer);
            is_called |= outcome.entered || !outcome.met_call && outcome.skipped_standalone_code;
            skips_standalone_code |= outcome.skipped_standalone_code;
            is_complete &= !outcome.ran_out_of_steps;
            let parent_of = |record: &Record<'p>| {
                open.iter().position(|parent| {
                    parent.anchor == record.anchor[1..] && parent.operation.is_same_kind(&record.operation)
                })
            };
            outcome.records.retain(|record| parent_of(record).inspect(|parent| is_seen[*parent] = true).is_some());
            for record in self.settle(&longer, outcome.records) {
                let Some(parent) = parent_of(&record).map(|parent| &open[parent]) else { continue };
                settled.push(Record { operation: placed(&parent.operation, record.operation), ..parent.clone() });
            }
        }
        // What no caller reaches stands as it is, unless a test for a cluster is what keeps them from it.
        let is_dead = is_called && skips_standalone_code;
        let unreached = open.into_iter().zip(is_seen).filter(|(record, is_seen)| {
            if *is_seen { !is_complete && !record.operation.judgement.verdict.is_suspect() } else { !is_dead }
        });
        settled.extend(unreached.map(|(record, _)| record));
        settled
    }

    fn is_open(&self, record: &Record<'p>, level: usize) -> bool {
        let operation = &record.operation;
        let (verdict, route) = (&operation.judgement.verdict, &operation.route);
        let client_may_change = route.is_from_caller && route.evidence != Evidence::Typed;
        let has_opaque_key =
            || record.depends_on_caller && operation.keys.iter().any(|key| key.template.lead().is_some());
        let is_open = match &operation.kind {
            _ if route.evidence == Evidence::None => client_may_change && operation.ties_keys() && !verdict.is_same(),
            Kind::Followed | Kind::Connect => false,
            _ if self.traces_every_key && has_opaque_key() => true,
            Kind::Simple => operation.blocked() != Share::None,
            Kind::Scan => {
                client_may_change
                    || route.share(false, |client| {
                        client.needs_tag.has(&operation.command) || client.one_node.has(&operation.command)
                    }) != Share::None
            }
            Kind::SortPattern(_) | Kind::Database(_) => true,
            Kind::MultiKey if operation.blocked() != Share::None => true,
            _ if operation.ties_keys() && operation.needs_one_slot(&self.survey.model.server) == Share::None => false,
            // A script's lone key is followed for the sake of its tag.
            _ if *verdict == (Verdict::Same { trusting: false }) => {
                self.survey.model.commands.runs_script(&operation.command)
                    && has_opaque_key()
                    && operation.keys.len() == 1
            }
            _ => record.depends_on_caller || verdict.is_suspect(),
        };
        is_open && level <= limits::CALLER_LEVELS
    }
}

/// An operation goes to the caller that adds text to its keys or changes its verdict. Otherwise it stays where it
/// is, and takes only the caller's client.
fn placed<'p>(inner: &Operation<'p>, outer: Operation<'p>) -> Operation<'p> {
    let shapes =
        |operation: &Operation<'p>| operation.keys.iter().map(|key| key.template.skeleton()).collect::<Vec<_>>();
    let (before, after) = (&inner.judgement, &outer.judgement);
    let fails_for_its_own_text = before.verdict.is_cross() && after.verdict.is_cross() && before.culprits.len() == 2;
    let adds_tag = outer.keys.iter().any(|key| key.template.has_byte(b'{'))
        && !inner.keys.iter().any(|key| key.template.has_byte(b'{'));
    if fails_for_its_own_text && !adds_tag
        || before.verdict.rank() == after.verdict.rank() && shapes(inner) == shapes(&outer)
    {
        return Operation { route: outer.route, ..inner.clone() };
    }
    outer
}
