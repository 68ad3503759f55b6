//! Ending a job of Hydra's where MPI cannot.

use crate::probe::launcher;
use record::failure::Status;
use std::time::Duration;

/// If a rank only leaves, Hydra lets the others go on, or reports the signal that it sends to them.
/// PMI's abort command ends them all with this status. Under another launcher it does nothing.
pub fn abort(status: Status) {
    let Some(socket) = launcher::hydra_socket() else { return };
    let command = format!("cmd=abort exitcode={}\n", status as i32);
    // SAFETY: the pointer and the length are those of `command`.
    let sent =
        unsafe { libc::send(socket, command.as_ptr().cast(), command.len(), libc::MSG_NOSIGNAL) };
    if sent > 0 {
        std::thread::sleep(Duration::from_secs(2));
    }
}
