//! Redis's requests and replies as bytes.

use std::io::Write;

use smallvec::SmallVec;

use crate::servers::{parse, split_line};

pub type Words<'a> = SmallVec<[&'a [u8]; 16]>;

#[derive(Debug, Clone, PartialEq)]
pub enum Reply {
    Nil,
    Status(String),
    Error(String),
    Integer(i64),
    Text(Vec<u8>),
    Array(Vec<Reply>),
    /// Names and values in turn.
    Map(Vec<Reply>),
    Push(Vec<Reply>),
}

impl Reply {
    pub fn ok() -> Self {
        Self::Status("OK".into())
    }

    pub fn text(text: impl AsRef<[u8]>) -> Self {
        Self::Text(text.as_ref().into())
    }

    pub fn count(count: usize) -> Self {
        Self::Integer(count as i64)
    }

    pub fn write(&self, is_resp3: bool, out: &mut Vec<u8>) {
        let mut list = |mark, length, items: &[Self]| {
            write!(out, "{mark}{length}\r\n")
                .map(|()| items.iter().for_each(|item| item.write(is_resp3, out)))
        };
        let written = match self {
            Self::Map(items) if is_resp3 => list('%', items.len() / 2, items),
            Self::Push(items) if is_resp3 => list('>', items.len(), items),
            Self::Array(items) | Self::Map(items) | Self::Push(items) => list('*', items.len(), items),
            Self::Nil => out.write_all(if is_resp3 { b"_\r\n" } else { b"$-1\r\n" }),
            Self::Status(text) => write!(out, "+{text}\r\n"),
            Self::Error(text) => write!(out, "-{text}\r\n"),
            Self::Integer(number) => write!(out, ":{number}\r\n"),
            Self::Text(text) => {
                write!(out, "${}\r\n", text.len()).map(|()| out.extend(text.iter().chain(b"\r\n")))
            }
        };
        written.expect("a vector takes any bytes");
    }
}

/// The first request and its length, if it is whole.
pub fn parse_request(input: &[u8]) -> Option<(Words<'_>, usize)> {
    let (header, mut rest) = split_line(input)?;
    let mut words = Words::new();
    for _ in 0..parse(&header[1..])? {
        let (header, body) = split_line(rest)?;
        let length = parse(&header[1..])?;
        rest = body.get(length + 2..)?;
        words.push(&body[..length]);
    }
    Some((words, input.len() - rest.len()))
}
