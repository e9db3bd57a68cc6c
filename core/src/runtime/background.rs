//! The one thread that works while PHP does something else. It never blocks on a server, never
//! calls PHP and takes no signal.

use std::cell::Cell;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, OnceLock};
use std::task::{Wake, Waker};
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use slab::Slab;

use super::interests::{self, Interests};
use super::{Signal, Source, Task, Wakeup, timeout};
use crate::clock::Instant;
use crate::sys::{self, PerProcess};

/// The thread ends after this long with nothing to do.
const IDLE_LIFE: Duration = Duration::from_secs(5);
/// A task that follows another this closely waits for the next round, and so costs no system call.
const BATCHING: Duration = Duration::from_millis(5);
/// How long a clean-up may keep the process from exiting.
const EXIT_DELAY: Duration = Duration::from_millis(100);

static BACKGROUND: PerProcess<Background> = PerProcess::new();
static LAST_TASK: OnceLock<fn() -> Task<'static, ()>> = OnceLock::new();

thread_local!(static IS_THIS_THREAD: Cell<bool> = const { Cell::new(false) });

#[derive(Default)]
struct Background {
    wakeup: Arc<Wakeup>,
    state: Mutex<State>,
    all_cleaned_up: Signal,
    /// Changes only under the mutex. A signal handler reads it without.
    is_running: AtomicBool,
    is_last_task_due: AtomicBool,
}

#[derive(Default)]
struct State {
    new_tasks: Vec<Task<'static, ()>>,
    /// What suspended waits have asked to be served.
    delegated: Slab<Vec<Arc<dyn Source>>>,
    /// What the thread is sleeping on, and until when.
    asleep: Option<(Vec<Arc<dyn Source>>, Instant)>,
    clean_ups: usize,
    last_clean_up: Option<Instant>,
}

pub(super) fn is_this_thread() -> bool {
    IS_THIS_THREAD.get()
}

/// Fails if the thread cannot start. A task that panics ends, and the others go on.
pub fn spawn(task: impl Future<Output = ()> + Send + 'static) -> io::Result<()> {
    // On a fake clock, the test stands in for the thread.
    #[cfg(test)]
    if crate::clock::fake::now().is_some() {
        return Ok(());
    }
    let background = BACKGROUND.get();
    let mut state = background.start()?;
    state.new_tasks.push(Box::pin(task));
    if state.asleep.as_ref().is_none_or(|(_, until)| until.left() > BATCHING) {
        background.wakeup.wake_by_ref();
    }
    Ok(())
}

/// Takes the first step of a release here and now, and the rest in the background. Without a
/// thread, the lease runs out instead.
pub fn spawn_clean_up(task: impl Future<Output = ()> + Send + 'static) {
    struct Counted(&'static Background);
    impl Drop for Counted {
        fn drop(&mut self) {
            let mut state = self.0.state.lock();
            state.clean_ups -= 1;
            if state.clean_ups == 0 {
                self.0.all_cleaned_up.raise();
            }
        }
    }
    let mut task = Box::pin(task);
    if interests::poll(task.as_mut(), Waker::noop()).0.is_ready() {
        return;
    }
    let background = BACKGROUND.get();
    let mut state = background.state.lock();
    state.clean_ups += 1;
    state.last_clean_up = Some(Instant::now());
    background.all_cleaned_up.take();
    drop(state);
    let counted = Counted(background);
    let _ = spawn(async move {
        task.await;
        drop(counted);
    });
}

/// Ends when the recent clean-ups have, or have had their moment.
pub(super) fn recent_clean_ups() -> Option<impl Future> {
    let background = BACKGROUND.get();
    let last = background.state.lock().last_clean_up?;
    background.wakeup.wake_by_ref();
    Some(timeout(last + EXIT_DELAY, background.all_cleaned_up.filled()))
}

/// Gives `task` the same moment. It uses no thread-local of the caller, so an exit handler may call it.
pub fn finish_before_exit(task: impl Future<Output = ()> + Send + 'static) {
    let done = Arc::new((Mutex::new(false), Condvar::new()));
    let shared = done.clone();
    let spawned = spawn(async move {
        task.await;
        *shared.0.lock() = true;
        shared.1.notify_one();
    });
    if spawned.is_ok() {
        done.1.wait_while_for(&mut done.0.lock(), |is_done| !*is_done, EXIT_DELAY);
    }
}

pub fn set_last_task(make: fn() -> Task<'static, ()>) {
    LAST_TASK.get_or_init(|| make);
}

/// False if the thread is not running. Async-signal-safe once this process has spawned a task.
pub fn start_last_task() -> bool {
    let background = BACKGROUND.get();
    background.is_last_task_due.store(true, SeqCst);
    let is_running = background.is_running.load(SeqCst);
    if is_running {
        background.wakeup.wake_by_ref();
    }
    is_running
}

/// Its sources are served until it is dropped.
pub(super) struct Served(Option<(sys::Process, usize)>);

pub(super) fn serve(sources: Vec<Arc<dyn Source>>) -> io::Result<Served> {
    if sources.is_empty() {
        return Ok(Served(None));
    }
    let must_write = sources.iter().any(|source| source.interest().is_some_and(|interest| interest.write));
    let background = BACKGROUND.get();
    let mut state = background.start()?;
    let polled = state.asleep.as_ref().map_or(&[][..], |(polled, _)| polled);
    if must_write || sources.iter().any(|source| !polled.iter().any(|known| Arc::ptr_eq(known, source))) {
        background.wakeup.wake_by_ref();
    }
    Ok(Served(Some((sys::Process::current(), state.delegated.insert(sources)))))
}

impl Drop for Served {
    fn drop(&mut self) {
        if let Some((_, slot)) = self.0.filter(|(process, _)| process.is_current()) {
            let sources = BACKGROUND.get().state.lock().delegated.remove(slot);
            drop(sources);
        }
    }
}

impl Background {
    fn start(&'static self) -> io::Result<parking_lot::MutexGuard<'static, State>> {
        let state = self.state.lock();
        if !self.is_running.load(SeqCst) {
            // Taken now, in case the process later runs out of descriptors.
            let _ = self.wakeup.notifier();
            sys::spawn("distlock", || self.run())?;
            self.is_running.store(true, SeqCst);
        }
        Ok(state)
    }

    fn run(&self) {
        IS_THIS_THREAD.set(true);
        let mut tasks = Vec::new();
        let mut last_busy = Instant::now();
        // Only a source can panic outside a task, and the tasks must outlive that.
        while catch_unwind(AssertUnwindSafe(|| self.run_round(&mut tasks, &mut last_busy))).unwrap_or(true) {}
    }

    /// False once the thread should end.
    fn run_round(&self, tasks: &mut Vec<RunningTask>, last_busy: &mut Instant) -> bool {
        self.wakeup.reset();
        let (mut new_tasks, _polled) = {
            let mut state = self.state.lock();
            (std::mem::take(&mut state.new_tasks), state.asleep.take())
        };
        if self.is_last_task_due.swap(false, SeqCst) {
            new_tasks.extend(LAST_TASK.get().map(|make| make()));
        }
        let now = Instant::now();
        let mut all = Interests::NONE;
        if !new_tasks.is_empty() {
            all.until = now + BATCHING;
        }
        tasks.extend(new_tasks.into_iter().map(|task| RunningTask::new(task, &self.wakeup)));
        tasks.retain_mut(|task| task.step(now));
        for task in &*tasks {
            all.add(&task.interests.sources);
            all.until = all.until.min(task.interests.until);
        }
        let mut state = self.state.lock();
        all.add(state.delegated.iter().flat_map(|(_, sources)| sources));
        if !tasks.is_empty() || !state.delegated.is_empty() || !state.new_tasks.is_empty() {
            *last_busy = now;
        } else if now.since(*last_busy) >= IDLE_LIFE {
            self.is_running.store(false, SeqCst);
            // A signal handler may have seen the thread running just before.
            return self.is_last_task_due.load(SeqCst);
        }
        all.until = all.until.min(now + IDLE_LIFE);
        state.asleep = Some((all.sources.clone(), all.until));
        drop(state);
        interests::sleep(&all.sources, all.until, &self.wakeup);
        true
    }
}

struct RunningTask {
    task: Task<'static, ()>,
    waker: Arc<TaskWaker>,
    interests: Interests,
}

struct TaskWaker {
    is_woken: AtomicBool,
    thread: Arc<Wakeup>,
}

impl Wake for TaskWaker {
    fn wake(self: Arc<Self>) {
        self.is_woken.store(true, SeqCst);
        self.thread.wake_by_ref();
    }
}

impl RunningTask {
    fn new(task: Task<'static, ()>, thread: &Arc<Wakeup>) -> Self {
        let waker = Arc::new(TaskWaker { is_woken: true.into(), thread: thread.clone() });
        Self { task, waker, interests: Interests::NONE }
    }

    /// Polls it if it is due. False once it has ended.
    fn step(&mut self, now: Instant) -> bool {
        if !self.waker.is_woken.swap(false, SeqCst) && self.interests.until > now {
            return true;
        }
        let waker = Waker::from(self.waker.clone());
        catch_unwind(AssertUnwindSafe(|| interests::poll(self.task.as_mut(), &waker))).is_ok_and(
            |(outcome, interests)| {
                self.interests = interests;
                outcome.is_pending()
            },
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_task_that_panics_ends_no_other() {
        let (go, done) = (Arc::new(Signal::default()), Arc::new(Signal::default()));
        let (start, finish) = (go.clone(), done.clone());
        spawn(async move {
            start.filled().await;
            finish.raise();
        })
        .unwrap();
        spawn(async move {
            go.raise();
            panic!("on purpose");
        })
        .unwrap();
        assert!(
            crate::runtime::block_on(timeout(Instant::after(Duration::from_secs(60)), done.filled()))
                .is_some()
        );
    }
}
