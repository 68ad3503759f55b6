//! What a report holds. browser.rs looks at it.

use crate::result;
use crate::support::*;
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
