//! A parsed URL. Each of its options is taken, ignored or refused on purpose; `finish` refuses the rest.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use crate::error::quoted;
use crate::net::{Address, Password};
use crate::working_directory;

/// Where phpredis and Laravel have the options of PHP's `ssl` context.
const SSL_CONTEXTS: [&str; 3] = ["stream[", "context[stream][", "context[ssl]["];

/// The name of an option that holds a secret has one of these.
const SECRET_WORDS: [&str; 3] = ["pass", "auth", "secret"];

/// Without quotes, php.ini computes a number from a value with `&`, `|` or `^`, and ends a value at any of
/// `; = ~ ! ( ) '`. Each error that such a remnant can cause ends with this.
pub(super) const QUOTING_ADVICE: &str = "in php.ini, put double quotes around the value";

pub type Parsed<T> = Result<T, String>;

/// The parts of a URL, percent-decoded. It has no `Debug`, as it holds the password.
#[derive(Default)]
pub struct ServerUrl {
    pub scheme: String,
    pub user: Option<Vec<u8>>,
    pub password: Option<Vec<u8>>,
    /// Tells `user:@host` from `user@host`.
    pub has_empty_password: bool,
    /// Empty if the URL has no host. A path with no host before it is a socket.
    pub addresses: Vec<Address>,
    /// The socket came from the path, as in `scheme:///a`, and not from a host such as `%2Fa`.
    pub has_socket_in_path: bool,
    /// The segments that are not empty.
    pub path: Vec<String>,
    /// Those not yet taken.
    pub(super) options: Vec<UrlOption>,
    /// It was written for PDO or libpq as a list of `name=value`, and has only options.
    pub is_dsn: bool,
}

pub(super) struct UrlOption {
    /// In lower case.
    name: String,
    /// The name for messages.
    written: String,
    value: Vec<u8>,
    /// The query is just this name, which is what php.ini leaves of it. Only a flag may be written so.
    lacks_value: bool,
    /// Its name may be the rest of a password that has a raw `&`, `;` or space.
    follows_secret: bool,
}

pub(super) fn hide_names_after_secrets(mut options: Vec<UrlOption>) -> Vec<UrlOption> {
    let mut follows_secret = false;
    for option in &mut options {
        option.follows_secret = follows_secret;
        follows_secret = SECRET_WORDS.iter().any(|word| option.name.contains(word));
    }
    options
}

impl UrlOption {
    pub fn new(written: &str, value: Vec<u8>) -> Self {
        let name = written.trim().to_ascii_lowercase();
        let in_context = SSL_CONTEXTS.iter().find_map(|context| name.strip_prefix(context));
        let name = in_context.map(|rest| format!("ssl[{rest}")).unwrap_or(name);
        Self { name, written: written.trim().into(), value, lacks_value: false, follows_secret: false }
    }

    pub fn without_value(written: &str) -> Self {
        Self { lacks_value: true, ..Self::new(written, Vec::new()) }
    }

    fn is_one_of(&self, names: &[&str]) -> bool {
        !self.lacks_value && self.has_name(names)
    }

    /// A name that ends in `[` stands for every member of that array.
    fn has_name(&self, names: &[&str]) -> bool {
        names.iter().any(|name| self.name == *name || (name.ends_with('[') && self.name.starts_with(name)))
    }

    fn text(&self) -> String {
        String::from_utf8_lossy(&self.value).into_owned()
    }

    fn objection(&self, wanted: &str) -> String {
        format!("has a bad option {}: it must be {wanted}", quoted(self.written.as_bytes()))
    }
}

impl ServerUrl {
    /// Removes the options with these names, and gives each one's name in lower case and its value.
    pub fn take_all(&mut self, names: &[&str]) -> Vec<(String, Vec<u8>)> {
        let taken = self.options.extract_if(.., |option| option.is_one_of(names));
        taken.map(|option| (option.name, option.value)).collect()
    }

    /// Of several, the last counts, as in PHP and libpq.
    fn take_last(&mut self, names: &[&str]) -> Option<UrlOption> {
        self.options.extract_if(.., |option| option.is_one_of(names)).last()
    }

    pub fn take(&mut self, names: &[&str]) -> Option<String> {
        self.take_last(names).map(|option| option.text())
    }

    /// An empty value, as from a variable that is not set, is none.
    pub fn take_bytes(&mut self, names: &[&str]) -> Option<Vec<u8>> {
        self.take_last(names).map(|option| option.value).filter(|value| !value.is_empty())
    }

    pub fn take_given(&mut self, names: &[&str]) -> Option<String> {
        self.take(names).filter(|value| !value.is_empty())
    }

    /// A file is read later, and perhaps on another thread, so its path is made absolute now.
    pub fn take_path(&mut self, names: &[&str]) -> Option<PathBuf> {
        self.take_path_as_written(names).map(|path| working_directory::absolute(&path).unwrap_or(path))
    }

    /// For a socket, whose path is limited to about 100 bytes. PHP's own clients leave it relative too.
    pub fn take_path_as_written(&mut self, names: &[&str]) -> Option<PathBuf> {
        self.take_bytes(names).map(|path| OsStr::from_bytes(&path).into())
    }

    /// `wanted` describes a good value.
    pub fn take_parsed<T>(
        &mut self,
        names: &[&str],
        wanted: &str,
        parse: impl Fn(&str) -> Option<T>,
    ) -> Parsed<Option<T>> {
        let checked = |option: UrlOption| {
            parse(option.text().trim())
                .filter(|_| !option.value.contains(&0))
                .ok_or_else(|| option.objection(wanted))
        };
        self.take_last(names).map(checked).transpose()
    }

    pub fn take_flag(&mut self, names: &[&str]) -> Parsed<Option<bool>> {
        self.options
            .iter_mut()
            .filter(|option| option.has_name(names))
            .for_each(|flag| flag.lacks_value = false);
        self.take_parsed(names, "1 or 0", parse_flag)
    }

    /// The file that `option` names, or else the password that was `given` in the URL.
    pub fn take_password(&mut self, option: &str, given: Option<Vec<u8>>) -> Parsed<Option<Password>> {
        match (self.take_parsed(&[option], "a path", |path| working_directory::absolute(path).ok())?, given) {
            (Some(_), Some(_)) => Err(format!("has both a password and the option \"{option}\"")),
            (file, given) => Ok(file.map(Password::File).or(given.map(Password::Given))),
        }
    }

    /// For a server that needs a user with its password.
    pub fn take_credentials(&mut self) -> Parsed<Option<(Vec<u8>, Password)>> {
        let user = self.take_bytes(&["user", "username"]).or(self.user.take());
        let given = self.take_bytes(&["password"]).or(self.password.take());
        match (user, self.take_password("password_file", given)?) {
            (None, None) => Ok(None),
            (Some(user), Some(password)) => Ok(Some((user, password))),
            _ => Err("must have both a user and a password, or neither".into()),
        }
    }

    /// The name as it was written, and the value, of an option that stays to be taken.
    pub fn peek(&self, names: &[&str]) -> Option<(String, String)> {
        let option = self.options.iter().rfind(|option| option.is_one_of(names))?;
        Some((option.written.clone(), option.text()))
    }

    /// Adds an option that any of the URL's own overrides.
    pub fn set_default(&mut self, name: &str, value: &OsStr) {
        self.options.insert(0, UrlOption::new(name, value.as_bytes().into()));
    }

    /// For options that cannot matter to a lock.
    pub fn ignore(&mut self, names: &[&str]) {
        self.options.retain(|option| !option.has_name(names));
    }

    /// For options that would matter, but are not supported. An empty one says nothing.
    pub fn refuse(&mut self, names: &[&str], advice: &str) -> Parsed<()> {
        match self
            .options
            .extract_if(.., |option| option.is_one_of(names))
            .find(|option| !option.value.is_empty())
        {
            Some(option) => {
                Err(format!("has the unsupported option {}: {advice}", quoted(option.written.as_bytes())))
            }
            None => Ok(()),
        }
    }

    /// Fails on the first option that nobody took.
    pub fn finish(&self) -> Parsed<()> {
        let Some(option) = self.options.first() else { return Ok(()) };
        let name = quoted(option.written.as_bytes());
        Err(if option.follows_secret {
            "has an unknown option right after a password; if it is part of the password, escape what precedes it"
                .into()
        } else if option.lacks_value {
            format!("has the option {name} without a value; {QUOTING_ADVICE}")
        } else {
            format!("has an unknown option {name}")
        })
    }
}

pub fn parse_flag(value: &str) -> Option<bool> {
    match &*value.to_ascii_lowercase() {
        "1" | "true" | "on" | "yes" | "" => Some(true),
        "0" | "false" | "off" | "no" => Some(false),
        _ => None,
    }
}

pub fn parse_port(value: &str) -> Option<u16> {
    value.trim().parse().ok().filter(|port| *port > 0)
}
