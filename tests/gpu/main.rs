//! Needs a GPU and a CUDA-aware MPI, and fails without them. Run it with scripts/test-gpu.

#[path = "../support/mod.rs"]
mod support;

use support::*;

/// Few iterations: two processes on one GPU take turns, which makes small messages slow.
const BRIEF: &str = "-m 1,4K,4M -i 5 -x 1";

fn launch(command: &str) -> Outcome {
    Session::with_site_settings().pair(command)
}

#[test]
fn the_core_benchmarks_run_in_every_placement() {
    for program in ["bibw", "bw", "latency"] {
        for operands in ["H H", "H D", "D H", "D D"] {
            let table = launch(&format!("{program} {BRIEF} -d cuda {operands}")).ok();
            assert!(table.header()[0].contains("MPI-CUDA"), "{table}");
            assert_eq!(table.sizes(), [1, 4096, 4 << 20]);
            assert!(table.rows()[2].1 > 0.0, "{table}");
        }
    }
}

#[test]
fn the_record_names_the_gpu_as_the_driver_does() {
    let record = launch(&format!("bw {BRIEF} --format json D D")).ok().json();
    let gpu = &record["environment"]["ranks"][0]["gpu"];
    shell("nvidia-smi -L").prints(&[gpu["uuid"].as_str().unwrap(), gpu["name"].as_str().unwrap()]);
}

#[test]
fn a_rank_without_a_gpu_and_a_buffer_beyond_it_are_refused() {
    let script = "mpirun -np 1 bw D D : -np 1 env CUDA_VISIBLE_DEVICES= bw D D";
    Session::with_site_settings().run(script).fails(&["rank 1", "has no GPU"]);
    launch("bw -m 1T:1T D D").fails(&["is free on GPU"]);
}
