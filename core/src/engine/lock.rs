//! The owner of a key: at most one hold, counted, and what can be asked of it.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::{Rc, Weak};
use std::sync::Arc;
use std::time::Duration;

use slab::Slab;

use super::held::{Held, Loss, Upkeep};
use super::hold::Hold;
use super::options::Policy;
use super::reporter::{LatestWait, Reporter};
use super::retrying::call;
use super::sharers::Sharers;
use super::waiting::Waiting;
use super::watch::Watch;
use super::{EventKind, Host, Options, Server, registry, release};
use crate::activity;
use crate::backend::{Backend, Feature, Holder, Kind, Lifetime, Mode};
use crate::clock::{Instant, Lease};
use crate::error::{Error, Result};
use crate::key::Key;
use crate::net::Repeat;
use crate::runtime::Signal;
use crate::sys::Process;
use crate::token::Token;

thread_local!(static HOLDING: RefCell<Slab<Weak<Lock>>> = const { RefCell::new(Slab::new()) });

/// Call [`Lock::abandon`] before dropping one: a release needs a host to warn through.
pub struct Lock {
    pub(super) server: Arc<Server>,
    pub(super) key: Key,
    pub(super) policy: Rc<Policy>,
    /// Stands for the key and its server in the activity table.
    pub(super) id: u64,
    held: RefCell<Option<Rc<Held>>>,
    pub(super) sharers: Sharers,
    /// Raised when a hold ends, for the fibers that wait for the object.
    pub(super) freed: OnceCell<Box<Signal>>,
    pub(super) latest_wait: Cell<LatestWait>,
}

/// What the object is.
impl Lock {
    pub fn new(server: Arc<Server>, key: Key, options: &Options) -> Result<Rc<Self>> {
        let policy = Policy::shared(options, &*server.backend)?;
        Ok(Rc::new(Self {
            id: activity::lock_id(server.id, key.name()),
            server,
            key,
            policy,
            held: RefCell::new(None),
            sharers: Sharers::default(),
            freed: OnceCell::new(),
            latest_wait: Cell::default(),
        }))
    }

    pub fn key(&self) -> &Key {
        &self.key
    }

    pub fn kind(&self) -> Kind {
        self.server.kind()
    }

    /// Holds no secret.
    pub fn address(&self) -> &str {
        self.backend().address()
    }

    /// `None` on a backend without leases.
    pub fn ttl(&self) -> Option<Lease> {
        self.policy.has_lease().then_some(self.policy.lease)
    }

    pub fn renews(&self) -> bool {
        self.policy.has_lease() && self.policy.renew
    }

    pub fn has_min_hold(&self) -> bool {
        self.policy.min_hold.is_some()
    }

    pub fn waited(&self) -> Duration {
        self.latest_wait.get().length()
    }

    pub fn attempts(&self) -> u32 {
        self.latest_wait.get().attempts
    }

    /// Tells it from every other lock object that exists.
    pub fn identity(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }

    pub(super) fn backend(&self) -> &dyn Backend {
        &*self.server.backend
    }

    pub(super) fn has_same_key(&self, other: &Self) -> bool {
        self.key.name() == other.key.name() && self.server.is_same(&other.server)
    }

    pub(super) fn reporter<'a>(&'a self, host: &'a dyn Host) -> Reporter<'a> {
        let Self { key, policy, .. } = self;
        Reporter { host, key, policy, backend: self.backend(), id: self.id, wait: self.latest_wait.get() }
    }
}

/// The object's present hold, whichever fiber asks. None of these does I/O.
impl Lock {
    /// Whether [`Lock::abandon`] would do nothing.
    pub fn is_idle(&self) -> bool {
        self.holds().next().is_none()
    }

    pub fn mode(&self) -> Option<Mode> {
        self.held().map(|held| held.hold.mode())
    }

    pub fn is_attached(&self) -> bool {
        self.held().is_some_and(|held| held.is_attached())
    }

    /// Zero if not held or lost, `None` if held with no lease. Of an attached hold it is an upper bound.
    pub fn remaining(&self) -> Option<Duration> {
        self.time_left(self.held())
    }

    fn time_left(&self, held: Option<Rc<Held>>) -> Option<Duration> {
        match held.and_then(|held| held.hold.certain_until()) {
            None => Some(Duration::ZERO),
            Some(until) => (self.policy.has_lease() && until != Instant::NEVER).then(|| until.left()),
        }
    }

    /// A forked child forgets its parent's hold without a word to the backend.
    pub(super) fn held(&self) -> Option<Rc<Held>> {
        let held = self.held.borrow().clone()?;
        if held.process.is_current() {
            return Some(held);
        }
        HOLDING.with_borrow_mut(|holding| holding.try_remove(held.registry_slot as usize));
        self.held.take();
        None
    }

    /// The present hold, and the broken ones whose fibers have yet to unlock.
    pub(super) fn holds(&self) -> impl Iterator<Item = Rc<Held>> {
        self.held().into_iter().chain(self.sharers.broken())
    }

    pub(super) fn has(&self, held: &Held) -> bool {
        self.holds().any(|own| std::ptr::eq(&*own, held))
    }

    pub(super) fn is_present(&self, held: &Held) -> bool {
        self.held().is_some_and(|present| std::ptr::eq(&*present, held))
    }
}

/// The hold that the calling fiber has entered.
impl Lock {
    pub(super) fn entered(&self, host: &dyn Host) -> Option<Rc<Held>> {
        self.sharers
            .broken_under(host)
            .or_else(|| self.held().filter(|held| self.sharers.may_use(host, held)))
    }

    /// The same, or an error.
    pub(super) fn require_entered(&self, host: &dyn Host) -> Result<Rc<Held>> {
        self.entered(host).ok_or_else(|| self.not_held())
    }

    pub fn hold_count(&self, host: &dyn Host) -> u32 {
        self.sharers.broken_under(host).or_else(|| self.held()).map_or(0, |held| held.count.get())
    }

    pub fn token(&self, host: &dyn Host) -> Option<Token> {
        self.sharers.broken_under(host).or_else(|| self.held()).map(|held| held.token().clone())
    }

    /// As [`Lock::remaining`], but certain: it asks where time proves nothing.
    pub fn certain_for(&self, host: &dyn Host) -> Result<Option<Duration>> {
        let held = self.entered(host);
        if let Some(held) = held.as_ref().filter(|held| self.must_ask_about(held)) {
            self.is_still_held(host, held)?;
        }
        Ok(self.time_left(held))
    }

    pub fn assert_held(&self, host: &dyn Host) -> Result<()> {
        let held = self.require_entered(host)?;
        if self.is_still_held(host, &held)? { Ok(()) } else { Err(self.lost(&held)) }
    }

    pub fn is_held(&self, host: &dyn Host) -> Result<bool> {
        let Some(held) = self.entered(host) else { return Ok(false) };
        let is_held = self.ask(host, &held, |hold| hold.verify(self.backend()))?;
        if !is_held {
            held.tell_loss();
        }
        Ok(is_held)
    }

    pub fn extend(&self, host: &dyn Host, ttl: Option<f64>) -> Result<bool> {
        let lease = self.policy.lease_or_default(ttl)?;
        self.change(host, |held| {
            let extended = held.hold.extend(self.backend(), lease, true);
            self.reschedule(held);
            extended
        })
    }

    pub fn fence(&self, host: &dyn Host) -> Result<u64> {
        self.kind().require(Feature::Fence, "fence()")?;
        let held = self.require_entered(host)?;
        if held.hold.mode() != Mode::Exclusive {
            return Err(Error::Unsupported(format!(
                "lock {} has no fencing token: only an exclusive hold has one",
                self.key
            )));
        }
        let is_held = match held.hold.fence() {
            Some(_) => self.is_still_held(host, &held)?,
            None => self.ask(host, &held, |hold| hold.draw_fence(self.backend()))?,
        };
        held.hold.fence().filter(|_| is_held).ok_or_else(|| self.lost(&held))
    }

    /// False if there is nothing to unlock. A loss is an error unless the program has been told of it.
    pub fn unlock(&self, host: &dyn Host) -> Result<bool> {
        let Some(held) = self.entered(host) else { return Ok(false) };
        match self.undo_entry(host, &held)? {
            false if held.tell_loss() && !flaw!("silent-loss") => Err(self.lost(&held)),
            was_held => Ok(was_held),
        }
    }

    /// The object or its request has ended: releases whatever the count, and never fails.
    pub fn abandon(&self, host: &dyn Host) {
        for held in self.holds() {
            if held.is_attached() {
                self.give_up(&held);
            } else {
                self.release_unasked(host, &held);
            }
        }
    }
}

/// Whoever has the key.
impl Lock {
    pub fn is_locked(&self) -> Result<bool> {
        Ok(self.stored_holder()?.is_some())
    }

    /// What the backend knows of the holder, and what this machine's table adds.
    pub fn holder(&self, host: &dyn Host) -> Result<Option<Holder>> {
        Ok(self.stored_holder()?.map(|holder| self.reporter(host).with_activity(holder)))
    }

    fn stored_holder(&self) -> Result<Option<Holder>> {
        call(self.backend(), Repeat::Allowed, || self.backend().holder(&self.key))
    }
}

/// How a hold begins, is checked, and ends.
impl Lock {
    /// Becomes the owner of `hold`. If it cannot be renewed, releases it again.
    pub(super) fn take(self: &Rc<Self>, waiting: &mut Waiting, hold: Arc<Hold>, attach: bool) -> Result<()> {
        let (host, give_back) =
            (waiting.host, |_: &Error| drop(release::release(&self.server.backend, &hold)));
        let watch = self.start_watch(host, &hold).inspect_err(give_back)?;
        let mut upkeep = Upkeep::new(&self.server);
        if attach {
            hold.note_attached();
        } else {
            self.policy.renew.then(|| upkeep.renew(&hold)).transpose().inspect_err(give_back)?;
            self.policy.min_hold.inspect(|least| hold.raise_floor(Instant::after(*least)));
            self.backend().keeps_notes().then(|| upkeep.plan_note(&hold, self.reporter(host).origin()));
        }
        // The owner's own calls ask about a local hold, so that needs no thread.
        if watch.is_some() || self.policy.lifetime != Lifetime::Process {
            upkeep.look_after(&hold);
        }
        upkeep.activity = waiting.activity.hold(hold.began, hold.token().as_bytes());
        self.occupy(hold, waiting.fiber, watch, Some(upkeep)).attachments.set(attach.into());
        Ok(())
    }

    /// Shares the hold that another object has. The last to leave releases it.
    pub(super) fn join(self: &Rc<Self>, host: &dyn Host, other: &Held) -> Result<()> {
        self.occupy(other.hold.clone(), other.fiber, self.start_watch(host, &other.hold)?, None);
        Ok(())
    }

    /// The other objects' shares in the same hold.
    pub(super) fn partners(&self, held: &Held) -> Vec<Rc<Held>> {
        if self.policy.reentrant { Self::find_partners(held) } else { Vec::new() }
    }

    #[cold]
    fn find_partners(held: &Held) -> Vec<Rc<Held>> {
        let is_partner =
            |other: &Rc<Held>| Arc::ptr_eq(&other.hold, &held.hold) && !std::ptr::eq(&**other, held);
        holding().into_iter().map(|(_, other)| other).filter(is_partner).collect()
    }

    fn start_watch(&self, host: &dyn Host, hold: &Arc<Hold>) -> Result<Option<Box<Watch>>> {
        let interrupt = self.policy.watches.then(|| host.interrupt()).flatten();
        interrupt
            .map(|interrupt| Watch::start(self.server.alarms.get(), hold, interrupt).map(Box::new))
            .transpose()
    }

    fn occupy(
        self: &Rc<Self>,
        hold: Arc<Hold>,
        fiber: u64,
        watch: Option<Box<Watch>>,
        upkeep: Option<Upkeep>,
    ) -> Rc<Held> {
        let held = Rc::new(Held {
            hold,
            count: Cell::new(1),
            fiber,
            attachments: Cell::new(0),
            sequence: registry::next_sequence(),
            loss: Cell::new(Loss::Unseen),
            loss_cause: OnceCell::new(),
            watch: RefCell::new(watch),
            is_renewal_failure_reported: Cell::new(false),
            registry_slot: HOLDING.with_borrow_mut(|holding| holding.insert(Rc::downgrade(self))) as u32,
            upkeep: RefCell::new(upkeep),
            process: Process::current(),
            shown_token: OnceCell::new(),
        });
        self.held.replace(Some(held.clone()));
        held
    }

    /// Anyone with its token may end an attached hold at any moment, and a local one has no lookout.
    fn must_ask_about(&self, held: &Held) -> bool {
        held.is_attached() || self.policy.lifetime == Lifetime::Process
    }

    pub(super) fn is_still_held(&self, host: &dyn Host, held: &Held) -> Result<bool> {
        self.ask(
            host,
            held,
            |hold| if self.must_ask_about(held) { hold.verify(self.backend()) } else { Ok(true) },
        )
    }

    /// Runs `ask` if the hold is certain. False if it is not, or `ask` finds it gone.
    pub(super) fn ask(
        &self,
        host: &dyn Host,
        held: &Held,
        ask: impl FnOnce(&Hold) -> Result<bool>,
    ) -> Result<bool> {
        let answer = if held.hold.is_certain() { ask(&held.hold) } else { Ok(false) };
        match answer {
            Ok(true) if held.hold.is_certain() => self.report_renewal_failure(host, held).map(|()| true),
            Ok(_) => {
                held.lose();
                self.count_loss(host, held).map(|()| false)
            }
            Err(error) => Err(self.reporter(host).error(error, Some(&held.hold))),
        }
    }

    /// As `ask`, for a call that answers false if the lock is not held. An answer that nobody reads becomes an error.
    pub(super) fn change(&self, host: &dyn Host, change: impl FnOnce(&Held) -> Result<bool>) -> Result<bool> {
        let failure = match self.entered(host) {
            Some(held) if self.ask(host, &held, |_| change(&held))? => return Ok(true),
            Some(held) => self.lost(&held),
            None => self.not_held(),
        };
        if host.discards_result() { Err(failure) } else { Ok(false) }
    }

    /// Undoes one `lock()`. False if the hold is lost.
    pub(super) fn undo_entry(&self, host: &dyn Host, held: &Held) -> Result<bool> {
        if held.count.get() == 1 {
            return self.release(host, held);
        }
        held.count.set(held.count.get() - 1);
        self.is_still_held(host, held)
    }

    /// For a release that the program did not call, and so can only warn.
    pub(super) fn release_unasked(&self, host: &dyn Host, held: &Held) {
        match self.release(host, held) {
            Ok(false) => self.warn_of_loss(host, held),
            released => self.warn_if_unreleased(host, released),
        }
    }

    pub(super) fn warn_of_loss(&self, host: &dyn Host, held: &Held) {
        if held.tell_loss() {
            host.warn(&self.lost(held).to_string());
        }
    }

    pub(super) fn warn_if_unreleased(&self, host: &dyn Host, released: Result<bool>) {
        match released {
            Ok(_) | Err(Error::Interrupted) => (),
            Err(error) => host.warn(&format!("could not release lock {}: {error}", self.key)),
        }
    }

    /// False if the hold is lost.
    fn release(&self, host: &dyn Host, held: &Held) -> Result<bool> {
        let (hold, backend) = (&held.hold, &self.server.backend);
        if !self.partners(held).is_empty() {
            self.give_up(held);
            return self.is_still_held(host, held);
        }
        let released = match (self.is_present(held), self.give_up(held)) {
            (true, true) => release::release(backend, hold),
            (true, false) => {
                release::release_lost(backend, hold);
                Ok(false)
            }
            (false, _) => Ok(false),
        };
        match released {
            Ok(true) => self.reporter(host).event(EventKind::Released, Some(hold), None).map(|()| true),
            Ok(false) => self.count_loss(host, held).map(|()| false),
            Err(error) => Err(self.reporter(host).error(error, Some(hold))),
        }
    }

    /// Ends the hold locally. True if it was certain until now.
    pub(super) fn give_up(&self, held: &Held) -> bool {
        held.watch.take();
        self.sharers.forget_broken(held);
        self.vacate(held)
    }

    /// Frees the object for its next hold. True if `held` was certain until now.
    pub(super) fn vacate(&self, held: &Held) -> bool {
        let is_it = |present: &mut Rc<Held>| std::ptr::eq(&**present, held);
        let Some(ended) = self.held.borrow_mut().take_if(is_it) else { return false };
        registry::note_ended(&ended);
        HOLDING.with_borrow_mut(|holding| holding.try_remove(held.registry_slot as usize));
        self.freed.get().inspect(|freed| freed.raise());
        // The note is removed only after the hold has ended, or it could be written again.
        let upkeep = held.upkeep.take();
        let Some(heir) = self.partners(held).pop() else { return held.hold.end() };
        upkeep.map(|upkeep| heir.upkeep.replace(Some(upkeep)));
        held.hold.is_certain()
    }

    /// The owner has changed the lease.
    pub(super) fn reschedule(&self, held: &Held) {
        for held in self.partners(held).iter().map(|other| &**other).chain([held]) {
            held.watch.borrow().as_ref().inspect(|watch| watch.follow_lease(&held.hold));
            held.upkeep.borrow().as_ref().inspect(|upkeep| upkeep.follow_lease(&held.hold));
        }
    }

    pub(super) fn count_loss(&self, host: &dyn Host, held: &Held) -> Result<()> {
        if let Some(upkeep) = &mut *held.upkeep.borrow_mut() {
            upkeep.activity = Default::default();
        }
        if held.loss.get() != Loss::Unseen {
            return Ok(());
        }
        held.loss.set(Loss::Counted);
        if let Some(cause) = held.hold.renewal_failure() {
            held.loss_cause.get_or_init(|| format!("it could not be renewed: {cause}").into());
        }
        self.report_renewal_failure(host, held)?;
        let message = held.loss_error(self.address()).to_string();
        self.reporter(host).event(EventKind::Lost, Some(&held.hold), Some(&message))
    }

    /// The background thread cannot call the listener, so the owner's next call does, once for each run of failures.
    fn report_renewal_failure(&self, host: &dyn Host, held: &Held) -> Result<()> {
        let failure = held.hold.renewal_failure();
        match (held.is_renewal_failure_reported.replace(failure.is_some()), failure) {
            (false, Some(cause)) => {
                self.reporter(host).event(EventKind::Error, Some(&held.hold), Some(&cause))
            }
            _ => Ok(()),
        }
    }

    /// The error that tells the program of the loss.
    pub(super) fn lost(&self, held: &Held) -> Error {
        held.tell_loss();
        held.loss_error(self.address())
    }

    pub(super) fn not_held(&self) -> Error {
        let owner = if self.held().is_some() { "fiber" } else { "object" };
        Error::Lost(format!("lock {} is not held by this {owner}", self.key))
    }
}

/// The locks of this thread that have a hold.
pub(super) fn holding() -> Vec<(Rc<Lock>, Rc<Held>)> {
    let locks: Vec<_> =
        HOLDING.with_borrow(|holding| holding.iter().filter_map(|(_, lock)| lock.upgrade()).collect());
    locks.into_iter().filter_map(|lock| lock.held().map(|held| (lock, held))).collect()
}

pub(super) fn free_spare_memory() {
    HOLDING.with_borrow_mut(Slab::shrink_to_fit);
}
