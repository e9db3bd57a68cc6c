//! Arguments, coerced by PHP's own rules: those of the caller's `strict_types`.

use std::ffi::CStr;

use distlock_core::{Error, Result};
use ext_php_rs::types::{ZendStr, Zval};
use ext_php_rs::zend::ce;

use super::value::entries;
use super::{Call, Callable, Text, ffi, flow};

/// Each getter throws a `TypeError` for a value that it cannot take.
#[derive(Clone, Copy)]
pub struct Argument<'a> {
    call: &'a Call,
    /// `None` if it was not passed.
    value: Option<&'a Zval>,
    index: usize,
    /// Set for an option that a variadic parameter collected.
    name: Option<&'a str>,
}

impl<'a> Argument<'a> {
    pub(super) fn at(call: &'a Call, index: usize) -> Self {
        Self { call, value: call.positional().get(index).map(Zval::dereference), index, name: None }
    }

    /// Stands for a value that a variadic parameter collected.
    pub fn holding(self, value: Option<&'a Zval>) -> Self {
        Self { value: value.map(Zval::dereference), ..self }
    }

    pub fn named(self, name: &'a str) -> Self {
        Self { name: Some(name), ..self }
    }

    pub fn string(self) -> Result<Text> {
        self.text("string")
    }

    pub fn optional_string(self) -> Result<Option<Text>> {
        self.unless_null(|| self.text("?string"))
    }

    pub fn optional_float(self) -> Result<Option<f64>> {
        self.unless_null(|| self.scalar(Zval::double, c"d", "?float"))
    }

    pub fn optional_int(self) -> Result<Option<i64>> {
        self.unless_null(|| self.scalar(Zval::long, c"l", "?int"))
    }

    pub fn optional_bool(self) -> Result<Option<bool>> {
        self.unless_null(|| self.scalar(Zval::bool, c"b", "?bool"))
    }

    pub fn int_or(self, default: i64) -> Result<i64> {
        self.value.map_or(Ok(default), |_| self.scalar(Zval::long, c"l", "int"))
    }

    pub fn float_or(self, default: f64) -> Result<f64> {
        self.value.map_or(Ok(default), |_| self.scalar(Zval::double, c"d", "float"))
    }

    /// `array`, of strings.
    pub fn strings_or_none(self) -> Result<Vec<Text>> {
        self.value.map_or(Ok(Vec::new()), |_| self.items().unwrap_or_else(|| Err(self.mismatch("array"))))
    }

    pub fn bool_or(self, default: bool) -> Result<bool> {
        self.value.map_or(Ok(default), |_| self.scalar(Zval::bool, c"b", "bool"))
    }

    pub fn callable(self) -> Result<Callable> {
        self.resolve("a valid callback")
    }

    pub fn optional_callable(self) -> Result<Option<Callable>> {
        self.unless_null(|| self.resolve("a valid callback or null"))
    }

    /// `?array`, of strings.
    pub fn optional_strings(self) -> Result<Option<Vec<Text>>> {
        self.unless_null(|| self.items().unwrap_or_else(|| Err(self.mismatch("?array"))))
    }

    /// `array|string`
    pub fn string_or_strings(self) -> Result<Vec<Text>> {
        self.items().unwrap_or_else(|| Ok(vec![self.text("array|string")?]))
    }

    /// `array|string|null`
    pub fn optional_string_or_strings(self) -> Result<Option<Vec<Text>>> {
        self.unless_null(|| self.items().unwrap_or_else(|| Ok(vec![self.text("array|string|null")?])))
    }

    /// The descriptor stays the stream's.
    pub fn optional_descriptor(self) -> Result<Option<std::ffi::c_int>> {
        self.unless_null(|| {
            self.value.and_then(super::stream::descriptor).ok_or_else(|| self.mismatch("resource"))
        })
    }

    pub fn mismatch(self, expected: &str) -> Error {
        self.refuse(&format!(
            "must be of type {expected}, {} given",
            self.value.map_or("null".into(), type_name)
        ))
    }

    fn unless_null<T>(self, read: impl FnOnce() -> Result<T>) -> Result<Option<T>> {
        self.value.filter(|value| !value.is_null()).map(|_| read()).transpose()
    }

    fn items(self) -> Option<Result<Vec<Text>>> {
        let item = |item| {
            Text::of(item)
                .ok_or_else(|| self.refuse(&format!("must contain only strings, {} given", type_name(item))))
        };
        Some(entries(self.value?.array()?).map(|(_, value)| item(value)).collect())
    }

    fn text(self, expected: &str) -> Result<Text> {
        if let Some(text) = self.value.and_then(Text::of) {
            return Ok(text);
        }
        // The copy has become the string.
        let (copy, _) = self.coerce(c"S", std::ptr::null_mut::<ZendStr>(), expected)?;
        Text::of(&copy).ok_or_else(|| self.mismatch(expected))
    }

    fn scalar<T: Default>(self, exact: fn(&Zval) -> Option<T>, spec: &CStr, expected: &str) -> Result<T> {
        self.value.and_then(exact).map_or_else(|| Ok(self.coerce(spec, T::default(), expected)?.1), Ok)
    }

    /// `spec` is a letter of `zend_parse_parameters` that fills one `T`.
    #[cold]
    fn coerce<T>(self, spec: &CStr, mut coerced: T, expected: &str) -> Result<(Zval, T)> {
        let mut copy = self.value.map_or_else(Zval::null, Zval::shallow_clone);
        let (flags, position) = (ffi::ZEND_PARSE_PARAMS_QUIET as _, self.index as u32 + 1);
        // SAFETY: the getters above pair each letter with its C type.
        let parse = || unsafe {
            ffi::zend_parse_parameter(flags, position, &mut copy, spec.as_ptr(), &raw mut coerced)
        };
        // `__toString` or the handler of a deprecation may run.
        if flow::protect(parse)? == ffi::SUCCESS { Ok((copy, coerced)) } else { Err(self.mismatch(expected)) }
    }

    fn resolve(self, expected: &str) -> Result<Callable> {
        let null = Zval::null();
        // An autoloader may run.
        flow::protect(|| Callable::resolve(self.value.unwrap_or(&null)))?
            .map_err(|reason| self.refuse(&format!("must be {expected}, {reason}")))
    }

    fn refuse(self, reason: &str) -> Error {
        let subject = match self.name.or_else(|| self.call.parameter_names().nth(self.index)) {
            Some(name) => self.call.describe(name),
            None => format!("Argument #{}", self.index + 1),
        };
        self.call.throw(ce::type_error(), &format!("{subject} {reason}"))
    }
}

fn type_name(value: &Zval) -> String {
    // SAFETY: it returns a C string that lives as long as the value.
    unsafe { CStr::from_ptr(ffi::zend_zval_type_name(value)) }.to_string_lossy().into_owned()
}
