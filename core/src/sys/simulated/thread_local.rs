//! Thread-locals for simulated threads, which all run on one real thread.

use std::cell::{Cell, RefCell};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread::AccessError;

use super::Thread;

/// As `std::thread::LocalKey`.
pub struct LocalKey<T> {
    /// Its place among each thread's values.
    index: LazyLock<usize>,
    first_value: fn() -> T,
}

impl<T: 'static> LocalKey<T> {
    pub const fn new(first_value: fn() -> T) -> Self {
        static KEYS: AtomicUsize = AtomicUsize::new(0);
        Self { index: LazyLock::new(|| KEYS.fetch_add(1, Relaxed)), first_value }
    }

    pub fn with<R>(&self, visit: impl FnOnce(&T) -> R) -> R {
        let (locals, index) = (&Thread::current().locals, *self.index);
        let known = locals.borrow().get(index).copied().flatten();
        let value = known.unwrap_or_else(|| {
            let value = Box::leak(Box::new((self.first_value)()));
            let mut locals = locals.borrow_mut();
            let length = locals.len().max(index + 1);
            locals.resize(length, None);
            *locals[index].insert(value)
        });
        visit(value.downcast_ref().expect("each key has an index of its own"))
    }

    pub fn try_with<R>(&self, visit: impl FnOnce(&T) -> R) -> Result<R, AccessError> {
        Ok(self.with(visit))
    }
}

impl<T: 'static> LocalKey<Cell<T>> {
    pub fn get(&self) -> T
    where
        T: Copy,
    {
        self.with(Cell::get)
    }

    pub fn set(&self, value: T) {
        self.replace(value);
    }

    pub fn replace(&self, value: T) -> T {
        self.with(|cell| cell.replace(value))
    }

    pub fn take(&self) -> T
    where
        T: Default,
    {
        self.with(Cell::take)
    }
}

impl<T: 'static> LocalKey<RefCell<T>> {
    pub fn with_borrow<R>(&self, visit: impl FnOnce(&T) -> R) -> R {
        self.with(|cell| visit(&cell.borrow()))
    }

    pub fn with_borrow_mut<R>(&self, visit: impl FnOnce(&mut T) -> R) -> R {
        self.with(|cell| visit(&mut cell.borrow_mut()))
    }

    pub fn set(&self, value: T) {
        self.replace(value);
    }

    pub fn replace(&self, value: T) -> T {
        self.with(|cell| cell.replace(value))
    }

    pub fn take(&self) -> T
    where
        T: Default,
    {
        self.with(RefCell::take)
    }
}
