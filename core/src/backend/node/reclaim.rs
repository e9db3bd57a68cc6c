//! A holder's part in the rule of `epoch`.

use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::Duration;

use super::{Call, Epoch, Node};
use crate::backend::{Expiry, Renewal};
use crate::clock::Instant;
use crate::failure::Outcome;
use crate::runtime::sleep_until;

/// A caller that did not know of the grace may have the key for a moment. Anyone who stays has entered.
const LONGEST_RIVALRY: Duration = Duration::from_millis(400);
const PAUSE_FOR_RIVAL: Duration = Duration::from_millis(10);
/// An attached hold lets this much of the grace pass first. By then whoever has taken over from it has looked.
const HEAD_START: Duration = Duration::from_millis(700);

/// The epoch in which a node is known to have had a hold.
#[derive(Default)]
pub struct HeldIn(AtomicU64);

impl HeldIn {
    pub fn new(epoch: Epoch) -> Self {
        Self(epoch.0.into())
    }

    pub fn get(&self) -> Epoch {
        Epoch(self.0.load(SeqCst))
    }

    /// [`Grant::reclaim`](crate::backend::Grant::reclaim) on one node.
    pub async fn reclaim<N: Node>(
        &self,
        node: &N,
        request: &Renewal<'_>,
        call: Call<N::Link>,
    ) -> Outcome<bool> {
        let (Renewal { claim, lease, is_wanted, is_attached, .. }, held_in) = (request, self.get());
        let mut marker = node.marker(&claim.key, true, call.clone()).await?;
        if marker.epoch == held_in && !flaw!("reclaim-in-old-epoch") {
            // The marker is read last, so that a flush in between does not look like a deletion.
            let is_held = node.verify(claim, call.clone()).await?;
            marker = node.marker(&claim.key, false, call.clone()).await?;
            if marker.epoch == held_in {
                return Ok(is_held);
            }
        }
        let mut give_up_at = None;
        loop {
            if *is_attached && !marker.is_settled() {
                sleep_until(node.marker_known_since(&claim.key, call.clone()).await? + HEAD_START).await;
            }
            if !is_wanted() {
                return Ok(false);
            }
            let give_up_at = *give_up_at.get_or_insert(Instant::after(LONGEST_RIVALRY));
            let flaws = [flaw!("reclaim-after-grace"), flaw!("reclaim-in-old-epoch")];
            let writes_anyway = flaws[usize::from(marker.epoch == held_in)];
            let is_held = match marker.is_settled() && !writes_anyway {
                true => node.extend(claim, Expiry::AtLeast(*lease), call.clone()).await?,
                false => node.restore(claim, *lease, marker, call.clone()).await?,
            };
            let tried = marker;
            if !is_held {
                // The first marker may be an old one, so only a later read can prove a loss.
                marker = node.marker(&claim.key, false, call.clone()).await?;
            }
            if is_held || (marker == tried && (marker.is_settled() || give_up_at.has_passed())) {
                self.0.store(tried.epoch.0, SeqCst);
                return Ok(is_held);
            }
            if marker == tried {
                sleep_until(Instant::after(PAUSE_FOR_RIVAL)).await;
            }
        }
    }
}
