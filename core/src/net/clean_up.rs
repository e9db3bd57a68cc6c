//! Taking back what a request may have been granted, when nobody knows if it ran.

use std::pin::pin;
use std::time::Duration;

use futures_lite::future::zip;

use super::{Codec, Connection, Repeat, Retry};
use crate::clock::{Deadline, Instant};
use crate::failure::Outcome;
use crate::runtime::{sleep_until, timeout};

/// How long a clean-up goes on. After that, the lease frees the key.
pub const CLEAN_UP_TIME: Duration = Duration::from_secs(30);

/// Only a release that cannot hit a later hold may be given, as it runs late and perhaps twice.
///
/// `release` runs on `sent_on` first, where it follows the request in doubt however late that
/// runs. If that connection does not answer, it also runs on a working one, for which it gets `None`.
pub async fn release_in_doubt<C: Codec, F: Future<Output = Outcome<()>>>(
    sent_on: Option<Connection<C>>,
    release: impl Fn(Option<Connection<C>>, Deadline) -> F,
) {
    let end = Instant::after(CLEAN_UP_TIME);
    let head_start =
        sent_on.as_ref().filter(|old| !old.is_stalled()).map_or(Duration::ZERO, Connection::timeout);
    let mut behind = pin!(async {
        match sent_on {
            Some(old) => release(Some(old), Deadline::however_silent(end)).await.is_ok(),
            None => false,
        }
    });
    let afresh = async {
        let mut retry = Retry::new(end.left());
        while let Err(failure) = release(None, Deadline::at(end)).await
            && let Some(pause) = retry.pause_after(&failure, Repeat::Allowed)
        {
            sleep_until(Instant::after(pause)).await;
        }
    };
    match timeout(Instant::after(head_start), &mut behind).await {
        Some(true) => (),
        Some(false) => afresh.await,
        None => drop(zip(behind, afresh).await),
    }
}
