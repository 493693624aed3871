//! The state of one evaluation: of a function, or of a chain of callers that leads down to it.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::eval::{Choice, Filled, Gap, Origin, Thunk, Truth};
use super::limits;
use super::redis::{Handle, Record, Script, ScriptRun, Session};
use super::spellings::receiver_before;
use super::survey::Survey;
use super::value::{ClassRef, Closure, Invocation, List, Map, Moment, Object, Scope, Value, Variable};
use crate::base::{Name, Span};
use crate::ir::{Function, Module, Program, Unit};
use crate::keys::Assumption;
use crate::model::{Model, Tables};

pub(super) struct Machine<'p> {
    pub(super) program: &'p dyn Program,
    pub(super) model: &'p Model,
    pub(super) survey: &'p Survey<'p>,
    /// The function to start in, then each one that it must call to reach the last.
    pub(super) chain: Vec<Rc<Unit<'p>>>,
    /// Whether a command with one key is worth working out, outside a transaction.
    pub(super) wants_single_keys: bool,
    pub(super) frame: usize,
    pub(super) now: Moment<'p>,
    /// The moment before anything, kept because making one allocates.
    dawn: Moment<'p>,
    pub(super) heap: Heap<'p>,
    pub(super) known: Known<'p>,
    pub(super) work: Work<'p>,
    pub(super) outcome: Outcome<'p>,
}

#[derive(Default)]
pub(super) struct Heap<'p> {
    pub(super) frames: Vec<Frame<'p>>,
    pub(super) lists: Vec<List<'p>>,
    pub(super) maps: Vec<Map<'p>>,
    pub(super) buffers: Vec<Variable<'p>>,
    pub(super) objects: Vec<Object<'p>>,
    pub(super) handles: Vec<Handle<'p>>,
    pub(super) sessions: Vec<Session<'p>>,
    pub(super) thunks: Vec<Thunk<'p>>,
    pub(super) choices: Vec<Choice<'p>>,
    /// Calls that were handed a collection and may fill it, which wait until it is next used.
    pub(super) fillers: FxHashMap<Filled, Vec<Value<'p>>>,
}

/// What is interned or worked out once.
#[derive(Default)]
pub(super) struct Known<'p> {
    /// Holes, conditions and loops share one series of ids.
    pub(super) ids: FxHashMap<u64, u32>,
    pub(super) gaps: Vec<Gap>,
    /// Conditions of the form "if the first, then the second, else the third".
    pub(super) compounds: FxHashMap<u32, (u32, Truth, Truth)>,
    /// Globals and static fields, by the span of their module or class.
    pub(super) statics: FxHashMap<(Span, Name), Option<Variable<'p>>>,
    /// The object or handle that a term is, seen as a type.
    pub(super) instances: FxHashMap<(u32, usize), Value<'p>>,
    pub(super) constructions: FxHashMap<Span, Rc<[Invocation<'p>]>>,
    /// The text of patterns whose format call had an argument too many or too few.
    pub(super) underfilled: Vec<Span>,
    /// For a loop that ran before its collection was known, the loops that fill that collection.
    pub(super) late_loops: FxHashMap<u32, Vec<u32>>,
    /// The steps that each long function has taken so far.
    pub(super) spent: FxHashMap<Span, usize>,
    /// The method through which an object's constructor set a field.
    pub(super) setters: FxHashMap<(usize, Name), Span>,
    /// What holds where a list of unknown length has no more than one item.
    pub(super) one_at_most: Vec<Assumption>,
    pub(super) origins: FxHashMap<usize, Origin>,
    pub(super) lineages: FxHashMap<Span, Rc<[Value<'p>]>>,
}

/// What is in progress.
#[derive(Default)]
pub(super) struct Work<'p> {
    pub(super) steps: usize,
    pub(super) nesting: usize,
    pub(super) value_depth: usize,
    pub(super) state_depth: usize,
    pub(super) serial: u32,
    /// Clients on which `MULTI` has been sent.
    pub(super) open_connections: usize,
    pub(super) running: Vec<&'p Function>,
    /// Whether only a condition is being decided, which is not worth much work.
    pub(super) is_glancing: bool,
    /// The count of steps at which the glance has cost enough.
    pub(super) glance_ends: usize,
    /// The same for the whole of a function that is run only for what it stores.
    pub(super) elsewhere_ends: usize,
    /// The count of steps at which careful work turns into a glance.
    pub(super) patience_ends: Option<usize>,

    /// Whether the glance is for a condition itself, which is not worth parsing another module for.
    pub(super) is_deciding: bool,
    pub(super) cut_short: bool,
    /// Whether it works for another machine, and so starts no further one.
    pub(super) is_aside: bool,
    /// The field or global whose assignments are being gathered, and their values.
    pub(super) assigned: Option<(Name, Vec<Value<'p>>)>,
    /// The class whose constructions are being gathered, and their arguments.
    pub(super) constructed: Option<(Rc<ClassRef<'p>>, Vec<Invocation<'p>>)>,
    pub(super) script: Option<ScriptRun<'p>>,
}

#[derive(Default)]
pub(super) struct Outcome<'p> {
    pub(super) records: Vec<Record<'p>>,
    pub(super) registered: Vec<Script>,
    pub(super) called: Vec<Script>,
    /// Whether the first function came to a call by the second one's name, and whether it was that function.
    pub(super) met_call: bool,
    pub(super) entered: bool,
    pub(super) skipped_standalone_code: bool,
    pub(super) steps: usize,
}

pub(super) struct Frame<'p> {
    pub(super) scope: Scope<'p>,
    pub(super) variables: FxHashMap<Name, Variable<'p>>,
    pub(super) duty: Duty,
    /// The calls that led here from the first function.
    pub(super) calls: Rc<[Span]>,
    pub(super) is_top: bool,
    pub(super) returned: Vec<(Vec<Assumption>, Value<'p>)>,
    pub(super) yielded: Option<usize>,
    pub(super) born: Moment<'p>,
    /// Variables on which a transaction is ended.
    pub(super) transactions: Vec<Name>,
    /// Functions made here, which are run at the end if nothing called them.
    pub(super) closures: Vec<(Rc<Closure<'p>>, Moment<'p>)>,
}

/// Why a frame runs, which decides the calls that cannot wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Duty {
    /// Only for its result.
    Value,
    /// It is at this place in the chain, before the last.
    Lead(usize),
    /// Its operations are recorded.
    Record,
    /// It was handed a transaction, or a key with a tag.
    Follow,
    /// It may construct the class that is being looked for.
    Construct,
}

impl<'p> Machine<'p> {
    pub(super) fn new(survey: &'p Survey<'p>, chain: Vec<Rc<Unit<'p>>>) -> Self {
        let wants_single_keys =
            survey.wants_single_keys(&chain[chain.len() - 1]) || chain.len() > 1 && survey.wants_single_keys(&chain[0]);
        Self::start(survey, chain, wants_single_keys)
    }

    /// A machine that knows nothing of the running one, so that its answers hold for every evaluation.
    pub(super) fn aside(survey: &'p Survey<'p>, module: &'p Module, state_depth: usize) -> Self {
        let mut machine =
            Self::start(survey, vec![Rc::new(Unit { module, classes: Vec::new(), function: &module.top })], false);
        machine.work.is_aside = true;
        // It shares the running one's stack.
        (machine.work.nesting, machine.work.value_depth) = (limits::NESTING * 3 / 4, limits::VALUE_DEPTH / 2);
        (machine.work.state_depth, machine.work.patience_ends) = (state_depth, Some(limits::COMMAND_STEPS / 4));
        machine
    }

    fn start(survey: &'p Survey<'p>, chain: Vec<Rc<Unit<'p>>>, wants_single_keys: bool) -> Self {
        let (now, heap, known, work, outcome) = Default::default();
        let module = chain[0].module;
        let mut machine = Self {
            program: survey.program,
            model: survey.model,
            survey,
            chain,
            wants_single_keys,
            frame: 0,
            now,
            dawn: Moment::default(),
            heap,
            known,
            work,
            outcome,
        };
        // Growing these in small steps would copy them many times in each evaluation.
        machine.heap.thunks.reserve(512);
        machine.heap.frames.reserve(256);
        machine.known.gaps.reserve(128);
        machine.now.time = 1;
        machine.new_frame(Scope::of(module), Duty::Value, Rc::default());
        machine
    }

    pub(super) fn run(mut self) -> Outcome<'p> {
        let root = &self.chain[0].clone();
        let closure = self.closure_of(root, None);
        self.run_with_holes(&closure, self.duty_at(0));
        if self.chain.len() == 1 && std::ptr::eq(root.function, &root.module.top) {
            self.run_field_initialisers(root);
        }
        self.finish()
    }

    pub(super) fn finish(mut self) -> Outcome<'p> {
        self.end_open_transactions();
        self.outcome.steps = self.work.steps;
        self.outcome
    }

    /// They belong to no function, yet can build a client or hold a lambda.
    fn run_field_initialisers(&mut self, root: &Unit<'p>) {
        for class in root.module.classes().iter().filter_map(|classes| ClassRef::nested(root.module, classes)) {
            let frame = self.new_frame(class.inside(None), Duty::Record, Rc::default());
            self.in_frame(frame, |m| {
                class
                    .class
                    .fields
                    .iter()
                    .filter_map(|field| field.value.as_ref())
                    .for_each(|value| drop(m.evaluate(value)));
                m.run_uncalled_closures();
            });
        }
    }

    pub(super) fn duty_at(&self, level: usize) -> Duty {
        if level + 1 == self.chain.len() { Duty::Record } else { Duty::Lead(level) }
    }

    /// The function that the running frame must reach, if it is a caller in the chain.
    pub(super) fn next_in_chain(&self) -> Option<Rc<Unit<'p>>> {
        if let Duty::Lead(level) = self.here().duty { self.chain.get(level + 1).cloned() } else { None }
    }

    pub(super) fn new_frame(&mut self, scope: Scope<'p>, duty: Duty, calls: Rc<[Span]>) -> usize {
        let (variables, returned, transactions, closures) = Default::default();
        let born = self.now.clone();
        push(
            &mut self.heap.frames,
            Frame {
                scope,
                variables,
                duty,
                calls,
                is_top: false,
                returned,
                yielded: None,
                born,
                transactions,
                closures,
            },
        )
    }

    /// A frame for looking up names, and for values that belong to no call.
    pub(super) fn quiet_frame(&mut self, scope: Scope<'p>) -> usize {
        self.new_frame(scope, Duty::Value, self.no_calls())
    }

    pub(super) fn no_calls(&self) -> Rc<[Span]> {
        self.heap.frames[0].calls.clone()
    }

    /// The variables that `function` ends a transaction on, which must be known before they are passed anywhere.
    pub(super) fn transaction_variables(&self, function: &'p Function) -> Vec<Name> {
        let closers = &self.tables().closers;
        let (survey, file) = (self.survey, function.span.file);
        let is_own = |at: &usize| {
            function.span.range().contains(at)
                && (!self.here().is_top || std::ptr::eq(survey.unit_at(file, *at).function, function))
        };
        let Some(source) = self.program.workspace().get(file) else { return Vec::new() };
        let mut closed: Vec<_> =
            closers.iter().flat_map(|closer| survey.offsets_of(file, closer)).copied().filter(is_own).collect();
        closed.retain(|at| source.text[..*at].ends_with('.'));
        closed.sort_unstable();
        let names = closed.into_iter().map(|at| receiver_before(&source.text, at)).filter(|name| !name.is_empty());
        names.take(limits::VARIANTS).map(Name::from).collect()
    }

    pub(super) fn here(&self) -> &Frame<'p> {
        &self.heap.frames[self.frame]
    }

    pub(super) fn here_mut(&mut self) -> &mut Frame<'p> {
        &mut self.heap.frames[self.frame]
    }

    pub(super) fn tables(&self) -> &'p Tables {
        self.model.tables(self.here().scope.module.language)
    }

    pub(super) fn in_frame<T>(&mut self, frame: usize, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.frame, frame);
        let result = work(self);
        self.frame = outer;
        result
    }

    pub(super) fn at_moment<T>(&mut self, moment: Moment<'p>, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.now, moment);
        let result = work(self);
        self.now = outer;
        result
    }

    /// Does work whose result is kept for the whole run, so it must not depend on when it was first needed.
    pub(super) fn timelessly<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer =
            (std::mem::take(&mut self.work.is_glancing), self.work.cut_short, std::mem::take(&mut self.work.running));
        let ends =
            (self.work.glance_ends, self.work.patience_ends.replace(self.work.steps + 2 * limits::STATEMENT_STEPS));
        self.work.value_depth += 1;
        let result = self.at_moment(self.dawn.clone(), work);
        (self.work.glance_ends, self.work.patience_ends) = ends;
        self.work.value_depth -= 1;
        (self.work.is_glancing, self.work.cut_short, self.work.running) = outer;
        result
    }

    /// Counts work, and says whether there is budget for it.
    pub(super) fn spend(&mut self, steps: usize) -> bool {
        self.work.steps += steps;
        if !self.work.is_glancing && self.work.patience_ends.is_some_and(|end| self.work.steps > end) {
            (self.work.is_glancing, self.work.glance_ends) = (true, self.work.steps);
        }
        self.work.steps <= limits::STEPS
            && self.work.nesting < limits::NESTING
            && self.work.value_depth < limits::VALUE_DEPTH
    }

    pub(super) fn serial(&mut self) -> u32 {
        self.work.serial += 1;
        self.work.serial
    }
}

/// Adds to an arena, and returns the index.
pub(super) fn push<T>(arena: &mut Vec<T>, item: T) -> usize {
    arena.push(item);
    arena.len() - 1
}
