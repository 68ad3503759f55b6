//! Scans against scans.

use crate::support::*;
use serde_json::{Value, json};

/// A scan of these pairs, in which a link has the rate of its slower host.
fn scan_of(hosts: &[(&str, f64)], has_pair: impl Fn(usize, usize) -> bool) -> String {
    let row = |from: usize| {
        let peers =
            (0..hosts.len()).filter(|&to| to != from && has_pair(from.min(to), from.max(to)));
        Vec::from_iter(peers.map(|to| json!([to, hosts[from].1.min(hosts[to].1), 2])))
    };
    let (names, links) = (hosts.iter().map(|own| own.0), (0..hosts.len()).map(row));
    json!({"schema": 1, "scan": {"hosts": Vec::from_iter(names), "links": Vec::from_iter(links)}})
        .to_string()
}

#[test]
fn a_host_is_not_slower_for_the_peers_that_it_drew() {
    let (dir, mixed) =
        (Workdir::new(), [("h1", 100.0), ("h2", 100.0), ("h3", 100.0), ("h5", 25.0)]);
    dir.write("three", scan_of(&mixed[..3], |_, _| true));
    dir.write("two", scan_of(&[mixed[0], mixed[3]], |_, _| true));
    let apart = dir.run("linkgauge compare three two").exits(2).prints(&["no figure for h2, h3"]);
    assert!(!apart.stdout.contains("SLOWER"), "{apart}");
    dir.write("all", scan_of(&mixed, |_, _| true));
    dir.write("round", scan_of(&mixed, |a, b| a + b == 3));
    dir.run("linkgauge compare all round").healthy().prints(&["Verdict: unchanged"]);
}

#[test]
fn a_dead_pair_is_the_same_from_either_end() {
    let dir = Workdir::new();
    dir.run(&format!("cp '{ROOT}/tests/fixtures/schema-1/scan-dead.json' old")).ok();
    let mut record = dir.json("old");
    for ends in record["scan"]["dead_links"].as_array_mut().unwrap() {
        *ends = json!({"from": ends["to"], "to": ends["from"]});
    }
    dir.write("new", record.to_string());
    let [same, turned] =
        ["old", "new"].map(|new| dir.run(&format!("linkgauge compare old {new}")).status);
    assert!(same == turned && same != 3, "{same} and {turned}");
}

#[test]
fn a_scan_regresses_when_its_only_link_dies_or_turns_late() {
    let dir = Workdir::new();
    let write = |name, links: Value, dead: Value| {
        let scan = json!({"hosts": ["a", "b"], "size": 8, "links": links, "dead_links": dead});
        dir.write(name, json!({"schema": 1, "scan": scan}).to_string());
    };
    for (name, latency) in [("old", 1), ("noisy", 2), ("late", 50)] {
        write(name, json!([[[1, 100, latency]], [[0, 100, latency]]]), json!([]));
    }
    write("dead", json!([[], []]), json!([{"from": "a", "to": "b"}]));
    dir.run("linkgauge compare old noisy").healthy();
    dir.run("linkgauge compare old late").exits(3).prints(&["a sending (1.00 to 50.0 us)"]);
    dir.run("linkgauge compare old dead").exits(3).prints(&["worked in BASE: a and b"]);
}

#[test]
fn a_link_that_corrupts_data_in_both_scans_is_not_unchanged() {
    let dir = Workdir::new();
    let scan = json!({
        "hosts": ["a", "b"],
        "size": 8,
        "links": [[[1, 100, 1]], [[0, 100, 1]]],
        "corrupt_links": [{"from": "a", "to": "b"}],
    });
    for name in ["old", "new"] {
        dir.write(name, json!({"schema": 1, "scan": scan}).to_string());
    }
    let parts = ["data arrived wrong in both BASE and NEW: a and b", "Verdict: inconclusive"];
    dir.run("linkgauge compare old new").exits(2).prints(&parts);
}

#[test]
fn scans_regress_by_a_switch_the_bisection_or_some_peers_of_a_host() {
    let dir = Workdir::new();
    let write = |name, more: Value| {
        let mut scan = json!({
            "hosts": ["a", "b"], "size": 1 << 20, "links": [[[1, 100, 1]], [[0, 100, 1]]],
            "suspect_groups": [], "bisection_share": 0.9, "bisection": {},
        });
        scan.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        dir.write(name, json!({"schema": 1, "scan": scan}).to_string());
    };
    write("old", json!({}));
    write("same", json!({"size": 1 << 17, "size_follows_link": true, "bisection_share": 0.8}));
    dir.run("linkgauge compare old same").healthy().prints(&["Verdict: unchanged"]);
    let group = json!({"name": "leaf2", "hosts": ["b"], "kind": "one-uplink", "direction": "both", "share": 0.5, "blamed": true});
    let evidence = json!({"what": "a sending", "unit": "MB/s", "value": 25, "peers": 100, "retested": true, "only_with": 3});
    for (more, note) in [
        (json!({"bisection_share": 0.25}), "the bisection fell from 90% to 25%"),
        (json!({"suspect_groups": [group]}), "the uplinks of leaf2 fell from 100% to 50%"),
        (json!({"evidence": [evidence]}), "a sending is slow with some of its peers"),
    ] {
        write("new", more);
        dir.run("linkgauge compare old new").exits(3).prints(&[note]);
        dir.run("linkgauge compare new new").healthy();
    }
    let (drawn, sorted) = (json!({"seed": 1}), json!({"sorted": true}));
    for (old, new, status) in [
        ((&drawn, 0.54), (&drawn, 0.42), 3),
        ((&drawn, 0.54), (&json!({"seed": 2}), 0.42), 0),
        ((&drawn, 0.75), (&sorted, 0.25), 0),
        ((&sorted, 0.42), (&sorted, 0.25), 0),
        ((&sorted, 0.5), (&sorted, 0.15), 3),
        ((&sorted, 1.0), (&sorted, 0.7), 3),
    ] {
        write("old", json!({"bisection": old.0, "bisection_share": old.1}));
        write("new", json!({"bisection": new.0, "bisection_share": new.1}));
        dir.run("linkgauge compare old new").exits(status);
    }
}

#[test]
fn a_host_that_one_scan_lacks_is_judged_by_the_others() {
    let dir = Workdir::new();
    let scan = |hosts: usize, last_mb_s: f64| {
        let link =
            |from, to| serde_json::json!([to, if from == 4 { last_mb_s } else { 100.0 }, 2.0]);
        let links = (0..hosts).map(|from| {
            Vec::from_iter((0..hosts).filter(|&to| to != from).map(|to| link(from, to)))
        });
        let names = Vec::from_iter((1..=hosts).map(|number| format!("h{number}")));
        serde_json::json!({"schema": 1, "scan": {"hosts": names, "links": Vec::from_iter(links)}})
            .to_string()
    };
    for (file, text) in
        [("old/1", scan(5, 100.0)), ("old/2", scan(4, 0.0)), ("new/1", scan(5, 60.0))]
    {
        dir.write(file, text);
    }
    dir.run("linkgauge compare old new").exits(3).prints(&["scan, h5: regression"]);
    dir.run("linkgauge compare old/1 old/2").exits(2).prints(&["no figure for h5", "inconclusive"]);
}
