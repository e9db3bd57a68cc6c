//! Closing the idle connections of all pools, so that a worker does not sit on a server's slots.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;

use super::Address;
use crate::clock::Instant;
use crate::runtime::{sleep_until, spawn};
use crate::sys::PerProcess;

/// Less than the 30 s after which a SQL server would end the session, and log that.
const IDLE_LIFE: Duration = Duration::from_secs(20);
const SWEEP_INTERVAL: Duration = Duration::from_secs(5);
const MAX_IDLE_PER_ADDRESS: usize = 8;
/// Room for the longest list of servers.
const MAX_IDLE: usize = 32;

static POOLS: PerProcess<Mutex<Pools>> = PerProcess::new();

#[derive(Default)]
struct Pools {
    all: Vec<Weak<dyn IdleConnections>>,
    is_swept: bool,
}

pub(super) trait IdleConnections: Send + Sync {
    /// Every connection, with the time of its last use if it is idle.
    fn list(&self) -> Vec<(Address, Option<Instant>)>;

    fn close_if_unused_since(&self, time: Instant);
}

/// A first connection starts no thread, since a short script needs none.
pub(super) fn note_new_connection(pool: Arc<dyn IdleConnections>) {
    let pool = Arc::downgrade(&pool);
    let mut pools = POOLS.get().lock();
    pools.all.retain(|known| known.strong_count() > 0 && !Weak::ptr_eq(known, &pool));
    pools.all.push(pool);
    drop(pools);
    if sweep() > 1 {
        keep_sweeping();
    }
}

/// Has the background thread close idle connections, until none is left.
pub fn keep_sweeping() {
    let mut pools = POOLS.get().lock();
    if pools.is_swept || pools.all.is_empty() {
        return;
    }
    let sweeper = async {
        loop {
            sleep_until(Instant::after(SWEEP_INTERVAL)).await;
            sweep();
            let mut pools = POOLS.get().lock();
            pools.all.retain(|pool| pool.upgrade().is_some_and(|pool| !pool.list().is_empty()));
            pools.is_swept = !pools.all.is_empty();
            if !pools.is_swept {
                return;
            }
        }
    };
    pools.is_swept = spawn(sweeper).is_ok();
}

/// Closes every idle connection now.
pub fn close_all() {
    live_pools().iter().for_each(|pool| pool.close_if_unused_since(Instant::NEVER));
}

/// Returns how many connections there were.
fn sweep() -> usize {
    let pools = live_pools();
    let mut all: Vec<_> =
        pools.iter().flat_map(|pool| pool.list().into_iter().map(move |one| (one, pool))).collect();
    all.sort_by_key(|((_, last_used), _)| std::cmp::Reverse(*last_used));
    let (mut kept, mut kept_at) = (0, BTreeMap::<_, usize>::new());
    for ((address, last_used), pool) in &all {
        let Some(last_used) = *last_used else { continue };
        let kept_here = kept_at.entry(address).or_default();
        if (last_used + IDLE_LIFE).has_passed() || *kept_here == MAX_IDLE_PER_ADDRESS || kept == MAX_IDLE {
            pool.close_if_unused_since(last_used);
        } else {
            *kept_here += 1;
            kept += 1;
        }
    }
    all.len()
}

fn live_pools() -> Vec<Arc<dyn IdleConnections>> {
    POOLS.get().lock().all.iter().filter_map(Weak::upgrade).collect()
}
