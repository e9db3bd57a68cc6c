//! A process that exits without ending its request, as each worker of a Swoole server does.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::hold::Hold;
use super::release::give_back;
use super::renewal::Renewer;
use crate::backend::{Backend, Lifetime};
use crate::runtime::{finish_before_exit, join_all};
use crate::sys::{PerProcess, at_exit_of_this_thread};

type Watched = (Weak<Renewer>, Weak<dyn Backend>);

static WATCHED: PerProcess<Mutex<Vec<Watched>>> = PerProcess::new();
static IS_ENABLED: AtomicBool = AtomicBool::new(false);

/// Has the leases that are being renewed released then. Only for a program that uses locks on one
/// thread: another would still be at work under them.
pub fn release_at_exit() {
    IS_ENABLED.store(true, Relaxed);
}

/// Call it once a connection is open. Exit handlers run last to first, and this one may need OpenSSL.
pub(super) fn watch(renewer: &Arc<Renewer>, backend: &Arc<dyn Backend>) {
    if matches!(backend.lifetime(), Lifetime::Lease { .. }) {
        if IS_ENABLED.load(Relaxed) {
            at_exit_of_this_thread(release_renewed);
        }
        let mut watched = WATCHED.get().lock();
        watched.retain(|(known, _)| known.strong_count() > 0 && known.as_ptr() != Arc::as_ptr(renewer));
        watched.push((Arc::downgrade(renewer), Arc::downgrade(backend)));
    }
}

/// The servers on which this process renews leases.
pub(super) fn watched() -> Vec<(Arc<Renewer>, Arc<dyn Backend>)> {
    let watched = WATCHED.get().lock().clone();
    watched.iter().filter_map(|(renewer, backend)| renewer.upgrade().zip(backend.upgrade())).collect()
}

fn release_renewed() {
    let mut releases = Vec::new();
    for (renewer, backend) in watched() {
        let certain = renewer.holds().into_iter().filter(|hold| hold.end());
        releases.extend(certain.map(|hold| release(backend.clone(), hold)));
    }
    if !releases.is_empty() {
        finish_before_exit(async { drop(join_all(releases).await) });
    }
}

async fn release(backend: Arc<dyn Backend>, hold: Arc<Hold>) {
    let _ = give_back(&backend, &hold, &hold.claim()).await;
}
