//! What makes state, descriptors and threads safe across `fork` and signals.
//!
//! The network backends reach the operating system only through the modules that have a twin in `simulated`.

#[cfg_attr(feature = "simulation", path = "simulated/descriptor.rs")]
mod descriptor;
mod exit;
pub mod fatal_signal;
mod fork_gate;
#[cfg_attr(feature = "simulation", path = "simulated/identity.rs")]
mod identity;
mod inheritance;
#[cfg_attr(feature = "simulation", path = "simulated/local_socket.rs")]
pub mod local_socket;
mod mapping;
#[cfg_attr(feature = "simulation", path = "simulated/notifier.rs")]
mod notifier;
mod openssl;
mod orphan;
#[cfg_attr(feature = "simulation", path = "simulated/poll.rs")]
mod poll;
#[cfg_attr(feature = "simulation", path = "simulated/process.rs")]
mod process;
pub mod range_lock;
#[cfg(feature = "simulation")]
pub mod simulated;
#[cfg_attr(feature = "simulation", path = "simulated/stream.rs")]
pub mod stream;
#[cfg_attr(feature = "simulation", path = "simulated/thread.rs")]
mod thread;
#[cfg_attr(feature = "simulation", path = "simulated/time.rs")]
pub mod time;

pub use descriptor::Private;
pub use exit::at_exit_of_this_thread;
pub use fork_gate::{allowing_fork, without_fork};
pub use identity::{host_name, random_id};
pub use inheritance::Inheritance;
pub use mapping::Mapping;
pub use notifier::Notifier;
pub use openssl::{OpensslBox, is_certificate_for, with_openssl};
pub use orphan::{Kept, Reclaimable, drop_orphans};
pub use poll::PollSet;
pub use process::{PerProcess, Process};
pub use thread::spawn;
