//! Non-contiguous data as plain numbers: which bytes of a buffer, in which order.

use itertools::Itertools;

#[derive(Clone, Debug, PartialEq)]
pub enum Pieces {
    /// The offset and length of each piece.
    List(Vec<(usize, usize)>),
    Equal {
        length: usize,
        offsets: Vec<usize>,
    },
    /// A block repeated along each dimension: a count and a stride, the innermost first.
    Strided {
        block: usize,
        dimensions: Vec<(usize, usize)>,
    },
}

impl Pieces {
    pub fn whole(length: usize) -> Self {
        Self::Strided { block: length, dimensions: Vec::new() }
    }

    /// A row-major matrix, read column by column.
    pub fn transposed(rows: usize, columns: usize, element: usize) -> Self {
        Self::Strided {
            block: element,
            dimensions: vec![(rows, columns * element), (columns, element)],
        }
    }

    /// Visits each piece's offset and length in the order in which they travel.
    pub fn for_each(&self, visit: &mut impl FnMut(usize, usize)) {
        fn walk(
            start: usize,
            block: usize,
            dimensions: &[(usize, usize)],
            visit: &mut impl FnMut(usize, usize),
        ) {
            match dimensions.split_last() {
                Some((&(count, stride), inner)) => {
                    (0..count).for_each(|n| walk(start + n * stride, block, inner, visit))
                }
                None => visit(start, block),
            }
        }
        match self {
            Self::List(pieces) => pieces.iter().for_each(|&(offset, length)| visit(offset, length)),
            Self::Equal { length, offsets } => {
                offsets.iter().for_each(|&offset| visit(offset, *length))
            }
            Self::Strided { block, dimensions } => walk(0, *block, dimensions, visit),
        }
    }

    pub fn bytes(&self) -> usize {
        match self {
            Self::List(pieces) => pieces.iter().map(|piece| piece.1).sum(),
            Self::Equal { length, offsets } => length * offsets.len(),
            Self::Strided { block, dimensions } => {
                dimensions.iter().fold(*block, |bytes, (count, _)| bytes * count)
            }
        }
    }

    /// From the buffer's start to the end of its last piece.
    pub fn extent(&self) -> usize {
        match self {
            Self::List(pieces) => {
                pieces.iter().map(|(offset, length)| offset + length).max().unwrap_or(0)
            }
            Self::Equal { length, offsets } => offsets.iter().max().map_or(0, |last| last + length),
            Self::Strided { .. } if self.bytes() == 0 => 0,
            Self::Strided { block, dimensions } => {
                dimensions.iter().fold(*block, |end, (count, stride)| end + (count - 1) * stride)
            }
        }
    }

    /// The length, count and stride, if the pieces are the rows of a 2-D copy.
    pub fn as_rows(&self) -> Option<(usize, usize, usize)> {
        let Self::Strided { block, dimensions } = self else { return None };
        dimensions.iter().exactly_one().ok().map(|&(count, stride)| (*block, count, stride))
    }

    /// `length` bytes that are all ones where no piece lies.
    pub fn gaps(&self, length: usize) -> Vec<u8> {
        let mut gaps = vec![u8::MAX; length];
        self.for_each(&mut |offset, length| gaps[offset..][..length].fill(0));
        gaps
    }

    /// The plain model of packing.
    pub fn gather(&self, buffer: &[u8]) -> Vec<u8> {
        let mut packed = Vec::with_capacity(self.bytes());
        self.for_each(&mut |offset, length| packed.extend(&buffer[offset..][..length]));
        packed
    }

    pub fn scatter(&self, mut packed: &[u8], buffer: &mut [u8]) {
        self.for_each(&mut |offset, length| {
            buffer[offset..][..length]
                .copy_from_slice(packed.split_off(..length).expect("as many bytes as the pieces"));
        });
    }
}

impl std::fmt::Display for Pieces {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let some = |mut all: Vec<String>| {
            let more = if all.len() > 12 { ", ..." } else { "" };
            all.truncate(12);
            all.join(", ") + more
        };
        match self {
            Self::List(pieces) => {
                let listed = pieces
                    .iter()
                    .map(|(offset, length)| format!("{length} B at {offset}"))
                    .collect();
                write!(f, "{} pieces: {}", pieces.len(), some(listed))
            }
            Self::Equal { length, offsets } => {
                write!(
                    f,
                    "{} pieces of {length} B at {}",
                    offsets.len(),
                    some(offsets.iter().map(usize::to_string).collect())
                )
            }
            Self::Strided { block, dimensions } => {
                let repeats = dimensions
                    .iter()
                    .map(|(count, stride)| format!(", {count} times at stride {stride}"));
                write!(f, "a block of {block} B{}", repeats.format(""))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_transposed_matrix_is_read_by_columns() {
        let pieces = Pieces::transposed(2, 3, 1);
        assert_eq!(pieces.gather(b"abcdef"), b"adbecf");
        let mut back = [0; 6];
        pieces.scatter(b"adbecf", &mut back);
        assert_eq!((&back, pieces.extent(), pieces.bytes()), (b"abcdef", 6, 6));
    }

    #[test]
    fn gaps_are_what_no_piece_covers() {
        assert_eq!(Pieces::List(vec![(3, 1), (2, 0), (0, 2)]).gaps(5), [0, 0, 255, 0, 255]);
    }
}
