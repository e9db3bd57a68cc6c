//! What `check()` finds wrong with the server of a lock table.

use super::client::Client;
use crate::backend::Warnings;
use crate::clock::Deadline;

pub(super) async fn warnings(client: &Client) -> Vec<String> {
    let mut warnings = Warnings::about(client.sql.settings().hosts());
    for (question, warning) in client.sql.unsafe_settings() {
        match client.ask_on(None, (*question).into(), Deadline::NONE).await {
            Ok(answer) if answer.flag() == Some(true) => warnings.add(warning),
            Ok(_) => (),
            Err(failure) => return warnings.finish(Err(failure)),
        }
    }
    warnings.finish(Ok(()))
}
