//! One table in shared memory for all keys.

mod attachment;
mod contender;
mod gate;
mod grant;
mod layout;
mod name;
mod protocol;
mod queue;
mod slots;
mod table;
#[cfg(test)]
mod tests;

pub use contender::MemoryContender;
pub use name::Name;
pub use table::{CurrentTable, is_held_in_other_table};
