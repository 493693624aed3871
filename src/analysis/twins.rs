//! A class that a project keeps for a single server, beside one of its own for a cluster.

use crate::base::{has_word, last_segment, words};
use crate::ir::{Class, Program, Unit};
use crate::workspace::word_offsets;

const MODES: &[&str] = &["cluster", "sentinel", "standalone"];

/// Whether the unit's module has a class that is named like the unit's but for `Cluster`, and does not build on it.
pub(super) fn has_cluster_twin(program: &dyn Program, unit: &Unit<'_>) -> bool {
    let is_for_clusters = |class: &Class| has_word(&class.name, &["cluster"]);
    let stem = |class: &Class| words(&class.name).filter(|word| !MODES.contains(&word.as_str())).collect::<Vec<_>>();
    let Some(own) = unit.classes.last().filter(|own| !is_for_clusters(own)) else { return false };
    let classes: Vec<_> = unit.module.classes().into_iter().filter_map(|nested| nested.last().copied()).collect();
    let names_it = |class: &Class| word_offsets(program.workspace().text(class.span), &own.name).next().is_some();
    // A base that the two do not share may be one of its subclasses.
    let may_lead_to_it = |base: &str| {
        let is_shared = own.bases.iter().any(|shared| last_segment(&shared.name) == base);
        !is_shared && !program.extenders(&own.name).is_empty()
    };
    classes.into_iter().any(|twin| {
        is_for_clusters(twin)
            && stem(twin) == stem(own)
            && !names_it(twin)
            && !twin.bases.iter().any(|base| may_lead_to_it(last_segment(&base.name)))
    })
}
