//! Against links of known rate. These need root; scripts/test runs them where it can.

use crate::support::*;

/// TCP payload of a 400 Mbit/s link with 9000-byte frames, in MB/s.
pub const LINK: f64 = 49.63;

#[test]
#[ignore = "needs root and namespaces"]
fn bw_reads_the_known_rate() {
    let table = Session::new().on_hosts("2", "mpirun -np 2 bw -m 1M:1M -W 16 -i 4 -x 1").healthy();
    assert_near_link_rate(table.rows()[0].1, LINK);
}

#[test]
#[ignore = "needs root and namespaces"]
fn a_cgroup_limit_counts_as_the_end_of_memory() {
    // A private mount stands in for the limit: a test must not change the machine's own groups.
    let script =
        "unshare --mount bash -c 'mount -t tmpfs none /sys/fs/cgroup && cd /sys/fs/cgroup &&
        mkdir memory && echo 104857600 | tee memory.max >memory/memory.limit_in_bytes &&
        mpirun -np 2 bw -m 64M:64M'";
    shell(script)
        .refused(&["2 ranks need 128.0 MiB", "100.0 MiB is free under the limit of cgroup"]);
}

#[test]
#[ignore = "needs root and namespaces"]
fn quick_shortens_the_window_and_keeps_the_answer() {
    let script = "mpirun -np 2 bw --quick -m 256K:4M --format json";
    let record = Session::new().on_hosts("2 --rate 1gbit", script).healthy().json();
    for row in list(&record["runs"][0]["rows"]) {
        assert!(number(&row["window"]) < 64.0, "{row}");
        assert_near_link_rate(number(&row["value"]), 124.08);
    }
}

#[test]
#[ignore = "needs root and namespaces"]
fn compare_catches_a_link_slowed_by_a_tenth() {
    let script = "launches() {
            mkdir $1; for n in 1 2 3 4 5; do mpirun -np 2 bw -m 256K:1M -W 4 -i 2 -x 1 >$1/$n; done
        }
        launches base; set-link h2 360mbit; launches new; linkgauge compare base new";
    Session::new().on_hosts("2", script).exits(3).prints(&["Verdict: regression"]);
}
