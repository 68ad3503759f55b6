//! `-D`, `linkgauge layouts` and `linkgauge verify`.

use crate::support::*;

fn transmitted(table: &Outcome) -> Vec<&str> {
    table
        .stdout
        .lines()
        .skip(table.header().len())
        .filter_map(|line| line.split(' ').next_back())
        .collect()
}

#[test]
fn derived_types_report_what_travels_and_pass_their_check() {
    let threaded = "latency_mt --ignore shared-core";
    for name in ["latency", "bw -W 4", "bibw -W 4", "mbw_mr -W 4", "bw_persistent -W 4", threaded] {
        let table =
            pair(&format!("linkgauge {name} -D vect:8:3 -T mpi_int -m 16,100,64K -i 2 -x 1 -c"))
                .healthy();
        assert_eq!(
            transmitted(&table.prints(&["Validation       Transmit Size\n"])),
            ["0", "36", "24576"]
        );
    }
    assert_eq!(transmitted(&pair("bw -D cont -m 2 -i 2 -c").healthy()), ["1", "2"]);
    let row = &pair("bw -D vect:4:1 -m 1K:1K --format json").ok().json()["runs"][0]["rows"][0];
    assert!(
        (number(&row["value"]) * number(&row["seconds"]) - 256.0 * 6400.0 / 1e6).abs() < 1e-9,
        "{row}"
    );
}

#[test]
fn an_index_file_sends_every_entry_at_the_sizes_that_hold_it() {
    let dir = Workdir::new();
    dir.write("list", "\u{feff}start;length\r\n20;5\r\n\r\n2;10 # last\r\n");
    let table = dir.pair("latency -D indx:list -m 64 -i 5 -c").healthy();
    assert_eq!((table.sizes(), transmitted(&table)), (vec![32, 64], vec!["15", "15"]));
    dir.pair("latency -D indx:list -m 16").refused(&["list:2: ", "raise -m"]);
    dir.run("bw -D vect:8").refused(&["vect:STRIDE:BLOCK"]);
}

#[test]
fn a_write_into_a_gap_fails_a_benchmark() {
    let dir = Workdir::new().interpose("datatype_fault");
    dir.pair("env FAULT=gap datatype_fault latency -D vect:8:4 -m 64:64 -i 5")
        .fails(&["offset 4 "]);
}

#[test]
fn layouts_names_the_fastest_way_for_each() {
    let dir = Workdir::new();
    dir.pair("linkgauge layouts -m 100,40000 --time-per-size 1ms -c --output r.json")
        .healthy()
        .prints(&["face-y", "winner"]);
    let record = dir.json("r.json");
    assert_eq!((list(&record["runs"]).len(), list(&record["layouts"]).len()), (24, 12));
    for verdict in list(&record["layouts"]) {
        let rivals = list(&record["runs"])
            .iter()
            .filter(|run| run["settings"]["layout"] == verdict["layout"])
            .skip(1);
        let time = |run: &&serde_json::Value| {
            number(&run["rows"][usize::from(verdict["size"] != 100)]["value"])
        };
        assert_eq!(
            rivals.min_by(|a, b| time(a).total_cmp(&time(b))).unwrap()["settings"]["packing"],
            verdict["winner"]
        );
    }
    dir.run("linkgauge report r.json && grep -q 'Fastest way' report.html").healthy();
}

#[test]
fn verify_honours_a_required_placement() {
    pair("linkgauge verify --require inter-node").refused(&["some ranks share a host"]);
}

mod slow {
    use super::*;

    #[test]
    fn verify_catches_each_fault_and_its_command_replays_the_case() {
        let dir = Workdir::new().interpose("datatype_fault");
        let mut replays = std::collections::BTreeSet::new();
        for (fault, place) in [
            ("flip", "the payload"),
            ("drop", "the payload"),
            ("early", "the payload"),
            ("gap", "a gap"),
            ("guard", "a guard area"),
            ("source", "the source"),
        ] {
            let broken = format!("env FAULT={fault} datatype_fault");
            let job =
                format!("{broken} linkgauge verify --seed 3 --transfers send --directions one-way");
            let first = dir.pair(&job).fails(&["of seed 3", place, "at offset", "Target: "]);
            let message = first.stderr.lines().find(|line| line.starts_with("error: ")).unwrap();
            let replay = message.split('`').nth(1).unwrap();
            dir.run(&replay.replace("linkgauge", &format!("{broken} linkgauge"))).fails(&[message]);
            replays.insert(replay.to_owned());
        }
        for replay in replays {
            dir.run(&replay).healthy().prints(&["all 1 cases passed"]);
        }
    }

    #[test]
    fn a_known_fault_is_left_out_aloud_and_can_be_shown() {
        let known = shell("linkgauge -v").stdout.contains("MPICH Version: 4.0.2, device ch4:ucx");
        assert_eq!(
            pair("linkgauge verify --cases 5")
                .exits(if known { 2 } else { 0 })
                .stdout
                .contains("warning[known-fault]"),
            known
        );
        // The fault ends the job long before that count.
        let cases = if known { 300 } else { 30 };
        for transfer in ["rput", "rget"] {
            pair(&format!("linkgauge verify --seed 1 --cases {cases} --transfers {transfer}"))
                .exits(known.into());
        }
    }

    #[test]
    fn verify_passes_on_two_ranks_and_on_three() {
        pair("linkgauge verify --seed 1 --cases 300 --ignore known-fault").healthy().prints(&[
            "all 300 cases passed",
            "transpose",
            "mean_us",
        ]);
        shell("mpirun -np 3 linkgauge verify --seed 2 --cases 18 --ignore known-fault,shared-core")
            .healthy()
            .prints(&["all 18 cases passed"]);
        shell("linkgauge verify").refused(&["two ranks or more"]);
    }
}
