//! What `check()` finds wrong with the cluster.

use super::client::Client;
use super::messages;
use crate::backend::Warnings;
use crate::clock::Deadline;
use crate::failure::Outcome;
use crate::runtime::join_all;

pub(super) async fn warnings(client: &Client) -> Vec<String> {
    let check_member = |member| async move {
        Warnings::about(member).finish(client.login.connect_to(member).await.map(drop))
    };
    let of_members = join_all(client.login.members.iter().map(check_member).collect::<Vec<_>>()).await;
    let mut whole = Warnings::about(&client.label);
    let reading = check_cluster(client, &mut whole).await;
    [of_members.concat(), whole.finish(reading)].concat()
}

async fn check_cluster(client: &Client, warnings: &mut Warnings) -> Outcome<()> {
    let members = client.ask(messages::members(), Deadline::NONE).await?.body.members;
    let voters = members.iter().filter(|member| !member.is_learner).count();
    if voters < 3 {
        warnings.add(format_args!(
            "it has {voters} voting member(s), so locking stops when one fails; run three"
        ));
    }
    let alarms = client.ask(messages::alarms(), Deadline::NONE).await?.alarms;
    let has = |name| alarms.iter().any(|one| one.alarm.as_deref() == Some(name));
    if has("NOSPACE") {
        warnings.add("it is full (NOSPACE); compact it, defragment it and disarm the alarm");
    }
    if has("CORRUPT") {
        warnings.add("a member's data differ from the others' (CORRUPT); replace that member");
    }
    Ok(())
}
