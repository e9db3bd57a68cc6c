//! What a lock tells the activity table, and what it learns from it.

use std::sync::Arc;
use std::time::Duration;

use super::hold::Hold;
use super::wait_limit::WaitLimit;
use super::{Event, EventKind, Host, Lock};
use crate::activity::{Activity, Entry, Subject, Tally};
use crate::backend::Holder;
use crate::error::{Error, Result, quoted};

impl Lock {
    /// Lists the acquire that begins now.
    pub(super) fn list(&self, host: &dyn Host, fiber: u64, limit: WaitLimit) -> Entry {
        let Some(publisher) = &self.policy.publisher else { return Entry::default() };
        let subject = Subject {
            lock_id: self.id,
            backend: self.kind(),
            server: self.address(),
            key: self.key.name(),
            fiber,
            origin: self.policy.shows_origins.then(|| host.origin()).flatten(),
        };
        let max_waiters = self.policy.max_waiters.filter(|_| !limit.is_one_attempt());
        publisher.enter(&subject, limit.started, max_waiters)
    }

    /// Has the hold leave a note on its server, should it last.
    pub(super) fn plan_note(&self, host: &dyn Host, hold: &Arc<Hold>) -> Option<u32> {
        let origin = || self.policy.shows_origins.then(|| host.origin()).flatten();
        self.backend().keeps_notes().then(|| self.server.renewer.get().notes.add(hold, origin()))?
    }

    /// Adds the event to the machine's totals.
    pub(super) fn count(&self, event: &Event) {
        let Some(publisher) = &self.policy.publisher else { return };
        let is_shed = event.kind == EventKind::Timeout && self.was_shed.get();
        publisher.count(&Tally {
            backend: event.backend,
            event: if is_shed { EventKind::Shed } else { event.kind } as usize,
            wait: event.kind.ends_acquire().then_some((event.waited, event.attempts)),
            held: if event.kind.ends_hold() { event.held } else { Duration::ZERO },
        });
    }

    /// What the backend knows of the holder, and what this machine's table adds.
    pub fn holder(&self) -> Result<Option<Holder>> {
        Ok(self.stored_holder()?.map(|holder| self.with_activity(holder)))
    }

    /// The error for a wait that ran out or was shed.
    pub(super) fn wait_failure(&self, was_shed: bool) -> Error {
        let key = &self.key;
        if was_shed {
            // An overloaded server is asked nothing more.
            let holder = Some(self.with_activity(Holder::default())).filter(|holder| holder.pid.is_some());
            let (holder, limit) = (describe(holder), self.policy.max_waiters.unwrap_or_default());
            return Error::Overloaded(format!(
                "lock {key} is busy, and this machine allows only {limit} to wait for it{holder}"
            ));
        }
        let (holder, waited) = (describe(self.holder().ok().flatten()), self.waited().as_secs_f64());
        Error::Timeout(format!("lock {key} was not acquired in {waited:.3} s{holder}"))
    }

    fn with_activity(&self, mut holder: Holder) -> Holder {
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

/// The end of a message about a wait.
fn describe(holder: Option<Holder>) -> String {
    let Some(holder) = holder else { return String::new() };
    if let Some(data) = holder.data {
        return format!("; its key is not a lock but {data}");
    }
    let who = match (holder.pid, holder.host, holder.token) {
        (Some(pid), Some(host), _) => format!("process {pid} on {}", quoted(host.as_bytes())),
        (Some(pid), None, _) => format!("process {pid}"),
        (None, _, Some(token)) => format!("token {}", quoted(&token)),
        (None, Some(host), None) => format!("a client on {}", quoted(host.as_bytes())),
        (None, None, None) => "another owner".into(),
    };
    let remaining =
        holder.remaining.map_or(String::new(), |left| format!(", with {:.3} s left", left.as_secs_f64()));
    let place = holder.file.zip(holder.line).map_or(String::new(), |(file, line)| {
        format!(", and was taken at {}:{line}", String::from_utf8_lossy(&file).escape_debug())
    });
    let held = holder.held.filter(|held| held.as_secs() > 0);
    let age = held.map_or(String::new(), |held| format!(" {:.1} s ago", held.as_secs_f64()));
    let place = if place.is_empty() && held.is_some() { ", and was taken".into() } else { place };
    let request = holder
        .request
        .filter(|_| held.is_some())
        .map_or(String::new(), |text| format!(" for {}", quoted(&text)));
    let waiters = holder.waiters.filter(|count| *count > 0 && held.is_some());
    let waiters = waiters.map_or(String::new(), |count| format!("; waiters: {count}"));
    format!("; it is held by {who}{remaining}{place}{age}{request}{waiters}")
}
