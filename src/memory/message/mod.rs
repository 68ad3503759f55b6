//! What a message holds: where its bytes lie, and what they should be. Plain models, without MPI.

pub mod contents;
pub mod layouts;
pub mod pieces;

use pieces::Pieces;
use record::{Derived, Element};

/// Which bytes of a slot travel, and what MPI is told that they are.
#[derive(Clone)]
pub enum Datatype {
    Elements {
        element: Element,
        count: usize,
    },
    /// Each piece holds whole elements.
    Pieces {
        element: Element,
        pieces: Pieces,
    },
    /// The output of `MPI_Pack`.
    Packed {
        bytes: usize,
    },
}

impl Datatype {
    pub fn chars(count: usize) -> Self {
        Self::Elements { element: Element::Char, count }
    }

    pub fn bytes(&self) -> usize {
        match self {
            Self::Elements { element, count } => count.saturating_mul(element.bytes()),
            Self::Pieces { pieces, .. } => pieces.bytes(),
            Self::Packed { bytes } => *bytes,
        }
    }

    /// From the slot's start to the end of the last byte that travels.
    pub fn extent(&self) -> usize {
        self.pieces().map_or_else(|| self.bytes(), Pieces::extent)
    }

    pub fn pieces(&self) -> Option<&Pieces> {
        match self {
            Self::Pieces { pieces, .. } => Some(pieces),
            _ => None,
        }
    }
}

/// The message of one size.
pub struct Message {
    pub sent: Datatype,
    pub received: Datatype,
    /// The bytes of a slot that it spans, with any gaps.
    pub length: usize,
    /// Present where a matrix arrives transposed.
    pub transposes: Option<Matrix>,
}

#[derive(Clone, Copy)]
pub struct Matrix {
    pub rows: usize,
    pub columns: usize,
}

impl Message {
    fn alike_on_both_sides(datatype: Datatype, length: usize) -> Self {
        Self { received: datatype.clone(), sent: datatype, length, transposes: None }
    }

    pub fn contiguous(element: Element, length: usize) -> Self {
        let count = length / element.bytes();
        Self::alike_on_both_sides(Datatype::Elements { element, count }, length)
    }

    /// The datatype of `-D`, over `length` bytes.
    pub fn derived(derived: &Derived, element: Element, length: usize) -> Self {
        let bytes = element.bytes();
        let pieces = match derived {
            Derived::Contiguous => Pieces::whole(length),
            Derived::Vector { stride, block } => Pieces::Strided {
                block: block * bytes,
                dimensions: vec![(length / bytes / stride, stride * bytes)],
            },
            Derived::Indexed { entries, .. } => Pieces::List(
                entries.iter().map(|&(start, count)| (start * bytes, count * bytes)).collect(),
            ),
        };
        Self::alike_on_both_sides(Datatype::Pieces { element, pieces }, length)
    }
}
