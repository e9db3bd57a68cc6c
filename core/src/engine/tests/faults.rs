//! Random programs under random faults. Whatever a lock says is certain, the server must have.

use proptest::prelude::*;

use super::simulated::{BEFORE_NEXT_REPLY, Fate};
use super::*;
use crate::engine::Wait;

const OWNERS: usize = 3;

#[derive(Debug, Clone, Copy)]
enum Action {
    Lock(f64),
    Unlock,
    Extend(f64),
    Verify,
    Run(f64),
    Pause(f64),
    /// Runs on, and extends while a renewal's reply is on its way.
    ExtendDuringRenewal(f64),
}

fn action() -> impl Strategy<Value = Action> {
    prop_oneof![
        3 => (0.0..1.0).prop_map(Action::Lock),
        1 => Just(Action::Unlock),
        2 => (0.2..8.0).prop_map(Action::Extend),
        1 => Just(Action::Verify),
        3 => (0.0..3.0).prop_map(Action::Run),
        1 => (0.0..4.0).prop_map(Action::Pause),
        2 => (0.2..8.0).prop_map(Action::ExtendDuringRenewal),
    ]
}

fn fate() -> impl Strategy<Value = Fate> {
    prop_oneof![
        5 => (0.0..0.15, 0.0..0.15).prop_map(|(there, back)| Fate::Answered(seconds(there), seconds(back))),
        1 => Just(Fate::Refused),
        1 => Just(Fate::RequestLost),
        1 => Just(Fate::ReplyLost),
        2 => (0.0..4.0).prop_map(|delay| Fate::Late(seconds(delay))),
    ]
}

fn perform(world: &Rc<World>, lock: &Rc<Lock>, action: Action) {
    match action {
        Action::Lock(wait) => drop(lock.lock(&**world, Wait::For(seconds(wait)))),
        Action::Unlock => drop(lock.unlock(&**world)),
        Action::Extend(ttl) => drop(lock.extend(&**world, Some(ttl))),
        Action::Verify => drop(lock.is_held(&**world)),
        Action::Run(time) => world.run(time),
        Action::Pause(time) => world.pause(time),
        Action::ExtendDuringRenewal(ttl) => {
            let (inner_world, inner_lock) = (world.clone(), lock.clone());
            BEFORE_NEXT_REPLY
                .set(Some(Box::new(move || perform(&inner_world, &inner_lock, Action::Extend(ttl)))));
            world.run(1.0);
            BEFORE_NEXT_REPLY.take();
        }
    }
}

proptest! {
    #![proptest_config(crate::seeded(3000))]

    #[test]
    fn what_is_certain_is_stored_and_nothing_sticks(
        program in prop::collection::vec((0..OWNERS, action()), 1..60),
        fates in prop::collection::vec(fate(), 150),
    ) {
        let world = Rc::new(World::new());
        world.backend.plan(fates);
        let renewed = Options { default_ttl: 3.0, ..Options::default() };
        let locks: [_; OWNERS] = [world.lock(&renewed), world.lock(&Options { max_hold: Some(7.0), ..renewed }), world.lock(&ttl(2.0))];
        let mut lost_tokens = Vec::new();
        for (owner, action) in program {
            perform(&world, &locks[owner], action);
            for lock in &locks {
                let (Some(token), Some(left)) = (lock.token(&world), lock.remaining()) else { continue };
                if left.is_zero() {
                    lost_tokens.push(token);
                    continue;
                }
                prop_assert!(!lost_tokens.contains(&token), "a lost hold came back");
                let stored = world.backend.stored("key").filter(|(stored, _)| stored == token.as_bytes());
                prop_assert!(stored.is_some_and(|(_, expires)| expires.left() >= left), "certain, but not stored");
            }
        }
        for lock in &locks {
            lock.abandon(&*world);
        }
        // The latest request, and then the longest lease.
        world.run(4.3 + 8.0);
        prop_assert_eq!(world.backend.stored("key"), None);
    }
}
