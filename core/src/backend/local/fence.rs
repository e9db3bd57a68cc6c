//! Fencing tokens, and the one at the start of a key's file.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

use crate::clock::unix_time;

pub const FENCE_BYTES: u64 = 8;
/// The clock gets here in the year 2255, so a larger token can only be damage.
const FENCE_LIMIT: u64 = 1 << 53;

/// The clock carries the order over a counter that was removed. `None` if `previous` is garbage.
pub fn next_fence(previous: u64) -> Option<u64> {
    (previous < FENCE_LIMIT).then(|| (previous + 1).max(unix_time().as_micros() as u64))
}

/// After the clock was set back, only the file keeps the tokens rising.
pub fn has_fence_ahead_of_clock(file: &File) -> io::Result<bool> {
    let ahead = unix_time().as_micros() as u64..FENCE_LIMIT;
    Ok(file.metadata()?.len() <= FENCE_BYTES + 1 && ahead.contains(&read_fence(file)?))
}

pub fn read_fence(file: &File) -> io::Result<u64> {
    let mut bytes = [0; FENCE_BYTES as usize];
    // A new file is empty, and counts as zero.
    let _length = file.read_at(&mut bytes, 0)?;
    Ok(u64::from_le_bytes(bytes))
}
