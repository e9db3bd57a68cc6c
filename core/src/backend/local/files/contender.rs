//! Attempts at a key's file, and the waits between them.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use super::cache::KeyFile;
use super::grant::FileGrant;
use super::{Files, RECHECK, contents, protocol};
use crate::backend::local::line::{Lane, Turn};
use crate::backend::local::place::{Place, Side};
use crate::backend::local::retry;
use crate::backend::local::verdict::{Refusal, Verdict};
use crate::backend::{Answer, Attempt, Busy, Contender, Grant, Mode, Request, permits_differ};
use crate::clock::Instant;
use crate::runtime::Eventual;

pub struct FileContender {
    backend: Arc<Files>,
    /// Between attempts it holds nothing but the place and the turn.
    file: Option<Box<KeyFile>>,
    /// Set once the caller waits, and only for this `file`.
    turn: Option<Turn>,
    place: Option<Place>,
    will_ring: bool,
}

impl FileContender {
    pub fn new(backend: Arc<Files>) -> Self {
        Self { backend, file: None, turn: None, place: None, will_ring: false }
    }

    /// `None` asks for another try at once.
    fn try_once(&mut self, request: &Request) -> io::Result<Option<Verdict<Box<KeyFile>>>> {
        let mode = request.claim.mode;
        let mut file = match self.file.take() {
            Some(file) => file,
            None => KeyFile::open(&self.backend.directory, &request.claim.key)?,
        };
        let may_join = request.will_wait && self.turn.is_none();
        // Whoever has just woken a waiter goes behind it, rather than take the key back at once.
        let gives_way = std::mem::take(file.has_rung.get_mut()) && may_join;
        let defers =
            gives_way && Lane::of(mode, 0).map_or(Ok(false), |lane| lane.is_occupied(&file.shared))?;
        if defers {
            self.join(&file, mode)?;
        }
        let verdict = if self.advance(&file)? || !defers {
            let place = Place::of_attempt(mode, self.place, gives_way);
            protocol::enter(file.shared.file()?, mode, place, retry::limit(request))?
        } else {
            Err(Refusal::Taken)
        };
        let is_trusted = verdict.is_ok() && file.shared.was_checked(Instant::now(), RECHECK);
        if !is_trusted && !file.shared.is_in_place()? {
            (self.turn, self.place) = (None, None);
            return Ok(None);
        }
        let refusal = match verdict {
            Ok(()) => return self.leave_line(&file).map(|()| Some(Ok(file))),
            // A release before the watch begins rings for nobody, so look once more.
            Err(Refusal::Taken | Refusal::Later(_)) if may_join && !defers => {
                self.join(&file, mode)?;
                None
            }
            Err(refusal) => Some(Err(refusal)),
        };
        self.file = Some(file);
        Ok(refusal)
    }

    fn join(&mut self, file: &KeyFile, mode: Mode) -> io::Result<()> {
        self.place = Side::of(mode).map(Place::new);
        if let Some(place) = self.place {
            protocol::store_place(file.shared.file()?, place)?;
        }
        self.turn = Some(Turn::take(Lane::of(mode, 0), self.place, &file.shared)?);
        Ok(())
    }

    /// True if it waits, and is first in line.
    fn advance(&mut self, file: &KeyFile) -> io::Result<bool> {
        let Some(turn) = &mut self.turn else { return Ok(false) };
        let is_first = turn.advance(&file.directory, &file.shared, file.shared.path())?;
        self.will_ring = !is_first || contents::ask_for_ring(&file.shared)?;
        Ok(is_first)
    }

    fn leave_line(&mut self, file: &KeyFile) -> io::Result<()> {
        if self.place.take().is_some() {
            protocol::clear_place(file.shared.file()?)?;
        }
        self.turn.take().map_or(Ok(()), |mut turn| turn.leave(&file.directory, &file.shared))
    }

    fn busy(&self, retry_within: Option<Duration>) -> Busy {
        let busy = self.turn.as_ref().map(|turn| turn.busy(retry_within)).unwrap_or_default();
        Busy { wakes: busy.wakes && self.will_ring, ..busy }
    }

    fn refresh_place(&mut self) -> io::Result<()> {
        if let (Some(file), Some(place)) = (&self.file, &mut self.place)
            && place.refresh()
        {
            protocol::store_place(file.shared.file()?, *place)?;
        }
        Ok(())
    }

    fn leave_file(&mut self) -> io::Result<()> {
        let Some(file) = self.file.take() else { return Ok(()) };
        let had_place = self.place.is_some();
        self.leave_line(&file)?;
        if had_place {
            contents::ring_if_awaited(&file)?;
        }
        file.keep();
        Ok(())
    }
}

impl Contender<Box<dyn Grant>> for FileContender {
    fn attempt<'a>(&'a mut self, request: &'a Request) -> Answer<'a, Attempt<Box<dyn Grant>>> {
        let claim = request.claim;
        Eventual::now(match retry::until_stable(|| self.try_once(request)) {
            Ok(Ok(file)) => Ok(Attempt::Granted(Box::new(FileGrant::new(file, claim.mode)))),
            Ok(Err(Refusal::PermitsDiffer(in_use))) => Err(permits_differ(&claim.key, claim.mode, in_use)),
            Ok(Err(refusal)) => Ok(Attempt::Busy(self.busy(refusal.retry_within()))),
            Err(cause) => Err(self.backend.directory.error(cause)),
        })
    }

    fn wait(&mut self, until: Instant) -> Answer<'_, bool> {
        Eventual::later(async move {
            loop {
                self.refresh_place().map_err(|cause| self.backend.directory.error(cause))?;
                let Some(turn) = &mut self.turn else { return Ok(true) };
                let is_woken = turn.wait(until.min(Instant::after(Place::REFRESH))).await;
                if is_woken || until.has_passed() {
                    return Ok(is_woken);
                }
            }
        })
    }
}

impl Drop for FileContender {
    fn drop(&mut self) {
        // On an error the file is closed, which clears the place and wakes the others too.
        let _ = self.leave_file();
    }
}
