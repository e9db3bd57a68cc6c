//! A backend with its renewals, shared by all locks on it and kept between requests.

use std::cell::RefCell;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;

use super::hold::Hold;
use super::lookout::Lookout;
use super::renewal::Renewer;
use super::watch::Alarms;
use super::{cut, exit};
use crate::backend::{Backend, Kind, Lifetime, Target};
use crate::error::Result;
use crate::sys::PerProcess;
use crate::{activity, working_directory};

/// Beyond this many, the least recently used server closes once no lock needs it.
const MAX_KEPT: usize = 64;

/// The most recently used comes last.
#[derive(Default)]
struct Kept(Vec<(Target<Vec<u8>>, Arc<Server>)>);

/// Those with connections, which all threads share.
static OF_PROCESS: PerProcess<Mutex<Kept>> = PerProcess::new();

// Those and the local ones, whose descriptors end with their thread.
thread_local!(static OF_THREAD: RefCell<Kept> = const { RefCell::new(Kept(Vec::new())) });

pub struct Server {
    pub(super) backend: Arc<dyn Backend>,
    pub(super) renewer: PerProcess<Arc<Renewer>>,
    pub(super) lookout: PerProcess<Arc<Lookout>>,
    pub(super) alarms: PerProcess<Arc<Alarms>>,
    /// Stands for it in the activity table.
    pub(super) id: u64,
    /// Where the relative paths in its URL start, if there are any.
    working_directory: Option<PathBuf>,
}

impl Server {
    pub fn new(backend: Arc<dyn Backend>) -> Arc<Self> {
        Self::within(backend, None)
    }

    fn within(backend: Arc<dyn Backend>, working_directory: Option<PathBuf>) -> Arc<Self> {
        let id = activity::server_id(backend.kind(), backend.address());
        Arc::new(Self {
            backend,
            renewer: PerProcess::new(),
            lookout: PerProcess::new(),
            alarms: PerProcess::new(),
            id,
            working_directory,
        })
    }

    fn of(target: &Target<&[u8]>) -> Result<Arc<Self>> {
        let (backend, working_directory) = working_directory::used_by(|| target.open());
        Ok(Self::within(backend?, working_directory))
    }

    /// Whether its URL names the same files now as when it was opened.
    fn fits_working_directory(&self) -> bool {
        let is_current = |then: &PathBuf| working_directory::current().is_ok_and(|now| now == *then);
        self.working_directory.as_ref().is_none_or(is_current)
    }

    /// Does no I/O.
    pub fn open(target: &Target<&[u8]>) -> Result<Arc<Self>> {
        OF_THREAD.with_borrow_mut(|own| {
            own.find_or_add(target, || {
                let server = Self::of(target)?;
                match server.backend.lifetime() {
                    Lifetime::Process => Ok(server),
                    _ => OF_PROCESS.get().lock().find_or_add(target, || Ok(server)),
                }
            })
        })
    }

    /// Returns the hold's slot with the renewer.
    pub(super) fn renew(&self, hold: &Arc<Hold>) -> Result<usize> {
        let renewer = self.renewer.get();
        let slot = renewer.add(hold, &self.backend, || exit::watch(renewer, &self.backend))?;
        if matches!(self.backend.lifetime(), Lifetime::Lease { .. }) {
            cut::expect_signal();
        }
        Ok(slot)
    }

    pub fn kind(&self) -> Kind {
        self.backend.kind()
    }

    pub(super) fn is_same(&self, other: &Self) -> bool {
        self.backend.kind() == other.backend.kind() && self.backend.address() == other.backend.address()
    }
}

impl Kept {
    fn find_or_add(
        &mut self,
        target: &Target<&[u8]>,
        open: impl FnOnce() -> Result<Arc<Server>>,
    ) -> Result<Arc<Server>> {
        let Self(kept) = self;
        let fits = |(known, server): &(Target<Vec<u8>>, Arc<Server>)| {
            known.is_same(target) && server.fits_working_directory()
        };
        match kept.iter().rposition(fits) {
            Some(index) => kept[index..].rotate_left(1),
            None => {
                kept.push((target.map(<[u8]>::to_vec), open()?));
                kept.drain(..kept.len().saturating_sub(MAX_KEPT));
            }
        }
        Ok(kept[kept.len() - 1].1.clone())
    }
}

/// Call it when the process is about to end.
pub fn shut_down() {
    crate::runtime::await_clean_ups();
    crate::net::idle::close_all();
}
