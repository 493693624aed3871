//! Declared types, which say what a term is when nothing better is known.

use std::rc::Rc;

use super::Task;
use crate::analysis::machine::Machine;
use crate::analysis::value::{Declared, Term, Value};
use crate::base::{Name, last_segment};
use crate::ir::Type;
use crate::keys::Source;
use crate::model::Sort;

/// Aliases and wrappers are looked through this many times.
const DEEPEST_TYPE: usize = 6;

impl<'p> Machine<'p> {
    pub(in crate::analysis) fn typed(&mut self, value: Value<'p>, declared: Option<Declared<'p>>) -> Value<'p> {
        match (&value, declared) {
            (Value::Lazy(_) | Value::Choice(_) | Value::Term(_) | Value::External(..), Some(declared)) => {
                self.later(Task::Typed(value, declared))
            }
            (Value::Function(closure), Some(_)) if closure.passed_as.get().is_none() => {
                closure.passed_as.set(declared);
                value
            }
            (Value::Handle(_), Some(declared)) => self.as_type(value, declared),
            _ => value,
        }
    }

    pub(super) fn as_type(&mut self, value: Value<'p>, declared: Declared<'p>) -> Value<'p> {
        let term = match &value {
            Value::Term(term) => term.clone(),
            Value::External(..) => Rc::new(self.as_term(&value)),
            Value::Handle(handle) if self.heap.handles[*handle].is_guessed() => {
                self.narrow_client(&value, declared);
                return value;
            }
            _ => return value,
        };
        self.instance_of(&term, declared, DEEPEST_TYPE).unwrap_or(value)
    }

    fn instance_of(&mut self, term: &Term<'p>, declared: Declared<'p>, depth: usize) -> Option<Value<'p>> {
        let Declared { ty, frame } = declared;
        let depth = depth.checked_sub(1)?;
        let sort = self.model.tables(self.heap.frames[frame].scope.module.language).standard.sort(&ty.name);
        if ty.name == Type::UNION {
            let options: Vec<_> =
                ty.args.iter().filter_map(|ty| self.instance_of(term, Declared { ty, frame }, depth)).collect();
            let sorts: Vec<_> = options.iter().map(|option| self.sort_of(option)).collect();
            // A type that covers both kinds of client is the cluster kind.
            let client = options
                .iter()
                .filter(|option| matches!(option, Value::Handle(_)))
                .rev()
                .max_by_key(|option| self.is_cluster_client(option));
            return client.or(options.first().filter(|_| sorts.iter().all(|sort| *sort == sorts[0]))).cloned();
        }
        let with = |sort| Term { sort, declared: Some(declared), ..term.clone() };
        Some(match sort {
            Some(Sort::Any) => return None,
            Some(Sort::Wrapper) => return self.instance_of(term, Declared { ty: ty.args.first()?, frame }, depth),
            Some(Sort::Number) => with(Sort::Number).with_source(Source::Number).into(),
            Some(Sort::Label) => with(Sort::Label).with_source(Source::Label).into(),
            Some(Sort::Token) => with(Sort::Token).with_source(Source::Token).into(),
            Some(sort) => with(sort).into(),
            None => match self.type_value(declared) {
                Value::Class(class) => self.instance(&class, term),
                Value::External(path, _) => {
                    self.in_frame(frame, |m| m.handle_of_type(&path, term)).unwrap_or_else(|| with(term.sort).into())
                }
                Value::Term(alias) => return self.instance_of(term, alias.declared?, depth),
                _ => return None,
            },
        })
    }

    /// The class or alias that a type's name means. Variables do not hide it.
    pub(in crate::analysis) fn type_value(&mut self, declared: Declared<'p>) -> Value<'p> {
        let mut segments = declared.ty.name.split('.').map(Name::from);
        let first = segments.next().unwrap_or_default();
        self.in_frame(declared.frame, |m| {
            let is_type = |value: &Value<'p>| {
                matches!(value, Value::Class(_) | Value::External(_, true))
                    || matches!(m.task_of(value), Some(Task::Import(_)))
            };
            let local = m.variable(&first).filter(is_type);
            let start = local
                .or_else(|| m.class_in_scope(&first))
                .unwrap_or_else(|| m.module_name(m.here().scope.module, &first));
            // An import that is tried with a fall-back means what it first tries.
            let first_of = |m: &mut Self, value: &Value<'p>| m.present_alternatives(value).swap_remove(0).1;
            match first_of(m, &start) {
                Value::External(_, false) if declared.ty.name.contains('.') => m.import(&declared.ty.name),
                start => segments.fold(start, |owner, name| {
                    let inner = m.attribute(owner, &name, Default::default());
                    first_of(m, &inner)
                }),
            }
        })
    }

    /// The type of a collection's elements, or with `last`, of a map's values.
    pub(in crate::analysis) fn inner_type(term: &Term<'p>, last: bool) -> Option<Declared<'p>> {
        let Declared { ty, frame } = term.declared.filter(|_| matches!(term.sort, Sort::List | Sort::Map))?;
        let is_tuple = term.sort == Sort::List && ty.args.len() > 1;
        Some(Declared { ty: if last { ty.args.last() } else { ty.args.first() }.filter(|_| !is_tuple)?, frame })
    }

    /// For a value that is not lazy.
    pub(in crate::analysis) fn sort_of(&mut self, value: &Value<'p>) -> Sort {
        match value {
            Value::Bool(_) | Value::Int(_) => Sort::Number,
            Value::Text(_) | Value::Buffer(_) => Sort::Text,
            Value::Term(term) => term.sort,
            Value::List(_) => Sort::List,
            Value::Map(_) => Sort::Map,
            Value::Object(_) | Value::Handle(_) | Value::Function(_) | Value::Method(_) | Value::Class(_) => {
                Sort::Foreign
            }
            _ => Sort::Any,
        }
    }

    /// Whether the value is of the type, if that is known.
    pub(super) fn has_type(&mut self, value: &Value<'p>, ty: &Type, class: &Value<'p>) -> Option<bool> {
        let (own, wanted) = (self.sort_of(value), self.tables().standard.sort(&ty.name));
        match (value, class) {
            (Value::Null, _) => Some(false),
            (Value::Object(object), Value::Class(class)) => {
                let (own, is_exact) = (self.heap.objects[*object].class.clone(), self.heap.objects[*object].is_exact);
                if self.inherits(&own, class) { Some(true) } else { is_exact.then_some(false) }
            }
            (_, Value::Class(_)) => matches!(own, Sort::Text | Sort::Number | Sort::List | Sort::Map).then_some(false),
            _ if own == Sort::Any || matches!(wanted, None | Some(Sort::Any | Sort::Wrapper)) => None,
            // Text and bytes are one here, and so are the kinds of list.
            _ => Some(Some(own) == wanted),
        }
    }

    /// How well an argument fits a parameter of an overload. Below zero, it cannot.
    pub(super) fn fit(&mut self, value: &Value<'p>, declared: Declared<'p>) -> i32 {
        let value = self.present_alternatives(value).swap_remove(0).1;
        let wanted = self.tables().standard.sort(&declared.ty.name);
        let own_name = match &value {
            Value::Term(term) => term.declared.map(|own| last_segment(&own.ty.name)),
            Value::Object(object) => Some(self.heap.objects[*object].class.class.name.as_str()),
            _ => None,
        };
        match (self.sort_of(&value), wanted) {
            _ if own_name == Some(last_segment(&declared.ty.name)) => 3,
            (Sort::Any, _) | (_, Some(Sort::Any | Sort::Wrapper)) => 0,
            (Sort::Foreign, None) => 1,
            (own, Some(wanted)) if own == wanted => 2,
            // A type parameter.
            (_, None) if declared.ty.name.len() <= 2 => 0,
            _ => -4,
        }
    }
}
