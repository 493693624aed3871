use super::describe::client_names;
use super::{Context, rule};
use crate::base::last_segment;
use crate::finding::Finding;
use crate::model::Databases;
use crate::operation::{Kind, Mode, Operation, Share};

rule!("cluster-unsupported", Error, check);

fn check(context: &Context<'_>, operation: &Operation<'_>) -> Option<Finding> {
    match operation.kind {
        Kind::Database(number) => database(context, operation, number),
        Kind::Simple | Kind::MultiKey | Kind::Scan => {
            by_target(context, operation).or_else(|| by_client(context, operation))
        }
        _ => None,
    }
}

fn database(context: &Context<'_>, operation: &Operation<'_>, number: i64) -> Option<Finding> {
    let server = &context.model.server;
    let client = operation.route.clients.iter().find(|client| client.refuses_database && operation.command.is_empty());
    let (message, is_certain) = match (client, server.databases) {
        (Some(client), _) => (format!("{} refuses database {number}", client.name), true),
        (_, Databases::None) if may_be_for_one_server(context, operation) => (
            format!(
                "{} has only database 0, but this uses database {number} unless it runs only on a single server",
                server.title
            ),
            false,
        ),
        (_, Databases::None) => {
            (format!("{} has only database 0, but this uses database {number}", server.title), true)
        }
        (_, Databases::Optional) => {
            (format!("{} has database {number} only if `cluster-databases` is raised", server.title), false)
        }
        (_, Databases::Supported) => return None,
    };
    let help = "use database 0, and keep the data apart with a key prefix or on another cluster.".to_owned();
    Some(context.at_call(operation, message, help).doubtful_if(!is_certain))
}

/// Whether it configures a client in a file that makes one for clusters too, and so chooses between them.
fn may_be_for_one_server(context: &Context<'_>, operation: &Operation<'_>) -> bool {
    let Some(file) = context.workspace.get(operation.place().file) else { return false };
    let makes_one = |(at, _): (usize, &str)| {
        let rest = file.text[at..].trim_start_matches(|c: char| c.is_alphanumeric());
        file.text[..at].ends_with(char::is_lowercase) && rest.starts_with(['(', '.'])
    };
    operation.command.is_empty() && file.text.match_indices("Cluster").any(makes_one)
}

fn by_target(context: &Context<'_>, operation: &Operation<'_>) -> Option<Finding> {
    let (server, command) = (&context.model.server, operation.command.as_str());
    let (message, help) = if server.refuses.has(command) {
        (format!("{} refuses {command}", server.title), "no hash tag changes that: do the work with other commands.")
    } else if server.scripts_need_a_key && context.model.commands.runs_script(command) && operation.keys.is_empty() {
        (format!("{} refuses a script without keys", server.title), "pass the keys that it uses in KEYS.")
    } else {
        return None;
    };
    // A method that only offers the command under its own name fails no one until it is called.
    let only_offers_it = last_segment(&operation.function).eq_ignore_ascii_case(command)
        && operation.keys.iter().all(|key| key.template.lone_hole().is_some());
    (!only_offers_it).then(|| context.at_call(operation, message, help.to_owned()))
}

fn by_client(context: &Context<'_>, operation: &Operation<'_>) -> Option<Finding> {
    let (share, command) = (operation.blocked(), operation.command.as_str());
    (share != Share::None).then_some(())?;
    let clients: Vec<_> = operation.route.clients.iter().filter(|client| operation.is_blocked_by(client)).collect();
    let in_pipeline = operation.route.mode != Mode::Direct && !clients.iter().any(|client| client.blocks.has(command));
    let (what, help) = match command {
        _ if in_pipeline => (
            format!("this {command} in a pipeline"),
            "queue one command for each key, or call it on the client itself.".to_owned(),
        ),
        "MULTI" => ("transactions".to_owned(), "use a Lua script over keys that share a hash tag.".to_owned()),
        "PIPELINE" => ("pipelines".to_owned(), "send the commands one by one.".to_owned()),
        _ => (
            command.to_owned(),
            clients
                .iter()
                .find_map(|client| client.instead.get(command))
                .map_or("do the work with other commands.".to_owned(), |method| format!("call {method}.")),
        ),
    };
    let names = client_names(clients);
    let message = if share == Share::All {
        format!("{names} refuses {what}, whatever the keys")
    } else {
        format!("this fails if the client is {names}, which refuses {what}")
    };
    Some(context.at_call(operation, message, format!("a hash tag is no fix: {help}")).doubtful_if(share != Share::All))
}
