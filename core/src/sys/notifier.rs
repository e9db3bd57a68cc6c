//! A descriptor that one thread makes readable for another.

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};

use super::Private;

pub struct Notifier {
    reader: Private<OwnedFd>,
    /// An eventfd is both ends, which halves the descriptors that many waiting Fibers need.
    writer: Option<Private<OwnedFd>>,
}

impl Notifier {
    #[cfg(target_os = "linux")]
    pub fn new() -> io::Result<Self> {
        use rustix::event::{EventfdFlags, eventfd};
        Ok(Self {
            reader: Private::new(eventfd(0, EventfdFlags::CLOEXEC | EventfdFlags::NONBLOCK)?)?,
            writer: None,
        })
    }

    #[cfg(not(target_os = "linux"))]
    pub fn new() -> io::Result<Self> {
        let (reader, writer) = std::os::unix::net::UnixDatagram::pair()?;
        reader.set_nonblocking(true)?;
        writer.set_nonblocking(true)?;
        Ok(Self { reader: Private::new(reader.into())?, writer: Some(Private::new(writer.into())?) })
    }

    pub fn descriptor(&self) -> io::Result<BorrowedFd<'_>> {
        Ok(self.reader.get()?.as_fd())
    }

    /// It can only fail if it is readable already, or in a forked child.
    pub fn notify(&self) {
        if let Ok(writer) = self.writer.as_ref().unwrap_or(&self.reader).get() {
            let _ = rustix::io::write(writer, &1u64.to_ne_bytes());
        }
    }

    pub fn clear(&self) {
        if let Ok(reader) = self.reader.get() {
            let _ = rustix::io::read(reader, &mut [0; 8]);
        }
    }
}
