//! Everything that exists in one round. Every choice comes from its one generator.

use std::cell::{Cell, RefCell};
use std::ops::RangeInclusive;

use fastrand::Rng;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::checks::Ledger;
use crate::client::Board;
use crate::faults::Faults;
use crate::flaws::Flaw;
use crate::os::{Descriptors, Network, Scheduler};
use crate::plan::Plan;
use crate::report::{Count, Report};
use crate::servers::Node;
use crate::time::Time;
use crate::trace::Trace;

/// No borrow of a part may last across a call into `distlock_core`, which calls back.
pub struct World {
    pub plan: Plan,
    pub flaw: Option<&'static Flaw>,
    pub now: Cell<Time>,
    pub scheduler: Scheduler,
    pub descriptors: RefCell<Descriptors>,
    pub network: RefCell<Network>,
    pub nodes: Vec<Node>,
    pub faults: Faults,
    pub board: Board,
    pub ledger: Ledger,
    pub report: RefCell<Report>,
    pub trace: Option<Trace>,
    pub violation: RefCell<Option<String>>,
    random: RefCell<Rng>,
}

thread_local!(static CURRENT: Cell<Option<&'static World>> = const { Cell::new(None) });

impl World {
    /// It is never freed, since no destructor of a simulated process may run after its round.
    pub fn begin(plan: Plan, mut random: Rng, flaw: Option<&'static Flaw>, is_traced: bool) -> &'static Self {
        let world = Box::leak(Box::new(Self {
            nodes: (0..plan.nodes).map(|index| Node::new(index, &plan, &mut random, flaw)).collect(),
            plan,
            flaw,
            now: Cell::default(),
            scheduler: Scheduler::default(),
            descriptors: RefCell::default(),
            network: RefCell::default(),
            faults: Faults::default(),
            board: Board::default(),
            ledger: Ledger::default(),
            report: RefCell::default(),
            trace: is_traced.then(Trace::default),
            violation: RefCell::default(),
            random: RefCell::new(random),
        }));
        CURRENT.set(Some(world));
        world
    }

    pub fn leave() {
        CURRENT.take();
    }

    pub fn current() -> Option<&'static Self> {
        CURRENT.get()
    }
}

pub fn world() -> &'static World {
    World::current().expect("a round has begun")
}

pub fn now() -> Time {
    world().now.get()
}

pub fn draw<T>(draw: impl FnOnce(&mut Rng) -> T) -> T {
    draw(&mut world().random.borrow_mut())
}

pub fn one_in(count: u32) -> bool {
    draw(|random| random.u32(..count)) == 0
}

pub fn within(range: RangeInclusive<u64>) -> u64 {
    draw(|random| random.u64(range))
}

/// Each order of magnitude is about as likely as any other.
pub fn of_any_scale(range: RangeInclusive<u64>) -> u64 {
    let least = range.start() << within(0..=u64::from((range.end() / range.start()).ilog2()));
    within(least..=(2 * least).min(*range.end()))
}

pub fn pick<T: Clone>(choices: &[T]) -> T {
    choices[draw(|random| random.usize(..choices.len()))].clone()
}

/// Each choice comes with its weight.
pub fn pick_weighted<T: Copy>(choices: &[(u32, T)]) -> T {
    let mut left = draw(|random| random.u32(..choices.iter().map(|(weight, _)| weight).sum::<u32>()));
    let is_chosen = |(weight, _): &&(u32, T)| left.checked_sub(*weight).map(|rest| left = rest).is_none();
    choices.iter().find(is_chosen).expect("the draw is below the sum").1
}

pub fn count(what: Count) {
    world().report.borrow_mut().counts[what as usize] += 1;
}

/// Makes the digest depend on these bytes, and on the time.
pub fn digest(bytes: &[u8]) {
    let digest = &mut world().report.borrow_mut().digest;
    *digest = xxh3_64_with_seed(bytes, *digest ^ now());
}

/// The round ends at its first violation.
pub fn violate(text: String) {
    world().violation.borrow_mut().get_or_insert_with(|| {
        trace!("VIOLATION: {text}");
        text
    });
}
