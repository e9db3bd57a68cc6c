//! Linux: `flock` for whole files, and inotify for wake-ups.

use std::ffi::CStr;
use std::fs::File;
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::path::Path;

use fs2::FileExt;
use parking_lot::Mutex;
use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
use rustix::fs::{AtFlags, CWD, RawDir, SeekFrom, StatxFlags};

use crate::clock::Instant;
use crate::runtime::{Descriptor, ready, timeout};
use crate::sys::range_lock::Access;
use crate::sys::{PerProcess, Private};

/// Changes a lock that `file` already has, with no gap when it becomes weaker.
pub fn try_lock(file: &File, access: Access) -> io::Result<bool> {
    let locked = match access {
        Access::Read => FileExt::try_lock_shared(file),
        Access::Write => FileExt::try_lock_exclusive(file),
    };
    match locked {
        Err(cause) if cause.kind() == io::ErrorKind::WouldBlock => Ok(false),
        other => other.map(|()| true),
    }
}

pub fn unlock(file: &File) -> io::Result<()> {
    FileExt::unlock(file)
}

/// Equal for the paths of one mount. The device alone would not tell a bind mount from its surroundings.
pub fn mount_of(path: &Path) -> Option<impl PartialEq + use<>> {
    let status = rustix::fs::statx(CWD, path, AtFlags::empty(), StatxFlags::MNT_ID).ok()?;
    Some((status.stx_dev_major, status.stx_dev_minor, status.stx_mnt_id))
}

pub fn is_on_network(file: &File) -> io::Result<bool> {
    // NFS, Ceph, and the three drivers for SMB.
    let kinds = [0x6969, 0x00c3_6400, 0x517b, 0xff53_4d42, 0xfe53_4d42];
    Ok(kinds.contains(&(rustix::fs::fstatfs(file)?.f_type as u32)))
}

/// Visits names from `position` on, until `visit` is false. Returns where to go on, unless it met the end.
pub fn read_directory(directory: &File, position: u64, mut visit: impl FnMut(&CStr) -> bool) -> Option<u64> {
    rustix::fs::seek(directory, SeekFrom::Start(position)).ok()?;
    let mut buffer = [MaybeUninit::uninit(); 8192];
    let mut entries = RawDir::new(directory, &mut buffer);
    loop {
        let entry = entries.next()?.ok()?;
        if !visit(entry.file_name()) {
            return Some(entry.next_entry_cookie());
        }
    }
}

/// Kept for the next wait, since closing one that was just in use blocks for milliseconds.
static IDLE: PerProcess<Mutex<Vec<Descriptor>>> = PerProcess::new();

/// What a [`Watch`] has heard.
pub struct Wake {
    /// A watched file was closed, and not only touched.
    pub was_closed: bool,
}

/// Hears when files are touched, unlinked or closed, as they are by a process that dies.
pub struct Watch {
    queue: Descriptor,
    watched: Vec<i32>,
}

impl Watch {
    /// `None` if the user's inotify limits are used up.
    pub fn new(closed: &CStr, touched: &[&CStr]) -> Option<Self> {
        let idle = IDLE.get().lock().pop();
        let fresh = || {
            inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK)
                .ok()
                .and_then(|fd| Private::new(fd).ok())
                .map(Descriptor::new)
        };
        let mut this = Self { queue: idle.or_else(fresh)?, watched: Vec::new() };
        this.drain();
        let touched = touched.iter().map(|path| (*path, WatchFlags::ATTRIB | WatchFlags::MOVE_SELF));
        for (path, events) in touched.chain([(closed, WatchFlags::CLOSE)]) {
            let flags = events | WatchFlags::MASK_ADD | WatchFlags::DONT_FOLLOW;
            let added = inotify::add_watch(this.queue()?, path, flags).ok()?;
            this.watched.push(added);
        }
        Some(this)
    }

    pub async fn wait(&self, until: Instant) -> Option<Wake> {
        timeout(until, ready(self.queue.clone(), false)).await;
        self.drain()
    }

    fn queue(&self) -> Option<&OwnedFd> {
        self.queue.get().ok()
    }

    /// One read: whatever is left ends the next wait at once.
    pub fn drain(&self) -> Option<Wake> {
        let mut buffer = [MaybeUninit::uninit(); 2048];
        let mut reader = inotify::Reader::new(self.queue()?, &mut buffer);
        let mut seen = reader.next().ok()?.events();
        while !reader.is_buffer_empty() {
            seen |= reader.next().ok()?.events();
        }
        let closed = ReadFlags::CLOSE_WRITE | ReadFlags::CLOSE_NOWRITE | ReadFlags::QUEUE_OVERFLOW;
        Some(Wake { was_closed: seen.intersects(closed) })
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let Some(queue) = self.queue() else { return };
        for watched in &self.watched {
            let _ = inotify::remove_watch(queue, *watched);
        }
        IDLE.get().lock().push(self.queue.clone());
    }
}
