//! TCP between processes and servers: each direction keeps its order, however it is held up.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::io::{self, ErrorKind};
use std::rc::Rc;

use distlock_core::sys::simulated::Handle;

use super::{Process, after};
use crate::time::Time;
use crate::world::{digest, now, one_in, within, world};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    ToServer,
    ToClient,
}

/// Holds up the packets that match. `None` matches any.
#[derive(Clone, Copy)]
pub struct Obstacle {
    pub connection: Option<Handle>,
    pub process: Option<u32>,
    pub node: Option<usize>,
    pub direction: Option<Direction>,
    pub until: Time,
    /// The most that it adds to a packet's time. Without one, nothing passes.
    pub delay: Option<Time>,
}

#[derive(Default)]
pub struct Network {
    obstacles: Vec<Obstacle>,
}

#[derive(Debug, Clone, Copy)]
pub enum Cut {
    /// Both ends learn of it, and what is on its way is lost.
    Reset,
    /// The client learns of it only when it sends.
    Unnoticed,
    /// The client's end is reset, but what it has sent still arrives.
    ClientSide,
    /// The server sends no more, but still reads.
    HalfClose,
}

enum Packet {
    Open,
    /// With the key whose `forceUnlock()` sent it.
    Data(Vec<u8>, Option<usize>),
    Close,
    Reset,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum ClientEnd {
    Connecting,
    Open,
    ClosedByServer,
    Failed(ErrorKind),
    Closed,
}

pub struct Connection {
    pub handle: Handle,
    pub process: &'static Process,
    pub node: usize,
    client_end: Cell<ClientEnd>,
    unread: RefCell<Vec<u8>>,
    /// For each direction.
    in_flight: [RefCell<VecDeque<Packet>>; 2],
}

impl Network {
    pub fn add(&mut self, obstacle: Obstacle) {
        self.obstacles.retain(|earlier| earlier.until > now());
        self.obstacles.push(obstacle);
    }

    fn in_the_way(&self, of: &Connection, direction: Direction) -> impl Iterator<Item = &Obstacle> {
        self.obstacles.iter().filter(move |one| {
            one.until > now()
                && one.connection.is_none_or(|handle| handle == of.handle)
                && one.process.is_none_or(|id| id == of.process.id)
                && one.node.is_none_or(|node| node == of.node)
                && one.direction.is_none_or(|blocked| blocked == direction)
        })
    }
}

/// What the client does.
impl Connection {
    pub(super) fn open(handle: Handle, process: &'static Process, node: usize) -> Rc<Self> {
        let (client_end, unread, in_flight) =
            (Cell::new(ClientEnd::Connecting), RefCell::default(), Default::default());
        let connection = Rc::new(Self { handle, process, node, client_end, unread, in_flight });
        connection.transmit(Direction::ToServer, Packet::Open);
        connection
    }

    pub(super) fn is_established(&self) -> io::Result<bool> {
        match self.client_end.get() {
            ClientEnd::Failed(cause) => Err(cause.into()),
            end => Ok(end != ClientEnd::Connecting),
        }
    }

    pub(super) fn send(self: &Rc<Self>, bytes: &[u8], breaks: Option<usize>) -> io::Result<()> {
        self.is_established()?;
        self.transmit_data(Direction::ToServer, bytes.into(), breaks);
        Ok(())
    }

    pub(super) fn receive(&self, most: usize) -> io::Result<Vec<u8>> {
        let unread = &mut *self.unread.borrow_mut();
        let is_open = matches!(self.client_end.get(), ClientEnd::Connecting | ClientEnd::Open);
        if unread.is_empty() {
            self.is_established()?;
            return if is_open { Err(ErrorKind::WouldBlock.into()) } else { Ok(Vec::new()) };
        }
        let rest = unread.split_off(most.min(unread.len()));
        if rest.is_empty() && is_open {
            world().descriptors.borrow_mut().set_readable(self.handle, false);
        }
        Ok(std::mem::replace(unread, rest))
    }

    pub(super) fn close(self: &Rc<Self>, is_silent: bool) {
        self.client_end.set(ClientEnd::Closed);
        if !is_silent {
            self.transmit(Direction::ToServer, Packet::Close);
        }
    }
}

/// What the server and the faults do.
impl Connection {
    pub fn reply(self: &Rc<Self>, bytes: Vec<u8>) {
        self.transmit_data(Direction::ToClient, bytes, None);
    }

    pub fn hang_up(self: &Rc<Self>) {
        self.transmit(Direction::ToClient, Packet::Close);
    }

    pub fn cut(self: &Rc<Self>, how: Cut) {
        if matches!(how, Cut::Reset | Cut::Unnoticed) {
            world().nodes[self.node].disconnect(self.handle);
        }
        match how {
            Cut::Reset | Cut::ClientSide => self.arrive_at_client(Packet::Reset),
            Cut::HalfClose => self.hang_up(),
            Cut::Unnoticed => (),
        }
    }
}

/// What the network does.
impl Connection {
    fn transmit_data(self: &Rc<Self>, direction: Direction, mut bytes: Vec<u8>, breaks: Option<usize>) {
        digest(&bytes);
        if bytes.len() > 1 && one_in(64) {
            let rest = bytes.split_off(within(1..=bytes.len() as u64 - 1) as usize);
            self.transmit(direction, Packet::Data(std::mem::replace(&mut bytes, rest), breaks));
        }
        self.transmit(direction, Packet::Data(bytes, breaks));
    }

    fn transmit(self: &Rc<Self>, direction: Direction, packet: Packet) {
        let latency = world().plan.latency;
        let added = world().network.borrow().in_the_way(self, direction).filter_map(|one| one.delay).max();
        self.in_flight[direction as usize].borrow_mut().push_back(packet);
        self.clone().deliver_after(within(latency / 2..=latency * 3 / 2 + added.unwrap_or(0)), direction);
    }

    /// Delivers whichever packet is then the first.
    fn deliver_after(self: Rc<Self>, delay: Time, direction: Direction) {
        after(delay, move || {
            let network = world().network.borrow();
            let stalls = network.in_the_way(&self, direction).filter(|one| one.delay.is_none());
            if let Some(end) = stalls.map(|one| one.until).max() {
                return self.deliver_after(end - now() + within(0..=world().plan.latency), direction);
            }
            drop(network);
            let packet = self.in_flight[direction as usize].borrow_mut().pop_front();
            match (packet.expect("each packet has one delivery"), direction) {
                (packet, Direction::ToServer) => self.arrive_at_server(packet),
                (packet, Direction::ToClient) => self.arrive_at_client(packet),
            }
        });
    }

    fn arrive_at_server(self: &Rc<Self>, packet: Packet) {
        let node = &world().nodes[self.node];
        match packet {
            Packet::Open if node.is_up() => {
                self.transmit(Direction::ToClient, Packet::Open);
                node.accept(self);
            }
            Packet::Data(bytes, breaks) if node.is_connected(self.handle) => {
                node.receive(self, bytes, breaks)
            }
            Packet::Open | Packet::Data(..) => self.transmit(Direction::ToClient, Packet::Reset),
            Packet::Close | Packet::Reset => node.disconnect(self.handle),
        }
    }

    fn arrive_at_client(&self, packet: Packet) {
        let descriptors = &mut *world().descriptors.borrow_mut();
        match (packet, self.client_end.get()) {
            (Packet::Open, ClientEnd::Connecting) => {
                self.client_end.set(ClientEnd::Open);
                return descriptors.set_writable(self.handle);
            }
            (Packet::Reset, ClientEnd::Connecting) => {
                self.client_end.set(ClientEnd::Failed(ErrorKind::ConnectionRefused))
            }
            (Packet::Data(bytes, _), ClientEnd::Open) => self.unread.borrow_mut().extend(bytes),
            (Packet::Close, ClientEnd::Open) => self.client_end.set(ClientEnd::ClosedByServer),
            (Packet::Reset, ClientEnd::Open) => {
                self.client_end.set(ClientEnd::Failed(ErrorKind::ConnectionReset))
            }
            _ => return,
        }
        descriptors.set_readable(self.handle, true);
    }
}
