//! Who gets a key.
//!
//! A claim is published as `Pending`, then scans its key, then commits by one compare-and-swap. Of
//! two claims, the one published later finds the other. If that one has committed, it counts as a
//! holder; if not, it is set back, so that its commit fails. Promotion does the same with `Bidding`.

use std::ops::ControlFlow::{Break, Continue};

use super::layout::{Fault, Record, State};
use super::name::Name;
use super::slots::{Entry, Owners, Slots};
use crate::backend::local::priority::{Priority, Side};
use crate::backend::local::verdict::{Promotion, Refusal, Verdict};

impl<O: Owners> Slots<'_, O> {
    /// `None` if a rival set the claim back. Only a grant leaves a slot taken.
    pub fn enter(
        &self,
        record: &Record,
        priority: Option<Priority>,
    ) -> Result<Option<Verdict<Entry>>, Fault> {
        self.layout.check_magic()?;
        let mut own = self.reserve(record)?;
        let refusal =
            self.publish(&mut own, State::Pending).and_then(|()| self.refusal(own, record, priority));
        let held = match record.permits {
            0 => State::Shared,
            1 => State::Exclusive,
            _ => State::Permit,
        };
        if matches!(refusal, Ok(None)) && self.change(&mut own, held) {
            return Ok(Some(Ok(own)));
        }
        // Set back, it may have counted a holder and also the one that followed it.
        let was_undisturbed = self.change(&mut own, State::Free);
        if !was_undisturbed {
            self.free(own);
        }
        Ok(refusal?.filter(|_| was_undisturbed).map(Err))
    }

    fn refusal(
        &self,
        own: Entry,
        record: &Record,
        priority: Option<Priority>,
    ) -> Result<Option<Refusal>, Fault> {
        let is_reader = record.permits == 0;
        let set_back = |state, other: &Record| {
            (state == State::Pending && !(is_reader && other.permits == 0)).then_some(State::Reserved)
        };
        let mut fellows = Vec::new();
        let ignored = is_reader.then_some(State::Shared);
        let refusal = self.scan(&record.name, Some(own), ignored, set_back, |entry, other| {
            let in_the_way = match entry.control.state {
                State::WaitingWriter => self.yields(priority, entry, Side::Writers),
                State::WaitingReader => self.yields(priority, entry, Side::Readers),
                state if !state.holds() => None,
                _ if other.permits.max(1) != record.permits.max(1) => {
                    Some(Refusal::PermitsDiffer(other.permits.max(1).into()))
                }
                State::Shared if is_reader => None,
                State::Permit => {
                    fellows.push(entry);
                    None
                }
                _ => Some(Refusal::Taken),
            };
            Ok(match in_the_way {
                Some(refusal) if self.survives(entry)? => Break(refusal),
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

    fn yields(&self, priority: Option<Priority>, waiter: Entry, side: Side) -> Option<Refusal> {
        priority?.yields_to(self.layout.priority(waiter.slot(), side)).map(Refusal::Later)
    }

    /// Takes a slot that shows `priority` to others until it is freed.
    pub fn add_waiter(&self, record: &Record, priority: Priority) -> Result<Entry, Fault> {
        let mut own = self.reserve(record)?;
        self.layout.write_priority(own.slot(), priority);
        let state = if priority.side == Side::Writers { State::WaitingWriter } else { State::WaitingReader };
        self.publish(&mut own, state).inspect_err(|_| _ = self.free(own))?;
        Ok(own)
    }

    /// `None` if a rival set the bid back. Whatever else happens, call [`Self::stop_promoting`] later.
    pub fn promote(&self, own: Entry, name: &Name) -> Result<Option<Promotion>, Fault> {
        let Some(mut own) = self.reread(own) else { return Ok(Some(Promotion::Lost)) };
        if own.control.state == State::Shared && !self.change(&mut own, State::Bidding) {
            return Ok(None);
        }
        let set_back = |state, _: &Record| match state {
            State::Pending => Some(State::Reserved),
            State::Bidding => Some(State::Shared),
            _ => None,
        };
        let mut has_company = false;
        let other_promoter = self.scan(name, Some(own), None, set_back, |entry, _| {
            let state = entry.control.state;
            if state == State::Promoting && self.survives(entry)? {
                return Ok(Break(()));
            }
            has_company = has_company || state.holds() && self.survives(entry)?;
            Ok(Continue(()))
        })?;
        let (state, promotion) = match (other_promoter, has_company) {
            (Some(()), _) => (State::Shared, Promotion::OtherPromoter),
            (None, true) => (State::Promoting, Promotion::OtherReaders),
            (None, false) => (State::Exclusive, Promotion::Done),
        };
        Ok(self.change(&mut own, state).then_some(promotion))
    }

    pub fn stop_promoting(&self, own: Entry) {
        if let Some(mut own) = self.reread(own)
            && matches!(own.control.state, State::Bidding | State::Promoting)
        {
            // If this fails, a rival has done it.
            self.change(&mut own, State::Shared);
        }
    }

    pub fn demote(&self, own: Entry) -> bool {
        self.change(&mut Entry { control: own.control.with(State::Exclusive), ..own }, State::Shared)
    }

    /// The record of one living holder.
    pub fn holder(&self, name: &Name) -> Result<Option<Record>, Fault> {
        self.layout.check_magic()?;
        self.scan(
            name,
            None,
            None,
            |_, _| None,
            |entry, record| {
                Ok(if entry.control.state.holds() && self.survives(entry)? {
                    Break(*record)
                } else {
                    Continue(())
                })
            },
        )
    }
}
