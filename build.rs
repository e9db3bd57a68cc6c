//! Linker flags for a library that PHP loads.

fn main() {
    let flag = if std::env::var("CARGO_CFG_TARGET_VENDOR").is_ok_and(|vendor| vendor == "apple") {
        // Zend's symbols are in the PHP binary. The library is never unloaded there: it has thread-locals.
        "-Wl,-undefined,dynamic_lookup"
    } else {
        // Renewal threads and the fork handler outlive PHP's dlclose().
        "-Wl,-z,nodelete"
    };
    println!("cargo::rustc-cdylib-link-arg={flag}");
    println!("cargo::rerun-if-changed=build.rs");
}
