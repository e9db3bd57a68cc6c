//! The owner's side of a hold. It stays on the owner's thread.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use super::Server;
use super::hold::Hold;
use super::watch::Watch;
use crate::activity::{self, Origin};
use crate::error::{Error, Result};
use crate::sys::Process;
use crate::token::Token;

/// How far the news of a loss has got. It only moves forward.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Loss {
    /// There is none, or only the background thread knows.
    Unseen,
    /// The listener and the statistics have had it.
    Counted,
    /// The program has had it: as an error, as false, through `onLost`, or as a warning.
    Told,
}

/// What keeps a hold alive, watched and listed. Dropping it ends all that.
pub(super) struct Upkeep {
    server: Arc<Server>,
    pub activity: activity::HoldEntry,
    renewal_slot: Option<u32>,
    lookout_slot: Option<u32>,
    note_slot: Option<u32>,
}

impl Upkeep {
    pub fn new(server: &Arc<Server>) -> Self {
        let (renewal_slot, lookout_slot, note_slot, activity) = Default::default();
        Self { server: server.clone(), activity, renewal_slot, lookout_slot, note_slot }
    }

    pub fn renew(&mut self, hold: &Arc<Hold>) -> Result<()> {
        self.server.renew(hold).map(|slot| self.renewal_slot = Some(slot as u32))
    }

    /// Without a thread, the hold goes on unwatched.
    pub fn look_after(&mut self, hold: &Arc<Hold>) {
        self.lookout_slot = self.server.lookout.get().add(hold, &self.server.backend).ok();
    }

    pub fn plan_note(&mut self, hold: &Arc<Hold>, origin: Option<Origin>) {
        self.note_slot = self.server.renewer.get().notes.add(hold, origin);
    }

    pub fn stop_renewing(&mut self) {
        self.renewal_slot.take().inspect(|slot| self.server.renewer.get().remove(*slot as usize));
    }

    /// The owner has changed the lease.
    pub fn follow_lease(&self, hold: &Hold) {
        let renewer = self.server.renewer.get();
        self.renewal_slot.inspect(|_| renewer.reschedule(hold));
        renewer.notes.follow_leases();
    }
}

impl Drop for Upkeep {
    fn drop(&mut self) {
        self.stop_renewing();
        self.lookout_slot.inspect(|slot| self.server.lookout.get().remove(*slot));
        self.note_slot.inspect(|slot| self.server.renewer.get().notes.remove(*slot));
    }
}

pub(super) struct Held {
    pub hold: Arc<Hold>,
    /// How many calls of `unlock()` end it.
    pub count: Cell<u32>,
    pub fiber: u64,
    /// Rises with each `disown()`. Above zero, the object is only attached to the hold.
    pub attachments: Cell<u32>,
    /// Its place among all that this thread has begun.
    pub sequence: u64,
    pub loss: Cell<Loss>,
    /// Why it was lost, if more is known than that it was.
    pub loss_cause: OnceCell<Rc<String>>,
    /// Taken when the hold ends, or when `onLost` has been called.
    pub watch: RefCell<Option<Box<Watch>>>,
    pub is_renewal_failure_reported: Cell<bool>,
    pub registry_slot: u32,
    /// Of the objects that share a hold, one has this.
    pub upkeep: RefCell<Option<Upkeep>>,
    pub process: Process,
    /// Made on demand where the backend stores no token.
    pub shown_token: OnceCell<Box<Token>>,
}

impl Held {
    /// Anyone with its token may end an attached hold. It is neither renewed nor released unasked.
    pub fn is_attached(&self) -> bool {
        self.attachments.get() > 0
    }

    pub fn token(&self) -> &Token {
        match self.hold.token() {
            token if token.as_bytes().is_empty() => self.shown_token.get_or_init(|| Token::generate().into()),
            token => token,
        }
    }

    pub fn lose(&self) {
        self.hold.lose();
        self.watch.borrow().as_ref().inspect(|watch| watch.interrupt_now());
    }

    /// True if this is the first time.
    pub fn tell_loss(&self) -> bool {
        self.loss.replace(Loss::Told) != Loss::Told
    }

    /// `address` is the server's.
    pub fn loss_error(&self, address: &str) -> Error {
        let usual = || format!("its lease ran out, or {address} no longer has it");
        let cause = self.loss_cause.get().map_or_else(usual, ToString::to_string);
        Error::Lost(format!("lock {} was lost: {cause}", self.hold.claim().key))
    }
}

impl Drop for Held {
    /// A forked child must not even drop its parent's grant, whichever reference goes last.
    fn drop(&mut self) {
        if !self.process.is_current() {
            std::mem::forget((self.hold.clone(), self.watch.take(), self.upkeep.take()));
        }
    }
}
