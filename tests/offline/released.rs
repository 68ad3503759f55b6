//! Result files as released versions saved them. These files must never be rewritten.

use crate::support::*;
use serde_json::Value;
use std::fs;

/// The migration may add keys, and nothing else.
fn holds_all_of(read: &Value, saved: &Value) -> bool {
    match (read, saved) {
        (Value::Object(read), Value::Object(saved)) => {
            saved.iter().all(|(key, own)| read.get(key).is_some_and(|read| holds_all_of(read, own)))
        }
        (Value::Array(read), Value::Array(saved)) => {
            read.len() == saved.len() && read.iter().zip(saved).all(|(a, b)| holds_all_of(a, b))
        }
        _ => read == saved,
    }
}

#[test]
fn every_released_file_opens_whole() {
    let (dir, saved) = (Workdir::new(), format!("{ROOT}/tests/fixtures/schema-1"));
    let files: Vec<_> = fs::read_dir(&saved).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert_eq!(files.len(), 26);
    for file in files {
        dir.write("old.json", fs::read(&file).unwrap());
        let read = dir.run("linkgauge convert old.json").healthy().json();
        assert!(holds_all_of(&read, &dir.json("old.json")), "{}", file.display());
        for format in ["text", "markdown", "junit"] {
            let shown = dir.run(&format!("linkgauge convert old.json --format {format}"));
            assert!(shown.healthy().stdout.lines().count() > 2, "{}", file.display());
        }
    }
    dir.run(&format!("linkgauge report '{saved}' --output old.html")).healthy();
    assert!(dir.read("old.html").contains("h3 is at 25%"));
}

#[test]
fn a_released_scans_evidence_gets_its_part() {
    let convert = format!("linkgauge convert '{ROOT}/tests/fixtures/schema-1/scan.json'");
    let evidence = &shell(&convert).healthy().json()["scan"]["evidence"][0];
    assert_eq!(evidence["what"], "h3 sending");
    assert_eq!(evidence["part"], serde_json::json!({"from": "h3"}));
}
