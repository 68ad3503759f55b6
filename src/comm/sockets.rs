//! The TCP connections of this process, which are its MPI library's.

use crate::foreign::blank;
use host::probe::interfaces;
use record::{LOOPBACK, SocketCounters};
use std::net::{SocketAddr, TcpStream};
use std::os::fd::{AsRawFd, FromRawFd};

/// In the kernel's list of TCP states.
const SYN_SENT: u8 = 2;

/// Unlike an interface's counters, these hold no other process's traffic.
pub struct Connection {
    /// Its own end, and the other once it is open.
    pub ends: (SocketAddr, Option<SocketAddr>),
    /// Since it was opened.
    pub counters: SocketCounters,
    /// It has asked the other end to open, more than once, and has heard nothing.
    pub is_unanswered: bool,
}

pub fn connections() -> Vec<Connection> {
    let interfaces = interfaces::addresses();
    let connection = |descriptor: i32| {
        let socket = duplicate(descriptor)?;
        let (info, own, other) =
            (tcp_info(&socket)?, socket.local_addr().ok()?, socket.peer_addr().ok());
        let interface_of = |end: SocketAddr| interfaces.get(&end.ip().to_canonical());
        let is_local = own.ip().is_loopback() || other.and_then(interface_of).is_some();
        let counters = SocketCounters {
            interface: if is_local { LOOPBACK.into() } else { interface_of(own)?.clone() },
            sent: info.tcpi_bytes_acked,
            received: info.tcpi_bytes_received,
            segments_sent: info.tcpi_segs_out.into(),
            segments_received: info.tcpi_segs_in.into(),
            retransmitted: info.tcpi_total_retrans.into(),
            retransmitted_bytes: info.tcpi_bytes_retrans,
            duplicates: info.tcpi_dsack_dups.into(),
            busy_us: info.tcpi_busy_time,
        };
        let is_unanswered = info.tcpi_state == SYN_SENT && info.tcpi_total_retrans > 0;
        Some(Connection { ends: (own, other), counters, is_unanswered })
    };
    socket_descriptors().into_iter().filter_map(connection).collect()
}

/// Only sockets may be duplicated: closing a copy of a file would drop the process's locks on it.
fn socket_descriptors() -> Vec<i32> {
    let entries = std::fs::read_dir("/proc/self/fd").into_iter().flatten().flatten();
    let of_socket = |entry: std::fs::DirEntry| {
        std::fs::read_link(entry.path()).ok()?.to_str()?.strip_prefix("socket:")?;
        entry.file_name().to_str()?.parse().ok()
    };
    entries.filter_map(of_socket).collect()
}

/// The library may close its own at any moment.
fn duplicate(descriptor: i32) -> Option<TcpStream> {
    // SAFETY: fcntl refuses a closed descriptor, and nothing else owns the new one.
    unsafe {
        let copy = libc::fcntl(descriptor, libc::F_DUPFD_CLOEXEC, 0);
        (copy >= 0).then(|| TcpStream::from_raw_fd(copy))
    }
}

fn tcp_info(socket: &TcpStream) -> Option<libc::tcp_info> {
    let mut info: libc::tcp_info = blank();
    let mut length = size_of_val(&info) as libc::socklen_t;
    // SAFETY: the kernel writes at most `length` bytes, and refuses what is no TCP socket.
    let failed = unsafe {
        libc::getsockopt(
            socket.as_raw_fd(),
            libc::IPPROTO_TCP,
            libc::TCP_INFO,
            (&raw mut info).cast(),
            &mut length,
        )
    };
    (failed == 0).then_some(info)
}
