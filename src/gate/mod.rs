//! What lets a team keep the gate on: suppression comments, fingerprints and baselines.

mod baseline;
mod fingerprint;
mod suppression;

pub(crate) use baseline::Baseline;
pub(crate) use fingerprint::add_fingerprints;
#[cfg(test)]
pub(crate) use suppression::Directive;
pub(crate) use suppression::Suppressions;
