use super::simulated::{BEFORE_NEXT_REPLY, Fate};
use super::*;
use crate::engine::Wait;

#[test]
fn validity_counts_from_before_the_request_less_drift() {
    let world = World::new();
    world.backend.plan([Fate::Answered(seconds(0.1), seconds(0.1))]);
    assert_eq!(world.held(&ttl(10.0)).remaining(), Some(seconds(9.7)));
}

#[test]
fn a_given_ttl_is_not_renewed_and_its_loss_is_final() {
    let world = World::new();
    let lock = world.held(&ttl(1.0));
    world.run(0.995);
    assert!(world.backend.stored("key").is_some());
    assert_eq!(lock.remaining(), Some(Duration::ZERO));
    assert_eq!(lock.extend(&world, None), Ok(false));
    assert!(matches!(lock.lock(&world, Wait::Try), Err(Error::Lost(_))));
    assert_eq!(lock.unlock(&world), Ok(false));
    assert_eq!(world.backend.stored("key"), None);
    assert_eq!(*world.events.borrow(), [EventKind::Acquired, EventKind::Lost]);
}

#[test]
fn renewal_comes_at_a_third_of_the_lease() {
    let world = World::new();
    let lock = world.held(&Options::default());
    world.run(605.0);
    assert_eq!(world.backend.requests(), 1 + 60);
    assert_eq!(lock.unlock(&world), Ok(true));
    world.run(100.0);
    assert_eq!(world.backend.requests(), 1 + 60 + 1);
}

#[test]
fn renewal_rides_out_an_outage_shorter_than_the_lease() {
    let world = World::new();
    let lock = world.held(&Options::default());
    world.backend.plan([Fate::RequestLost; 1000]);
    world.run(27.0);
    world.backend.plan([]);
    world.run(60.0);
    assert_eq!(lock.unlock(&world), Ok(true));
}

#[test]
fn max_hold_ends_the_hold_whatever_extend_asks() {
    let world = World::new();
    let lock = world.held(&Options { max_hold: Some(100.0), ..Options::default() });
    world.run(99.0);
    assert_eq!(lock.extend(&world, Some(500.0)), Ok(true));
    world.run(1.01);
    assert_eq!((lock.remaining(), world.backend.stored("key")), (Some(Duration::ZERO), None));
}

#[test]
fn renewal_goes_on_after_a_short_or_a_long_extension() {
    for extension in [0.5, 3600.0] {
        let world = World::new();
        let lock = world.held(&Options::default());
        assert_eq!(lock.extend(&world, Some(extension)), Ok(true));
        world.run(4000.0);
        assert!((seconds(19.0)..seconds(30.0)).contains(&lock.remaining().unwrap()));
    }
}

#[test]
fn a_renewal_that_overlaps_a_shorter_extension_does_not_count() {
    let world = Rc::new(World::new());
    let lock = world.held(&Options::default());
    let (inner_world, inner_lock) = (world.clone(), lock.clone());
    BEFORE_NEXT_REPLY
        .set(Some(Box::new(move || assert_eq!(inner_lock.extend(&*inner_world, Some(3.0)), Ok(true)))));
    world.run(10.5);
    assert!(lock.remaining() < Some(seconds(3.0)));
}

#[test]
fn after_an_unanswered_shortening_nothing_lengthens_the_hold() {
    let world = World::new();
    let lock = world.held(&Options::default());
    world.backend.plan([Fate::Late(seconds(1.0))]);
    assert!(lock.extend(&world, Some(2.0)).is_err());
    assert!(lock.extend(&world, Some(30.0)).is_err());
    world.run(2.0);
    assert_eq!(lock.remaining(), Some(Duration::ZERO));
}

#[test]
fn an_endless_lease_has_no_remaining_time_and_no_renewal() {
    let world = World::new();
    let lock = world.held(&Options { renew: Some(true), ..ttl(f64::INFINITY) });
    world.run(1000.0);
    assert_eq!((lock.remaining(), world.backend.requests()), (None, 1));
}

#[test]
fn a_panic_in_one_renewal_does_not_end_the_next() {
    let world = World::new();
    let lock = world.held(&Options::default());
    world.backend.plan([Fate::Panic]);
    world.run(100.0);
    assert_eq!(lock.unlock(&world), Ok(true));
}

#[test]
fn a_hold_that_could_not_be_renewed_is_lost_with_the_cause() {
    let world = World::new();
    let lock = world.held(&Options::default());
    world.backend.plan([Fate::Refused; 1000]);
    world.run(31.0);
    assert!(matches!(lock.assert_held(&world), Err(Error::Lost(text)) if text.ends_with("renewed: busy")));
    assert_eq!(*world.events.borrow(), [EventKind::Acquired, EventKind::Error, EventKind::Lost]);
}
