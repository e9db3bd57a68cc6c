//! What a lock tells the listener, the statistics and the activity table, and what it learns from that table.

use std::time::Duration;

use super::hold::Hold;
use super::options::Policy;
use super::wait_limit::WaitLimit;
use super::{Event, EventKind, Host, stats};
use crate::activity::{AcquireEntry, Activity, Origin, Subject, Tally};
use crate::backend::{Backend, Holder};
use crate::clock::Instant;
use crate::error::{Error, Result, quoted};
use crate::key::Key;

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct LatestWait {
    /// A `Duration` would make every lock object larger.
    pub nanos: u64,
    pub attempts: u32,
    /// `maxWaiters` ended it.
    pub was_shed: bool,
}

impl LatestWait {
    pub fn length(self) -> Duration {
        Duration::from_nanos(self.nanos)
    }
}

/// One lock, as those see it.
pub(super) struct Reporter<'a> {
    pub host: &'a dyn Host,
    pub key: &'a Key,
    pub policy: &'a Policy,
    pub backend: &'a dyn Backend,
    pub id: u64,
    pub wait: LatestWait,
}

impl<'a> Reporter<'a> {
    pub fn origin(&self) -> Option<Origin<'a>> {
        self.policy.shows_origins.then(|| self.host.origin()).flatten()
    }

    /// Enters the acquire that begins now in the activity table.
    pub fn begin_activity(&self, fiber: u64, limit: WaitLimit) -> AcquireEntry {
        let Some(publisher) = &self.policy.publisher else { return AcquireEntry::default() };
        let subject = Subject {
            lock_id: self.id,
            backend: self.backend.kind(),
            server: self.backend.address(),
            key: self.key.name(),
            fiber,
            origin: self.origin(),
        };
        let max_waiters = self.policy.max_waiters.filter(|_| !limit.is_one_attempt());
        publisher.enter(&subject, limit.started, max_waiters)
    }

    /// Counts the event for this process and this machine, and then tells the listener.
    pub fn event(&self, kind: EventKind, hold: Option<&Hold>, message: Option<&str>) -> Result<()> {
        use EventKind::*;
        let (waited, LatestWait { attempts, was_shed, .. }) = (self.wait.length(), self.wait);
        let held = hold.map_or(Duration::ZERO, |hold| Instant::now().since(hold.began));
        let mut tally = Tally {
            backend: self.backend.kind(),
            event: kind as usize,
            wait: matches!(kind, Acquired | Busy | Timeout | Shed).then_some((waited, attempts)),
            held: if matches!(kind, Released | Lost) { held } else { Duration::ZERO },
        };
        stats::record(&tally, self.key);
        if let Some(publisher) = &self.policy.publisher {
            // The machine's totals also show the callers that the ini setting turned away.
            if kind == Timeout && was_shed {
                tally.event = Shed as usize;
            }
            publisher.count(&tally);
        }
        self.host.notify(&Event {
            kind,
            key: self.key,
            backend: tally.backend,
            waited,
            attempts,
            held,
            message,
        })
    }

    /// Reports a failure of the backend. Returns `error`, or the listener's own.
    pub fn error(&self, error: Error, hold: Option<&Hold>) -> Error {
        let Error::Backend(failure) = &error else { return error };
        self.event(EventKind::Error, hold, Some(&failure.text)).err().unwrap_or(error)
    }

    /// The error for a wait that ran out or was shed. An overloaded server is not asked for the `holder`.
    pub fn wait_failure(&self, holder: impl FnOnce() -> Result<Option<Holder>>) -> Error {
        let key = self.key;
        if self.wait.was_shed {
            let holder = Some(self.with_activity(Holder::default())).filter(|holder| holder.pid.is_some());
            let (holder, limit) = (describe(holder), self.policy.max_waiters.unwrap_or_default());
            return Error::Overloaded(format!(
                "lock {key} is busy, and this machine allows only {limit} to wait for it{holder}"
            ));
        }
        let (holder, waited) = (describe(holder().ok().flatten()), self.wait.length().as_secs_f64());
        Error::Timeout(format!("lock {key} was not acquired in {waited:.3} s{holder}"))
    }

    pub fn with_activity(&self, mut holder: Holder) -> Holder {
        holder.key = Some(self.key.name().into());
        if !self.policy.shows_origins {
            holder.hide_origin();
        }
        let (holds, waits): (Vec<_>, Vec<_>) = self.activities().partition(|activity| activity.is_holding);
        // A listed hold may have been lost, so it must agree with whatever the backend knows.
        let local = holds.into_iter().find(|hold| match (&holder.token, holder.pid) {
            (Some(token), _) => hold.has_token(token),
            (None, pid) => holder.data.is_none() && pid.is_none_or(|pid| pid == hold.pid),
        });
        if local.is_some() || !waits.is_empty() {
            holder.waiters = holder.waiters.max(Some(waits.len() as u32));
        }
        // A note is known to be this hold's, so only the same hold may replace it.
        let is_same = |hold: &Activity| holder.token.is_some() && holder.pid == Some(hold.pid);
        let local = local.filter(|hold| holder.held.is_none() || is_same(hold));
        let Some(Activity { pid, age, file, line, request, .. }) = local else { return holder };
        // A chosen token may be on another machine by now, and a pid means nothing without its host.
        let pid = holder.pid.or(Some(pid).filter(|_| holder.token.is_none()));
        Holder { pid, held: Some(age), file, line, request, ..holder }
    }

    /// This key's holds and waits, the oldest first.
    fn activities(&self) -> impl Iterator<Item = Activity> {
        let mut snapshot = self.policy.publisher.as_ref().and_then(|publisher| publisher.snapshot().ok());
        if let Some(snapshot) = snapshot.as_mut().filter(|_| !self.policy.shows_origins) {
            snapshot.hide_origins();
        }
        snapshot.into_iter().flat_map(|snapshot| snapshot.activities).filter(|one| one.lock_id == self.id)
    }
}

/// The end of a message about a wait. Messages reach logs and users, so it has no token and no request.
pub(super) fn describe(holder: Option<Holder>) -> String {
    let Some(holder) = holder else { return String::new() };
    if let Some(data) = holder.data {
        return format!("; its key is not a lock but {data}");
    }
    let who = match (holder.pid, holder.host) {
        (Some(pid), Some(host)) => format!("process {pid} on {}", quoted(host.as_bytes())),
        (Some(pid), None) => format!("process {pid}"),
        (None, Some(host)) => format!("a client on {}", quoted(host.as_bytes())),
        (None, None) => "another owner".into(),
    };
    let remaining =
        holder.remaining.map_or(String::new(), |left| format!(", with {:.3} s left", left.as_secs_f64()));
    let place = holder.file.zip(holder.line).map_or(String::new(), |(file, line)| {
        format!(", and was taken at {}:{line}", String::from_utf8_lossy(&file).escape_debug())
    });
    let held = holder.held.filter(|held| held.as_secs() > 0);
    let age = held.map_or(String::new(), |held| format!(" {:.1} s ago", held.as_secs_f64()));
    let place = if place.is_empty() && held.is_some() { ", and was taken".into() } else { place };
    let waiters = holder.waiters.filter(|count| *count > 0 && held.is_some());
    let waiters = waiters.map_or(String::new(), |count| format!("; waiters: {count}"));
    format!("; it is held by {who}{remaining}{place}{age}{waiters}")
}
