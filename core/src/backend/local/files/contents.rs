//! What a key's file stores: the last fencing token, then one more byte while someone waits.
//!
//! The flag is the file's length because the check that the file is still in place reads that anyway.

use std::io;
use std::os::unix::fs::FileExt;
use std::sync::atomic::Ordering::Relaxed;

use rustix::fs::Stat;

use super::cache::{KeyFile, RECHECK};
use crate::backend::local::shared_file::{
    FENCE_BYTES, SharedFile, has_fence_ahead_of_clock, next_fence, read_fence,
};
use crate::backend::local::watcher;
use crate::clock::Instant;

const QUIET_LENGTH: u64 = FENCE_BYTES;
const AWAITED_LENGTH: u64 = FENCE_BYTES + 1;

/// A second name may be a hard link to someone's data, which must not be written.
fn is_writable(status: &Stat) -> bool {
    status.st_nlink == 1
}

/// False if the next release may wake nobody.
pub fn ask_for_wake_up(shared: &SharedFile) -> io::Result<bool> {
    let Some(status) = shared.status()?.filter(is_writable) else { return Ok(false) };
    Ok(status.st_size as u64 == AWAITED_LENGTH || shared.file()?.set_len(AWAITED_LENGTH).is_ok())
}

/// Call after giving something up. False if the file is no longer in place.
pub fn wake_waiters(KeyFile { shared, has_woken, .. }: &KeyFile) -> io::Result<bool> {
    if shared.was_checked(Instant::now(), RECHECK) {
        let status = rustix::fs::fstat(shared.file()?)?;
        if status.st_nlink > 0 && status.st_size as u64 != AWAITED_LENGTH {
            return Ok(true);
        }
    }
    let Some(status) = shared.status()? else { return Ok(false) };
    if status.st_size as u64 == AWAITED_LENGTH && is_writable(&status) {
        let _ = shared.file()?.set_len(QUIET_LENGTH);
        has_woken.store(true, Relaxed);
        watcher::touch(shared.path());
    }
    Ok(true)
}

/// For the exclusive holder. `None` if the file is no longer in place.
pub fn issue_fence(shared: &SharedFile) -> io::Result<Option<u64>> {
    let file = shared.file()?;
    let fence = next_fence(read_fence(file)?)
        .ok_or_else(|| io::Error::other("the fencing token in the lock file is damaged"))?;
    // Checked after the clock was read, so the holder of a new file reads it later.
    let Some(status) = shared.status()? else { return Ok(None) };
    // Its maker may not have removed the draft's name yet. The clock alone must then keep the order.
    if is_writable(&status) {
        file.write_all_at(&fence.to_le_bytes(), 0)?;
    } else if has_fence_ahead_of_clock(file)? {
        return Err(io::Error::other("the lock file has a hard link, so no fencing token can be stored"));
    }
    Ok(Some(fence))
}
