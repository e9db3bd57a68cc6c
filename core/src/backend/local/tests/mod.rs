//! What both backends promise, through the contract alone.

mod costs;
mod model;
pub mod owner;
mod waiting;
