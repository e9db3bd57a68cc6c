//! Connections on the simulated network, where a port alone names a server.

use std::io;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;

use socket2::SockAddr;

use super::Private;
use super::simulated::system;

pub fn connect(address: &SockAddr) -> io::Result<Private<OwnedFd>> {
    let port = address.as_socket().ok_or(io::ErrorKind::Unsupported)?.port();
    system().connect(port).map(Private::simulated)
}

pub fn is_connected(descriptor: &Private<OwnedFd>) -> io::Result<bool> {
    system().is_connected(descriptor.handle)
}

pub fn local_port(_: &Private<OwnedFd>) -> Option<u16> {
    None
}

pub fn send(descriptor: &Private<OwnedFd>, bytes: &[u8]) -> io::Result<usize> {
    system().send(descriptor.handle, bytes).map(|()| bytes.len())
}

pub fn receive<'a>(descriptor: &Private<OwnedFd>, room: &'a mut [MaybeUninit<u8>]) -> io::Result<&'a [u8]> {
    let received = system().receive(descriptor.handle, room.len())?;
    Ok(room[..received.len()].write_copy_of_slice(&received))
}

pub fn shut_down(descriptor: &Private<OwnedFd>) {
    system().close(descriptor.handle);
}
