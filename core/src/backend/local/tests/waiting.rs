//! Order and wake-ups.

use std::fs::File;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::owner::{Owner, attempt, on_both};
use crate::backend::Attempt;
use crate::backend::Mode::{Exclusive, Shared};
use crate::backend::local::FILE;
use crate::sys::range_lock;

#[test]
fn readers_and_writers_yield_to_earlier_waiters_of_the_other_side() {
    on_both(|owner| {
        let writer = owner().take("key", Exclusive);
        let mut early_readers = [owner().wait_for("key", Shared), owner().wait_for("key", Shared)];
        let mut next_writer = owner().wait_for("key", Exclusive);
        let mut late_reader = owner().wait_for("key", Shared);
        assert!(writer.release());
        assert!(next_writer.retry().is_none() && late_reader.retry().is_none());
        let readers = early_readers.each_mut().map(|reader| reader.retry().unwrap());
        assert!(late_reader.retry().is_none() && owner().is_busy("key", Shared));
        assert!(readers.into_iter().all(|reader| reader.release()));
        assert!(next_writer.retry().unwrap().release());
        assert!(late_reader.retry().is_some());
    });
}

#[test]
fn a_writer_that_comes_straight_back_yields_to_the_reader_it_woke() {
    on_both(|owner| {
        let writer = owner();
        let held = writer.take("key", Exclusive);
        let mut reader = owner().wait_for("key", Shared);
        assert!(held.release());
        let mut again = writer.wait_for("key", Exclusive);
        assert!(reader.retry().unwrap().release());
        assert!(again.retry().is_some());
    });
}

/// Else the first in the queue could yield to a reader that yields to a writer asleep behind it.
#[test]
fn a_writer_has_one_time_of_arrival_for_its_priority_and_its_ticket() {
    let directory = tempfile::tempdir().unwrap();
    let owner = Owner::new(&FILE, directory.path());
    let _held = owner.take("key", Exclusive);
    let file = File::open(directory.path().read_dir().unwrap().next().unwrap().unwrap().path()).unwrap();
    let arrival = |base: u64| range_lock::find(&file, base..2 * base - 1).unwrap().unwrap().start % (1 << 42);
    for _ in 0..100 {
        let _waiting = owner.wait_for("key", Exclusive);
        assert_eq!(arrival(1 << 60), arrival(1 << 62));
    }
}

#[test]
fn the_priority_of_a_stopped_waiter_lapses_and_returns_with_it() {
    on_both(|owner| {
        let _reader = owner().take("key", Shared);
        let mut writer = owner().wait_for("key", Exclusive);
        assert!(owner().is_busy("key", Shared));
        std::thread::sleep(Duration::from_millis(1600));
        assert!(!owner().is_busy("key", Shared));
        writer.was_woken();
        assert!(owner().is_busy("key", Shared));
    });
}

#[test]
fn a_promoter_goes_before_new_readers_waiting_writers_and_other_promoters() {
    on_both(|owner| {
        let (first, second) = (owner().take("key", Shared), owner().take("key", Shared));
        let mut promoter = first.grant.promoter().unwrap();
        assert!(matches!(attempt(&mut *promoter, &first.claim, true), Ok(Attempt::Busy(_))));
        assert!(owner().is_busy("key", Shared));
        let mut writer = owner().wait_for("key", Exclusive);
        let rival = attempt(&mut *second.grant.promoter().unwrap(), &second.claim, true);
        assert!(matches!(rival, Ok(Attempt::Deadlock)));
        assert!(second.release());
        assert!(writer.retry().is_none());
        assert!(matches!(attempt(&mut *promoter, &first.claim, true), Ok(Attempt::Granted(()))));
        assert!(writer.retry().is_none());
    });
}

#[test]
fn looking_never_makes_an_attempt_fail() {
    on_both(|owner| {
        let (taker, looker, done) = (owner(), owner(), AtomicBool::new(false));
        let refusals = std::thread::scope(|scope| {
            scope.spawn(|| {
                while !done.load(Relaxed) {
                    looker.is_locked("key");
                }
            });
            let refusals = (0..20_000).filter(|_| taker.is_busy("key", Exclusive)).count();
            done.store(true, Relaxed);
            refusals
        });
        assert_eq!(refusals, 0);
    });
}

#[cfg(target_os = "linux")]
mod wake_ups {
    use super::super::owner::Waiting;
    use super::*;
    use crate::backend::Mode::Permit;
    use crate::clock::Instant;

    fn assert_woken_by(waiting: &mut Waiting, event: impl FnOnce()) {
        while waiting.was_woken() {}
        assert!(waiting.retry().is_none());
        event();
        assert!(waiting.was_woken());
        assert!(waiting.retry().unwrap().release());
    }

    #[test]
    fn a_release_wakes() {
        on_both(|owner| {
            let holder = owner();
            for (mode, holders) in [(Exclusive, 1), (Permit(2), 2)] {
                let mut holds: Vec<_> = (0..holders).map(|_| holder.take("key", mode)).collect();
                assert_woken_by(&mut owner().wait_for("key", mode), || {
                    assert!(holds.pop().unwrap().release())
                });
                assert!(holds.into_iter().all(|held| held.release()));
            }
        });
    }

    #[test]
    fn a_release_wakes_only_the_first_in_the_queue_and_the_releaser_goes_last() {
        on_both(|owner| {
            let owners = [(); 4].map(|()| owner());
            let held = owners[0].take("key", Exclusive);
            let [mut first, quitter, mut last] =
                [1, 2, 3].map(|index| owners[index].wait_for("key", Exclusive));
            drop(quitter);
            while first.was_woken() || last.was_woken() {}
            assert!(first.retry().is_none() && last.retry().is_none());
            assert!(held.release());
            assert!(first.was_woken() && !last.was_woken());
            let _again = owners[0].wait_for("key", Exclusive);
            while last.was_woken() {}
            let held = first.retry().unwrap();
            drop(first);
            assert!(last.was_woken());
            assert_woken_by(&mut last, || assert!(held.release()));
        });
    }

    #[test]
    fn only_the_first_two_hear_a_close_and_whoever_leaves_wakes_the_next() {
        on_both(|owner| {
            let held = owner().take("key", Exclusive);
            let mut queue: Vec<_> = (0..12).map(|_| owner().wait_for("key", Exclusive)).collect();
            queue.iter_mut().for_each(|waiting| while waiting.was_woken() {});
            // Unreleased, so its file is closed, as is the table with its last owner.
            drop(held);
            let woken: Vec<_> = queue.iter_mut().map(Waiting::was_woken).collect();
            assert_eq!(woken, (0..12).map(|position| position < 2).collect::<Vec<_>>());
            drop(queue.remove(6));
            assert!(queue[6].was_woken() && !queue[7].was_woken());
        });
    }

    #[test]
    fn a_demotion_wakes() {
        on_both(|owner| {
            let writer = owner().take("key", Exclusive);
            assert_woken_by(&mut owner().wait_for("key", Shared), || assert!(writer.demote()));
        });
    }

    #[test]
    fn a_writer_or_promoter_that_gives_up_wakes_the_readers_behind_it() {
        on_both(|owner| {
            let holder = owner();
            let (reader, _other) = (holder.take("key", Shared), holder.take("key", Shared));
            let writer = holder.wait_for("key", Exclusive);
            assert_woken_by(&mut owner().wait_for("key", Shared), || drop(writer));
            let mut promoter = reader.grant.promoter().unwrap();
            assert!(matches!(attempt(&mut *promoter, &reader.claim, true), Ok(Attempt::Busy(_))));
            assert_woken_by(&mut owner().wait_for("key", Shared), || drop(promoter));
        });
    }

    #[test]
    fn the_last_other_reader_wakes_the_promoter() {
        on_both(|owner| {
            let holder = owner();
            let (reader, other) = (holder.take("key", Shared), holder.take("key", Shared));
            let mut promoter = reader.grant.promoter().unwrap();
            assert!(
                matches!(attempt(&mut *promoter, &reader.claim, true), Ok(Attempt::Busy(busy)) if busy.wakes)
            );
            while promoter.wait(Instant::now()).wait().unwrap() {}
            assert!(other.release());
            assert!(promoter.wait(Instant::now()).wait().unwrap());
        });
    }
}
