//! The settings of a Memcached server that make it unsafe for locks.

use std::sync::Arc;

use super::codec::Response;
use super::login::Login;
use super::marker;
use crate::backend::Warnings;
use crate::backend::node::Marker;
use crate::clock::Deadline;
use crate::failure::{Cause, Failure, Outcome};

pub(super) async fn unsafe_settings(login: &Arc<Login>) -> Vec<String> {
    let mut warnings = Warnings::about(&login.address);
    let reading = read(login, &mut warnings).await;
    warnings.finish(reading)
}

async fn read(login: &Arc<Login>, warnings: &mut Warnings) -> Outcome<()> {
    // A connection of its own: twemproxy closes it over `stats`.
    let connection = login.clone().connect().await?;
    if !connection.with_codec(|codec| codec.has_meta_commands) {
        warnings.add(
            "it has no meta commands, so resume() with keepToken fails; \
             use Memcached 1.6 or later with no twemproxy in front",
        );
    }
    if marker::refresh(&connection, login, Deadline::NONE).await? == Marker::HIDDEN {
        warnings.add_forgetful(login.grace, "a direct connection, with no proxy in between");
    }
    let answer = connection.send(|_, out| out.extend(b"stats settings\r\n")).get(Deadline::NONE).await;
    let settings = match answer {
        Ok(Response::Stats(settings)) => settings,
        Err(failure) if failure.cause == Cause::Silent => return Err(failure),
        _ => String::new(),
    };
    match settings.lines().find_map(|line| line.strip_prefix("STAT evictions ")) {
        None => return Err(Failure::new(Cause::Other, "\"stats settings\" was refused")),
        _ if settings.contains("STAT proxy_enabled yes") => {
            return Err(Failure::new(Cause::Other, "it is a proxy, and shows only its own"));
        }
        Some("off") => (),
        Some(_) => warnings.add(
            "a full server evicts locks that are detached, or whose holder is paused; \
             give locks a server of their own, started with -M",
        ),
    }
    Ok(())
}
