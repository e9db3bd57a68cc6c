//! Arbitrary bytes in the table, and a table cut short.

use std::fs::File;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::super::attachment::FILE_NAME;
use super::super::layout::{self, Fault};
use super::{Living, blank_table, neighbour, record};
use crate::backend::Mode::Exclusive;
use crate::backend::local::MEMORY;
use crate::backend::local::tests::owner::Owner;

#[derive(Debug, Clone)]
enum Damage {
    Set(u64),
    Flip(u8),
    /// With the word this far ahead, such as the same word of the next slot.
    Copy(usize),
}

fn damage() -> impl Strategy<Value = Damage> {
    prop_oneof![
        prop_oneof![Just(0), Just(u64::MAX), any::<u64>()].prop_map(Damage::Set),
        (0..64u8).prop_map(Damage::Flip),
        (1..17usize).prop_map(Damage::Copy),
    ]
}

#[test]
fn damage_is_an_error_or_harmless_and_never_admits_a_second_holder() {
    let (words, other_key) = (blank_table(), neighbour("key"));
    let (holder, rival) = (Living(1), Living(2));
    let (holder, rival) = (holder.slots(&words), rival.slots(&words));
    holder.enter(&record(&other_key, 1), None).unwrap().unwrap().unwrap();
    let own = holder.enter(&record("key", 1), None).unwrap().unwrap().unwrap();
    assert!(rival.enter(&record("key", 1), None).unwrap().unwrap().is_err());
    let value = |word: &AtomicU64| word.load(Relaxed);
    let intact: Vec<_> = words.iter().map(value).collect();
    let mut in_use = vec![0];
    in_use.extend(layout::blank().enumerate().filter(|(at, blank)| intact[*at] != *blank).map(|(at, _)| at));

    let config =
        Config { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let damages = prop::collection::vec((prop::sample::select(in_use), damage()), 1..4);
    let outcome = TestRunner::new(config).run(&damages, |damages| {
        words.iter().zip(&intact).for_each(|(word, value)| word.store(*value, Relaxed));
        for (at, damage) in damages {
            let damaged = match damage {
                Damage::Set(value) => value,
                Damage::Flip(bit) => intact[at] ^ 1 << bit,
                Damage::Copy(distance) => intact[(at + distance) % intact.len()],
            };
            words[at].store(damaged, Relaxed);
        }
        for permits in [0, 1, 2] {
            let answer = rival.enter(&record("key", permits), None);
            prop_assert!(matches!(answer, Err(Fault::Damaged) | Ok(Some(Err(_)))), "{answer:?}");
        }
        prop_assert_ne!(rival.holder(&record("key", 1).name), Ok(None));
        holder.free(own);
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn a_table_of_noise_grants_nothing() {
    let words = blank_table();
    let mut random = fastrand::Rng::with_seed(1);
    words[1..].iter().for_each(|word| word.store(random.u64(..), Relaxed));
    for number in 0..20_000 {
        let answer = Living(1).slots(&words).enter(&record(&number.to_string(), 1), None);
        assert_eq!(answer.err(), Some(Fault::Damaged));
    }
}

#[test]
fn truncation_loses_the_holds_and_crashes_nobody() {
    for length in [0, 4096] {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join(FILE_NAME);
        let owner = Owner::new(&MEMORY, directory.path());
        let held = owner.take("key", Exclusive);
        File::options().write(true).open(&path).unwrap().set_len(length).unwrap();
        assert!(!held.release());
        assert!(owner.try_take("key", Exclusive).err().unwrap().to_string().contains("the table is damaged"));
        std::fs::remove_file(&path).unwrap();
        assert!(owner.take("key", Exclusive).release());
    }
}
