//! The locks of distlock. Dependencies point one way: `engine`, `activity`, `backend`, `net`, `runtime`, `sys`.

#[macro_use]
mod seams;

pub mod activity;
pub mod backend;
pub mod clock;
mod directory;
pub mod duration;
pub mod engine;
pub mod error;
pub mod failure;
pub mod key;
pub mod net;
pub mod runtime;
pub mod sys;
pub mod token;
pub mod working_directory;

pub use error::{Error, Result};

/// Whether this build reaches a simulated system in place of the real one.
pub const IS_SIMULATED: bool = cfg!(feature = "simulation");

/// Property tests run the same cases every time.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
