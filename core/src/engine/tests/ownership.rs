use super::simulated::Fate;
use super::*;
use crate::engine::{Lockable, Wait, end_request};

#[test]
fn re_entry_is_counted_and_sends_nothing() {
    let world = World::new();
    let lock = world.held(&Options::default());
    assert_eq!(lock.lock(&world, Wait::Try), Ok(true));
    assert_eq!((lock.unlock(&world), world.backend.requests()), (Ok(true), 1));
    assert_eq!((lock.unlock(&world), lock.unlock(&world)), (Ok(true), Ok(false)));
    assert_eq!(world.backend.stored("key"), None);
}

#[test]
fn another_object_or_fiber_of_this_thread_is_another_owner() {
    let world = World::new();
    let first = world.held(&Options::default());
    let second = world.lock(&Options::default());
    world.fiber.set(1);
    for lock in [&second, &first] {
        assert_eq!(lock.lock(&world, Wait::For(seconds(0.5))), Ok(false));
        assert!(matches!(lock.lock(&world, Wait::Unstated), Err(Error::Deadlock(_))));
    }
    assert_eq!(first.unlock(&world), Ok(false));
    world.fiber.set(2);
    assert_eq!(first.unlock(&world), Ok(true));
}

#[test]
fn a_hold_that_another_has_replaced_is_no_deadlock() {
    let world = World::new();
    let _replaced = world.held(&Options::default());
    world.backend.store_foreign("key", seconds(1.0));
    assert_eq!(world.lock(&Options::default()).lock(&world, Wait::Unstated), Ok(true));
}

#[test]
fn an_unlock_that_fails_still_ends_the_hold_and_its_renewal() {
    let world = World::new();
    let lock = world.held(&Options::default());
    world.backend.plan([Fate::RequestLost, Fate::RequestLost]);
    assert!(matches!(lock.unlock(&world), Err(Error::Backend(_))));
    world.run(30.0);
    assert_eq!((lock.hold_count(&world), world.backend.stored("key")), (0, None));
}

#[test]
fn synchronized_tells_a_loss_from_a_failed_release() {
    let world = World::new();
    let lock = world.lock(&ttl(1.0));
    let outlasting = || {
        world.pause(2.0);
        Ok(7)
    };
    let guarded = lock.synchronized(&world, Wait::Try, outlasting).unwrap();
    assert!(matches!((guarded.value, guarded.lost), (7, Some(Error::Lost(_)))));

    let cutting_off = || {
        world.backend.plan([Fate::RequestLost, Fate::RequestLost]);
        Ok(8)
    };
    let guarded = lock.synchronized(&world, Wait::Try, cutting_off).unwrap();
    assert_eq!((guarded.value, guarded.lost, world.warnings.borrow().len()), (8, None, 1));
}

#[test]
fn a_throwing_listener_leaks_no_lock() {
    let world = World::new();
    world.listener_throws.set(true);
    let lock = world.lock(&Options::default());
    assert_eq!(lock.lock(&world, Wait::Try), Err(Error::Interrupted));
    assert_eq!((lock.hold_count(&world), world.backend.stored("key")), (0, None));
}

#[test]
fn the_end_of_the_request_releases_all_but_detached_holds() {
    let world = World::new();
    let [kept, detached] = ["kept", "detached"].map(|key| world.lock_on(key, &Options::default()));
    for lock in [&kept, &kept, &detached] {
        assert_eq!(lock.lock(&world, Wait::Try), Ok(true));
    }
    let token = detached.detach(&world, Some(5.0)).unwrap();
    end_request(&world);
    assert_eq!(world.backend.stored("kept"), None);
    assert_eq!(
        world.backend.stored("detached"),
        Some((token.as_bytes().into(), Instant::after(seconds(5.0))))
    );
}
