//! `linkgauge overlap`.

use crate::support::*;

#[test]
fn transports_of_known_behaviour_read_within_five_points() {
    let dir = Workdir::new().interpose("known_progress");
    for percent in [0.0, 50.0, 100.0] {
        let job = "linkgauge overlap -m 8:8 -i 41 --tests 9 --format json";
        let outcome =
            dir.pair(&format!("env PROGRESS={} known_progress {job}", percent / 100.0)).ok();
        let run = &outcome.json()["runs"][0];
        let (row, hidden) = (&run["rows"][0], &run["rows"][0]["hidden"]);
        assert_eq!(run["unit"], "%");
        let tested = 90.0 + percent / 10.0;
        let found = [
            &row["value"],
            &hidden["sender"]["percent"],
            &hidden["receiver"]["percent"],
            &hidden["with_tests"]["percent"],
        ];
        // Ranks that lose their cores do not have the times that the transport was made for.
        let is_near = |(found, truth): (f64, f64)| (found - truth).abs() < 5.0;
        let truth = [percent, percent, percent, tested];
        assert_unless_disturbed!(outcome, found.map(number).into_iter().zip(truth).all(is_near));
    }
}

#[test]
fn its_tables_are_read_back_compared_and_drawn_also_with_device_buffers() {
    let dir = Workdir::new().fake_gpu();
    let job = "env FAKE_GPU_PROTECT=1 fake-gpu linkgauge overlap -m 8,64K -i 12 -c --staged D H";
    for format in ["classic", "wide"] {
        dir.pair(&format!("{job} --format {format} --output r.json >{format}.log")).ok();
        let saved = &dir.json("r.json")["runs"][0]["rows"][0];
        let read = &dir.run(&format!("linkgauge convert {format}.log")).healthy().json()["runs"][0]
            ["rows"][0];
        for figure in ["/value", "/ci_low", "/hidden/receiver/percent", "/hidden/calls_us/1"] {
            let [saved, read] = [saved, read].map(|row| number(row.pointer(figure).unwrap()));
            assert!((saved - read).abs() < 0.006, "{figure}: {saved} and {read}");
        }
    }
    dir.run("linkgauge compare r.json r.json; linkgauge convert r.json --format prometheus; linkgauge report r.json")
        .healthy()
        .prints(&["Verdict: unchanged", "linkgauge_overlap_ratio{"]);
    assert!(dir.read("report.html").contains("with tests"));
    let negative =
        dir.run(r"sed -E 's/^8 +[-0-9.]+/8 -6.22/' classic.log >n.log; linkgauge convert n.log");
    assert_eq!(negative.healthy().json()["runs"][0]["rows"][0]["value"], -6.22);
    dir.run("linkgauge convert n.log >n.json && linkgauge compare n.json n.log && linkgauge report n.json").ok();
    dir.run("linkgauge overlap --quick").refused(&["--quick does not apply to overlap"]);
    dir.run("linkgauge overlap --cache cold").refused(&["leave out --cache cold"]);
    let long = dir.pair("linkgauge overlap -m 8:8 -x 25000 -i 30 --format json").ok().json();
    assert_eq!(long["runs"][0]["rows"][0]["samples"], 30);
}
