//! Leased locks on a majority of independent servers, each of which is a [`Node`](super::node::Node).
//!
//! `fan_out` asks all nodes at once and `votes` counts their replies. `contender`, `grant` and `backend`
//! decide what those mean. RedLock adds Redis's queue, readers and fences with the same parts.

mod backend;
mod contender;
mod fan_out;
mod grant;
mod records;
mod resume;
mod votes;

pub use backend::QuorumBackend;
pub use contender::{Round, Rounds};
pub use fan_out::{LONG_PATIENCE, Patience, Quorum};
pub use grant::{QuorumGrant, Weakening};
pub use resume::resume;
pub use votes::{NodeSet, Vote, majority};
