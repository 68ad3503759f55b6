//! The pages in a real browser.

use crate::chromium::{Browser, Screen};
use crate::support::*;
use crate::{AWKWARD, OSU_LATENCY, history, result};
use itertools::Itertools;
use serde_json::{Value, json};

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

/// What a reader could not read, after all that is folded has been opened.
const FLAWS: &str = r#"new Promise((done) => {
    document.querySelectorAll('details').forEach((own) => (own.open = true));
    requestAnimationFrame(() => setTimeout(done));
}).then(() => {
    const box = (own) => own.getBoundingClientRect();
    const brightness = (colour) => colour.match(/\d+/g).slice(0, 3).reduce((sum, own) => sum + Number(own), 0) / 3;
    const panel = brightness(getComputedStyle(all('section')[0]).backgroundColor);
    const isFaint = (own, paint) => Math.abs(brightness(getComputedStyle(own)[paint]) - panel) < 70;
    const covers = (a, b) => b.left < a.right - 1 && b.top < a.bottom - 1 && b.right > a.left;
    const isBeyond = (own, frame) => box(own).right > box(frame).right + 1 || box(own).left < box(frame).left - 1;
    const words = all('h2, h3, p, td, th, dd, summary');
    const flaws = {
        cut: [...words.filter((own) => isBeyond(own, own.closest('.table, section, body'))),
            ...all('.drawing text').filter((own) => isBeyond(own, own.closest('svg')))],
        covered: all('td + td').filter((own) => covers(box(own.previousSibling), box(own))),
        faint: [...words.filter((own) => isFaint(own, 'color')), ...all('.border').filter((own) => isFaint(own, 'stroke'))],
        raw: words.filter((own) => /`|(^| )us($|[ ,])|\/home\//.test(own.innerText)),
        unnamed: all('select, button, [tabindex]').filter((own) => !(own.labels?.[0]?.innerText || own.ariaLabel || own.innerText)),
    };
    const found = Object.entries(flaws).flatMap(([flaw, all]) => all.slice(0, 3).map((own) => `${flaw}: ${own.outerHTML.slice(0, 300)}`));
    return {found, isDark: panel < 128, hasWords: words.length > 5};
})"#;

/// The page of each command has its answers on the first screen, names its inputs, and can all be read.
#[track_caller]
fn assert_readable(dir: &Workdir, pages: &[(&str, &[&str])]) {
    for (index, (line, _)) in pages.iter().enumerate() {
        dir.run(&format!("linkgauge {line} --output {index}.html; test -s {index}.html")).ok();
    }
    let mut page = Browser::open(dir, "0.html", Screen::Desk);
    for (index, (line, answers)) in pages.iter().enumerate() {
        let (command, inputs) = line.split_once(' ').unwrap();
        for screen in [Screen::Desk, Screen::Phone] {
            page.use_screen(screen);
            page.go_to(&format!("{index}.html"));
            let top = page.ask("all('h2, p').filter((own) => own.getBoundingClientRect().bottom < innerHeight).map((own) => own.innerText).join()");
            answers
                .iter()
                .for_each(|own| assert!(top.as_str().unwrap().contains(own), "no {own} in {top}"));
            for is_dark in [false, true] {
                page.use_scheme(is_dark);
                assert_eq!(
                    page.ask(FLAWS),
                    json!({"found": [], "isDark": is_dark, "hasWords": true}),
                    "{line}"
                );
            }
            assert_sound(&mut page);
            if command == "report" {
                page.shows("#setup", &inputs.split(' ').collect_vec());
            }
        }
    }
}

fn fixture(name: &str) -> Value {
    serde_json::from_slice(&std::fs::read(format!("{FIXTURES}/{name}.json")).unwrap()).unwrap()
}

/// Each host sends to the next `peers`. The third one is slow.
fn scan_of(hosts: &[String], peers: usize) -> Value {
    let row = |from: usize| {
        let receivers = (1..=peers).map(|step| (from + step) % hosts.len()).sorted();
        receivers.map(|to| json!([to, if from == 2 { 6000 } else { 24000 }, 2])).collect_vec()
    };
    let evidence = json!({"part": {"from": hosts[2]}, "what": format!("{} sending", hosts[2]), "unit": "MB/s", "value": 6000, "peers": 24000, "retested": true});
    json!({
        "hosts": hosts, "size": 1 << 20, "links": (0..hosts.len()).map(row).collect_vec(),
        "suspect_hosts": [hosts[2]], "evidence": [evidence], "topology_source": "file",
        "switches": (0..hosts.len()).map(|own| format!("leaf{}", 4 * own / hosts.len())).collect_vec(),
    })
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
        page.shows("body", &["0.300 µs", "12000 MB/s", "3.5 KiB", "seen on h1", AWKWARD]);
        match screen {
            Screen::Desk => page.hover("svg.chart", [0.5, 0.3]),
            Screen::Phone => page.tap("svg.chart", [0.5, 0.3]),
        }
        page.shows("#tip", &["B\n", "MB/s", "on=h1 · a.json", AWKWARD]);
        page.shows("svg.chart text", &["MB/s (log scale)"]);
        let shown = "[all('#tip').length, all('circle.read').length]";
        assert_eq!(page.ask(shown), json!([1, 2]));
        page.ask(
            "new Promise((done) => { addEventListener('scroll', () => done()); scrollBy(0, -30) })",
        );
        assert_eq!(page.ask(shown), json!([0, 0]));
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
    page.shows(".failures", &["Regression", "37.0% slower", "6 other sizes", "new/ against old/"]);
    page.shows("tr.bad", &["64 KiB", "4 MiB", "-37.0%", "SLOWER"]);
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
fn a_vendor_gets_the_part_its_rates_its_identity_and_the_command() {
    let (dir, hosts) = (Workdir::new(), ["h1", "h2", "h3", "h4"].map(String::from));
    let mut rails = [scan_of(&hosts, 3), scan_of(&hosts, 3)];
    (rails[0]["rail"], rails[1]["rail"]) = ("mlx5_0".into(), "mlx5_1".into());
    (rails[0]["suspect_hosts"], rails[0]["evidence"]) = (json!([]), json!([]));
    let port = json!({"name": "mlx5_1:1", "state": "active", "guid": "0c42:a103", "mac": "0c:42:a1", "serial": "MT21"});
    let job = json!({
        "command": ["/home/ann/linkgauge", "scan", "--output", "/home/ann/r.json", "--fast"],
        "ranks": (0..8).map(|rank| json!({"rank": rank, "host": hosts[rank / 2]})).collect_vec(),
        "hardware": [{"host": "h3", "ports": [port]}],
    });
    let scan =
        json!({"hosts": hosts, "links": [[], [], [], []], "suspect_hosts": ["h3"], "rails": rails});
    dir.write("rails.json", json!({"schema": 1, "environment": job, "scan": scan}).to_string());
    let sentence = "h3 sends 6000 MB/s instead of 24000; check its port mlx5_1 (GUID 0c42:a103, MAC 0c:42:a1, \
        serial number MT21). To repeat the test, run linkgauge scan --fast with 8 ranks on h[1-4].";
    assert_readable(&dir, &[("report rails.json", &[sentence])]);
    let page = dir.read("0.html");
    assert!(
        page.find("Bandwidth over mlx5_1").unwrap() < page.find("Bandwidth over mlx5_0").unwrap()
    );
}

#[test]
#[ignore = "needs Chromium; scripts/test runs it"]
fn large_and_awkward_jobs_can_be_read_on_any_screen() {
    let dir = Workdir::new();
    let long = (10..26).map(|own| format!("{LONG_NAME}{own}.cluster.example.org")).collect_vec();
    let mut dead = scan_of(&long, 4);
    dead["dead_links"] = json!([{"from": long[0], "to": long[9]}]);
    let many = scan_of(&(0..512).map(|own| format!("n{own}")).collect_vec(), 8);
    for (name, scan) in [("dead.json", dead), ("many.json", many)] {
        dir.write(name, json!({"schema": 1, "scan": scan}).to_string());
    }
    let mut record = fixture("watch");
    let watch = &mut record["watch"];
    for (list, count) in [("series", 1000), ("events", 400)] {
        let spread = |index: u32| {
            let mut own = watch[list][0].clone();
            (own["start_s"], own["hosts"]) = ((index * 600_000 / count).into(), json!([long[2]]));
            own
        };
        watch[list] = (0..count).map(spread).collect();
    }
    (watch["seconds"], watch["recurrences"][0]["place"]) = (600_000.into(), long[2].clone().into());
    dir.write("watch.json", record.to_string());
    assert_readable(
        &dir,
        &[
            ("report dead.json", &[&long[0], &long[9], &long[2]]),
            ("report many.json", &["n2 sends 6000 MB/s instead of 24000"]),
            ("report watch.json", &[&long[2], "linkgauge watch --duration 14s with"]),
        ],
    );
}

#[test]
#[ignore = "needs Chromium; scripts/test runs it"]
fn the_tables_of_every_command_can_be_read_on_any_screen() {
    let dir = history::nights("MPI 2");
    dir.run(&format!("mkdir old new; cp tree/job1/* '{FIXTURES}'/{{sweep,layouts,load,check,verify-failed}}.json old; cp tree/job30/* new")).ok();
    assert_readable(
        &dir,
        &[
            (
                "report old/bw.json old/sweep.json old/layouts.json old/load.json old/check.json old/verify-failed.json new/bw.json",
                &["Data arrived wrong", "rank 1 on h2"],
            ),
            ("history tree", &["History: FAIL", "--since 2025-03-16"]),
        ],
    );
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
    page.go_to("scan.json");
    page.go_back();
    let chosen = page.ask("all('select').map((own) => own.selectedOptions[0].text).join(' → ')");
    page.shows("output", &[chosen.as_str().unwrap()]);
    page.go_to("linkgauge-map.svg");
    page.shows("text", &["Bandwidth in scan.json", "wrong data", "not measured", "rack7-004"]);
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
    let mut sweep = fixture("sweep");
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
    page.shows("main", &[AWKWARD]);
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
    dir.write("watch.json", fixture("watch").to_string().replace("h3", "h\\u0001"));
    dir.run(&format!(
        "linkgauge report a.json b.json c.log watch.json '{FIXTURES}/scan.json' --output figure.svg"
    ))
    .healthy();
    let mut page = Browser::open(&dir, "figure.svg", Screen::Desk);
    assert_eq!(
        page.ask("['parsererror', 'polyline', '.cells'].map((part) => all(part).length)"),
        json!([0, 7, 2])
    );
}
