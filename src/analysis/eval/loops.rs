//! Loops. A short fixed list is unrolled; any other body runs once, for a turn that stands for all of them.

use super::Task;
use super::statements::Flow;
use crate::analysis::limits;
use crate::analysis::machine::{Duty, Machine};
use crate::analysis::value::{Item, Turn, Value};
use crate::base::Name;
use crate::ir::{Expr, ExprKind, Stmt, Target};
use crate::keys::Source;
use crate::model::Sort;

impl<'p> Machine<'p> {
    pub(super) fn for_each(&mut self, target: &'p Target, values: &'p Expr, body: &'p [Stmt]) -> Flow {
        let values = self.evaluate(values).at(values.span);
        let items = if self.can_wait(&values.value, body) {
            vec![self.waiting_run(values)]
        } else {
            self.patiently(limits::COMMAND_STEPS / 4, |m| m.items_to_visit(&values))
        };
        for item in items {
            let flow = self.on_item(&item, |m| {
                if let Some(turn) = item.turns.last() {
                    m.carry_variables(body, turn.over);
                }
                m.bind(target, item.value.clone(), item.span);
                m.execute(body)
            });
            match flow {
                Flow::Left if item.is_certain() => return Flow::Left,
                Flow::Broke if item.is_certain() => break,
                _ => {}
            }
        }
        Flow::Next
    }

    /// Whether the collection is costly to work out, and the body sends nothing.
    fn can_wait(&mut self, values: &Value<'p>, body: &[Stmt]) -> bool {
        // In a small project, a function that is run for its result is worth all the work.
        if self.here().duty == Duty::Value && (self.work.script.is_some() || self.survey.wants_every_key())
            || !matches!(self.peek(values), Value::Lazy(_))
            || Stmt::extent(body).is_some_and(|span| self.matters(span))
        {
            return false;
        }
        self.glancing(|m| m.force(values));
        matches!(self.peek(values), Value::Lazy(_))
    }

    fn waiting_run(&mut self, values: Item<'p>) -> Item<'p> {
        let turn = self.new_turn();
        Item { value: self.later(Task::Element(values.clone(), turn.over)), turns: vec![turn], ..values }
    }

    /// The element of a loop that was run before its collection was known.
    pub(super) fn late_element(&mut self, values: &Item<'p>, over: u32) -> Value<'p> {
        let items = self.elements(values);
        let are_runs =
            items.iter().all(|item| !item.turns.is_empty() && item.turns.iter().all(|turn| turn.group.is_none()));
        if !are_runs {
            return self.unknown();
        }
        self.known
            .late_loops
            .entry(over)
            .or_default()
            .extend(items.iter().flat_map(|item| &item.turns).map(|turn| turn.over));
        self.one_of(over, items.into_iter().take(limits::VARIANTS).map(|item| item.value).collect())
            .unwrap_or_else(|| self.unknown())
    }

    /// Whether a hole or unknown changes from one value of the run to the next.
    pub(in crate::analysis) fn varies_in(&self, id: u32, run: &Item<'p>) -> bool {
        let loops = run
            .turns
            .iter()
            .flat_map(|turn| self.known.late_loops.get(&turn.over).into_iter().flatten().chain([&turn.over]));
        self.gap(id).is_some_and(|gap| loops.into_iter().any(|over| gap.varies_over.contains(over)))
    }

    pub(super) fn while_loop(&mut self, condition: &'p Expr, body: &'p [Stmt]) {
        // Named by its place, so that two calls of one function build equal text.
        let over = self.intern((condition.span, self.now.turns.iter().map(|turn| turn.over).collect::<Vec<_>>()));
        let turn = Turn { over, ..self.new_turn() };
        self.on_item(&Item { turns: vec![turn], ..Item::default() }, |m| {
            m.carry_variables(body, over);
            // Only for its effects: what is false on the first turn may be true on a later one.
            m.test(condition);
            m.execute(body);
        });
    }

    pub(in crate::analysis) fn new_turn(&mut self) -> Turn<'p> {
        let serial = self.serial();
        Turn { over: self.intern(("loop", serial)), serial, group: None }
    }

    /// The elements, or the first few and a run for the rest where unrolling would cost too much.
    pub(in crate::analysis) fn items_to_visit(&mut self, values: &Item<'p>) -> Vec<Item<'p>> {
        let mut items = self.elements(values);
        let room =
            if self.work.steps > limits::STEPS / 8 || self.has_glanced_enough() { 2 } else { limits::UNROLLED_ITEMS };
        if items.len() > room {
            items.truncate(room);
            let rest = self.unknown();
            items.extend(self.elements(&rest.at(values.span)));
        }
        items
    }

    /// Does the work where the item exists: under its guard, and in its loops.
    pub(in crate::analysis) fn on_item<T>(&mut self, item: &Item<'p>, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.now.turns.clone();
        if !item.turns.is_empty() {
            let serial = self.serial();
            self.now.turns =
                outer.iter().cloned().chain(item.turns.iter().map(|turn| Turn { serial, ..turn.clone() })).collect();
        }
        let result = self.assuming(&item.guard, work);
        self.now.turns = outer;
        result
    }

    /// Makes counters and accumulators differ from turn to turn.
    fn carry_variables(&mut self, body: &'p [Stmt], over: u32) {
        let mut names = Vec::new();
        Stmt::bound_values(body, &mut |name, value| names.extend(builds_on(value, name).then_some(name)));
        Stmt::stepped_names(body, &mut |name| names.push(name));
        names.sort();
        names.dedup();
        for name in names {
            if let Some(frame) = self.frame_with(name)
                && let Some(start) = self.variable(name).filter(|start| !start.is_mutable())
            {
                let carried = self.later(Task::Carried(start, name.clone(), over));
                self.set_variable(frame, name, carried);
            }
        }
    }

    pub(in crate::analysis) fn carried(&mut self, start: &Value<'p>, name: &Name, over: u32) -> Value<'p> {
        self.each_way(start, |m, start| {
            let source = match &start {
                Value::Int(_) => Source::Number,
                Value::Text(_) => Source::Input,
                Value::Term(term) if term.sort != Sort::List => term.hole.source,
                _ => return start,
            };
            let so_far = m.derive(("carried", over), name, source, std::slice::from_ref(&start));
            m.known.gaps[so_far.hole.id as usize].varies_over.push(over);
            match start {
                Value::Text(_) => m.concatenated(
                    &[start.at(Default::default()), Value::from(so_far).at(Default::default())],
                    crate::keys::Syntax::Derived,
                ),
                _ => so_far.into(),
            }
        })
    }
}

/// Whether the new value of a variable is made from its old one.
fn builds_on(value: &Expr, name: &Name) -> bool {
    match &value.kind {
        ExprKind::Name(_) => false,
        ExprKind::Typed(inner, _) => builds_on(inner, name),
        ExprKind::Op(_, operands) => operands
            .iter()
            .any(|operand| matches!(&operand.kind, ExprKind::Name(own) if own == name) || builds_on(operand, name)),
        ExprKind::Call(call) => {
            matches!(&call.callee.kind, ExprKind::Attr(owner, _) if matches!(&owner.kind, ExprKind::Name(own) if own == name))
        }
        _ => false,
    }
}
