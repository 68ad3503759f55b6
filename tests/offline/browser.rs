//! The pages in a real browser.

use crate::chromium::{Browser, Screen};
use crate::support::*;
use crate::{AWKWARD, OSU_LATENCY, history, result};
use serde_json::json;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/schema-1");
const LONG_NAME: &str = "compute-permanent-node-in-rack7-00";

/// Nothing was injected or fetched, and nothing sticks out.
#[track_caller]
fn assert_sound(page: &mut Browser) {
    let faults = page.ask(
        "[document.getElementById('made') !== null, performance.getEntriesByType('resource').length > 0,
        document.documentElement.scrollWidth > screen.width]",
    );
    assert_eq!(faults, json!([false, false, false]));
}

fn results() -> Workdir {
    let dir = Workdir::new();
    dir.write("a.json", result("h1", |_| 1.0).to_string());
    dir.write("b.json", result(AWKWARD, |_| 0.5).to_string());
    dir.write("c.log", OSU_LATENCY);
    dir
}

/// Five launches in old/, and five in new/ that lose 37% from 64 KiB up.
fn two_directories() -> Workdir {
    let dir = Workdir::new();
    for (side, launch) in itertools::iproduct!(["old", "new"], 0..5) {
        let factor = |size| {
            (1.0 + 0.003 * f64::from(launch))
                * if side == "new" && size >= 65536 { 0.63 } else { 1.0 }
        };
        let mut record = result("h1", factor);
        record["findings"] = json!([]);
        dir.write(&format!("{side}/{launch}.json"), record.to_string());
    }
    dir
}

/// Four hosts. The link from the first to the second corrupts data, and that back misses a mark.
fn faulty_scan() -> Workdir {
    let hosts = Vec::from_iter((1..=4).map(|number| format!("{LONG_NAME}{number}")));
    let link = |from, to| {
        json!([to, if (from, to) == (1, 0) { 94.0 } else { 100.0 }, 2.0 + f64::from(to)])
    };
    let links = Vec::from_iter(
        (0..4).map(|from| Vec::from_iter((0..4).filter(|&to| to != from).map(|to| link(from, to)))),
    );
    let scan = json!({
        "hosts": hosts, "links": links, "corrupt_links": [{"from": hosts[0], "to": hosts[1]}],
        "min_bandwidth_mb_s": 95.0, "switches": ["leaf1", "leaf1", AWKWARD, AWKWARD], "topology_source": "file",
    });
    let dir = Workdir::new();
    dir.write("scan.json", json!({"schema": 1, "scan": scan}).to_string());
    dir
}

#[test]
#[ignore = "needs Chromium; scripts/test runs it"]
fn values_are_read_with_a_mouse_a_finger_or_the_keys() {
    let dir = results();
    dir.run("linkgauge report a.json b.json c.log").healthy();
    for screen in [Screen::Desk, Screen::Phone] {
        let mut page = Browser::open(&dir, "report.html", screen);
        assert_sound(&mut page);
        let is_dark =
            page.ask("parseInt(getComputedStyle(document.body).backgroundColor.slice(4)) < 128");
        assert_eq!(is_dark, screen == Screen::Phone);
        page.shows("body", &["0.300 µs", "12000 MB/s", "3.5 KiB", "seen on h1", AWKWARD]);
        match screen {
            Screen::Desk => page.hover("svg.chart", [0.5, 0.3]),
            Screen::Phone => page.tap("svg.chart", [0.5, 0.3]),
        }
        page.shows("#tip", &["B\n", "MB/s", "on=h1 · a.json", AWKWARD]);
        page.go_to("report.html");
        page.tab_to("svg.chart");
        (0..4).for_each(|_| page.press("ArrowRight"));
        page.shows("#tip", &["8 B\n", "26.6 MB/s"]);
    }
}

#[test]
#[ignore = "needs Chromium; scripts/test runs it"]
fn two_directories_have_a_colour_and_a_switch_each_and_a_verdict() {
    let dir = two_directories();
    dir.run("linkgauge report old new").healthy();
    let mut page = Browser::open(&dir, "report.html", Screen::Desk);
    page.shows(".failures", &["Regression", "7 of 23 sizes", "-37.0%", "new/ against old/"]);
    page.shows(".answer tr.bad", &["64 KiB", "4 MiB", "-37.0% SLOWER"]);
    assert!(!page.text("body").contains("No warnings"));
    let colours = "const curves = all('polyline'); [curves.length, new Set(curves.map((own) => getComputedStyle(own).color)).size]";
    assert_eq!(page.ask(colours), json!([10, 2]));
    page.click(".switch");
    assert_eq!(page.ask(colours), json!([5, 1]));
    page.download(".save");
    page.go_to("linkgauge-chart.svg");
    assert_eq!(page.ask(colours), json!([5, 1]));
    assert_eq!(page.text(".legend"), "new/0.json\nnew/1.json\nnew/2.json\nnew/3.json\nnew/4.json");
}

#[test]
#[ignore = "needs Chromium; scripts/test runs it"]
fn the_first_screen_says_what_is_wrong_and_where() {
    let dir = results();
    dir.run(&format!("cp '{FIXTURES}'/{{scan,check,verify-failed}}.json .")).ok();
    let mut check = dir.json("check.json");
    check["check"]["missed"] = json!(["bandwidth is 12.0 MB/s, below the pass mark of 45"]);
    (check["environment"]["ranks"][0]["host"], check["environment"]["ranks"][1]["host"]) =
        ("n7".into(), "n9".into());
    dir.write("check.json", check.to_string());
    dir.run("linkgauge report *.json").healthy();
    for screen in [Screen::Desk, Screen::Phone] {
        let mut page = Browser::open(&dir, "report.html", screen);
        let seen = page.ask("all('p').filter((own) => own.getBoundingClientRect().bottom < innerHeight).map((own) => own.innerText).join()");
        for part in ["Data arrived wrong", "h3 sending", "of n7 and n9: bandwidth is 12.0 MB/s"] {
            assert!(seen.as_str().unwrap().contains(part), "no {part} in {seen}");
        }
    }
}

#[test]
#[ignore = "needs Chromium; scripts/test runs it"]
fn a_phone_keeps_the_answer_of_each_table_in_view() {
    let dir = two_directories();
    dir.run(&format!("cp '{FIXTURES}'/{{sweep,layouts}}.json old && linkgauge report old new"))
        .healthy();
    let mut page = Browser::open(&dir, "report.html", Screen::Phone);
    assert_sound(&mut page);
    page.shows(".answer th:last-child", &["winner", "best setting", "change"]);
    assert_eq!(page.ask("all('.answer td:last-child').some((own) => own.getBoundingClientRect().right > innerWidth)"), false);
}

#[test]
#[ignore = "needs Chromium; scripts/test runs it"]
fn the_map_has_both_figures_marks_faults_and_can_be_saved() {
    let dir = faulty_scan();
    dir.run("linkgauge report scan.json").healthy();
    let mut page = Browser::open(&dir, "report.html", Screen::Desk);
    assert_sound(&mut page);
    page.shows("svg.map text", &["rack7-001", "rack7-004", "leaf1", "Latency"]);
    page.shows(".worst tr:first-child", &["001 → ", "wrong data"]);
    page.shows(".worst tr:nth-child(2)", &["94.0", "misses mark"]);
    let painted = "all('.cells').map((map) => ['.wrong', '.missed'].map((fill) => map.querySelector(fill)?.getAttribute('d').split('h')[0] ?? ''))";
    assert_eq!(page.ask(painted), json!([["M1 0", "M0 1"], ["M1 0", ""]]));
    page.tab_to("svg.map");
    page.press("ArrowDown");
    page.shows("#tip", &[&format!("002 → {LONG_NAME}1: 94.0 MB/s, 2.00 µs, misses mark")]);
    page.tab_to("label:nth-child(2) select");
    page.press("ArrowDown");
    page.shows("output", &[&format!("001 → {LONG_NAME}3: 100 MB/s, 4.00 µs, ok")]);
    page.download(".save");
    page.go_to("linkgauge-map.svg");
    page.shows("text", &["Bandwidth in scan.json", "wrong data", "rack7-004"]);
    assert_eq!(page.ask("getComputedStyle(all('.cells .wrong')[0]).fill"), "rgb(138, 43, 184)");
    drop(page);

    let mut page = Browser::open(&dir, "report.html", Screen::Phone);
    assert_sound(&mut page);
    page.tap(".cells", [0.375, 0.125]);
    page.shows("#tip", &["100 MB/s, 3.00 µs, wrong data"]);
}

#[test]
#[ignore = "needs Chromium; scripts/test runs it"]
fn print_has_the_colour_key_whole_commands_and_no_empty_page() {
    let dir = faulty_scan();
    let mut sweep = serde_json::from_str::<serde_json::Value>(
        &std::fs::read_to_string(format!("{FIXTURES}/sweep.json")).unwrap(),
    )
    .unwrap();
    sweep["sweep"]["best"][0]["command"] =
        format!("bw {}--last-word", "--a-flag and-its-value ".repeat(12)).into();
    dir.write("sweep.json", sweep.to_string());
    dir.run(&format!("cp '{FIXTURES}'/{{check,bibw,layouts}}.json . && linkgauge report *.json"))
        .healthy();
    let pages = Browser::open(&dir, "report.html", Screen::Phone).print();
    assert!(pages.iter().all(|page| page.lines().count() > 5), "{pages:#?}");
    assert!(pages.concat().replace('\n', "").contains("--last-word"), "{pages:#?}");
    // No cell has this shade, so it can only be the key's.
    dir.run("pdftoppm -r 100 print.pdf >print.ppm").ok();
    assert!(
        std::fs::read(dir.path("print.ppm"))
            .unwrap()
            .windows(3)
            .any(|pixel| pixel == [0xee, 0x7d, 0x30])
    );
}

#[test]
#[ignore = "needs Chromium; scripts/test runs it"]
fn a_history_has_a_time_axis_with_its_changes_marked() {
    let dir = history::nights(AWKWARD);
    dir.run("linkgauge history tree --output history.html").exits(3);
    let mut page = Browser::open(&dir, "history.html", Screen::Phone);
    assert_sound(&mut page);
    page.shows("main", &["History: FAIL", "--since 2025-03-16", AWKWARD]);
    page.shows("svg.chart text", &["2025-03-01", "% on 2025-03-16"]);
    page.tap("svg.chart", [0.99, 0.5]);
    page.shows("#tip", &["2025-03-30", "MB/s at 4 MiB", "64 KiB to 4 MiB", "1 B to 32 KiB"]);
}

#[test]
#[ignore = "needs Chromium; scripts/test runs it"]
fn a_hosts_ports_and_its_verdict_are_on_the_page() {
    let dir = Workdir::new();
    dir.infiniband_port(
        "copy",
        "mlx5_0",
        &["rate=100 Gb/sec (1X NDR)", "counters/link_downed=255"],
    );
    dir.write("copy/sys/class/infiniband/mlx5_0/fw_ver", AWKWARD);
    dir.run("linkgauge node --sysroot copy --output node.json").exits(3);
    dir.run("linkgauge report node.json").healthy();
    let mut page = Browser::open(&dir, "report.html", Screen::Phone);
    assert_sound(&mut page);
    page.shows("body", &["lost lanes", "100 Gbit/s (1X NDR)", "link_downed 255 or more", AWKWARD]);
}

#[test]
#[ignore = "needs Chromium; scripts/test runs it"]
fn the_svg_is_well_formed() {
    let dir = results();
    dir.run(&format!(
        "linkgauge report a.json b.json c.log '{FIXTURES}/scan.json' --output figure.svg"
    ))
    .healthy();
    let mut page = Browser::open(&dir, "figure.svg", Screen::Desk);
    assert_eq!(
        page.ask("['parsererror', 'polyline', '.cells'].map((part) => all(part).length)"),
        json!([0, 3, 2])
    );
}
