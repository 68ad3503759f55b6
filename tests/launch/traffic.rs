//! The calls that reach MPI.

use crate::support::*;
use std::collections::BTreeSet;

/// Each rank's calls, with runs of equal lines folded to `line xN`.
pub fn trace(ranks: usize, command: &str) -> Vec<Vec<String>> {
    let dir = Workdir::new().interpose("trace");
    dir.run(&format!("mpirun -np {ranks} trace {command}")).ok();
    traced(&dir, ranks)
}

pub fn traced(dir: &Workdir, ranks: usize) -> Vec<Vec<String>> {
    let fold = |run: &[&str]| match run.len() {
        1 => run[0].to_owned(),
        times => format!("{} x{times}", run[0]),
    };
    let calls = |rank| {
        let text = dir.read(&format!("trace.{rank}"));
        text.lines().collect::<Vec<_>>().chunk_by(|a, b| a == b).map(fold).collect()
    };
    (0..ranks).map(calls).collect()
}

/// One size: a barrier, then the iterations.
pub fn one_size(iteration: &[&str], times: usize) -> Vec<String> {
    ["Barrier"].iter().chain(&iteration.repeat(times)).map(|&line| line.to_owned()).collect()
}

#[test]
fn latency_is_a_ping_pong_with_tag_1() {
    let calls = trace(2, "latency -m 16K:16K");
    let there = ["Send 16384 MPI_CHAR peer=1 tag=1", "Recv 16384 MPI_CHAR peer=1 tag=1"];
    let back = ["Recv 16384 MPI_CHAR peer=0 tag=1", "Send 16384 MPI_CHAR peer=0 tag=1"];
    assert_eq!(calls, [one_size(&there, 1010), one_size(&back, 1010)]);
}

#[test]
fn bw_sends_acknowledged_windows_and_fewer_above_8_kib() {
    let calls = trace(2, "bw -m 8K:16K");
    let expected = |rank: usize, size, times| {
        let (post, kind, ack) = [("Isend", "sends", "Recv"), ("Irecv", "receives", "Send")][rank];
        let window = format!("{post} {size} MPI_CHAR peer={} tag=100 x64", 1 - rank);
        let ack = format!("{ack} 1 MPI_CHAR peer={} tag=101", 1 - rank);
        one_size(&[&window, &format!("Waitall 64 {kind}"), &ack], times)
    };
    for (rank, calls) in calls.iter().enumerate() {
        assert_eq!(*calls, [expected(rank, 8192, 110), expected(rank, 16384, 22)].concat());
    }
}

#[test]
fn bibw_posts_receives_first_and_waits_in_opposite_orders() {
    let calls = trace(2, "linkgauge bibw -m 3:3 -W 5 -i 7 -x 2");
    let first = [
        "Irecv 3 MPI_CHAR peer=1 tag=10 x5",
        "Isend 3 MPI_CHAR peer=1 tag=100 x5",
        "Waitall 5 sends",
        "Waitall 5 receives",
    ];
    let second = [
        "Irecv 3 MPI_CHAR peer=0 tag=100 x5",
        "Isend 3 MPI_CHAR peer=0 tag=10 x5",
        "Waitall 5 receives",
        "Waitall 5 sends",
    ];
    assert_eq!(calls, [one_size(&first, 9), one_size(&second, 9)]);
}

/// The distinct addresses that rank 0 sends from.
pub fn send_addresses(command: &str) -> BTreeSet<usize> {
    let dir = Workdir::new().interpose("trace");
    dir.pair(&format!("trace {command}")).ok();
    let buffers = dir.read("buffers.0");
    buffers.lines().filter_map(|line| line.strip_prefix("Isend ")?.parse().ok()).collect()
}

#[test]
fn buffers_are_page_aligned_and_shared_unless_asked() {
    for (mode, count) in [("single", 1), ("MULTIPLE", 6)] {
        let addresses = send_addresses(&format!("bibw -m 100:100 -W 6 -b {mode}"));
        assert_eq!(addresses.len(), count);
        assert!(addresses.iter().all(|address| address % 4096 == 0), "{addresses:?}");
    }
}

#[test]
fn mpi_is_started_without_its_locks() {
    let dir = Workdir::new().interpose("trace");
    dir.pair("trace bw -m 1").ok();
    assert!(dir.read("buffers.0").starts_with("single-threaded\n"));
}

mod slow {
    use super::*;

    #[test]
    fn messages_beyond_32_bits_travel_whole() {
        let calls = trace(2, "bw -W 1 -i 1 -x 0 -m 2G,4G+1");
        let data: Vec<_> = calls[1].iter().filter(|call| call.starts_with("Irecv")).collect();
        let expected =
            [2u64 << 30, (4 << 30) + 1].map(|n| format!("Irecv {n} derived peer=0 tag=100"));
        assert_eq!(data, [&expected[0], &expected[1]]);
    }
}
