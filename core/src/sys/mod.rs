//! What makes state, descriptors and threads safe across `fork` and signals.

mod descriptor;
mod mapping;
mod process;
pub mod range_lock;
mod thread;

pub use descriptor::Private;
pub use mapping::Mapping;
pub use process::{PerProcess, Process};
pub use thread::spawn;
