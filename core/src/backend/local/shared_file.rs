//! An open file of the lock directory, which sweeps leave alone and which may lose its name.

use std::ffi::{CStr, CString};
use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use rustix::fs::{self, Stat};
use rustix::io::Errno;

use super::directory::{Prepare, create_in};
use super::retry;
use crate::clock::{Instant, unix_time};
use crate::directory::{Directory, is_same_file};
use crate::sys::range_lock::{self, Access, byte};
use crate::sys::{Private, Process};

/// Whoever has the file open has a read lock here, at the offset of its process id.
pub const OPENERS: Range<u64> = 1 << 32..2 << 32;

/// A key's file begins with its last fencing token.
pub const FENCE_BYTES: u64 = 8;
/// The clock gets here in the year 2255, so a larger token can only be damage.
const FENCE_LIMIT: u64 = 1 << 53;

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
        let own = byte(OPENERS.start + u64::from(Process::current().id()));
        Ok(range_lock::try_lock(this.file()?, own, Access::Read)?.then_some(this))
    }

    pub fn open_or_create(directory: &Directory, name: &str, prepare: Prepare) -> io::Result<Self> {
        retry::until_stable(|| {
            if let Some(file) = Self::open(directory, name)? {
                return Ok(Some(file));
            }
            create_in(&directory.handle_or_create()?, name, prepare)?;
            Self::open(directory, name)
        })
    }

    pub fn file(&self) -> io::Result<&File> {
        self.file.get()
    }

    pub fn path(&self) -> &CStr {
        &self.path
    }

    pub fn inode(&self) -> u64 {
        self.opened.st_ino
    }

    pub fn is_same(&self, other: &Stat) -> bool {
        is_same_file(&self.opened, other)
    }

    /// `None` once the path leads elsewhere or nowhere. Whoever opens the path then meets no lock of this file.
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

/// The next fencing token. Thanks to the clock it rises even if the stored one was deleted.
/// `None` if `previous` is garbage.
pub fn next_fence(previous: u64) -> Option<u64> {
    (previous < FENCE_LIMIT).then(|| (previous + 1).max(unix_time().as_micros() as u64))
}

/// True after the clock was set back. Only the file then keeps the fencing tokens rising.
pub fn has_fence_ahead_of_clock(file: &File) -> io::Result<bool> {
    let ahead = unix_time().as_micros() as u64..FENCE_LIMIT;
    Ok(file.metadata()?.len() <= FENCE_BYTES + 1 && ahead.contains(&read_fence(file)?))
}

pub fn read_fence(file: &File) -> io::Result<u64> {
    let mut bytes = [0; FENCE_BYTES as usize];
    // A new file is empty, and counts as zero.
    let _length = file.read_at(&mut bytes, 0)?;
    Ok(u64::from_le_bytes(bytes))
}
