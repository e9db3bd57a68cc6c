//! Operations on their way to one node.
//!
//! Requests are pipelined, and each reply is matched to its request by order. A caller that stops
//! waiting therefore leaves its requests in place: their replies are read later and thrown away,
//! and a release sent behind an unanswered acquire runs after it.

use std::collections::VecDeque;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use super::votes::{Answer, Failure};
use super::{Connection, Node, Op, Step, Verb};
use crate::clock::Instant;
use crate::net::{Address, Interest, Ready};

/// Unanswered requests beyond which a server gets only releases, and then nothing.
const BACKLOG: usize = 256;
const RELEASE_BACKLOG: usize = 2048;
/// How long a silent connection is kept for the sake of the releases on it.
const RETIREMENT: Duration = Duration::from_secs(60);
const MAX_RETIRED: usize = 4;
const MAX_REPEATS: usize = 16;
const RETRY_PAUSE: Duration = Duration::from_millis(5);
const MAX_REDIRECTS: u8 = 8;

pub(super) struct Session<N: Node> {
    node: Arc<N>,
    links: Vec<Link<N>>,
    /// Calls to route again, and when.
    postponed: Vec<(Instant, Call<N>)>,
    /// Calls of earlier rounds are abandoned.
    round: u64,
    cutoff: Instant,
    /// Those of this round, each with its slot.
    pub answers: Vec<(usize, Answer)>,
}

struct Link<N: Node> {
    connection: Connection<N>,
    /// Waiting for the connection to be ready.
    unsent: VecDeque<Call<N>>,
    sent: VecDeque<Call<N>>,
    /// Since when the server has owed something without a word.
    silent_since: Instant,
    /// Silent for too long to take new calls.
    retired: bool,
}

struct Call<N: Node> {
    op: Op,
    progress: N::Progress,
    round: u64,
    slot: usize,
    /// Since it was last routed.
    redirects: u8,
    rerouted: bool,
    /// A release that its sender will not repeat.
    is_clean_up: bool,
    /// Why it was last postponed.
    setback: Option<String>,
    /// It takes back a grant that does not count, for this reason.
    fails_with: Option<String>,
    /// Some request of it has been written.
    may_have_run: bool,
}

impl<N: Node> Call<N> {
    fn new(op: Op, round: u64, slot: usize) -> Self {
        let progress = N::Progress::default();
        Self {
            op,
            progress,
            round,
            slot,
            redirects: 0,
            rerouted: false,
            is_clean_up: false,
            setback: None,
            fails_with: None,
            may_have_run: false,
        }
    }

    /// Nobody waits for its answer: rounds count from one.
    fn abandoned(op: Op) -> Self {
        Self::new(op, 0, 0)
    }

    /// An abandoned call goes on only if it is a release that cannot hit a later hold.
    fn is_wanted(&self, round: u64) -> bool {
        self.round == round || (self.is_release() && !self.op.token.is_chosen())
    }

    fn is_release(&self) -> bool {
        matches!(self.op.verb, Verb::Release(_) | Verb::Yield(_))
    }
}

impl<N: Node> Link<N> {
    fn calls(&self) -> impl DoubleEndedIterator<Item = &Call<N>> {
        self.sent.iter().chain(&self.unsent)
    }

    fn is_idle(&self) -> bool {
        self.sent.is_empty() && self.unsent.is_empty()
    }

    /// Clean-ups get one more chance on a new connection, in case only this one is broken.
    fn releases_to_repeat(&self) -> Vec<Call<N>> {
        let clean_ups = self.calls().filter(|call| call.is_clean_up);
        clean_ups.take(MAX_REPEATS).map(|call| Call::abandoned(call.op.clone())).collect()
    }

    /// A release on it still needs this process.
    fn needs_tending(&self) -> bool {
        let runs_alone =
            N::RELEASES_IN_ONE_REQUEST && self.unsent.is_empty() && self.connection.socket.is_flushed();
        !runs_alone && self.calls().rev().any(Call::is_release)
    }
}

impl<N: Node> Session<N> {
    pub fn new(node: Arc<N>) -> Self {
        Self {
            node,
            links: Vec::new(),
            postponed: Vec::new(),
            round: 0,
            cutoff: Instant::NEVER,
            answers: Vec::new(),
        }
    }

    /// Abandons the calls so far.
    pub fn begin_round(&mut self, cutoff: Instant) {
        self.round += 1;
        self.cutoff = cutoff;
        self.answers.clear();
    }

    /// Reads what came while nobody looked, and so finds closed connections before they get a request.
    pub fn catch_up(&mut self) {
        self.drive(|link| link.connection.socket.receive(), true);
        self.retire_silent(self.node.transport().timeout);
    }

    /// Gives no more calls to connections that have owed an answer for this long.
    pub fn retire_silent(&mut self, limit: Duration) {
        let now = Instant::now();
        let mut repeats = Vec::new();
        for link in self.links.iter_mut().filter(|link| !link.is_idle() && !link.retired) {
            link.retired = link.connection.socket.is_connected() && now.since(link.silent_since) >= limit;
            if link.retired {
                self.node.forget_route();
                repeats.extend(link.releases_to_repeat());
            }
        }
        let mut room = MAX_RETIRED;
        self.links.retain(|link| {
            let keep =
                link.retired && room > 0 && link.needs_tending() && now.since(link.silent_since) < RETIREMENT;
            room -= usize::from(keep);
            keep || !link.retired
        });
        repeats.into_iter().for_each(|call| self.route(call));
    }

    pub fn submit(&mut self, slot: usize, op: Op, is_clean_up: bool) {
        self.route(Call { is_clean_up, ..Call::new(op, self.round, slot) });
    }

    /// Writes what was submitted, and does the I/O that a `poll` made possible.
    pub fn advance(&mut self, ready: &Ready) {
        self.drive(|link| link.connection.socket.advance(ready).map(|()| false), false);
    }

    /// Adds what to poll, and returns when to `advance` in any case.
    pub fn interests<'a>(&'a self, interests: &mut Vec<Interest<'a>>) -> Instant {
        let busy = self.links.iter().filter(|link| !link.is_idle());
        interests.extend(busy.filter_map(|link| link.connection.socket.interest()));
        // A redirect leaves a call on a link that `drive` may already have passed.
        if self.links.iter().any(|link| link.connection.is_ready() && !link.unsent.is_empty()) {
            return Instant::now();
        }
        self.postponed.iter().map(|(due, _)| *due).fold(Instant::NEVER, Instant::min)
    }

    /// Since when the node has been silent, if it owes an answer in this round.
    pub fn owing_since(&self) -> Option<Instant> {
        let owing = |link: &&Link<N>| link.calls().rev().take(BACKLOG).any(|call| call.round == self.round);
        let postponed =
            self.postponed.iter().find(|(_, call)| call.round == self.round).map(|_| Instant::now());
        self.links.iter().filter(owing).map(|link| link.silent_since).max().or(postponed)
    }

    pub fn is_connecting(&self) -> bool {
        self.links.iter().any(|link| !link.connection.socket.is_connected())
    }

    pub fn has_unsent(&self) -> bool {
        self.links.iter().any(|link| !link.unsent.is_empty() && !link.retired)
    }

    pub fn needs_tending(&self) -> bool {
        self.links.iter().any(Link::needs_tending) || self.postponed.iter().any(|(_, call)| call.is_release())
    }

    /// What to say of a call of this round that has no answer yet.
    pub fn overdue(&self, slot: usize, waited: Duration) -> Failure {
        let on_links = self.links.iter().flat_map(|link| link.calls().rev());
        let mut calls = on_links.chain(self.postponed.iter().map(|(_, call)| call));
        let call = calls.find(|call| call.round == self.round && call.slot == slot);
        let may_have_run = call.is_none_or(|call| call.may_have_run);
        let stage = match call.and_then(|call| call.fails_with.as_ref().or(call.setback.as_ref())) {
            Some(setback) => format!("of retries; {setback}"),
            None if may_have_run => "waiting for an answer".into(),
            None => "connecting".into(),
        };
        Failure::new(format!("timed out after {:.3} s {stage}", waited.as_secs_f64()), may_have_run)
    }

    fn route(&mut self, call: Call<N>) {
        match self.node.route(&call.op.key, self.cutoff) {
            Ok(address) => self.enqueue(call, address),
            Err(cause) => self.fail(call, cause),
        }
    }

    fn enqueue(&mut self, call: Call<N>, address: Address) {
        let known = self.links.iter().position(|link| !link.retired && link.connection.address == address);
        let index = known.unwrap_or(self.links.len());
        if known.is_none() {
            let connection = match Connection::open_and_probe(&*self.node, address) {
                Ok(connection) => connection,
                Err(cause) => return self.reroute_or_fail(call, cause.to_string()),
            };
            let (unsent, sent) = Default::default();
            self.links.push(Link { connection, unsent, sent, silent_since: Instant::NEVER, retired: false });
        }
        let link = &mut self.links[index];
        let limit = if call.is_release() { RELEASE_BACKLOG } else { BACKLOG };
        if link.calls().nth(limit).is_some_and(|old| old.round != self.round) {
            return self.fail(call, "it has stopped answering".into());
        }
        if link.is_idle() {
            link.silent_since = Instant::now();
        }
        link.unsent.push_back(call);
    }

    /// Runs `io` on the links, again while it returns true, and acts on the frames that it brings.
    fn drive(&mut self, io: impl Fn(&mut Link<N>) -> io::Result<bool>, idle_too: bool) {
        if !self.postponed.is_empty() {
            let due: Vec<_> = self.postponed.extract_if(.., |(due, _)| due.has_passed()).collect();
            for (_, call) in due {
                if call.round == self.round || (call.is_wanted(self.round) && !self.cutoff.has_passed()) {
                    self.route(call);
                }
            }
        }
        let mut index = 0;
        while index < self.links.len() {
            let outcome =
                if idle_too || !self.links[index].is_idle() { self.drive_link(index, &io) } else { Ok(()) };
            match outcome {
                Ok(()) => index += 1,
                Err(cause) if self.reopen_without_probe(index, &cause) => index += 1,
                Err(cause) => self.close(index, &cause.to_string()),
            }
        }
    }

    /// No call has been sent while a probe is unanswered.
    fn reopen_without_probe(&mut self, index: usize, cause: &io::Error) -> bool {
        let connection = &mut self.links[index].connection;
        connection.rejected_probe(cause)
            && self.node.may_skip_probe()
            && Connection::open(&*self.node, connection.address.clone()).map(|new| *connection = new).is_ok()
    }

    fn drive_link(&mut self, index: usize, io: impl Fn(&mut Link<N>) -> io::Result<bool>) -> io::Result<()> {
        loop {
            let again = io(&mut self.links[index])?;
            while let Some(frame) = self.links[index].connection.frame(&self.node)? {
                self.on_frame(index, frame)?;
            }
            if !again {
                break;
            }
        }
        let Link { connection, unsent, sent, .. } = &mut self.links[index];
        while connection.is_ready()
            && let Some(mut call) = unsent.pop_front()
        {
            if call.is_wanted(self.round) {
                let written = self.node.send(
                    &call.op,
                    &mut call.progress,
                    &mut connection.memory,
                    &mut connection.socket.outbox,
                );
                call.may_have_run = true;
                sent.push_back(call);
                written?;
            }
        }
        connection.socket.flush()
    }

    fn on_frame(&mut self, index: usize, frame: N::Frame) -> io::Result<()> {
        let link = &mut self.links[index];
        link.silent_since = Instant::now();
        let call = link.sent.front_mut().ok_or_else(|| io::Error::other("it sent a reply to no request"))?;
        let step = self.node.receive(&call.op, &mut call.progress, &mut link.connection.memory, frame)?;
        let Some(mut call) = link.sent.pop_front_if(|_| !matches!(step, Step::More)) else { return Ok(()) };
        call.may_have_run = matches!(step, Step::Continue | Step::Unconfirmed(_));
        match step {
            Step::More => (),
            Step::Done(reply) => self.answer(&call, Ok(reply)),
            Step::Refused(cause) => self.fail(call, cause),
            Step::Continue => link.unsent.push_back(call),
            Step::Redirect(_) if call.redirects == MAX_REDIRECTS => {
                self.postpone(call, "it redirects in a circle".into());
            }
            Step::Redirect(address) => {
                call.redirects += 1;
                self.enqueue(call, address);
            }
            Step::Later(cause) => self.postpone(call, cause),
            Step::Demoted(cause) => {
                link.retired = true;
                self.node.forget_route();
                self.retry_once(call, cause);
            }
            Step::Unconfirmed(cause) => {
                self.node.forget_route();
                if matches!(call.op.verb, Verb::Add(_) | Verb::Acquire(..)) {
                    // Taken back here and now: the caller's release would follow the new route.
                    let release = Op { verb: Verb::Release(None), ..call.op };
                    link.unsent.push_back(Call {
                        fails_with: Some(cause),
                        ..Call::new(release, call.round, call.slot)
                    });
                } else {
                    self.fail(call, cause);
                }
            }
        }
        Ok(())
    }

    fn close(&mut self, index: usize, cause: &str) {
        let link = self.links.remove(index);
        self.node.forget_route();
        let repeats = if link.retired { Vec::new() } else { link.releases_to_repeat() };
        repeats.into_iter().for_each(|call| self.route(call));
        let round = self.round;
        for call in link.sent.into_iter().chain(link.unsent).filter(|call| call.round == round) {
            self.reroute_or_fail(call, cause.into());
        }
    }

    fn reroute_or_fail(&mut self, call: Call<N>, cause: String) {
        if self.node.forget_route() && !call.may_have_run {
            self.retry_once(call, cause)
        } else {
            self.fail(call, cause)
        }
    }

    fn retry_once(&mut self, mut call: Call<N>, cause: String) {
        if std::mem::replace(&mut call.rerouted, true) {
            self.fail(call, cause)
        } else {
            self.postpone(call, cause)
        }
    }

    fn postpone(&mut self, mut call: Call<N>, cause: String) {
        call.setback = Some(cause);
        call.redirects = 0;
        self.postponed.push((Instant::after(RETRY_PAUSE), call));
    }

    fn fail(&mut self, call: Call<N>, cause: String) {
        self.answer(&call, Err(Failure::new(cause, call.may_have_run)));
    }

    fn answer(&mut self, call: &Call<N>, answer: Answer) {
        if call.round == self.round {
            let refused = call
                .fails_with
                .clone()
                .map(|cause| Err(Failure { cause, may_have_run: true, is_unconfirmed: true }));
            self.answers.push((call.slot, refused.unwrap_or(answer)));
        }
    }
}
