//! Sleeping until a descriptor is ready, a time comes or a signal arrives.

use std::os::fd::{AsRawFd, BorrowedFd, RawFd};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec};

use crate::clock::Instant;

/// What to wait for on one descriptor: always input, and perhaps room for output.
#[derive(Debug, Clone, Copy)]
pub struct Interest<'a> {
    pub fd: BorrowedFd<'a>,
    pub write: bool,
    /// Its owner wants to run by then, whatever happens.
    pub until: Instant,
}

#[derive(Debug, Default)]
pub struct Ready(Vec<RawFd>);

impl Ready {
    pub fn contains(&self, fd: BorrowedFd) -> bool {
        self.0.contains(&fd.as_raw_fd())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// May return early with nothing ready, as it does for a signal.
pub fn poll(interests: &[Interest], until: Instant) -> Ready {
    // macOS refuses a timeout beyond 2^31 ms.
    const LONGEST: Duration = Duration::from_secs(3600);
    let until = interests.iter().map(|interest| interest.until).fold(until, Instant::min);
    #[cfg(test)]
    if crate::clock::fake::now().is_some() {
        crate::clock::fake::advance_to(until);
        return Ready::default();
    }
    let events = |write| if write { PollFlags::IN | PollFlags::OUT } else { PollFlags::IN };
    let mut fds: Vec<_> =
        interests.iter().map(|one| PollFd::from_borrowed_fd(one.fd, events(one.write))).collect();
    let timeout = Timespec::try_from(until.left().min(LONGEST)).unwrap_or_default();
    if rustix::event::poll(&mut fds, Some(&timeout)).is_err() {
        return Ready::default();
    }
    let ready = fds.iter().zip(interests).filter(|(fd, _)| !fd.revents().is_empty());
    Ready(ready.map(|(_, interest)| interest.fd.as_raw_fd()).collect())
}
