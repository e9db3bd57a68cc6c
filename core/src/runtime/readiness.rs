//! Awaiting a descriptor that only one future uses.

use std::future::poll_fn;
use std::sync::Arc;

use super::{Descriptor, Interest, Signal, Source, watch};

struct Readiness {
    descriptor: Descriptor,
    write: bool,
    is_ready: Signal,
}

impl Source for Readiness {
    fn interest(&self) -> Option<Interest> {
        (!self.is_ready.is_filled())
            .then(|| Interest { descriptor: self.descriptor.clone(), write: self.write })
    }

    fn advance(&self) {
        self.is_ready.raise();
    }
}

/// Ends once there is input, or with `write` also room for output.
pub async fn ready(descriptor: Descriptor, write: bool) {
    let readiness = Arc::new(Readiness { descriptor, write, is_ready: Signal::default() });
    poll_fn(|context| {
        watch(readiness.clone());
        readiness.is_ready.poll_filled(context)
    })
    .await;
}
