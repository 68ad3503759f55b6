//! Launches that failed, ended early or moved wrong data.

use super::{launches, log, sides};
use crate::support::*;
use crate::{OSU_LATENCY, result};
use serde_json::json;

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
fn a_log_that_only_says_why_its_job_died_is_a_failed_launch() {
    for (name, words) in [
        ("9.log", "slurmstepd: error: *** JOB 12 ON h1 CANCELLED AT 10:00 DUE TO TIME LIMIT ***"),
        ("9.out", "*** An error occurred in MPI_Init"),
        ("9.log", "osu_bw: error while loading shared libraries: libmpi.so.40"),
        ("erratic.log", ""),
    ] {
        let dir = sides(&[1000; 5], &[1000]);
        dir.write(&format!("new/{name}"), words);
        dir.run("linkgauge compare old new").exits(2).prints(&["a job in NEW failed", name]);
    }
}
