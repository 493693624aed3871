//! Whether a stretch of code can matter to the running frame, judged by the calls in its text.

use super::functions::is_slot_function;
use crate::analysis::limits;
use crate::analysis::machine::{Duty, Machine};
use crate::analysis::reach::Reach;
use crate::analysis::spellings::{arguments_of, called_names, receiver_before, tag_offsets};
use crate::base::{Span, has_word};
use crate::ir::Stmt;
use crate::model::Builtin;

impl Machine<'_> {
    /// Whether it may send a command, or make the call that the frame is run for.
    pub(super) fn matters(&self, span: Span) -> bool {
        let Some(code) = self.code_at(span) else { return true };
        let tables = self.tables();
        let mut calls = called_names(code);
        match (self.here().duty, self.next_in_chain()) {
            _ if tables.standard.is_scripting => true,
            (Duty::Value, _) => false,
            (Duty::Record | Duty::Follow, _) => {
                self.has_open_transaction()
                    || self.wants_single_keys && tag_offsets(code, false).next().is_some()
                    || tables.call_words.iter().any(|word| {
                        code.match_indices(word.as_str()).any(|(at, _)| code[at + word.len()..].starts_with('='))
                    })
                    || calls.any(|(at, name)| {
                        self.is_worth_resolving(self.survey.reach(
                            span.file,
                            receiver_before(code, at),
                            name,
                            arguments_of(&code[at + name.len()..]),
                        )) || self.survey.may_be_script(span.file, name)
                    })
            }
            (_, Some(next)) => calls.any(|(_, name)| name == next.called_as()),
            _ => self.work.constructed.as_ref().is_some_and(|(class, _)| code.contains(class.class.name.as_str())),
        }
    }

    /// How many of the function's statements come up to the last one that the frame is run for.
    pub(super) fn needed_length(&self, function: Span, statements: &[Stmt]) -> usize {
        let mut extents = statements.iter().map(|statement| Stmt::extent(std::slice::from_ref(statement)));
        let last = match (self.here().duty, &self.work.assigned) {
            (Duty::Value, Some((name, _))) => {
                let mut mentions = self.survey.offsets_of(function.file, name).iter();
                let last = mentions.rfind(|at| function.range().contains(at));
                last.and_then(|at| extents.position(|span| span.is_some_and(|span| span.end as usize > *at)))
            }
            (Duty::Value, None) => None,
            // A tag may be handed to any call.
            (Duty::Record, _) if self.wants_single_keys => None,
            _ => extents.rposition(|span| span.is_some_and(|span| self.matters(span))),
        };
        last.map_or(statements.len(), |last| last + 1)
    }

    /// Whether the running function is a short one that looks for a brace, whose tests must be decided in full.
    pub(super) fn may_test_braces(&self) -> bool {
        let short = self.work.running.last().filter(|function| function.span.len() <= limits::CONDITION_FUNCTION_BYTES);
        short
            .and_then(|function| self.code_at(function.span))
            .is_some_and(|code| code.contains("\"{\"") || code.contains("'{'"))
    }

    pub(super) fn compares_slots(&self, condition: Span) -> bool {
        let is_test = |name: &str| {
            is_slot_function(name) || has_word(name, &["slot"]) && has_word(name, &["same", "single", "one", "cross"])
        };
        self.code_at(condition)
            .is_some_and(|code| code.contains("lot") && called_names(code).any(|(_, name)| is_test(name)))
    }

    pub(super) fn may_fill_collection(&self, span: Span) -> bool {
        let mutates = |name: &str| self.tables().standard.method(name).is_some_and(Builtin::mutates);
        self.code_at(span).is_none_or(|code| code.contains("] =") || called_names(code).any(|(_, name)| mutates(name)))
    }

    pub(super) fn is_worth_resolving(&self, reach: Reach) -> bool {
        reach == Reach::Notable || reach == Reach::OneKey && (self.wants_single_keys || self.has_open_transaction())
    }

    pub(super) fn code_at(&self, span: Span) -> Option<&str> {
        self.program.workspace().get(span.file).map(|_| self.program.workspace().text(span))
    }
}
