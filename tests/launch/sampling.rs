//! Intervals, percentiles, time limits and progress.

use crate::support::*;
use serde_json::Value;

fn first_row(command: &str) -> Value {
    pair(&format!("{command} --format json")).ok().json()["runs"][0]["rows"][0].clone()
}

#[test]
fn a_row_has_its_spread_and_an_interval_around_its_value() {
    for (command, samples, batched) in [("latency -m 8:8", 100, true), ("bw -m 64K:64K", 20, false)]
    {
        let row = first_row(command);
        assert_eq!((&row["samples"], row["batch_means"] == true), (&samples.into(), batched));
        for keys in [["ci_low", "value", "ci_high"], ["min", "median", "max"]] {
            assert!(keys.map(|key| number(&row[key])).is_sorted(), "{row}");
        }
        assert!(row.get("percentiles").is_none());
    }
    assert!(first_row("bw -m 8:8 -i 5").get("ci_low").is_none());
}

#[test]
fn tails_come_from_single_iterations_and_each_format_labels_its_own() {
    let row = first_row("bw -m 8:8 -i 70000 -W 1 -z50,99");
    assert_eq!((&row["samples"], row.get("batch_means")), (&70000.into(), None));
    let tail = &row["percentiles"][1];
    assert!([&tail["slow_end"], &row["median"], &tail["osu"]].map(number).is_sorted(), "{row}");
    let osu =
        "# Size      Bandwidth (MB/s) P50 Tail BW(MB/s) P90 Tail BW(MB/s) P99 Tail BW(MB/s)\n";
    pair("bw -m 1 -z --format osu7").healthy().prints(&[osu]);
    pair("bw -m 1 --tail-lat=99.9").healthy().prints(&["P99.9 Slow (MB/s)"]);
}

#[test]
fn sampling_stops_at_the_precision_or_marks_the_row() {
    let loose = first_row("bw -m 8:8 --precision 50% --time-per-size 60");
    assert_eq!(loose["precision_met"], true);
    assert!(number(&loose["ci_high"]) <= 1.5 * number(&loose["value"]), "{loose}");

    let tight = pair("latency -m 8:8 --precision 0.0001% --time-per-size 200ms --format json").ok();
    assert_eq!(tight.json()["runs"][0]["rows"][0]["precision_met"], false);
    assert_eq!(tight.stderr.matches("# warning[imprecise]").count(), 1, "{tight}");
}

#[test]
fn a_time_limit_cuts_a_huge_count_short() {
    let row = first_row("latency -m 8:8 -i 1000000000000 --time-per-size 0.1");
    assert!((1.0..1e9).contains(&number(&row["iterations"])), "{row}");
}

#[test]
fn wide_shows_the_placement_and_reads_back() {
    let dir = Workdir::new();
    let table = dir.pair("bw -m 1K,1M -W 8 --format wide --plot --label rack=7 --output r.json");
    let table =
        table.healthy().prints(&["# Rank 1: ", "rack=7", "95%-low", "Gb/s", "this launch", " *\n"]);
    dir.write("wide.log", &table.stdout);
    let back = dir.run("linkgauge convert wide.log").healthy().json();
    let [saved, back] = [dir.json("r.json"), back].map(|record| record["runs"][0].clone());
    assert_eq!(back["settings"]["window"], 8);
    assert!(
        (number(&back["rows"][1]["ci_low"]) - number(&saved["rows"][1]["ci_low"])).abs() < 0.006
    );
}

#[test]
fn a_plot_stays_off_the_stdout_of_an_osu_table() {
    let outcome = pair("bw -m 1K --plot").ok();
    assert_eq!(outcome.stdout.lines().count(), 13);
    assert_eq!(outcome.stderr.matches('*').count(), 11, "{outcome}");
}

#[test]
fn progress_shows_on_a_terminal_and_not_in_a_log() {
    let job = "mpirun -np 2 bw -m 1:8 --precision 0.0001% --time-per-size 0.25";
    let dir = Workdir::new();
    dir.run(&format!("script -qec '{job} >table' /dev/null")).ok().prints(&["[4/4] 8 B"]);
    dir.run(&format!("script -qec '{job} >log 2>&1' /dev/null")).ok();
    assert!(!dir.read("log").contains("[4/4]") && !dir.read("table").contains("[4/4]"));
}

#[test]
fn a_verdict_has_colour_on_a_terminal_and_never_in_a_log() {
    let dir = Workdir::new();
    let has_colour = |job: &str| {
        let outcome = dir
            .run(&format!("TERM=xterm script -qec \"{job}\" /dev/null; cat log"))
            .prints(&["Verdict: "]);
        outcome.stdout.contains("Verdict: \x1b[")
    };
    dir.write("log", "");
    let verify = "linkgauge verify --cases 3 --transfers send";
    assert!(has_colour(&format!("mpirun -np 2 {verify}")) && has_colour("linkgauge node"));
    assert!(!has_colour("NO_COLOR=1 linkgauge node") && !has_colour("linkgauge node | cat"));
    assert!(!has_colour(&format!("mpirun -np 2 sh -c '{verify} | cat'")));
    assert!(!has_colour(&format!("mpirun -np 2 {verify} >log")));
    let to_files = if is_open_mpi() { "--output-filename logs" } else { "-outfile-pattern log" };
    assert!(!has_colour(&format!("mpirun {to_files} -np 2 {verify}")));
}

#[test]
fn the_record_has_mpi_settings_and_no_secrets() {
    let outcome =
        pair("env MV2_SETTING=fast MV2_TOKEN=hunter2 OTHER=hunter2 bw -m 1 --format json");
    assert_eq!(outcome.json()["environment"]["variables"]["MV2_SETTING"], "fast");
    assert!(!outcome.stdout.contains("hunter2"), "{outcome}");
}
