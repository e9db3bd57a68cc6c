//! Other systems, where `flock` would collide with the range locks on the same file: a lock on
//! byte 0 stands for it. Nothing wakes a waiter, so the engine backs off.

use std::ffi::CStr;
use std::fs::File;
use std::io;

use super::wake::Wake;
use crate::clock::Instant;
use crate::sys::range_lock::{self, Access, byte};

pub fn try_lock(file: &File, access: Access) -> io::Result<bool> {
    range_lock::try_lock(file, byte(0), access)
}

pub fn unlock(file: &File) -> io::Result<()> {
    range_lock::unlock(file, byte(0))
}

pub enum Watch {}

impl Watch {
    pub fn new(_locked: &CStr, _rung: &[&CStr]) -> Option<Self> {
        None
    }

    pub async fn wait(&self, _until: Instant) -> Option<Wake> {
        match *self {}
    }

    pub fn drain(&self) -> Option<Wake> {
        match *self {}
    }
}
