//! Against links of known rate. These need root; scripts/test runs them where it can.

use crate::support::*;

/// TCP payload of a 400 Mbit/s link with 9000-byte frames, in MB/s.
pub const LINK: f64 = 49.63;

#[test]
#[ignore = "needs root and namespaces"]
fn bw_reads_the_known_rate() {
    let script = "mpirun -np 2 bw -m 1M:1M -W 16 -i 4 -x 1";
    let table = Workdir::new().on_hosts("2", script).healthy();
    assert_near_link_rates(&table, &[(table.rows()[0].1, LINK)]);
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
    let outcome = Workdir::new().on_hosts("2 --rate 1gbit", script).healthy();
    let record = outcome.json();
    let rows = list(&record["runs"][0]["rows"]);
    assert!(number(&rows[4]["window"]) < 64.0, "{record}");
    let rates = Vec::from_iter(rows.iter().map(|row| (number(&row["value"]), 124.08)));
    assert_near_link_rates(&outcome, &rates);
}

#[test]
#[ignore = "needs root and namespaces"]
fn compare_catches_a_link_slowed_by_a_tenth() {
    let script = "launches() {
            mkdir $1; for n in 1 2 3 4 5; do mpirun -np 2 bw -m 256K:1M -W 4 -i 6 -x 1 >$1/$n; done
        }
        launches base; set-link h2 360mbit; launches new; linkgauge compare base new";
    judged!(3, Workdir::new().on_hosts("2", script)).prints(&["Verdict: regression"]);
}

#[test]
#[ignore = "needs root and namespaces"]
fn check_reads_what_the_link_can_do() {
    let script =
        "mpirun -np 2 linkgauge check --link-rate 400mbit --require inter-node --output r.json";
    let dir = Workdir::new();
    let outcome = judged!(0, dir.on_hosts("2", script))
        .healthy()
        .prints(&["TCP", "the messages went through eth0", "of the link's 50.0 MB/s"])
        .passes_as("pass");
    let check = &dir.json("r.json")["check"];
    let [one_way, both] = ["bandwidth_mb_s", "bidirectional_mb_s"].map(|key| number(&check[key]));
    assert_near_link_rates(&outcome, &[(one_way, LINK), (both, 2.0 * LINK)]);
}

#[test]
#[ignore = "needs root and namespaces"]
fn a_link_that_is_slow_one_way_shows_in_check_and_in_the_split() {
    let script = "mpirun -np 2 linkgauge check; test $? = 2 &&
        mpirun -np 2 bibw --split -m 1M:1M -W 8 -i 2 -x 1 --output r.json";
    let dir = Workdir::new();
    let outcome = dir
        .on_hosts("2 --slow h2:h1=100mbit", script)
        .ok()
        .prints(&["from rank 1 to rank 0", "1 to 0 (MB/s)"]);
    let ways = &dir.json("r.json")["runs"][0]["rows"][0]["each_way"];
    assert!(number(&ways[0]) > 1.5 * number(&ways[1]), "{ways}");
    assert_near_link_rates(&outcome, &[(number(&ways[1]), LINK / 4.0)]);
}

#[test]
#[ignore = "needs root and namespaces"]
fn a_cut_link_ends_the_job_with_its_rows() {
    // The launcher stays on h1, out of the cut.
    let script = "{ until test -s r.json; do sleep 0.05; done; set-link h2:h3 cut; } &
        mpirun -np 2 -host h2,h3 bw -W 4 -m 16K:4M --timeout 3 --output r.json";
    let dir = Workdir::new();
    dir.on_hosts("3", script).ends_with(4, &["rank 0 on h2", "rank 1 on h3", "bw at size"]);
    assert!(!list(&dir.json("r.json")["runs"][0]["rows"]).is_empty());
}

#[test]
#[ignore = "needs root and namespaces"]
fn tcp_inside_a_host_is_warned_of() {
    let script =
        "OMPI_MCA_btl=self,tcp MPIR_CVAR_NOLOCAL=1 mpirun -np 2 -host h1:2 latency -m 8:8 -i 500";
    Workdir::new().on_hosts("1", script).ok().warns("network-on-one-host");
}

#[test]
#[ignore = "needs root and namespaces"]
fn an_idle_rdma_port_and_a_low_memlock_are_warned_of() {
    let dir = Workdir::new();
    // The rank sees its own interfaces, and beside them a made-up InfiniBand port.
    let classes = format!(
        "mkdir class.$$ && cp -a /sys/class/net class.$$ && mount --bind class.$$ /sys/class &&
        cp -r '{ROOT}/tests/fixtures/rdma-host/sys/class/infiniband' /sys/class && ulimit -l 64 &&
        exec setpriv --bounding-set -ipc_lock \"$@\""
    );
    dir.script("beside-rdma", &classes);
    let script = "mpirun -np 2 unshare --mount beside-rdma bw -m 64K:64K -W 4";
    dir.on_hosts("2", script).ok().warns("rdma-idle").warns("low-memlock");
}

#[test]
#[ignore = "needs root and namespaces"]
fn scan_takes_one_rank_a_host_and_finds_one_at_70_percent() {
    let script = "mpirun -np 6 -host h1:2,h2:1,h3:1,h4:1,h5:1 linkgauge scan";
    let outcome =
        Workdir::new().on_hosts("5 --slow h4=280mbit", script).prints(&["5 hosts, 20 pairs"]);
    judged!(3, outcome).prints(&["--exclude=h4\n"]);
}

#[test]
#[ignore = "needs root and namespaces"]
fn a_staged_fan_in_receives_from_all_senders_at_once() {
    let dir = Workdir::new().fake_gpu().interpose("trace");
    let job = "linkgauge bw_fan_in --staged --chunk-size 4K -W 6 -m 64K:64K -i 1 -x 0 -c H D";
    dir.on_hosts("3", &format!("mpirun -np 3 fake-gpu trace {job}")).healthy().prints(&["Pass"]);
    let hub = crate::traffic::traced(&dir, 3).remove(0);
    let window = [1, 2].map(|peer| format!("Irecv 4096 MPI_CHAR peer={peer} tag=100 x6"));
    assert_eq!(hub[1..3], window);
}

mod slow {
    use super::*;

    #[test]
    #[ignore = "needs root and namespaces"]
    fn scan_calls_a_very_slow_link_slow_and_not_dead() {
        let cluster = "3 --rate 100mbit --slow h2:h3=1mbit";
        judged!(3, Workdir::new().on_hosts(cluster, "mpirun -np 3 linkgauge scan -m 8K"))
            .prints(&["Slow pair: h2 to h3"]);
    }

    #[test]
    #[ignore = "needs root and namespaces"]
    fn scan_names_exactly_the_slow_host_and_the_slow_link() {
        let dir = Workdir::new();
        judged!(
            0,
            dir.on_hosts(
                "8",
                "mpirun -np 8 linkgauge scan --min-bandwidth 320mbit --output good.json"
            )
        )
        .passes_as("healthy");
        let faulty = "8 --slow h3=100mbit --slow h5:h6=100mbit";
        let parts = ["Slow host: h3 gets 12.", "Slow pair: h5 to h6 gets 12.", "--exclude=h3"];
        judged!(3, dir.on_hosts(faulty, "mpirun -np 8 linkgauge scan --output bad.json"))
            .prints(&parts);
        let scan = &dir.json("bad.json")["scan"];
        assert_eq!(scan["suspect_hosts"], serde_json::json!(["h3"]));
        assert_eq!(scan["suspect_links"], serde_json::json!([{"from": "h5", "to": "h6"}]));
        dir.run("linkgauge compare good.json bad.json").exits(3).prints(&[
            "h3 sending",
            "h5 to h6",
            "SLOWER",
        ]);
    }

    #[test]
    #[ignore = "needs root and namespaces"]
    fn scan_names_a_dead_pair_and_measures_the_rest() {
        let script = "set-link h2:h3 cut; mpirun -np 4 linkgauge scan --deadline 3";
        let summary = Workdir::new().on_hosts("4", script).ends_with(4, &["between h2 and h3"]);
        summary.prints(&[
            "10 pairs",
            "Dead pair: h2 and h3",
            "Verdict: FAIL: h2 and h3 do not reach",
        ]);
    }

    #[test]
    #[ignore = "needs root and namespaces"]
    fn aggregates_match_the_wires_of_four_hosts() {
        for (cluster, job, truth) in [
            ("4", "linkgauge bw_fan_in", LINK),
            // The hub is the first host by name, whatever its rank.
            ("4", "-host h3,h1,h4,h2 linkgauge bw_fan_out -c", LINK),
            ("4", "linkgauge mbw_mr", 2.0 * LINK),
            ("4", "linkgauge mbw_mr -p 1", LINK),
            // Both pairs move equal bytes, so the slow one sets the time.
            ("4 --slow h4=100mbit", "linkgauge mbw_mr", LINK / 2.0),
            ("2", "-host h1:2,h2:2 linkgauge mbw_mr", LINK),
        ] {
            let script = format!("mpirun -np 4 {job} -m 1M:1M -W 8 -i 2 -x 1");
            let table = Workdir::new().on_hosts(cluster, &script).healthy();
            assert_near_link_rates(&table, &[(table.rows()[0].1, truth)]);
        }
    }
}
