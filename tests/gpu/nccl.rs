//! The real NCCL across the testbed, whose hosts all have the one GPU. Any Open MPI 4 will do.

use crate::support::*;
use serde_json::{Value, json};

const FLAGS: &str = "--via nccl --ignore shared-gpu";
const CUDA: &str = "-I/usr/local/cuda/include -L/usr/local/cuda/lib64/stubs -lcuda -lnccl";

#[test]
fn the_declarations_are_those_of_the_headers() {
    let id = "_Static_assert(sizeof(ncclUniqueId) == 128, \"\");";
    assert_eq!(c_api::assert_matches("comm/nccl/library.rs", "nccl", "nccl.h", id, CUDA), 18);
}

#[test]
fn bw_reads_the_rate_of_the_link() {
    let table = Workdir::new()
        .on_hosts(
            "2 --rate 1gbit",
            &format!("NCCL_DEBUG=VERSION mpirun -np 2 bw {FLAGS} -m 256K:2M -i 3 -x 1"),
        )
        .ok();
    println!("{table}");
    assert!(table.header().iter().any(|line| line.starts_with("# Via NCCL: NCCL 2.")), "{table}");
    assert!(table.rows().iter().all(|row| (row.1 / 124.08 - 1.0).abs() < 0.02), "{table}");
}

#[test]
fn every_message_is_checked_and_a_flipped_bit_is_caught() {
    let dir = Workdir::new();
    let script = format!(
        "for job in bibw latency; do mpirun -np 2 $job {FLAGS} -c -m 0,1,4097,1M -i 2 -x 1 || exit; done"
    );
    assert_eq!(dir.on_hosts("2 --rate 10gbit", &script).ok().stdout.matches("Pass").count(), 8);
    let flipping = format!("mpirun -np 2 flip_on_socket bw {FLAGS} -c -m 1M:1M -W 4 -i 2");
    dir.interpose("flip_on_socket")
        .on_hosts("2 --rate 10gbit", &flipping)
        .fails(&["data arrived wrong in bw at size 1048576"]);
}

#[test]
fn two_ranks_on_one_gpu_are_told_the_way_out_and_it_works() {
    let dir = Workdir::new();
    let bw = format!("bw {FLAGS} -m 8:8 -i 2");
    let script = format!("mpirun -np 2 -H h1:2 {bw}");
    dir.on_hosts("1", &script).refused(&["have the same GPU", "NCCL_HOSTID"]);
    let script =
        format!("mpirun -np 2 -H h1:2 sh -c 'NCCL_HOSTID=$OMPI_COMM_WORLD_RANK exec {bw}'");
    assert_eq!(dir.on_hosts("1", &script).ok().sizes(), [8]);
}

fn judged(cluster: &str, before: &str, command: &str, status: i32) -> Value {
    let dir = Workdir::new();
    let hosts = cluster.split(' ').next().unwrap();
    let script = format!("{before} mpirun -np {hosts} linkgauge {command} {FLAGS} --output r.json");
    println!("{}", dir.on_hosts(cluster, &script).exits(status));
    dir.json("r.json")
}

#[test]
fn a_check_reads_the_link() {
    let rate = number(&judged("2", "", "check", 0)["check"]["bandwidth_mb_s"]);
    assert!((0.9..1.02).contains(&(rate / 49.63)), "{rate}");
}

#[test]
fn a_scan_names_the_slow_host_and_no_sound_one() {
    assert_eq!(
        judged("4 --slow h3=100mbit", "", "scan", 3)["scan"]["suspect_hosts"],
        json!(["h3"])
    );
    assert_eq!(judged("4", "", "scan", 0)["scan"]["suspect_hosts"], json!([]));
}

#[test]
fn a_pair_that_is_dead_or_dies_is_named_within_the_deadline() {
    let record = judged("3 --slow h2:h3=cut", "", "scan --deadline 6", 4);
    assert_eq!(record["scan"]["dead_links"], json!([{"from": "h2", "to": "h3"}]));
    let script = format!(
        "(sleep 7; set-link h2:h3 cut) & mpirun -np 2 -H h2,h3 bw {FLAGS} -m 64K:64K -i 9999 --timeout 2"
    );
    let outcome = Workdir::new().on_hosts("3", &script).exits(4);
    assert!(outcome.stderr.contains("via NCCL") && outcome.stderr.contains("on h3"), "{outcome}");
}

#[test]
fn a_watch_lays_a_drop_on_its_host_and_outlasts_a_cut() {
    let faults = "(until grep -qs seconds r.json; do sleep 0.2; done; sleep 5; set-link h3 80mbit; sleep 2; set-link h3 400mbit; \
        sleep 3; set-link h2 cut; sleep 2; set-link h2 400mbit) &";
    let record = judged("4", faults, "watch --duration 18s", 3);
    let hosts = list(&record["watch"]["events"]).iter().map(|event| &event["hosts"]);
    let [drop, cut] = Vec::from_iter(hosts)[..] else { panic!("{record}") };
    // The kernels that wait for h2 take turns on the one GPU, which can slow every pair.
    assert!(*drop == json!(["h3"]) && [json!(["h2"]), json!([])].contains(cut), "{record}");
}

#[test]
#[ignore = "a benchmark"]
fn benchmark_against_a_plain_c_loop() {
    const TURNS: usize = 4;
    let dir = Workdir::new();
    dir.run(&format!("mpicc -O2 -o .bin/nccl_loop '{ROOT}/tests/gpu/nccl_loop.c' {CUDA}")).ok();
    for (rate, bytes, windows) in
        [("1gbit", 256 << 10, 5), ("100gbit", 1 << 20, 6), ("100gbit", 8, 200)]
    {
        let ours = format!("bw {FLAGS} -m {bytes}:{bytes} -i {windows} -x 2 --decimals 6");
        let script = format!(
            "for turn in $(seq {TURNS}); do mpirun -np 2 {ours}; mpirun -np 2 nccl_loop {bytes} {windows}; done"
        );
        let rows = dir.on_hosts(&format!("2 --rate {rate}"), &script).ok().rows();
        let ratios = Vec::from_iter(rows.chunks(2).map(|turn| turn[0].1 / turn[1].1));
        println!("{rate}, {bytes} bytes: {} MB/s, and ours over C {ratios:.3?}", rows[0].1);
    }
}
