//! As much of HTTP/1.1 as the gateway needs.

use std::io::Write;

use bytes::{Buf, BytesMut};
use httparse::Status;

use super::messages::Call;
use crate::failure::{Failure, Outcome};
use crate::net::{Address, Codec, Connection, Frame, PendingReply};

const MAX_HEADERS: usize = 64;

pub(super) type Gateway = Connection<Http>;

#[derive(Debug, PartialEq)]
pub(super) struct Response {
    pub status: u16,
    pub body: Vec<u8>,
}

#[derive(Default)]
pub(super) struct Http {
    /// Printable ASCII.
    pub auth_token: Option<String>,
    /// The connection carries one watch: its first chunk is the reply, and all that follows is an event.
    is_watch: bool,
    has_replied: bool,
}

impl Http {
    pub fn for_watch(auth_token: Option<String>) -> Self {
        Self { auth_token, is_watch: true, has_replied: false }
    }
}

pub(super) fn send<R>(gateway: &Gateway, call: &Call<R>) -> PendingReply<Http> {
    let body = &call.body;
    gateway.send(|http, out| {
        let _ = match gateway.address() {
            Address::Unix(_) => write!(out, "POST /v3/{} HTTP/1.1\r\nHost: localhost\r\n", call.path),
            host => write!(out, "POST /v3/{} HTTP/1.1\r\nHost: {host}\r\n", call.path),
        };
        if let Some(token) = &http.auth_token {
            let _ = write!(out, "Authorization: {token}\r\n");
        }
        // A member that has no leader then refuses at once, and ends its watches.
        let _ = write!(out, "Grpc-Metadata-Hasleader: true\r\nContent-Length: {}\r\n\r\n{body}", body.len());
    })
}

impl Codec for Http {
    type Reply = Response;

    fn parse(&mut self, inbox: &mut BytesMut) -> Outcome<Option<Frame<Response>>> {
        if self.is_watch && self.has_replied {
            inbox.clear();
            return Ok(Some(Frame::Event(Vec::new())));
        }
        let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
        let mut head = httparse::Response::new(&mut headers);
        let Status::Complete(start) = head.parse(inbox).map_err(garbled)? else { return Ok(None) };
        let header = |name| head.headers.iter().find(|header| header.name.eq_ignore_ascii_case(name));
        let status = head.code.unwrap_or_default();
        let body = match (header("transfer-encoding"), header("content-length")) {
            (Some(_), _) => chunks(&inbox[start..], self.is_watch)?,
            (None, Some(length)) => {
                let length = String::from_utf8_lossy(length.value).trim().parse().map_err(garbled)?;
                inbox[start..].get(..length).map(|body| (body.to_vec(), length))
            }
            // Go's answer to plain text on a TLS port is one.
            (None, None) => return Err(garbled(format_args!("status {status} with no length"))),
        };
        let Some((body, length)) = body else { return Ok(None) };
        inbox.advance(start + length);
        self.has_replied = true;
        Ok(Some(Frame::Reply(Response { status, body })))
    }
}

/// A chunked body, and the number of bytes that it took up.
fn chunks(input: &[u8], first_only: bool) -> Outcome<Option<(Vec<u8>, usize)>> {
    let (mut body, mut rest) = (Vec::new(), input);
    loop {
        let Status::Complete((start, size)) = httparse::parse_chunk_size(rest).map_err(garbled)? else {
            return Ok(None);
        };
        rest = &rest[start..];
        if size == 0 {
            let mut trailers = [httparse::EMPTY_HEADER; MAX_HEADERS];
            return Ok(match httparse::parse_headers(rest, &mut trailers).map_err(garbled)? {
                Status::Complete((length, _)) => Some((body, input.len() - rest.len() + length)),
                Status::Partial => None,
            });
        }
        let Some((chunk, [_, _, after @ ..])) = rest.split_at_checked(size.try_into().map_err(garbled)?)
        else {
            return Ok(None);
        };
        body.extend(chunk);
        rest = after;
        if first_only {
            return Ok(Some((body, input.len() - rest.len())));
        }
    }
}

fn garbled(cause: impl std::fmt::Display) -> Failure {
    Failure::disconnected(format_args!("it does not answer as etcd's JSON gateway does ({cause})"))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::net::assert_parses_in_any_pieces;

    const REPLIES: &[u8] = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{}\
        HTTP/1.1 503 No\r\nTransfer-Encoding: chunked\r\n\r\n1\r\n[\r\n2\r\n1]\r\n0\r\nA: b\r\n\r\n";

    proptest! {
        #[test]
        fn replies_are_framed_wherever_they_are_cut(piece in 1..200usize) {
            let reply = |status, body: &[u8]| Frame::Reply(Response { status, body: body.to_vec() });
            let frames = assert_parses_in_any_pieces(Http::default, REPLIES, piece);
            assert_eq!(frames, [reply(200, b"{}"), reply(503, b"[1]")]);
        }

        #[test]
        fn damage_never_panics(at in 0..REPLIES.len(), junk: Vec<u8>, piece in 1..50usize) {
            assert_parses_in_any_pieces(Http::default, &[&REPLIES[..at], &junk, &REPLIES[at..]].concat(), piece);
        }
    }
}
