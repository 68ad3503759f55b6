//! Where the archive's program enters a build that it has loaded.

use std::ffi::{CStr, c_char};
use std::sync::OnceLock;

/// As for a program whose main thread panics.
const PANICKED: u8 = 101;

static PICKED: OnceLock<String> = OnceLock::new();

/// The library's file and why it was taken, unless this build was linked to it.
pub fn picked() -> Option<&'static str> {
    PICKED.get().map(String::as_str)
}

/// # Safety
/// `picked` must be NUL-terminated.
#[unsafe(no_mangle)]
unsafe extern "C" fn linkgauge_run(picked: *const c_char) -> u8 {
    // SAFETY: the caller's promise.
    PICKED.get_or_init(|| unsafe { CStr::from_ptr(picked) }.to_string_lossy().into());
    std::panic::catch_unwind(crate::run_as_back_end).unwrap_or(PANICKED)
}
