//! The simulated operating system: processes, their threads and Fibers, descriptors, and the network.

mod descriptors;
mod network;
mod process;
mod scheduler;
mod system;

pub use descriptors::Descriptors;
pub use network::{Connection, Cut, Direction, Network, Obstacle};
pub use process::{Process, Task, Thread};
pub use scheduler::{Scheduler, Sleep, after, running};
pub use system::poll;
