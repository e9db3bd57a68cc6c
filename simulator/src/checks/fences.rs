//! Fencing tokens rise, so a resource that checks them refuses exactly the late writes.

use std::cell::Cell;

use super::{Hold, excuses, ledger};
use crate::plan::KEYS;
use crate::report::Count;
use crate::world::{count, violate};

#[derive(Default)]
pub(super) struct Fences {
    /// For each key, the highest that a caller has been given, and that has been written with.
    drawn: [Cell<u64>; KEYS.len()],
    written: [Cell<u64>; KEYS.len()],
    /// Rises when the servers may have lost the order. Tokens of different eras are not compared.
    era: Cell<u32>,
}

pub(super) fn start_afresh() {
    let fences = &ledger().fences;
    fences.drawn.iter().chain(&fences.written).for_each(|highest| highest.set(0));
    fences.era.set(fences.era.get() + 1);
}

/// A call of `fence()`.
pub struct FenceRequest<'a> {
    hold: &'a Hold,
    highest_before: u64,
    era: u32,
}

impl<'a> FenceRequest<'a> {
    pub fn begin(hold: &'a Hold) -> Self {
        let fences = &ledger().fences;
        Self { hold, highest_before: fences.drawn[hold.key()].get(), era: fences.era.get() }
    }

    pub fn check(self, fence: u64) {
        let (Self { hold, highest_before, era }, fences) = (self, &ledger().fences);
        match hold.fence.replace(Some(fence)) {
            Some(earlier) if earlier != fence => {
                violate(format!("a fence changed: {hold} had {earlier}, then {fence}"))
            }
            None if era == fences.era.get() => {
                count(Count::Fence);
                fences.drawn[hold.key()].update(|highest| highest.max(fence));
                if fence <= highest_before {
                    violate(format!("a fence did not rise: {hold} got {fence} after {highest_before}"));
                }
            }
            _ => (),
        }
    }
}

/// The hold's caller writes to a resource that checks its token.
pub fn write_fenced(hold: &Hold, fence: u64) {
    let fences = &ledger().fences;
    let written = &fences.written[hold.key()];
    if fence >= written.get() {
        // One above all that were drawn is of an earlier era.
        return written.set(fence.min(fences.drawn[hold.key()].get()));
    }
    count(Count::LateWrite);
    if fences.era.get() == 0 && hold.belief().is_some() && excuses::excused_on(hold) == 0 {
        violate(format!("a fence did not rise: the write of {hold} was refused while it was certain"));
    }
}
