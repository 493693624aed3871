use super::describe::shown;
use super::{Context, rule};
use crate::finding::Finding;
use crate::keys::{PatternTag, pattern_tag};
use crate::operation::{Kind, Operation};

rule!("partial-scan", Warning, check);

fn check(context: &Context<'_>, operation: &Operation<'_>) -> Option<Finding> {
    let (route, command) = (&operation.route, operation.command.as_str());
    if operation.kind != Kind::Scan
        || route.splits == Some(true)
        || context.model.server.proxied
        || context.model.server.refuses.has(command)
    {
        return None;
    }
    let wild_tag = operation.keys.iter().find(|pattern| pattern_tag(&pattern.template) == PatternTag::Wildcard);
    let client = route
        .clients
        .iter()
        .find(|client| client.one_node.has(command) || client.needs_tag.has(command) && wild_tag.is_some())?;
    let pattern = wild_tag.or(operation.keys.first())?;
    let reason = if client.one_node.has(command) { "" } else { ", because it takes the wildcard for a hash tag" };
    let message =
        format!("{} sends this {command} to one node{reason}, and misses the keys on the others", client.name);
    let help = client.instead.get(command).map_or("scan each primary in turn.".to_owned(), |method| {
        format!("call {method}, which covers every primary.")
    });
    let mut finding = context.at_call(operation, message, help);
    context.label_key(&mut finding, pattern, format!("the pattern is {}", shown(&pattern.template)));
    Some(finding)
}
