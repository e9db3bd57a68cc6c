//! A locked key file.

use std::io;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;

use super::cache::KeyFile;
use super::{contents, protocol};
use crate::backend::local::marks::Mark;
use crate::backend::local::records;
use crate::backend::local::verdict::Promotion;
use crate::backend::local::watcher::Watcher;
use crate::backend::{Answer, Attempt, Busy, Claim, Contender, Grant, Mode, NewRecord, Request};
use crate::clock::{Deadline, Instant};
use crate::error::Result;
use crate::runtime::Eventual;

pub struct FileGrant {
    /// Kept until the release even if the file is deleted, since the holder may still be at work.
    mark: Mutex<Option<Mark>>,
    /// Taken only by `drop`, so that nobody else uses the file while a promoter still can.
    file: Option<Box<KeyFile>>,
    has_range_locks: AtomicBool,
    released: AtomicBool,
}

impl FileGrant {
    pub fn new(file: Box<KeyFile>, mark: Mark, mode: Mode) -> Self {
        Self {
            mark: Some(mark).into(),
            file: Some(file),
            has_range_locks: (mode != Mode::Exclusive).into(),
            released: false.into(),
        }
    }

    /// `None` after the release.
    fn while_held<T>(&self, work: impl FnOnce(&KeyFile) -> io::Result<T>) -> Result<Option<T>> {
        let held = self.file.as_ref().filter(|_| !self.released.load(Relaxed));
        held.map(|file| work(file).map_err(|cause| file.directory.error(cause))).transpose()
    }

    fn answer<T: Default>(&self, work: impl FnOnce(&KeyFile) -> io::Result<T>) -> Answer<'_, T> {
        Eventual::now(self.while_held(work).map(Option::unwrap_or_default))
    }
}

impl Grant for FileGrant {
    fn verify<'a>(&'a self, _: &'a Claim) -> Answer<'a, bool> {
        self.answer(|file| file.shared.is_in_place())
    }

    fn release<'a>(&'a self, _: &'a Claim, _: Deadline) -> Answer<'a, bool> {
        self.answer(|file| {
            let mark = self.mark.lock().take();
            protocol::leave(file.shared.file()?, self.has_range_locks.load(Relaxed))?;
            self.released.store(true, Relaxed);
            // No sweep takes an open file, so one that is gone now was removed by a stranger.
            let is_in_place = contents::wake_waiters(file)?;
            if let Some(mark) = mark.filter(|_| is_in_place) {
                mark.linger_if_busy();
            }
            Ok(is_in_place)
        })
    }

    fn fence<'a>(&'a self, _: &'a Claim) -> Answer<'a, Option<u64>> {
        self.answer(|file| contents::issue_fence(&file.shared))
    }

    fn promoter(&self) -> Result<Box<dyn Contender<()> + '_>> {
        Ok(Box::new(Promoter { grant: self, watcher: None }))
    }

    fn demote<'a>(&'a self, _: &'a Claim) -> Answer<'a, bool> {
        self.has_range_locks.store(true, Relaxed);
        self.answer(|file| Ok(protocol::demote(file.shared.file()?)? && contents::wake_waiters(file)?))
    }

    fn write_record<'a>(&'a self, claim: &'a Claim, record: NewRecord<'a>) -> Answer<'a, bool> {
        self.answer(|file| {
            Ok(file.shared.is_in_place()?
                && records::write(&file.directory, &claim.key, record).map(|()| true)?)
        })
    }
}

impl Drop for FileGrant {
    fn drop(&mut self) {
        if let Some(file) = self.file.take().filter(|_| *self.released.get_mut()) {
            file.keep();
        }
    }
}

struct Promoter<'a> {
    grant: &'a FileGrant,
    watcher: Option<Watcher>,
}

impl Promoter<'_> {
    fn promote(&mut self, request: &Request) -> Result<Attempt<()>> {
        let mut busy = Busy::default();
        let promotion = self.grant.while_held(|file| {
            let waits = request.will_wait;
            let mut promotion = protocol::promote(file.shared.file()?, waits)?;
            if promotion == Promotion::OtherReaders && waits {
                let watcher = self.watcher.get_or_insert_with(|| {
                    let mut watcher = Watcher::default();
                    watcher.watch(file.shared.path(), &[file.shared.path()]);
                    watcher
                });
                busy = watcher.busy(None);
                busy.wakes &= contents::ask_for_wake_up(&file.shared)?;
                promotion = protocol::promote(file.shared.file()?, waits)?;
            }
            Ok(if file.shared.is_in_place()? { promotion } else { Promotion::Lost })
        })?;
        promotion.unwrap_or(Promotion::Lost).into_attempt(&request.claim.key, busy)
    }
}

impl Contender<()> for Promoter<'_> {
    fn attempt<'a>(&'a mut self, request: &'a Request) -> Answer<'a, Attempt<()>> {
        Eventual::now(self.promote(request))
    }

    fn wait(&mut self, until: Instant) -> Answer<'_, bool> {
        Eventual::later(async move { Ok(self.watcher.get_or_insert_default().wait(until).await) })
    }
}

impl Drop for Promoter<'_> {
    fn drop(&mut self) {
        if self.watcher.is_some() {
            // If this fails, the release unlocks that byte.
            let _ = self.grant.while_held(|file| {
                protocol::stop_promoting(file.shared.file()?)?;
                contents::wake_waiters(file)
            });
        }
    }
}
