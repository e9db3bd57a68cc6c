//! The scripts, on a real server, against a small model of what they should do.

use std::cell::RefCell;
use std::collections::{BTreeSet, VecDeque};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::TestRunner;
use redis::{Cmd, Value, cmd};

use super::commands::{Keys, Place, Verb, command};
use super::side_key::side_key;
use crate::backend::{Claim, Expiry, Mode};
use crate::clock::{Instant, Lease};
use crate::key::Key;
use crate::token::Token;

const LONG: Duration = Duration::from_secs(600);
const LEASE: Lease = Lease::Finite(LONG);

/// A caller holds under its token, and has the lock reserved under its ticket.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Id {
    Token(u8),
    Ticket(u8),
}

#[derive(Debug, Clone, Copy)]
enum Action {
    Add,
    Try,
    Wait,
    /// Queues with a channel that nobody listens to.
    WaitAndDie,
    Release,
    Extend,
    TryPromote,
    Demote,
    Break,
    /// Its lease, or its reservation, runs out.
    Expire,
    /// Another library's forced release, which knows only the main key.
    DeleteMainKey,
}

#[derive(Default)]
struct Model {
    mode: Option<Mode>,
    holders: BTreeSet<Id>,
    /// Caller, mode, and whether it is alive.
    queue: VecDeque<(u8, Mode, bool)>,
    messages: Vec<String>,
}

impl Model {
    fn has_room(&self, mode: Mode) -> bool {
        match mode {
            _ if self.holders.is_empty() => true,
            Mode::Exclusive => false,
            Mode::Shared => self.mode == Some(mode),
            Mode::Permit(count) => self.mode == Some(mode) && self.holders.len() < count as usize,
        }
    }

    fn admit(&mut self, id: Id, mode: Mode) {
        self.holders.insert(id);
        self.mode = Some(mode);
    }

    fn serve(&mut self, own: Option<u8>) -> bool {
        while let Some(&(caller, mode, is_alive)) = self.queue.front().filter(|first| Some(first.0) != own) {
            if !self.has_room(mode) {
                return false;
            }
            self.queue.pop_front();
            if is_alive {
                self.admit(Id::Ticket(caller), mode);
                self.messages.push(format!("{:?}", Id::Ticket(caller)));
            } else {
                // A dead waiter also loses a reservation that it had already.
                self.holders.remove(&Id::Ticket(caller));
            }
        }
        true
    }

    fn acquire(&mut self, caller: u8, mode: Mode, waits: Option<bool>) -> bool {
        let is_unused = !self.holders.contains(&Id::Token(caller));
        if is_unused && waits.is_some() && self.mode == Some(mode) && self.holders.remove(&Id::Ticket(caller))
        {
            self.admit(Id::Token(caller), mode);
            return true;
        }
        if self.serve(waits.map(|_| caller)) && is_unused && self.has_room(mode) {
            self.queue.retain(|waiter| waiter.0 != caller || waits.is_none());
            self.admit(Id::Token(caller), mode);
            self.serve(None);
            return true;
        }
        match (waits, self.queue.iter_mut().find(|waiter| waiter.0 == caller)) {
            (Some(is_alive), Some(waiter)) => waiter.2 = is_alive,
            (Some(is_alive), None) => self.queue.push_back((caller, mode, is_alive)),
            (None, _) => (),
        }
        false
    }

    /// Whether the answer is yes.
    fn apply(&mut self, caller: u8, mode: Mode, action: Action) -> bool {
        let token = Id::Token(caller);
        let holds = self.holders.contains(&token);
        match action {
            Action::Add if self.holders.is_empty() => self.admit(token, Mode::Exclusive),
            Action::Add => return false,
            Action::Try => return self.acquire(caller, mode, None),
            Action::Wait => return self.acquire(caller, mode, Some(true)),
            Action::WaitAndDie => return self.acquire(caller, mode, Some(false)),
            Action::Release => {
                self.holders.retain(|id| ![token, Id::Ticket(caller)].contains(id));
                self.queue.retain(|waiter| waiter.0 != caller);
                self.serve(None);
                return holds;
            }
            Action::Extend => return holds && (mode != Mode::Exclusive || self.mode == Some(mode)),
            Action::TryPromote if holds && self.holders.len() == 1 => self.mode = Some(Mode::Exclusive),
            Action::TryPromote => return false,
            Action::Demote if holds && self.mode == Some(Mode::Exclusive) => {
                self.mode = Some(Mode::Shared);
                self.serve(None);
            }
            Action::Demote => return holds,
            Action::Break => {
                let was_held = !std::mem::take(&mut self.holders).is_empty();
                self.serve(None);
                return was_held;
            }
            Action::Expire => self.holders.retain(|id| ![token, Id::Ticket(caller)].contains(id)),
            Action::DeleteMainKey => self.holders.clear(),
        }
        true
    }
}

fn token(id: Id) -> Token {
    Token::chosen(format!("{id:?}").as_bytes()).unwrap()
}

fn verb(ticket: &Token, action: Action) -> Option<Verb<'_>> {
    let place = Place { ticket: ticket.clone(), rank: None, stays: true, listener: Default::default() };
    Some(match action {
        Action::Add => Verb::Set(LEASE),
        Action::Try => Verb::Acquire(LEASE, None),
        Action::Wait | Action::WaitAndDie => Verb::Acquire(LEASE, Some(place)),
        Action::Release => Verb::Release(Some(ticket)),
        Action::Extend => Verb::Extend(Expiry::AtLeast(LEASE)),
        Action::TryPromote => Verb::Promote(LEASE, None),
        Action::Demote => Verb::Demote,
        Action::Break => Verb::Break,
        Action::Expire | Action::DeleteMainKey => return None,
    })
}

/// What time, or another client, does to the keys.
fn outside_change(key: &Key, caller: u8, action: Action) -> Cmd {
    if let Action::DeleteMainKey = action {
        return cmd("DEL").arg(key.name()).clone();
    }
    let mut expire = cmd("EVAL");
    expire.arg(include_str!("lua/test-expire.lua")).arg(2).arg(key.name()).arg(side_key(key, "members"));
    expire.arg(token(Id::Token(caller)).as_bytes()).arg(token(Id::Ticket(caller)).as_bytes());
    expire
}

struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

fn start(directory: &std::path::Path) -> (Server, redis::Client) {
    let socket = directory.join("redis.sock");
    let program = std::env::var("DISTLOCK_REDIS_SERVER").unwrap_or("redis-server".into());
    let mut command = Command::new(program);
    command.args(["--port", "0", "--save", "", "--unixsocket"]).arg(&socket).current_dir(directory);
    let server = Server(command.stdout(Stdio::null()).spawn().expect("redis-server must be installed"));
    let client = redis::Client::open(format!("unix://{}", socket.display())).unwrap();
    let deadline = Instant::after(Duration::from_secs(60));
    loop {
        match client.get_connection() {
            Ok(_) => return (server, client),
            Err(error) => assert!(!deadline.has_passed(), "{error}"),
        }
        std::thread::sleep(Duration::from_millis(5));
    }
}

#[test]
fn the_scripts_agree_with_the_model() {
    use Action::*;
    let directory = tempfile::tempdir().unwrap();
    let (_server, client) = start(directory.path());
    let connection = RefCell::new(client.get_connection().unwrap());
    let mut listening = client.get_connection().unwrap();
    let subscriber = RefCell::new(listening.as_pubsub());
    subscriber.borrow_mut().subscribe("wake:1:@@@@").unwrap();
    let key = Key::new(b"", b"model").unwrap();
    let actions = vec![
        Add,
        Try,
        Wait,
        Wait,
        Wait,
        WaitAndDie,
        Release,
        Release,
        Release,
        Extend,
        TryPromote,
        Demote,
        Break,
        Expire,
        DeleteMainKey,
    ];
    let programs = (any::<bool>(), prop::collection::vec((0..6u8, prop::sample::select(actions)), 1..80));
    let outcome = TestRunner::new(crate::seeded(500)).run(&programs, |(is_semaphore, mut program)| {
        let mode = |caller| match caller {
            _ if is_semaphore => Mode::Permit(3),
            0..3 => Mode::Exclusive,
            _ => Mode::Shared,
        };
        program.retain(|(_, action)| !is_semaphore || !matches!(action, Add | TryPromote | Demote));
        // One transaction, so that no reservation runs out between two steps.
        let mut transaction = redis::pipe();
        transaction.atomic().cmd("FLUSHALL").ignore();
        let mut known = 0;
        for &(caller, action) in &program {
            let claim = Claim { key: key.clone(), token: token(Id::Token(caller)), mode: mode(caller) };
            let ticket = token(Id::Ticket(caller));
            let channel = match action {
                WaitAndDie => &b"pnobody"[..],
                _ => b"pwake:1:@@@@",
            };
            let step =
                verb(&ticket, action).map(|verb| command(&claim, &verb, Keys::All, channel, &mut known));
            transaction.add_command(step.unwrap_or_else(|| outside_change(&key, caller, action)));
        }
        for name in ["members", "queue", "waiters"]
            .map(|role| side_key(&key, role))
            .iter()
            .map(Vec::as_slice)
            .chain([key.name()])
        {
            transaction.cmd("PTTL").arg(name);
        }
        transaction.cmd("PUBLISH").arg("wake:1:@@@@").arg("end").ignore();
        let values: Vec<Value> = transaction.query(&mut connection.borrow_mut()).unwrap();
        let next = || subscriber.borrow_mut().get_message().unwrap().get_payload::<String>().unwrap();
        let messages: Vec<_> = std::iter::repeat_with(next).take_while(|message| message != "end").collect();
        let mut model = Model::default();
        for (index, (&(caller, action), value)) in program.iter().zip(&values).enumerate() {
            let expected = model.apply(caller, mode(caller), action);
            if !matches!(action, Expire | DeleteMainKey) {
                prop_assert_eq!(matches!(value, Value::Okay | Value::Int(1)), expected, "step {}", index);
            }
        }
        prop_assert_eq!(messages, model.messages);
        prop_assert!(!values[program.len()..].contains(&Value::Int(-1)), "a key has no expiry");
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
}
