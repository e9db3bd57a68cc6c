//! Several locks, all or none.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use super::guarded::{Lockable, Section};
use super::held::Loss;
use super::wait_limit::WaitLimit;
use super::{Host, Lock, Wait};
use crate::error::{Error, Result};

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
    sections: Vec<Section>,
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

    /// Goes on after an error, so that every member is released. To be told of one loss is to be told of all.
    pub fn unlock(&self, host: &dyn Host) -> Result<bool> {
        let Some(at) = self.entered_level(host) else { return Ok(false) };
        let sections = self.levels.borrow_mut().remove(at).sections;
        let was_told = sections.iter().any(|section| section.held.loss.get() == Loss::Told);
        let released: Vec<_> = self.members.iter().rev().map(|member| member.unlock(host)).collect();
        let seen = released.into_iter().map(|one| match one {
            Err(Error::Lost(_)) if was_told => Ok(false),
            other => other,
        });
        seen.collect::<Result<Vec<_>>>().map(|released| !released.contains(&false))
    }

    pub fn abandon(&self, host: &dyn Host) {
        for level in self.levels.take() {
            let _ = self.leave_all(host, level.sections, false);
        }
    }

    pub fn extend(&self, host: &dyn Host, ttl: Option<f64>) -> Result<bool> {
        for member in &self.members {
            member.policy.lease_or_default(ttl)?;
        }
        match self.all(host, |member| member.extend(host, ttl))? {
            false if host.discards_result() => Err(self.members[0].not_held()),
            extended => Ok(extended),
        }
    }

    pub fn is_held(&self, host: &dyn Host) -> Result<bool> {
        self.all(host, |member| member.is_held(host))
    }

    pub fn assert_held(&self, host: &dyn Host) -> Result<()> {
        self.entered_level(host).ok_or_else(|| self.members[0].not_held())?;
        self.members.iter().try_for_each(|member| member.assert_held(host))
    }

    /// The fencing token of each member, by its key.
    pub fn fences(&self, host: &dyn Host) -> Result<BTreeMap<&[u8], u64>> {
        self.assert_held(host)?;
        let mut fences = BTreeMap::new();
        for member in &self.members {
            if fences.insert(member.key().unprefixed(), member.fence(host)?).is_some() {
                let key = member.key();
                return Err(Error::Misuse(format!(
                    "two members have the key of {key}; call fence() on each"
                )));
            }
        }
        Ok(fences)
    }

    /// That of the member with the least left.
    pub fn certain_for(&self, host: &dyn Host) -> Result<Option<Duration>> {
        if self.entered_level(host).is_none() {
            return Ok(Some(Duration::ZERO));
        }
        let times: Vec<_> =
            self.members.iter().map(|member| member.certain_for(host)).collect::<Result<_>>()?;
        Ok(times.into_iter().flatten().min())
    }

    /// The latest level that the calling fiber's calls are about.
    fn entered_level(&self, host: &dyn Host) -> Option<usize> {
        self.forget_ended_levels();
        // A fiber that failed never got past the first member, so that one decides.
        let is_entered = |level: &Level| {
            let first = self.members.iter().zip(&level.sections).find(|(member, one)| member.has(&one.held));
            first.is_some_and(|(member, one)| {
                member.entered(host).is_some_and(|held| Rc::ptr_eq(&held, &one.held))
            })
        };
        self.levels.borrow().iter().rposition(is_entered)
    }

    /// As after a [`Scope`](super::Scope) has closed, which a worker may do for ever.
    fn forget_ended_levels(&self) {
        let is_over = |level: &Level| {
            !level.is_awaited
                && !self
                    .members
                    .iter()
                    .zip(&level.sections)
                    .any(|(member, section)| member.has(&section.held))
        };
        let mut levels = self.levels.borrow_mut();
        while levels.last().is_some_and(is_over) {
            levels.pop();
        }
    }

    fn all(&self, host: &dyn Host, ask: impl Fn(&Lock) -> Result<bool>) -> Result<bool> {
        self.members
            .iter()
            .try_fold(self.entered_level(host).is_some(), |all, member| Ok(all && ask(member)?))
    }

    fn acquire(&self, host: &dyn Host, wait: Wait, must_fail: bool) -> Result<bool> {
        self.forget_ended_levels();
        let retry_limit = self.members.iter().filter_map(|member| member.policy.retry_limit).min();
        let limit = WaitLimit::new(wait, retry_limit, host);
        loop {
            let mut sections = Vec::with_capacity(self.members.len());
            let obstacle = self.enter_all(host, limit, &mut sections);
            if let Ok(None) = obstacle {
                self.levels.borrow_mut().push(Level { sections, fiber: host.fiber(), is_awaited: false });
                return Ok(true);
            }
            self.members[..sections.len()].iter().for_each(|member| member.waive_minimum());
            // No work has run, so a member that has expired is no loss to tell of.
            let left = self.leave_all(host, sections, true);
            match (obstacle?, left) {
                (_, Err(Error::Interrupted)) => return Err(Error::Interrupted),
                (Some(member), _) if limit.deadline.has_passed() || member.latest_wait.get().was_shed => {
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
        sections: &mut Vec<Section>,
    ) -> Result<Option<&Rc<Lock>>> {
        let mut had_to_wait = false;
        for member in &self.members {
            if !member.acquire(host, member.policy.mode, limit)? {
                return Ok(Some(member));
            }
            had_to_wait |= member.attempts() > 1;
            sections.push(Section::of(member, host)?);
        }
        match self.members.iter().zip(sections).find(|(_, section)| !section.held.hold.is_certain()) {
            // Another round would end the same way.
            Some((member, section)) if !had_to_wait => Err(member.lost(&section.held)),
            expired => Ok(expired.map(|(member, _)| member)),
        }
    }

    fn leave_all(&self, host: &dyn Host, sections: Vec<Section>, may_fail: bool) -> Result<()> {
        let left: Vec<_> = self
            .members
            .iter()
            .zip(sections)
            .rev()
            .map(|(member, section)| member.leave(host, section, may_fail))
            .collect();
        if left.contains(&Err(Error::Interrupted)) {
            Err(Error::Interrupted)
        } else {
            left.into_iter().collect()
        }
    }
}

impl Lockable for MultiLock {
    /// How many levels its fiber had before this one.
    type Section = usize;

    fn enter(&self, host: &dyn Host, wait: Wait) -> Result<usize> {
        self.acquire(host, wait, true)?;
        let mut levels = self.levels.borrow_mut();
        levels.last_mut().into_iter().for_each(|level| level.is_awaited = true);
        Ok(positions_of(host.fiber(), &levels).len().saturating_sub(1))
    }

    fn leave(&self, host: &dyn Host, depth: usize, may_fail: bool) -> Result<()> {
        // The work itself may have unlocked, and another fiber may have locked since.
        let own = positions_of(host.fiber(), &self.levels.borrow());
        let Some(&last) = own.last().filter(|_| own.len() > depth) else { return Ok(()) };
        let level = self.levels.borrow_mut().remove(last);
        self.leave_all(host, level.sections, may_fail)
    }
}

fn positions_of(fiber: u64, levels: &[Level]) -> Vec<usize> {
    (0..levels.len()).filter(|at| levels[*at].fiber == fiber).collect()
}
