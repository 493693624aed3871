//! Operations in, findings out. One file a rule, and one page of `docs/rules/` for each.

mod advice;
mod ambiguous_tag;
mod cluster_unsupported;
mod cross_slot;
mod cross_slot_pattern;
mod cross_slot_transaction;
mod describe;
mod empty_tag;
mod hot_tag;
mod literal_tag;
mod partial_scan;
mod possible_cross_slot;
mod standalone_client;
mod standing;
mod tags;
mod undeclared_script_key;
mod unproven_slot;
mod untagged_scan;
mod unused_suppression;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

pub(crate) use self::standing::Standing;
pub(crate) use self::unused_suppression::RULE as UNUSED_SUPPRESSION;
use crate::finding::{Finding, Origin, Severity};
use crate::model::Model;
use crate::operation::Operation;
use crate::workspace::Workspace;

pub(crate) static RULES: [&Rule; 15] = [
    &cross_slot::RULE,
    &cross_slot_transaction::RULE,
    &cross_slot_pattern::RULE,
    &untagged_scan::RULE,
    &cluster_unsupported::RULE,
    &possible_cross_slot::RULE,
    &undeclared_script_key::RULE,
    &partial_scan::RULE,
    &empty_tag::RULE,
    &ambiguous_tag::RULE,
    &literal_tag::RULE,
    &hot_tag::RULE,
    &unused_suppression::RULE,
    &standalone_client::RULE,
    &unproven_slot::RULE,
];

pub(crate) struct Rule {
    pub(crate) id: &'static str,
    pub(crate) default: Level,
    /// Markdown: a title, a one-paragraph summary, and the rest.
    pub(crate) page: &'static str,
    check: fn(&Context<'_>, &Operation<'_>) -> Vec<Finding>,
}

macro_rules! rule {
    ($id:literal, $level:ident, $check:expr) => {
        pub(crate) static RULE: super::Rule = super::Rule {
            id: $id,
            default: super::Level::$level,
            page: include_str!(concat!("../../docs/rules/", $id, ".md")),
            check: |context, operation| $check(context, operation).into_iter().collect(),
        };
    };
}
use rule;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Level {
    Off,
    Warning,
    Error,
}

pub(crate) struct Context<'a> {
    pub(crate) workspace: &'a Workspace,
    pub(crate) model: &'a Model,
}

impl Rule {
    pub(crate) fn named(id: &str) -> Result<&'static Self, String> {
        RULES.into_iter().find(|rule| rule.id == id).ok_or_else(|| {
            let nearest = crate::base::nearest_name(id, RULES.map(|rule| rule.id)).unwrap_or_default();
            format!("there is no rule `{}`; did you mean `{nearest}`?", crate::base::printable(id))
        })
    }

    pub(crate) fn summary(&self) -> String {
        self.page.lines().skip(2).take_while(|line| !line.is_empty()).collect::<Vec<_>>().join(" ")
    }
}

impl Level {
    pub(crate) fn severity(self) -> Option<Severity> {
        match self {
            Self::Off => None,
            Self::Warning => Some(Severity::Warning),
            Self::Error => Some(Severity::Error),
        }
    }
}

/// Sorted by place. One call can be reached with several values or clients, and is reported once for the worst.
pub(crate) fn findings(
    context: &Context<'_>,
    operations: &[Operation<'_>],
    is_wanted: impl Fn(&Rule) -> bool,
) -> Vec<Finding> {
    let mut found = BTreeMap::<_, Finding>::new();
    for rule in RULES.into_iter().filter(|rule| is_wanted(rule)) {
        for finding in operations.iter().flat_map(|operation| (rule.check)(context, operation)) {
            let mut finding = Finding { rule: rule.id, ..finding };
            finding.related.retain(|label| context.is_in_source(label.span));
            let place = (finding.span, rule.id);
            if context.is_in_source(finding.span)
                && found.get(&place).is_none_or(|known| known.severity < finding.severity)
            {
                found.insert(place, finding);
            }
        }
    }
    let is_covered = |finding: &Finding| {
        let is_weaker = [possible_cross_slot::RULE.id, unproven_slot::RULE.id].contains(&finding.rule);
        is_weaker
            && [cross_slot::RULE.id, cross_slot_transaction::RULE.id]
                .iter()
                .any(|id| found.contains_key(&(finding.span, *id)))
    };
    with_stems_joined(found.values().filter(|finding| !is_covered(finding)).cloned())
}

/// A script that builds many keys on one stem gets one finding, at the first of them.
fn with_stems_joined(findings: impl Iterator<Item = Finding>) -> Vec<Finding> {
    let (mut joined, mut firsts) = (Vec::<Finding>::new(), BTreeMap::new());
    for finding in findings {
        let stem = finding.causes.iter().find(|cause| matches!(cause, Origin::Stem(..))).cloned();
        match stem.map(|stem| *firsts.entry(stem).or_insert(joined.len())).and_then(|first| joined.get_mut(first)) {
            Some(first) => {
                first.label(finding.span, "another key on the same stem");
                first.calls.extend(finding.calls);
            }
            None => joined.push(finding),
        }
    }
    joined
}
