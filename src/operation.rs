//! What the analysis yields and the rules read: one thing that the code asks of Redis.

use crate::base::{Language, Name, Span};
use crate::keys::{Judgement, Key};
use crate::model::{Client, ClientKind, Server};

#[derive(Clone)]
pub(crate) struct Operation<'m> {
    pub(crate) language: Language,
    /// The function that it is reported in.
    pub(crate) function: Name,
    /// The calls from that function down to the Redis call. Never empty.
    pub(crate) path: Vec<Span>,
    /// In capitals. Empty when it was not worked out.
    pub(crate) command: Name,
    pub(crate) kind: Kind,
    pub(crate) route: Route<'m>,
    /// Each key, or each pattern of a scan, once for every way that it can be spelled.
    pub(crate) keys: Vec<Key>,
    pub(crate) judgement: Judgement,
    /// Where a tag is spelled that names a variable in scope, or that a format call left unfilled.
    pub(crate) placeholder_tags: Vec<Span>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    /// A command with one key or none.
    Simple,
    /// A command or script that can take several keys.
    MultiKey,
    /// With the place of each queued command.
    Transaction(Vec<Span>),
    /// Commands that are sent to one node together.
    Batch,
    Scan,
    /// The first key is the one that is sorted, and the last a `BY` or `GET` pattern.
    SortPattern(&'static str),
    Database(i64),
    /// A key that a script uses at these places. The last key is that one, after the declared ones.
    ScriptKey(Vec<Span>),
    /// A command that a tagged key was followed to, which counts only for that tag.
    Followed,
    /// The construction of a client.
    Connect,
}

/// How a command gets to the server.
#[derive(Clone)]
pub(crate) struct Route<'m> {
    /// The classes that the client may be. None leaves it to the server's own rule.
    pub(crate) clients: Vec<&'m Client>,
    pub(crate) evidence: Evidence,
    pub(crate) mode: Mode,
    /// Sent at once by a pipeline that watches keys, which holds it to their slot.
    pub(crate) is_watching: bool,
    /// Sent as words, past the client's own method for the command.
    pub(crate) is_raw: bool,
    /// The method's own say on whether it works across slots.
    pub(crate) splits: Option<bool>,
    /// Whether the client is a parameter of the function.
    pub(crate) is_from_caller: bool,
    /// A method of the client's subclass that may change every key.
    pub(crate) rewriter: Option<Name>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Evidence {
    /// Nothing shows that the receiver is Redis, unless a caller does.
    None,
    /// Its name or its methods show it, and the clients are those that the project uses.
    Assumed,
    Typed,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Mode {
    #[default]
    Direct,
    Pipeline,
    /// A pipeline that is a transaction if that is the client's default.
    DefaultPipeline,
    /// A pipeline that is a transaction if a value that is not known says so.
    UndecidedPipeline,
    Transaction,
}

/// For how many of the possible clients something holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Share {
    None,
    Some,
    All,
}

impl Operation<'_> {
    /// Where it is reported.
    pub(crate) fn place(&self) -> Span {
        self.path[0]
    }

    pub(crate) fn is_same_kind(&self, other: &Self) -> bool {
        std::mem::discriminant(&self.kind) == std::mem::discriminant(&other.kind)
    }

    /// Whether it has keys that must share a slot, unless the client or the target splits it.
    pub(crate) fn ties_keys(&self) -> bool {
        matches!(self.kind, Kind::MultiKey | Kind::Transaction(_) | Kind::Batch)
    }

    /// Which clients refuse it whatever its keys.
    pub(crate) fn blocked(&self) -> Share {
        self.route.share(false, |client| self.is_blocked_by(client))
    }

    pub(crate) fn is_blocked_by(&self, client: &Client) -> bool {
        let (route, command) = (&self.route, self.command.as_str());
        let has_several_keys = self.keys.len() > 1 && !self.judgement.culprits.is_empty()
            || self.keys.iter().any(|key| !key.varying.is_empty());
        let in_pipeline =
            client.pipeline_blocks.has(command) || has_several_keys && client.pipeline_one_key.has(command);
        !route.is_raw
            && route.splits != Some(true)
            && (client.blocks.has(command)
                || route.is_plain_pipeline(client) && in_pipeline
                || route.mode == Mode::Transaction
                    && client.transactions_block_too
                    && client.pipeline_blocks.has(command))
    }

    /// Which clients send its keys to the target in one piece, for the target to refuse.
    pub(crate) fn needs_one_slot(&self, server: &Server) -> Share {
        let (route, command) = (&self.route, self.command.as_str());
        match self.kind {
            Kind::Transaction(_) if server.splits_transactions => Share::None,
            Kind::Transaction(_) => {
                let share = route.share(true, |client| !route.is_plain_pipeline(client) && !client.blocks.has(command));
                let is_open = route.mode == Mode::UndecidedPipeline
                    || route.mode == Mode::DefaultPipeline && route.clients.is_empty();
                if is_open { share.min(Share::Some) } else { share }
            }
            Kind::Batch if server.proxied => Share::None,
            Kind::Batch => Share::All,
            // A cluster client may refuse it before the target is asked.
            _ if server.allows.has(command) => route
                .share(false, |client| client.kind == ClientKind::Cluster && !route.is_split_by(client, command))
                .min(Share::Some),
            _ => route.share(route.splits != Some(true), |client| !route.is_split_by(client, command)),
        }
    }
}

impl<'m> Route<'m> {
    pub(crate) fn share(&self, without_client: bool, holds: impl Fn(&'m Client) -> bool) -> Share {
        match self.clients.iter().filter(|client| holds(client)).count() {
            0 if self.clients.is_empty() && without_client => Share::All,
            0 => Share::None,
            count if count < self.clients.len() => Share::Some,
            _ => Share::All,
        }
    }

    pub(crate) fn may_change_with_caller(&self) -> bool {
        self.is_from_caller && self.evidence != Evidence::Typed
    }

    fn is_plain_pipeline(&self, client: &Client) -> bool {
        self.mode == Mode::Pipeline || self.mode == Mode::DefaultPipeline && !client.atomic_pipeline
    }

    pub(crate) fn is_split_by(&self, client: &Client, command: &str) -> bool {
        let listed = match self.mode {
            Mode::Direct => client.splits.has(command),
            _ => self.is_plain_pipeline(client) && client.pipeline_splits.has(command),
        };
        client.kind == ClientKind::Cluster
            && !self.is_watching
            && self.splits.unwrap_or(listed && (!self.is_raw || client.splits_raw.has(command)))
    }
}
