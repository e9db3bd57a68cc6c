//! Names that depend on nothing but the simulator's seed.

use uuid::{Builder, Uuid};

use super::simulated::system;

pub fn random_id() -> Uuid {
    Builder::from_random_bytes(system().random().to_le_bytes()).into_uuid()
}

pub fn host_name() -> &'static str {
    "sim"
}
