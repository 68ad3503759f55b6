//! The verdict on tables, in every format.

use super::{launches, log, sides};
use crate::support::*;
use crate::{AWKWARD, OSU_LATENCY, result};
use serde_json::json;

#[test]
fn the_verdict_sets_the_exit_status() {
    let dir = launches();
    let same = dir.run("linkgauge compare base same").healthy().prints(&["Verdict: unchanged"]);
    assert_eq!(same.stdout.lines().filter(|line| !line.is_empty()).count(), 2, "{same}");
    dir.run("linkgauge compare dip base").healthy().prints(&["Verdict: improvement"]);
    dir.run("linkgauge compare base dip --threshold 50%").healthy();
    let text = dir.run("linkgauge compare base dip").exits(3).prints(&["-40.0%", "5 against 5"]);
    assert_eq!(text.stdout.matches("SLOWER").count(), 3);
    text.prints(&[
        "Unchanged at 20 of 23 sizes",
        "look first at what differs in the set-up: hosts",
    ]);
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
        "Verdict: inconclusive, and not passed: bw reads 40.0% slower at ",
        "and slower at 2 other sizes; give 5 launches a side",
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
        ("base dip", 3, "regression: bw is 40.0% slower at ", 2),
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
fn one_launch_far_outside_the_others_fails_with_its_hosts() {
    let dir = launches();
    dir.write("same/4.json", result("h9", |_| 0.06).to_string());
    let last = "Verdict: regression: bw is far slower in same/4.json (on h9) than";
    dir.run("linkgauge compare base same").exits(3).prints(&[last]);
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

#[test]
fn a_higher_latency_is_the_loss() {
    let dir = Workdir::new();
    dir.write("old", OSU_LATENCY);
    dir.write("new", OSU_LATENCY.replace("1.75", "3.50"));
    dir.run("linkgauge compare old new").exits(2).prints(&["+100.0%", "slower at 16 B"]);
    dir.run("linkgauge compare new old").ok().prints(&["-50.0%", "no loss was seen"]);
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
fn every_task_of_a_job_step_gets_its_own_verdict() {
    let step = "SLURM_PROCID=1 SLURM_LOCALID=0 SLURM_STEP_NUM_TASKS=2";
    launches().run(&format!("{step} linkgauge compare base dip")).exits(3).prints(&["SLOWER"]);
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
fn one_bad_old_launch_hides_no_halving() {
    for dir in [
        sides(&[1000, 1000, 1000, 1000, 60], &[1000, 1000, 500, 500, 500]),
        sides(&[1000, 60], &[500, 500]),
    ] {
        dir.run("linkgauge compare old new").exits(2);
    }
}
