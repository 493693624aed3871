//! Values as text, and joining them.

use crate::analysis::limits;
use crate::analysis::machine::{Machine, push};
use crate::analysis::value::{Invocation, Item, Term, Value, Variable};
use crate::base::{Span, last_segment};
use crate::keys::{Part, Source, Spelling, Syntax, Template};
use crate::model::Sort;

impl<'p> Machine<'p> {
    /// Text, or a choice of texts. A hole remembers `spelling`, which is where a tag would go around it.
    pub(in crate::analysis) fn text_of(&mut self, value: &Value<'p>, spelling: Spelling) -> Value<'p> {
        self.each_way(value, |m, value| match &value {
            Value::Text(text) => match text.parts() {
                [Part::Hole(hole, _)] if spelling.syntax != Syntax::Derived => {
                    Value::Text([Part::Hole(hole.clone(), Some(spelling))].into_iter().collect())
                }
                _ => value,
            },
            Value::Int(number) => Value::Text(Template::derived(number.to_string().as_bytes(), spelling.span)),
            Value::Buffer(buffer) => m.text_of(&m.heap.buffers[*buffer].value.clone(), spelling),
            Value::Object(object)
                if m.spend(1)
                    && let Some(text) = m.object_as_text(*object, spelling.span) =>
            {
                m.work.nesting += 1;
                let text = m.text_of(&text, spelling);
                m.work.nesting -= 1;
                text
            }
            Value::Term(_) | Value::Object(_) | Value::External(..) | Value::Handle(_) | Value::Class(_) => {
                Value::Text(m.as_term(&value).text(Some(spelling)))
            }
            Value::Bool(_) | Value::Null => Value::Text(m.derive("text", "flag", Source::Label, &[value]).text(None)),
            _ => Value::Text(Term { is_unknown: true, ..m.as_term(&value) }.text(None)),
        })
    }

    fn object_as_text(&mut self, object: usize, span: Span) -> Option<Value<'p>> {
        let (this, class) = (Value::Object(object), self.heap.objects[object].class.clone());
        if let Some(method) =
            self.tables().standard.to_text.iter().find(|name| !self.methods_named(&class, name).is_empty())
        {
            return Some(self.call_method(this, &Invocation::new(method, span, [])));
        }
        let name = self.member_name(object)?;
        // An enum that is also text is sent as its value; how others print depends on the version.
        let is_text = class.class.bases.iter().any(|base| {
            self.tables().standard.sort(&base.name) == Some(Sort::Text) || last_segment(&base.name).starts_with("Str")
        });
        self.finish_construction(object);
        match self.written_field(&this, "value").filter(|_| !class.class.members_in_scope) {
            Some(value) => is_text.then_some(value),
            None => class.class.members_in_scope.then_some(name),
        }
    }

    /// Does the work on each text that the value can be.
    pub(in crate::analysis) fn each_text(
        &mut self,
        value: &Value<'p>,
        span: Span,
        mut work: impl FnMut(&mut Self, Template) -> Value<'p>,
    ) -> Value<'p> {
        let is_text = matches!(value, Value::Text(_));
        let text =
            &if is_text { value.clone() } else { self.text_of(value, Spelling { span, syntax: Syntax::Derived }) };
        self.each_way(text, |m, text| if let Value::Text(text) = text { work(m, text) } else { text })
    }

    pub(in crate::analysis) fn constant_text(&mut self, value: &Value<'p>) -> Option<String> {
        if let Value::Text(text) = self.force(value) { text.constant_text() } else { None }
    }

    pub(in crate::analysis) fn concatenated(&mut self, operands: &[Item<'p>], syntax: Syntax) -> Value<'p> {
        let (mut done, mut parts) = (Value::Text(Template::default()), Vec::new());
        for operand in operands {
            match self.text_of(&operand.value, Spelling { span: operand.span, syntax }) {
                Value::Text(text) if parts.len() <= limits::TEXT_PIECES => parts.extend_from_slice(text.parts()),
                choice => {
                    let before = self.followed_by(&done, &Value::Text(parts.drain(..).collect()));
                    done = self.followed_by(&before, &choice);
                }
            }
        }
        match done {
            Value::Text(start) if start.parts().is_empty() => self.bounded(parts.into_iter().collect()),
            _ => self.followed_by(&done, &Value::Text(parts.into_iter().collect())),
        }
    }

    /// The text so far stays spelled where it was, which is not where the operands are.
    fn extended(&mut self, text: &Value<'p>, operands: &[Item<'p>]) -> Value<'p> {
        let added = self.concatenated(operands, Syntax::Operand);
        self.followed_by(text, &added)
    }

    fn followed_by(&mut self, first: &Value<'p>, second: &Value<'p>) -> Value<'p> {
        // Too many ways would lose the whole text, and it is the start that holds a tag.
        let is_too_varied = matches!((first, second), (Value::Choice(_), Value::Choice(_)))
            && self.alternatives(first).len() * self.alternatives(second).len() > limits::JOINED_ALTERNATIVES;
        let second = &if is_too_varied { self.unknown() } else { second.clone() };
        self.each_text(first, Span::default(), |m, first| {
            m.each_text(second, Span::default(), |m, second| m.bounded(first.then(&second)))
        })
    }

    /// Text past the limits keeps its start, which may hold the tag.
    pub(super) fn bounded(&mut self, text: Template) -> Value<'p> {
        const KEPT_ATOMS: usize = 64;
        self.spend(1 + text.parts().len() / 16);
        if text.parts().len() <= limits::TEXT_PIECES && text.len() <= limits::TEXT_BYTES {
            return Value::Text(text);
        }
        let rest = Term { is_unknown: true, ..self.fresh("?", Source::Computed) };
        Value::Text(text.slice(0..KEPT_ATOMS).then(&rest.text(None)))
    }

    pub(super) fn joined(&mut self, separator: &Item<'p>, items: &[Item<'p>]) -> Value<'p> {
        let (mut text, mut started) = (Value::Text(Template::default()), Value::Bool(false));
        for item in items {
            let piece = if item.turns.is_empty() { item.value.clone() } else { self.joined_run(separator, item) };
            let gap = self.guarded_text(&started, separator);
            let longer = self.extended(&text, &[gap, piece.at(item.span)]);
            text = self.guarded(&item.guard, longer, text);
            started = self.guarded(&item.guard, Value::Bool(true), started);
        }
        text
    }

    fn guarded_text(&mut self, wanted: &Value<'p>, text: &Item<'p>) -> Item<'p> {
        let truth = self.truth(wanted);
        let derived = self
            .each_text(&text.value, text.span, |_, text| Value::Text(text.with_literals(|literal| literal.repeated())));
        text.with(self.choose(truth, derived, Value::Text(Template::default())))
    }

    /// Text that is looped together from holes and brace-free literals is just a hole.
    fn joined_run(&mut self, separator: &Item<'p>, run: &Item<'p>) -> Value<'p> {
        let piece = self.concatenated(&[separator.clone(), run.clone()], Syntax::Derived);
        let pieces = self.alternatives(&piece);
        let is_plain = |value: &Value<'p>| matches!(value, Value::Text(text) if !text.has_byte(b'{') && !text.has_byte(b'}') && !text.has_unknown());
        let name = pieces.iter().find_map(|(_, value)| {
            if let Value::Text(text) = value { text.holes().next().map(|hole| hole.name.clone()) } else { None }
        });
        let term = self.derive("joined", name.as_deref().unwrap_or("text"), Source::Input, &[piece]);
        self.known.gaps[term.hole.id as usize]
            .varies_over
            .retain(|over| run.turns.iter().all(|turn| turn.over != *over));
        Term { is_unknown: !pieces.iter().all(|(_, value)| is_plain(value)), sort: Sort::Text, ..term }.into()
    }

    pub(super) fn new_buffer(&mut self, start: Value<'p>) -> Value<'p> {
        Value::Buffer(push(&mut self.heap.buffers, Variable { value: start, born: self.now.clone() }))
    }

    pub(super) fn append_text(&mut self, buffer: usize, piece: Item<'p>) {
        let old = self.heap.buffers[buffer].clone();
        let run = self.placed(piece.clone(), &old.born);
        let earlier_turns =
            (!run.turns.is_empty()).then(|| self.joined_run(&Value::Text(Template::default()).at(piece.span), &run));
        let added = [earlier_turns.map_or(piece.clone(), |text| piece.with(text))];
        let moment = if run.turns.is_empty() { self.now.clone() } else { old.born.clone() };
        let longer = self.at_moment(moment.clone(), |m| m.extended(&old.value, &added));
        // Whichever turns add to it, the loop adds some text.
        self.at_moment(moment, |m| m.set_buffer(buffer, longer));
    }

    pub(super) fn set_buffer(&mut self, buffer: usize, text: Value<'p>) {
        self.heap.buffers[buffer] = self.overwritten(Some(self.heap.buffers[buffer].clone()), text);
    }

    /// The text with each hole changed.
    pub(in crate::analysis) fn with_holes(
        &mut self,
        text: &Template,
        mut change: impl FnMut(&mut Self, Term<'p>) -> Term<'p>,
    ) -> Template {
        let part = |part: &Part| match part {
            Part::Hole(hole, spelling) => {
                let term = Term {
                    hole: hole.clone(),
                    is_unknown: false,
                    sort: Sort::Text,
                    declared: None,
                    script: None,
                    measure: None,
                };
                Part::Hole(change(self, term).hole, *spelling)
            }
            other => other.clone(),
        };
        text.parts().iter().map(part).collect()
    }

    /// What a shell makes of an unquoted value.
    pub(in crate::analysis) fn shell_words(&mut self, text: Item<'p>) -> Value<'p> {
        match &text.value {
            Value::List(_) => text.value,
            Value::Term(term) if term.sort == Sort::List => text.value,
            Value::Text(whole) => {
                let words = super::text_edits::split(whole, &Template::derived(b" ", text.span));
                self.list_of(
                    words.into_iter().filter(|word| word.len() > 0).map(|word| text.with(Value::Text(word))).collect(),
                )
            }
            _ => self.list_of(vec![text]),
        }
    }
}

impl Term<'_> {
    pub(in crate::analysis) fn text(&self, spelling: Option<Spelling>) -> Template {
        [if self.is_unknown { Part::Unknown(self.hole.id) } else { Part::Hole(self.hole.clone(), spelling) }]
            .into_iter()
            .collect()
    }
}
