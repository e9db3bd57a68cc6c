//! Several locks, all or none.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use super::guarded::{Entry, Lockable};
use super::wait_limit::WaitLimit;
use super::{Host, Lock, Wait};
use crate::error::{Error, Result};
use crate::sys::Process;

pub const MAX_MEMBERS: usize = 1000;

/// Call [`MultiLock::abandon`] before dropping one.
pub struct MultiLock {
    /// Every process takes them in this order, so no two can wait for each other.
    members: Vec<Rc<Lock>>,
    levels: RefCell<Vec<Level>>,
}

/// A `lock()` that is not yet undone.
struct Level {
    /// One for each member.
    entries: Vec<Entry>,
    /// A forked child inherits the level, but not its holds.
    process: Process,
    fiber: u64,
    /// A running `synchronized` will leave it.
    is_awaited: bool,
}

impl MultiLock {
    pub fn new(mut members: Vec<Rc<Lock>>) -> Result<Self> {
        if !(1..=MAX_MEMBERS).contains(&members.len()) {
            return Err(Error::invalid(
                "locks",
                format!("must be 1 to {MAX_MEMBERS} locks, not {}", members.len()),
            ));
        }
        // The key comes first, as two programs may spell one server differently.
        members.sort_by(|a, b| {
            (a.key().name(), a.kind(), a.address()).cmp(&(b.key().name(), b.kind(), b.address()))
        });
        if let Some(pair) = members.windows(2).find(|pair| pair[0].has_same_key(&pair[1])) {
            return Err(Error::invalid("locks", format!("must not name key {} twice", pair[0].key())));
        }
        Ok(Self { members, levels: RefCell::default() })
    }

    pub fn members(&self) -> &[Rc<Lock>] {
        &self.members
    }

    pub fn lock(&self, host: &dyn Host, wait: Wait) -> Result<bool> {
        self.acquire(host, wait, wait == Wait::Unstated)
    }

    /// Goes on after an error, so that every member is released.
    pub fn unlock(&self, host: &dyn Host) -> Result<bool> {
        if !self.is_locked() {
            return Ok(false);
        }
        self.levels.borrow_mut().pop();
        let released: Vec<_> = self.members.iter().rev().map(|member| member.unlock(host)).collect();
        released.into_iter().try_fold(true, |all, one| Ok(one? && all))
    }

    pub fn abandon(&self, host: &dyn Host) {
        for level in self.levels.take() {
            let _ = self.leave_all(host, level.entries);
        }
    }

    pub fn extend(&self, host: &dyn Host, ttl: Option<f64>) -> Result<bool> {
        for member in &self.members {
            member.policy.lease_or_default(ttl)?;
        }
        self.all(|member| member.extend(host, ttl))
    }

    pub fn is_held(&self, host: &dyn Host) -> Result<bool> {
        self.all(|member| member.is_held(host))
    }

    /// That of the member with the least left.
    pub fn remaining(&self) -> Option<Duration> {
        if !self.is_locked() {
            return Some(Duration::ZERO);
        }
        self.members.iter().filter_map(|member| member.remaining()).min()
    }

    fn is_locked(&self) -> bool {
        self.forget_ended_levels();
        self.levels.borrow().last().is_some_and(|level| level.process.is_current())
    }

    /// As after a [`Scope`](super::Scope) has closed, which a worker may do for ever.
    fn forget_ended_levels(&self) {
        let mut levels = self.levels.borrow_mut();
        while levels
            .last()
            .is_some_and(|level| !level.is_awaited && level.entries.iter().all(Entry::has_ended))
        {
            levels.pop();
        }
    }

    fn all(&self, ask: impl Fn(&Lock) -> Result<bool>) -> Result<bool> {
        self.members.iter().try_fold(self.is_locked(), |all, member| Ok(all && ask(member)?))
    }

    fn acquire(&self, host: &dyn Host, wait: Wait, must_fail: bool) -> Result<bool> {
        self.forget_ended_levels();
        let retry_limit = self.members.iter().filter_map(|member| member.policy.retry_limit).min();
        let limit = WaitLimit::new(wait, retry_limit, host);
        loop {
            let mut entries = Vec::with_capacity(self.members.len());
            let obstacle = self.enter_all(host, limit, &mut entries);
            if let Ok(None) = obstacle {
                self.levels.borrow_mut().push(Level {
                    entries,
                    process: Process::current(),
                    fiber: host.fiber(),
                    is_awaited: false,
                });
                return Ok(true);
            }
            self.members[..entries.len()].iter().for_each(|member| member.disown_entry());
            let left = self.leave_all(host, entries);
            match (obstacle?, left) {
                (_, Err(Error::Interrupted)) => return Err(Error::Interrupted),
                (Some(member), _) if limit.deadline.has_passed() || member.was_shed.get() => {
                    return member.ran_out(host, limit, must_fail);
                }
                _ => (),
            }
        }
    }

    /// Returns the member that stayed busy, or whose lease ran out during the wait for a later one.
    fn enter_all(
        &self,
        host: &dyn Host,
        limit: WaitLimit,
        entries: &mut Vec<Entry>,
    ) -> Result<Option<&Rc<Lock>>> {
        let mut had_to_wait = false;
        for member in &self.members {
            if !member.acquire(host, member.policy.mode, limit)? {
                return Ok(Some(member));
            }
            had_to_wait |= member.attempts() > 1;
            entries.push(member.entry());
        }
        match self.members.iter().find(|member| member.remaining() == Some(Duration::ZERO)) {
            // Another round would end the same way.
            Some(member) if !had_to_wait => Err(member.lost()),
            expired => Ok(expired),
        }
    }

    fn leave_all(&self, host: &dyn Host, entries: Vec<Entry>) -> Result<()> {
        let left: Vec<_> =
            self.members.iter().zip(entries).rev().map(|(member, entry)| member.leave(host, entry)).collect();
        if left.contains(&Err(Error::Interrupted)) {
            Err(Error::Interrupted)
        } else {
            left.into_iter().collect()
        }
    }
}

impl Lockable for MultiLock {
    /// How many levels its fiber had before this one.
    type Entry = usize;

    fn enter(&self, host: &dyn Host, wait: Wait) -> Result<usize> {
        self.acquire(host, wait, true)?;
        let mut levels = self.levels.borrow_mut();
        levels.last_mut().into_iter().for_each(|level| level.is_awaited = true);
        Ok(positions_of(host.fiber(), &levels).len().saturating_sub(1))
    }

    fn leave(&self, host: &dyn Host, depth: usize) -> Result<()> {
        // The work itself may have unlocked, and another fiber may have locked since.
        let own = positions_of(host.fiber(), &self.levels.borrow());
        let Some(&last) = own.last().filter(|_| own.len() > depth) else { return Ok(()) };
        let level = self.levels.borrow_mut().remove(last);
        self.leave_all(host, level.entries)
    }
}

fn positions_of(fiber: u64, levels: &[Level]) -> Vec<usize> {
    (0..levels.len()).filter(|at| levels[*at].fiber == fiber).collect()
}
