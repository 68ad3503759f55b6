//! A datatype in MPI's terms, at any size.

use super::shim;
use crate::foreign::blank;
use memory::message::Datatype;
use memory::message::pieces::Pieces;
use mpi::ffi::{self, MPI_Aint, MPI_Datatype};
use record::Element;

/// Elements in each block of a message that is too long for an `int` count.
const BLOCK: usize = 1 << 28;

/// A count and a datatype.
pub struct MpiDatatype {
    count: i32,
    handle: Handle,
    extent: usize,
}

struct Handle {
    raw: MPI_Datatype,
    derived: bool,
}

impl MpiDatatype {
    pub fn new(datatype: &Datatype) -> Self {
        let (count, handle) = match *datatype {
            Datatype::Elements { element, count } => match i32::try_from(count) {
                Ok(count) => (count, Handle::basic(element)),
                Err(_) => (1, Handle::large(element, count)),
            },
            Datatype::Pieces { element, ref pieces } => (1, Handle::of_pieces(pieces, element)),
            Datatype::Packed { bytes } => {
                (as_count(bytes), Handle { raw: shim::linkgauge_packed, derived: false })
            }
        };
        Self { count, handle, extent: datatype.extent() }
    }

    pub(super) fn chars(count: usize) -> Self {
        Self::new(&Datatype::chars(count))
    }

    #[inline]
    pub(super) fn parts(&self) -> (i32, MPI_Datatype) {
        (self.count, self.handle.raw)
    }

    /// The bytes that MPI may reach from a message's address.
    #[inline]
    pub(super) fn extent(&self) -> usize {
        self.extent
    }
}

fn as_count(count: usize) -> i32 {
    count.try_into().expect("a plan keeps such counts below 2^31")
}

impl Handle {
    fn basic(element: Element) -> Self {
        let raw = match element {
            Element::Char => shim::linkgauge_char,
            Element::Int => shim::linkgauge_int,
            Element::Float => shim::linkgauge_float,
        };
        Self { raw, derived: false }
    }

    fn of_pieces(pieces: &Pieces, element: Element) -> Self {
        let base = Self::basic(element).raw;
        let elements = |bytes: usize| as_count(bytes / element.bytes());
        match pieces {
            Pieces::List(list) => {
                let offsets: Vec<_> = list.iter().map(|&(at, _)| at as MPI_Aint).collect();
                let counts: Vec<_> = list.iter().map(|&(_, bytes)| elements(bytes)).collect();
                let (n, counts, offsets) =
                    (as_count(list.len()), counts.as_ptr(), offsets.as_ptr());
                // SAFETY: both arrays have `n` entries.
                Self::derive(|new| unsafe {
                    mpi!(MPI_Type_create_hindexed(n, counts, offsets, base, new))
                })
            }
            Pieces::Equal { length, offsets } => {
                let offsets: Vec<_> = offsets.iter().map(|&at| at as MPI_Aint).collect();
                let (n, each) = (as_count(offsets.len()), elements(*length));
                // SAFETY: the array has `n` entries.
                Self::derive(|new| unsafe {
                    mpi!(MPI_Type_create_hindexed_block(n, each, offsets.as_ptr(), base, new))
                })
            }
            Pieces::Strided { block, dimensions } if dimensions.is_empty() => {
                Self::contiguous(elements(*block), base)
            }
            Pieces::Strided { block, dimensions } => {
                let (mut inner, mut each) = (Self::basic(element), elements(*block));
                for &(count, stride) in dimensions {
                    let (n, stride) = (as_count(count), stride as MPI_Aint);
                    // SAFETY: the inner datatype is live.
                    inner = Self::derive(|new| unsafe {
                        mpi!(MPI_Type_create_hvector(n, each, stride, inner.raw, new))
                    });
                    each = 1;
                }
                inner
            }
        }
    }

    fn contiguous(count: i32, base: MPI_Datatype) -> Self {
        // SAFETY: `new` points to a handle.
        Self::derive(|new| unsafe { mpi!(MPI_Type_contiguous(count, base, new)) })
    }

    /// Whole blocks and a remainder, as one element: MPI 3 has no larger counts.
    fn large(element: Element, count: usize) -> Self {
        let base = Self::basic(element).raw;
        let block = Self::contiguous(as_count(BLOCK), base);
        let counts = [as_count(count / BLOCK), as_count(count % BLOCK)];
        let offsets = [0, ((count - count % BLOCK) * element.bytes()) as ffi::MPI_Aint];
        let types = [block.raw, base];
        // SAFETY: each array has the two entries that the call is told of.
        Self::derive(|new| unsafe {
            mpi!(MPI_Type_create_struct(2, counts.as_ptr(), offsets.as_ptr(), types.as_ptr(), new))
        })
    }

    /// Commits the datatype that `make` creates.
    fn derive(make: impl FnOnce(*mut MPI_Datatype)) -> Self {
        let mut raw = blank();
        make(&mut raw);
        // SAFETY: `make` has just created the datatype.
        unsafe { mpi!(MPI_Type_commit(&mut raw)) };
        Self { raw, derived: true }
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        if self.derived {
            // SAFETY: this value made the datatype, and MPI keeps it for whatever still uses it.
            unsafe { mpi!(MPI_Type_free(&mut self.raw)) }
        }
    }
}
