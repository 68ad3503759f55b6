//! The declarations of shim.c.

use mpi::ffi::{MPI_Comm, MPI_Datatype, MPI_Request};
use std::ffi::{c_char, c_int, c_void};

unsafe extern "C" {
    pub safe static linkgauge_char: MPI_Datatype;
    pub safe static linkgauge_int: MPI_Datatype;
    pub safe static linkgauge_float: MPI_Datatype;
    pub safe static linkgauge_packed: MPI_Datatype;
    pub safe static linkgauge_lock_shared: c_int;
    pub safe static linkgauge_lock_exclusive: c_int;

    pub safe fn linkgauge_has_mpi4() -> c_int;

    /// Errors return to the caller, and this thread's latest is kept for `linkgauge_take_error`.
    #[link_name = "linkgauge_keep_errors"]
    pub fn MPI_Comm_set_errhandler(comm: MPI_Comm) -> c_int;
    pub safe fn linkgauge_take_error() -> c_int;

    /// Writes up to 8,192 bytes of text, and gives 0 if the library has that variable.
    pub fn linkgauge_control_variable(name: *const c_char, text: *mut c_char) -> c_int;

    #[link_name = "linkgauge_psend_init"]
    pub fn MPI_Psend_init(
        at: *mut c_void,
        parts: c_int,
        count: c_int,
        datatype: MPI_Datatype,
        peer: c_int,
        tag: c_int,
        comm: MPI_Comm,
        request: *mut MPI_Request,
    ) -> c_int;
    #[link_name = "linkgauge_precv_init"]
    pub fn MPI_Precv_init(
        at: *mut c_void,
        parts: c_int,
        count: c_int,
        datatype: MPI_Datatype,
        peer: c_int,
        tag: c_int,
        comm: MPI_Comm,
        request: *mut MPI_Request,
    ) -> c_int;
    #[link_name = "linkgauge_pready"]
    pub fn MPI_Pready(part: c_int, request: MPI_Request) -> c_int;
    #[link_name = "linkgauge_session_start"]
    pub fn MPI_Session_init(thread_level: *const c_char, comm: *mut MPI_Comm) -> c_int;
    #[link_name = "linkgauge_session_end"]
    pub fn MPI_Session_finalize() -> c_int;
}
