//! The owner of a key: at most one hold, counted.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use super::hold::Hold;
use super::options::Policy;
use super::retrying::call;
use super::waiting::Waiting;
use super::watch::Watch;
use super::{Event, EventKind, Host, Options, Server, registry, stats};
use crate::activity;
use crate::backend::{Backend, Feature, Holder, Kind, Mode};
use crate::clock::{Instant, Lease};
use crate::error::{Error, Result};
use crate::key::Key;
use crate::net::Repeat;
use crate::runtime::Signal;
use crate::sys::Process;
use crate::token::Token;

/// Call [`Lock::abandon`] before dropping one: a release needs a host to warn through.
pub struct Lock {
    pub(super) server: Arc<Server>,
    pub(super) key: Key,
    pub(super) policy: Rc<Policy>,
    /// Stands for the key and its server in the activity table.
    pub(super) id: u64,
    held: RefCell<Option<Rc<Held>>>,
    /// Raised when a hold ends, for the fibers that wait for the object.
    pub(super) freed: OnceCell<Box<Signal>>,
    /// Why the latest hold was lost, if more is known than that it was.
    pub(super) loss_cause: RefCell<Option<Box<str>>>,
    pub(super) waited: Cell<Duration>,
    pub(super) attempts: Cell<u32>,
    /// `maxWaiters` ended the latest wait, and `ran_out` has yet to report it.
    pub(super) was_shed: Cell<bool>,
}

/// The owner's side of a hold.
pub(super) struct Held {
    pub hold: Arc<Hold>,
    pub count: Cell<u32>,
    pub fiber: u64,
    pub fence: Cell<Option<u64>>,
    /// Attached by token: neither renewed nor released unasked.
    pub attached: Cell<bool>,
    /// Its place among all the holds that this thread has begun.
    pub sequence: u64,
    /// Taken when the hold ends, or when its owner has been told of the loss.
    pub watch: RefCell<Option<Watch>>,
    process: Process,
    registry_slot: usize,
    renewal_slot: Cell<Option<u32>>,
    note_slot: Cell<Option<u32>>,
    loss_reported: Cell<bool>,
    renewal_failure_reported: Cell<bool>,
    /// Made on demand where the backend stores no token.
    shown_token: OnceCell<Box<Token>>,
    /// Taken when the hold ends or is reported lost.
    listing: Cell<activity::Listed>,
}

impl Held {
    pub fn is_of_this_process(&self) -> bool {
        self.process.is_current()
    }

    /// Its calls then find it lost, with no event for that.
    pub fn mark_lost(&self) {
        self.loss_reported.set(true);
    }

    pub fn lose(&self) {
        self.hold.lose();
        self.watch.borrow().as_ref().inspect(|watch| watch.interrupt_now());
    }

    pub fn was_lost(&self) -> bool {
        self.loss_reported.get()
    }
}

impl Drop for Held {
    /// A forked child must not even drop its parent's grant, whichever reference goes last.
    fn drop(&mut self) {
        if !self.is_of_this_process() {
            std::mem::forget((self.hold.clone(), self.watch.take()));
        }
    }
}

impl Lock {
    pub fn new(server: Arc<Server>, key: Key, options: &Options) -> Result<Rc<Self>> {
        let policy = Policy::shared(options, &*server.backend)?;
        Ok(Rc::new(Self {
            id: activity::lock_id(server.id, key.name()),
            server,
            key,
            policy,
            held: RefCell::new(None),
            freed: OnceCell::new(),
            loss_cause: RefCell::default(),
            waited: Cell::default(),
            attempts: Cell::default(),
            was_shed: Cell::default(),
        }))
    }

    pub fn key(&self) -> &Key {
        &self.key
    }

    pub fn kind(&self) -> Kind {
        self.server.backend.kind()
    }

    /// Holds no secret.
    pub fn address(&self) -> &str {
        self.server.backend.address()
    }

    /// `None` on a backend without leases.
    pub fn ttl(&self) -> Option<Lease> {
        self.policy.has_lease().then_some(self.policy.lease)
    }

    pub fn renews(&self) -> bool {
        self.policy.has_lease() && self.policy.renew
    }

    pub fn waited(&self) -> Duration {
        self.waited.get()
    }

    pub fn attempts(&self) -> u32 {
        self.attempts.get()
    }

    pub fn hold_count(&self) -> u32 {
        self.held().map_or(0, |held| held.count.get())
    }

    pub fn mode(&self) -> Option<Mode> {
        self.held().map(|held| held.hold.mode())
    }

    pub fn token(&self) -> Option<Token> {
        let held = self.held()?;
        let token = held.hold.token();
        Some(
            if token.as_bytes().is_empty() {
                &**held.shown_token.get_or_init(|| Token::generate().into())
            } else {
                token
            }
            .clone(),
        )
    }

    /// Zero if not held or lost, `None` if held with no lease. Does no I/O.
    pub fn remaining(&self) -> Option<Duration> {
        match self.held().and_then(|held| held.hold.certain_until()) {
            None => Some(Duration::ZERO),
            Some(until) => (self.policy.has_lease() && until != Instant::NEVER).then(|| until.left()),
        }
    }

    pub fn is_locked(&self) -> Result<bool> {
        Ok(self.stored_holder()?.is_some())
    }

    pub(super) fn stored_holder(&self) -> Result<Option<Holder>> {
        call(self.backend(), Repeat::Allowed, || self.backend().holder(&self.key))
    }

    pub(super) fn backend(&self) -> &dyn Backend {
        &*self.server.backend
    }

    /// Fails unless the hold is certain. Does no I/O.
    pub fn assert_held(&self, host: &dyn Host) -> Result<()> {
        self.held().ok_or_else(|| self.not_held())?;
        if self.if_certain(host, |_| Ok(true))? { Ok(()) } else { Err(self.lost()) }
    }

    pub fn is_held(&self, host: &dyn Host) -> Result<bool> {
        self.if_certain(host, |hold| hold.verify(self.backend()))
    }

    pub fn extend(&self, host: &dyn Host, ttl: Option<f64>) -> Result<bool> {
        let lease = self.policy.lease_or_default(ttl)?;
        self.if_certain(host, |hold| {
            let extended = hold.extend(self.backend(), lease, true);
            self.reschedule(hold);
            extended
        })
    }

    pub fn fence(&self, host: &dyn Host) -> Result<u64> {
        self.kind().require(Feature::Fence, "fence()")?;
        let held = self.held().ok_or_else(|| self.not_held())?;
        if held.hold.mode() != Mode::Exclusive {
            return Err(Error::Unsupported(format!(
                "lock {} has no fencing token: only an exclusive hold has one",
                self.key
            )));
        }
        let certain = self.if_certain(host, |hold| {
            if held.fence.get().is_none() {
                let claim = hold.claim();
                held.fence.set(call(self.backend(), Repeat::Allowed, || hold.grant.fence(&claim))?);
            }
            Ok(held.fence.get().is_some())
        })?;
        held.fence.get().filter(|_| certain).ok_or_else(|| self.lost())
    }

    pub fn unlock(&self, host: &dyn Host) -> Result<bool> {
        match self.held() {
            None => Ok(false),
            Some(held) if held.count.get() > 1 => {
                held.count.set(held.count.get() - 1);
                self.if_certain(host, |_| Ok(true))
            }
            Some(held) => self.release(host, &held),
        }
    }

    /// The object or its request has ended: releases whatever the count, and never fails.
    pub fn abandon(&self, host: &dyn Host) {
        match self.held() {
            None => (),
            Some(held) if held.attached.get() => drop(self.give_up(&held)),
            Some(held) => self.warn_if_unreleased(host, self.release(host, &held)),
        }
    }

    /// The caller will never learn of the entry that was just made, so `minHold` does not apply to it.
    pub(super) fn disown_entry(&self) {
        if let Some(held) = self.held().filter(|held| held.count.get() == 1) {
            held.hold.set_floor(None);
        }
    }

    pub(super) fn warn_if_unreleased<T>(&self, host: &dyn Host, released: Result<T>) {
        match released {
            Ok(_) | Err(Error::Interrupted) => (),
            Err(error) => host.warn(&format!("could not release lock {}: {error}", self.key)),
        }
    }

    pub(super) fn release(&self, host: &dyn Host, held: &Held) -> Result<bool> {
        let hold = &held.hold;
        let released = if self.give_up(held) {
            self.release_hold(hold)
        } else {
            self.release_lost(hold);
            Ok(false)
        };
        match released {
            Ok(true) => self.report(host, EventKind::Released, Some(hold)).map(|()| true),
            Ok(false) => self.report_loss(host, held).map(|()| false),
            Err(error) => Err(self.report_error(host, error, Some(hold))),
        }
    }

    /// This process's hold. A forked child forgets its parent's without a word to the backend.
    pub(super) fn held(&self) -> Option<Rc<Held>> {
        let held = self.held.borrow().clone()?;
        if held.is_of_this_process() {
            return Some(held);
        }
        registry::remove(held.registry_slot);
        self.held.take();
        None
    }

    /// Becomes the owner of `hold`. If it cannot be renewed, releases it again.
    pub(super) fn take(
        self: &Rc<Self>,
        waiting: &mut Waiting,
        hold: Arc<Hold>,
        attached: bool,
    ) -> Result<()> {
        let interrupt = self.policy.watches.then(|| waiting.host.interrupt()).flatten();
        let watch = interrupt.map(|interrupt| Watch::start(&hold, self.server.backend.clone(), interrupt));
        let watch = watch.transpose().inspect_err(|_| drop(self.release_hold(&hold)))?;
        let renewal = (self.policy.renew && !attached)
            .then(|| self.server.renewer.get().add(&hold, &self.server.backend));
        let renewal_slot = renewal.transpose().inspect_err(|_| drop(self.release_hold(&hold)))?;
        if let Some(min_hold) = self.policy.min_hold.filter(|_| !attached) {
            hold.set_floor(Some(Instant::after(min_hold)));
        }
        let note_slot = if attached { None } else { self.plan_note(waiting.host, &hold) };
        self.loss_cause.take();
        self.held.replace(Some(Rc::new(Held {
            listing: Cell::new(waiting.listing.hold(hold.began, hold.token().as_bytes())),
            hold,
            count: Cell::new(1),
            fiber: waiting.fiber,
            fence: Cell::new(None),
            attached: Cell::new(attached),
            sequence: registry::next_sequence(),
            watch: RefCell::new(watch),
            process: Process::current(),
            registry_slot: registry::add(self),
            renewal_slot: Cell::new(renewal_slot.map(|slot| slot as u32)),
            note_slot: Cell::new(note_slot),
            loss_reported: Cell::new(false),
            renewal_failure_reported: Cell::new(false),
            shown_token: OnceCell::new(),
        })));
        Ok(())
    }

    /// Ends the hold locally. True if it was certain until now.
    pub(super) fn give_up(&self, held: &Held) -> bool {
        if let Some(ended) = self.held.take() {
            registry::note_ended(&ended);
        }
        held.listing.take();
        registry::remove(held.registry_slot);
        self.stop_renewing(held);
        self.freed.get().inspect(|freed| freed.raise());
        let was_certain = held.hold.end();
        if let Some(slot) = held.note_slot.take() {
            self.server.renewer.get().notes.remove(slot);
        }
        was_certain
    }

    pub(super) fn stop_renewing(&self, held: &Held) {
        held.watch.take();
        if let Some(slot) = held.renewal_slot.take() {
            self.server.renewer.get().remove(slot as usize);
        }
    }

    pub(super) fn reschedule(&self, hold: &Hold) {
        if let Some(held) = self.held() {
            held.watch.borrow().as_ref().inspect(|watch| watch.look_again());
        }
        if self.policy.renew {
            self.server.renewer.get().reschedule(hold);
        }
        self.server.renewer.get().notes.follow_leases();
    }

    /// Runs `ask` on a hold that is still certain. False if there is none, or `ask` finds it gone.
    pub(super) fn if_certain(
        &self,
        host: &dyn Host,
        ask: impl FnOnce(&Hold) -> Result<bool>,
    ) -> Result<bool> {
        let Some(held) = self.held() else { return Ok(false) };
        let answer = if held.hold.is_certain() { ask(&held.hold) } else { Ok(false) };
        match answer {
            Ok(true) if held.hold.is_certain() => self.report_renewal_failure(host, &held).map(|()| true),
            Ok(_) => {
                held.lose();
                self.report_loss(host, &held).map(|()| false)
            }
            Err(error) => Err(self.report_error(host, error, Some(&held.hold))),
        }
    }

    pub(super) fn report_loss(&self, host: &dyn Host, held: &Held) -> Result<()> {
        held.listing.take();
        if held.loss_reported.replace(true) {
            return Ok(());
        }
        self.loss_cause.replace(
            held.hold.renewal_failure().map(|cause| format!("it could not be renewed: {cause}").into()),
        );
        self.report_renewal_failure(host, held)?;
        self.report_with(host, EventKind::Lost, Some(&held.hold), Some(&self.lost().to_string()))
    }

    /// The background thread cannot call the listener, so the owner's next call does, once for each run of failures.
    fn report_renewal_failure(&self, host: &dyn Host, held: &Held) -> Result<()> {
        let failure = held.hold.renewal_failure();
        match (held.renewal_failure_reported.replace(failure.is_some()), failure) {
            (false, Some(cause)) => self.report_with(host, EventKind::Error, Some(&held.hold), Some(&cause)),
            _ => Ok(()),
        }
    }

    pub(super) fn report_error(&self, host: &dyn Host, error: Error, hold: Option<&Hold>) -> Error {
        let Error::Backend(failure) = &error else { return error };
        self.report_with(host, EventKind::Error, hold, Some(&failure.text)).err().unwrap_or(error)
    }

    pub(super) fn report(&self, host: &dyn Host, kind: EventKind, hold: Option<&Hold>) -> Result<()> {
        self.report_with(host, kind, hold, None)
    }

    fn report_with(
        &self,
        host: &dyn Host,
        kind: EventKind,
        hold: Option<&Hold>,
        message: Option<&str>,
    ) -> Result<()> {
        let held = hold.map_or(Duration::ZERO, |hold| Instant::now().since(hold.began));
        let event = Event {
            kind,
            key: &self.key,
            backend: self.kind(),
            waited: self.waited(),
            attempts: self.attempts(),
            held,
            message,
        };
        stats::record(&event);
        self.count(&event);
        host.notify(&event)
    }

    pub(super) fn lost(&self) -> Error {
        let usual = || format!("its lease ran out, or {} no longer has it", self.address());
        Error::Lost(format!(
            "lock {} was lost: {}",
            self.key,
            self.loss_cause.borrow().as_deref().map_or_else(usual, String::from)
        ))
    }

    pub(super) fn not_held(&self) -> Error {
        Error::Lost(format!("lock {} is not held by this object", self.key))
    }

    pub(super) fn has_same_key(&self, other: &Self) -> bool {
        self.key.name() == other.key.name() && self.server.is_same(&other.server)
    }
}
