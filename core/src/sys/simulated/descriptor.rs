//! Simulated descriptors. Real ones are refused, since the simulator has no files.

use std::io;
use std::marker::PhantomData;
use std::os::fd::AsFd;

use super::simulated::{Handle, system};

#[derive(Debug)]
pub struct Private<T: AsFd> {
    pub(super) handle: Handle,
    real: PhantomData<T>,
}

impl<T: AsFd> Private<T> {
    pub(super) fn simulated(handle: Handle) -> Self {
        Self { handle, real: PhantomData }
    }

    pub fn new(_real: T) -> io::Result<Self> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn get(&self) -> io::Result<&T> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

impl<T: AsFd> Drop for Private<T> {
    fn drop(&mut self) {
        system().close(self.handle);
    }
}
