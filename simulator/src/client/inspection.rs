//! The calls that only look. None may disturb a hold or a waiter.

use distlock_core::engine::Scan;

use super::Client;
use crate::plan::{PREFIX, Protocol};
use crate::world::{within, world};

impl Client {
    pub(super) fn inspect(&self) {
        let object = self.any_object();
        let list = || {
            let page = Scan::new(self.server.clone(), PREFIX.as_bytes(), b"*", true)?.next_page()?;
            Ok(page.is_some_and(|holders| !holders.is_empty()))
        };
        let _ = match within(0..=2) {
            0 if world().plan.protocol == Protocol::Redis => self.call(&object, "list", list),
            1 => self.call(&object, "holder", || Ok(object.lock.holder(self)?.is_some())),
            _ => self.call(&object, "isLocked", || object.lock.is_locked()),
        };
    }
}
