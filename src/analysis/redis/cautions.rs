//! Signs in the code around a failing call that it does more than was worked out. An error must be true, so each of
//! them leaves a doubt.

use crate::analysis::eval::is_slot_function;
use crate::analysis::limits;
use crate::analysis::machine::Machine;
use crate::analysis::spellings::{called_names, identifiers, receiver_before, tag_offsets};
use crate::base::{FileId, Name, Span, has_word, last_segment};
use crate::ir::{Class, SiteKind, Unit};
use crate::keys::{Bucket, Doubt, Gap, Key, Verdict};

/// What lets a class change a field's value with no assignment to it.
const FIELD_HOOKS: &[&str] = &["setattr", "validator", "converter="];

impl<'p> Machine<'p> {
    /// `path` leads to the call, and `culprits` are the keys that were found to be in different slots.
    pub(super) fn caution(&self, path: &[Span], command: &str, culprits: &[Key]) -> Option<Verdict> {
        let is_one_at_most = |(condition, way): &(u32, bool)| self.decided(*condition) == Some(*way);
        if culprits.len() == 1 && self.known.one_at_most.iter().any(is_one_at_most) {
            return Some(Verdict::Unproven(Gap::Guarded));
        }
        if path.last().is_some_and(|call| self.is_replaced(*call, command)) {
            return Some(Verdict::Unproven(Gap::Unknown));
        }
        let spelled = culprits.iter().flat_map(|key| key.template.literals()).map(|literal| literal.spelling.span);
        let passed = path.iter().copied().chain(culprits.iter().map(|key| key.span));
        let is_understood = culprits.iter().any(|key| matches!(key.bucket, Some(Bucket::Slot(_))));
        if !is_understood && self.functions_around(passed.clone()).iter().any(|unit| self.works_out_slots(unit, 1)) {
            return Some(Verdict::Possible(Doubt::Slots));
        }
        let decorator =
            self.functions_around(passed.chain(spelled)).iter().find_map(|unit| self.tagging_decorator(unit));
        let starts = culprits.iter().filter_map(|key| key.template.literals().next()).map(|first| first.spelling.span);
        let mut starts = starts.filter(|start| self.program.workspace().get(start.file).is_some());
        let changer = || starts.find_map(|start| self.field_tagged_elsewhere(start).or_else(|| self.class_hook(start)));
        decorator.or_else(changer).map(|name| Verdict::Possible(Doubt::Rewritten(name)))
    }

    fn functions_around(&self, places: impl Iterator<Item = Span>) -> Vec<&'p Unit<'p>> {
        let survey = self.survey;
        let places = places.filter(|place| place.len() > 0 && self.program.workspace().get(place.file).is_some());
        let mut units: Vec<_> = places.map(|place| survey.unit_at(place.file, place.start as usize)).collect();
        units.retain(|unit| !std::ptr::eq(unit.function, &unit.module.top));
        units.sort_by_key(|unit| unit.function.span);
        units.dedup_by_key(|unit| unit.function.span);
        units
    }

    /// Whether it calls a slot function, itself or through `depth` functions of its own file.
    fn works_out_slots(&self, unit: &Unit<'p>, depth: usize) -> bool {
        let span = unit.function.span;
        let (code, neighbours) = (self.program.workspace().text(span), self.survey.units(span.file));
        let does = |name: &str| {
            is_slot_function(name)
                || has_word(name, &["slot", "slots"]) && has_word(name, &["by", "per"])
                || depth > 0
                    && neighbours.iter().any(|own| own.function.name == name && self.works_out_slots(own, depth - 1))
        };
        self.survey.knows_of_slots(span.file)
            && (code.contains("% 16384")
                || called_names(code).any(|(_, name)| name != unit.function.name && does(name)))
    }

    /// A decorator of the project's own that spells a tag may add it to what goes in or comes out.
    fn tagging_decorator(&self, unit: &Unit<'p>) -> Option<Name> {
        let (workspace, span) = (self.program.workspace(), unit.function.span);
        let (before, own) = workspace.file(span.file).text.split_at(span.start as usize);
        let is_decorator = |line: &&str| line.starts_with('@');
        let above = before.trim_end().lines().rev().map(str::trim).take_while(is_decorator);
        let names = above.chain(own.lines().map(str::trim).take_while(is_decorator));
        let spells_tag = |name: &&str| {
            let units = self.program.definers(name).iter().flat_map(|file| self.survey.units(*file));
            let mut definitions = units.filter(|unit| unit.function.name == *name);
            definitions.any(|unit| tag_offsets(workspace.text(unit.function.span), false).next().is_some())
        };
        names.map(|line| last_segment(line[1..].split('(').next().unwrap_or_default())).find(spells_tag).map(Name::from)
    }

    /// The field that this text is the first value of, if code outside its class stores a tag in it.
    fn field_tagged_elsewhere(&self, text: Span) -> Option<Name> {
        let workspace = self.program.workspace();
        let (target, _) = workspace.file(text.file).line_up_to(text.start).split_once(" = ")?;
        let field = Name::from(identifiers(target.split(':').next()?).last()?);
        let tags_it = |id: FileId| {
            let file = workspace.file(id);
            self.survey.likely_sites(id, &field, SiteKind::Write).iter().any(|at| {
                let (before, rest) = file.text.split_at(*at);
                before.ends_with('.')
                    && !["self", "this"].contains(&receiver_before(&file.text, *at))
                    && tag_offsets(rest.lines().next().unwrap_or_default(), false).next().is_some()
            })
        };
        let files = workspace.may_mention(&field).filter(|id| !workspace.file(*id).is_test());
        files.take(limits::MENTIONING_FILES).any(tags_it).then(|| field.clone())
    }

    /// The class that this text is a default of or is passed to, if it changes its fields by reflection.
    fn class_hook(&self, text: Span) -> Option<Name> {
        let workspace = self.program.workspace();
        let (code, module) = (|class: &Class| workspace.text(class.span), self.program.module(text.file));
        let is_default = std::ptr::eq(self.survey.unit_at(text.file, text.start as usize).function, &module.top);
        let classes =
            if is_default && workspace.file(text.file).may_have("setattr") { module.classes() } else { Vec::new() };
        let mut around = classes.into_iter().flatten().filter(|class| class.span.contains(text));
        if let Some(class) = around.find(|class| code(class).contains("setattr(self")) {
            return Some(class.name.clone());
        }
        let adds_tag = |class: &&Class| {
            FIELD_HOOKS.iter().any(|hook| code(class).contains(hook))
                && tag_offsets(code(class), false).next().is_some()
        };
        let line = workspace.file(text.file).line_up_to(text.start);
        let names = called_names(line).map(|(_, name)| name).filter(|name| name.starts_with(char::is_uppercase));
        let files =
            names.flat_map(|name| workspace.may_mention(name).take(limits::MENTIONING_FILES).map(move |id| (name, id)));
        let homes = files.filter(|(name, id)| workspace.file(*id).text.contains(&format!("class {name}")));
        let mut classes = homes.flat_map(|(name, id)| {
            self.program.module(id).classes().into_iter().flatten().filter(move |class| class.name == name)
        });
        classes.find(adds_tag).map(|class| class.name.clone())
    }

    /// Whether the file stores something of its own under the name of the client's method.
    fn is_replaced(&self, call: Span, command: &str) -> bool {
        let Some(file) = self.program.workspace().get(call.file) else { return false };
        let writes = self.survey.likely_sites(call.file, &command.to_ascii_lowercase().into(), SiteKind::Write);
        let is_on_other = |before: &str| before.ends_with('.') && !before.ends_with("self.");
        let is_alias = |rest: &str| rest.lines().next().is_some_and(|line| line.contains('.') && !line.contains('('));
        writes.iter().any(|at| {
            let (before, rest) = file.text.split_at(*at);
            is_on_other(before) || is_alias(rest) && self.survey.unit_at(call.file, *at).function.name.is_empty()
        })
    }
}
