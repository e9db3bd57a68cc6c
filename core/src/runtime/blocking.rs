//! Calls that can block, kept off the background thread: name look-ups and reading files.

use std::collections::VecDeque;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use parking_lot::Mutex;

use super::{Slot, background};
use crate::sys::{self, PerProcess};

/// Two, so that one slow name does not hold up the others. With the background thread, that makes three.
const MAX_THREADS: usize = 2;

static HELPERS: PerProcess<Mutex<Helpers>> = PerProcess::new();

#[derive(Default)]
struct Helpers {
    queue: VecDeque<Box<dyn FnOnce() + Send>>,
    threads: usize,
}

/// The call is skipped if the future is dropped before its turn.
pub async fn on_helper_thread<T: Send + 'static>(
    call: impl FnOnce() -> io::Result<T> + Send + 'static,
) -> io::Result<T> {
    let result = Arc::new(Slot::default());
    let wanted = Arc::downgrade(&result);
    enqueue(Box::new(move || {
        if let Some(result) = wanted.upgrade() {
            result.fill(sys::allowing_fork(|| catch_unwind(AssertUnwindSafe(call)).ok()));
        }
    }))?;
    result.filled().await;
    result.take().flatten().unwrap_or_else(|| Err(io::Error::other("a helper thread failed")))
}

/// A thread of PHP reads for itself, which starts no thread.
pub async fn read_files<T: Send + 'static>(
    read: impl FnOnce() -> io::Result<T> + Send + 'static,
) -> io::Result<T> {
    if background::is_this_thread() { on_helper_thread(read).await } else { read() }
}

fn enqueue(call: Box<dyn FnOnce() + Send>) -> io::Result<()> {
    let mut helpers = HELPERS.get().lock();
    if helpers.threads < MAX_THREADS {
        sys::spawn("distlock-helper", || std::iter::from_fn(next_call).for_each(|call| call()))
            .map_err(|cause| io::Error::new(cause.kind(), format!("cannot start a thread: {cause}")))?;
        helpers.threads += 1;
    }
    helpers.queue.push_back(call);
    Ok(())
}

/// A thread that finds none ends.
fn next_call() -> Option<Box<dyn FnOnce() + Send>> {
    let mut helpers = HELPERS.get().lock();
    let call = helpers.queue.pop_front();
    helpers.threads -= usize::from(call.is_none());
    call
}
