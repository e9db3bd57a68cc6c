//! `CacheLock`: locks between the processes of one machine, in a directory that they share.

mod alarm;
mod directory;
mod files;
mod place;
#[cfg_attr(target_os = "linux", path = "platform/linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "platform/portable.rs")]
mod platform;
mod retry;
mod shared_file;
mod sweep;
mod verdict;

use std::sync::Arc;

use self::directory::Directory;
use super::Backend;
use crate::clock::unix_time;
use crate::error::{Error, Result};

pub fn open_files(path: &[u8]) -> Result<Arc<dyn Backend>> {
    Ok(Arc::new(files::Files::new(Directory::new(path)?)))
}

pub fn open_table(_path: &[u8]) -> Result<Arc<dyn Backend>> {
    Err(Error::Unsupported("not built yet".into()))
}

/// The clock carries the order over a counter that was removed. `None` if `previous` is garbage.
fn next_fence(previous: u64) -> Option<u64> {
    (previous < i64::MAX as u64).then(|| (previous + 1).max(unix_time().as_micros() as u64))
}
