//! One file for each key, locked with `flock`.

mod cache;
mod contender;
mod contents;
mod grant;
pub mod protocol;

pub use cache::{KeyFile, subject_of};
pub use contender::FileContender;
