//! Sharing the table with version 1 of the format, which finds a short key only by its readable name.
//!
//! To attach, version 1 needs a write lock among `VERSION_1_OWNERS`. The *gate* is a read lock on all of
//! those bytes, so it can be closed only while no such process is attached, and then keeps them out.
//! A process may have concealed holds only while its gate is closed.
//!
//! A process of version 1 that meets a closed gate leaves a trace in the header, and retries for a second.
//! Each process that sees the trace makes its holds readable, and then opens its gate.

use std::io;
use std::sync::atomic::Ordering::SeqCst;

use super::attachment::{Attachment, VERSION_1_OWNERS};
use super::slots::Owners;
use crate::backend::local::priority::now;
use crate::sys::range_lock::{self, Access};

/// How long all gates stay open for a process of version 1 that is retrying.
const OPEN_MICROS: u64 = 1_000_000;

/// False if version 1 is attached or about to be.
pub fn try_close(table: &Attachment) -> io::Result<bool> {
    let slots = table.slots();
    // A time that is too far ahead is from another boot.
    if (1..=OPEN_MICROS).contains(&slots.layout.gate_open_until().load(SeqCst).saturating_sub(now())) {
        return Ok(false);
    }
    let is_closed = range_lock::try_lock(table.shared.file()?, VERSION_1_OWNERS, Access::Read)?;
    if !is_closed {
        slots.layout.set_opened_by_version_1(true);
    } else if slots.layout.was_opened_by_version_1() {
        slots.erase_unused_names();
        slots.layout.set_opened_by_version_1(false);
    }
    Ok(is_closed)
}

/// For a process whose gate is closed. True if it must open it, which no other may then close for a while.
pub fn admit_version_1(table: &Attachment) -> bool {
    let layout = table.slots().layout;
    let is_waiting = layout.was_opened_by_version_1();
    if is_waiting {
        layout.gate_open_until().store(now() + OPEN_MICROS, SeqCst);
    }
    is_waiting
}

/// Keeps the one byte that shows this attachment to be alive.
pub fn open(table: &Attachment) -> io::Result<()> {
    let (file, own) = (table.shared.file()?, VERSION_1_OWNERS.start + u64::from(table.own_id()));
    let rest = [VERSION_1_OWNERS.start..own, own + 1..VERSION_1_OWNERS.end];
    rest.into_iter().filter(|range| !range.is_empty()).try_for_each(|range| range_lock::unlock(file, range))
}
