//! The files of the keys that this process used last, kept open and unlocked.

use std::io;
use std::os::fd::OwnedFd;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use parking_lot::Mutex;

use crate::backend::local::directory::{Directory, about, create_in, lock_file_name, open_in};
use crate::backend::local::shared_file::SharedFile;
use crate::backend::local::sweep;
use crate::clock::Instant;
use crate::key::Key;
use crate::sys::PerProcess;

/// A check that a file is in place counts for this long, and a newly opened file grants nothing for
/// as long. It spares a busy loop the look-up of the path, which costs more than the lock.
pub const RECHECK: Duration = Duration::from_micros(20);
const MAX_IDLE: usize = 8;
/// One in this many of the files that a process made is left to the sweeps.
const SPARED: u32 = 16;

// The most recently used comes last. Boxes keep the moves of each cycle small.
#[allow(clippy::vec_box)]
static IDLE: PerProcess<Mutex<Vec<Box<KeyFile>>>> = PerProcess::new();

/// Has one user at a time: two owners need two descriptions to exclude each other.
pub struct KeyFile {
    pub shared: SharedFile,
    pub directory: Arc<Directory>,
    /// Its last release met a waiter.
    pub has_woken: AtomicBool,
    /// The permit that it had last, which is the likeliest to be free.
    pub last_permit: Option<u64>,
    key: Key,
    /// Its name, if this process made it.
    made_as: Option<String>,
}

impl KeyFile {
    /// It may have lost its name, which only a check after locking can rule out.
    pub fn open(directory: &Arc<Directory>, key: &Key) -> io::Result<Box<Self>> {
        if let Some(idle) = Self::take_idle(directory, key) {
            return Ok(idle);
        }
        let name = lock_file_name(&key.digest());
        let Some(handle) = directory.handle()? else { return Self::open_slowly(directory, key, &name) };
        if let Some(file) = open_in(&handle, &name).map_err(|cause| about(&name, cause))? {
            return match SharedFile::new(file, directory, &name)? {
                Some(shared) => Ok(Self::new(shared, directory, key).settled(Instant::now())),
                None => Self::open_slowly(directory, key, &name),
            };
        }
        let Some((draft, named)) = create_in(&handle, &name, &|_| Ok(()))? else {
            return Self::open_slowly(directory, key, &name);
        };
        // All of this fits into the time for which the new file grants nothing.
        if !Self::remove_oldest(directory, &handle) {
            sweep::now_and_then(directory);
        }
        // Opened anew, or tools such as `lslocks` would show it under the draft's name.
        let file = open_in(&handle, &name).map_err(|cause| about(&name, cause))?;
        let shared = file.map_or(Ok(None), |file| SharedFile::new(file, directory, &name))?;
        let made = rustix::fs::fstat(&draft)?;
        let Some(shared) = shared.filter(|shared| shared.is_same(&made)) else {
            return Self::open_slowly(directory, key, &name);
        };
        drop((draft, handle));
        Ok(Self { made_as: Some(name), ..Self::new(shared, directory, key) }.settled(named))
    }

    /// For a missing directory, and for a race with another process.
    fn open_slowly(directory: &Arc<Directory>, key: &Key, name: &str) -> io::Result<Box<Self>> {
        let shared = SharedFile::open_or_create(directory, name, &|_| Ok(()))?;
        Ok(Self::new(shared, directory, key).settled(Instant::now()))
    }

    /// Removes the file that is next to be closed, if this process made it. That is far cheaper than
    /// a sweep. Some are spared, so that the files of keys that do come back stay in the end.
    fn remove_oldest(directory: &Arc<Directory>, handle: &OwnedFd) -> bool {
        let mut idle = IDLE.get().lock();
        if idle.len() < MAX_IDLE || !Arc::ptr_eq(&idle[0].directory, directory) {
            return false;
        }
        let oldest = idle.remove(0);
        drop(idle);
        let Some(name) = oldest.made_as.as_ref().filter(|_| !sweep::is_one_in(SPARED)) else { return false };
        oldest.shared.file().and_then(|file| sweep::remove_if_unused(handle, name, file)).unwrap_or(false)
    }

    pub fn open_existing(directory: &Arc<Directory>, key: &Key) -> io::Result<Option<Box<Self>>> {
        if let Some(idle) = Self::take_idle(directory, key)
            && idle.shared.is_in_place()?
        {
            return Ok(Some(idle));
        }
        let shared = SharedFile::open(directory, &lock_file_name(&key.digest()))?;
        Ok(shared.map(|shared| Self::new(shared, directory, key).settled(Instant::now())))
    }

    /// Only for a file that is known to hold nothing. Dropping one frees whatever it holds.
    pub fn keep(self: Box<Self>) {
        let mut idle = IDLE.get().lock();
        if idle.len() == MAX_IDLE {
            idle.remove(0);
        }
        idle.push(self);
    }

    fn new(shared: SharedFile, directory: &Arc<Directory>, key: &Key) -> Self {
        let (directory, key) = (directory.clone(), key.clone());
        Self { shared, directory, has_woken: false.into(), last_permit: None, key, made_as: None }
    }

    /// `opened` is a time at which it was open, and had got its name.
    fn settled(self, opened: Instant) -> Box<Self> {
        let this = Box::new(self);
        while !(opened + RECHECK).has_passed() {
            std::hint::spin_loop();
        }
        this
    }

    fn take_idle(directory: &Arc<Directory>, key: &Key) -> Option<Box<Self>> {
        let mut idle = IDLE.get().lock();
        let matches = |file: &Self| Arc::ptr_eq(&file.directory, directory) && file.key.name() == key.name();
        idle.iter().rposition(|file| matches(file)).map(|index| idle.remove(index))
    }
}
