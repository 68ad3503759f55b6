//! `linkgauge check` on one host.

use crate::support::*;

/// For tests that are not about the time which this machine loses.
pub const CHECK: &str = "linkgauge check --ignore busy-cpu,stalls";

#[test]
fn a_healthy_pair_passes_on_one_screen() {
    let parts = ["rank 1  ", "evidence from counters", "a reference, not a bound", "plateau  "];
    let screen = judged!(0, pair("linkgauge check --min-bandwidth 10 --max-latency 1ms"))
        .healthy()
        .passes_as("pass")
        .prints(&parts);
    assert!(screen.stdout.lines().count() <= 24, "{screen}");
}

#[test]
fn a_missed_pass_mark_is_exit_status_3() {
    pair(&format!("{CHECK} --min-bandwidth 9TB/s")).exits(3).prints(&["FAIL: bandwidth is"]);
    let record = pair(&format!("{CHECK} --max-latency 1ns --format json")).exits(3).json();
    assert_eq!(record["check"]["verdict"], "fail");
    assert_eq!(record["check"]["latency_us"], record["runs"][0]["rows"][0]["value"]);
}

#[test]
fn without_a_pass_mark_the_screen_and_the_page_say_so() {
    let dir = Workdir::new();
    dir.pair(&format!("{CHECK} --output a.json"))
        .passes_as("pass, but the speed was not judged; give --min-bandwidth");
    dir.run(&format!("linkgauge report a.json '{ROOT}/tests/fixtures/schema-1/scan.json'"))
        .healthy();
    let page = dir.read("report.html");
    assert!(page.find("h3 is at 25%").unwrap() < page.find("the speed was not judged").unwrap());
}

#[test]
fn a_warning_makes_the_verdict_doubtful() {
    pair("linkgauge check --link-rate 1mbit")
        .exits(2)
        .prints(&["above-ceiling", "Verdict: doubtful"]);
}

/// Each message of the receiving rank costs 2 ms, so that only large ones show what the path can do.
#[test]
fn the_plateau_is_found_beyond_the_first_size() {
    let dir = Workdir::new().interpose("fault");
    let record = dir.pair(&format!("env FAULT=fixed-cost fault {CHECK} --format json")).ok().json();
    let (check, first) = (&record["check"], &record["runs"][1]["rows"][0]);
    assert!(number(&check["plateau"]["size"]) >= f64::from(4 << 20), "{check}");
    assert!(number(&check["bandwidth_mb_s"]) > 2.0 * number(&first["value"]), "{check}");
}

#[test]
fn the_search_keeps_to_the_memory_limit() {
    let dir = Workdir::new().interpose("fault");
    let job = &format!("env FAULT=fixed-cost fault {CHECK} --memory-limit 10M --format json");
    let plateau = &dir.pair(job).ok().json()["check"]["plateau"];
    assert!(number(&plateau["size"]) <= f64::from(4 << 20), "{plateau}");
    assert_eq!(plateau["cut_short"], true);
}

#[test]
fn rates_are_also_given_in_the_users_unit() {
    pair(&format!("{CHECK} --min-bandwidth 80tbit"))
        .exits(3)
        .prints(&["Tbit/s against 80.0 Tbit/s)", " Tbit/s\n"]);
}

#[test]
fn less_than_half_of_the_link_is_no_bare_pass() {
    pair("linkgauge check --link-rate 100tbit --strict")
        .exits(3)
        .finds("below-link-rate", &["of the link rate"])
        .prints(&["Verdict: doubtful"]);
}

#[test]
fn a_released_check_compares_with_a_new_one() {
    let dir = Workdir::new();
    dir.pair(&format!("{CHECK} --output new.json")).ok();
    let old = format!("'{ROOT}/tests/fixtures/schema-1/check.json'");
    let comparison = dir.run(&format!("linkgauge compare {old} new.json --format json")).json();
    assert_eq!(list(&comparison["tables"]).len(), 5, "{comparison}");
}

#[test]
fn the_commands_that_judge_print_their_verdict_as_a_metric() {
    for (command, status, figure) in [
        ("check --max-latency 0.001", 3, "linkgauge_check_latency_seconds{"),
        ("scan --every-rank --max-latency 0.001", 3, "linkgauge_scan_bandwidth_bytes_per_second{"),
    ] {
        let job = format!("linkgauge {command} --ignore busy-cpu,stalls --format prometheus");
        let text = judged!(status, pair(&job)).prints(&[figure]);
        assert!(
            text.stdout
                .lines()
                .any(|line| line.starts_with("linkgauge_verdict{") && line.ends_with("} 2")),
            "{text}"
        );
        assert!(text.stdout.lines().all(|line| line.contains("linkgauge_")), "{text}");
    }
}
