//! Random calls, each answer compared with a list of who holds what.

use super::owner::{Held, on_both};
use crate::backend::Mode;
use crate::error::Error;

const MODES: [Mode; 5] = [Mode::Exclusive, Mode::Shared, Mode::Shared, Mode::Permit(2), Mode::Permit(3)];
const KEYS: [&str; 4] = [
    "a",
    "a\0",
    "../a long key, beyond what a slot stores: 1",
    "../a long key, beyond what a slot stores: 2",
];

fn size(mode: Mode) -> u32 {
    if let Mode::Permit(count) = mode { count } else { 1 }
}

#[test]
fn every_answer_matches_the_model() {
    on_both(|new_owner| {
        let owners = [new_owner(), new_owner(), new_owner()];
        let mut random = fastrand::Rng::with_seed(1);
        let mut holds: [Vec<Held>; 4] = Default::default();
        let mut fences = [0; 4];
        for _ in 0..20_000 {
            let index = random.usize(..KEYS.len());
            let (key, holds, owner) = (KEYS[index], &mut holds[index], &owners[random.usize(..3)]);
            assert_eq!(owner.is_locked(key), !holds.is_empty());
            random.shuffle(holds);
            match (random.u8(..5), holds.first().map(|held| held.claim.mode)) {
                (0 | 1, Some(_)) => assert!(holds.remove(0).release()),
                (2, Some(Mode::Shared)) => {
                    assert_eq!(holds[0].try_promote(), holds.len() == 1);
                    assert!(holds[0].verify());
                    if holds.len() == 1 {
                        holds[0].claim.mode = Mode::Exclusive;
                    }
                }
                (2, Some(Mode::Exclusive)) => {
                    let previous = std::mem::replace(&mut fences[index], holds[0].fence());
                    assert!(previous < fences[index]);
                    assert!(holds[0].demote());
                    holds[0].claim.mode = Mode::Shared;
                }
                (_, in_use) => {
                    let mode = MODES[random.usize(..MODES.len())];
                    let answer = owner.try_take(key, mode);
                    if in_use.is_some_and(|in_use| size(in_use) != size(mode)) {
                        assert!(matches!(answer, Err(Error::Misuse(_))), "{mode:?} against {in_use:?}");
                        continue;
                    }
                    let joins_readers = (mode, in_use) == (Mode::Shared, Some(Mode::Shared));
                    let answer = answer.unwrap();
                    assert_eq!(answer.is_some(), joins_readers || holds.len() < size(mode) as usize);
                    holds.extend(answer);
                }
            }
        }
    });
}
