//! Attempts at a key's file, and the waits between them.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use super::cache::{KeyFile, RECHECK};
use super::grant::FileGrant;
use super::{contents, protocol};
use crate::backend::local::directory::LockDirectory;
use crate::backend::local::priority::{Priority, Side};
use crate::backend::local::queue::{Queue, Ticket};
use crate::backend::local::retry;
use crate::backend::local::verdict::{Refusal, Verdict};
use crate::backend::{Answer, Attempt, Busy, Contender, Grant, Mode, Request, permits_differ};
use crate::clock::Instant;
use crate::runtime::Eventual;

pub struct FileContender {
    directory: Arc<LockDirectory>,
    /// Between attempts it holds nothing but the priority and the ticket.
    file: Option<Box<KeyFile>>,
    /// Set once the caller waits, and only for this `file`.
    ticket: Option<Ticket>,
    priority: Option<Priority>,
    will_be_woken: bool,
}

impl FileContender {
    pub fn new(directory: Arc<LockDirectory>) -> Self {
        Self { directory, file: None, ticket: None, priority: None, will_be_woken: false }
    }

    /// `None` asks for another try at once.
    fn try_once(&mut self, request: &Request) -> io::Result<Option<Verdict<FileGrant>>> {
        let mode = request.claim.mode;
        let mut file = match self.file.take() {
            Some(file) => file,
            None => KeyFile::open(&self.directory, &request.claim.key)?,
        };
        let may_join = request.will_wait && self.ticket.is_none();
        // Whoever has just woken a waiter goes behind it, rather than take the key back at once.
        let gives_way = std::mem::take(file.has_woken.get_mut()) && may_join;
        let defers =
            gives_way && Queue::of(mode, 0).map_or(Ok(false), |queue| queue.is_occupied(&file.shared))?;
        if defers {
            self.join(&file, mode)?;
        }
        let verdict = if !self.advance(&file)? && defers {
            Err(Refusal::Taken)
        } else if file.is_held_in_other_file(request.will_wait)? {
            Err(Refusal::HELD_IN_DELETED_FILE)
        } else {
            let priority = Priority::of_attempt(mode, self.priority, gives_way);
            protocol::enter(
                file.shared.file()?,
                mode,
                priority,
                retry::limit(request),
                &mut file.last_permit,
            )?
        };
        let verdict = match verdict {
            Ok(()) => Ok(file.mark()?),
            Err(refusal) => Err(refusal),
        };
        let is_trusted = verdict.is_ok() && file.shared.was_checked(Instant::now(), RECHECK);
        if !is_trusted && !file.shared.is_in_place()? {
            (self.ticket, self.priority) = (None, None);
            drop(verdict);
            // The directory may have been replaced too.
            return self.directory.marks().map(|_| None);
        }
        let refusal = match verdict {
            Ok(mark) => return self.leave_queue(&file).map(|()| Some(Ok(FileGrant::new(file, mark, mode)))),
            // A release before the watch begins wakes nobody, so look once more.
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
        self.priority = Side::of(mode).map(Priority::new);
        if let Some(priority) = self.priority {
            protocol::store_priority(file.shared.file()?, priority)?;
        }
        self.ticket = Some(Ticket::take(Queue::of(mode, 0), self.priority, &file.directory, &file.shared)?);
        Ok(())
    }

    /// True if it waits, and is first in the queue.
    fn advance(&mut self, file: &KeyFile) -> io::Result<bool> {
        let Some(ticket) = &mut self.ticket else { return Ok(false) };
        let is_first = ticket.advance(&file.directory, &file.shared, file.shared.path())?;
        self.will_be_woken = !is_first || contents::ask_for_wake_up(&file.shared)?;
        Ok(is_first)
    }

    fn leave_queue(&mut self, file: &KeyFile) -> io::Result<()> {
        if self.priority.take().is_some() {
            protocol::clear_priority(file.shared.file()?)?;
        }
        self.ticket.take().map_or(Ok(()), |mut ticket| ticket.leave(&file.directory, &file.shared))
    }

    fn busy(&self, retry_within: Option<Duration>) -> Busy {
        let busy = self.ticket.as_ref().map(|ticket| ticket.busy(retry_within)).unwrap_or_default();
        Busy { wakes: busy.wakes && self.will_be_woken, ..busy }
    }

    fn refresh_priority(&mut self) -> io::Result<()> {
        if let (Some(file), Some(priority)) = (&self.file, &mut self.priority)
            && priority.refresh()
        {
            protocol::store_priority(file.shared.file()?, *priority)?;
        }
        Ok(())
    }

    fn leave_file(&mut self) -> io::Result<()> {
        let Some(file) = self.file.take() else { return Ok(()) };
        let had_priority = self.priority.is_some();
        self.leave_queue(&file)?;
        if had_priority {
            contents::wake_waiters(&file)?;
        }
        file.keep();
        Ok(())
    }
}

impl Contender<Box<dyn Grant>> for FileContender {
    fn attempt<'a>(&'a mut self, request: &'a Request) -> Answer<'a, Attempt<Box<dyn Grant>>> {
        let claim = request.claim;
        Eventual::now(match retry::until_stable(|| self.try_once(request)) {
            Ok(Ok(grant)) => Ok(Attempt::Granted(Box::new(grant))),
            Ok(Err(Refusal::PermitsDiffer(in_use))) => Err(permits_differ(&claim.key, claim.mode, in_use)),
            Ok(Err(refusal)) => Ok(Attempt::Busy(self.busy(refusal.retry_within()))),
            Err(cause) => Err(self.directory.error(cause)),
        })
    }

    fn wait(&mut self, until: Instant) -> Answer<'_, bool> {
        Eventual::later(async move {
            loop {
                self.refresh_priority().map_err(|cause| self.directory.error(cause))?;
                let (Some(ticket), Some(file)) = (&mut self.ticket, &self.file) else { return Ok(true) };
                let is_woken = ticket.wait(until.min(Instant::after(Priority::REFRESH)), &file.shared).await;
                if is_woken || until.has_passed() {
                    return Ok(is_woken);
                }
            }
        })
    }
}

impl Drop for FileContender {
    fn drop(&mut self) {
        // On an error the file is closed, which clears the priority and wakes the others too.
        let _ = self.leave_file();
    }
}
