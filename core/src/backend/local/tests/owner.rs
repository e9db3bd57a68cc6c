//! Drives a backend as the engine does.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Arc;

use crate::backend::local::FILE;
use crate::backend::local::MEMORY;
use crate::backend::{Attempt, Backend, Claim, Contender, Grant, Kind, Mode, Request};
use crate::clock::{Deadline, Instant, Lease};
use crate::error::Result;
use crate::key::Key;

pub fn on_both(test: impl Fn(&dyn Fn() -> Owner)) {
    for kind in [&FILE, &MEMORY] {
        println!("on {kind:?}");
        let directory = tempfile::tempdir().unwrap();
        test(&|| Owner::new(kind, directory.path()));
    }
}

pub fn claim(key: &str, mode: Mode) -> Claim {
    Claim { key: Key::new(b"", key.as_bytes()).unwrap(), token: Default::default(), mode }
}

pub fn attempt<T>(contender: &mut dyn Contender<T>, claim: &Claim, waits: bool) -> Result<Attempt<T>> {
    let owner = crate::backend::Owner { thread: 0, fiber: 0 };
    let request = Request {
        claim,
        lease: Lease::Endless,
        deadline: Deadline::NONE,
        will_wait: waits,
        owner,
        machine: 0,
    };
    contender.attempt(&request).wait()
}

/// Has its own descriptors and its own id in the table, as another process would.
pub struct Owner(pub Arc<dyn Backend>);

impl Owner {
    pub fn new(kind: Kind, directory: &Path) -> Self {
        Self(crate::backend::Target::new(kind, [directory.as_os_str().as_bytes()]).open().unwrap())
    }

    pub fn try_take(&self, key: &str, mode: Mode) -> Result<Option<Held>> {
        let claim = claim(key, mode);
        Ok(match attempt(&mut *self.0.clone().contend(), &claim, false)? {
            Attempt::Granted(grant) => Some(Held { grant, claim }),
            _ => None,
        })
    }

    pub fn take(&self, key: &str, mode: Mode) -> Held {
        self.try_take(key, mode).unwrap().expect("the key is busy")
    }

    pub fn is_busy(&self, key: &str, mode: Mode) -> bool {
        self.try_take(key, mode).unwrap().map(Held::release).is_none()
    }

    pub fn is_locked(&self, key: &str) -> bool {
        self.0.holder(&claim(key, Mode::Exclusive).key).wait().unwrap().is_some()
    }

    /// Makes one attempt, which must be refused, and stays to wait.
    pub fn wait_for(&self, key: &str, mode: Mode) -> Waiting {
        let mut waiting = Waiting { contender: self.0.clone().contend(), claim: claim(key, mode) };
        assert!(waiting.retry().is_none());
        waiting
    }
}

pub struct Waiting {
    pub contender: Box<dyn Contender<Box<dyn Grant>>>,
    claim: Claim,
}

impl Waiting {
    pub fn retry(&mut self) -> Option<Held> {
        match attempt(&mut *self.contender, &self.claim, true).unwrap() {
            Attempt::Granted(grant) => Some(Held { grant, claim: self.claim.clone() }),
            _ => None,
        }
    }

    /// Wake-ups are delivered before the call that causes them returns, so there is no need to sleep.
    pub fn was_woken(&mut self) -> bool {
        self.contender.wait(Instant::now()).wait().unwrap()
    }
}

pub struct Held {
    pub grant: Box<dyn Grant>,
    pub claim: Claim,
}

impl Held {
    pub fn verify(&self) -> bool {
        self.grant.verify(&self.claim).wait().unwrap()
    }

    pub fn release(self) -> bool {
        self.grant.release(&self.claim, Deadline::NONE).wait().unwrap()
    }

    pub fn try_promote(&self) -> bool {
        let mut promoter = self.grant.promoter().unwrap();
        matches!(attempt(&mut *promoter, &self.claim, false).unwrap(), Attempt::Granted(()))
    }

    pub fn demote(&self) -> bool {
        self.grant.demote(&self.claim).wait().unwrap()
    }

    pub fn fence(&self) -> u64 {
        self.grant.fence(&self.claim).wait().unwrap().unwrap()
    }
}
