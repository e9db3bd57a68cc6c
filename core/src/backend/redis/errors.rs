//! What Redis's errors mean.

use redis::ServerError;

use crate::error::quoted;
use crate::failure::{Cause, Failure};

/// Redirects and `NOSCRIPT` are steps of the protocol, and are handled before this.
///
/// A script is never refused halfway. What forbids writing stops its first write, and a full
/// server lets a script that has begun to write go on.
pub(super) fn refusal(error: &ServerError) -> Failure {
    let text = text(error);
    Failure::from_server(
        classify_text(&text),
        error.code(),
        format_args!("it answered {}", quoted(text.as_bytes())),
    )
}

fn classify_text(text: &str) -> Cause {
    let has = |parts: &[&str]| parts.iter().any(|part| text.contains(part));
    match text.split(' ').next().unwrap_or_default() {
        "BUSY" | "LOADING" | "CLUSTERDOWN" | "TRYAGAIN" | "NOREPLICAS" | "MISCONF" | "OOM" => {
            Cause::RefusedForNow
        }
        "READONLY" | "MASTERDOWN" => Cause::Demoted,
        "NOAUTH" | "NOPERM" | "WRONGPASS" | "DENIED" => Cause::Denied,
        "UNSUPPORTED" => Cause::Unsupported,
        _ if has(&["max number of clients"]) => Cause::RefusedForNow,
        // The one key expired under the script, and so now belongs to its slot's next owner.
        _ if has(&["non local key", "cluster is down"]) => Cause::RefusedForNow,
        _ if has(&["The user executing the script", "ACL failure", "invalid password"]) => Cause::Denied,
        _ if has(&["unknown command", "unsupported command", "Unknown Redis command"]) => Cause::Unsupported,
        // twemproxy and Envoy pass on what became of their own connection.
        _ if has(&["Connection ", "Broken pipe", "No route to host", "upstream "]) => Cause::Disconnected,
        _ => Cause::Other,
    }
}

/// Whether the server, or the user's rights, rule this command out.
pub(super) fn lacks_command(failure: &Failure, command: &str) -> bool {
    matches!(failure.cause, Cause::Denied | Cause::Unsupported)
        && failure.text.to_ascii_lowercase().contains(command)
}

/// A lock and its side keys are not in one place: their slot is moving, or the server hashes names in its own way.
pub(super) fn are_keys_apart(failure: &Failure) -> bool {
    failure.has_code("TRYAGAIN") || failure.text.contains("CROSSSLOT")
}

pub(super) fn unexpected() -> Failure {
    Failure::disconnected("its reply is not one that Redis gives").with_unknown_outcome(true)
}

/// Leaves out the arguments that an "unknown command" error repeats: those of AUTH are secret.
fn text(error: &ServerError) -> String {
    let details = error.details().unwrap_or_default().split(", with args").next().unwrap_or_default();
    unwrapped(&format!("{} {details}", error.code())).into()
}

/// Before 7.0, an error inside a script comes behind its position, and loses its place as the first word.
fn unwrapped(text: &str) -> &str {
    let is_wrapped = text.starts_with("ERR Error running script") || text.starts_with("@user_script");
    let inner =
        text.rsplit_once("user_script:").filter(|_| is_wrapped).and_then(|(_, rest)| rest.split_once(": "));
    inner.map_or(text, |(_, inner)| inner.trim_start_matches('-').trim_end())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_means_the_same_inside_a_script() {
        let readonly = "READONLY You can't write against a read only replica.";
        let oom = "OOM command not allowed when used memory > 'maxmemory'.";
        let acl = "The user executing the script can't run this command or subcommand";
        for (error, refusal) in
            [(readonly, Cause::Demoted), (oom, Cause::RefusedForNow), (acl, Cause::Denied)]
        {
            for text in [
                format!("{error} script: 0a1b, on @user_script:9."),
                format!(
                    "ERR Error running script (call to f_0a1b): @user_script:9: @user_script: 9: -{error}  "
                ),
                format!("@user_script: 9: -{error}"),
            ] {
                assert_eq!(classify_text(unwrapped(&text)), refusal, "{text}");
            }
        }
    }
}
