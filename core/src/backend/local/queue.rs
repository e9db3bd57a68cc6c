//! The queue of writers, or of callers for a permit, that wait for one key.
//!
//! | position | has open | is woken by |
//! |---|---|---|
//! | first | | a release, and a close of the locked file |
//! | second | its wake file | a touch of that, and a close of the locked file |
//! | further back | its wake file | a touch of that, and a close of its predecessor's wake file |
//!
//! So a release or a death wakes a few processes however many wait. The queue never affects exclusion,
//! and everyone still attempts now and then.

use std::ffi::CStr;
use std::io;
use std::ops::Range;
use std::time::Duration;

use super::directory::lock_file_name;
use super::priority::{self, Priority};
use super::shared_file::SharedFile;
use super::watcher::{self, Watcher};
use crate::backend::{Busy, Mode};
use crate::clock::Instant;
use crate::directory::Directory;
use crate::sys::range_lock::{self, Access, byte};

/// A ticket is a read lock on one byte of the key's queue: the microsecond of arrival.
const QUEUE_LENGTH: u64 = 1 << 42;
const FIRST_QUEUE: u64 = 1 << 62;
const QUEUES: u64 = 1 << 19;
/// Tickets share wake files, which costs only a needless look.
const WAKE_FILES: u64 = 128;
/// How long a stopped process at the front can delay the others, whatever their retry interval.
const LONGEST_SLEEP: Duration = Duration::from_millis(1500);

/// The bytes of a file where one key's waiters have their tickets.
#[derive(Clone, Copy)]
pub struct Queue(u64);

impl Queue {
    /// Readers have none, since one release can admit them all.
    pub fn of(mode: Mode, key_hash: u64) -> Option<Self> {
        (mode != Mode::Shared).then_some(Self(FIRST_QUEUE + key_hash % QUEUES * QUEUE_LENGTH))
    }

    pub fn is_occupied(self, locked: &SharedFile) -> io::Result<bool> {
        Ok(any_ticket(self.0..self.0 + QUEUE_LENGTH, locked)?.is_some())
    }

    /// The highest ticket below `own`, by bisection.
    fn predecessor(self, own: u64, locked: &SharedFile) -> io::Result<Option<u64>> {
        let Some(mut best) = any_ticket(self.0..own, locked)? else { return Ok(None) };
        let mut end = own;
        while let Some(later) = any_ticket(best + 1..end, locked)? {
            let middle = later.midpoint(end) + 1;
            (best, end) = any_ticket(middle..end, locked)?.map_or((later, middle), |found| (found, end));
        }
        Ok(Some(best))
    }

    /// The waiter whose wake file `own` must watch. `None` for the first and the second.
    fn watched_by(self, own: u64, locked: &SharedFile) -> io::Result<Option<u64>> {
        let Some(ahead) = self.predecessor(own, locked)? else { return Ok(None) };
        Ok(self.is_behind_another(ahead, locked)?.then_some(ahead))
    }

    fn is_behind_another(self, ticket: u64, locked: &SharedFile) -> io::Result<bool> {
        Ok(any_ticket(self.0..ticket, locked)?.is_some())
    }
}

/// A foreign lock may begin before the range.
fn any_ticket(range: Range<u64>, locked: &SharedFile) -> io::Result<Option<u64>> {
    let found = range_lock::find(locked.file()?, range.clone())?;
    Ok(found.map(|ticket| ticket.start.max(range.start)))
}

/// One waiter in its queue. `locked` is always the file that the key's holders have open.
pub struct Ticket {
    number: Option<(Queue, u64)>,
    wake_file: Option<SharedFile>,
    watcher: Watcher,
    position: Position,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Position {
    Unknown,
    FarBack { predecessor: u64 },
    Second,
    First,
}

impl Ticket {
    /// With no queue it is first at once. Tickets have the order of the priorities. Otherwise the first
    /// writer could yield to a reader that yields to a writer asleep further back.
    pub fn take(
        queue: Option<Queue>,
        priority: Option<Priority>,
        directory: &Directory,
        locked: &SharedFile,
    ) -> io::Result<Self> {
        let arrival = priority.map_or_else(priority::now, |priority| priority.arrival);
        let number = queue.map(|queue| (queue, queue.0 + arrival % QUEUE_LENGTH));
        let mut wake_file = None;
        if let Some((queue, own)) = number {
            // Opened first, so that whoever sees the ticket can watch it.
            if queue.is_behind_another(own, locked)? {
                wake_file = open_wake_file(directory, own);
            }
            range_lock::try_lock(locked.file()?, byte(own), Access::Read)?;
        }
        Ok(Self { number, wake_file, watcher: Watcher::default(), position: Position::Unknown })
    }

    /// Call before each attempt. True if it is first: it then hears `touched`, and must ask for a wake-up.
    pub fn advance(
        &mut self,
        directory: &Directory,
        locked: &SharedFile,
        touched: &CStr,
    ) -> io::Result<bool> {
        // Those ahead may leave before a watch begins, so each is followed by another look.
        while self.position != Position::First {
            let Some((queue, own)) = self.number else { break };
            if !queue.is_behind_another(own, locked)? {
                break;
            }
            if !self.wake_file.as_ref().map_or(Ok(false), SharedFile::is_in_place)? {
                (self.wake_file, self.position) = (open_wake_file(directory, own), Position::Unknown);
            }
            // Whoever cannot make a wake file listens to every release instead.
            let Some(wake_file) = &self.wake_file else { break };
            if self.position == Position::Second || self.is_still_far_back(locked)? {
                return Ok(false);
            }
            self.position = Position::Second;
            if let Some(predecessor) = queue.watched_by(own, locked)?
                && self.watcher.watch(&directory.path_of(&wake_file_name(predecessor))?, &[wake_file.path()])
            {
                self.position = Position::FarBack { predecessor };
            } else {
                self.watcher.watch(locked.path(), &[wake_file.path()]);
            }
        }
        if self.position != Position::First {
            self.watcher.watch(locked.path(), &[locked.path(), touched]);
            // Closing the wake file tells the next that it is second now.
            (self.wake_file, self.position) = (None, Position::First);
        }
        Ok(self.position == Position::First)
    }

    /// Makes the next `advance` watch afresh.
    pub fn forget_watch(&mut self) {
        self.position = Position::Unknown;
    }

    pub fn busy(&self, retry_within: Option<Duration>) -> Busy {
        let busy = self.watcher.busy(retry_within);
        let at_most = |within: Option<Duration>| Some(within.unwrap_or(Duration::MAX).min(LONGEST_SLEEP));
        match self.position {
            // `wait` does the looking after a close.
            Position::FarBack { .. } => Busy { retry_within: at_most(retry_within), ..busy },
            Position::Second => Busy { retry_within: at_most(busy.retry_within), ..busy },
            Position::First | Position::Unknown => busy,
        }
    }

    /// True for a wake-up. One that was meant for another user of a wake file is passed over.
    pub async fn wait(&mut self, until: Instant, locked: &SharedFile) -> bool {
        if !matches!(self.position, Position::FarBack { .. }) {
            return self.watcher.wait(until).await;
        }
        loop {
            let next_look = self.watcher.next_look().map_or(until, |pause| until.min(Instant::after(pause)));
            let is_woken = self.watcher.wait(next_look).await;
            if (is_woken || next_look < until) && !self.is_still_far_back(locked).unwrap_or(false) {
                return true;
            }
            if until.has_passed() {
                return false;
            }
        }
    }

    /// Wakes the next in the queue, if this one was first. Of two that leave at once, the later sees that.
    pub fn leave(&mut self, directory: &Directory, locked: &SharedFile) -> io::Result<()> {
        let Some((queue, own)) = self.number.take() else { return Ok(()) };
        range_lock::unlock(locked.file()?, byte(own))?;
        let mut first = queue.0 + QUEUE_LENGTH;
        while let Some(earlier) = any_ticket(queue.0..first, locked)? {
            if earlier < own {
                return Ok(());
            }
            first = earlier;
        }
        if first < queue.0 + QUEUE_LENGTH {
            watcher::touch(&directory.path_of(&wake_file_name(first))?);
        }
        Ok(())
    }

    fn is_still_far_back(&self, locked: &SharedFile) -> io::Result<bool> {
        let (Some((queue, _)), Position::FarBack { predecessor }) = (self.number, self.position) else {
            return Ok(false);
        };
        Ok(any_ticket(byte(predecessor), locked)?.is_some()
            && queue.is_behind_another(predecessor, locked)?)
    }
}

fn open_wake_file(directory: &Directory, ticket: u64) -> Option<SharedFile> {
    SharedFile::open_or_create(directory, &wake_file_name(ticket), &|_| Ok(())).ok()
}

fn wake_file_name(ticket: u64) -> String {
    lock_file_name(&[0x80, (ticket % WAKE_FILES) as u8])
}
