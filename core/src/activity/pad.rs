//! Makes the texts of an entry unreadable once its process has ended.
//!
//! A killed process cannot erase its entries. So their texts are xored with a pad, whose secret is in no
//! file: it is the position and length of a kernel lock, which ends with the process.

use std::fs::File;
use std::io;
use std::ops::Range;

use sha2::{Digest, Sha256};
use uuid::Uuid;

use super::layout::SLOT_WORDS;
use crate::sys::range_lock::{self, Access};

const FIRST_REGION: u64 = 1 << 62;
/// Each block has a region of this many bytes for the lock of its secret.
const REGION: u64 = 1 << 51;

/// One word for each word of a slot.
pub type Pad = [u64; SLOT_WORDS];

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Secret {
    offset: u64,
    length: u64,
}

impl Secret {
    pub fn generate() -> Self {
        // The lowest bits of the second half of a UUID are all random.
        let random = || Uuid::new_v4().as_u64_pair().1 % (REGION / 2 - 1);
        Self { offset: random(), length: 1 + random() }
    }

    /// `None` if the block has no owner, or one that stores its texts as they are.
    pub fn of_block(file: &File, block: usize) -> io::Result<Option<Self>> {
        let region = region_of(block);
        let lock = range_lock::find(file, region.clone())?.filter(|lock| region.contains(&lock.start));
        Ok(lock.map(|lock| Self { offset: lock.start - region.start, length: lock.end - lock.start }))
    }

    pub fn publish(self, file: &File, block: usize) -> io::Result<()> {
        let start = region_of(block).start + self.offset;
        range_lock::try_lock(file, start..start + self.length, Access::Read).map(drop)
    }

    pub fn withdraw(file: &File, block: usize) -> io::Result<()> {
        range_lock::unlock(file, region_of(block))
    }

    /// The pad of the slot that begins at this word. A slot is zeroed between uses, so no pad is stored twice.
    pub fn pad(self, slot_start: usize) -> Pad {
        let mut pad = [0; SLOT_WORDS];
        for (position, words) in (slot_start as u64..).step_by(4).zip(pad.chunks_mut(4)) {
            let digest =
                Sha256::digest([self.offset, self.length, position].map(u64::to_le_bytes).as_flattened());
            words
                .iter_mut()
                .zip(digest.as_chunks().0)
                .for_each(|(word, bytes)| *word = u64::from_le_bytes(*bytes));
        }
        pad
    }
}

fn region_of(block: usize) -> Range<u64> {
    let start = FIRST_REGION + block as u64 * REGION;
    start..start + REGION - 1
}
