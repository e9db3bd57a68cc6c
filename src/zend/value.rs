//! Making PHP values, and keeping PHP strings.

use std::cell::UnsafeCell;
use std::ffi::CString;
use std::ops::Deref;

use ext_php_rs::boxed::ZBox;
use ext_php_rs::convert::IntoZval;
use ext_php_rs::types::{ZendHashTable, ZendStr, Zval};

use super::ffi::GC_IMMUTABLE;

/// A counted reference to a PHP string.
pub struct Text(ZBox<ZendStr>);

impl Text {
    /// # Safety
    /// `string` must be live, and belong to this thread unless it is interned.
    pub(super) unsafe fn share(string: *mut ZendStr) -> Self {
        // SAFETY: the box gives back the reference taken here. Interned strings are not counted.
        unsafe {
            if (*string).gc.u.type_info & GC_IMMUTABLE == 0 {
                (*string).gc.refcount += 1;
            }
            Self(ZBox::from_raw(string))
        }
    }

    pub fn of(value: &Zval) -> Option<Self> {
        let value = value.dereference();
        // SAFETY: the value is a string, and keeps it alive.
        value.is_string().then(|| unsafe { Self::share(value.value.str_) })
    }

    pub fn new(bytes: &[u8]) -> Self {
        Self(ZendStr::new(bytes, false))
    }

    pub fn is_blank(&self) -> bool {
        self.trim_ascii().is_empty()
    }
}

impl Deref for Text {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        self.0.as_bytes()
    }
}

impl AsRef<[u8]> for Text {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

/// Null, or an object that the cycle collector must be able to see.
#[derive(Default)]
pub struct ValueCell(UnsafeCell<Zval>);

impl ValueCell {
    pub fn replace(&self, object: Option<Zval>) -> Option<Zval> {
        // SAFETY: the only reference to the value is that of `for_collector`, which has ended.
        Some(unsafe { self.0.get().replace(object.unwrap_or_default()) }).filter(Zval::is_object)
    }

    /// Only for [`Native::references`](super::Native::references), whose caller copies it at once.
    pub fn for_collector(&self) -> &Zval {
        // SAFETY: no other code runs before that copy is made.
        unsafe { &*self.0.get() }
    }
}

/// For booleans, `i64`, floats, strings, arrays and options of them, whose conversion cannot fail.
pub fn value(value: impl IntoZval) -> Zval {
    value.into_zval(false).unwrap_or_default()
}

pub fn bytes(bytes: &[u8]) -> Zval {
    let mut string = Zval::new();
    string.set_zend_string(ZendStr::new(bytes, false));
    string
}

pub fn array<Key: AsRef<str>>(entries: impl IntoIterator<Item = (Key, Zval)>) -> Zval {
    let mut array = ZendHashTable::new();
    for (key, entry) in entries {
        // Only a conversion can fail, and a `Zval` needs none.
        let _ = array.insert(key.as_ref(), entry);
    }
    value(array)
}

/// As in PHP, a key that is a number in decimal becomes that number.
pub fn array_by_bytes<'a>(entries: impl IntoIterator<Item = (&'a [u8], u64)>) -> Zval {
    let mut array = ZendHashTable::new();
    for (key, entry) in entries {
        let _ = array.insert(&*ZendStr::new(key, false), entry.cast_signed());
    }
    value(array)
}

pub fn list(items: impl IntoIterator<Item = Zval>) -> Zval {
    value(items.into_iter().collect::<Vec<_>>())
}

/// Keys and values. The iterators of ext-php-rs panic at a key that is not UTF-8.
pub(super) fn entries(array: &ZendHashTable) -> impl Iterator<Item = (Zval, &Zval)> {
    let mut entries = array.iter();
    std::iter::from_fn(move || entries.next_zval())
}

pub(super) fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).unwrap_or_default()
}
