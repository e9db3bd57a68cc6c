//! The jobs of `once()` and `forget()`. A result is the number of the run that made it.

use distlock_core::engine::{Job, Once, Question};
use distlock_core::{Error, Result};

use super::taking::any_wait;
use super::{Client, Object};
use crate::checks::{self, OnceCall};
use crate::report::Count;
use crate::time::{MILLISECOND, SECOND};
use crate::world::{count, of_any_scale, one_in, pick, world};

struct Work<'a> {
    client: &'a Client,
    call: &'a OnceCall,
    has_thrown: bool,
}

impl Job for Work<'_> {
    type Value = usize;

    fn run(&mut self, was_interrupted: bool) -> Result<usize> {
        self.client.stop_cancelling();
        let run = self.call.begin_run(was_interrupted);
        self.client
            .sleep(of_any_scale(MILLISECOND / 10..=if one_in(20) { SECOND } else { 20 * MILLISECOND }));
        if one_in(10) {
            // As by `exit`.
            return Err(Error::Interrupted);
        }
        self.call.end_run(run);
        self.has_thrown = one_in(8);
        if self.has_thrown { Err(Error::Interrupted) } else { Ok(run) }
    }

    fn has_thrown(&self) -> bool {
        self.has_thrown
    }

    fn encode(&self, run: &usize) -> Result<Vec<u8>> {
        Ok(run.to_string().into())
    }
}

impl Client {
    pub(super) fn run_once(&self) {
        let object = self.new_object(self.any_key());
        match world().plan.permits_of(object.key) {
            1 if one_in(5) => checks::while_forgetting(object.key, || {
                drop(self.call(&object, "forget", || object.lock.forget(self)))
            }),
            1 => self.call_once(&object),
            _ => (),
        }
    }

    pub(super) fn overtake_run(&self, key: usize) {
        let object = self.new_object(key);
        self.break_key(&object);
        self.call_once(&object);
    }

    fn call_once(&self, object: &Object) {
        let (key, wait, keep) = (object.key, any_wait(), pick(&[0.0, 0.0, 0.05, 86_400.0]));
        let call = OnceCall::begin(key, keep > 1.0);
        let once = || {
            let mut work = Work { client: self, call: &call, has_thrown: false };
            match object.lock.once(self, wait, Question::new(keep, 0.0, None)?, &mut work)? {
                Once::Ran(run) => {
                    call.check_stored(run);
                    Ok(run)
                }
                Once::Found(text) => {
                    count(Count::ResultFound);
                    Ok(String::from_utf8_lossy(&text).parse().expect("only numbers are stored"))
                }
                Once::Unstored(_, why) => {
                    count(Count::ResultRefused);
                    Err(why)
                }
            }
        };
        let name = format_args!("once({wait:?}, keep: {keep})");
        if let Ok(run) = self.perhaps_cancelled(key, || self.call(object, name, once)) {
            call.check_result(run);
        }
    }
}
