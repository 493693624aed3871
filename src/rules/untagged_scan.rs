use super::describe::{client_names, shown};
use super::{Context, rule};
use crate::finding::Finding;
use crate::keys::{PatternTag, pattern_tag};
use crate::operation::{Evidence, Kind, Operation, Share};

rule!("untagged-scan", Error, check);

fn check(context: &Context<'_>, operation: &Operation<'_>) -> Option<Finding> {
    let (route, command) = (&operation.route, operation.command.as_str());
    if operation.kind != Kind::Scan || route.splits == Some(true) || route.is_raw {
        return None;
    }
    let refusing: Vec<_> = route.clients.iter().filter(|client| client.needs_tag.has(command)).collect();
    // A wrapper without source may hide the one client that the tables name for it.
    let hidden =
        context.model.tables(operation.language).assumable_clients().find(|client| client.needs_tag.has(command));
    let client = refusing.first().map(|client| **client).or(hidden.filter(|_| route.evidence == Evidence::Assumed))?;
    let tags: Vec<_> = operation.keys.iter().map(|pattern| pattern_tag(&pattern.template)).collect();
    let pattern =
        &operation.keys[tags.iter().position(|tag| matches!(tag, PatternTag::Missing | PatternTag::UpToPrefix))?];
    let is_clients_way = route.share(false, |client| client.needs_tag.has(command)) == Share::All
        || route.evidence == Evidence::Assumed && !refusing.is_empty();
    let is_certain = is_clients_way && tags.iter().all(|tag| *tag == PatternTag::Missing);

    let names = if refusing.is_empty() { client.name.clone() } else { client_names(refusing) };
    let message = match pattern.template.lead() {
        Some(prefix) => format!("{names} refuses this {command} unless the prefix `{}` holds a hash tag", prefix.name),
        None if is_clients_way => format!("{names} refuses a {command} whose pattern has no hash tag"),
        None => format!("this {command} fails if the client is {names}, which needs a hash tag in the pattern"),
    };
    let every_node = client.instead.get(command).map(|method| format!(" with {method}")).unwrap_or_default();
    let mut help = format!("scan every node{every_node}, or keep the names in an index set and read that.");
    if let Some(stem) = pattern.template.stem().filter(|_| pattern.template.is_bounded()) {
        let bytes = pattern.template.slice(stem).constant().unwrap_or_default();
        let end = bytes
            .iter()
            .take_while(|byte| !b"*?[".contains(byte))
            .collect::<Vec<_>>()
            .iter()
            .rposition(|byte| byte.is_ascii_alphanumeric());
        if let Some(end) = end {
            help += &format!(
                "\nIf the family stays small, tag its prefix in the keys and the pattern: {}. {}",
                shown(pattern.template.with_tag_at(0..end + 1)),
                super::advice::RENAMES
            );
        }
    }
    let mut finding = context.at_call(operation, message, help).doubtful_if(!is_certain);
    context.label_key(&mut finding, pattern, format!("the pattern is {}", shown(&pattern.template)));
    Some(finding)
}
