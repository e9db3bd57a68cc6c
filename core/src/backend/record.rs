//! What `once()` keeps beside a lock. A backend knows only a record's version; the rest is the engine's.

use crate::clock::{Deadline, Lease};
use crate::key::Key;

/// A record starts with this, its version in 16 digits, and a space.
pub const RECORD_TAG: &str = "once1 ";
/// The largest result, and room for what goes before it.
pub const MAX_RECORD_BYTES: usize = 513 << 10;

#[derive(Clone, Copy)]
pub struct RecordQuery<'a> {
    pub key: &'a Key,
    pub deadline: Deadline,
    /// The caller holds the lock, and must also learn of a write that reached too few servers.
    pub is_holder: bool,
}

pub struct FoundRecord {
    pub bytes: Vec<u8>,
    /// False if too few servers of a quorum have it, so that another reader may miss it.
    pub is_settled: bool,
}

impl FoundRecord {
    pub fn settled(bytes: Vec<u8>) -> Self {
        Self { bytes, is_settled: true }
    }
}

#[derive(Clone, Copy)]
pub struct NewRecord<'a> {
    pub bytes: &'a [u8],
    pub life: Lease,
    /// It says that there is nothing. One server removes the record instead, but a quorum must outvote the old one.
    pub is_blank: bool,
}

impl NewRecord<'_> {
    pub fn version(&self) -> u64 {
        record_version(self.bytes)
    }

    /// The rule for a server on which a write can outlive its check of the hold.
    pub fn may_replace(&self, stored: &[u8]) -> bool {
        record_version(stored) < self.version() || stored == self.bytes
    }
}

/// Zero for what is no record.
pub fn record_version(bytes: &[u8]) -> u64 {
    let digits = bytes.strip_prefix(RECORD_TAG.as_bytes()).and_then(|rest| rest.get(..16));
    digits.and_then(|digits| str::from_utf8(digits).ok()?.parse().ok()).unwrap_or(0)
}
