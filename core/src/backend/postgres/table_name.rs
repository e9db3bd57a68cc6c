//! Which table is meant.

use std::fmt;

use crate::error::{Error, Result};

/// The server cuts a longer name, which could make two tables one.
const LONGEST_NAME: usize = 63;

/// It always has a schema. The server's `search_path` differs between roles, and each would get its own locks.
pub struct TableName {
    schema: String,
    table: String,
}

impl TableName {
    /// `given` is `table` or `schema.table`.
    pub fn new(given: &[u8], url_schema: Option<&str>) -> Result<Self> {
        let rule = "1 to 63 bytes, with no control character or quotation mark";
        let bad_table =
            || Error::invalid("table", format!("must be a table's name or schema.table, each {rule}"));
        let given = str::from_utf8(given).map_err(|_| bad_table())?;
        let (schema, table) = given.split_once('.').map_or((None, given), |(one, other)| (Some(one), other));
        if table.contains('.') || !is_legal(table) || !schema.is_none_or(is_legal) {
            return Err(bad_table());
        }
        let schema = schema.or(url_schema).unwrap_or("public");
        if !is_legal(schema) {
            return Err(Error::invalid("server", format!("must name a schema of {rule}")));
        }
        Ok(Self { schema: schema.into(), table: table.into() })
    }
}

fn is_legal(name: &str) -> bool {
    (1..=LONGEST_NAME).contains(&name.len())
        && !name.contains(|letter: char| letter.is_control() || letter == '"')
}

impl fmt::Display for TableName {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, r#""{}"."{}""#, self.schema, self.table)
    }
}
