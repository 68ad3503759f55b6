//! A scan within a budget, and the cable behind a slow uplink.

use crate::support::*;
use serde_json::json;

const GATE: &str =
    "mpirun -np 6 linkgauge scan --rail eth1 --budget 15s --exclude-file bad.txt --output r.json";
const CLUSTER: &str = "6 --nics 2 --rate 100mbit";

#[test]
#[ignore = "needs root and namespaces"]
fn a_cut_host_and_a_crawling_one_are_on_the_list() {
    let dir = Workdir::new();
    dir.on_hosts(CLUSTER, &format!("set-link h3.1 1mbit; set-link h5.1 cut; {GATE}")).exits(4);
    assert_eq!(dir.read("bad.txt"), "h[3,5]\n");
    assert!(number(&dir.json("r.json")["scan"]["coverage"]) > 0.3);
    dir.run("linkgauge diagnose r.json --exclude-file again.txt").exits(3);
    assert_eq!(dir.read("again.txt"), "h[3,5]\n");
}

#[test]
#[ignore = "needs root and namespaces"]
fn the_host_of_rank_0_is_on_the_list_if_it_reaches_nobody() {
    let dir = Workdir::new();
    dir.on_hosts(CLUSTER, &format!("set-link h1.1 cut; {GATE}")).exits(4);
    assert_eq!(dir.read("bad.txt"), "h1\n");
}

#[test]
fn a_budget_ends_a_job_whose_start_hangs_and_leaves_no_older_list() {
    let dir = Workdir::new();
    dir.write("bad.txt", "old\n");
    let job = "linkgauge scan --every-rank --budget 6s --exclude-file bad.txt";
    dir.run(&format!("mpirun -np 1 {job} : -np 1 sleep 50")).exits(4);
    assert_eq!([dir.read("bad.txt"), dir.read("bad.txt.before-unfinished-1")], ["", "old\n"]);
}

/// What `ibnetdiscover` and `dump_fts` would print for the testbed's three leaves, two spines and six hosts.
fn write_dumps(dir: &Workdir) {
    let (mut topology, mut routes) = (String::new(), String::new());
    for switch in 1..=5 {
        let name =
            if switch <= 3 { format!("leaf{switch}") } else { format!("spine{}", switch - 3) };
        topology += &format!("Switch 4 \"S-{switch}\" # \"{name}\"\n");
        routes += &format!("Unicast lids [0x0-0x6] of switch guid 0x{switch} ({name}):\n");
        for far in if switch <= 3 { 4..=5 } else { 1..=3 } {
            let [port, far_port] = if switch <= 3 { [far - 1, switch] } else { [far, switch - 1] };
            topology += &format!("[{port}] \"S-{far}\"[{far_port}]\n");
        }
        for host in 1..=6 {
            let (leaf, seat) = ((host + 1) / 2, (host + 1) % 2 + 1);
            let port = if switch > 3 {
                leaf
            } else if switch == leaf {
                seat
            } else {
                2 + seat
            };
            routes += &format!("0x{host:04x} {port:03}\n");
        }
        routes += "6 valid lids dumped\n";
    }
    for host in 1..=6 {
        let (leaf, seat) = ((host + 1) / 2, (host + 1) % 2 + 1);
        topology += &format!(
            "Ca 1 \"H-{host}\" # \"h{host} mlx5_0\"\n[1]({host}0) \"S-{leaf}\"[{seat}] # lid {host}\n"
        );
    }
    dir.write("fabric.txt", topology);
    dir.write("routes.txt", routes);
}

mod slow {
    use super::*;

    #[test]
    #[ignore = "needs root and namespaces"]
    fn a_crawling_host_of_rank_0_is_alone_on_the_list() {
        let dir = Workdir::new();
        dir.on_hosts(CLUSTER, &format!("set-link h1.1 1mbit; {GATE}")).exits(4);
        assert_eq!(dir.read("bad.txt"), "h1\n");
    }

    #[test]
    #[ignore = "needs root and namespaces"]
    fn both_ends_of_a_dead_pair_are_on_the_list_if_no_time_is_left_to_tell() {
        let dir = Workdir::new();
        let scan = "mpirun -np 2 linkgauge scan --rail eth1 --budget 15s --exclude-file bad.txt";
        for rate in ["1mbit", "cut"] {
            dir.on_hosts(CLUSTER, &format!("set-link h2.1 {rate}; {scan}"))
                .exits(4)
                .prints(&["so h1 or h2 may be dead or crawl"]);
            assert_eq!(dir.read("bad.txt"), "h[1-2]\n");
        }
    }

    #[test]
    #[ignore = "needs root and namespaces"]
    fn hosts_that_carry_another_job_are_a_doubt_and_not_dead() {
        let dir = Workdir::new();
        let script = "neighbour h2 h4 30 & sleep 1; mpirun -np 4 linkgauge scan --budget 12s --exclude-file bad.txt";
        dir.on_hosts("4 --rate 200mbit", script).exits(2).prints(&["other traffic used a port"]);
        assert_eq!(dir.read("bad.txt"), "");
    }

    #[test]
    #[ignore = "needs root and namespaces"]
    fn a_slow_uplink_is_named_by_its_ports_with_the_routes_and_by_two_traces_without() {
        let dir = Workdir::new();
        write_dumps(&dir);
        let script =
            "mpirun -np 6 linkgauge scan --topology fabric.txt --routes routes.txt --output r.json";
        judged!(
            3,
            dir.on_hosts("6 --leaves 3 --spines 2 --rate 200mbit --slow l2s2=50mbit", script)
        )
        .prints(&["leaf2 port 4 to spine2 port 2"]);
        let cables = &dir.json("r.json")["scan"]["suspect_cables"];
        assert_eq!(
            json!([list(cables).len(), cables[0]["from"], cables[0]["to_port"]]),
            json!([1, "leaf2", 2])
        );
        dir.run("linkgauge diagnose r.json").exits(3).prints(&["leaf2", " traceroute -n 10.77."]);
    }

    #[test]
    #[ignore = "needs root and namespaces"]
    fn small_scans_that_cannot_tell_name_a_host_together() {
        let script = "for hosts in h5,h1 h2,h5 h5,h3 h1,h2 h3,h4 h4,h1; do
            mpirun -np 2 -host $hosts linkgauge scan --output $hosts.json >/dev/null; done
            linkgauge report . >/dev/null; linkgauge diagnose .";
        let dir = Workdir::new();
        judged!(3, dir.on_hosts("5 --rate 200mbit --slow h5=50mbit", script))
            .prints(&["--exclude=h5\n"]);
        assert!(dir.read("report.html").contains("--exclude=h5"));
    }
}
