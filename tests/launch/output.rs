//! Tables, JSON and CSV.

use crate::support::*;
use serde_json::json;

#[test]
fn the_default_sizes_give_the_classic_table_and_nothing_else() {
    for (program, title, columns) in [
        ("bibw -W 4", "Bi-Directional Bandwidth", "# Size     Bi-Bandwidth (MB/s)"),
        ("bw -W 4", "Bandwidth", "# Size        Bandwidth (MB/s)"),
        ("latency", "Latency", "# Size            Latency (us)"),
    ] {
        let table = pair(&format!("{program} -i 2 -x 1")).healthy();
        assert_eq!(table.header(), [&format!("# OSU MPI {title} Test"), columns]);
        assert_eq!(table.sizes(), (0..23).map(|power| 1 << power).collect::<Vec<_>>());
        for (line, (size, value)) in table.stdout.lines().skip(2).zip(table.rows()) {
            assert_eq!(line, format!("{size:<10}{value:>20.2}"));
        }
    }
}

#[test]
fn operands_add_the_buffer_line_and_an_accelerator_its_suffix() {
    let buffers = "# Send Buffer on HOST (H) and Receive Buffer on HOST (H)";
    assert_eq!(pair("bw -m 1 H H").ok().header()[..2], ["# OSU MPI Bandwidth Test", buffers]);
    let cuda = pair("bw -m 1 -d cuda H H").ok();
    assert_eq!(cuda.header()[..2], ["# OSU MPI-CUDA Bandwidth Test", buffers]);
}

#[test]
fn columns_can_be_adjusted_and_never_touch() {
    let wide = pair("latency -m 0:1 --decimals 4 --field-width 12").healthy();
    assert_eq!(wide.sizes(), [0, 1]);
    assert_eq!(wide.stdout.lines().last().unwrap(), format!("1{:>21.4}", wide.rows()[1].1));
    assert_eq!(pair("bw -m 1M:1M -i 1 -x 0 --field-width 1").ok().sizes(), [1 << 20]);
}

#[test]
fn values_follow_the_formulas() {
    for (program, messages) in [("bw -W 8", 8.0), ("bibw -W 8", 16.0), ("latency", 2.0)] {
        let record = pair(&format!("{program} -m 1K:1K -i 50 --format json")).healthy().json();
        let row = &record["runs"][0]["rows"][0];
        let each = number(&row["seconds"]) * 1e6 / 50.0 / messages;
        let expected = if program == "latency" { each } else { 1024.0 / each };
        assert!((number(&row["value"]) / expected - 1.0).abs() < 1e-9, "{row}");
    }
}

#[test]
fn the_file_and_every_format_hold_the_same_record() {
    let dir = Workdir::new();
    let csv = dir.pair("bw -m 2 -W 3 --format csv --output r.json").healthy();
    let record = dir.json("r.json");
    let run = &record["runs"][0];
    assert_eq!((&record["schema"], record.get("incomplete")), (&json!(1), None));
    assert_eq!((&run["benchmark"], &run["unit"]), (&json!("bw"), &json!("MB/s")));
    assert_eq!(run["settings"]["window"], 3);
    let lines: Vec<_> = csv.stdout.lines().collect();
    assert!(lines[0].starts_with("benchmark,size,value,unit,"), "{csv}");
    let value = number(&run["rows"][1]["value"]);
    assert!(lines[2].starts_with(&format!("bw,2,{value},MB/s,")), "{csv}");
    assert!(lines[2].contains(",H,H,single,,,,false,bw -W 3,"), "{csv}");

    let environment = &record["environment"];
    assert!(environment["mpi_library"].as_str().unwrap().contains("MPI"));
    assert_eq!(list(&environment["command"])[1..3], ["-m", "2"]);
    assert_eq!(list(&environment["ranks"]).len(), 2);
    for rank in list(&environment["ranks"]) {
        assert!(rank["host"].is_string() && rank["cpus"].is_string(), "{rank}");
    }
}

#[test]
fn output_goes_through_a_link_and_into_a_pipe() {
    let dir = Workdir::new();
    let script = "touch real && ln -s real link && mkfifo pipe && { cat pipe >piped & }
        mpirun -np 2 bw -m 2 --output link && mpirun -np 2 bw -m 2 --output pipe && wait &&
        test -L link -a -p pipe";
    dir.run(script).healthy();
    for file in ["real", "piped"] {
        assert_eq!(list(&dir.json(file)["runs"][0]["rows"]).len(), 2);
    }
}

#[test]
fn help_and_version_print_once_with_or_without_a_launcher() {
    for (command, text) in [("bw --help", "Usage:"), ("linkgauge -v", "MPI library:")] {
        for outcome in [shell(command), pair(command)] {
            assert_eq!(outcome.healthy().stdout.matches(text).count(), 1);
        }
    }
}

mod slow {
    use super::*;

    #[test]
    fn a_run_with_no_flags_is_healthy() {
        assert_eq!(pair("bw").healthy().sizes().len(), 23);
    }
}
