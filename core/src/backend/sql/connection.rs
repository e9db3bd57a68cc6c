//! A logged-in connection. Answers come in the order of the statements, and each goes to its own
//! ticket, so one that comes late is never taken for another's.

use std::time::Duration;

use bytes::BytesMut;

use super::{Failure, Limit, Outcome, Rows, Statement};
use crate::clock::Instant;
use crate::net::Socket;

/// One protocol's framing of statements and answers.
pub trait Wire: Send {
    fn write(&mut self, statement: Statement, out: &mut BytesMut) -> Outcome<()>;

    /// Takes the next whole answer from `inbox`. The outer error ends the connection.
    fn read(&mut self, inbox: &mut BytesMut) -> Outcome<Option<Outcome<Rows>>>;

    /// Keeps an orderly close out of the server's error log.
    fn write_farewell(&self, out: &mut BytesMut);
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Ticket(u64);

pub struct Connection {
    socket: Outcome<Socket>,
    wire: Box<dyn Wire>,
    timeout: Duration,
    sent: u64,
    answered: u64,
    awaited: Vec<(Ticket, Option<Outcome<Rows>>)>,
    missed_refusal: bool,
}

impl Connection {
    pub fn new(socket: Socket, wire: impl Wire + 'static, timeout: Duration) -> Self {
        let (socket, wire) = (Ok(socket), Box::new(wire));
        Self { socket, wire, timeout, sent: 0, answered: 0, awaited: Vec::new(), missed_refusal: false }
    }

    pub fn ask<'a>(&mut self, sql: impl Into<Statement<'a>>, limit: Limit) -> Outcome<Rows> {
        let ticket = self.send(sql);
        let answer = limit.within(self.timeout).repeat(|until| self.take(ticket, until));
        self.forget(ticket);
        answer
    }

    /// Keeps the answer until `take` or `forget`.
    pub fn send<'a>(&mut self, sql: impl Into<Statement<'a>>) -> Ticket {
        let ticket = Ticket(self.sent);
        self.awaited.push((ticket, None));
        self.post(sql);
        ticket
    }

    /// Sends a statement whose answer nobody waits for.
    pub fn post<'a>(&mut self, sql: impl Into<Statement<'a>>) {
        self.sent += 1;
        self.attend(|socket, wire| {
            let mut bytes = BytesMut::with_capacity(128);
            wire.write(sql.into(), &mut bytes)?;
            socket.outbox.extend_from_slice(&bytes);
            Ok(socket.flush()?)
        });
    }

    /// Sleeps once at most: until input, `until` or a signal.
    pub fn take(&mut self, ticket: Ticket, until: Instant) -> Option<Outcome<Rows>> {
        if !self.await_end(ticket, until) {
            return None;
        }
        let slot = self.awaited.iter().position(|(awaited, _)| *awaited == ticket);
        let answer = slot.and_then(|slot| self.awaited.swap_remove(slot).1);
        answer.or_else(|| self.socket.as_ref().err().cloned().map(Err))
    }

    /// Sleeps like `take`, but leaves the answer. True once there is nothing more to wait for.
    pub fn await_end(&mut self, ticket: Ticket, until: Instant) -> bool {
        if !self.has_ended(ticket) {
            self.attend(|socket, _| Ok(socket.wait(until)?));
            self.sort_answers();
        }
        self.has_ended(ticket)
    }

    pub fn has_ended(&self, ticket: Ticket) -> bool {
        ticket.0 < self.answered || self.socket.is_err()
    }

    pub fn forget(&mut self, ticket: Ticket) {
        self.awaited.retain(|(awaited, _)| *awaited != ticket);
    }

    /// Takes in what has arrived, such as the news that the server has closed the connection.
    pub fn catch_up(&mut self) {
        while self.attend(|socket, _| Ok(socket.receive()?)) == Some(true) {
            self.sort_answers();
        }
    }

    /// Open, with no answer outstanding.
    pub fn is_idle(&self) -> bool {
        self.is_open() && self.answered == self.sent
    }

    pub fn is_open(&self) -> bool {
        self.socket.is_ok()
    }

    /// A statement failed after its sender had stopped waiting.
    pub fn missed_refusal(&self) -> bool {
        self.missed_refusal
    }

    pub fn close(&mut self, cause: &str) {
        // Unread input would keep MySQL from noticing that a waiting client has left.
        if self.is_idle() {
            self.attend(|socket, wire| {
                let mut bytes = BytesMut::new();
                wire.write_farewell(&mut bytes);
                socket.outbox.extend_from_slice(&bytes);
                Ok(socket.flush()?)
            });
        }
        self.attend(|_, _| Err::<(), _>(Failure::broken(cause)));
    }

    fn sort_answers(&mut self) {
        while let Some(Some(answer)) = self.attend(|socket, wire| wire.read(&mut socket.inbox)) {
            if self.answered == self.sent {
                return self.close("the server answered a statement that was not sent");
            }
            match self.awaited.iter_mut().find(|(ticket, _)| ticket.0 == self.answered) {
                Some((_, slot)) => *slot = Some(answer),
                None => self.missed_refusal |= answer.is_err(),
            }
            self.answered += 1;
        }
    }

    /// Does I/O on an open socket. A failure closes it, and is the answer to every ticket from then on.
    fn attend<T>(&mut self, work: impl FnOnce(&mut Socket, &mut dyn Wire) -> Outcome<T>) -> Option<T> {
        work(self.socket.as_mut().ok()?, &mut *self.wire)
            .map_err(|failure| self.socket = Err(failure.into_fatal()))
            .ok()
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.close("closed");
    }
}
