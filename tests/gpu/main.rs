//! Needs a GPU and a CUDA-aware MPI, and fails without them. Run it with scripts/test-gpu.

#[path = "../support/mod.rs"]
mod support;

mod nccl;

use support::*;

/// Few iterations: two processes on one GPU take turns, which makes small messages slow.
const BRIEF: &str = "-m 1,4K,4M -i 5 -x 1";

fn launch(command: &str) -> Outcome {
    Workdir::with_site_settings().pair(command)
}

#[test]
fn the_core_programs_take_device_operands() {
    for (program, operands) in [("bibw", "D H"), ("bw", "H D"), ("latency", "D D")] {
        let table = launch(&format!("{program} {BRIEF} -d cuda {operands}")).ok();
        assert!(table.header()[0].contains("MPI-CUDA"), "{table}");
        assert_eq!(table.sizes(), [1, 4096, 4 << 20]);
        assert!(table.rows()[2].1 > 0.0, "{table}");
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
    Workdir::with_site_settings().run(script).fails(&["rank 1", "has no GPU"]);
    launch("bw -m 1T:1T D D").fails(&["is free on GPU"]);
}

#[track_caller]
fn passes(job: &str) -> Outcome {
    let table = launch(&format!("linkgauge {job} -m 1,4097,4M -i 3 -x 1 -c")).ok();
    assert!(
        !table.rows().is_empty() && table.stdout.matches(" Pass").count() == table.rows().len(),
        "{table}"
    );
    table
}

#[test]
fn every_kind_of_memory_passes_its_check_direct_and_staged() {
    let sweep = "linkgauge sweep --benchmarks bw,bibw,latency --placements HH,HD,DH,DD,PP,DP,MH:MH,MD:MD,MD:H \
        --paths direct,staged -W 4 --pages default -m 1,4097,3M --time-per-size 2ms -c --format json";
    let record = launch(sweep).ok().json();
    assert_eq!((list(&record["runs"]).len(), list(&record["sweep"]["skipped"]).len()), (3 * 15, 0));
    for row in list(&record["runs"]).iter().flat_map(|run| list(&run["rows"])) {
        assert!(row["valid"] == true && number(&row["copy_mb_s"]) > 0.0, "{row}");
    }
}

#[test]
fn other_patterns_and_cache_states_pass_on_the_device() {
    for job in [
        "put_bw",
        "get_bw",
        "bw_persistent",
        "latency_mt -t 2:2",
        "bw --cache cold --offset 3",
        "bibw --cache touched",
    ] {
        passes(&format!("{job} D D"));
    }
}

/// Needs libgomp and its NVIDIA plugin.
#[test]
fn openacc_buffers_pass() {
    passes("bibw -d openacc D D").prints(&["MPI-OPENACC"]);
}

/// AMD's calls, forwarded to CUDA. MPI sees CUDA's memory, though it says no to ROCm.
#[test]
fn the_rocm_path_passes_on_real_device_memory() {
    let dir = Workdir::with_site_settings().hip_on("-L/usr/local/cuda/lib64/stubs -lcuda");
    let sweep = "sweep --benchmarks bibw --placements HD,DD,PP,MH:MD,MD:MD --paths direct,staged --cache hot,cold,touched \
        -W 4 --pages default -m 3M:3M --time-per-size 1ms -c --format json";
    let record = dir.pair(&format!("hip linkgauge {sweep} -d rocm --cuda-aware yes")).ok().json();
    assert_eq!((list(&record["runs"]).len(), list(&record["sweep"]["skipped"]).len()), (3 * 9, 0));
    assert!(list(&record["runs"]).iter().all(|run| run["rows"][0]["valid"] == true));
    dir.pair("hip linkgauge layouts -m 4K:4K --time-per-size 1ms -d rocm --cuda-aware yes D D")
        .ok()
        .prints(&["face-x"]);
    dir.pair("hip bw -d rocm D D").refused(&["not ROCm-aware"]);
}

#[test]
fn check_reports_a_gpu_that_both_ranks_use() {
    launch("linkgauge check --gpu 0 D D").exits(2).prints(&["shared-gpu", "Verdict: doubtful"]);
}

#[test]
fn a_switched_off_gpu_transport_is_named() {
    let script = "OMPI_MCA_pml=ucx UCX_TLS=self,sm mpirun -np 2 bibw -m 8 --cuda-aware yes D D";
    Workdir::with_site_settings().run(script).fails(&["took a device buffer for host memory"]);
}

#[test]
fn non_contiguous_data_arrives_on_the_device() {
    launch("linkgauge verify --cases 100 --seed 1 --ignore shared-gpu D D")
        .ok()
        .prints(&["all 100 cases passed"]);
    launch("linkgauge layouts -m 4K:4K --time-per-size 5ms D D")
        .ok()
        .prints(&["face-x", "transpose"]);
    launch("bw -D vect:64:16 -m 4K:4K -W 4 -i 2 -c D D").ok().prints(&["Pass"]);
}

#[test]
fn a_scan_maps_gpus() {
    let scan = launch("linkgauge scan --every-rank --time-per-link 10ms --gpu 0 D D");
    scan.exits(2).prints(&["2 pairs", "shared-gpu"]);
}

#[test]
fn check_follows_a_gpu_to_large_messages() {
    let record = launch("linkgauge check --ignore shared-gpu --format json D D").ok().json();
    let (check, first) = (&record["check"], &record["runs"][1]["rows"][0]);
    assert!(number(&check["plateau"]["size"]) >= f64::from(16 << 20), "{check}");
    assert!(number(&check["bandwidth_mb_s"]) > 2.0 * number(&first["value"]), "{check}");
}
