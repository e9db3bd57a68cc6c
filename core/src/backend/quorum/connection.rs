//! A socket to one server of a node: greeted first, then read as frames.

use std::io;

use super::Node;
use crate::clock::Instant;
use crate::net::{Address, Socket};

pub struct Connection<N: Node> {
    pub address: Address,
    pub socket: Socket,
    pub memory: N::Memory,
    greetings_owed: usize,
    probes_owed: usize,
}

impl<N: Node> Connection<N> {
    pub fn open(node: &N, address: Address) -> io::Result<Self> {
        let mut socket = Socket::connect(&address, node.transport())?;
        if let Some(tls) = &node.transport().tls {
            socket.start_tls(tls.load()?.session(&address)?)?;
        }
        let greetings_owed = node.greet(&mut socket.outbox)?;
        socket.flush()?;
        Ok(Self { address, socket, memory: N::Memory::default(), greetings_owed, probes_owed: 0 })
    }

    pub fn open_and_probe(node: &N, address: Address) -> io::Result<Self> {
        let mut connection = Self::open(node, address)?;
        connection.probes_owed = node.probe(&mut connection.socket.outbox);
        Ok(connection)
    }

    /// Whether the other end may have closed it for not knowing a command of the probe.
    pub fn rejected_probe(&self, cause: &io::Error) -> bool {
        self.probes_owed > 0
            && matches!(cause.kind(), io::ErrorKind::UnexpectedEof | io::ErrorKind::ConnectionReset)
    }

    /// No request may go out before this: after a refused greeting it would run as the wrong
    /// user, or in the wrong database.
    pub fn is_ready(&self) -> bool {
        self.greetings_owed + self.probes_owed == 0 && self.socket.is_connected()
    }

    /// The next frame that has arrived whole.
    pub fn frame(&mut self, node: &N) -> io::Result<Option<N::Frame>> {
        while !self.socket.inbox.is_empty()
            && let Some(frame) = N::parse(&mut self.memory, &mut self.socket.inbox)?
        {
            if self.greetings_owed > 0 {
                node.check_greeting(frame)?;
                self.greetings_owed -= 1;
            } else if self.probes_owed > 0 {
                node.check_probe(&mut self.memory, frame)?;
                self.probes_owed -= 1;
            } else {
                return Ok(Some(frame));
            }
        }
        Ok(None)
    }

    /// Sends one request on a new connection, and blocks for the reply.
    pub fn ask_once(node: &N, address: Address, request: &[u8], until: Instant) -> io::Result<N::Frame> {
        let mut connection = Self::open(node, address)?;
        let mut unsent = Some(request);
        while !until.has_passed() {
            if let Some(request) = unsent.take_if(|_| connection.is_ready()) {
                connection.socket.outbox.extend_from_slice(request);
            }
            connection.socket.wait(until)?;
            if let Some(frame) = connection.frame(node)? {
                return Ok(frame);
            }
        }
        Err(io::Error::other("timed out"))
    }
}
