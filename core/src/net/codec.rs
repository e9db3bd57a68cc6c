//! What a protocol supplies to a [`Connection`](super::Connection).

use bytes::BytesMut;

use crate::failure::Outcome;

/// One protocol's framing, and whatever it remembers for the life of a connection.
pub trait Codec: Send + 'static {
    type Reply: Send + 'static;

    /// Removes the first frame from `inbox`, if it is whole. An error ends the connection.
    fn parse(&mut self, inbox: &mut BytesMut) -> Outcome<Option<Frame<Self::Reply>>>;

    /// Keeps an orderly close out of the server's error log.
    fn write_quit(&self, _out: &mut Vec<u8>) {}
}

#[derive(Debug, PartialEq)]
pub enum Frame<Reply> {
    Reply(Reply),
    /// It answers no request, and is for the listeners of this topic.
    Event(Vec<u8>),
}

/// Any bytes give the same frames, and no panic, wherever the network cuts them.
#[cfg(test)]
pub fn assert_parses_in_any_pieces<C: Codec<Reply: PartialEq + std::fmt::Debug>>(
    new_codec: impl Fn() -> C,
    bytes: &[u8],
    piece: usize,
) -> Vec<Frame<C::Reply>> {
    let parse = |piece| {
        let (mut codec, mut inbox, mut frames) = (new_codec(), BytesMut::new(), Vec::new());
        for chunk in bytes.chunks(piece) {
            inbox.extend_from_slice(chunk);
            loop {
                match codec.parse(&mut inbox) {
                    Ok(Some(frame)) => frames.push(frame),
                    Ok(None) => break,
                    Err(_) => return frames,
                }
            }
        }
        frames
    };
    let whole = parse(bytes.len().max(1));
    assert_eq!(parse(piece), whole);
    whole
}
