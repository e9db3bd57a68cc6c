//! Finding, taking and freeing slots. There is no mutex, so no process ever waits for a stopped one.
//!
//! A slot is written only by its owner, and freed only by its owner or after the owner's death. A
//! key's slots lie along its bucket's sequence, within the bucket's reach.

use std::ops::{ControlFlow, Range};

use super::layout::{Chain, Control, Fault, Layout, Record, SLOTS, State, slot_at};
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
pub struct Entry {
    pub bucket: usize,
    pub step: usize,
    pub control: Control,
}

impl Entry {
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
    pub fn reserve(&self, record: &Record) -> Result<Entry, Fault> {
        let bucket = record.name.bucket();
        let mut last_living = None;
        // The second round asks about every owner.
        for search in 0..2 * SLOTS {
            let step = search % SLOTS;
            let mut seen = Entry { bucket, step, control: self.layout.control(slot_at(bucket, step))? };
            let Control { state, owner, generation } = seen.control;
            if state != State::Free {
                let asks = (search >= SLOTS || REAPING_STEPS.contains(&step)) && last_living != Some(owner);
                if !asks {
                    continue;
                }
                if self.is_alive(owner)? {
                    last_living = Some(owner);
                    continue;
                }
            }
            let own = Control {
                state: State::Reserved,
                generation: (generation + 1) & 0xfff,
                owner: self.owners.own_id(),
            };
            if self.layout.swap_control(seen.slot(), seen.control, own) {
                self.layout.write_record(seen.slot(), record);
                seen.control = own;
                return Ok(seen);
            }
        }
        Err(Fault::Full)
    }

    /// Shows a reserved slot to every scan that begins after this returns.
    pub fn publish(&self, own: &mut Entry, state: State) -> Result<(), Fault> {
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
    pub fn change(&self, entry: &mut Entry, state: State) -> bool {
        let changed = self.layout.swap_control(entry.slot(), entry.control, entry.control.with(state));
        if changed {
            entry.control.state = state;
        }
        changed
    }

    /// The slot's state now, if it still belongs to the same claim.
    pub fn reread(&self, entry: Entry) -> Option<Entry> {
        let control = self.layout.control(entry.slot()).ok()?;
        (control.state != State::Free && control.with(entry.control.state) == entry.control)
            .then_some(Entry { control, ..entry })
    }

    /// Frees an own slot, whatever a rival has set it back to. False if it was gone.
    pub fn free(&self, mut own: Entry) -> bool {
        // A rival changes a slot at most once.
        self.change(&mut own, State::Free)
            || self.reread(own).is_some_and(|mut own| self.change(&mut own, State::Free))
    }

    /// Whether others would find this slot under this record.
    pub fn is_visible(&self, own: Entry, record: &Record) -> bool {
        self.layout.check_magic().is_ok()
            && self.layout.chain(own.bucket).is_ok_and(|chain| own.step < chain.reach.into())
            && self.layout.record(own.slot()).as_ref() == Some(record)
    }

    /// Frees the slot if its owner is dead.
    pub fn survives(&self, mut entry: Entry) -> Result<bool, Fault> {
        let is_alive = self.is_alive(entry.control.owner)?;
        if !is_alive {
            self.change(&mut entry, State::Free);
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
        own: Option<Entry>,
        ignored: Option<State>,
        set_back: impl Fn(State, &Record) -> Option<State>,
        mut visit: impl FnMut(Entry, &Record) -> Result<ControlFlow<T>, Fault>,
    ) -> Result<Option<T>, Fault> {
        let bucket = name.bucket();
        let chain = self.layout.chain(bucket)?;
        let mut reach = own.map_or(1, |own| own.step + 1);
        for step in (0..chain.reach.into()).filter(|step| own.is_none_or(|own| own.step != *step)) {
            if ignored.is_some() && Some(self.layout.control(slot_at(bucket, step))?.state) == ignored {
                reach = reach.max(step + 1);
                continue;
            }
            let set_back = |state, record: &Record| set_back(state, record).filter(|_| record.name == *name);
            let Some((entry, record)) = self.read(bucket, step, set_back)? else { continue };
            if record.name.bucket() == bucket {
                reach = reach.max(step + 1);
            }
            if record.name == *name
                && let ControlFlow::Break(outcome) = visit(entry, &record)?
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
        set_back: impl Fn(State, &Record) -> Option<State>,
    ) -> Result<Option<(Entry, Record)>, Fault> {
        let slot = slot_at(bucket, step);
        let mut was_torn = false;
        for _ in 0..MAX_RACES {
            let mut entry = Entry { bucket, step, control: self.layout.control(slot)? };
            if matches!(entry.control.state, State::Free | State::Reserved) {
                return Ok(None);
            }
            let record = self.layout.record(slot);
            if self.layout.control(slot)? != entry.control {
                continue;
            }
            let Some(record) = record else {
                // Once can be a slot whose generation went all the way round meanwhile.
                if std::mem::replace(&mut was_torn, true) {
                    break;
                }
                continue;
            };
            if set_back(entry.control.state, &record).is_none_or(|state| self.change(&mut entry, state)) {
                return Ok(Some((entry, record)));
            }
        }
        Err(Fault::Damaged)
    }

    fn is_alive(&self, owner: u32) -> Result<bool, Fault> {
        Ok(owner == self.owners.own_id() || self.owners.is_alive(owner)?)
    }
}
