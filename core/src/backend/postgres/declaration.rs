//! The backends on PostgreSQL.

use crate::backend::{Declaration, Feature, Location};

pub const ADVISORY: Declaration = Declaration {
    code: 7,
    name: "postgres",
    class: "PostgresLock",
    title: "PostgresLock without a table",
    schemes: &["postgres", "postgresql", "pgsql", "pdo-pgsql", "pdo_pgsql"],
    location: Location::Hosts,
    has_table: false,
    default_prefix: "",
    features: &[Feature::Fence, Feature::Readers],
    open: |server, table| super::open(server[0], table),
};

pub const TABLE: Declaration = Declaration {
    code: 8,
    name: "postgres-table",
    title: "PostgresLock with a table",
    has_table: true,
    features: &[Feature::Leases, Feature::Fence],
    ..ADVISORY
};
