//! A rank's host, as it has told the launcher. That works where no message of the rank gets through.

use super::call::text_from;
use crate::Rank;
use mpi::ffi;
use std::ffi::CString;

fn entry(rank: Rank) -> CString {
    CString::new(format!("linkgauge-host-{rank}")).unwrap_or_default()
}

/// A launcher that refuses leaves the rank without a name.
pub fn publish(rank: Rank, host: &str) {
    let host = CString::new(host).unwrap_or_default();
    // SAFETY: both texts are NUL-terminated.
    unsafe { ffi::MPI_Publish_name(entry(rank).as_ptr(), ffi::RSMPI_INFO_NULL, host.as_ptr()) };
}

pub fn host_of(rank: Rank) -> Option<String> {
    let entry = entry(rank);
    // SAFETY: the name is NUL-terminated, and the array is longer than MPI_MAX_PORT_NAME.
    let look_up =
        |text, _| unsafe { _ = ffi::MPI_Lookup_name(entry.as_ptr(), ffi::RSMPI_INFO_NULL, text) };
    Some(text_from(look_up)).filter(|own| !own.is_empty())
}
