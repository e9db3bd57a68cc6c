//! One file for each key, locked with `flock`.

mod backend;
mod cache;
mod contender;
mod contents;
mod grant;
mod protocol;

pub use backend::FILE;
