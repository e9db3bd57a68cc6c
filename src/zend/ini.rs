//! Ini settings, read straight from PHP's entries.

use std::cell::Cell;
use std::ffi::{CStr, OsStr, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::ptr;
use std::time::Duration;

use ext_php_rs::flags::IniEntryPermission;
use ext_php_rs::zend::IniEntryDef;

use super::ffi::{self, executor, zend_ini_entry, zend_string};
use super::value::{c_string, entries};
use super::{Text, flow, warning};

const MAX_SETTINGS: usize = 16;

// Each thread has its own entries. They are looked up once in a request.
thread_local! {
    static ENTRIES: [Cell<*mut zend_ini_entry>; MAX_SETTINGS] =
        const { [const { Cell::new(ptr::null_mut()) }; MAX_SETTINGS] };
}

thread_local!(static VERSION: Cell<u64> = const { Cell::new(0) });

/// Rises whenever a value of this thread may have changed.
pub fn version() -> u64 {
    VERSION.get()
}

pub struct Setting {
    /// Its place in the list given to [`register`].
    pub index: usize,
    pub name: &'static str,
    /// `None` where a setting that is not given differs from an empty one.
    pub default: Option<&'static CStr>,
    /// Why `ini_set` must refuse a value, to follow the setting's name.
    pub objection: fn(&[u8]) -> Option<String>,
}

impl Setting {
    pub fn get(&self) -> Text {
        self.given().unwrap_or_else(|| Text::new(b""))
    }

    /// `None` if it has no default and nobody has set it.
    pub fn given(&self) -> Option<Text> {
        // SAFETY: the entry is live, and holds its value.
        text(unsafe { (*self.entry()?).value })
    }

    /// The value before any change by this request.
    pub fn master(&self) -> Option<Text> {
        // SAFETY: the entry is live, and holds its first value while it is modified.
        unsafe {
            let modified = self.entry().filter(|entry| (**entry).modified != 0);
            modified.map_or_else(|| self.given(), |entry| text((*entry).orig_value))
        }
    }

    fn entry(&self) -> Option<*mut zend_ini_entry> {
        ENTRIES.with(|entries| {
            let known = &entries[self.index];
            if known.get().is_null() {
                known.set(find_entry(self.name)?);
            }
            Some(known.get())
        })
    }
}

fn find_entry(name: &str) -> Option<*mut zend_ini_entry> {
    // SAFETY: the table holds pointers to entries, which outlive the request.
    unsafe {
        let found = ffi::zend_hash_str_find((*executor()).ini_directives, name.as_ptr().cast(), name.len());
        Some(found.as_ref()?.value.ptr.cast())
    }
}

/// The path in a setting of another extension, if that is loaded.
pub fn path_in(name: &str) -> Option<PathBuf> {
    // SAFETY: the entry is live, and holds its value.
    let value = unsafe { (*find_entry(name)?).value.as_ref() }?;
    Some(OsStr::from_bytes(value.as_bytes()).into())
}

/// `max_execution_time`, or what `set_time_limit()` has put in its place.
pub fn time_limit() -> Option<Duration> {
    // SAFETY: a read of this thread's globals.
    let seconds = unsafe { (*executor()).timeout_seconds };
    (seconds > 0).then(|| Duration::from_secs(seconds as u64))
}

/// Every name in the ini files and on the command line, whether registered or not.
pub fn configured_names() -> Vec<String> {
    // SAFETY: the table is complete before any extension starts, and lasts as long as PHP.
    let table = unsafe { &*ffi::php_ini_get_configuration_hash() };
    let names = entries(table).filter_map(|(name, _)| Text::of(&name));
    names.map(|name| String::from_utf8_lossy(&name).into_owned()).collect()
}

/// For the time before any request.
pub fn warn_at_start(message: &str) {
    // SAFETY: the format takes one C string, and a warning does not bail out.
    unsafe { ffi::zend_error(ffi::E_CORE_WARNING as c_int, c"%s".as_ptr(), c_string(message).as_ptr()) }
}

fn text(value: *mut zend_string) -> Option<Text> {
    // SAFETY: callers pass the value of one of this thread's entries.
    (!value.is_null()).then(|| unsafe { Text::share(value) })
}

pub fn register(settings: &[&'static Setting], module_number: i32) {
    let definitions = settings.iter().enumerate().map(|(index, &setting)| {
        assert!(setting.index == index && index < MAX_SETTINGS);
        let name = Box::leak(c_string(setting.name).into_boxed_c_str());
        IniEntryDef {
            on_modify: Some(check),
            mh_arg1: ptr::from_ref(setting).cast_mut().cast(),
            value: setting.default.map_or(ptr::null(), CStr::as_ptr),
            ..IniEntryDef::new(name, setting.default.unwrap_or_default(), IniEntryPermission::All)
        }
    });
    // Since PHP 8.5 an entry points to its definition.
    IniEntryDef::register(definitions.chain([IniEntryDef::end()]).collect::<Vec<_>>().leak(), module_number);
}

pub fn forget_entries() {
    VERSION.set(version() + 1);
    ENTRIES.with(|entries| entries.iter().for_each(|entry| entry.set(ptr::null_mut())));
}

/// Refuses only what `ini_set` gives. PHP would replace a refused value from a configuration file by
/// the default, and programs would lock in the wrong place; so that is kept, and fails where it is used.
unsafe extern "C" fn check(
    _entry: *mut zend_ini_entry,
    value: *mut zend_string,
    setting: *mut c_void,
    _: *mut c_void,
    _: *mut c_void,
    stage: c_int,
) -> c_int {
    VERSION.set(version() + 1);
    if stage != ffi::ZEND_INI_STAGE_RUNTIME as c_int {
        return ffi::SUCCESS;
    }
    // SAFETY: `register` stored the setting, and PHP passes a live string or null.
    let (setting, value) = unsafe { (&*setting.cast::<Setting>(), value.as_ref()) };
    let mut verdict = ffi::FAILURE;
    flow::enter(|| match value.and_then(|value| (setting.objection)(value.as_bytes())) {
        Some(reason) => drop(warning::raise(&format!("{} {reason}", setting.name))),
        None => verdict = ffi::SUCCESS,
    });
    verdict
}
