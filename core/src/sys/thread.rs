//! Background threads that never take one of the program's signals.

use std::io;
use std::mem::MaybeUninit;
use std::thread::{Builder, Thread};

/// Starts a detached thread. It inherits the mask set here, so no signal can reach it even briefly.
pub fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> io::Result<Thread> {
    let mut all = MaybeUninit::<libc::sigset_t>::zeroed();
    let mut before = MaybeUninit::<libc::sigset_t>::zeroed();
    // SAFETY: both sets are valid for writing, and `all` is filled before it is read.
    unsafe {
        libc::sigfillset(all.as_mut_ptr());
        libc::pthread_sigmask(libc::SIG_SETMASK, all.as_ptr(), before.as_mut_ptr());
    }
    let started = Builder::new().name(name.into()).spawn(|| {
        super::Mapping::unblock_faults();
        super::fork_gate::enter_for_this_thread();
        work();
    });
    // SAFETY: `before` was filled by the call above.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, before.as_ptr(), std::ptr::null_mut()) };
    Ok(started?.thread().clone())
}
