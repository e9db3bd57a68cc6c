//! The one place where a wait passes its time: by suspending its fiber, or else by blocking the thread.

use std::pin::Pin;
use std::time::Duration;

use super::Host;
use crate::error::{Error, Result};
use crate::runtime::{Eventual, drive};
use crate::sys::Process;

/// Bounds the delay of a signal that arrives just before a sleep begins.
const LONGEST_BLOCK: Duration = Duration::from_millis(100);
/// A suspended wait runs at least this often, which shows that its event loop has not forgotten it.
pub(super) const LONGEST_SUSPENSION: Duration = Duration::from_secs(2);

/// Runs `work` to its end. The program's code runs meanwhile, with no lock or borrow held: signal
/// handlers, and other fibers. If that code throws, `work` is left to the caller, unfinished.
///
/// If it forks, the child gets an error and a `work` that is empty, since the real one is the parent's.
pub(super) fn sleep_through<T>(host: &dyn Host, work: &mut Eventual<T>, on_resume: impl Fn()) -> Result<T> {
    if let Some(value) = work.take_if_ready() {
        return Ok(value);
    }
    let process = Process::current();
    let outcome = drive(Pin::new(&mut *work), |idle| {
        run_signal_handlers(host, process)?;
        if host.can_suspend() {
            let suspended =
                idle.delegate(LONGEST_SUSPENSION, |wakeup, longest| host.suspend(wakeup, longest));
            suspended.map_err(|cause| Error::backend("cannot suspend the wait", cause))??;
        } else {
            idle.block(LONGEST_BLOCK);
        }
        on_resume();
        check_not_forked(process)
    });
    if !process.is_current() {
        std::mem::forget(std::mem::replace(work, Eventual::Now(None)));
    }
    outcome
}

/// `process` is the one that began the wait.
pub(super) fn run_signal_handlers(host: &dyn Host, process: Process) -> Result<()> {
    host.run_signal_handlers()?;
    check_not_forked(process)
}

fn check_not_forked(process: Process) -> Result<()> {
    if process.is_current() {
        return Ok(());
    }
    Err(Error::Misuse("the process forked during this wait, which goes on in the parent only".into()))
}
