//! Names for what belongs to a lock but is not its main key.

use smallvec::SmallVec;

use crate::key::{Key, MARKER};

pub(super) const SLOTS: usize = 16384;

type Checksum = crc16::State<crc16::XMODEM>;

/// The Cluster slot: a checksum of the name, or of its `{tag}` if it has one.
pub(super) fn slot(name: &[u8]) -> u16 {
    Checksum::calculate(tag(name).unwrap_or(name)) % SLOTS as u16
}

fn tag(name: &[u8]) -> Option<&[u8]> {
    let rest = &name[name.iter().position(|byte| *byte == b'{')? + 1..];
    rest.iter().position(|byte| *byte == b'}').filter(|length| *length > 0).map(|length| &rest[..length])
}

/// The lock's name, the marker, `role`, and four letters that put the whole in the lock's slot.
///
/// It adds no brace, so it works for any name, and stays within any ACL pattern that ends in `*`.
pub(super) fn side_key(key: &Key, role: &str) -> Vec<u8> {
    SideKeys::of(key).name(role).to_vec()
}

/// `start`, which has no brace, with a colon and four letters that put it in that slot.
pub(super) fn name_in_slot(start: &[u8], slot: u16) -> Vec<u8> {
    let mut sum = Checksum::new();
    sum.update(start);
    SideKeys { name: SmallVec::from_slice(start), start: start.len(), steering: Some((sum, slot)) }
        .name("")
        .to_vec()
}

/// Makes several side keys of one lock, and sums their common start once.
pub(super) struct SideKeys {
    name: SmallVec<[u8; 128]>,
    start: usize,
    /// The sum of the start and the slot to reach, unless a tag decides the slot.
    steering: Option<(Checksum, u16)>,
}

impl SideKeys {
    pub fn of(key: &Key) -> Self {
        let mut name = SmallVec::from_slice(key.name());
        name.extend_from_slice(MARKER.as_bytes());
        let steering = tag(key.name()).is_none().then(|| {
            let mut sum = Checksum::new();
            sum.update(key.name());
            let slot = sum.get();
            sum.update(MARKER.as_bytes());
            (sum, slot)
        });
        Self { start: name.len(), name, steering }
    }

    pub fn name(&mut self, role: &str) -> &[u8] {
        /// The checksum is linear: entry `n` holds the four low nibbles that flip bit `n` of the slot.
        const FLIPS: [u16; 14] = [
            0x88d4, 0x808a, 0x9007, 0x9efb, 0x19a2, 0x0c93, 0x1184, 0x8eed, 0x1efb, 0x8022, 0x89c4, 0x82aa,
            0x9447, 0x967b,
        ];
        self.name.truncate(self.start);
        self.name.extend_from_slice(role.as_bytes());
        self.name.extend_from_slice(b":@@@@");
        let wrong_bits = self.steering.map_or(0, |(mut sum, slot)| {
            sum.update(&self.name[self.start..]);
            sum.get() ^ slot
        });
        let nibbles = (0..FLIPS.len()).fold(0, |all, bit| all ^ (FLIPS[bit] * (wrong_bits >> bit & 1)));
        for (index, letter) in self.name.iter_mut().rev().take(4).rev().enumerate() {
            *letter |= (nibbles >> (4 * index)) as u8 & 0xf;
        }
        &self.name
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn slots_are_those_that_redis_reports() {
        let measured = [
            ("plain", 7143),
            ("a{b}c", 3300),
            ("a{b", 13340),
            ("{{a}}", 10276),
            ("a}b", 7866),
            ("a{}b", 13694),
            ("{}{x}", 3257),
        ];
        for (name, expected) in measured {
            assert_eq!(slot(name.as_bytes()), expected, "{name}");
        }
    }

    #[test]
    fn the_stored_name_stays_as_it_is() {
        let key = Key::new(b"app:", b"order:42").unwrap();
        assert_eq!(String::from_utf8(side_key(&key, "queue")).unwrap(), "app:order:42~distlock~queue:FNFH");
    }

    proptest! {
        #![proptest_config(crate::seeded(2000))]

        #[test]
        fn a_side_key_shares_its_lock_s_slot(
            name in prop::collection::vec(prop_oneof![Just(b'{'), Just(b'}'), any::<u8>()], 1..40),
            role in "[a-z]{1,8}",
        ) {
            let side = side_key(&Key::new(b"", &name).unwrap(), &role);
            prop_assert_eq!(slot(&side), slot(&name));
            prop_assert!(side.starts_with(&name));
            prop_assert!(Key::new(b"", &side).is_err());
        }
    }
}
