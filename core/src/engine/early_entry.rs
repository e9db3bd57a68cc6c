//! Which waits may end before the server has confirmed their grant.
//!
//! That saves a round trip, but a server that stalls just then could cost the hold. A short hold is
//! over before that matters, and a long one would gain nothing.

use std::cell::Cell;
use std::time::Duration;

use super::Lock;
use super::hold::Hold;
use crate::backend::Mode;
use crate::clock::Instant;

const LONGEST_SHORT_HOLD: Duration = Duration::from_millis(50);
/// After a long hold of a key, this many short ones must follow.
const SHORT_HOLDS_AFTER_LONG: u8 = 16;
const KEYS: usize = 32;

// For recent keys of this thread: the lock's id, and how many short holds are still wanted.
thread_local!(static RECENT: [Cell<Option<(u64, u8)>>; KEYS] = const { [const { Cell::new(None) }; KEYS] });

impl Lock {
    pub(super) fn may_enter_early(&self, mode: Mode) -> bool {
        mode == Mode::Exclusive
            && self.suits_early_entry()
            && self.with_record(Cell::get) == Some((self.id, 0))
    }

    pub(super) fn note_length(&self, hold: &Hold) {
        if !self.suits_early_entry() {
            return;
        }
        let is_short = Instant::now().since(hold.began) <= LONGEST_SHORT_HOLD;
        self.with_record(|record| {
            let wanted = record.get().filter(|(id, _)| *id == self.id).map_or(0, |(_, wanted)| wanted);
            record.set(Some((
                self.id,
                if is_short { wanted.saturating_sub(1) } else { SHORT_HOLDS_AFTER_LONG },
            )));
        });
    }

    /// The renewal task reads the answer while PHP is busy, and only a generated token can be cleaned up.
    fn suits_early_entry(&self) -> bool {
        let policy = &self.policy;
        self.renews() && policy.token.is_none() && policy.min_hold.is_none() && !policy.watches
    }

    fn with_record<T>(&self, visit: impl FnOnce(&Cell<Option<(u64, u8)>>) -> T) -> T {
        RECENT.with(|recent| visit(&recent[self.id as usize % KEYS]))
    }
}
