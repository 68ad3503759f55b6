//! Dead pairs that end a scan. The library that gives up is imitated; tests/rdma has a real one.

use crate::support::*;
use serde_json::json;

#[test]
#[ignore = "needs root and namespaces"]
fn a_library_that_fails_on_a_dead_pair_leaves_that_pair_in_the_record() {
    let dir = Workdir::new().interpose("fault");
    let script = "set-link h2:h3 cut
        mpirun -np 4 env FAULT=give-up-with-error fault linkgauge scan --deadline 6 --output r.json";
    dir.on_hosts("4", script).ends_with(4, &["between h2 and h3", "--skip-dead"]);
    let record = dir.json("r.json");
    assert_eq!(record["scan"]["dead_links"], json!([{"from": "h2", "to": "h3"}]));
    assert_eq!(record["verdict"], "fail");
}

#[test]
#[ignore = "needs root and namespaces"]
fn only_a_scan_can_name_the_pairs_to_skip() {
    let dir = Workdir::new();
    dir.write("bw.json", r#"{"schema": 1}"#);
    dir.on_hosts("2", "mpirun -np 2 linkgauge scan --skip-dead bw.json")
        .refused(&["bw.json does not hold one scan"]);
    dir.write("eth1.json", r#"{"schema": 1, "scan": {"hosts": [], "rail": "eth1"}}"#);
    dir.on_hosts("2", "mpirun -np 2 linkgauge scan --skip-dead eth1.json")
        .refused(&["over eth1", "same rail"]);
}

mod slow {
    use super::*;

    #[test]
    #[ignore = "needs root and namespaces"]
    fn a_host_that_only_rank_0_loses_in_mid_scan_is_not_blamed() {
        let dir = Workdir::new();
        let script = "echo old >r.json
            { while grep -qx old r.json; do sleep 0.05; done; sleep 0.5; set-link h2:h4 cut; } &
            mpirun -np 4 -host h2,h3,h4,h5 linkgauge scan -m 32K --time-per-link 400ms --deadline 3 --output r.json";
        dir.on_hosts("5", script).exits(4);
        let scan = &dir.json("r.json")["scan"];
        assert_eq!(scan["dead_links"], json!([{"from": "h2", "to": "h4"}]));
        assert_eq!(scan["exclude"], json!(null));
    }

    #[test]
    #[ignore = "needs root and namespaces"]
    fn a_host_that_rank_0_cannot_reach_is_named_and_the_rest_is_scanned_from_another() {
        let dir = Workdir::new();
        let script = "set-link h2:h3 cut
            mpirun -np 3 -host h2,h3,h4 linkgauge scan --deadline 3 --output r.json 2>first
            mpirun -np 3 -host h4,h2,h3 linkgauge scan --skip-dead r.json";
        let rest = dir.on_hosts("4", script);
        assert!(
            dir.read("first").contains("rank 0 on h2 got no answer from h3"),
            "{}",
            dir.read("first")
        );
        rest.exits(4).prints(&["4 pairs", "Dead pair: h2 and h3"]);
    }

    #[test]
    #[ignore = "needs root and namespaces"]
    fn a_dead_uplink_that_hides_a_host_from_rank_0_is_named_and_that_host_is_not() {
        // Routes go by destination, so of the ranks beside h8, only h7 reaches it.
        let script = "set-link l2s2.1 cut
            mpirun -np 12 linkgauge scan --rail eth1 --topology /run/testbed/topology.conf --fast --deadline 3 --output r.json";
        let dir = Workdir::new();
        dir.on_hosts("12 --leaves 3 --spines 2 --nics 2 --rate 50mbit", script)
            .exits(4)
            .prints(&["Verdict: FAIL: one uplink of leaf2"]);
        assert_eq!(dir.json("r.json")["scan"]["exclude"], json!(null));
    }

    #[test]
    #[ignore = "needs root and namespaces"]
    fn a_host_that_two_scans_miss_and_its_neighbour_hears_is_not_blamed() {
        let dir = Workdir::new();
        let earlier = r#"{"hosts": ["h5", "h4"], "dead_links": [{"from": "h5", "to": "h3"}]}"#;
        dir.write("old.json", format!(r#"{{"schema": 1, "scan": {earlier}}}"#));
        let script = "set-link h2:h3 cut
            mpirun -np 4 -host h2,h3,h4,h5 linkgauge scan --fast --deadline 3 --skip-dead old.json --output r.json";
        dir.on_hosts("5", script)
            .exits(4)
            .prints(&["Dead pair: h2 and h3", "Dead pair: h5 and h3"]);
        assert_eq!(dir.json("r.json")["scan"]["exclude"], json!(null));
    }

    #[test]
    #[ignore = "needs root and namespaces"]
    fn of_two_hosts_neither_is_blamed_for_a_dead_rail() {
        let dir = Workdir::new();
        let script = "set-link h1.1 cut
            mpirun -np 4 -host h1:2,h2:2 linkgauge scan --deadline 3 --output r.json";
        dir.on_hosts("2 --nics 2", script).exits(4).prints(&["over eth1, h1 and h2 do not reach"]);
        assert_eq!(dir.json("r.json")["scan"]["exclude"], json!(null));
    }
}
