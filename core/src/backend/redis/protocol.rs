//! One Redis connection: greeting, framing, errors, redirects and replication.

use std::io::{self, Read};
use std::sync::Arc;
use std::time::Duration;

use bytes::{Buf, BytesMut};
use redis::{Parser, ServerError, Value, cmd};

use super::RedisNode;
use super::commands::{Keys, command, probe, reply, works_on_main_key_alone};
use super::errors::{classify, described};
use super::listener::Subscriber;
use super::topology::{Topology, member_address};
use crate::backend::Refusal;
use crate::backend::quorum::{Listener, Node, Op, Reply, Step, Verb};
use crate::clock::Instant;
use crate::key::Key;
use crate::net::{Address, Password, Transport};

const REPLICA_COUNT_LIFE: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Progress {
    /// The next request follows an ASK redirect.
    asking: bool,
    /// The next frame answers ASKING.
    skips_frame: bool,
    main_key_only: bool,
    has_resent_script: bool,
    /// Counts once the replicas have the write.
    unreplicated: Option<Reply>,
    /// ROLE goes before the WAIT.
    counts_replicas: bool,
    has_rerouted: bool,
    /// The first release worked, but perhaps on a deposed master.
    repeats_release: bool,
}

#[derive(Default)]
pub struct Memory {
    parser: Parser,
    /// Scripts sent whole, as bits. Nothing needs SCRIPT LOAD, which proxies often refuse.
    known_scripts: u16,
    lacks_evalsha: bool,
    replicas_trusted_until: Option<Instant>,
}

impl Node for RedisNode {
    type Progress = Progress;
    type Memory = Memory;
    type Frame = Value;

    const RELEASES_IN_ONE_REQUEST: bool = true;
    const LONGEST_LEASE: Duration = Duration::MAX;

    fn name(&self) -> &str {
        &self.name
    }

    /// Two databases of one server fail together, so they are the same node.
    fn identity(&self) -> String {
        match &self.topology {
            Topology::Single(address) => address.canonical(),
            _ => self.name.clone(),
        }
    }

    fn transport(&self) -> &Transport {
        &self.transport
    }

    fn route(&self, key: &Key, cutoff: Instant) -> Result<Address, String> {
        self.topology.route(self, key, cutoff)
    }

    fn forget_route(&self) -> bool {
        self.topology.forget()
    }

    fn greet(&self, out: &mut Vec<u8>) -> io::Result<usize> {
        let password = self.password.as_ref().map(Password::read).transpose()?;
        let auth = password.map(|password| cmd("AUTH").arg(&self.user).arg(password).clone());
        let select = (self.database != 0).then(|| cmd("SELECT").arg(self.database).clone());
        let role = matches!(self.topology, Topology::Sentinel(_)).then(|| cmd("ROLE"));
        Ok([auth, select, role].iter().flatten().inspect(|command| command.write_packed_command(out)).count())
    }

    fn check_greeting(&self, frame: Value) -> io::Result<()> {
        match frame {
            Value::Okay => Ok(()),
            Value::Array(role) if role.first() == Some(&Value::BulkString(b"master".into())) => Ok(()),
            Value::Array(_) if matches!(self.topology, Topology::Sentinel(_)) => {
                Err(io::Error::other("the server that the sentinels name is not a master"))
            }
            Value::ServerError(error) => Err(io::Error::other(described(&error))),
            _ => Err(unexpected()),
        }
    }

    /// `SET` would grant a lock that only a script can release.
    fn probe(&self, out: &mut Vec<u8>) -> usize {
        // An ACL user may have no right to the key, and in a Cluster it may be another member's.
        probe(self.user.is_none() && matches!(self.topology, Topology::Single(_))).write_packed_command(out);
        1
    }

    fn check_probe(&self, _memory: &mut Memory, frame: Value) -> io::Result<()> {
        let Value::ServerError(error) = frame else {
            return if frame == Value::Int(1) { Ok(()) } else { Err(unexpected()) };
        };
        let cause = described(&error);
        match classify(&error) {
            Refusal::Denied | Refusal::Unsupported if cause.to_ascii_lowercase().contains("eval") => {
                Err(io::Error::other(format!("locks need the EVAL command, but {cause}")))
            }
            // Too old, or about to close the connection.
            _ if error.code() == "UNSUPPORTED"
                || error.code() == "DENIED"
                || cause.contains("max number") =>
            {
                Err(io::Error::other(cause))
            }
            // The server looks a command up before any other check. The first request meets the rest again.
            _ => Ok(()),
        }
    }

    fn parse(memory: &mut Memory, inbox: &mut BytesMut) -> io::Result<Option<Value>> {
        let mut lines = Lines { rest: inbox, ran_dry: false };
        let parsed = memory.parser.parse_value(&mut lines);
        let (left, ran_dry) = (lines.rest.len(), lines.ran_dry);
        match parsed {
            Ok(value) => {
                inbox.advance(inbox.len() - left);
                Ok(Some(value))
            }
            Err(_) if ran_dry => {
                memory.parser = Parser::new();
                Ok(None)
            }
            Err(_) => Err(unexpected()),
        }
    }

    fn send(
        &self,
        op: &Op,
        progress: &mut Progress,
        memory: &mut Memory,
        out: &mut Vec<u8>,
    ) -> io::Result<()> {
        if progress.counts_replicas {
            cmd("ROLE").write_packed_command(out);
            return Ok(());
        }
        if progress.unreplicated.is_some() {
            let patience = (self.transport.timeout / 4).as_millis().max(1) as u64;
            cmd("WAIT").arg(self.replicas).arg(patience).write_packed_command(out);
            return Ok(());
        }
        if progress.asking {
            cmd("ASKING").write_packed_command(out);
            progress.skips_frame = true;
        }
        if progress.has_resent_script || memory.lacks_evalsha {
            memory.known_scripts = 0;
        }
        let keys = match self.topology {
            _ if progress.main_key_only => Keys::Main,
            Topology::Cluster(_) => Keys::AllOrNone,
            _ => Keys::All,
        };
        command(op, keys, &mut memory.known_scripts).write_packed_command(out);
        Ok(())
    }

    fn receive(
        &self,
        op: &Op,
        progress: &mut Progress,
        memory: &mut Memory,
        frame: Value,
    ) -> io::Result<Step> {
        if std::mem::take(&mut progress.skips_frame) {
            return Ok(Step::More);
        }
        if std::mem::take(&mut progress.counts_replicas) {
            return Ok(self.on_role(memory, &frame));
        }
        if let Some(reply) = progress.unreplicated.take() {
            return match frame {
                Value::Int(count) if count >= self.replicas.into() => Ok(Step::Done(reply)),
                _ if matches!(op.verb, Verb::Release(_)) => {
                    progress.repeats_release = true;
                    self.forget_route();
                    Ok(Step::Later("the replicas did not confirm the release".into()))
                }
                Value::Int(count) => Ok(Step::Unconfirmed(format!(
                    "only {count} of {} replicas confirmed the write",
                    self.replicas
                ))),
                Value::ServerError(error) => Ok(Step::Unconfirmed(described(&error))),
                _ => Err(unexpected()),
            };
        }
        if let Value::ServerError(error) = &frame {
            return self.on_error(op, progress, memory, error);
        }
        let reply = reply(&op.verb, &frame).ok_or_else(unexpected)?;
        if progress.repeats_release {
            return Ok(Step::Done(Reply::Yes));
        }
        if self.must_replicate(op) && matches!(reply, Reply::Yes | Reply::Found(..) | Reply::Fence(_)) {
            // WAIT covers only the writes of its own connection.
            progress.unreplicated = Some(reply);
            progress.counts_replicas = Self::must_count_replicas(op, memory);
            return Ok(Step::Continue);
        }
        Ok(Step::Done(reply))
    }

    fn listener(self: &Arc<Self>) -> Option<Box<dyn Listener>> {
        Some(Box::new(Subscriber::new(self.clone())))
    }
}

impl RedisNode {
    fn must_replicate(&self, op: &Op) -> bool {
        let matters = match op.verb {
            Verb::Add(_) | Verb::Acquire(..) | Verb::Promote(..) => true,
            Verb::Extend(_) | Verb::Find(Some(_)) | Verb::Fence(_) => true,
            // Otherwise a deposed master's successor would keep the key for the rest of its lease.
            Verb::Release(_) => matches!(self.topology, Topology::Sentinel(_)) && !op.token.is_chosen(),
            _ => false,
        };
        matters && self.replicas > 0
    }

    /// WAIT takes its whole time to fail. Each waiter in turn would keep the key that long, and the
    /// last ones would find it busy.
    fn must_count_replicas(op: &Op, memory: &Memory) -> bool {
        matches!(op.verb, Verb::Acquire(..))
            && memory.replicas_trusted_until.is_none_or(|until| until.has_passed())
    }

    /// A user with no right to ROLE goes on to WAIT.
    fn on_role(&self, memory: &mut Memory, role: &Value) -> Step {
        match role.as_sequence() {
            Some([_, _, Value::Array(connected)]) if connected.len() < self.replicas as usize => {
                Step::Unconfirmed(format!(
                    "only {} of {} replicas are connected",
                    connected.len(),
                    self.replicas
                ))
            }
            _ => {
                memory.replicas_trusted_until = Some(Instant::after(REPLICA_COUNT_LIFE));
                Step::Continue
            }
        }
    }

    fn on_error(
        &self,
        op: &Op,
        progress: &mut Progress,
        memory: &mut Memory,
        error: &ServerError,
    ) -> io::Result<Step> {
        let (refusal, cause) = (classify(error), described(error));
        let lacks_evalsha = matches!(refusal, Refusal::Denied | Refusal::Unsupported)
            && cause.to_ascii_lowercase().contains("evalsha");
        memory.lacks_evalsha |= lacks_evalsha;
        if (lacks_evalsha || error.code() == "NOSCRIPT")
            && !std::mem::replace(&mut progress.has_resent_script, true)
        {
            return Ok(Step::Continue);
        }
        progress.asking = error.code() == "ASK";
        match error.code() {
            "MOVED" | "ASK" => return Ok(self.on_redirect(error)),
            "TRYAGAIN" => progress.main_key_only = !progress.main_key_only && works_on_main_key_alone(op),
            // A master without replicas may have been deposed.
            "NOREPLICAS" if !std::mem::replace(&mut progress.has_rerouted, true) => drop(self.forget_route()),
            _ => (),
        }
        match refusal {
            Refusal::ForNow => Ok(Step::Later(cause)),
            Refusal::Demoted => Ok(Step::Demoted(cause)),
            Refusal::Unknown => Err(io::Error::other(cause)),
            Refusal::Denied | Refusal::Unsupported | Refusal::Other => Ok(Step::Refused(cause)),
        }
    }

    fn on_redirect(&self, error: &ServerError) -> Step {
        let Topology::Cluster(cluster) = &self.topology else {
            return Step::Refused("it is part of a Cluster; use redis+cluster://".into());
        };
        if error.code() == "MOVED" {
            self.forget_route();
        }
        let target = error.details().and_then(|details| details.split_once(' ')?.1.rsplit_once(':'));
        match target
            .and_then(|(host, port)| Some(member_address(host, port.parse().ok()?, &cluster.seeds[0])))
        {
            Some(address) => Step::Redirect(address),
            None => Step::Refused(described(error)),
        }
    }
}

pub(super) fn unexpected() -> io::Error {
    io::Error::other("its reply is not one that Redis gives")
}

/// Gives the parser a line at a time. Every value ends a line, so the parser takes no more than one value.
struct Lines<'a> {
    rest: &'a [u8],
    ran_dry: bool,
}

impl Read for Lines<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.ran_dry = self.rest.is_empty();
        let line = self
            .rest
            .iter()
            .take(buffer.len())
            .position(|byte| *byte == b'\n')
            .map_or(buffer.len(), |end| end + 1);
        Read::read(&mut self.rest, &mut buffer[..line])
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::backend::quorum::assert_parses_in_any_pieces;

    #[test]
    fn pipelined_replies_come_one_by_one() {
        let frames =
            assert_parses_in_any_pieces::<RedisNode>(b"+OK\r\n$3\r\na\nb\r\n*1\r\n:1\r\n$5\r\nhal", 1);
        assert_eq!(
            frames,
            [Value::Okay, Value::BulkString(b"a\nb".into()), Value::Array(vec![Value::Int(1)])]
        );
    }

    proptest! {
        #![proptest_config(crate::seeded(10_000))]

        #[test]
        fn garbage_is_never_a_panic(text in "([-+:$*%>~_=|!(#](-1|0|1|2|99999999999999|OK|)\r\n|[ab\r\n]){0,12}", piece in 1..9usize) {
            for frame in assert_parses_in_any_pieces::<RedisNode>(text.as_bytes(), piece) {
                reply(&Verb::Inspect, &frame);
            }
        }
    }
}
