//! `linkgauge scan` on switches and rails of known rates. Those in `slow` run in CI, or with SLOW=1.

use crate::support::*;
use serde_json::{Value, json};

const TWO_LEAVES: &str = "8 --leaves 2 --rate 200mbit --uplink 800mbit";
const WITH_TOPOLOGY: &str = "--topology /run/testbed/topology.conf";

fn scan(ranks: usize, flags: &str) -> String {
    format!("mpirun -np {ranks} linkgauge scan --output r.json {flags}")
}

/// The hosts, the links and the groups that are named.
fn named(record: &Value) -> Value {
    let scan = &record["scan"];
    let groups = Vec::from_iter(list(&scan["suspect_groups"]).iter().map(|group| &group["hosts"]));
    json!([scan["suspect_hosts"], scan["suspect_links"], groups])
}

#[test]
#[ignore = "needs root and namespaces"]
fn the_link_rate_is_that_of_each_nic_that_is_used() {
    let script = scan(3, "--link-rate 100mbit");
    judged!(0, Workdir::new().on_hosts("3 --nics 2 --rate 100mbit", &script))
        .passes_as("healthy\n");
}

#[test]
#[ignore = "needs root and namespaces"]
fn a_killed_rank_leaves_the_pairs_in_flight() {
    let dir = Workdir::new();
    dir.script("noted", "echo $$ >\"$(hostname).pid\"; exec \"$@\"");
    let script = "{ until test -s r.json; do sleep 0.1; done; kill -KILL $(cat h3.pid); } &
        mpirun -np 4 noted linkgauge scan --time-per-link 1s --output r.json";
    assert_ne!(dir.on_hosts("4", script).status, 0);
    let record = dir.json("r.json");
    assert!(record["incomplete"] == true && record["verdict"] != "pass", "{record}");
    assert!(record["scan"]["in_flight"].to_string().contains("h3"), "{record}");
    assert!(
        record["failure"]["message"].as_str().unwrap().contains("in flight were h"),
        "{record}"
    );
}

#[test]
#[ignore = "needs root and namespaces"]
fn a_topology_must_be_readable_and_have_every_host() {
    let dir = Workdir::new();
    dir.write("part.conf", "SwitchName=a Nodes=H1.site.org,other[1-4]\n");
    dir.write("typo.conf", "\nSwitchName=a Node=h[1-2]\n");
    dir.on_hosts("2", &scan(2, "--topology part.conf")).refused(&["does not have h2;"]);
    dir.on_hosts("2", &scan(2, "--topology typo.conf")).refused(&["typo.conf:2: Node is no key"]);
}

mod slow {
    use super::*;

    #[test]
    #[ignore = "needs root and namespaces"]
    fn a_host_that_is_slow_at_times_is_named() {
        let script = format!("flap h3 200mbit 40mbit 1.3 4 2>/dev/null & {}", scan(8, ""));
        judged!(3, Workdir::new().on_hosts("8 --rate 200mbit", &script))
            .prints(&["at times", "--exclude=h3\n"]);
    }

    #[test]
    #[ignore = "needs root and namespaces"]
    fn a_host_is_judged_in_the_class_that_the_user_gives() {
        let cluster = "4 --rate 200mbit --slow h3=100mbit --slow h4=100mbit";
        let (dir, rates) = (Workdir::new(), "--link-rate 200mbit --host-rate 'h[3-4]=100mbit'");
        dir.on_hosts(cluster, &scan(4, "--host-rate h9=1gbit")).refused(&["no rank runs there"]);
        judged!(0, dir.on_hosts(cluster, &scan(4, rates)))
            .prints(&["in their class: h[3-4] by 12."]);
    }

    #[test]
    #[ignore = "needs root and namespaces"]
    fn a_host_that_nobody_reaches_is_excluded_and_the_rest_is_scanned() {
        let script = format!("set-link h3.1 cut; {}", scan(4, "--rail eth1"));
        Workdir::new()
            .on_hosts("4 --nics 2", &script)
            .exits(4)
            .prints(&["6 pairs", "--exclude=h3\n"]);
    }

    #[test]
    #[ignore = "needs root and namespaces"]
    fn two_hosts_are_not_judged_without_a_rate() {
        let dir = Workdir::new();
        let outcome = dir.on_hosts("2 --slow h2=100mbit", &scan(2, "--link-rate 400mbit")).exits(2);
        outcome.finds("below-link-rate", &["reaches only 2"]);
        let outcome = judged!(0, dir.on_hosts("2 --slow h2=100mbit", &scan(2, "")));
        let last = outcome.stdout.lines().last().unwrap();
        assert!(last.contains("the speed was not judged; give --min-bandwidth"), "{outcome}");
    }

    #[test]
    #[ignore = "needs root and namespaces"]
    fn a_little_over_half_of_the_link_is_doubtful_and_the_scan_tries_several_pairs() {
        let dir = Workdir::new();
        let check = "mpirun -np 2 linkgauge check --link-rate 1gbit --ignore busy-cpu";
        dir.on_hosts("2 --rate 550mbit", check)
            .exits(2)
            .finds("below-link-rate", &["several pairs together"]);
        dir.on_hosts("4 --rate 110mbit", &scan(4, "--link-rate 200mbit"))
            .exits(2)
            .finds("below-link-rate", &["3 pairs together do not fill"]);
        let each_pair = "for a in 1 2 3 4; do for b in 1 2 3 4; do ((a == b)) || set-link h$a:h$b 110mbit; done; done";
        let outcome = dir
            .on_hosts(
                "4 --rate 200mbit",
                &format!("{each_pair}; {}", scan(4, "--link-rate 200mbit")),
            )
            .exits(2);
        assert_unless_disturbed!(outcome, outcome.stdout.contains("though 3 pairs together fill"));
    }

    #[test]
    #[ignore = "needs root and namespaces"]
    fn a_slow_uplink_to_one_spine_is_named_by_its_paths() {
        let dir = Workdir::new();
        let cluster = "8 --leaves 2 --spines 2 --rate 200mbit --uplink 400mbit --slow l2s1=100mbit";
        judged!(3, dir.on_hosts(cluster, &scan(8, "--min-bandwidth 160mbit")))
            .prints(&["Slow spine: ", "to h[1,3,5,7]"]);
        let record = dir.json("r.json");
        assert_eq!(named(&record), json!([[], [], [["h1", "h3", "h5", "h7"]]]));
        let csv = dir.run("linkgauge convert --format csv r.json").stdout;
        assert_eq!(csv.lines().filter(|line| line.contains(",slow path,")).count(), 16, "{csv}");
    }

    #[test]
    #[ignore = "needs root and namespaces"]
    fn a_rail_is_kept_to_and_named_with_its_host() {
        let (dir, cluster) = (Workdir::new(), "4 --nics 2 --rate 200mbit --slow h3.1=25mbit");
        dir.on_hosts(cluster, &scan(4, "--rail ib0"))
            .fails(&["has no NIC ib0", "one of eth0, eth1"]);
        judged!(3, dir.on_hosts(cluster, &scan(4, "--rail eth1"))).prints(&[
            "over eth1",
            "FAIL: h3's eth1 is at ",
            "--exclude=h3\n",
        ]);
        judged!(0, dir.on_hosts(cluster, &scan(4, "--rail eth0"))).passes_as("healthy");
        assert!(number(&dir.json("r.json")["scan"]["baseline"]["good_mb_s"]) < 26.0);
    }

    #[test]
    #[ignore = "needs root and namespaces"]
    fn a_host_that_is_slow_with_all_but_one_is_named() {
        let dir = Workdir::new();
        let links = "for peer in 1 2 5 6 7 8; do set-link h3:h$peer 50mbit; set-link h$peer:h3 50mbit; done";
        judged!(3, dir.on_hosts(TWO_LEAVES, &format!("{links}; {}", scan(8, ""))))
            .prints(&["with 6 peers"]);
        assert_eq!(named(&dir.json("r.json")), json!([["h3"], [], []]));
    }

    #[test]
    #[ignore = "needs root and namespaces"]
    fn the_only_uplink_is_doubtful_until_a_rate_is_given() {
        let (dir, cluster) = (Workdir::new(), format!("{TWO_LEAVES} --slow l2s1=50mbit"));
        let leaves = json!([[], [], [["h1", "h2", "h3", "h4"], ["h5", "h6", "h7", "h8"]]]);
        dir.on_hosts(&cluster, &scan(8, ""))
            .exits(2)
            .finds("slow-tier", &[])
            .prints(&["between h[1-4]", "h[5-8] got as little as 2"]);
        assert_eq!(named(&dir.json("r.json")), leaves);
        let flags = format!("--link-rate 200mbit {WITH_TOPOLOGY}");
        judged!(3, dir.on_hosts(&cluster, &scan(8, &flags)))
            .prints(&["leaf1 (h[1-4]) gets 2", "FAIL: the uplinks of leaf1 or leaf2"]);
        assert_eq!(named(&dir.json("r.json")), leaves);
    }

    #[test]
    #[ignore = "needs root and namespaces"]
    fn an_uplink_for_one_pair_shows_in_the_bisection_and_in_compare() {
        let (dir, narrow) = (Workdir::new(), format!("{TWO_LEAVES} --slow l2s1=200mbit"));
        judged!(
            0,
            dir.on_hosts(
                TWO_LEAVES,
                &format!("{} && mv r.json base.json", scan(8, "--min-bandwidth 160mbit"))
            )
        )
        .passes_as("healthy");
        let outcome = judged!(0, dir.on_hosts(&narrow, &scan(8, "--min-bandwidth 160mbit")))
            .passes_as("healthy");
        let record = dir.json("r.json");
        assert!((0.2..0.28).contains(&number(&record["scan"]["bisection_share"])), "{outcome}");
        if record["scan"]["bisection"]["disturbed"] == true {
            skip!("the machine disturbed the bisection");
        }
        outcome.prints(&["oversubscription of"]);
        dir.run("linkgauge compare base.json r.json").exits(3).prints(&["the bisection fell"]);
        let flags = format!("--fast --min-bisection 50% {WITH_TOPOLOGY}");
        judged!(3, dir.on_hosts(&narrow, &scan(8, &flags)))
            .prints(&["Pass mark: the bisection is 2"]);
    }

    #[test]
    #[ignore = "needs root and namespaces"]
    fn every_rank_judges_paths_between_hosts_apart_from_those_inside() {
        let dir = Workdir::new();
        let script =
            "mpirun -np 8 -host h1:2,h2:2,h3:2,h4:2 linkgauge scan --every-rank --output r.json";
        judged!(3, dir.on_hosts("4 --slow h3=100mbit", script)).prints(&[
            "between hosts",
            "A good pair inside a host gets ",
            "--exclude=h3\n",
        ]);
        assert_eq!(named(&dir.json("r.json")), json!([["h3/4", "h3/5"], [], []]));
    }

    #[test]
    #[ignore = "needs root and namespaces"]
    fn a_neighbours_traffic_puts_nobody_on_the_exclude_list() {
        let dir = Workdir::new();
        let script = format!("neighbour h2 h4 60 & sleep 1; {}", scan(4, ""));
        dir.on_hosts("4", &script)
            .exits(2)
            .finds("other-traffic", &[])
            .prints(&["Verdict: doubtful"]);
        assert_eq!(named(&dir.json("r.json")), json!([[], [], []]));
    }
}
