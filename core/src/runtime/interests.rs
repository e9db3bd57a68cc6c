//! What a pending future awaits, and the one function that sleeps.

use std::cell::RefCell;
use std::os::fd::OwnedFd;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use smallvec::SmallVec;

use super::Wakeup;
use crate::clock::Instant;
use crate::sys::{PollSet, Private};

/// Shared, so that it stays open for as long as any thread polls it.
pub type Descriptor = Arc<Private<OwnedFd>>;

/// Input on a descriptor, and perhaps room for output.
pub struct Interest {
    pub descriptor: Descriptor,
    pub write: bool,
}

/// Something with a descriptor. Any thread that sleeps may serve it, so it wakes its futures itself.
pub trait Source: Send + Sync {
    /// Runs after each poll of a future that watched it, so requests made together leave together.
    fn flush(&self) {}

    /// A future that watched it is being suspended, and may not be polled again for a long time.
    fn note_suspension(self: Arc<Self>) {}

    fn interest(&self) -> Option<Interest>;

    /// The descriptor is ready. It must not block.
    fn advance(&self);
}

pub(super) struct Interests {
    pub sources: Vec<Arc<dyn Source>>,
    pub until: Instant,
}

impl Interests {
    pub const NONE: Self = Self { sources: Vec::new(), until: Instant::NEVER };

    pub fn add<'a>(&mut self, sources: impl IntoIterator<Item = &'a Arc<dyn Source>>) {
        for source in sources {
            if !self.sources.iter().any(|known| Arc::ptr_eq(known, source)) {
                self.sources.push(source.clone());
            }
        }
    }
}

thread_local!(static AWAITED: RefCell<Interests> = const { RefCell::new(Interests::NONE) });

/// Has `source` served while the future that is being polled waits.
pub fn watch(source: Arc<dyn Source>) {
    AWAITED.with_borrow_mut(|awaited| {
        if !awaited.sources.iter().any(|known| Arc::ptr_eq(known, &source)) {
            awaited.sources.push(source);
        }
    });
}

/// Has the future that is being polled polled again at `time`.
pub fn wake_at(time: Instant) {
    AWAITED.with_borrow_mut(|awaited| awaited.until = awaited.until.min(time));
}

pub(super) fn poll<F: Future + ?Sized>(future: Pin<&mut F>, waker: &Waker) -> (Poll<F::Output>, Interests) {
    let (outcome, interests) = AWAITED.with(|awaited| {
        let outer = awaited.replace(Interests::NONE);
        (future.poll(&mut Context::from_waker(waker)), awaited.replace(outer))
    });
    interests.sources.iter().for_each(|source| source.flush());
    (outcome, interests)
}

/// A sleep on this many descriptors allocates nothing.
const FEW: usize = 8;
/// macOS refuses a timeout beyond 2^31 ms.
const LONGEST_SLEEP: Duration = Duration::from_secs(3600);
/// How late a wake-up can be in a process that has no descriptor left for it.
const SLEEP_WITHOUT_WAKEUP: Duration = Duration::from_millis(5);

/// Sleeps until a source is ready, `until`, a wake-up or a signal, and then serves the sources.
pub(super) fn sleep(sources: &[Arc<dyn Source>], until: Instant, wakeup: &Wakeup) {
    #[cfg(test)]
    if crate::clock::fake::now().is_some() {
        return crate::clock::fake::advance_to(until);
    }
    let mut interests = SmallVec::<[_; FEW]>::new();
    for source in sources {
        if let Some(interest) = source.interest() {
            interests.push((source, interest));
        }
    }
    let notifier = wakeup.notifier().ok();
    let (mut descriptors, mut polled) = (PollSet::default(), SmallVec::<[_; FEW]>::new());
    for (source, interest) in &interests {
        if descriptors.add(&interest.descriptor, interest.write) {
            polled.push(source);
        }
    }
    let longest = match notifier.as_ref().is_some_and(|notifier| descriptors.add_notifier(notifier)) {
        _ if !wakeup.begin_sleep() => Duration::ZERO,
        true => LONGEST_SLEEP,
        false => SLEEP_WITHOUT_WAKEUP,
    };
    crate::sys::allowing_fork(|| descriptors.wait(until.left().min(longest)));
    wakeup.end_sleep(descriptors.is_ready(polled.len()));
    for (_, source) in polled.iter().enumerate().filter(|(number, _)| descriptors.is_ready(*number)) {
        source.advance();
    }
}
