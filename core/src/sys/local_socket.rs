//! Wake-ups between the processes of one machine, by name and without a file: datagrams to Linux's
//! abstract sockets. Anyone can send one or take a name, so they are only hints. Other systems have none.

use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::net::{SocketAddr, UnixDatagram};
use std::sync::OnceLock;

use super::{PerProcess, Private};

static SENDER: PerProcess<OnceLock<Option<Private<UnixDatagram>>>> = PerProcess::new();

/// `None` if another socket has the name.
pub fn listen(name: &str) -> Option<Private<OwnedFd>> {
    let socket = UnixDatagram::bind_addr(&address(name)?).ok()?;
    socket.set_nonblocking(true).ok()?;
    Private::new(socket.into()).ok()
}

/// Takes one wake-up. False if there is none.
pub fn receive(socket: &Private<OwnedFd>) -> bool {
    socket.get().is_ok_and(|socket| rustix::io::read(socket, &mut [0]).is_ok())
}

/// True if someone listens.
pub fn notify(name: &str) -> bool {
    let open = || -> io::Result<_> {
        let socket = UnixDatagram::unbound()?;
        socket.set_nonblocking(true).and_then(|()| Private::new(socket))
    };
    address(name).is_some_and(|address| {
        let sender = SENDER.get().get_or_init(|| open().ok()).as_ref();
        sender.is_some_and(|sender| sender.get().and_then(|own| own.send_to_addr(&[0], &address)).is_ok())
    })
}

#[cfg(target_os = "linux")]
fn address(name: &str) -> Option<SocketAddr> {
    <SocketAddr as std::os::linux::net::SocketAddrExt>::from_abstract_name(name).ok()
}

#[cfg(not(target_os = "linux"))]
fn address(_name: &str) -> Option<SocketAddr> {
    None
}
