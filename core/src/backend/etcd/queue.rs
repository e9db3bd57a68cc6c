//! The queue of one lock: an entry for each holder and waiter, and the rule for who may hold.

use std::cmp::Reverse;

use base64::prelude::{BASE64_STANDARD, Engine};
use uuid::Uuid;

use super::client::Client;
use super::messages::{self, Condition, Found, Keys, Operation, Pair, Range, Reply, Transaction, encode};
use crate::backend::Mode;
use crate::clock::{Deadline, Instant};
use crate::failure::{Cause, Failure, Outcome};
use crate::key::MARKER;

/// Most waiters need only the entry before their own.
const FIRST_PAGE: usize = 3;
/// With the longest names and tokens, so many entries still fit in a reply, and a condition for each in a
/// transaction.
pub(super) const PAGE: usize = 128;
/// So many pages are read however long that takes, since an event loop may keep a Fiber waiting between them.
const PAGES_WITHOUT_LIMIT: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Phase {
    Waiting,
    Held,
    /// A reader that holds, and waits for the other readers to leave.
    Promoting,
    /// Another client's, or of a later format. It counts as a writer, which holds if it is the first.
    Foreign,
}

const PHASES: [(Phase, &str); 3] =
    [(Phase::Waiting, "waiting"), (Phase::Held, "held"), (Phase::Promoting, "promoting")];

#[derive(Debug, Clone)]
pub(super) struct QueueEntry {
    /// Its key in etcd, which only whoever removed it uses again. With `created`, it identifies the entry.
    pub name: Vec<u8>,
    pub created: i64,
    pub modified: i64,
    pub lease: i64,
    pub phase: Phase,
    pub mode: Mode,
    pub token: Vec<u8>,
    /// When the hold began, in Unix milliseconds by its holder's clock, and the text of its note.
    pub note: Option<(u64, Vec<u8>)>,
}

impl QueueEntry {
    pub fn new(prefix: &[u8], id: Option<Vec<u8>>, mode: Mode, token: &[u8]) -> Self {
        let id = id.unwrap_or_else(|| format!("{MARKER}{}", Uuid::new_v4().simple()).into_bytes());
        let name = [prefix, &id].concat();
        let (phase, token) = (Phase::Waiting, token.to_vec());
        Self { name, created: 0, modified: 0, lease: 0, phase, mode, token, note: None }
    }

    /// `None` for a key that is no entry: etcd's own mutex names its keys after their leases.
    pub fn parse(pair: &Pair) -> Option<Self> {
        let (name, lease) = (pair.key.clone(), pair.lease);
        let last = name.rsplit(|byte| *byte == b'/').next().filter(|last| last.len() < name.len())?;
        let is_ours = last.starts_with(MARKER.as_bytes());
        if !is_ours && (lease == 0 || last != format!("{lease:x}").as_bytes()) {
            return None;
        }
        let (created, modified) = (pair.create_revision, pair.mod_revision);
        let (phase, mode) = (Phase::Foreign, Mode::Exclusive);
        let foreign = Self { name, created, modified, lease, phase, mode, token: Vec::new(), note: None };
        Some(is_ours.then(|| foreign.with_value(&pair.value)).flatten().unwrap_or(foreign))
    }

    fn with_value(&self, value: &[u8]) -> Option<Self> {
        let mut words = value.splitn(4, |byte| *byte == b' ');
        let [phase, mode, note] = [(); 3].map(|()| str::from_utf8(words.next()?).ok());
        let phase = PHASES.iter().find(|(_, word)| Some(*word) == phase)?.0;
        let mode = match mode? {
            "shared" => Mode::Shared,
            "1" => Mode::Exclusive,
            count => Mode::Permit(count.parse().ok().filter(|count| *count > 1)?),
        };
        let decode =
            |(since, text): (&str, &str)| Some((since.parse().ok()?, BASE64_STANDARD.decode(text).ok()?));
        let note = note?.split_once(':').and_then(decode);
        Some(Self { phase, mode, note, token: words.next()?.to_vec(), ..self.clone() })
    }

    pub fn created_at(self, revision: i64) -> Self {
        Self { created: revision, modified: revision, ..self }
    }

    /// The end of its name.
    pub fn id(&self) -> &[u8] {
        &self.name[self.prefix().len()..]
    }

    /// Up to and with the last slash, which tells `a` from `a/b`.
    pub fn prefix(&self) -> &[u8] {
        &self.name[..self.name.iter().rposition(|byte| *byte == b'/').map_or(0, |slash| slash + 1)]
    }

    /// Whether it is one of ours that holds.
    pub fn is_held(&self) -> bool {
        matches!(self.phase, Phase::Held | Phase::Promoting)
    }

    pub fn key(&self) -> Keys {
        Keys::only(&self.name)
    }

    pub fn read(&self) -> Operation {
        Operation::Read(Range::All(self.key()))
    }

    pub fn put(&self) -> Operation {
        let phase = PHASES.iter().find(|(phase, _)| *phase == self.phase).map_or("", |(_, word)| word);
        let mode =
            if self.mode == Mode::Shared { "shared".into() } else { permits_of(self.mode).to_string() };
        let note = self.note.as_ref().map_or("-".into(), |(since, text)| format!("{since}:{}", encode(text)));
        let value = encode(&[format!("{phase} {mode} {note} ").as_bytes(), &self.token].concat());
        Operation::Put { key: encode(&self.name), value, lease: self.lease.to_string() }
    }

    /// Whether it says what `written` says, on the same lease.
    pub fn is_copy_of(&self, written: &Self) -> bool {
        (&self.name, self.lease, self.phase, self.mode, &self.token)
            == (&written.name, written.lease, written.phase, written.mode, &written.token)
    }

    /// The condition that nobody has changed or removed it.
    pub fn is_unchanged(&self) -> Condition {
        Condition::last_modified_at(&self.name, self.modified)
    }
}

fn permits_of(mode: Mode) -> u32 {
    if let Mode::Permit(count) = mode { count } else { 1 }
}

pub(super) struct Queue {
    /// The newest first. Pages are read one after another, which is sound as no entry can appear
    /// before an existing one.
    pub entries: Vec<QueueEntry>,
    /// The revision at which the first page was read.
    pub revision: i64,
    /// About how many entries there are in all.
    pub length: i64,
}

impl Queue {
    pub async fn read(client: &Client, prefix: &[u8], deadline: Deadline) -> Outcome<Self> {
        let first = client.ask(messages::range(page(prefix, 0, PAGE)), deadline).await?;
        Self::read_on(client, prefix, first, |_| false, deadline).await
    }

    /// Goes on from the reply for a first page, until the entries are `enough` or at their end.
    pub async fn read_on(
        client: &Client,
        prefix: &[u8],
        first: Reply<Found>,
        enough: impl Fn(&[QueueEntry]) -> bool,
        deadline: Deadline,
    ) -> Outcome<Self> {
        let mut queue =
            Self { entries: Vec::new(), revision: first.header.revision, length: first.body.count };
        let (mut names, end) = (first.body, Instant::after(client.login.transport.timeout));
        let mut pages = 0;
        loop {
            pages += 1;
            queue.entries.extend(read_entries(client, prefix, &names, deadline).await?);
            // Each entry is created at a revision of its own, so this skips none.
            let up_to = names.kvs.last().map_or(0, |oldest| oldest.create_revision.saturating_sub(1));
            if !names.more || up_to <= 0 || enough(&queue.entries) {
                return Ok(queue);
            }
            if pages > PAGES_WITHOUT_LIMIT && end.has_passed() {
                return Err(Failure::new(
                    Cause::Other,
                    "the keys under the lock's name did not end within the timeout",
                ));
            }
            names = client.ask(messages::range(page(prefix, up_to, PAGE)), deadline).await?.body;
        }
    }

    /// The oldest first. The queue must have been read to its end.
    pub fn holders(&self) -> impl Iterator<Item = &QueueEntry> {
        let holds = |(place, entry): &(usize, &QueueEntry)| {
            entry.is_held() || (*place == 0 && entry.phase == Phase::Foreign)
        };
        self.entries.iter().rev().enumerate().filter(holds).map(|(_, entry)| entry)
    }
}

/// The nearest of the `earlier` entries that keeps `mode` from holding.
pub(super) fn blocker(mode: Mode, earlier: &[QueueEntry]) -> Option<&QueueEntry> {
    match mode {
        Mode::Exclusive => earlier.first(),
        Mode::Permit(count) if earlier.len() >= count as usize => earlier.first(),
        _ => earlier.iter().find(|entry| entry.mode != mode || entry.phase == Phase::Promoting),
    }
}

/// The condition that every key under the prefix is a reader that holds, and does not promote.
pub(super) fn has_only_readers(prefix: &[u8]) -> Vec<Condition> {
    Condition::values_start_with(prefix, "held shared")
}

/// The number of permits that a holder was given, if it differs from that of `mode`.
pub(super) fn other_permits(mode: Mode, earlier: &[QueueEntry]) -> Option<u32> {
    let holders = earlier.iter().filter(|entry| entry.phase != Phase::Waiting);
    holders.map(|entry| permits_of(entry.mode)).find(|count| *count != permits_of(mode))
}

/// The lock to which a key belongs, if its name is that of an entry.
pub(super) fn prefix_of_entry(name: &[u8]) -> Option<&[u8]> {
    let (prefix, id) = name.split_at(name.iter().rposition(|byte| *byte == b'/')? + 1);
    let is_lease_id = (1..=16).contains(&id.len()) && id.iter().all(u8::is_ascii_hexdigit);
    (id.starts_with(MARKER.as_bytes()) || is_lease_id).then_some(prefix)
}

/// The entries among a page of names, the newest first. One that has been removed since is left out.
///
/// The application may keep data of any size under the lock's name, so a page has no values.
async fn read_entries(
    client: &Client,
    prefix: &[u8],
    page: &Found,
    deadline: Deadline,
) -> Outcome<Vec<QueueEntry>> {
    let marked = marked(prefix);
    let candidates = page.kvs.iter().filter(|name| prefix_of_entry(&name.key) == Some(prefix));
    let (ours, others): (Vec<_>, Vec<_>) = candidates.partition(|name| name.key.starts_with(&marked));
    let mut entries: Vec<_> = others.iter().copied().filter_map(QueueEntry::parse).collect();
    if let (Some(newest), Some(oldest)) = (ours.first(), ours.last()) {
        let (from, up_to) = (oldest.create_revision, newest.create_revision);
        let read;
        let values = match &page.values {
            Some(values) => values,
            None => {
                read = client.ask(messages::range(by_age(&marked, from, up_to, 0, false)), deadline).await?;
                &read.body.kvs
            }
        };
        entries
            .extend(values.iter().filter(|pair| pair.create_revision >= from).filter_map(QueueEntry::parse));
    }
    // Since 3.7 a page has no leases either, and only its lease tells a key of etcd's mutex from data.
    let unsure: Vec<_> = others.into_iter().filter(|name| name.lease == 0).collect();
    if !unsure.is_empty() {
        let conditions = unsure.iter().map(|name| Condition::has_no_lease(&name.key)).collect();
        let call = messages::transaction(Transaction::check(conditions));
        let are_data = client.ask(call, deadline).await?.body.succeeded;
        for name in unsure.into_iter().filter(|_| !are_data) {
            let entry = read_entry(client, &name.key, deadline).await?;
            entries.extend(entry.filter(|entry| entry.created == name.create_revision));
        }
    }
    entries.retain(|entry| entry.prefix() == prefix);
    entries.sort_by_key(|entry| Reverse(entry.created));
    Ok(entries)
}

pub(super) async fn read_entry(
    client: &Client,
    name: &[u8],
    deadline: Deadline,
) -> Outcome<Option<QueueEntry>> {
    let reply = client.ask(messages::range(Range::All(Keys::only(name))), deadline).await?;
    Ok(reply.body.kvs.first().and_then(QueueEntry::parse))
}

/// The names of the newest keys that were created no later than the revision `up_to`, where 0 is now.
pub(super) fn first_page(prefix: &[u8], up_to: i64) -> Range {
    page(prefix, up_to, FIRST_PAGE)
}

/// Our own entries among those of the present [`first_page`], and perhaps older ones, with their values.
pub(super) fn first_values(prefix: &[u8]) -> Range {
    by_age(&marked(prefix), 0, 0, FIRST_PAGE, false)
}

/// What the names of our own entries start with.
fn marked(prefix: &[u8]) -> Vec<u8> {
    [prefix, MARKER.as_bytes()].concat()
}

fn page(prefix: &[u8], up_to: i64, limit: usize) -> Range {
    by_age(prefix, 0, up_to, limit, true)
}

/// The newest of the keys that were created between two revisions.
fn by_age(prefix: &[u8], from: i64, up_to: i64, limit: usize, keys_only: bool) -> Range {
    Range::ByAge {
        keys: Keys::under(prefix),
        limit,
        keys_only,
        sort_target: "CREATE",
        sort_order: "DESCEND",
        min_create_revision: from.to_string(),
        max_create_revision: up_to.to_string(),
    }
}
