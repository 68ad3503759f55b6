//! Collects what a rank can still find out when its job hangs or dies. It makes no MPI traffic.

use crate::activity;
use crate::foreign::blank;
use crate::sockets::connections;
use host::advice::Library;
use host::diagnosis::{self, Circumstances, Space, Symptom};
use host::probe::interfaces;
use record::LOOPBACK;
use std::path::Path;
use std::sync::{Mutex, OnceLock, PoisonError};

static LIBRARY: Mutex<Option<Library>> = Mutex::new(None);
static NEIGHBOUR: OnceLock<u32> = OnceLock::new();

pub fn set_library(library: Library) {
    *LIBRARY.lock().unwrap_or_else(PoisonError::into_inner) = Some(library);
}

/// The process of another rank on this host.
pub fn set_neighbour(process: u32) {
    NEIGHBOUR.get_or_init(|| process);
}

pub fn of(symptom: Symptom) -> Option<String> {
    let activity = activity::current();
    let mut remote = connections();
    remote.retain(|connection| connection.counters.interface != LOOPBACK);
    let unanswered = remote.iter().find(|connection| connection.is_unanswered);
    let unanswered_on = unanswered.map(|connection| connection.counters.interface.clone());
    let moved_on = |name: &String| -> u64 {
        let own = remote.iter().filter(|connection| connection.counters.interface == *name);
        own.map(|connection| connection.counters.moved()).sum()
    };
    let others = interfaces::addresses().into_values().rev();
    let others = others.filter(|name| name != LOOPBACK && Some(name) != unanswered_on.as_ref());
    let other_interface = others.max_by_key(moved_on);
    let known = Circumstances {
        library: LIBRARY.lock().unwrap_or_else(PoisonError::into_inner).unwrap_or_default(),
        transfer: activity.transfer,
        iterations: activity.transfer.map_or(0, |_| activity.signs_of_life()),
        is_moving: symptom == Symptom::Hang && sockets_are_moving(),
        largest_passed: activity::largest_passed(),
        unanswered_on,
        other_interface,
        bridge: open_bridge(),
        cross_memory_is_denied: cross_memory_is_denied(),
        dev_shm: dev_shm(),
    };
    diagnosis::explain(symptom, &known)
}

fn open_bridge() -> Option<String> {
    let list = |kind| std::env::var(format!("OMPI_MCA_btl_tcp_if_{kind}")).ok();
    let is_open = |name: &String| {
        list("include").is_none_or(|own| own.contains(name))
            && list("exclude").is_none_or(|own| !own.contains(name))
    };
    let is_bridge = |name: &String| Path::new("/sys/class/net").join(name).join("bridge").exists();
    interfaces::subnets().into_keys().find(|own| is_bridge(own) && is_open(own))
}

fn sockets_are_moving() -> bool {
    /// More than a launcher's or a library's own talk.
    const LEAST_BYTES: u64 = 8 << 10;
    let moved = || connections().iter().map(|connection| connection.counters.moved()).sum::<u64>();
    let before = moved();
    std::thread::sleep(std::time::Duration::from_millis(200));
    moved() >= before + LEAST_BYTES
}

/// Asks for a byte at an address that no process maps, so only the kind of refusal is learnt.
fn cross_memory_is_denied() -> bool {
    let process = NEIGHBOUR.get().copied().unwrap_or_else(std::process::id);
    let mut byte = 0u8;
    let local = libc::iovec { iov_base: (&raw mut byte).cast(), iov_len: 1 };
    let remote = libc::iovec { iov_base: std::ptr::null_mut(), iov_len: 1 };
    // SAFETY: at most one byte is written, to a local.
    let read = unsafe { libc::process_vm_readv(process as libc::pid_t, &local, 1, &remote, 1, 0) };
    let error = std::io::Error::last_os_error().raw_os_error();
    read < 0 && matches!(error, Some(libc::EPERM | libc::ENOSYS))
}

fn dev_shm() -> Option<Space> {
    let mut found: libc::statvfs = blank();
    // SAFETY: the name is NUL-terminated, and the pointer is to a local.
    let failed = unsafe { libc::statvfs(c"/dev/shm".as_ptr(), &mut found) };
    // A file system without a limit has no blocks.
    (failed == 0 && found.f_blocks > 0).then(|| Space {
        free: found.f_bavail * found.f_frsize,
        total: found.f_blocks * found.f_frsize,
    })
}
