//! One thread's blocks in one table file. Only taking and giving back a block makes system calls.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ffi::CString;
use std::io;
use std::os::unix::fs::FileExt;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::counters::{self, OWNER_PID, UNLISTED};
use super::file::{TableFile, current_user, name_for};
use super::layout::{self, BLOCK_WORDS, COUNTER_WORDS, MAGIC, MAX_BLOCKS, SLOTS_PER_BLOCK, WORD_BYTES};
use super::pad::{Pad, Secret};
use super::slot::{Slot, Subject};
use crate::clock::Instant;
use crate::directory::Directory;
use crate::sys::Process;
use crate::sys::range_lock::{self, Access};

/// One thread with very many holds leaves room for the others.
const MAX_OWN_BLOCKS: usize = 256;
/// A pad is larger than all the rest of a hold.
const MAX_KEPT_PADS: usize = 32;

pub struct Writer {
    table: TableFile,
    path: CString,
    process: Process,
    /// The block that has this thread's counters.
    home: usize,
    /// In the order of taking, so `home` is the first.
    blocks: RefCell<Vec<usize>>,
    free_slots: RefCell<Vec<usize>>,
    secret: Secret,
    /// By the start of their slot. Those of the slots that were used first.
    pads: RefCell<BTreeMap<usize, Box<Pad>>>,
    /// Counts the entries, from a start that an earlier owner of the blocks is unlikely to have had.
    turn: Cell<u32>,
    /// Counts the requests that have ended. An entry from an earlier one has lost its slot.
    request: Cell<u32>,
    /// No further block was to be had, so none is asked for until the next check.
    is_exhausted: Cell<bool>,
}

impl Writer {
    pub fn open(directory: &Directory) -> io::Result<Self> {
        let user = current_user();
        let name = name_for(user);
        directory.create_private(&name)?;
        let table = TableFile::open(directory, user)?.ok_or(io::ErrorKind::NotFound)?;
        table.write(0, &MAGIC.to_ne_bytes())?;
        // Each page is first touched by a store, since a load would map its neighbours too.
        table.words()[0].store(MAGIC, Relaxed);
        let secret = Secret::generate();
        let home = take_block(&table, &[], secret)?;
        Ok(Self {
            table,
            path: directory.path_of(&name)?,
            process: Process::current(),
            home,
            blocks: vec![home].into(),
            free_slots: layout::slots_of(home).rev().collect::<Vec<_>>().into(),
            secret,
            pads: RefCell::default(),
            turn: Cell::new(Instant::now().as_nanos() as u32),
            request: Cell::new(0),
            is_exhausted: Cell::new(false),
        })
    }

    /// False in a forked child, which shares the memory but must never write to it.
    pub fn is_of_this_process(&self) -> bool {
        self.process.is_current()
    }

    /// False once the file was deleted, replaced or truncated, or the process has become another user.
    pub fn check(&self) -> bool {
        self.is_exhausted.set(false);
        let is_whole = |bytes| self.blocks.borrow().iter().all(|block| *block < layout::blocks_in(bytes));
        rustix::fs::lstat(&self.path).is_ok_and(|found| self.table.is_same(&found) && is_whole(found.st_size as u64))
            && self.table.user() == current_user()
            // A mapping that met a truncation shows zeros for good.
            && self.table.words()[0].load(Relaxed) == MAGIC
    }

    pub fn counters(&self) -> &[AtomicU64] {
        &self.table.words()[layout::block_start(self.home)..][..COUNTER_WORDS]
    }

    pub fn slot(&self, start: usize) -> Slot<'_> {
        Slot::at(self.table.words(), start)
    }

    pub fn hint(&self, lock_id: u64) -> &AtomicU64 {
        &self.table.words()[layout::hint_of(lock_id)]
    }

    /// Returns the start of the slot, to give to `remove`.
    pub fn add(&self, subject: &Subject, since: Instant) -> Option<usize> {
        let free = self.free_slots.borrow_mut().pop();
        let start = free.or_else(|| self.grow())?;
        self.turn.set(self.turn.get().wrapping_add(1));
        let mut pads = self.pads.borrow_mut();
        let unkept;
        let pad: &Pad = match (pads.len() < MAX_KEPT_PADS, pads.entry(start)) {
            (_, Entry::Occupied(kept)) => kept.into_mut(),
            (true, Entry::Vacant(room)) => room.insert(Box::new(self.secret.pad(start))),
            (false, _) => {
                unkept = self.secret.pad(start);
                &unkept
            }
        };
        self.slot(start).begin(subject, since, self.turn.get(), self.process.id(), self.home, pad);
        Some(start)
    }

    pub fn remove(&self, start: usize) {
        self.slot(start).clear();
        self.free_slots.borrow_mut().push(start);
    }

    #[cold]
    fn grow(&self) -> Option<usize> {
        let mut blocks = self.blocks.borrow_mut();
        let may_grow = !self.is_exhausted.get() && blocks.len() < MAX_OWN_BLOCKS;
        let Some(block) = may_grow.then(|| take_block(&self.table, &blocks, self.secret).ok()).flatten()
        else {
            self.is_exhausted.set(true);
            counters::add(&self.counters()[UNLISTED], 1);
            return None;
        };
        blocks.push(block);
        let mut free_slots = self.free_slots.borrow_mut();
        free_slots.extend(layout::slots_of(block).rev());
        free_slots.pop()
    }

    pub fn request(&self) -> u32 {
        self.request.get()
    }

    /// Gives back all blocks but the first. An entry that is left belongs to a fiber that a fatal error
    /// freed without unwinding, and would otherwise count as a waiter for the life of the worker.
    pub fn end_request(&self) {
        self.request.set(self.request.get().wrapping_add(1));
        let (mut blocks, mut free_slots) = (self.blocks.borrow_mut(), self.free_slots.borrow_mut());
        if blocks.len() == 1 && free_slots.len() == SLOTS_PER_BLOCK {
            return;
        }
        blocks.iter().flat_map(|block| layout::slots_of(*block)).for_each(|start| self.slot(start).clear());
        for block in blocks.drain(1..) {
            let _ = self.table.descriptor().and_then(|file| {
                Secret::withdraw(file, block)?;
                range_lock::unlock(file, layout::lock_range(block))
            });
        }
        self.pads.borrow_mut().clear();
        *free_slots = layout::slots_of(self.home).rev().collect();
    }

    /// Whether at least `limit` live waiters for the lock come before `place`, which is a time of first
    /// refusal and the start of a slot.
    pub fn has_waiters_before(&self, lock_id: u64, place: (u64, usize), limit: u32) -> bool {
        let (mut ahead, mut is_hint_needed) = (0, false);
        for block in 0..self.table.blocks().unwrap_or(0) {
            let mut is_alive = None;
            for start in layout::slots_of(block) {
                let Some((awaited, refused)) = self.slot(start).waiter() else { continue };
                if layout::hint_of(awaited) != layout::hint_of(lock_id)
                    || !*is_alive.get_or_insert_with(|| self.is_alive(block))
                {
                    continue;
                }
                is_hint_needed = true;
                ahead += u32::from(awaited == lock_id && (refused, start) < place);
                if ahead >= limit {
                    return true;
                }
            }
        }
        // This may erase the hint of a waiter that came just now. The count after a refusal never uses it.
        if !is_hint_needed {
            self.hint(lock_id).store(0, Relaxed);
        }
        false
    }

    fn is_alive(&self, block: usize) -> bool {
        self.blocks.borrow().contains(&block) || self.table.has_other_owner(block).unwrap_or(false)
    }
}

/// Takes a block that has no live owner, or else a new one, and empties its slots.
fn take_block(table: &TableFile, own: &[usize], secret: Secret) -> io::Result<usize> {
    let (file, existing) = (table.descriptor()?, table.blocks()?);
    // Long-lived workers gather at the start, so the search begins at the end.
    for block in (0..existing).rev().chain(existing..MAX_BLOCKS).filter(|block| !own.contains(block)) {
        if range_lock::try_lock(file, layout::lock_range(block), Access::Write)? {
            // The secret comes last, so that nobody reads an earlier owner's entries with it.
            return prepare_block(table, block)
                .and_then(|()| secret.publish(file, block))
                .map(|()| block)
                .inspect_err(|_| drop(range_lock::unlock(file, layout::lock_range(block))));
        }
    }
    Err(io::ErrorKind::StorageFull.into())
}

fn prepare_block(table: &TableFile, block: usize) -> io::Result<()> {
    let start = layout::block_start(block);
    let mut bytes = vec![0; BLOCK_WORDS * WORD_BYTES];
    // The counters are kept. A new block lies past the end of the file, so its counters stay zero.
    table.descriptor()?.read_at(&mut bytes[..COUNTER_WORDS * WORD_BYTES], (start * WORD_BYTES) as u64)?;
    table.write(start, &bytes)?;
    table.words()[start + OWNER_PID].store(Process::current().id().into(), Relaxed);
    Ok(())
}
