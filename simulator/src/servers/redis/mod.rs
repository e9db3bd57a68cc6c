//! As much of Redis as the backend and its scripts use.

mod commands;
mod keyspace;
mod resp;
mod scripts;
mod store;

use std::collections::{BTreeMap, BTreeSet};

use distlock_core::key::MARKER;

use self::keyspace::{Entry, Keyspace, Value};
use self::resp::{Reply, parse_request};
use self::scripts::Script;
use self::store::Store;
use super::{ClientId, EPOCH_MARKER, Output, Phase, Record, Refusal, Service, parse};
use crate::flaws::Flaw;
use crate::time::{MILLISECOND, Time};
use crate::trace::shown;

pub struct Redis {
    has_resp3: bool,
    flaw: Option<&'static Flaw>,
    store: Store,
    snapshot: Keyspace,
    /// By their hashes.
    scripts: BTreeMap<Vec<u8>, Script>,
    resp3_clients: BTreeSet<ClientId>,
}

impl Redis {
    pub fn new(is_old: bool, flaw: Option<&'static Flaw>) -> Self {
        let (store, snapshot, scripts, resp3_clients) = Default::default();
        Self { has_resp3: !is_old, flaw, store, snapshot, scripts, resp3_clients }
    }

    fn answer(&mut self, client: ClientId, words: &[&[u8]]) -> Reply {
        let error = |text: &str| Reply::Error(text.into());
        match (words, self.store.refusal) {
            ([b"HELLO", ..], _) if !self.has_resp3 => {
                error("ERR unknown command `HELLO`, with args beginning with: ")
            }
            ([b"HELLO", b"3"], _) => {
                self.resp3_clients.insert(client);
                Reply::Map(vec![Reply::text("server"), Reply::text("redis")])
            }
            (_, Some(Refusal::Busy)) => error(
                "BUSY Redis is busy running a script. You can only call SCRIPT KILL or SHUTDOWN NOSAVE.",
            ),
            (&[command @ (b"SUBSCRIBE" | b"UNSUBSCRIBE"), channel], _) => {
                let channels = self.store.subscriptions.entry(client).or_default();
                channels.retain(|known| known != channel);
                channels.extend((command == b"SUBSCRIBE").then(|| channel.into()));
                let kind = Reply::text(command.to_ascii_lowercase());
                Reply::Push(vec![kind, Reply::text(channel), Reply::count(channels.len())])
            }
            (_, Some(Refusal::Loading)) => error("LOADING Redis is loading the dataset in memory"),
            ([b"EVAL", source, keys, arguments @ ..], _) => {
                let script = Script::compile(source, self.flaw);
                self.scripts.insert(script.hash.clone().into(), script.clone());
                script.run(&mut self.store, parse(keys).unwrap_or(0), arguments)
            }
            ([b"EVALSHA", hash, keys, arguments @ ..], _) => match self.scripts.get(*hash) {
                Some(script) => script.run(&mut self.store, parse(keys).unwrap_or(0), arguments),
                None => error("NOSCRIPT No matching script. Please use EVAL."),
            },
            _ => self.store.run(words),
        }
    }

    /// The time until the millisecond `last` is over.
    fn left(&self, last: Option<i64>) -> Time {
        last.map_or(Time::MAX, |last| ((last as Time + 1) * MILLISECOND).saturating_sub(self.store.keys.now))
    }
}

impl Service for Redis {
    fn set_time(&mut self, since_1970: Time) {
        self.store.keys.now = since_1970;
    }

    fn turn_away(&self) -> &'static [u8] {
        b"-ERR max number of clients reached\r\n"
    }

    fn serve(&mut self, client: ClientId, input: &[u8], output: &mut Output) -> Option<usize> {
        let (words, length) = parse_request(input)?;
        self.store.has_written = false;
        let reply = self.answer(client, &words);
        for (to, reply) in self.store.messages.drain(..).chain([(client, reply)]) {
            let mut bytes = Vec::with_capacity(64);
            reply.write(self.resp3_clients.contains(&to), &mut bytes);
            output.push((to, bytes));
        }
        Some(length)
    }

    fn disconnect(&mut self, client: ClientId) {
        self.store.subscriptions.remove(&client);
    }

    fn set_refusal(&mut self, refusal: Option<Refusal>) {
        self.store.refusal = refusal;
    }

    fn restart(&mut self) {
        self.scripts.clear();
        (self.store.started, self.store.has_flushed) = (self.store.keys.now, false);
    }

    fn flush(&mut self) {
        self.store.keys = Keyspace::default();
        self.store.has_flushed = true;
    }

    fn save_snapshot(&mut self) {
        self.snapshot = self.store.keys.clone();
    }

    fn load_snapshot(&mut self) {
        self.store.keys = self.snapshot.clone();
    }

    fn phase(&self) -> Option<Phase> {
        let text = self.store.keys.text(EPOCH_MARKER).ok()??;
        Phase::of(text).filter(|_| text.ends_with(self.store.run_id().as_bytes()))
    }

    fn keys(&self) -> Vec<(Vec<u8>, bool)> {
        self.store.keys.iter().map(|(name, entry)| (name.clone(), entry.expires.is_some())).collect()
    }

    fn remove(&mut self, name: &[u8]) {
        self.store.keys.remove(name);
    }

    fn records(&self, lock: &[u8]) -> Vec<Record> {
        let Some(Entry { value: Value::Text(value), expires }) = self.store.keys.get(lock) else {
            return Vec::new();
        };
        if !value.starts_with(MARKER.as_bytes()) {
            return vec![Record { token: value.clone(), is_exclusive: true, left: self.left(*expires) }];
        }
        let side_key = [lock, MARKER.as_bytes(), b"members"].concat();
        let group = self.store.keys.iter().find(|(name, _)| name.starts_with(&side_key));
        let Some((_, Entry { value: Value::SortedSet(members), expires: of_members })) = group else {
            return Vec::new();
        };
        let record = |(end, token): &(f64, Vec<u8>)| {
            let own = end.is_finite().then(|| *end as i64 - 1);
            let left = self.left(own).min(self.left(*expires)).min(self.left(*of_members));
            Record { token: token.clone(), is_exclusive: false, left }
        };
        members.iter().map(record).filter(|record| record.left > 0).collect()
    }

    /// A script is shown by its hash and its main key.
    fn describe(&self, request: &[u8]) -> String {
        let words = parse_request(request).map(|(words, _)| words).unwrap_or_default();
        let text = |words: &[&[u8]]| {
            shown(
                &words
                    .iter()
                    .map(|word| if word.is_empty() { b"-" } else { *word })
                    .collect::<Vec<_>>()
                    .join(&b' '),
            )
        };
        let [command @ (b"EVAL" | b"EVALSHA"), script, count, ref rest @ ..] = words[..] else {
            return text(&words);
        };
        let hash = if command == b"EVAL" { Script::compile(script, self.flaw).hash } else { shown(script) };
        let (keys, arguments) = rest.split_at(parse(count).unwrap_or(0));
        format!("script {hash} {} {}", text(&keys[..keys.len().min(1)]), text(arguments))
    }
}
