//! `linkgauge scan` on one host. Its verdicts on known links are in testbed.rs.

use crate::support::*;

const SCAN: &str = "linkgauge scan --every-rank --time-per-link 5ms";

/// Ranks that share a host's caches may really find each other slow, so these scans are of one
/// core, on which nothing can be blamed.
#[track_caller]
fn on_one_core(dir: &Workdir, ranks: usize, job: &str) -> Outcome {
    let launch = format!("OMPI_MCA_mpi_yield_when_idle=1 mpirun -np {ranks} taskset -c 0");
    dir.run(&format!("{launch} {job}")).exits(2).finds("shared-core", &[])
}

#[test]
fn every_directed_pair_of_an_odd_count_is_measured() {
    let csv = on_one_core(&Workdir::new(), 3, &format!("{SCAN} --serial --format csv"));
    assert!(csv.stdout.starts_with("from,to,bandwidth_mb_s,latency_us,state,"), "{csv}");
    assert_eq!(csv.stdout.lines().count(), 1 + 6);
}

#[test]
fn a_sample_repeats_with_its_seed() {
    let record =
        on_one_core(&Workdir::new(), 4, &format!("{SCAN} --rounds 1 --seed 5 --format json"))
            .json();
    let scan = &record["scan"];
    // A suspect, which shared cores can make, is measured against further peers.
    let undoubted = list(&scan["evidence"]).is_empty() && scan["cleared"] == 0;
    for (row, drawn) in list(&scan["links"]).iter().zip([1.0, 0.0, 3.0, 2.0]) {
        let peers = Vec::from_iter(list(row).iter().map(|link| number(&link[0])));
        assert!(peers.contains(&drawn) && (peers.len() == 1 || !undoubted), "{scan}");
    }
}

#[test]
fn a_pass_mark_fails_a_cluster_that_is_slow_everywhere() {
    judged!(3, pair(&format!("{SCAN} --min-bandwidth 9TB/s")))
        .prints(&["2 of 2 pairs miss a mark"]);
}

#[test]
fn wrong_data_is_named_by_its_link() {
    let dir = Workdir::new().interpose("fault");
    let outcome = dir.pair(&format!("env FAULT=lose fault {SCAN} -m 1K"));
    outcome
        .fails(&["data arrived wrong", "/0 to ", "/1;"])
        .prints(&["Wrong data: ", "FAIL: data arrived wrong from "]);
}

#[test]
fn a_rank_that_stops_answering_costs_only_its_own_pairs() {
    let dir = Workdir::new().interpose("fault");
    let script = format!(
        "mpirun -np 3 env FAULT=hang FAULT_RANK=2 fault {SCAN} -m 1K --deadline 2 --output r.json"
    );
    dir.run(&script).ends_with(4, &["no result within 2 s"]);
    let record = dir.json("r.json");
    assert_eq!(
        (&record["verdict"], &record["failure"]["code"]),
        (&"fail".into(), &"no-progress".into())
    );
    let scan = &record["scan"];
    assert_eq!((list(&scan["dead_links"]).len(), list(&scan["links"][0]).len()), (2, 1));
    assert!(
        list(&scan["suspect_hosts"]).iter().any(|name| name.as_str().unwrap().ends_with("/2")),
        "{scan}"
    );
}

/// Spread over the 90 round trips, a stall of 0.3 s would be more than 1,500 us in each message.
#[test]
fn one_stall_does_not_set_a_links_latency() {
    let dir = Workdir::new().interpose("fault");
    let fault = "env FAULT=stall FAULT_SIZE=8 FAULT_AT=60 fault";
    let record = dir.pair(&format!("{fault} {SCAN} --format json")).json();
    for links in list(&record["scan"]["links"]) {
        assert!(number(&links[0][2]) < 1000.0, "{record}");
    }
}

#[test]
fn the_window_of_managed_memory_fits_the_memory_limit() {
    let dir = Workdir::new().fake_gpu();
    on_one_core(&dir, 2, &format!("fake-gpu {SCAN} --cuda-aware yes --memory-limit 32M MH MH"))
        .prints(&["2 pairs"]);
}

#[test]
fn device_operands_work() {
    let dir = Workdir::new().fake_gpu();
    on_one_core(&dir, 2, &format!("fake-gpu {SCAN} --cuda-aware yes D H")).prints(&["2 pairs"]);
}

#[test]
fn one_host_needs_every_rank() {
    pair("linkgauge scan").refused(&["add --every-rank"]);
    shell("linkgauge scan").refused(&["two ranks or more"]);
}
