//! What holds for one connection to Memcached.

use std::collections::HashMap;

use bytes::BytesMut;

use super::requested_leases::HoldName;
use super::wire::{self, Response};
use crate::failure::{Cause, Outcome};
use crate::net::{Codec, Connection, Frame};

const MAX_REMEMBERED: usize = 1024;
/// Before this, `md` has another reply, or misreads the CAS.
const META_DELETE_VERSION: [u32; 3] = [1, 6, 13];

pub(super) type MemcachedConnection = Connection<Text>;

#[derive(Default)]
pub struct Text {
    /// The login is over, and with it the errors that it expects.
    pub(super) is_ready: bool,
    /// `None` behind a proxy, whose connections outlive a restart of the server.
    pub(super) version: Option<[u32; 3]>,
    pub(super) has_meta_commands: bool,
    /// The CAS of each token added on this connection, which saves its release the read.
    pub(super) added: HashMap<HoldName, u64>,
}

impl Codec for Text {
    type Reply = Response;

    fn parse(&mut self, inbox: &mut BytesMut) -> Outcome<Option<Frame<Response>>> {
        match wire::parse(inbox)? {
            // The server may take the request's data for the next command.
            Some(error @ Response::Error(cause, _)) if self.is_ready && cause != Cause::RefusedForNow => {
                Err(error.into_failure())
            }
            response => Ok(response.map(Frame::Reply)),
        }
    }
}

impl Text {
    pub(super) fn has_meta_delete(&self) -> bool {
        self.has_meta_commands && self.version >= Some(META_DELETE_VERSION)
    }

    pub(super) fn remember(&mut self, hold: HoldName, cas: u64) {
        if self.added.len() == MAX_REMEMBERED {
            self.added.clear();
        }
        if self.version.is_some() {
            self.added.insert(hold, cas);
        }
    }
}
