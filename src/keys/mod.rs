//! Slots, key templates and verdicts. Pure: no syntax and no I/O.

mod pair;
mod pattern;
mod retag;
mod slot;
mod template;
#[cfg(test)]
mod tests;
mod verdict;
mod witness;

pub(crate) use pair::{Cause, Doubt, Gap, Verdict};
pub(crate) use pattern::{PatternTag, pattern_tag};
pub(crate) use retag::{Insertion, shared_part};
pub(crate) use slot::{SLOTS, hashed_part, slot};
pub(crate) use template::{Atom, Hole, Literal, Part, Source, Spelling, Syntax, Template, UNDECODED, is_undecoded};
pub(crate) use verdict::{Assumption, Bucket, Judgement, Key, Unit, judge};
pub(crate) use witness::sample;
