//! Abstract values. Those that can change live in the machine's arenas, and are indexes here.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::base::{FileId, Name, Span};
use crate::ir::{Class, Function, Module, Type};
use crate::keys::{Assumption, Hole, Template};
use crate::model::{Builtin, Sort};

#[derive(Clone, Default)]
pub(super) enum Value<'p> {
    #[default]
    Null,
    Bool(bool),
    Int(i64),
    Text(Template),
    Term(Rc<Term<'p>>),
    List(usize),
    Map(usize),
    Buffer(usize),
    Object(usize),
    /// An object whose methods come from the tables.
    Handle(usize),
    Function(Rc<Closure<'p>>),
    Class(Rc<ClassRef<'p>>),
    Module(FileId),
    /// A name from outside the project, and whether it was imported.
    External(Name, bool),
    /// A method taken as a value.
    Method(Rc<(Value<'p>, Name)>),
    /// A library operation that waits for more operands.
    Partial(Rc<(Builtin, Vec<Item<'p>>)>),
    /// Not worked out until something needs it.
    Lazy(usize),
    Choice(usize),
}

/// A value that is known only by where it came from.
#[derive(Clone)]
pub(super) struct Term<'p> {
    pub(super) hole: Arc<Hole>,
    /// Whether it was made from text in a way that is not modelled, and so may hold braces.
    pub(super) is_unknown: bool,
    pub(super) sort: Sort,
    pub(super) declared: Option<Declared<'p>>,
    /// The script file that it was read from.
    pub(super) script: Option<FileId>,
    pub(super) measure: Option<Measure>,
}

/// A number that is not known, but whose meaning is.
#[derive(Clone, Copy)]
pub(super) enum Measure {
    /// The length of a list with this many items and runs.
    Items(usize),
    /// The place of this atom in a template.
    Offset(usize),
}

/// A type, and the frame in which its name means something.
#[derive(Clone, Copy)]
pub(super) struct Declared<'p> {
    pub(super) ty: &'p Type,
    pub(super) frame: usize,
}

/// When something happens: under which conditions, in which loops, and after which writes to fields.
#[derive(Clone, Default)]
pub(super) struct Moment<'p> {
    pub(super) path: Rc<[Assumption]>,
    pub(super) turns: Rc<[Turn<'p>]>,
    pub(super) time: u32,
}

/// One turn of a loop, standing for all of them.
#[derive(Clone)]
pub(super) struct Turn<'p> {
    /// Equal for loops over the same collection.
    pub(super) over: u32,
    /// Different each time that a loop starts.
    pub(super) serial: u32,
    /// What the elements were grouped by.
    pub(super) group: Option<Value<'p>>,
}

/// An element or argument. With turns it is a run: any number of such values.
#[derive(Clone, Default)]
pub(super) struct Item<'p> {
    pub(super) value: Value<'p>,
    pub(super) guard: Vec<Assumption>,
    pub(super) turns: Vec<Turn<'p>>,
    pub(super) span: Span,
}

#[derive(Clone, Default)]
pub(super) struct List<'p> {
    pub(super) items: Vec<Item<'p>>,
    pub(super) born: Moment<'p>,
    /// Whether it is known not to be an array, and so is never spread over a call's arguments.
    pub(super) is_no_array: bool,
    /// Its key in a map of lists.
    pub(super) group: Option<Value<'p>>,
}

#[derive(Clone, Default)]
pub(super) struct Map<'p> {
    pub(super) entries: Vec<(Item<'p>, Value<'p>)>,
    pub(super) born: Moment<'p>,
    /// Whether a missing key gets an empty collection.
    pub(super) fills_itself: bool,
}

#[derive(Clone, Default)]
pub(super) struct Variable<'p> {
    pub(super) value: Value<'p>,
    pub(super) born: Moment<'p>,
}

pub(super) struct Object<'p> {
    pub(super) class: Rc<ClassRef<'p>>,
    pub(super) term: Rc<Term<'p>>,
    /// Whether it was seen being made. Otherwise it may be of a subclass, in any state that its methods allow.
    pub(super) is_exact: bool,
    pub(super) is_constructed: bool,
    /// The call that made it, while nothing has yet needed its constructor to run.
    pub(super) construction: Option<Box<(Invocation<'p>, Moment<'p>)>>,
    /// Each field's values in order, with the time of the write.
    pub(super) fields: FxHashMap<Name, Vec<(u32, Variable<'p>)>>,
    /// Fields as they are when the running code first meets the object.
    pub(super) settled: FxHashMap<Name, Value<'p>>,
}

#[derive(Clone)]
pub(super) struct Closure<'p> {
    pub(super) function: &'p Function,
    pub(super) scope: Scope<'p>,
    pub(super) has_run: Rc<Cell<bool>>,
    /// The type of the parameter that it was passed as, which says what it will be called with.
    pub(super) passed_as: Cell<Option<Declared<'p>>>,
}

/// What the names in some code can mean.
#[derive(Clone)]
pub(super) struct Scope<'p> {
    pub(super) module: &'p Module,
    pub(super) class: Option<Rc<ClassRef<'p>>>,
    pub(super) this: Option<Value<'p>>,
    pub(super) parent: Option<usize>,
}

pub(super) struct ClassRef<'p> {
    pub(super) class: &'p Class,
    /// The scope around it.
    pub(super) scope: Scope<'p>,
}

/// The arguments of a call, with what was spread already laid out.
#[derive(Clone, Default)]
pub(super) struct Invocation<'p> {
    pub(super) name: Name,
    pub(super) span: Span,
    pub(super) items: Vec<Item<'p>>,
    pub(super) keywords: Vec<(Name, Item<'p>)>,
    /// Whether a function of the project may wait until its result is needed.
    pub(super) may_wait: bool,
}

impl<'p> Value<'p> {
    pub(super) fn at(self, span: Span) -> Item<'p> {
        Item { value: self, span, ..Item::default() }
    }

    pub(super) fn is_mutable(&self) -> bool {
        matches!(self, Self::List(_) | Self::Map(_) | Self::Buffer(_))
    }

    pub(super) fn is_callback(&self) -> bool {
        matches!(self, Self::Function(_) | Self::Method(_))
    }
}

impl<'p> From<Term<'p>> for Value<'p> {
    fn from(term: Term<'p>) -> Self {
        Self::Term(Rc::new(term))
    }
}

impl<'p> Item<'p> {
    pub(super) fn with(&self, value: Value<'p>) -> Self {
        Self { value, guard: self.guard.clone(), turns: self.turns.clone(), span: self.span }
    }

    /// This element of the collection that `outer` holds.
    pub(super) fn inside(mut self, outer: &Self) -> Self {
        self.guard.extend(&outer.guard);
        self.turns.extend_from_slice(&outer.turns);
        self
    }

    pub(super) fn is_grouped(&self) -> bool {
        self.turns.iter().any(|turn| turn.group.is_some())
    }

    pub(super) fn is_certain(&self) -> bool {
        self.guard.is_empty() && self.turns.is_empty()
    }
}

impl<'p> Scope<'p> {
    pub(super) fn of(module: &'p Module) -> Self {
        Self { module, class: None, this: None, parent: None }
    }

    pub(super) fn file(&self) -> FileId {
        self.module.top.span.file
    }
}

impl<'p> ClassRef<'p> {
    /// From a class and the classes around it, outermost first.
    pub(super) fn nested(module: &'p Module, classes: &[&'p Class]) -> Option<Rc<Self>> {
        classes.iter().fold(None, |outer, class| {
            Some(Rc::new(Self { class, scope: Scope { class: outer, ..Scope::of(module) } }))
        })
    }

    pub(super) fn is(&self, other: &Self) -> bool {
        std::ptr::eq(self.class, other.class)
    }

    /// The scope of its members.
    pub(super) fn inside(self: &Rc<Self>, this: Option<Value<'p>>) -> Scope<'p> {
        Scope { module: self.scope.module, class: Some(self.clone()), this, parent: self.scope.parent }
    }
}

impl<'p> Closure<'p> {
    pub(super) fn new(function: &'p Function, scope: Scope<'p>) -> Rc<Self> {
        Rc::new(Self { function, scope, has_run: Rc::default(), passed_as: Cell::new(None) })
    }
}

impl<'p> Invocation<'p> {
    pub(super) fn new(name: &str, span: Span, values: impl IntoIterator<Item = Value<'p>>) -> Self {
        Self {
            name: name.into(),
            span,
            items: values.into_iter().map(|value| value.at(span)).collect(),
            ..Self::default()
        }
    }

    pub(super) fn value(&self, index: usize) -> Value<'p> {
        self.items.get(index).map(|item| item.value.clone()).unwrap_or_default()
    }

    pub(super) fn keyword(&self, name: &str) -> Option<&Item<'p>> {
        self.keywords.iter().find(|(keyword, _)| keyword == name).map(|(_, item)| item)
    }

    pub(super) fn values(&self) -> Vec<Value<'p>> {
        self.items.iter().chain(self.keywords.iter().map(|(_, item)| item)).map(|item| item.value.clone()).collect()
    }

    /// The same call, with a receiver as its first operand.
    pub(super) fn after(&self, first: Value<'p>) -> Self {
        let mut call = self.clone();
        call.items.insert(0, first.at(self.span));
        call
    }

    pub(super) fn without_first(&self) -> Self {
        Self { items: self.items.iter().skip(1).cloned().collect(), ..self.clone() }
    }
}
