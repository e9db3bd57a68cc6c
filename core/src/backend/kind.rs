//! The backends, and what each can promise.

use crate::error::{Error, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    File,
    Memory,
    Memcached,
    Redis,
    RedLock,
    Mysql,
    MysqlTable,
    Postgres,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Feature {
    /// `maxHold`, `detach`, `resume` and `forceUnlock`.
    Leases,
    Fence,
    Readers,
    Permits,
}

impl Kind {
    pub const ALL: [Self; 8] = [
        Self::File,
        Self::Memory,
        Self::Memcached,
        Self::Redis,
        Self::RedLock,
        Self::Mysql,
        Self::MysqlTable,
        Self::Postgres,
    ];

    /// The name in events and statistics.
    pub fn name(self) -> &'static str {
        match self {
            Self::File => "file",
            Self::Memory => "memory",
            Self::Memcached => "memcached",
            Self::Redis => "redis",
            Self::RedLock => "redlock",
            Self::Mysql => "mysql",
            Self::MysqlTable => "mysql-table",
            Self::Postgres => "postgres",
        }
    }

    /// The name in messages.
    pub fn title(self) -> &'static str {
        match self {
            Self::File | Self::Memory => "CacheLock",
            Self::Memcached => "MemcacheLock",
            Self::Redis => "RedisLock",
            Self::RedLock => "RedLock",
            Self::Mysql => "MysqlLock without a table",
            Self::MysqlTable => "MysqlLock with a table",
            Self::Postgres => "PostgresLock",
        }
    }

    pub fn supports(self, feature: Feature) -> bool {
        use Kind::*;
        match feature {
            Feature::Leases => matches!(self, Memcached | Redis | RedLock | MysqlTable),
            Feature::Fence => !matches!(self, Memcached | Mysql),
            Feature::Readers => matches!(self, File | Memory | Redis | RedLock | Postgres),
            Feature::Permits => matches!(self, File | Memory | Redis),
        }
    }

    pub fn require(self, feature: Feature, what: &str) -> Result<()> {
        if self.supports(feature) { Ok(()) } else { Err(self.refusal(feature, what)) }
    }

    pub fn refusal(self, feature: Feature, what: &str) -> Error {
        let mut able: Vec<_> =
            Self::ALL.into_iter().filter(|kind| kind.supports(feature)).map(Self::title).collect();
        able.dedup();
        let able = able.join(", ");
        Error::Unsupported(format!("{} does not support {what}; these do: {able}", self.title()))
    }
}
