//! Reading the tables. A reader writes nothing, and takes no lock.

use std::cmp::Reverse;
use std::io;
use std::sync::atomic::Ordering::Relaxed;

use super::file::{TableFile, current_user, user_of};
use super::layout::{self, COUNTER_WORDS};
use super::pad::Secret;
use super::slot::{Activity, Slot};
use crate::clock::Instant;
use crate::directory::Directory;

const ROOT: u32 = 0;

pub struct Snapshot {
    /// The oldest first.
    pub activities: Vec<Activity>,
    /// For each counter, its sum over all blocks.
    pub(super) totals: Vec<u128>,
}

impl Snapshot {
    pub(super) fn take(directory: &Directory) -> io::Result<Self> {
        let mut this = Self { activities: Vec::new(), totals: vec![0; COUNTER_WORDS] };
        let user = current_user();
        this.add(directory, user)?;
        if user == ROOT {
            for other in directory.names()?.filter_map(|name| user_of(&name)).filter(|other| *other != ROOT) {
                // What one user has planted must not hide the others.
                let _ = this.add(directory, other);
            }
        }
        this.activities.sort_by_key(|activity| Reverse(activity.age));
        Ok(this)
    }

    /// Forgets where in the program each lock was taken.
    pub fn hide_origins(&mut self) {
        for activity in &mut self.activities {
            (activity.file, activity.line, activity.request) = (None, None, None);
        }
    }

    fn add(&mut self, directory: &Directory, user: u32) -> io::Result<()> {
        let Some(table) = TableFile::open(directory, user)? else { return Ok(()) };
        let (words, now) = (table.words(), Instant::now());
        for block in 0..table.blocks()? {
            for (total, counter) in self.totals.iter_mut().zip(&words[layout::block_start(block)..]) {
                *total += u128::from(counter.load(Relaxed));
            }
            let used = || layout::slots_of(block).filter(|start| Slot::at(words, *start).is_used());
            if used().next().is_none() || !table.has_other_owner(block)? {
                continue;
            }
            let secret = Secret::of_block(table.descriptor()?, block)?;
            let read =
                |start| Slot::at(words, start).read(user, now, || secret.map(|secret| secret.pad(start)));
            let found: Vec<_> = used().filter_map(read).collect();
            // If the block changed hands meanwhile, the texts were read with the wrong pad.
            if Secret::of_block(table.descriptor()?, block)? == secret {
                self.activities.extend(found);
            }
        }
        Ok(())
    }
}
