//! Launches among which `compare` must not overlook a loss.

use crate::support::*;

fn sides(old: &[u32], new: &[u32]) -> Workdir {
    let dir = Workdir::new();
    for (side, rates) in [("old", old), ("new", new)] {
        for (launch, rate) in rates.iter().enumerate() {
            let rows = (10..20)
                .map(|power| format!("{} {}.{}0\n", 1 << power, rate, (launch + power) % 10));
            let heading =
                "# OSU MPI Bandwidth Test v7.4\n# Size      Bandwidth (MB/s)\n".to_owned();
            dir.write(&format!("{side}/{launch}.log"), heading + &rows.collect::<String>());
        }
    }
    dir
}

#[test]
fn a_log_that_only_says_why_its_job_died_is_a_failed_launch() {
    for (name, words) in [
        ("9.log", "slurmstepd: error: *** JOB 12 ON h1 CANCELLED AT 10:00 DUE TO TIME LIMIT ***"),
        ("9.out", "*** An error occurred in MPI_Init"),
        ("9.log", "osu_bw: error while loading shared libraries: libmpi.so.40"),
        ("erratic.log", ""),
    ] {
        let dir = sides(&[1000; 5], &[1000]);
        dir.write(&format!("new/{name}"), words);
        dir.run("linkgauge compare old new").exits(2).prints(&["a job in NEW failed", name]);
    }
}

#[test]
fn one_bad_old_launch_hides_no_halving() {
    for dir in [
        sides(&[1000, 1000, 1000, 1000, 60], &[1000, 1000, 500, 500, 500]),
        sides(&[1000, 60], &[500, 500]),
    ] {
        dir.run("linkgauge compare old new").exits(2);
    }
}

#[test]
fn a_hidden_label_cannot_group() {
    let dir = sides(&[1000], &[1000]);
    let mut record = dir.run("linkgauge convert old").json();
    record["environment"]["labels"] = serde_json::json!({"session": "am"});
    dir.write("a.json", record.to_string());
    dir.run("linkgauge compare a.json a.json --group-by session").refused(&["is hidden"]);
}
