//! Running a future on the caller's thread.

use std::cell::RefCell;
use std::convert::Infallible;
use std::io;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::{Poll, Waker};
use std::time::Duration;

use super::interests::{self, Interests};
use super::{Source, Wakeup, background};
use crate::clock::Instant;
use crate::sys::{Process, Reclaimable};

const MAX_SPARE_WAKEUPS: usize = 4;

// Each wait under way has a wake-up of its own, since waits nest and interleave.
thread_local!(static SPARE: RefCell<Vec<(Process, Arc<Wakeup>)>> = const { RefCell::new(Vec::new()) });

/// The time until a pending future can go on. Pass it in one of two ways.
pub struct Idle<'a> {
    interests: Interests,
    wakeup: &'a Arc<Wakeup>,
}

impl Idle<'_> {
    /// Blocks the thread, for `longest` at most. A signal ends it early.
    pub fn block(self, longest: Duration) {
        interests::sleep(&self.interests.sources, self.until(longest), self.wakeup);
    }

    /// Has the background thread serve the descriptors, while `wait` waits in its own way for the
    /// time or the wake-up that it is given.
    pub fn delegate<E>(
        self,
        longest: Duration,
        wait: impl FnOnce(&Arc<Wakeup>, Duration) -> Result<(), E>,
    ) -> io::Result<Result<(), E>> {
        self.wakeup.notifier()?;
        let left = self.until(longest).left();
        if !self.wakeup.begin_sleep() {
            return Ok(Ok(()));
        }
        self.interests.sources.iter().cloned().for_each(Source::note_suspension);
        let served = background::serve(self.interests.sources)?;
        let mut suspension = Reclaimable::new(Box::new((served, CloseOnDrop(Some(self.wakeup.clone())))));
        let outcome = wait(self.wakeup, left);
        suspension.1.0 = None;
        drop(suspension);
        self.wakeup.end_sleep(true);
        Ok(outcome)
    }

    fn until(&self, longest: Duration) -> Instant {
        self.interests.until.min(Instant::after(longest))
    }
}

/// A stack that is thrown away during a suspension never drops its references to the wake-up.
struct CloseOnDrop(Option<Arc<Wakeup>>);

impl Drop for CloseOnDrop {
    fn drop(&mut self) {
        self.0.as_ref().inspect(|wakeup| wakeup.close());
    }
}

/// Polls `future` to its end. `pass` is called, with no lock or borrow held, whenever it must wait.
pub fn drive<F: Future, E>(
    mut future: Pin<&mut F>,
    mut pass: impl FnMut(Idle) -> Result<(), E>,
) -> Result<F::Output, E> {
    let spare = SPARE.with_borrow_mut(Vec::pop).filter(|(process, _)| process.is_current());
    let (process, wakeup) = spare.unwrap_or_else(|| (Process::current(), Arc::default()));
    let waker = Waker::from(wakeup.clone());
    let outcome = loop {
        wakeup.reset();
        match interests::poll(future.as_mut(), &waker) {
            (Poll::Ready(value), _) => break Ok(value),
            (Poll::Pending, interests) => match pass(Idle { interests, wakeup: &wakeup }) {
                Ok(()) => (),
                Err(error) => break Err(error),
            },
        }
    };
    SPARE.with_borrow_mut(|spare| {
        spare.extend((spare.len() < MAX_SPARE_WAKEUPS).then_some((process, wakeup)))
    });
    outcome
}

/// Blocks the thread until `future` ends. Never call it on the background thread.
pub fn block_on<F: Future>(future: F) -> F::Output {
    let Ok(value) = drive(pin!(future), |idle| {
        idle.block(Duration::MAX);
        Ok::<_, Infallible>(())
    });
    value
}

/// Gives recent clean-ups a moment to finish. Call it before the process exits.
pub fn await_clean_ups() {
    background::recent_clean_ups().map(block_on);
}
