//! Packing by hand, as a careful application would.

use crate::Buffer;
use crate::gpu::Rows;
use crate::message::pieces::Pieces;
use record::failure::Result;
use std::ptr::copy_nonoverlapping;

/// Copies between the pieces in one buffer and another that holds them end to end.
pub struct HandPacker {
    scattered: Buffer,
    pieces: Pieces,
    packed: Buffer,
}

impl HandPacker {
    pub fn new(scattered: Buffer, pieces: Pieces, packed: Buffer) -> Self {
        let scattered = scattered.part(0, pieces.extent());
        let packed = packed.part(0, pieces.bytes());
        let alike = scattered.device.is_some() == packed.device.is_some();
        assert!(alike && !scattered.overlaps(&packed), "packing has two buffers of one kind");
        Self { scattered, pieces, packed }
    }

    pub fn copy(&self, unpack: bool) -> Result<()> {
        let (packed, scattered, pieces) =
            (self.packed.start(), self.scattered.start(), &self.pieces);
        let Some(gpu) = self.packed.device else {
            // SAFETY: one buffer holds the pieces, and the other their bytes.
            unsafe {
                if unpack {
                    on_host::<true>(packed, scattered, pieces)
                } else {
                    on_host::<false>(packed, scattered, pieces)
                }
            };
            return Ok(());
        };
        let (block, count, stride) = pieces.as_rows().expect("only rows are packed on a GPU");
        let [into, from] = if unpack {
            [(scattered, stride), (packed, block)]
        } else {
            [(packed, block), (scattered, stride)]
        };
        // SAFETY: one buffer holds the rows, and the other their bytes.
        unsafe { gpu.device.start_row_copy(Rows { into, from, bytes: block, count }) }?;
        gpu.synchronize()
    }
}

/// # Safety
/// `scattered` must hold the pieces' extent, and `packed` their bytes.
unsafe fn on_host<const UNPACK: bool>(packed: *mut u8, scattered: *mut u8, pieces: &Pieces) {
    // Inlined with a constant length, this is a few moves and no call.
    let copy = |at: usize, offset: usize, length: usize| {
        // SAFETY: every call below stays within the pieces and their bytes.
        unsafe {
            let (packed, scattered) = (packed.add(at), scattered.add(offset));
            if UNPACK {
                copy_nonoverlapping(packed, scattered, length)
            } else {
                copy_nonoverlapping(scattered, packed, length)
            }
        }
    };
    match (pieces, pieces.as_rows()) {
        (_, Some((8, count, stride))) => (0..count).for_each(|n| copy(8 * n, stride * n, 8)),
        (_, Some((64, count, stride))) => (0..count).for_each(|n| copy(64 * n, stride * n, 64)),
        (_, Some((block, count, stride))) => {
            (0..count).for_each(|n| copy(block * n, stride * n, block))
        }
        (Pieces::Strided { block: 8, dimensions }, _) if dimensions.len() == 2 => {
            let [(rows, row_stride), (columns, column_stride)] = [dimensions[0], dimensions[1]];
            for column in 0..columns {
                for row in 0..rows {
                    copy(8 * (column * rows + row), row * row_stride + column * column_stride, 8);
                }
            }
        }
        _ => {
            let mut at = 0;
            pieces.for_each(&mut |offset, length| {
                copy(at, offset, length);
                at += length;
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::message::contents::Contents;
    use crate::message::layouts;
    use record::statistics::median;
    use record::{DataLayout, keyword};
    use std::time::Instant;
    use strum::VariantArray;

    /// Each layout's name, pieces and filled buffer.
    fn layouts(size: usize) -> impl Iterator<Item = (String, Pieces, Vec<u8>)> {
        DataLayout::VARIANTS.iter().map(move |&layout| {
            let pieces = layouts::pieces(layout, size);
            let mut buffer = vec![0; pieces.extent()];
            Contents::new(0, 0, 0, 0).paint(0, &mut buffer);
            (keyword(layout), pieces, buffer)
        })
    }

    #[test]
    fn hand_packing_matches_the_plain_model() {
        for (name, pieces, mut buffer) in layouts(5000) {
            let (mut packed, mut back) = (vec![0; pieces.bytes()], vec![0; buffer.len()]);
            // SAFETY: the vectors have the pieces' bytes and extent.
            unsafe {
                on_host::<false>(packed.as_mut_ptr(), buffer.as_mut_ptr(), &pieces);
                on_host::<true>(packed.as_mut_ptr(), back.as_mut_ptr(), &pieces);
            }
            assert!(packed == pieces.gather(&buffer) && packed == pieces.gather(&back), "{name}");
        }
    }

    /// Prints our time over that of tests/pack_loops.c, as the median of alternating turns.
    #[test]
    #[ignore = "a benchmark"]
    fn benchmark_hand_packing_against_c() {
        let directory = tempfile::tempdir().unwrap();
        let (source, built) = (
            concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/pack_loops.c"),
            directory.path().join("loops.so"),
        );
        assert!(
            std::process::Command::new("cc")
                .args(["-O3", "-shared", "-fPIC", source, "-o"])
                .arg(&built)
                .status()
                .unwrap()
                .success()
        );
        for size in [4 << 10, 256 << 10, 4 << 20] {
            for (name, pieces, mut buffer) in layouts(size) {
                let numbers: Vec<usize> = match &pieces {
                    Pieces::List(list) => [list.len()]
                        .into_iter()
                        .chain(list.iter().flat_map(|&(a, b)| [a, b]))
                        .collect(),
                    Pieces::Strided { block, dimensions } => [*block]
                        .into_iter()
                        .chain(dimensions.iter().flat_map(|&(a, b)| [a, b]))
                        .collect(),
                    Pieces::Equal { .. } => unreachable!("no layout has these"),
                };
                let mut packed = vec![0u8; pieces.bytes()];
                let (into, from) = (packed.as_mut_ptr(), buffer.as_mut_ptr());
                let time = |pack: &dyn Fn()| {
                    let start = Instant::now();
                    (0..(8 << 20) / size).for_each(|_| pack());
                    start.elapsed().as_secs_f64()
                };
                // SAFETY: each C function has this signature, and both stay within the vectors.
                let ratios: Vec<_> = unsafe {
                    let library = libloading::Library::new(built.as_os_str()).unwrap();
                    let c = *library
                        .get::<extern "C" fn(*mut u8, *const u8, *const usize)>(
                            name.replace('-', "_"),
                        )
                        .unwrap();
                    c(into, from, numbers.as_ptr());
                    assert!(packed == pieces.gather(&buffer), "{name}");
                    let ours = || on_host::<false>(std::hint::black_box(into), from, &pieces);
                    (0..21)
                        .map(|_| time(&ours) / time(&|| c(into, from, numbers.as_ptr())))
                        .collect()
                };
                println!("{name} at {size}: {:.2}", median(&ratios));
            }
        }
    }
}
