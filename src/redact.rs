//! Hides the passwords in a list of server URLs. The list may be malformed, so doubt hides more.

use distlock_core::net::url::split_scheme;

const HIDDEN: &str = "***";
const SECRET_WORDS: [&str; 4] = ["pass", "pwd", "auth", "secret"];

pub fn without_secrets(list: &str) -> String {
    // Any other comma may be part of a password.
    let mut urls: Vec<String> = Vec::new();
    for part in list.split(',').map(str::trim) {
        match urls.last_mut().filter(|_| split_scheme(part).0.is_empty()) {
            Some(url) => url.extend([",", part]),
            None => urls.push(part.into()),
        }
    }
    urls.iter().map(|url| url_without_secrets(url)).collect::<Vec<_>>().join(",")
}

fn url_without_secrets(url: &str) -> String {
    let rest = split_scheme(url).1;
    let scheme = &url[..url.len() - rest.len()];
    match rest.rsplit_once('@') {
        // The `@` may be inside a password option, or the `=` inside a password.
        Some((before, _)) if secret_start(before).is_some() => format!("{scheme}{HIDDEN}"),
        Some((_, location)) => format!("{scheme}{HIDDEN}@{}", without_secret_options(location)),
        None if scheme.ends_with("://") && is_cut_login(rest) => format!("{scheme}{HIDDEN}"),
        None => format!("{scheme}{}", without_secret_options(rest)),
    }
}

/// php.ini ends a value without quotes at `;`, which may leave `user:pass` where a host and its port belong.
fn is_cut_login(rest: &str) -> bool {
    let hosts = rest.split(['/', '?']).next().unwrap_or_default();
    let is_no_port = |text: &str| !text.contains(']') && text.parse::<u16>().is_err();
    hosts.split(',').any(|host| host.rsplit_once(':').is_some_and(|(_, port)| is_no_port(port)))
}

/// Hides all that follows too, since the password may hold an unescaped `&`.
fn without_secret_options(text: &str) -> String {
    secret_start(text).map_or_else(|| text.into(), |start| format!("{}{HIDDEN}", &text[..start]))
}

/// Where the value of the first secret option starts.
fn secret_start(text: &str) -> Option<usize> {
    text.match_indices('=').map(|(index, _)| index + 1).find(|start| {
        let name = text[..*start].rsplit(['?', '&', ';']).next().unwrap_or_default().to_ascii_lowercase();
        // An escape may spell one of the words.
        name.contains('%') || SECRET_WORDS.iter().any(|word| name.contains(word))
    })
}
