//! One hold, as its caller has seen it.

use std::cell::Cell;
use std::fmt;
use std::rc::Rc;

use distlock_core::backend::Mode;
use distlock_core::token::Token;

use crate::client::Object;
use crate::os::{Task, running};
use crate::plan::KEYS;
use crate::time::{Time, from_duration, from_seconds};
use crate::world::{now, world};

pub struct Hold {
    pub object: Rc<Object>,
    pub task: &'static Task,
    pub token: Vec<u8>,
    /// When the call that took it began and returned.
    pub asked_at: Time,
    pub entered_at: Time,
    /// Others may end it, so it counts only while the server says so.
    pub is_attached: Cell<bool>,
    pub(super) shortest_lease: Cell<Time>,
    /// Its caller has changed its lease or its mode. If that goes unanswered, it is never renewed again.
    pub(super) was_changed: Cell<bool>,
    pub fence: Cell<Option<u64>>,
    /// The program has heard of its loss, and the listener this often.
    pub is_told: Cell<bool>,
    pub loss_events: Cell<u32>,
    pub(super) is_broken_by_own_thread: Cell<bool>,
    pub(super) is_lost: Cell<bool>,
    /// A second holder has been inside, with an excuse.
    pub(super) was_overlapped: Cell<bool>,
    /// When it was last seen on no server, while they let others in.
    pub(super) missed_at: Cell<Option<Time>>,
}

/// What `assertHeld()` would go by.
#[derive(Clone, Copy)]
pub(super) struct Belief {
    pub mode: Mode,
    /// In true time.
    pub left: Time,
}

impl Hold {
    pub fn new(object: &Rc<Object>, token: Option<Token>, asked_at: Time) -> Rc<Self> {
        Rc::new(Self {
            object: object.clone(),
            task: running(),
            token: token.expect("a call that succeeds leaves a hold").as_bytes().into(),
            asked_at,
            entered_at: now(),
            is_attached: Cell::default(),
            shortest_lease: Cell::new(from_seconds(object.settings.ttl)),
            was_changed: Cell::default(),
            fence: Cell::default(),
            is_told: Cell::default(),
            loss_events: Cell::default(),
            is_broken_by_own_thread: Cell::default(),
            is_lost: Cell::default(),
            was_overlapped: Cell::default(),
            missed_at: Cell::default(),
        })
    }

    pub fn key(&self) -> usize {
        self.object.key
    }

    /// False once another Fiber may have ended it, and locked its object again.
    pub fn is_on_its_object(&self) -> bool {
        !self.is_broken_by_own_thread.get()
    }

    /// Comes before a call that changes its mode, or its lease to `ttl`.
    pub fn note_change(&self, ttl: Option<f64>) {
        self.was_changed.set(true);
        self.shortest_lease.update(|lease| ttl.map_or(lease, |ttl| lease.min(from_seconds(ttl))));
    }

    /// Asks its object, with no I/O and no effect, even while its process is paused.
    pub(super) fn belief(&self) -> Option<Belief> {
        if self.is_attached.get() || self.is_broken_by_own_thread.get() {
            return None;
        }
        let (lock, thread) = (&self.object.lock, self.task.thread);
        let (mode, left) =
            thread.visit(|| Some((lock.mode()?, lock.remaining().map_or(Time::MAX, from_duration))))?;
        (left > 0).then(|| Belief { mode, left: thread.process.clock.takes(left) })
    }

    /// The servers, as bits, that have it in that mode for that long.
    pub(super) fn stored_on(&self, Belief { mode, left }: Belief) -> u32 {
        let has_it = |node: &crate::servers::Node| {
            node.records(self.key()).iter().any(|record| {
                record.token == self.token
                    && (record.is_exclusive || mode != Mode::Exclusive)
                    && node.clock.takes(record.left) >= left
            })
        };
        world().nodes.iter().enumerate().map(|(index, node)| u32::from(has_it(node)) << index).sum()
    }
}

impl fmt::Display for Hold {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}'s hold {} of {}", self.task, self.token.escape_ascii(), KEYS[self.key()])
    }
}
