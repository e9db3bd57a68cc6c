//! What the waiters and holders of one server share within a process.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::key::Key;
use crate::sys::local_socket;

const REMEMBERED_KEYS: usize = 32;

pub struct Queues {
    server: u64,
    /// That of the latest attempt, since a release is not told.
    machine: AtomicU64,
    /// The hashes of keys that others were last seen to wait for.
    contended: [AtomicU64; REMEMBERED_KEYS],
}

impl Queues {
    pub fn new(server: &str) -> Self {
        Self { server: xxh3_64(server.as_bytes()), machine: 0.into(), contended: Default::default() }
    }

    pub fn set_machine(&self, machine: u64) {
        self.machine.store(machine, Relaxed);
    }

    /// If so, a caller joins the queue before its first attempt, rather than take the key straight back.
    pub fn is_contended(&self, key: &Key) -> bool {
        let hash = self.hash(key);
        self.contended[hash as usize % REMEMBERED_KEYS].load(Relaxed) == hash
    }

    pub fn set_contended(&self, key: &Key, is_contended: bool) {
        let hash = self.hash(key);
        self.contended[hash as usize % REMEMBERED_KEYS].store(if is_contended { hash } else { 0 }, Relaxed);
    }

    /// Where the first waiter listens for the releases on its machine.
    pub fn socket_name(&self, key: &Key) -> String {
        format!("distlock-1.{:016x}", self.hash(key) ^ self.machine.load(Relaxed))
    }

    pub fn wake_first(&self, key: &Key) {
        if local_socket::notify(&self.socket_name(key)) {
            self.set_contended(key, true);
        }
    }

    fn hash(&self, key: &Key) -> u64 {
        xxh3_64_with_seed(key.name(), self.server)
    }
}
