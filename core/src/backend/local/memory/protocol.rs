//! Who gets a key.
//!
//! An attempt publishes a `Pending` slot, scans its key, and commits by one compare-and-swap. Of
//! two attempts, the one published later finds the other. If that one has committed, it counts as a
//! holder; if not, it is set back, so that its commit fails. Promotion does the same with `Bidding`.

use std::ops::ControlFlow::{Break, Continue};

use super::layout::{Fault, Record, SlotState};
use super::name::Name;
use super::slots::{Owners, SeenSlot, Slots};
use crate::backend::local::priority::{Priority, Side};
use crate::backend::local::verdict::{Promotion, Refusal, Verdict};

impl<O: Owners> Slots<'_, O> {
    /// `None` if a rival set the attempt back. Only a grant leaves a slot taken.
    pub fn enter(
        &self,
        record: &Record,
        priority: Option<Priority>,
    ) -> Result<Option<Verdict<SeenSlot>>, Fault> {
        self.layout.check_magic()?;
        let mut own = self.reserve(record)?;
        let refusal =
            self.publish(&mut own, SlotState::Pending).and_then(|()| self.refusal(own, record, priority));
        let held = match record.permits {
            0 => SlotState::Shared,
            1 => SlotState::Exclusive,
            _ => SlotState::Permit,
        };
        if matches!(refusal, Ok(None)) && self.change(&mut own, held) {
            return Ok(Some(Ok(own)));
        }
        // If it was set back, its refusal may be wrong: it may have counted both a holder and its successor.
        let was_undisturbed = self.vacate(own);
        if !was_undisturbed {
            self.free(own);
        }
        Ok(refusal?.filter(|_| was_undisturbed).map(Err))
    }

    fn refusal(
        &self,
        own: SeenSlot,
        record: &Record,
        priority: Option<Priority>,
    ) -> Result<Option<Refusal>, Fault> {
        let is_reader = record.permits == 0;
        let set_back = |state, other: &Record| {
            (state == SlotState::Pending && !(is_reader && other.permits == 0)).then_some(SlotState::Reserved)
        };
        let mut fellows = Vec::new();
        let ignored = is_reader.then_some(SlotState::Shared);
        let refusal = self.scan(&record.name, Some(own), ignored, set_back, |seen, other| {
            let in_the_way = match seen.control.state {
                SlotState::WaitingWriter => self.yields(priority, seen, Side::Writers),
                SlotState::WaitingReader => self.yields(priority, seen, Side::Readers),
                state if !state.holds() => None,
                _ if other.permits.max(1) != record.permits.max(1) => {
                    Some(Refusal::PermitsDiffer(other.permits.max(1).into()))
                }
                SlotState::Shared if is_reader => None,
                SlotState::Permit => {
                    fellows.push(seen);
                    None
                }
                _ => Some(Refusal::Taken),
            };
            Ok(match in_the_way {
                Some(refusal) if self.survives(seen)? => Break(refusal),
                _ => Continue(()),
            })
        })?;
        if refusal.is_some() || fellows.len() < record.permits.max(1).into() {
            return Ok(refusal);
        }
        // Only a semaphore that looks full is worth a question to the kernel about each holder.
        let (mut living, mut last_living) = (0, None);
        for fellow in fellows {
            let owner = Some(fellow.control.owner);
            if owner == last_living || self.survives(fellow)? {
                (living, last_living) = (living + 1, owner);
            }
        }
        Ok((living >= record.permits.into()).then_some(Refusal::Taken))
    }

    fn yields(&self, priority: Option<Priority>, waiter: SeenSlot, side: Side) -> Option<Refusal> {
        priority?.yields_to(self.layout.priority(waiter.slot(), side)).map(Refusal::Later)
    }

    /// Takes a slot that shows `priority` to others until it is freed.
    pub fn add_waiter(&self, record: &Record, priority: Priority) -> Result<SeenSlot, Fault> {
        let mut own = self.reserve(record)?;
        self.layout.write_priority(own.slot(), priority);
        let state =
            if priority.side == Side::Writers { SlotState::WaitingWriter } else { SlotState::WaitingReader };
        self.publish(&mut own, state).inspect_err(|_| _ = self.free(own))?;
        Ok(own)
    }

    /// `None` if a rival set the bid back. Whatever else happens, call [`Self::stop_promoting`] later.
    pub fn promote(&self, own: SeenSlot, name: &Name) -> Result<Option<Promotion>, Fault> {
        let Some(mut own) = self.reread(own) else { return Ok(Some(Promotion::Lost)) };
        if own.control.state == SlotState::Shared && !self.change(&mut own, SlotState::Bidding) {
            return Ok(None);
        }
        let set_back = |state, _: &Record| match state {
            SlotState::Pending => Some(SlotState::Reserved),
            SlotState::Bidding => Some(SlotState::Shared),
            _ => None,
        };
        let mut has_company = false;
        let other_promoter = self.scan(name, Some(own), None, set_back, |seen, _| {
            let state = seen.control.state;
            if state == SlotState::Promoting && self.survives(seen)? {
                return Ok(Break(()));
            }
            has_company = has_company || state.holds() && self.survives(seen)?;
            Ok(Continue(()))
        })?;
        let (state, promotion) = match (other_promoter, has_company) {
            (Some(()), _) => (SlotState::Shared, Promotion::OtherPromoter),
            (None, true) => (SlotState::Promoting, Promotion::OtherReaders),
            (None, false) => (SlotState::Exclusive, Promotion::Done),
        };
        Ok(self.change(&mut own, state).then_some(promotion))
    }

    pub fn stop_promoting(&self, own: SeenSlot) {
        if let Some(mut own) = self.reread(own)
            && matches!(own.control.state, SlotState::Bidding | SlotState::Promoting)
        {
            // If this fails, a rival has done it.
            self.change(&mut own, SlotState::Shared);
        }
    }

    pub fn demote(&self, own: SeenSlot) -> bool {
        self.change(
            &mut SeenSlot { control: own.control.with(SlotState::Exclusive), ..own },
            SlotState::Shared,
        )
    }

    /// The record of one living holder.
    pub fn holder(&self, name: &Name) -> Result<Option<Record>, Fault> {
        self.layout.check_magic()?;
        self.scan(
            name,
            None,
            None,
            |_, _| None,
            |seen, record| {
                Ok(if seen.control.state.holds() && self.survives(seen)? {
                    Break(*record)
                } else {
                    Continue(())
                })
            },
        )
    }
}
