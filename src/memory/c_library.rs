//! C libraries that are loaded when they are first needed, so that one build runs without them.
//!
//! Declarations use the names of the library's header, which tests/support/c_api.rs holds them to.

use libloading::os::unix::{Library, RTLD_LAZY};

/// The first of these that loads. One that MPI has already brought into the process comes first,
/// since two versions of a GPU runtime do not know each other's memory.
///
/// # Safety
/// Loading runs the library's initialisers.
pub unsafe fn load(names: &[&str]) -> Result<&'static Library, String> {
    // SAFETY: the caller's promise.
    let open = |name: &&str, flags| unsafe { Library::open(Some(*name), RTLD_LAZY | flags) };
    let loaded = names.iter().find_map(|name| open(name, libc::RTLD_NOLOAD).ok());
    let library = loaded.or_else(|| names.iter().find_map(|name| open(name, 0).ok()));
    // Its threads and exit handlers outlive any use of ours.
    let library = library.map_or_else(|| open(&names[0], 0), Ok).map(Box::new).map(Box::leak);
    let cause = |error: libloading::Error| {
        std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string)
    };
    library.map(|library| &*library).map_err(cause)
}

/// A struct of functions, each of which is None if this version of the library lacks it.
#[macro_export]
macro_rules! c_functions {
    ($visibility:vis $name:ident { $(fn $function:ident($($parameter:ty),*) -> $result:ty;)* }) => {
        #[allow(non_snake_case)]
        $visibility struct $name {
            $(pub $function: Option<unsafe extern "C" fn($($parameter),*) -> $result>,)*
        }

        impl $name {
            fn of(library: &'static libloading::os::unix::Library) -> Self {
                // SAFETY: the types are those of the header, and the library is never unloaded.
                unsafe {
                    Self { $($function: library.get(stringify!($function)).ok().map(|found| *found),)* }
                }
            }
        }
    };
}

/// Calls a function of `owner.functions`, and has `owner.checked` judge its result, which is None
/// if the function is missing. For use inside `unsafe`.
#[macro_export]
macro_rules! c_call {
    ($owner:expr, $function:ident($($argument:expr),* $(,)?)) => {{
        let code = $owner.functions.$function.map(|function| function($($argument),*));
        $owner.checked(stringify!($function), code)
    }};
}

pub use {c_call, c_functions};

/// # Safety
/// The pointer must be null, or lead to a NUL-terminated text.
pub unsafe fn text_at(start: *const std::ffi::c_char) -> Option<String> {
    // SAFETY: the caller's promise.
    (!start.is_null()).then(|| unsafe { std::ffi::CStr::from_ptr(start) }.to_string_lossy().into())
}

/// What a C function has written into an array.
pub fn text_in(bytes: &[u8]) -> String {
    std::ffi::CStr::from_bytes_until_nul(bytes).unwrap_or_default().to_string_lossy().into()
}
