//! Asking sentinels or the members of a Cluster where the keys are, and keeping the answer.

use std::time::Duration;

use parking_lot::Mutex;

use crate::clock::{Deadline, Instant};
use crate::failure::{Cause, Failure, Outcome};
use crate::net::Address;
use crate::runtime::{SharedJob, timeout};
use crate::sys::PerProcess;

/// What some server last told us. No lock is held while asking.
pub(super) struct Discovered<T>(PerProcess<Mutex<Knowledge<T>>>);

struct Knowledge<T> {
    /// With the server that told it. That one is asked first next time, so a silent one costs its timeout once.
    value: Option<(T, Address)>,
    is_current: bool,
    discovery: Option<SharedJob<Outcome<T>>>,
}

impl<T> Default for Knowledge<T> {
    fn default() -> Self {
        Self { value: None, is_current: false, discovery: None }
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

    pub fn latest(&self) -> Option<(T, Address)> {
        self.0.get().lock().value.clone()
    }

    /// Asks the candidates in turn, each for its share of `limit`.
    pub async fn learn<F: Future<Output = Outcome<T>>>(
        &self,
        mut candidates: Vec<Address>,
        limit: Duration,
        ask: impl Fn(Address) -> F,
    ) -> Outcome<T> {
        let (source, end) = (self.latest().map(|(_, source)| source), Instant::after(limit));
        candidates.sort_by_key(|address| (Some(address) != source.as_ref(), address.clone()));
        candidates.dedup();
        let (mut failures, mut cause) = (Vec::new(), Cause::Other);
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
                    cause = if failure.cause == Cause::RefusedForNow { failure.cause } else { cause };
                    failures.push(format!("{address}: {failure}"));
                }
            }
        }
        Err(Failure::new(cause, failures.join("; ")))
    }

    pub fn forget(&self) {
        self.0.get().lock().is_current = false;
    }
}
