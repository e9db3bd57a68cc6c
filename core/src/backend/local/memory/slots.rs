//! Finding, taking and freeing slots. There is no mutex, so no process ever waits for a stopped one.
//!
//! A slot is written only by its owner, and freed only by its owner or after the owner's death. A
//! key's slots lie along its bucket's sequence, within the bucket's reach.

use std::ops::{ControlFlow, Range};

use super::layout::{Chain, Control, Fault, Layout, Record, SLOTS, SlotState, Unreadable, slot_at};
use super::name::Name;

/// A search that gets this far asks whether the owners in its way still live. That is what frees
/// the slots of dead processes' keys that nobody asks for again.
const REAPING_STEPS: Range<usize> = 8..24;
/// No honest race is lost this often in a row.
const MAX_RACES: usize = 100_000;

/// Who uses the table.
pub trait Owners {
    fn own_id(&self) -> u32;

    fn is_alive(&self, other: u32) -> Result<bool, Fault>;
}

/// A slot as it was last seen.
#[derive(Debug, Clone, Copy)]
pub struct SeenSlot {
    pub bucket: usize,
    pub step: usize,
    pub control: Control,
}

impl SeenSlot {
    pub fn slot(&self) -> usize {
        slot_at(self.bucket, self.step)
    }
}

pub struct Slots<'a, O> {
    pub layout: Layout<'a>,
    pub owners: &'a O,
}

impl<O: Owners> Slots<'_, O> {
    /// Takes a slot, in the state `Reserved`.
    pub fn reserve(&self, record: &Record) -> Result<SeenSlot, Fault> {
        let bucket = record.name.bucket();
        let mut last_living = None;
        // The second round asks about every owner.
        for search in 0..2 * SLOTS {
            let step = search % SLOTS;
            let mut seen = SeenSlot { bucket, step, control: self.layout.control(slot_at(bucket, step))? };
            let Control { state, owner, .. } = seen.control;
            if state != SlotState::Free {
                let asks = (search >= SLOTS || REAPING_STEPS.contains(&step)) && last_living != Some(owner);
                if !asks {
                    continue;
                }
                if self.is_alive(owner)? {
                    last_living = Some(owner);
                    continue;
                }
            }
            if self.take_over(seen.slot(), &mut seen.control) {
                self.layout.write_record(seen.slot(), record);
                return Ok(seen);
            }
        }
        Err(Fault::Full)
    }

    /// Shows a reserved slot to every scan that begins after this returns.
    pub fn publish(&self, own: &mut SeenSlot, state: SlotState) -> Result<(), Fault> {
        if !self.change(own, state) {
            return Err(Fault::Damaged);
        }
        for _ in 0..MAX_RACES {
            let old = self.layout.chain(own.bucket)?;
            // The new version stops a scan that missed this slot from shortening the reach.
            let new =
                Chain { version: old.version.wrapping_add(1), reach: old.reach.max(own.step as u16 + 1) };
            if self.layout.swap_chain(own.bucket, old, new) {
                return Ok(());
            }
        }
        Err(Fault::Damaged)
    }

    /// False if the slot is no longer as it was seen.
    pub fn change(&self, seen: &mut SeenSlot, state: SlotState) -> bool {
        let changed = self.layout.swap_control(seen.slot(), seen.control, seen.control.with(state));
        if changed {
            seen.control.state = state;
        }
        changed
    }

    /// The slot's state now, if it still belongs to the same use.
    pub fn reread(&self, seen: SeenSlot) -> Option<SeenSlot> {
        let control = self.layout.control(seen.slot()).ok()?;
        (control.state != SlotState::Free && control.with(seen.control.state) == seen.control)
            .then_some(SeenSlot { control, ..seen })
    }

    /// Frees an own slot, whatever a rival has set it back to. False if it was gone.
    pub fn free(&self, own: SeenSlot) -> bool {
        // A rival changes a slot at most once.
        self.vacate(own) || self.reread(own).is_some_and(|own| self.vacate(own))
    }

    /// Frees a slot, and erases its key if that is readable. False if it is no longer as it was seen.
    pub fn vacate(&self, seen: SeenSlot) -> bool {
        self.vacate_at(seen.slot(), seen.control)
    }

    fn vacate_at(&self, slot: usize, mut control: Control) -> bool {
        if self.layout.has_readable_name(slot) {
            if !self.take_over(slot, &mut control) {
                return false;
            }
            self.layout.erase_record(slot);
        }
        self.layout.swap_control(slot, control, control.with(SlotState::Free))
    }

    /// Erases the readable keys of free slots and of dead owners.
    pub fn erase_unused_names(&self) {
        for slot in (0..SLOTS).filter(|slot| self.layout.has_readable_name(*slot)) {
            if let Ok(control) = self.layout.control(slot)
                && (control.state == SlotState::Free || self.is_alive(control.owner) == Ok(false))
            {
                self.vacate_at(slot, control);
            }
        }
    }

    /// Makes the slot this owner's, in the state `Reserved`, if it still has `control`.
    fn take_over(&self, slot: usize, control: &mut Control) -> bool {
        let generation = (control.generation + 1) & 0xfff;
        let own = Control { state: SlotState::Reserved, generation, owner: self.owners.own_id() };
        self.layout.swap_control(slot, std::mem::replace(control, own), own)
    }

    /// Whether others would find this slot under this record.
    pub fn is_visible(&self, own: SeenSlot, record: &Record) -> bool {
        self.layout.check_magic().is_ok()
            && self.layout.chain(own.bucket).is_ok_and(|chain| own.step < chain.reach.into())
            && self.layout.record(own.slot()).is_ok_and(|stored| {
                stored.name.is_same_key(&record.name) && Record { name: record.name, ..stored } == *record
            })
    }

    /// Frees the slot if its owner is dead.
    pub fn survives(&self, seen: SeenSlot) -> Result<bool, Fault> {
        let is_alive = self.is_alive(seen.control.owner)?;
        if !is_alive {
            self.vacate(seen);
        }
        Ok(is_alive)
    }

    /// Visits the published slots of a key but `own`, until `visit` breaks. One that was published
    /// before the scan began, and stays so, is never missed.
    ///
    /// A slot for which `set_back` names a state is put in that state before it is visited. One in the
    /// state `ignored` is not visited, which saves reading its record.
    pub fn scan<T>(
        &self,
        name: &Name,
        own: Option<SeenSlot>,
        ignored: Option<SlotState>,
        set_back: impl Fn(SlotState, &Record) -> Option<SlotState>,
        mut visit: impl FnMut(SeenSlot, &Record) -> Result<ControlFlow<T>, Fault>,
    ) -> Result<Option<T>, Fault> {
        let bucket = name.bucket();
        let chain = self.layout.chain(bucket)?;
        let mut reach = own.map_or(1, |own| own.step + 1);
        for step in (0..chain.reach.into()).filter(|step| own.is_none_or(|own| own.step != *step)) {
            if ignored.is_some() && Some(self.layout.control(slot_at(bucket, step))?.state) == ignored {
                reach = reach.max(step + 1);
                continue;
            }
            let set_back =
                |state, record: &Record| set_back(state, record).filter(|_| record.name.is_same_key(name));
            let Some((seen, record)) = self.read(bucket, step, set_back)? else { continue };
            if record.name.bucket() == bucket {
                reach = reach.max(step + 1);
            }
            if record.name.is_same_key(name)
                && let ControlFlow::Break(outcome) = visit(seen, &record)?
            {
                return Ok(Some(outcome));
            }
        }
        if reach < chain.reach.into() {
            self.layout.swap_chain(bucket, chain, Chain { reach: reach as u16, ..chain });
        }
        Ok(None)
    }

    /// A slot and its record as they were at one moment. `None` if it is not published.
    fn read(
        &self,
        bucket: usize,
        step: usize,
        set_back: impl Fn(SlotState, &Record) -> Option<SlotState>,
    ) -> Result<Option<(SeenSlot, Record)>, Fault> {
        let slot = slot_at(bucket, step);
        let mut was_torn = false;
        for _ in 0..MAX_RACES {
            let mut seen = SeenSlot { bucket, step, control: self.layout.control(slot)? };
            if matches!(seen.control.state, SlotState::Free | SlotState::Reserved) {
                return Ok(None);
            }
            let record = self.layout.record(slot);
            if self.layout.control(slot)? != seen.control {
                continue;
            }
            let record = match record {
                Ok(record) => record,
                Err(Unreadable::BeingRewritten) if !self.survives(seen)? => return Ok(None),
                Err(Unreadable::BeingRewritten) => {
                    std::thread::yield_now();
                    continue;
                }
                // A first failure can come from a rewrite that ended meanwhile, or from a slot that
                // was reused so often that its generation is the same again.
                Err(Unreadable::Garbled) if std::mem::replace(&mut was_torn, true) => break,
                Err(Unreadable::Garbled) => continue,
            };
            if set_back(seen.control.state, &record).is_none_or(|state| self.change(&mut seen, state)) {
                return Ok(Some((seen, record)));
            }
        }
        Err(Fault::Damaged)
    }

    fn is_alive(&self, owner: u32) -> Result<bool, Fault> {
        Ok(owner == self.owners.own_id() || self.owners.is_alive(owner)?)
    }
}
