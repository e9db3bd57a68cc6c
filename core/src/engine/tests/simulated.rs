//! A leased server whose requests and replies can be delayed, lost and reordered.

use std::cell::RefCell;
use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use crate::backend::redis::REDIS;
use crate::backend::{
    Answer, Attempt, Backend, Busy, Claim, Contender, Expiry, Grant, Holder, Kind, Lifetime, Request,
};
use crate::clock::{Deadline, Instant, Lease, fake};
use crate::error::{Error, Result};
use crate::failure::{Cause, Failure};
use crate::key::Key;
use crate::runtime::Eventual;

const TIMEOUT: Duration = Duration::from_millis(300);

/// What becomes of one request.
#[derive(Debug, Clone, Copy)]
pub enum Fate {
    /// Runs after the first delay, and is answered after the second.
    Answered(Duration, Duration),
    RequestLost,
    /// The server refuses it, for a reason that passes.
    Refused,
    /// A bug in the backend.
    Panic,
    ReplyLost,
    /// The caller times out, and the request runs this much later.
    Late(Duration),
}

enum Command {
    Add(Lease),
    Extend(Expiry),
    Verify,
    Release,
}

#[derive(Default)]
pub struct Simulated(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    keys: HashMap<Vec<u8>, (Vec<u8>, Instant)>,
    fates: VecDeque<Fate>,
    late: Vec<(Instant, Claim, Command)>,
    requests: usize,
}

type Interlude = Box<dyn FnOnce()>;

// What the owner does while the next reply is on its way.
thread_local!(pub static BEFORE_NEXT_REPLY: RefCell<Option<Interlude>> = const { RefCell::new(None) });

impl Simulated {
    /// The fates of the next requests. Any others are answered at once.
    pub fn plan(&self, fates: impl IntoIterator<Item = Fate>) {
        self.0.lock().fates = fates.into_iter().collect();
    }

    /// The token on `key`, and when it expires.
    pub fn stored(&self, key: &str) -> Option<(Vec<u8>, Instant)> {
        let mut state = self.0.lock();
        state.run_late();
        state.keys.get(key.as_bytes()).filter(|(_, expires)| !expires.has_passed()).cloned()
    }

    pub fn store_foreign(&self, key: &str, lease: Duration) {
        self.0.lock().keys.insert(key.into(), (b"foreign".into(), Instant::after(lease)));
    }

    pub fn requests(&self) -> usize {
        self.0.lock().requests
    }

    fn call(&self, claim: &Claim, command: Command) -> Result<bool> {
        let mut state = self.0.lock();
        state.requests += 1;
        let (answer, delay) =
            match state.fates.pop_front().unwrap_or(Fate::Answered(Duration::ZERO, Duration::ZERO)) {
                Fate::Answered(there, back) => {
                    fake::advance_to(Instant::after(there));
                    (Some(state.run_now(claim, &command)), back)
                }
                Fate::Refused => return Err(Error::Backend(Failure::new(Cause::RefusedForNow, "busy"))),
                Fate::Panic => panic!("on purpose"),
                Fate::RequestLost => (None, TIMEOUT),
                Fate::ReplyLost => {
                    state.run_now(claim, &command);
                    (None, TIMEOUT)
                }
                Fate::Late(delay) => {
                    state.late.push((Instant::after(TIMEOUT + delay), claim.clone(), command));
                    (None, TIMEOUT)
                }
            };
        drop(state);
        if let Some(interlude) = BEFORE_NEXT_REPLY.take() {
            interlude();
        }
        fake::advance_to(Instant::after(delay));
        answer.ok_or_else(|| {
            Error::Backend(Failure::new(Cause::Silent, "timed out").with_unknown_outcome(true))
        })
    }
}

impl State {
    fn run_late(&mut self) {
        self.late.sort_by_key(|(at, ..)| *at);
        for (at, claim, command) in self.late.extract_if(.., |(at, ..)| at.has_passed()).collect::<Vec<_>>() {
            self.run(at, &claim, &command);
        }
    }

    fn run_now(&mut self, claim: &Claim, command: &Command) -> bool {
        self.run_late();
        self.run(Instant::now(), claim, command)
    }

    fn run(&mut self, at: Instant, claim: &Claim, command: &Command) -> bool {
        let (name, token) = (claim.key.name().to_vec(), claim.token.as_bytes().to_vec());
        let end = |lease: &Lease| at + lease.length().unwrap_or(Duration::MAX);
        let current = self.keys.get(&name).filter(|(_, expires)| *expires > at);
        let expires = match (command, current) {
            (Command::Add(lease), None) => end(lease),
            (Command::Add(_), _) | (_, None) => return false,
            (_, Some((owner, _))) if *owner != token => return false,
            (Command::Verify, _) => return true,
            (Command::Release, _) => at,
            (Command::Extend(Expiry::Exactly(lease)), _) => end(lease),
            (Command::Extend(Expiry::AtLeast(lease)), Some((_, expires))) => end(lease).max(*expires),
        };
        self.keys.insert(name, (token, expires));
        true
    }
}

impl Backend for Simulated {
    fn kind(&self) -> Kind {
        &REDIS
    }

    fn lifetime(&self) -> Lifetime {
        Lifetime::Lease { longest: Duration::MAX }
    }

    fn address(&self) -> &str {
        "simulated"
    }

    fn timeout(&self) -> Duration {
        TIMEOUT
    }

    fn contend(self: Arc<Self>) -> Box<dyn Contender<Box<dyn Grant>>> {
        Box::new(Self(self.0.clone()))
    }

    fn holder<'a>(&'a self, key: &'a Key) -> Answer<'a, Option<Holder>> {
        let stored = self.stored(str::from_utf8(key.name()).unwrap());
        Eventual::now(
            Ok(stored.map(|(token, expires)| Holder::with_token(Some(token), Some(expires.left())))),
        )
    }
}

impl Contender<Box<dyn Grant>> for Simulated {
    fn attempt<'a>(&'a mut self, request: &'a Request) -> Answer<'a, Attempt<Box<dyn Grant>>> {
        let added = self.call(request.claim, Command::Add(request.lease));
        if matches!(&added, Err(Error::Backend(failure)) if failure.may_have_run)
            && !request.claim.token.is_chosen()
        {
            let _ = self.call(request.claim, Command::Release);
        }
        let grant = || Attempt::Granted(Box::new(Self(self.0.clone())) as Box<dyn Grant>);
        Eventual::now(added.map(|is_added| if is_added { grant() } else { Attempt::Busy(Busy::default()) }))
    }
}

impl Grant for Simulated {
    fn verify<'a>(&'a self, claim: &'a Claim) -> Answer<'a, bool> {
        Eventual::now(self.call(claim, Command::Verify))
    }

    fn release<'a>(&'a self, claim: &'a Claim, _: Deadline) -> Answer<'a, bool> {
        Eventual::now(self.call(claim, Command::Release))
    }

    fn extend<'a>(&'a self, claim: &'a Claim, expiry: Expiry, _: Deadline) -> Answer<'a, bool> {
        Eventual::now(self.call(claim, Command::Extend(expiry)))
    }
}
