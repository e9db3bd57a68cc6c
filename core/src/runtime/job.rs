//! Work that several callers need and none owns, such as logging in.

use std::future::poll_fn;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;

use parking_lot::Mutex;

use super::{Interest, Slot, Source, Task, spawn, wake_at, watch};
use crate::clock::{Deadline, Instant};

/// When to look again at a job that another thread is polling.
const TURN: Duration = Duration::from_millis(1);

/// Whoever waits for it also runs it. If a caller stops waiting or is suspended, the background thread
/// finishes it.
pub struct SharedJob<T>(Arc<Job<T>>);

struct Job<T> {
    task: Mutex<Option<Task<'static, T>>>,
    progress: Arc<Progress<T>>,
    is_in_background: AtomicBool,
}

/// It is the task's waker, and passes each wake-up on to all who wait.
struct Progress<T> {
    result: Slot<T>,
    last_step: Mutex<Instant>,
}

impl<T> Wake for Progress<T> {
    fn wake(self: Arc<Self>) {
        *self.last_step.lock() = Instant::now();
        self.result.wake_all();
    }
}

/// It has no descriptor. A busy event loop must not use up the job's timeouts between two of its steps.
impl<T: Clone + Send + 'static> Source for Job<T> {
    fn note_suspension(self: Arc<Self>) {
        SharedJob(self).finish_in_background();
    }

    fn interest(&self) -> Option<Interest> {
        None
    }

    fn advance(&self) {}
}

impl<T> Clone for SharedJob<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: Clone + Send + 'static> SharedJob<T> {
    /// The task must end by itself, within timeouts of its own.
    pub fn new(task: impl Future<Output = T> + Send + 'static) -> Self {
        let progress = Arc::new(Progress { result: Slot::default(), last_step: Mutex::new(Instant::now()) });
        Self(Arc::new(Job {
            task: Mutex::new(Some(Box::pin(task))),
            progress,
            is_in_background: false.into(),
        }))
    }

    pub fn is_running(&self) -> bool {
        !self.0.progress.result.is_filled() && self.0.task.try_lock().is_none_or(|task| task.is_some())
    }

    pub fn last_step(&self) -> Instant {
        *self.0.progress.last_step.lock()
    }

    /// `None` if the deadline comes first. Each step of the job earns the deadline's grace anew.
    pub async fn wait(&self, deadline: Deadline) -> Option<T> {
        struct Waiter<'a, T: Clone + Send + 'static>(&'a SharedJob<T>);
        impl<T: Clone + Send + 'static> Drop for Waiter<'_, T> {
            fn drop(&mut self) {
                self.0.finish_in_background();
            }
        }
        let (_waiter, started) = (Waiter(self), Instant::now());
        poll_fn(|context| {
            if self.poll(context).is_ready() {
                return Poll::Ready(self.0.progress.result.get());
            }
            let until = deadline.given_progress_at(started.max(self.last_step()));
            wake_at(until);
            watch(self.0.clone());
            if until.has_passed() { Poll::Ready(None) } else { Poll::Pending }
        })
        .await
    }

    pub fn finish_in_background(&self) {
        if self.is_running() && !self.0.is_in_background.swap(true, SeqCst) {
            let job = self.clone();
            let _ = spawn(poll_fn(move |context| job.poll(context)));
        }
    }

    fn poll(&self, context: &Context) -> Poll<()> {
        let Job { task, progress, .. } = &*self.0;
        if progress.result.poll_filled(context).is_ready() {
            return Poll::Ready(());
        }
        let Some(mut slot) = task.try_lock() else {
            wake_at(Instant::after(TURN));
            return Poll::Pending;
        };
        // Taken out, so that a task that panics leaves a job that has ended with no result.
        let Some(mut task) = slot.take() else { return Poll::Ready(()) };
        let outcome = task.as_mut().poll(&mut Context::from_waker(&Waker::from(progress.clone())));
        *slot = outcome.is_pending().then_some(task);
        outcome.map(|value| progress.result.fill(value))
    }
}
