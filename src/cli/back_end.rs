//! Where the archive's program enters a build that it has loaded.

use std::ffi::{CStr, c_char};

/// As for a program whose main thread panics.
const PANICKED: u8 = 101;

/// # Safety
/// `picked` must be NUL-terminated.
#[unsafe(no_mangle)]
unsafe extern "C" fn linkgauge_run(picked: *const c_char) -> u8 {
    // SAFETY: the caller's promise.
    let picked = unsafe { CStr::from_ptr(picked) }.to_string_lossy();
    comm::mpi::library::PICKED.get_or_init(|| picked.into());
    let request = || crate::commands::parse::<false>(std::env::args_os().collect());
    std::panic::catch_unwind(|| bench::program::run(request()) as u8).unwrap_or(PANICKED)
}
