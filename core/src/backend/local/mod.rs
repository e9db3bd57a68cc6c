use std::sync::Arc;

use super::Backend;
use crate::error::{Error, Result};

pub fn open_files(_path: &[u8]) -> Result<Arc<dyn Backend>> {
    Err(Error::Unsupported("not built yet".into()))
}

pub fn open_table(_path: &[u8]) -> Result<Arc<dyn Backend>> {
    Err(Error::Unsupported("not built yet".into()))
}
