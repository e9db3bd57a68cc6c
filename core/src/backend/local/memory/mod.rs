//! One table in shared memory for all keys.

mod attachment;
mod backend;
mod contender;
mod current;
mod grant;
mod layout;
mod name;
mod protocol;
mod slots;
#[cfg(test)]
mod steps;
#[cfg(test)]
mod tests;
mod waiter;

pub use backend::MEMORY;
