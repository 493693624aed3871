//! A file's lines as they are on disk, which a patch must quote byte for byte.

use super::SourceFile;

pub(crate) struct SavedLines<'f> {
    file: &'f SourceFile,
    pub(crate) bytes: Vec<u8>,
}

impl SourceFile {
    pub(crate) fn saved_lines(&self) -> Option<SavedLines<'_>> {
        Some(SavedLines { file: self, bytes: std::fs::read(&self.absolute).ok()? })
    }
}

impl SavedLines<'_> {
    fn lines(&self) -> impl Iterator<Item = &[u8]> {
        self.bytes.split_inclusive(|byte| *byte == b'\n')
    }

    /// Whether the line with this offset is saved as it was decoded, but for a byte-order mark.
    pub(crate) fn is_plain(&self, offset: u32) -> bool {
        let index = self.file.line_of(offset) - 1;
        let decoded = self.file.text.split_inclusive('\n').nth(index);
        self.lines().nth(index).zip(decoded).is_some_and(|(saved, decoded)| saved.ends_with(decoded.as_bytes()))
    }

    /// The bytes with the lines that differ in `edited` replaced. Those lines must be plain.
    pub(crate) fn with_changes(&self, edited: &str) -> Vec<u8> {
        let mut pairs = self.file.text.split_inclusive('\n').zip(edited.split_inclusive('\n'));
        let line = |saved: &[u8]| match pairs.next().filter(|(old, new)| old != new) {
            Some((old, new)) => [saved.strip_suffix(old.as_bytes()).unwrap_or_default(), new.as_bytes()].concat(),
            None => saved.to_vec(),
        };
        self.lines().flat_map(line).collect()
    }
}
