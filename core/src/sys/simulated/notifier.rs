//! A simulated descriptor that one thread makes readable for another.

use std::io;
use std::os::fd::OwnedFd;

use super::Private;
use super::simulated::{Handle, system};

pub struct Notifier(Private<OwnedFd>);

impl Notifier {
    pub fn new() -> io::Result<Self> {
        let flag = system().open_flag(None).ok_or(io::ErrorKind::Other)?;
        Ok(Self(Private::simulated(flag)))
    }

    pub fn handle(&self) -> Handle {
        self.0.handle
    }

    pub fn notify(&self) {
        system().raise(self.handle());
    }

    pub fn clear(&self) {
        system().lower(self.handle());
    }
}
