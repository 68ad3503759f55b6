//! What people read in the main cases, word for word. UPDATE_SNAPSHOTS=1 writes the texts anew.

use crate::support::*;
use std::fs;

#[test]
fn the_main_cases_read_as_their_snapshots() {
    let folder = format!("{ROOT}/tests/fixtures/outputs");
    let records = fs::read_dir(&folder).unwrap().map(|own| own.unwrap().path());
    let records = Vec::from_iter(records.filter(|own| own.extension().unwrap() == "json"));
    assert!(records.len() >= 12);
    for record in records {
        let text = shell(&format!("linkgauge convert '{}' --format text", record.display()))
            .healthy()
            .stdout;
        let snapshot = record.with_extension("txt");
        if std::env::var_os("UPDATE_SNAPSHOTS").is_some() {
            fs::write(&snapshot, &text).unwrap();
        }
        assert_eq!(text, fs::read_to_string(&snapshot).unwrap(), "{}", snapshot.display());
        assert!(text.lines().last().unwrap().starts_with("Verdict: "), "{text}");
    }
}
