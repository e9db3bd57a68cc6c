//! The owner's side of a hold. It stays on the owner's thread.

use std::cell::{Cell, OnceCell, RefCell};
use std::sync::Arc;

use super::hold::Hold;
use super::watch::Watch;
use crate::activity;
use crate::error::Error;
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

pub(super) struct Held {
    pub hold: Arc<Hold>,
    /// How many calls of `unlock()` end it.
    pub count: Cell<u32>,
    pub fiber: u64,
    pub fence: Cell<Option<u64>>,
    /// Rises with each `disown()`. Above zero, the object is only attached to the hold.
    pub attachments: Cell<u32>,
    /// Its place among all that this thread has begun.
    pub sequence: u64,
    pub loss: Cell<Loss>,
    /// Why it was lost, if more is known than that it was.
    pub loss_cause: OnceCell<Box<str>>,
    /// Taken when the hold ends, or when `onLost` has been called.
    pub watch: RefCell<Option<Watch>>,
    /// Taken when the hold ends or is found lost.
    pub activity: Cell<activity::Listed>,
    pub is_renewal_failure_reported: Cell<bool>,
    pub registry_slot: usize,
    pub renewal_slot: Cell<Option<u32>>,
    pub lookout_slot: Cell<Option<u32>>,
    pub note_slot: Cell<Option<u32>>,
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
            std::mem::forget((self.hold.clone(), self.watch.take()));
        }
    }
}
