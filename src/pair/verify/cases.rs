//! The random cases of `linkgauge verify`. A case depends on the seed and its number alone.

use fastrand::Rng;
use itertools::Itertools;
use memory::message::contents::{Contents, scramble};
use memory::message::pieces::Pieces;
use record::{Direction, Family, Transfer};
use std::ops::Range;

/// The room that a case may use on each side.
pub const CAPACITY: usize = 4 << 20;
/// Untouchable bytes before and after each buffer.
pub const GUARD: usize = 64;
const MOST_BYTES: usize = 256 << 10;
const MOST_PIECES: usize = 1024;
const MOST_DIMENSIONS: usize = 8;

pub struct Case {
    pub family: Family,
    pub transfer: Transfer,
    pub direction: Direction,
    pub operations: Vec<Operation>,
    /// For the order of calls, which may vary without changing the case.
    pub rng: Rng,
    identity: u64,
}

/// One transfer: the same bytes, cut differently on each side.
pub struct Operation {
    pub source: Area,
    pub target: Area,
}

pub struct Area {
    /// The buffer with its guards.
    pub range: Range<usize>,
    pub pieces: Pieces,
}

impl Area {
    pub fn buffer_start(&self) -> usize {
        self.range.start + GUARD
    }
}

/// The kinds of case to draw from. None of the lists is empty.
#[derive(serde::Serialize)]
pub struct Choices {
    pub families: Vec<Family>,
    pub transfers: Vec<Transfer>,
    pub directions: Vec<Direction>,
}

/// Drawn as 32 bits, so that the word size of the machine does not matter.
fn below(rng: &mut Rng, limit: usize) -> usize {
    rng.u32(..limit as u32) as usize
}

impl Case {
    pub fn new(seed: u64, number: u64, choices: &Choices) -> Self {
        let identity = scramble(scramble(seed) ^ number);
        // Apart from the layout's numbers, so that a replay can narrow the choices.
        let mut choice = Rng::with_seed(!identity);
        let family = choices.families[below(&mut choice, choices.families.len())];
        let transfer = choices.transfers[below(&mut choice, choices.transfers.len())];
        let direction = choices.directions[below(&mut choice, choices.directions.len())];
        let (mut rng, mut ends, mut operations) = (Rng::with_seed(identity), [0; 2], Vec::new());
        let most = if below(&mut rng, 8) == 0 { 48 } else { 6 };
        for _ in 0..=below(&mut rng, most) {
            let factors = factors(&mut rng);
            let [source, target] = [0, 1].map(|side| {
                let pieces = cut(family, &factors, side == 0, &mut rng);
                let start = ends[side];
                ends[side] += GUARD + pieces.extent() + GUARD + below(&mut rng, 8);
                Area { range: start..ends[side], pieces }
            });
            if ends.iter().any(|&end| end > CAPACITY) {
                break;
            }
            operations.push(Operation { source, target });
        }
        Self { family, transfer, direction, operations, rng, identity }
    }

    /// A rank's source memory, or its target memory before anything arrives.
    pub fn initial(&self, rank: usize, source: bool) -> Vec<u8> {
        let end =
            |last: &Operation| if source { last.source.range.end } else { last.target.range.end };
        let mut bytes = vec![0; self.operations.last().map_or(0, end)];
        Contents::new(rank, 0, usize::from(source), self.identity).paint(0, &mut bytes);
        bytes
    }

    /// A rank's target memory before and after `sender`'s data has arrived.
    pub fn targets(&self, rank: usize, sender: usize) -> [Vec<u8>; 2] {
        let (sent, mut before) = (self.initial(sender, true), self.initial(rank, false));
        let mut after = before.clone();
        for Operation { source, target } in &self.operations {
            let payload = source.pieces.gather(&sent[source.buffer_start()..]);
            target.pieces.scatter(&payload, &mut after[target.buffer_start()..]);
            // Not even one dropped byte may pass by chance.
            let inverse = payload.iter().map(|byte| !byte).collect_vec();
            target.pieces.scatter(&inverse, &mut before[target.buffer_start()..]);
        }
        [before, after]
    }
}

/// Their product is a message's size. Now and then it is large enough to change protocol.
fn factors(rng: &mut Rng) -> Vec<usize> {
    let mut factors = vec![[1, 4, 8, 8, 13, 100, 1000, 4096][below(rng, 8)]];
    for _ in 0..=below(rng, MOST_DIMENSIONS + 2) {
        let factor = [1, 2, 2, 2, 3, 3, 4, 5, 7][below(rng, 9)];
        factors
            .extend((factors.iter().product::<usize>() * factor <= MOST_BYTES).then_some(factor));
    }
    factors
}

fn cut(family: Family, factors: &[usize], is_source: bool, rng: &mut Rng) -> Pieces {
    let (bytes, mut counts) = (factors.iter().product::<usize>(), factors[1..].to_vec());
    rng.shuffle(&mut counts);
    counts.truncate(if rng.bool() { below(rng, MOST_DIMENSIONS) + 1 } else { MOST_DIMENSIONS });
    while counts.iter().product::<usize>() > MOST_PIECES {
        counts.pop();
    }
    let count = counts.iter().product::<usize>();
    let block = bytes / count;
    match family {
        Family::List => {
            // Cuts may coincide, which leaves empty pieces.
            let cuts = (0..count)
                .map(|_| below(rng, bytes + 1))
                .flat_map(|at| [at].repeat(1 + usize::from(at % 5 == 0)));
            let lengths =
                cuts.chain([0, bytes]).sorted().tuple_windows().map(|(a, b)| b - a).collect_vec();
            Pieces::List(place(&lengths, rng))
        }
        Family::Equal => Pieces::Equal {
            length: block,
            offsets: place(&vec![block; count], rng).iter().map(|piece| piece.0).collect(),
        },
        Family::Strided => {
            let mut extent = block;
            let mut dimension = |&count: &usize| {
                let stride = extent + if rng.bool() { 0 } else { below(rng, 24) };
                extent += (count - 1) * stride;
                (count, stride)
            };
            let mut dimensions = counts.iter().map(&mut dimension).collect_vec();
            if below(rng, 3) == 0 {
                rng.shuffle(&mut dimensions);
            }
            Pieces::Strided { block, dimensions }
        }
        Family::Transpose if is_source || rng.bool() => {
            let rows = counts[..counts.len() / 2].iter().product();
            Pieces::transposed(rows, count / rows, block)
        }
        Family::Transpose => Pieces::whole(bytes),
    }
}

/// Lays pieces out with small gaps or none, and sometimes out of order.
fn place(lengths: &[usize], rng: &mut Rng) -> Vec<(usize, usize)> {
    let mut end = 0;
    let mut next = |&length: &usize| {
        let offset = end + if rng.bool() { 0 } else { below(rng, 24) };
        end = offset + length;
        (offset, length)
    };
    let mut pieces = lengths.iter().map(&mut next).collect_vec();
    if below(rng, 3) == 0 {
        rng.shuffle(&mut pieces);
    }
    pieces
}

#[cfg(test)]
mod tests {
    use super::*;
    use strum::VariantArray;

    fn all() -> Choices {
        let (families, transfers) = (Family::VARIANTS.into(), Transfer::VARIANTS.into());
        Choices { families, transfers, directions: Direction::VARIANTS.into() }
    }

    #[test]
    fn cases_are_legal_and_cover_their_corners() {
        let (mut deepest, mut empty_piece, mut largest) = (0, false, 0);
        for case in (0..400).map(|number| Case::new(9, number, &all())) {
            assert!(!case.operations.is_empty());
            for Operation { source, target } in &case.operations {
                let (pieces, bytes) = (&target.pieces, source.pieces.bytes());
                let covered = pieces.gaps(pieces.extent()).iter().filter(|&&gap| gap == 0).count();
                assert_eq!((pieces.bytes(), covered), (bytes, bytes), "{pieces}");
                largest = largest.max(bytes);
                match pieces {
                    Pieces::Strided { dimensions, .. } => deepest = deepest.max(dimensions.len()),
                    Pieces::List(list) => empty_piece |= list.iter().any(|piece| piece.1 == 0),
                    Pieces::Equal { .. } => {}
                }
            }
        }
        assert!(deepest == 8 && empty_piece && largest > 128 << 10);
    }

    /// People quote seeds in bug reports, so these must never change.
    #[test]
    fn a_seed_gives_the_same_case_everywhere_and_under_narrower_choices() {
        let describe = |case: &Case| {
            case.operations.iter().map(|operation| operation.source.pieces.to_string()).join(" | ")
        };
        let case = Case::new(1, 2, &all());
        let narrow = Choices {
            families: vec![case.family],
            transfers: vec![case.transfer],
            directions: vec![case.direction],
        };
        assert_eq!(describe(&Case::new(1, 2, &narrow)), describe(&case));
        let text = (0..100).map(|number| describe(&Case::new(1, number, &all()))).join("");
        assert_eq!(
            text.bytes().fold(0, |hash, byte| scramble(hash ^ u64::from(byte))),
            5_896_329_998_081_312_477
        );
    }
}
