//! The watchdog, and crashes.

use crate::support::*;

#[test]
fn a_stuck_peer_is_named_and_the_finished_rows_are_kept() {
    let dir = Workdir::new().interpose("fault");
    let outcome = dir.pair("env FAULT=hang fault bw -m 256:4K --timeout 1 --format json");
    let parts = [
        "rank 0 on",
        "no progress for 1 s",
        "timing bw at size 1024 in host memory",
        "with rank 1 on",
    ];
    let record = outcome.ends_with(4, &parts).json();
    assert_eq!((&record["incomplete"], list(&record["runs"][0]["rows"]).len()), (&true.into(), 2));
}

#[test]
fn when_rank_0_is_frozen_its_peer_speaks() {
    let dir = Workdir::new().interpose("fault");
    let outcome = dir.pair("env FAULT=freeze FAULT_RANK=0 fault bibw -m 256:4K --timeout 1");
    assert_eq!(outcome.ends_with(4, &["rank 1 on", "size 1024"]).sizes(), [256, 512]);
}

#[test]
fn a_hang_at_start_up_ends_too() {
    let dir = Workdir::new().interpose("fault");
    for rank in [0, 1] {
        dir.pair(&format!("env FAULT=hang-at-start FAULT_RANK={rank} fault bw --timeout 1"))
            .ends_with(4, &["no progress", "while starting MPI"]);
    }
}

#[test]
fn a_hang_after_a_complete_table_is_only_a_finding() {
    let dir = Workdir::new().interpose("fault");
    let outcome = dir.pair("env FAULT=hang-at-end fault bw -m 4 --timeout 1 --output r.json");
    assert_eq!(outcome.ok().warns("finalize-hang").sizes(), [1, 2, 4]);
    let record = dir.json("r.json");
    assert!(record.get("incomplete").is_none());
    assert_eq!(list(&record["findings"]).last().unwrap()["code"], "finalize-hang");
}

#[test]
fn a_size_may_take_longer_than_the_timeout_while_it_advances() {
    pair("latency -m 8:8 -i 1000000000000 --time-per-size 2 --timeout 1").healthy();
}

#[test]
fn a_crash_on_either_rank_leaves_one_line_and_a_failure_beside_the_rows() {
    let dir = Workdir::new().interpose("fault");
    for (fault, rank, cause, code) in [
        ("crash", 1, "SIGSEGV", "unfinished"),
        ("abort", 0, "SIGABRT", "crashed"),
        ("exit", 0, "an exit inside", "crashed"),
    ] {
        let job =
            format!("env FAULT={fault} FAULT_RANK={rank} fault bibw -m 256:4K --output r.json");
        let outcome = dir.pair(&job);
        let status = outcome.status;
        assert_ne!(status, 0, "{outcome}");
        let [own, peer] = [rank, 1 - rank].map(|rank| format!("rank {rank} on "));
        let outcome = outcome.ends_with(status, &[&own, &peer, cause, "bibw at size 1024"]);
        let record = dir.json("r.json");
        assert_eq!(
            (&record["incomplete"], &record["failure"]["code"]),
            (&true.into(), &code.into())
        );
        assert!(record["failure"]["message"].as_str().unwrap().contains("size 1024"), "{record}");
        assert_eq!(list(&record["runs"][0]["rows"]).len(), 2);
        dir.write("log", outcome.stdout + &outcome.stderr);
        assert_eq!(dir.run("linkgauge convert log").json()["failure"]["code"], "crashed");
    }
}

#[test]
fn denied_cross_memory_attach_is_named_at_the_first_large_message() {
    // Open MPI hangs by itself in a get. MPICH does without, so there the hang is planted.
    let job = if is_open_mpi() {
        "FAULT= fault linkgauge get_bw -w create"
    } else {
        "FAULT=hang FAULT_SIZE=65536 fault bw"
    };
    let dir = Workdir::new().interpose("fault");
    let script = format!(
        "mpirun -np 2 env DENY_CROSS_MEMORY=1 {job} -m 64K:64K --timeout 1 2>&1 | grep -ao 'error: .*'"
    );
    dir.run(&script).prints(&["cross-memory attach", "SYS_PTRACE"]);
}

#[test]
fn a_window_too_large_for_the_library_is_named() {
    // Open MPI crawls, and MPICH runs out of requests.
    let status = if is_open_mpi() { 4 } else { 1 };
    pair("bw -m 1:1 -W 1000000 -i 1000 --timeout 0.8")
        .ends_with(status, &["a window of 1000000 messages", "lower -W"]);
}

#[test]
fn a_crash_at_the_first_size_does_not_leave_an_older_result() {
    let dir = Workdir::new().interpose("fault");
    dir.pair("bw -m 1K:2K --output r.json").healthy();
    assert_ne!(dir.pair("env FAULT=crash fault bw -m 1K:2K --output r.json").status, 0);
    let record = dir.json("r.json");
    assert!(record["failure"].is_object() && list(&record["runs"][0]["rows"]).is_empty());
}

#[test]
fn a_watchdog_that_speaks_ends_the_job() {
    for _ in 0..3 {
        let outcome = pair("bw -m 1 -i 1 --timeout 0.001");
        let speaks = outcome.stderr.contains("no progress for 0.001 s");
        outcome.exits(if speaks { 4 } else { 0 });
    }
    // Rank 0 waits for the other to start, and then both could go on.
    let script = "mpirun -np 1 bw -m 1 --timeout 0.4 : -np 1 sh -c 'sleep 0.6; exec bw -m 1'";
    assert_eq!(shell(script).ends_with(4, &["no progress for 0.4 s"]).stdout, "");
}
