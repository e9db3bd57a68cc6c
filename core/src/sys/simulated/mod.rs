//! What the simulator provides in place of an operating system.
//!
//! A file here with the name of one in `sys` stands in for that one, and only passes its calls on.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::io;
use std::time::Duration;

mod coroutine;
mod thread_local;

pub use coroutine::Coroutine;
pub use thread_local::LocalKey;

/// A simulated descriptor.
pub type Handle = usize;

pub struct Polled {
    pub handle: Handle,
    pub write: bool,
    pub is_ready: bool,
}

/// Every call is on behalf of the [`Thread`] that was entered last.
pub trait System {
    fn nanos_since_boot(&self) -> u64;
    fn since_1970(&self) -> Duration;
    fn random(&self) -> u128;
    fn spawn(&self, work: Box<dyn FnOnce()>);
    /// The only call during which other threads of the process run.
    fn poll(&self, descriptors: &mut [Polled], longest: Duration);
    fn close(&self, handle: Handle);

    fn connect(&self, port: u16) -> io::Result<Handle>;
    fn is_connected(&self, stream: Handle) -> io::Result<bool>;
    fn send(&self, stream: Handle, bytes: &[u8]) -> io::Result<()>;
    /// Empty once the server has closed the connection.
    fn receive(&self, stream: Handle, most: usize) -> io::Result<Vec<u8>>;

    /// A descriptor that is readable from `raise` to `lower`. `None` if another on the machine has the name.
    fn open_flag(&self, name: Option<&str>) -> Option<Handle>;
    fn find_flag(&self, name: &str) -> Option<Handle>;
    fn raise(&self, flag: Handle);
    /// True if it was raised.
    fn lower(&self, flag: Handle) -> bool;

    /// Whether this run has the flaw that a `flaw!` names.
    fn has_flaw(&self, name: &str) -> bool;
}

/// One thread of one simulated process.
pub struct Thread {
    system: &'static dyn System,
    pub(super) process: super::Process,
    locals: RefCell<Vec<Option<&'static dyn Any>>>,
}

std::thread_local!(static CURRENT: Cell<Option<&'static Thread>> = const { Cell::new(None) });

impl Thread {
    /// The first thread of a new process. Like all that it owns, it is never freed, as a killed process runs
    /// no destructor.
    pub fn of_new_process(system: &'static dyn System, id: u32) -> &'static Self {
        Box::leak(Box::new(Self { system, process: super::Process::new(id), locals: RefCell::default() }))
    }

    pub fn sibling(&self) -> &'static Self {
        Box::leak(Box::new(Self { locals: RefCell::default(), ..*self }))
    }

    /// The code that runs from now on runs as this thread.
    pub fn enter(&'static self) {
        CURRENT.set(Some(self));
    }

    pub(super) fn current() -> &'static Self {
        CURRENT.get().expect("a build for the simulator runs only on a simulated thread")
    }
}

pub(crate) fn system() -> &'static dyn System {
    Thread::current().system
}
