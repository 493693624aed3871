//! A Bloom filter of a file's identifiers, so that looking for a name reads few files.

use std::collections::BTreeMap;

use rayon::prelude::*;

use crate::base::FileId;

/// One bit for every two bytes of text keeps false hits near one in a hundred.
const BYTES_PER_CELL: usize = 128;

pub(super) struct WordFilter(Box<[u64]>);

impl WordFilter {
    pub(super) fn new(text: &str) -> Self {
        let mut cells = vec![0; (text.len() / BYTES_PER_CELL).max(4).next_power_of_two()];
        let mask = cells.len() - 1;
        for word in text.as_bytes().split(|byte| !is_word_byte(*byte)).filter(|word| !word.is_empty()) {
            let (cell, bits) = place(hash(word));
            cells[cell & mask] |= bits;
        }
        Self(cells.into())
    }

    pub(super) fn may_hold(&self, hash: u64) -> bool {
        let (cell, bits) = place(hash);
        self.0[cell & (self.0.len() - 1)] & bits == bits
    }
}

/// The filters of all files, laid out so that a question about one word reads neighbouring cells.
pub(super) struct WordIndex(Vec<SameSize>);

struct SameSize {
    files: Vec<FileId>,
    /// The first cell of each file, then the second of each, and so on.
    cells: Vec<u64>,
}

impl WordIndex {
    pub(super) fn new<'f>(filters: impl Iterator<Item = (FileId, &'f WordFilter)>) -> Self {
        let mut by_size = BTreeMap::<_, Vec<_>>::new();
        filters.for_each(|(file, filter)| by_size.entry(filter.0.len()).or_default().push((file, filter)));
        let group = |(size, filters): (usize, Vec<(FileId, &WordFilter)>)| SameSize {
            files: filters.iter().map(|(file, _)| *file).collect(),
            cells: (0..size).flat_map(|cell| filters.iter().map(move |(_, filter)| filter.0[cell])).collect(),
        };
        Self(by_size.into_par_iter().map(group).collect())
    }

    /// In order.
    pub(super) fn may_hold(&self, hash: u64) -> Vec<FileId> {
        let ((cell, bits), mut found) = (place(hash), Vec::new());
        for SameSize { files, cells } in &self.0 {
            let row = &cells[(cell & (cells.len() / files.len() - 1)) * files.len()..];
            found.extend(files.iter().zip(row).filter(|(_, cell)| *cell & bits == bits).map(|(file, _)| *file));
        }
        found.sort_unstable();
        found
    }
}

pub(super) fn hash(word: &[u8]) -> u64 {
    std::hash::BuildHasher::hash_one(&rustc_hash::FxBuildHasher, word)
}

fn place(hash: u64) -> (usize, u64) {
    ((hash >> 18) as usize, 1 << (hash & 63) | 1 << (hash >> 6 & 63) | 1 << (hash >> 12 & 63))
}

pub(super) fn is_word_byte(byte: u8) -> bool {
    const TABLE: [bool; 256] = {
        let mut table = [true; 256];
        let mut byte = 0u8;
        while byte < 128 {
            table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
            byte += 1;
        }
        table
    };
    TABLE[byte as usize]
}
