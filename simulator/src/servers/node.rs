//! One server in the world: its clock, its connections, and what faults do to it.

use std::cell::{Cell, RefCell, RefMut};
use std::collections::BTreeMap;
use std::rc::Rc;

use fastrand::Rng;

use super::{ClientId, EPOCH_MARKER, Output, Phase, Record, Refusal, Service, new_service};
use crate::checks::{self, Erasure};
use crate::faults;
use crate::flaws::Flaw;
use crate::os::{Connection, Cut};
use crate::plan::{Plan, stored_name};
use crate::report::Count;
use crate::time::{Clock, Time};
use crate::trace::shown;
use crate::world::{count, now, world};

/// A connection, with the start of a request that is not whole yet.
type Peer = (Rc<Connection>, Vec<u8>);

pub struct Node {
    index: usize,
    pub clock: Clock,
    service: RefCell<Box<dyn Service>>,
    clients: RefCell<BTreeMap<ClientId, Peer>>,
    is_down: Cell<bool>,
    is_full: Cell<bool>,
    /// When it last started, or lost its marker.
    epoch_began: Cell<Time>,
    /// When it last went back to a snapshot.
    pub restored_at: Cell<Option<Time>>,
    /// That of its marker, and when it last answered without a settled one.
    phase: Cell<Option<Phase>>,
    last_in_grace: Cell<Option<Time>>,
    /// Every request in order, if someone has asked for them.
    pub recording: RefCell<Option<Output>>,
}

impl Node {
    pub fn new(index: usize, plan: &Plan, random: &mut Rng, flaw: Option<&'static Flaw>) -> Self {
        Self {
            index,
            clock: plan.draw_clock(random),
            service: RefCell::new(new_service(plan.protocol, plan.has_old_servers, flaw)),
            clients: RefCell::default(),
            is_down: Cell::default(),
            is_full: Cell::default(),
            epoch_began: Cell::default(),
            restored_at: Cell::default(),
            phase: Cell::default(),
            last_in_grace: Cell::default(),
            recording: RefCell::default(),
        }
    }

    fn service(&self) -> RefMut<'_, Box<dyn Service>> {
        let mut service = self.service.borrow_mut();
        service.set_time(self.clock.wall_time(now()));
        service
    }

    pub fn is_up(&self) -> bool {
        !self.is_down.get()
    }

    pub fn is_connected(&self, client: ClientId) -> bool {
        self.clients.borrow().contains_key(&client)
    }

    pub fn accept(&self, connection: &Rc<Connection>) {
        if self.is_full.get() {
            connection.reply(self.service().turn_away().into());
            return connection.hang_up();
        }
        self.clients.borrow_mut().insert(connection.handle, (connection.clone(), Vec::new()));
    }

    pub fn disconnect(&self, client: ClientId) {
        self.clients.borrow_mut().remove(&client);
        self.service().disconnect(client);
    }

    /// `breaks` is the key whose `forceUnlock()` sent the bytes.
    pub fn receive(&self, from: &Rc<Connection>, bytes: Vec<u8>, breaks: Option<usize>) {
        let mut output = Output::new();
        match breaks {
            Some(key) => {
                self.erasing(key..key + 1, Erasure::Deleted, || self.serve(from, bytes, &mut output))
            }
            None => self.serve(from, bytes, &mut output),
        }
        self.follow_grace();
        for (client, bytes) in output {
            let to = self.clients.borrow().get(&client).map(|(to, _)| to.clone());
            if let Some(to) = to {
                faults::offer(&to);
                if bytes.get(4..).is_some_and(|rest| rest.starts_with(b"$7\r\nmessage")) {
                    faults::offer_at_message(&to);
                }
                if self.is_connected(client) {
                    to.reply(bytes);
                }
            }
        }
    }

    fn serve(&self, from: &Connection, bytes: Vec<u8>, output: &mut Output) {
        let (mut service, mut clients) = (self.service(), self.clients.borrow_mut());
        let Some((_, unserved)) = clients.get_mut(&from.handle) else { return };
        let input = if unserved.is_empty() { bytes } else { [std::mem::take(unserved), bytes].concat() };
        let (mut rest, mut answered) = (&input[..], 0);
        while let Some(length) = service.serve(from.handle, rest, output) {
            let request = rest.split_off(..length).expect("a request is part of the input");
            trace!(
                "    p{} c{} s{}: {} => {}",
                from.process.id,
                from.handle,
                self.index,
                service.describe(request),
                output[answered..].iter().map(|(_, bytes)| shown(bytes)).collect::<Vec<_>>().join(" | ")
            );
            count(Count::Request);
            let marker = || service.records(EPOCH_MARKER).pop().map(|one| one.token).unwrap_or_default();
            checks::note_request(request, &output[answered..], marker);
            answered = output.len();
            self.recording.borrow_mut().iter_mut().for_each(|all| all.push((from.handle, request.into())));
        }
        unserved.extend(rest);
        output.dedup_by(|(later, more), (client, bytes)| later == client && (bytes.append(more), true).1);
    }

    pub fn epoch_began(&self) -> Time {
        self.epoch_began.get()
    }

    /// Whether it lets callers in.
    pub fn is_settled(&self) -> bool {
        !world().plan.has_grace || (self.is_up() && self.phase.get() == Some(Phase::Settled))
    }

    pub fn was_in_grace_since(&self, start: Time) -> bool {
        self.last_in_grace.get() >= Some(start)
    }

    fn begin_epoch(&self) {
        self.epoch_began.set(now());
        self.phase.set(self.service().phase());
    }

    /// Tells the checks what requests have done to a server that is not settled.
    fn follow_grace(&self) {
        if self.is_settled() {
            return;
        }
        self.last_in_grace.set(Some(now()));
        let Some(phase) = self.service().phase() else { return };
        if (self.phase.replace(Some(phase)), phase) == (None, Phase::Settled) {
            return checks::note_skipped_grace(self.index);
        }
        for key in 0..world().plan.keys {
            for record in self.records(key) {
                checks::note_record_in_grace(self.index, key, record.token, phase);
            }
        }
    }

    pub fn records(&self, key: usize) -> Vec<Record> {
        self.service().records(&stored_name(key))
    }

    pub fn keys(&self) -> Vec<(Vec<u8>, bool)> {
        self.service().keys()
    }

    pub fn set_refusal(&self, refusal: Option<Refusal>) {
        self.is_full.set(refusal == Some(Refusal::TooManyClients));
        self.service().set_refusal(refusal);
    }

    pub fn stop(&self, how: Cut) {
        self.is_down.set(true);
        self.clients.take().into_values().for_each(|(connection, _)| connection.cut(how));
    }

    pub fn start(&self) {
        if self.is_down.replace(false) {
            self.service().restart();
            self.begin_epoch();
        }
    }

    pub fn flush(&self) {
        self.erasing(0..world().plan.keys, Erasure::Forgotten, || self.service().flush());
        self.begin_epoch();
    }

    pub fn save_snapshot(&self) {
        self.service().save_snapshot();
    }

    pub fn load_snapshot(&self) {
        self.erasing(0..world().plan.keys, Erasure::Forgotten, || self.service().load_snapshot());
        self.restored_at.set(Some(now()));
    }

    pub fn evict(&self, name: &[u8]) {
        self.erasing(0..world().plan.keys, Erasure::Deleted, || self.service().remove(name));
        if name == EPOCH_MARKER {
            self.begin_epoch();
        }
    }

    /// Tells the checks which records of these keys `change` has removed or weakened.
    fn erasing(&self, keys: std::ops::Range<usize>, how: Erasure, change: impl FnOnce()) {
        let before: Vec<_> = keys.map(|key| (key, self.records(key))).collect();
        change();
        for (key, records) in before {
            let kept = self.records(key);
            for gone in records.into_iter().filter(|old| !kept.contains(old)) {
                checks::note_erasure(self.index, key, gone.token, how);
            }
        }
    }
}
