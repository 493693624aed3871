//! Python functions, classes and annotations.

use tree_sitter::Node;

use super::Lowerer;
use crate::base::last_segment;
use crate::frontend::syntax::{children, fields};
use crate::ir::{Body, Class, Expr, ExprKind, Field, Function, Operator, Param, ParamKind, Role, Stmt, Target, Type};

impl<'s> Lowerer<'s> {
    pub(super) fn definition(&mut self, node: Node<'_>) -> Option<Stmt> {
        let (node, decorators) = self.undecorated(node);
        let span = self.source.span(node);
        let value = match node.kind() {
            "class_definition" => ExprKind::Class(Box::new(self.class(node, &decorators))),
            _ if decorators.contains(&"overload") => return None,
            _ => ExprKind::Function(Box::new(self.function(node))),
        };
        Some(Stmt::Assign(Target::Local(self.source.field_text(node, "name").into()), value.at(span)))
    }

    /// The definition, and the last name of each of its decorators.
    fn undecorated<'n>(&self, node: Node<'n>) -> (Node<'n>, Vec<&'s str>) {
        let Some(definition) = node.child_by_field_name("definition") else { return (node, Vec::new()) };
        let decorators = children(node).into_iter().filter(|child| child.kind() == "decorator");
        let name = |decorator| last_segment(self.source.text(decorator).split('(').next().unwrap_or_default());
        (definition, decorators.map(|decorator| name(decorator).trim_start_matches('@').trim()).collect())
    }

    pub(super) fn function(&mut self, node: Node<'_>) -> Function {
        let mut function = Function {
            name: self.source.field_text(node, "name").into(),
            span: self.source.span(node),
            returns: self.field_type(node, "return_type"),
            ..Function::default()
        };
        match self.deferred.get(&(function.span.start as usize)) {
            Some(end) => function.span.end = *end as u32,
            None => function.body = self.function_body(node).into(),
        }
        function
    }

    pub(super) fn function_body(&mut self, node: Node<'_>) -> Body {
        let params = node.child_by_field_name("parameters").map(children).unwrap_or_default();
        let params = params.into_iter().filter_map(|param| self.param(param)).collect();
        let body = match node.child_by_field_name("body") {
            Some(value) if node.kind() == "lambda" => {
                Body { statements: vec![Stmt::Return(self.expression(value))], ..Body::default() }
            }
            block => block.map(|block| self.body(block)).unwrap_or_default(),
        };
        Body { params, ..body }
    }

    fn param(&mut self, node: Node<'_>) -> Option<Param> {
        let pattern = if node.kind() == "typed_parameter" { node.named_child(0)? } else { node };
        let (kind, name) = match pattern.kind() {
            "list_splat_pattern" => (ParamKind::Rest, pattern.named_child(0)?),
            "dictionary_splat_pattern" => (ParamKind::Keywords, pattern.named_child(0)?),
            "keyword_separator" | "positional_separator" => return None,
            _ => (ParamKind::One, pattern.child_by_field_name("name").unwrap_or(pattern)),
        };
        let default = node.child_by_field_name("value").map(|value| self.expression(value));
        Some(Param { kind, default, ty: self.field_type(node, "type"), ..Param::named(self.source.text(name)) })
    }

    fn class(&mut self, node: Node<'_>, decorators: &[&str]) -> Class {
        let bases = node.child_by_field_name("superclasses").map(children).unwrap_or_default();
        let bases: Vec<_> = bases.into_iter().filter_map(|base| self.type_of(base)).collect();
        let has_base = |endings: &[&str]| bases.iter().any(|base| endings.iter().any(|end| base.name.ends_with(end)));
        let is_settings = has_base(&["BaseSettings"]);
        let mut class = Class {
            name: self.source.field_text(node, "name").into(),
            span: self.source.span(node),
            is_enum: has_base(&["Enum", "Choices"]),
            is_structural: has_base(&["Protocol"]),
            is_record: is_settings
                || has_base(&["NamedTuple", "BaseModel", "Struct"])
                || decorators.iter().any(|name| matches!(*name, "dataclass" | "define" | "frozen" | "s" | "attrs")),
            ..Class::default()
        };
        class.bases = bases;
        if let Some(body) = node.child_by_field_name("body") {
            self.members(body, is_settings, &mut class);
            class.span.end = class.methods.iter().fold(class.span.end, |end, method| end.max(method.span.end));
        }
        class
    }

    fn members(&mut self, block: Node<'_>, is_settings: bool, class: &mut Class) {
        for member in children(block) {
            let (node, decorators) = self.undecorated(member);
            self.source.nested(node, || match node.kind() {
                "function_definition" if decorators.contains(&"overload") => {}
                "function_definition" => class.methods.push(self.method(node, &decorators)),
                "class_definition" => class.classes.push(self.class(node, &decorators)),
                "assignment" => class.fields.extend(self.class_field(node, is_settings, class)),
                "expression_statement" | "if_statement" | "else_clause" | "block" | "try_statement" | "ERROR" => {
                    self.members(node, is_settings, class);
                }
                _ => {}
            });
        }
    }

    fn method(&mut self, node: Node<'_>, decorators: &[&str]) -> Function {
        let mut method = self.function(node);
        method.role = match decorators {
            _ if decorators.contains(&"staticmethod") => return method,
            _ if decorators.iter().any(|name| name.ends_with("property")) => Role::Property,
            _ if decorators.contains(&"classmethod") => Role::ClassMethod,
            _ if method.name == "__init__" => Role::Constructor,
            _ => Role::Method,
        };
        if decorators.contains(&"setter") {
            method.name = format!("{}.setter", method.name).into();
        }
        if let Some(body) = method.body.get_mut() {
            take_receiver(body, method.role);
        }
        method
    }

    fn class_field(&mut self, node: Node<'_>, is_settings: bool, class: &Class) -> Option<Field> {
        let left = node.child_by_field_name("left").filter(|left| left.kind() == "identifier")?;
        let (name, span, ty) = (self.source.text(left), self.source.span(node), self.field_type(node, "type"));
        let right = node.child_by_field_name("right");
        let is_class_variable = ty.as_ref().is_none_or(|ty| ty.name.ends_with("ClassVar"));
        let is_static = is_class_variable || !class.is_record && right.is_some();
        let mut value =
            right.and_then(|right| if is_static { Some(self.expression(right)) } else { self.default(right) });
        if class.is_enum && !name.starts_with('_') {
            let member = [Expr::name(&class.name, span), self.source.constant(name, left)];
            value = Some(ExprKind::Op(Operator::Member, member.into_iter().chain(value).collect()).at(span));
        } else if is_settings && !is_static {
            value = Some(
                ExprKind::Op(Operator::Setting, [self.source.constant(name, left)].into_iter().chain(value).collect())
                    .at(span),
            );
        }
        Some(Field { name: name.into(), ty, value, is_static, is_final: false })
    }

    /// A record field's default, looking through `field(…)`.
    fn default(&mut self, node: Node<'_>) -> Option<Expr> {
        if !matches!(last_segment(self.source.field_text(node, "function")), "field" | "Field" | "ib") {
            return Some(self.expression(node));
        }
        children(node.child_by_field_name("arguments")?).into_iter().find_map(|argument| {
            match (argument.kind(), self.source.field_text(argument, "name")) {
                ("keyword_argument", "default") => Some(self.field(argument, "value")),
                ("keyword_argument", "default_factory" | "factory") => {
                    Some(self.field(argument, "value").call(Vec::new(), self.source.span(argument)))
                }
                ("keyword_argument" | "ellipsis", _) => None,
                _ => Some(self.expression(argument)),
            }
        })
    }

    /// `Union[A, B]`, `A | B` or a `TypeVar`, on the right of an assignment.
    pub(super) fn alias(&self, node: Node<'_>) -> Option<Expr> {
        let is_class =
            |ty: &Type| last_segment(&ty.name).starts_with(char::is_uppercase) && ty.name.contains(char::is_lowercase);
        let ty = match node.kind() {
            "subscript"
                if matches!(
                    last_segment(self.source.field_text(node, "value")),
                    "Union" | "Optional" | "Annotated"
                ) =>
            {
                self.type_of(node)?
            }
            "binary_operator" => {
                self.type_of(node).filter(|ty| ty.args.iter().all(|part| part.name == Type::UNION || is_class(part)))?
            }
            "call" if last_segment(self.source.field_text(node, "function")) == "TypeVar" => {
                let bounds = children(node.child_by_field_name("arguments")?).into_iter().skip(1);
                let bounds =
                    bounds.filter_map(|bound| self.type_of(bound.child_by_field_name("value").unwrap_or(bound)));
                Type::new(Type::UNION, bounds.collect())
            }
            _ => return None,
        };
        Some(ExprKind::Type(ty).at(self.source.span(node)))
    }

    pub(super) fn field_type(&self, node: Node<'_>, field: &str) -> Option<Type> {
        self.type_of(node.child_by_field_name(field)?)
    }

    pub(super) fn type_of(&self, node: Node<'_>) -> Option<Type> {
        let all = |nodes: Vec<Node<'_>>| nodes.into_iter().filter_map(|part| self.type_of(part)).collect();
        let applied =
            |name: &str, args| Type::new(if last_segment(name) == "Union" { Type::UNION } else { name }, args);
        let lower = || match node.kind() {
            "identifier" | "attribute" | "member_type" | "dotted_name" => {
                Some(Type::new(self.source.text(node), Vec::new()))
            }
            "type" | "parenthesized_expression" => self.type_of(node.named_child(0)?),
            "subscript" => Some(applied(self.source.field_text(node, "value"), all(fields(node, "subscript")))),
            "generic_type" => {
                Some(applied(self.source.text(node.named_child(0)?), all(children(node.named_child(1)?))))
            }
            "binary_operator" if self.source.field_text(node, "operator") != "|" => None,
            "union_type" | "binary_operator" | "tuple" => Some(Type::new(Type::UNION, all(children(node)))),
            "string" => Some(quoted_type(self.source.text(node.named_child(1)?))),
            _ => None,
        };
        self.source.nested(node, lower)?
    }
}

/// A method's first parameter is its object or class.
pub(super) fn take_receiver(body: &mut Body, role: Role) {
    if role != Role::Plain && body.params.first().is_some_and(|first| first.kind == ParamKind::One) {
        body.receiver = Some(body.params.remove(0).name);
    }
}

/// A forward reference: names, unions and one level of arguments.
fn quoted_type(text: &str) -> Type {
    let names = |text: &str| {
        text.split([',', '|']).map(|name| Type::new(name.trim_matches([' ', '[', ']']), Vec::new())).collect()
    };
    match text.split_once('[') {
        Some((name, rest)) if last_segment(name) != "Union" && !name.contains('|') => Type::new(name, names(rest)),
        Some((name, rest)) => Type::new(Type::UNION, names(if name.contains('|') { name } else { rest })),
        None => Type::new(Type::UNION, names(text)),
    }
}
