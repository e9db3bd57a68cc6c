//! The words of the table, as docs/formats.md describes them. Nothing read here is trusted.
//!
//! Every word that decides who holds a key is sealed with check bits that depend on its position.
//! So zeros, garbage and misplaced copies read as damage, never as a free lock.

use std::io;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Release, SeqCst};

use super::name::{BUCKETS, Name, mix};
use crate::backend::local::priority::{Priority, Side};
use crate::backend::local::shared_file::next_fence;

pub const SLOTS: usize = 1 << 15;
const HEADER_WORDS: usize = 8;
const BUCKET_WORDS: usize = 4;
const SLOT_WORDS: usize = 8;
const FIRST_SLOT: usize = HEADER_WORDS + BUCKETS * BUCKET_WORDS;
pub const WORDS: usize = FIRST_SLOT + SLOTS * SLOT_WORDS;

const MAGIC: u64 = u64::from_le_bytes(*b"distlck1");
const PAYLOAD: u64 = (1 << 48) - 1;
/// Stands in place of a record's checksum while its owner rewrites it.
const REWRITING: u64 = u64::from_le_bytes(*b"rewrite!");

// The words of the header, after the magic.
const OPENED_BY_VERSION_1: usize = 1;
const SETTLED: usize = 2;
const GATE_OPEN_UNTIL: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    Damaged,
    Full,
    /// The kernel could not say whether an owner lives.
    System(i32),
}

impl From<Fault> for io::Error {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Damaged => Self::other("the table is damaged; delete it, and a new one is made"),
            Fault::Full => Self::other(format!("the table is full, with {SLOTS} holds and waits")),
            Fault::System(code) => Self::from_raw_os_error(code),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SlotState {
    Free,
    /// Belongs to its owner, and means nothing to anyone else.
    Reserved,
    /// Asks for the key. A rival may set it back to `Reserved`.
    Pending,
    Exclusive,
    Shared,
    Permit,
    /// A reader that asks to be promoted. A rival may set it back to `Shared`.
    Bidding,
    /// The one reader that waits to be promoted.
    Promoting,
    WaitingWriter,
    WaitingReader,
}

impl SlotState {
    const ALL: [Self; 10] = [
        Self::Free,
        Self::Reserved,
        Self::Pending,
        Self::Exclusive,
        Self::Shared,
        Self::Permit,
        Self::Bidding,
        Self::Promoting,
        Self::WaitingWriter,
        Self::WaitingReader,
    ];

    pub fn holds(self) -> bool {
        matches!(self, Self::Exclusive | Self::Shared | Self::Permit | Self::Bidding | Self::Promoting)
    }
}

/// The first word of a slot.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Control {
    pub state: SlotState,
    /// Counts the slot's uses, in 12 bits.
    pub generation: u16,
    pub owner: u32,
}

impl Control {
    pub fn with(self, state: SlotState) -> Self {
        Self { state, ..self }
    }

    fn payload(self) -> u64 {
        (self.state as u64) << 44 | u64::from(self.generation & 0xfff) << 32 | u64::from(self.owner)
    }
}

/// Who uses a slot, and for what. While the slot is in use, only the form of its name can change.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Record {
    pub name: Name,
    /// 0 for a reader, 1 for a writer, else the size of the semaphore.
    pub permits: u16,
    pub pid: u32,
}

impl Record {
    fn words(&self) -> [u64; 5] {
        let [first, second, third] = self.name.words;
        let details = u64::from(self.name.length) << 48 | u64::from(self.permits) << 32 | u64::from(self.pid);
        [first, second, third, details, mix(self.name.hash ^ details)]
    }
}

#[derive(Debug, Clone, Copy)]
pub enum Unreadable {
    BeingRewritten,
    /// Damaged, or changed during the read.
    Garbled,
}

/// The first word of a bucket.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Chain {
    /// Rises with each slot that joins.
    pub version: u32,
    /// All slots of the bucket's keys are among the first this many of its sequence.
    pub reach: u16,
}

impl Chain {
    fn payload(self) -> u64 {
        u64::from(self.reach) << 32 | u64::from(self.version)
    }
}

/// The slot at this step of a bucket's sequence. The stride is odd, so a sequence visits every slot.
pub fn slot_at(bucket: usize, step: usize) -> usize {
    (bucket * (SLOTS / BUCKETS) + step * (2 * bucket + 1)) % SLOTS
}

/// The contents of a new table.
pub fn blank() -> impl Iterator<Item = u64> {
    (0..WORDS).map(|position| match position {
        0 => MAGIC,
        1..HEADER_WORDS => 0,
        HEADER_WORDS..FIRST_SLOT if position.is_multiple_of(BUCKET_WORDS) => seal(position, 0),
        FIRST_SLOT.. if position.is_multiple_of(SLOT_WORDS) => seal(position, 0),
        _ => 0,
    })
}

/// The top bits are always `10`, so neither zeros nor ones are ever valid.
fn seal(position: usize, payload: u64) -> u64 {
    let check = (payload ^ (position as u64).rotate_right(19)).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 50;
    1 << 63 | check << 48 | payload
}

/// `WORDS` words. Slots and buckets are computed from keys, never read from the table.
#[derive(Clone, Copy)]
pub struct Layout<'a>(pub &'a [AtomicU64]);

impl<'a> Layout<'a> {
    pub fn check_magic(self) -> Result<(), Fault> {
        if self.word(0).load(Acquire) == MAGIC { Ok(()) } else { Err(Fault::Damaged) }
    }

    /// Whether every user of a table that this one replaced has had time to notice.
    pub fn is_settled(self) -> bool {
        self.word(SETTLED).load(SeqCst) == 1
    }

    pub fn set_settled(self) {
        self.word(SETTLED).store(1, SeqCst);
    }

    /// Version 1 sets this each time that it tries to attach, whether or not it succeeds.
    pub fn was_opened_by_version_1(self) -> bool {
        self.word(OPENED_BY_VERSION_1).load(SeqCst) == 1
    }

    pub fn set_opened_by_version_1(self, was_opened: bool) {
        self.word(OPENED_BY_VERSION_1).store(was_opened.into(), SeqCst);
    }

    /// In microseconds since boot.
    pub fn gate_open_until(self) -> &'a AtomicU64 {
        self.word(GATE_OPEN_UNTIL)
    }

    pub fn chain(self, bucket: usize) -> Result<Chain, Fault> {
        let payload = self.unseal(bucket_word(bucket, 0))?;
        let chain = Chain { version: payload as u32, reach: (payload >> 32) as u16 };
        if usize::from(chain.reach) <= SLOTS { Ok(chain) } else { Err(Fault::Damaged) }
    }

    pub fn swap_chain(self, bucket: usize, old: Chain, new: Chain) -> bool {
        self.swap(bucket_word(bucket, 0), old.payload(), new.payload())
    }

    pub fn ask_for_wake_up(self, bucket: usize) {
        self.word(bucket_word(bucket, 1)).store(1, SeqCst);
    }

    /// True if someone asked for a wake-up, which the caller now owes.
    pub fn take_wake_up_request(self, bucket: usize) -> bool {
        let flag = self.word(bucket_word(bucket, 1));
        flag.load(SeqCst) != 0 && flag.swap(0, SeqCst) != 0
    }

    pub fn issue_fence(self, bucket: usize) -> Result<u64, Fault> {
        let mut issued = None;
        let _ = self.word(bucket_word(bucket, 2)).fetch_update(SeqCst, SeqCst, |previous| {
            issued = next_fence(previous);
            issued
        });
        issued.ok_or(Fault::Damaged)
    }

    pub fn control(self, slot: usize) -> Result<Control, Fault> {
        let payload = self.unseal(slot_word(slot, 0))?;
        let state = *SlotState::ALL.get((payload >> 44) as usize).ok_or(Fault::Damaged)?;
        Ok(Control { state, generation: (payload >> 32) as u16 & 0xfff, owner: payload as u32 })
    }

    pub fn swap_control(self, slot: usize, old: Control, new: Control) -> bool {
        self.swap(slot_word(slot, 0), old.payload(), new.payload())
    }

    pub fn record(self, slot: usize) -> Result<Record, Unreadable> {
        let words: [u64; 5] =
            std::array::from_fn(|index| self.word(slot_word(slot, 1 + index)).load(Acquire));
        let [first, second, third, details, checksum] = words;
        let name = Name::from_words([first, second, third], (details >> 48) as u16);
        Some(Record { name, permits: (details >> 32) as u16, pid: details as u32 })
            .filter(|record| record.words() == words)
            .ok_or(if checksum == REWRITING { Unreadable::BeingRewritten } else { Unreadable::Garbled })
    }

    pub fn write_record(self, slot: usize, record: &Record) {
        for (index, word) in record.words().into_iter().enumerate() {
            self.word(slot_word(slot, 1 + index)).store(word, Release);
        }
    }

    /// For a slot that others can see.
    pub fn rewrite_record(self, slot: usize, record: &Record) {
        self.word(slot_word(slot, 5)).store(REWRITING, SeqCst);
        self.write_record(slot, record);
    }

    pub fn has_readable_name(self, slot: usize) -> bool {
        Name::is_readable((self.word(slot_word(slot, 4)).load(Acquire) >> 48) as u16)
    }

    pub fn erase_record(self, slot: usize) {
        (1..=5).for_each(|index| self.word(slot_word(slot, index)).store(0, Release));
    }

    pub fn priority(self, slot: usize, side: Side) -> Priority {
        let [arrival, lapse] = [6, 7].map(|index| self.word(slot_word(slot, index)).load(Acquire));
        Priority { side, arrival, lapse }
    }

    pub fn write_priority(self, slot: usize, priority: Priority) {
        self.word(slot_word(slot, 6)).store(priority.arrival, Release);
        self.word(slot_word(slot, 7)).store(priority.lapse, Release);
    }

    fn unseal(self, position: usize) -> Result<u64, Fault> {
        let word = self.word(position).load(SeqCst);
        if seal(position, word & PAYLOAD) == word { Ok(word & PAYLOAD) } else { Err(Fault::Damaged) }
    }

    fn swap(self, position: usize, old: u64, new: u64) -> bool {
        self.word(position).compare_exchange(seal(position, old), seal(position, new), SeqCst, SeqCst).is_ok()
    }

    fn word(self, position: usize) -> &'a AtomicU64 {
        #[cfg(test)]
        super::tests::steps::step();
        &self.0[position]
    }
}

fn bucket_word(bucket: usize, index: usize) -> usize {
    HEADER_WORDS + bucket * BUCKET_WORDS + index
}

fn slot_word(slot: usize, index: usize) -> usize {
    FIRST_SLOT + slot * SLOT_WORDS + index
}
