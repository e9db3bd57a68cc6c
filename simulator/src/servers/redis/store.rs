//! The part of a Redis server that a script can reach: its keys and its channels.

use std::collections::BTreeMap;

use super::commands::{self, Effect, effect};
use super::keyspace::Keyspace;
use super::resp::Reply;
use crate::servers::{ClientId, Refusal};
use crate::time::{SECOND, Time};
use crate::trace::shown;

#[derive(Default)]
pub struct Store {
    pub keys: Keyspace,
    pub refusal: Option<Refusal>,
    /// Each client's channels.
    pub subscriptions: BTreeMap<ClientId, Vec<Vec<u8>>>,
    /// What the present request has published.
    pub messages: Vec<(ClientId, Reply)>,
    /// A full server lets a script go on once that has written.
    pub has_written: bool,
    pub started: Time,
    pub has_flushed: bool,
}

impl Store {
    /// Panics on a command that is not simulated, so that none is ever answered by guesswork.
    pub fn run(&mut self, words: &[&[u8]]) -> Reply {
        let effect = effect(words[0]);
        match self.refusal {
            Some(Refusal::OutOfMemory) if effect == Effect::Grows && !self.has_written => {
                return Reply::Error("OOM command not allowed when used memory > 'maxmemory'.".into());
            }
            Some(Refusal::NoReplicas) if effect > Effect::Reads => {
                return Reply::Error("NOREPLICAS Not enough good replicas to write.".into());
            }
            _ => self.has_written |= effect > Effect::Reads,
        }
        match *words {
            [b"PUBLISH", channel, text] => {
                let message = Reply::Push([b"message", channel, text].map(Reply::text).into());
                let subscribers = self.subscribers(channel);
                self.messages.extend(subscribers.iter().map(|client| (*client, message.clone())));
                Reply::count(subscribers.len())
            }
            [b"INFO", b"server"] => {
                let (run_id, uptime) = (self.run_id(), (self.keys.now - self.started) / SECOND);
                Reply::text(format!("# Server\r\nrun_id:{run_id}\r\nuptime_in_seconds:{uptime}\r\n"))
            }
            [b"INFO", b"replication"] => {
                Reply::text(format!("# Replication\r\nmaster_replid2:{:040}\r\n", 0))
            }
            [b"INFO", b"commandstats"] => {
                let flushes = if self.has_flushed { "cmdstat_flushall:calls=1\r\n" } else { "" };
                Reply::text(format!("# Commandstats\r\n{flushes}"))
            }
            [b"PUBSUB", b"NUMSUB", channel] => {
                Reply::Array(vec![Reply::text(channel), Reply::count(self.subscribers(channel).len())])
            }
            _ => commands::run(&mut self.keys, words)
                .unwrap_or_else(|| panic!("the simulated Redis lacks `{}`", shown(&words.join(&b' ')))),
        }
    }

    pub fn run_id(&self) -> String {
        format!("{:0<40x}", self.started)
    }

    fn subscribers(&self, channel: &[u8]) -> Vec<ClientId> {
        let listening = self.subscriptions.iter().filter(|(_, all)| all.iter().any(|one| one == channel));
        listening.map(|(client, _)| *client).collect()
    }
}
