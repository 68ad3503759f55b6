//! The benchmarks beyond the core three.

use crate::support::*;
use crate::traffic::{one_size, trace};

const BRIEF: &str = "-m 4,4100,64K -i 6 -x 1";

#[test]
fn every_two_sided_benchmark_passes_its_check_in_every_type() {
    for (ranks, job) in [
        (2, "mbw_mr -W 4"),
        (4, "mbw_mr -W 4 -p 1 -b multiple"),
        (4, "multi_lat -z"),
        (2, "latency_mt"),
        (2, "latency_mt -t 3:2 -z"),
        (2, "latency_mp -t 3"),
        (2, "latency_persistent"),
        (2, "bw_persistent -W 1500 -m 4,100,4100 -i 1"),
        (2, "bibw_persistent -W 4 -b multiple"),
    ] {
        let (name, own) = job.split_once(' ').unwrap_or((job, ""));
        let script = format!(
            "mpirun -np {ranks} linkgauge {name} {BRIEF} {own} -c -T all --ignore shared-core"
        );
        assert_eq!(shell(&script).healthy().stdout.matches(" Pass").count(), 9, "{job}");
    }
}

#[test]
fn one_sided_calls_follow_the_contract() {
    let calls = |job: &str| trace(2, &format!("linkgauge {job} -m 8:8 -i 2 -x 0"));
    let flush = calls("put_bw -W 3");
    assert_eq!(
        flush[0],
        [
            "Barrier",
            "Win_lock",
            "Put x3",
            "Win_flush",
            "Put x3",
            "Win_flush",
            "Win_unlock",
            "Barrier"
        ]
    );
    assert_eq!(flush[1], ["Barrier x2"]);
    let origin = ["Win_start", "Put", "Win_complete", "Win_post", "Win_wait"];
    let target = ["Win_post", "Win_wait", "Win_start", "Put", "Win_complete"];
    assert_eq!(calls("put_latency -s pscw"), [one_size(&origin, 2), one_size(&target, 2)]);
    assert_eq!(
        calls("put_latency -s fence")[1],
        ["Barrier", "Win_fence x2", "Put", "Win_fence x3", "Put", "Win_fence"]
    );
}

#[test]
fn persistent_requests_are_made_once() {
    let calls = trace(2, "linkgauge bw_persistent -m 8:8 -i 2 -x 0 -W 3").remove(0);
    let iteration = ["Startall", "Waitall 3 sends", "Recv 1 MPI_CHAR peer=1 tag=101"];
    assert_eq!(calls[0], "Send_init 8 MPI_CHAR peer=1 tag=100 x3");
    assert_eq!(calls[1..], one_size(&iteration, 2));
}

#[test]
fn only_the_pairs_asked_for_talk() {
    let calls = trace(4, "linkgauge mbw_mr -p 1 -m 8:8 -i 1 -x 0 -T mpi_int");
    assert!(calls[0].contains(&"Isend 8 MPI_INT peer=2 tag=100 x64".into()), "{calls:?}");
    assert!(calls[1].iter().chain(&calls[3]).all(|call| call.starts_with("Barrier")), "{calls:?}");
}

#[test]
fn wrong_one_sided_results_fail_with_or_without_being_asked() {
    let dir = Workdir::new().interpose("fault");
    for job in [
        "lose fault linkgauge put_bw",
        "replace fault linkgauge acc_latency",
        "lose fault linkgauge fop_latency -T mpi_int",
    ] {
        for check in ["", "-c"] {
            dir.pair(&format!("env FAULT_RANK=0 FAULT={job} -m 1K:1K -i 5 {check}"))
                .fails(&["data arrived wrong"]);
        }
    }
}

#[test]
fn both_ranks_really_fork() {
    let script =
        "mpirun -np 2 linkgauge latency_mp -t 2:3 -m 8:8 -i 1000000000 --time-per-size 1.5 >table &
        until test -s table; do sleep 0.05; done
        family() { for child in $(pgrep -P $1); do cat /proc/$child/comm; family $child; done; }
        family $! | grep -c linkgauge; wait";
    assert_eq!(shell(script).ok().stdout, "7\n");
}

#[test]
fn mpi_4_features_run_or_say_what_they_need() {
    let old = shell("linkgauge -v").stdout.contains("Open MPI v4");
    for job in ["partitioned_latency -q 4 -c", "bw -I"] {
        let outcome = pair(&format!("linkgauge {job} -m 4:8 -i 20"));
        if old {
            outcome.refused(&["needs MPI 4"]);
        } else {
            assert_eq!(outcome.healthy().sizes(), [4, 8]);
        }
    }
}

#[test]
fn what_cannot_run_is_refused_by_name() {
    for (ranks, job, cause) in [
        (3, "mbw_mr", "3 is odd"),
        (3, "multi_lat", "3 is odd"),
        (1, "mbw_mr", "at least two processes"),
        (2, "mbw_mr -p 2", "lower -p"),
        (2, "bw_fan_in", "more than 1 node"),
    ] {
        shell(&format!("mpirun -np {ranks} linkgauge {job}")).refused(&[cause]);
    }
    for (job, cause) in [
        ("put_bibw -s flush", "pscw"),
        ("bw -P x:y", "-P (PAPI counters) is not offered"),
        ("bw -G tty,pdf", "-G pdf is not offered"),
        ("bw -d sycl D D", "-d sycl is not offered"),
        ("bw -T mpi_int -m 2", "raise -m to 4"),
        ("latency_mt -t 0", "from 1 to 127"),
    ] {
        shell(&format!("linkgauge {job}")).refused(&[cause]);
    }
}

#[test]
fn the_log_of_a_check_goes_into_a_new_directory() {
    let dir = Workdir::new();
    dir.pair("bw -m 2 -i 2 -clog:checked -u 3").healthy();
    assert_eq!(dir.read("checked/validation.log"), "bw at size 1: Pass\nbw at size 2: Pass\n");
    dir.pair("bw -m 2 --validation=log:checked").refused(&["file exists"]);
}

mod slow {
    use super::*;

    #[test]
    fn a_passive_target_does_not_trip_its_watchdog() {
        pair("linkgauge put_latency -m 8:8 -i 1000000000000 --time-per-size 7 --timeout 1")
            .healthy();
    }

    #[test]
    fn every_one_sided_benchmark_passes_with_every_window_and_synchronisation() {
        let names = [
            "put_latency",
            "get_latency",
            "put_bw",
            "get_bw",
            "acc_latency",
            "get_acc_latency",
            "fop_latency",
            "cas_latency",
        ];
        let ways = ["lock", "flush", "flush_local", "lock_all", "pscw", "fence"];
        let jobs = names
            .iter()
            .flat_map(|name| ways.map(|way| (*name, way)))
            .chain([("put_bibw", "pscw"), ("put_bibw", "fence")]);
        // Each benchmark meets each window twice, and over the benchmarks so does each way.
        for (number, (name, way)) in jobs.enumerate() {
            let window = ["create", "allocate", "dynamic"][(number + number / ways.len()) % 3];
            // Open MPI 4.1 really does fetch wrong integers beyond 4 KiB; docs/install.md has the case.
            let own = match name {
                "get_acc_latency" => "-T all -m 4,100,4K",
                "acc_latency" | "fop_latency" | "cas_latency" => "-T all",
                "put_bw" | "get_bw" | "put_bibw" => "-W 4",
                _ => "",
            };
            let table =
                pair(&format!("linkgauge {name} -s {way} -w {window} {BRIEF} -c {own}")).healthy();
            assert_eq!(table.stdout.matches(" Pass").count(), table.rows().len(), "{table}");
            assert!(table.rows().len() >= 3, "{table}");
        }
    }
}
