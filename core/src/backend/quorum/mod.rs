//! Leased locks on a majority of independent servers. A single server is a quorum of one.
//!
//! A [`Node`] only translates an [`Op`] to its wire protocol. `fan_out` sends one to all nodes at
//! once, and `contender`, `grant` and `backend` decide what their votes mean.

mod backend;
mod contender;
mod doubts;
mod fan_out;
mod grant;
mod listing;
mod node;
mod nodes;
mod notes;
mod op;
mod promoter;
mod resume;
mod ticket;
mod votes;

pub use backend::open;
pub use node::{Call, Candidate, Candidates, Node};
pub use op::{Op, QueueEntry, Reply, Verb};
