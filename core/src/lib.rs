//! The locks of distlock. Dependencies point one way: `engine` to `backend` to `net` to `sys`.

pub mod backend;
pub mod clock;
pub mod engine;
pub mod error;
pub mod key;
pub mod net;
pub mod sys;
pub mod token;

pub use error::{Error, Result};
