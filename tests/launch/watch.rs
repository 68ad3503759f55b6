//! `linkgauge watch` on one host.

use crate::support::*;

const WATCH: &str = "linkgauge watch --every-rank --duty 20%";

#[test]
fn a_short_watch_leaves_its_lines_its_record_its_series_and_its_gauges() {
    let dir = Workdir::new();
    let job = format!("{WATCH} --duration 3s --output w.json --metrics w.prom --label 'a==1,2'");
    // Ranks that share a host's caches have drops of their own.
    let outcome = dir.run(&format!("mpirun -np 3 {job}"));
    let status = ["pass", "", "doubtful", "fail"]
        .iter()
        .position(|own| dir.json("w.json")["verdict"] == *own);
    let outcome = outcome.exits(status.unwrap() as i32);
    let outcome =
        outcome.prints(&["Watching 3 hosts for 3 s", "Watched 3 hosts for 3 s", "Verdict: "]);
    assert_eq!(
        outcome.stdout.lines().filter(|line| line.get(2..3) == Some(":")).count(),
        3,
        "{outcome}"
    );
    let record = dir.json("w.json");
    assert_eq!(
        (list(&record["watch"]["series"]).len(), &record["incomplete"]),
        (15, &serde_json::Value::Null)
    );
    let series = dir.read("w.series.csv");
    assert_eq!(
        series.lines().filter(|line| line.ends_with(",watch,\"a==1,2\"")).count(),
        45,
        "{series}"
    );
    assert!(dir.read("w.prom").contains("linkgauge_watch_bandwidth_bytes_per_second{"));
    dir.run("linkgauge report . && linkgauge convert w.json --format csv")
        .healthy()
        .prints(&["start_s,seconds"]);
    assert!(dir.read("report.html").contains("Bandwidth over time"));
}

#[test]
fn an_interrupt_ends_with_the_summary() {
    let dir = Workdir::new();
    let script = format!(
        "set -m; OMPI_MCA_odls_base_sigkill_timeout=1 mpirun -np 2 {WATCH} --duration 1h --format prometheus --output w.prom --series s.csv >out &
        until [ $(cat s.csv 2>/dev/null | wc -l) -gt 20 ]; do sleep 0.1; done; cp w.prom early; kill -INT $!; wait; cat out"
    );
    dir.run(&script).prints(&["code=\"cut-short\"", "linkgauge_verdict"]);
    assert!(dir.read("early").contains("linkgauge_watch_updated_timestamp_seconds"));
}

#[test]
fn a_kill_loses_less_than_a_second_of_the_series() {
    let dir = Workdir::new();
    dir.script("noting-pid", "echo $$ >>pids; exec \"$@\"");
    let script = format!(
        "mpirun -np 2 noting-pid {WATCH} --output w.json >/dev/null 2>&1 &
        until [ $(cat w.series.csv 2>/dev/null | wc -l) -gt 20 ]; do sleep 0.1; done; kill -KILL $(cat pids); wait"
    );
    dir.run(&script);
    let (record, series) = (dir.json("w.json"), dir.read("w.series.csv"));
    let last: f64 = series.lines().last().unwrap().split(',').next().unwrap().parse().unwrap();
    assert!(last - number(&record["watch"]["seconds"]) < 1.0 && series.ends_with('\n'), "{record}");
    assert_eq!(record["failure"]["code"], "unfinished");
}

#[test]
fn a_terminal_gets_one_line_that_is_drawn_again() {
    let outcome = shell(&format!("script -qec 'mpirun -np 2 {WATCH} --duration 2s' /dev/null"))
        .prints(&["MB/s, ", "\x1b[K"]);
    assert!(!outcome.stdout.contains("mean MB/s"), "{outcome}");
}

#[test]
fn data_that_arrives_wrong_ends_it() {
    let script = format!("mpirun -np 2 env FAULT=lose fault {WATCH} -m 1K --duration 2s");
    Workdir::new().interpose("fault").run(&script).fails(&["from rank 0 arrived wrong on rank 1"]);
}

#[test]
fn what_cannot_be_watched_is_refused() {
    for (flags, cause) in [
        ("", "--every-rank"),
        ("--every-rank --round 10ms", "raise --round or --duty"),
        ("--every-rank --series no/such/file", "cannot write"),
    ] {
        pair(&format!("linkgauge watch {flags}")).refused(&[cause]);
    }
}
