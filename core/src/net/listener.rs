//! A flag for one waiter, which an event on a connection raises.

use std::future::poll_fn;
use std::sync::Arc;
use std::task::{Context, Poll};

use parking_lot::Mutex;

use crate::runtime::{Slot, Source, watch};

#[derive(Default)]
pub struct Listener {
    /// The topic of the latest event, or `None` for the end of the connection.
    has_heard: Slot<Option<Vec<u8>>>,
    connection: Mutex<Option<Arc<dyn Source>>>,
}

impl Listener {
    /// Forgets what it has heard, and its connection.
    pub fn reset(&self) {
        self.has_heard.take();
        let connection = self.connection.lock().take();
        drop(connection);
    }

    /// False if the waiter must poll.
    pub fn is_attached(&self) -> bool {
        self.connection.lock().is_some()
    }

    /// Whether the latest thing that it has heard is an event on `topic`.
    pub fn has_heard_of(&self, topic: &[u8]) -> bool {
        self.has_heard
            .get()
            .is_some_and(|heard| heard.map_or(flaw!("hang-up-hands-over"), |one| one == topic))
    }

    pub fn poll_heard(&self, context: &Context) -> Poll<()> {
        let heard = self.has_heard.poll_filled(context);
        if let Some(connection) = self.connection.lock().clone().filter(|_| heard.is_pending()) {
            watch(connection);
        }
        heard
    }

    pub async fn heard(&self) {
        poll_fn(|context| self.poll_heard(context)).await;
    }

    pub(super) fn attach(&self, connection: Arc<dyn Source>) {
        let previous = self.connection.lock().replace(connection);
        drop(previous);
    }

    pub(super) fn notify(&self, topic: Option<&[u8]>) {
        self.has_heard.fill(topic.map(Vec::from));
    }
}
