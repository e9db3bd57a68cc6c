//! What a backend says of itself, in its own module.

use std::cmp::Ordering;
use std::fmt;

/// One entry of [`ALL`](super::ALL).
pub type Kind = &'static Declaration;

pub struct Declaration {
    /// Its position in [`ALL`](super::ALL). The activity table stores it, and has room for 16.
    pub code: usize,
    /// The name in events and statistics.
    pub name: &'static str,
    pub class: &'static str,
    /// The name in messages.
    pub title: &'static str,
    /// Those that choose it in `Lock::for()`, the usual one first.
    pub schemes: &'static [&'static str],
    pub location: Location,
    pub has_table: bool,
    /// The prefix of a lock that is given none. It is empty where no data can have a lock's name.
    pub default_prefix: &'static str,
    pub features: &'static [Feature],
}

/// What says where its locks live.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Location {
    Directory,
    /// One URL, which ends at a comma.
    Server,
    /// One URL, which may have several hosts with commas between them.
    Hosts,
    /// The members of one cluster, as one URL with several hosts or as a URL for each.
    Cluster,
    /// Any number of URLs.
    Servers,
}

impl Location {
    pub fn takes_several_urls(self) -> bool {
        matches!(self, Self::Cluster | Self::Servers)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Feature {
    /// `maxHold`, `minHold`, `detach`, `resume` and `forceUnlock`.
    Leases,
    Fence,
    Readers,
    Permits,
    /// `once` and `forget`.
    Records,
}

impl Declaration {
    pub fn supports(&self, feature: Feature) -> bool {
        self.features.contains(&feature)
    }

    /// `scheme` is in lower case. What follows a `+` in it is the backend's own matter.
    pub fn has_scheme(&self, scheme: &str) -> bool {
        scheme.split('+').next().is_some_and(|base| self.schemes.contains(&base))
    }
}

impl fmt::Debug for Declaration {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.name)
    }
}

impl PartialEq for Declaration {
    fn eq(&self, other: &Self) -> bool {
        self.code == other.code
    }
}

impl Eq for Declaration {}

impl PartialOrd for Declaration {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Declaration {
    fn cmp(&self, other: &Self) -> Ordering {
        self.code.cmp(&other.code)
    }
}
