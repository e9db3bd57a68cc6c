//! A small executor for the futures of the backends.
//!
//! A pending future says what it awaits, with [`watch`] and [`wake_at`], anew each time that it is
//! polled. The same future can therefore run on a thread of PHP, in [`drive`], or on the background
//! thread, and can move from the first to the second. Only `interests::sleep` ever sleeps.

mod background;
mod blocking;
mod eventual;
mod foreground;
mod interests;
mod job;
mod readiness;
mod slot;
mod time;
mod wakeup;

pub use background::{finish_before_exit, set_last_task, spawn, spawn_clean_up, start_last_task};
pub use blocking::{on_helper_thread, read_files};
pub use eventual::{Eventual, Task};
pub use foreground::{Idle, await_clean_ups, block_on, drive};
pub use interests::{Descriptor, Interest, Source, wake_at, watch};
pub use job::SharedJob;
pub use readiness::ready;
pub use slot::{Signal, Slot};
pub use time::{join_all, sleep_until, timeout};
pub use wakeup::Wakeup;
