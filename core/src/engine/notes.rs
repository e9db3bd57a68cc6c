//! Leaving a note on the server for each hold that lasts, on the background thread.
//!
//! The task never sleeps longer than a hold may go without a note. So a new hold need not wake it,
//! and one that ends sooner costs no system call.

use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use slab::Slab;

use super::hold::Hold;
use crate::activity::Origin;
use crate::backend::Note;
use crate::clock::{Instant, Lease};
use crate::runtime::{Signal, join_all, sleep_until, spawn, spawn_clean_up, timeout};

const FIRST_AFTER: Duration = Duration::from_secs(1);
/// A backend may limit the life of the note of an endless lease.
const AGAIN_AFTER: Duration = Duration::from_secs(3600);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(10);
const IDLE_LIFE: Duration = Duration::from_secs(60);
/// Notes sent together. Bounds the delay that they cause renewals.
const BATCH: usize = 32;
/// Renewals matter more. After a batch, notes pause for a multiple of its time, and so give way under load.
const PAUSE_RATIO: u32 = 9;
const SHORTEST_PAUSE: Duration = Duration::from_millis(100);

/// Those of one server.
#[derive(Default)]
pub(super) struct Notes {
    schedule: Mutex<Schedule>,
    lease_changed: Signal,
}

#[derive(Default)]
struct Schedule {
    entries: Slab<Planned>,
    /// How many entries may have a note.
    noted: usize,
    /// `None` while no task runs.
    last_added: Option<Instant>,
    /// Shared by the holds that one loop takes.
    last_text: Arc<Vec<u8>>,
    /// The file and line that it names.
    last_origin: Option<(Vec<u8>, u32)>,
}

/// Each hold has one, so it is small.
struct Planned {
    hold: Arc<Hold>,
    text: Arc<Vec<u8>>,
    /// The age of the hold, in seconds, at which the next note is due.
    due_age: u32,
    /// Stands for the end of the lease when the latest note was sent.
    noted_lease: Option<NonZeroU32>,
}

impl Notes {
    /// Returns the slot to give to `remove`. Without a thread there is no note, and the hold goes on.
    pub fn add(self: &Arc<Self>, hold: &Arc<Hold>, origin: Option<Origin>) -> Option<u32> {
        let (file, line) = origin.map_or((&b""[..], 0), |origin| (origin.file, origin.line));
        let mut schedule = self.schedule.lock();
        if schedule.last_added.is_none() {
            spawn(self.clone().run()).ok()?;
        }
        schedule.last_added = Some(hold.began);
        if schedule.last_origin.as_ref().is_none_or(|last| (&last.0[..], last.1) != (file, line)) {
            schedule.last_text = Note::text(file, line, b"").into();
            schedule.last_origin = Some((file.into(), line));
        }
        let text = schedule.last_text.clone();
        let entry =
            Planned { hold: hold.clone(), text, due_age: FIRST_AFTER.as_secs() as u32, noted_lease: None };
        Some(schedule.entries.insert(entry) as u32)
    }

    /// Call it once the hold has ended locally. The removal goes out ahead of the release.
    pub fn remove(&self, slot: u32) {
        let mut schedule = self.schedule.lock();
        let entry = schedule.entries.remove(slot as usize);
        schedule.noted -= usize::from(entry.is_noted());
        drop(schedule);
        if entry.is_noted() {
            spawn_clean_up(async move { entry.hold.grant.remove_note(&entry.hold.claim()).await });
        }
    }

    /// A note expires with the lease that it saw, so it must follow each change.
    pub fn follow_leases(&self) {
        if self.schedule.lock().noted > 0 {
            self.lease_changed.raise();
        }
    }

    async fn run(self: Arc<Self>) {
        while let Some((due, next)) = self.find_due() {
            for slots in due.chunks(BATCH) {
                let (batch, started) = (self.begin(slots), Instant::now());
                let written =
                    join_all(batch.iter().map(|(hold, text)| write(hold, text)).collect::<Vec<_>>()).await;
                let failed = batch.iter().zip(written).filter(|(_, is_done)| !is_done);
                self.retry_later(slots, failed.map(|((hold, _), _)| hold));
                let pause = (Instant::now().since(started) * PAUSE_RATIO).max(SHORTEST_PAUSE);
                sleep_until(Instant::after(pause.min(FIRST_AFTER))).await;
            }
            timeout(next, self.lease_changed.filled()).await;
            self.lease_changed.take();
        }
    }

    /// The slots whose note is due, and when to look again. `None` if the task should end.
    fn find_due(&self) -> Option<(Vec<u32>, Instant)> {
        let (mut schedule, now) = (self.schedule.lock(), Instant::now());
        if schedule.entries.is_empty()
            && schedule.last_added.is_some_and(|added| now.since(added) > IDLE_LIFE)
        {
            *schedule = Schedule::default();
            return None;
        }
        let due = schedule
            .entries
            .iter()
            .filter(|(_, entry)| entry.due_lease(now).is_some())
            .map(|(slot, _)| slot as u32);
        let later = schedule.entries.iter().map(|(_, entry)| entry.due()).filter(|due| *due > now);
        Some((due.collect(), later.fold(now + FIRST_AFTER, Instant::min)))
    }

    /// A slot may have gone to another hold meanwhile, so each is judged again.
    fn begin(&self, slots: &[u32]) -> Vec<(Arc<Hold>, Arc<Vec<u8>>)> {
        let (schedule, now) = (&mut *self.schedule.lock(), Instant::now());
        let begin = |slot: &u32| {
            let entry = schedule.entries.get_mut(*slot as usize)?;
            let until = entry.due_lease(now)?;
            schedule.noted += usize::from(!entry.is_noted());
            entry.noted_lease = Some(lease_mark(until));
            entry.postpone(AGAIN_AFTER);
            Some((entry.hold.clone(), entry.text.clone()))
        };
        slots.iter().filter_map(begin).collect()
    }

    fn retry_later<'a>(&self, slots: &[u32], failed: impl Iterator<Item = &'a Arc<Hold>>) {
        let entries = &mut self.schedule.lock().entries;
        for hold in failed {
            let has_it = |slot: &&u32| {
                entries.get(**slot as usize).is_some_and(|entry| Arc::ptr_eq(&entry.hold, hold))
            };
            if let Some(slot) = slots.iter().find(has_it) {
                entries[*slot as usize].postpone(PAUSE_AFTER_FAILURE);
            }
        }
    }
}

impl Planned {
    fn is_noted(&self) -> bool {
        self.noted_lease.is_some()
    }

    fn due(&self) -> Instant {
        self.hold.began + Duration::from_secs(self.due_age.into())
    }

    fn postpone(&mut self, pause: Duration) {
        self.due_age = Instant::after(pause).since(self.hold.began).as_secs() as u32;
    }

    /// The end of the hold's lease, if it needs a note now.
    fn due_lease(&self, now: Instant) -> Option<Instant> {
        let has_changed = |until: &Instant| self.noted_lease.is_some_and(|noted| noted != lease_mark(*until));
        self.hold.certain_until().filter(|until| self.due() <= now || has_changed(until))
    }
}

/// Two ends of a lease share a mark only by rare chance, which costs one note.
fn lease_mark(until: Instant) -> NonZeroU32 {
    NonZeroU32::MIN | until.as_nanos() as u32
}

/// False if it should be tried again.
async fn write(hold: &Hold, text: &[u8]) -> bool {
    let (claim, now, is_wanted) = (hold.claim(), Instant::now(), || hold.is_wanted());
    let Some(until) = hold.certain_until() else { return true };
    let note =
        Note { held: now.since(hold.began), lease: Lease::between(now, until), text, is_wanted: &is_wanted };
    let written = hold.grant.write_note(&claim, note).await;
    // The owner's removal may have passed the note on its way.
    if !hold.is_wanted() {
        hold.grant.remove_note(&claim).await;
    }
    written.is_ok()
}
