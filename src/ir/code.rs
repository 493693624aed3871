//! Statements and expressions.

use super::{Class, Function, Type};
use crate::base::{Name, Span};
use crate::keys::Template;

#[derive(Debug)]
pub(crate) enum Stmt {
    /// Evaluated for its effects.
    Expr(Expr),
    Assign(Target, Expr),
    If(Expr, Vec<Stmt>, Vec<Stmt>),
    ForEach(Target, Expr, Vec<Stmt>),
    While(Expr, Vec<Stmt>),
    /// A block that `Break` leaves.
    Once(Vec<Stmt>),
    /// A block, and one that runs however that ends.
    Finally(Vec<Stmt>, Vec<Stmt>),
    /// The end of a `with` block on this value.
    Exit(Expr),
    Return(Expr),
    Raise,
    Break,
    Continue,
}

#[derive(Debug)]
pub(crate) enum Target {
    /// A variable of the running function.
    Local(Name),
    /// The nearest variable, field or global of that name.
    Outer(Name),
    Attr(Expr, Name),
    Index(Expr, Expr),
    Tuple(Vec<Target>),
    /// What is left over in a tuple.
    Rest(Box<Target>),
    Ignored,
}

#[derive(Debug)]
pub(crate) struct Expr {
    pub(crate) kind: ExprKind,
    pub(crate) span: Span,
}

#[derive(Debug)]
pub(crate) enum ExprKind {
    Null,
    Bool(bool),
    Int(i64),
    Text(Template),
    Name(Name),
    /// A dotted path; leading dots make it relative.
    Import(Name),
    This,
    Super,
    Attr(Box<Expr>, Name),
    Call(Box<Call>),
    /// A method taken as a value, bound if its owner is an object.
    MethodRef(Box<Expr>, Name),
    Op(Operator, Vec<Expr>),
    Not(Box<Expr>),
    And(Box<Expr>, Box<Expr>),
    Or(Box<Expr>, Box<Expr>),
    Conditional(Box<[Expr; 3]>),
    /// Whether the value is an instance of the type.
    IsA(Box<Expr>, Type),
    /// A value with a declared type, which counts when nothing better is known.
    Typed(Box<Expr>, Type),
    /// An alias.
    Type(Type),
    List(Vec<Arg>),
    /// An entry without a key merges another map.
    Map(Vec<(Option<Expr>, Expr)>),
    Function(Box<Function>),
    Class(Box<Class>),
    Block(Vec<Stmt>, Box<Expr>),
    /// The list of what these statements yield, in a scope of their own.
    Generator(Vec<Stmt>),
    /// Adds to the list that the running generator returns.
    Yield(Box<Arg>),
    /// A condition that the source does not decide, such as whether a block throws.
    Undecided,
    /// Source that was not understood.
    Unknown,
}

/// Operations without side effects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Operator {
    /// Text, lists or numbers, whichever the operands are.
    Add,
    /// Like `Add`, but a character beside a number counts as its code.
    AddCharacter,
    /// Every operand as text, written as operands.
    Concat,
    /// Every operand as text, inside a string whose braces are doubled.
    Interpolate,
    /// Every operand as text, inside a string whose braces are plain.
    Substitute,
    /// A value and its format specification.
    Render,
    Subtract,
    Multiply,
    Divide,
    /// A remainder, or a `printf` when the left side is text.
    Percent,
    BitAnd,
    BitOr,
    /// Any other arithmetic.
    Arithmetic,
    Equal,
    Less,
    /// Whether a subject matches a case label: the label's name, and its value if it is a constant.
    IsCase,
    /// Whether the first operand holds the second.
    Contains,
    Index,
    IndexFromOne,
    Length,
    /// A value, a start and an end.
    Slice,
    /// What a `with` statement binds.
    Enter,
    /// A configuration value: its name, and its default if it has one.
    Setting,
    /// An enum constant: its class, its name and its value.
    Member,
    /// The words of text that a shell splits.
    Words,
}

#[derive(Debug)]
pub(crate) struct Call {
    pub(crate) callee: Expr,
    pub(crate) args: Vec<Arg>,
}

#[derive(Debug)]
pub(crate) struct Arg {
    pub(crate) value: Expr,
    pub(crate) passing: Passing,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Passing {
    Position,
    Keyword(Name),
    Spread,
    SpreadKeywords,
}

impl Operator {
    /// The arithmetic that the languages spell alike.
    pub(crate) fn of_symbol(symbol: &str) -> Self {
        match symbol {
            "+" => Self::Add,
            "-" => Self::Subtract,
            "*" => Self::Multiply,
            "//" => Self::Divide,
            "%" => Self::Percent,
            "&" => Self::BitAnd,
            "|" => Self::BitOr,
            _ => Self::Arithmetic,
        }
    }
}

impl ExprKind {
    pub(crate) fn at(self, span: Span) -> Expr {
        Expr { kind: self, span }
    }
}

impl Expr {
    pub(crate) fn name(name: &str, span: Span) -> Self {
        ExprKind::Name(name.into()).at(span)
    }

    pub(crate) fn attr(self, name: &str, span: Span) -> Self {
        ExprKind::Attr(Box::new(self), name.into()).at(span)
    }

    pub(crate) fn call(self, args: Vec<Arg>, span: Span) -> Self {
        ExprKind::Call(Box::new(Call { callee: self, args })).at(span)
    }

    pub(crate) fn typed(self, ty: Option<Type>) -> Self {
        let span = self.span;
        match ty {
            Some(ty) => ExprKind::Typed(Box::new(self), ty).at(span),
            None => self,
        }
    }

    /// Any comparison, in terms of `Equal`, `Less` and `Contains`.
    pub(crate) fn comparison(symbol: &str, left: Self, right: Self, span: Span) -> Self {
        let (operator, operands) = match symbol {
            "<" | ">=" => (Operator::Less, vec![left, right]),
            ">" | "<=" => (Operator::Less, vec![right, left]),
            "in" | "not in" => (Operator::Contains, vec![right, left]),
            _ => (Operator::Equal, vec![left, right]),
        };
        let test = ExprKind::Op(operator, operands).at(span);
        if matches!(symbol, ">=" | "<=" | "!=" | "<>" | "~=" | "is not" | "not in") { test.negated() } else { test }
    }

    pub(crate) fn negated(self) -> Self {
        let span = self.span;
        ExprKind::Not(Box::new(self)).at(span)
    }

    pub(crate) fn passed(self, passing: Passing) -> Arg {
        Arg { value: self, passing }
    }

    pub(crate) fn positional(self) -> Arg {
        self.passed(Passing::Position)
    }

    /// The last name in it, which is what a reader would call the value.
    pub(crate) fn last_name(&self) -> Option<&Name> {
        match &self.kind {
            ExprKind::Name(name) | ExprKind::Attr(_, name) => Some(name),
            ExprKind::Call(call) => call.callee.last_name(),
            ExprKind::Typed(value, _) => value.last_name(),
            ExprKind::Op(Operator::Index, operands) => operands.first()?.last_name(),
            _ => None,
        }
    }
}

impl Stmt {
    fn blocks(&self) -> [&[Self]; 2] {
        match self {
            Self::If(_, first, second) | Self::Finally(first, second) => [first, second],
            Self::ForEach(_, _, body) | Self::While(_, body) | Self::Once(body) => [body, &[]],
            Self::Expr(Expr { kind: ExprKind::Block(body, _), .. }) => [body, &[]],
            _ => [&[], &[]],
        }
    }

    /// The source from the block's first expression to its last.
    pub(crate) fn extent(block: &[Self]) -> Option<Span> {
        let own = |statement: &Self| match statement {
            Self::Expr(expr)
            | Self::Assign(_, expr)
            | Self::If(expr, ..)
            | Self::ForEach(_, expr, _)
            | Self::While(expr, _)
            | Self::Return(expr) => Some(expr.span),
            _ => None,
        };
        let spans = block.iter().flat_map(|statement| {
            own(statement).into_iter().chain(statement.blocks().into_iter().filter_map(Self::extent))
        });
        spans.reduce(|all, next| Span { start: all.start.min(next.start), end: all.end.max(next.end), ..all })
    }

    /// Visits the variables that it assigns, stores into, or calls a method on.
    pub(crate) fn changed_names(&self, visit: &mut impl FnMut(&Name)) {
        match self {
            Self::Assign(target, _) | Self::ForEach(target, ..) => target.names(visit),
            Self::Expr(Expr { kind: ExprKind::Call(call), .. }) => {
                if let ExprKind::Attr(owner, _) = &call.callee.kind
                    && let ExprKind::Name(name) = &owner.kind
                {
                    visit(name);
                }
            }
            _ => {}
        }
        self.blocks().into_iter().flatten().for_each(|inner| inner.changed_names(visit));
    }

    /// Visits each counter that is stepped inside an index, as in `keys[i++] = key`.
    pub(crate) fn stepped_names<'a>(block: &'a [Self], visit: &mut impl FnMut(&'a Name)) {
        for statement in block {
            if let Self::Assign(Target::Index(_, Expr { kind: ExprKind::Block(steps, _), .. }), _) = statement {
                Self::bound_values(steps, &mut |name, _| visit(name));
            }
            statement.blocks().into_iter().for_each(|inner| Self::stepped_names(inner, visit));
        }
    }

    pub(crate) fn loop_variables(block: &[Self], visit: &mut impl FnMut(&Name)) {
        for statement in block {
            if let Self::ForEach(target, ..) = statement {
                target.names(visit);
            }
            statement.blocks().into_iter().for_each(|inner| Self::loop_variables(inner, visit));
        }
    }

    /// Visits each `name = value` in the block and the blocks within it.
    pub(crate) fn bound_values<'a>(block: &'a [Self], visit: &mut impl FnMut(&'a Name, &'a Expr)) {
        for statement in block {
            if let Self::Assign(Target::Local(name) | Target::Outer(name), value) = statement {
                visit(name, value);
            }
            statement.blocks().into_iter().for_each(|inner| Self::bound_values(inner, visit));
        }
    }
}

impl Target {
    fn names(&self, visit: &mut impl FnMut(&Name)) {
        match self {
            Self::Local(name) | Self::Outer(name) => visit(name),
            Self::Attr(owner, _) | Self::Index(owner, _) => {
                if let ExprKind::Name(name) = &owner.kind {
                    visit(name);
                }
            }
            Self::Tuple(targets) => targets.iter().for_each(|target| target.names(visit)),
            Self::Rest(target) => target.names(visit),
            Self::Ignored => {}
        }
    }
}
