//! `linkgauge compare`.

use crate::support::*;
use crate::{AWKWARD, OSU_LATENCY, result};
use serde_json::{Value, json};
use std::fs;

/// `base` and `same` hold five launches each. In `dip`, three sizes lose 40%.
fn launches() -> Workdir {
    let dir = Workdir::new();
    for launch in 0..5 {
        let noise = |size: u64| 1.0 + 0.002 * ((launch * 7 + size.ilog2()) % 5) as f64;
        let dip = |size| noise(size) * if (4096..=16384).contains(&size) { 0.6 } else { 1.0 };
        dir.write(&format!("base/{launch}.json"), result("h1", noise).to_string());
        dir.write(&format!("same/{launch}.json"), result("h1", noise).to_string());
        dir.write(&format!("dip/{launch}.json"), result(AWKWARD, dip).to_string());
    }
    dir
}

#[test]
fn the_verdict_sets_the_exit_status() {
    let dir = launches();
    dir.run("linkgauge compare base same").healthy().prints(&["Verdict: unchanged"]);
    dir.run("linkgauge compare dip base").healthy().prints(&["Verdict: improvement"]);
    dir.run("linkgauge compare base dip --threshold 50%").healthy();
    let text = dir.run("linkgauge compare base dip").exits(3).prints(&["-40.0%", "5 against 5"]);
    assert_eq!(text.stdout.matches("SLOWER").count(), 3);
}

#[test]
fn every_format_names_the_sizes_and_keeps_text_as_text() {
    let dir = launches();
    let compare =
        |format| dir.run(&format!("linkgauge compare base dip --format {format}")).exits(3);
    let json = compare("json").json();
    let slower =
        list(&json["tables"][0]["rows"]).iter().filter(|row| row["verdict"] == "regression");
    assert_eq!(Vec::from_iter(slower.map(|row| number(&row["size"]))), [4096.0, 8192.0, 16384.0]);
    assert_eq!(
        (&json["differences"][0]["what"], &json["differences"][0]["new"]),
        (&"hosts".into(), &AWKWARD.into())
    );
    compare("markdown").prints(&[r"| hosts | h1 | =1+1\|&lt;b id=", r"\*x\*"]);
    let junit = compare("junit").prints(&[r#"failures="1""#, "<failure message=", "&lt;b id="]);
    assert!(!junit.stdout.contains("<b "));
}

#[test]
fn one_launch_a_side_says_what_it_cannot_know() {
    launches().run("linkgauge compare base/0.json dip/0.json").exits(2).prints(&[
        "With one launch a side",
        "Verdict: inconclusive, and not passed: bw reads slower at 4 KiB, 8 KiB, 16 KiB; add launches",
    ]);
}

#[test]
fn word_status_junit_and_metrics_agree() {
    let dir = launches();
    for (sides, status, last_line, level) in [
        ("base same", 0, "unchanged", 0),
        ("dip/0.json base/0.json", 0, "inconclusive, but no loss was seen", 1),
        ("dip/0.json base/0.json --strict", 3, "inconclusive, but no loss was seen", 1),
        ("base/0.json dip/0.json", 2, "inconclusive, and not passed: ", 1),
        ("base/0.json dip/0.json --strict", 3, "inconclusive, and not passed: ", 1),
        ("base dip", 3, "regression: bw is slower at 4 KiB", 2),
    ] {
        let run =
            |format| dir.run(&format!("linkgauge compare {sides} --format {format}")).exits(status);
        assert!(
            run("text")
                .stdout
                .lines()
                .last()
                .unwrap()
                .starts_with(&format!("Verdict: {last_line}"))
        );
        let json = run("json").json();
        assert!(
            json["status"] == status && last_line.starts_with(json["verdict"].as_str().unwrap())
        );
        assert_eq!(run("junit").stdout.contains(r#"failures="0""#), status == 0, "{sides}");
        run("prometheus").prints(&[
            &format!("linkgauge_verdict{{command=\"compare\"}} {level}\n"),
            &format!("linkgauge_exit_status{{command=\"compare\"}} {status}\n"),
        ]);
    }
}

#[test]
fn launches_that_hang_or_crash_never_pass_and_regress_if_all_do() {
    let (heading, failure) = (
        "# OSU MPI Bandwidth Test v7.4\n# Size  Bandwidth (MB/s)\n",
        json!({"code": "no-progress", "message": "it hung"}),
    );
    let hung = json!({"schema": 1, "incomplete": true, "failure": failure}).to_string();
    for text in [&hung, heading, "", "Segmentation fault\n"] {
        let dir = launches();
        for file in ["all/a.log", "all/b.log", "same/a.log"] {
            dir.write(file, text);
        }
        dir.run("linkgauge compare base all")
            .exits(3)
            .prints(&["Verdict: regression", "all/a.log, all/b.log"]);
        dir.run("linkgauge compare base same").exits(2).prints(&["bw: unchanged", "same/a.log"]);
        dir.run("linkgauge compare same all").exits(2);
        dir.run("linkgauge compare same base").ok();
    }
}

#[test]
fn an_empty_stderr_or_marker_is_no_launch() {
    let dir = launches();
    dir.run("cd same; touch 0.log 1.err stderr.log DONE; linkgauge compare ../base . --strict")
        .ok();
}

#[test]
fn one_launch_far_outside_the_others_fails_with_its_hosts() {
    let dir = launches();
    dir.write("same/4.json", result("h9", |_| 0.06).to_string());
    let last = "Verdict: regression: bw is far slower in same/4.json (on h9) than";
    dir.run("linkgauge compare base same").exits(3).prints(&[last]);
}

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
fn a_log_against_a_record_lists_only_what_both_know() {
    let (dir, mut record) = (Workdir::new(), result("h1", |_| 1.0));
    dir.write("old", log(&record, "", |_| String::new()));
    dir.write("plain", record.to_string());
    record["environment"]["program"] = "linkgauge 1".into();
    record["environment"]["variables"] = json!({"UCX_TLS": "tcp,".repeat(100)});
    record["runs"][0]["settings"] = json!({"window": 64});
    dir.write("new", record.to_string());
    let differing = |base| {
        let found = dir.run(&format!("linkgauge compare {base} new --format json")).json();
        Vec::from_iter(list(&found["differences"]).iter().map(|own| own["what"].clone()))
    };
    assert_eq!(differing("old"), ["program"]);
    assert_eq!(differing("plain"), ["UCX_TLS", "window"]);
    assert!(dir.run("linkgauge compare plain new").stdout.lines().all(|line| line.len() < 200));
}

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
fn a_higher_latency_is_the_loss() {
    let dir = Workdir::new();
    dir.write("old", OSU_LATENCY);
    dir.write("new", OSU_LATENCY.replace("1.75", "3.50"));
    dir.run("linkgauge compare old new").exits(2).prints(&["+100.0%", "slower at 16 B"]);
    dir.run("linkgauge compare new old").ok().prints(&["-50.0%", "no loss was seen"]);
}

#[test]
fn a_job_that_ended_early_is_not_called_unchanged() {
    let dir = launches();
    let mut cut = result("h1", |_| 1.0);
    cut["incomplete"] = true.into();
    cut["runs"][0]["rows"].as_array_mut().unwrap().truncate(20);
    dir.write("cut.json", cut.to_string());
    dir.run("linkgauge compare base cut.json")
        .exits(2)
        .prints(&["left out 1 MiB", "Verdict: inconclusive"]);
    dir.run("linkgauge compare base cut.json --format junit").exits(2).prints(&[r#"failures="2""#]);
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

/// A bandwidth log as OSU prints it.
fn log(record: &Value, columns: &str, more: impl Fn(f64) -> String) -> String {
    let row = |row: &Value| {
        let size = number(&row["size"]);
        format!("{size:<10}{:>18.2}{}\n", number(&row["value"]), more(size))
    };
    let rows: String = list(&record["runs"][0]["rows"]).iter().map(row).collect();
    format!("# OSU MPI Bandwidth Test v7.4\n# Size  Bandwidth (MB/s)  {columns}\n{rows}")
}

#[test]
fn one_short_launch_hides_nothing() {
    let dir = launches();
    let mut short = dir.json("base/0.json");
    short["runs"][0]["rows"].as_array_mut().unwrap().truncate(10);
    dir.write("base/0.json", short.to_string());
    dir.run("linkgauge compare base dip")
        .exits(3)
        .prints(&["bw, 1 KiB to 4 MiB: regression", "4 against 5"]);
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
fn wrong_data_is_a_regression_in_every_format() {
    let (dir, record) = (Workdir::new(), result("h1", |_| 1.0));
    let passing = |below: f64| {
        log(&record, "Validation", |size| if size < below { " Pass" } else { " Fail" }.into())
    };
    dir.write("old", passing(1e9));
    dir.write("new", passing(4e6));
    dir.run("linkgauge compare old new").exits(3).prints(&["data arrived wrong in NEW at 4 MiB"]);
    dir.run("linkgauge compare old new --format junit").exits(3).prints(&[r#"failures="2""#]);
}

#[test]
fn the_rounding_of_a_log_is_no_change() {
    let dir = Workdir::new();
    for launch in 0..5 {
        let fast = OSU_LATENCY.replace("1.50", "0.04").replace("1.75", "0.04");
        dir.write(&format!("old/{launch}"), fast);
        for (side, value) in [("same", 0.044_612_345), ("slower", 0.064_612_345)] {
            let rows = [8, 16]
                .map(|size| json!({"size": size, "value": value + 1e-5 * f64::from(launch)}));
            let record = json!({"schema": 1, "runs": [{"benchmark": "latency", "unit": "us", "rows": rows}]});
            dir.write(&format!("{side}/{launch}"), record.to_string());
        }
    }
    dir.run("linkgauge compare old same").ok().prints(&["Verdict: inconclusive"]);
    dir.run("linkgauge compare old/0 same/0").ok().prints(&["Verdict: inconclusive"]);
    dir.run("linkgauge compare old slower").exits(3);
}

#[test]
fn a_printout_or_a_derived_datatype_is_no_further_launch() {
    let (dir, record) = (Workdir::new(), result("h1", |_| 1.0));
    dir.write("d/1.json", record.to_string());
    dir.write("d/1.log", log(&record, "", |_| String::new()));
    dir.write("d/2.log", log(&result("h1", |_| 0.2), "Transmit Size", |size| format!(" {size}")));
    let parts =
        ["With one launch a side", "counts once", "bw -D is only in NEW", "Verdict: unchanged"];
    dir.run("linkgauge compare d/1.json d").healthy().prints(&parts);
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
fn every_task_of_a_job_step_gets_its_own_verdict() {
    let step = "SLURM_PROCID=1 SLURM_LOCALID=0 SLURM_STEP_NUM_TASKS=2";
    launches().run(&format!("{step} linkgauge compare base dip")).exits(3).prints(&["SLOWER"]);
}

#[test]
fn osus_own_failed_check_is_a_regression_and_opens_the_report() {
    let (dir, record) = (Workdir::new(), result("h1", |_| 1.0));
    let good = log(&record, "Validation", |_| " Pass".into());
    dir.write("old", &good);
    dir.write("row", good.replacen(" Pass", " Fail", 1));
    dir.write(
        "line",
        good + "DATA VALIDATION ERROR: osu_bw exited with status 1 on message size 8388608.\n",
    );
    for (file, size) in [("row", "1 B"), ("line", "8 MiB")] {
        let words = format!("bw: data arrived wrong in NEW at {size}");
        dir.run(&format!("linkgauge compare old {file}")).exits(3).prints(&[&words]);
        dir.run(&format!("linkgauge report {file}")).healthy();
        assert!(dir.read("report.html").contains("<main><section class=\"failures\">"));
    }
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
fn a_tenfold_loss_needs_no_third_launch_on_a_side() {
    let dir = launches();
    for launch in 0..2 {
        dir.write(
            &format!("slow/{launch}"),
            result("h1", |_| 0.1 + 0.001 * f64::from(launch)).to_string(),
        );
    }
    dir.run("linkgauge compare base/0.json slow").exits(3).prints(&["1 against 2"]);
    dir.run("rm base/[234].json; linkgauge compare base slow/0").exits(3).prints(&["2 against 1"]);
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
        ["bw (2 ranks on 1 host): unchanged", "bw (2 ranks on 2 hosts): regression (-50.0%"];
    dir.run("linkgauge compare old new").exits(3).prints(&tables);
    let mixed =
        dir.run("linkgauge compare labelled-old labelled-new").exits(2).prints(&["--group-by"]);
    assert!(!mixed.stdout.contains("add more"), "{mixed}");
    dir.run("linkgauge compare labelled-old labelled-new --group-by peer")
        .exits(3)
        .prints(&["bw (peer=h2): regression"]);
}

#[test]
fn what_new_lacks_is_inconclusive() {
    let (dir, whole) = (Workdir::new(), log(&result("h1", |_| 1.0), "", |_| String::new()));
    dir.write("old", whole.clone() + OSU_LATENCY);
    dir.write("stopped", whole.split("65536").next().unwrap().to_owned() + OSU_LATENCY);
    dir.write("lacking", whole);
    for new in ["stopped", "lacking"] {
        dir.run(&format!("linkgauge compare old {new}"))
            .exits(2)
            .prints(&["Verdict: inconclusive"]);
        dir.run(&format!("linkgauge compare old {new} --format junit"))
            .exits(2)
            .prints(&[r#"failures="1""#]);
    }
}

#[test]
fn two_results_of_verify_get_an_answer() {
    let compare = |base, new| {
        shell(&format!(
            "cd '{ROOT}/tests/fixtures/schema-1'; linkgauge compare {base}.json {new}.json"
        ))
    };
    compare("verify", "verify").healthy().prints(&["Verdict: unchanged"]);
    compare("verify", "verify-failed").exits(3).prints(&["data arrived wrong in NEW"]);
}

#[test]
fn a_launch_of_zeros_is_not_overlooked() {
    let dir = launches();
    dir.run("cp -r base new").ok();
    dir.write("new/0.json", result("h1", |_| 0.0).to_string());
    dir.run("linkgauge compare base new")
        .exits(2)
        .prints(&["has no figure", "Verdict: inconclusive"]);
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
