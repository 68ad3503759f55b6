//! Our handling of device buffers, against a simulated driver. tests/gpu has the real thing.

use crate::support::*;

#[test]
fn a_device_buffer_without_a_gpu_is_refused() {
    pair("env CUDA_VISIBLE_DEVICES= bw D D").refused(&["rank 0", "has no GPU"]);
}

#[test]
fn only_a_rank_with_device_buffers_needs_a_gpu() {
    let session = Session::new().fake_gpu();
    let launch = |operands| {
        let bw = format!("fake-gpu bw -m 8 --cuda-aware yes {operands}");
        session.run(&format!("mpirun -np 1 {bw} : -np 1 env FAKE_GPUS=0 {bw}"))
    };
    launch("D D").refused(&["rank 1", "has no GPU", "CUDA_ERROR_NO_DEVICE"]);
    let buffers = "# Send Buffer on DEVICE (D) and Receive Buffer on HOST (H)";
    assert_eq!(launch("D H").healthy().header()[..2], ["# OSU MPI-CUDA Bandwidth Test", buffers]);
}

#[test]
fn an_mpi_without_cuda_support_is_refused() {
    let session = Session::new().fake_gpu();
    session.pair("fake-gpu bw H D").refused(&["not CUDA-aware", "--cuda-aware yes"]);
}

#[test]
fn the_gpu_is_the_local_rank_modulo_the_count() {
    let session = Session::new().fake_gpu();
    for (variables, expected) in [("", [0, 1]), ("FAKE_GPUS=1", [0, 0]), ("LOCAL_RANK=3", [1, 1])] {
        let bw = "fake-gpu bw -m 1 --cuda-aware yes --format json D D";
        let record = session.pair(&format!("env {variables} {bw}")).ok().json();
        for (rank, index) in list(&record["environment"]["ranks"]).iter().zip(expected) {
            assert_eq!(rank["gpu"]["index"], index);
            assert!(rank["gpu"]["uuid"].as_str().unwrap().starts_with(&format!("GPU-a{index}")));
        }
    }
}

#[test]
fn ranks_that_share_a_gpu_share_its_memory() {
    let bw = "env FAKE_GPUS=1 fake-gpu bw -m 600M:600M --cuda-aware yes D D";
    Session::new().fake_gpu().pair(bw).refused(&["2 ranks need 1.2 GiB", "on GPU 0"]);
}

#[test]
fn a_crash_in_a_device_buffer_is_explained() {
    let bw = "env FAKE_GPU_PROTECT=1 fake-gpu bibw -m 8 --cuda-aware yes D D";
    Session::new().fake_gpu().pair(bw).fails(&["took a device buffer for host memory", "UCX_TLS"]);
}

#[test]
fn a_shared_gpu_is_a_warning_only_if_both_ranks_use_it() {
    let session = Session::new().fake_gpu();
    let bw = "env FAKE_GPUS=1 fake-gpu bw -m 8 -c --cuda-aware yes";
    session.pair(&format!("{bw} D D")).ok().warns("shared-gpu");
    session.pair(&format!("{bw} D H")).healthy();
}
