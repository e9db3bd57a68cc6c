//! A key's result and its unfinished run, as docs/formats.md describes them. Times are Unix microseconds.

use std::time::Duration;

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::backend::{RECORD_TAG, record_version};
use crate::clock::{Lease, unix_time};
use crate::key::Key;

/// A server keeps even the briefest result this long, for those who have waited for it.
pub const SHORTEST_LIFE: Duration = Duration::from_secs(2);
/// How much longer than its result the trace of a run is kept.
const LIFE_OF_RUN: Duration = Duration::from_secs(7 * 86_400);
/// Where the part that the checksum covers begins.
const CHECKED_FROM: usize = RECORD_TAG.len() + 2 * 17;

#[derive(Debug, Clone, Default)]
pub struct Record {
    pub version: u64,
    /// A hash in hex, or `-`.
    pub fingerprint: String,
    /// Set from the start of a run until it returns or throws. Until that time, even an interrupted one conflicts.
    pub run: Option<u64>,
    pub result: Option<KeptResult>,
}

#[derive(Debug, Clone)]
pub struct KeptResult {
    /// It also tells one result from the next.
    pub fresh_until: u64,
    pub stale_until: u64,
    /// The server removes it just when it stops being fresh, so no client's clock has a say.
    pub ends_on_server: bool,
    pub data: Vec<u8>,
}

pub fn now() -> u64 {
    unix_time().as_micros() as u64
}

/// The end of time is `u64::MAX`.
pub fn later(time: u64, by: Duration) -> u64 {
    time.saturating_add(by.as_micros().try_into().unwrap_or(u64::MAX))
}

/// The version to write over `previous`, which is zero where there is no record.
pub fn next_version(previous: u64) -> u64 {
    if previous == 0 { now() } else { previous + 1 }
}

impl KeptResult {
    pub fn is_fresh(&self) -> bool {
        self.ends_on_server || now() < self.fresh_until
    }

    pub fn has_ended(&self) -> bool {
        !self.ends_on_server && now() >= self.stale_until
    }
}

impl Record {
    pub fn is_blank(&self) -> bool {
        self.run.is_none() && self.result.is_none()
    }

    /// For how long a server must keep it from now on.
    pub fn life(&self) -> Lease {
        let of_run = self.run.map_or(0, |until| later(until.max(now()), LIFE_OF_RUN));
        match of_run.max(self.result.as_ref().map_or(0, |result| result.stale_until)) {
            u64::MAX => Lease::Endless,
            end => Lease::Finite(Duration::from_micros(end.saturating_sub(now())).max(SHORTEST_LIFE)),
        }
    }

    pub fn encode(&self, key: &Key) -> Vec<u8> {
        let Self { version, fingerprint, run, result } = self;
        let fingerprint = if fingerprint.is_empty() { "-" } else { fingerprint };
        let (fresh, stale, on_server, data) = result.as_ref().map_or((0, 0, false, &[][..]), |it| {
            (it.fresh_until, it.stale_until, it.ends_on_server, &it.data)
        });
        let line = format!("{fingerprint} {} {fresh} {stale} {}\n", run.unwrap_or(0), u8::from(on_server));
        let checked = [line.as_bytes(), data].concat();
        [format!("{RECORD_TAG}{version:016} {:016x} ", checksum(key, &checked)).as_bytes(), &checked].concat()
    }

    /// `None` if it is damaged, or another key's.
    pub fn decode(key: &Key, mut bytes: Vec<u8>) -> Option<Self> {
        let version = Some(record_version(&bytes)).filter(|version| *version > 0)?;
        let (start, checked) = bytes.split_at_checked(CHECKED_FROM)?;
        let sum = u64::from_str_radix(str::from_utf8(&start[CHECKED_FROM - 17..][..16]).ok()?, 16).ok()?;
        let end = checked.iter().position(|byte| *byte == b'\n').filter(|_| sum == checksum(key, checked))?;
        let mut fields = str::from_utf8(&checked[..end]).ok()?.split(' ');
        let fingerprint = fields.next()?.to_owned();
        let mut number = || fields.next()?.parse::<u64>().ok();
        let (run, fresh_until, stale_until, on_server) = (number()?, number()?, number()?, number()?);
        bytes.drain(..=CHECKED_FROM + end);
        let result = KeptResult { fresh_until, stale_until, ends_on_server: on_server == 1, data: bytes };
        Some(Self {
            version,
            fingerprint,
            run: (run > 0).then_some(run),
            result: (fresh_until > 0).then_some(result),
        })
    }
}

fn checksum(key: &Key, checked: &[u8]) -> u64 {
    xxh3_64_with_seed(checked, xxh3_64(key.name()))
}
