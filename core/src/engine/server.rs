//! A backend with its renewal thread, shared by all locks on it and kept between requests.

use std::cell::RefCell;
use std::sync::Arc;

use super::renewal::Renewer;
use crate::backend::{Backend, Target};
use crate::error::Result;
use crate::sys::PerProcess;

/// Beyond this many, the least recently used server closes once no lock needs it.
const MAX_KEPT: usize = 64;

type Kept = (Target<Vec<u8>>, Arc<Server>);

// The most recently used comes last.
thread_local!(static KEPT: RefCell<Vec<Kept>> = const { RefCell::new(Vec::new()) });

pub struct Server {
    pub(super) backend: Arc<dyn Backend>,
    pub(super) renewer: PerProcess<Arc<Renewer>>,
}

impl Server {
    pub fn new(backend: Arc<dyn Backend>) -> Arc<Self> {
        Arc::new(Self { backend, renewer: PerProcess::new() })
    }

    /// Does no I/O.
    pub fn open(target: &Target<&[u8]>) -> Result<Arc<Self>> {
        if let Some(absolute) = target.made_absolute()? {
            return Self::open(&absolute.map(|text| text));
        }
        KEPT.with_borrow_mut(|kept| {
            match kept.iter().rposition(|(known, _)| known.map(|text| text) == *target) {
                Some(index) => kept[index..].rotate_left(1),
                None => {
                    kept.push((target.map(<[u8]>::to_vec), Self::new(target.open()?)));
                    kept.drain(..kept.len().saturating_sub(MAX_KEPT));
                }
            }
            Ok(kept[kept.len() - 1].1.clone())
        })
    }

    pub(super) fn is_same(&self, other: &Self) -> bool {
        self.backend.kind() == other.backend.kind() && self.backend.address() == other.backend.address()
    }
}
