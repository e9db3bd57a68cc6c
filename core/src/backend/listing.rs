//! Listing a server's locks: the pattern that chooses them, and a page of the answer.

use super::holder::Holder;
use crate::error::{Error, Result};
use crate::key::MAX_KEY_BYTES;

/// Room for a prefix and a key with every byte escaped.
const MAX_PATTERN_BYTES: usize = 4 * MAX_KEY_BYTES;

/// What one short request found.
#[derive(Debug, Default)]
pub struct Page {
    /// Each has its `key`. The engine drops those that do not match, and those that it has seen.
    pub holders: Vec<Holder>,
    /// About how many keys or rows the server went through.
    pub scanned: u64,
    /// The cursor of the next page. Only the backend reads it.
    pub next: Option<Vec<u8>>,
}

/// A glob over bytes: `*`, `?`, `[a-z]`, `[^a-z]`, and `\` before a byte that means itself.
#[derive(Debug)]
pub struct Pattern(Vec<Part>);

#[derive(Debug, PartialEq)]
enum Part {
    Byte(u8),
    AnyRun,
    Class { ranges: Vec<(u8, u8)>, is_negated: bool },
}

impl Pattern {
    pub fn new(text: &[u8]) -> Result<Self> {
        if text.len() > MAX_PATTERN_BYTES {
            let reason = format!("must be at most {MAX_PATTERN_BYTES} bytes long, not {}", text.len());
            return Err(Error::invalid("pattern", reason));
        }
        let (mut parts, mut rest) = (Vec::new(), text);
        loop {
            let part;
            (part, rest) = match rest {
                [] => return Ok(Self(parts)),
                [b'*', rest @ ..] => (Part::AnyRun, rest),
                [b'?', rest @ ..] => (Part::Class { ranges: Vec::new(), is_negated: true }, rest),
                [b'[', rest @ ..] => class(rest)?,
                [b'\\', byte, rest @ ..] | [byte, rest @ ..] => (Part::Byte(*byte), rest),
            };
            parts.push(part);
        }
    }

    pub fn matches(&self, name: &[u8]) -> bool {
        let (mut part, mut byte, mut latest_run) = (0, 0, None);
        while byte < name.len() {
            match (self.0.get(part), latest_run) {
                (Some(Part::AnyRun), _) => (part, latest_run) = (part + 1, Some((part + 1, byte))),
                (Some(one), _) if one.accepts(name[byte]) => (part, byte) = (part + 1, byte + 1),
                (_, Some((after, from))) => {
                    (part, byte, latest_run) = (after, from + 1, Some((after, from + 1)))
                }
                (_, None) => return false,
            }
        }
        self.0[part..].iter().all(|part| *part == Part::AnyRun)
    }

    /// What every match starts with.
    pub fn prefix(&self) -> Vec<u8> {
        self.literals().next().unwrap_or_default()
    }

    /// The longest text that every match has somewhere after its prefix.
    pub fn infix(&self) -> Vec<u8> {
        self.literals().skip(1).max_by_key(Vec::len).unwrap_or_default()
    }

    fn literals(&self) -> impl Iterator<Item = Vec<u8>> {
        let byte = |part: &Part| if let Part::Byte(byte) = part { Some(*byte) } else { None };
        self.0.split(move |part| byte(part).is_none()).map(move |run| run.iter().filter_map(byte).collect())
    }
}

impl Part {
    fn accepts(&self, byte: u8) -> bool {
        match self {
            Self::Byte(own) => *own == byte,
            Self::AnyRun => true,
            Self::Class { ranges, is_negated } => {
                ranges.iter().any(|(low, high)| (*low..=*high).contains(&byte)) != *is_negated
            }
        }
    }
}

/// Reads from after the `[` to after the `]`.
fn class(text: &[u8]) -> Result<(Part, &[u8])> {
    let is_negated = matches!(text, [b'^' | b'!', ..]);
    let (mut ranges, mut rest) = (Vec::new(), &text[is_negated.into()..]);
    loop {
        let range;
        (range, rest) = match rest {
            [] => {
                return Err(Error::invalid("pattern", "has a [ with no ]; write \\[ for the bracket itself"));
            }
            [b']', rest @ ..] => return Ok((Part::Class { ranges, is_negated }, rest)),
            [b'\\', byte, rest @ ..] => ((*byte, *byte), rest),
            [low, b'-', high, rest @ ..] if *high != b']' => ((*low, *high), rest),
            [byte, rest @ ..] => ((*byte, *byte), rest),
        };
        ranges.push(range);
    }
}

#[test]
fn patterns_match_as_globs_do() {
    for (pattern, matching, other) in [
        ("a*b*c", "abxbcc", "abxbcx"),
        ("*", "a/b\n", "\0"),
        ("a?", "ab", "a"),
        ("[a-c-]x", "-x", "dx"),
        ("[^a]", "b", "a"),
        ("\\*\\[", "*[", "a["),
        ("a\\", "a\\", "a"),
    ] {
        let glob = Pattern::new(pattern.as_bytes()).unwrap();
        assert!(glob.matches(matching.as_bytes()), "{pattern}");
        assert_eq!(glob.matches(other.as_bytes()), pattern == "*", "{pattern}");
    }
    let glob = Pattern::new(b"a\\*:?x*order*").unwrap();
    assert_eq!((glob.prefix(), glob.infix()), (b"a*:".into(), b"order".into()));
}
