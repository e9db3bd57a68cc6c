//! What both backends promise, through the contract alone.

mod model;
pub mod owner;
mod waiting;
