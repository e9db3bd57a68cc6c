//! Work for the C library's `exit()`.

use std::sync::OnceLock;

static HANDLER: OnceLock<(usize, fn())> = OnceLock::new();

/// Has `handler` run if this thread calls `exit()`. Only the first call counts, and a forked child
/// inherits it. The thread's thread-locals are gone by then.
pub fn at_exit_of_this_thread(handler: fn()) {
    if HANDLER.set((this_thread(), handler)).is_ok() {
        // SAFETY: the library is never unloaded.
        unsafe { libc::atexit(run_handler) };
    }
}

extern "C" fn run_handler() {
    if let Some((_, handler)) = HANDLER.get().filter(|(thread, _)| *thread == this_thread()) {
        let _ = std::panic::catch_unwind(handler);
    }
}

fn this_thread() -> usize {
    // SAFETY: it cannot fail.
    unsafe { libc::pthread_self() as usize }
}
