//! The item that records a key's waiters. It is a log, since `append` never meets a conflict.

use std::collections::VecDeque;

use crate::key::{Key, MARKER};

/// A sign and a ticket in hex.
const RECORD_BYTES: usize = 9;
/// Records beyond two for each waiter, before the log is worth rewriting.
const SLACK: usize = 32;

pub type Ticket = u32;

#[derive(Clone, Copy)]
#[repr(u8)]
pub enum Record {
    Join = b'+',
    /// For a waiter that was overtaken, or whose log was lost.
    JoinAtFront = b'^',
    Leave = b'-',
    /// Those ahead did not take the free lock, and leave too.
    LeaveWithThoseAhead = b'=',
}

pub fn item_name(key: &Key) -> Vec<u8> {
    format!("{MARKER}queue:{}", hex::encode(key.digest())).into()
}

pub fn record(kind: Record, ticket: Ticket) -> Vec<u8> {
    format!("{}{ticket:08x}", kind as u8 as char).into()
}

pub struct Log {
    waiters: VecDeque<Ticket>,
    records: usize,
}

impl Log {
    /// Skips whatever is no record.
    pub fn parse(log: &[u8]) -> Self {
        let mut waiters = VecDeque::new();
        for [sign, digits @ ..] in log.as_chunks::<RECORD_BYTES>().0 {
            let ticket = str::from_utf8(digits).ok().and_then(|text| Ticket::from_str_radix(text, 16).ok());
            let Some(ticket) = ticket else { continue };
            let position = || waiters.iter().position(|other| *other == ticket);
            match sign {
                b'+' => waiters.push_back(ticket),
                b'^' => waiters.push_front(ticket),
                b'-' if let Some(position) = position() => drop(waiters.remove(position)),
                b'=' if let Some(position) = position() => drop(waiters.drain(..=position)),
                _ => (),
            }
        }
        Self { waiters, records: log.len() / RECORD_BYTES }
    }

    pub fn position(&self, ticket: Ticket) -> Option<usize> {
        self.waiters.iter().position(|other| *other == ticket)
    }

    pub fn first(&self) -> Option<Ticket> {
        self.waiters.front().copied()
    }

    pub fn has_several(&self) -> bool {
        self.waiters.len() > 1
    }

    pub fn is_bloated(&self) -> bool {
        self.records > 2 * self.waiters.len() + SLACK
    }

    pub fn compacted(&self) -> Vec<u8> {
        self.waiters.iter().flat_map(|ticket| record(Record::Join, *ticket)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::Record::*;
    use super::*;

    #[test]
    fn the_log_is_read_in_order_and_garbage_is_skipped() {
        let changes = [(Join, 1), (Join, 2), (Join, 3), (Join, 4), (Join, 0xab), (Leave, 4), (Leave, 9)];
        let changes = changes.into_iter().chain([(LeaveWithThoseAhead, 2), (JoinAtFront, 1)]);
        let mut log: Vec<_> = changes.flat_map(|(change, ticket)| record(change, ticket)).collect();
        log.extend(b"?00000007+\xff0000008+00");
        assert_eq!(Log::parse(&log).compacted(), b"+00000001+00000003+000000ab");
    }
}
