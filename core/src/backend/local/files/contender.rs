//! Attempts at a key's file, and the waits between them.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use super::cache::KeyFile;
use super::grant::FileGrant;
use super::{Files, RECHECK, contents, protocol};
use crate::backend::local::alarm::Alarm;
use crate::backend::local::place::{Place, Side};
use crate::backend::local::retry;
use crate::backend::local::verdict::{Refusal, Verdict};
use crate::backend::{Attempt, Busy, Contender, Grant, Request, permits_differ};
use crate::clock::Instant;
use crate::error::Result;

pub struct FileContender {
    backend: Arc<Files>,
    /// Between attempts it holds nothing but the place.
    file: Option<Box<KeyFile>>,
    /// Set once the caller waits, and only for this `file`.
    alarm: Option<Alarm>,
    place: Option<Place>,
    will_ring: bool,
}

impl FileContender {
    pub fn new(backend: Arc<Files>) -> Self {
        Self { backend, file: None, alarm: None, place: None, will_ring: false }
    }

    /// `None` asks for another try at once.
    fn try_once(&mut self, request: &Request) -> io::Result<Option<Verdict<Box<KeyFile>>>> {
        let mode = request.claim.mode;
        let file = match self.file.take() {
            Some(file) => file,
            None => KeyFile::open(&self.backend.directory, &request.claim.key)?,
        };
        let descriptor = file.shared.file()?;
        self.will_ring = self.alarm.is_some() && contents::ask_for_ring(&file.shared)?;
        let verdict = protocol::enter(descriptor, mode, self.place, retry::patience(request))?;
        let is_trusted = verdict.is_ok() && file.shared.was_checked(Instant::now(), RECHECK);
        if !is_trusted && !file.shared.is_in_place()? {
            (self.alarm, self.place) = (None, None);
            return Ok(None);
        }
        let refusal = match verdict {
            Ok(()) => {
                if self.place.take().is_some() {
                    protocol::clear_place(descriptor)?;
                }
                return Ok(Some(Ok(file)));
            }
            // A release before the watch began rang for nobody, so look once more.
            Err(Refusal::Taken | Refusal::Later(_)) if request.pause.is_some() && self.alarm.is_none() => {
                self.place = Side::of(mode).map(Place::new);
                self.place.map_or(Ok(()), |place| protocol::store_place(descriptor, place))?;
                self.alarm = Some(Alarm::new(file.shared.path(), None));
                None
            }
            Err(refusal) => Some(Err(refusal)),
        };
        self.file = Some(file);
        Ok(refusal)
    }

    fn busy(&self, retry_within: Option<Duration>) -> Busy {
        let busy = self.alarm.as_ref().map(|alarm| alarm.busy(retry_within)).unwrap_or_default();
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

    fn leave(&mut self) -> io::Result<()> {
        let Some(file) = self.file.take() else { return Ok(()) };
        if self.place.is_some() {
            protocol::clear_place(file.shared.file()?)?;
            contents::ring_if_awaited(&file.shared)?;
        }
        file.keep();
        Ok(())
    }
}

impl Contender<Box<dyn Grant>> for FileContender {
    fn attempt(&mut self, request: &Request) -> Result<Attempt<Box<dyn Grant>>> {
        let claim = request.claim;
        let verdict = retry::until_stable(|| self.try_once(request));
        match verdict.map_err(|cause| self.backend.directory.error(cause))? {
            Ok(file) => Ok(Attempt::Granted(Box::new(FileGrant::new(file, claim.mode)))),
            Err(Refusal::PermitsDiffer(in_use)) => Err(permits_differ(&claim.key, claim.mode, in_use)),
            Err(refusal) => Ok(Attempt::Busy(self.busy(refusal.retry_within()))),
        }
    }

    fn wait(&mut self, until: Instant) -> Result<bool> {
        self.refresh_place().map_err(|cause| self.backend.directory.error(cause))?;
        Ok(self.alarm.get_or_insert_default().wait(until))
    }
}

impl Drop for FileContender {
    fn drop(&mut self) {
        // On an error the file is closed, which clears the place and wakes the others too.
        let _ = self.leave();
    }
}
