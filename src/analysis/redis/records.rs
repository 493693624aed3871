//! Turns what was sent into operations for the rules.

use crate::analysis::machine::{Duty, Machine};
use crate::analysis::value::{Item, Value};
use crate::base::Span;
use crate::ir::Stmt;
use crate::keys::{
    Bucket, Cause, Doubt, Gap, Judgement, Key, Literal, Part, Spelling, Syntax, Template, Unit, Verdict, judge,
};
use crate::model::Method;
use crate::operation::{Evidence, Kind, Operation, Route};

#[derive(Clone)]
pub(in crate::analysis) struct Record<'p> {
    pub(in crate::analysis) operation: Operation<'p>,
    /// The calls down to it, by which it is known again when a caller is evaluated.
    pub(in crate::analysis) anchor: Vec<Span>,
    /// Whether a caller could change its keys or its mode.
    pub(in crate::analysis) depends_on_caller: bool,
}

impl<'p> Machine<'p> {
    pub(super) fn route(&self, handle: usize, row: Option<&Method>) -> Route<'p> {
        let (tables, own) = (self.tables_of(handle), &self.heap.handles[handle]);
        let mut clients: Vec<_> = own.clients.iter().map(|client| self.model.chosen(tables, client)).collect();
        clients.sort_by_key(|client| &client.name);
        clients.dedup_by_key(|client| &client.name);
        let is_from_caller = self
            .gap(own.term.hole.id)
            .is_some_and(|gap| gap.depends_on_caller || gap.is_given && own.evidence == Evidence::None);
        Route {
            clients,
            evidence: own.evidence,
            mode: self.mode_of(handle),
            is_watching: self.is_watching(handle),
            is_raw: row.is_some_and(|row| !row.words.is_empty()),
            splits: row.and_then(|row| row.splits),
            is_from_caller,
            rewriter: own.rewriter.clone(),
        }
    }

    /// One key for each way that each item can be spelled.
    pub(super) fn keys(&mut self, items: &[Item<'p>]) -> Vec<Key> {
        let mut keys = Vec::new();
        for item in items {
            let texts = self.assuming(&item.guard, |m| {
                let text = if let Value::Null = m.force(&item.value) {
                    Value::Null
                } else {
                    m.text_of(&item.value, Spelling { span: item.span, syntax: Syntax::Derived })
                };
                m.alternatives(&text)
            });
            for (guard, text) in texts {
                let template = match text {
                    Value::Text(template) => template,
                    Value::Term(term) => term.text(None),
                    _ => continue,
                };
                let template = self.with_known_values(template, item.span);
                let (bucket, fixed) = self.bucket_of(item);
                let varies = |id: &u32| !fixed.contains(id) && self.varies_in(*id, item);
                let varying = template.gaps().filter(varies).collect();
                let maybe_many =
                    template.len() == 1 && template.gaps().any(|id| self.gap(id).is_some_and(|gap| gap.may_be_many));
                keys.push(Key {
                    template,
                    guard: [&item.guard[..], &guard].concat(),
                    varying,
                    bucket,
                    maybe_many,
                    span: item.span,
                });
            }
        }
        keys
    }

    fn with_known_values(&self, key: Template, span: Span) -> Template {
        let deployment = &self.model.deployment;
        let part = |part: &Part| match part {
            Part::Hole(hole, _) if let Some(text) = deployment.value_of(&hole.name) => {
                Part::Literal(Literal { configurable: true, ..Literal::new(text.as_bytes(), span, Syntax::Derived) })
            }
            other => other.clone(),
        };
        if deployment.values.is_empty() { key } else { key.parts().iter().map(part).collect() }
    }

    /// The group that a run lies in, and the holes that are the same throughout it.
    fn bucket_of(&mut self, item: &Item<'p>) -> (Option<Bucket>, Vec<u32>) {
        let Some(group) = item.turns.iter().map(|turn| turn.group.clone()).reduce(|a, b| a.and(b)).flatten() else {
            return (None, Vec::new());
        };
        let text = self.text_of(&group, Spelling { span: item.span, syntax: Syntax::Derived });
        let texts = self.alternatives(&text);
        let fixed: Vec<u32> = texts
            .iter()
            .flat_map(|(_, text)| if let Value::Text(text) = text { text.gaps().collect() } else { Vec::new() })
            .collect();
        let slot = fixed.iter().copied().find(|id| self.gap(*id).is_some_and(|gap| gap.is_slot));
        (Some(slot.map_or(Bucket::Other, Bucket::Slot)), fixed)
    }

    /// Code that is only followed yields its tagged keys alone, since its own evaluation yields the rest.
    pub(super) fn record(
        &mut self,
        mut kind: Kind,
        command: &str,
        route: Route<'p>,
        keys: Vec<Key>,
        span: Span,
    ) -> Option<&mut Record<'p>> {
        match self.here().duty {
            Duty::Record => {}
            Duty::Follow
                if matches!(kind, Kind::Simple | Kind::MultiKey)
                    && route.evidence != Evidence::None
                    && keys.iter().any(|key| key.template.has_byte(b'{')) =>
            {
                kind = Kind::Followed
            }
            _ => return None,
        }
        let path: Vec<_> = self.here().calls.iter().copied().chain([span]).collect();
        let mut judgement = match kind {
            Kind::MultiKey => self.tempered(judge(&keys, Unit::Command), &route),
            Kind::Transaction(_) | Kind::Batch => self.tempered(judge(&keys, Unit::Transaction), &route),
            _ => Judgement::bare(Verdict::Same { trusting: false }),
        };
        if judgement.verdict.is_cross()
            && let Some(verdict) = self.caution(&path, command, &judgement.culprits)
        {
            judgement.witness.retain(|_| verdict.is_suspect());
            judgement.verdict = verdict;
        }
        // Only a brace in the keys at fault can undo a failure.
        let is_cross = judgement.verdict.is_cross();
        let holes = if is_cross { &judgement.culprits } else { &keys }.iter().flat_map(|key| key.template.parts());
        let gaps = holes.filter_map(|part| match part {
            Part::Hole(hole, _) if !is_cross || hole.source.may_hold_braces() => self.gap(hole.id),
            Part::Unknown(id) => self.gap(*id),
            _ => None,
        });
        let depends_on_caller =
            gaps.into_iter().any(|gap| gap.depends_on_caller && (!gap.is_tested || !judgement.verdict.is_same()));
        let placeholder_tags = keys.iter().filter_map(|key| self.placeholder_tag(&key.template)).collect();
        let (language, function) = (self.here().scope.module.language, self.chain[0].qualified_name());
        let operation = Operation {
            language,
            function,
            path: path.clone(),
            command: command.into(),
            kind,
            route,
            keys,
            judgement,
            placeholder_tags,
        };
        self.outcome.records.push(Record { operation, anchor: path, depends_on_caller });
        self.outcome.records.last_mut()
    }

    /// Code that compares slots first, or that takes names with a tag of their own, is not sure to fail.
    fn tempered(&self, judgement: Judgement, route: &Route<'p>) -> Judgement {
        if let Some(method) = route.rewriter.clone().filter(|_| judgement.verdict.is_cross()) {
            return Judgement { verdict: Verdict::Possible(Doubt::Rewritten(method)), ..judgement };
        }
        if judgement.verdict.is_suspect()
            && self.now.path.iter().any(|(condition, _)| self.gap(*condition).is_some_and(|gap| gap.is_slot))
        {
            return Judgement { verdict: Verdict::Unproven(Gap::Guarded), witness: Vec::new(), ..judgement };
        }
        let tags = judgement.culprits.iter().map(|key| key.template.hashed());
        let tested = tags
            .filter_map(|tag| tag.lone_hole().cloned())
            .find(|hole| self.gap(hole.id).is_some_and(|gap| gap.is_tested));
        match (tested, &judgement.verdict) {
            (Some(hole), Verdict::Cross(Cause::VaryingTag)) => {
                Judgement { verdict: Verdict::Possible(Doubt::Data(hole.name.clone())), ..judgement }
            }
            (Some(hole), Verdict::Cross(Cause::DifferentTags)) => {
                Judgement { verdict: Verdict::Possible(Doubt::Opaque(hole.name.clone())), ..judgement }
            }
            _ => judgement,
        }
    }

    /// Where a tag is spelled that is the name of a parameter, or of a variable set before it.
    fn placeholder_tag(&self, key: &Template) -> Option<Span> {
        let tag = key.tag()?;
        let (text, span) = (key.slice(tag.clone()).constant_text()?, key.span_of(tag.clone())?);
        if text.parse::<u8>().is_ok() {
            return self.known.underfilled.iter().any(|pattern| pattern.contains(span)).then_some(span);
        }
        let name = text.split(['.', '[', '!']).next()?;
        // Text that was filled in between the braces is a value, whatever it looks like.
        let is_spelled_with_braces =
            self.program.workspace().get(span.file).is_some_and(|file| file.line_up_to(span.start).ends_with('{'));
        if !is_spelled_with_braces || key.holes().any(|hole| hole.name == name) {
            return None;
        }
        let function = self.survey.unit_at(span.file, span.start as usize).function;
        let body = self.program.body(function);
        let mut is_variable = body.params.iter().map(|param| &param.name).chain(&body.receiver).any(|own| own == name);
        Stmt::bound_values(&body.statements, &mut |own, value| {
            is_variable |= own == name
                && value.span.end <= span.start
                && !matches!(value.kind, crate::ir::ExprKind::Import(_) | crate::ir::ExprKind::Function(_))
                && !function.name.is_empty();
        });
        Stmt::loop_variables(&self.program.body(function).statements, &mut |own| is_variable |= own == name);
        is_variable.then_some(span)
    }
}
