//! Other systems, where `flock` would collide with the range locks on the same file: a lock on
//! byte 0 stands for it. Nothing wakes a waiter, so the engine backs off.

use std::ffi::CStr;
use std::fs::File;
use std::io;
use std::path::Path;

use crate::clock::Instant;
use crate::sys::range_lock::{self, Access, byte};

pub fn try_lock(file: &File, access: Access) -> io::Result<bool> {
    range_lock::try_lock(file, byte(0), access)
}

pub fn unlock(file: &File) -> io::Result<()> {
    range_lock::unlock(file, byte(0))
}

pub fn mount_of(path: &Path) -> Option<impl PartialEq + use<>> {
    rustix::fs::stat(path).ok().map(|status| status.st_dev)
}

pub fn is_on_network(_file: &File) -> io::Result<bool> {
    Ok(false)
}

/// A position counts entries, since these systems' own positions end with the descriptor.
pub fn read_directory(directory: &File, position: u64, mut visit: impl FnMut(&CStr) -> bool) -> Option<u64> {
    let entries = rustix::fs::Dir::read_from(directory).ok()?.map_while(Result::ok);
    let mut rest = entries.zip(1..).skip(position as usize);
    rest.find(|(entry, _)| !visit(entry.file_name())).map(|(_, next)| next)
}

pub struct Wake {
    pub was_closed: bool,
}

pub enum Watch {}

impl Watch {
    pub fn new(_closed: &CStr, _touched: &[&CStr]) -> Option<Self> {
        None
    }

    pub async fn wait(&self, _until: Instant) -> Option<Wake> {
        match *self {}
    }

    pub fn drain(&self) -> Option<Wake> {
        match *self {}
    }
}
