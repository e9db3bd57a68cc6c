//! The programs that use the locks. Each Fiber draws one job after another from `JOBS`.

mod ending;
mod handover;
mod holding;
mod host;
mod inspection;
mod multi;
mod objects;
mod once;
mod taking;

use std::cell::{Cell, RefCell};
use std::fmt::{Debug, Display};
use std::ptr;
use std::rc::Rc;
use std::sync::Arc;

use distlock_core::Result;
use distlock_core::backend::Target;
use distlock_core::engine::Server;

use self::host::Signals;
pub use self::objects::Object;
use self::objects::Shelf;
use crate::checks;
use crate::os::{Process, Sleep, after, running};
use crate::report::Count;
use crate::time::{MICROSECOND, MILLISECOND, SECOND, Time};
use crate::world::{now, one_in, pick, pick_weighted, within, world};

type Job = fn(&Client);

/// Each with its weight.
const JOBS: &[(u32, Job)] = &[
    (70, Client::lock_and_use),
    (12, Client::synchronize),
    (8, Client::run_once),
    (3, Client::lock_in_scope),
    (3, Client::lock_several),
    (2, Client::inspect),
    (1, Client::force_unlock),
];

/// What the clients of all processes share.
#[derive(Default)]
pub struct Board {
    /// Keys and the tokens of holds that were handed over.
    tokens: RefCell<Vec<(usize, Vec<u8>)>>,
    /// The process of each Fiber that has not ended.
    at_work: RefCell<Vec<&'static Process>>,
    finished_at: Cell<Option<Time>>,
    last_process: Cell<u32>,
    last_object: Cell<u32>,
}

impl Board {
    /// When the last Fiber ended.
    pub fn finished_at(&self) -> Option<Time> {
        self.finished_at.get().filter(|_| self.at_work.borrow().is_empty())
    }

    fn note_end(&self, process: &Process) {
        let mut at_work = self.at_work.borrow_mut();
        at_work.iter().position(|other| ptr::eq(*other, process)).map(|at| at_work.remove(at));
        self.finished_at.set(Some(now()));
    }
}

/// One Fiber, or the whole of a process that has none.
struct Client {
    server: Arc<Server>,
    fiber: u64,
    /// The objects of its process, and one with a chosen token that it keeps to itself.
    shelf: Rc<Shelf>,
    own_object: RefCell<Option<Rc<Object>>>,
    signals: Signals,
}

pub fn start_process() {
    let fibers = pick(&[0..=0, 0..=0, 0..=0, 1..=2, 1..=3]);
    start(if world().plan.is_crowded { 0..=0 } else { fibers }, Client::work_through_jobs);
}

/// A new process, in which every key must be free.
pub fn start_last_process() {
    start(0..=0, Client::take_every_key);
}

/// Fiber 0 is the whole of its process, and blocks.
fn start(fibers: std::ops::RangeInclusive<u64>, program: fn(&Client)) {
    let board = &world().board;
    board.last_process.update(|id| id + 1);
    let (thread, shelf) = (Process::start(board.last_process.get()), Rc::<Shelf>::default());
    for fiber in fibers {
        let shelf = shelf.clone();
        board.at_work.borrow_mut().push(thread.process);
        thread.spawn(fiber, move || {
            let (own_object, signals) = Default::default();
            program(&Client { server: open_server(), fiber, shelf, own_object, signals });
            board.note_end(thread.process);
        });
    }
}

/// For a process that has been killed.
pub fn replace(process: &Process) {
    checks::note_death(process);
    world().board.at_work.borrow_mut().retain(|other| !ptr::eq(*other, process));
    world().board.finished_at.take();
    after(within(0..=50 * MILLISECOND), start_process);
}

fn open_server() -> Arc<Server> {
    let urls = world().plan.urls();
    let target = Target::from_urls(&urls.iter().map(String::as_bytes).collect::<Vec<_>>());
    target.and_then(|target| Server::open(&target.map(|text| text))).expect("the URLs are valid")
}

impl Client {
    fn work_through_jobs(&self) {
        let (plan, holds) = (&world().plan, || world().report.borrow().get(Count::Hold));
        let (mut seen, mut longest_pause) = (0, 0);
        while holds() < plan.holds {
            // While nobody gets a lock, trying fast would cost much and show little.
            let is_stuck = std::mem::replace(&mut seen, holds()) == holds();
            longest_pause = if is_stuck { 2 * longest_pause } else { 0 }.clamp(8 * plan.latency, SECOND);
            self.sleep(within(0..=longest_pause));
            if !world().board.tokens.borrow().is_empty() && one_in(3) {
                self.take_over();
            } else if plan.is_crowded && plan.has_force_unlock && one_in(10) {
                self.force_unlock();
            } else if let Some(key) = checks::key_with_run().filter(|_| plan.has_force_unlock && one_in(4)) {
                self.overtake_run(key);
            } else {
                pick_weighted(JOBS)(self);
            }
        }
    }

    fn has_fibers(&self) -> bool {
        self.fiber > 0
    }

    /// Now and then a Fiber computes for a moment, and so holds up the others.
    fn sleep(&self, length: Time) {
        let blocks = !self.has_fibers() || (length < 10 * MILLISECOND && one_in(8));
        running().sleep(length.max(MICROSECOND), if blocks { Sleep::Blocking } else { Sleep::Suspended });
    }

    /// Every call of the engine goes through here.
    fn call<T: Debug>(
        &self,
        on: impl Display,
        name: impl Display,
        call: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let (task, since) = (running(), now());
        trace!("{task} {on}: {name}");
        let outcome = call();
        trace!("{task} {on}: {name} -> {outcome:?}");
        outcome.inspect_err(|error| checks::check_error(error, since))
    }
}
