//! `CacheLock`: locks between the processes of one machine, in a directory that they share.

mod alarm;
pub(crate) mod directory;
mod files;
mod line;
mod place;
#[cfg_attr(target_os = "linux", path = "platform/linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "platform/portable.rs")]
mod platform;
mod retry;
mod shared_file;
mod sweep;
mod table;
#[cfg(test)]
mod tests;
mod verdict;
mod wake;

use std::sync::Arc;

use self::directory::Directory;
use super::{Declaration, Feature, Location};
use crate::clock::unix_time;

pub const FILE: Declaration = Declaration {
    code: 0,
    name: "file",
    class: "CacheLock",
    title: "CacheLock",
    schemes: &["file", "flock"],
    location: Location::Directory,
    has_table: false,
    features: &[Feature::Fence, Feature::Readers, Feature::Permits],
    open: |path, _| Ok(Arc::new(files::Files::new(Directory::new(path[0])?))),
};

pub const MEMORY: Declaration = Declaration {
    code: 1,
    name: "memory",
    schemes: &["memory"],
    open: |path, _| Ok(Arc::new(table::Table::new(Directory::new(path[0])?))),
    ..FILE
};

/// The clock gets here in the year 2255, so a larger token can only be damage.
const FENCE_LIMIT: u64 = 1 << 53;

/// The clock carries the order over a counter that was removed. `None` if `previous` is garbage.
fn next_fence(previous: u64) -> Option<u64> {
    (previous < FENCE_LIMIT).then(|| (previous + 1).max(unix_time().as_micros() as u64))
}
