//! Pipelines and transactions. A transaction is a list of keys: commands add to it, and its end judges and clears it.

use super::handles::Part;
use crate::analysis::eval::Truth;
use crate::analysis::machine::{Duty, Machine, push};
use crate::analysis::value::{Invocation, Item, Moment, Value};
use crate::base::{Span, has_word, last_segment};
use crate::keys::{Unit, judge};
use crate::model::{Action, Method};
use crate::operation::{Kind, Mode};

pub(in crate::analysis) struct Session<'p> {
    mode: Mode,
    /// The mode to go back to when the transaction ends.
    resting: Mode,
    /// Between `WATCH` and `MULTI`, a pipeline sends its commands at once.
    is_watching: bool,
    has_ended: bool,
    queued: Vec<Queued<'p>>,
    born: Moment<'p>,
    /// The frame and call that began it, and the handle that commands are sent on.
    begun: (usize, Span),
    sender: Option<usize>,
    /// Whether a caller could change its mode.
    depends_on_caller: bool,
}

#[derive(Clone)]
struct Queued<'p> {
    key: Item<'p>,
    /// The calls down to the command, or none for a watched key.
    path: Vec<Span>,
}

impl<'p> Machine<'p> {
    pub(super) fn new_session(&mut self, mode: Mode) -> usize {
        let (born, begun) = (self.now.clone(), (self.frame, Span::default()));
        push(
            &mut self.heap.sessions,
            Session {
                mode,
                resting: mode,
                is_watching: false,
                has_ended: false,
                queued: Vec::new(),
                born,
                begun,
                sender: None,
                depends_on_caller: false,
            },
        )
    }

    fn session(&mut self, handle: usize) -> &mut Session<'p> {
        &mut self.heap.sessions[self.heap.handles[handle].session]
    }

    /// How a command is sent on the handle now.
    pub(super) fn mode_of(&self, handle: usize) -> Mode {
        let session = &self.heap.sessions[self.heap.handles[handle].session];
        if session.is_watching { Mode::Direct } else { session.mode }
    }

    pub(super) fn is_watching(&self, handle: usize) -> bool {
        let session = &self.heap.sessions[self.heap.handles[handle].session];
        session.is_watching && session.mode != Mode::Direct
    }

    pub(super) fn is_in_session(&self, value: &Value<'p>) -> bool {
        matches!(value, Value::Handle(handle) if self.heap.sessions[self.heap.handles[*handle].session].mode != Mode::Direct)
    }

    pub(in crate::analysis) fn holds_transaction(&self, value: &Value<'p>) -> bool {
        const DEEPEST_CHOICE: usize = 3;
        self.any_arm(value, DEEPEST_CHOICE, &|value| {
            matches!(value, Value::Handle(handle) if !matches!(self.heap.sessions[self.heap.handles[*handle].session].mode, Mode::Direct | Mode::Pipeline))
        })
    }

    /// Whether `MULTI` was sent on a client itself, so that any code which has the client adds to the transaction.
    pub(in crate::analysis) fn connection_is_in_transaction(&self) -> bool {
        self.work.open_connections > 0
    }

    /// Whether a method of `owner` may add to a transaction, or end one, that it is not handed.
    pub(in crate::analysis) fn reaches_transaction(&self, owner: Option<&Value<'p>>) -> bool {
        self.connection_is_in_transaction() || self.keeps_transaction(owner)
    }

    fn keeps_transaction(&self, owner: Option<&Value<'p>>) -> bool {
        let Some(Value::Object(object)) = owner.filter(|_| self.has_open_transaction()) else { return false };
        let object = &self.heap.objects[*object];
        let written = object.fields.values().filter_map(|history| Some(&history.last()?.1.value));
        written.chain(object.settled.values()).any(|value| self.holds_transaction(&self.peek(value)))
    }

    pub(in crate::analysis) fn has_open_transaction(&self) -> bool {
        self.heap.sessions.iter().any(|session| !matches!(session.mode, Mode::Direct | Mode::Pipeline))
    }

    pub(super) fn open_session(&mut self, from: usize, row: &'p Method, call: &Invocation<'p>) -> usize {
        let flag = self.select(&row.atomic, Part::Atomic, from, call).items.pop().map(|item| self.force(&item.value));
        let mode = match (&flag, row.does) {
            (_, Some(Action::Transaction)) => Mode::Transaction,
            (None, _)
                if self.heap.handles[from]
                    .clients
                    .iter()
                    .all(|client| !self.model.chosen(self.tables_of(from), client).atomic_pipeline)
                    && !self.heap.handles[from].is_guessed() =>
            {
                Mode::Pipeline
            }
            (None, _) if row.atomic.is_empty() => Mode::Pipeline,
            (None, _) => Mode::DefaultPipeline,
            (Some(Value::External(name, true)), _) if name.contains("Mode") => {
                if has_word(last_segment(name), &["atomic"]) { Mode::Transaction } else { Mode::Pipeline }
            }
            (Some(flag), _) => match self.truth(flag) {
                Truth::Known(true) => Mode::Transaction,
                Truth::Known(false) => Mode::Pipeline,
                Truth::Open(..) => Mode::UndecidedPipeline,
            },
        };
        let route = self.route(from, Some(row));
        self.record(
            Kind::Simple,
            if mode == Mode::Transaction { "MULTI" } else { "PIPELINE" },
            route,
            Vec::new(),
            call.span,
        );
        let watched = if self.session(from).mode == Mode::Direct {
            std::mem::take(&mut self.session(from).queued)
        } else {
            Vec::new()
        };
        let handle = self.derived_handle(from, self.heap.handles[from].api);
        self.heap.handles[handle].session = self.new_session(mode);
        let (id, _) = self.intern_over("mode", flag.as_slice());
        let depends_on_caller = self.gap(id).is_some_and(|gap| gap.depends_on_caller);
        let session = self.session(handle);
        (session.queued, session.begun.1, session.depends_on_caller) = (watched, call.span, depends_on_caller);
        handle
    }

    pub(super) fn begin_transaction(&mut self, handle: usize, span: Span) {
        let route = self.route(handle, None);
        self.record(Kind::Simple, "MULTI", route, Vec::new(), span);
        let (frame, now) = (self.frame, self.now.clone());
        let session = self.session(handle);
        let was_direct = session.mode == Mode::Direct;
        if was_direct {
            (session.begun, session.born) = ((frame, span), now);
        }
        (session.mode, session.is_watching) = (Mode::Transaction, false);
        self.work.open_connections += usize::from(was_direct);
    }

    pub(super) fn queue(&mut self, handle: usize, mut keys: Vec<Item<'p>>, is_watch: bool, span: Span) {
        if !is_watch && matches!(self.mode_of(handle), Mode::Direct | Mode::Pipeline) || keys.is_empty() {
            return;
        }
        // A command whose own keys span slots is reported itself, and not again for its transaction.
        if (keys.len() > 1 || !keys[0].turns.is_empty()) && judge(&self.keys(&keys), Unit::Command).verdict.is_suspect()
        {
            keys = vec![Item { turns: Vec::new(), ..keys.swap_remove(0) }];
        }
        let path: Vec<_> =
            if is_watch { Vec::new() } else { self.here().calls.iter().copied().chain([span]).collect() };
        let born = self.session(handle).born.clone();
        // One that a helper began is reported where it is filled.
        let begun_in = self.session(handle).begun.0;
        if self.heap.frames[begun_in].duty == Duty::Value && self.here().duty == Duty::Record {
            self.session(handle).begun = (self.frame, span);
        }
        let queued: Vec<_> =
            keys.into_iter().map(|key| Queued { key: self.placed(key, &born), path: path.clone() }).collect();
        let session = self.session(handle);
        session.queued.extend(queued);
        session.queued.truncate(crate::analysis::limits::LIST_ITEMS);
        session.is_watching |= is_watch && session.mode != Mode::Direct;
        (session.sender, session.has_ended) = (Some(handle), false);
    }

    /// A transaction that is handed to code which is not followed may get any key there.
    pub(in crate::analysis) fn queue_unknown(&mut self, value: &Value<'p>, span: Span) {
        if let Value::Handle(handle) = self.peek(value) {
            let key = self.unknown().at(span);
            self.queue(handle, vec![key], false, span);
        }
    }

    pub(super) fn end_transaction(&mut self, handle: usize, span: Span) {
        let session = self.heap.handles[handle].session;
        let begun = self.heap.sessions[session].begun;
        let (frame, span) = if self.here().duty == Duty::Record { (self.frame, span) } else { begun };
        self.judge_transaction(session, frame, span);
        // Watched keys have no path. Whatever else may have happened to them, they are not watched in the next round.
        if !self.now.turns.is_empty() {
            self.session(handle).queued.retain(|queued| !queued.path.is_empty());
        }
        self.discard(handle);
    }

    /// Whatever manages a `with` block sends or drops its transaction at the end.
    pub(super) fn leave_block(&mut self, handle: usize, span: Span) {
        if self.holds_transaction(&Value::Handle(handle)) {
            if self.session(handle).has_ended { self.discard(handle) } else { self.end_transaction(handle, span) }
        }
    }

    pub(super) fn discard(&mut self, handle: usize) {
        let session = &self.heap.sessions[self.heap.handles[handle].session];
        let kept: Vec<_> = session
            .queued
            .iter()
            .filter_map(|queued| Some(Queued { key: self.cleared(&queued.key)?, path: queued.path.clone() }))
            .collect();
        // An end on one branch leaves the transaction open on the others.
        let is_everywhere = self.now.path.iter().all(|assumption| session.born.path.contains(assumption))
            || kept.is_empty() && !session.queued.is_empty();
        let closes_connection = is_everywhere && session.resting == Mode::Direct && session.mode != Mode::Direct;
        self.work.open_connections -= usize::from(closes_connection);
        let session = self.session(handle);
        session.queued = kept;
        if is_everywhere {
            (session.mode, session.is_watching) = (session.resting, false);
        }
        session.has_ended = true;
    }

    /// A transaction that is ended out of sight still has the keys that were queued here.
    pub(in crate::analysis) fn end_open_transactions(&mut self) {
        for session in 0..self.heap.sessions.len() {
            let Session { begun: (frame, span), has_ended: false, .. } = self.heap.sessions[session] else { continue };
            self.judge_transaction(session, frame, span);
        }
    }

    fn judge_transaction(&mut self, session: usize, frame: usize, span: Span) {
        let Session { mode, ref queued, sender: Some(sender), depends_on_caller, .. } = self.heap.sessions[session]
        else {
            return;
        };
        let visible: Vec<_> =
            queued.iter().filter_map(|queued| Some((self.visible(&queued.key)?, &queued.path))).collect();
        let Some(path) = visible.iter().map(|(_, path)| (*path).clone()).find(|path| !path.is_empty()) else { return };
        let mut commands: Vec<_> = visible.iter().filter_map(|(_, path)| path.last().copied()).collect();
        commands.dedup();
        let keys: Vec<_> = visible.into_iter().map(|(key, _)| key).collect();
        self.in_frame(frame, |m| {
            let (route, keys) = (crate::operation::Route { mode, ..m.route(sender, None) }, m.keys(&keys));
            if m.here().duty == Duty::Record
                && let Some(record) = m.record(Kind::Transaction(commands), "MULTI", route, keys, span)
            {
                record.operation.path = path;
                record.depends_on_caller |= depends_on_caller;
            }
        });
    }
}
