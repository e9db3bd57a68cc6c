//! Idle connections, which outlive requests but not a fork.

use parking_lot::Mutex;

use crate::sys::PerProcess;

const MAX_IDLE: usize = 4;

/// Last in, first out: one thread's requests follow each other on one connection.
pub struct Pool<T>(PerProcess<Mutex<Vec<T>>>);

impl<T> Pool<T> {
    pub fn take(&self) -> Option<T> {
        self.0.get().lock().pop()
    }

    pub fn put(&self, connection: T) {
        let mut idle = self.0.get().lock();
        if idle.len() == MAX_IDLE {
            idle.remove(0);
        }
        idle.push(connection);
    }

    /// Keeps everyone else out of the pool meanwhile, so `visit` must not block.
    pub fn for_each(&self, visit: impl FnMut(&mut T)) {
        self.0.get().lock().iter_mut().for_each(visit);
    }
}

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self(PerProcess::new())
    }
}
