//! A buffered socket, perhaps with TLS, on which no call blocks. A login uses it directly, and then
//! gives it to a [`Connection`](super::Connection).

use std::io;
use std::mem::MaybeUninit;

use bytes::BytesMut;

use super::connect::connect;
use super::{Address, Tls, TlsSession, Transport};
use crate::clock::Instant;
use crate::failure::{Cause, Failure, Outcome};
use crate::runtime::{Descriptor, Interest, read_files, ready, timeout};
use crate::sys::stream;

/// The most that may wait to be parsed.
pub const MAX_REPLY_BYTES: usize = 1 << 20;
/// The most reads in a row with no wait in between. A server that never stops sending must not keep the thread.
pub(super) const MAX_READS: usize = 16;

/// Dropping it sends nothing.
pub struct Socket {
    address: Address,
    descriptor: Descriptor,
    tls: Option<Box<TlsSession>>,
    /// Append requests here, then `flush`.
    pub outbox: Vec<u8>,
    /// Remove replies from here as they are parsed.
    pub inbox: BytesMut,
}

impl Socket {
    /// For a protocol that starts in plain text whatever the transport says.
    pub async fn connect_plain(address: &Address, transport: &Transport) -> Outcome<Self> {
        let descriptor = connect(address, transport.connect_timeout).await?;
        Ok(Self {
            address: address.clone(),
            descriptor,
            tls: None,
            outbox: Vec::new(),
            inbox: BytesMut::new(),
        })
    }

    pub async fn connect(address: &Address, transport: &Transport) -> Outcome<Self> {
        let mut socket = Self::connect_plain(address, transport).await?;
        if let Some(tls) = &transport.tls {
            socket.start_tls(tls, transport).await?;
        }
        Ok(socket)
    }

    /// Encrypts all that follows. Plain text still in the inbox would pass for encrypted, so it is an error.
    pub async fn start_tls(&mut self, tls: &Tls, transport: &Transport) -> Outcome<()> {
        self.flush()?;
        if !self.inbox.is_empty() || !self.outbox.is_empty() {
            return Err(Failure::new(Cause::Tls, "unexpected data before the TLS handshake"));
        }
        let tls = tls.clone();
        let session = read_files(move || tls.load()).await.and_then(|context| context.session(&self.address));
        self.tls = Some(Box::new(session.map_err(|cause| Failure::new(Cause::Tls, cause))?));
        let is_done =
            |socket: &mut Self| Ok(socket.tls.as_ref().filter(|tls| tls.is_established()).map(drop));
        self.exchange(Instant::after(transport.timeout), is_done).await
    }

    pub fn address(&self) -> &Address {
        &self.address
    }

    pub(super) fn local_port(&self) -> Option<u16> {
        stream::local_port(&self.descriptor)
    }

    pub fn has_tls(&self) -> bool {
        self.tls.is_some()
    }

    /// Writes and reads until `take` finds what it looks for.
    pub async fn exchange<T>(
        &mut self,
        until: Instant,
        mut take: impl FnMut(&mut Self) -> Outcome<Option<T>>,
    ) -> Outcome<T> {
        let mut late_reads = 0;
        loop {
            self.flush()?;
            if let Some(found) = take(self)? {
                return Ok(found);
            }
            let Interest { descriptor, write } = self.interest();
            let is_late = timeout(until, ready(descriptor, write)).await.is_none();
            // After a pause of this process, an answer that is already here still counts.
            late_reads += usize::from(is_late);
            if (!self.receive()? && is_late) || late_reads > MAX_READS {
                return Err(Failure::new(Cause::Silent, "timed out waiting for an answer"));
            }
        }
    }

    /// Writes what the kernel will take.
    pub fn flush(&mut self) -> Outcome<()> {
        let output = match &mut self.tls {
            Some(tls) => tls.encrypt(&mut self.outbox).map(|()| &mut tls.output)?,
            None => &mut self.outbox,
        };
        while !output.is_empty() {
            match stream::send(&self.descriptor, output) {
                Ok(count) => drop(output.drain(..count)),
                Err(cause) if cause.kind() == io::ErrorKind::WouldBlock => break,
                Err(cause) => return Err(cause.into()),
            }
        }
        Ok(())
    }

    /// Reads once. False if nothing had arrived; an error if the server has closed the connection.
    pub fn receive(&mut self) -> Outcome<bool> {
        if self.inbox.len() > MAX_REPLY_BYTES {
            return Err(Failure::disconnected(format_args!(
                "the reply is longer than {MAX_REPLY_BYTES} bytes"
            )));
        }
        let mut room = [MaybeUninit::uninit(); 16384];
        let chunk = match stream::receive(&self.descriptor, &mut room) {
            Ok([]) => return Err(Failure::disconnected("the server closed the connection")),
            Ok(chunk) => chunk,
            Err(cause) if cause.kind() == io::ErrorKind::WouldBlock => return Ok(false),
            Err(cause) => return Err(cause.into()),
        };
        match &mut self.tls {
            Some(tls) => tls.decrypt(chunk, &mut self.inbox)?,
            None => self.inbox.extend_from_slice(chunk),
        }
        Ok(true)
    }

    pub(super) fn interest(&self) -> Interest {
        let write = self.tls.as_ref().map_or(!self.outbox.is_empty(), |tls| !tls.output.is_empty());
        Interest { descriptor: self.descriptor.clone(), write }
    }

    /// It does nothing in a forked child.
    pub(super) fn shut_down(&self) {
        stream::shut_down(&self.descriptor);
    }
}
