//! Wake-ups between the simulated processes of one machine.

use std::os::fd::OwnedFd;

use super::Private;
use super::simulated::system;

pub fn listen(name: &str) -> Option<Private<OwnedFd>> {
    system().open_flag(Some(name)).map(Private::simulated)
}

pub fn receive(socket: &Private<OwnedFd>) -> bool {
    system().lower(socket.handle)
}

pub fn notify(name: &str) -> bool {
    system().find_flag(name).map(|flag| system().raise(flag)).is_some()
}
