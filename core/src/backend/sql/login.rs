//! A connection before it takes statements: one message at a time.

use std::time::Duration;

use bytes::BytesMut;

use super::codec::{Protocol, SqlCodec, SqlConnection};
use super::url::Settings;
use crate::clock::Instant;
use crate::failure::{Cause, Failure, Outcome};
use crate::net::{Address, Socket};

/// The server ends a session that has sent nothing for this long, whatever its own idle limit is.
pub const SILENCE: Duration = Duration::from_secs(30);
/// A server that never stops sending would never meet the time limit.
const MAX_MESSAGES: usize = 1000;

pub struct Login<'a> {
    socket: Socket,
    settings: &'a Settings,
    end: Instant,
    messages: usize,
}

impl<'a> Login<'a> {
    pub async fn connect(settings: &'a Settings, address: &Address) -> Outcome<Self> {
        let socket = Socket::connect_plain(address, &settings.transport).await?;
        Ok(Self { socket, settings, end: Instant::after(settings.transport.timeout), messages: 0 })
    }

    /// The bytes leave with the next `receive`.
    pub fn send(&mut self, bytes: &[u8]) {
        self.socket.outbox.extend_from_slice(bytes);
    }

    /// Waits until `parse` finds a whole message in the input.
    pub async fn receive<T>(&mut self, parse: impl Fn(&mut BytesMut) -> Outcome<Option<T>>) -> Outcome<T> {
        self.messages += 1;
        if self.messages > MAX_MESSAGES {
            return Err(Failure::new(Cause::Other, "the server does not finish the login"));
        }
        self.socket.exchange(self.end, |socket| parse(&mut socket.inbox)).await
    }

    /// Whether to ask for TLS. As in the vendors' clients, a unix socket never has it.
    pub fn wants_tls(&self) -> bool {
        self.settings.transport.tls.is_some() && !self.is_local()
    }

    pub async fn start_tls(&mut self) -> Outcome<()> {
        let transport = &self.settings.transport;
        match &transport.tls {
            Some(tls) => self.socket.start_tls(tls, transport).await,
            None => Ok(()),
        }
    }

    pub fn go_without_tls(&self) -> Outcome<()> {
        match self.settings.tls_is_optional {
            true => Ok(()),
            false => Err(Failure::new(Cause::Tls, "the URL asks for TLS, but the server does not offer it")),
        }
    }

    pub fn has_tls(&self) -> bool {
        self.socket.has_tls()
    }

    pub fn is_local(&self) -> bool {
        matches!(self.socket.address(), Address::Unix(_))
    }

    /// Optional TLS does not count, since it verifies nobody.
    pub fn allow_clear_password(&self) -> Outcome<()> {
        if self.is_local() || (self.has_tls() && !self.settings.tls_is_optional) {
            return Ok(());
        }
        Err(Failure::new(
            Cause::Denied,
            "the server asks for the password in clear text; use TLS or a unix socket",
        ))
    }

    pub fn finish(self, protocol: impl Protocol + 'static) -> SqlConnection {
        SqlConnection::new(self.socket, SqlCodec(Box::new(protocol)), self.settings.transport.timeout)
    }
}
