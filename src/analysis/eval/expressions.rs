//! Expressions. Variables are read at once; whatever else has no effect waits.

use std::rc::Rc;

use super::Task;
use crate::analysis::machine::{Duty, Machine};
use crate::analysis::value::{ClassRef, Closure, Declared, Scope, Value};
use crate::ir::{Expr, ExprKind, Operator, Passing, Stmt};
use crate::keys::Source;

impl<'p> Machine<'p> {
    pub(in crate::analysis) fn evaluate(&mut self, expr: &'p Expr) -> Value<'p> {
        if !self.spend(1) {
            return self.unknown();
        }
        self.work.nesting += 1;
        let value = self.evaluate_kind(expr);
        self.work.nesting -= 1;
        value
    }

    fn evaluate_kind(&mut self, expr: &'p Expr) -> Value<'p> {
        match &expr.kind {
            ExprKind::Null => Value::Null,
            ExprKind::Bool(value) => Value::Bool(*value),
            ExprKind::Int(value) => Value::Int(*value),
            ExprKind::Text(text) => Value::Text(text.clone()),
            ExprKind::Name(name) => self.variable(name).unwrap_or_else(|| self.later(Task::Name(name))),
            ExprKind::Import(path) => self.later(Task::Import(path)),
            ExprKind::This | ExprKind::Super => self.this(),
            ExprKind::Attr(owner, name) if matches!(owner.kind, ExprKind::Super) => {
                self.inherited_attribute(name, expr.span)
            }
            ExprKind::Attr(owner, name) => {
                let owner = self.evaluate(owner);
                if let Value::Object(object) = self.peek(&owner) {
                    self.finish_construction(object);
                }
                self.written_field(&owner, name)
                    .unwrap_or_else(|| self.later(Task::Attr(owner, name.clone(), expr.span)))
            }
            ExprKind::Call(call) => self.evaluate_call(call, expr.span),
            ExprKind::MethodRef(owner, name) => Value::Method(Rc::new((self.evaluate(owner), name.clone()))),
            ExprKind::Op(operator, operands) => self.evaluate_operator(*operator, operands, expr),
            ExprKind::Not(_) | ExprKind::And(..) | ExprKind::Or(..) => self.tested(expr).0,
            ExprKind::Conditional(parts) => {
                let test = self.test(&parts[0]);
                let (yes, no) =
                    (self.when(test, |m| m.evaluate(&parts[1])), self.when(!test, |m| m.evaluate(&parts[2])));
                self.choose(test, yes.unwrap_or_default(), no.unwrap_or_default())
            }
            ExprKind::IsA(value, ty) => {
                let value = self.evaluate(value);
                self.later(Task::IsA(value, ty))
            }
            ExprKind::Typed(value, ty) => {
                let value = self.evaluate(value);
                self.typed(value, Some(Declared { ty, frame: self.frame }))
            }
            ExprKind::Type(ty) => {
                let term = self.input(expr.span, &ty.name, Source::Input);
                crate::analysis::value::Term { declared: Some(Declared { ty, frame: self.frame }), ..term }.into()
            }
            ExprKind::List(args) => {
                let values: Vec<_> = args.iter().map(|arg| self.evaluate(&arg.value)).collect();
                let must_wait =
                    args.iter().zip(&values).any(|(arg, value)| arg.passing == Passing::Spread && !value.is_mutable());
                if must_wait { self.later(Task::List(args, values)) } else { self.perform(&Task::List(args, values)) }
            }
            ExprKind::Map(entries) => self.evaluate_map(entries),
            ExprKind::Function(function) => {
                let is_unit = self.here().is_top && !function.name.is_empty() && self.work.script.is_none();
                let closure = Closure::new(
                    function,
                    if is_unit { Scope::of(self.here().scope.module) } else { self.scope_within() },
                );
                if !is_unit {
                    self.run_at_end(closure.clone());
                }
                Value::Function(closure)
            }
            ExprKind::Class(class) if self.here().is_top && !class.name.is_empty() => {
                Value::Class(Rc::new(ClassRef { class, scope: Scope::of(self.here().scope.module) }))
            }
            ExprKind::Class(class) => {
                let local = Rc::new(ClassRef { class, scope: self.scope_within() });
                let this = self.some_instance(&local);
                class
                    .methods
                    .iter()
                    .for_each(|method| self.run_at_end(Closure::new(method, local.inside(Some(this.clone())))));
                Value::Class(local)
            }
            ExprKind::Block(statements, result) => {
                self.assuming(&[], |m| m.execute(statements));
                self.evaluate(result)
            }
            ExprKind::Generator(statements) => self.generate(statements),
            ExprKind::Yield(arg) => {
                let item = self.evaluate(&arg.value).at(arg.value.span);
                let items = if arg.passing == Passing::Spread { self.elements(&item) } else { vec![item] };
                let list = self.yielded_list();
                items.into_iter().for_each(|item| self.append(list, item));
                Value::Null
            }
            ExprKind::Undecided => self.input(expr.span, "value", Source::Input).into(),
            ExprKind::Unknown => self.unknown(),
        }
    }

    fn evaluate_operator(&mut self, operator: Operator, operands: &'p [Expr], whole: &'p Expr) -> Value<'p> {
        if operator == Operator::Equal
            && let Some(answer) = self.cluster_test(whole)
        {
            return Value::Bool(answer);
        }
        let items: Vec<_> = operands.iter().map(|operand| self.evaluate(operand).at(operand.span)).collect();
        // A collection may change before the result is needed, and a handle must stay recognisable.
        let cannot_wait = items.iter().any(|item| {
            matches!(self.peek(&item.value), Value::List(_) | Value::Map(_) | Value::Buffer(_) | Value::Handle(_))
        });
        let task = Task::Op(operator, items, whole.span);
        if cannot_wait && !matches!(operator, Operator::Contains | Operator::Equal) {
            self.perform(&task)
        } else {
            self.later(task)
        }
    }

    fn evaluate_map(&mut self, entries: &'p [(Option<Expr>, Expr)]) -> Value<'p> {
        let map = self.new_map();
        for (key, value) in entries {
            let key = key.as_ref().map(|key| self.evaluate(key).at(key.span));
            let value = self.evaluate(value).at(value.span);
            match key {
                Some(key) => self.put(map, key, value.value),
                None => self.merge(map, &value),
            }
        }
        Value::Map(map)
    }

    fn generate(&mut self, statements: &'p [Stmt]) -> Value<'p> {
        let frame = self.new_frame(self.scope_within(), self.here().duty, self.here().calls.clone());
        self.in_frame(frame, |m| {
            let list = m.yielded_list();
            m.assuming(&[], |m| m.execute(statements));
            m.run_uncalled_closures();
            Value::List(list)
        })
    }

    fn yielded_list(&mut self) -> usize {
        self.here().yielded.unwrap_or_else(|| {
            let list = self.at_moment(self.here().born.clone(), Self::new_list);
            *self.here_mut().yielded.insert(list)
        })
    }

    fn scope_within(&self) -> Scope<'p> {
        Scope { parent: Some(self.frame), ..self.here().scope.clone() }
    }

    fn run_at_end(&mut self, closure: Rc<Closure<'p>>) {
        if !matches!(self.here().duty, Duty::Value | Duty::Follow) {
            let now = self.now.clone();
            self.here_mut().closures.push((closure, now));
        }
    }
}
