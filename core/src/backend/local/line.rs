//! The line of writers, or of callers for a permit, that wait for one key.
//!
//! Only the first in line hears releases. The others sleep until the one before them leaves, so a
//! release wakes one process however many wait. The line never affects exclusion: everyone still
//! attempts now and then, and all hear a process die.

use std::ffi::CStr;
use std::io;
use std::time::Duration;

use super::alarm::{self, Alarm};
use super::directory::Directory;
use super::place::{self, Place};
use super::shared_file::SharedFile;
use super::sweep;
use crate::backend::{Busy, Mode};
use crate::clock::Instant;
use crate::sys::range_lock::{self, Access, byte};

/// A ticket is a read lock on one byte of the key's lane: the microsecond of arrival.
const LANE_LENGTH: u64 = 1 << 42;
const FIRST_LANE: u64 = 1 << 62;
const LANES: u64 = 1 << 19;
/// Tickets share bells, which costs only a needless attempt.
const BELLS: u64 = 128;
/// How long a stopped process at the front can delay the others, whatever their retry interval.
const LONGEST_SLEEP: Duration = Duration::from_millis(1500);

/// The bytes of a file where one key's waiters line up.
#[derive(Clone, Copy)]
pub struct Lane(u64);

impl Lane {
    /// Readers have none, since one release can admit them all.
    pub fn of(mode: Mode, key_hash: u64) -> Option<Self> {
        (mode != Mode::Shared).then_some(Self(FIRST_LANE + key_hash % LANES * LANE_LENGTH))
    }

    pub fn is_occupied(self, locked: &SharedFile) -> io::Result<bool> {
        Ok(self.ticket_before(self.0 + LANE_LENGTH, locked)?.is_some())
    }

    fn ticket_before(self, end: u64, locked: &SharedFile) -> io::Result<Option<u64>> {
        Ok(range_lock::find(locked.file()?, self.0..end)?.map(|ticket| ticket.start))
    }
}

/// One waiter's turn. `locked` is always the file that the key's holders have open.
pub struct Turn {
    ticket: Option<(Lane, u64)>,
    alarm: Alarm,
    position: Position,
}

enum Position {
    Unknown,
    Behind { bell: SharedFile },
    First,
}

impl Turn {
    /// With no lane it is first at once. The line has the order of the places, so that the first
    /// never yields, through a reader, to one that sleeps behind it.
    pub fn take(lane: Option<Lane>, place: Option<Place>, locked: &SharedFile) -> io::Result<Self> {
        let arrival = place.map_or_else(place::now, |place| place.arrival);
        let ticket = lane.map(|lane| (lane, lane.0 + arrival % LANE_LENGTH));
        if let Some((_, ticket)) = ticket {
            range_lock::try_lock(locked.file()?, byte(ticket), Access::Read)?;
        }
        Ok(Self { ticket, alarm: Alarm::default(), position: Position::Unknown })
    }

    /// Call before each attempt. True if it is first: it then hears `rung`, and must ask for a ring.
    pub fn advance(&mut self, directory: &Directory, locked: &SharedFile, rung: &CStr) -> io::Result<bool> {
        if matches!(self.position, Position::First) {
            return Ok(true);
        }
        if let Some(ticket) = self.ticket_if_behind(locked)? {
            if matches!(&self.position, Position::Behind { bell } if bell.is_in_place()?) {
                return Ok(false);
            }
            // Whoever cannot make a bell listens to every release instead.
            if let Ok(bell) = SharedFile::open_or_create(directory, &bell_name(ticket), &|_| Ok(())) {
                self.alarm.watch(locked.path(), &[bell.path()]);
                self.position = Position::Behind { bell };
                // Those ahead may have left before the watch began.
                if self.ticket_if_behind(locked)?.is_some() {
                    return Ok(false);
                }
            }
        }
        self.alarm.watch(locked.path(), &[locked.path(), rung]);
        self.position = Position::First;
        Ok(true)
    }

    /// Makes the next `advance` watch afresh.
    pub fn forget_watch(&mut self) {
        self.position = Position::Unknown;
    }

    pub fn busy(&self, retry_within: Option<Duration>) -> Busy {
        let longest = matches!(self.position, Position::Behind { .. }).then_some(LONGEST_SLEEP);
        self.alarm.busy(retry_within.into_iter().chain(longest).min())
    }

    pub async fn wait(&mut self, until: Instant) -> bool {
        self.alarm.wait(until).await
    }

    /// Wakes the next in line, if this one was first. Of two that leave at once, the later sees that.
    pub fn leave(&mut self, directory: &Directory, locked: &SharedFile) -> io::Result<()> {
        let Some((lane, own)) = self.ticket.take() else { return Ok(()) };
        range_lock::unlock(locked.file()?, byte(own))?;
        let mut first = lane.0 + LANE_LENGTH;
        while let Some(earlier) = lane.ticket_before(first, locked)? {
            if earlier < own {
                return Ok(());
            }
            first = earlier;
        }
        if first < lane.0 + LANE_LENGTH {
            alarm::ring(&directory.path_of(&bell_name(first))?);
        }
        Ok(())
    }

    fn ticket_if_behind(&self, locked: &SharedFile) -> io::Result<Option<u64>> {
        let Some((lane, own)) = self.ticket else { return Ok(None) };
        Ok(lane.ticket_before(own, locked)?.map(|_| own))
    }
}

fn bell_name(ticket: u64) -> String {
    sweep::name(&[0x80, (ticket % BELLS) as u8])
}
