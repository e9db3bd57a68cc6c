//! Sharing OpenSSL with PHP, which has the same copy of the library.
//!
//! Every call into it, a `drop` included, runs inside [`with_openssl`]. `exit` and `fork` wait for those
//! calls: the first frees OpenSSL's state under any running thread, and the second would copy its held locks.

use std::ffi::{CString, c_char, c_int, c_uint, c_void};
use std::net::IpAddr;
use std::sync::Once;

use foreign_types::ForeignTypeRef;
use openssl::error::ErrorStack;
use openssl::x509::X509Ref;
use openssl::x509::verify::X509CheckFlags;
use parking_lot::RwLock;

use super::{PerProcess, without_fork};

/// Each call into OpenSSL is a reader, and `exit` is the writer.
static CALLS: PerProcess<RwLock<()>> = PerProcess::new();

unsafe extern "C" {
    fn OPENSSL_thread_stop();
    fn X509_check_ip_asc(certificate: *mut c_void, address: *const c_char, flags: c_uint) -> c_int;
    fn X509_check_host(
        certificate: *mut c_void,
        name: *const c_char,
        length: usize,
        flags: c_uint,
        matched: *mut *mut c_char,
    ) -> c_int;
}

/// Leaves the thread's error queue empty, since PHP would take what is in it for its own errors.
pub fn with_openssl<T>(work: impl FnOnce() -> T) -> T {
    without_fork(|| before_exit(work))
}

fn before_exit<T>(work: impl FnOnce() -> T) -> T {
    static SET_UP: Once = Once::new();
    let _call = CALLS.get().read_recursive();
    SET_UP.call_once(|| {
        // Exit handlers run last to first, so OpenSSL must have registered its own by now.
        openssl::init();
        // SAFETY: the handler only uses `CALLS`, and the library is never unloaded.
        unsafe { libc::atexit(stop_calls) };
    });
    let _ = THREAD_STATE.try_with(|_| ());
    // An older error would make a read that merely has to wait look like a failure.
    drop(ErrorStack::get());
    let result = work();
    drop(ErrorStack::get());
    result
}

extern "C" fn stop_calls() {
    std::mem::forget(CALLS.get().write());
}

/// OpenSSL would free a thread's state by itself, but perhaps during `exit`.
struct ThreadState;

thread_local!(static THREAD_STATE: ThreadState = const { ThreadState });

impl Drop for ThreadState {
    fn drop(&mut self) {
        without_fork(|| {
            let _call = CALLS.get().read_recursive();
            // SAFETY: it may be called at any time between other calls; the state is made again on demand.
            unsafe { OPENSSL_thread_stop() };
        });
    }
}

/// An OpenSSL object that is used and dropped only inside [`with_openssl`].
pub struct OpensslBox<T>(Option<T>);

impl<T> OpensslBox<T> {
    pub fn new(object: T) -> Self {
        Self(Some(object))
    }

    pub fn with<R>(&self, work: impl FnOnce(&T) -> R) -> R {
        with_openssl(|| work(self.0.as_ref().expect("only `drop` takes it")))
    }

    pub fn with_mut<R>(&mut self, work: impl FnOnce(&mut T) -> R) -> R {
        with_openssl(|| work(self.0.as_mut().expect("only `drop` takes it")))
    }
}

impl<T> Drop for OpensslBox<T> {
    fn drop(&mut self) {
        with_openssl(|| self.0 = None);
    }
}

/// As in PHP, the common name counts if there is no DNS name beside it, and may be an IP address.
pub fn is_certificate_for(certificate: &X509Ref, host: &str) -> bool {
    let host = host.trim_end_matches('.');
    // To OpenSSL, a leading dot stands for every name in the domain.
    let Some(name) = CString::new(host).ok().filter(|_| !host.starts_with('.')) else { return false };
    let mut flags = X509CheckFlags::empty();
    flags.set(X509CheckFlags::NO_WILDCARDS, host.parse::<IpAddr>().is_ok());
    let certificate = certificate.as_ptr().cast();
    // SAFETY: the certificate is live, and the name ends in its only NUL.
    unsafe {
        X509_check_ip_asc(certificate, name.as_ptr(), 0) == 1
            || X509_check_host(certificate, name.as_ptr(), host.len(), flags.bits(), std::ptr::null_mut())
                == 1
    }
}
