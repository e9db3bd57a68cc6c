//! Looking up a name and connecting, without blocking.

use std::collections::HashMap;
use std::io;
use std::net::{IpAddr, SocketAddr, ToSocketAddrs};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use socket2::SockAddr;

use super::Address;
use crate::clock::{Deadline, Instant};
use crate::failure::{Cause, Failure, Outcome};
use crate::runtime::{Descriptor, SharedJob, on_helper_thread, ready, timeout};
use crate::sys::{PerProcess, stream};

type Lookup = SharedJob<Outcome<Vec<SocketAddr>>>;

/// One at a time for each name, so that a name that hangs occupies only one helper thread.
static LOOKUPS: PerProcess<Mutex<HashMap<(String, u16), Lookup>>> = PerProcess::new();

/// Tries each address of the host, with an equal share of the time that is left.
pub(super) async fn connect(address: &Address, limit: Duration) -> Outcome<Descriptor> {
    let end = Instant::after(limit);
    let candidates = match address {
        Address::Unix(path) => vec![SockAddr::unix(path).map_err(unreachable)?],
        Address::Tcp { host, port } => match host.parse::<IpAddr>() {
            Ok(ip) => vec![SocketAddr::new(ip, *port).into()],
            Err(_) => look_up(host, *port, end).await?.into_iter().map(SockAddr::from).collect(),
        },
    };
    let mut failure = io::Error::other("the host name has no address");
    for (index, candidate) in candidates.iter().enumerate() {
        let share = end.left() / (candidates.len() - index) as u32;
        match dial(candidate, Instant::after(share)).await {
            Ok(descriptor) => return Ok(descriptor),
            Err(cause) => failure = cause,
        }
    }
    Err(unreachable(failure))
}

async fn look_up(host: &str, port: u16, end: Instant) -> Outcome<Vec<SocketAddr>> {
    let lookup = {
        let mut lookups = LOOKUPS.get().lock();
        lookups.retain(|_, lookup| lookup.is_running());
        let start = |name: &(String, u16)| {
            let name = name.clone();
            let resolve = move || name.to_socket_addrs().map(Iterator::collect);
            SharedJob::new(async { on_helper_thread(resolve).await.map_err(unreachable) })
        };
        lookups.entry((host.to_owned(), port)).or_insert_with_key(start).clone()
    };
    let found = lookup.wait(Deadline::at(end)).await;
    found.unwrap_or_else(|| Err(Failure::new(Cause::Unreachable, "the name look-up timed out")))
}

async fn dial(address: &SockAddr, until: Instant) -> io::Result<Descriptor> {
    let descriptor = Arc::new(stream::connect(address)?);
    while !stream::is_connected(&descriptor)? {
        if until.has_passed() {
            return Err(io::Error::other("connecting timed out"));
        }
        timeout(until, ready(descriptor.clone(), true)).await;
    }
    Ok(descriptor)
}

/// A shortage of descriptors passes, and so does a unix socket's full backlog.
fn unreachable(cause: io::Error) -> Failure {
    let passes = matches!(cause.raw_os_error(), Some(libc::EMFILE | libc::ENFILE))
        || cause.kind() == io::ErrorKind::WouldBlock;
    Failure::new(if passes { Cause::RefusedForNow } else { Cause::Unreachable }, cause)
}
