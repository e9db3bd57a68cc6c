//! One process's use of one table file.
//!
//! An attachment has a random id, and a kernel lock on the byte at that id. The lock ends with the
//! process, and shows that to others whatever their user or PID namespace.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use uuid::Uuid;

use super::layout::{self, Fault, Layout, WORDS};
use super::slots::{Owners, Slots};
use crate::backend::local::directory::{LockDirectory, lock_file_name};
use crate::backend::local::shared_file::SharedFile;
use crate::backend::local::{retry, sweep, watcher};
use crate::clock::Instant;
use crate::directory::about;
use crate::error::Error;
use crate::runtime::{block_on, sleep_until};
use crate::sys::Mapping;
use crate::sys::range_lock::{self, Access, byte};

pub const FILE_NAME: &str = "distlock-1.table";
const BYTES: u64 = (WORDS * size_of::<u64>()) as u64;
/// An attachment has a write lock on the byte at its id.
const OWNERS: u64 = 3 << 32;
/// Where version 1 has that write lock. Later versions have a read lock here, to show it that they live.
pub const VERSION_1_OWNERS: Range<u64> = 2 << 32..3 << 32;
/// A check that the table is in place counts for this long, and a new table grants nothing for as
/// long. So nobody relies on a deleted table while its successor is in use.
pub const RECHECK: Duration = Duration::from_millis(1);

pub struct Attachment {
    pub directory: Arc<LockDirectory>,
    pub shared: SharedFile,
    mapping: Mapping,
    id: u32,
    /// The bucket where a release last met a waiter.
    last_woken: AtomicUsize,
}

impl Attachment {
    pub fn open(directory: &Arc<LockDirectory>) -> io::Result<Self> {
        retry::until_stable(|| Self::new(directory, SharedFile::open_or_create(directory, FILE_NAME, &fill)?))
    }

    pub fn open_existing(directory: &Arc<LockDirectory>) -> io::Result<Option<Self>> {
        let Some(shared) = SharedFile::open(directory, FILE_NAME)? else { return Ok(None) };
        Self::new(directory, shared)
    }

    /// `None` if the file was replaced meanwhile, or the id is taken.
    fn new(directory: &Arc<LockDirectory>, shared: SharedFile) -> io::Result<Option<Self>> {
        // A description of its own, or a child's copy of the mapping would keep this owner alive.
        let Some(unlocked) = directory.open(FILE_NAME)? else { return Ok(None) };
        let status = rustix::fs::fstat(&unlocked)?;
        if !shared.is_same(&status) {
            return Ok(None);
        }
        if status.st_size as u64 != BYTES {
            return Err(about(FILE_NAME, Fault::Damaged.into()));
        }
        let mapping = Mapping::new(&unlocked, WORDS).map_err(|cause| about(FILE_NAME, cause))?;
        let layout = Layout(mapping.words());
        layout.check_magic().map_err(|fault| about(FILE_NAME, fault.into()))?;
        if !layout.is_settled() {
            // Twice, as the sleep is not measured by the clock of the checks.
            block_on(sleep_until(Instant::after(2 * RECHECK)));
            layout.set_settled();
        }
        let id = Uuid::new_v4().as_fields().0;
        let lock = |start, access| range_lock::try_lock(shared.file()?, byte(start + u64::from(id)), access);
        let is_unique = lock(OWNERS, Access::Write)? && lock(VERSION_1_OWNERS.start, Access::Read)?;
        Ok(is_unique.then(|| Self {
            directory: directory.clone(),
            shared,
            mapping,
            id,
            last_woken: usize::MAX.into(),
        }))
    }

    pub fn slots(&self) -> Slots<'_, Self> {
        Slots { layout: Layout(self.mapping.words()), owners: self }
    }

    pub fn error(&self, cause: impl Into<io::Error>) -> Error {
        self.directory.error(about(FILE_NAME, cause.into()))
    }

    /// Makes no system call if a check began less than `age` before `now`.
    pub fn was_in_place(&self, now: Instant, age: Duration) -> io::Result<bool> {
        Ok(self.shared.was_checked(now, age) || self.is_in_place()?)
    }

    pub fn is_in_place(&self) -> io::Result<bool> {
        let is_whole = self.shared.status()?.is_some_and(|status| status.st_size as u64 == BYTES);
        // A mapping that met a truncation shows zeros for good, whatever the file is by now.
        let is_in_place = is_whole && self.slots().layout.check_magic().is_ok();
        if !is_in_place {
            self.shared.forget_check();
        }
        Ok(is_in_place)
    }

    /// Call after giving something up.
    pub fn wake_waiters(&self, bucket: usize) {
        if self.slots().layout.take_wake_up_request(bucket)
            && let Ok(wake_file) = self.directory.path_of(&wake_file_name(bucket))
        {
            self.last_woken.store(bucket, Relaxed);
            watcher::touch(&wake_file);
        }
    }

    /// True once after it has woken waiters.
    pub fn has_just_woken(&self, bucket: usize) -> bool {
        self.last_woken.load(Relaxed) == bucket && self.last_woken.swap(usize::MAX, Relaxed) == bucket
    }

    /// The empty file that the waiters of a bucket watch. It is swept once nobody has it open.
    pub fn open_wake_file(&self, bucket: usize) -> io::Result<SharedFile> {
        sweep::open_or_create(&self.directory, &wake_file_name(bucket))
    }
}

impl Owners for Attachment {
    fn own_id(&self) -> u32 {
        self.id
    }

    fn is_alive(&self, other: u32) -> Result<bool, Fault> {
        let is_alive = self.shared.file().and_then(|file| {
            let is_locked = |start| range_lock::has_write_lock(file, byte(start + u64::from(other)));
            Ok(is_locked(OWNERS)? || is_locked(VERSION_1_OWNERS.start)?)
        });
        is_alive.map_err(|cause| Fault::System(cause.raw_os_error().unwrap_or(libc::EBADF)))
    }
}

fn wake_file_name(bucket: usize) -> String {
    lock_file_name(&(bucket as u16).to_be_bytes())
}

/// Written in full, so that a full disk is an error now and not a fault later.
fn fill(file: &File) -> io::Result<()> {
    let mut writer = BufWriter::with_capacity(1 << 16, file);
    layout::blank().try_for_each(|word| writer.write_all(&word.to_ne_bytes()))?;
    writer.flush()
}
