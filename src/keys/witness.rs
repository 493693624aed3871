//! Concrete keys that show a verdict.

use super::slot::slot;
use super::template::{Part, Template};

/// Two samples collide once in 16,384 times, so a few tries are plenty.
const TRIES: usize = 8;

/// One key from each template, in different slots, or nothing if none was found.
pub(super) fn witness(a: &Template, b: &Template) -> Vec<Vec<u8>> {
    (0..TRIES)
        .map(|attempt| {
            let mut numbered = Vec::new();
            let mut value = |id| {
                if !numbered.contains(&id) {
                    numbered.push(id);
                }
                attempt * 10 + 1 + numbered.iter().take_while(|seen| **seen != id).count()
            };
            vec![sample(a, &mut value), sample(b, &mut value)]
        })
        .find(|keys| slot(&keys[0]) != slot(&keys[1]))
        .unwrap_or_default()
}

/// The template with its default, or the number that `value` picks, in each gap.
pub(crate) fn sample(template: &Template, value: &mut impl FnMut(u32) -> usize) -> Vec<u8> {
    let mut key = Vec::new();
    for part in template.parts() {
        match part {
            Part::Literal(literal) => key.extend_from_slice(&literal.bytes),
            Part::Hole(hole, _) => match &hole.default {
                Some(default) => key.extend(default.bytes()),
                None => key.extend(value(hole.id).to_string().bytes()),
            },
            Part::Unknown(id) => key.extend(value(*id).to_string().bytes()),
        }
    }
    key
}
