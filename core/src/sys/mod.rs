//! What makes state, descriptors and threads safe across `fork` and signals.

mod descriptor;
mod mapping;
mod openssl;
mod process;
pub mod range_lock;
mod thread;

pub use descriptor::Private;
pub use mapping::Mapping;
pub use openssl::{OpensslBox, is_certificate_for, with_openssl};
pub use process::{PerProcess, Process};
pub use thread::spawn;
