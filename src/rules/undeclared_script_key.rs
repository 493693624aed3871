use super::describe::shown;
use super::{Context, rule};
use crate::base::Language;
use crate::finding::{Finding, Origin};
use crate::keys::{Gap, Part, Source, Verdict};
use crate::operation::{Kind, Operation};

rule!("undeclared-script-key", Warning, check);

fn check(context: &Context<'_>, operation: &Operation<'_>) -> Option<Finding> {
    let (Kind::ScriptKey(places), [.., key]) = (&operation.kind, &operation.keys[..]) else { return None };
    let standing = match operation.judgement.verdict {
        Verdict::Same { .. } | Verdict::Unproven(Gap::Unknown) => return None,
        _ if operation.keys.len() == 1 => "and it is called with no keys",
        Verdict::Cross(_) => "and is in another slot than those that are",
        _ => "and nothing shows that it is in their slot",
    };
    let message = format!("this script uses {}, which is not in KEYS, {standing}", shown(&key.template));
    let help = "pass the key in KEYS, or build it from a declared key that has a hash tag. A key on another node stops the script half way.";
    let mut finding = Finding::new(places[0], message, help.to_owned());
    for place in places.iter().skip(1) {
        finding.label(*place, "also used here");
    }
    if operation.place() != places[0] {
        finding.label(
            operation.place(),
            operation
                .keys
                .first()
                .filter(|_| operation.keys.len() > 1)
                .map_or("called here".to_owned(), |declared| format!("called here with {}", shown(&declared.template))),
        );
    }
    // Keys that are built on one stem have one cure.
    let stem = key.template.parts().first().map(|first| match first {
        Part::Literal(literal) => format!("{:?}", literal.spelling.span),
        _ => key.template.slice(0..1).to_string(),
    });
    let script =
        (places[0].file == operation.place().file).then(|| operation.place()).filter(|call| *call != places[0]);
    finding.causes.extend(stem.map(|stem| Origin::Stem(places[0].file, format!("{stem} {script:?}"))));
    finding.causes.extend(script.map(Origin::Call));
    // The scripts of one folder have one scheme of names, so one tag on its prefix cures all keys that start with it.
    let file = context.workspace.get(places[0].file).filter(|file| file.language == Some(Language::Lua));
    if let (Some(file), Some(Part::Hole(lead, _))) = (file, key.template.parts().first()) {
        let folder = file.path.rsplit_once('/').map_or("", |(folder, _)| folder);
        finding
            .causes
            .push(Origin::Scripts(folder.to_owned(), matches!(lead.source, Source::Reply | Source::Computed)));
    }
    finding.calls = [&operation.path[..], places].concat();
    Some(finding)
}
