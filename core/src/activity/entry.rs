//! One caller's entry in the table, from its first attempt to the end of its wait or its hold.

use std::rc::Rc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::fence;

use super::slot::Subject;
use super::writer::Writer;
use crate::clock::Instant;

/// The entry of an acquire. Dropping it removes it. The default is in no table, and has no limit on waiters.
#[derive(Default)]
pub struct AcquireEntry {
    slot: HoldEntry,
    lock_id: u64,
    max_waiters: Option<u32>,
    admission: Admission,
}

#[derive(Default, Clone, Copy, PartialEq, Eq)]
enum Admission {
    #[default]
    Undecided,
    /// The limit was reached before the first attempt.
    NoRoom,
    Admitted,
    Shed,
}

impl AcquireEntry {
    pub(super) fn new(
        writer: Option<Rc<Writer>>,
        subject: &Subject,
        since: Instant,
        max_waiters: Option<u32>,
    ) -> Self {
        let lock_id = subject.lock_id;
        // Knowing it now spares the server a waiter that would queue only to leave.
        let has_no_room = max_waiters.is_some_and(|limit| {
            limit == 0
                || writer.as_ref().is_some_and(|writer| {
                    writer.hint(lock_id).load(Relaxed) != 0
                        && writer.has_waiters_before(lock_id, (u64::MAX, usize::MAX), limit)
                })
        });
        Self {
            slot: writer.and_then(|writer| HoldEntry::new(writer, subject, since)).unwrap_or_default(),
            lock_id,
            max_waiters,
            admission: if has_no_room { Admission::NoRoom } else { Admission::Undecided },
        }
    }

    /// False if a refused attempt is sure to be the last, so that it needs no place in a queue.
    pub fn may_wait(&self) -> bool {
        matches!(self.admission, Admission::Undecided | Admission::Admitted)
    }

    /// Call it after each refusal. False if too many wait already: the wait must end.
    pub fn wait(&mut self) -> bool {
        self.admission = match self.admission {
            Admission::Undecided if self.join_waiters() => Admission::Admitted,
            Admission::Admitted => Admission::Admitted,
            _ => Admission::Shed,
        };
        self.admission == Admission::Admitted
    }

    pub fn was_shed(&self) -> bool {
        self.admission == Admission::Shed
    }

    /// Turns it into a hold, which lasts as long as the returned value.
    pub fn hold(&mut self, since: Instant, token: &[u8]) -> HoldEntry {
        if let Some((writer, start)) = self.slot.own_slot() {
            writer.slot(start).set_holding(since, token);
        }
        std::mem::take(&mut self.slot)
    }

    /// Joins first and counts then, so that of two callers at once the later sees the earlier.
    fn join_waiters(&self) -> bool {
        let Some((writer, start)) = self.slot.own_slot() else { return true };
        let refused = Instant::now();
        writer.slot(start).set_waiting(refused);
        writer.hint(self.lock_id).store(1, Relaxed);
        fence(SeqCst);
        let place = (refused.as_nanos(), start);
        let is_admitted =
            self.max_waiters.is_none_or(|limit| !writer.has_waiters_before(self.lock_id, place, limit));
        if !is_admitted {
            // Leaving the server's queue takes a while, and it must not count meanwhile.
            writer.slot(start).clear();
        }
        is_admitted
    }
}

/// The entry of a hold: just its slot, which dropping it frees.
#[derive(Default)]
pub struct HoldEntry {
    writer: Option<Rc<Writer>>,
    start: u32,
    request: u32,
}

impl HoldEntry {
    fn new(writer: Rc<Writer>, subject: &Subject, since: Instant) -> Option<Self> {
        let start = writer.add(subject, since)? as u32;
        Some(Self { request: writer.request(), writer: Some(writer), start })
    }

    /// The writer and the start of the slot, unless a fork or the end of the request has taken it away.
    fn own_slot(&self) -> Option<(&Writer, usize)> {
        let writer = self.writer.as_deref()?;
        (writer.is_of_this_process() && writer.request() == self.request)
            .then_some((writer, self.start as usize))
    }
}

impl Drop for HoldEntry {
    fn drop(&mut self) {
        if let Some((writer, start)) = self.own_slot() {
            writer.remove(start);
        }
    }
}
