//! Owners run on threads, but one at a time: a seed picks who makes each next access to the table.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use fastrand::Rng;
use parking_lot::{Condvar, Mutex};

use super::steps::with_hook;
use super::{Living, blank_table, neighbour, record};
use crate::backend::local::verdict::Promotion;

const OWNERS: u32 = 3;

struct Schedule {
    turns: Mutex<Turns>,
    changed: Condvar,
}

struct Turns {
    random: Rng,
    running: Vec<u32>,
    current: u32,
}

impl Schedule {
    fn step(&self, owner: u32) {
        let mut turns = self.turns.lock();
        if turns.current == owner && turns.random.u8(..10) == 0 {
            self.hand_on(&mut turns);
        }
        self.changed.wait_while(&mut turns, |turns| turns.current != owner);
    }

    fn hand_on(&self, Turns { random, running, current }: &mut Turns) {
        *current = random.choice(running.clone()).unwrap_or_default();
        self.changed.notify_all();
    }
}

/// Hands the generation on even after a failed assertion.
struct Finish<'a>(&'a Schedule, u32);

impl Drop for Finish<'_> {
    fn drop(&mut self) {
        let mut turns = self.0.turns.lock();
        turns.running.retain(|owner| *owner != self.1);
        self.0.hand_on(&mut turns);
    }
}

#[derive(Default)]
struct Ledger {
    /// Owner, key and permits.
    holds: Vec<(u32, String, u16)>,
    promoter: Option<u32>,
    grants: usize,
    promotions: usize,
}

impl Ledger {
    fn hold(&mut self, owner: u32, key: &str, permits: u16) {
        self.forget(owner);
        let others: Vec<_> = self.holds.iter().filter(|hold| hold.1 == key).map(|hold| hold.2).collect();
        let fits = permits == 0 || others.len() < permits.into();
        assert!(fits && others.iter().all(|other| *other == permits), "{permits} joined {others:?}");
        self.holds.push((owner, key.into(), permits));
    }

    fn forget(&mut self, owner: u32) {
        self.holds.retain(|hold| hold.0 != owner);
    }
}

fn play(owner: u32, words: &[AtomicU64], claims: &[(&str, u16)], ledger: &Mutex<Ledger>, pause: impl Fn()) {
    let living = Living(owner);
    let slots = living.slots(words);
    for &(key, permits) in claims {
        let record = record(key, permits);
        let Some(Ok(own)) = slots.enter(&record, None).unwrap() else { continue };
        ledger.lock().hold(owner, key, permits);
        ledger.lock().grants += 1;
        pause();
        if permits == 0 {
            match slots.promote(own, &record.name).unwrap() {
                Some(Promotion::Done) => {
                    ledger.lock().hold(owner, key, 1);
                    ledger.lock().promotions += 1;
                    pause();
                    ledger.lock().hold(owner, key, 0);
                    assert!(slots.demote(own));
                }
                Some(Promotion::OtherReaders) => {
                    assert_eq!(
                        ledger.lock().promoter.replace(owner),
                        None,
                        "two promoters wait for each other"
                    );
                    pause();
                    ledger.lock().promoter = None;
                }
                other => assert_ne!(other, Some(Promotion::Lost)),
            }
            slots.stop_promoting(own);
        }
        assert!(slots.is_visible(own, &record));
        ledger.lock().forget(owner);
        assert!(slots.free(own));
    }
}

#[test]
fn no_schedule_admits_conflicting_holders() {
    let (words, other_key, ledger) = (&blank_table(), neighbour("key"), &Mutex::new(Ledger::default()));
    let choices = [("key", 0), ("key", 0), ("key", 1), ("key", 2), (&other_key, 1)];
    for seed in 0..300 {
        let mut random = Rng::with_seed(seed);
        let turns = Turns { random: random.fork(), running: (0..OWNERS).collect(), current: 0 };
        let schedule = &Arc::new(Schedule { turns: Mutex::new(turns), changed: Condvar::new() });
        // Few kinds of claim at a time, so that each meets its like.
        let kinds = [(); 2].map(|()| random.choice(choices).unwrap());
        std::thread::scope(|scope| {
            for owner in 0..OWNERS {
                let claims = [(); 4].map(|()| random.choice(kinds).unwrap());
                let for_hook = schedule.clone();
                scope.spawn(move || {
                    let _finish = Finish(schedule, owner);
                    let pause = || (0..10).for_each(|_| schedule.step(owner));
                    with_hook(move || for_hook.step(owner), || play(owner, words, &claims, ledger, pause));
                });
            }
        });
    }
    let ledger = ledger.lock();
    assert!(ledger.grants > 1000 && ledger.promotions > 50, "{} {}", ledger.grants, ledger.promotions);
}
