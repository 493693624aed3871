//! Members that records and Lombok write for a class.

use rustc_hash::FxHashSet;

use super::classes::Modifiers;
use crate::base::{Name, Span};
use crate::ir::{Class, Expr, ExprKind, Field, Function, Param, Role, Stmt, Target};

pub(super) fn record_members(class: &mut Class, components: Vec<Param>) {
    let span = Span { end: class.span.start, ..class.span };
    let accessors: Vec<_> =
        class.fields.iter().take(components.len()).map(|field| getter(&field.name, field, span)).collect();
    class.methods.extend(accessors);
    let is_canonical = |method: &Function| {
        method.role == Role::Constructor && method.body.get().is_some_and(|body| body.params.len() == components.len())
    };
    if !class.methods.iter().any(is_canonical) {
        class.methods.push(canonical_constructor(Function::new(&class.name, span, Vec::new(), Vec::new()), components));
    }
}

/// A constructor that does what `written` does, and then stores each parameter in its field.
pub(super) fn canonical_constructor(mut written: Function, params: Vec<Param>) -> Function {
    let mut statements = written.body.take().unwrap_or_default().statements;
    statements.extend(params.iter().map(|param| store(&param.name, written.span)));
    Function { role: Role::Constructor, ..Function::new(&written.name, written.span, params, statements) }
}

pub(super) fn lombok_constructors(class: &mut Class, modifiers: &Modifiers<'_>, required: &[usize]) {
    class.has_builder = modifiers.has(&["Builder", "SuperBuilder"]);
    let span = Span { end: class.span.start, ..class.span };
    let constructor = |wanted: &dyn Fn(usize, &Field) -> bool| {
        let fields = class.fields.iter().enumerate().filter(|(index, field)| wanted(*index, field));
        let params = fields.map(|(_, field)| param(field)).collect();
        canonical_constructor(Function::new(&class.name, span, Vec::new(), Vec::new()), params)
    };
    let is_final = |field: &Field| field.is_final || modifiers.has(&["Value"]);
    let all = modifiers
        .has(&["AllArgsConstructor", "Value"])
        .then(|| constructor(&|_, field| !field.is_static && (field.value.is_none() || !is_final(field))));
    let some =
        modifiers.has(&["RequiredArgsConstructor", "Data"]).then(|| constructor(&|index, _| required.contains(&index)));
    class.methods.extend(all.into_iter().chain(some));
}

pub(super) fn lombok_accessors(field: &Field, own: &Modifiers<'_>, class: &Modifiers<'_>, span: Span) -> Vec<Function> {
    let wants = |names: &[&str]| own.has(&names[..1]) || !field.is_static && class.has(names);
    let mut letters = field.name.chars();
    let capitalised: String = letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect();
    let span = Span { end: span.start, ..span };
    let mut accessors = Vec::new();
    if wants(&["Getter", "Data", "Value"]) {
        let verb = if field.ty.as_ref().is_some_and(|ty| ty.name == "boolean") { "is" } else { "get" };
        accessors.push(getter(&format!("{verb}{capitalised}"), field, span));
    }
    if wants(&["Setter", "Data"]) && !own.has(&["final"]) {
        let body = vec![store(&field.name, span), Stmt::Return(ExprKind::This.at(span))];
        accessors.push(Function {
            role: Role::Method,
            ..Function::new(&format!("set{capitalised}"), span, vec![param(field)], body)
        });
    }
    accessors
}

/// Lombok writes no accessor where the class has a method with its name and number of parameters.
pub(super) fn drop_overridden_accessors(class: &mut Class) {
    let arity = |method: &Function| method.arity.or_else(|| Some(method.body.get()?.params.len()));
    let is_generated = |method: &Function| method.span.len() == 0;
    if class.methods.iter().any(is_generated) {
        let written = class.methods.iter().filter(|method| !is_generated(method));
        let written: FxHashSet<_> = written.map(|method| (method.name.clone(), arity(method))).collect();
        class
            .methods
            .retain(|method| !is_generated(method) || !written.contains(&(method.name.clone(), arity(method))));
    }
}

fn getter(name: &str, field: &Field, span: Span) -> Function {
    let role = if field.is_static { Role::Plain } else { Role::Method };
    Function { role, ..Function::new(name, span, Vec::new(), vec![Stmt::Return(Expr::name(&field.name, span))]) }
}

fn param(field: &Field) -> Param {
    Param { ty: field.ty.clone(), ..Param::named(&field.name) }
}

fn store(name: &Name, span: Span) -> Stmt {
    Stmt::Assign(Target::Attr(ExprKind::This.at(span), name.clone()), Expr::name(name, span))
}
