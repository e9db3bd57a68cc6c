//! A connection before it takes statements: one message at a time.

use bytes::BytesMut;

use super::{Connection, Failure, Limit, Outcome, Settings, Wire};
use crate::net::{Address, Socket};

/// The time limit cannot end a login whose next message is always there already.
const MAX_MESSAGES: usize = 1000;

pub struct Login<'a> {
    socket: Socket,
    settings: &'a Settings,
    address: &'a Address,
    limit: Limit<'a>,
    has_tls: bool,
    messages: usize,
}

impl<'a> Login<'a> {
    pub fn connect(settings: &'a Settings, address: &'a Address, limit: Limit<'a>) -> Outcome<Self> {
        let mut socket = Socket::connect(address, &settings.transport)?;
        socket.flush()?;
        limit.repeat(|until| match socket.is_connected() {
            true => Some(Ok(())),
            false => socket.wait(until).map_err(Failure::from).err().map(Err),
        })?;
        Ok(Self {
            socket,
            settings,
            address,
            limit: limit.within(settings.transport.timeout),
            has_tls: false,
            messages: 0,
        })
    }

    pub fn send(&mut self, bytes: &[u8]) -> Outcome<()> {
        self.socket.outbox.extend_from_slice(bytes);
        Ok(self.socket.flush()?)
    }

    /// Waits until `parse` finds a whole message in the input.
    pub fn receive<T>(&mut self, mut parse: impl FnMut(&mut BytesMut) -> Outcome<Option<T>>) -> Outcome<T> {
        self.messages += 1;
        if self.messages > MAX_MESSAGES {
            return Err(Failure::broken("the server does not finish the login"));
        }
        let mut step = |until| {
            if let Some(message) = parse(&mut self.socket.inbox)? {
                return Ok(Some(message));
            }
            self.socket.wait(until)?;
            parse(&mut self.socket.inbox)
        };
        self.limit.repeat(|until| step(until).transpose())
    }

    /// Whether to ask for TLS. As in the vendors' clients, a unix socket never has it.
    pub fn wants_tls(&self) -> bool {
        self.settings.transport.tls.is_some() && !self.is_local()
    }

    pub fn start_tls(&mut self) -> Outcome<()> {
        if let Some(tls) = &self.settings.transport.tls {
            self.socket.start_tls(tls.load()?.session(self.address)?)?;
            self.has_tls = true;
        }
        Ok(())
    }

    pub fn go_without_tls(&self) -> Outcome<()> {
        match self.settings.tls_is_optional {
            true => Ok(()),
            false => Err(Failure::broken("the URL asks for TLS, but the server does not offer it")),
        }
    }

    pub fn has_tls(&self) -> bool {
        self.has_tls
    }

    pub fn is_local(&self) -> bool {
        matches!(self.address, Address::Unix(_))
    }

    /// Optional TLS does not count, since it verifies nobody.
    pub fn allow_clear_password(&self) -> Outcome<()> {
        if self.is_local() || (self.has_tls && !self.settings.tls_is_optional) {
            return Ok(());
        }
        Err(Failure::broken("the server asks for the password in clear text; use TLS or a unix socket"))
    }

    pub fn finish(self, wire: impl Wire + 'static) -> Connection {
        Connection::new(self.socket, wire, self.settings.transport.timeout)
    }
}
