//! `linkgauge tune`, and the search for protocol switches.

use crate::check::CHECK;
use crate::support::*;
use serde_json::json;

#[test]
fn what_cannot_be_tuned_is_refused_with_the_way_out() {
    let dir = Workdir::new();
    dir.write("wrong.yaml", "- {variable: A, value: 1}");
    for (arguments, words) in [
        ("", "add it after --"),
        ("-- no-such-launcher", "give the launcher after --"),
        ("-- mpirun -np 1", "mend that first"),
        ("--try A -- mpirun -np 2", "UCX_RNDV_THRESH=16K"),
        ("--candidates wrong.yaml -- mpirun -np 2", "unknown field `value`"),
        ("--sizes 8:16 --only-mine -- mpirun -np 2", "name some with --try"),
    ] {
        dir.run(&format!("linkgauge tune {arguments}")).refused(&[words]);
    }
}

#[test]
fn a_check_finds_the_switch_to_the_byte_and_names_the_limit_that_sits_there() {
    let variable = if is_open_mpi() { "OMPI_MCA_btl_vader_eager_limit" } else { "UCX_RNDV_THRESH" };
    let dir = Workdir::new();
    // A long search for the plateau would leave no time for this one.
    let job = format!("env {variable}=3000 {CHECK} --memory-limit 10M --output r.json");
    let outcome = dir.pair(&job).ok();
    let record = dir.json("r.json");
    let is_it = |own: &&serde_json::Value| {
        own["setting"].as_str().is_some_and(|own| own.starts_with(variable))
    };
    let found = record["check"]["breaks"].as_array().into_iter().flatten().find(is_it);
    assert_unless_disturbed!(outcome, found.is_some());
    let found = found.unwrap();
    let from = number(&found["from"]);
    assert!(from == number(&found["below"]) + 1.0 && (2900.0..=3000.0).contains(&from), "{found}");
    outcome.prints(&[&format!("from {from} bytes on")]);
}

#[test]
fn the_report_marks_a_break_and_fits_each_side_of_it() {
    let dir = Workdir::new();
    let row = |power: u32| {
        let size = 1u64 << power;
        format!("{size} {:.2}\n", 1.0 + size as f64 / 1e3 + if size > 2048 { 20.0 } else { 0.0 })
    };
    dir.write(
        "a.log",
        "# OSU MPI Latency Test v7.4\n# Size Latency (us)\n".to_owned()
            + &String::from_iter((0..20).map(row)),
    );
    dir.run("linkgauge report a.log").healthy();
    let page = dir.read("report.html");
    assert!(
        [">break<", "1 B to 2 KiB", "4 KiB to 512 KiB"].iter().all(|part| page.contains(part)),
        "{page}"
    );
}

mod testbed {
    use super::*;

    #[test]
    #[ignore = "needs root and namespaces"]
    fn the_fast_one_of_two_nics_is_found() {
        let dir = Workdir::new();
        let name = if is_open_mpi() { "OMPI_MCA_btl_tcp_if_include" } else { "UCX_NET_DEVICES" };
        dir.write("nics.yaml", format!("- {{variable: {name}, each_nic: true}}"));
        let tune = "linkgauge tune --sizes 256K,512K --time 16s --only-mine --candidates nics.yaml";
        dir.on_hosts(
            "2 --nics 2 --rate 1gbit --slow h1.1=100mbit",
            &format!("{tune} -- mpirun -np 2"),
        )
        .ok()
        .prints(&["over TCP on h1 and h2", &format!("\nexport {name}=eth0\n")]);
    }
}

mod slurm {
    use super::*;

    #[test]
    #[ignore = "needs root, namespaces and Slurm"]
    fn trials_reach_the_ranks_through_srun() {
        let plugin = if is_open_mpi() { "pmix" } else { "pmi2" };
        let tune = "linkgauge tune --sizes 8,16 --time 6s --only-mine --try MINE=1 --format json";
        let record = Workdir::new()
            .on_slurm("2", &format!("{tune} -- srun --label --mpi={plugin} -N 2"))
            .ok()
            .json();
        let trial = &record["tune"]["trials"][0];
        assert!(number(&trial["launches"]) >= 1.0 && trial["loss"].is_null(), "{trial}");
    }
}

mod slow {
    use super::*;

    #[test]
    fn a_cure_is_confirmed_and_settings_that_break_the_job_are_recorded_losers() {
        let dir = Workdir::new().interpose("fault");
        dir.write("mine.yaml", "- variable: FAULT\n  values: [it's gone, crash, hang, flip]\n");
        let unknown = if is_open_mpi() { "OMPI_MCA_no_such" } else { "MPIR_CVAR_NO_SUCH" };
        let flags = "--sizes 1K:4K --time 22s --only-mine --candidates mine.yaml --output r.json";
        dir.run(&format!(
            "linkgauge tune {flags} --try {unknown}=1 -- mpirun -np 2 env FAULT=fixed-cost fault"
        ))
        .ok()
        .prints(&["\nexport FAULT='it'\\''s gone'\n", "take FAULT out of the launcher's line"]);
        let tune = &dir.json("r.json")["tune"];
        assert_eq!(tune["settings"], json!({"FAULT": "it's gone"}));
        let loss = |settings| {
            let trial = list(&tune["trials"]).iter().find(|own| own["settings"] == settings);
            trial.unwrap()["loss"]["kind"].clone()
        };
        let losses = ["crash", "hang", "flip"].map(|fault| loss(json!({"FAULT": fault})));
        assert_eq!(losses, ["crashed", "hung", "wrong-data"], "{tune}");
        assert_eq!(loss(json!({unknown: "1"})), "not-applied");
        dir.run("linkgauge report r.json; pgrep -f 'linkgauge tune-tria[l]'").exits(1);
        assert!(dir.read("report.html").contains("export FAULT="));
    }
}
