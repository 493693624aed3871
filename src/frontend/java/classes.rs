//! Java classes and their members.

use std::sync::OnceLock;

use tree_sitter::Node;

use super::{Lowerer, generated};
use crate::base::last_segment;
use crate::frontend::syntax::{child_of_kind, children, fields};
use crate::ir::{Body, Class, Expr, ExprKind, Field, Function, Operator, Param, ParamKind, Role, Stmt, Type};

/// A declaration's keywords and annotations.
#[derive(Default)]
pub(super) struct Modifiers<'s>(Vec<&'s str>);

impl Modifiers<'_> {
    pub(super) fn has(&self, names: &[&str]) -> bool {
        self.0.iter().any(|name| names.contains(name))
    }
}

impl<'s> Lowerer<'s> {
    fn modifiers(&self, node: Node<'_>) -> Modifiers<'s> {
        let Some(list) = child_of_kind(node, "modifiers") else { return Modifiers::default() };
        let name = |item: Node<'_>| last_segment(self.source.text(item.child_by_field_name("name").unwrap_or(item)));
        Modifiers(list.children(&mut list.walk()).map(name).collect())
    }

    pub(super) fn class(&mut self, node: Node<'_>) -> Class {
        let mut class = self.empty_class(self.source.field_text(node, "name"), node);
        class.is_enum = node.kind() == "enum_declaration";
        for clause in children(node) {
            if matches!(clause.kind(), "superclass" | "super_interfaces" | "extends_interfaces") {
                let listed = children(child_of_kind(clause, "type_list").unwrap_or(clause));
                class.bases.extend(listed.into_iter().filter_map(|base| self.type_of(base)));
            }
        }
        let (modifiers, mut required) = (self.modifiers(node), Vec::new());
        let components = self.params(node);
        class.fields.extend(components.iter().map(|part| Field {
            name: part.name.clone(),
            ty: part.ty.clone(),
            ..Field::default()
        }));
        if let Some(body) = node.child_by_field_name("body") {
            self.members(body, node, &modifiers, &mut required, &mut class);
            if let Some(lifted) = self.lifted.remove(&(self.source.span(body).start as usize)) {
                class.methods.extend(lifted);
                class.methods.sort_by_key(|method| method.span.start);
            }
        }
        generated::drop_overridden_accessors(&mut class);
        if node.kind() == "record_declaration" {
            generated::record_members(&mut class, components);
        }
        generated::lombok_constructors(&mut class, &modifiers, &required);
        class
    }

    /// The class of `new Base() { … }`, or of an enum constant with a body.
    pub(super) fn anonymous_class(&mut self, base: Option<Type>, body: Node<'_>) -> Class {
        let mut class = Class { bases: base.into_iter().collect(), ..self.empty_class("", body) };
        self.members(body, body, &Modifiers::default(), &mut Vec::new(), &mut class);
        class
    }

    fn empty_class(&self, name: &str, node: Node<'_>) -> Class {
        Class {
            name: name.into(),
            span: self.source.span(node),
            members_in_scope: true,
            overloads: true,
            ..Class::default()
        }
    }

    /// Gathers in `required` the indexes of the final fields that a constructor must set.
    fn members(
        &mut self,
        body: Node<'_>,
        owner: Node<'_>,
        outer: &Modifiers<'_>,
        required: &mut Vec<usize>,
        class: &mut Class,
    ) {
        for node in children(body) {
            self.source.nested(node, || match node.kind() {
                "field_declaration" | "constant_declaration" => {
                    let modifiers = self.modifiers(node);
                    for declarator in fields(node, "declarator") {
                        let field = self.class_field(node, declarator, &modifiers, outer);
                        if field.value.is_none() && !field.is_static && modifiers.has(&["final", "NonNull"]) {
                            required.push(class.fields.len());
                        }
                        class.methods.extend(generated::lombok_accessors(
                            &field,
                            &modifiers,
                            outer,
                            self.source.span(declarator),
                        ));
                        class.fields.push(field);
                    }
                }
                "method_declaration" | "constructor_declaration" => class.methods.push(self.method(node)),
                "compact_constructor_declaration" => {
                    let params = self.params(owner);
                    class.methods.push(generated::canonical_constructor(self.method(node), params));
                }
                "static_initializer" | "block" => {
                    let body = self.body(child_of_kind(node, "block").unwrap_or(node)).into();
                    let role = if node.kind() == "block" { Role::Method } else { Role::Plain };
                    class.methods.push(Function { span: self.source.span(node), role, body, ..Function::default() });
                }
                "enum_constant" => class.fields.push(self.enum_constant(node, &class.name)),
                "class_declaration" | "interface_declaration" | "enum_declaration" | "record_declaration" => {
                    class.classes.push(self.class(node));
                }
                "enum_body_declarations" | "ERROR" => self.members(node, owner, outer, required, class),
                _ => {}
            });
        }
    }

    fn class_field(
        &mut self,
        node: Node<'_>,
        declarator: Node<'_>,
        modifiers: &Modifiers<'_>,
        outer: &Modifiers<'_>,
    ) -> Field {
        let (name, span) = (self.source.field_text(declarator, "name"), self.source.span(declarator));
        let is_static = modifiers.has(&["static"]) || node.kind() == "constant_declaration";
        let mut value = declarator.child_by_field_name("value").map(|value| self.expression(value));
        if outer.has(&["ConfigurationProperties"]) && !is_static && !modifiers.has(&["final"]) {
            let operands = [self.source.constant(name, declarator)].into_iter().chain(value);
            value = Some(ExprKind::Op(Operator::Setting, operands.collect()).at(span));
        }
        Field {
            name: name.into(),
            ty: self.declared_type(node, declarator),
            value: self.injected(node).or(value),
            is_static,
            is_final: modifiers.has(&["final"]),
        }
    }

    pub(super) fn declared_type(&self, declaration: Node<'_>, declarator: Node<'_>) -> Option<Type> {
        let ty = self.field_type(declaration, "type")?;
        Some(if declarator.child_by_field_name("dimensions").is_some() { Type::new(Type::ARRAY, vec![ty]) } else { ty })
    }

    /// What `@Value("${name:default}")` puts in a field or parameter.
    fn injected(&self, declaration: Node<'_>) -> Option<Expr> {
        let annotations = children(child_of_kind(declaration, "modifiers")?);
        let annotation =
            annotations.into_iter().find(|item| last_segment(self.source.field_text(*item, "name")) == "Value")?;
        let text = self.source.text(child_of_kind(annotation.child_by_field_name("arguments")?, "string_literal")?);
        let inside = text.strip_prefix("\"${")?.strip_suffix("}\"").filter(|inside| !inside.contains("${"))?;
        let operands = inside.splitn(2, ':').map(|part| self.source.constant(part, annotation));
        Some(ExprKind::Op(Operator::Setting, operands.collect()).at(self.source.span(annotation)))
    }

    fn enum_constant(&mut self, node: Node<'_>, owner: &str) -> Field {
        let (name, span) = (self.source.field_text(node, "name"), self.source.span(node));
        let class = match node.child_by_field_name("body") {
            Some(body) => {
                ExprKind::Class(Box::new(self.anonymous_class(Some(Type::new(owner, Vec::new())), body))).at(span)
            }
            None => Expr::name(owner, span),
        };
        let operands = vec![class.call(self.arguments(node), span), self.source.constant(name, node)];
        Field {
            name: name.into(),
            ty: None,
            value: Some(ExprKind::Op(Operator::Member, operands).at(span)),
            is_static: true,
            is_final: true,
        }
    }

    pub(super) fn method(&mut self, node: Node<'_>) -> Function {
        let opening = node.child_by_field_name("parameters").map(|list| self.source.span(list).start as usize);
        let deferred = opening.and_then(|at| self.deferred.binary_search_by_key(&at, |method| method.opening).ok());
        Function {
            name: self.source.field_text(node, "name").into(),
            span: self.source.span(node),
            role: match node.kind() {
                "method_declaration" if self.modifiers(node).has(&["static"]) => Role::Plain,
                "method_declaration" => Role::Method,
                _ => Role::Constructor,
            },
            arity: deferred.and_then(|index| self.deferred[index].arity),
            returns: self.field_type(node, "type"),
            body: if deferred.is_some() { OnceLock::new() } else { self.method_body(node).into() },
        }
    }

    fn method_body(&mut self, node: Node<'_>) -> Body {
        let outer = (self.locals.clone(), std::mem::replace(&mut self.in_method, true));
        let params = self.params(node);
        let body = node.child_by_field_name("body").map(|body| self.body(body));
        (self.locals, self.in_method) = outer;
        Body { params, ..body.unwrap_or(Body { is_abstract: true, ..Body::default() }) }
    }

    fn body(&mut self, block: Node<'_>) -> Body {
        let statements: Vec<Stmt> = self.block(block);
        Body { is_abstract: matches!(statements[..], [Stmt::Raise]), statements, ..Body::default() }
    }

    pub(super) fn params(&mut self, owner: Node<'_>) -> Vec<Param> {
        let Some(list) = owner.child_by_field_name("parameters") else { return Vec::new() };
        let nodes = if list.kind() == "identifier" { vec![list] } else { children(list) };
        let param = |node: Node<'_>| match node.kind() {
            "formal_parameter" => Some(Param {
                ty: self.declared_type(node, node),
                injected: self.injected(node),
                ..Param::named(self.source.field_text(node, "name"))
            }),
            "spread_parameter" => {
                let element = children(node).into_iter().find(|child| child.kind() != "modifiers");
                let name = self.source.field_text(child_of_kind(node, "variable_declarator")?, "name");
                Some(Param { kind: ParamKind::RestOrArray, ty: self.type_of(element?), ..Param::named(name) })
            }
            "receiver_parameter" => None,
            _ => Some(Param::named(self.source.text(node))),
        };
        nodes.into_iter().filter_map(param).collect()
    }
}
