//! `CacheLock`: locks between the processes of one machine, in a directory that they share.

pub(crate) mod directory;
mod fence;
mod files;
mod memory;
#[cfg_attr(target_os = "linux", path = "platform/linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "platform/portable.rs")]
mod platform;
mod priority;
mod queue;
mod retry;
mod shared_file;
mod sweep;
#[cfg(test)]
mod tests;
mod verdict;
mod wake;
mod watcher;

pub use files::FILE;
pub use memory::MEMORY;
