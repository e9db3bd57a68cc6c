//! The words of one hold or wait. Nothing read here is trusted.
//!
//! The head is written last and is different for each use of the slot. So a reader that finds the same
//! use before and after its copy has copied one whole entry.

use std::rc::Rc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU64, fence};
use std::time::Duration;

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::layout::{SLOT_WORDS, WORD_BYTES};
use super::pad::Pad;
use crate::backend::{self, Kind};
use crate::clock::Instant;

const HEAD: usize = 0;
const LOCK_ID: usize = 1;
const SINCE: usize = 2;
/// When a waiter was first refused, or the hash of a holder's token.
const DETAIL: usize = 3;
const OWNER: usize = 4;
const LINE_AND_PID: usize = 5;
const LENGTHS: usize = 6;
const KEY: Field = Field { start: 7, bytes: 384, length_shift: 0 };
const SERVER: Field = Field { start: 55, bytes: 168, length_shift: 16 };
const FILE: Field = Field { start: 76, bytes: 256, length_shift: 32 };
const REQUEST: Field = Field { start: 108, bytes: 160, length_shift: 48 };

/// The top of every head in use, which damage is unlikely to have.
const TAG: u64 = 0xac71;
/// In the head: the texts are xored with a pad. Version 1 takes it for an unknown backend, and skips the entry.
const PADDED: u64 = 0x80 << 8;
const FIBER_BITS: u32 = 48;
/// A first attempt that has had no answer for this long is shown as a wait.
const SLOW_ATTEMPT: Duration = Duration::from_secs(1);
const CUT: &[u8] = b"...";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    Attempting = 1,
    Waiting = 2,
    Holding = 3,
}

/// Where in the program a lock was asked for. Whatever is unknown is empty or zero.
pub struct Origin<'a> {
    pub file: &'a [u8],
    pub line: u32,
    pub request: Rc<[u8]>,
}

/// Who asks for which lock.
pub struct Subject<'a> {
    pub lock_id: u64,
    pub backend: Kind,
    pub server: &'a str,
    pub key: &'a [u8],
    pub fiber: u64,
    pub origin: Option<Origin<'a>>,
}

/// One hold or wait, as read from the table.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Activity {
    pub is_holding: bool,
    pub lock_id: u64,
    pub key: Vec<u8>,
    pub backend: Kind,
    pub server: Vec<u8>,
    pub pid: u32,
    /// The same for the entries of one fiber of one thread, and for no others.
    pub owner: String,
    pub age: Duration,
    pub file: Option<Vec<u8>>,
    pub line: Option<u32>,
    pub request: Option<Vec<u8>>,
    token_hash: u64,
}

impl Activity {
    pub fn has_token(&self, token: &[u8]) -> bool {
        self.is_holding && self.token_hash == xxh3_64(token)
    }
}

pub fn server_id(backend: Kind, address: &str) -> u64 {
    xxh3_64_with_seed(address.as_bytes(), backend.code as u64)
}

/// The same number in every process for one key on one server.
pub fn lock_id(server_id: u64, key: &[u8]) -> u64 {
    xxh3_64_with_seed(key, server_id)
}

#[derive(Clone, Copy)]
pub struct Slot<'a>(&'a [AtomicU64; SLOT_WORDS]);

impl<'a> Slot<'a> {
    pub fn at(words: &'a [AtomicU64], start: usize) -> Self {
        Self(words[start..].first_chunk().expect("the mapping covers every block"))
    }

    /// Fills a free slot. `thread` is the number of the writer's first block.
    pub fn begin(self, subject: &Subject, since: Instant, turn: u32, pid: u32, thread: usize, pad: &Pad) {
        fence(Release);
        let (file, line, request) = subject
            .origin
            .as_ref()
            .map_or((&[][..], 0, &[][..]), |from| (from.file, from.line, &from.request));
        // The end of a path says more than its start.
        let file_tail = &file[file.len().saturating_sub(FILE.bytes)..];
        let lengths = KEY.store(self, pad, subject.key, subject.key.len())
            | SERVER.store(self, pad, subject.server.as_bytes(), subject.server.len())
            | FILE.store(self, pad, file_tail, file.len())
            | REQUEST.store(self, pad, request, request.len());
        self.0[LENGTHS].store(lengths, Relaxed);
        self.0[LOCK_ID].store(subject.lock_id, Relaxed);
        self.0[SINCE].store(since.as_nanos(), Relaxed);
        self.0[OWNER].store(((thread as u64) << FIBER_BITS) | (subject.fiber % (1 << FIBER_BITS)), Relaxed);
        self.0[LINE_AND_PID].store((u64::from(line) << 32) | u64::from(pid), Relaxed);
        let head = (TAG << 48) | (u64::from(turn) << 16) | PADDED | ((subject.backend.code as u64) << 8);
        self.0[HEAD].store(head | Phase::Attempting as u64, Release);
    }

    pub fn set_waiting(self, refused: Instant) {
        self.0[DETAIL].store(refused.as_nanos(), Relaxed);
        self.set_phase(Phase::Waiting);
    }

    pub fn set_holding(self, since: Instant, token: &[u8]) {
        self.0[SINCE].store(since.as_nanos(), Relaxed);
        self.0[DETAIL].store(xxh3_64(token), Relaxed);
        self.set_phase(Phase::Holding);
    }

    fn set_phase(self, phase: Phase) {
        self.0[HEAD].store((self.0[HEAD].load(Relaxed) & !0xff) | phase as u64, Release);
    }

    /// Frees it, and erases all that tells of its key, token or request.
    pub fn clear(self) {
        self.0[HEAD].store(0, Relaxed);
        fence(Release);
        let lengths = self.0[LENGTHS].load(Relaxed);
        for field in [KEY, SERVER, FILE, REQUEST] {
            let used = field.length(lengths).min(field.bytes).div_ceil(WORD_BYTES);
            self.0[field.start..][..used].iter().for_each(|word| word.store(0, Relaxed));
        }
        self.0[LOCK_ID..=LENGTHS].iter().for_each(|word| word.store(0, Relaxed));
    }

    pub fn is_used(self) -> bool {
        phase_of(self.0[HEAD].load(Relaxed)).is_some()
    }

    /// The lock that it waits for, and when it was first refused.
    pub fn waiter(self) -> Option<(u64, u64)> {
        (phase_of(self.0[HEAD].load(Acquire)) == Some(Phase::Waiting))
            .then(|| (self.0[LOCK_ID].load(Relaxed), self.0[DETAIL].load(Relaxed)))
    }

    /// `None` if it is free, damaged, or was given up during the copy.
    pub fn read(self, user: u32, now: Instant, pad: impl FnOnce() -> Option<Pad>) -> Option<Activity> {
        let head = self.0[HEAD].load(Acquire);
        let phase = phase_of(head)?;
        let mut words = self.0.each_ref().map(|word| word.load(Relaxed));
        fence(Acquire);
        let age = Duration::from_nanos(now.as_nanos().saturating_sub(words[SINCE]));
        if self.0[HEAD].load(Relaxed) >> 8 != head >> 8 || (phase == Phase::Attempting && age < SLOW_ATTEMPT)
        {
            return None;
        }
        if head & PADDED != 0 {
            words.iter_mut().zip(pad()?).skip(KEY.start).for_each(|(word, pad)| *word ^= pad);
        }
        // The number keeps two long keys with the same start apart.
        let key_mark = format!("...{:016x}", words[LOCK_ID]);
        let known = |text: Vec<u8>| Some(text).filter(|text| !text.is_empty());
        Some(Activity {
            is_holding: phase == Phase::Holding,
            lock_id: words[LOCK_ID],
            key: KEY.load(&words, b"", key_mark.as_bytes()),
            backend: backend::ALL.get(usize::from(((head & !PADDED) >> 8) as u8))?,
            server: SERVER.load(&words, b"", CUT),
            pid: words[LINE_AND_PID] as u32,
            owner: format!("{user}.{}.{}", words[OWNER] >> FIBER_BITS, words[OWNER] % (1 << FIBER_BITS)),
            age,
            file: known(FILE.load(&words, CUT, b"")),
            line: Some((words[LINE_AND_PID] >> 32) as u32).filter(|line| *line != 0),
            request: known(REQUEST.load(&words, b"", CUT)),
            token_hash: words[DETAIL],
        })
    }
}

fn phase_of(head: u64) -> Option<Phase> {
    [Phase::Attempting, Phase::Waiting, Phase::Holding]
        .into_iter()
        .find(|phase| head >> 48 == TAG && head as u8 == *phase as u8)
}

/// Room for one text.
struct Field {
    start: usize,
    bytes: usize,
    length_shift: u32,
}

impl Field {
    /// Stores what fits, and returns this field's part of the word of lengths.
    #[inline(always)]
    fn store(&self, slot: Slot, pad: &Pad, text: &[u8], full_length: usize) -> u64 {
        let text = &text[..text.len().min(self.bytes)];
        let words = &slot.0[self.start..][..self.bytes / WORD_BYTES];
        let pad = &pad[self.start..];
        let (whole, rest) = text.as_chunks();
        for ((word, chunk), pad) in words.iter().zip(whole).zip(pad) {
            word.store(u64::from_le_bytes(*chunk) ^ pad, Relaxed);
        }
        if !rest.is_empty() {
            let last = match text.last_chunk() {
                Some(end) => u64::from_le_bytes(*end) >> (8 * (WORD_BYTES - rest.len())),
                None => rest.iter().rfold(0, |word, byte| (word << 8) | u64::from(*byte)),
            };
            words[whole.len()].store(last ^ pad[whole.len()], Relaxed);
        }
        (full_length.min(u16::MAX.into()) as u64) << self.length_shift
    }

    /// The length of the text before it was cut.
    fn length(&self, lengths: u64) -> usize {
        usize::from((lengths >> self.length_shift) as u16)
    }

    /// A text that was cut gets the two marks around it.
    fn load(&self, words: &[u64; SLOT_WORDS], before: &[u8], after: &[u8]) -> Vec<u8> {
        let length = self.length(words[LENGTHS]);
        let bytes = words[self.start..].iter().flat_map(|word| word.to_le_bytes());
        let text: Vec<_> = bytes.take(length.min(self.bytes)).collect();
        if length > self.bytes { [before, &text, after].concat() } else { text }
    }
}
