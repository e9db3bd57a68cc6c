//! Finding a member that is in touch with a majority, and logging in to it.

use std::future::poll_fn;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::task::Poll;
use std::time::Duration;

use serde_json::json;

use super::http::{Gateway, Http, send};
use super::messages::{Call, NO_AUTH, decode, encode};
use crate::clock::{Deadline, Instant};
use crate::failure::{Cause, Failure, Outcome};
use crate::key::MARKER;
use crate::net::{Address, Password, Repeat, Retry, Socket, Transport};
use crate::runtime::{sleep_until, wake_at};

/// How long a member has before the next is asked too.
const HEAD_START: Duration = Duration::from_millis(200);

pub(super) struct Login {
    pub members: Vec<Address>,
    pub transport: Transport,
    credentials: Option<(Vec<u8>, Password)>,
    /// The member that answered last time.
    preferred: AtomicUsize,
}

impl Login {
    pub fn new(
        members: Vec<Address>,
        transport: Transport,
        credentials: Option<(Vec<u8>, Password)>,
    ) -> Self {
        Self { members, transport, credentials, preferred: AtomicUsize::new(0) }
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
                    Some((index, Ok(gateway))) => return Poll::Ready(Some((index, gateway))),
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
        let Some((index, gateway)) = race.await else { return Err(combined(&failures)) };
        self.preferred.store(index, Relaxed);
        Ok(gateway)
    }

    /// It sits out an election, which a silent member would otherwise keep the race from noticing.
    pub async fn connect_to(&self, member: &Address) -> Outcome<Gateway> {
        let socket = Socket::connect(member, &self.transport).await?;
        let gateway = Gateway::new(socket, Http::default(), self.transport.timeout);
        let mut retry = Retry::new(self.transport.timeout);
        while let Err(failure) = self.log_in(&gateway).await {
            let is_refusal = failure.cause == Cause::RefusedForNow;
            let pause = retry.pause_after(&failure, Repeat::Allowed).filter(|_| is_refusal);
            sleep_until(Instant::after(pause.ok_or(failure)?)).await;
        }
        Ok(gateway)
    }

    /// Either request needs a majority.
    async fn log_in(&self, gateway: &Gateway) -> Outcome<()> {
        let ask = async |call| decode(send(gateway, &call).get(Deadline::NONE).await?);
        let Some((user, password)) = &self.credentials else {
            return ask(Call::range(json!({"key": encode(MARKER.as_bytes())}))).await.map(drop);
        };
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let credentials = json!({"name": text(user), "password": text(&password.fetch().await?)});
        let reply = match ask(Call::new("auth/authenticate", credentials)).await {
            Err(failure) if failure.has_code(NO_AUTH) => return Ok(()),
            reply => reply?,
        };
        let token = reply["token"].as_str().filter(|token| token.bytes().all(|byte| byte.is_ascii_graphic()));
        let token = token.ok_or_else(|| Failure::new(Cause::Denied, "it sent no usable token"))?;
        gateway.with_codec(|http| http.auth_token = Some(token.to_owned()));
        Ok(())
    }
}

/// During an election members refuse, or are silent. One host that is silent is just that.
fn combined(failures: &[Failure]) -> Failure {
    let has = |cause| failures.iter().any(|failure| failure.cause == cause);
    let may_be_election = has(Cause::RefusedForNow) || (has(Cause::Silent) && failures.len() > 1);
    let cause = if may_be_election { Cause::RefusedForNow } else { failures[0].cause };
    Failure::new(cause, failures.iter().map(|failure| &*failure.text).collect::<Vec<_>>().join("; "))
}
