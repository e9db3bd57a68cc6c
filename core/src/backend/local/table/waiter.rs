//! A wait for one key of the table.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use super::attachment::Attachment;
use super::layout::Record;
use super::slots::Entry;
use crate::backend::Busy;
use crate::backend::local::alarm::Alarm;
use crate::backend::local::place::{Place, Side};
use crate::backend::local::shared_file::SharedFile;
use crate::clock::Instant;

/// Watches its bucket's bell for releases, and the table itself for processes that end.
pub struct Waiter {
    table: Arc<Attachment>,
    bucket: usize,
    alarm: Alarm,
    bell: SharedFile,
    place: Option<(Place, Entry)>,
}

impl Waiter {
    pub fn new(table: &Arc<Attachment>, record: &Record, side: Option<Side>) -> io::Result<Self> {
        let bucket = record.name.bucket();
        let bell = table.open_bell(bucket)?;
        let alarm = Alarm::new(table.shared.path(), Some(bell.path()));
        let queue = |place| table.slots().queue(record, place).map(|entry| (place, entry));
        let place = side.map(Place::new).map(queue).transpose()?;
        Ok(Self { table: table.clone(), bucket, alarm, bell, place })
    }

    pub fn table(&self) -> &Arc<Attachment> {
        &self.table
    }

    pub fn place(&self) -> Option<Place> {
        self.place.map(|(place, _)| place)
    }

    /// Call before each attempt.
    pub fn ask_for_ring(&mut self) -> io::Result<()> {
        if !self.bell.is_in_place()? {
            self.bell = self.table.open_bell(self.bucket)?;
            self.alarm = Alarm::new(self.table.shared.path(), Some(self.bell.path()));
        }
        self.table.slots().layout.ask_for_ring(self.bucket);
        Ok(())
    }

    pub fn busy(&self, retry_within: Option<Duration>) -> Busy {
        self.alarm.busy(retry_within)
    }

    /// After a grant: whoever yielded to this place is now kept out by the hold, and its release rings.
    pub fn leave_quietly(&mut self) {
        if let Some((_, entry)) = self.place.take() {
            self.table.slots().free(entry);
        }
    }

    pub fn wait(&mut self, until: Instant) -> bool {
        if let Some((place, entry)) = &mut self.place
            && place.refresh()
        {
            self.table.slots().layout.write_place(entry.slot(), *place);
        }
        self.alarm.wait(until)
    }
}

impl Drop for Waiter {
    fn drop(&mut self) {
        if let Some((_, entry)) = self.place {
            self.table.slots().free(entry);
            self.table.ring_if_awaited(self.bucket);
        }
    }
}
