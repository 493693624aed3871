//! Loops. A short fixed list is unrolled; any other body runs once, for a turn that stands for all of them.

use super::Task;
use super::statements::Flow;
use crate::analysis::limits;
use crate::analysis::machine::Machine;
use crate::analysis::value::{Item, Turn, Value};
use crate::base::Name;
use crate::ir::{Expr, ExprKind, Stmt, Target};
use crate::keys::Source;
use crate::model::Sort;

impl<'p> Machine<'p> {
    pub(super) fn for_each(&mut self, target: &'p Target, values: &'p Expr, body: &'p [Stmt]) -> Flow {
        let values = self.evaluate(values).at(values.span);
        for item in self.items_to_visit(&values) {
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

    pub(super) fn while_loop(&mut self, condition: &'p Expr, body: &'p [Stmt]) {
        let turn = self.new_turn();
        let over = turn.over;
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
        let room = if self.work.steps > limits::STEPS / 8 { 2 } else { limits::UNROLLED_ITEMS };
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
