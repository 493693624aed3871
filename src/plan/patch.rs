//! The edits that rename a group's families at every spelling. One that cannot be made stops them all.

use std::collections::BTreeSet;
use std::ops::Range;

use super::families::{Families, Family, Use};
use super::groups::{Choices, Group, Status};
use super::overlap::{matches, on_pattern, on_same_keys};
use super::renaming::Renaming;
use crate::base::{Language, Span};
use crate::keys::{Insertion, Part, Syntax, Template};
use crate::workspace::Workspace;

#[derive(Default)]
pub(crate) struct Patch {
    pub(super) edits: BTreeSet<Edit>,
    /// The group's own, and those of the families that share a spelling or keys with them.
    pub(super) choices: Choices,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Edit {
    /// Empty: text is only ever added.
    pub(super) place: Span,
    role: Role,
    text: String,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    Close,
    Open,
    Prefix(String),
}

pub(crate) fn edited_text(text: &str, edits: &[&Edit]) -> String {
    let (mut edited, mut done) = (String::new(), 0);
    for edit in edits {
        edited.extend([&text[done..edit.place.start as usize], &edit.text]);
        done = edit.place.start as usize;
    }
    edited + &text[done..]
}

pub(super) fn attach(workspace: &Workspace, families: &Families, groups: &mut [Group]) {
    let chosen: Choices = groups.iter().flat_map(|group| group.choices.clone()).collect();
    for group in groups.iter_mut().filter(|group| matches!(group.status, Status::NeedsTag { .. })) {
        let mut writer = Writer { workspace, families, chosen: &chosen, patch: Patch::default() };
        group.patch = Some(writer.rename_all(&group.choices).map(|()| writer.patch));
    }
}

struct Writer<'a> {
    workspace: &'a Workspace,
    families: &'a Families,
    /// What all the groups have decided.
    chosen: &'a Choices,
    patch: Patch,
}

impl Writer<'_> {
    fn rename_all(&mut self, choices: &Choices) -> Result<(), String> {
        let mut pending = choices.clone();
        pending.retain(|_, renaming| *renaming != Renaming::Keep);
        while !pending.is_empty() {
            let mut round: Vec<_> = pending.into_iter().collect();
            // A builder's edit also renames the keys that its callers fill in.
            round.sort_by_key(|(family, _)| std::cmp::Reverse(self.families.all[*family].template.gaps().count()));
            for (family, renaming) in &round {
                self.families.all[*family].uses.iter().try_for_each(|used| self.rename(used, renaming))?;
                self.patch.choices.insert(*family, renaming.clone());
            }
            pending = self.followers(&round)?;
        }
        self.families.scans.iter().try_for_each(|scan| self.keep_matching(scan))
    }

    /// The families that these edits reach too, or that may name the same keys.
    fn followers(&self, renamed: &[(usize, Renaming)]) -> Result<Choices, String> {
        let mut followers = Choices::new();
        for (index, family) in
            self.families.all.iter().enumerate().filter(|(index, _)| !self.patch.choices.contains_key(index))
        {
            let by_spelling = family.uses.iter().find_map(|used| self.effect_on(&used.template));
            let by_keys = || {
                renamed.iter().find_map(|(other, renaming)| on_same_keys(&self.families.all[*other], renaming, family))
            };
            let Some(renaming) = by_spelling.or_else(by_keys) else { continue };
            let fits = |renaming: &Renaming| {
                !renaming.makes_hot_spot(&family.template) && self.chosen.get(&index).is_none_or(|own| own == renaming)
            };
            let refusal = || format!("it would also change {}, which cannot take the same tag", family.template);
            followers.insert(index, renaming.filter(fits).ok_or_else(refusal)?);
        }
        Ok(followers)
    }

    /// Nothing if no edit falls in the key's spelling, and an inner nothing if those that do make no tag.
    fn effect_on(&self, key: &Template) -> Option<Option<Renaming>> {
        let (mut marks, mut start) = (BTreeSet::new(), 0);
        for part in key.parts() {
            let span = part
                .spelling()
                .filter(|spelling| spelling.syntax != Syntax::Derived)
                .map(|spelling| spelling.span)
                .unwrap_or_default();
            for edit in self.patch.edits.iter().filter(|edit| span.len() > 0 && span.contains(edit.place)) {
                let offset = (edit.place.start - span.start) as usize;
                let at = match part {
                    Part::Literal(_) => Some(offset.min(part.len())),
                    _ if edit.role == Role::Close => (offset == span.len()).then_some(1),
                    _ => (offset == 0).then_some(0),
                };
                marks.extend(at.map(|at| (start + at, edit.role.clone())));
            }
            start += part.len();
        }
        match &marks.into_iter().collect::<Vec<_>>()[..] {
            [] => None,
            [(start, Role::Open), (end, Role::Close)] => Some(Renaming::around(key, *start..*end)),
            [(0, Role::Prefix(tag))] => Some(Some(Renaming::Prefix(tag.clone()))),
            _ => Some(None),
        }
    }

    fn rename(&mut self, used: &Use, renaming: &Renaming) -> Result<(), String> {
        let key = &used.template;
        if self.effect_on(key).flatten().as_ref() == Some(renaming) {
            return Ok(());
        }
        let edits = match renaming {
            Renaming::Keep => Some(Vec::new()),
            Renaming::Wrap(places) => self.braces(key, Renaming::atoms(key, places)),
            Renaming::Prefix(tag) => self.prefix(key, tag),
        };
        let edits =
            edits.ok_or_else(|| format!("no edit fits the way {key} is spelled for {}", self.line(used.place)))?;
        if let Some(edit) = edits.iter().find(|edit| {
            self.workspace.file(edit.place.file).saved_lines().is_none_or(|lines| !lines.is_plain(edit.place.start))
        }) {
            return Err(format!("{} is not saved as UTF-8", self.line(edit.place)));
        }
        self.patch.edits.extend(edits);
        Ok(())
    }

    fn braces(&self, key: &Template, atoms: Range<usize>) -> Option<Vec<Edit>> {
        let [open, close] = key.insertions(atoms)?;
        let (mut before, mut after) = (self.spelled(open, key)?, self.spelled(close, key)?);
        let is_one_name = |code: &str| code.chars().all(|c| c.is_alphanumeric() || "_.()".contains(c));
        if open.beside == close.beside
            && open.beside.syntax == Syntax::Operand
            && !is_one_name(self.workspace.text(open.beside.span))
        {
            (before, after) = (before + "(", format!("){after}"));
        }
        Some(vec![
            Edit { place: open.place(), role: Role::Open, text: before },
            Edit { place: close.place(), role: Role::Close, text: after },
        ])
    }

    fn prefix(&self, key: &Template, tag: &str) -> Option<Vec<Edit>> {
        let [open, _] = key.insertions(0..1)?;
        let text = match open.beside.syntax {
            Syntax::Operand => self.spelled(open, key)?.replace('{', &format!("{{{tag}}}:")),
            _ => {
                format!("{}{tag}{}:", self.spelled(open, key)?, self.spelled(Insertion { opens: false, ..open }, key)?)
            }
        };
        Some(vec![Edit { place: open.place(), role: Role::Prefix(tag.to_owned()), text }])
    }

    /// The brace as it is written there. Python does not join text to bytes, so a key that mixes them has no edit.
    fn spelled(&self, insertion: Insertion, key: &Template) -> Option<String> {
        let language = self.workspace.get(insertion.place().file)?.language?;
        let text = insertion.text(language.join());
        if language != Language::Python || insertion.beside.syntax != Syntax::Operand {
            return Some(text);
        }
        let is_bytes = |span: Span| {
            self.workspace
                .get(span.file)
                .is_some_and(|file| ["b\"", "b'"].iter().any(|start| file.line_up_to(span.start).ends_with(start)))
        };
        let literals: Vec<_> = key.literals().map(|literal| is_bytes(literal.spelling.span)).collect();
        match (literals.contains(&true), literals.contains(&false)) {
            (true, false) => Some(text.replacen('"', "b\"", 1)),
            (false, _) if !self.workspace.text(insertion.beside.span).contains("encode(") => Some(text),
            _ => None,
        }
    }

    /// A pattern must find after the patch what it found before.
    fn keep_matching(&mut self, scan: &Use) -> Result<(), String> {
        let named = |index: usize, family: &Family| {
            self.patch
                .choices
                .get(&index)
                .map_or(family.template.clone(), |renaming| renaming.applied(&family.template))
        };
        let found: Vec<_> = self
            .families
            .all
            .iter()
            .enumerate()
            .filter(|(_, family)| matches(&scan.template, &family.template))
            .collect();
        let new_names: Vec<_> = found.iter().map(|(index, family)| named(*index, family)).collect();
        let finds_all =
            |renaming: &Renaming| new_names.iter().all(|name| matches(&renaming.applied(&scan.template), name));
        let reached = self.effect_on(&scan.template).map(|renaming| vec![renaming]);
        let like_a_family = found.iter().filter_map(|(index, family)| {
            Some(on_pattern(&family.template, self.patch.choices.get(index)?, &scan.template))
        });
        let options = reached.unwrap_or_else(|| [Some(Renaming::Keep)].into_iter().chain(like_a_family).collect());
        let renaming = options.into_iter().flatten().find(finds_all);
        let renaming = renaming.ok_or_else(|| {
            format!("the pattern {} for {} would no longer find all of its keys", scan.template, self.line(scan.place))
        })?;
        self.rename(scan, &renaming)
    }

    fn line(&self, span: Span) -> String {
        self.workspace
            .get(span.file)
            .map(|file| format!("{}:{}", file.path, file.line_of(span.start)))
            .unwrap_or_default()
    }
}
