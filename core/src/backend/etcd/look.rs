//! Finding out cheaply whether many holds are still there.

use std::sync::atomic::Ordering::Relaxed;

use super::client::Client;
use super::errors::NO_SPACE;
use super::grant::HeldEntry;
use super::messages::{self, Keys, Range, Transaction};
use super::queue::QueueEntry;
use crate::clock::Deadline;
use crate::failure::Outcome;

/// By default, etcd refuses a transaction of over 128 operations.
const PER_TRANSACTION: usize = 100;

/// One answer for each hold, in order. While nothing in the cluster changes, it takes one request.
pub(super) async fn look(client: &Client, holds: &[&HeldEntry], deadline: Deadline) -> Outcome<Vec<bool>> {
    let Some(first) = holds.first() else { return Ok(Vec::new()) };
    let read = client.ask(messages::range(Range::All(Keys::only(&first.entry().name))), deadline).await?;
    let mut answers = vec![true; holds.len()];
    answers[0] = first.learn(read.body.kvs.first().and_then(QueueEntry::parse)).is_some();
    let is_in_doubt = |index: &usize| holds[*index].intact_at.load(Relaxed) != read.header.revision;
    for chunk in Vec::from_iter((1..holds.len()).filter(is_in_doubt)).chunks(PER_TRANSACTION) {
        let some: Vec<_> = chunk.iter().map(|index| holds[*index]).collect();
        for (index, is_intact) in chunk.iter().zip(compare(client, &some, deadline).await?.0) {
            answers[*index] = is_intact;
        }
    }
    Ok(answers)
}

/// Also gives the term in which it read, or 0. The entries are read only if one of them has changed.
pub(super) async fn compare(
    client: &Client,
    holds: &[&HeldEntry],
    deadline: Deadline,
) -> Outcome<(Vec<bool>, i64)> {
    let entries: Vec<_> = holds.iter().map(|held| held.entry()).collect();
    let (conditions, otherwise) = entries.iter().map(|entry| (entry.is_unchanged(), entry.read())).unzip();
    let call = messages::transaction(Transaction { conditions, then: Vec::new(), otherwise });
    let (mut answers, mut term) = (Vec::new(), 0);
    match client.ask(call, deadline).await {
        Ok(reply) => {
            term = reply.header.raft_term;
            for (index, held) in holds.iter().enumerate() {
                let read = || reply.body.read_at(index).and_then(QueueEntry::parse);
                let is_intact = reply.body.succeeded || held.learn(read()).is_some();
                held.intact_at.store(if is_intact { reply.header.revision } else { 0 }, Relaxed);
                answers.push(is_intact);
            }
        }
        // Before 3.4.23 and 3.5.7, a full etcd refuses every transaction.
        Err(failure) if failure.has_code(NO_SPACE) => {
            for held in holds {
                answers.push(held.read(deadline).await?.is_some());
            }
        }
        Err(failure) => return Err(failure),
    }
    Ok((answers, term))
}
