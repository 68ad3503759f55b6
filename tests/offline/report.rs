//! What a report holds. browser.rs looks at it.

use crate::support::*;
use crate::{OSU_LATENCY, result};
use serde_json::json;

fn page(dir: &Workdir, paths: &str) -> String {
    dir.run(&format!("linkgauge report {paths}")).healthy();
    dir.read("report.html")
}

#[test]
fn many_runs_are_a_band_with_the_newest_beside_it() {
    let dir = Workdir::new();
    for night in 0..100 {
        let mut record = result("h1", |_| if night == 0 { 0.5 } else { 1.0 });
        record["environment"]["started"] = format!("{}-01-01T00:00:00Z", 2099 - night).into();
        dir.write(&format!("runs/{night}.json"), record.to_string());
    }
    let page = page(&dir, "runs");
    for part in
        ["median and range of 100 runs", ">0.json, the newest", "5995 – 11990", ">99.json</td>"]
    {
        assert!(page.contains(part), "no {part}");
    }
}

#[test]
fn logs_are_pooled_only_with_their_repeats_and_a_files_time_is_not_theirs() {
    let dir = Workdir::new();
    for (index, name) in (1..=16).map(|own| format!("ib-{own}")).chain(["roce".into()]).enumerate()
    {
        dir.write(
            &format!("logs/{name}.log"),
            OSU_LATENCY.replace("1.75", &format!("2.{index:02}")),
        );
    }
    let page = page(&dir, "logs");
    for part in ["range of 16 runs in ib-1.log and 15 more", "17 runs of 2 set-ups", ">unknown<"] {
        assert!(page.contains(part), "no {part}");
    }
    assert!(!page.contains("the newest"));
}

#[test]
fn each_directory_keeps_its_colour_and_commands_that_are_cut_are_counted() {
    let dir = Workdir::new();
    for launch in 0..10 {
        let mut record = result("h1", |_| 1.0 + 0.001 * f64::from(launch));
        record["environment"]["command"] = json!(["bw", "--seed", launch.to_string()]);
        dir.write(&format!("old/{launch}.json"), record.to_string());
    }
    dir.write("new/a.log", OSU_LATENCY);
    let page = page(&dir, "old new");
    assert!(page.contains("<dt>commands</dt><dd>2 more</dd>"));
    let (bw, latency) = page.split_once("<h2>latency").unwrap();
    assert!(
        !bw.contains("series c1")
            && !latency.contains("series c0")
            && latency.contains("series c1")
    );
}

#[test]
fn the_authors_directories_stay_out_of_the_page() {
    let fixtures = format!("{ROOT}/tests/fixtures");
    let page = page(&Workdir::new(), &format!("'{fixtures}'/schema-1/*.json"));
    assert!(page.contains("all results together") && !page.contains(&fixtures));
}

#[test]
fn a_failed_check_names_its_ports() {
    let dir = Workdir::new();
    dir.run(&format!("cp '{ROOT}/tests/fixtures/schema-1/check.json' .")).ok();
    let mut record = dir.json("check.json");
    (record["verdict"], record["check"]["missed"]) = ("fail".into(), json!(["too slow"]));
    let port = json!({"name": "eth0", "mac": "02:00:01"});
    record["environment"]["hardware"] = json!([{"host": "h1", "rails": ["eth0"], "ports": [port]}]);
    dir.write("check.json", record.to_string());
    assert!(page(&dir, "check.json").contains("Check h1's port eth0 (MAC 02:00:01). To repeat"));
}

#[test]
fn a_diagnosis_without_latencies_has_no_map_of_them() {
    let dir = Workdir::new();
    let scan = json!({"hosts": ["a", "b"], "jobs": 2, "links": [[[1, 100, 0]], [[0, 100, 0]]]});
    dir.write("d.json", json!({"schema": 1, "scan": scan}).to_string());
    let page = page(&dir, "d.json");
    assert!(page.contains("Bandwidth in d.json") && !page.contains("Latency in"));
}

#[test]
fn a_curve_names_its_file_and_its_message_rate() {
    let dir = Workdir::new();
    for window in [8, 16] {
        let mut record = result("h1", |_| 1.0);
        record["runs"][0]["settings"] = json!({"window": window});
        record["runs"][0]["rows"][0]["message_rate"] = 4_321_000.into();
        dir.write(&format!("w{window}.json"), record.to_string());
    }
    let page = page(&dir, "w8.json w16.json");
    assert!(page.contains("bw -W 8 · w8.json") && page.contains("up to 4321000 messages/s"));
}

#[test]
fn a_fitted_peak_that_no_size_reached_is_called_an_extrapolation() {
    let (dir, mut record) = (Workdir::new(), result("h1", |_| 1.0));
    dir.write("whole.json", record.to_string());
    record["runs"][0]["rows"].as_array_mut().unwrap().truncate(14);
    dir.write("short.json", record.to_string());
    assert_eq!(
        ["whole.json", "short.json"].map(|file| page(&dir, file).contains("extrapolation")),
        [false, true]
    );
}

#[test]
fn only_a_page_without_any_fault_says_that_there_were_no_warnings() {
    let dir = Workdir::new();
    for (file, is_sound) in [
        ("sweep", true),
        ("bibw", false),
        ("scan", false),
        ("scan-dead", false),
        ("verify-failed", false),
        ("incomplete", false),
    ] {
        let page = page(&dir, &format!("'{ROOT}/tests/fixtures/schema-1/{file}.json'"));
        assert_eq!(
            [page.contains("No warnings"), !page.contains("<main><section class=\"failures\">")],
            [is_sound; 2],
            "{file}"
        );
    }
}

#[test]
fn a_secret_in_an_older_record_stays_out_of_what_is_made_of_it() {
    let (dir, mut record) = (Workdir::new(), result("h1", |_| 1.0));
    let job = &mut record["environment"];
    job["command"] = ["linkgauge", "tune", "--", "mpirun", "-x", "ANY=abcxyz"].as_slice().into();
    job["variables"] = serde_json::json!({"OMPI_MCA_mca_base_env_list": "ANY=abcxyz"});
    job["labels"]["url"] = "https://me:abcxyz@example.org".into();
    dir.write("r.json", record.to_string());
    let made = dir.run("linkgauge report r.json && cat report.html && linkgauge convert r.json");
    assert!(!made.healthy().prints(&["(hidden)@example.org"]).stdout.contains("abcxyz"));
}
