//! `linkgauge watch` between hosts whose links drop at known times, and whose clocks disagree.

use crate::support::*;
use itertools::Itertools;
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

/// Where the hypervisor took the CPUs, a drop may be cut short or traced to that, and the watch says so.
pub fn was_stalled(outcome: &Outcome) -> bool {
    outcome.had_steal && outcome.stdout.contains("[busy-cpu]") && [0, 3].contains(&outcome.status)
}

/// The length of the rounds in this span in which a rank lost half of a reading's time or more.
fn stalled_s(dir: &Workdir, [from, to]: [f64; 2]) -> f64 {
    const ROUND_S: f64 = 0.2;
    let stalled_round = |line: &str| {
        let cells = Vec::from_iter(line.split(','));
        let [start_s, lost_ms] = [0, 5].map(|column| cells[column].parse::<f64>().unwrap());
        ((from..to).contains(&start_s) && lost_ms >= 40.0)
            .then_some((start_s / ROUND_S + 0.1) as u64)
    };
    let series = dir.read("w.series.csv");
    ROUND_S * series.lines().skip(1).filter_map(stalled_round).unique().count() as f64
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
    let is_found = |drop: &&str| {
        let unwatched_s = if outcome.had_steal { stalled_s(dir, parts(drop).1) } else { 0.0 };
        events.iter().any(|event| is_near(event, drop, 0.5 + unwatched_s))
    };
    let missed = drops.lines().count() - drops.lines().filter(is_found).count();
    assert!(
        was_stalled(outcome) || (missed, outcome.status) == (0, 3),
        "{missed} missed of\n{drops}{outcome}"
    );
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
        if !was_stalled(&outcome) {
            assert_eq!(events, [json!([["h1"], null]), json!([["h3"], true])], "{outcome}");
            outcome.exits(3).prints(&["nothing arrived"]);
        }
    }

    #[test]
    #[ignore = "needs root and namespaces"]
    fn an_uplink_is_laid_on_the_switches() {
        let script = "drop l1s1 100mbit 3";
        let (dir, outcome) =
            watched("4 --leaves 2", "--topology /run/testbed/topology.conf --duration 9s", script);
        assert!(blamed(&dir).iter().all(|event| event["cause"] == "switch"), "{outcome}");
        if !was_stalled(&outcome) {
            outcome.exits(3).prints(&["Verdict: FAIL: drops at switch leaf1 or leaf2\n"]);
        }
    }

    #[test]
    #[ignore = "needs root and namespaces"]
    fn a_stopped_rank_and_a_neighbours_traffic_are_not_laid_on_the_network() {
        let script = "rank=$(pgrep -nx linkgauge); kill -STOP $rank; sleep 3; kill -CONT $rank; sleep 2; neighbour h2 h4 3";
        let (dir, outcome) = watched("4", "--duration 14s --duty 30%", script);
        let outcome =
            outcome.ok().prints(&["ranks without a CPU", "[busy-cpu]", "Verdict: doubtful"]);
        assert_eq!(blamed(&dir), [] as [Value; 0], "{outcome}");
    }
}
