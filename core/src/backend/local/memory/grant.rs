//! A slot that holds its key.

use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::attachment::RECHECK;
use super::layout::Record;
use super::queue::Waiter;
use super::table::{HeldSlot, Table};
use crate::backend::local::retry;
use crate::backend::local::verdict::Promotion;
use crate::backend::{Answer, Attempt, Claim, Contender, Grant, Request};
use crate::clock::{Deadline, Instant};
use crate::error::Result;
use crate::runtime::Eventual;

pub struct MemoryGrant {
    table: Arc<Table>,
    held: HeldSlot,
    record: Record,
    granted: Instant,
    /// After the release the slot may look the same again, for another hold of this process.
    released: AtomicBool,
}

/// A hold shorter than this was too short for its work to have deleted the table.
const SHORT_HOLD: Duration = Duration::from_micros(10);

impl MemoryGrant {
    pub fn new(table: Arc<Table>, held: HeldSlot, record: Record, granted: Instant) -> Self {
        Self { table, held, record, granted, released: false.into() }
    }

    fn confirm(&self) -> Result<bool> {
        self.is_held().map_err(|cause| self.table.error(cause))
    }

    fn is_held(&self) -> io::Result<bool> {
        let slots = self.table.slots();
        Ok(!self.released.load(Relaxed)
            && self.table.is_in_place()?
            && slots.reread(self.held.slot).is_some_and(|own| own.control.state.holds())
            && self.table.is_visible(self.held))
    }

    /// False if the slot was no longer this hold's, or others could not have found it.
    fn free(&self) -> bool {
        !self.released.swap(true, Relaxed) && self.table.free(self.held)
    }
}

impl Grant for MemoryGrant {
    fn verify<'a>(&'a self, _: &'a Claim) -> Answer<'a, bool> {
        Eventual::now(self.confirm())
    }

    fn release<'a>(&'a self, _: &'a Claim, _: Deadline) -> Answer<'a, bool> {
        let now = Instant::now();
        let was_held = self.free();
        // `RECHECK` alone rules out a second holder. The fresher check also reports the deletion.
        let age = if now.since(self.granted) < SHORT_HOLD { RECHECK } else { SHORT_HOLD };
        let was_in_place = self.table.was_in_place(now, age).map_err(|cause| self.table.error(cause));
        Eventual::now(was_in_place.map(|was_in_place| was_in_place && was_held))
    }

    fn fence<'a>(&'a self, _: &'a Claim) -> Answer<'a, Option<u64>> {
        let fence = self.table.slots().layout.issue_fence(self.held.slot.bucket);
        // Checked afterwards, so every later holder draws its number later.
        let fence = fence.map_err(|fault| self.table.error(fault));
        Eventual::now(self.confirm().and_then(|is_held| is_held.then_some(fence).transpose()))
    }

    fn promoter(&self) -> Result<Box<dyn Contender<()> + '_>> {
        Ok(Box::new(Promoter { grant: self, waiter: None }))
    }

    fn demote<'a>(&'a self, _: &'a Claim) -> Answer<'a, bool> {
        let demoted = self.confirm().map(|is_held| is_held && self.table.slots().demote(self.held.slot));
        self.table.wake_waiters(self.held.slot.bucket);
        Eventual::now(demoted)
    }
}

impl Drop for MemoryGrant {
    fn drop(&mut self) {
        self.free();
    }
}

struct Promoter<'a> {
    grant: &'a MemoryGrant,
    waiter: Option<Waiter>,
}

impl Promoter<'_> {
    fn promote(&mut self, request: &Request) -> io::Result<Promotion> {
        let MemoryGrant { table, held, record, .. } = self.grant;
        if !self.grant.is_held()? {
            return Ok(Promotion::Lost);
        }
        if let Some(waiter) = &mut self.waiter {
            waiter.advance()?;
        }
        let promotion = retry::for_up_to(retry::STALL, || table.slots().promote(held.slot, &record.name))?;
        match promotion.unwrap_or(Promotion::OtherPromoter) {
            Promotion::OtherReaders if request.will_wait && self.waiter.is_none() => {
                self.waiter = Some(Waiter::new(table, record, None, None)?);
                self.promote(request)
            }
            Promotion::Done if !self.grant.is_held()? => Ok(Promotion::Lost),
            other => Ok(other),
        }
    }
}

impl Contender<()> for Promoter<'_> {
    fn attempt<'a>(&'a mut self, request: &'a Request) -> Answer<'a, Attempt<()>> {
        let promotion = self.promote(request).map_err(|cause| self.grant.table.error(cause));
        let busy = self.waiter.as_ref().map(|waiter| waiter.busy(None)).unwrap_or_default();
        Eventual::now(promotion.and_then(|promotion| promotion.into_attempt(&request.claim.key, busy)))
    }

    fn wait(&mut self, until: Instant) -> Answer<'_, bool> {
        Eventual::later(async move {
            let Some(waiter) = &mut self.waiter else { return Ok(true) };
            Ok(waiter.wait(until).await)
        })
    }
}

impl Drop for Promoter<'_> {
    fn drop(&mut self) {
        let MemoryGrant { table, held, released, .. } = self.grant;
        if !released.load(Relaxed) {
            table.slots().stop_promoting(held.slot);
            table.wake_waiters(held.slot.bucket);
        }
    }
}
