//! The Pub/Sub connection on which a waiter hears that its turn has come.

use std::io;
use std::sync::Arc;

use redis::{Value, cmd};
use uuid::Uuid;

use super::RedisNode;
use super::side_key::side_key;
use super::topology::Topology;
use crate::backend::quorum::{Connection, Hearing, Listener, Node};
use crate::clock::Instant;
use crate::key::Key;
use crate::net::{Interest, Ready};
use crate::token::Token;

/// Stays subscribed between waits, so that the next wait for the same key costs no request.
/// The channel is its own, and is called only while it has a ticket in the queue.
pub(super) struct Subscriber {
    node: Arc<RedisNode>,
    role: String,
    channel: Vec<u8>,
    connection: Option<Connection<RedisNode>>,
    state: State,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Unsubscribed,
    /// Gives up on the connection at `by`.
    Asking {
        is_sent: bool,
        by: Instant,
    },
    Listening,
    /// The user has no right to this channel.
    Refused,
}

impl Subscriber {
    pub fn new(node: Arc<RedisNode>) -> Self {
        let role = format!("wake:{}", Uuid::new_v4().simple());
        Self { node, role, channel: Vec::new(), connection: None, state: State::Unsubscribed }
    }

    /// In a Cluster only a sharded channel tells the publisher whether anyone listens.
    fn is_sharded(&self) -> bool {
        matches!(self.node.topology, Topology::Cluster(_))
    }

    fn disconnect(&mut self) {
        self.connection = None;
        self.state = State::Unsubscribed;
    }

    /// True if `ticket` was called.
    fn exchange(&mut self, ready: &Ready, ticket: &Token) -> io::Result<bool> {
        let (leave, join) =
            if self.is_sharded() { ("SUNSUBSCRIBE", "SSUBSCRIBE") } else { ("UNSUBSCRIBE", "SUBSCRIBE") };
        let Some(connection) = &mut self.connection else { return Ok(false) };
        connection.socket.advance(ready)?;
        let mut is_called = false;
        while let Some(frame) = connection.frame(&self.node)? {
            match (&frame, frame.as_sequence().unwrap_or_default()) {
                (Value::ServerError(error), _) if error.code() == "MOVED" => {
                    return Err(io::ErrorKind::NotFound.into());
                }
                (Value::ServerError(_), _) => self.state = State::Refused,
                (_, [Value::BulkString(kind), Value::BulkString(channel), body])
                    if *channel == self.channel =>
                {
                    match &kind[..] {
                        b"subscribe" | b"ssubscribe" => self.state = State::Listening,
                        b"message" | b"smessage" => {
                            is_called |=
                                matches!(body, Value::BulkString(called) if called == ticket.as_bytes())
                        }
                        // Unasked, it means that the slot has moved.
                        _ if self.state == State::Listening => return Err(io::ErrorKind::NotFound.into()),
                        _ => (),
                    }
                }
                _ => (),
            }
        }
        if let State::Asking { is_sent: is_sent @ false, .. } = &mut self.state
            && connection.is_ready()
        {
            cmd(leave).write_packed_command(&mut connection.socket.outbox);
            cmd(join).arg(&self.channel).write_packed_command(&mut connection.socket.outbox);
            connection.socket.flush()?;
            *is_sent = true;
        }
        Ok(is_called)
    }
}

impl Listener for Subscriber {
    fn listen(&mut self, key: &Key, cutoff: Instant) {
        let by = Instant::after(self.node.transport.timeout);
        let Ok(address) = self.node.route(key, cutoff.min(by)) else { return self.disconnect() };
        let is_overdue = matches!(self.state, State::Asking { by, .. } if by.has_passed());
        if is_overdue || self.connection.as_ref().is_none_or(|connection| connection.address != address) {
            self.disconnect();
            self.connection = Connection::open(&*self.node, address).ok();
        }
        let channel = side_key(key, &self.role);
        if self.connection.is_some() && (self.state == State::Unsubscribed || channel != self.channel) {
            self.channel = channel;
            self.state = State::Asking { is_sent: false, by };
            self.advance(&Ready::default(), &Token::default());
        }
    }

    fn hearing(&self) -> Hearing {
        match self.state {
            State::Asking { .. } => Hearing::Subscribing,
            State::Listening => Hearing::Listening,
            State::Unsubscribed | State::Refused => Hearing::Deaf,
        }
    }

    /// A subscription still under way counts: without a channel, a dead waiter could not be skipped.
    fn channel(&self) -> Vec<u8> {
        match self.hearing() {
            Hearing::Deaf => Vec::new(),
            _ => [if self.is_sharded() { b"s" } else { b"p" }, &self.channel[..]].concat(),
        }
    }

    fn interest(&self) -> Option<Interest<'_>> {
        self.connection.as_ref()?.socket.interest()
    }

    fn advance(&mut self, ready: &Ready, ticket: &Token) -> bool {
        self.exchange(ready, ticket).unwrap_or_else(|_| {
            let was_listening = self.state == State::Listening;
            self.node.forget_route();
            self.disconnect();
            was_listening
        })
    }
}
