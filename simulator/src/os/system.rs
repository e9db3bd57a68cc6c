//! The system calls of the shipped code.

use std::io;
use std::rc::Rc;
use std::time::Duration;

use distlock_core::sys::simulated::{Handle, Polled, System};

use super::{Connection, Process, Sleep, running};
use crate::plan::FIRST_PORT;
use crate::time::from_duration;
use crate::world::{draw, now, world};
use crate::{faults, flaws};

pub(super) struct SimulatedSystem;

fn process() -> &'static Process {
    world().scheduler.entered().process
}

fn connection(stream: Handle) -> io::Result<Rc<Connection>> {
    world().descriptors.borrow().connection(stream).ok_or_else(|| io::ErrorKind::NotConnected.into())
}

/// Sleeps until a descriptor is ready, or the process's clock has counted `longest`.
pub fn poll(polled: &mut [Polled], longest: Duration, how: Sleep) {
    let (task, descriptors) = (running(), &world().descriptors);
    let mut longest = process().clock.takes(from_duration(longest));
    if polled.iter().any(|one| descriptors.borrow().is_ready(one)) {
        longest = 0;
    } else {
        polled.iter().for_each(|one| descriptors.borrow_mut().register(one.handle, task.sleeper()));
    }
    task.sleep(longest, how);
    polled.iter_mut().for_each(|one| one.is_ready = descriptors.borrow().is_ready(one));
}

impl System for SimulatedSystem {
    fn nanos_since_boot(&self) -> u64 {
        let clock = &process().clock;
        clock.since_boot + clock.counts(now())
    }

    fn since_1970(&self) -> Duration {
        Duration::from_nanos(process().clock.wall_time(now()))
    }

    fn random(&self) -> u128 {
        draw(|random| random.u128(..))
    }

    fn spawn(&self, work: Box<dyn FnOnce()>) {
        running().thread.sibling().spawn(0, work);
    }

    fn poll(&self, descriptors: &mut [Polled], longest: Duration) {
        poll(descriptors, longest, Sleep::Blocking);
    }

    fn close(&self, handle: Handle) {
        let closed = world().descriptors.borrow_mut().close(handle);
        closed.inspect(|connection| connection.close(false));
    }

    fn connect(&self, port: u16) -> io::Result<Handle> {
        let descriptors = &mut *world().descriptors.borrow_mut();
        let handle = descriptors.open(process());
        descriptors.attach(handle, Connection::open(handle, process(), usize::from(port - FIRST_PORT)));
        Ok(handle)
    }

    fn is_connected(&self, stream: Handle) -> io::Result<bool> {
        connection(stream)?.is_established()
    }

    fn send(&self, stream: Handle, bytes: &[u8]) -> io::Result<()> {
        let connection = connection(stream)?;
        // Renewals are few, and much depends on them.
        (0..if running().thread.is_background { 12 } else { 1 }).for_each(|_| faults::offer(&connection));
        running().obey_signals();
        connection.send(bytes, running().breaks.get())
    }

    fn receive(&self, stream: Handle, most: usize) -> io::Result<Vec<u8>> {
        let connection = connection(stream)?;
        let received = connection.receive(most)?;
        faults::offer(&connection);
        running().obey_signals();
        Ok(received)
    }

    fn open_flag(&self, name: Option<&str>) -> Option<Handle> {
        let descriptors = &mut *world().descriptors.borrow_mut();
        match name {
            Some(name) => descriptors.open_named(process(), name),
            None => Some(descriptors.open(process())),
        }
    }

    fn find_flag(&self, name: &str) -> Option<Handle> {
        world().descriptors.borrow().find(process(), name)
    }

    fn raise(&self, flag: Handle) {
        world().descriptors.borrow_mut().set_readable(flag, true);
    }

    fn lower(&self, flag: Handle) -> bool {
        world().descriptors.borrow_mut().set_readable(flag, false)
    }

    fn has_flaw(&self, name: &str) -> bool {
        flaws::visit_hook(name)
    }
}
