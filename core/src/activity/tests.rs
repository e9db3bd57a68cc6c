use std::fs::{self, OpenOptions};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Barrier;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use super::pad::Secret;
use super::{
    AcquireEntry, Activity, HoldEntry, Origin, Publisher, Subject, Tally, end_request, file, lock_id,
    server_id,
};
use crate::backend::redis::REDIS;
use crate::clock::Instant;

/// Each thread that uses it has its own publisher.
struct Machine(tempfile::TempDir);

impl Machine {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn publisher(&self) -> Rc<Publisher> {
        Publisher::of(self.0.path().as_os_str().as_bytes()).unwrap()
    }

    fn file(&self) -> PathBuf {
        self.0.path().join(file::name_for(file::current_user()))
    }

    fn enter(&self, key: &str, max_waiters: Option<u32>) -> AcquireEntry {
        self.publisher().enter(&subject(key), Instant::now(), max_waiters)
    }

    fn hold(&self, key: &str) -> HoldEntry {
        self.enter(key, None).hold(Instant::now(), b"token")
    }

    fn count(&self) {
        let wait = Some((Duration::from_millis(5), 2));
        self.publisher().count(&Tally { backend: &REDIS, event: 0, wait, held: Duration::ZERO });
    }

    fn activities(&self) -> Vec<Activity> {
        self.publisher().snapshot().unwrap().activities
    }

    fn has_metric(&self, line: &str) -> bool {
        self.publisher().snapshot().unwrap().metrics().lines().any(|found| found == line)
    }
}

/// Its file and request repeat the key, so that a mix of two entries shows.
fn subject(key: &str) -> Subject<'_> {
    let key = key.as_bytes();
    Subject {
        lock_id: lock_id(server_id(&REDIS, "redis://cache"), key),
        backend: &REDIS,
        server: "redis://cache",
        key,
        fiber: 5,
        origin: Some(Origin { file: key, line: 7, request: key.into() }),
    }
}

#[test]
fn texts_of_every_length_come_back_whole_or_marked_as_cut() {
    let machine = Machine::new();
    for length in 1..400 {
        let text: String = ('a'..='z').cycle().take(length).collect();
        let _hold = machine.hold(&text);
        let [found] = &machine.activities()[..] else { panic!("not one entry") };
        let cut = |room, marked: &dyn Fn() -> String| {
            if length > room { marked() } else { text.clone() }.into_bytes()
        };
        assert_eq!(found.key, cut(384, &|| format!("{}...{:016x}", &text[..384], found.lock_id)));
        assert_eq!(found.file, Some(cut(256, &|| format!("...{}", &text[length - 256..]))));
        assert_eq!(found.request, Some(cut(160, &|| format!("{}...", &text[..160]))));
    }
}

#[test]
fn the_file_has_the_documented_format() {
    let machine = Machine::new();
    let _hold = machine.hold("order:42");
    machine.count();
    let bytes = fs::read(machine.file()).unwrap();
    let words: Vec<_> = bytes.as_chunks().0.iter().map(|word| u64::from_ne_bytes(*word)).collect();
    let (block, slot) = (&words[512..], &words[1024..]);
    assert_eq!((bytes.len(), words[0].to_le_bytes()), (4096 + 16384, *b"distact1"));
    assert_eq!(block[32 + 3 * 30..][..17], [1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2, 5_000_000, 0, 0, 1]);
    assert_eq!((slot[0] >> 48, slot[0] as u16), (0xac71, 0x8303));
    assert_eq!(slot[1], 9_757_194_969_640_559_867, "releases must agree on the number of a lock");
    assert_eq!(slot[4..7], [5, (7 << 32) + u64::from(std::process::id()), 0x0008_0008_000d_0008]);
    let secret = Secret::of_block(&fs::File::open(machine.file()).unwrap(), 0).unwrap().unwrap();
    let texts = [7, 55, 76, 108].map(|word| (slot[word] ^ secret.pad(1024)[word]).to_le_bytes());
    assert_eq!(texts, [*b"order:42", *b"redis://", *b"order:42", *b"order:42"]);
}

#[test]
fn an_entry_that_has_ended_leaves_only_zeros() {
    let machine = Machine::new();
    for length in [1, 8, 9, 500] {
        let key = "k".repeat(length);
        drop((machine.hold(&key), machine.enter(&key, Some(1)).wait()));
        assert!(fs::read(machine.file()).unwrap()[8 * 1024..].iter().all(|byte| *byte == 0));
    }
}

#[test]
fn a_thousand_waiters_of_one_thread_are_listed_and_counted() {
    let machine = Machine::new();
    let mut waiters: Vec<_> = (0..1001).map(|_| machine.enter("hot", Some(1000))).collect();
    assert_eq!(waiters.iter_mut().map(AcquireEntry::wait).position(|is_admitted| !is_admitted), Some(1000));
    assert!(waiters[1000].was_shed() && !machine.enter("hot", Some(1000)).may_wait());
    assert!(machine.enter("cold", Some(1)).wait());
    assert_eq!(machine.activities().len(), 1000);
    waiters.swap_remove(0);
    assert!(machine.enter("hot", Some(1000)).wait());
}

#[test]
fn threads_count_each_other_and_their_totals_outlive_them() {
    let machine = Machine::new();
    for round in 1..=3 {
        let (all_entered, one_at_a_time) = (Barrier::new(8), parking_lot::Mutex::new(()));
        let work = || {
            let mut entry = machine.enter("hot", Some(3));
            let turn = one_at_a_time.lock();
            let is_admitted = entry.wait();
            drop(turn);
            machine.count();
            all_entered.wait();
            is_admitted
        };
        let admitted =
            thread::scope(|scope| [(); 8].map(|()| scope.spawn(work)).map(|one| one.join().unwrap()));
        assert_eq!(admitted.iter().filter(|is_admitted| **is_admitted).count(), 3);
        assert_eq!(machine.activities(), []);
        assert!(machine.has_metric(&format!("distlock_attempts_total{{backend=\"redis\"}} {}", 16 * round)));
    }
}

#[test]
fn a_reader_never_sees_a_mix_of_two_entries() {
    let (machine, is_done) = (Machine::new(), AtomicBool::new(false));
    let keys = ["a".repeat(150), "b".repeat(90)];
    let seen: Vec<_> = thread::scope(|scope| {
        scope.spawn(|| {
            for key in keys.iter().cycle().take_while(|_| !is_done.load(Ordering::Relaxed)) {
                let _hold = machine.hold(key);
                (0..20).for_each(|_| std::hint::spin_loop());
            }
        });
        let seen = std::iter::repeat_with(|| machine.activities()).flatten().take(300).collect();
        is_done.store(true, Ordering::Relaxed);
        seen
    });
    for found in seen {
        assert!(keys.iter().any(|key| key.as_bytes() == found.key));
        assert_eq!([found.file, found.request], [Some(found.key.clone()), Some(found.key)]);
    }
}

#[test]
fn one_thread_takes_only_its_share_and_gives_it_back() {
    let machine = Machine::new();
    let holds: Vec<_> = (0..3100).map(|_| machine.hold("many")).collect();
    assert_eq!(machine.activities().len(), 3072);
    assert!(machine.has_metric("distlock_unlisted_total 28"));
    end_request();
    assert_eq!(machine.activities(), []);

    // Entries of the ended request no longer own their slots.
    let _next = machine.hold("next");
    drop(holds);
    assert_eq!(machine.activities().len(), 1);
    let size = fs::metadata(machine.file()).unwrap().len();
    thread::scope(|scope| drop(scope.spawn(|| drop(machine.hold("other")))));
    assert_eq!(fs::metadata(machine.file()).unwrap().len(), size);
}

#[test]
fn any_damage_is_survived() {
    let machine = Machine::new();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..300 {
        let (mut waiter, _hold) = (machine.enter("hot", Some(2)), machine.hold("hot"));
        let file = OpenOptions::new().write(true).open(machine.file()).unwrap();
        for word in [random.u64(..1024), random.u64(1024..1031), random.u64(1152..1159)] {
            file.write_all_at(&random.u64(..).to_ne_bytes(), 8 * word).unwrap();
        }
        assert!(waiter.wait());
        machine.count();
        assert!(machine.has_metric("distlock_holds{backend=\"file\"} 0"));
    }
    assert_eq!(machine.activities(), []);
}
