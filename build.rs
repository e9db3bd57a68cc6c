//! Refuses a PHP that the extension was not written for, and gives the linker its flags.

use std::env;
use std::ops::RangeInclusive;
use std::process::Command;

/// composer.json and the release workflow name the same versions.
const KNOWN_PHP: RangeInclusive<(u32, u32)> = (8, 1)..=(8, 5);

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    refuse_unknown_php();
    if env::var("CARGO_CFG_TARGET_VENDOR").is_ok_and(|vendor| vendor == "apple") {
        // Zend's symbols are in the PHP binary. The library is never unloaded there: it has thread-locals.
        link_with("-Wl,-undefined,dynamic_lookup");
    } else {
        // The background thread and the fork handler outlive PHP's dlclose().
        link_with("-Wl,-z,nodelete");
    }
    // scripts/package names an old glibc here.
    println!("cargo::rerun-if-env-changed=DISTLOCK_SYSROOT");
    if let Ok(sysroot) = env::var("DISTLOCK_SYSROOT") {
        link_with(&format!("--sysroot={sysroot}"));
        link_with(&format!("-B{sysroot}/usr/lib64"));
        link_with(&format!("-L{sysroot}/usr/lib64"));
    }
}

fn link_with(flag: &str) {
    println!("cargo::rustc-cdylib-link-arg={flag}");
}

/// `src/zend` relies on how PHP behaves inside. A newer PHP could compile, and then release a lock wrongly.
fn refuse_unknown_php() {
    println!("cargo::rerun-if-env-changed=PHP");
    println!("cargo::rerun-if-env-changed=PATH");
    let php = env::var_os("PHP").unwrap_or_else(|| "php".into());
    let output = Command::new(&php).args(["-n", "-r", "echo PHP_VERSION_ID;"]).output();
    let id = output.ok().and_then(|output| String::from_utf8_lossy(&output.stdout).parse::<u32>().ok());
    let ((first_major, first_minor), (last_major, last_minor)) = KNOWN_PHP.into_inner();
    match id.map(|id| (id / 10_000, id / 100 % 100)) {
        Some(version) if KNOWN_PHP.contains(&version) => {}
        Some((major, minor)) => println!(
            "cargo::error=this version of distlock is for PHP {first_major}.{first_minor} to \
             {last_major}.{last_minor}, but {php:?} is PHP {major}.{minor}"
        ),
        None => println!("cargo::error=cannot run {php:?}: install PHP, or name it in the variable PHP"),
    }
}
