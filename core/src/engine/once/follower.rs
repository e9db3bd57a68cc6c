//! Waiting for a result or for the lock, whichever comes first.
//!
//! A queue would serve the waiters of one run in turn. So they join none: each looks at the record, on the one
//! connection that it has, and tries the lock now and then in case the run has died.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use super::Question;
use super::record::Record;
use crate::backend::{Answer, Attempt, Backend, Busy, Contender, Grant, RecordQuery, Request};
use crate::clock::Instant;
use crate::error::Result;
use crate::runtime::{Eventual, sleep_until};

const SHORTEST_PAUSE: Duration = Duration::from_millis(4);
/// A pause is this part of the wait so far, which bounds both the delay and the number of looks.
const PAUSES_IN_WAIT: u32 = 5;
/// How often the lock is tried while a run seems to be under way.
const TRY_INTERVAL: Duration = Duration::from_millis(100);
/// A holder that has begun no run by then does something else. Only the queue is fair against its like.
const TIME_TO_BEGIN: Duration = Duration::from_millis(500);

type Granted = Box<dyn Grant>;

pub struct Follower {
    backend: Arc<dyn Backend>,
    question: Question,
    /// Gets the record that has made the lock needless.
    answer: Arc<Mutex<Option<Record>>>,
    began: Instant,
    next_try: Instant,
    queues_at: Instant,
    queued: Option<Box<dyn Contender<Granted>>>,
}

impl Follower {
    pub fn new(backend: Arc<dyn Backend>, question: Question, answer: Arc<Mutex<Option<Record>>>) -> Self {
        let began = Instant::now();
        Self { backend, question, answer, began, next_try: began, queues_at: Instant::NEVER, queued: None }
    }

    async fn look_and_try(&mut self, request: &Request<'_>) -> Result<Attempt<Granted>> {
        let key = &request.claim.key;
        let query = RecordQuery { key, deadline: request.deadline, is_holder: false };
        let found = self.backend.read_record(query).await?.filter(|found| found.is_settled);
        let record = found.and_then(|found| Record::decode(key, found.bytes)).unwrap_or_default();
        if self.question.is_settled_by(&record) {
            *self.answer.lock() = Some(record);
            return Ok(Attempt::Needless);
        }
        if record.run.is_none() || self.next_try.has_passed() || !request.will_wait {
            let (mut contender, single) =
                (self.backend.clone().contend(), Request { will_wait: false, ..*request });
            match contender.attempt(&single).await? {
                Attempt::Busy(_) => contender.leave().await,
                other => return Ok(other),
            }
            self.next_try = Instant::after(TRY_INTERVAL);
        }
        self.queues_at = match record.run {
            Some(_) => Instant::NEVER,
            None => self.queues_at.min(Instant::after(TIME_TO_BEGIN)),
        };
        let pause = (Instant::now().since(self.began) / PAUSES_IN_WAIT).max(SHORTEST_PAUSE);
        Ok(Attempt::Busy(Busy { wakes: true, retry_within: Some(pause), others_watch: false }))
    }
}

impl Contender<Granted> for Follower {
    fn attempt<'a>(&'a mut self, request: &'a Request) -> Answer<'a, Attempt<Granted>> {
        if self.queued.is_none() && !self.queues_at.has_passed() {
            return Eventual::later(self.look_and_try(request));
        }
        self.queued.get_or_insert_with(|| self.backend.clone().contend()).attempt(request)
    }

    fn wait(&mut self, until: Instant) -> Answer<'_, bool> {
        match &mut self.queued {
            Some(queued) => queued.wait(until),
            None => Eventual::later(async move {
                sleep_until(until).await;
                Ok(false)
            }),
        }
    }

    fn leave(&mut self) -> Eventual<'_, ()> {
        self.queued.as_mut().map_or(Eventual::now(()), |queued| queued.leave())
    }
}
