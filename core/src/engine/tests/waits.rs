use super::simulated::Fate;
use super::*;
use crate::engine::{MultiLock, Wait};

fn busy_for(time: f64) -> World {
    let world = World::new();
    world.backend.store_foreign("key", seconds(time));
    world
}

#[test]
fn a_bounded_wait_ends_at_its_deadline_and_calls_on_timeout_once() {
    let world = busy_for(60.0);
    let lock = world.lock(&Options::default());
    assert_eq!(lock.lock(&world, Wait::For(seconds(1.5))), Ok(false));
    assert_eq!(lock.waited(), seconds(1.5));
    assert_eq!((world.timeouts.get(), &world.events.borrow()[..]), (1, &[EventKind::Timeout][..]));
}

#[test]
fn a_try_is_one_attempt_and_no_timeout() {
    let world = busy_for(60.0);
    let lock = world.lock(&Options::default());
    assert_eq!(lock.lock(&world, Wait::Try), Ok(false));
    assert_eq!((lock.attempts(), world.timeouts.get()), (1, 0));
}

#[test]
fn backoff_starts_small_and_stays_within_the_retry_interval() {
    for (busy, latest) in [(0.002, 0.006), (10.0, 10.1)] {
        let world = busy_for(busy);
        let lock = world.lock(&Options::default());
        assert_eq!(lock.lock(&world, Wait::Unstated), Ok(true));
        assert!((seconds(busy)..=seconds(latest)).contains(&lock.waited()), "{:?}", lock.waited());
        assert!(lock.attempts() < 220);
    }
}

#[test]
fn a_wait_that_was_not_given_fails_instead_of_answering_false() {
    let world = busy_for(60.0);
    let counted =
        world.lock(&Options { retry_count: Some(4), retry_interval: Some(0.25), ..Options::default() });
    assert!(
        matches!(counted.lock(&world, Wait::Unstated), Err(Error::Timeout(text)) if text.contains("another owner"))
    );
    assert_eq!(counted.waited(), seconds(1.0));

    world.max_wait.set(Some(seconds(2.0)));
    let plain = world.lock(&Options::default());
    assert!(matches!(plain.lock(&world, Wait::Unstated), Err(Error::Timeout(_))));
    assert_eq!(plain.waited(), seconds(2.0));
}

#[test]
fn a_throwing_signal_handler_ends_the_wait() {
    let world = busy_for(60.0);
    world.signal_at.set(Some(Instant::after(seconds(1.0))));
    let lock = world.lock(&Options { retry_interval: Some(30.0), ..Options::default() });
    assert_eq!(lock.lock(&world, Wait::Unstated), Err(Error::Interrupted));
    assert!(lock.waited() <= seconds(1.1));
}

#[test]
fn an_unknown_outcome_is_retried_once() {
    let world = World::new();
    let lock = world.lock(&Options::default());
    world.backend.plan([Fate::ReplyLost]);
    assert_eq!((lock.lock(&world, Wait::Unstated), lock.attempts()), (Ok(true), 2));
    assert_eq!(lock.unlock(&world), Ok(true));

    world.backend.plan([Fate::RequestLost; 10]);
    assert!(matches!(lock.lock(&world, Wait::Unstated), Err(Error::Backend(_))));
    assert_eq!(lock.attempts(), 2);
}

#[test]
fn an_unknown_outcome_with_a_chosen_token_is_not_retried() {
    let world = World::new();
    let lock = world.lock(&Options { token: Some(b"mine"), ..Options::default() });
    world.backend.plan([Fate::ReplyLost]);
    assert!(matches!(lock.lock(&world, Wait::Unstated), Err(Error::Backend(_))));
    assert_eq!(world.backend.requests(), 1);
}

#[test]
fn a_grant_that_arrives_after_its_lease_is_no_hold() {
    let world = World::new();
    let lock = world.lock(&ttl(0.1));
    world.backend.plan([Fate::Answered(Duration::ZERO, seconds(0.2)); 4]);
    assert!(matches!(lock.lock(&world, Wait::Try), Err(Error::Backend(_))));
    assert_eq!(lock.hold_count(&world), 0);
}

#[test]
fn a_multi_lock_has_one_deadline_and_leaves_nothing_held() {
    let world = World::new();
    world.backend.store_foreign("a", seconds(0.7));
    world.backend.store_foreign("b", seconds(60.0));
    let multi = MultiLock::new(["b", "a"].map(|key| world.lock_on(key, &Options::default())).into()).unwrap();
    let started = Instant::now();
    assert_eq!(multi.lock(&world, Wait::For(seconds(1.0))), Ok(false));
    assert_eq!(Instant::now().since(started), seconds(1.0));
    assert_eq!(world.backend.stored("a"), None);
}

#[test]
fn a_multi_lock_starts_over_when_an_early_member_expires_during_the_wait() {
    let world = World::new();
    world.backend.store_foreign("b", seconds(5.0));
    let multi = MultiLock::new(["a", "b"].map(|key| world.lock_on(key, &ttl(1.0))).into()).unwrap();
    assert_eq!(multi.lock(&world, Wait::Unstated), Ok(true));
    assert!(multi.certain_for(&world).unwrap() > Some(seconds(0.9)));
}

#[test]
fn a_refusal_is_ridden_out_within_the_wait_and_is_then_an_outage() {
    for (wait, longest) in [(Wait::Try, 0.3), (Wait::For(seconds(2.0)), 2.25), (Wait::Unstated, 10.0)] {
        let world = World::new();
        let lock = world.lock(&Options::default());
        world.backend.plan([Fate::Refused; 5]);
        assert_eq!((lock.lock(&world, wait), lock.attempts()), (Ok(true), 1));
        world.backend.plan([Fate::Refused; 5]);
        assert_eq!(lock.unlock(&world), Ok(true));

        world.backend.plan([Fate::Refused; 1000]);
        assert!(matches!(lock.lock(&world, wait), Err(Error::Backend(_))));
        assert!((seconds(longest)..seconds(longest + 0.1)).contains(&lock.waited()), "{:?}", lock.waited());
    }
}
