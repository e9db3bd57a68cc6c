//! Asking all nodes at once.

use std::sync::Arc;
use std::time::Duration;

use super::session::Session;
use super::votes::{Vote, Votes};
use super::{Node, Op, Quorum};
use crate::backend::{ANSWER_GRACE, Interrupt, Request};
use crate::clock::Instant;
use crate::error::Result;
use crate::net::{Pool, Ready, poll};
use crate::sys::{self, Process};

/// How long a node may stay silent before the others go on without it.
pub(super) const BRIEFLY: Duration = Duration::from_millis(25);
/// The same, where going on without it could give a worse answer.
pub(super) const AWHILE: Duration = Duration::from_millis(250);
const TENDING_INTERVAL: Duration = Duration::from_millis(10);

/// How much longer to wait for the nodes that have not answered.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Hurry {
    Stop,
    Within(Duration),
    UntilTimeout,
}

impl Hurry {
    /// For a question that needs a majority of yes, where `undecided` applies once a majority has replied.
    pub fn for_majority(votes: Votes, undecided: Self) -> Self {
        match () {
            () if votes.is_won() || votes.is_denied() => Self::Stop,
            () if !votes.can_be_heard() => Self::Within(BRIEFLY),
            () if votes.is_heard() => undecided,
            () => Self::UntilTimeout,
        }
    }
}

pub(super) type Sessions<N> = Vec<Session<N>>;

/// A session with each node, taken from a pool and given back on drop.
pub(super) struct Panel<'a, N: Node> {
    quorum: &'a Arc<Quorum<N>>,
    pool: &'a Pool<Sessions<N>>,
    sessions: Sessions<N>,
    process: Process,
    is_cleaning_up: bool,
    cutoff: Instant,
    grace: Duration,
    interrupt: Option<Interrupt<'a>>,
}

impl<'a, N: Node> Panel<'a, N> {
    pub fn new(quorum: &'a Arc<Quorum<N>>, pool: &'a Pool<Sessions<N>>, cutoff: Instant) -> Self {
        let mut sessions =
            pool.take().unwrap_or_else(|| quorum.nodes.iter().cloned().map(Session::new).collect());
        sessions.iter_mut().for_each(Session::catch_up);
        Self {
            quorum,
            pool,
            sessions,
            process: Process::current(),
            is_cleaning_up: false,
            cutoff,
            grace: Duration::ZERO,
            interrupt: None,
        }
    }

    /// For an attempt. With a chosen token it runs to its end, as an unknown outcome cannot be undone.
    pub fn for_attempt(quorum: &'a Arc<Quorum<N>>, request: &Request<'a>) -> Self {
        let mut panel = quorum.panel(request.cutoff);
        panel.grace = ANSWER_GRACE;
        panel.interrupt = Some(request.interrupt).filter(|_| !request.claim.token.is_chosen());
        panel
    }

    /// Asks each node for which `op` has an operation.
    pub fn ask(
        &mut self,
        op: impl Fn(usize) -> Option<Op>,
        hurry: impl Fn(Votes) -> Hurry,
    ) -> Result<Vec<Vote>> {
        self.ask_many(1, |_, node| op(node), hurry)
    }

    /// Sends releases by a generated token, as the panel's last act. Waits only as long as they need this process.
    pub fn tell(&mut self, op: impl Fn(usize) -> Option<Op>) {
        self.interrupt = None;
        self.cutoff = Instant::NEVER;
        self.is_cleaning_up = true;
        let _ = self.ask(op, |_| Hurry::Stop);
    }

    /// Asks `count` questions together. The votes on each follow those on the one before.
    pub fn ask_many(
        &mut self,
        count: usize,
        op: impl Fn(usize, usize) -> Option<Op>,
        hurry: impl Fn(Votes) -> Hurry,
    ) -> Result<Vec<Vote>> {
        let nodes = self.sessions.len();
        let mut votes = vec![Vote::NotAsked; count * nodes];
        // A signal handler forked. Whatever is left to do is the parent's.
        if !self.process.is_current() {
            return Ok(votes);
        }
        let started = Instant::now();
        let (mut connected_at, mut last_heard) = (started, started);
        let first_deadline = self.deadline(started, started, started);
        for (node, session) in self.sessions.iter_mut().enumerate() {
            session.begin_round(first_deadline);
            for (slot, op) in (0..count).filter_map(|slot| Some((slot, op(slot, node)?))) {
                votes[slot * nodes + node] = Vote::Pending;
                session.submit(slot, op, self.is_cleaning_up);
            }
        }
        let mut ready = Ready::default();
        // What the first majority took: distant nodes get more patience.
        let mut pace = None;
        loop {
            for (node, session) in self.sessions.iter_mut().enumerate() {
                session.advance(&ready);
                for (slot, answer) in session.answers.drain(..) {
                    votes[slot * nodes + node] = Vote::Cast(answer);
                }
            }
            let hurry = votes.chunks(nodes).map(|votes| hurry(Votes(votes))).max().unwrap_or(Hurry::Stop);
            let now = Instant::now();
            connected_at = if self.sessions.iter().any(Session::is_connecting) { now } else { connected_at };
            last_heard = if ready.is_empty() { last_heard } else { now };
            let deadline = self.deadline(started, connected_at, last_heard);
            let extra = if hurry == Hurry::UntilTimeout {
                Duration::ZERO
            } else {
                *pace.get_or_insert(now.since(started))
            };
            let until = self
                .sessions
                .iter()
                .filter_map(|session| worth_waiting_for(session, hurry, started, extra))
                .max();
            let Some(until) = until.map(|until| until.min(deadline)).filter(|until| *until > now) else {
                if hurry != Hurry::Stop {
                    self.mark_overdue(&mut votes, now.since(started));
                }
                if now >= deadline && std::ptr::eq(self.pool, &self.quorum.background) {
                    // A short lease cannot wait a whole timeout to learn that only the connection is dead.
                    self.sessions
                        .iter_mut()
                        .for_each(|session| session.retire_silent(now.since(started) / 2));
                }
                return Ok(votes);
            };
            ready = self.poll(until.min(now + AWHILE / 2));
            if let Some(interrupt) = self.interrupt.filter(|_| ready.is_empty()) {
                interrupt()?;
                // The handler may have taken long; look before judging the nodes late.
                ready = self.poll(now);
            }
        }
    }

    /// Connecting has its own timeout. A server that keeps answering gets its grace past the cutoff anew.
    fn deadline(&self, started: Instant, connected_at: Instant, last_heard: Instant) -> Instant {
        let timed_out = connected_at.min(started + self.quorum.connect_timeout) + self.quorum.timeout;
        timed_out.min(self.cutoff.max(last_heard + self.grace))
    }

    fn poll(&self, until: Instant) -> Ready {
        let mut interests = Vec::with_capacity(self.sessions.len());
        let until =
            self.sessions.iter().map(|session| session.interests(&mut interests)).fold(until, Instant::min);
        poll(&interests, until)
    }

    fn mark_overdue(&self, votes: &mut [Vote], waited: Duration) {
        let nodes = self.sessions.len();
        for (index, vote) in votes.iter_mut().enumerate().filter(|(_, vote)| **vote == Vote::Pending) {
            *vote = Vote::Cast(Err(self.sessions[index % nodes].overdue(index / nodes, waited)));
        }
    }
}

/// Until when to wait for one node. One that was silent before the question gets that much less.
fn worth_waiting_for<N: Node>(
    session: &Session<N>,
    hurry: Hurry,
    started: Instant,
    extra: Duration,
) -> Option<Instant> {
    let since = session.owing_since()?.min(started);
    match hurry {
        Hurry::UntilTimeout => Some(Instant::NEVER),
        Hurry::Within(grace) => Some(since + grace + extra * 2),
        Hurry::Stop => (session.has_unsent() || session.needs_tending()).then(|| since + BRIEFLY + extra),
    }
}

impl<N: Node> Drop for Panel<'_, N> {
    fn drop(&mut self) {
        let mut sessions = std::mem::take(&mut self.sessions);
        if !self.process.is_current() {
            return;
        }
        let needs_tending = sessions.iter().any(Session::needs_tending);
        for session in &mut sessions {
            session.begin_round(Instant::after(self.quorum.timeout));
        }
        self.pool.put(sessions);
        if needs_tending {
            start_tending(self.quorum);
        }
    }
}

/// Finishes in the background the releases that a slow node kept waiting.
fn start_tending<N: Node>(quorum: &Arc<Quorum<N>>) {
    let mut is_running = quorum.is_tended.get().lock();
    if *is_running {
        return;
    }
    let quorum = quorum.clone();
    let tend = move || {
        loop {
            std::thread::sleep(TENDING_INTERVAL);
            let mut is_running = quorum.is_tended.get().lock();
            *is_running = false;
            for pool in [&quorum.foreground, &quorum.background] {
                pool.for_each(|sessions| {
                    for session in sessions.iter_mut().filter(|session| session.needs_tending()) {
                        session.catch_up();
                        *is_running = true;
                    }
                });
            }
            if !*is_running {
                return;
            }
        }
    };
    // Without the thread, the leases run out instead.
    *is_running = sys::spawn("distlock-tend", tend).is_ok();
}
