//! The records of `once()` on a quorum. A write counts once a majority that has the hold has taken it.

use super::fan_out::{Patience, Quorum, SHORT_PATIENCE};
use super::grant::QuorumGrant;
use super::votes::{NodeSet, Vote, Votes};
use crate::backend::node::Node;
use crate::backend::{Claim, FoundRecord, NewRecord, RecordQuery, record_version};
use crate::clock::Deadline;
use crate::error::Result;
use crate::token::Token;

type Copies = Votes<Option<Vec<u8>>>;

pub(super) async fn read<N: Node>(quorum: &Quorum<N>, query: RecordQuery<'_>) -> Result<Option<FoundRecord>> {
    let patience = |copies: &Copies| match agreed(copies) {
        Some(_) if !query.is_holder => Patience::None,
        _ => Patience::for_survey(copies),
    };
    let read = quorum.ask(NodeSet::MAX, query.deadline, |_, node, call| node.read_record(query.key, call));
    let copies = read.into_votes(patience).await;
    quorum.require_majority(&copies)?;
    let latest = copies.replies().flatten().max_by_key(|copy| record_version(copy));
    Ok(match agreed(&copies) {
        // A node that missed a write may keep an older record for longer than the others keep the newer.
        Some(None) => None,
        Some(Some(copy)) if !query.is_holder || latest == Some(copy) => {
            Some(FoundRecord::settled(copy.clone()))
        }
        _ => latest.map(|copy| FoundRecord { bytes: copy.clone(), is_settled: false }),
    })
}

/// What a majority has.
fn agreed(copies: &Copies) -> Option<&Option<Vec<u8>>> {
    copies.replies().find(|one| copies.replies().filter(|other| other == one).count() >= copies.majority())
}

pub(super) async fn write<N: Node>(
    grant: &QuorumGrant<N>,
    claim: &Claim,
    record: NewRecord<'_>,
) -> Result<bool> {
    let (quorum, record) = (&grant.quorum, NewRecord { is_blank: false, ..record });
    let patience = |votes: &_| Patience::UntilTimeout.while_undecided(votes).max(SHORT_PATIENCE);
    let write = grant.ask(grant.trusted(claim.mode), Deadline::NONE, |_, node, call| {
        node.write_record(claim, record, call)
    });
    let votes = write.into_votes(patience).await;
    let lacking = votes.nodes(Vote::is_no);
    if votes.is_won() && lacking != 0 {
        // On a bare majority, one node that forgets would lose it.
        let anyone = Claim { token: Token::default(), ..claim.clone() };
        let spread =
            quorum.ask(lacking, Deadline::NONE, |_, node, call| node.write_record(&anyone, record, call));
        spread.into_votes(|_| SHORT_PATIENCE).await;
    }
    quorum.verdict(&votes)
}
