//! Reading the entries of one lock, and the rule for who may hold it.

use serde_json::{Value, json};

use super::client::Client;
use super::entry::{Entry, State, permits_of};
use super::messages::{Call, list, merged, number, revision, under};
use crate::backend::Mode;
use crate::clock::Deadline;
use crate::failure::Outcome;

/// Most waiters need only the entry before their own.
const FIRST_PAGE: usize = 3;
/// With the longest names and tokens, it still fits a reply.
pub(super) const PAGE: usize = 128;

pub(super) struct Queue {
    /// The newest first. Pages are read one after another, which is sound as no entry can appear
    /// before an existing one.
    pub entries: Vec<Entry>,
    /// Of the first page.
    pub revision: i64,
    /// About how many entries there are in all.
    pub length: i64,
}

/// The newest keys that were created no later than `up_to`, where 0 is now.
pub(super) fn first_page(prefix: &[u8], up_to: i64) -> Value {
    page(prefix, up_to, FIRST_PAGE)
}

fn page(prefix: &[u8], up_to: i64, limit: usize) -> Value {
    let order = json!({
        "sort_target": "CREATE", "sort_order": "DESCEND", "limit": limit, "max_create_revision": up_to.to_string(),
    });
    merged(under(prefix), order)
}

/// The condition that no key is under the prefix. A bare comparison asks for version 0.
pub(super) fn is_empty(prefix: &[u8]) -> Value {
    under(prefix)
}

/// The condition that no key under the prefix was created before `revision`.
pub(super) fn has_none_before(prefix: &[u8], revision: i64) -> Value {
    let created = (revision - 1).to_string();
    merged(under(prefix), json!({"target": "CREATE", "result": "GREATER", "create_revision": created}))
}

impl Queue {
    pub async fn read(client: &Client, prefix: &[u8], deadline: Deadline) -> Outcome<Self> {
        let first = client.ask(Call::range(page(prefix, 0, PAGE)), deadline).await?;
        Self::read_on(client, prefix, &first, |_| false, deadline).await
    }

    /// Goes on from the reply for a first page, until the entries are `enough` or at their end.
    pub async fn read_on(
        client: &Client,
        prefix: &[u8],
        first: &Value,
        enough: impl Fn(&[Entry]) -> bool,
        deadline: Deadline,
    ) -> Outcome<Self> {
        let mut queue =
            Self { entries: Vec::new(), revision: revision(first), length: number(&first["count"]) };
        let mut next = queue.add(prefix, first);
        while let Some(up_to) = next.filter(|_| !enough(&queue.entries)) {
            next = queue.add(prefix, &client.ask(Call::range(page(prefix, up_to, PAGE)), deadline).await?);
        }
        Ok(queue)
    }

    /// Returns where the next page starts. Each entry is created at a revision of its own.
    fn add(&mut self, prefix: &[u8], page: &Value) -> Option<i64> {
        let pairs = list(&page["kvs"]);
        self.entries.extend(pairs.iter().filter_map(Entry::parse).filter(|entry| entry.prefix() == prefix));
        let next = number(&pairs.last()?["create_revision"]).saturating_sub(1);
        (page["more"] == true && next > 0).then_some(next)
    }

    /// Of a whole queue, the oldest first.
    pub fn holders(&self) -> impl Iterator<Item = &Entry> {
        let holds = |(place, entry): &(usize, &Entry)| {
            entry.is_held() || (*place == 0 && entry.state == State::Foreign)
        };
        self.entries.iter().rev().enumerate().filter(holds).map(|(_, entry)| entry)
    }
}

/// The nearest of the `earlier` entries that keeps `mode` from holding.
pub(super) fn blocker(mode: Mode, earlier: &[Entry]) -> Option<&Entry> {
    match mode {
        Mode::Exclusive => earlier.first(),
        Mode::Permit(count) if earlier.len() >= count as usize => earlier.first(),
        _ => earlier.iter().find(|entry| entry.mode != mode || entry.state == State::Promoting),
    }
}

/// The number of permits of a holder that has another than `mode`.
pub(super) fn other_permits(mode: Mode, earlier: &[Entry]) -> Option<u32> {
    let holders = earlier.iter().filter(|entry| entry.state != State::Waiting);
    holders.map(Entry::permits).find(|count| *count != permits_of(mode))
}
