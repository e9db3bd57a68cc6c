//! Looking up a name and connecting, without blocking: one slow node must not delay the others.

use std::io;
use std::net::{IpAddr, SocketAddr, ToSocketAddrs};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use socket2::{SockAddr, Socket, TcpKeepalive, Type};

use super::{Address, Interest};
use crate::clock::Instant;
use crate::sys::{self, Private};

/// Keeps an idle connection known to firewalls.
const KEEPALIVE: Duration = Duration::from_secs(60);

pub(super) struct Connecting {
    stage: Stage,
    /// The next to try comes last.
    untried: Vec<SockAddr>,
    deadline: Instant,
}

enum Stage {
    /// The thread that looks the name up closes the other end of `done` once it has set `found`.
    Resolving {
        done: Private<UnixStream>,
        found: Arc<OnceLock<io::Result<Vec<SocketAddr>>>>,
    },
    Dialing {
        socket: Option<Private<Socket>>,
        until: Instant,
    },
}

impl Connecting {
    pub fn start(address: &Address, timeout: Duration) -> io::Result<Self> {
        let deadline = Instant::after(timeout);
        let mut untried = match address {
            Address::Unix(path) => vec![SockAddr::unix(path)?],
            Address::Tcp { host, port } => match host.parse::<IpAddr>() {
                Ok(ip) => vec![SocketAddr::new(ip, *port).into()],
                Err(_) => {
                    return Ok(Self { stage: resolve(host.clone(), *port)?, untried: Vec::new(), deadline });
                }
            },
        };
        Ok(Self { stage: dial(&mut untried, deadline, timed_out())?, untried, deadline })
    }

    /// The socket, once it is connected.
    pub fn advance(&mut self) -> io::Result<Option<Private<Socket>>> {
        loop {
            let failure = match &mut self.stage {
                Stage::Resolving { found, .. } => match found.get() {
                    Some(Ok(addresses)) => {
                        self.untried = addresses.iter().rev().map(|&address| address.into()).collect();
                        io::Error::other("the host name has no address")
                    }
                    Some(Err(cause)) => return Err(io::Error::other(cause.to_string())),
                    None if self.deadline.has_passed() => {
                        return Err(io::Error::other("the name look-up timed out"));
                    }
                    None => return Ok(None),
                },
                Stage::Dialing { socket, until } => {
                    let dialed = socket.as_ref().ok_or(io::ErrorKind::NotConnected)?.get()?;
                    match dialed.take_error()? {
                        Some(cause) => cause,
                        None if dialed.peer_addr().is_ok() => return Ok(socket.take()),
                        None if until.has_passed() => timed_out(),
                        None => return Ok(None),
                    }
                }
            };
            self.stage = dial(&mut self.untried, self.deadline, failure)?;
        }
    }

    pub fn interest(&self) -> Option<Interest<'_>> {
        Some(match &self.stage {
            Stage::Resolving { done, .. } => {
                Interest { fd: done.get().ok()?.as_fd(), write: false, until: self.deadline }
            }
            Stage::Dialing { socket, until } => {
                Interest { fd: socket.as_ref()?.get().ok()?.as_fd(), write: true, until: *until }
            }
        })
    }
}

fn resolve(host: String, port: u16) -> io::Result<Stage> {
    let (done, notify) = UnixStream::pair()?;
    let (done, notify) = (Private::new(done)?, Private::new(notify)?);
    let found = Arc::new(OnceLock::new());
    let answer = found.clone();
    sys::spawn("distlock-dns", move || {
        answer.get_or_init(|| (host, port).to_socket_addrs().map(Iterator::collect));
        drop(notify);
    })?;
    Ok(Stage::Resolving { done, found })
}

/// Starts on the next address, with an equal share of the time left. With none left, fails with `failure`.
fn dial(untried: &mut Vec<SockAddr>, deadline: Instant, mut failure: io::Error) -> io::Result<Stage> {
    while let Some(address) = untried.pop() {
        match begin_connect(&address) {
            Ok(socket) => {
                let until = Instant::after(deadline.left() / (untried.len() as u32 + 1));
                return Ok(Stage::Dialing { socket: Some(socket), until });
            }
            Err(cause) => failure = cause,
        }
    }
    Err(failure)
}

fn begin_connect(address: &SockAddr) -> io::Result<Private<Socket>> {
    let private = Private::new(Socket::new(address.domain(), Type::STREAM, None)?)?;
    let socket = private.get()?;
    socket.set_nonblocking(true)?;
    if !address.is_unix() {
        socket.set_tcp_nodelay(true)?;
        socket.set_tcp_keepalive(&TcpKeepalive::new().with_time(KEEPALIVE))?;
    }
    match socket.connect(address) {
        Err(cause) if cause.raw_os_error() != Some(libc::EINPROGRESS) => Err(cause),
        _ => Ok(private),
    }
}

fn timed_out() -> io::Error {
    io::Error::other("connecting timed out")
}
