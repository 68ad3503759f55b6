//! `linkgauge history`.

use crate::support::*;
use crate::{OSU_LATENCY, result};
use serde_json::json;

fn noise(day: u32, other: u32) -> f64 {
    1.0 + 0.004 * f64::from((day * 7 + other * 3) % 5)
}

/// March 2025 in tree/. On the 16th the library becomes `library`, and 64 KiB and more lose a fifth.
pub fn nights(library: &str) -> Workdir {
    let dir = Workdir::new();
    for day in 1..=30 {
        let mut record = result("h1", |size| {
            noise(day, size.ilog2()) * if day >= 16 && size >= 65536 { 0.8 } else { 1.0 }
        });
        record["environment"]["started"] = format!("2025-03-{day:02}T02:00:00Z").into();
        record["environment"]["mpi_library"] = if day >= 16 { library } else { "MPI 1" }.into();
        dir.write(&format!("tree/job{day}/bw.json"), record.to_string());
    }
    dir
}

#[test]
fn a_loss_is_dated_and_explained_and_fails_until_it_is_accepted() {
    let dir = nights("MPI 2");
    let parts = [
        "30 results from 2025-03-01 to 2025-03-30, dated by the record",
        "MPI library went from MPI 1 to MPI 2",
        "--since 2025-03-16",
        "(64 KiB to 4 MiB); look first at what changed with it: MPI library\n",
    ];
    dir.run("linkgauge history tree").exits(3).prints(&parts);
    let changes = dir.run("linkgauge history tree --format json").exits(3).json()["changes"].take();
    let [change] = list(&changes) else { panic!("{changes}") };
    assert_eq!(
        [&change["benchmark"], &change["first"], &change["hit"]],
        ["bw", "2025-03-16", "64 KiB to 4 MiB"]
    );
    assert!((number(&change["percent"]) + 20.0).abs() < 0.5, "{change}");
    dir.run("linkgauge history tree --since 2025-03-16 --strict")
        .healthy()
        .prints(&["Verdict: pass"]);
    dir.run("linkgauge history tree --threshold 30%").healthy();
}

#[test]
fn logs_are_dated_by_their_name_or_else_their_time() {
    let dir = Workdir::new();
    for day in 1..=12 {
        let log = OSU_LATENCY
            .replace("1.75", &format!("{:.2}", noise(day, 0) * if day > 6 { 3.0 } else { 2.0 }));
        dir.write(&format!("named/2025/03/{day:02}/latency.log"), &log);
        dir.write(&format!("timed/{day}.log"), &log);
        dir.run(&format!("touch -d 2025-03-{day:02}T12:00Z timed/{day}.log")).ok();
    }
    for (tree, way) in
        [("named", "dated by the file's name"), ("timed", "dated by the file's time")]
    {
        dir.run(&format!("linkgauge history {tree}")).exits(3).prints(&[
            way,
            "\n2025-03-07  latency",
            "16 B",
        ]);
    }
}

#[test]
fn a_host_of_the_scans_is_followed_by_itself() {
    let dir = Workdir::new();
    for day in 1..=12 {
        let latency = |to| if to == 4 && day > 8 { 20.0 } else { 2.0 };
        let link = |from: u32, to: u32| {
            json!([
                to,
                noise(day, from + to) * if from == 2 && day > 6 { 50.0 } else { 100.0 },
                latency(to)
            ])
        };
        let links =
            Vec::from_iter((0..5).map(|from| {
                Vec::from_iter((0..5).filter(|&to| to != from).map(|to| link(from, to)))
            }));
        let scan = json!({"hosts": ["h1", "h2", "h3", "h4", "h5"], "size": 1 << 20, "links": links, "bisection_share": if day > 9 { 0.4 } else { 0.9 }});
        dir.write(
            &format!("scan-202503{day:02}.json"),
            json!({"schema": 1, "scan": scan}).to_string(),
        );
    }
    let changes = dir.run("linkgauge history . --format json").exits(3).json()["changes"].take();
    let found = list(&changes)
        .iter()
        .map(|own| json!([own["benchmark"], own["host"], own["first"], own["hit"]]));
    let expected = json!([
        ["scan", "h3", "2025-03-07", "sending"],
        ["scan latency", "h5", "2025-03-09", "receiving"],
        ["scan bisection", null, "2025-03-10", "all hosts at once"],
    ]);
    assert_eq!(found.collect::<serde_json::Value>(), expected);
    dir.run(&format!("mkdir dead; for day in 1 2 3 4 5; do grep -v started '{ROOT}/tests/fixtures/schema-1/scan-dead.json' >dead/2025-03-0$day.json; done")).ok();
    dir.run("linkgauge history dead").exits(3).prints(&["the latest scan has failed"]);
}

#[test]
fn a_bisection_that_begins_to_follow_the_switches_is_no_loss() {
    let dir = Workdir::new();
    for day in 1..=28 {
        let links = [[(1, 100, 1)], [(0, 100, 1)]];
        let (share, source) = if day > 6 { (0.25, Some("slurm")) } else { (0.5, None) };
        let scan = json!({"hosts": ["h1", "h2"], "size": 1 << 20, "links": links,
            "bisection": {"along_topology": day > 6},
            "bisection_share": share, "topology_source": source});
        dir.write(&format!("202503{day:02}.json"), json!({"schema": 1, "scan": scan}).to_string());
    }
    let history = dir.run("linkgauge history . --format json").ok().json();
    let names = Vec::from_iter(list(&history["series"]).iter().map(|own| own["benchmark"].clone()));
    assert!(names.contains(&json!("scan bisection without switches")), "{history}");
    assert_eq!((&history["changes"], &history["verdict"]), (&json!([]), &json!("pass")));
}

#[test]
fn too_little_or_a_bad_last_night_is_doubtful() {
    let dir = nights("MPI 2");
    dir.run("linkgauge history tree --since 2025-03-28")
        .healthy()
        .prints(&["5 dates", "Verdict: doubtful, but no loss was seen"]);
    dir.run("rm -r tree/job{17..30}").ok();
    dir.run("linkgauge history tree")
        .exits(2)
        .prints(&["on 2025-03-16 alone", "Verdict: doubtful, and not passed: bw is "]);
    dir.run("linkgauge history tree --since 2025-03-15").exits(2).prints(&["too few to prove"]);
    dir.run("linkgauge history tree --strict").exits(3);
}

#[test]
fn what_cannot_be_followed_is_refused() {
    let dir = nights("MPI 2");
    for (flags, cause) in [
        ("tree --since 2026-01-01", "name an earlier date"),
        ("tree --since 16.3.2025", "not a date"),
        ("tree --group-by rack", "no result has the label 'rack'"),
        (
            &format!("'{ROOT}/tests/fixtures/schema-1/verify.json'"),
            "no table or scan with a figure",
        ),
        ("tree --output tree/job1/bw.json", "not the name of a page"),
    ] {
        dir.run(&format!("linkgauge history {flags}")).refused(&[cause]);
    }
}

/// Thirty nightly logs of one series for each name. `log` takes that name and the day.
fn logs(names: &[&str], log: impl Fn(&str, u32) -> String) -> Workdir {
    let dir = Workdir::new();
    for (name, day) in itertools::iproduct!(names, 1..=30) {
        dir.write(&format!("tree/2025-03-{day:02}/{name}.log"), log(name, day));
    }
    dir
}

fn table(day: u32, sizes: u32, factor: f64) -> String {
    let row = |index: u32| format!("{}    {:.2}\n", 1 << index, 1e3 * factor * noise(day, index));
    format!(
        "# OSU MPI Bandwidth Test v7.4\n# Size  Bandwidth (MB/s)\n{}",
        String::from_iter((0..sizes).map(row))
    )
}

#[test]
fn figures_that_vanish_or_flap_are_no_pass() {
    type Late = fn(u32) -> String;
    let cases: [(Late, &str); 4] = [
        (|day| table(day, 4, 1.0), "16 B to 128 B since 2025-03-21"),
        (|day| table(day, 8, 0.0), "all sizes since 2025-03-21"),
        (|_| "nothing to run tonight\n".into(), "the files of 2025-03-30 hold no result"),
        (|day| table(day, 8, if day % 2 == 1 { 0.5 } else { 1.0 }), "dates were bad"),
    ];
    for (late, doubt) in cases {
        let dir = logs(&["bw"], |_, day| if day > 20 { late(day) } else { table(day, 8, 1.0) });
        dir.run("linkgauge history tree").exits(2).prints(&[doubt, "Verdict: doubtful"]);
    }
}

#[test]
fn launches_that_hang_or_crash_fail_from_the_second_date_on() {
    for failed in [table(1, 0, 1.0), table(1, 8, 1.0) + "Segmentation fault\n", String::new()] {
        for (last_sound, status, words) in
            [(20, 3, "FAIL: every launch of bw after 2025-03-20"), (29, 2, "failed or ended early")]
        {
            let dir =
                logs(
                    &["bw"],
                    |_, day| if day > last_sound { failed.clone() } else { table(day, 8, 1.0) },
                );
            dir.run("linkgauge history tree").exits(status).prints(&[words, "2025-03-30/bw.log"]);
        }
    }
}

#[test]
fn noise_alone_keeps_status_0_and_a_loss_in_it_does_not() {
    for (late, status) in [(1.0, 0), (0.77, 2)] {
        let level = |day: u32| {
            [1.0, 1.25, 0.85, 1.15, 0.8][day as usize % 5] * if day > 15 { late } else { 1.0 }
        };
        let dir = logs(&["bw"], |_, day| table(day, 8, level(day)));
        dir.run("linkgauge history tree")
            .exits(status)
            .prints(&["too unsteady", "Verdict: doubtful"]);
    }
}

#[test]
fn the_last_line_names_the_worst_loss() {
    let late = |name: &str| if name == "a" { 0.8 } else { 0.5 };
    let dir = logs(&["a", "b"], |name, day| table(day, 8, if day > 20 { late(name) } else { 1.0 }));
    dir.run("linkgauge history tree --group-by path")
        .exits(3)
        .prints(&["Verdict: FAIL: bw (path=*/b.log) is 50", "plus 1 other reason; "]);
}

#[test]
fn a_conversion_beside_its_logs_is_no_further_date() {
    let dir = logs(&["bw"], |_, day| table(day, 8, 1.0));
    dir.run("linkgauge convert tree/*/bw.log >tree/all.json; linkgauge history tree --strict")
        .healthy()
        .prints(&["30 results from 2025-03-01 to 2025-03-30"]);
}

#[test]
fn one_fabric_of_three_cannot_hide_behind_the_median() {
    let dir = logs(&["ib", "opa", "roce"], |name, day| {
        table(day, 8, if name == "roce" && day > 20 { 0.3 } else { 1.0 })
    });
    dir.run("linkgauge history tree").exits(2).prints(&["--group-by", "Verdict: doubtful"]);
    dir.run("linkgauge history tree --group-by path")
        .exits(3)
        .prints(&["2025-03-21  bw (path=*/roce.log)"]);
}

#[test]
fn links_are_followed_once_and_an_old_damaged_file_stops_nothing() {
    let dir = logs(&["bw"], |_, day| table(day, 8, 1.0));
    dir.write("tree/2025-03-02/cut.json", r#"{"schema": 1, "runs": ["#);
    let script =
        "mv tree/2025-03-30 last; ln -s ../last tree/2025-03-30; ln -s 2025-03-29 tree/latest
        ln -s . tree/loop; ln -s nowhere tree/gone; linkgauge history tree --strict";
    dir.run(script).ok().prints(&["30 results from 2025-03-01 to 2025-03-30"]);
}
