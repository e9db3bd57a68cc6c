//! A waiter never enters on a hold that one Redis handed over outside a settled epoch, nor under a token that
//! it has given up, whose release could come again.

use std::cell::RefCell;
use std::collections::BTreeSet;

use smallvec::SmallVec;

use super::{Hold, excuses, ledger};
use crate::plan::Protocol;
use crate::report::Count;
use crate::servers::ClientId;
use crate::world::{count, violate, world};

const LONGEST_ARGUMENTS: usize = 512;

#[derive(Default)]
pub(super) struct Messages {
    latest: RefCell<Vec<u8>>,
    /// The tokens that were announced while the marker was young or gone, and have not been asked about since.
    unfounded: RefCell<Vec<Vec<u8>>>,
    released: RefCell<BTreeSet<Vec<u8>>>,
    /// Those of them that a ticket has named afterwards.
    reused: RefCell<BTreeSet<Vec<u8>>>,
}

/// `output` is all that `request` has made the server send, and `marker` reads its marker.
pub fn note_request(request: &[u8], output: &[(ClientId, Vec<u8>)], marker: impl Fn() -> Vec<u8>) {
    let plan = &world().plan;
    if (plan.protocol, plan.nodes) != (Protocol::Redis, 1) {
        return;
    }
    // The arguments come last, after the text of a script.
    let request = &request[request.len().saturating_sub(LONGEST_ARGUMENTS)..];
    let has_ticket_of = |token: &[u8]| contains(request, &[token, b" "].concat());
    ledger().messages.unfounded.borrow_mut().retain(|token| !has_ticket_of(token));
    let Messages { released, reused, .. } = &ledger().messages;
    for words in lines(request).windows(3) {
        match *words {
            [b"release", _, token] => drop(released.borrow_mut().insert(token.into())),
            [b"acquire", _, token] if released.borrow().contains(token) && has_ticket_of(token) => {
                reused.borrow_mut().insert(token.into());
            }
            _ => (),
        }
    }
    for (_, bytes) in output {
        match lines(bytes)[..] {
            [_, _, b"busy" | b"behind", ..] => excuses::withdraw(has_ticket_of),
            // A ticket holds the lock itself, unless it names a token.
            [_, _, b"message", _, _, _, token, _] if !token.contains(&b' ') => {
                let is_founded = !plan.has_grace || contains(&marker(), b"settled");
                ledger().messages.unfounded.borrow_mut().extend((!is_founded).then(|| token.into()));
                ledger().messages.latest.replace(token.into());
            }
            _ => (),
        }
    }
}

pub(super) fn check_is_founded(hold: &Hold) {
    if *ledger().messages.latest.borrow() == hold.token {
        count(Count::DirectHandOver);
    }
    if ledger().messages.reused.borrow().contains(&hold.token) {
        violate(format!("a token was used twice: {hold} had been given up"));
    }
    if ledger().messages.unfounded.borrow().contains(&hold.token) {
        violate(format!("the grace was skipped: {hold} was handed over outside a settled epoch"));
    }
}

fn lines(bytes: &[u8]) -> SmallVec<[&[u8]; 40]> {
    bytes.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii_end).collect()
}

fn contains(text: &[u8], part: &[u8]) -> bool {
    text.windows(part.len()).any(|window| window == part)
}
