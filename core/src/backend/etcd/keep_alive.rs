//! Renewing holds without a write.
//!
//! A deposed leader may confirm a keep-alive, and one that was paused may revoke a lease whose keep-alives it
//! missed. So a keep-alive counts only if one leader has led from before the lease's grant until after it: the
//! grant, the keep-alive and a linearizable read that follows must all be of the same term.

use super::client::Client;
use super::grant::HeldEntry;
use super::look::compare;
use super::messages;
use crate::clock::{Deadline, Lease};
use crate::failure::Outcome;
use crate::runtime::join_all;

/// For each hold, in order: whether it now lasts for that lease. The others must move to a new one.
pub(super) async fn keep_alive(
    client: &Client,
    holds: &[(&HeldEntry, Lease)],
    deadline: Deadline,
) -> Outcome<Vec<bool>> {
    let term = client.term();
    let extend = async |held: &HeldEntry, wanted: Lease| {
        let Some(lease) = held.lease_granted_in(term).filter(|lease| lease.is_as_long_as(wanted)) else {
            return Ok(None);
        };
        let reply = client.ask(messages::keep_lease_alive(lease.id), deadline).await?.result;
        Ok((reply.header.raft_term == term && reply.body.left > 0).then_some(lease.id))
    };
    let extended: Vec<_> = holds.iter().map(|(held, wanted)| extend(held, *wanted)).collect();
    let leases = join_all(extended).await.into_iter().collect::<Outcome<Vec<_>>>()?;
    let entries: Vec<_> = holds.iter().map(|(held, _)| *held).collect();
    if leases.iter().all(Option::is_none) {
        return Ok(vec![false; holds.len()]);
    }
    let (are_intact, read_term) = compare(client, &entries, deadline).await?;
    let is_renewed = |index: usize| {
        read_term == term && are_intact[index] && leases[index] == Some(entries[index].entry().lease)
    };
    Ok((0..holds.len()).map(is_renewed).collect())
}
