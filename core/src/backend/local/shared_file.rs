//! An open file of the lock directory, which sweeps leave alone and which may lose its name.

use std::ffi::{CStr, CString};
use std::fs::File;
use std::io;
use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use rustix::fs::{self, Stat};
use rustix::io::Errno;

use super::directory::{Directory, Prepare};
use super::retry;
use crate::clock::Instant;
use crate::sys::range_lock::{self, Access, byte};
use crate::sys::{Private, Process};

/// Whoever has the file open has a read lock here, at the offset of its process id.
pub const OPENERS: Range<u64> = 1 << 32..2 << 32;

pub struct SharedFile {
    file: Private<File>,
    path: CString,
    opened: Stat,
    /// When the last check that found it in place began, in nanoseconds; zero for none.
    checked: AtomicU64,
}

impl SharedFile {
    /// `None` if it is missing or being swept.
    pub fn open(directory: &Directory, name: &str) -> io::Result<Option<Self>> {
        directory.open(name)?.map_or(Ok(None), |file| Self::new(file, directory, name))
    }

    /// `None` if it is being swept.
    pub fn new(file: File, directory: &Directory, name: &str) -> io::Result<Option<Self>> {
        let this = Self {
            opened: fs::fstat(&file)?,
            file: Private::new(file)?,
            path: directory.path_of(name)?,
            checked: 0.into(),
        };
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
        let began = Instant::now();
        self.forget_check();
        let status = match fs::lstat(self.path()) {
            Err(Errno::NOENT | Errno::NOTDIR) => None,
            other => Some(other?).filter(|found| self.is_same(found)),
        };
        Ok(status.inspect(|_| self.checked.store(began.as_nanos(), Relaxed)))
    }

    /// Whether a check that began less than `age` before `now` found it in place. That rules out a
    /// second holder as long as a file that replaces this one grants nothing for `age`.
    pub fn was_checked(&self, now: Instant, age: Duration) -> bool {
        let checked = self.checked.load(Relaxed);
        checked != 0 && u128::from(now.as_nanos().saturating_sub(checked)) < age.as_nanos()
    }

    pub fn forget_check(&self) {
        self.checked.store(0, Relaxed);
    }

    pub fn is_in_place(&self) -> io::Result<bool> {
        Ok(self.status()?.is_some())
    }
}

pub fn is_same_file(one: &Stat, other: &Stat) -> bool {
    (one.st_dev, one.st_ino) == (other.st_dev, other.st_ino)
}
