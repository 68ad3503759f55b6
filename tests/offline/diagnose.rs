//! `linkgauge diagnose` on logs as people keep them, and on the dumps of an InfiniBand fabric.

use crate::support::*;
use itertools::Itertools;
use serde_json::json;

const PAIRS: [[usize; 2]; 9] =
    [[1, 2], [3, 4], [5, 6], [2, 3], [4, 5], [6, 1], [1, 4], [5, 2], [3, 6]];
const HEADING: &str = "# OSU MPI Bandwidth Test v7.4\n# Size      Bandwidth (MB/s)\n";

/// n5 is at a quarter.
fn mb_s([a, b]: [usize; 2]) -> f64 {
    (12_000 + 7 * a + b) as f64 * if a == 5 || b == 5 { 0.25 } else { 1.0 }
}

fn osu(mb_s: f64) -> String {
    format!("{HEADING}1048576     {:.2}\n2097152     {mb_s:.2}\n", 0.99 * mb_s)
}

fn with_logs(name: fn([usize; 2]) -> String, text: impl Fn([usize; 2]) -> String) -> Workdir {
    let dir = Workdir::new();
    PAIRS.into_iter().for_each(|pair| dir.write(&format!("d/{}", name(pair)), text(pair)));
    dir
}

fn by_hosts([a, b]: [usize; 2]) -> String {
    format!("bw_n{a}_n{b}.log")
}

#[track_caller]
fn assert_names_n5(dir: &Workdir) {
    dir.run("linkgauge diagnose d --exclude-file bad.txt --output d/all.json").exits(3);
    assert_eq!(dir.read("bad.txt"), "n5\n");
    assert_eq!(dir.json("d/all.json")["scan"]["suspect_hosts"], json!(["n5"]));
}

#[test]
fn logs_of_each_tool_name_a_host_whichever_way_they_name_their_pairs() {
    let perftest = |pair| {
        let columns =
            " #bytes     #iterations    BW peak[MB/sec]    BW average[MB/sec]   MsgRate[Mpps]";
        format!("RDMA_Write BW Test\n{columns}\n 65536   5000   0.00   {:.2}   0.1\n", mb_s(pair))
    };
    let nccl = |pair: [usize; 2]| {
        let ranks = pair
            .iter()
            .zip(0..)
            .map(|(host, rank)| format!("#  Rank {rank} Group 0 Pid 7 on n{host} device 0\n"));
        let columns = "#  size  count  type  redop  root  time  algbw  busbw #wrong  time  algbw  busbw #wrong";
        let (us, gb_s) = (8388608.0 / mb_s(pair), mb_s(pair) / 1e3);
        let figures = format!("{us:.1} {gb_s:.2} {gb_s:.2}");
        format!(
            "# nThread 1\n{}{columns}\n8388608 2097152 float sum -1 {figures} 0 {figures} N/A\n",
            String::from_iter(ranks)
        )
    };
    let numbered = |[a, b]: [usize; 2]| format!("slurm-{a}{b}.out");
    assert_names_n5(&with_logs(by_hosts, |pair| osu(mb_s(pair))));
    assert_names_n5(&with_logs(by_hosts, perftest));
    assert_names_n5(&with_logs(numbered, nccl));
    let echoed = |pair @ [a, b]: [usize; 2]| {
        format!("+ mpirun -H n{a},N{b}.site osu_bw\r\n{}", osu(mb_s(pair)))
    };
    assert_names_n5(&with_logs(numbered, echoed));
    let dir = Workdir::new();
    dir.write("d/all.log", PAIRS.map(echoed).concat());
    assert_names_n5(&dir);
}

#[test]
fn a_host_that_is_alone_on_its_leaf_is_not_excluded_for_what_its_uplinks_may_do() {
    let dir = with_logs(by_hosts, |pair| osu(mb_s(pair)));
    let leaves = ["a Nodes=n[1-3]", "b Nodes=n[4,6]", "c Nodes=n5", "top Switches=a,b,c"];
    dir.write("topology.conf", leaves.map(|own| format!("SwitchName={own}\n")).concat());
    dir.run("linkgauge diagnose d --topology topology.conf --exclude-file bad.txt")
        .exits(3)
        .prints(&["the uplinks of c are at 25%", "the cable of n5, which is alone there"]);
    assert_eq!(dir.read("bad.txt"), "");
}

#[test]
fn a_diagnosis_among_its_inputs_changes_nothing_and_a_report_shows_the_same() {
    let dir = with_logs(by_hosts, |pair| osu(mb_s(pair)));
    assert_names_n5(&dir);
    let first = dir.json("d/all.json")["scan"].take();
    assert_names_n5(&dir);
    assert_eq!(dir.json("d/all.json")["scan"], first);
    dir.run("linkgauge convert d/all.json --format csv")
        .healthy()
        .prints(&["n5,n2,3009,,bad host"]);
    dir.run("rm d/all.json; linkgauge report d").healthy();
    assert!(dir.read("report.html").contains("--exclude=n5"));
}

#[test]
fn a_late_host_is_named_by_logs_of_latency() {
    let text = |pair| {
        format!(
            "# OSU MPI Latency Test v7.4\n# Size  Latency (us)\n8     {:.2}\n",
            24_000.0 / mb_s(pair)
        )
    };
    assert_names_n5(&with_logs(by_hosts, text));
}

#[test]
fn crashes_name_a_host_that_is_in_all_of_them_and_one_crash_is_a_doubt() {
    let ends = ["", HEADING, "srun: error: task 1: Segmentation fault\n"];
    let text = |pair: [usize; 2]| {
        if pair.contains(&5) { ends[(pair[0] + pair[1]) / 2 % 3].into() } else { osu(mb_s(pair)) }
    };
    assert_names_n5(&with_logs(by_hosts, text));
    let dir =
        with_logs(by_hosts, |pair| if pair == [4, 5] { HEADING.into() } else { osu(12_000.0) });
    dir.run("linkgauge diagnose d").exits(2).prints(&[
        "bw_n4_n5.log",
        "did not finish",
        "Measure next: n",
    ]);
}

#[test]
fn newer_logs_clear_a_repaired_host_and_copies_of_one_moment_do_not() {
    let dir = with_logs(by_hosts, |pair| osu(mb_s(pair)));
    PAIRS
        .into_iter()
        .for_each(|pair| dir.write(&format!("d/new/{}", by_hosts(pair)), osu(12_000.0)));
    assert_ne!(dir.run("linkgauge diagnose d").status, 0);
    dir.run("touch -d yesterday d/*.log; linkgauge diagnose d")
        .exits(0)
        .prints(&["note[repaired]: n5 "]);
}

#[test]
fn newer_logs_over_another_nic_clear_nothing() {
    let over = |nic, mb_s| format!("export UCX_NET_DEVICES=mlx5_{nic}:1\n{}", osu(mb_s));
    let dir = with_logs(by_hosts, |pair| over(0, mb_s(pair)));
    PAIRS
        .into_iter()
        .for_each(|pair| dir.write(&format!("d/new/{}", by_hosts(pair)), over(1, 12e3)));
    dir.run("touch -d yesterday d/*.log; linkgauge diagnose d")
        .exits(3)
        .prints(&["over mlx5_0, n5"]);
}

#[test]
fn a_log_without_its_hosts_is_refused_alone_and_is_a_doubt_among_others() {
    let dir = with_logs(by_hosts, |_| osu(12_000.0));
    dir.run("linkgauge diagnose d").exits(0);
    dir.write("d/bw.log", osu(100.0));
    dir.run("linkgauge diagnose d/bw.log").refused(&["as in n01_n02.log"]);
    dir.run("linkgauge diagnose d").exits(2).prints(&["d/bw.log"]);
}

#[test]
fn released_results_keep_their_verdicts() {
    for name in ["check", "scan-rounds"] {
        shell(&format!("linkgauge diagnose '{ROOT}/tests/fixtures/schema-1/{name}.json'"))
            .exits(3)
            .prints(&["below the pass mark"]);
    }
    for name in ["scan", "scan-dead", "scan-slow-link", "scan-wrong-data"] {
        let (dir, path) = (Workdir::new(), format!("'{ROOT}/tests/fixtures/schema-1/{name}.json'"));
        dir.run(&format!("cp {path} old.json; linkgauge diagnose old.json --output new.json"));
        let [old, new] = ["old.json", "new.json"].map(|own| dir.json(own)["scan"].take());
        for key in ["suspect_hosts", "suspect_links", "dead_links", "corrupt_links"] {
            assert!(list(&old[key]).iter().dedup().eq(list(&new[key])), "{name}: {key}");
        }
    }
}

/// From OpenSM on ibsim: three leaves with three hosts each, and two spines.
fn with_slow_cable() -> Workdir {
    let dir = Workdir::new();
    dir.run(&format!("cp '{ROOT}'/tests/fixtures/topology/three-leaves/* .")).healthy();
    let routes = dir.read("routes.txt");
    let exit = |leaf: usize, host: usize| {
        let table = routes
            .split("Unicast")
            .skip(1)
            .find(|own| own.lines().next().unwrap().contains(&format!("(leaf{leaf})")));
        table.unwrap().lines().find(|own| own.contains(&format!("'h{host}'"))).unwrap()[7..10]
            .to_owned()
    };
    let is_slow = |a: usize, b: usize| {
        a / 3 != b / 3 && (a / 3 == 1 || b / 3 == 1) && exit(a / 3, b) == "005"
    };
    let row = |a| {
        (0..9)
            .filter(|&b| a != b)
            .map(|b| json!([b, if is_slow(a, b) { 3e3 } else { 12e3 }, 2.0]))
            .collect_vec()
    };
    let hosts = (0..9).map(|own| format!("h{own}")).collect_vec();
    let scan = json!({"hosts": hosts, "size": 1 << 20, "links": (0..9).map(row).collect_vec()});
    dir.write("scan.json", json!({"schema": 1, "scan": scan}).to_string());
    dir
}

const WITH_ROUTES: &str = "linkgauge diagnose scan.json --topology fabric.txt --routes routes.txt";
const CABLE: &str = "leaf1 port 5 to spine1 port 2";

#[test]
fn both_forms_of_the_tables_name_the_cable_also_as_windows_saves_them() {
    let dir = with_slow_cable();
    dir.run(WITH_ROUTES).exits(3).prints(&[CABLE]);
    dir.run(&format!("sed 's/$/\\r/' opensm-lfts.dump | gzip >routes.txt; {WITH_ROUTES}"))
        .exits(3)
        .prints(&[CABLE]);
}

#[test]
fn stale_files_name_no_cable() {
    let port = json!({"name": "mlx5_0:1", "lid": 99});
    let hardware = json!([{"host": "h4", "ports": [port], "rails": ["mlx5_0:1"]}]);
    for (change, sign) in [
        (
            format!("sed -i 's/^{{/{{\"environment\":{{\"hardware\":{}}},/' scan.json", hardware),
            "h4 has LID 99",
        ),
        ("sed -i '/^.5.*spine1/d' fabric.txt".into(), "where --topology has no switch"),
        (
            "sed -i 's/portguid 0x0000000000100001/portguid 0x77/' routes.txt".into(),
            "to another port",
        ),
    ] {
        let outcome = with_slow_cable().run(&format!("{change}; {WITH_ROUTES}")).exits(3);
        assert!(!outcome.prints(&["warning[stale-routes]", sign, "leaf1"]).stdout.contains(CABLE));
    }
}

#[test]
fn tables_that_are_cut_or_are_something_else_are_refused() {
    let dir = with_slow_cable();
    dir.run(&WITH_ROUTES.replace("routes.txt", "fabric.txt")).refused(&["no forwarding table"]);
    dir.write("slurm.conf", "SwitchName=a Nodes=h[0-8]");
    dir.run(&WITH_ROUTES.replace("fabric.txt", "slurm.conf")).refused(&["has no cables"]);
    dir.run(&format!("sed -i '$d' routes.txt; {WITH_ROUTES}")).refused(&["has no end"]);
    dir.run(&format!("truncate -s 2G routes.txt; {WITH_ROUTES}")).refused(&["limit of 1"]);
}
