//! What a connection can send.

use std::borrow::Cow;

#[derive(Clone)]
pub enum Statement<'a> {
    Text(Cow<'a, str>),
    /// MySQL only. It must take one string and select one; the answer notes its id.
    Prepare(&'a str),
    Execute {
        id: u32,
        argument: &'a str,
    },
}

impl<'a, Text: AsRef<str> + ?Sized> From<&'a Text> for Statement<'a> {
    fn from(sql: &'a Text) -> Self {
        Self::Text(sql.as_ref().into())
    }
}

impl From<String> for Statement<'_> {
    fn from(sql: String) -> Self {
        Self::Text(sql.into())
    }
}
