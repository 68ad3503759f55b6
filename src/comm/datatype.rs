//! A message's contents in MPI's terms, at any size.

use super::blank;
use mpi::ffi::{self, MPI_Datatype};

unsafe extern "C" {
    safe static linkgauge_char: MPI_Datatype;
}

/// Elements in each block of a message that is too long for an `int` count.
const BLOCK: usize = 1 << 30;

/// A count and a datatype.
pub struct Payload {
    pub(super) count: i32,
    pub(super) datatype: MPI_Datatype,
    /// The bytes from the start of a buffer that the message may touch.
    pub extent: usize,
    derived: bool,
}

impl Payload {
    pub fn bytes(length: usize) -> Self {
        match i32::try_from(length) {
            Ok(count) => Self { count, datatype: linkgauge_char, extent: length, derived: false },
            Err(_) => Self::large(length),
        }
    }

    /// Whole blocks and a remainder, as one element: MPI 3 has no larger counts.
    fn large(length: usize) -> Self {
        let counts = [(length / BLOCK) as i32, (length % BLOCK) as i32];
        let offsets = [0, (length - length % BLOCK) as ffi::MPI_Aint];
        let (mut block, mut datatype) = (blank(), blank());
        // SAFETY: each array has the two entries that the call is told of.
        unsafe {
            mpi!(MPI_Type_contiguous(BLOCK as i32, linkgauge_char, &mut block));
            let types = [block, linkgauge_char];
            let (counts, offsets, types) = (counts.as_ptr(), offsets.as_ptr(), types.as_ptr());
            mpi!(MPI_Type_create_struct(2, counts, offsets, types, &mut datatype));
            mpi!(MPI_Type_commit(&mut datatype));
            mpi!(MPI_Type_free(&mut block));
        }
        Self { count: 1, datatype, extent: length, derived: true }
    }
}

impl Drop for Payload {
    fn drop(&mut self) {
        if self.derived {
            // SAFETY: this value made the datatype, and MPI keeps it for pending transfers.
            unsafe { mpi!(MPI_Type_free(&mut self.datatype)) }
        }
    }
}
