//! Tables in `phpinfo()`.

use std::ffi::{c_char, c_int};

use super::ffi;
use super::value::c_string;

type Print = unsafe extern "C" fn(columns: c_int, ...);

/// PHP escapes the rows for HTML, but not the header.
pub fn table<const COLUMNS: usize>(header: Option<[&str; COLUMNS]>, rows: &[[impl AsRef<str>; COLUMNS]]) {
    // SAFETY: it only writes output.
    unsafe { ffi::php_info_print_table_start() };
    if let Some(header) = header {
        print(ffi::php_info_print_table_header, &header);
    }
    for row in rows {
        print(ffi::php_info_print_table_row, row);
    }
    // SAFETY: it only writes output.
    unsafe { ffi::php_info_print_table_end() };
}

fn print<const COLUMNS: usize>(print: Print, cells: &[impl AsRef<str>; COLUMNS]) {
    const { assert!(COLUMNS <= 3) };
    let cells = cells.each_ref().map(|cell| c_string(cell.as_ref()));
    let cell = |index: usize| -> *const c_char { cells.get(index).map_or(c"", |cell| cell).as_ptr() };
    // SAFETY: it reads `COLUMNS` C strings, and gets at least as many.
    unsafe { print(COLUMNS as c_int, cell(0), cell(1), cell(2)) }
}
