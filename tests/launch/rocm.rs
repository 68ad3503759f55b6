//! `-d rocm`, on a HIP runtime that forwards to the simulated CUDA driver, and against AMD's own.

use crate::support::*;

fn amd_host() -> Workdir {
    Workdir::new().fake_gpu().hip_on("$PWD/fake-gpu/libcuda.so.1")
}

#[test]
fn a_bare_d_takes_the_gpu_that_is_there_also_beside_a_rank_without_one() {
    let bw = "bw -m 8 -c --staged --output r.json H D";
    let dir = amd_host();
    let table = dir
        .run(&format!("export ROCR_VISIBLE_DEVICES=3; mpirun -np 1 {bw} : -np 1 hip {bw}"))
        .healthy();
    assert_eq!(table.header()[0], "# OSU MPI-ROCM Bandwidth Test");
    let record = dir.json("r.json");
    assert_eq!(record["runs"][0]["settings"]["accelerator"], "rocm");
    assert_eq!(record["environment"]["variables"]["ROCR_VISIBLE_DEVICES"], "3");
    dir.pair("hip bw -d cuda --staged D D").refused(&["libcuda.so.1, was not found"]);
}

#[test]
fn every_kind_of_memory_passes_its_check() {
    let sweep = "env FAKE_GPU_PROTECT=1 FAKE_GPU_ECHO=1 hip linkgauge sweep -d rocm --benchmarks bibw --paths staged \
        --placements DP,MD:D,MH:D -W 2 --pages default -m 5000:5000 --time-per-size 1ms -c --format json";
    let outcome = amd_host().pair(sweep).ok();
    let record = outcome.json();
    assert!(outcome.stderr.contains("kernel\n"), "{outcome}");
    assert_eq!(
        Vec::from_iter(list(&record["runs"]).iter().map(|run| &run["rows"][0]["valid"])),
        [true; 3]
    );
}

#[test]
fn the_library_is_asked_about_rocm_and_not_about_cuda() {
    let dir = amd_host();
    let answering = |rocm: u8| {
        let queries = [("cuda", 1 - rocm), ("rocm", rocm)];
        dir.write(
            "q.c",
            queries
                .map(|(kind, answer)| {
                    format!("int MPIX_Query_{kind}_support(void) {{ return {answer}; }}")
                })
                .concat(),
        );
        dir.run("cc -shared -fPIC -o q.so q.c && mpirun -np 2 env LD_PRELOAD=$PWD/q.so hip bw -m 8 -d rocm D D")
    };
    answering(0).refused(&["not ROCm-aware", "MPIX_Query_rocm_support says no"]);
    answering(1).healthy();
}

mod real_hip {
    use super::*;

    const FLAGS: &str = "-D__HIP_PLATFORM_AMD__ -lamdhip64";

    #[test]
    #[ignore = "needs libamdhip64-dev"]
    fn every_symbol_signature_and_constant_is_as_amd_has_it() {
        assert_eq!(
            c_api::assert_matches("memory/gpu/hip.rs", "hip", "hip/hip_runtime_api.h", "", FLAGS),
            44
        );
        assert_eq!(
            c_api::assert_matches("memory/gpu/hiprtc.rs", "hip", "hip/hiprtc.h", "", FLAGS),
            7
        );
    }

    #[test]
    #[ignore = "needs libamdhip64-dev"]
    fn amds_runtime_loads_and_says_that_it_has_no_device() {
        if std::path::Path::new("/dev/kfd").exists() {
            crate::skip!("this machine has an AMD GPU");
        }
        pair("bw -d rocm D D").refused(&["has no GPU", "hipGetDeviceCount failed with hipError"]);
    }
}
