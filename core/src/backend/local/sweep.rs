//! Removing the files that nobody has open. Whoever makes files pays for it, so they cannot pile up.

use std::io;
use std::os::fd::OwnedFd;

use rustix::fs::{self, AtFlags, Dir};
use uuid::Uuid;

use super::directory::open_in;
use super::shared_file::{OPENERS, is_same_file};
use super::{files, platform};
use crate::sys::Private;
use crate::sys::range_lock::{self, Access};

const SUFFIX: &str = ".distlock";
const CREATIONS_PER_SWEEP: u32 = 32;
/// Keeps a sweep short. At four for each creation, about a quarter of many files are unused.
const FILES_PER_SWEEP: usize = 128;

/// The only form of name that a sweep removes.
pub fn name(id: &[u8]) -> String {
    hex::encode(id) + SUFFIX
}

fn is_ours(name: &str) -> bool {
    let id = name.strip_suffix(SUFFIX).and_then(|id| hex::decode(id).ok());
    // A bell, a draft or a key's file.
    id.is_some_and(|id| matches!(id.len(), 2 | 16 | 32))
}

/// By chance rather than by count, since a process may make only one file in its life.
pub fn now_and_then(directory: &OwnedFd) {
    let mut random = fastrand::Rng::with_seed(Uuid::new_v4().as_u64_pair().1);
    if random.u32(..CREATIONS_PER_SWEEP) != 0 {
        return;
    }
    let Ok(entries) = Dir::read_from(directory) else { return };
    let names = entries
        .map_while(Result::ok)
        .filter_map(|entry| entry.file_name().to_str().ok().filter(|name| is_ours(name)).map(str::to_owned));
    for name in random.choose_multiple(names, FILES_PER_SWEEP) {
        // Another user's file is for that user's sweep.
        let _ = remove_if_unused(directory, &name);
    }
}

fn remove_if_unused(directory: &OwnedFd, name: &str) -> io::Result<()> {
    let Some(file) = open_in(directory, name)? else { return Ok(()) };
    let file = Private::new(file)?;
    let file = file.get()?;
    // The first lock keeps out openers and other sweeps. The second respects a plain `flock`.
    if range_lock::try_lock(file, OPENERS, Access::Write)?
        && platform::try_lock(file, Access::Write)?
        && !files::has_fence_ahead_of_clock(file)?
        && is_same_file(&fs::fstat(file)?, &fs::statat(directory, name, AtFlags::SYMLINK_NOFOLLOW)?)
    {
        fs::unlinkat(directory, name, AtFlags::empty())?;
    }
    Ok(())
}
