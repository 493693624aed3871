//! The lines of source that a finding shows, made small and safe: miette prints what it is given whole and raw.

use std::ops::Range;

use miette::{Diagnostic, LabeledSpan, MietteError, MietteSpanContents, SourceCode, SourceSpan, SpanContents};

use super::{Place, Places};
use crate::base::{Span, printable};
use crate::finding::Finding;

const MOST_LABELS: usize = 6;
const MOST_LINES: usize = 8;
const WIDEST: usize = 200;
/// Of a line that is too long, this much is kept before its first label.
const MARGIN: usize = 40;

/// All excerpts of one finding lie in one text, so that one diagnostic can span several files.
#[derive(Debug, Default)]
pub(super) struct Excerpts {
    text: String,
    parts: Vec<Part>,
    labels: Vec<LabeledSpan>,
}

#[derive(Debug)]
struct Part {
    range: Range<usize>,
    lines: Range<usize>,
    /// What its heading names.
    place: Place,
}

type Mark<'f> = (Span, Option<&'f str>);

impl Excerpts {
    pub(super) fn of(places: Places<'_>, finding: &Finding) -> Self {
        let mut marks: Vec<Mark<'_>> =
            finding.related.iter().take(MOST_LABELS).map(|label| (label.span, Some(&*label.message))).collect();
        let has_inner_label = marks.iter().any(|(span, _)| finding.span.contains(*span));
        marks.insert(0, (finding.span, None));
        let line = |span: Span| places.workspace.file(span.file).line_of(span.start);
        let mut groups: Vec<Vec<Mark<'_>>> = Vec::new();
        for mark in marks {
            let is_near =
                |other: &Mark<'_>| other.0.file == mark.0.file && line(other.0).abs_diff(line(mark.0)) < MOST_LINES;
            match groups.iter_mut().find(|group| group.iter().all(is_near)) {
                Some(group) => group.push(mark),
                None => groups.push(vec![mark]),
            }
        }
        let mut excerpts = Self::default();
        for group in groups {
            excerpts.add(places, &group, has_inner_label);
        }
        excerpts
    }

    fn add(&mut self, places: Places<'_>, marks: &[Mark<'_>], skips_bare_mark: bool) {
        let (file, start) = (places.workspace.file(marks[0].0.file), self.text.len());
        let numbers = || marks.iter().map(|(span, _)| file.line_of(span.start));
        let lines = numbers().min().unwrap_or(1)..numbers().max().unwrap_or(1) + 1;
        for number in lines.clone() {
            let line = file.line_range(number);
            let own: Vec<_> = marks.iter().filter(|(span, _)| file.line_of(span.start) == number).collect();
            let first = own.iter().map(|(span, _)| span.start as usize).min().unwrap_or(line.start);
            let from = if line.len() > WIDEST { first.saturating_sub(MARGIN).max(line.start) } else { line.start };
            let to = line.end.min(from + WIDEST);
            let shown = |end: usize| safe(places.workspace.text(Span::new(marks[0].0.file, from..end.clamp(from, to))));
            for (span, message) in own.into_iter().filter(|(_, message)| message.is_some() || !skips_bare_mark) {
                let (start, end) = (shown(span.start as usize).len(), shown(span.end as usize).len());
                self.labels.push(LabeledSpan::new(message.map(printable), self.text.len() + start, end - start));
            }
            self.text += &shown(to);
            self.text += if to < line.end { "…\n" } else { "\n" };
        }
        self.parts.push(Part { range: start..self.text.len(), lines, place: places.of(marks[0].0) });
    }
}

fn safe(code: &str) -> String {
    printable(&code.replace('\t', "    "))
}

impl SourceCode for Excerpts {
    fn read_span<'a>(
        &'a self,
        span: &SourceSpan,
        context: usize,
        _: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        let holds_it =
            |part: &&Part| part.range.contains(&span.offset()) && span.offset() + span.len() < part.range.end;
        let part = self.parts.iter().find(holds_it).ok_or(MietteError::OutOfBounds)?;
        // miette asks without context only for the heading.
        let (line, column) =
            if context == 0 { (part.place.start.line, part.place.start.column) } else { (part.lines.start, 1) };
        let (name, data) = (printable(&part.place.path), self.text[part.range.clone()].as_bytes());
        Ok(Box::new(MietteSpanContents::new_named(
            name,
            data,
            part.range.clone().into(),
            line - 1,
            column - 1,
            part.lines.len(),
        )))
    }
}

impl Diagnostic for Excerpts {
    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(self)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        Some(Box::new(self.labels.iter().cloned()))
    }
}

impl std::error::Error for Excerpts {}

impl std::fmt::Display for Excerpts {
    fn fmt(&self, _: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        Ok(())
    }
}
