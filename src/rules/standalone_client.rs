use super::describe::client_names;
use super::{Context, rule};
use crate::finding::Finding;
use crate::model::ClientKind;
use crate::operation::{Kind, Operation, Share};

rule!("standalone-client", Off, check);

fn check(context: &Context<'_>, operation: &Operation<'_>) -> Option<Finding> {
    let route = &operation.route;
    let is_standalone = route.share(false, |client| client.kind == ClientKind::Standalone) == Share::All;
    (operation.kind == Kind::Connect && is_standalone && !context.model.server.proxied).then(|| {
        let twin = context.model.tables(operation.language).twin(route.clients[0]);
        let help = if twin.kind == ClientKind::Cluster {
            format!("use {}.", twin.name)
        } else {
            "use a client that knows about clusters.".to_owned()
        };
        context.at_call(
            operation,
            format!("{} talks to one node, and cannot follow MOVED", client_names(&route.clients)),
            help,
        )
    })
}
