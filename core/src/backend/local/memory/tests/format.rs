//! Releases run side by side on one table, so these figures must never change.

use std::sync::atomic::Ordering::Relaxed;

use sha2::{Digest, Sha256};

use super::{Living, blank_table, record};

#[test]
fn the_stored_words_are_those_of_version_1() {
    let words = blank_table();
    for (key, permits) in [("order:42", 1), ("a key that is longer than a slot", 0), ("api", 5), ("api", 5)] {
        Living(7).slots(&words).enter(&record(key, permits), None).unwrap().unwrap().unwrap();
    }
    let bytes: Vec<_> = words.iter().flat_map(|word| word.load(Relaxed).to_le_bytes()).collect();
    assert_eq!(bytes.len(), 2_359_360);
    assert_eq!(
        hex::encode(Sha256::digest(bytes)),
        "2e917d079d2645ec4d9058ba5f138a23b7d02cbb039aba2670577495fb0b7a64"
    );
}
