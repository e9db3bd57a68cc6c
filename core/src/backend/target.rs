//! From what the caller wrote to a backend.

use std::sync::Arc;

use smallvec::SmallVec;

use super::{ALL, BACKENDS, Backend, Kind, Location};
use crate::error::{Error, Result};
use crate::net::url;

/// Where locks live, as the caller wrote it. It may hold a password, so it has no `Debug`.
#[derive(Clone, PartialEq, Eq)]
pub struct Target<Text> {
    pub kind: Kind,
    /// The directory, or the servers. Each text may have several URLs with commas between them.
    pub locations: SmallVec<[Text; 1]>,
    table: Option<Text>,
}

impl<Text: AsRef<[u8]>> Target<Text> {
    pub fn new(kind: Kind, locations: impl IntoIterator<Item = Text>) -> Self {
        Self { kind, locations: locations.into_iter().collect(), table: None }
    }

    /// Given a table, it is the backend of the same class that has one.
    pub fn with_table(self, table: Option<Text>) -> Result<Self> {
        if table.is_none() {
            return Ok(self);
        }
        let with_tables = || ALL.into_iter().filter(|kind| kind.has_table);
        let kind = with_tables().find(|kind| kind.class == self.kind.class).ok_or_else(|| {
            Error::invalid("table", format!("can be given only with a {} URL", usual_schemes(with_tables())))
        })?;
        Ok(Self { kind, table, ..self })
    }

    pub fn map<'a, Other>(&'a self, convert: impl Fn(&'a [u8]) -> Other) -> Target<Other> {
        let one = |text: &'a Text| convert(text.as_ref());
        Target {
            kind: self.kind,
            locations: self.locations.iter().map(one).collect(),
            table: self.table.as_ref().map(one),
        }
    }

    pub fn is_same(&self, other: &Target<&[u8]>) -> bool {
        self.kind == other.kind
            && self.locations.iter().map(Text::as_ref).eq(other.locations.iter().copied())
            && self.table.as_ref().map(Text::as_ref) == other.table
    }
}

impl Target<Vec<u8>> {
    /// Picks the backend by the scheme, and by whether there are several URLs.
    pub fn from_urls(texts: &[&[u8]]) -> Result<Self> {
        let with_scheme = |scheme: String| ALL.into_iter().filter(move |kind| kind.has_scheme(&scheme));
        let keeps_commas = |scheme: &str| {
            with_scheme(scheme.into()).any(|kind| {
                matches!(kind.location, Location::Directory | Location::Hosts | Location::Cluster)
            })
        };
        let urls = url::split_lists_except(texts, keeps_commas).map_err(|why| Error::invalid("url", why))?;
        let (scheme, rest) = url::split_scheme(urls[0]);
        match with_scheme(scheme).find(|kind| urls.len() == 1 || kind.location.takes_several_urls()) {
            Some(kind) if kind.location == Location::Directory => {
                Ok(Self::new(kind, [percent_encoding::percent_decode_str(rest).collect()]))
            }
            Some(kind) => Ok(Self::new(kind, urls.iter().map(|url| url.as_bytes().to_vec()))),
            None if urls.len() > 1 => {
                let several = ALL.into_iter().filter(|kind| kind.location.takes_several_urls());
                Err(Error::invalid("url", format!("may list only {} servers", usual_schemes(several))))
            }
            None => Err(Error::invalid("url", format!("must start with {}", usual_schemes(ALL.into_iter())))),
        }
    }
}

impl Target<&[u8]> {
    pub fn open(&self) -> Result<Arc<dyn Backend>> {
        if self.locations.len() != 1 && !self.kind.location.takes_several_urls() {
            return Err(Error::invalid("server", "must name one server"));
        }
        BACKENDS[self.kind.code].1(&self.locations, self.table)
    }
}

/// As in "redis://, mysql:// or postgres://".
fn usual_schemes(kinds: impl Iterator<Item = Kind>) -> String {
    let mut schemes = Vec::new();
    for scheme in kinds.map(|kind| format!("{}://", kind.schemes[0])) {
        schemes.extend(Some(scheme).filter(|scheme| !schemes.contains(scheme)));
    }
    let last = schemes.pop().unwrap_or_default();
    if schemes.is_empty() { last } else { format!("{} or {last}", schemes.join(", ")) }
}
