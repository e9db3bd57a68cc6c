//! Who holds which lock, and what is wrong with the cluster.

use std::collections::BTreeSet;
use std::time::Duration;

use serde_json::json;

use super::client::Client;
use super::entry::{Entry, State};
use super::messages::{Call, bytes, encode, list, merged, under};
use super::queue::{PAGE, Queue};
use crate::backend::{Holder, Page, Pattern, Warnings};
use crate::clock::{Deadline, unix_time};
use crate::failure::Outcome;
use crate::net::Address;
use crate::runtime::join_all;

/// Between two holds, the waiter whose turn it is counts as the holder.
pub(super) async fn holder(client: &Client, queue: &Queue) -> Outcome<Option<Holder>> {
    let Some(first) = queue.holders().next().or(queue.entries.last()) else { return Ok(None) };
    let remaining = client.lease_left(first.lease, Deadline::NONE).await?.length();
    let token = (first.state != State::Foreign).then(|| first.token.clone());
    let waiters = queue.entries.len() - queue.holders().count().max(1);
    let holder = Holder { waiters: Some(waiters as u32), ..Holder::with_token(token, remaining) };
    Ok(Some(match &first.note {
        Some((since, text)) => {
            holder.with_note(unix_time().saturating_sub(Duration::from_millis(*since)), text)
        }
        None => holder,
    }))
}

/// The cursor is the key to start at. No value is read but those under a lock's prefix.
pub(super) async fn list_page(client: &Client, pattern: &Pattern, cursor: &[u8]) -> Outcome<Page> {
    let namespace = client.namespace.as_bytes();
    let mut range = under(&[namespace, &pattern.prefix()].concat());
    if !cursor.is_empty() {
        range["key"] = encode(cursor).into();
    }
    let call = Call::range(merged(range, json!({"keys_only": true, "limit": PAGE})));
    let reply = client.ask(call, Deadline::NONE).await?;
    let pairs = list(&reply["kvs"]);
    let last = pairs.last().filter(|_| reply["more"] == true);
    let next = last.map(|last| [bytes(&last["key"]), vec![0]].concat());
    let mut page = Page { holders: Vec::new(), scanned: pairs.len() as u64, next };
    let prefixes: BTreeSet<_> =
        pairs.iter().filter_map(Entry::parse).map(|one| one.prefix().to_vec()).collect();
    for prefix in prefixes {
        let name = prefix.strip_prefix(namespace).and_then(|name| name.strip_suffix(b"/"));
        if let Some(name) = name.filter(|name| pattern.matches(name)) {
            let found = holder(client, &Queue::read(client, &prefix, Deadline::NONE).await?).await?;
            page.holders.extend(found.map(|holder| Holder { key: Some(name.to_vec()), ..holder }));
        }
    }
    Ok(page)
}

pub(super) async fn warnings(client: &Client) -> Vec<String> {
    let checks = client.login.members.iter().map(|member| check_member(client, member));
    let (clusters, found): (BTreeSet<_>, Vec<_>) =
        join_all(checks.collect::<Vec<_>>()).await.into_iter().unzip();
    let mut whole = Warnings::about(&client.label);
    if clusters.iter().flatten().count() > 1 {
        whole.add("these are members of different clusters, which do not exclude each other; name only one");
    }
    let reading = check_cluster(client, &mut whole).await;
    [found.concat(), whole.finish(reading)].concat()
}

/// Also returns the ID of its cluster.
async fn check_member(client: &Client, member: &Address) -> (Option<String>, Vec<String>) {
    let mut cluster = None;
    let reading = async {
        let gateway = client.login.connect_to(member).await?;
        let call = Call::new("cluster/member/list", json!({}));
        cluster = Some(
            client.ask_on(&gateway, vec![call], Deadline::NONE).await?["header"]["cluster_id"].to_string(),
        );
        Ok(())
    };
    let reading = reading.await;
    (cluster, Warnings::about(member).finish(reading))
}

async fn check_cluster(client: &Client, warnings: &mut Warnings) -> Outcome<()> {
    let members = client.ask(Call::new("cluster/member/list", json!({})), Deadline::NONE).await?;
    let voters = list(&members["members"]).iter().filter(|member| member["isLearner"] != true).count();
    if voters < 3 {
        warnings.add(format_args!(
            "it has {voters} voting member(s), so locking stops when one fails; run three"
        ));
    }
    let status = client.ask(Call::new("maintenance/status", json!({})), Deadline::NONE).await?;
    let has = |alarm| status["errors"].to_string().contains(alarm);
    if has("NOSPACE") {
        warnings.add("it is full (NOSPACE); compact it, defragment it and disarm the alarm");
    }
    if has("CORRUPT") {
        warnings.add("a member's data differ from the others' (CORRUPT); replace that member");
    }
    Ok(())
}
