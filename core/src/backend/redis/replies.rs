//! What the replies to the commands mean. Each function gives `None` for a value that its command never returns.

use std::time::Duration;

use redis::Value;

use crate::backend::node::{Epoch, Forced, Reply};
use crate::backend::{Holder, Mode};
use crate::clock::Lease;
use crate::error::quoted;

/// The reply to an attempt to take a lock, or to promote it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Verdict {
    /// The script does not know the epoch. `attempt` fills it in.
    Granted(Epoch),
    InGrace,
    Busy {
        lease_ends_in: Option<Duration>,
        /// Others are ahead in the queue, and look often enough for all.
        is_far_back: bool,
        /// The caller's ticket was in the queue already.
        has_kept_place: bool,
    },
    /// The key is in use with this other number of permits.
    Permits(u32),
    /// Another reader is promoting, and began first.
    Rival,
    /// The reader that wants to be promoted holds nothing.
    Lost,
}

impl Reply for Verdict {
    fn is_yes(&self) -> bool {
        matches!(self, Self::Granted(_))
    }

    fn epoch(&self) -> Epoch {
        if let Self::Granted(epoch) = self { *epoch } else { Epoch::default() }
    }

    fn is_in_grace(&self) -> bool {
        *self == Self::InGrace
    }

    fn is_no(&self) -> bool {
        *self == Self::Lost
    }
}

pub(super) fn yes_or_no(value: &Value) -> Option<bool> {
    if let Value::Int(number @ (0 | 1)) = value { Some(*number == 1) } else { None }
}

pub(super) fn set(value: &Value) -> Option<Verdict> {
    match value {
        Value::Okay => Some(Verdict::Granted(Epoch::default())),
        Value::Nil => Some(Verdict::Busy { lease_ends_in: None, is_far_back: false, has_kept_place: false }),
        _ => None,
    }
}

pub(super) fn acquire(value: &Value) -> Option<Verdict> {
    verdict(value).filter(|verdict| !matches!(verdict, Verdict::Rival | Verdict::Lost))
}

pub(super) fn promote(value: &Value) -> Option<Verdict> {
    verdict(value).filter(|verdict| !matches!(verdict, Verdict::Permits(_)))
}

fn verdict(value: &Value) -> Option<Verdict> {
    if let Some(is_granted) = yes_or_no(value) {
        return Some(if is_granted { Verdict::Granted(Epoch::default()) } else { Verdict::Lost });
    }
    match tagged(value)? {
        (word @ (b"busy" | b"behind"), left, kept @ ([] | [_])) => Some(Verdict::Busy {
            // A key lives through the millisecond in which its lease ends.
            lease_ends_in: left.map(|left| Duration::from_millis(left + 1)),
            is_far_back: word == b"behind",
            has_kept_place: !kept.is_empty(),
        }),
        (b"permits", count, []) => Some(Verdict::Permits(count?.try_into().ok()?)),
        (b"rival", _, []) => Some(Verdict::Rival),
        _ => None,
    }
}

pub(super) fn fence(value: &Value) -> Option<Option<u64>> {
    if let Some((b"fence", Some(number), [])) = tagged(value) { Some(Some(number)) } else { nothing(value) }
}

pub(super) fn find(value: &Value) -> Option<Option<(Mode, Lease)>> {
    let Some((name, left, [])) = tagged(value) else { return nothing(value) };
    let mode = match name {
        b"exclusive" => Mode::Exclusive,
        b"shared" => Mode::Shared,
        _ => Mode::Permit(str::from_utf8(name.strip_prefix(b"permits:")?).ok()?.parse().ok()?),
    };
    Some(Some((mode, left.map(Duration::from_millis).map_or(Lease::Endless, Lease::Finite))))
}

pub(super) fn holder(value: &Value) -> Option<Option<Holder>> {
    use Value::{BulkString, Int};
    let Some((word, left, rest)) = tagged(value) else { return nothing(value) };
    let remaining = left.map(Duration::from_millis);
    Some(Some(match (word, rest) {
        (b"data", [BulkString(kind)]) => {
            Holder::not_a_lock(format!("a value of type {}", quoted(kind)), remaining)
        }
        (b"holder", [BulkString(token), Int(waiters), Int(held), BulkString(note)]) => {
            // An empty queue says little about a holder that may be another library's.
            let waiters = u32::try_from(*waiters).ok().filter(|count| *count > 0 || *held >= 0);
            let token = (!token.is_empty()).then(|| token.clone());
            let holder = Holder { waiters, ..Holder::with_token(token, remaining) };
            match u64::try_from(*held) {
                Ok(held) => holder.with_note(Duration::from_millis(held), note),
                Err(_) => holder,
            }
        }
        _ => return None,
    }))
}

pub(super) fn forced(value: &Value) -> Option<Forced> {
    match yes_or_no(value) {
        Some(was_held) => Some(if was_held { Forced::Broken } else { Forced::Free }),
        None => holder(value)??.data.map(Forced::Data),
    }
}

/// A script returns 0 where it finds no hold.
fn nothing<T>(value: &Value) -> Option<Option<T>> {
    (*value == Value::Int(0)).then_some(None)
}

/// Any longer reply is a word, a number that is negative for none, and the rest.
fn tagged(value: &Value) -> Option<(&[u8], Option<u64>, &[Value])> {
    let [Value::BulkString(word), Value::Int(number), rest @ ..] = value.as_sequence()? else { return None };
    Some((word, u64::try_from(*number).ok(), rest))
}
