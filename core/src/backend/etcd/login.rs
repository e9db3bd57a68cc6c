//! Finding a member that is in touch with a majority, and logging in to it.

use std::future::poll_fn;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::task::Poll;
use std::time::Duration;

use parking_lot::Mutex;
use serde::de::DeserializeOwned;

use super::codec::{Gateway, Http, send};
use super::errors::{NO_AUTH, decode};
use super::messages::{self, Call, Keys, Range};
use crate::clock::{Deadline, Instant};
use crate::failure::{Cause, Failure, Outcome};
use crate::key::MARKER;
use crate::net::{Address, Password, Repeat, Retry, Socket, Transport};
use crate::runtime::{join_all, sleep_until, timeout, wake_at};

/// How long a member has before the next is asked too.
const HEAD_START: Duration = Duration::from_millis(200);

pub(super) struct Login {
    pub members: Vec<Address>,
    pub transport: Transport,
    credentials: Option<(Vec<u8>, Password)>,
    /// The member that answered last time.
    preferred: AtomicUsize,
    /// The ID of the cluster beside which no other was found among the members.
    sole_cluster: Mutex<String>,
}

impl Login {
    pub fn new(
        members: Vec<Address>,
        transport: Transport,
        credentials: Option<(Vec<u8>, Password)>,
    ) -> Self {
        Self {
            members,
            transport,
            credentials,
            preferred: AtomicUsize::new(0),
            sole_cluster: Mutex::default(),
        }
    }

    /// The first member to answer wins. If none does, the failure has the reason of each.
    pub async fn connect(self: Arc<Self>) -> Outcome<Gateway> {
        let (count, first) = (self.members.len(), self.preferred.load(Relaxed));
        let mut untried = (0..count).map(|offset| (first + offset) % count).peekable();
        let (mut running, mut failures, mut next_start) = (Vec::new(), Vec::new(), Instant::now());
        let race = poll_fn(|context| {
            loop {
                if let Some(index) = untried.next_if(|_| next_start.has_passed()) {
                    running.push((index, Box::pin(self.connect_to(&self.members[index]))));
                    next_start = Instant::after(HEAD_START);
                }
                let ended = running.iter_mut().enumerate().find_map(|(position, (_, login))| {
                    let Poll::Ready(outcome) = login.as_mut().poll(context) else { return None };
                    Some((position, outcome))
                });
                match ended.map(|(position, outcome)| (running.remove(position).0, outcome)) {
                    Some((index, Ok(found))) => return Poll::Ready(Some((index, found))),
                    Some((index, Err(failure))) => failures.push(failure.within(&self.members[index])),
                    None if failures.len() == count => return Poll::Ready(None),
                    None => {
                        wake_at(untried.peek().map_or(Instant::NEVER, |_| next_start));
                        return Poll::Pending;
                    }
                }
                next_start = Instant::now();
            }
        });
        let Some((index, (gateway, cluster))) = race.await else { return Err(combined(&failures)) };
        self.refuse_second_cluster(index, cluster).await?;
        self.preferred.store(index, Relaxed);
        Ok(gateway)
    }

    /// Also returns the ID of the member's cluster. It tries again while the member has no leader: if it gave
    /// up, the race would be left waiting for a silent member long after the election had ended.
    pub async fn connect_to(&self, member: &Address) -> Outcome<(Gateway, String)> {
        let gateway = self.open(member).await?;
        let mut retry = Retry::new(self.transport.timeout);
        loop {
            let failure = match self.log_in(&gateway).await {
                Ok(cluster) => return Ok((gateway, cluster)),
                Err(failure) if failure.cause == Cause::Disconnected => return Err(mention_port(failure)),
                Err(failure) => failure,
            };
            let is_refusal = failure.cause == Cause::RefusedForNow;
            let pause = retry.pause_after(&failure, Repeat::Allowed).filter(|_| is_refusal);
            sleep_until(Instant::after(pause.ok_or(failure)?)).await;
        }
    }

    async fn open(&self, member: &Address) -> Outcome<Gateway> {
        let socket = Socket::connect(member, &self.transport).await?;
        Ok(Gateway::new(socket, Http::default(), self.transport.timeout))
    }

    /// Returns the ID of the cluster. It succeeds only on a member that reaches a majority.
    async fn log_in(&self, gateway: &Gateway) -> Outcome<String> {
        if let Some((user, password)) = &self.credentials {
            let password = password.fetch().await?;
            let call =
                messages::authenticate(&String::from_utf8_lossy(user), &String::from_utf8_lossy(&password));
            match ask(gateway, call).await {
                Err(failure) if failure.has_code(NO_AUTH) => (),
                Err(failure) => return Err(failure),
                Ok(reply) => {
                    let token =
                        reply.body.token.filter(|token| token.bytes().all(|byte| byte.is_ascii_graphic()));
                    let token =
                        token.ok_or_else(|| Failure::new(Cause::Denied, "it sent no usable token"))?;
                    gateway.with_codec(|http| http.auth_token = Some(token));
                    return Ok(reply.header.cluster_id);
                }
            }
        }
        Ok(ask(gateway, messages::range(Range::All(Keys::only(MARKER.as_bytes())))).await?.header.cluster_id)
    }

    /// Two clusters would each grant the lock. The other members are asked once for each new cluster ID.
    async fn refuse_second_cluster(&self, chosen: usize, cluster: String) -> Outcome<()> {
        if *self.sole_cluster.lock() == cluster {
            return Ok(());
        }
        let (chosen, until) = (&self.members[chosen], Instant::after(HEAD_START));
        let is_stranger = |member| {
            let cluster = &cluster;
            async move {
                let listed = async { ask(&self.open(member).await?, messages::members()).await };
                (timeout(until, listed).await?.ok()?.header.cluster_id != *cluster).then_some(member)
            }
        };
        let others: Vec<_> =
            self.members.iter().filter(|member| *member != chosen).map(is_stranger).collect();
        if let Some(other) = join_all(others).await.into_iter().flatten().next() {
            let cause = format!(
                "{chosen} and {other} are members of different clusters, which do not exclude each other"
            );
            return Err(Failure::new(Cause::Other, cause));
        }
        *self.sole_cluster.lock() = cluster;
        Ok(())
    }
}

async fn ask<R: DeserializeOwned>(gateway: &Gateway, call: Call<R>) -> Outcome<R> {
    decode(send(gateway, &call).get(Deadline::NONE).await?)
}

/// A port that serves only gRPC, or only TLS, hangs up or answers in a way that is no HTTP/1.1.
fn mention_port(failure: Failure) -> Failure {
    let advice =
        "check TLS and the port, which must be that of --listen-client-http-urls if etcd has that flag";
    Failure { text: format!("{failure}; {advice}"), ..failure }
}

/// During an election members refuse, or are silent. One host that is silent is just that.
fn combined(failures: &[Failure]) -> Failure {
    let has = |cause| failures.iter().any(|failure| failure.cause == cause);
    let may_be_election = has(Cause::RefusedForNow) || (has(Cause::Silent) && failures.len() > 1);
    let cause = if may_be_election { Cause::RefusedForNow } else { failures[0].cause };
    Failure::new(cause, failures.iter().map(|failure| &*failure.text).collect::<Vec<_>>().join("; "))
}
