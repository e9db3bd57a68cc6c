//! A wait for one key of the table.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use super::layout::Record;
use super::slots::SeenSlot;
use super::table::Table;
use crate::backend::Busy;
use crate::backend::local::priority::{Priority, Side};
use crate::backend::local::queue::{Queue, Ticket};
use crate::backend::local::shared_file::SharedFile;
use crate::clock::Instant;

/// Watches its bucket's wake file for releases, and the table itself for processes that end.
pub struct Waiter {
    table: Arc<Table>,
    bucket: usize,
    ticket: Ticket,
    wake_file: SharedFile,
    priority: Option<(Priority, SeenSlot)>,
}

impl Waiter {
    pub fn new(
        table: &Arc<Table>,
        record: &Record,
        side: Option<Side>,
        queue: Option<Queue>,
    ) -> io::Result<Self> {
        let bucket = record.name.bucket();
        let wake_file = table.open_wake_file(bucket)?;
        let priority = side.map(Priority::new);
        let ticket = Ticket::take(queue, priority, &table.directory, &table.shared)?;
        let mut this = Self { table: table.clone(), bucket, ticket, wake_file, priority: None };
        let add = |priority| {
            table.slots().add_waiter(&table.stored_form(record), priority).map(|slot| (priority, slot))
        };
        this.priority = priority.map(add).transpose()?;
        Ok(this)
    }

    pub fn table(&self) -> &Arc<Table> {
        &self.table
    }

    pub fn priority(&self) -> Option<Priority> {
        self.priority.map(|(priority, _)| priority)
    }

    /// Call before each attempt. True if it is first in the queue.
    pub fn advance(&mut self) -> io::Result<bool> {
        if !self.wake_file.is_in_place()? {
            self.wake_file = self.table.open_wake_file(self.bucket)?;
            self.ticket.forget_watch();
        }
        let is_first =
            self.ticket.advance(&self.table.directory, &self.table.shared, self.wake_file.path())?;
        if is_first {
            self.table.slots().layout.ask_for_wake_up(self.bucket);
        }
        Ok(is_first)
    }

    pub fn busy(&self, retry_within: Option<Duration>) -> Busy {
        self.ticket.busy(retry_within)
    }

    /// After a grant: whoever yielded to this priority is now kept out by the hold, and its release wakes them.
    pub fn clear_priority(&mut self) {
        if let Some((_, slot)) = self.priority.take() {
            self.table.slots().free(slot);
        }
    }

    pub async fn wait(&mut self, until: Instant) -> bool {
        loop {
            if let Some((priority, slot)) = &mut self.priority
                && priority.refresh()
            {
                self.table.slots().layout.write_priority(slot.slot(), *priority);
            }
            let is_woken =
                self.ticket.wait(until.min(Instant::after(Priority::REFRESH)), &self.table.shared).await;
            if is_woken || until.has_passed() {
                return is_woken;
            }
        }
    }
}

impl Drop for Waiter {
    fn drop(&mut self) {
        if self.priority.is_some() {
            self.clear_priority();
            self.table.wake_waiters(self.bucket);
        }
        // If this fails, the others go on at their retry interval.
        let _ = self.ticket.leave(&self.table.directory, &self.table.shared);
    }
}
