//! Where in the program the running call was made, and for which request.

use std::cell::{Cell, RefCell};
use std::ffi::{CStr, c_char};
use std::rc::Rc;

use distlock_core::activity::Origin;
use memchr::memmem;

use super::ffi::{self, executor, zend_op_array};

const REMEMBERED_FILES: usize = 64;

/// Tells requests apart on a server that runs many in one script: the address of the URI, and the time.
type RequestMark = (usize, u64);

thread_local! {
    /// The addresses of file names that were looked at, and whether each is a library's.
    static FILES: [Cell<(usize, bool)>; REMEMBERED_FILES] =
        const { [const { Cell::new((0, false)) }; REMEMBERED_FILES] };
    static REQUEST: RefCell<Option<(RequestMark, Rc<[u8]>)>> = const { RefCell::new(None) };
}

/// The file's name belongs to a running function, so `_call` must not outlive the running call.
pub fn current<T>(_call: &T) -> Origin<'_> {
    let (mut file, mut line) = (&[][..], 0);
    // SAFETY: these are this thread's running frames. One that runs PHP code has a file name, and points
    // to an instruction once it has begun.
    unsafe {
        let mut next = (*executor()).current_execute_data;
        while let Some(frame) = next.as_ref() {
            if !frame.func.is_null()
                && u32::from((*frame.func).type_) != ffi::ZEND_INTERNAL_FUNCTION
                && !is_library(&(*frame.func).op_array)
            {
                file = (*(*frame.func).op_array.filename).as_bytes();
                line = frame.opline.as_ref().map_or(0, |instruction| instruction.lineno);
                break;
            }
            next = frame.prev_execute_data;
        }
    }
    Origin { file, line, request: request() }
}

/// Call it when a request ends: the next may have other things at the same addresses.
pub fn forget() {
    FILES.with(|files| files.iter().for_each(|file| file.set((0, false))));
    REQUEST.set(None);
}

/// Whether the code is under `vendor/`, or is a class of distlock's Composer package wherever that lies.
fn is_library(code: &zend_op_array) -> bool {
    let address = code.filename as usize;
    FILES.with(|files| {
        let remembered = &files[(address >> 3) % REMEMBERED_FILES];
        if remembered.get().0 != address {
            // SAFETY: running code keeps its file name and its class alive.
            let (file, class) = unsafe { ((*code.filename).as_bytes(), code.scope.as_ref()) };
            let has = |part: &[u8]| memmem::find(file, part).is_some();
            let is_ours =
                class.and_then(|class| class.name()).is_some_and(|name| name.starts_with("DistLock\\"));
            remembered.set((address, has(b"/vendor/") || (is_ours && has(b"/src/"))));
        }
        remembered.get().1
    })
}

fn request() -> Rc<[u8]> {
    // SAFETY: reads of this thread's globals.
    let mark = unsafe {
        let server = ffi::ext_php_rs_sapi_globals();
        ((*server).request_info.request_uri as usize, (*server).global_request_time.to_bits())
    };
    REQUEST.with_borrow_mut(|known| match known {
        Some((known_mark, request)) if *known_mark == mark => request.clone(),
        _ => known.insert((mark, describe_request().into())).1.clone(),
    })
}

/// The method and the path, or the script. A query or an argument could hold a secret.
#[cold]
fn describe_request() -> Vec<u8> {
    const URI: &CStr = c"REQUEST_URI";
    // SAFETY: each pointer is null or a C string that lasts as long as the request. `getenv` is the
    // server's own look-up behind PHP's function of that name, and needs the request's context.
    unsafe {
        let text = |text: *const c_char| (!text.is_null()).then(|| CStr::from_ptr(text).to_bytes());
        let server = ffi::ext_php_rs_sapi_globals();
        let info = &raw const (*server).request_info;
        let Some(method) = text((*info).request_method) else {
            return text((*info).path_translated).unwrap_or_default().into();
        };
        // Under FastCGI, `request_uri` names only the front controller.
        let getenv = (*ffi::ext_php_rs_sapi_module()).getenv.filter(|_| !(*server).server_context.is_null());
        let uri = getenv.and_then(|getenv| text(getenv(URI.as_ptr(), URI.count_bytes())));
        let uri = uri.or_else(|| text((*info).request_uri)).unwrap_or_default();
        [method, b" ", uri.split(|byte| *byte == b'?').next().unwrap_or_default()].concat()
    }
}
