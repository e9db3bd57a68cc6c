//! The readable record of a round. A round that fails is run a second time to make it.

use std::cell::RefCell;
use std::fmt::Arguments;

use distlock_core::key::MARKER;

use crate::plan::KEYS;
use crate::time::as_seconds;
use crate::world::now;

/// Its arguments are evaluated only in a traced round, so they must change nothing.
macro_rules! trace {
    ($($text:tt)+) => {
        if let Some(trace) = &$crate::world::world().trace {
            trace.add(format_args!($($text)+));
        }
    };
}

#[derive(Default)]
pub struct Trace(RefCell<Vec<String>>);

impl Trace {
    pub fn add(&self, text: Arguments) {
        let text = text.to_string().replace(MARKER, "~");
        self.0.borrow_mut().push(format!("{:11.6} {}", as_seconds(now()), with_short_ids(&text)));
    }

    pub fn whole(&self) -> String {
        self.0.borrow().join("\n")
    }

    /// The last lines up to the violation, without those that concern only other keys.
    pub fn before(&self, violation: &str, count: usize) -> String {
        let concerns = |line: &&String| {
            let mut named = KEYS.iter().filter(|key| line.contains(**key)).peekable();
            named.peek().is_none() || named.any(|key| violation.contains(key))
        };
        let names_key = KEYS.iter().any(|key| violation.contains(key));
        let all = self.0.borrow();
        let lines: Vec<_> = all.iter().filter(|line| !names_key || concerns(line)).cloned().collect();
        lines[lines.len().saturating_sub(count)..].join("\n")
    }
}

/// Bytes from the wire, on one line.
pub fn shown(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes);
    text.split(['\0', '\r', '\n']).filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ")
}

/// Cuts UUIDs and hashes to their last digits.
pub fn with_short_ids(text: &str) -> String {
    let is_of_id = |letter: char| letter.is_ascii_hexdigit() || letter == '-';
    let shorten = |piece: &str| {
        let id = piece.trim_end_matches(|letter| !is_of_id(letter));
        if id.len() >= 32 { format!("#{}{}", &id[id.len() - 4..], &piece[id.len()..]) } else { piece.into() }
    };
    text.split_inclusive(|letter| !is_of_id(letter)).map(shorten).collect()
}
