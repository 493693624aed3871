//! Starts again from a function's callers while they could change an operation, and says where each one is reported.

use std::rc::Rc;

use super::limits;
use super::machine::{Machine, Outcome};
use super::redis::{Record, Script};
use super::survey::Survey;
use super::twins::has_cluster_twin;
use crate::base::has_word;
use crate::ir::{Problem, Unit};
use crate::keys::{Doubt, Verdict};
use crate::model::ClientKind;
use crate::operation::{Evidence, Kind, Operation, Share};

pub(super) struct Climb<'p> {
    survey: &'p Survey<'p>,
    /// Whether every key is traced to where it is spelled, and not only those that may fail.
    traces_every_key: bool,
    runs: usize,
    steps: usize,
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
        Self { survey, traces_every_key, runs: 0, steps: 0, found: Found::default() }
    }

    pub(super) fn start_from(&mut self, root: Unit<'p>) {
        (self.runs, self.steps) = (0, 0);
        let chain = vec![Rc::new(root)];
        let mut records = self.evaluate(&chain).records;
        let is_standalone = |record: &Record<'p>| {
            let clients = &record.operation.route.clients;
            !clients.is_empty() && clients.iter().all(|client| client.kind == ClientKind::Standalone)
        };
        if records.iter().any(is_standalone)
            && self.survey.knows_of_clusters(chain[0].function.span.file)
            && has_cluster_twin(self.survey.program, &chain[0])
        {
            records.retain(|record| !is_standalone(record));
        }
        let settled = self.settle(&chain, records).into_iter().map(|record| record.operation);
        self.found.operations.extend(settled.filter(|operation| operation.route.evidence != Evidence::None));
    }

    fn evaluate(&mut self, chain: &[Rc<Unit<'p>>]) -> Outcome<'p> {
        self.runs += 1;
        let mut outcome = Machine::new(self.survey, chain.to_vec()).run();
        self.found.registered.append(&mut outcome.registered);
        self.found.called.append(&mut outcome.called);
        self.steps += outcome.steps;
        if outcome.steps > limits::STEPS && chain.len() == 1 {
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
        let survey = self.survey;
        let is_new = |caller: &Unit<'p>| !chain.iter().any(|unit| std::ptr::eq(unit.function, caller.function));
        let callers = || survey.callers_of(&chain[0]).filter(is_new);
        // Callers that cannot change the keys or the client matter only if all of them may test for a cluster.
        let knows_of_clusters = |caller: Unit<'p>| survey.knows_of_clusters(caller.function.span.file);
        let may_change =
            |record: &Record<'p>| record.depends_on_caller || record.operation.route.may_change_with_caller();
        if !open.iter().any(may_change)
            && (chain.len() > limits::GUARD_LEVELS || !callers().take(limits::CALLERS + 1).all(knows_of_clusters))
        {
            settled.extend(open);
            return settled;
        }
        let (mut is_called, mut is_complete) = (false, true);
        let mut is_seen = vec![false; open.len()];
        let mut skips_standalone_code = false;
        let parent_of = |record: &Record<'p>| {
            open.iter().position(|parent| {
                parent.anchor == record.anchor[1..] && parent.operation.is_same_kind(&record.operation)
            })
        };
        // All callers on one level come before any on the next, since the nearest say most.
        let mut reached = Vec::new();
        for (index, caller) in callers().enumerate() {
            if index >= limits::CALLERS
                || self.runs >= limits::CALLER_RUNS
                || self.steps >= limits::CALLER_STEPS && chain.len() > 1
            {
                is_complete = false;
                break;
            }
            let longer: Vec<_> = [Rc::new(caller)].into_iter().chain(chain.iter().cloned()).collect();
            let mut outcome = self.evaluate(&longer);
            is_called |= outcome.entered || !outcome.met_call && outcome.skipped_standalone_code;
            skips_standalone_code |= outcome.skipped_standalone_code;
            is_complete &= outcome.steps <= limits::STEPS;
            outcome.records.retain(|record| parent_of(record).inspect(|parent| is_seen[*parent] = true).is_some());
            reached.push((longer, outcome.records));
        }
        for (longer, records) in reached {
            for record in self.settle(&longer, records) {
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
        let client_may_change = route.may_change_with_caller();
        let has_opaque_key =
            || record.depends_on_caller && operation.keys.iter().any(|key| key.template.lead().is_some());
        let holes = || operation.keys.iter().flat_map(|key| key.template.holes());
        let wraps_a_key = || {
            record.depends_on_caller
                && holes()
                    .any(|hole| has_word(&hole.name, &["k", "key", "keys", "pattern", "suffix", "field", "parts"]))
        };
        let is_open = match &operation.kind {
            _ if route.evidence == Evidence::None => {
                client_may_change && !verdict.is_same() && level <= limits::GUARD_LEVELS + 1
            }
            Kind::Followed | Kind::Connect => false,
            _ if self.traces_every_key && (has_opaque_key() || wraps_a_key()) => true,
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
    let keeps_its_prefix = match (&before.verdict, &after.verdict, &before.culprits[..], &after.culprits[..]) {
        (Verdict::Possible(Doubt::Prefix { .. }), Verdict::Possible(Doubt::Prefix { .. }), [own, ..], [filled, ..]) => {
            let (own, filled) = (own.template.skeleton(), filled.template.skeleton());
            own.iter().skip(1).map_while(|place| *place).any(|byte| byte.is_ascii_alphanumeric())
                && own.iter().zip(&filled).skip(1).take_while(|(place, _)| place.is_some()).all(|(a, b)| a == b)
        }
        _ => false,
    };
    if (fails_for_its_own_text || keeps_its_prefix) && !adds_tag
        || before.verdict.rank() == after.verdict.rank() && shapes(inner) == shapes(&outer)
    {
        return Operation { route: outer.route, ..inner.clone() };
    }
    outer
}
