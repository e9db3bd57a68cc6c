//! A wait for one key of the table.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use super::attachment::Attachment;
use super::layout::Record;
use super::slots::Entry;
use crate::backend::Busy;
use crate::backend::local::line::{Lane, Turn};
use crate::backend::local::place::{Place, Side};
use crate::backend::local::shared_file::SharedFile;
use crate::clock::Instant;

/// Watches its bucket's bell for releases, and the table itself for processes that end.
pub struct Waiter {
    table: Arc<Attachment>,
    bucket: usize,
    turn: Turn,
    bell: SharedFile,
    place: Option<(Place, Entry)>,
}

impl Waiter {
    pub fn new(
        table: &Arc<Attachment>,
        record: &Record,
        side: Option<Side>,
        lane: Option<Lane>,
    ) -> io::Result<Self> {
        let bucket = record.name.bucket();
        let bell = table.open_bell(bucket)?;
        let place = side.map(Place::new);
        let turn = Turn::take(lane, place, &table.shared)?;
        let mut this = Self { table: table.clone(), bucket, turn, bell, place: None };
        let queue = |place| table.slots().queue(record, place).map(|entry| (place, entry));
        this.place = place.map(queue).transpose()?;
        Ok(this)
    }

    pub fn table(&self) -> &Arc<Attachment> {
        &self.table
    }

    pub fn place(&self) -> Option<Place> {
        self.place.map(|(place, _)| place)
    }

    /// Call before each attempt. True if it is first in line.
    pub fn advance(&mut self) -> io::Result<bool> {
        if !self.bell.is_in_place()? {
            self.bell = self.table.open_bell(self.bucket)?;
            self.turn.forget_watch();
        }
        let is_first = self.turn.advance(&self.table.directory, &self.table.shared, self.bell.path())?;
        if is_first {
            self.table.slots().layout.ask_for_ring(self.bucket);
        }
        Ok(is_first)
    }

    pub fn busy(&self, retry_within: Option<Duration>) -> Busy {
        self.turn.busy(retry_within)
    }

    /// After a grant: whoever yielded to this place is now kept out by the hold, and its release rings.
    pub fn clear_place(&mut self) {
        if let Some((_, entry)) = self.place.take() {
            self.table.slots().free(entry);
        }
    }

    pub async fn wait(&mut self, until: Instant) -> bool {
        loop {
            if let Some((place, entry)) = &mut self.place
                && place.refresh()
            {
                self.table.slots().layout.write_place(entry.slot(), *place);
            }
            let is_woken = self.turn.wait(until.min(Instant::after(Place::REFRESH))).await;
            if is_woken || until.has_passed() {
                return is_woken;
            }
        }
    }
}

impl Drop for Waiter {
    fn drop(&mut self) {
        if self.place.is_some() {
            self.clear_place();
            self.table.ring_if_awaited(self.bucket);
        }
        // If this fails, the others go on at their retry interval.
        let _ = self.turn.leave(&self.table.directory, &self.table.shared);
    }
}
