//! A shorter copy of some text for the parser, whose time goes with what it reads, and the way back from its offsets.

use std::ops::Range;

/// In a file larger than this, a function's parameters and body are parsed only when they are needed.
pub(super) const LARGEST_PARSED_WHOLE: usize = 2048;

/// Text to leave out, and what stands in its place.
pub(super) type Cut = (Range<usize>, &'static str);

pub(super) struct Abridged {
    pub(super) text: String,
    /// From each of these offsets on, what to add to find the place in the file.
    shifts: Vec<(usize, isize)>,
}

impl Abridged {
    /// `whole` starts `base` bytes into its file. The cuts are in order and do not overlap.
    pub(super) fn new(whole: &str, base: u32, cuts: impl IntoIterator<Item = Cut>) -> Self {
        let (mut text, mut shifts, mut next) = (String::new(), vec![(0, base as isize)], 0);
        for (range, stand_in) in cuts {
            text.extend([&whole[next..range.start], stand_in]);
            next = range.end;
            shifts.push((text.len(), (base as usize + next) as isize - text.len() as isize));
        }
        text.push_str(&whole[next..]);
        Self { text, shifts }
    }

    pub(super) fn offset_in_file(&self, offset: usize) -> usize {
        let (_, shift) = self.shifts[self.shifts.partition_point(|(from, _)| *from <= offset) - 1];
        offset.saturating_add_signed(shift)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn offsets_lead_back_to_the_file() {
        let short = super::Abridged::new("a /* b */ c(d) e", 100, [(0..0, "<<"), (2..9, " "), (12..13, "")]);
        assert_eq!(short.text, "<<a   c() e");
        let found = ['a', 'c', ')', 'e'].map(|letter| short.offset_in_file(short.text.find(letter).unwrap()));
        assert_eq!(found, [100, 110, 113, 115]);
    }
}
