//! `linkgauge convert`.

use crate::support::*;
use crate::{AWKWARD, OSU_LATENCY, result};

#[test]
fn byte_order_marks_and_stray_bytes_change_nothing() {
    let session = Session::new();
    let utf16: Vec<u8> =
        format!("\u{feff}{OSU_LATENCY}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let marked = format!("\u{feff}{OSU_LATENCY}").into_bytes();
    for bytes in [utf16, marked, [b"caf\xe9\0\n", OSU_LATENCY.as_bytes()].concat()] {
        session.write("log", bytes);
        let csv = session.run("linkgauge convert log --format csv").healthy();
        csv.prints(&["\nlatency,8,1.5,us,", "\nlatency,16,1.75,us,"]);
    }
}

#[test]
fn several_files_keep_their_own_set_ups() {
    let session = Session::new();
    session.write("a.json", result("h1", |_| 1.0).to_string());
    session.write("b.log", OSU_LATENCY);
    let joined = session.run("linkgauge convert a.json b.log").healthy().json();
    assert_eq!(joined["runs"][0]["environment"]["ranks"][0]["host"], "h1");
    assert_eq!(joined["runs"][1]["source"], "b.log:1");
}

#[test]
fn a_damaged_row_is_reported_on_stderr() {
    let session = Session::new();
    session.write("cut.log", &OSU_LATENCY[..OSU_LATENCY.len() - 2]);
    let outcome = session.run("linkgauge convert cut.log").ok();
    assert!(outcome.stderr.starts_with("# warning[damaged-log]: cut.log:4: "), "{outcome}");
    assert_eq!(outcome.json()["incomplete"], true);
}

#[test]
fn a_host_name_is_no_formula() {
    let session = Session::new();
    session.write("a.json", result(AWKWARD, |_| 1.0).to_string());
    session
        .run("linkgauge convert a.json --format csv")
        .healthy()
        .prints(&[",\"'=1+1|<b id=\"\"made"]);
}

#[test]
fn what_is_no_result_is_refused() {
    let session = Session::new();
    session.write("notes", "nothing here\n");
    session.write("future", r#"{"schema": 99}"#);
    session.run("truncate -s 100G huge && mkdir empty").ok();
    for (file, cause) in [
        ("notes", "holds no point-to-point"),
        ("empty", "holds no point-to-point"),
        ("future", "use a newer linkgauge"),
        ("huge", "larger than the limit of 512.0 MiB"),
        ("absent", "cannot read absent"),
    ] {
        session.run(&format!("linkgauge convert {file}")).refused(&[cause]);
    }
}

#[test]
fn a_report_does_not_replace_a_result() {
    let session = Session::new();
    session.write("a.log", OSU_LATENCY);
    session.run("linkgauge report a.log --output a.log").refused(&["not the name of a page"]);
    assert_eq!(session.read("a.log"), OSU_LATENCY);
}
