//! Which tables count as launches of one experiment.

use super::{launches, log, sides};
use crate::support::*;
use crate::{OSU_LATENCY, result};
use serde_json::json;
use std::fs;

#[test]
fn a_launch_counts_once_however_it_was_saved_again() {
    for again in [
        "ln -s 0.json latest.json",
        "cp 1.log copy.log",
        "gzip -k 0.json",
        "linkgauge convert . >../all; mv ../all all.json",
        "linkgauge convert 1.log >../one; mv ../one 1.json",
    ] {
        let dir = launches();
        dir.write("new/0.json", result("h1", |_| 1.0).to_string());
        dir.write("new/1.log", log(&result("h1", |_| 1.01), "", |_| String::new()));
        dir.run(&format!("(cd new; {again}); linkgauge compare base new"))
            .ok()
            .prints(&["5 against 2"]);
    }
}

#[test]
fn unlike_things_are_refused() {
    let dir = launches();
    dir.write("small", OSU_LATENCY);
    dir.write("large", OSU_LATENCY.replace("\n8 ", "\n32 ").replace("\n16 ", "\n64 "));
    dir.run("linkgauge compare base small").refused(&["BASE has bw and NEW has latency"]);
    dir.run("linkgauge compare base/*.json dip/*.json").refused(&["a directory"]);
    dir.run("linkgauge compare small large").refused(&["no size"]);
}

#[test]
fn the_runs_of_check_are_no_launches_of_a_table_beside_them() {
    let dir = launches();
    let check = fs::read(format!("{ROOT}/tests/fixtures/schema-1/check.json")).unwrap();
    dir.write("base/check.json", &check);
    dir.write("dip/check.json", &check);
    let text = dir.run("linkgauge compare base dip").exits(3);
    text.prints(&["bw: regression", "5 against 5", "bw (in check): unchanged"]);
}

#[test]
fn a_printout_or_a_derived_datatype_is_no_further_launch() {
    let (dir, record) = (Workdir::new(), result("h1", |_| 1.0));
    dir.write("d/1.json", record.to_string());
    dir.write("d/1.log", log(&record, "", |_| String::new()));
    dir.write("d/2.log", log(&result("h1", |_| 0.2), "Transmit Size", |size| format!(" {size}")));
    let parts = ["1 against 1", "counts once", "bw -D is only in NEW", "Verdict: unchanged"];
    dir.run("linkgauge compare d/1.json d").healthy().prints(&parts);
}

#[test]
fn launches_are_pooled_only_within_a_placement_or_a_label() {
    let dir = Workdir::new();
    for (side, launch, peer) in itertools::iproduct!(["old", "new"], 0..5, ["h1", "h2"]) {
        let level = if peer == "h1" {
            1.0
        } else if side == "old" {
            0.1
        } else {
            0.05
        };
        let mut record = result("h1", |_| level * (1.0 + 0.005 * f64::from(launch)));
        record["environment"]["labels"] = json!({"peer": peer});
        dir.write(&format!("labelled-{side}/{peer}-{launch}"), record.to_string());
        record["environment"]["ranks"] =
            json!([{"rank": 0, "host": "h1"}, {"rank": 1, "host": peer}]);
        dir.write(&format!("{side}/{peer}-{launch}"), record.to_string());
    }
    let tables =
        ["bw (2 ranks on 1 host): unchanged", "bw (2 ranks on 2 hosts): regression, -50.0%"];
    dir.run("linkgauge compare old new").exits(3).prints(&tables);
    let mixed =
        dir.run("linkgauge compare labelled-old labelled-new").exits(2).prints(&["--group-by"]);
    assert!(!mixed.stdout.contains("add more"), "{mixed}");
    dir.run("linkgauge compare labelled-old labelled-new --group-by peer")
        .exits(3)
        .prints(&["bw (peer=h2): regression"]);
}

#[test]
fn a_log_pairs_with_the_launches_that_had_no_flags() {
    let dir = launches();
    dir.write("old/bw.log", log(&result("h1", |_| 1.0), "", |_| String::new()));
    let mut quick = result("h1", |_| 1.0);
    quick["runs"][0]["settings"]["quick"] = true.into();
    dir.write("dip/quick.json", quick.to_string());
    dir.run("linkgauge compare old dip")
        .exits(2)
        .prints(&["bw: inconclusive", "bw (--quick) is only in NEW"]);
}

#[test]
fn a_hidden_label_cannot_group() {
    let dir = sides(&[1000], &[1000]);
    let mut record = dir.run("linkgauge convert old").json();
    record["environment"]["labels"] = serde_json::json!({"session": "am"});
    dir.write("a.json", record.to_string());
    dir.run("linkgauge compare a.json a.json --group-by session").refused(&["is hidden"]);
}
