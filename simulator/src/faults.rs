//! The faults. Each strikes as a packet is sent, received or answered, where it does the most harm.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;

use fastrand::Rng;

use crate::os::{Connection, Cut, Direction, Obstacle, after};
use crate::plan::{Protocol, Weather, stored_name};
use crate::report::Count;
use crate::servers::{EPOCH_MARKER, Node, Refusal};
use crate::time::{MILLISECOND, SECOND, Time, as_seconds};
use crate::world::{count, now, of_any_scale, one_in, pick, pick_weighted, within, world};
use crate::{checks, client};

/// It is given the connection and a length, and returns whom it disturbs for how long.
type Inject = fn(&Rc<Connection>, Time) -> Disturbance;

#[derive(Default)]
struct Disturbance {
    length: Time,
    /// `None` stands for all.
    process: Option<u32>,
    node: Option<usize>,
    kind: Kind,
}

#[derive(Default, Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// It keeps some clients from a server that others may reach.
    #[default]
    Separation,
    Restart,
    Forgetting,
}

/// Each with its weight, and the mildest weather that has it.
const FAULTS: [(u32, Weather, Count, Inject); 12] = [
    (3, Weather::Mild, Count::Delay, delay),
    (8, Weather::Mild, Count::Stall, stall),
    (5, Weather::Mild, Count::Cut, cut),
    (5, Weather::Mild, Count::Pause, pause),
    (3, Weather::Mild, Count::Refusal, refuse),
    (2, Weather::Mild, Count::Restart, restart),
    (2, Weather::Stormy, Count::Kill, kill),
    (2, Weather::Forgetful, Count::Restart, restart_empty),
    (3, Weather::Forgetful, Count::Snapshot, restart_from_snapshot),
    (3, Weather::Forgetful, Count::Flush, flush),
    (1, Weather::Forgetful, Count::PausedFlush, flush_and_pause),
    (2, Weather::Forgetful, Count::Eviction, evict),
];

/// A second fault often follows within this many packets.
const BURST: u64 = 8;
const COMMON_WEIGHT: u32 = 20;
const OFFERS_PER_SNAPSHOT: u32 = 512;

pub fn draw_kind(random: &mut Rng) -> Count {
    FAULTS[random.usize(..FAULTS.len())].2
}

#[derive(Default)]
pub struct Faults {
    offers_to_skip: Cell<u64>,
    /// When each fault began and ended.
    periods: RefCell<Vec<(Range<Time>, Disturbance)>>,
    are_over: Cell<bool>,
}

impl Faults {
    /// Returns when the last has ended.
    pub fn stop(&self) -> Time {
        self.are_over.set(true);
        self.periods.borrow().iter().map(|(period, _)| period.end).max().unwrap_or(0)
    }

    /// The lengths of all faults between `start` and now, added up.
    pub fn disturbance_since(&self, start: Time) -> Time {
        self.total(start..now(), |_| true)
    }

    /// The same for those that keep a process from a server that is up.
    pub fn separation(&self, process: u32, node: usize, during: Range<Time>) -> Time {
        self.total(during, |one| {
            one.kind == Kind::Separation
                && one.process.is_none_or(|id| id == process)
                && one.node.is_none_or(|index| index == node)
        })
    }

    /// Whether a request since `start` may have gone unanswered.
    pub fn has_blocked_since(&self, start: Time) -> bool {
        self.total(start..now(), |one| one.kind != Kind::Forgetting) > 0
    }

    pub fn count_since(&self, start: Time) -> u64 {
        self.periods.borrow().iter().filter(|(period, _)| period.end >= start).count() as u64
    }

    /// Whether there was no fault from `start` until `first`, and after it only restarts.
    pub fn are_only_restarts(&self, start: Time, first: Time) -> bool {
        self.total(first..now(), |one| one.kind == Kind::Restart) > 0
            && self.total(start..first, |_| true) == 0
            && self.total(first..now(), |one| one.kind == Kind::Separation) == 0
    }

    fn total(&self, during: Range<Time>, counts: impl Fn(&Disturbance) -> bool) -> Time {
        let overlap = |period: &Range<Time>| {
            period.end.min(during.end).min(now()).saturating_sub(period.start.max(during.start))
        };
        self.periods.borrow().iter().filter(|(_, one)| counts(one)).map(|(period, _)| overlap(period)).sum()
    }
}

/// A chance for a fault, at a step of this connection.
pub fn offer(connection: &Rc<Connection>) {
    let (faults, plan) = (&world().faults, &world().plan);
    if let Some(left) = faults.offers_to_skip.get().checked_sub(1) {
        if plan.weather == Weather::Forgetful && one_in(OFFERS_PER_SNAPSHOT) {
            node_of(connection).save_snapshot();
        }
        // Callers poll during a grace. At the usual rate of faults, few graces would ever end.
        let is_ignored = left > BURST && !node_of(connection).is_settled() && !one_in(4);
        return faults.offers_to_skip.set(left + u64::from(is_ignored));
    }
    faults.offers_to_skip.set(within(0..=if one_in(3) { BURST } else { plan.fault_gap } * plan.nodes as u64));
    let (most_at_once, longest) = match plan.weather {
        Weather::Calm => return,
        Weather::Mild => (1, SECOND),
        Weather::Stormy | Weather::Forgetful => (3, 4 * SECOND),
    };
    if faults.are_over.get() || faults.count_since(now()) >= most_at_once {
        return;
    }
    let (kind, inject) = pick_weighted(&FAULTS.map(|(weight, from, kind, inject)| {
        let weight = if kind == plan.common_fault { weight + COMMON_WEIGHT } else { weight };
        (if plan.weather >= from { weight } else { 0 }, (kind, inject))
    }));
    count(Count::Fault);
    count(kind);
    let disturbance = inject(connection, of_any_scale(4 * MILLISECOND..=longest));
    // Connecting again takes a few round trips.
    faults.periods.borrow_mut().push((now()..now() + disturbance.length + 12 * plan.latency, disturbance));
}

/// Holds up the message of a hand-over while the server loses that hold. Chance alone would seldom do both.
pub fn offer_at_message(connection: &Rc<Connection>) {
    let (faults, plan) = (&world().faults, &world().plan);
    if !plan.is_crowded || plan.weather != Weather::Forgetful || faults.are_over.get() || !one_in(20) {
        return;
    }
    [Count::Fault, Count::Stall, Count::Eviction].into_iter().for_each(count);
    let stalled = stall(connection, within(100 * MILLISECOND..=700 * MILLISECOND));
    let (name, end) = (stored_name(plan.keys - 1), now() + stalled.length + 12 * plan.latency);
    trace!("FAULT s{} evicts {}", connection.node, name.escape_ascii());
    node_of(connection).evict(&name);
    checks::note_forgetting();
    let evicted = Disturbance { kind: Kind::Forgetting, ..Disturbance::default() };
    faults.periods.borrow_mut().extend([(now()..end, stalled), (now()..now() + 12 * plan.latency, evicted)]);
}

/// A snapshot from just before a release brings back a hold that has ended.
pub fn offer_snapshot() {
    if world().plan.weather == Weather::Forgetful && one_in(4) {
        world().nodes.iter().for_each(Node::save_snapshot);
    }
}

fn node_of(connection: &Connection) -> &'static Node {
    &world().nodes[connection.node]
}

fn obstruct(connection: &Connection, length: Time, delay: Option<Time>) -> Disturbance {
    let (process, node) = (Some(connection.process.id), Some(connection.node));
    let (handle, process, node) = pick(&[
        (Some(connection.handle), process, node),
        (None, process, node),
        (None, process, None),
        (None, None, node),
    ]);
    let direction = pick(&[None, Some(Direction::ToServer), Some(Direction::ToClient)]);
    trace!(
        "FAULT {} for {:.3} s: {}, {}, {}, {}",
        delay.map_or("stall".into(), |delay| format!("delays up to {:.3} s", as_seconds(delay))),
        as_seconds(length),
        process.map_or("all processes".into(), |id| format!("p{id}")),
        handle.map_or("all connections".into(), |id| format!("c{id}")),
        node.map_or("all servers".into(), |id| format!("s{id}")),
        direction.map_or("both ways".into(), |direction| format!("{direction:?}")),
    );
    let until = now() + length;
    world().network.borrow_mut().add(Obstacle { connection: handle, process, node, direction, until, delay });
    Disturbance { length: length + delay.unwrap_or(0), process, node, kind: Kind::Separation }
}

fn delay(connection: &Rc<Connection>, length: Time) -> Disturbance {
    obstruct(connection, length, Some(length / within(2..=20)))
}

fn stall(connection: &Rc<Connection>, length: Time) -> Disturbance {
    obstruct(connection, length, None)
}

fn cut(connection: &Rc<Connection>, _: Time) -> Disturbance {
    let how = pick(&[Cut::Reset, Cut::Unnoticed, Cut::ClientSide, Cut::HalfClose]);
    trace!("FAULT cut of c{} of p{}: {how:?}", connection.handle, connection.process.id);
    connection.cut(how);
    // A client that awaits a reply learns nothing until it times out.
    let length = if matches!(how, Cut::Unnoticed) { unnoticed_for() } else { 0 };
    Disturbance {
        length,
        process: Some(connection.process.id),
        node: Some(connection.node),
        kind: Kind::Separation,
    }
}

fn unnoticed_for() -> Time {
    crate::time::from_seconds(world().plan.timeout)
}

fn pause(connection: &Rc<Connection>, length: Time) -> Disturbance {
    trace!("FAULT p{} is paused for {:.3} s", connection.process.id, as_seconds(length));
    connection.process.pause(length);
    Disturbance { length, process: Some(connection.process.id), ..Disturbance::default() }
}

fn kill(connection: &Rc<Connection>, _: Time) -> Disturbance {
    let (process, vanishes) = (connection.process, one_in(3));
    if !process.is_dead.get() {
        trace!("FAULT p{} {}", process.id, if vanishes { "vanishes" } else { "is killed" });
        process.kill(vanishes);
        client::replace(process);
    }
    Disturbance { process: Some(process.id), ..Disturbance::default() }
}

fn refuse(connection: &Rc<Connection>, length: Time) -> Disturbance {
    use Refusal::*;
    let refusal = pick(match world().plan.protocol {
        Protocol::Redis => &[OutOfMemory, TooManyClients, Loading, Busy, NoReplicas],
        Protocol::Memcached => &[OutOfMemory, TooManyClients],
    });
    trace!("FAULT s{} refuses for {:.3} s: {refusal:?}", connection.node, as_seconds(length));
    let node = node_of(connection);
    node.set_refusal(Some(refusal));
    after(length, || node.set_refusal(None));
    Disturbance { length, node: Some(connection.node), ..Disturbance::default() }
}

/// With its data, as Redis with `appendfsync always` or Memcached with a memory file.
fn restart(connection: &Rc<Connection>, length: Time) -> Disturbance {
    let (node, is_noticed) = (node_of(connection), !one_in(4));
    trace!("FAULT s{} is down for {:.3} s", connection.node, as_seconds(length));
    node.stop(if is_noticed { Cut::Reset } else { Cut::Unnoticed });
    after(length, || node.start());
    let length = if is_noticed { length } else { length + unnoticed_for() };
    Disturbance { length, kind: Kind::Restart, ..Disturbance::default() }
}

fn restart_empty(connection: &Rc<Connection>, length: Time) -> Disturbance {
    flush(connection, length);
    restart(connection, length)
}

/// Memcached has none, and comes back empty.
fn restart_from_snapshot(connection: &Rc<Connection>, length: Time) -> Disturbance {
    trace!("FAULT s{} goes back to its snapshot", connection.node);
    node_of(connection).load_snapshot();
    checks::note_forgetting();
    restart(connection, length)
}

fn flush(connection: &Rc<Connection>, _: Time) -> Disturbance {
    trace!("FAULT s{} loses all its keys", connection.node);
    node_of(connection).flush();
    checks::note_forgetting();
    Disturbance { kind: Kind::Forgetting, ..Disturbance::default() }
}

/// The process misses the whole grace, or nearly.
fn flush_and_pause(connection: &Rc<Connection>, length: Time) -> Disturbance {
    flush(connection, length);
    pause(connection, within(1500 * MILLISECOND..=4 * SECOND))
}

fn evict(connection: &Rc<Connection>, _: Time) -> Disturbance {
    let (node, keys) = (node_of(connection), node_of(connection).keys());
    if !keys.is_empty() {
        let (name, _) = pick(&keys);
        // Only this leaves a queue in an epoch that has ended.
        let name = if world().plan.is_crowded && one_in(2) { EPOCH_MARKER.into() } else { name };
        trace!("FAULT s{} evicts {}", connection.node, name.escape_ascii());
        node.evict(&name);
        checks::note_forgetting();
    }
    Disturbance { kind: Kind::Forgetting, ..Disturbance::default() }
}
