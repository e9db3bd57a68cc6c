//! Questions about a whole server: its locks, and its settings.

use std::collections::HashSet;
use std::sync::Arc;

use super::Server;
use super::retrying::call;
use crate::backend::{Holder, Pattern};
use crate::error::Result;
use crate::key::Key;
use crate::net::Repeat;
use crate::token::Token;

/// One pass over a server's locks. It asks for a page only when told to.
pub struct Scan {
    server: Arc<Server>,
    /// Each gets a pass of its own.
    patterns: Vec<Pattern>,
    shows_origins: bool,
    pass: usize,
    cursor: Vec<u8>,
    /// A server may name a key twice, and so may two servers.
    seen: HashSet<Vec<u8>>,
    scanned: u64,
}

impl Scan {
    /// Finds the names that match `glob`, as a whole or after `prefix`. Does no I/O.
    pub fn new(server: Arc<Server>, prefix: &[u8], glob: &[u8], shows_origins: bool) -> Result<Self> {
        let mut patterns = vec![Pattern::new(glob)?];
        if !glob.starts_with(b"*") && !patterns[0].prefix().starts_with(prefix) {
            let escaped = prefix.iter().flat_map(|byte| [b'\\', *byte]);
            // One that is too long with the prefix can match no name.
            patterns.extend(Pattern::new(&escaped.chain(glob.iter().copied()).collect::<Vec<_>>()));
        }
        Ok(Self {
            server,
            patterns,
            shows_origins,
            pass: 0,
            cursor: Vec::new(),
            seen: HashSet::new(),
            scanned: 0,
        })
    }

    pub fn restart(&mut self) {
        (self.pass, self.cursor, self.seen, self.scanned) = Default::default();
    }

    pub fn scanned(&self) -> u64 {
        self.scanned
    }

    /// `None` at the end. A page may be empty, and one that failed can be asked for again.
    pub fn next_page(&mut self) -> Result<Option<Vec<Holder>>> {
        let (Some(pattern), backend) = (self.patterns.get(self.pass), &*self.server.backend) else {
            return Ok(None);
        };
        let mut page = call(backend, Repeat::Allowed, || backend.list(pattern, &self.cursor))?;
        self.pass += usize::from(page.next.is_none());
        (self.cursor, self.scanned) = (page.next.unwrap_or_default(), self.scanned + page.scanned);
        page.holders.retain(|holder| {
            holder.key.as_ref().is_some_and(|key| pattern.matches(key) && self.seen.insert(key.clone()))
        });
        if !self.shows_origins {
            page.holders.iter_mut().for_each(Holder::hide_origin);
        }
        Ok(Some(page.holders))
    }
}

impl Server {
    /// Fails where a lock under `prefix` could not even be looked at: no warning must never mean no answer.
    pub fn warnings(&self, prefix: &[u8]) -> Result<Vec<String>> {
        let unused = Key::new(prefix, &[b"distlock-check:", Token::generate().as_bytes()].concat())?;
        call(&*self.backend, Repeat::Allowed, || self.backend.holder(&unused))?;
        Ok(self.backend.warnings().wait())
    }
}
