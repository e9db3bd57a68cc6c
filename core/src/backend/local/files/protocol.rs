//! The locks on one key's file.
//!
//! | owner | `flock` | range lock |
//! |---|---|---|
//! | writer | exclusive | none |
//! | reader | shared | read on `READERS` |
//! | promoted reader | shared | write on `READERS` |
//! | permit | shared | write on one byte of `PERMITS` |
//!
//! A reader is promoted by its range lock because a refused `flock` upgrade drops the share.
//! Everything that takes the `flock`, except a writer's first try, does so under `GUARD`. So a
//! refusal under `GUARD` comes from a real holder, never from a process that only looks.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::time::Duration;

use crate::backend::Mode;
use crate::backend::local::priority::{Priority, Side};
use crate::backend::local::shared_file::OPENERS;
use crate::backend::local::verdict::{Promotion, Refusal, Verdict};
use crate::backend::local::{platform, retry};
use crate::clock::Instant;
use crate::sys::range_lock::Access::{Read, Write};
use crate::sys::range_lock::{byte, find, try_lock, unlock};

const GUARD: Range<u64> = byte(2 << 32);
const READERS: Range<u64> = byte((2 << 32) + 2);
/// Locked by the reader that waits to be promoted. It keeps new readers out.
const PROMOTER: Range<u64> = byte((2 << 32) + 4);
/// Permit `i` of `n` is the byte at `n << 16 | i`, so any one of them shows the number in use.
const PERMITS: Range<u64> = 3 << 32..4 << 32;
/// A waiter has a read lock from its arrival to its lapse, counted from the start of its side.
const WAITING_WRITERS: u64 = 1 << 60;
const WAITING_READERS: u64 = 2 << 60;
const PRIORITIES: Range<u64> = WAITING_WRITERS..3 << 60;

/// `limit` limits the wait for `GUARD`. After an error, only closing the file frees all.
pub fn enter(
    file: &File,
    mode: Mode,
    priority: Option<Priority>,
    limit: Duration,
    last_permit: &mut Option<u64>,
) -> io::Result<Verdict<()>> {
    if let Some(priority) = priority
        && let Some(within) = earlier_waiter(file, priority)?
    {
        return Ok(Err(Refusal::Later(within)));
    }
    if mode == Mode::Exclusive && platform::try_lock(file, Write)? {
        return Ok(Ok(()));
    }
    let verdict = guarded(file, limit, || {
        let in_use =
            find(file, PERMITS)?.map(|permit| (permit.start.wrapping_sub(PERMITS.start) >> 16) as u32);
        match (mode, in_use) {
            (Mode::Permit(count), None) if find(file, READERS)?.is_none() => {
                take_permit(file, count, last_permit)
            }
            (Mode::Permit(_), None) => Ok(Err(Refusal::PermitsDiffer(1))),
            (Mode::Permit(count), Some(in_use)) if count == in_use => take_permit(file, count, last_permit),
            (_, Some(in_use)) => Ok(Err(Refusal::PermitsDiffer(in_use))),
            (Mode::Shared, None) => take_share(file),
            (Mode::Exclusive, None) if platform::try_lock(file, Write)? => Ok(Ok(())),
            (Mode::Exclusive, None) => Ok(Err(Refusal::Taken)),
        }
    })?;
    Ok(verdict.unwrap_or(Err(Refusal::CROWDED)))
}

fn take_share(file: &File) -> io::Result<Verdict<()>> {
    if find(file, PROMOTER)?.is_some() || !try_lock(file, READERS, Read)? {
        return Ok(Err(Refusal::Taken));
    }
    if platform::try_lock(file, Read)? {
        return Ok(Ok(()));
    }
    unlock(file, READERS).map(|()| Err(Refusal::Taken))
}

fn take_permit(file: &File, count: u32, last_permit: &mut Option<u64>) -> io::Result<Verdict<()>> {
    let count = u64::from(count);
    // Starting anywhere finds a free one sooner.
    let start = last_permit.unwrap_or_else(|| Instant::now().as_nanos() / 1000);
    for index in (0..count).map(|tried| (start + tried) % count) {
        let permit = byte(PERMITS.start + (count << 16 | index));
        if try_lock(file, permit.clone(), Write)? {
            if platform::try_lock(file, Read)? {
                *last_permit = Some(index);
                return Ok(Ok(()));
            }
            return unlock(file, permit).map(|()| Err(Refusal::PermitsDiffer(1)));
        }
    }
    Ok(Err(Refusal::Taken))
}

/// `has_range_locks` is false only for a writer that was never a reader.
pub fn leave(file: &File, has_range_locks: bool) -> io::Result<()> {
    if has_range_locks {
        unlock(file, READERS.start..PERMITS.end)?;
    }
    platform::unlock(file)
}

/// With `waits`, a refusal leaves `PROMOTER` held until [`stop_promoting`].
pub fn promote(file: &File, waits: bool) -> io::Result<Promotion> {
    if try_lock(file, READERS, Write)? {
        return Ok(Promotion::Done);
    }
    let is_first = if waits { try_lock(file, PROMOTER, Write)? } else { find(file, PROMOTER)?.is_none() };
    Ok(if is_first { Promotion::OtherReaders } else { Promotion::OtherPromoter })
}

pub fn stop_promoting(file: &File) -> io::Result<()> {
    unlock(file, PROMOTER)
}

/// The range lock comes first, so no reader that enters can be promoted past this one.
pub fn demote(file: &File) -> io::Result<bool> {
    Ok(try_lock(file, READERS, Read)? && platform::try_lock(file, Read)?)
}

pub fn store_priority(file: &File, priority: Priority) -> io::Result<()> {
    let base = base_of(priority.side);
    try_lock(file, base + priority.arrival..base + priority.lapse, Read).map(drop)
}

pub fn clear_priority(file: &File) -> io::Result<()> {
    unlock(file, PRIORITIES)
}

fn earlier_waiter(file: &File, priority: Priority) -> io::Result<Option<Duration>> {
    let side = priority.side.other();
    let base = base_of(side);
    Ok(find(file, byte(base + priority.arrival))?.and_then(|found| {
        let (arrival, lapse) = (found.start.saturating_sub(base), found.end.saturating_sub(base));
        priority.yields_to(Priority { side, arrival, lapse })
    }))
}

fn base_of(side: Side) -> u64 {
    if side == Side::Writers { WAITING_WRITERS } else { WAITING_READERS }
}

/// A process that is stopped under `GUARD` counts as a holder.
pub fn is_locked(file: &File) -> io::Result<bool> {
    let is_free = guarded(file, retry::STALL, || {
        let is_free = platform::try_lock(file, Write)?;
        platform::unlock(file).map(|()| is_free)
    })?;
    Ok(is_free != Some(true))
}

/// `flock` does not tell who holds it, but the holder is among those that have the file open.
pub fn only_other_opener(file: &File) -> io::Result<Option<u32>> {
    let Some(one) = find(file, OPENERS)? else { return Ok(None) };
    let is_alone =
        find(file, OPENERS.start..one.start)?.is_none() && find(file, one.end..OPENERS.end)?.is_none();
    Ok(one.start.checked_sub(OPENERS.start).filter(|_| is_alone).map(|pid| pid as u32))
}

/// `None` if `GUARD` stayed taken.
fn guarded<T>(file: &File, limit: Duration, work: impl FnOnce() -> io::Result<T>) -> io::Result<Option<T>> {
    let take = || match try_lock(file, GUARD, Write) {
        // This user may only read the file. Writers and readers exclude each other without `GUARD`.
        Err(cause) if cause.raw_os_error() == Some(libc::EBADF) => Ok(Some(())),
        other => other.map(|taken| taken.then_some(())),
    };
    if retry::for_up_to(limit, take)?.is_none() {
        return Ok(None);
    }
    let outcome = work()?;
    unlock(file, GUARD).map(|()| Some(outcome))
}
