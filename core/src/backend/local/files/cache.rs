//! The files of the keys that this process used last, kept open and unlocked.

use std::fs::File;
use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use parking_lot::Mutex;

use crate::backend::local::directory::{LockDirectory, create_in, lock_file_name};
use crate::backend::local::marks::{Mark, Marks};
use crate::backend::local::shared_file::SharedFile;
use crate::backend::local::sweep;
use crate::clock::Instant;
use crate::directory::{about, open_in};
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
    pub directory: Arc<LockDirectory>,
    /// Its last release met a waiter.
    pub has_woken: AtomicBool,
    /// The permit that it had last, which is the likeliest to be free.
    pub last_permit: Option<u64>,
    key: Key,
    marks: Arc<Marks>,
    /// Stands for the key in marks.
    subject: u64,
    /// Nobody holds the key in an earlier file. That stays true while this one is in place.
    is_only_file: bool,
    /// Its name, if this process made it.
    made_as: Option<String>,
}

impl KeyFile {
    /// It may have lost its name, which only a check after locking can rule out.
    pub fn open(directory: &Arc<LockDirectory>, key: &Key) -> io::Result<Box<Self>> {
        if let Some(idle) = Self::take_idle(directory, key) {
            return Ok(idle);
        }
        let (digest, marks) = (key.digest(), directory.latest_marks()?);
        let name = lock_file_name(&digest);
        let new = |shared| Self::new(shared, directory, marks.clone(), key, &digest);
        let Some(handle) = marks.handle()? else { return Self::open_slowly(directory, key) };
        let open = || {
            let file = open_in(handle, &name).map_err(|cause| about(&name, cause))?;
            file.map(|file| SharedFile::new(file, directory, &name)).transpose()
        };
        match open()? {
            Some(Some(shared)) => return Ok(new(shared).settled(Instant::now())),
            Some(None) => return Self::open_slowly(directory, key),
            None => (),
        }
        let Some((draft, named)) = create_in(handle, &name, &|_| Ok(()))? else {
            return Self::open_slowly(directory, key);
        };
        // All of this fits into the time for which the new file grants nothing.
        if !Self::remove_oldest(directory, handle) {
            sweep::now_and_then(directory);
        }
        let made = rustix::fs::fstat(&draft)?;
        // Opened anew, or tools such as `lslocks` would show it under the draft's name.
        let Some(shared) = open()?.flatten().filter(|shared| shared.is_same(&made)) else {
            return Self::open_slowly(directory, key);
        };
        drop(draft);
        Ok(Self { made_as: Some(name), ..new(shared) }.settled(named))
    }

    /// For a directory that is missing or was replaced, and for a race with another process.
    fn open_slowly(directory: &Arc<LockDirectory>, key: &Key) -> io::Result<Box<Self>> {
        let digest = key.digest();
        let shared = SharedFile::open_or_create(directory, &lock_file_name(&digest), &|_| Ok(()))?;
        Ok(Self::new(shared, directory, directory.marks()?, key, &digest).settled(Instant::now()))
    }

    /// Removes the file that is next to be closed, if this process made it. That is far cheaper than
    /// a sweep. Some are spared, so that the files of keys that do come back stay in the end.
    fn remove_oldest(directory: &Arc<LockDirectory>, handle: &File) -> bool {
        let mut idle = IDLE.get().lock();
        if idle.len() < MAX_IDLE || !Arc::ptr_eq(&idle[0].directory, directory) {
            return false;
        }
        let oldest = idle.remove(0);
        drop(idle);
        let Some(name) = oldest.made_as.as_ref().filter(|_| !sweep::is_one_in(SPARED)) else { return false };
        oldest.shared.file().and_then(|file| sweep::remove_if_unused(handle, name, file)).unwrap_or(false)
    }

    pub fn open_existing(directory: &Arc<LockDirectory>, key: &Key) -> io::Result<Option<Box<Self>>> {
        if let Some(idle) = Self::take_idle(directory, key)
            && idle.shared.is_in_place()?
        {
            return Ok(Some(idle));
        }
        let digest = key.digest();
        let Some(shared) = SharedFile::open(directory, &lock_file_name(&digest))? else { return Ok(None) };
        Ok(Some(Self::new(shared, directory, directory.marks()?, key, &digest).settled(Instant::now())))
    }

    /// Whether somebody still holds the key in a file that this one has replaced.
    pub fn is_held_in_other_file(&mut self, will_look_again: bool) -> io::Result<bool> {
        let is_marked = if will_look_again { Marks::is_marked } else { Marks::stays_marked };
        self.is_only_file =
            self.is_only_file || !is_marked(&self.marks, self.subject, Some(self.shared.inode()))?;
        Ok(!self.is_only_file)
    }

    /// Call it after locking, and before the check that the file is in place.
    pub fn mark(&self) -> io::Result<Mark> {
        self.marks.add(self.subject, self.shared.inode())
    }

    /// Only for a file that is known to hold nothing. Dropping one frees whatever it holds.
    pub fn keep(self: Box<Self>) {
        let mut idle = IDLE.get().lock();
        if idle.len() == MAX_IDLE {
            idle.remove(0);
        }
        idle.push(self);
    }

    fn new(
        shared: SharedFile,
        directory: &Arc<LockDirectory>,
        marks: Arc<Marks>,
        key: &Key,
        digest: &[u8; 32],
    ) -> Self {
        Self {
            shared,
            directory: directory.clone(),
            has_woken: false.into(),
            last_permit: None,
            key: key.clone(),
            marks,
            subject: subject_of(digest),
            is_only_file: false,
            made_as: None,
        }
    }

    /// Outwaits every check of an earlier file. `opened` is a time by which this one had its name.
    fn settled(self, opened: Instant) -> Box<Self> {
        let this = Box::new(self);
        while !(opened + RECHECK).has_passed() {
            std::hint::spin_loop();
        }
        this
    }

    fn take_idle(directory: &Arc<LockDirectory>, key: &Key) -> Option<Box<Self>> {
        let mut idle = IDLE.get().lock();
        let matches = |file: &Self| Arc::ptr_eq(&file.directory, directory) && file.key.name() == key.name();
        idle.iter().rposition(|file| matches(file)).map(|index| idle.remove(index))
    }
}

/// What stands for the key with this SHA-256 in marks.
pub fn subject_of(digest: &[u8; 32]) -> u64 {
    u64::from_le_bytes(std::array::from_fn(|index| digest[index]))
}
