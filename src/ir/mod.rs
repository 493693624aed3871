//! One small language-neutral form of source code.

mod code;
pub(crate) mod format;
mod program;

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

pub(crate) use code::{Arg, Call, Expr, ExprKind, Operator, Passing, Stmt, Target};
pub(crate) use program::{Comments, Program, Resolved};

use crate::base::{Language, Name, Span};

#[derive(Debug)]
pub(crate) struct Module {
    pub(crate) language: Language,
    /// The top-level code. Imports, classes and functions are bindings in it.
    pub(crate) top: Function,
    /// Modules or packages whose every name is in scope.
    pub(crate) wildcards: Vec<Name>,
    /// The dotted path that qualifies its names, where the source declares one.
    pub(crate) package: Name,
    /// For each top-level name, the statements that bind or change it.
    definitions: FxHashMap<Name, Vec<usize>>,
}

#[derive(Debug, Default)]
pub(crate) struct Class {
    pub(crate) name: Name,
    pub(crate) span: Span,
    pub(crate) bases: Vec<Type>,
    pub(crate) fields: Vec<Field>,
    pub(crate) methods: Vec<Function>,
    pub(crate) classes: Vec<Class>,
    /// Whether its methods reach its members by bare name.
    pub(crate) members_in_scope: bool,
    /// Whether several methods may share a name.
    pub(crate) overloads: bool,
    pub(crate) is_enum: bool,
    /// Whether any object with its methods counts as one of it.
    pub(crate) is_structural: bool,
    /// Whether its constructor takes its instance fields, in order or by name, without saying so.
    pub(crate) is_record: bool,
    /// Whether a generated builder can set its fields.
    pub(crate) has_builder: bool,
    /// Empty until `methods_named` is asked.
    pub(crate) methods_by_name: OnceLock<FxHashMap<Name, Vec<usize>>>,
}

impl Class {
    pub(crate) fn methods_named(&self, name: &str) -> impl Iterator<Item = &Function> + use<'_> {
        let index = self.methods_by_name.get_or_init(|| {
            let mut index = FxHashMap::<Name, Vec<usize>>::default();
            self.methods
                .iter()
                .enumerate()
                .for_each(|(at, method)| index.entry(method.name.clone()).or_default().push(at));
            index
        });
        index.get(name).into_iter().flatten().map(|at| &self.methods[*at])
    }
}

#[derive(Debug, Default)]
pub(crate) struct Field {
    pub(crate) name: Name,
    pub(crate) ty: Option<Type>,
    pub(crate) value: Option<Expr>,
    pub(crate) is_final: bool,
    pub(crate) is_static: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Function {
    pub(crate) name: Name,
    pub(crate) span: Span,
    pub(crate) role: Role,
    /// How many arguments it takes, where that is fixed and is known before the body is parsed.
    pub(crate) arity: Option<usize>,
    pub(crate) returns: Option<Type>,
    /// Empty until `Program::body` is asked, in a large file.
    pub(crate) body: OnceLock<Body>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Role {
    #[default]
    Plain,
    Method,
    Constructor,
    Property,
    /// A method that receives the class.
    ClassMethod,
}

#[derive(Debug, Default)]
pub(crate) struct Body {
    pub(crate) params: Vec<Param>,
    /// The name that it has for its object or class, where that is a parameter.
    pub(crate) receiver: Option<Name>,
    pub(crate) statements: Vec<Stmt>,
    /// Declared but not implemented here.
    pub(crate) is_abstract: bool,
    /// Whether it was parsed on its own, and not with the code around it.
    pub(crate) is_parsed_alone: bool,
    /// Only for what is parsed alone, and empty until `Program::sites` is asked.
    pub(crate) sites: OnceLock<Vec<Site>>,
    /// Why part of it is missing.
    pub(crate) problem: Option<Problem>,
}

#[derive(Clone, Debug)]
pub(crate) struct Site {
    pub(crate) kind: SiteKind,
    pub(crate) name: Name,
    pub(crate) span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum SiteKind {
    Call,
    /// An assignment to a field or variable.
    Write,
    /// A method call on, or a store into, a named field or variable.
    Touch,
}

/// Something that kept part of a file from being analysed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Problem {
    pub(crate) span: Span,
    pub(crate) reason: String,
}

#[derive(Debug, Default)]
pub(crate) struct Param {
    pub(crate) name: Name,
    pub(crate) kind: ParamKind,
    pub(crate) ty: Option<Type>,
    pub(crate) default: Option<Expr>,
    /// What a framework passes when nothing in the project calls the function.
    pub(crate) injected: Option<Expr>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum ParamKind {
    #[default]
    One,
    Rest,
    /// The remaining arguments, or one array in their place.
    RestOrArray,
    Keywords,
}

/// A type as written, resolved only when a value needs it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Type {
    pub(crate) name: Name,
    pub(crate) args: Vec<Type>,
}

impl Type {
    pub(crate) const UNION: &str = "|";
    pub(crate) const ARRAY: &str = "[]";

    pub(crate) fn new(name: &str, args: Vec<Self>) -> Self {
        Self { name: name.into(), args }
    }
}

/// A function that no other function encloses.
#[derive(Clone, Debug)]
pub(crate) struct Unit<'p> {
    pub(crate) module: &'p Module,
    /// The classes around it, outermost first.
    pub(crate) classes: Vec<&'p Class>,
    pub(crate) function: &'p Function,
}

impl Unit<'_> {
    pub(crate) fn qualified_name(&self) -> Name {
        self.classes
            .iter()
            .map(|class| class.name.as_str())
            .chain([self.function.name.as_str()])
            .collect::<Vec<_>>()
            .join(".")
            .into()
    }

    /// The name that a call of it has.
    pub(crate) fn called_as(&self) -> &str {
        match self.classes.last() {
            Some(class) if self.function.role == Role::Constructor => &class.name,
            _ => &self.function.name,
        }
    }
}

impl Function {
    pub(crate) fn new(name: &str, span: Span, params: Vec<Param>, statements: Vec<Stmt>) -> Self {
        let body = OnceLock::from(Body { params, statements, ..Body::default() });
        Self { name: name.into(), span, body, ..Self::default() }
    }
}

impl Param {
    pub(crate) fn named(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }
}

impl Module {
    pub(crate) fn new(language: Language, top: Function, wildcards: Vec<Name>, package: Name) -> Self {
        let mut definitions = FxHashMap::<Name, Vec<usize>>::default();
        for (index, statement) in top.body.get().into_iter().flat_map(|body| &body.statements).enumerate() {
            statement.changed_names(&mut |name| {
                let indexes = definitions.entry(name.clone()).or_default();
                if indexes.last() != Some(&index) {
                    indexes.push(index);
                }
            });
        }
        Self { language, top, wildcards, package, definitions }
    }

    pub(crate) fn statements(&self) -> &[Stmt] {
        self.top.body.get().map_or(&[], |body| &body.statements)
    }

    pub(crate) fn definitions_of(&self, name: &str) -> impl Iterator<Item = &Stmt> {
        self.definitions.get(name).into_iter().flatten().map(|index| &self.statements()[*index])
    }

    /// Every class that no function encloses, each with the classes around it and itself last.
    pub(crate) fn classes(&self) -> Vec<Vec<&Class>> {
        let mut chains = Vec::new();
        Stmt::bound_values(self.statements(), &mut |_, value| {
            if let ExprKind::Class(class) = &value.kind {
                chains.push(vec![&**class]);
            }
        });
        let mut next = 0;
        while let Some(chain) = chains.get(next).cloned() {
            let inner = chain.last().into_iter().flat_map(|class| &class.classes);
            chains.extend(inner.map(|class| [&chain[..], &[class]].concat()));
            next += 1;
        }
        chains
    }

    /// In source order, with the top-level code last.
    pub(crate) fn units(&self) -> Vec<Unit<'_>> {
        let mut units = Vec::new();
        Stmt::bound_values(self.statements(), &mut |_, value| {
            if let ExprKind::Function(function) = &value.kind {
                units.push(Unit { module: self, classes: Vec::new(), function });
            }
        });
        for classes in self.classes() {
            let methods = classes.last().into_iter().flat_map(|class| &class.methods);
            units.extend(methods.map(|function| Unit { module: self, classes: classes.clone(), function }));
        }
        units.sort_by_key(|unit| unit.function.span);
        units.push(Unit { module: self, classes: Vec::new(), function: &self.top });
        units
    }
}
