//! A key in the fixed space of a slot.

use crate::key::Key;

pub const BUCKETS: usize = 1 << 13;
const BYTES: usize = 24;

/// A short key itself, or the start of a longer one's SHA-256. The length tells the two apart.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Name {
    pub hash: u64,
    pub words: [u64; 3],
    pub length: u16,
}

impl Name {
    pub fn of(key: &Key) -> Self {
        let mut bytes = [0; BYTES];
        match bytes.get_mut(..key.name().len()) {
            Some(start) => start.copy_from_slice(key.name()),
            None => bytes.copy_from_slice(&key.digest()[..BYTES]),
        }
        let (chunks, _) = bytes.as_chunks();
        Self::from_words(
            std::array::from_fn(|index| u64::from_le_bytes(chunks[index])),
            key.name().len() as u16,
        )
    }

    pub fn from_words(words: [u64; 3], length: u16) -> Self {
        Self { hash: words.iter().fold(length.into(), |hash, word| mix(hash ^ word)), words, length }
    }

    pub fn bucket(&self) -> usize {
        self.hash as usize % BUCKETS
    }
}

/// Part of the stored format, so it cannot be a library's hash, which may change.
pub fn mix(value: u64) -> u64 {
    let product = u128::from(value ^ 0x2545_f491_4f6c_dd1d) * 0x9e37_79b9_7f4a_7c15;
    product as u64 ^ (product >> 64) as u64
}
