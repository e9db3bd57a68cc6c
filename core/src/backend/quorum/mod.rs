//! Leased locks on a majority of independent servers. A single server is a quorum of one.
//!
//! A [`Node`] only translates an [`Op`] to its wire protocol. The rest is here:
//! `connection` and `session` carry operations to one node, `panel` asks all nodes at once,
//! and `backend`, `contender` and `grant` decide what their answers mean.

mod backend;
mod connection;
mod contender;
mod grant;
mod line;
mod node;
mod panel;
mod promoter;
mod renewal;
mod resume;
mod session;
mod votes;

pub use backend::Quorum;
pub use connection::Connection;
pub use node::{Hearing, Listener, Node, Op, Place, Reply, Step, Verb};

#[cfg(test)]
pub use node::assert_parses_in_any_pieces;
