//! The settings of PHP that its own clients fall back on.

use std::path::PathBuf;
use std::sync::OnceLock;

type Reader = fn(&str) -> Option<PathBuf>;

static READER: OnceLock<Reader> = OnceLock::new();

/// `reader` is called only while a URL is parsed, on that thread.
pub fn read_php_settings_with(reader: Reader) {
    READER.get_or_init(|| reader);
}

pub fn php_path(setting: &str) -> Option<PathBuf> {
    READER.get()?(setting).filter(|path| !path.as_os_str().is_empty())
}
