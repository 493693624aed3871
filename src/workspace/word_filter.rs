//! A Bloom filter of a file's identifiers, so that looking for a name reads few files.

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
