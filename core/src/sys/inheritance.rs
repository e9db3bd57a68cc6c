//! What this process got from its parent, kept so that a command can be started with the same.

use std::ffi::{CStr, CString, c_char, c_int};
use std::{io, mem, ptr};

/// Linux's real-time signals end here. Another system refuses the numbers that it lacks.
const LAST_SIGNAL: c_int = 64;
/// A new descriptor gets the lowest free number, and `distlock run` opens far fewer than this.
const FREE_DESCRIPTORS: usize = 64;
/// Shell scripts pick the numbers below this for themselves, and would close what had one.
const FIRST_UNNAMED_DESCRIPTOR: c_int = 10;

pub struct Inheritance {
    /// Entry by entry, since a map would lose their order, duplicates, and those with no `=`.
    environment: Vec<CString>,
    ignored_signals: Vec<c_int>,
    blocked_signals: libc::sigset_t,
    /// Whatever has one of these numbers later was opened by this process.
    free_descriptors: Vec<c_int>,
}

impl Inheritance {
    /// Call it before the program has set signal handlers, opened files or started threads.
    pub fn record() -> Self {
        // SAFETY: zeroes are a valid signal set. The calls only read the state of the process, and the
        // environment is null or a list of C strings that ends with null.
        unsafe {
            let mut blocked_signals = mem::zeroed();
            libc::pthread_sigmask(libc::SIG_BLOCK, ptr::null(), &raw mut blocked_signals);
            let entries = *environment();
            Self {
                environment: (0..)
                    .take_while(|index| !entries.is_null() && !(*entries.add(*index)).is_null())
                    .map(|index| CStr::from_ptr(*entries.add(index)).into())
                    .collect(),
                ignored_signals: (1..=LAST_SIGNAL).filter(|signal| is_ignored(*signal)).collect(),
                blocked_signals,
                free_descriptors: (0..)
                    .filter(|number| libc::fcntl(*number, libc::F_GETFD) < 0)
                    .take(FREE_DESCRIPTORS)
                    .collect(),
            }
        }
    }

    pub fn ignored_signals(&self) -> &[c_int] {
        &self.ignored_signals
    }

    /// Replaces this process by the command, which is looked up in `PATH`. Call it in a fork: it returns
    /// only if it fails, and has then changed the handling of every signal.
    ///
    /// Each of `variables` is `NAME=value`, or a bare `NAME` to leave that variable out. Of the descriptors
    /// that this process has opened, the command gets only `passed`.
    pub fn exec(&self, command: &[CString], variables: &[CString], passed: Option<c_int>) -> io::Error {
        let Some(program) = command.first() else { return io::Error::from_raw_os_error(libc::ENOENT) };
        let kept = self.environment.iter().filter(|old| variables.iter().all(|new| name(new) != name(old)));
        let added = variables.iter().filter(|variable| variable.to_bytes().contains(&b'='));
        let (arguments, mut entries) = (pointers(command.iter()), pointers(kept.chain(added)));
        // SAFETY: a fork has no other thread that could read the environment. Both lists end with null,
        // and their strings outlive the call. Descriptors stay open unless the call succeeds.
        unsafe {
            for number in &self.free_descriptors {
                libc::fcntl(*number, libc::F_SETFD, libc::FD_CLOEXEC);
            }
            if passed.is_some_and(|passed| libc::fcntl(passed, libc::F_DUPFD, FIRST_UNNAMED_DESCRIPTOR) < 0) {
                return io::Error::last_os_error();
            }
            for signal in 1..=LAST_SIGNAL {
                let stays_ignored = self.ignored_signals.contains(&signal);
                libc::signal(signal, if stays_ignored { libc::SIG_IGN } else { libc::SIG_DFL });
            }
            libc::pthread_sigmask(libc::SIG_SETMASK, &raw const self.blocked_signals, ptr::null_mut());
            let own_entries = environment().replace(entries.as_mut_ptr().cast());
            libc::execvp(program.as_ptr(), arguments.as_ptr());
            let failure = io::Error::last_os_error();
            environment().write(own_entries);
            failure
        }
    }
}

/// PHP ignores `SIGPIPE` before it loads any extension, so the parent's choice is lost. And as in
/// flock(1), `SIGCHLD` never stays ignored, since the kernel would discard every exit status.
fn is_ignored(signal: c_int) -> bool {
    // SAFETY: zeroes are a valid action, and the call only fills it in.
    let action = unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &raw mut action);
        action
    };
    action.sa_sigaction == libc::SIG_IGN && ![libc::SIGPIPE, libc::SIGCHLD].contains(&signal)
}

fn name(variable: &CStr) -> Option<&[u8]> {
    variable.to_bytes().split(|byte| *byte == b'=').next()
}

fn pointers<'a>(strings: impl Iterator<Item = &'a CString>) -> Vec<*const c_char> {
    strings.map(|string| string.as_ptr()).chain([ptr::null()]).collect()
}

#[cfg(target_os = "macos")]
fn environment() -> *mut *mut *mut c_char {
    // SAFETY: it only returns an address.
    unsafe { libc::_NSGetEnviron() }
}

#[cfg(not(target_os = "macos"))]
fn environment() -> *mut *mut *mut c_char {
    unsafe extern "C" {
        static mut environ: *mut *mut c_char;
    }
    &raw mut environ
}
