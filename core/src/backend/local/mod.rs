//! `CacheLock`: locks between the processes of one machine, in a directory that they share.
//!
//! `files` keeps a file for each key, and `memory` one table for all keys. The other modules serve both.

mod backend;
mod directory;
mod files;
mod inspection;
mod marks;
mod memory;
#[cfg_attr(target_os = "linux", path = "platform/linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "platform/portable.rs")]
mod platform;
mod priority;
mod queue;
mod records;
mod retry;
mod shared_file;
mod sweep;
#[cfg(test)]
mod tests;
mod verdict;
mod warnings;
mod watcher;

use std::sync::Arc;

use self::backend::LocalBackend;
use self::directory::LockDirectory;
use self::memory::CurrentTable;
use super::{Backend, Declaration, Feature, Location};
use crate::error::Result;

pub const FILE: Declaration = Declaration {
    code: 0,
    name: "file",
    class: "CacheLock",
    title: "CacheLock",
    schemes: &["file", "flock"],
    location: Location::Directory,
    has_table: false,
    default_prefix: "",
    features: &[Feature::Fence, Feature::Readers, Feature::Permits, Feature::Records],
};

pub const MEMORY: Declaration = Declaration {
    code: 1,
    name: "memory",
    schemes: &["memory"],
    features: &[Feature::Fence, Feature::Readers, Feature::Permits],
    ..FILE
};

pub(super) fn open_files(path: &[&[u8]], _table: Option<&[u8]>) -> Result<Arc<dyn Backend>> {
    Ok(Arc::new(LocalBackend { kind: &FILE, directory: LockDirectory::new(path[0])?, table: None }))
}

pub(super) fn open_memory(path: &[&[u8]], _table: Option<&[u8]>) -> Result<Arc<dyn Backend>> {
    let directory = LockDirectory::new(path[0])?;
    let table = Some(Arc::new(CurrentTable::new(directory.clone())));
    Ok(Arc::new(LocalBackend { kind: &MEMORY, directory, table }))
}
