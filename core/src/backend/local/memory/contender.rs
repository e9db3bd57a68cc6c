//! Attempts at a key of the table.

use std::io;
use std::sync::Arc;

use super::attachment::RECHECK;
use super::grant::MemoryGrant;
use super::layout::Record;
use super::name::Name;
use super::queue::Waiter;
use super::table::{CurrentTable, HeldSlot, Table};
use crate::backend::local::priority::{Priority, Side};
use crate::backend::local::queue::Queue;
use crate::backend::local::retry;
use crate::backend::local::verdict::{Refusal, Verdict};
use crate::backend::{Answer, Attempt, Busy, Contender, Grant, Mode, Request, permits_differ};
use crate::clock::Instant;
use crate::error::Result;
use crate::runtime::Eventual;
use crate::sys::Process;

type Outcome = Attempt<Box<dyn Grant>>;

pub struct MemoryContender {
    current: Arc<CurrentTable>,
    waiter: Option<Box<Waiter>>,
}

impl MemoryContender {
    pub fn new(current: Arc<CurrentTable>) -> Self {
        Self { current, waiter: None }
    }

    /// `None` asks for another try at once.
    fn try_once(&mut self, request: &Request, record: &Record) -> Result<Option<Outcome>> {
        let claim = request.claim;
        let table = match &self.waiter {
            Some(waiter) => waiter.table().clone(),
            None => self.current.attach().map_err(|cause| self.current.directory.error(cause))?,
        };
        let Some(verdict) = self.enter(&table, request, record).map_err(|cause| table.error(cause))? else {
            self.waiter = None;
            self.current.forget();
            return Ok(None);
        };
        match (verdict, &mut self.waiter) {
            (Ok((held, granted)), waiter) => {
                if let Some(waiter) = waiter {
                    waiter.clear_priority();
                }
                Ok(Some(Attempt::Granted(Box::new(MemoryGrant::new(table, held, *record, granted)))))
            }
            (Err(Refusal::PermitsDiffer(in_use)), _) => Err(permits_differ(&claim.key, claim.mode, in_use)),
            (Err(refusal), Some(waiter)) => Ok(Some(Attempt::Busy(waiter.busy(refusal.retry_within())))),
            (Err(_), None) if !request.will_wait => Ok(Some(Attempt::Busy(Busy::default()))),
            // A release before the watch began woke nobody, so look once more.
            (Err(_), None) => {
                self.join(&table, claim.mode, record).map_err(|cause| self.current.directory.error(cause))?;
                Ok(None)
            }
        }
    }

    fn join(&mut self, table: &Arc<Table>, mode: Mode, record: &Record) -> io::Result<()> {
        let waiter = Waiter::new(table, record, Side::of(mode), Queue::of(mode, record.name.hash))?;
        self.waiter = Some(Box::new(waiter));
        Ok(())
    }

    /// `None` if the table is no longer in place.
    fn enter(
        &mut self,
        table: &Arc<Table>,
        request: &Request,
        record: &Record,
    ) -> io::Result<Option<Verdict<(HeldSlot, Instant)>>> {
        let mode = request.claim.mode;
        // Whoever has just woken a waiter goes behind it, rather than take the key back at once.
        let gives_way =
            table.has_just_woken(record.name.bucket()) && request.will_wait && self.waiter.is_none();
        let defers = gives_way
            && Queue::of(mode, record.name.hash)
                .map_or(Ok(false), |queue| queue.is_occupied(&table.shared))?;
        if defers {
            self.join(table, mode, record)?;
        }
        let is_first = self.waiter.as_mut().map_or(Ok(false), |waiter| waiter.advance())?;
        if defers && !is_first {
            return Ok(table.is_in_place()?.then_some(Err(Refusal::Taken)));
        }
        if table.is_held_in_other_table(&record.name, retry::limit(request))? {
            return Ok(table.is_in_place()?.then_some(Err(Refusal::HELD_IN_DELETED_FILE)));
        }
        let kept = self.waiter.as_ref().and_then(|waiter| waiter.priority());
        let priority = Priority::of_attempt(mode, kept, gives_way);
        let held = match retry::for_up_to(retry::limit(request), || table.enter(record, priority)) {
            Ok(Some(Ok(held))) => held,
            _ if !table.is_in_place()? => return Ok(None),
            Ok(Some(Err(refusal))) => return Ok(Some(Err(refusal))),
            Ok(None) => return Ok(Some(Err(Refusal::CROWDED))),
            Err(cause) => return Err(cause),
        };
        // After the commit, so that no pause of this process can come between check and grant.
        let now = Instant::now();
        let is_in_place = table.was_in_place(now, RECHECK);
        if !matches!(is_in_place, Ok(true)) {
            table.free(held);
        }
        Ok(is_in_place?.then_some(Ok((held, now))))
    }
}

impl Contender<Box<dyn Grant>> for MemoryContender {
    fn attempt<'a>(&'a mut self, request: &'a Request) -> Answer<'a, Outcome> {
        let permits = match request.claim.mode {
            Mode::Shared => 0,
            Mode::Exclusive => 1,
            Mode::Permit(count) => count as u16,
        };
        let record = Record { name: Name::of(&request.claim.key), permits, pid: Process::current().id() };
        let outcome = retry::for_up_to(retry::STALL, || self.try_once(request, &record)).transpose();
        Eventual::now(outcome.unwrap_or_else(|| Err(self.current.directory.error(retry::unstable()))))
    }

    fn wait(&mut self, until: Instant) -> Answer<'_, bool> {
        Eventual::later(async move {
            let Some(waiter) = &mut self.waiter else { return Ok(true) };
            Ok(waiter.wait(until).await)
        })
    }
}
