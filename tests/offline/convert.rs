//! `linkgauge convert`.

use crate::support::*;
use crate::{AWKWARD, OSU_LATENCY, result};
use std::collections::HashMap;

#[test]
fn byte_order_marks_and_stray_bytes_change_nothing() {
    let dir = Workdir::new();
    let utf16: Vec<u8> =
        format!("\u{feff}{OSU_LATENCY}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let marked = format!("\u{feff}{OSU_LATENCY}").into_bytes();
    for bytes in [utf16, marked, [b"caf\xe9\0\n", OSU_LATENCY.as_bytes()].concat()] {
        dir.write("log", bytes);
        let csv = dir.run("linkgauge convert log --format csv").healthy();
        csv.prints(&["\nlatency,8,1.5,us,", "\nlatency,16,1.75,us,"]);
    }
}

#[test]
fn several_files_keep_their_own_set_ups() {
    let dir = Workdir::new();
    dir.write("a.json", result("h1", |_| 1.0).to_string());
    dir.write("b.log", OSU_LATENCY);
    let joined = dir.run("linkgauge convert a.json b.log").healthy().json();
    assert_eq!(joined["runs"][0]["environment"]["ranks"][0]["host"], "h1");
    assert_eq!(joined["runs"][1]["source"], "b.log:1");
}

#[test]
fn a_damaged_row_is_reported_on_stderr() {
    let dir = Workdir::new();
    dir.write("cut.log", &OSU_LATENCY[..OSU_LATENCY.len() - 2]);
    let outcome = dir.run("linkgauge convert cut.log").ok();
    assert!(outcome.stderr.starts_with("# warning[damaged-log]: cut.log:4: "), "{outcome}");
    assert_eq!(outcome.json()["incomplete"], true);
}

#[test]
fn a_host_name_is_no_formula() {
    let dir = Workdir::new();
    dir.write("a.json", result(AWKWARD, |_| 1.0).to_string());
    dir.run("linkgauge convert a.json --format csv").healthy().prints(&[",\"'=1+1|<b id=\"\"made"]);
}

#[test]
fn what_is_no_result_is_refused() {
    let dir = Workdir::new();
    dir.write("notes", "nothing here\n");
    dir.write("future", r#"{"schema": 99}"#);
    dir.run("truncate -s 100G huge && mkdir empty").ok();
    for (file, cause) in [
        ("notes", "holds no point-to-point"),
        ("empty", "holds no point-to-point"),
        ("future", "use a newer linkgauge"),
        ("huge", "larger than the limit of 512.0 MiB"),
        ("absent", "cannot read absent"),
    ] {
        dir.run(&format!("linkgauge convert {file}")).refused(&[cause]);
    }
}

#[test]
fn a_report_does_not_replace_a_result() {
    let dir = Workdir::new();
    dir.write("a.log", OSU_LATENCY);
    dir.run("linkgauge report a.log --output a.log").refused(&["not the name of a page"]);
    assert_eq!(dir.read("a.log"), OSU_LATENCY);
}

#[test]
fn gzip_and_standard_input_read_like_the_plain_file() {
    let dir = Workdir::new();
    dir.write("log", OSU_LATENCY);
    dir.run("gzip -k log && head -c 40 log.gz >cut.gz").ok();
    let rows = |source: &str| {
        dir.run(&format!("linkgauge convert {source}")).healthy().json()["runs"][0]["rows"].take()
    };
    assert_eq!(["log.gz", "- <log", "- <log.gz"].map(rows), ["log"; 3].map(rows));
    dir.run("linkgauge convert cut.gz").refused(&["cannot unpack cut.gz"]);
}

#[test]
fn whatever_else_a_directory_holds_is_skipped() {
    let dir = Workdir::new();
    dir.write("d/log", OSU_LATENCY);
    dir.write("d/other.json", r#"{"schema": 2, "tool": "another"}"#);
    dir.run("cd d && mkfifo fifo && ln -s nowhere link && truncate -s 600M core").ok();
    let outcome = dir.run("linkgauge convert d").ok();
    assert_eq!(
        (list(&outcome.json()["runs"]).len(), outcome.stderr.matches("it was skipped").count()),
        (1, 4),
        "{outcome}"
    );
}

#[test]
fn a_failed_or_damaged_file_is_listed_beside_the_others() {
    let dir = Workdir::new();
    dir.write("d/1.log", OSU_LATENCY);
    dir.write("d/2.log", OSU_LATENCY.split("8   ").next().unwrap());
    dir.write("d/3.json", r#"{"schema": 1, "runs": ["#);
    for (command, status) in [("convert d", 0), ("report d", 0), ("compare d/1.log d", 2)] {
        let outcome = dir.run(&format!("linkgauge {command}")).exits(status);
        assert!(
            ["d/2.log:1: ", "d/3.json:1: "].iter().all(|own| outcome.stderr.contains(own)),
            "{outcome}"
        );
    }
    let joined = dir.run("linkgauge convert d/*.log").ok().json();
    assert_eq!(
        (list(&joined["runs"]).len(), &joined["failure"]["code"]),
        (1, &"unfinished".into())
    );
}

#[test]
fn collectives_in_many_logs_get_one_note() {
    let dir = Workdir::new();
    for number in 0..30 {
        dir.write(
            &format!("d/{number}.log"),
            format!("{OSU_LATENCY}# OSU MPI Allreduce Latency Test v5.8\n"),
        );
    }
    let outcome = dir.run("linkgauge convert d").ok();
    assert!(
        outcome.messages().len() == 1 && outcome.stderr.contains("29 other files"),
        "{outcome}"
    );
    assert_eq!(list(&outcome.json()["findings"]).len(), 1);
}

#[test]
fn an_archive_is_called_by_its_name() {
    let dir = Workdir::new();
    for (start, form) in [
        (&b"\xfd7zXZ\0"[..], "xz"),
        (b"PK\x03\x04", "zip"),
        (b"BZh9", "bzip2"),
        (b"\x28\xb5\x2f\xfd", "zstd"),
    ] {
        dir.write("d/log", start);
        for path in ["d/log", "d"] {
            dir.run(&format!("linkgauge convert {path}"))
                .refused(&[&format!("packed with {form}")]);
        }
    }
}

#[test]
fn a_control_character_stays_text_in_csv() {
    let dir = Workdir::new();
    dir.write("a.json", result("h\u{1b}[2J\u{9b}", |_| 1.0).to_string());
    let csv =
        dir.run("linkgauge convert a.json --format csv").healthy().prints(&[r"h\u{1b}[2J\u{9b}"]);
    assert!(!csv.stdout.contains(['\u{1b}', '\u{9b}']));
}

#[test]
fn every_csv_has_the_time_the_source_and_the_labels() {
    let dir = Workdir::new();
    for kind in ["bibw", "scan", "verify"] {
        dir.run(&format!("cp '{ROOT}/tests/fixtures/schema-1/{kind}.json' a.json")).ok();
        let mut record = dir.json("a.json");
        record["environment"]["labels"] = serde_json::json!({"rack": "7", "row": "b"});
        dir.write("a.json", record.to_string());
        let text = dir.run("linkgauge convert a.json --format csv").healthy().stdout;
        let lines: Vec<HashMap<String, String>> =
            csv::Reader::from_reader(text.as_bytes()).deserialize().map(Result::unwrap).collect();
        let wanted = [
            record["environment"]["started"].as_str().unwrap(),
            "record",
            "a.json",
            "rack=7, row=b",
        ];
        assert!(
            !lines.is_empty()
                && lines
                    .iter()
                    .all(|line| ["time", "dated_by", "source", "labels"].map(|key| &*line[key])
                        == wanted),
            "{text}"
        );
    }
    dir.write("2025-03-09.log", OSU_LATENCY);
    dir.run("linkgauge convert 2025-03-09.log --format csv")
        .healthy()
        .prints(&[",file-name,2025-03-09T00:00:00Z\n"]);
    dir.infiniband_port("copy", "mlx5_0", &[]);
    dir.run("linkgauge node --sysroot copy --output n.json >screen; linkgauge convert n.json --format csv").refused(&["no CSV form"]);
}

#[test]
fn the_logs_of_two_fabrics_keep_their_own_gauges() {
    let dir = Workdir::new();
    dir.write("d/ib.log", OSU_LATENCY);
    dir.write("d/roce.log", OSU_LATENCY.replace("1.50", "4.50"));
    dir.run("linkgauge convert d --format prometheus")
        .healthy()
        .prints(&[r#"label_path="d/ib.log""#, r#"label_path="d/roce.log""#]);
}

/// A saved result, the title of its document, and the start of its verdict.
const SAVED_VERDICTS: [(&str, &str, &str); 5] = [
    ("check", "Health check of h1 and h2", "FAIL: bandwidth is 32.8 MB/s, below the pass mark"),
    ("check-doubtful", "Health check of h1 and h2", "doubtful: bw reads 39632% more than a link"),
    ("scan", "Scan", "FAIL: h3 is at 25%; exclude h3"),
    ("scan-dead", "Scan", "FAIL: h"),
    ("scan-slow-link", "Scan", "FAIL: the pair "),
];

fn saved_as(file: &str, format: &str) -> Outcome {
    let path = format!("{ROOT}/tests/fixtures/schema-1/{file}.json");
    shell(&format!("linkgauge convert '{path}' --format {format}")).healthy()
}

#[test]
fn the_text_of_a_saved_check_or_scan_ends_in_its_verdict() {
    for (file, _, verdict) in SAVED_VERDICTS {
        let text = saved_as(file, "text");
        let last = text.stdout.lines().last().unwrap();
        assert!(last.starts_with(&format!("Verdict: {verdict}")), "{text}");
    }
}

#[test]
fn a_saved_check_or_scan_that_did_not_pass_is_a_failure_in_junit() {
    for (file, title, verdict) in SAVED_VERDICTS {
        saved_as(file, "junit").prints(&[
            r#"tests="1" failures="1" errors="0" skipped="0""#,
            &format!(r#"name="{title}"><failure message="{verdict}"#),
        ]);
    }
}

#[test]
fn a_saved_check_that_passed_passes_in_text_and_junit() {
    saved_as("check-gpu", "text").prints(&["\nVerdict: pass, but the speed was not judged"]);
    saved_as("check-gpu", "junit").prints(&[r#"tests="1" failures="0" errors="0" skipped="0""#]);
}

#[test]
fn wrong_data_fails_in_junit_and_ends_the_text() {
    let dir = Workdir::new();
    dir.write("wrong.log", "# OSU MPI Bandwidth Test v7.4\n# Size  Bandwidth (MB/s)  Validation\n1  2.00  Pass\n2  4.00  Fail\n");
    let saved = format!("'{ROOT}/tests/fixtures/schema-1'");
    for file in ["wrong.log".into(), format!("{saved}/verify-failed.json")] {
        dir.run(&format!("linkgauge convert {file} --format junit")).prints(&["failures=\"1\""]);
        dir.run(&format!("linkgauge convert {file} {saved}/verify.json --format text | tail -1"))
            .prints(&["FAIL"]);
    }
}

#[test]
fn a_joined_record_fails_where_any_of_its_jobs_did() {
    let dir = Workdir::new();
    dir.write("wrong.log", "# OSU MPI Bandwidth Test v7.4\n# Size  Bandwidth (MB/s)  Validation\n1  2.00  Pass\n2  4.00  Fail\n");
    let saved = format!("'{ROOT}/tests/fixtures/schema-1'");
    for (other, last) in
        [("wrong.log".into(), "FAIL: data"), (format!("{saved}/scan.json"), "FAIL: h3")]
    {
        dir.run(&format!("linkgauge convert {saved}/check-gpu.json {other} > j.json")).healthy();
        assert_eq!(dir.json("j.json")["verdict"], "fail");
        dir.run("linkgauge convert j.json --format text | tail -3").prints(&[last]);
        assert!(
            !dir.run("linkgauge convert j.json --format junit").stdout.contains("failures=\"0")
        );
    }
}

#[test]
fn the_gravest_verdict_is_the_last_line_in_any_order_of_the_files() {
    for files in ["check check-doubtful bibw", "bibw check-doubtful check"] {
        let script = format!(
            "cd '{ROOT}/tests/fixtures/schema-1'; linkgauge convert $(printf '%s.json ' {files}) --format text | tail -1"
        );
        shell(&script).prints(&["Verdict: FAIL: bandwidth"]);
    }
}

#[test]
fn a_saved_failure_keeps_its_cause_and_its_verdict() {
    saved_as("verify-failed", "text").prints(&["The job failed: ", "replay it with"]);
    let dir = Workdir::new();
    dir.write("r.json", r#"{"schema": 1, "runs": [], "incomplete": true, "verdict": "doubtful"}"#);
    dir.run("linkgauge convert r.json --format text")
        .prints(&["Verdict: doubtful: the job did not"]);
}
