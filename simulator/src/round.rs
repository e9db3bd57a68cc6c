//! One round: a new world, clients that work through its holds, and the time for every lease to end.

use std::panic::{self, AssertUnwindSafe};

use fastrand::Rng;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::flaws::Flaw;
use crate::plan::{Plan, Protocol};
use crate::report::Count;
use crate::time::{Clock, SECOND, Time};
use crate::world::{World, count, now, violate, world};
use crate::{checks, client, os};

pub const HOLDS: u64 = 400;
/// Far more than any round needs.
const MAX_STEPS: u64 = 20_000_000;

/// Everything in a round follows from these, so it can be repeated alone.
#[derive(Clone, Copy)]
pub struct Round {
    pub seed: u64,
    pub number: u64,
    pub flaw: Option<&'static Flaw>,
    pub has_grace: bool,
}

impl Round {
    pub fn begin(self, is_traced: bool, adjust: impl FnOnce(&mut Plan)) -> &'static World {
        let mut random = Rng::with_seed(xxh3_64_with_seed(&self.number.to_le_bytes(), self.seed));
        let mut plans = std::iter::repeat_with(|| Plan::draw(&mut random, HOLDS));
        let mut plan =
            plans.find(|plan| self.flaw.is_none_or(|flaw| flaw.may_show_in(plan))).expect("plans never end");
        plan.has_grace = self.has_grace;
        adjust(&mut plan);
        World::begin(plan, random, self.flaw, is_traced)
    }

    pub fn run(self, is_traced: bool) -> &'static World {
        self.begin(is_traced, |_| ());
        run_to_end();
        world()
    }
}

/// Also for a panic that the engine catches and survives.
pub fn treat_panics_as_violations() {
    let usual = panic::take_hook();
    panic::set_hook(Box::new(move |panic| match World::current() {
        Some(_) => violate(format!("a panic: {panic}")),
        None => usual(panic),
    }));
}

/// Runs the world that has just begun.
pub fn run_to_end() {
    let world = world();
    let _ = panic::catch_unwind(AssertUnwindSafe(play));
    world.scheduler.end();
    let report = &mut *world.report.borrow_mut();
    report.violations = world.violation.borrow().is_some().into();
}

fn play() -> Option<()> {
    let World { plan, board, faults, nodes, .. } = world();
    nodes.iter().filter(|node| node.clock.rate != Clock::TRUE.rate).for_each(|_| count(Count::Drift));
    (0..plan.processes).for_each(|_| client::start_process());
    checks::keep_auditing();
    run_until(|| board.finished_at().is_some())?;

    let end = now().max(faults.stop()) + time_to_settle(plan);
    os::after(end - now(), || ());
    run_until(|| now() >= end)?;
    checks::check_nothing_is_left();
    client::start_last_process();
    run_until(|| board.finished_at().is_some())
}

/// The longest lease, after the latest request.
fn time_to_settle(plan: &Plan) -> Time {
    // Without meta commands, a hand-over that fails half way leaves a lease of ten minutes.
    if plan.protocol == Protocol::Memcached && plan.has_old_servers { 640 * SECOND } else { 40 * SECOND }
}

/// `None` after a violation.
fn run_until(is_done: impl Fn() -> bool) -> Option<()> {
    let world = world();
    for steps in 0.. {
        if world.violation.borrow().is_some() {
            return None;
        } else if is_done() {
            break;
        } else if steps == MAX_STEPS || !world.scheduler.step() {
            violate("a hang: the clients do not finish".into());
        }
    }
    Some(())
}
