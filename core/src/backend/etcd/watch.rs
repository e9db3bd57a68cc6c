//! A waiter's watch on what is in its way. It only ends a sleep: the next look decides.

use std::sync::Arc;
use std::time::Duration;

use super::client::Client;
use super::codec::{Gateway, Http, send};
use super::errors::decode;
use super::messages::{self, Reply, Streamed, WatchStart, Watched};
use super::queue::Queue;
use crate::backend::{Answer, Busy};
use crate::clock::{Deadline, Instant};
use crate::failure::Outcome;
use crate::net::{Listener, Socket};
use crate::runtime::{Eventual, timeout};

/// A waiter looks this often even with a watch, which may have gone silent.
const LOOK_INTERVAL: Duration = Duration::from_millis(750);
/// How long it polls after a watch could not be had.
const POLLING_TIME: Duration = Duration::from_secs(5);
/// etcd serves a watch that starts in the past up to 100 ms late. In a queue this long that is no delay.
const LONG_QUEUE: i64 = 32;

#[derive(Default)]
pub(super) struct Watch {
    keys: Option<Watched>,
    /// It alone owns the watch's connection, since the future of a Fiber that PHP discards is never dropped.
    listener: Arc<Listener>,
    polls_until: Option<Instant>,
}

impl Watch {
    /// Watches `keys`. `None` if they may have changed since `queue` was read, so that it must be read again.
    pub async fn follow(
        &mut self,
        client: &Client,
        keys: Watched,
        queue: &Queue,
        deadline: Deadline,
    ) -> Option<Busy> {
        if self.keys.as_ref() != Some(&keys) && self.polls_until.is_none_or(Instant::has_passed) {
            self.close();
            let start = if queue.length >= LONG_QUEUE { queue.revision + 1 } else { 0 };
            let until = deadline.given_progress_at(Instant::now()).min(Instant::after(LOOK_INTERVAL));
            match timeout(until, self.begin(client, &keys, start)).await {
                Some(Ok(Some(revision))) => {
                    self.keys = Some(keys);
                    if start == 0 && revision > queue.revision {
                        return None;
                    }
                }
                _ => {
                    self.close();
                    self.polls_until = Some(Instant::after(POLLING_TIME));
                }
            }
        }
        let wakes = self.keys.is_some();
        Some(Busy { wakes, retry_within: Some(LOOK_INTERVAL), others_watch: wakes })
    }

    /// An event, a compaction and the end of the connection all end the watch, and count as a wake-up.
    pub fn wait(&mut self, until: Instant) -> Answer<'_, bool> {
        Eventual::later(async move {
            let has_heard = timeout(until, self.listener.heard()).await.is_some();
            if has_heard {
                self.close();
            }
            Ok(has_heard)
        })
    }

    pub fn close(&mut self) {
        (self.keys, self.listener) = Default::default();
    }

    /// Returns the revision at which it began, or `None` if etcd refuses it.
    async fn begin(&mut self, client: &Client, keys: &Watched, start: i64) -> Outcome<Option<i64>> {
        let transport = &client.login.transport;
        let (member, http) = {
            let main = client.gateway(Deadline::NONE).await?;
            (main.address().clone(), Http::for_watch(main.with_codec(|http| http.auth_token.clone())))
        };
        let pending = {
            let gateway = Gateway::new(Socket::connect(&member, transport).await?, http, transport.timeout);
            gateway.add_listener(&[], &self.listener);
            send(&gateway, &messages::watch(keys, start))
        };
        let Streamed::<Reply<WatchStart>> { result } = decode(pending.get(Deadline::NONE).await?)?;
        Ok((result.body.created && !result.body.canceled).then_some(result.header.revision))
    }
}
