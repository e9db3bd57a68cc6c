//! Puts our handler in the place of a signal's default action, and never in that of the program's own.
//!
//! Unless it was built with `--disable-zend-signals`, PHP catches these signals itself and looks each up in a
//! table, which it resets for every request. Writing there costs no system call, leaves blocked signals
//! blocked, and is nothing that `zend.signal_check` objects to.

use std::cell::Cell;
use std::ffi::{CStr, c_int, c_void};
use std::mem;

use distlock_core::sys::fatal_signal;

/// The start of `zend_signal_globals_t`, in PHP 8.1 to 8.5. Not every build has it, so it has no binding.
#[repr(C)]
struct Globals {
    counters: [c_int; 4],
    switches: [bool; 2],
    /// Signal 1 comes first.
    actions: [Action; 31],
}

#[repr(C)]
struct Action {
    flags: c_int,
    handler: libc::sighandler_t,
}

thread_local! {
    static GLOBALS: Option<*mut Globals> = find_globals();
    static HAS_ASKED_KERNEL: Cell<bool> = const { Cell::new(false) };
}

pub fn replace_default_actions() {
    let Some(globals) = GLOBALS.with(|globals| *globals) else {
        // Once in each request, as pcntl restores the default actions at its end.
        if !HAS_ASKED_KERNEL.replace(true) {
            fatal_signal::install();
        }
        return;
    };
    for signal in fatal_signal::SIGNALS {
        // SAFETY: the table is this thread's. Zend's handler may read the word at any time, and finds either
        // value valid. Whatever the flags say, the first argument that it passes is the signal.
        unsafe {
            let handler = &raw mut (*globals).actions[signal as usize - 1].handler;
            if handler.read_volatile() == libc::SIG_DFL {
                handler.write_volatile(fatal_signal::handle as *const () as usize);
            }
        }
    }
}

pub fn end_request() {
    HAS_ASKED_KERNEL.set(false);
}

fn find_globals() -> Option<*mut Globals> {
    if !ext_php_rs::PHP_ZTS {
        return symbol(c"zend_signal_globals").map(<*mut _>::cast);
    }
    let (offset, storage) = symbol(c"zend_signal_globals_offset").zip(symbol(c"tsrm_get_ls_cache"))?;
    // SAFETY: this is PHP's macro `SIGG`, and the types are those of its headers.
    unsafe {
        let storage = mem::transmute::<*mut c_void, extern "C" fn() -> *mut c_void>(storage);
        Some(storage().byte_add(*offset.cast::<usize>()).cast())
    }
}

fn symbol(name: &CStr) -> Option<*mut c_void> {
    // SAFETY: the name is a C string.
    Some(unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) }).filter(|address| !address.is_null())
}
