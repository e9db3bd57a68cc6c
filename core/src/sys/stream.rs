//! The system calls on a connection to a server. None of them blocks.

use std::io;
use std::mem::MaybeUninit;
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::time::Duration;

use rustix::net::{RecvFlags, recv};
use socket2::{SockAddr, SockRef, Socket, TcpKeepalive, Type};

use super::Private;

/// Keeps an idle connection known to firewalls.
const KEEPALIVE: Duration = Duration::from_secs(60);

/// Only begins the handshake. The descriptor has room for output once that is over.
pub fn connect(address: &SockAddr) -> io::Result<Private<OwnedFd>> {
    let descriptor = Private::new(Socket::new(address.domain(), Type::STREAM, None)?.into())?;
    let socket = SockRef::from(descriptor.get()?);
    socket.set_nonblocking(true)?;
    if !address.is_unix() {
        socket.set_tcp_nodelay(true)?;
        socket.set_tcp_keepalive(&TcpKeepalive::new().with_time(KEEPALIVE))?;
    }
    match socket.connect(address) {
        Err(cause) if cause.raw_os_error() != Some(libc::EINPROGRESS) => Err(cause),
        _ => Ok(descriptor),
    }
}

/// False while the handshake goes on, and an error if it has failed.
pub fn is_connected(descriptor: &Private<OwnedFd>) -> io::Result<bool> {
    let socket = SockRef::from(descriptor.get()?);
    socket.take_error()?.map_or_else(|| Ok(socket.peer_addr().is_ok()), Err)
}

/// `None` for a unix socket.
pub fn local_port(descriptor: &Private<OwnedFd>) -> Option<u16> {
    Some(SockRef::from(descriptor.get().ok()?).local_addr().ok()?.as_socket()?.port())
}

pub fn send(descriptor: &Private<OwnedFd>, bytes: &[u8]) -> io::Result<usize> {
    SockRef::from(descriptor.get()?).send_with_flags(bytes, libc::MSG_NOSIGNAL)
}

/// Empty once the server has closed the connection.
pub fn receive<'a>(descriptor: &Private<OwnedFd>, room: &'a mut [MaybeUninit<u8>]) -> io::Result<&'a [u8]> {
    let ((received, _), _) = recv(descriptor.get()?, room, RecvFlags::empty())?;
    Ok(received)
}

/// It does nothing in a forked child.
pub fn shut_down(descriptor: &Private<OwnedFd>) {
    let _ = descriptor.get().and_then(|own| SockRef::from(own).shutdown(Shutdown::Both));
}
