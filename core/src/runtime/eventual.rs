//! The two shapes of a future that crosses a trait.

use std::pin::Pin;
use std::task::{Context, Poll};

pub type Task<'a, T> = Pin<Box<dyn Future<Output = T> + Send + 'a>>;

/// A result that a local backend has at once, with no allocation, and a server has later.
pub enum Eventual<'a, T> {
    Now(Option<T>),
    Later(Task<'a, T>),
}

impl<'a, T> Eventual<'a, T> {
    pub fn now(value: T) -> Self {
        Self::Now(Some(value))
    }

    pub fn later(future: impl Future<Output = T> + Send + 'a) -> Self {
        Self::Later(Box::pin(future))
    }

    pub fn take_if_ready(&mut self) -> Option<T> {
        match self {
            Self::Now(value) => value.take(),
            Self::Later(_) => None,
        }
    }

    /// Blocks the thread for it.
    pub fn wait(mut self) -> T {
        self.take_if_ready().unwrap_or_else(|| super::block_on(self))
    }
}

// The value is never pinned, and the task has a box of its own.
impl<T> Unpin for Eventual<'_, T> {}

impl<T> Future for Eventual<'_, T> {
    type Output = T;

    fn poll(self: Pin<&mut Self>, context: &mut Context) -> Poll<T> {
        match self.get_mut() {
            Self::Now(value) => value.take().map_or(Poll::Pending, Poll::Ready),
            Self::Later(task) => task.as_mut().poll(context),
        }
    }
}
