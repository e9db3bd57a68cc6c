//! The contenders: for a new hold, and for a reader's promotion.

use std::sync::Arc;

use super::Server;
use super::pursuit::{Progress, Pursuit};
use super::seat::{Seat, parting};
use crate::backend::sql::{Failure, Limit, Outcome};
use crate::backend::{Attempt, Busy, Contender, Grant, Mode, Request};
use crate::clock::Instant;
use crate::error::{Error, Result};

fn busy<T>(progress: Progress) -> Attempt<T> {
    Attempt::Busy(Busy { wakes: matches!(progress, Progress::Busy | Progress::Queued), ..Busy::default() })
}

pub struct Waiter {
    server: Arc<Server>,
    place: Option<(Seat, Pursuit)>,
}

impl Waiter {
    pub fn new(server: Arc<Server>) -> Self {
        Self { server, place: None }
    }

    /// The outer failure is that of connecting.
    fn advance(&mut self, request: &Request) -> Outcome<Outcome<Progress>> {
        let limit = Limit::of(request);
        let (seat, pursuit) = match &mut self.place {
            Some(place) => place,
            empty => {
                let name = self.server.database.name(&request.claim.key);
                empty.insert((self.server.seat(name.into(), limit)?, Pursuit::new(request.claim.mode)))
            }
        };
        let progress = pursuit.attempt(seat, request);
        let will_queue = matches!(progress, Ok(Progress::Busy)) && request.pause.is_some();
        if will_queue && seat.session.seats() > 1 && !self.server.is_crowded() {
            match self.server.seat_alone(seat.name.clone(), limit) {
                Ok(alone) => *seat = alone,
                // The server has no connection to spare, not even for ending a wait: poll.
                Err(Failure::Refused { .. }) => return Ok(Ok(pursuit.stay_out())),
                Err(failure) => return Err(failure),
            }
        }
        Ok(progress)
    }

    fn leave(&mut self, limit: Limit) {
        if let Some((seat, mut pursuit)) = self.place.take() {
            pursuit.abandon(&seat, limit);
        }
    }
}

impl Contender<Box<dyn Grant>> for Waiter {
    fn attempt(&mut self, request: &Request) -> Result<Attempt<Box<dyn Grant>>> {
        let mut outcome = self.advance(request);
        if let Ok(Err(Failure::Broken(_))) = outcome {
            // Whatever that session got has ended with it, so starting again is safe.
            self.leave(parting());
            self.server.distrust_sessions();
            outcome = self.advance(request);
        }
        match outcome.map_err(|failure| self.server.error(failure))? {
            Ok(Progress::Won) => Ok(match self.place.take() {
                Some((seat, _)) => Attempt::Granted(Box::new(seat)),
                None => busy(Progress::Ejected),
            }),
            Ok(progress) => Ok(busy(progress)),
            Err(Failure::Silent) => {
                self.leave(Limit::until(Instant::now()));
                self.server.distrust_sessions();
                Ok(Attempt::Unknown(self.server.error(Failure::Silent)))
            }
            Err(failure) => Err(self.server.error(failure)),
        }
    }

    fn wait(&mut self, until: Instant) -> Result<bool> {
        Ok(self.place.as_mut().is_none_or(|(seat, pursuit)| pursuit.wait(seat, until)))
    }
}

impl Drop for Waiter {
    fn drop(&mut self) {
        if self.place.is_some() {
            self.leave(parting());
        }
    }
}

/// Waits on the reader's own session, which the server puts ahead of every queued writer.
pub struct Promoter<'a> {
    seat: &'a Seat,
    /// `None` before the first attempt, and once the promotion is the engine's.
    pursuit: Option<Pursuit>,
}

impl<'a> Promoter<'a> {
    pub fn new(seat: &'a Seat) -> Self {
        Self { seat, pursuit: None }
    }
}

impl Contender<()> for Promoter<'_> {
    fn attempt(&mut self, request: &Request) -> Result<Attempt<()>> {
        let (seat, limit) = (self.seat, Limit::of(request));
        if self.pursuit.is_none() {
            seat.server.unblock(&seat.session, limit).map_err(|failure| seat.server.error(failure))?;
        }
        let pursuit = self.pursuit.get_or_insert(Pursuit::new(Mode::Exclusive));
        let progress = match pursuit.attempt(seat, request) {
            // A try fails behind queued writers, who in fact wait for this reader.
            Ok(Progress::Busy) if request.pause.is_none() && !seat.is_vacated() => {
                pursuit.queue_briefly(seat, limit)
            }
            other => other,
        };
        let lost = || Error::Lost(format!("lock {} was lost with its session", request.claim.key));
        match progress {
            Err(Failure::Broken(_)) => Err(lost()),
            Err(Failure::Silent) => {
                pursuit.abandon(seat, Limit::until(Instant::now()));
                Ok(Attempt::Unknown(seat.server.error(Failure::Silent)))
            }
            Err(failure) => Err(seat.server.error(failure)),
            // A signal handler unlocked it.
            Ok(_) if seat.is_vacated() => Err(lost()),
            Ok(Progress::Won) => {
                self.pursuit = None;
                Ok(Attempt::Granted(()))
            }
            Ok(Progress::Deadlock) => Ok(Attempt::Deadlock),
            Ok(progress) => Ok(busy(progress)),
        }
    }

    fn wait(&mut self, until: Instant) -> Result<bool> {
        let seat = self.seat;
        Ok(seat.is_vacated() || self.pursuit.as_mut().is_none_or(|pursuit| pursuit.wait(seat, until)))
    }
}

impl Drop for Promoter<'_> {
    fn drop(&mut self) {
        if let Some(pursuit) = &mut self.pursuit {
            pursuit.abandon(self.seat, parting());
        }
    }
}
