//! The key and the value that stand for one holder or waiter.

use serde_json::{Value, json};
use uuid::Uuid;

use super::messages::{bytes, encode, number};
use crate::backend::Mode;
use crate::key::MARKER;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum State {
    Waiting,
    Held,
    /// A reader that holds, and waits for the other readers to leave.
    Promoting,
    /// Another client's, or of a later format. It counts as a writer, which holds if it is the first.
    Foreign,
}

const STATES: [(State, &str); 3] =
    [(State::Waiting, "waiting"), (State::Held, "held"), (State::Promoting, "promoting")];

#[derive(Debug, Clone)]
pub(super) struct Entry {
    /// Used again only by whoever removed it. With `created`, it identifies the entry.
    pub name: Vec<u8>,
    pub created: i64,
    pub modified: i64,
    pub lease: i64,
    pub state: State,
    pub mode: Mode,
    pub token: Vec<u8>,
    /// When the hold began, in Unix milliseconds by its holder's clock, and the text of its note.
    pub note: Option<(u64, Vec<u8>)>,
}

impl Entry {
    pub fn new(prefix: &[u8], id: Option<Vec<u8>>, mode: Mode, token: &[u8]) -> Self {
        let id = id.unwrap_or_else(|| format!("{MARKER}{}", Uuid::new_v4().simple()).into_bytes());
        let name = [prefix, &id].concat();
        let (state, token) = (State::Waiting, token.to_vec());
        Self { name, created: 0, modified: 0, lease: 0, state, mode, token, note: None }
    }

    /// `None` for a key that is no entry: etcd's own mutex names its keys after their leases.
    pub fn parse(pair: &Value) -> Option<Self> {
        let (name, lease, value) = (bytes(&pair["key"]), number(&pair["lease"]), bytes(&pair["value"]));
        let last = name.rsplit(|byte| *byte == b'/').next().filter(|last| last.len() < name.len())?;
        let is_ours = last.starts_with(MARKER.as_bytes());
        if !is_ours && (lease == 0 || last != format!("{lease:x}").as_bytes()) {
            return None;
        }
        let (created, modified) = (number(&pair["create_revision"]), number(&pair["mod_revision"]));
        let (state, mode) = (State::Foreign, Mode::Exclusive);
        let foreign = Self { name, created, modified, lease, state, mode, token: Vec::new(), note: None };
        Some(is_ours.then(|| foreign.with_value(&value)).flatten().unwrap_or(foreign))
    }

    fn with_value(&self, value: &[u8]) -> Option<Self> {
        let mut words = value.splitn(4, |byte| *byte == b' ');
        let [state, mode, note] = [(); 3].map(|()| str::from_utf8(words.next()?).ok());
        let state = STATES.iter().find(|(_, word)| Some(*word) == state)?.0;
        let mode = match mode? {
            "shared" => Mode::Shared,
            "1" => Mode::Exclusive,
            count => Mode::Permit(count.parse().ok().filter(|count| *count > 1)?),
        };
        let note =
            note?.split_once(':').and_then(|(since, text)| Some((since.parse().ok()?, bytes(&text.into()))));
        Some(Self { state, mode, note, token: words.next()?.to_vec(), ..self.clone() })
    }

    /// Up to and with the last slash, which tells `a` from `a/b`.
    pub fn prefix(&self) -> &[u8] {
        &self.name[..self.name.iter().rposition(|byte| *byte == b'/').map_or(0, |slash| slash + 1)]
    }

    /// Whether it is one of ours that holds.
    pub fn is_held(&self) -> bool {
        matches!(self.state, State::Held | State::Promoting)
    }

    pub fn permits(&self) -> u32 {
        permits_of(self.mode)
    }

    pub fn key(&self) -> Value {
        json!({"key": encode(&self.name)})
    }

    pub fn put(&self) -> Value {
        let state = STATES.iter().find(|(state, _)| *state == self.state).map_or("", |(_, word)| word);
        let mode = if self.mode == Mode::Shared { "shared".into() } else { self.permits().to_string() };
        let note = self.note.as_ref().map_or("-".into(), |(since, text)| format!("{since}:{}", encode(text)));
        let value = encode(&[format!("{state} {mode} {note} ").as_bytes(), &self.token].concat());
        json!({"request_put": {"key": encode(&self.name), "value": value, "lease": self.lease.to_string()}})
    }

    /// The condition that no key has its name. A bare comparison asks for version 0.
    pub fn is_absent(&self) -> Value {
        self.key()
    }

    /// Whether it says what `written` says, on the same lease.
    pub fn is_copy_of(&self, written: &Self) -> bool {
        (&self.name, self.lease, self.state, self.mode, &self.token)
            == (&written.name, written.lease, written.state, written.mode, &written.token)
    }

    /// The condition that nobody has changed or removed it.
    pub fn is_unchanged(&self) -> Value {
        json!({"key": encode(&self.name), "target": "MOD", "mod_revision": self.modified.to_string()})
    }
}

pub(super) fn permits_of(mode: Mode) -> u32 {
    if let Mode::Permit(count) = mode { count } else { 1 }
}
