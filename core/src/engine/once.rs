//! `once()` and `forget()`: one caller runs the work, and everyone gets its result.
//!
//! Only a holder writes a key's record. It notes its run there before the work begins, and replaces that note when
//! the work returns or throws. So a holder that finds such a note knows that an earlier run was interrupted.

mod follower;
mod record;

use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use sha2::{Digest, Sha256};

use self::follower::Follower;
use self::record::{KeptResult, Record, SHORTEST_LIFE, later, next_version, now};
use super::guarded::Section;
use super::held::Held;
use super::options::LONGEST_SECONDS;
use super::retrying::call;
use super::{Host, Lock, Lockable, Wait};
use crate::backend::{Feature, FoundRecord, Mode, NewRecord, RecordQuery, record_version};
use crate::clock::{Deadline, Lease};
use crate::error::{Error, Result};
use crate::net::Repeat;

const MAX_RESULT_BYTES: usize = 512 << 10;
/// Only a late write of an earlier holder can come between a holder's read and its write.
const MAX_WRITES: usize = 4;

/// The program's side of a run.
pub trait Job {
    type Value;

    /// Runs the work, or else its recovery if an earlier run `was_interrupted`.
    fn run(&mut self, was_interrupted: bool) -> Result<Self::Value>;

    /// After `run` has failed: true if it threw, and false if it was cut short, as by `exit`.
    fn has_thrown(&self) -> bool;

    fn encode(&self, value: &Self::Value) -> Result<Vec<u8>>;
}

/// How a call of [`Lock::once`] has come by its result.
#[must_use]
pub enum Once<T> {
    Found(Vec<u8>),
    Ran(T),
    /// The run counts as interrupted.
    Unstored(T, Error),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OnceState {
    Fresh,
    Stale,
    Running,
    Interrupted,
}

/// What one caller asks for.
#[derive(Clone)]
pub struct Question {
    keep: Duration,
    stale: Duration,
    fingerprint: String,
    /// The `fresh_until` of the result that was too old when the caller came, or zero. Any other is one that it has
    /// waited for, and will do however briefly it is kept.
    outdated: Option<u64>,
}

impl Question {
    /// Times are seconds.
    pub fn new(keep: f64, stale: f64, fingerprint: Option<&[u8]>) -> Result<Self> {
        let length = |parameter, seconds: f64| match seconds {
            f64::INFINITY => Ok(Duration::MAX),
            0.0..=LONGEST_SECONDS => Ok(Duration::from_secs_f64(seconds)),
            _ => Err(Error::invalid(parameter, "must be between 0 seconds and 10 years, or INF")),
        };
        let fingerprint = fingerprint.map_or("-".into(), |text| hex::encode(Sha256::digest(text)));
        Ok(Self { keep: length("keep", keep)?, stale: length("stale", stale)?, fingerprint, outdated: None })
    }

    fn is_answered_by(&self, record: &Record) -> bool {
        let is_new = |result: &KeptResult| self.outdated.is_some_and(|old| old != result.fresh_until);
        record
            .result
            .as_ref()
            .is_some_and(|result| result.is_fresh() || (record.run.is_none() && is_new(result)))
    }

    fn conflicts_with(&self, record: &Record) -> bool {
        record.fingerprint != self.fingerprint
            && (self.is_answered_by(record)
                || record.run.is_some_and(|until| now() < until)
                || record.result.as_ref().is_some_and(|result| !result.has_ended()))
    }

    /// Whether the caller has no more use for the lock.
    fn is_settled_by(&self, record: &Record) -> bool {
        self.is_answered_by(record) || self.conflicts_with(record)
    }

    fn accepts_stale(&self, result: &KeptResult) -> bool {
        !result.has_ended() && now() < later(result.fresh_until, self.stale)
    }
}

impl Lock {
    pub fn once<J: Job>(
        self: &Rc<Self>,
        host: &dyn Host,
        wait: Wait,
        mut question: Question,
        job: &mut J,
    ) -> Result<Once<J::Value>> {
        self.require_records("once()")?;
        let (record, is_settled) = self.read_record(host, false)?;
        if is_settled && question.is_settled_by(&record) {
            return self.answer(&question, record);
        }
        if record.run.is_some() && record.fingerprint != question.fingerprint && self.is_locked()? {
            return Err(self.conflict());
        }
        question.outdated = Some(record.result.as_ref().map_or(0, |result| result.fresh_until));
        let stale = record.result.filter(|result| is_settled && question.accepts_stale(result));
        let limit = self.wait_limit(host, if stale.is_some() { Wait::Try } else { wait });
        let answer = Arc::default();
        let follow = || Follower::new(self.server.backend.clone(), question.clone(), Arc::clone(&answer));
        if self.acquire_with(host, Mode::Exclusive, limit, &|| Box::new(follow()))? {
            let section = Section::of(self, host)?;
            return self.alone(host, section, |held| self.run_unless_done(host, held, &question, job));
        }
        let answer = answer.lock().take();
        match (answer, stale) {
            (Some(record), _) => self.answer(&question, record),
            (None, Some(stale)) => Ok(Once::Found(stale.data)),
            (None, None) => self.ran_out(host, limit, true).and(Err(self.not_held())),
        }
    }

    /// Waits for a run that is under way. True if there was a result or an interrupted run, or a damaged record.
    pub fn forget(self: &Rc<Self>, host: &dyn Host) -> Result<bool> {
        self.require_records("forget()")?;
        if self.read_bytes(host, false)?.is_none() {
            return Ok(false);
        }
        self.alone(host, self.enter(host, Wait::Unstated)?, |held| {
            self.waive_minimum();
            for _ in 0..MAX_WRITES {
                let Some(FoundRecord { bytes, .. }) = self.read_bytes(host, true)? else { return Ok(false) };
                let blank = Record { version: next_version(record_version(&bytes)), ..Record::default() };
                let old = Record::decode(&self.key, bytes);
                let life = old.as_ref().map_or(Lease::Finite(SHORTEST_LIFE), Record::life);
                if self.write_record(host, held, &blank, life)? {
                    return Ok(old.is_none_or(|old| {
                        old.run.is_some() || old.result.is_some_and(|it| !it.has_ended())
                    }));
                }
            }
            Err(self.keeps_changing())
        })
    }

    /// `None` if the key has neither a result nor a run. An unfinished run goes before a stale result.
    pub fn once_state(&self, host: &dyn Host) -> Result<Option<OnceState>> {
        self.require_records("onceState()")?;
        let (mut record, _) = self.read_record(host, false)?;
        while record.run.is_some() {
            if self.is_locked()? {
                return Ok(Some(OnceState::Running));
            }
            // It may have ended, and unlocked, between the two questions.
            let before = std::mem::replace(&mut record, self.read_record(host, false)?.0);
            if record.version == before.version {
                return Ok(Some(OnceState::Interrupted));
            }
        }
        let result = record.result.filter(|result| !result.has_ended());
        Ok(result.map(|result| if result.is_fresh() { OnceState::Fresh } else { OnceState::Stale }))
    }

    fn require_records(&self, what: &str) -> Result<()> {
        match self.policy.mode {
            _ if !self.kind().supports(Feature::Records) => Err(Error::Unsupported(format!(
                "a lock in shared memory does not support {what}; a lock on files or on a server does"
            ))),
            Mode::Exclusive => Ok(()),
            _ => Err(Error::Unsupported(format!("a lock with permits does not support {what}"))),
        }
    }

    /// Ends the section after `work`. A loss after the last write changes nothing, and so is no error.
    fn alone<T>(
        &self,
        host: &dyn Host,
        section: Section,
        work: impl FnOnce(&Held) -> Result<T>,
    ) -> Result<T> {
        let outcome = if section.held.hold.set_has_record_writer(true) {
            Err(Error::Deadlock(format!("the work of once() on lock {} would wait for itself", self.key)))
        } else {
            let outcome = work(&section.held);
            if section.held.process.is_current() {
                section.held.hold.set_has_record_writer(false);
            }
            outcome
        };
        let closed = section.close(self, host);
        outcome.and_then(|value| closed.map(|_| value))
    }

    fn run_unless_done<J: Job>(
        &self,
        host: &dyn Host,
        held: &Held,
        question: &Question,
        job: &mut J,
    ) -> Result<Once<J::Value>> {
        for _ in 0..MAX_WRITES {
            let (mut found, is_settled) = self.read_record(host, true)?;
            let version = next_version(found.version);
            if question.is_settled_by(&found) {
                found.version = version;
                if is_settled || self.write_record(host, held, &found, found.life())? {
                    self.waive_minimum();
                    return self.answer(question, found);
                }
                continue;
            }
            found.run.take_if(|_| found.fingerprint != question.fingerprint);
            found.result.take_if(|result| result.has_ended());
            let run = Some(later(later(now(), question.keep), question.stale));
            let begun = Record { version, run, fingerprint: question.fingerprint.clone(), ..found.clone() };
            if self.write_record(host, held, &begun, begun.life())? {
                return self.run(host, held, question, job, Record { version: version + 1, ..found });
            }
        }
        Err(self.keeps_changing())
    }

    /// `before` is what the run has replaced, under the version that follows the run's.
    fn run<J: Job>(
        &self,
        host: &dyn Host,
        held: &Held,
        question: &Question,
        job: &mut J,
        before: Record,
    ) -> Result<Once<J::Value>> {
        let value = match job.run(before.run.is_some()) {
            Ok(value) => value,
            Err(error) => {
                if job.has_thrown() && self.may_write(held) && held.hold.is_certain() {
                    // If this fails, the run counts as interrupted. The work's own exception matters more.
                    let _ = self.send_record(held, &before, before.life());
                }
                return Err(error);
            }
        };
        let stored =
            job.encode(&value).and_then(|data| self.store(host, held, question, before.version, data));
        match stored {
            Ok(()) => Ok(Once::Ran(value)),
            Err(Error::Interrupted) => Err(Error::Interrupted),
            Err(error) => Ok(Once::Unstored(value, error)),
        }
    }

    fn store(
        &self,
        host: &dyn Host,
        held: &Held,
        question: &Question,
        version: u64,
        data: Vec<u8>,
    ) -> Result<()> {
        if data.len() > MAX_RESULT_BYTES {
            return Err(Error::Misuse(format!("it has {} bytes, and the limit is 512 KiB", data.len())));
        }
        let Question { keep, stale, fingerprint, .. } = question;
        let fresh_until = later(now(), *keep);
        let ends_on_server =
            stale.is_zero() && *keep > SHORTEST_LIFE && self.backend().ends_records_on_time();
        let result =
            KeptResult { fresh_until, stale_until: later(fresh_until, *stale), ends_on_server, data };
        let record = Record { version, fingerprint: fingerprint.clone(), run: None, result: Some(result) };
        for _ in 0..MAX_WRITES {
            if self.write_record(host, held, &record, record.life())? {
                return Ok(());
            }
            let Some(found) = self.read_bytes(host, true)? else { continue };
            if found.bytes == record.encode(&self.key) {
                // The same write has run before, and its answer was lost.
                if found.is_settled {
                    return Ok(());
                }
            } else if record_version(&found.bytes) >= version {
                // A hold that was broken just before its server restarted is reclaimed, though another has been inside.
                held.lose();
                return self.count_loss(host, held).and(Err(self.lost(held)));
            }
        }
        Err(self.keeps_changing())
    }

    fn answer<T>(&self, question: &Question, record: Record) -> Result<Once<T>> {
        let is_meant = record.fingerprint == question.fingerprint;
        record
            .result
            .filter(|_| is_meant)
            .map(|result| Once::Found(result.data))
            .ok_or_else(|| self.conflict())
    }

    fn conflict(&self) -> Error {
        Error::Conflict(format!("lock {} has a result or a run with another fingerprint", self.key))
    }

    fn keeps_changing(&self) -> Error {
        Error::backend(self.address(), format_args!("the record of lock {} keeps changing", self.key))
    }
}

/// Reading and writing the record.
impl Lock {
    /// A missing record is a blank one. The flag is [`FoundRecord::is_settled`].
    fn read_record(&self, host: &dyn Host, is_holder: bool) -> Result<(Record, bool)> {
        let Some(FoundRecord { bytes, is_settled }) = self.read_bytes(host, is_holder)? else {
            return Ok((Record::default(), true));
        };
        let damaged = || {
            Error::Misuse(format!("the stored result of lock {} is damaged; forget() removes it", self.key))
        };
        Ok((Record::decode(&self.key, bytes).ok_or_else(damaged)?, is_settled))
    }

    fn read_bytes(&self, host: &dyn Host, is_holder: bool) -> Result<Option<FoundRecord>> {
        let query = RecordQuery { key: &self.key, deadline: Deadline::NONE, is_holder };
        call(self.backend(), Repeat::Allowed, || self.backend().read_record(query))
            .map_err(|error| self.reporter(host).error(error, None))
    }

    /// False if the lock is held, but the record has changed since it was read.
    fn write_record(&self, host: &dyn Host, held: &Held, record: &Record, life: Lease) -> Result<bool> {
        if !self.may_write(held) {
            return Err(self.not_held());
        }
        let is_written = held.hold.is_certain()
            && self
                .send_record(held, record, life)
                .map_err(|error| self.reporter(host).error(error, None))?;
        // A stored result stands whatever happens next, but work may only begin under a hold that is certain.
        let is_enough = is_written && (record.run.is_none() || held.hold.is_certain());
        if is_enough || self.ask(host, held, |hold| hold.verify(self.backend()))? {
            Ok(is_written)
        } else {
            Err(self.lost(held))
        }
    }

    /// The work may have unlocked, demoted or forked.
    fn may_write(&self, held: &Held) -> bool {
        self.has(held) && held.hold.mode() == Mode::Exclusive
    }

    fn send_record(&self, held: &Held, record: &Record, life: Lease) -> Result<bool> {
        // An unanswered note of a run could otherwise arrive after its result.
        let repeat = if record.run.is_some() { Repeat::Forbidden } else { Repeat::Allowed };
        let bytes = &record.encode(&self.key);
        held.hold.write_record(self.backend(), NewRecord { bytes, life, is_blank: record.is_blank() }, repeat)
    }
}
