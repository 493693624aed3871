//! The server's own hashing of a concrete key.

use std::ops::Range;

pub(crate) const SLOTS: u16 = 16384;

pub(crate) fn slot(key: &[u8]) -> u16 {
    crc16::State::<crc16::XMODEM>::calculate(hashed_part(key)) % SLOTS
}

/// The hash tag, or the whole key when it has none.
pub(crate) fn hashed_part(key: &[u8]) -> &[u8] {
    tag_range(key, &b'{', &b'}').map_or(key, |tag| &key[tag])
}

/// What lies between the first `open` and the next `close`, unless that is nothing.
pub(super) fn tag_range<T: PartialEq>(key: &[T], open: &T, close: &T) -> Option<Range<usize>> {
    let start = key.iter().position(|item| item == open)? + 1;
    let length = key[start..].iter().position(|item| item == close)?;
    (length > 0).then_some(start..start + length)
}
