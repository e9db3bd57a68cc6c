//! The note of a hold, on every node that has the hold.

use super::fan_out::Stragglers;
use super::nodes::Quorum;
use super::votes::Votes;
use super::{Node, Op, Verb};
use crate::backend::{Claim, Note};
use crate::clock::Deadline;
use crate::error::Result;

impl<N: Node> Quorum<N> {
    pub async fn write_note(&self, claim: &Claim, note: Note<'_>) -> Result<()> {
        let verb = Verb::WriteNote(note.held, note.text.into());
        let write = |_| (note.is_wanted)().then(|| Op::on(claim, verb.clone()));
        self.require_majority(Votes(&self.ask(Deadline::NONE, write, Stragglers::for_survey).await))
    }

    /// A note that stays is never shown, and expires.
    pub async fn remove_note(&self, op: Op) {
        if N::KEEPS_NOTES {
            self.ask(Deadline::NONE, |_| Some(op.clone()), Stragglers::for_survey).await;
        }
    }
}
