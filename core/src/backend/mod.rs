//! One module for each place that can keep a lock.

mod contract;
mod kind;
pub(crate) mod local;
mod memcached;
#[cfg(feature = "mysql")]
mod mysql;
#[cfg(feature = "postgres")]
mod postgres;
mod quorum;
mod redis;
#[cfg(any(feature = "mysql", feature = "postgres"))]
mod sql;
mod target;

pub use contract::*;
pub use kind::{Feature, Kind};
pub use target::Target;
