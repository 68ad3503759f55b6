//! The batch scripts, submitted as they are to a real Slurm.

use crate::support::*;

fn submit(script: &str) -> String {
    format!("'{ROOT}/tests/testbed/submit' -o %j.out '{ROOT}/scripts/slurm/'{script}")
}

fn submit_on(nodes: usize, script: &str) -> String {
    submit(script).replacen(" -o ", &format!(" -N {nodes} -o "), 1)
}

const BRIEF: &str = "export BENCHMARK_FLAGS='-m 256K,1M -i 2 -x 1 --time-per-size 0.1'";

#[test]
#[ignore = "needs root, namespaces and Slurm"]
fn the_wrong_srun_plugin_is_explained() {
    let outcome = Workdir::new().on_slurm("2", "srun -N 2 --mpi=none bw");
    if is_open_mpi() {
        outcome.fails(&["without PMIx", "srun --mpi=pmix"]);
    } else {
        outcome.fails(&["separate one-rank jobs", "srun --mpi=pmi2"]);
    }
}

#[test]
#[ignore = "needs root, namespaces and Slurm"]
fn pair_leaves_its_results_and_ends_with_the_verdict() {
    let dir = Workdir::new();
    let script = format!(
        "{BRIEF}; {}; status=$?; cat 1.out; exit $status",
        submit("pair.sbatch --min-bandwidth 1GB/s --ignore busy-cpu")
    );
    dir.on_slurm("2 --rate 1gbit", &script).exits(3).prints(&["FAIL: bandwidth", "Bi-Directional"]);
    let files = dir.run("ls linkgauge-pair-1").stdout;
    assert_eq!(files, "bibw.json\nbw.json\ncheck.json\nlatency.json\nreport.html\n");
}

#[test]
#[ignore = "needs root, namespaces and Slurm"]
fn gate_starts_its_job_without_the_bad_node_and_not_with_too_few() {
    let gate =
        |needed: usize| submit_on(4, &format!("gate.sbatch {needed} sh -c 'hostname >>ran'"));
    let script = format!(
        "export BUDGET=15s; {}; first=$?; {}; echo ended $first $?; cat 1.out 2.out",
        gate(3),
        gate(4)
    );
    let dir = Workdir::new();
    let outcome = dir.on_slurm("4 --rate 200mbit --slow h1=50mbit", &script);
    assert_unless_disturbed!(outcome, outcome.stdout.contains("ended 0 3"));
    outcome.prints(&["The job starts on h[2-4].", "only 3 of 4 nodes are known to be sound"]);
    assert_eq!(dir.run("sort ran").stdout, "h2\nh3\nh4\n");
}

#[test]
#[ignore = "needs root, namespaces and Slurm"]
fn gate_starts_no_job_on_nodes_that_have_not_shown_their_bisection() {
    let script = "salloc -Q -N 4 linkgauge batch -- gate 3 sound --budget 6s --min-bisection 90%";
    let dir = Workdir::new();
    let outcome =
        dir.on_slurm("4 --rate 200mbit", &format!("{script} 2>&1; echo ended $?; ls sound"));
    outcome.exits(2).prints(&["raise --budget", "so the job does not start", "ended 3"]);
}

#[test]
#[ignore = "needs root, namespaces and Slurm"]
fn gpu_pair_gets_as_far_as_its_refusal() {
    let script = format!(
        "SBATCH_GPUS_PER_NODE=0 {}; status=$?; cat 1.out >&2; exit $status",
        submit("gpu-pair.sbatch")
    );
    Workdir::new().on_slurm("2", &script).fails(&["has no GPU"]);
}

#[test]
#[ignore = "needs root, namespaces and Slurm"]
fn repeat_compares_with_a_baseline() {
    let script = format!(
        "export LAUNCHES=4 BENCHMARKS=bw BENCHMARK_FLAGS='-m 1M:1M -W 4 -i 3 -x 1'
        {} && set-link h2 200mbit && HISTORY=linkgauge-history {}; status=$?; cat 2.out; exit $status",
        submit("repeat.sbatch"),
        submit("repeat.sbatch linkgauge-repeat-1")
    );
    let dir = Workdir::new();
    judged!(3, dir.on_slurm("2", &script)).prints(&["4 against 4", "8 results from"]);
    dir.run("cmp linkgauge-history/20??-??-??/1/bw-3.json linkgauge-repeat-1/bw-3.json").ok();
    assert!(dir.read("linkgauge-history/history.html").contains("over time"));
}

#[test]
#[ignore = "needs root, namespaces and Slurm"]
fn a_cancelled_job_keeps_its_finished_rows() {
    let script = format!(
        "BENCHMARKS=bw {} &
        until test -s linkgauge-repeat-1/bw-1.json; do sleep 0.1; done; scancel 1; wait",
        submit("repeat.sbatch")
    );
    let dir = Workdir::new();
    dir.on_slurm("2", &script);
    let record = dir.json("linkgauge-repeat-1/bw-1.json");
    assert!(record["incomplete"] == true && !list(&record["runs"][0]["rows"]).is_empty());
    assert!(dir.read("linkgauge-repeat-1/report.html").contains("ended early"));
}

#[test]
#[ignore = "needs root, namespaces and Slurm"]
fn the_prolog_drains_exactly_the_bad_node() {
    let dir = Workdir::new();
    for host in ["h1", "h2", "h3"] {
        dir.infiniband_port(host, "mlx5_0", &["counters/link_downed=7"]);
        dir.infiniband_port(host, "mlx5_1", &[]);
    }
    dir.infiniband_port("h2", "mlx5_1", &["state=1: DOWN"]);
    let (here, programs) = (dir.path(""), binaries());
    let (here, programs) = (here.display(), programs.display());
    let site = format!(
        r#"export LINKGAUGE_FLAGS="--expect-ports 2 --sysroot {here}$SLURMD_NODENAME"
        export LINKGAUGE_PATH='{programs}:/usr/bin:/bin'
        exec '{ROOT}/scripts/slurm/prolog'"#
    );
    dir.script("prolog", &site);
    let script = format!(
        "TESTBED_SLURM_CONF=Prolog={here}.bin/prolog '{ROOT}/tests/testbed/with-slurm' 3 -- bash -c '
            srun -N 3 true; sinfo --noheader --list-reasons --format \"%N: %E\"; srun -N 2 hostname | sort'"
    );
    let reason = "FAIL: mlx5_1:1 is down / the host has 1 active RDMA port where 2 should be";
    assert_eq!(dir.run(&script).ok().stdout, format!("h2: linkgauge: {reason}\nh1\nh3\n"));
}

#[test]
#[ignore = "needs root, namespaces and Slurm"]
fn a_doubt_is_the_status_of_a_script_that_goes_on() {
    let script = format!(
        "{BRIEF}; {}; status=$?; cat 1.out; exit $status",
        submit("pair.sbatch --link-rate 2gbit")
    );
    let outcome = Workdir::new().on_slurm("2 --rate 1gbit", &script);
    outcome.exits(2).prints(&["Verdict: doubtful", "Bi-Directional"]);
}

/// Without the script's flag, srun would leave rank 0 to wait for longer than a test may take.
#[test]
#[ignore = "needs root, namespaces and Slurm"]
fn a_crashed_rank_ends_a_script() {
    let dir = Workdir::new().interpose("fault").with_limit(45);
    let program = binaries().join("linkgauge");
    dir.script("linkgauge", &format!("FAULT=crash exec fault '{}' \"$@\"", program.display()));
    let script =
        format!("BENCHMARKS=bw {}; status=$?; cat 1.out; exit $status", submit("repeat.sbatch"));
    let outcome = dir.on_slurm("2", &script).prints(&["SIGSEGV"]);
    assert!(outcome.status > 128, "{outcome}");
}

mod slow {
    use super::*;

    fn scan(nodes: usize, flags: &str) -> String {
        let submit = submit_on(nodes, &format!("scan.sbatch {flags}"));
        format!("{submit}; status=$?; cat 1.out; exit $status")
    }

    #[test]
    #[ignore = "needs root, namespaces and Slurm"]
    fn scan_takes_the_switches_from_slurm_and_names_the_leaf() {
        let dir = Workdir::new();
        let parts = [" leaves, ", "leaf2 (h[3-4]) gets 2", "FAIL: the uplinks of leaf2 are at 2"];
        judged!(3, dir.on_slurm("6 --leaves 3 --rate 200mbit --slow l2s1=50mbit", &scan(6, "")))
            .prints(&parts);
        let scan = &dir.json("linkgauge-scan-1/scan.json")["scan"];
        assert_eq!(
            scan["switches"],
            serde_json::json!(["leaf1", "leaf1", "leaf2", "leaf2", "leaf3", "leaf3"])
        );
        assert_eq!((list(&scan["suspect_groups"]).len(), scan.get("exclude")), (1, None));
    }

    #[test]
    #[ignore = "needs root, namespaces and Slurm"]
    fn scan_measures_the_rest_after_a_dead_pair_has_killed_it() {
        let dir = Workdir::new().interpose("fault");
        let program = binaries().join("linkgauge");
        dir.script(
            "linkgauge",
            &format!("FAULT=give-up exec fault '{}' \"$@\"", program.display()),
        );
        // Slurm's PMIx starts a job over a ring of neighbouring nodes.
        let script = format!("set-link h2:h4 cut; {}", scan(4, "--deadline 6"));
        let parts = ["Scanning the rest, on 4 of 4", "10 pairs", "Dead pair: h2 and h4"];
        dir.on_slurm("4", &script).exits(4).prints(&parts);
        let dead = serde_json::json!([{"from": "h2", "to": "h4"}]);
        for file in ["scan.json", "ended/scan-1.json"] {
            assert_eq!(dir.json(&format!("linkgauge-scan-1/{file}"))["scan"]["dead_links"], dead);
        }
    }

    #[test]
    #[ignore = "needs root, namespaces and Slurm"]
    fn gate_takes_no_node_with_a_dead_nic_though_rank_0_has_one_too() {
        let gate = submit_on(6, "gate.sbatch 4 true");
        let script = format!("set-link h1.1 cut; set-link h4.1 cut; BUDGET=15s {gate}; cat 1.out");
        let outcome = Workdir::new().on_slurm("6 --nics 2 --rate 50mbit", &script);
        assert_unless_disturbed!(outcome, outcome.stdout.contains("The job starts"));
        outcome.prints(&["nodes that are left", "The job starts on h[2-3,5-6]."]);
    }

    #[test]
    #[ignore = "needs root, namespaces and Slurm"]
    fn gate_measures_the_nodes_that_only_rank_0_cannot_reach_and_takes_them() {
        let gate = "linkgauge batch -- gate 5 sound --budget 15s --rail eth1 --host-rate h1=50mbit";
        let script =
            format!("set-link h1:h4.1 cut; set-link h1:h5.1 cut; salloc -Q -N 6 {gate} 2>&1");
        let outcome = Workdir::new().on_slurm("6 --nics 2 --rate 50mbit", &script);
        assert!(!outcome.stdout.contains("--host-rate names"), "{outcome}");
        assert_unless_disturbed!(outcome, outcome.status == 0);
        outcome.prints(&["Scanning the 5 nodes that are left", "The job starts on h[2-6]."]);
    }

    #[test]
    #[ignore = "needs root, namespaces and Slurm"]
    fn scan_names_a_node_whose_nic_is_dead_from_the_start() {
        let script = format!("set-link h3.1 cut; {}", scan(4, "--rail eth1 -m 32K --deadline 3"));
        Workdir::new()
            .on_slurm("4 --nics 2", &script)
            .exits(4)
            .prints(&["6 pairs", "--exclude=h3\n"]);
    }

    #[test]
    #[ignore = "needs root, namespaces and Slurm"]
    fn watch_ends_with_its_summary_and_its_report_when_slurm_signals_it() {
        let script = format!(
            "{{ until [ $(cat */watch.series.csv 2>/dev/null | wc -l) -gt 80 ]; do sleep 0.2; done
            set-link h2 80mbit; sleep 2; scancel --signal=TERM 1; }} &
            {}; status=$?; cat 1.out; exit $status",
            submit("watch.sbatch")
        );
        let dir = Workdir::new();
        let outcome = dir.on_slurm("4", &script).prints(&["Watched 4 hosts", "Verdict: "]);
        assert!(dir.read("linkgauge-watch-1/report.html").contains("Bandwidth over time"));
        judged!(3, outcome).prints(&["and not over: host h2"]);
    }

    #[test]
    #[ignore = "needs root, namespaces and Slurm"]
    fn scan_goes_over_each_rail_and_gives_one_verdict() {
        let cluster = "4 --nics 4 --rate 200mbit --slow h3.3=40mbit";
        judged!(3, Workdir::new().on_slurm(cluster, &scan(4, "")))
            .prints(&["Verdict: FAIL: h3's eth3 is "]);
    }

    #[test]
    #[ignore = "needs root, namespaces and Slurm"]
    fn scan_names_a_node_that_slurm_can_exclude() {
        let script = format!(
            "{}; status=$?; cat 1.out
            srun -N 3 $(grep -o -- '--exclude=.*' 1.out) hostname | sort | xargs; exit $status",
            submit_on(4, "scan.sbatch")
        );
        let dir = Workdir::new();
        judged!(3, dir.on_slurm("4 --slow h3=100mbit", &script)).prints(&["h1 h2 h4"]);
        assert_eq!(dir.read("1.out").matches("srun: error").count(), 1, "{}", dir.read("1.out"));
        assert!(dir.read("linkgauge-scan-1/report.html").contains("FAIL: h3 is "));
    }
}

#[test]
#[ignore = "needs root, namespaces and Slurm"]
fn progress_passes_srun_while_the_job_runs() {
    let plugin = if is_open_mpi() { "pmix" } else { "pmi2" };
    let job = format!(
        "srun --mpi={plugin} -N 2 linkgauge verify --cases 100000000 --transfers send --progress yes"
    );
    let script =
        format!("{job} 2>log & until grep -q cases log; do sleep 0.1; done; scancel 1; cat log");
    let log = Workdir::new().on_slurm("2", &script).ok().stdout;
    assert!(log.starts_with("# [") && !log.contains('\x1b'), "{log}");
}
