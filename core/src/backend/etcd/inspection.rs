//! Who holds which lock.

use std::collections::BTreeSet;
use std::time::Duration;

use super::client::Client;
use super::messages::{self, Keys, Range};
use super::queue::{PAGE, Phase, Queue, prefix_of_entry};
use crate::backend::{Holder, Page, Pattern};
use crate::clock::{Deadline, unix_time};
use crate::failure::{Cause, Failure, Outcome};

/// Between two holds, the waiter whose turn it is counts as the holder.
pub(super) async fn holder(client: &Client, queue: &Queue) -> Outcome<Option<Holder>> {
    let Some(first) = queue.holders().next().or(queue.entries.last()) else { return Ok(None) };
    let remaining = client.lease_left(first.lease, Deadline::NONE).await?.length();
    let token = (first.phase != Phase::Foreign).then(|| first.token.clone());
    let waiters = queue.entries.len() - queue.holders().count().max(1);
    let holder = Holder { waiters: Some(waiters as u32), ..Holder::with_token(token, remaining) };
    Ok(Some(match &first.note {
        Some((since, text)) => {
            holder.with_note(unix_time().saturating_sub(Duration::from_millis(*since)), text)
        }
        None => holder,
    }))
}

/// The cursor is the key to start at. No value is read but those of entries.
pub(super) async fn list_page(client: &Client, pattern: &Pattern, cursor: &[u8]) -> Outcome<Page> {
    let namespace = client.namespace.as_bytes();
    let keys = Keys::under(&[namespace, &pattern.prefix()].concat()).starting_at(cursor);
    let call = messages::range(Range::Names { keys, limit: PAGE, keys_only: true });
    let found = client.ask(call, Deadline::NONE).await?.body;
    let pairs = &found.kvs;
    let next = pairs.last().filter(|_| found.more).map(|last| [&last.key[..], &[0]].concat());
    if next.as_deref().is_some_and(|next| next <= cursor) {
        return Err(Failure::new(Cause::Other, "it sends the same keys again"));
    }
    let mut page = Page { holders: Vec::new(), scanned: pairs.len() as u64, next };
    let prefixes: BTreeSet<_> = pairs.iter().filter_map(|pair| prefix_of_entry(&pair.key)).collect();
    for prefix in prefixes {
        let name = prefix.strip_prefix(namespace).and_then(|name| name.strip_suffix(b"/"));
        if let Some(name) = name.filter(|name| pattern.matches(name)) {
            let found = holder(client, &Queue::read(client, prefix, Deadline::NONE).await?).await?;
            page.holders.extend(found.map(|holder| Holder { key: Some(name.to_vec()), ..holder }));
        }
    }
    Ok(page)
}
