//! A further thread of a simulated process.

use std::io;
use std::thread::Thread;

use super::simulated::system;

pub fn spawn(_name: &str, work: impl FnOnce() + Send + 'static) -> io::Result<Thread> {
    system().spawn(Box::new(work));
    Ok(std::thread::current())
}
