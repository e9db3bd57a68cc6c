//! What makes state, descriptors and threads safe across `fork` and signals.

mod descriptor;
mod exit;
pub mod local_socket;
mod mapping;
mod notifier;
mod openssl;
mod orphan;
mod process;
pub mod range_lock;
mod thread;

pub use descriptor::Private;
pub use exit::at_exit_of_this_thread;
pub use mapping::Mapping;
pub use notifier::Notifier;
pub use openssl::{OpensslBox, is_certificate_for, with_openssl};
pub use orphan::{Reclaimable, drop_orphans};
pub use process::{PerProcess, Process};
pub use thread::spawn;
