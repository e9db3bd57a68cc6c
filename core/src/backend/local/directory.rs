//! The directory of lock files: its marks, the names of its files, and how one is made.

use std::fs::File;
use std::io;
use std::ops::Deref;
use std::sync::Arc;

use parking_lot::Mutex;
use rustix::fs::{self, AtFlags, Mode, OFlags};
use uuid::Uuid;

use super::marks::Marks;
use crate::clock::Instant;
use crate::directory::{Directory, FILE_FLAGS, about};
use crate::error::Result;
use crate::sys::PerProcess;

const SUFFIX: &str = ".distlock";

/// Fills a new file before it gets its name.
pub type Prepare<'a> = &'a dyn Fn(&File) -> io::Result<()>;

pub struct LockDirectory {
    directory: Directory,
    marks: PerProcess<Mutex<Option<Arc<Marks>>>>,
}

impl LockDirectory {
    pub fn new(path: &[u8]) -> Result<Arc<Self>> {
        Ok(Arc::new(Self { directory: Directory::new(path)?, marks: PerProcess::new() }))
    }

    /// The marks of the directory that the path leads to at present.
    pub fn marks(&self) -> io::Result<Arc<Marks>> {
        let mut kept = self.marks.get().lock();
        match &*kept {
            Some(marks) if fs::stat(self.path()).is_ok_and(|found| marks.are_of(&found)) => Ok(marks.clone()),
            _ => Ok(kept.insert(Arc::new(Marks::open(self)?)).clone()),
        }
    }

    /// What [`Self::marks`] returned last, which saves a system call. The directory may have been replaced since.
    pub fn latest_marks(&self) -> io::Result<Arc<Marks>> {
        let kept = self.marks.get().lock().clone();
        kept.map_or_else(|| self.marks(), Ok)
    }
}

impl Deref for LockDirectory {
    type Target = Directory;

    fn deref(&self) -> &Directory {
        &self.directory
    }
}

/// The only form of name that a sweep removes.
pub fn lock_file_name(id: &[u8]) -> String {
    hex::encode(id) + SUFFIX
}

pub fn is_lock_file_name(name: &str) -> bool {
    let id = name.strip_suffix(SUFFIX).and_then(|id| hex::decode(id).ok());
    // A wake file, a draft or a key's file.
    id.is_some_and(|id| matches!(id.len(), 2 | 16 | 32))
}

/// Returns the new file, and a time by which it had its name. `None` if another process got in between.
///
/// The file is prepared as a *draft*, under a temporary name. So nobody meets one that is half made or
/// still has its maker's umask, even if the maker is killed.
pub fn create_in(directory: &File, name: &str, prepare: Prepare) -> io::Result<Option<(File, Instant)>> {
    let draft = lock_file_name(Uuid::new_v4().as_bytes());
    let flags = FILE_FLAGS | OFlags::RDWR | OFlags::CREATE | OFlags::EXCL;
    let made = fs::openat(directory, &draft, flags, Mode::RUSR | Mode::WUSR).map_err(io::Error::from);
    let published = made.map(File::from).and_then(|file| {
        prepare(&file)?;
        fs::fchmod(&file, Mode::from_raw_mode(0o666))?;
        fs::linkat(directory, &draft, directory, name, AtFlags::empty())?;
        Ok((file, Instant::now()))
    });
    let _ = fs::unlinkat(directory, &draft, AtFlags::empty());
    match published {
        Ok(published) => Ok(Some(published)),
        Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => Ok(None),
        // A sweep took the draft, or a cleaner the directory.
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(cause) => Err(about(name, cause)),
    }
}
