//! The one pipelined connection. Any thread may send on it, and whichever thread is waiting reads.
//!
//! Replies are matched to requests by order. A caller that stops waiting leaves its request in
//! place, so a late reply never answers another request, and a release that is sent behind an
//! unanswered acquire runs after it.

use std::collections::{BTreeMap, VecDeque};
use std::future::poll_fn;
use std::sync::{Arc, Weak};
use std::task::{Context, Poll};
use std::time::Duration;

use parking_lot::Mutex;

use super::socket::MAX_READS;
use super::{Address, Codec, Frame, Listener, Socket};
use crate::clock::{Deadline, Instant};
use crate::failure::{Cause, Failure, Outcome};
use crate::runtime::{Interest, Slot, Source, wake_at, watch};

/// A shorter silence says nothing about the connection.
const SHORTEST_STALL: Duration = Duration::from_millis(10);
/// After a read this recent, another is skipped: what it would find could as well still be in transit.
const JUST_READ: Duration = Duration::from_micros(10);
/// After a server had more to send than one catching up takes in, the next one is skipped for this long.
const PAUSE_AFTER_FLOOD: Duration = Duration::from_millis(100);

/// A handle. The socket closes with the last one, or at `close`.
pub struct Connection<C: Codec>(Arc<Shared<C>>);

struct Shared<C: Codec> {
    address: Address,
    timeout: Duration,
    state: Mutex<State<C>>,
}

struct State<C: Codec> {
    socket: Outcome<Socket>,
    codec: C,
    /// One for each request that has no reply yet. A slot that nobody else refers to is abandoned.
    unanswered: VecDeque<Arc<Slot<Outcome<C::Reply>>>>,
    listeners: BTreeMap<Vec<u8>, Vec<Weak<Listener>>>,
    /// Since when the server has owed a reply and sent none.
    silent_since: Instant,
    last_reply: Option<Instant>,
    flooded_at: Option<Instant>,
    /// A request timed out. It takes no new work until the server has caught up.
    is_stalled: bool,
    is_retired: bool,
}

impl<C: Codec> Clone for Connection<C> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<C: Codec> Connection<C> {
    /// `timeout` is the longest that the server may stay silent while it owes a reply.
    pub fn new(socket: Socket, codec: C, timeout: Duration) -> Self {
        let address = socket.address().clone();
        let state = State {
            socket: Ok(socket),
            codec,
            unanswered: VecDeque::new(),
            listeners: BTreeMap::new(),
            silent_since: Instant::now(),
            last_reply: None,
            flooded_at: None,
            is_stalled: false,
            is_retired: false,
        };
        Self(Arc::new(Shared { address, timeout, state: Mutex::new(state) }))
    }

    pub fn address(&self) -> &Address {
        &self.0.address
    }

    /// `None` for a unix socket.
    pub fn local_port(&self) -> Option<u16> {
        self.0.state.lock().socket.as_ref().ok()?.local_port()
    }

    pub fn timeout(&self) -> Duration {
        self.0.timeout
    }

    /// Queues a request that has one reply. It leaves when the running future next waits or ends.
    pub fn send(&self, write: impl FnOnce(&mut C, &mut Vec<u8>)) -> PendingReply<C> {
        self.try_send(|codec, out| {
            write(codec, out);
            Ok(())
        })
    }

    /// If `write` fails, it must have written nothing, and its failure is the reply.
    pub fn try_send(&self, write: impl FnOnce(&mut C, &mut Vec<u8>) -> Outcome<()>) -> PendingReply<C> {
        watch(self.0.clone());
        self.enqueue(write)
    }

    /// Sends a request at once, and never looks at its reply. It needs no running future.
    pub fn post(&self, write: impl FnOnce(&mut C, &mut Vec<u8>) -> Outcome<()>) {
        self.enqueue(write);
        self.0.flush();
    }

    fn enqueue(&self, write: impl FnOnce(&mut C, &mut Vec<u8>) -> Outcome<()>) -> PendingReply<C> {
        let (slot, sent) = (Arc::new(Slot::default()), Instant::now());
        let state = &mut *self.0.state.lock();
        let socket = state.socket.as_mut().map_err(|closed| closed.clone());
        match socket.and_then(|socket| write(&mut state.codec, &mut socket.outbox)) {
            Ok(()) => {
                if state.unanswered.is_empty() {
                    state.silent_since = sent;
                }
                state.unanswered.push_back(slot.clone());
            }
            Err(failure) => slot.fill(Err(failure)),
        }
        PendingReply { connection: Arc::downgrade(&self.0), slot, sent }
    }

    /// No I/O happens on the connection meanwhile.
    pub fn with_codec<T>(&self, use_codec: impl FnOnce(&mut C) -> T) -> T {
        use_codec(&mut self.0.state.lock().codec)
    }

    /// The listener hears of each event on `topic`, and of the end of the connection, until it is dropped.
    pub fn add_listener(&self, topic: &[u8], listener: &Arc<Listener>) {
        listener.attach(self.0.clone());
        let mut state = self.0.state.lock();
        if state.socket.is_err() {
            return listener.notify(None);
        }
        state.listeners.retain(|_, all| {
            all.retain(|one| one.strong_count() > 0);
            !all.is_empty()
        });
        let all = state.listeners.entry(topic.to_vec()).or_default();
        if !all.iter().any(|one| one.as_ptr() == Arc::as_ptr(listener)) {
            all.push(Arc::downgrade(listener));
        }
    }

    pub fn has_listener(&self, topic: &[u8]) -> bool {
        self.0
            .state
            .lock()
            .listeners
            .get(topic)
            .is_some_and(|all| all.iter().any(|one| one.strong_count() > 0))
    }

    /// Takes in what came while nobody waited, such as the server's closing of the connection.
    pub fn catch_up(&self) {
        self.0.state.lock().catch_up(Instant::now());
    }

    /// Catches up, and tells whether it takes new work.
    pub fn is_working_at(&self, now: Instant) -> bool {
        let mut state = self.0.state.lock();
        state.catch_up(now);
        state.socket.is_ok() && !state.is_retired && !state.is_stalled
    }

    /// Why it has ended, if it has.
    pub fn failure(&self) -> Option<Failure> {
        self.0.state.lock().socket.as_ref().err().cloned()
    }

    pub fn is_stalled(&self) -> bool {
        self.0.state.lock().is_stalled
    }

    /// False for good once it is closed or retired.
    pub fn is_reusable(&self) -> bool {
        let state = self.0.state.lock();
        state.socket.is_ok() && !state.is_retired
    }

    /// It leaves its pool. Requests under way go on.
    pub fn retire(&self) {
        self.0.state.lock().is_retired = true;
    }

    pub fn close(&self, reason: &str) {
        let mut state = self.0.state.lock();
        state.send_quit();
        state.end(Failure::disconnected(reason));
    }

    pub fn unanswered(&self) -> usize {
        self.0.state.lock().unanswered.len()
    }

    /// The server owes a reply that its caller has stopped waiting for.
    pub fn is_behind(&self) -> bool {
        self.0.state.lock().unanswered.front().is_some_and(|slot| Arc::strong_count(slot) == 1)
    }

    pub fn silent_since(&self) -> Option<Instant> {
        let state = self.0.state.lock();
        (!state.unanswered.is_empty()).then_some(state.silent_since)
    }
}

impl<C: Codec> Source for Shared<C> {
    fn flush(&self) {
        self.state.lock().flush();
    }

    fn interest(&self) -> Option<Interest> {
        self.state.lock().socket.as_ref().ok().map(Socket::interest)
    }

    fn advance(&self) {
        let mut state = self.state.lock();
        state.receive();
        state.flush();
    }
}

impl<C: Codec> State<C> {
    fn catch_up(&mut self, now: Instant) {
        // With requests queued, or with a reply just read, this has just been done.
        let has_just_read =
            self.unanswered.is_empty() && self.last_reply.is_some_and(|read| now < read + JUST_READ);
        if !has_just_read && self.socket.as_ref().is_ok_and(|socket| socket.outbox.is_empty()) {
            self.receive_waiting();
        }
    }

    fn flush(&mut self) {
        if let Ok(Err(failure)) = self.socket.as_mut().map(Socket::flush) {
            // A server that turns a client away says why, and then closes.
            self.receive_waiting();
            self.end(failure);
        }
    }

    /// Reads what has arrived, within a bound: many requests on one flooded connection must not starve the others.
    fn receive_waiting(&mut self) {
        let is_due = self.flooded_at.is_none_or(|time| (time + PAUSE_AFTER_FLOOD).has_passed());
        if is_due && (0..MAX_READS).all(|_| self.receive()) {
            self.flooded_at = Some(Instant::now());
        }
    }

    /// Reads once. True if there may be more.
    fn receive(&mut self) -> bool {
        self.read_frames().map_err(|failure| self.end(failure)).unwrap_or(false)
    }

    fn read_frames(&mut self) -> Outcome<bool> {
        let Ok(socket) = &mut self.socket else { return Ok(false) };
        let (has_read, mut read_at) = (socket.receive()?, None);
        while !socket.inbox.is_empty()
            && let Some(frame) = self.codec.parse(&mut socket.inbox)?
        {
            match frame {
                Frame::Reply(reply) => {
                    let slot = self.unanswered.pop_front();
                    slot.ok_or_else(|| Failure::disconnected("it sent a reply to no request"))?
                        .fill(Ok(reply));
                    self.silent_since = *read_at.get_or_insert_with(Instant::now);
                    self.last_reply = Some(self.silent_since);
                    self.is_stalled &= !self.unanswered.is_empty();
                }
                Frame::Event(topic) => notify(self.listeners.get(&topic).into_iter().flatten(), Some(&topic)),
            }
        }
        Ok(has_read)
    }

    /// Unread input would keep MySQL from noticing that a waiting client has left.
    fn send_quit(&mut self) {
        if let Ok(socket) = &mut self.socket
            && self.unanswered.is_empty()
        {
            self.codec.write_quit(&mut socket.outbox);
            let _ = socket.flush();
        }
    }

    fn end(&mut self, failure: Failure) {
        let Ok(socket) = &self.socket else { return };
        // Another thread may be polling the descriptor, which would keep it open.
        socket.shut_down();
        for slot in self.unanswered.drain(..) {
            slot.fill(Err(failure.clone().with_unknown_outcome(true)));
        }
        notify(std::mem::take(&mut self.listeners).values().flatten(), None);
        self.socket = Err(failure);
    }
}

fn notify<'a>(listeners: impl Iterator<Item = &'a Weak<Listener>>, topic: Option<&[u8]>) {
    listeners.filter_map(Weak::upgrade).for_each(|listener| listener.notify(topic));
}

impl<C: Codec> Drop for State<C> {
    fn drop(&mut self) {
        self.send_quit();
        self.end(Failure::disconnected("the connection was closed"));
    }
}

/// The reply to one request. Dropping it does not take the request back.
pub struct PendingReply<C: Codec> {
    connection: Weak<Shared<C>>,
    slot: Arc<Slot<Outcome<C::Reply>>>,
    sent: Instant,
}

impl<C: Codec> Clone for PendingReply<C> {
    fn clone(&self) -> Self {
        Self { connection: self.connection.clone(), slot: self.slot.clone(), sent: self.sent }
    }
}

impl<C: Codec> PendingReply<C> {
    /// True also if the connection has ended.
    pub fn has_arrived(&self) -> bool {
        self.slot.is_filled()
    }

    /// For a request that blocks in the server, where silence is no fault.
    pub async fn arrival(&self) {
        poll_fn(|context| self.poll_arrival(context)).await;
    }

    pub fn get(self, deadline: Deadline) -> impl Future<Output = Outcome<C::Reply>> {
        poll_fn(move |context| self.poll(context, deadline, Slot::take))
    }

    /// Leaves the reply for the other copies of this handle.
    pub fn get_copy(&self, deadline: Deadline) -> impl Future<Output = Outcome<C::Reply>>
    where
        C::Reply: Clone,
    {
        poll_fn(move |context| self.poll(context, deadline, Slot::get))
    }

    fn poll(
        &self,
        context: &Context,
        deadline: Deadline,
        read: impl Fn(&Slot<Outcome<C::Reply>>) -> Option<Outcome<C::Reply>>,
    ) -> Poll<Outcome<C::Reply>> {
        if let Some(reply) = read(&self.slot) {
            return Poll::Ready(reply);
        }
        self.poll_in_time(context, deadline).map(|in_time| {
            in_time?;
            read(&self.slot).unwrap_or_else(|| Err(Failure::new(Cause::Other, "the reply was taken twice")))
        })
    }

    /// Each reply to an earlier request starts the time anew.
    fn poll_in_time(&self, context: &Context, deadline: Deadline) -> Poll<Outcome<()>> {
        let pending = self.slot.poll_filled(context).is_pending().then(|| self.connection.upgrade());
        let Some(connection) = pending.flatten() else { return Poll::Ready(Ok(())) };
        watch(connection.clone());
        let mut state = connection.state.lock();
        let until =
            |state: &State<C>| deadline.for_reply(self.sent.max(state.silent_since), connection.timeout);
        // After a pause of this process, a reply that is already here still counts.
        if until(&state).has_passed() && !self.has_arrived() {
            state.receive_waiting();
            if self.has_arrived() {
                return Poll::Ready(Ok(()));
            }
            if until(&state).has_passed() {
                return Poll::Ready(Err(self.time_out(&mut state)));
            }
        }
        wake_at(until(&state));
        Poll::Pending
    }

    fn poll_arrival(&self, context: &Context) -> Poll<()> {
        let arrival = self.slot.poll_filled(context);
        if arrival.is_pending()
            && let Some(connection) = self.connection.upgrade()
        {
            watch(connection);
        }
        arrival
    }

    fn time_out(&self, state: &mut State<C>) -> Failure {
        let now = Instant::now();
        let waited = now.since(self.sent);
        state.is_stalled |= now.since(state.silent_since) >= SHORTEST_STALL.max(waited / 2);
        let text = format!("timed out after {:.3} s waiting for an answer", waited.as_secs_f64());
        Failure::new(Cause::Silent, text).with_unknown_outcome(true)
    }
}
