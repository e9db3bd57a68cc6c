//! The two backends on MySQL.

use crate::backend::{Declaration, Feature, Location};

pub const NAMED: Declaration = Declaration {
    code: 5,
    name: "mysql",
    class: "MysqlLock",
    title: "MysqlLock without a table",
    schemes: &["mysql", "mysql2", "mysqli", "mariadb", "pdo-mysql", "pdo_mysql"],
    location: Location::Server,
    has_table: false,
    default_prefix: "",
    features: &[],
    open: |server, table| super::open(server[0], table),
};

pub const TABLE: Declaration = Declaration {
    code: 6,
    name: "mysql-table",
    title: "MysqlLock with a table",
    has_table: true,
    features: &[Feature::Leases, Feature::Fence],
    ..NAMED
};
