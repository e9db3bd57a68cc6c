//! As much of Memcached's text protocol as the backend speaks.

use std::collections::BTreeMap;

use super::{ClientId, EPOCH_MARKER, Output, Phase, Record, Refusal, Service, parse, split_line};
use crate::time::{SECOND, Time};
use crate::trace::shown;

/// A longer expiry is a date.
const LONGEST_SECONDS: u64 = 30 * 86_400;
/// The real clock now and then skips a second. This one does so this often.
const SECONDS_BETWEEN_SKIPS: u64 = 61;

#[derive(Default)]
pub struct Memcached {
    has_meta_commands: bool,
    is_out_of_memory: bool,
    now: Time,
    items: BTreeMap<Vec<u8>, Item>,
    last_cas: u64,
    started: Time,
    flushes: u64,
}

struct Item {
    value: Vec<u8>,
    flags: u32,
    cas: u64,
    /// The tick at which it is gone.
    expires: Option<u64>,
}

impl Memcached {
    pub fn new(is_old: bool) -> Self {
        Self { has_meta_commands: !is_old, ..Self::default() }
    }

    fn tick(&self) -> u64 {
        let seconds = self.now / SECOND;
        seconds + seconds / SECONDS_BETWEEN_SKIPS
    }

    fn time_until(&self, tick: u64) -> Time {
        (tick - tick / (SECONDS_BETWEEN_SKIPS + 1)) * SECOND - self.now
    }

    fn get(&self, name: &[u8]) -> Option<&Item> {
        self.items.get(name).filter(|item| item.expires.is_none_or(|tick| tick > self.tick()))
    }

    /// `words` are the name, the flags, the expiry, the length, and for `cas` the condition.
    fn store(&mut self, command: &[u8], words: &[&[u8]], value: &[u8]) -> Option<&'static str> {
        if self.is_out_of_memory {
            return Some("SERVER_ERROR out of memory storing object");
        }
        let expires = match parse(words[2])? {
            0 => None,
            seconds @ ..=LONGEST_SECONDS => Some(self.tick() + seconds),
            date => Some(self.tick() + date.saturating_sub(self.now / SECOND)),
        };
        let mut item = Item { value: value.into(), flags: parse(words[1])?, cas: self.last_cas + 1, expires };
        match (command, self.get(words[0])) {
            (b"add", Some(_)) | (b"append", None) => return Some("NOT_STORED"),
            (b"cas", None) => return Some("NOT_FOUND"),
            (b"cas", Some(old)) if old.cas != parse::<u64>(words.get(4)?)? => return Some("EXISTS"),
            (b"append", Some(old)) => {
                item = Item { value: [&old.value, value].concat(), cas: item.cas, ..*old }
            }
            _ => (),
        }
        self.last_cas += 1;
        self.items.insert(words[0].into(), item);
        Some("STORED")
    }

    fn read(&self, name: &[u8]) -> Vec<u8> {
        let Some(Item { value, flags, cas, .. }) = self.get(name) else { return b"END".into() };
        [b"VALUE ", name, format!(" {flags} {} {cas}\r\n", value.len()).as_bytes(), value, b"\r\nEND"]
            .concat()
    }

    fn read_meta(&self, name: &[u8], wanted: &[&[u8]]) -> Option<Vec<u8>> {
        let Some(item) = self.get(name) else { return Some(b"EN".into()) };
        let mut header = format!("VA {}", item.value.len());
        for flag in wanted.strip_prefix(&[&b"v"[..]])? {
            header += &match *flag {
                b"s" => format!(" s{}", item.value.len()),
                b"f" => format!(" f{}", item.flags),
                b"c" => format!(" c{}", item.cas),
                b"t" => format!(" t{}", item.expires.map_or(-1, |tick| (tick - self.tick()) as i64)),
                _ => return None,
            };
        }
        Some([header.as_bytes(), b"\r\n", &item.value].concat())
    }

    /// `None` for a command that is not simulated.
    fn answer(&mut self, words: &[&[u8]]) -> Option<Vec<u8>> {
        let text = match *words {
            [b"gets", name] => return Some(self.read(name)),
            [b"stats"] => {
                let (uptime, flushes) = ((self.now - self.started) / SECOND, self.flushes);
                return Some(format!("STAT uptime {uptime}\r\nSTAT cmd_flush {flushes}\r\nEND").into());
            }
            [b"version"] if self.has_meta_commands => "VERSION 1.6.18",
            [b"version"] => "VERSION 1.5.6",
            [b"delete", name] if self.get(name).is_none() => "NOT_FOUND",
            [b"delete", name] => self.items.remove(name).map(|_| "DELETED")?,
            [b"mn" | b"mg" | b"md", ..] if !self.has_meta_commands => "ERROR",
            [b"mn"] => "MN",
            [b"mg", name, ref wanted @ ..] => return self.read_meta(name, wanted),
            [b"md", name, [b'C', cas @ ..]] => match self.get(name) {
                None => "NF",
                Some(item) if item.cas != parse::<u64>(cas)? => "EX",
                Some(_) => self.items.remove(name).map(|_| "HD")?,
            },
            _ => return None,
        };
        Some(text.into())
    }
}

impl Service for Memcached {
    fn set_time(&mut self, since_1970: Time) {
        self.now = since_1970;
    }

    fn turn_away(&self) -> &'static [u8] {
        b"ERROR Too many open connections\r\n"
    }

    fn serve(&mut self, client: ClientId, input: &[u8], output: &mut Output) -> Option<usize> {
        let (line, mut rest) = split_line(input)?;
        let words: smallvec::SmallVec<[_; 8]> = line.split(|byte| *byte == b' ').collect();
        let answer = match words[..] {
            [command @ (b"set" | b"add" | b"cas" | b"append"), _, _, _, length, ..] => {
                let value = rest.split_off(..parse::<usize>(length)? + 2)?;
                self.store(command, &words[1..], &value[..value.len() - 2]).map(Vec::from)
            }
            _ => self.answer(&words),
        };
        let mut answer = answer.unwrap_or_else(|| panic!("the simulated Memcached lacks `{}`", shown(line)));
        answer.extend(b"\r\n");
        output.push((client, answer));
        Some(input.len() - rest.len())
    }

    fn set_refusal(&mut self, refusal: Option<Refusal>) {
        self.is_out_of_memory = refusal == Some(Refusal::OutOfMemory);
    }

    /// An empty server counts CAS from the start again.
    fn restart(&mut self) {
        (self.started, self.flushes) = (self.now, 0);
        if self.keys().is_empty() {
            self.last_cas = 0;
        }
    }

    fn flush(&mut self) {
        self.items.clear();
        self.flushes += 1;
    }

    fn load_snapshot(&mut self) {
        self.items.clear();
    }

    fn phase(&self) -> Option<Phase> {
        Phase::of(&self.get(EPOCH_MARKER)?.value)
    }

    fn keys(&self) -> Vec<(Vec<u8>, bool)> {
        self.items.keys().filter_map(|name| Some((name.clone(), self.get(name)?.expires.is_some()))).collect()
    }

    fn remove(&mut self, name: &[u8]) {
        self.items.remove(name);
    }

    fn records(&self, lock: &[u8]) -> Vec<Record> {
        let record = |item: &Item| Record {
            token: item.value.clone(),
            is_exclusive: true,
            left: item.expires.map_or(Time::MAX, |tick| self.time_until(tick)),
        };
        self.get(lock).map(record).into_iter().collect()
    }

    fn describe(&self, request: &[u8]) -> String {
        shown(request)
    }
}
