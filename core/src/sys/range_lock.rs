//! Locks on ranges of a file that belong to one open description, as `flock` does.
//!
//! Unlike `flock`, they can be tested without being taken, and a refused upgrade keeps the old lock.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::fd::AsRawFd;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
}

/// False if another description is in the way.
pub fn try_lock(file: &File, range: Range<u64>, access: Access) -> io::Result<bool> {
    let kind = if access == Access::Read { libc::F_RDLCK } else { libc::F_WRLCK };
    match control(file, libc::F_OFD_SETLK, kind as _, range) {
        Err(cause) if matches!(cause.raw_os_error(), Some(libc::EAGAIN | libc::EACCES)) => Ok(false),
        other => other.map(|_| true),
    }
}

pub fn unlock(file: &File, range: Range<u64>) -> io::Result<()> {
    control(file, libc::F_OFD_SETLK, libc::F_UNLCK as _, range).map(drop)
}

/// The extent of one lock that another description has in `range`.
pub fn find(file: &File, range: Range<u64>) -> io::Result<Option<Range<u64>>> {
    if range.is_empty() {
        return Ok(None);
    }
    let found = control(file, libc::F_OFD_GETLK, libc::F_WRLCK as _, range)?;
    let start = found.l_start as u64;
    Ok((found.l_type != libc::F_UNLCK as libc::c_short).then(|| start..start + found.l_len as u64))
}

/// Whether another description has a write lock in `range`.
pub fn has_write_lock(file: &File, range: Range<u64>) -> io::Result<bool> {
    Ok(control(file, libc::F_OFD_GETLK, libc::F_RDLCK as _, range)?.l_type != libc::F_UNLCK as libc::c_short)
}

pub const fn byte(offset: u64) -> Range<u64> {
    offset..offset + 1
}

fn control(
    file: &File,
    command: libc::c_int,
    kind: libc::c_short,
    range: Range<u64>,
) -> io::Result<libc::flock> {
    // SAFETY: the structure holds only integers.
    let mut lock: libc::flock = unsafe { std::mem::zeroed() };
    lock.l_type = kind;
    lock.l_whence = libc::SEEK_SET as _;
    lock.l_start = range.start as _;
    lock.l_len = (range.end - range.start) as _;
    // SAFETY: the descriptor is open, and both commands take a pointer to this structure.
    match unsafe { libc::fcntl(file.as_raw_fd(), command, &raw mut lock) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(lock),
    }
}
