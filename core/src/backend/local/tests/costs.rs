//! Work that must not grow with what else is in the directory.

use std::fs;
use std::os::unix::ffi::OsStrExt;

use super::owner::Owner;
use crate::backend::Mode::Exclusive;
use crate::backend::local::directory::lock_file_name;
use crate::backend::local::{FILE, sweep};
use crate::directory::Directory;

#[test]
fn sweeps_read_a_bounded_part_each_and_together_all_of_a_large_directory() {
    let path = tempfile::tempdir().unwrap();
    let directory = Directory::new(path.path().as_os_str().as_bytes()).unwrap();
    let unused: Vec<_> = (0..200).map(|number| path.path().join(lock_file_name(&[number; 32]))).collect();
    for (number, file) in unused.iter().enumerate() {
        fs::write(file, "").unwrap();
        (0..20).for_each(|other| fs::write(path.path().join(format!("{number}-{other}")), "").unwrap());
    }
    for _ in 0..12 {
        assert!(sweep::sweep(&directory).unwrap() <= 1024);
    }
    assert!(!unused.iter().any(|file| file.exists()));
    assert_eq!(path.path().read_dir().unwrap().count(), 4000 + 1);
}

#[test]
fn the_maker_of_a_file_leaves_it_to_another_that_holds_it() {
    let path = tempfile::tempdir().unwrap();
    let (maker, other) = (Owner::new(&FILE, path.path()), Owner::new(&FILE, path.path()));
    for round in 0..10 {
        let key = format!("key {round}");
        assert!(maker.take(&key, Exclusive).release());
        let held = other.take(&key, Exclusive);
        (0..20).for_each(|new| assert!(maker.take(&format!("{key} {new}"), Exclusive).release()));
        assert!(held.verify() && maker.is_busy(&key, Exclusive));
    }
}
