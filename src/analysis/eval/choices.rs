//! Values that depend on a branch. There is one store, and a write under a condition leaves a choice in it.

use super::Truth;
use crate::analysis::limits;
use crate::analysis::machine::{Machine, push};
use crate::analysis::value::{Value, Variable};
use crate::keys::Assumption;

#[derive(Clone)]
pub(in crate::analysis) struct Choice<'p> {
    pub(super) condition: u32,
    pub(super) yes: Value<'p>,
    pub(super) no: Value<'p>,
}

pub(in crate::analysis) type Alternatives<'p> = Vec<(Vec<Assumption>, Value<'p>)>;

impl<'p> Machine<'p> {
    pub(in crate::analysis) fn choose(&mut self, test: Truth, yes: Value<'p>, no: Value<'p>) -> Value<'p> {
        let (condition, yes, no) = match test {
            Truth::Known(way) => return if way { yes } else { no },
            Truth::Open(condition, true) => (condition, yes, no),
            Truth::Open(condition, false) => (condition, no, yes),
        };
        let (yes, no) = (self.arms(yes, condition).0, self.arms(no, condition).1);
        if is_same(&yes, &no) {
            yes
        } else {
            Value::Choice(push(&mut self.heap.choices, Choice { condition, yes, no }))
        }
    }

    fn arms(&self, value: Value<'p>, condition: u32) -> (Value<'p>, Value<'p>) {
        match value {
            Value::Choice(choice) if self.heap.choices[choice].condition == condition => {
                (self.heap.choices[choice].yes.clone(), self.heap.choices[choice].no.clone())
            }
            _ => (value.clone(), value),
        }
    }

    /// `new` where all of `guard` holds, and `old` elsewhere.
    pub(in crate::analysis) fn guarded(&mut self, guard: &[Assumption], new: Value<'p>, old: Value<'p>) -> Value<'p> {
        let Some((&(condition, way), rest)) = guard.split_first() else { return new };
        let (yes, no) = self.arms(old, condition);
        let (taken, other) = if way { (yes, no) } else { (no, yes) };
        let taken = self.guarded(rest, new, taken);
        self.choose(Truth::Open(condition, way), taken, other)
    }

    /// The first of the values whose guard holds, and the last if none does.
    pub(in crate::analysis) fn first_that_holds(&mut self, mut alternatives: Alternatives<'p>) -> Option<Value<'p>> {
        let (_, last) = alternatives.pop()?;
        Some(alternatives.into_iter().rfold(last, |old, (guard, new)| self.guarded(&guard, new, old)))
    }

    /// One of the values. Equal keys choose alike.
    pub(in crate::analysis) fn one_of(
        &mut self,
        key: impl std::hash::Hash,
        values: Vec<Value<'p>>,
    ) -> Option<Value<'p>> {
        let alternatives = values
            .into_iter()
            .enumerate()
            .map(|(index, value)| (vec![(self.intern((&key, index)), true)], value))
            .collect();
        self.first_that_holds(alternatives)
    }

    /// What a variable holds after a write on the present path.
    pub(in crate::analysis) fn overwritten(&mut self, old: Option<Variable<'p>>, new: Value<'p>) -> Variable<'p> {
        let Some(Variable { value: old, mut born }) = old else {
            return Variable { value: new, born: self.now.clone() };
        };
        let path = self.now.path.clone();
        let shared = path.iter().zip(born.path.iter()).take_while(|(now, then)| now == then).count();
        if shared < born.path.len() {
            born.path = path[..shared].into();
        }
        self.spend(path.len() - shared);
        Variable { value: self.guarded(&path[shared..], new, old), born }
    }

    /// The value, less the choices that the present path has already made.
    pub(in crate::analysis) fn narrowed(&self, value: &Value<'p>) -> Value<'p> {
        let mut value = value;
        while let Value::Choice(choice) = value
            && let Choice { condition, yes, no } = &self.heap.choices[*choice]
            && let Some(way) = self.decided(*condition)
        {
            value = if way { yes } else { no };
        }
        value.clone()
    }

    /// Whether the test holds for the value or an arm of it, as far as that is known without work.
    pub(in crate::analysis) fn any_arm(
        &self,
        value: &Value<'p>,
        depth: usize,
        test: &dyn Fn(&Value<'p>) -> bool,
    ) -> bool {
        match self.peek(value) {
            Value::Choice(choice) if depth > 0 => [&self.heap.choices[choice].yes, &self.heap.choices[choice].no]
                .into_iter()
                .any(|arm| self.any_arm(arm, depth - 1, test)),
            plain => test(&plain),
        }
    }

    /// Each plain value that this one can be, with what must hold for it. Too many give one unknown.
    pub(in crate::analysis) fn alternatives(&mut self, value: &Value<'p>) -> Alternatives<'p> {
        let first = self.force(value);
        if !matches!(first, Value::Choice(_)) {
            return vec![(Vec::new(), first)];
        }
        let (mut found, mut pending) = (Vec::new(), vec![(Vec::new(), Vec::new(), first)]);
        while let Some((guard, mut passed, value)) = pending.pop() {
            match self.force(&value) {
                // A field that is set from itself gains nothing by it.
                Value::Choice(choice) if passed.contains(&choice) => {}
                Value::Choice(_)
                    if found.len() + pending.len() >= limits::ALTERNATIVES
                        || !self.spend(1)
                        || self.has_glanced_enough() =>
                {
                    found.clear();
                    break;
                }
                Value::Choice(choice) => {
                    passed.push(choice);
                    let Choice { condition, yes, no } = self.heap.choices[choice].clone();
                    match self.decided_by(&guard, condition) {
                        Some(way) => pending.push((guard, passed, if way { yes } else { no })),
                        None => pending.extend(
                            [(false, no), (true, yes)]
                                .map(|(way, arm)| ([&guard[..], &[(condition, way)]].concat(), passed.clone(), arm)),
                        ),
                    }
                }
                plain => found.push((guard, plain)),
            }
        }
        if found.is_empty() { vec![(Vec::new(), self.unknown())] } else { found }
    }

    /// Like `alternatives`, for a value that is about to be used: code that gets there has ruled out null.
    pub(in crate::analysis) fn present_alternatives(&mut self, value: &Value<'p>) -> Alternatives<'p> {
        let mut alternatives = self.alternatives(value);
        if alternatives.iter().any(|(_, value)| !matches!(value, Value::Null)) {
            alternatives.retain(|(_, value)| !matches!(value, Value::Null));
        }
        if let [(guard, _)] = &mut alternatives[..] {
            guard.clear();
        }
        alternatives
    }

    /// Does the work on each plain value that `value` can be, null aside.
    pub(in crate::analysis) fn each_way(
        &mut self,
        value: &Value<'p>,
        mut work: impl FnMut(&mut Self, Value<'p>) -> Value<'p>,
    ) -> Value<'p> {
        match self.force(value) {
            choice @ Value::Choice(_) => {
                let alternatives = self.present_alternatives(&choice);
                self.on_each(alternatives, work)
            }
            plain => self.on_one(&[], plain, &mut work),
        }
    }

    pub(in crate::analysis) fn on_each(
        &mut self,
        mut alternatives: Alternatives<'p>,
        mut work: impl FnMut(&mut Self, Value<'p>) -> Value<'p>,
    ) -> Value<'p> {
        if alternatives.len() == 1
            && let Some((guard, value)) = alternatives.pop()
        {
            return self.on_one(&guard, value, &mut work);
        }
        let results = alternatives.into_iter().map(|(guard, value)| {
            let result = self.on_one(&guard, value, &mut work);
            (guard, result)
        });
        let results = results.collect();
        self.first_that_holds(results).unwrap_or_default()
    }

    fn on_one(
        &mut self,
        guard: &[Assumption],
        value: Value<'p>,
        work: &mut impl FnMut(&mut Self, Value<'p>) -> Value<'p>,
    ) -> Value<'p> {
        self.work.nesting += 1;
        let result = if self.spend(0) { self.assuming(guard, |m| work(m, value)) } else { self.unknown() };
        self.work.nesting -= 1;
        result
    }
}

fn is_same<'p>(a: &Value<'p>, b: &Value<'p>) -> bool {
    match (a, b) {
        (Value::Null, Value::Null) => true,
        (Value::Bool(a), Value::Bool(b)) => a == b,
        (Value::Int(a), Value::Int(b)) => a == b,
        (Value::Text(a), Value::Text(b)) => a == b,
        (Value::Term(a), Value::Term(b)) => a.hole.id == b.hole.id,
        (Value::List(a), Value::List(b))
        | (Value::Map(a), Value::Map(b))
        | (Value::Buffer(a), Value::Buffer(b))
        | (Value::Object(a), Value::Object(b))
        | (Value::Handle(a), Value::Handle(b))
        | (Value::Lazy(a), Value::Lazy(b))
        | (Value::Choice(a), Value::Choice(b)) => a == b,
        _ => false,
    }
}
