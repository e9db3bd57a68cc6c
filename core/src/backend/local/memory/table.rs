//! This process's holds in the table, and what protects them without a system call for each.
//!
//! The first attempt begins a *period of use*: it sets one mark for the whole table, and closes the gate
//! if it can. The background thread then looks at the table every `TICK`:
//!
//! | it finds | it does |
//! |---|---|
//! | that version 1 wants to attach | makes the holds readable, and opens the gate |
//! | no hold | ends the period |
//! | that the table was deleted | gives each hold a mark of its own, and ends the period |
//!
//! So the users of a new table wait for at most a tick, and then only for the keys that are still held.

use std::cell::Cell;
use std::io;
use std::ops::Deref;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use slab::Slab;

use super::attachment::Attachment;
use super::gate;
use super::layout::Record;
use super::name::Name;
use super::slots::SeenSlot;
use crate::backend::local::directory::LockDirectory;
use crate::backend::local::marks::{Mark, Marks};
use crate::backend::local::priority::Priority;
use crate::backend::local::retry;
use crate::backend::local::verdict::Verdict;
use crate::clock::Instant;
use crate::runtime::{sleep_until, spawn};
use crate::sys::PerProcess;

const TICK: Duration = Duration::from_millis(100);
/// The subject of a period's mark: its process may hold any key.
const ANY_KEY: u64 = 1;
/// The subject of a mark that goes with each mark of a single key, so that one look rules them all out.
const SOME_KEY: u64 = 2;

pub struct Table {
    attachment: Attachment,
    marks: Arc<Marks>,
    usage: Mutex<Usage>,
    /// Nobody holds a key in an earlier table. That stays true while this one is in place.
    is_only_table: AtomicBool,
}

#[derive(Default)]
struct Usage {
    holds: Slab<TableHold>,
    /// The mark of the period of use, while there is one.
    period: Option<Mark>,
    /// False if no thread could be started. The period then ends with its last hold.
    is_watched: bool,
    is_gate_closed: bool,
    /// The latest name that was concealed, and its other form. A release needs that of its acquire again.
    latest_name: Cell<Option<(Name, Name)>>,
}

struct TableHold {
    slot: SeenSlot,
    /// With the name that version 1 knows.
    record: Record,
    marks: Option<[Mark; 2]>,
}

/// A hold's slot, and its index among the holds of this process.
#[derive(Clone, Copy)]
pub struct HeldSlot {
    pub slot: SeenSlot,
    index: usize,
}

impl Table {
    fn new(attachment: Attachment) -> io::Result<Arc<Self>> {
        let marks = attachment.directory.marks()?;
        Ok(Arc::new(Self { attachment, marks, usage: Mutex::default(), is_only_table: false.into() }))
    }

    /// `None` if a rival set the attempt back. A hold counts only if the table is found in place afterwards.
    pub fn enter(
        self: &Arc<Self>,
        record: &Record,
        priority: Option<Priority>,
    ) -> io::Result<Option<Verdict<HeldSlot>>> {
        let mut usage = self.usage.lock();
        if usage.period.is_none() {
            let mark = self.marks.add(ANY_KEY, self.shared.inode())?;
            usage.is_gate_closed = usage.is_gate_closed || gate::try_close(self)?;
            (usage.period, usage.is_watched) = (Some(mark), spawn(watch(Arc::downgrade(self))).is_ok());
        }
        let verdict = self.slots().enter(&usage.stored_form(record), priority);
        let add = |slot| HeldSlot {
            slot,
            index: usage.holds.insert(TableHold { slot, record: *record, marks: None }),
        };
        let verdict = verdict.map(|verdict| verdict.map(|verdict| verdict.map(add)));
        self.end_unwatched_period(&mut usage);
        Ok(verdict?)
    }

    /// For a waiter's slot, on which no exclusion depends.
    pub fn stored_form(&self, record: &Record) -> Record {
        self.usage.lock().stored_form(record)
    }

    /// Whether others would find the hold.
    pub fn is_visible(&self, held: HeldSlot) -> bool {
        let usage = self.usage.lock();
        usage.holds.get(held.index).is_some_and(|hold| self.slots().is_visible(held.slot, &hold.record))
    }

    /// Call it once for each hold. False if the slot was no longer its own, or others could not have found it.
    pub fn free(&self, held: HeldSlot) -> bool {
        let (mut usage, slots) = (self.usage.lock(), self.slots());
        let record = usage.holds.remove(held.index).record;
        let was_visible = slots.is_visible(held.slot, &usage.concealed(&record));
        let was_own = slots.free(held.slot);
        self.end_unwatched_period(&mut usage);
        drop(usage);
        self.wake_waiters(held.slot.bucket);
        was_visible && was_own
    }

    /// Whether somebody may still hold the key in a table that this one has replaced.
    pub fn is_held_in_other_table(&self, name: &Name, limit: Duration) -> io::Result<bool> {
        if self.is_only_table.load(Relaxed) {
            return Ok(false);
        }
        let is_held = is_held_in_other_table(&self.marks, Some(self.shared.inode()), name, limit)?;
        self.is_only_table.store(is_held.is_none(), Relaxed);
        Ok(is_held == Some(true))
    }

    /// False once it has ended the period.
    fn tick(&self) -> bool {
        let mut usage = self.usage.lock();
        if usage.is_gate_closed && gate::admit_version_1(self) {
            let slots = self.slots();
            for (_, hold) in usage.holds.iter().filter(|(_, hold)| slots.reread(hold.slot).is_some()) {
                slots.layout.rewrite_record(hold.slot.slot(), &hold.record);
            }
            self.open_gate(&mut usage);
        }
        if usage.holds.is_empty() {
            self.open_gate(&mut usage);
            usage.period = None;
        } else if self.is_in_place().unwrap_or(true) {
            usage.is_gate_closed = usage.is_gate_closed || gate::try_close(self).unwrap_or(false);
        } else if self.mark_each_hold(&mut usage).is_ok() {
            usage.period = None;
        }
        usage.period.is_some()
    }

    fn mark_each_hold(&self, usage: &mut Usage) -> io::Result<()> {
        let add = |subject| self.marks.add(subject, self.shared.inode());
        for (_, hold) in &mut usage.holds {
            hold.marks = Some([add(subject_of(&hold.record.name))?, add(SOME_KEY)?]);
        }
        Ok(())
    }

    fn end_unwatched_period(&self, usage: &mut Usage) {
        if !usage.is_watched && usage.holds.is_empty() {
            self.open_gate(usage);
            usage.period = None;
        }
    }

    fn open_gate(&self, usage: &mut Usage) {
        // Whatever a failure leaves locked only keeps version 1 waiting.
        if std::mem::take(&mut usage.is_gate_closed) {
            let _ = gate::open(self);
        }
    }
}

impl Deref for Table {
    type Target = Attachment;

    fn deref(&self) -> &Attachment {
        &self.attachment
    }
}

impl Usage {
    fn stored_form(&self, record: &Record) -> Record {
        let must_be_readable = self.period.is_some() && !self.is_gate_closed;
        if must_be_readable { *record } else { self.concealed(record) }
    }

    fn concealed(&self, record: &Record) -> Record {
        let known = self.latest_name.get().filter(|(readable, _)| *readable == record.name);
        let (readable, name) = known.unwrap_or_else(|| (record.name, record.name.concealed()));
        self.latest_name.set(Some((readable, name)));
        Record { name, ..*record }
    }
}

/// Holds the table weakly, so that it is closed as soon as its last user is done.
async fn watch(table: Weak<Table>) {
    loop {
        sleep_until(Instant::after(TICK)).await;
        if !table.upgrade().is_some_and(|table| table.tick()) {
            return;
        }
    }
}

/// Whether somebody may hold the key in a table other than the one with `own_inode`. `None` if no key
/// at all is held there. It waits up to `limit` for the users of such a table to mark their keys.
pub fn is_held_in_other_table(
    marks: &Marks,
    own_inode: Option<u64>,
    name: &Name,
    limit: Duration,
) -> io::Result<Option<bool>> {
    let have_periods_ended =
        || marks.is_marked(ANY_KEY, own_inode).map(|is_marked| (!is_marked).then_some(()));
    if retry::for_up_to(limit, have_periods_ended)?.is_none() {
        return Ok(Some(true));
    }
    marks.is_marked(SOME_KEY, own_inode)?.then(|| marks.is_marked(subject_of(name), own_inode)).transpose()
}

fn subject_of(name: &Name) -> u64 {
    name.concealed().hash
}

/// The table that this process uses in one directory. It is replaced when the file is.
pub struct CurrentTable {
    pub directory: Arc<LockDirectory>,
    table: PerProcess<Mutex<Option<Arc<Table>>>>,
}

impl CurrentTable {
    pub fn new(directory: Arc<LockDirectory>) -> Self {
        Self { directory, table: PerProcess::new() }
    }

    /// It may have been deleted since its last check.
    pub fn attach(&self) -> io::Result<Arc<Table>> {
        let mut current = self.table.get().lock();
        match &*current {
            Some(table) => Ok(table.clone()),
            None => Ok(current.insert(Table::new(Attachment::open(&self.directory)?)?).clone()),
        }
    }

    /// Holds keep the old table, and with it their keys, until they end.
    pub fn forget(&self) {
        self.table.get().lock().take();
    }

    /// Makes no table just to find it empty.
    pub fn attach_existing(&self) -> io::Result<Option<Arc<Table>>> {
        let mut current = self.table.get().lock();
        if !current.as_ref().map_or(Ok(false), |table| table.is_in_place())? {
            *current = Attachment::open_existing(&self.directory)?.map(Table::new).transpose()?;
        }
        Ok(current.clone())
    }
}
