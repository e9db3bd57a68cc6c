//! Descriptors that a forked child does not keep.
//!
//! A child's copy would keep a file lock or a SQL session alive after its owner was killed.

use std::io;
use std::mem::ManuallyDrop;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};

use super::Process;

/// One bit per descriptor, up to Linux's default ceiling. Untouched pages cost no memory.
static PRIVATE: [AtomicU64; 1 << 14] = [const { AtomicU64::new(0) }; 1 << 14];
static WORDS_IN_USE: AtomicUsize = AtomicUsize::new(0);

/// A file or socket that is closed in every forked child.
#[derive(Debug)]
pub struct Private<T: AsFd> {
    inner: ManuallyDrop<T>,
    owner: Process,
}

impl<T: AsFd> Private<T> {
    /// Moves it above the standard streams: a daemon may have closed those, and PHP would still write
    /// its output to their numbers.
    pub fn new(mut inner: T) -> io::Result<Self>
    where
        T: From<OwnedFd>,
    {
        if inner.as_fd().as_raw_fd() <= libc::STDERR_FILENO {
            inner = rustix::io::fcntl_dupfd_cloexec(&inner, libc::STDERR_FILENO + 1)?.into();
        }
        let owner = Process::current();
        let (word, bit) = position(&inner);
        if let Some(bits) = PRIVATE.get(word) {
            WORDS_IN_USE.fetch_max(word + 1, Ordering::SeqCst);
            bits.fetch_or(bit, Ordering::SeqCst);
        }
        Ok(Self { inner: ManuallyDrop::new(inner), owner })
    }

    /// Fails in a child, where the number may by now mean another file.
    pub fn get(&self) -> io::Result<&T> {
        if self.owner.is_current() {
            Ok(&self.inner)
        } else {
            Err(io::Error::other("the descriptor belongs to the parent process"))
        }
    }
}

impl<T: AsFd> Drop for Private<T> {
    fn drop(&mut self) {
        if !self.owner.is_current() {
            return;
        }
        let (word, bit) = position(&*self.inner);
        if let Some(bits) = PRIVATE.get(word) {
            bits.fetch_and(!bit, Ordering::SeqCst);
        }
        // SAFETY: dropped once, here, and never used again.
        unsafe { ManuallyDrop::drop(&mut self.inner) };
    }
}

fn position(descriptor: &impl AsFd) -> (usize, u64) {
    let number = descriptor.as_fd().as_raw_fd() as usize;
    (number / 64, 1 << (number % 64))
}

/// Runs in the child, before `fork` returns. Closing a copy does nothing to the parent's lock.
pub(super) fn close_inherited() {
    for (word, bits) in PRIVATE.iter().take(WORDS_IN_USE.load(Ordering::SeqCst)).enumerate() {
        let bits = bits.swap(0, Ordering::SeqCst);
        for bit in (0..64).filter(|bit| bits & (1 << bit) != 0) {
            // SAFETY: the descriptor's owner is a `Private`, which neither uses nor closes it in a child.
            unsafe { libc::close((word * 64 + bit) as libc::c_int) };
        }
    }
}
