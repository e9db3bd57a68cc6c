//! One thread's way to the table of one directory, kept between requests.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use super::counters::Tally;
use super::entry::AcquireEntry;
use super::slot::Subject;
use super::snapshot::Snapshot;
use super::writer::Writer;
use crate::clock::Instant;
use crate::directory::Directory;
use crate::error::Result;

/// How often a thread that takes locks looks whether the file is still there, or can now be made.
const RECHECK: Duration = Duration::from_secs(1);
const MAX_KEPT: usize = 4;

// The newest comes last.
thread_local!(static KEPT: RefCell<Vec<Rc<Publisher>>> = const { RefCell::new(Vec::new()) });

pub struct Publisher {
    path: Vec<u8>,
    /// A hash of the directory's name.
    pub machine: u64,
    directory: Directory,
    /// `None` before the first use, and while the table is unusable.
    writer: RefCell<Option<Rc<Writer>>>,
    next_check: Cell<Option<Instant>>,
}

impl Publisher {
    /// Does no I/O.
    pub fn of(path: &[u8]) -> Result<Rc<Self>> {
        KEPT.with_borrow_mut(|kept| {
            if let Some(known) = kept.iter().rfind(|known| known.path == path) {
                return Ok(known.clone());
            }
            let directory = Directory::new(path)?;
            let machine = xxhash_rust::xxh3::xxh3_64(directory.address().as_bytes());
            let this = Rc::new(Self {
                path: path.into(),
                machine,
                directory,
                writer: None.into(),
                next_check: None.into(),
            });
            kept.push(this.clone());
            kept.drain(..kept.len().saturating_sub(MAX_KEPT));
            Ok(this)
        })
    }

    pub fn path(&self) -> &[u8] {
        &self.path
    }

    /// Records a first attempt.
    pub fn enter(&self, subject: &Subject, now: Instant, max_waiters: Option<u32>) -> AcquireEntry {
        if self.next_check.get().is_none_or(|due| due <= now) || self.is_inherited() {
            self.check(now);
        }
        AcquireEntry::new(self.writer.borrow().clone(), subject, now, max_waiters)
    }

    pub fn count(&self, tally: &Tally) {
        if self.next_check.get().is_none() || self.is_inherited() {
            self.check(Instant::now());
        }
        if let Some(writer) = &*self.writer.borrow() {
            tally.add_to(writer.counters());
        }
    }

    /// Reads this user's table, or for root those of all users. It makes no file.
    pub fn snapshot(&self) -> Result<Snapshot> {
        Snapshot::take(&self.directory).map_err(|cause| self.directory.error(cause))
    }

    fn is_inherited(&self) -> bool {
        self.writer.borrow().as_ref().is_some_and(|writer| !writer.is_of_this_process())
    }

    /// Entries keep their old writer, and with it their place in a deleted file, until they end.
    #[cold]
    fn check(&self, now: Instant) {
        self.next_check.set(Some(now + RECHECK));
        let kept = self.writer.take().filter(|writer| writer.is_of_this_process() && writer.check());
        self.writer.replace(kept.or_else(|| Writer::open(&self.directory).ok().map(Rc::new)));
    }
}

/// Removes whatever entries this thread still has.
pub fn end_request() {
    KEPT.with_borrow(|kept| {
        for publisher in kept {
            if let Some(writer) =
                publisher.writer.borrow().as_ref().filter(|writer| writer.is_of_this_process())
            {
                writer.end_request();
            }
        }
    });
}
