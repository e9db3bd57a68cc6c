//! A key in the fixed space of a slot.
//!
//! | form | words | length |
//! |---|---|---|
//! | readable | a key of up to 24 bytes | the key's |
//! | concealed | the start of the SHA-256 of a readable name | `CONCEALED` and the bucket |
//! | long | the start of a longer key's SHA-256 | the key's |
//!
//! Every user can read the table, so a readable name is stored only where `gate` says that it must be.

use sha2::{Digest, Sha256};

use crate::key::Key;

pub const BUCKETS: usize = 1 << 13;
const BYTES: usize = 24;
const CONCEALED: u16 = 1 << 15;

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
        Self::from_bytes(&bytes, key.name().len() as u16)
    }

    fn from_bytes(bytes: &[u8], length: u16) -> Self {
        let (chunks, _) = bytes.as_chunks();
        Self::from_words(std::array::from_fn(|index| u64::from_le_bytes(chunks[index])), length)
    }

    pub fn from_words(words: [u64; 3], length: u16) -> Self {
        Self { hash: words.iter().fold(length.into(), |hash, word| mix(hash ^ word)), words, length }
    }

    pub fn bucket(&self) -> usize {
        (if self.length & CONCEALED == 0 { self.hash as usize } else { self.length.into() }) % BUCKETS
    }

    /// Whether a name with this length has the key itself in its words.
    pub fn is_readable(length: u16) -> bool {
        (1..=BYTES).contains(&length.into())
    }

    /// The form of the same key that gives nothing away.
    pub fn concealed(&self) -> Self {
        if !Self::is_readable(self.length) {
            return *self;
        }
        let words = self.words.map(u64::to_le_bytes);
        let digest =
            Sha256::new_with_prefix(words.as_flattened()).chain_update([self.length as u8]).finalize();
        Self::from_bytes(&digest, CONCEALED | self.bucket() as u16)
    }

    pub fn is_same_key(&self, other: &Self) -> bool {
        self == other || self.bucket() == other.bucket() && self.concealed() == other.concealed()
    }
}

/// Part of the stored format, so it cannot be a library's hash, which may change.
pub fn mix(value: u64) -> u64 {
    let product = u128::from(value ^ 0x2545_f491_4f6c_dd1d) * 0x9e37_79b9_7f4a_7c15;
    product as u64 ^ (product >> 64) as u64
}
