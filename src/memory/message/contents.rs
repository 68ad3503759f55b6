//! The bytes that a message should hold. Each depends on its position and on the message.

use record::Element;

/// Names one message's contents.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Contents {
    first_word: u64,
    step: u64,
}

/// SplitMix64's finaliser.
pub fn scramble(mut word: u64) -> u64 {
    word = (word ^ (word >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    word = (word ^ (word >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    word ^ (word >> 31)
}

impl Contents {
    /// `context` is whatever else sets the message apart, such as its size and its receiver.
    pub fn new(sender: usize, iteration: u64, message: usize, context: u64) -> Self {
        let parts = [sender as u64, iteration, message as u64];
        let hash = parts
            .iter()
            .fold(scramble(context), |hash, part| scramble(hash.wrapping_add(*part) ^ 1 << 63));
        // By construction, not by luck, even one-byte messages differ from their neighbours.
        let first_byte =
            parts[2].wrapping_add(iteration.wrapping_mul(67)).wrapping_add(131 * parts[0]);
        Self { first_word: hash << 8 | first_byte & 0xff, step: scramble(hash) | 1 }
    }

    /// Differs from these contents in every bit, so that a byte that never arrives cannot pass.
    pub fn inverse(self) -> Self {
        Self { first_word: !self.first_word, step: self.step.wrapping_neg() }
    }

    fn word(self, index: usize) -> u64 {
        self.first_word.wrapping_add(self.step.wrapping_mul(index as u64))
    }

    pub fn byte(self, position: usize) -> u8 {
        self.word(position / 8).to_le_bytes()[position % 8]
    }

    /// Writes the message's bytes from `position` on.
    pub fn paint(self, position: usize, bytes: &mut [u8]) {
        let lead = (position.next_multiple_of(8) - position).min(bytes.len());
        let (head, rest) = bytes.split_at_mut(lead);
        let (words, tail) = rest.as_chunks_mut::<8>();
        let mut word = self.word((position + lead) / 8);
        for place in &mut *words {
            *place = word.to_le_bytes();
            word = word.wrapping_add(self.step);
        }
        for (start, ragged) in [(position, head), (position + lead + 8 * words.len(), tail)] {
            (start..).zip(ragged).for_each(|(position, byte)| *byte = self.byte(position));
        }
    }
}

/// Turns whole elements into numbers so small that the sum of two is exact in any type.
pub fn make_small_numbers(element: Element, bytes: &mut [u8]) {
    const SIX_BITS: u8 = 0x3f;
    match element {
        Element::Char | Element::Int => bytes.iter_mut().for_each(|byte| *byte &= SIX_BITS),
        Element::Float => {
            let (elements, _) = bytes.as_chunks_mut();
            elements
                .iter_mut()
                .for_each(|float| *float = f32::from(float[0] & SIX_BITS).to_ne_bytes());
        }
    }
}

/// The position of the first byte that differs, the one expected there, and the one found.
pub fn first_difference(expected: &[u8], found: &[u8]) -> Option<(usize, u8, u8)> {
    if expected == found {
        return None;
    }
    let at = expected.iter().zip(found).position(|(a, b)| a != b)?;
    Some((at, expected[at], found[at]))
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use std::collections::BTreeSet;

    #[test]
    fn one_byte_messages_differ_by_slot_iteration_and_sender() {
        let distinct = |contents: fn(usize) -> Contents| {
            BTreeSet::from_iter((0..256).map(|n| contents(n).byte(0))).len()
        };
        assert_eq!(distinct(|n| Contents::new(0, 5, n, 1)), 256);
        assert_eq!(distinct(|n| Contents::new(0, n as u64, 5, 1)), 256);
        assert_eq!(distinct(|n| Contents::new(n, 5, 5, 1)), 256);
    }

    proptest! {
        #![proptest_config(helpers::seeded!(200))]

        #[test]
        fn any_piece_matches_the_whole_and_no_byte_its_inverse(
            context: u64, position in 0..1usize << 40, length in 0..50usize
        ) {
            let contents = Contents::new(1, 2, 3, context);
            let (mut bytes, mut inverse) = (vec![0; length], vec![0; length]);
            contents.paint(position, &mut bytes);
            contents.inverse().paint(position, &mut inverse);
            for (index, (byte, inverse)) in bytes.into_iter().zip(inverse).enumerate() {
                prop_assert_eq!((byte, inverse), (contents.byte(position + index), !byte));
            }
        }
    }
}
