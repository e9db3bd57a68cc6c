//! What the waiters and holders of one server share within a process.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::backend::Contention;
use crate::key::Key;
use crate::sys::local_socket;

pub struct Queues {
    server: u64,
    /// That of the latest attempt, since a release is not told.
    machine: AtomicU64,
    pub contention: Contention,
}

impl Queues {
    pub fn new(server: &str) -> Self {
        Self { server: xxh3_64(server.as_bytes()), machine: 0.into(), contention: Default::default() }
    }

    pub fn set_machine(&self, machine: u64) {
        self.machine.store(machine, Relaxed);
    }

    /// Where the first waiter listens for the releases on its machine.
    pub fn socket_name(&self, key: &Key) -> String {
        format!("distlock-1.{:016x}", self.hash(key) ^ self.machine.load(Relaxed))
    }

    pub fn wake_first(&self, key: &Key) {
        if local_socket::notify(&self.socket_name(key)) {
            self.contention.remember(key, true);
        }
    }

    fn hash(&self, key: &Key) -> u64 {
        xxh3_64_with_seed(key.name(), self.server)
    }
}
