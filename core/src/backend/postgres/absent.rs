//! Stands in for this module in a build without it.

mod declaration;

use std::sync::Arc;

pub use self::declaration::*;
use crate::backend::Backend;
use crate::error::{Error, Result};

fn open(_server: &[u8], _table: Option<&[u8]>) -> Result<Arc<dyn Backend>> {
    Err(Error::Unsupported("distlock was built without PostgreSQL".into()))
}
