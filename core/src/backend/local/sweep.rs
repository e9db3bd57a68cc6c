//! Removing the files that nobody has open, and expired results. Whoever makes files pays for it, so they cannot pile up.
//!
//! A sweep reads a bounded part of the directory, and the next goes on where it stopped. So it takes
//! no longer beside many other files.

use std::fs::File;
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt};

use rustix::fs::{self, AtFlags};

use super::directory::is_lock_file_name;
use super::platform;
use super::records::{is_record_name, remove_if_expired};
use super::shared_file::{OPENERS, SharedFile, has_fence_ahead_of_clock};
use crate::clock::Instant;
use crate::directory::{Directory, is_same_file, open_in};
use crate::sys::Private;
use crate::sys::range_lock::{self, Access};

const CREATIONS_PER_SWEEP: u32 = 32;
/// Keeps a sweep short. That is four files looked at for each one made, so about a quarter stay unused.
const FILES_PER_SWEEP: usize = 128;
const ENTRIES_PER_SWEEP: usize = 1024;
/// Has the position at which the next sweep begins. Only a directory too large for one sweep has it.
const CURSOR: &str = "4000.distlock";

/// Opens an empty file. If it has to make one, it may sweep first.
pub fn open_or_create(directory: &Directory, name: &str) -> io::Result<SharedFile> {
    if let Some(file) = SharedFile::open(directory, name)? {
        return Ok(file);
    }
    now_and_then(directory);
    SharedFile::open_or_create(directory, name, &|_| Ok(()))
}

/// Call it for each file that is added. By chance rather than by count, since a process may make only
/// one file in its life.
pub fn now_and_then(directory: &Directory) {
    if is_one_in(CREATIONS_PER_SWEEP) {
        let _ = sweep(directory);
    }
}

/// Seeded by the clock, which costs no system call and differs between the children of one process.
pub fn is_one_in(count: u32) -> bool {
    fastrand::Rng::with_seed(Instant::now().as_nanos()).u32(..count) == 0
}

/// Returns how many entries it read.
pub fn sweep(directory: &Directory) -> io::Result<usize> {
    let Some(handle) = directory.handle()? else { return Ok(0) };
    let cursor = SharedFile::open(directory, CURSOR).ok().flatten();
    let mut start = [0; 8];
    if let Some(cursor) = &cursor {
        cursor.file()?.read_at(&mut start, 0)?;
    }
    let (mut names, mut entries) = (Vec::new(), 0);
    let next = platform::read_directory(&handle, u64::from_le_bytes(start), |name| {
        names.extend(
            name.to_str()
                .ok()
                .filter(|name| is_lock_file_name(name) || is_record_name(name))
                .map(str::to_owned),
        );
        entries += 1;
        names.len() < FILES_PER_SWEEP && entries < ENTRIES_PER_SWEEP
    });
    for name in names {
        // Another user's file is for that user's sweep.
        let _ = if is_record_name(&name) {
            remove_if_expired(&handle, &name)
        } else {
            open_and_remove(&handle, &name)
        };
    }
    let cursor = match (cursor, next) {
        (Some(cursor), _) => cursor,
        (None, Some(_)) => SharedFile::open_or_create(directory, CURSOR, &|_| Ok(()))?,
        (None, None) => return Ok(entries),
    };
    // A second name may be a hard link to someone's data.
    if cursor.file()?.metadata()?.nlink() == 1 && cursor.is_in_place()? {
        cursor.file()?.write_all_at(&next.unwrap_or(0).to_le_bytes(), 0)?;
    }
    Ok(entries)
}

fn open_and_remove(directory: &File, name: &str) -> io::Result<bool> {
    let Some(file) = open_in(directory, name)? else { return Ok(false) };
    remove_if_unused(directory, name, Private::new(file)?.get()?)
}

/// `file` must be closed next, whatever the answer.
pub fn remove_if_unused(directory: &File, name: &str, file: &File) -> io::Result<bool> {
    // The first lock keeps out openers and other sweeps. The second respects a plain `flock`.
    let is_unused =
        range_lock::try_lock(file, OPENERS, Access::Write)? && platform::try_lock(file, Access::Write)? && {
            let named = fs::statat(directory, name, AtFlags::SYMLINK_NOFOLLOW)?;
            is_same_file(&fs::fstat(file)?, &named)
                && (named.st_size == 0 || !has_fence_ahead_of_clock(file)?)
        };
    if is_unused {
        fs::unlinkat(directory, name, AtFlags::empty())?;
    }
    Ok(is_unused)
}
