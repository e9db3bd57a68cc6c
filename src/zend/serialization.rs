//! PHP's `serialize()` and `unserialize()`.

use distlock_core::{Error, Result};
use ext_php_rs::types::Zval;

use super::value::entries;
use super::{Callable, Text, array, bytes, flow, list, value};

fn call<const N: usize>(callable: &Zval, arguments: [Zval; N]) -> Result<Zval> {
    Callable::resolve(callable).map_err(Error::Misuse)?.call(arguments)
}

/// What PHP throws for a value that it cannot serialize becomes [`Error::Misuse`].
pub fn serialize(subject: &Zval) -> Result<Vec<u8>> {
    let text = match call(&value("serialize"), [subject.shallow_clone()]) {
        Ok(text) => Text::of(&text).map(|text| text.to_vec()).unwrap_or_default(),
        Err(error) => {
            let thrown = flow::take_thrown().ok_or(error)?;
            let message = call(&list([thrown, value("getMessage")]), [])?;
            return Err(Error::Misuse(
                String::from_utf8_lossy(Text::of(&message).as_deref().unwrap_or(b"")).into(),
            ));
        }
    };
    if has_resource(subject, text.len()) {
        return Err(Error::Misuse("it contains a resource".into()));
    }
    Ok(text)
}

/// PHP would write one as the number 0. An array may contain itself, so at most `limit` values are looked at.
fn has_resource(subject: &Zval, limit: usize) -> bool {
    let mut values = vec![subject];
    for index in 0..limit {
        match values.get(index).map(|value| value.dereference()) {
            Some(value) if value.is_resource() => return true,
            Some(value) if values.len() < limit => {
                values.extend(value.array().into_iter().flat_map(entries).map(|(_, item)| item));
            }
            Some(_) => (),
            None => break,
        }
    }
    false
}

/// May run an autoloader.
pub fn class_exists(name: &[u8]) -> Result<bool> {
    Ok(call(&value("class_exists"), [bytes(name)])?.is_true())
}

/// `None` if PHP cannot read it. PHP does not hold enums to `classes`.
pub fn unserialize(text: &[u8], classes: &[&[u8]]) -> Result<Option<Zval>> {
    let allowed = if classes.is_empty() { value(false) } else { list(classes.iter().copied().map(bytes)) };
    let read = call(&value("unserialize"), [bytes(text), array([("allowed_classes", allowed)])])?;
    Ok(Some(read).filter(|read| !read.is_false() || text == b"b:0;"))
}
