//! The steps that take more than one operation, for a backend on one server.

use std::sync::Arc;

use super::{Call, Node, Sighting};
use crate::backend::{Claim, Expiry, Grant, Renewal, Request, Resumed};
use crate::clock::{ANSWER_GRACE, Deadline, Lease};
use crate::error::Result;
use crate::failure::{Cause, Outcome};
use crate::key::Key;
use crate::token::Token;

/// Takes back an attempt whose outcome stays unknown, before the next attempt or when it is dropped.
///
/// A chosen token is never taken back, since it may be another hold's.
pub struct Undo<N: Node> {
    node: Arc<N>,
    in_doubt: Option<(Claim, Call<N::Link>)>,
}

impl<N: Node> Undo<N> {
    pub fn new(node: Arc<N>) -> Self {
        Self { node, in_doubt: None }
    }

    /// Returns the call to make the attempt with.
    pub async fn begin(&mut self, request: &Request<'_>) -> Result<Call<N::Link>> {
        if let Some(earlier) = self.take_back() {
            // Awaited too, or the earlier attempt could look like another holder.
            self.node.answer(self.node.release(&earlier, Call::new(request.deadline))).await?;
        }
        let call = Call::traced(request.deadline);
        self.in_doubt = (!request.claim.token.is_chosen()).then(|| (request.claim.clone(), call.clone()));
        Ok(call)
    }

    pub fn end<T>(&mut self, outcome: Outcome<T>) -> Result<T> {
        self.in_doubt.take_if(|_| !outcome.as_ref().is_err_and(|failure| failure.may_have_run));
        outcome.map_err(|failure| self.node.error(failure))
    }

    fn take_back(&mut self) -> Option<Claim> {
        let (claim, call) = self.in_doubt.take()?;
        self.node.take_back(&claim, Some(call.sent_on()?));
        Some(claim)
    }
}

impl<N: Node> Drop for Undo<N> {
    fn drop(&mut self) {
        self.take_back();
    }
}

/// [`Backend::look`](crate::backend::Backend::look).
pub async fn look<N: Node>(node: &N, batch: &[Renewal<'_>], deadline: Deadline) -> Vec<Result<bool>> {
    let sightings = node.look(batch, Call::new(deadline)).await;
    let is_intact = |(sighting, one): (Outcome<Sighting>, &Renewal)| match sighting {
        Ok(Sighting { is_held, epoch }) => Ok(is_held && one.grant.epoch(0) == Some(epoch.0)),
        Err(failure) => Err(node.error(failure)),
    };
    let sightings = sightings.unwrap_or_else(|failure| vec![Err(failure); batch.len()]);
    sightings.into_iter().zip(batch).map(is_intact).collect()
}

/// Swaps the token first and the lease second, so that a caller that fails leaves the hold as it was detached.
pub async fn resume<N: Node>(
    node: &N,
    grant: Box<dyn Grant>,
    key: &Key,
    token: &Token,
    successor: Option<(&Token, Lease)>,
) -> Result<Option<Resumed>> {
    let Some((ours, lease)) = successor else {
        let found = node.answer(node.find(key, token, None, Call::default())).await?;
        return Ok(found.map(|(mode, lease)| Resumed { grant, mode, lease }));
    };
    let failure = match node.find(key, token, Some(ours), Call::default()).await {
        Ok(None) => return Ok(None),
        Ok(Some((mode, _))) => {
            let claim = Claim { key: key.clone(), token: ours.clone(), mode };
            match node.extend(&claim, Expiry::Exactly(lease), Call::default()).await {
                Ok(is_held) => return Ok(is_held.then_some(Resumed { grant, mode, lease })),
                // The engine must not try again: it would call a hold that was not put back gone.
                Err(failure) => failure.with_cause(Cause::Other),
            }
        }
        Err(failure) if failure.may_have_run && !ours.is_chosen() => failure,
        Err(failure) => return Err(node.error(failure)),
    };
    let _ = node.find(key, ours, Some(token), Call::new(Deadline::after(ANSWER_GRACE))).await;
    Err(node.error(failure))
}
