//! Marks, which show a holder even after its file was deleted.
//!
//! A mark is a read lock on one byte of a directory. Its offset says what is held, the *subject*, and in
//! which file. A holder sets it, and then checks that its file is still in place. Whoever opens a file
//! waits until no such check of an earlier file can count, and then looks for marks of other files.
//! So either the holder sees the deletion and tries again, or the newcomer sees the holder.
//!
//! Each mark is set on two directories. One is the lock directory, which is all that containers may
//! share. The other is the top of its mount, which outlasts the deletion of the lock directory.
//!
//! Setting and removing both costs more than the lock, so the mark of a key in a busy loop *lingers* between holds.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rustix::fs::Stat;
use xxhash_rust::xxh3::xxh3_64;

use super::{platform, retry};
use crate::clock::Instant;
use crate::directory::{Directory, is_same_file};
use crate::runtime::{sleep_until, spawn};
use crate::sys::Private;
use crate::sys::range_lock::{self, Access, byte};

/// An offset has 38 bits of the subject, and then this many of the file's inode number.
const INODE_BITS: u32 = 24;
const SUBJECT_BITS: u32 = 38;
/// A key that is released this often is in a busy loop.
const BUSY_PACE: Duration = Duration::from_micros(100);
const LINGER: Duration = Duration::from_millis(10);
/// Long enough for the process with a lingering mark to be given a processor.
const OUTWAIT_LINGERING: Duration = Duration::from_millis(100);

/// The directories on which this process sets its marks.
pub struct Marks {
    /// `None` while the lock directory is missing.
    own_directory: Option<(Anchor, Stat)>,
    mount_top: Option<Anchor>,
    /// How many holds have each offset. The kernel shows a description only the locks of others.
    counts: Mutex<BTreeMap<u64, u32>>,
    latest: Mutex<Latest>,
}

#[derive(Default)]
struct Latest {
    /// The offset of the latest release, and its time.
    release: Option<(u64, Instant)>,
    lingering: Option<Mark>,
}

struct Anchor {
    directory: Private<File>,
    /// Is xored with each offset, to keep apart the lock directories of one mount.
    salt: u64,
}

/// Dropping it removes it.
pub struct Mark {
    marks: Arc<Marks>,
    offset: u64,
}

impl Marks {
    pub fn open(directory: &Directory) -> io::Result<Self> {
        let mut own_directory = None;
        if let Some(handle) = directory.handle()? {
            // There `flock` collides with the range locks, and machines do not share a mapped table.
            if platform::is_on_network(&handle)? {
                return Err(io::Error::other("it is on a network file system; use a local one, or a server"));
            }
            // systemd-tmpfiles passes over a directory that has a `flock`.
            let _ = platform::try_lock(&handle, Access::Read);
            let status = rustix::fs::fstat(&handle)?;
            own_directory = Some((Anchor { directory: Private::new(handle)?, salt: 0 }, status));
        }
        Ok(Self {
            own_directory,
            mount_top: open_mount_top(directory.path())?,
            counts: Mutex::default(),
            latest: Mutex::default(),
        })
    }

    /// The lock directory as it was opened. Its path may lead elsewhere by now.
    pub fn handle(&self) -> io::Result<Option<&File>> {
        self.own_directory.as_ref().map(|(anchor, _)| anchor.directory.get()).transpose()
    }

    pub fn are_of(&self, directory: &Stat) -> bool {
        self.own_directory.as_ref().is_some_and(|(_, opened)| is_same_file(opened, directory))
    }

    pub fn add(self: &Arc<Self>, subject: u64, inode: u64) -> io::Result<Mark> {
        let mark = Mark { marks: self.clone(), offset: offset_of(subject, inode) };
        let mut counts = self.counts.lock();
        let count = counts.entry(mark.offset).or_default();
        *count += 1;
        for anchor in self.anchors().filter(|_| *count == 1) {
            // Nobody can have a write lock on a directory, so this is never refused.
            range_lock::try_lock(anchor.directory.get()?, byte(mark.offset ^ anchor.salt), Access::Read)?;
        }
        Ok(mark)
    }

    /// Whether any process holds `subject` in another file than the one with `own_inode`.
    pub fn is_marked(&self, subject: u64, own_inode: Option<u64>) -> io::Result<bool> {
        self.latest.lock().lingering = None;
        let own = own_inode.map(|inode| offset_of(subject, inode));
        let first = offset_of(subject, 0);
        if self.counts.lock().range(offsets_from(first)).any(|(offset, _)| Some(*offset) != own) {
            return Ok(true);
        }
        // Anyone can lock the top of a mount. That must not block a directory that keeps other users out.
        let is_closed = self.own_directory.as_ref().is_some_and(|(_, status)| status.st_mode & 0o001 == 0);
        for anchor in self.anchors().take(if is_closed { 1 } else { 2 }) {
            if anchor.has_other_mark(first ^ anchor.salt, own.map(|own| own ^ anchor.salt))? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The same, once a mark that only lingers would have gone.
    pub fn stays_marked(&self, subject: u64, own_inode: Option<u64>) -> io::Result<bool> {
        let is_unmarked = || self.is_marked(subject, own_inode).map(|is_marked| (!is_marked).then_some(()));
        Ok(retry::for_up_to(OUTWAIT_LINGERING, is_unmarked)?.is_none())
    }

    fn anchors(&self) -> impl Iterator<Item = &Anchor> {
        self.own_directory.iter().map(|(anchor, _)| anchor).chain(&self.mount_top)
    }
}

impl Anchor {
    fn has_other_mark(&self, first: u64, own: Option<u64>) -> io::Result<bool> {
        let all = offsets_from(first);
        // A lock that begins before these offsets is another program's, such as one on the whole directory.
        let find = |range| -> io::Result<_> {
            Ok(range_lock::find(self.directory.get()?, range)?.filter(|found| all.contains(&found.start)))
        };
        match (find(all.clone())?, own) {
            (Some(_), Some(own)) => Ok(find(all.start..own)?.or(find(own + 1..all.end)?).is_some()),
            (found, _) => Ok(found.is_some()),
        }
    }
}

impl Mark {
    /// For a hold that has ended in a file that is still in place.
    pub fn linger_if_busy(self) {
        let (marks, now) = (self.marks.clone(), Instant::now());
        let mut latest = marks.latest.lock();
        let earlier = latest.release.replace((self.offset, now));
        let is_busy = earlier.is_some_and(|(offset, time)| offset == self.offset && now < time + BUSY_PACE);
        if is_busy && latest.lingering.is_none() {
            let marks = marks.clone();
            let end = async move {
                sleep_until(now + LINGER).await;
                marks.latest.lock().lingering = None;
            };
            latest.lingering = spawn(end).is_ok().then_some(self);
        }
    }
}

impl Drop for Mark {
    fn drop(&mut self) {
        let mut counts = self.marks.counts.lock();
        match counts.get_mut(&self.offset) {
            Some(count @ 2..) => *count -= 1,
            _ => {
                counts.remove(&self.offset);
                for Anchor { directory, salt } in self.marks.anchors() {
                    let _ =
                        directory.get().and_then(|file| range_lock::unlock(file, byte(self.offset ^ salt)));
                }
            }
        }
    }
}

fn offset_of(subject: u64, inode: u64) -> u64 {
    (subject % (1 << SUBJECT_BITS)) << INODE_BITS | (inode % (1 << INODE_BITS))
}

/// All offsets of one subject.
fn offsets_from(first: u64) -> Range<u64> {
    first..first + (1 << INODE_BITS)
}

/// `None` if the lock directory is that top itself, or this user may not read the top.
fn open_mount_top(path: &Path) -> io::Result<Option<Anchor>> {
    let Some(existing) = path.ancestors().find(|ancestor| ancestor.exists()) else { return Ok(None) };
    let real = existing.canonicalize()?;
    let mount = platform::mount_of(&real);
    let top = real.ancestors().take_while(|ancestor| platform::mount_of(ancestor) == mount).last();
    let top = top.unwrap_or(&real);
    let below_top: PathBuf =
        real.iter().skip(top.iter().count()).chain(path.iter().skip(existing.iter().count())).collect();
    if below_top.as_os_str().is_empty() {
        return Ok(None);
    }
    let salt = offset_of(xxh3_64(below_top.as_os_str().as_bytes()), 0);
    match File::open(top) {
        Err(cause) if cause.kind() == io::ErrorKind::PermissionDenied => Ok(None),
        opened => Ok(Some(Anchor { directory: Private::new(opened?)?, salt })),
    }
}
