//! Opening a connection to Memcached, and finding out what the server can do.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::Duration;

use super::codec::{EXPIRED, MemcachedConnection, Response, Text};
use crate::backend::node::MarkerView;
use crate::clock::Deadline;
use crate::error::quoted;
use crate::failure::{Cause, Failure, Outcome};
use crate::key::MARKER;
use crate::net::{Address, Password, Socket, Transport};

const OLDEST_VERSION: [u32; 3] = [1, 5, 0];

pub(super) struct Login {
    pub address: Address,
    pub transport: Transport,
    pub grace: Duration,
    /// The user and the password, for a server started with `--auth-file`.
    credentials: Option<(Vec<u8>, Password)>,
    connections_made: AtomicU64,
}

impl Login {
    pub fn new(
        address: Address,
        transport: Transport,
        grace: Duration,
        credentials: Option<(Vec<u8>, Password)>,
    ) -> Self {
        Self { address, transport, grace, credentials, connections_made: 0.into() }
    }

    pub fn has_reconnected(&self) -> bool {
        self.connections_made.load(SeqCst) > 1
    }

    pub async fn connect(self: Arc<Self>) -> Outcome<MemcachedConnection> {
        let connection = self.greet().await?;
        self.connections_made.fetch_add(1, SeqCst);
        connection.with_codec(|codec| {
            codec.is_ready = true;
            // Behind a proxy, one marker could not speak for all of its servers.
            if !codec.is_direct || self.grace.is_zero() {
                codec.marker_view = MarkerView::hidden();
            }
        });
        Ok(connection)
    }

    /// twemproxy closes the connection on a command that it does not know. So does any proxy while its server
    /// restarts. Only the first goes on doing that while another connection works.
    async fn greet(&self) -> Outcome<MemcachedConnection> {
        if let Some(probed) = self.probed_connection().await? {
            return Ok(probed);
        }
        let plain = self.authenticate().await?;
        ping(&plain).await?;
        match self.probed_connection().await? {
            Some(probed) => Ok(probed),
            None => ping(&plain).await.map(|()| plain),
        }
    }

    /// `None` if it was closed over the probe.
    async fn probed_connection(&self) -> Outcome<Option<MemcachedConnection>> {
        let connection = self.authenticate().await?;
        match probe(&connection).await {
            Err(Failure { cause: Cause::Disconnected, code: None, .. }) => Ok(None),
            probed => probed.map(|()| Some(connection)),
        }
    }

    async fn authenticate(&self) -> Outcome<MemcachedConnection> {
        let socket = Socket::connect(&self.address, &self.transport).await?;
        let connection = MemcachedConnection::new(socket, Text::default(), self.transport.timeout);
        let Some((user, password)) = &self.credentials else { return Ok(connection) };
        let credentials = [user.clone(), password.fetch().await?].join(&b' ');
        // A server without authentication takes this for a store, and forgets it at once.
        let command = format!("set {MARKER}auth 0 {EXPIRED} {}\r\n", credentials.len());
        let sent = connection.send(|_, out| out.extend([command.as_bytes(), &credentials, b"\r\n"].concat()));
        match sent.get(Deadline::NONE).await? {
            Response::Changed => Ok(connection),
            other => Err(other.into_failure()),
        }
    }
}

/// Any answer will do. A proxy's error is about only one of its servers.
async fn ping(connection: &MemcachedConnection) -> Outcome<()> {
    let sent = connection.send(|_, out| out.extend(format!("gets {MARKER}probe\r\n").bytes()));
    sent.get(Deadline::NONE).await.map(drop)
}

async fn probe(connection: &MemcachedConnection) -> Outcome<()> {
    for reply in ["version\r\n", "mn\r\n", "stats\r\n"]
        .map(|command| connection.send(|_, out| out.extend(command.bytes())))
    {
        match reply.get(Deadline::NONE).await? {
            Response::Version(text) => {
                let version = supported_version(&text)?;
                connection.with_codec(|codec| codec.version = version);
            }
            Response::NoOp => connection.with_codec(|codec| codec.has_meta_commands = true),
            // Memcached's own proxy gives a version like any server, and differs only here.
            Response::Stats(stats) => connection.with_codec(|codec| {
                codec.is_direct = codec.version.is_some() && !stats.contains("STAT proxy_");
            }),
            // The last releases of 1.5 answer `EN`, from an earlier draft of the meta commands.
            Response::Missing | Response::Error(Cause::Unsupported | Cause::Other, _) => (),
            other => return Err(other.into_failure()),
        }
    }
    Ok(())
}

/// `None` for a text that is no version number, as a proxy may send.
fn supported_version(text: &str) -> Outcome<Option<[u32; 3]>> {
    let mut numbers = text.split(|c: char| !c.is_ascii_digit()).map(|part| part.parse().ok());
    let version = (|| Some([numbers.next()??, numbers.next()??, numbers.next()??]))();
    if version.is_some_and(|version| version < OLDEST_VERSION) {
        let cause = format!("it is Memcached {}, and locks need 1.5 or later", quoted(text.as_bytes()));
        return Err(Failure::new(Cause::Unsupported, cause));
    }
    Ok(version)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_old_version_is_refused_by_name() {
        let failure = supported_version("1.4.39").unwrap_err();
        assert_eq!(failure.cause, Cause::Unsupported);
        assert!(failure.text.contains("1.4.39") && failure.text.contains("1.5 or later"), "{failure}");
    }

    #[test]
    fn a_newer_or_unreadable_version_passes() {
        assert_eq!(supported_version("1.5.0").unwrap(), Some([1, 5, 0]));
        assert_eq!(supported_version("1.10.2-beta").unwrap(), Some([1, 10, 2]));
        assert_eq!(supported_version("mcrouter").unwrap(), None);
    }
}
