//! The files of the keys that this process used last, kept open and unlocked.

use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use parking_lot::Mutex;

use super::RECHECK;
use crate::backend::local::directory::Directory;
use crate::backend::local::shared_file::SharedFile;
use crate::backend::local::sweep;
use crate::clock::Instant;
use crate::key::Key;
use crate::sys::PerProcess;

const MAX_IDLE: usize = 8;

// The most recently used comes last. Boxes keep the moves of each cycle small.
#[allow(clippy::vec_box)]
static IDLE: PerProcess<Mutex<Vec<Box<KeyFile>>>> = PerProcess::new();

/// Has one user at a time: two owners need two descriptions to exclude each other.
pub struct KeyFile {
    pub shared: SharedFile,
    pub directory: Arc<Directory>,
    /// Its last release met a waiter.
    pub has_rung: AtomicBool,
    key: Key,
}

impl KeyFile {
    /// It may have lost its name, which only a check after locking can rule out.
    pub fn open(directory: &Arc<Directory>, key: &Key) -> io::Result<Box<Self>> {
        if let Some(idle) = Self::take_idle(directory, key) {
            return Ok(idle);
        }
        let shared = SharedFile::open_or_sweep_and_create(directory, &sweep::name(&key.digest()))?;
        Ok(Self::new(shared, directory, key))
    }

    pub fn open_existing(directory: &Arc<Directory>, key: &Key) -> io::Result<Option<Box<Self>>> {
        if let Some(idle) = Self::take_idle(directory, key)
            && idle.shared.is_in_place()?
        {
            return Ok(Some(idle));
        }
        let shared = SharedFile::open(directory, &sweep::name(&key.digest()))?;
        Ok(shared.map(|shared| Self::new(shared, directory, key)))
    }

    /// Only for a file that is known to hold nothing. Dropping one frees whatever it holds.
    pub fn keep(self: Box<Self>) {
        let mut idle = IDLE.get().lock();
        if idle.len() == MAX_IDLE {
            idle.remove(0);
        }
        idle.push(self);
    }

    fn new(shared: SharedFile, directory: &Arc<Directory>, key: &Key) -> Box<Self> {
        let settled = Instant::after(RECHECK);
        while !settled.has_passed() {
            std::hint::spin_loop();
        }
        Box::new(Self { shared, directory: directory.clone(), has_rung: false.into(), key: key.clone() })
    }

    fn take_idle(directory: &Arc<Directory>, key: &Key) -> Option<Box<Self>> {
        let mut idle = IDLE.get().lock();
        let matches = |file: &Self| Arc::ptr_eq(&file.directory, directory) && file.key.name() == key.name();
        idle.iter().rposition(|file| matches(file)).map(|index| idle.remove(index))
    }
}
