//! A value that one thread stores and futures on any thread await.

use std::future::poll_fn;
use std::task::{Context, Poll, Waker};

use parking_lot::Mutex;
use smallvec::SmallVec;

pub struct Slot<T>(Mutex<(Option<T>, SmallVec<[Waker; 1]>)>);

/// A flag that can be awaited.
pub type Signal = Slot<()>;

impl<T> Default for Slot<T> {
    fn default() -> Self {
        Self(Mutex::new((None, SmallVec::new())))
    }
}

impl<T> Slot<T> {
    pub fn fill(&self, value: T) {
        let (_, wakers) = std::mem::replace(&mut *self.0.lock(), (Some(value), SmallVec::new()));
        wakers.iter().for_each(Waker::wake_by_ref);
    }

    pub fn take(&self) -> Option<T> {
        self.0.lock().0.take()
    }

    pub fn get(&self) -> Option<T>
    where
        T: Clone,
    {
        self.0.lock().0.clone()
    }

    pub fn is_filled(&self) -> bool {
        self.0.lock().0.is_some()
    }

    pub fn poll_filled(&self, context: &Context) -> Poll<()> {
        let (value, wakers) = &mut *self.0.lock();
        if value.is_some() {
            return Poll::Ready(());
        }
        if !wakers.iter().any(|waker| waker.will_wake(context.waker())) {
            wakers.push(context.waker().clone());
        }
        Poll::Pending
    }

    pub async fn filled(&self) {
        poll_fn(|context| self.poll_filled(context)).await;
    }

    /// Has every future that awaits it polled again.
    pub fn wake_all(&self) {
        let wakers = std::mem::take(&mut self.0.lock().1);
        wakers.into_iter().for_each(Waker::wake);
    }
}

impl Signal {
    pub fn raise(&self) {
        self.fill(());
    }
}
