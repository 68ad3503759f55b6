//! The values that the running library has for its own variables.

use super::call::text_from;
use super::shim;
use crate::foreign::symbol;
use record::Variables;
use std::ffi::{CString, c_char, c_int, c_void};

/// Those of these that it tells. MPI must be running.
pub fn read<'a>(names: impl IntoIterator<Item = &'a String>) -> Variables {
    let (of_ucx, others): (Vec<_>, Vec<_>) =
        names.into_iter().partition(|name| name.starts_with("UCX_"));
    let mut values =
        if of_ucx.is_empty() { Variables::new() } else { all_of_ucx().unwrap_or_default() };
    values.retain(|name, _| of_ucx.contains(&name));
    values.extend(
        others.into_iter().filter_map(|name| Some((name.clone(), control_variable(name)?))),
    );
    values
}

/// Through MPI's tool interface.
fn control_variable(name: &str) -> Option<String> {
    let name = CString::new(name.strip_prefix("OMPI_MCA_").unwrap_or(name)).ok()?;
    let mut is_known = false;
    let value = text_from(|text, _| {
        // SAFETY: the name is NUL-terminated, and the array is longer than the shim's room.
        is_known = unsafe { shim::linkgauge_control_variable(name.as_ptr(), text) } == 0
    });
    is_known.then_some(value)
}

/// What `ucx_info -c` prints, from the UCX in this process.
fn all_of_ucx() -> Option<Variables> {
    const ONLY_VALUES: c_int = 1;
    /// Later versions have a filter at the end, which earlier ones do not read.
    type Print =
        unsafe extern "C" fn(*mut libc::FILE, *const c_char, c_int, *mut c_void, *const c_char);
    // SAFETY: the names are NUL-terminated, the types are those of ucs/config/parser.h, and the
    // stream's text is read after it is closed and before it is freed.
    let text = unsafe {
        let library = Some(c"libucs.so.0");
        let print: Print = symbol(library, c"ucs_config_parser_print_all_opts")?;
        let tables = symbol(library, c"ucs_config_global_list")?;
        let (mut start, mut length) = (std::ptr::null_mut(), 0);
        let stream =
            Some(libc::open_memstream(&mut start, &mut length)).filter(|own| !own.is_null())?;
        print(stream, c"UCX_".as_ptr(), ONLY_VALUES, tables, std::ptr::null());
        libc::fclose(stream);
        let text = memory::c_library::text_at(start);
        libc::free(start.cast());
        text?
    };
    Some(
        text.lines()
            .filter_map(|line| line.split_once('='))
            .map(|(name, value)| (name.into(), value.into()))
            .collect(),
    )
}
