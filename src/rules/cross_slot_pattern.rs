use super::advice::RENAMES;
use super::describe::shown;
use super::{Context, rule};
use crate::finding::Finding;
use crate::keys::{Key, PatternTag, Unit, Verdict, judge, pattern_tag};
use crate::operation::{Kind, Operation, Share};

rule!("cross-slot-pattern", Error, check);

fn check(context: &Context<'_>, operation: &Operation<'_>) -> Option<Finding> {
    let (Kind::SortPattern(option), [.., pattern]) = (&operation.kind, &operation.keys[..]) else { return None };
    let (text, server) = (&pattern.template, &context.model.server);
    // A `BY` without a wildcard only turns sorting off.
    let reads_no_key = if *option == "BY" {
        !text.has_byte(b'*')
    } else {
        text.constant().is_some_and(|text| text == b"#") && server.sorts_by_tagged_pattern
    };
    if reads_no_key || operation.blocked() == Share::All {
        return None;
    }
    let alone = |key: &Key| Key { template: key.template.clone(), ..Key::default() };
    let (reason, is_certain) = match pattern_tag(text) {
        PatternTag::Unknown => return None,
        _ if !server.sorts_by_tagged_pattern => ("is refused by this version of the server, whatever its tag", true),
        PatternTag::Missing => ("has no hash tag", true),
        PatternTag::UpToPrefix => ("has no hash tag unless its prefix holds one", false),
        PatternTag::Wildcard | PatternTag::AfterWildcard => ("has a wildcard before its hash tag ends", true),
        PatternTag::Fixed => match judge(&[alone(&operation.keys[0]), alone(pattern)], Unit::Command).verdict {
            Verdict::Cross(_) => ("is in another slot than the sorted key", true),
            Verdict::Possible(_) => ("may be in another slot than the sorted key", false),
            _ => return None,
        },
    };
    let message = format!("the {option} pattern of {} {reason}", operation.command);
    let help = format!(
        "give the sorted key and the pattern one tag, before any wildcard. {RENAMES}\nOr read the values and sort them in the application."
    );
    let mut finding = context.at_call(operation, message, help).doubtful_if(!is_certain);
    context.label_key(&mut finding, pattern, shown(text));
    Some(finding)
}
