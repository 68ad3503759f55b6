//! What a record says of how its job ended, and what `compare` and `report` make of that.

use crate::support::*;

#[test]
fn a_job_that_fails_at_its_first_size_says_so() {
    let dir = Workdir::new().interpose("fault");
    for (fault, status, code, words) in [
        ("lose", 1, "wrong-data", "data arrived wrong in bw at size 1024"),
        ("hang", 4, "no-progress", "no progress for 1 s"),
        ("error FAULT_RANK=0", 1, "mpi-error", "MPI_Irecv failed on rank 0"),
        // Rank 0 is inside MPI when rank 1 aborts, and never learns why.
        ("error", 1, "unfinished", "failed on another rank"),
    ] {
        dir.write("r.json", "old");
        let program = if code == "mpi-error" { "bibw" } else { "bw" };
        let timeout = if code == "no-progress" { "--timeout 1" } else { "" };
        let job = format!("env FAULT={fault} fault {program} -m 1K:4K {timeout} --output r.json");
        dir.pair(&job).ends_with(status, &[]);
        let record = dir.json("r.json");
        assert_eq!(record["failure"]["code"], code);
        assert!(record["failure"]["message"].as_str().unwrap().contains(words), "{record}");
        assert!(record["incomplete"] == true && record.get("verdict").is_none(), "{record}");
    }
}

#[test]
fn a_job_that_ends_well_has_no_failure() {
    let record = pair("bw -m 2 --format json").healthy().json();
    assert_eq!((record.get("failure"), record.get("verdict")), (None, None));
}

#[test]
fn wrong_data_is_a_regression_and_opens_the_report() {
    let dir = Workdir::new().interpose("fault");
    dir.pair("bw -m 256:4K -i 20 --output base.json").healthy();
    for (name, sizes) in [("late", "256:4K"), ("first", "1K:4K")] {
        let job = format!(
            "env FAULT=lose fault bw -m {sizes} -i 20 --output {name}.json >{name}.log 2>&1"
        );
        dir.pair(&job).exits(1);
        for file in [format!("{name}.json"), format!("{name}.log")] {
            dir.run(&format!("linkgauge compare base.json {file} --threshold 99%"))
                .exits(3)
                .prints(&["bw: data arrived wrong in NEW at 1 KiB", "Verdict: regression"]);
            dir.run(&format!("linkgauge report base.json {file}")).ok();
            let page = dir.read("report.html");
            let top = page.split_once("<main>").unwrap().1.split_once("</section>").unwrap().0;
            assert!(top.contains("Data arrived wrong") && top.contains("size 1024"), "{top}");
            assert!(!page.contains("No warnings"));
        }
    }
    let same = dir.run("linkgauge compare late.json late.json").exits(2);
    same.prints(&["in both BASE and NEW", "Verdict: inconclusive"]);
    dir.run("linkgauge compare late.json late.json --strict").exits(3);
    dir.run("linkgauge compare base.json base.json --strict").healthy();
}

#[test]
fn a_check_that_meets_wrong_data_fails() {
    let job = "env FAULT=lose FAULT_SIZE=1048576 fault linkgauge check --format json";
    let record = Workdir::new().interpose("fault").pair(job).fails(&["data arrived wrong"]).json();
    assert_eq!(
        (&record["verdict"], &record["failure"]["code"]),
        (&"fail".into(), &"wrong-data".into())
    );
}

mod slow {
    use super::*;

    /// The limit cuts the search for the plateau short.
    const CHECK: &str = "check --memory-limit 10M";

    #[test]
    fn every_command_that_judges_has_a_verdict_and_can_be_strict() {
        for command in [
            CHECK,
            "scan --every-rank --serial --time-per-link 5ms",
            "verify --cases 3 --transfers send",
        ] {
            let dir = Workdir::new().interpose("fault");
            let doubtful =
                format!("env FAULT=no-huge-pages fault linkgauge {command} --pages huge");
            for (flags, strict) in [("", false), ("--strict", true)] {
                let outcome = dir.pair(&format!("{doubtful} {flags} --output r.json"));
                let record = dir.json("r.json");
                if record["scan"]["evidence"].as_array().is_some_and(|found| !found.is_empty()) {
                    skip!("one direction between this machine's two cores is really slower");
                }
                assert_eq!(record["verdict"], "doubtful");
                outcome.exits(if strict { 3 } else { 2 }).prints(&["Verdict: doubtful: "]);
            }
        }
        for command in [CHECK, "verify --cases 3 --transfers send"] {
            let record = pair(&format!(
                "linkgauge {command} --strict --format json --ignore busy-cpu,stalls"
            ))
            .healthy()
            .json();
            assert_eq!(record["verdict"], "pass");
        }
        for command in [CHECK, "scan --every-rank --time-per-link 5ms"] {
            let missed = pair(&format!("linkgauge {command} --max-latency 1ns --format json"));
            assert_eq!(judged!(3, missed).json()["verdict"], "fail");
        }
    }
}
