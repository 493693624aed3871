//! Code that asks whether it runs on a cluster. It does, so the other arm is not judged.

use super::Truth;
use crate::analysis::machine::{Duty, Machine};
use crate::analysis::value::{Declared, Value};
use crate::base::{has_word, last_segment};
use crate::ir::{Expr, ExprKind, Operator, Type};
use crate::model::ClientKind;

const CLUSTER: &[&str] = &["cluster", "clustered", "clustering"];
const NOT_A_CLUSTER: &[&str] = &["standalone", "sentinel"];
const NEGATIONS: &[&str] = &["non", "not", "no", "disable", "disabled", "without"];
/// These make a name that of a thing, and not of a mode.
const THINGS: &[&str] = &["id", "ids", "name", "names", "size", "count", "key", "keys", "error", "down"];

/// The value on a cluster of a flag with this name, if the name is about that.
pub(super) fn cluster_flag(name: &str) -> Option<bool> {
    let name = last_segment(name);
    let could_be = ["luster", "LUSTER", "tandalone", "TANDALONE"].iter().any(|part| name.contains(part));
    (could_be && !has_word(name, THINGS)).then_some(())?;
    let says_cluster = has_word(name, CLUSTER);
    (says_cluster || has_word(name, NOT_A_CLUSTER)).then(|| says_cluster != has_word(name, NEGATIONS))
}

/// Whether a constant that a mode is compared with stands for a cluster.
fn mode(constant: &Expr) -> Option<bool> {
    let name = match &constant.kind {
        ExprKind::Text(text) => text.constant_text()?,
        ExprKind::Name(name) | ExprKind::Attr(_, name) if !name.contains(char::is_lowercase) => name.to_string(),
        _ => return None,
    };
    cluster_flag(&name).or_else(|| has_word(&name, NOT_A_CLUSTER).then_some(false)).filter(|_| !name.contains(' '))
}

fn flag(value: &Expr) -> Option<bool> {
    match &value.kind {
        // `settings.get("cluster_mode")` is named by its argument.
        ExprKind::Call(call) => value
            .last_name()
            .and_then(|name| cluster_flag(name))
            .or_else(|| call.args.iter().take(2).find_map(|arg| text_flag(&arg.value))),
        ExprKind::Op(Operator::Index, operands) => operands.last().and_then(text_flag),
        _ => cluster_flag(value.last_name()?),
    }
}

fn text_flag(value: &Expr) -> Option<bool> {
    if let ExprKind::Text(_) = value.kind { mode(value) } else { None }
}

fn comparison(value: &Expr, constant: &Expr) -> Option<bool> {
    match &constant.kind {
        ExprKind::Null => flag(value).map(|way| !way),
        ExprKind::Bool(wanted) => flag(value).map(|way| way == *wanted),
        ExprKind::Text(text) if matches!(text.constant_text().as_deref(), Some("true" | "True" | "1" | "yes")) => {
            flag(value)
        }
        _ => mode(constant),
    }
}

impl<'p> Machine<'p> {
    /// The answer on a cluster, if the expression is spelled like a test for one.
    pub(super) fn cluster_test(&mut self, condition: &Expr) -> Option<bool> {
        let answer = match &condition.kind {
            ExprKind::Op(Operator::Equal | Operator::IsCase, operands) => match &operands[..] {
                [left, right, ..] => comparison(left, right).or_else(|| comparison(right, left)),
                _ => None,
            },
            ExprKind::Call(call)
                if let (ExprKind::Attr(owner, name), [other]) = (&call.callee.kind, &call.args[..])
                    && self.tables().standard.method(name) == Some(crate::model::Builtin::Equals) =>
            {
                comparison(owner, &other.value).or_else(|| comparison(&other.value, owner))
            }
            ExprKind::Call(call) if call.args.get(1).is_some_and(|arg| self.names_cluster_method(&arg.value)) => {
                Some(true)
            }
            _ => flag(condition),
        };
        if answer.is_some() {
            self.note_cluster_test();
        }
        answer
    }

    /// As in `hasattr(client, "name")`.
    fn names_cluster_method(&self, argument: &Expr) -> bool {
        let ExprKind::Text(text) = &argument.kind else { return false };
        let libraries = &self.tables().libraries;
        text.constant_text().is_some_and(|name| libraries.iter().any(|library| library.cluster_only.has(&name)))
    }

    /// A test on the way to the operation may be what keeps callers from it. One in other code cannot.
    pub(super) fn note_cluster_test(&mut self) {
        self.outcome.skipped_standalone_code |= self.work.state_depth == 0
            && (self.here().duty != Duty::Value || self.work.running.len() <= self.chain.len() + 1);
    }

    pub(super) fn is_instance(&mut self, value: &Value<'p>, ty: &'p Type) -> Truth {
        let options = if ty.name == Type::UNION { &ty.args[..] } else { std::slice::from_ref(ty) };
        let classes: Vec<_> = options.iter().map(|ty| self.type_value(Declared { ty, frame: self.frame })).collect();
        let answers: Vec<_> =
            options.iter().zip(&classes).filter_map(|(ty, class)| self.client_class_test(ty, class)).collect();
        if !answers.is_empty() {
            self.note_cluster_test();
            return Truth::Known(answers.contains(&true));
        }
        self.ask(value, &mut |m, value| {
            let answers: Option<Vec<bool>> =
                options.iter().zip(&classes).map(|(ty, class)| m.has_type(&value, ty, class)).collect();
            let names: Vec<_> = options.iter().map(|ty| &ty.name).collect();
            answers.map_or_else(
                || m.open(names, std::slice::from_ref(&value)),
                |answers| Truth::Known(answers.contains(&true)),
            )
        })
    }

    /// A test for a standalone class is false only in a project that knows of the other kind.
    fn client_class_test(&mut self, ty: &Type, class: &Value<'p>) -> Option<bool> {
        let (tables, name) = (self.tables(), last_segment(&ty.name));
        let row = if let Value::External(path, _) = class { tables.type_rows(path).next() } else { None };
        let client = row.and_then(|(_, row)| tables.client(row.clients.iter().next()?));
        let kind = client.map(|client| client.kind);
        let real_name = if let Value::External(path, _) = class { last_segment(path) } else { name };
        if has_word(real_name, CLUSTER)
            && (kind.is_some() || tables.names_redis(name))
            && cluster_flag(real_name).is_some()
            && !real_name.ends_with("Exception")
        {
            return Some(true);
        }
        let names_a_cluster_class = || {
            self.source_of_frame().is_some_and(|file| file.text.contains("Cluster"))
                || client.is_some_and(|own| self.survey.shows(self.here().scope.module.language, tables.twin(own)))
        };
        (kind == Some(ClientKind::Standalone)
            && row.is_some_and(|(_, row)| row.does.is_none())
            && names_a_cluster_class())
        .then_some(false)
    }
}
