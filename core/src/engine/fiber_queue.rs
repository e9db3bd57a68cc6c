//! The fibers of this thread that want one key, in order of arrival.
//!
//! Only those at the front that could hold the key together talk to the backend, so a thousand
//! waiting fibers cost it no more than one. The queue never affects exclusion.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;
use std::time::Duration;

use crate::backend::Mode;
use crate::clock::Instant;
use crate::runtime::Signal;
use crate::sys::Process;

/// A fiber whose turn has come, but that has not run for this long, holds up nobody any more.
const STALE: Duration = Duration::from_secs(4);
/// Each try at one key needs a SQL session of its own while it runs.
const TRIES_AT_ONCE: u32 = 4;

/// The process, the lock's id, and whether the queue is for single attempts.
type QueueId = (u32, u64, bool);

thread_local!(static QUEUES: RefCell<BTreeMap<QueueId, Queue>> = const { RefCell::new(BTreeMap::new()) });

#[derive(Default)]
struct Queue {
    admitted: Vec<Rc<Place>>,
    waiting: VecDeque<Rc<Place>>,
}

struct Place {
    /// An object has one hold, so its fibers go one at a time.
    object: Option<usize>,
    mode: Mode,
    is_admitted: Signal,
    last_run: Cell<Instant>,
    has_stepped_aside: Cell<bool>,
}

/// Dropping it leaves the queue.
pub(super) struct Turn {
    queue: QueueId,
    place: Rc<Place>,
}

impl Turn {
    pub fn to_wait(lock_id: u64, object: usize, mode: Mode) -> Self {
        Self::join((Process::current().id(), lock_id, false), Some(object), mode)
    }

    pub fn to_try(lock_id: u64) -> Self {
        Self::join((Process::current().id(), lock_id, true), None, Mode::Permit(TRIES_AT_ONCE))
    }

    fn join(queue: QueueId, object: Option<usize>, mode: Mode) -> Self {
        let place = Rc::new(Place {
            object,
            mode,
            is_admitted: Signal::default(),
            last_run: Cell::new(Instant::now()),
            has_stepped_aside: Cell::new(false),
        });
        change(queue, |queue| queue.waiting.push_back(place.clone()));
        Self { queue, place }
    }

    pub fn signal(&self) -> &Signal {
        &self.place.is_admitted
    }

    pub fn has_come(&self) -> bool {
        self.signal().is_filled()
    }

    pub fn note_running(&self) {
        self.place.last_run.set(Instant::now());
    }

    /// From now on it holds up only the fibers of its own object.
    pub fn step_aside(&self) {
        change(self.queue, |_| self.place.has_stepped_aside.set(true));
    }

    /// For a waiting fiber to call now and then: the event loop may have forgotten one ahead of it.
    pub fn skip_stale(&self) {
        change(self.queue, |queue| {
            queue.admitted.retain(|place| !(place.last_run.get() + STALE).has_passed())
        });
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        let is_other = |place: &Rc<Place>| !Rc::ptr_eq(place, &self.place);
        change(self.queue, |queue| {
            if self.has_come() { queue.admitted.retain(is_other) } else { queue.waiting.retain(is_other) }
        });
    }
}

/// Afterwards admits whoever can go.
fn change(id: QueueId, change: impl FnOnce(&mut Queue)) {
    QUEUES.with_borrow_mut(|queues| {
        let queue = queues.entry(id).or_default();
        change(queue);
        while let Some(next) = queue.take_next() {
            next.last_run.set(Instant::now());
            next.is_admitted.raise();
            queue.admitted.push(next);
        }
        if queue.admitted.is_empty() {
            queues.remove(&id);
        }
    });
}

impl Queue {
    /// One whose object is in use is passed over, or it would keep a free permit from those behind it.
    fn take_next(&mut self) -> Option<Rc<Place>> {
        let is_object_free = |next: &Rc<Place>| {
            next.object.is_none() || self.admitted.iter().all(|other| other.object != next.object)
        };
        let at =
            self.waiting.iter().take_while(|next| has_room(&self.admitted, next)).position(is_object_free)?;
        self.waiting.remove(at)
    }
}

fn has_room(admitted: &[Rc<Place>], next: &Place) -> bool {
    let room = match next.mode {
        Mode::Exclusive => 1,
        Mode::Shared => usize::MAX,
        Mode::Permit(count) => count as usize,
    };
    let mut ahead = admitted.iter().filter(|other| !other.has_stepped_aside.get());
    ahead.clone().count() < room && ahead.all(|other| other.mode == next.mode)
}

/// After a fatal error, suspended fibers never leave.
pub(super) fn clear() {
    QUEUES.take();
}
