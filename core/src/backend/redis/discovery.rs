//! Asking sentinels or the members of a Cluster where the keys are, and keeping the answer.

use std::collections::BTreeMap;
use std::time::Duration;

use parking_lot::Mutex;

use crate::clock::{Deadline, Instant};
use crate::failure::{Cause, Failure, Outcome};
use crate::net::Address;
use crate::runtime::{SharedJob, timeout};
use crate::sys::PerProcess;

/// For this long, a source that gave no answer stays behind those whose answers failed, since it costs a timeout.
const SILENCE_COUNTS: Duration = Duration::from_secs(5);

/// What some server last told us. No lock is held while asking.
pub(super) struct Discovered<T>(PerProcess<Mutex<Knowledge<T>>>);

struct Knowledge<T> {
    /// With the server that told it.
    value: Option<(T, Address)>,
    is_current: bool,
    /// When each source last failed, or its answer did. They are asked in that order.
    failed: BTreeMap<Address, Instant>,
    discovery: Option<SharedJob<Outcome<T>>>,
}

impl<T> Default for Knowledge<T> {
    fn default() -> Self {
        Self { value: None, is_current: false, failed: BTreeMap::new(), discovery: None }
    }
}

impl<T: Clone + Send + 'static> Discovered<T> {
    pub fn new() -> Self {
        Self(PerProcess::new())
    }

    /// If the value may be stale, all callers share one run of `discover`.
    pub async fn get<F>(&self, deadline: Deadline, discover: impl FnOnce() -> F) -> Outcome<T>
    where
        F: Future<Output = Outcome<T>> + Send + 'static,
    {
        let discovery = {
            let mut known = self.0.get().lock();
            if let Some((value, _)) = known.value.as_ref().filter(|_| known.is_current) {
                return Ok(value.clone());
            }
            known.discovery.take_if(|discovery| !discovery.is_running());
            known.discovery.get_or_insert_with(|| SharedJob::new(discover())).clone()
        };
        discovery
            .wait(deadline)
            .await
            .unwrap_or_else(|| Err(Failure::new(Cause::Silent, "timed out finding the master")))
    }

    pub fn latest(&self) -> Option<T> {
        self.0.get().lock().value.as_ref().map(|(value, _)| value.clone())
    }

    /// Asks the candidates in turn, each for its share of `limit`.
    pub async fn learn<F: Future<Output = Outcome<T>>>(
        &self,
        mut candidates: Vec<Address>,
        limit: Duration,
        ask: impl Fn(Address) -> F,
    ) -> Outcome<T> {
        let (end, failed) = (Instant::after(limit), self.0.get().lock().failed.clone());
        candidates.sort_by_key(|address| (failed.get(address).copied(), address.clone()));
        candidates.dedup();
        let (mut failures, mut causes) = (Vec::new(), Vec::new());
        for (index, address) in candidates.iter().enumerate() {
            let share = end.left() / (candidates.len() - index).min(3) as u32;
            let answer = timeout(Instant::after(share), ask(address.clone())).await;
            match answer.unwrap_or_else(|| Err(Failure::new(Cause::Silent, "timed out"))) {
                Ok(value) => {
                    let mut known = self.0.get().lock();
                    (known.value, known.is_current) = (Some((value.clone(), address.clone())), true);
                    return Ok(value);
                }
                Err(failure) => {
                    self.note_no_answer(address, &failure);
                    causes.push(failure.cause);
                    failures.push(format!("{address}: {failure}"));
                }
            }
        }
        let cause = if causes.contains(&Cause::RefusedForNow) {
            Cause::RefusedForNow
        } else if causes.iter().all(|cause| matches!(cause, Cause::Unreachable | Cause::Disconnected)) {
            Cause::Unreachable
        } else {
            Cause::Other
        };
        Err(Failure::new(cause, failures.join("; ")))
    }

    /// The value has failed, so its source goes to the back.
    pub fn forget(&self) {
        let known = &mut *self.0.get().lock();
        if let Some((_, source)) = known.value.as_ref().filter(|_| known.is_current) {
            known.failed.insert(source.clone(), Instant::now());
        }
        known.is_current = false;
    }

    pub fn note_no_answer(&self, source: &Address, failure: &Failure) {
        let penalty = if failure.is_of_connection() { SILENCE_COUNTS } else { Duration::ZERO };
        self.0.get().lock().failed.insert(source.clone(), Instant::after(penalty));
    }

    /// Those that have not just failed to answer. If all have, it is all of them.
    pub fn not_silent(&self, sources: &[Address]) -> Vec<Address> {
        let known = self.0.get().lock();
        let is_silent = |source: &Address| known.failed.get(source).is_some_and(|until| !until.has_passed());
        let are_all_silent = sources.iter().all(is_silent);
        sources.iter().filter(|source| are_all_silent || !is_silent(source)).cloned().collect()
    }
}
