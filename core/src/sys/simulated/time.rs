//! The clocks of a simulated process.

use std::time::Duration;

use super::simulated::system;

pub fn nanos_since_boot() -> u64 {
    system().nanos_since_boot()
}

pub fn since_1970() -> Duration {
    system().since_1970()
}
