use std::sync::Arc;

use super::Backend;
use crate::error::{Error, Result};

pub fn open(_server: &[u8]) -> Result<Arc<dyn Backend>> {
    Err(Error::Unsupported("not built yet".into()))
}
