//! Whether a condition holds. Those that are not decided get ids, so that equal ones go the same way.

use std::hash::Hash;

use super::Choice;
use super::cluster_tests::cluster_flag;
use crate::analysis::limits;
use crate::analysis::machine::Machine;
use crate::analysis::value::{Measure, Value};
use crate::ir::{Expr, ExprKind};
use crate::keys::{Assumption, Source};

/// Choices within choices, and conditions within conditions, are looked into this far.
const DEEPEST_CONDITION: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::analysis) enum Truth {
    Known(bool),
    /// It holds when this condition goes this way.
    Open(u32, bool),
}

impl std::ops::Not for Truth {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Self::Known(way) => Self::Known(!way),
            Self::Open(condition, way) => Self::Open(condition, !way),
        }
    }
}

impl<'p> Machine<'p> {
    pub(super) fn test(&mut self, condition: &'p Expr) -> Truth {
        self.tested(condition).1
    }

    /// The value of an expression that is used as a condition, and its truth.
    pub(super) fn tested(&mut self, condition: &'p Expr) -> (Value<'p>, Truth) {
        let truth = match &condition.kind {
            ExprKind::Not(inner) => !self.test(inner),
            ExprKind::Undecided => Truth::Open(self.intern(condition.span), true),
            ExprKind::And(left, right) | ExprKind::Or(left, right) => {
                let stops = matches!(condition.kind, ExprKind::Or(..));
                let (left, first) = self.tested(left);
                let goes_on = if stops { !first } else { first };
                let Some((right, second)) = self.when(goes_on, |m| m.tested(right)) else {
                    return (left, Truth::Known(stops));
                };
                return (self.choose(goes_on, right, left), self.compound(goes_on, second, Truth::Known(stops)));
            }
            _ => {
                let value = self.evaluate(condition);
                let truth = self.cluster_test(condition).map_or_else(
                    || if self.may_test_braces() { self.truth(&value) } else { self.deciding(&value) },
                    Truth::Known,
                );
                return (value, self.on_this_path(truth));
            }
        };
        (self.boolean(truth), self.on_this_path(truth))
    }

    fn deciding(&mut self, value: &Value<'p>) -> Truth {
        let outer = std::mem::replace(&mut self.work.is_deciding, true);
        let truth = self.glancing(|m| m.truth(value));
        self.work.is_deciding = outer;
        truth
    }

    fn on_this_path(&self, truth: Truth) -> Truth {
        match truth {
            Truth::Open(condition, way) => self.decided(condition).map_or(truth, |went| Truth::Known(went == way)),
            known => known,
        }
    }

    pub(in crate::analysis) fn boolean(&mut self, truth: Truth) -> Value<'p> {
        self.choose(truth, Value::Bool(true), Value::Bool(false))
    }

    pub(in crate::analysis) fn open(&mut self, question: impl Hash, about: &[Value<'p>]) -> Truth {
        Truth::Open(self.intern_over(("condition", question), about).0, true)
    }

    fn compound(&mut self, test: Truth, yes: Truth, no: Truth) -> Truth {
        match (test, yes, no) {
            (Truth::Known(way), ..) => {
                if way {
                    yes
                } else {
                    no
                }
            }
            _ if yes == no => yes,
            (_, Truth::Known(way), Truth::Known(_)) => {
                if way {
                    test
                } else {
                    !test
                }
            }
            (Truth::Open(condition, false), ..) => self.compound(Truth::Open(condition, true), no, yes),
            (Truth::Open(condition, true), ..) => {
                let id = self.intern((condition, yes, no));
                self.known.compounds.insert(id, (condition, yes, no));
                Truth::Open(id, true)
            }
        }
    }

    /// Asks a question of each value that `value` can be.
    pub(in crate::analysis) fn ask(
        &mut self,
        value: &Value<'p>,
        question: &mut dyn FnMut(&mut Self, Value<'p>) -> Truth,
    ) -> Truth {
        self.ask_within(value, DEEPEST_CONDITION, question)
    }

    fn ask_within(
        &mut self,
        value: &Value<'p>,
        depth: usize,
        question: &mut dyn FnMut(&mut Self, Value<'p>) -> Truth,
    ) -> Truth {
        match self.force(value) {
            Value::Choice(_) if depth == 0 || !self.spend(1) || self.has_glanced_enough() => {
                let serial = self.serial();
                self.open(serial, &[])
            }
            Value::Choice(choice) => {
                let Choice { condition, yes, no } = self.heap.choices[choice].clone();
                let yes = self.assuming(&[(condition, true)], |m| m.ask_within(&yes, depth - 1, question));
                let no = self.assuming(&[(condition, false)], |m| m.ask_within(&no, depth - 1, question));
                self.compound(Truth::Open(condition, true), yes, no)
            }
            plain => question(self, plain),
        }
    }

    pub(in crate::analysis) fn truth(&mut self, value: &Value<'p>) -> Truth {
        self.ask(value, &mut |m, value| match &value {
            Value::Null => Truth::Known(false),
            Value::Bool(value) => Truth::Known(*value),
            Value::Int(value) => Truth::Known(*value != 0),
            Value::Text(text) if text.len() == 0 || text.literals().next().is_some() => Truth::Known(text.len() > 0),
            Value::Term(term)
                if term.hole.source == Source::Setting
                    && let Some(way) = cluster_flag(&term.hole.name) =>
            {
                Truth::Known(way)
            }
            Value::Term(term) if let Some(text) = m.model.deployment.value_of(&term.hole.name) => {
                Truth::Known(!text.is_empty())
            }
            Value::List(list) if !m.fill(&value) => m.open(("handed on", list), &[]),
            Value::List(list) => match m.items(&value) {
                items if items.iter().any(|item| item.is_certain()) => Truth::Known(true),
                // In a loop, a later statement may have filled it on an earlier turn.
                items if items.is_empty() && m.now.turns.is_empty() => Truth::Known(false),
                items => m.open(("filled", list, items.len()), &[]),
            },
            Value::Map(index) | Value::Buffer(index) => m.open(("filled", index, matches!(value, Value::Map(_))), &[]),
            Value::Text(_) | Value::Term(_) | Value::External(..) => m.open("true", &[value]),
            _ => !m.is_null(&value),
        })
    }

    pub(in crate::analysis) fn is_null(&mut self, value: &Value<'p>) -> Truth {
        self.ask(value, &mut |m, value| match &value {
            Value::Null => Truth::Known(true),
            Value::Object(object) if !m.heap.objects[*object].is_exact => m.open("null", &[value]),
            Value::Handle(handle) if m.heap.handles[*handle].may_be_null => m.open("null", &[value]),
            Value::Term(term) if m.model.deployment.value_of(&term.hole.name).is_some() => Truth::Known(false),
            Value::Term(_) | Value::External(..) => m.open("null", &[value]),
            _ => Truth::Known(false),
        })
    }

    pub(in crate::analysis) fn equal(&mut self, left: &Value<'p>, right: &Value<'p>) -> Truth {
        self.ask(left, &mut |m, left| m.ask(right, &mut |m, right| m.plain_values_equal(&left, &right)))
    }

    fn plain_values_equal(&mut self, left: &Value<'p>, right: &Value<'p>) -> Truth {
        match (left, right) {
            (Value::Null, other) | (other, Value::Null) => self.is_null(other),
            (Value::Bool(way), other) | (other, Value::Bool(way)) => {
                if *way {
                    self.truth(other)
                } else {
                    !self.truth(other)
                }
            }
            (Value::Int(a), Value::Int(b)) => Truth::Known(a == b),
            (Value::Term(term), Value::Int(..0)) if matches!(term.measure, Some(Measure::Offset(_))) => {
                Truth::Known(false)
            }
            (Value::Text(a), Value::Text(b)) if a.constant().is_some() && b.constant().is_some() => {
                Truth::Known(a == b)
            }
            (Value::Text(a), Value::Text(b)) if is_longer(a, b) || is_longer(b, a) => Truth::Known(false),
            (Value::Object(a), Value::Object(b))
                if self.member_name(*a).is_some() && self.member_name(*b).is_some() =>
            {
                Truth::Known(a == b)
            }
            _ if self.identity(left) == self.identity(right) => Truth::Known(true),
            _ => {
                let truth = self.open("equal", &[left.clone(), right.clone()]);
                if let Truth::Open(id, _) = truth
                    && self.is_slot(left)
                    && self.is_slot(right)
                {
                    self.known.gaps[id as usize].is_slot = true;
                }
                if let (length, Value::Int(1)) | (Value::Int(1), length) = (left, right) {
                    self.note_one_at_most(length, truth);
                }
                truth
            }
        }
    }

    pub(in crate::analysis) fn decided(&self, condition: u32) -> Option<bool> {
        self.decided_by(&self.now.path, condition)
    }

    pub(super) fn decided_by(&self, path: &[Assumption], condition: u32) -> Option<bool> {
        path.iter().find_map(|assumption| self.implied(*assumption, condition, DEEPEST_CONDITION))
    }

    /// Where `a and b` holds, so does each; where `a or b` does not, neither does.
    fn implied(&self, (assumed, way): Assumption, wanted: u32, depth: usize) -> Option<bool> {
        if assumed == wanted {
            return Some(way);
        }
        // A compound is made after its parts, so its id is higher.
        (depth > 0 && wanted < assumed).then_some(())?;
        let (first, yes, no) = *self.known.compounds.get(&assumed)?;
        let (went, rest) = [(true, yes, no), (false, no, yes)]
            .into_iter()
            .find(|arm| arm.2 == Truth::Known(!way))
            .map(|arm| (arm.0, arm.1))?;
        self.implied((first, went), wanted, depth - 1).or_else(|| match rest {
            Truth::Open(second, sense) => self.implied((second, sense == way), wanted, depth - 1),
            Truth::Known(_) => None,
        })
    }

    pub(in crate::analysis) fn assume(&mut self, guard: &[Assumption]) {
        if !guard.is_empty() {
            // Forgetting the oldest keeps writes guarded by the branch that they are in.
            let kept = &self.now.path[self.now.path.len().saturating_sub(limits::ASSUMPTIONS)..];
            self.now.path = kept.iter().chain(guard).copied().collect();
        }
    }

    pub(in crate::analysis) fn assuming<T>(&mut self, guard: &[Assumption], work: impl FnOnce(&mut Self) -> T) -> T {
        let path = self.now.path.clone();
        self.assume(guard);
        let result = work(self);
        self.now.path = path;
        result
    }

    /// Does the work where `truth` holds, unless it never does.
    pub(in crate::analysis) fn when<T>(&mut self, truth: Truth, work: impl FnOnce(&mut Self) -> T) -> Option<T> {
        match truth {
            Truth::Known(way) => way.then(|| work(self)),
            Truth::Open(condition, way) => Some(self.assuming(&[(condition, way)], work)),
        }
    }

    /// What is still open in a guard, or nothing if the present path rules it out.
    pub(in crate::analysis) fn still_open(&self, guard: &[Assumption]) -> Option<Vec<Assumption>> {
        let mut open = Vec::new();
        for &(condition, way) in guard {
            match self.decided(condition).or_else(|| self.decided_by(&open, condition)) {
                Some(went) if went != way => return None,
                Some(_) => {}
                None => open.push((condition, way)),
            }
        }
        Some(open)
    }
}

/// Whether the literal parts of `text` alone are more than all of a constant.
fn is_longer(text: &crate::keys::Template, other: &crate::keys::Template) -> bool {
    other.gaps().next().is_none() && text.literals().map(|literal| literal.bytes.len()).sum::<usize>() > other.len()
}
