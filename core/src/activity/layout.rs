//! Where things are in the file, as docs/formats.md describes it. Positions count 64-bit words.
//!
//! A header is followed by blocks. A thread owns a block while it has a kernel lock on the byte at the
//! block's number, and only the owner writes to it.

use std::ops::Range;

pub const MAGIC: u64 = u64::from_le_bytes(*b"distact1");
pub const WORD_BYTES: usize = size_of::<u64>();

const HEADER_WORDS: usize = 512;
const FIRST_HINT: usize = 8;

pub const MAX_BLOCKS: usize = 2048;
pub const BLOCK_WORDS: usize = COUNTER_WORDS + SLOTS_PER_BLOCK * SLOT_WORDS;
pub const COUNTER_WORDS: usize = 512;
pub const SLOTS_PER_BLOCK: usize = 12;
pub const SLOT_WORDS: usize = 128;

pub const fn block_start(block: usize) -> usize {
    HEADER_WORDS + block * BLOCK_WORDS
}

/// How many whole blocks a file of this size has.
pub fn blocks_in(bytes: u64) -> usize {
    ((bytes / WORD_BYTES as u64).saturating_sub(HEADER_WORDS as u64) / BLOCK_WORDS as u64)
        .min(MAX_BLOCKS as u64) as usize
}

pub fn slots_of(block: usize) -> impl DoubleEndedIterator<Item = usize> {
    (0..SLOTS_PER_BLOCK).map(move |index| block_start(block) + COUNTER_WORDS + index * SLOT_WORDS)
}

pub fn lock_range(block: usize) -> Range<u64> {
    crate::sys::range_lock::byte(block as u64)
}

/// The word that is set while somebody may be waiting for this lock, or for another with the same word.
pub fn hint_of(lock_id: u64) -> usize {
    FIRST_HINT + (lock_id % (HEADER_WORDS - FIRST_HINT) as u64) as usize
}
