//! `linkgauge watch` between hosts whose links drop at known times, and whose clocks disagree.

use crate::support::*;
use serde_json::{Value, json};

/// Runs `script` once the watch has begun. Its `drop LINK RATE SECONDS` notes each true start and end.
fn watched(cluster: &str, flags: &str, script: &str) -> (Workdir, Outcome) {
    let dir = Workdir::new().interpose("skewed_clocks");
    let script = format!(
        "drop() {{ set-link $1 $2; from=$(date +%s.%N); sleep $3; set-link $1 400mbit; echo $1 $from $(date +%s.%N) >>drops; }}
        {{ until [ $(cat w.series.csv 2>/dev/null | wc -l) -gt 1 ]; do sleep 0.1; done; sleep 3; {script}; }} &
        mpirun -np 4 skewed_clocks linkgauge watch --output w.json {flags}"
    );
    let outcome = dir.on_hosts(cluster, &script);
    (dir, outcome)
}

fn blamed(dir: &Workdir) -> Vec<Value> {
    let events = dir.json("w.json")["watch"]["events"].take();
    list(&events).iter().filter(|event| !list(&event["hosts"]).is_empty()).cloned().collect()
}

fn assert_found(dir: &Workdir, outcome: &Outcome) {
    let started =
        dir.json("w.json")["watch"]["started"].as_str().unwrap().parse::<jiff::Timestamp>();
    let (started, events, drops) =
        (started.unwrap().as_duration().as_secs_f64(), blamed(dir), dir.read("drops"));
    let parts = |drop: &str| {
        let [host, from, to] = drop.split(' ').collect::<Vec<_>>()[..] else { panic!("{drop}") };
        (host.to_owned(), [from, to].map(|time| time.parse::<f64>().unwrap() - started))
    };
    let is_near = |event: &Value, drop: &str, leeway: f64| {
        let (host, [from, to]) = parts(drop);
        let errors = [number(&event["start_s"]) - from, number(&event["seconds"]) - (to - from)];
        event["hosts"] == json!([host]) && errors.iter().all(|error| error.abs() <= leeway)
    };
    assert!(
        events.iter().all(|event| drops.lines().any(|drop| is_near(event, drop, 2.5))),
        "{drops}{outcome}"
    );
    let is_found = |drop: &str| events.iter().any(|event| is_near(event, drop, 0.5));
    assert_unless_disturbed!(outcome, drops.lines().all(is_found));
    assert_eq!(outcome.status, 3, "{outcome}");
}

#[test]
#[ignore = "needs root and namespaces"]
fn drops_are_timed_and_laid_on_their_host() {
    let (dir, outcome) =
        watched("4", "--duration 12s", "drop h3 80mbit 2; sleep 2; drop h1 200mbit 1.5");
    assert_found(&dir, &outcome);
}

mod slow {
    use super::*;

    #[test]
    #[ignore = "needs root and namespaces"]
    fn each_of_ten_drops_is_found() {
        let drops = "for one in 'h1 200mbit 1' 'h2 200mbit 1' 'h3 80mbit 1' 'h4 200mbit 1.2' 'h2 40mbit 2' \
            'h3 200mbit 1' 'h1 100mbit 1.5' 'h4 20mbit 1' 'h3 150mbit 2.5' 'h2 200mbit 1'; do drop $one; sleep 1.7; done";
        let (dir, outcome) = watched("4", "--duration 36s", drops);
        assert_eq!(dir.read("drops").lines().count(), 10);
        assert_found(&dir, &outcome);
    }

    #[test]
    #[ignore = "needs root and namespaces"]
    fn a_cut_is_one_event_and_one_that_lasts_does_not_hold_up_the_end() {
        // The launcher keeps to the first NIC.
        let script = "drop h1.1 cut 3; sleep 6; set-link h3.1 cut";
        let (dir, outcome) = watched("4 --nics 2", "--rail eth1 --duration 16s", script);
        let events =
            Vec::from_iter(blamed(&dir).iter().map(|own| json!([own["hosts"], own["ongoing"]])));
        let is_cut = |event: &Value| event[0] == json!(["h1"]) || event[0] == json!(["h3"]);
        assert!(events.iter().all(is_cut), "{outcome}");
        assert_unless_disturbed!(outcome, events == [json!([["h1"], null]), json!([["h3"], true])]);
        outcome.exits(3).prints(&["nothing arrived"]);
    }

    #[test]
    #[ignore = "needs root and namespaces"]
    fn an_uplink_is_laid_on_the_switches() {
        let script = "drop l1s1 100mbit 3";
        let (dir, outcome) =
            watched("4 --leaves 2", "--topology /run/testbed/topology.conf --duration 9s", script);
        assert!(blamed(&dir).iter().all(|event| event["cause"] == "switch"), "{outcome}");
        judged!(3, outcome).prints(&["Verdict: FAIL: drops at switch leaf1 or leaf2, down to "]);
    }

    #[test]
    #[ignore = "needs root and namespaces"]
    fn a_stopped_rank_and_a_neighbours_traffic_are_not_laid_on_the_network() {
        let script = "rank=$(pgrep -nx linkgauge); kill -STOP $rank; sleep 3; kill -CONT $rank; sleep 2; neighbour h2 h4 3";
        let (dir, outcome) = watched("4", "--duration 14s --duty 30%", script);
        let outcome =
            outcome.exits(2).prints(&["ranks without a CPU", "[busy-cpu]", "Verdict: doubtful"]);
        assert_eq!(blamed(&dir), [] as [Value; 0], "{outcome}");
    }

    #[test]
    #[ignore = "needs root and namespaces"]
    fn a_pair_that_is_cut_for_good_fails_whatever_the_cpus_did() {
        let script = "for loop in 1 2 3 4; do while :; do :; done & done
            { until [ $(cat w.series.csv 2>/dev/null | wc -l) -gt 1 ]; do sleep 0.1; done; set-link h2:h3 cut; } &
            mpirun -np 4 linkgauge watch --duration 8s --output w.json";
        let outcome = Workdir::new().on_hosts("4", script).exits(3);
        let last = outcome.stdout.lines().last().unwrap();
        assert!(last.contains("FAIL") && last.contains("h2") && last.contains("h3"), "{outcome}");
    }
}
