//! A buffered connection on which no call blocks, so that every wait has a deadline and sees signals.

use std::io::{self, Read};
use std::os::fd::AsFd;

use bytes::BytesMut;

use super::connect::Connecting;
use super::{Address, Interest, Ready, TlsSession, Transport, poll};
use crate::clock::Instant;
use crate::sys::Private;

/// No lock needs a longer reply.
pub const MAX_REPLY_BYTES: usize = 1 << 20;

/// Dropping it closes the descriptor and sends nothing.
pub struct Socket {
    state: State,
    tls: Option<Box<TlsSession>>,
    /// Append requests here, then `flush`.
    pub outbox: Vec<u8>,
    /// Remove replies from here as they are parsed.
    pub inbox: BytesMut,
}

enum State {
    Connecting(Connecting),
    Open(Private<socket2::Socket>),
}

impl Socket {
    /// Starts to connect, in plain text until `start_tls`.
    pub fn connect(address: &Address, transport: &Transport) -> io::Result<Self> {
        let state = State::Connecting(Connecting::start(address, transport.connect_timeout)?);
        Ok(Self { state, tls: None, outbox: Vec::new(), inbox: BytesMut::new() })
    }

    /// Encrypts all that follows. Plain text still in the inbox would pass for encrypted, so it is an error.
    pub fn start_tls(&mut self, session: TlsSession) -> io::Result<()> {
        if !self.inbox.is_empty() || !self.outbox.is_empty() {
            return Err(io::Error::other("unexpected data before the TLS handshake"));
        }
        self.tls = Some(Box::new(session));
        Ok(())
    }

    pub fn is_connected(&self) -> bool {
        matches!(self.state, State::Open(_))
    }

    /// True if the kernel has everything that was put in the outbox.
    pub fn is_flushed(&self) -> bool {
        self.outbox.is_empty() && self.tls.as_ref().is_none_or(|tls| tls.output.is_empty())
    }

    /// Goes on connecting, and writes what the kernel will take.
    pub fn flush(&mut self) -> io::Result<()> {
        if let State::Connecting(connecting) = &mut self.state
            && let Some(socket) = connecting.advance()?
        {
            self.state = State::Open(socket);
        }
        let State::Open(socket) = &self.state else { return Ok(()) };
        let output = match &mut self.tls {
            Some(tls) => tls.encrypt(&mut self.outbox).map(|()| &mut tls.output)?,
            None => &mut self.outbox,
        };
        let socket = socket.get()?;
        while !output.is_empty() {
            match socket.send_with_flags(output, libc::MSG_NOSIGNAL) {
                Ok(count) => drop(output.drain(..count)),
                Err(cause) if cause.kind() == io::ErrorKind::WouldBlock => break,
                Err(cause) => return Err(cause),
            }
        }
        Ok(())
    }

    /// Reads once. False if nothing had arrived; an error if the server has closed the connection.
    pub fn receive(&mut self) -> io::Result<bool> {
        let State::Open(socket) = &self.state else { return Ok(false) };
        if self.inbox.len() > MAX_REPLY_BYTES {
            return Err(io::Error::other(format!("the reply is longer than {MAX_REPLY_BYTES} bytes")));
        }
        let mut chunk = [0; 4096];
        let count = match socket.get()?.read(&mut chunk) {
            Ok(0) => {
                return Err(io::Error::new(io::ErrorKind::UnexpectedEof, "the server closed the connection"));
            }
            Err(cause) if cause.kind() == io::ErrorKind::WouldBlock => return Ok(false),
            other => other?,
        };
        match &mut self.tls {
            Some(tls) => tls.decrypt(&chunk[..count], &mut self.inbox)?,
            None => self.inbox.extend_from_slice(&chunk[..count]),
        }
        Ok(true)
    }

    /// Does the I/O that a `poll` made possible.
    pub fn advance(&mut self, ready: &Ready) -> io::Result<()> {
        if self.interest().is_some_and(|interest| ready.contains(interest.fd)) {
            self.receive()?;
        }
        self.flush()
    }

    /// Flushes, sleeps until there is input, `until` or a signal, and takes in what came.
    pub fn wait(&mut self, until: Instant) -> io::Result<()> {
        self.flush()?;
        let ready = poll(self.interest().as_slice(), until);
        self.advance(&ready)
    }

    /// `None` only in a forked child.
    pub fn interest(&self) -> Option<Interest<'_>> {
        match &self.state {
            State::Connecting(connecting) => connecting.interest(),
            State::Open(socket) => {
                let write = self.tls.as_ref().map_or(!self.outbox.is_empty(), |tls| !tls.output.is_empty());
                Some(Interest { fd: socket.get().ok()?.as_fd(), write, until: Instant::NEVER })
            }
        }
    }
}
