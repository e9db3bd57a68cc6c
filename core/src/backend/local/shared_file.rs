//! An open file of the lock directory, which sweeps leave alone and which may lose its name.

use std::ffi::{CStr, CString};
use std::fs::File;
use std::io;
use std::ops::Range;

use rustix::fs::{self, Stat};
use rustix::io::Errno;

use super::directory::{Directory, Prepare};
use super::retry;
use crate::sys::range_lock::{self, Access, byte};
use crate::sys::{Private, Process};

/// Whoever has the file open has a read lock here, at the offset of its process id.
pub const OPENERS: Range<u64> = 1 << 32..2 << 32;

pub struct SharedFile {
    file: Private<File>,
    path: CString,
    opened: Stat,
}

impl SharedFile {
    /// `None` if it is missing or being swept.
    pub fn open(directory: &Directory, name: &str) -> io::Result<Option<Self>> {
        let Some(file) = directory.open(name)? else { return Ok(None) };
        let this =
            Self { opened: fs::fstat(&file)?, file: Private::new(file), path: directory.path_of(name)? };
        let mark = byte(OPENERS.start + u64::from(Process::current().id()));
        Ok(range_lock::try_lock(this.file()?, mark, Access::Read)?.then_some(this))
    }

    pub fn open_or_create(directory: &Directory, name: &str, prepare: Prepare) -> io::Result<Self> {
        retry::until_stable(|| {
            if let Some(file) = Self::open(directory, name)? {
                return Ok(Some(file));
            }
            directory.create(name, prepare)?;
            Self::open(directory, name)
        })
    }

    pub fn file(&self) -> io::Result<&File> {
        self.file.get()
    }

    pub fn path(&self) -> &CStr {
        &self.path
    }

    pub fn is_same(&self, other: &Stat) -> bool {
        is_same_file(&self.opened, other)
    }

    /// `None` once the path leads elsewhere or nowhere. Locks on the file then exclude no newcomer.
    pub fn status(&self) -> io::Result<Option<Stat>> {
        match fs::lstat(self.path()) {
            Err(Errno::NOENT | Errno::NOTDIR) => Ok(None),
            other => Ok(Some(other?).filter(|found| self.is_same(found))),
        }
    }

    pub fn is_in_place(&self) -> io::Result<bool> {
        Ok(self.status()?.is_some())
    }
}

pub fn is_same_file(one: &Stat, other: &Stat) -> bool {
    (one.st_dev, one.st_ino) == (other.st_dev, other.st_ino)
}
