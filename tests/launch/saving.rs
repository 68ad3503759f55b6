//! The file of `--output` while the job runs.

use crate::support::*;

const MANY_SIZES: &str = "-m $(seq -s, 1500) -i 1 -x 0 -W 1";

#[test]
fn a_killed_job_leaves_its_finished_rows() {
    let dir = Workdir::new();
    let script = "mpirun -np 2 bw --precision 0.0001% --time-per-size 0.5 --output r.json &
        until test -s r.json; do sleep 0.1; done; kill $!; wait";
    dir.run(script);
    let record = dir.json("r.json");
    assert_eq!(
        (&record["incomplete"], &record["failure"]["code"]),
        (&true.into(), &"unfinished".into())
    );
    assert!((1..23).contains(&list(&record["runs"][0]["rows"]).len()));
}

#[test]
fn rows_that_came_too_fast_to_save_are_saved_while_the_next_one_hangs() {
    let dir = Workdir::new().interpose("fault");
    let script = format!(
        "mpirun -np 2 env FAULT=hang FAULT_SIZE=1500 fault bw {MANY_SIZES} --output r.json >table &
        until grep -qs '\"size\": 1499,' r.json; do sleep 0.1; done; kill $!; wait"
    );
    dir.run(&script);
    assert_eq!(list(&dir.json("r.json")["runs"][0]["rows"]).len(), 1499);
}

/// Saving after every row would write the file's size 750 times over.
#[test]
fn many_rows_do_not_write_the_file_many_times() {
    let dir = Workdir::new();
    dir.script("counted", "\"$@\"; awk '/^wchar/ { print $2 }' /proc/$$/io >>written");
    dir.pair(&format!("counted bw {MANY_SIZES} --output r.json")).healthy();
    let written: usize =
        dir.read("written").lines().map(|line| line.parse::<usize>().unwrap()).sum();
    assert!(written < 150 * dir.read("r.json").len(), "{written}");
    let record = dir.json("r.json");
    let rows = list(&record["runs"][0]["rows"]);
    assert!(rows.len() == 1500 && rows.iter().all(|row| number(&row["copy_mb_s"]) > 0.0));
}

#[test]
fn the_format_changes_neither_the_traffic_nor_the_buffers() {
    let calls = |flags: &str| {
        let dir = Workdir::new().interpose("trace");
        dir.pair(&format!("trace bibw -m 1K:64K -i 2 -W 2 -b multiple {flags}")).ok();
        let buffers = dir.read("buffers.0");
        let addresses = buffers.lines().filter_map(|line| line.split_once(' ')?.1.parse().ok());
        let addresses: Vec<i64> = addresses.collect();
        let offsets = Vec::from_iter(addresses.iter().map(|at| at - addresses[0]));
        (offsets, ["trace.0", "trace.1", "control.0", "control.1"].map(|name| dir.read(name)))
    };
    let classic = calls("");
    assert!(classic.1[2].contains("Allreduce"));
    for flags in ["--format wide", "--format csv", "--output r.json"] {
        assert_eq!(calls(flags), classic, "{flags}");
    }
}

#[test]
fn a_finished_result_is_kept_until_another_one_is_finished() {
    let dir = Workdir::new().interpose("fault");
    dir.pair("bw -m 1:8 --output r.json").healthy();
    let finished = dir.read("r.json");
    dir.run(
        "mpirun -np 2 env FAULT=hang fault bw -m 1K:1K --output r.json &
        until grep -qs unfinished r.json; do sleep 0.1; done; kill -INT $!; kill $!; wait",
    );
    dir.pair("env FAULT=hang-at-start fault bw --timeout 1 --output r.json").exits(4);
    assert_eq!(dir.json("r.json")["failure"]["code"], "no-progress");
    assert_eq!(dir.read("r.json.before-unfinished-1"), finished);
    dir.run("chmod 640 r.json; mpirun -np 2 bw -m 1:2 --output r.json >/dev/null; stat -c '%a %n' r.json*")
        .healthy()
        .prints(&["640 r.json\n"]);
    assert!(!dir.path("r.json.before-unfinished-1").exists());
}

#[test]
fn an_output_that_is_an_input_is_refused() {
    let dir = Workdir::new();
    dir.write("kept", "0,4\n");
    dir.run("ln -s kept link").ok();
    for job in [
        "linkgauge scan --topology kept --output ./link",
        "linkgauge watch --topology kept --series kept",
        "linkgauge load --topology kept --output kept",
        "bw -D indx:kept --output kept",
    ] {
        dir.pair(job).refused(&["is also the input"]);
        assert_eq!(dir.read("kept"), "0,4\n");
    }
}

#[test]
fn no_secret_reaches_a_record_or_a_report() {
    let dir = Workdir::new();
    let forward = if is_open_mpi() { "-x WANDB_API_KEY=abcxyz" } else { "-genv ANY abcxyz" };
    dir.run(&format!(
        "linkgauge tune --sizes 8,16 --time 1s --only-mine --try MINE=1 --output t.json -- mpirun {forward} -np 2 &&
        OMPI_MCA_mca_base_env_list=KEY=abcxyz mpirun -np 2 bw -m 1 --label url=https://me:abcxyz@example.org --output b.json &&
        linkgauge report ."
    ))
    .ok();
    for file in ["t.json", "b.json", "report.html"] {
        assert!(
            dir.read(file).contains("(hidden)") && !dir.read(file).contains("abcxyz"),
            "{file}"
        );
    }
}
