//! Entering on the message that announces a grant, without waiting for the reply to the claim.
//!
//! A look is one attempt of a queued waiter, which also refreshes its entry.
//!
//! A grant that was made after the server ran a look lasts at least until that look was sent plus
//! the grant's length, less drift. The message names the look that it follows, so the waiter knows
//! this bound without asking. Whatever is in doubt takes the usual way, and awaits its claim.

use std::sync::Arc;
use std::time::Duration;

use futures_lite::future::poll_once;
use parking_lot::Mutex;

use super::nodes::Quorum;
use super::votes::{Vote, Votes};
use super::{Call, Node, Op, Reply, Verb};
use crate::backend::Claim;
use crate::clock::{Deadline, Instant, Lease};
use crate::error::Result;
use crate::failure::{Cause, Failure, Outcome};
use crate::runtime::{Task, timeout};
use crate::token::Token;

/// What must be left of the grant, so that the claim has time to be answered or sent again.
const SHORTEST_BOUND: Duration = Duration::from_millis(400);
/// A server that took longer over the look may not answer the claim in time.
const SLOWEST_LOOK: Duration = Duration::from_millis(100);

/// The looks of one ticket.
#[derive(Default)]
pub(super) struct Looks {
    /// The number of the latest and when it was sent, if no earlier one can have that number.
    latest: Option<(u64, Instant)>,
    highest: u64,
    is_unanswered: bool,
}

impl Looks {
    /// A look that failed has an unknown number and may still run, so no later one counts.
    pub fn begin(&mut self) {
        if std::mem::replace(&mut self.is_unanswered, true) {
            self.highest = u64::MAX;
        }
        self.latest = None;
    }

    pub fn note_answer(&mut self, number: Option<u64>, sent: Instant) {
        let Some(number) = number else { return };
        let counts = number > self.highest && !(sent + SLOWEST_LOOK).has_passed();
        *self = Self {
            latest: counts.then_some((number, sent)),
            highest: self.highest.max(number),
            is_unanswered: false,
        };
    }

    /// Until when the grant is certain that a message with this number announces, if that is long enough.
    pub fn bound(&self, announced: u64, grant: Duration) -> Option<Instant> {
        let (_, sent) = self.latest.filter(|(number, _)| *number == announced)?;
        Some(Lease::Finite(grant).certain_until(sent)).filter(|until| until.left() >= SHORTEST_BOUND)
    }
}

/// A claim whose reply nobody waited for.
pub(super) struct SentClaim {
    pub ticket: Token,
    /// Until when the hold is certain without the reply.
    pub bound: Instant,
    lease: Lease,
    first_try: Mutex<Option<Task<'static, Outcome<Reply>>>>,
}

impl SentClaim {
    /// `None` unless it can leave at once, on a connection that is open. It never waits.
    pub async fn send<N: Node>(
        quorum: &Quorum<N>,
        claim: &Claim,
        lease: Lease,
        ticket: Token,
        bound: Instant,
    ) -> Result<Option<Self>> {
        let call = Arc::new(Call::new(Op::on(claim, Verb::Confirm(ticket.clone(), lease)), Deadline::NONE));
        let (own, node) = (call.clone(), quorum.nodes[0].clone());
        let mut task: Task<_> = Box::pin(async move { own.run(&node, None).await });
        let (is_sent, first_try) = match poll_once(&mut task).await {
            None => (call.sent_on.is_filled(), Some(task)),
            Some(outcome) => (verdict(quorum, outcome)?, None),
        };
        Ok(is_sent.then(|| Self { ticket, bound, lease, first_try: Mutex::new(first_try) }))
    }

    /// The first caller gets the reply that is under way, and any other asks again.
    pub async fn confirm<N: Node>(
        &self,
        quorum: &Quorum<N>,
        claim: &Claim,
        deadline: Deadline,
    ) -> Result<bool> {
        let first_try = self.first_try.lock().take();
        let outcome = match first_try {
            Some(task) => timeout(deadline.time(), task).await.unwrap_or_else(|| {
                Err(Failure::new(Cause::Silent, "timed out waiting for an answer").with_unknown_outcome(true))
            }),
            None => {
                let op = Op::on(claim, Verb::Confirm(self.ticket.clone(), self.lease));
                Call::new(op, deadline).run(&quorum.nodes[0], None).await
            }
        };
        verdict(quorum, outcome)
    }
}

fn verdict<N: Node>(quorum: &Quorum<N>, outcome: Outcome<Reply>) -> Result<bool> {
    quorum.verdict(Votes(&[Vote::Cast(outcome)]))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::clock::fake;

    const GRANT: Duration = Duration::from_secs(1);

    /// `None` is a look that fails.
    fn after(numbers: &[Option<u64>]) -> Looks {
        fake::start();
        let mut looks = Looks::default();
        for number in numbers {
            looks.begin();
            looks.note_answer(*number, Instant::now());
        }
        looks
    }

    #[test]
    fn the_bound_counts_from_the_look_and_not_from_the_message() {
        let looks = after(&[Some(7)]);
        let end = Instant::after(Duration::from_millis(990));
        fake::advance_to(Instant::after(Duration::from_millis(500)));
        assert_eq!(looks.bound(7, GRANT), Some(end));
        fake::advance_to(Instant::after(Duration::from_millis(100)));
        assert_eq!(looks.bound(7, GRANT), None);
    }

    #[test]
    fn a_message_counts_only_if_it_can_follow_no_look_but_the_latest() {
        assert!(after(&[Some(7), Some(8)]).bound(8, GRANT).is_some());
        assert_eq!(after(&[Some(7), Some(8)]).bound(7, GRANT), None);
        assert_eq!(after(&[Some(7), Some(7)]).bound(7, GRANT), None);
        assert_eq!(after(&[Some(7), Some(5), Some(7)]).bound(7, GRANT), None);
        assert_eq!(after(&[Some(7), None]).bound(7, GRANT), None);
        assert_eq!(after(&[None, Some(7), Some(8)]).bound(8, GRANT), None);
    }
}
