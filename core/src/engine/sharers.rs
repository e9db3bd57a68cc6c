//! The fibers that have used one lock object, so that a call in one never answers for another's hold.
//!
//! | the calling fiber | its calls are about |
//! |---|---|
//! | took the present hold | that hold |
//! | had a hold that another fiber broke | that lost hold, until it unlocks |
//! | has never tried to take the object | the present hold, so a timer may unlock |
//! | has tried, or held, before | nothing, unless a fiber has since taken the hold, ended, and so left it behind |

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::num::NonZeroU64;
use std::rc::Rc;

use super::Host;
use super::held::Held;

/// Beyond this many, the oldest fibers count as if they had never used the object.
const MAX_REMEMBERED: usize = 10_000;

#[derive(Default)]
pub(super) struct Sharers {
    /// Most objects are used by one fiber alone, and never need the map.
    only: Cell<Option<(u64, NonZeroU64)>>,
    all: RefCell<Option<Box<Fibers>>>,
}

#[derive(Default)]
struct Fibers {
    /// The thread's sequence number at each fiber's latest attempt.
    tried_at: BTreeMap<u64, u64>,
    broken: Vec<Rc<Held>>,
}

impl Sharers {
    pub fn note_attempt(&self, fiber: u64, sequence: u64) {
        let Some((earlier, at)) = self.only.replace(Some(fiber).zip(NonZeroU64::new(sequence))) else {
            return;
        };
        let mut all = self.all.borrow_mut();
        if earlier != fiber || all.is_some() {
            let tried_at = &mut all.get_or_insert_default().tried_at;
            tried_at.extend([(earlier, at.get()), (fiber, sequence)]);
            if tried_at.len() > MAX_REMEMBERED {
                // Zero, the code outside any fiber, never ends.
                let oldest = tried_at.range(1..).next().map_or(0, |(fiber, _)| *fiber);
                tried_at.remove(&oldest);
            }
        }
    }

    pub fn note_broken(&self, held: Rc<Held>) {
        self.all.borrow_mut().get_or_insert_default().broken.push(held);
    }

    pub fn broken(&self) -> Vec<Rc<Held>> {
        let all = self.all.borrow();
        all.iter().flat_map(|all| &all.broken).filter(|held| held.process.is_current()).cloned().collect()
    }

    pub fn forget_broken(&self, held: &Held) {
        if let Some(all) = &mut *self.all.borrow_mut() {
            all.broken.retain(|other| !std::ptr::eq(&**other, held));
        }
    }

    /// The hold that another fiber broke under the calling one.
    pub fn broken_under(&self, host: &dyn Host) -> Option<Rc<Held>> {
        self.all.borrow().as_ref()?;
        self.broken().into_iter().find(|held| held.fiber == host.fiber())
    }

    /// Whether the calling fiber's calls are about `held`, the object's present hold.
    pub fn may_use(&self, host: &dyn Host, held: &Held) -> bool {
        let all = self.all.borrow();
        let Some(all) = all.as_ref() else { return true };
        let fiber = host.fiber();
        held.fiber == fiber
            || all
                .tried_at
                .get(&fiber)
                .is_none_or(|tried| *tried < held.sequence && host.has_ended(held.fiber))
    }
}
