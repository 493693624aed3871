//! How an operation with several keys comes out, once its clients and the target have had their say.

use crate::keys::Verdict;
use crate::model::Server;
use crate::operation::{Kind, Operation, Share};

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Standing {
    SameSlot,
    Split,
    Unproven,
    /// Refused whatever its keys.
    Unsupported,
    Doubtful,
    Fails,
}

impl Standing {
    /// Nothing for an operation with one key or none.
    pub(crate) fn of(operation: &Operation<'_>, server: &Server) -> Option<Self> {
        let judgement = &operation.judgement;
        if !operation.ties_keys() || judgement.verdict.is_same() && judgement.culprits.is_empty() {
            return None;
        }
        let is_refused = operation.blocked() == Share::All || server.refuses.has(&operation.command);
        Some(match (&judgement.verdict, operation.needs_one_slot(server)) {
            _ if is_refused => Self::Unsupported,
            (Verdict::Same { .. }, _) => Self::SameSlot,
            (_, Share::None) => Self::Split,
            (Verdict::Unproven(_), _) => Self::Unproven,
            // A batch fails only across nodes, which a run of keys is sure to reach and two keys are not.
            (Verdict::Cross(_), Share::All) if operation.kind != Kind::Batch || judgement.culprits.len() == 1 => {
                Self::Fails
            }
            _ => Self::Doubtful,
        })
    }
}
