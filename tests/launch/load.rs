//! `linkgauge load`.

use crate::support::*;

#[test]
fn every_kind_of_load_is_measured_between_two_quiet_phases() {
    let dir = Workdir::new().fake_gpu();
    let job = "linkgauge load --every-rank --time 50ms --cuda-aware yes --max-latency 1ns --ignore busy-cpu,shared-core --output r.json D H";
    dir.run(&format!("mpirun -np 5 fake-gpu {job}")).exits(3).prints(&[
        "while 3 hosts loaded",
        "FAIL: even without load, ",
        "above the pass mark of 0.001",
    ]);
    let load = &dir.json("r.json")["load"];
    let kinds = list(&load["phases"])
        .iter()
        .map(|own| (own["load"].as_str(), number(&own["achieved_mb_s"]) > 0.0));
    let loaded = ["incast", "all-to-all", "streams"].map(|kind| (Some(kind), true));
    assert_eq!(Vec::from_iter(kinds), [&[(None, false)][..], &loaded, &[(None, false)]].concat());
    assert!(number(&load["latency_impact"]) > 0.0 && number(&load["p99_impact"]) > 0.0);
    dir.run("linkgauge convert r.json --format csv; linkgauge convert r.json --format prometheus; linkgauge report r.json")
        .healthy()
        .prints(&["\nall-to-all,", "linkgauge_load_impact_ratio{"]);
    assert!(dir.read("report.html").contains("Load test"));
}

#[test]
fn too_few_hosts_and_unknown_pairs_are_refused() {
    pair("linkgauge load").refused(&["4 ranks or more"]);
    shell("mpirun -np 4 linkgauge load --every-rank --pairs x:y")
        .refused(&["x of --pairs is not in this job"]);
}

mod testbed {
    use super::*;

    #[test]
    #[ignore = "needs root and namespaces"]
    fn latency_behind_a_shared_uplink_is_that_of_an_independent_ping() {
        let dir = Workdir::new();
        let script = "ping-pong h1 h3 >pings &
        mpirun -np 4 linkgauge load --loads streams --time 1 --output r.json --max-impact 3 --ignore busy-cpu";
        let outcome = judged!(3, dir.on_hosts("4 --leaves 2 --uplink 200mbit", script));
        let phase = &dir.json("r.json")["load"]["phases"][1];
        let started = phase["started"]
            .as_str()
            .unwrap()
            .parse::<jiff::Timestamp>()
            .unwrap()
            .as_duration()
            .as_secs_f64();
        let pings = dir.read("pings");
        let pings = pings.lines().filter_map(|line| {
            let (time, us) = line.split_once(' ')?;
            (started..started + 1.0)
                .contains(&time.parse().ok()?)
                .then(|| us.parse::<f64>().unwrap())
        });
        let pings = Vec::from_iter(pings);
        let ratio =
            number(&phase["latency_us"]["mean"]) / (pings.iter().sum::<f64>() / pings.len() as f64);
        println!("{ratio} times the independent ping: {outcome}");
        assert!((0.5..2.0).contains(&ratio), "{ratio}: {outcome}");
        assert!(number(&phase["achieved_mb_s"]) < 51.0, "{outcome}");
        assert_unless_disturbed!(outcome, number(&phase["achieved_mb_s"]) >= 15.0);
    }

    #[test]
    #[ignore = "needs root and namespaces"]
    fn a_cut_ends_it_and_names_the_pair() {
        let dir = Workdir::new();
        let script = "{ until test -s r.json; do sleep 0.05; done; set-link h2:h4 cut; set-link h3:h4 cut; } &
            mpirun -np 4 linkgauge load --time 1 --timeout 2 --output r.json";
        dir.on_hosts("4", script).ends_with(4, &["no message passed", "rank 3 on h4"]);
        assert_eq!(dir.json("r.json")["verdict"], "fail");
    }
}
