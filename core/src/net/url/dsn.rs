//! PDO's data source names, and the `name=value` lists of libpq that its `pgsql:` passes on.

use std::iter::{Peekable, from_fn};
use std::str::Chars;

use super::server_url::{Parsed, UrlOption};

const SCHEMES: [&str; 4] = ["", "mysql", "pgsql", "pgsql+advisory"];
const LOCATIONS: [&str; 5] = ["host", "hostaddr", "unix_socket", "dbname", "service"];

/// Whether `rest`, after this scheme, is such a list. `mysql:pass=word@host` is none.
pub(super) fn is_dsn(scheme: &str, rest: &str) -> bool {
    let is_name = |name: &str| name.trim().bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_');
    let names_location = |(index, _)| {
        LOCATIONS
            .contains(&rest[..index].trim_end().rsplit([';', ' ', '\t', '\n']).next().unwrap_or_default())
    };
    SCHEMES.contains(&scheme)
        && rest.split_once('=').is_some_and(|(name, _)| is_name(name))
        && rest.match_indices('=').any(names_location)
}

pub(super) fn parse(scheme: &str, text: &str) -> Parsed<Vec<UrlOption>> {
    let mut letters = text.chars().peekable();
    let mut options = Vec::new();
    loop {
        read_while(&mut letters, is_separator);
        if letters.peek().is_none() {
            return Ok(options);
        }
        let name = read_while(&mut letters, |letter| letter != '=' && !is_separator(letter));
        read_while(&mut letters, char::is_whitespace);
        // The word is not shown, since it may be the rest of a password.
        letters.next_if_eq(&'=').ok_or("has a word without \"=\"; a DSN is a list of name=value")?;
        let value = if scheme == "mysql" { mysql_value(&mut letters) } else { libpq_value(&mut letters)? };
        options.push(UrlOption::new(&name, value.into_bytes()));
    }
}

fn is_separator(letter: char) -> bool {
    letter == ';' || letter.is_whitespace()
}

fn read_while(letters: &mut Peekable<Chars>, wanted: impl Fn(char) -> bool) -> String {
    from_fn(|| letters.next_if(|letter| wanted(*letter))).collect()
}

/// It ends at a semicolon; two stand for one.
fn mysql_value(letters: &mut Peekable<Chars>) -> String {
    from_fn(|| match letters.next()? {
        ';' => letters.next_if_eq(&';'),
        letter => Some(letter),
    })
    .collect()
}

/// A word, or text in single quotes. A backslash escapes the next letter.
fn libpq_value(letters: &mut Peekable<Chars>) -> Parsed<String> {
    read_while(letters, char::is_whitespace);
    let is_quoted = letters.next_if_eq(&'\'').is_some();
    let mut value = String::new();
    loop {
        match letters.next() {
            Some('\\') => value.extend(letters.next()),
            Some('\'') if is_quoted => return Ok(value),
            Some(letter) if is_quoted || !is_separator(letter) => value.push(letter),
            None if is_quoted => return Err("has a quote that is not closed".into()),
            _ => return Ok(value),
        }
    }
}
