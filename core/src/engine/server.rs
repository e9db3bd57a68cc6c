//! A backend with its renewal thread, shared by all locks on it and kept between requests.

use std::cell::RefCell;
use std::path::PathBuf;
use std::sync::Arc;

use super::renewal::Renewer;
use crate::backend::{Backend, Target};
use crate::error::Result;
use crate::sys::PerProcess;
use crate::working_directory;

/// Beyond this many, the least recently used server closes once no lock needs it.
const MAX_KEPT: usize = 64;

type Kept = (Target<Vec<u8>>, Arc<Server>);

// The most recently used comes last.
thread_local!(static KEPT: RefCell<Vec<Kept>> = const { RefCell::new(Vec::new()) });

pub struct Server {
    pub(super) backend: Arc<dyn Backend>,
    pub(super) renewer: PerProcess<Arc<Renewer>>,
    /// Where the relative paths in its URL start, if there are any.
    working_directory: Option<PathBuf>,
}

impl Server {
    pub fn new(backend: Arc<dyn Backend>) -> Arc<Self> {
        Arc::new(Self { backend, renewer: PerProcess::new(), working_directory: None })
    }

    fn of(target: &Target<&[u8]>) -> Result<Arc<Self>> {
        let (backend, working_directory) = working_directory::used_by(|| target.open());
        Ok(Arc::new(Self { backend: backend?, renewer: PerProcess::new(), working_directory }))
    }

    /// Whether its URL names the same files now as when it was opened.
    fn fits_working_directory(&self) -> bool {
        let is_current = |then: &PathBuf| working_directory::current().is_ok_and(|now| now == *then);
        self.working_directory.as_ref().is_none_or(is_current)
    }

    /// Does no I/O.
    pub fn open(target: &Target<&[u8]>) -> Result<Arc<Self>> {
        if let Some(absolute) = target.made_absolute()? {
            return Self::open(&absolute.map(|text| text));
        }
        KEPT.with_borrow_mut(|kept| {
            match kept.iter().rposition(|(known, server)| {
                known.map(|text| text) == *target && server.fits_working_directory()
            }) {
                Some(index) => kept[index..].rotate_left(1),
                None => {
                    kept.push((target.map(<[u8]>::to_vec), Self::of(target)?));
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
