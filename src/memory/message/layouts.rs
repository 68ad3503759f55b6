//! The messages of `linkgauge layouts`.

use super::pieces::Pieces;
use super::{Datatype, Matrix, Message};
use record::{DataLayout, Element, Packing};

/// The layouts are made of doubles.
pub const ELEMENT: usize = 8;
const BLOCK: usize = 64;
/// How thick an array is behind the face that travels. A whole cube would not fit in memory.
const THICKNESS: usize = 16;

/// `payload` is the bytes that travel, less what does not fill the layout.
pub fn message(layout: DataLayout, packing: Packing, payload: usize) -> Message {
    let datatype = |pieces| Datatype::Pieces { element: Element::Char, pieces };
    let scattered = pieces(layout, payload);
    let (bytes, length) = (scattered.bytes(), scattered.extent());
    let in_one_piece = datatype(Pieces::whole(bytes));
    if packing == Packing::Contiguous {
        return Message::alike_on_both_sides(in_one_piece, bytes);
    }
    if layout == DataLayout::Transpose {
        let transposes = Some(nearly_square(payload));
        return Message { sent: datatype(scattered), received: in_one_piece, length, transposes };
    }
    Message::alike_on_both_sides(datatype(scattered), length)
}

fn nearly_square(payload: usize) -> Matrix {
    let rows = (payload / ELEMENT).isqrt().max(1);
    Matrix { rows, columns: payload / ELEMENT / rows }
}

pub fn pieces(layout: DataLayout, payload: usize) -> Pieces {
    let Matrix { rows, columns } = nearly_square(payload);
    let strided =
        |block, count, stride| Pieces::Strided { block, dimensions: vec![(count, stride)] };
    match layout {
        DataLayout::Strided => strided(BLOCK, payload / BLOCK, 2 * BLOCK),
        DataLayout::Indexed => scattered(payload - payload % ELEMENT),
        DataLayout::FaceX => strided(ELEMENT, rows * columns, THICKNESS * ELEMENT),
        DataLayout::FaceY => strided(columns * ELEMENT, rows, THICKNESS * columns * ELEMENT),
        DataLayout::FaceZ => strided(columns * ELEMENT, rows, columns * ELEMENT),
        DataLayout::Transpose => Pieces::transposed(rows, columns, ELEMENT),
    }
}

/// Runs of 1 to 16 elements with gaps of as many, the same on every machine.
fn scattered(mut bytes: usize) -> Pieces {
    let (mut rng, mut end, mut pieces) = (fastrand::Rng::with_seed(1), 0, Vec::new());
    while bytes > 0 {
        let length = bytes.min(ELEMENT * rng.u32(1..=16) as usize);
        pieces.push((end, length));
        (bytes, end) = (bytes - length, end + length + ELEMENT * rng.u32(1..=16) as usize);
    }
    Pieces::List(pieces)
}
