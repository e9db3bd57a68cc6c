//! Futures that wait for a time, or for other futures.

use std::future::{pending, poll_fn};
use std::pin::pin;
use std::task::Poll;

use super::wake_at;
use crate::clock::Instant;

pub async fn sleep_until(time: Instant) {
    timeout(time, pending::<()>()).await;
}

/// `None` if `future` is not ready by `time`. It is polled at least once.
pub async fn timeout<F: Future>(time: Instant, future: F) -> Option<F::Output> {
    let mut future = pin!(future);
    poll_fn(|context| match future.as_mut().poll(context) {
        Poll::Ready(value) => Poll::Ready(Some(value)),
        Poll::Pending if time.has_passed() => Poll::Ready(None),
        Poll::Pending => {
            wake_at(time);
            Poll::Pending
        }
    })
    .await
}

/// Polls every unfinished future each time, as each must say anew what it awaits.
pub async fn join_all<F: Future>(futures: impl IntoIterator<Item = F>) -> Vec<F::Output> {
    let mut all: Vec<_> = futures.into_iter().map(|future| (Box::pin(future), Poll::Pending)).collect();
    poll_fn(|context| {
        for (future, outcome) in all.iter_mut().filter(|(_, outcome)| outcome.is_pending()) {
            *outcome = future.as_mut().poll(context);
        }
        if all.iter().all(|(_, outcome)| outcome.is_ready()) { Poll::Ready(()) } else { Poll::Pending }
    })
    .await;
    all.into_iter()
        .filter_map(|(_, done)| if let Poll::Ready(value) = done { Some(value) } else { None })
        .collect()
}
