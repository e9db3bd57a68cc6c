//! Names for what belongs to a lock but is not its main key.

use std::array::from_fn;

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
    let start = [key.name(), MARKER.as_bytes(), role.as_bytes()].concat();
    SlotSource::of(key).0.map_or_else(|| [&start, BLANK_END].concat(), |slot| name_in_slot(&start, slot))
}

/// `start`, which has no tag, with a colon and four letters that put it in that slot.
pub(super) fn name_in_slot(start: &[u8], slot: u16) -> Vec<u8> {
    let wrong_bits = Checksum::calculate(&[start, BLANK_END].concat()) ^ slot;
    [start, b":", &letters(wrong_bits)].concat()
}

/// A name's end before its letters are chosen.
const BLANK_END: &[u8] = b":@@@@";

/// The checksum of a lock's name. `None` if a tag decides its slot, and so that of its side keys.
#[derive(Clone, Copy)]
pub(super) struct SlotSource(Option<u16>);

impl SlotSource {
    pub fn of(key: &Key) -> Self {
        Self(tag(key.name()).is_none().then(|| Checksum::calculate(key.name())))
    }
}

/// What follows the lock's name in one kind of [`side_key`], worked out beforehand: each release names three.
pub(super) struct Role {
    /// Up to the letters.
    text: Vec<u8>,
    /// The checksum is linear. These are the letters for a name whose checksum is zero, and what each
    /// nibble of another's flips in them.
    letters_at_zero: u32,
    flips: [[u32; 16]; 4],
}

impl Role {
    pub fn new(role: &str) -> Self {
        let blank = [MARKER.as_bytes(), role.as_bytes(), BLANK_END].concat();
        // Going on from a checksum is the same as flipping the next two bytes by it.
        let letters_for = |sum: u16| {
            let mut flipped = blank.clone();
            flipped.iter_mut().zip(sum.to_be_bytes()).for_each(|(byte, bits)| *byte ^= bits);
            u32::from_ne_bytes(letters(Checksum::calculate(&flipped) ^ sum))
        };
        let letters_at_zero = letters_for(0);
        let flips =
            from_fn(|place| from_fn(|nibble| letters_for((nibble as u16) << (4 * place)) ^ letters_at_zero));
        Self { text: blank[..blank.len() - 4].into(), letters_at_zero, flips }
    }

    pub fn ending(&self, SlotSource(sum): SlotSource) -> (&[u8], [u8; 4]) {
        let flip = |sum: u16, place: usize| self.flips[place][usize::from(sum >> (4 * place) & 0xf)];
        let steer =
            |sum| (0..4).fold(self.letters_at_zero, |all, place| all ^ flip(sum, place)).to_ne_bytes();
        (&self.text, sum.map_or(letters(0), steer))
    }
}

/// Those that, in place of `@@@@`, flip these bits of a name's slot.
fn letters(wrong_bits: u16) -> [u8; 4] {
    /// Entry `n` holds the four low nibbles that flip bit `n`.
    const FLIPS: [u16; 14] = [
        0x88d4, 0x808a, 0x9007, 0x9efb, 0x19a2, 0x0c93, 0x1184, 0x8eed, 0x1efb, 0x8022, 0x89c4, 0x82aa,
        0x9447, 0x967b,
    ];
    let nibbles = (0..FLIPS.len()).fold(0, |all, bit| all ^ (FLIPS[bit] * (wrong_bits >> bit & 1)));
    from_fn(|index| b'@' | (nibbles >> (4 * index)) as u8 & 0xf)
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
            let key = Key::new(b"", &name).unwrap();
            let (side, role) = (side_key(&key, &role), Role::new(&role));
            let (text, letters) = role.ending(SlotSource::of(&key));
            prop_assert_eq!(&side, &[&name, text, &letters].concat());
            prop_assert_eq!(slot(&side), slot(&name));
            prop_assert!(side.starts_with(&name));
            prop_assert!(Key::new(b"", &side).is_err());
        }
    }
}
