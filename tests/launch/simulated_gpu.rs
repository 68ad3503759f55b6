//! Our handling of device buffers, against a simulated driver. tests/gpu has the real thing.

use crate::support::*;

#[test]
fn a_device_buffer_without_a_gpu_is_refused() {
    pair("bw D D").refused(&["rank 0", "has no GPU"]);
}

#[test]
fn only_a_rank_with_device_buffers_needs_a_gpu() {
    let dir = Workdir::new().fake_gpu();
    let launch = |operands| {
        let bw = format!("fake-gpu bw -m 8 --cuda-aware yes {operands}");
        dir.run(&format!("mpirun -np 1 {bw} : -np 1 env FAKE_GPUS=0 {bw}"))
    };
    launch("D D").refused(&["rank 1", "has no GPU", "CUDA_ERROR_NO_DEVICE"]);
    let buffers = "# Send Buffer on DEVICE (D) and Receive Buffer on HOST (H)";
    assert_eq!(launch("D H").healthy().header()[..2], ["# OSU MPI-CUDA Bandwidth Test", buffers]);
}

#[test]
fn an_mpi_without_cuda_support_is_refused() {
    let dir = Workdir::new().fake_gpu();
    dir.pair("fake-gpu bw H D").refused(&["not CUDA-aware", "--staged", "--cuda-aware yes"]);
}

#[test]
fn the_gpu_is_the_local_rank_modulo_the_count() {
    let dir = Workdir::new().fake_gpu();
    for (variables, expected) in [("", [0, 1]), ("FAKE_GPUS=1", [0, 0]), ("LOCAL_RANK=3", [1, 1])] {
        let bw = "fake-gpu bw -m 1 --cuda-aware yes --format json D D";
        let record = dir.pair(&format!("env {variables} {bw}")).ok().json();
        for (rank, index) in list(&record["environment"]["ranks"]).iter().zip(expected) {
            assert_eq!(rank["gpu"]["index"], index);
            assert!(rank["gpu"]["uuid"].as_str().unwrap().starts_with(&format!("GPU-a{index}")));
        }
    }
}

#[test]
fn ranks_that_share_a_gpu_share_its_memory() {
    let bw = "env FAKE_GPU_MIB=100 FAKE_GPUS=1 fake-gpu bw -m 60M:60M --cuda-aware yes D D";
    Workdir::new().fake_gpu().pair(bw).refused(&["2 ranks need 120.0 MiB", "on GPU 0"]);
}

#[test]
fn a_crash_in_a_device_buffer_is_explained() {
    let bw = "env FAKE_GPU_PROTECT=1 fake-gpu bibw -m 8 --cuda-aware yes D D";
    Workdir::new().fake_gpu().pair(bw).fails(&["took a device buffer for host memory", "UCX_TLS"]);
}

#[test]
fn a_shared_gpu_is_a_warning_only_if_both_ranks_use_it() {
    let dir = Workdir::new().fake_gpu();
    let bw = "env FAKE_GPUS=1 fake-gpu bw -m 8 -i 2 -c --cuda-aware yes";
    dir.pair(&format!("{bw} D D")).ok().warns("shared-gpu");
    dir.pair(&format!("{bw} D H")).healthy();
}

#[test]
fn staged_data_never_shows_mpi_a_device_address() {
    let dir = Workdir::new().fake_gpu();
    for job in
        ["bw D H", "bw H D", "bibw D D", "latency D P", "mbw_mr D D", "bibw --sends-first MD D"]
    {
        let flags = "--staged --chunk-size 4K -c -m 0,1,4K,50001 -i 3 -x 1";
        let table =
            dir.pair(&format!("env FAKE_GPU_PROTECT=1 fake-gpu linkgauge {job} {flags}")).healthy();
        assert_eq!(table.prints(&["# Staged through"]).stdout.matches("Pass").count(), 4);
    }
}

#[test]
fn the_toolkits_stub_does_not_hide_the_driver() {
    let dir = Workdir::new().fake_gpu();
    dir.write("stub.c", "int cuInit(unsigned flags) { return 34; }");
    dir.run("cc -shared -fPIC -o libcuda.so stub.c").ok();
    dir.pair("fake-gpu sh -c 'LD_LIBRARY_PATH=$PWD:$LD_LIBRARY_PATH exec bw -m 8 --staged D D'")
        .healthy();
}

#[test]
fn a_driver_that_lacks_a_function_is_called_too_old() {
    let dir = Workdir::new();
    dir.write("old.c", "int cuInit(unsigned flags) { return 0; }");
    dir.run("cc -shared -fPIC -o libcuda.so.1 old.c").ok();
    dir.pair("sh -c 'LD_LIBRARY_PATH=$PWD:$LD_LIBRARY_PATH exec bw -m 8 -d cuda D D'")
        .fails(&["must be updated to 9.2 or later"]);
}

#[test]
fn mig_slices_of_one_card_are_gpus_of_their_own() {
    let bw = "env FAKE_GPU_MIB=100 FAKE_MIG=1 fake-gpu bw -m 60M:60M -i 1 -x 0 -W 1 --skip-data-check --cuda-aware yes --format json D D";
    let record = Workdir::new().fake_gpu().pair(bw).healthy().json();
    let uuid =
        |rank: usize| &record["environment"]["ranks"][rank]["gpu"]["uuid"].as_str().unwrap()[..6];
    assert_eq!([uuid(0), uuid(1)], ["MIG-b0", "MIG-b1"]);
}

#[test]
fn gpus_can_be_chosen() {
    let dir = Workdir::new().fake_gpu();
    let record = dir.pair("fake-gpu bw -m 1 --staged --gpu 1,0 --format json D D").healthy().json();
    assert_eq!(record["environment"]["ranks"][0]["gpu"]["index"], 1);
    dir.pair("fake-gpu bw --staged --gpu 2 D D").refused(&["--gpu asks for device 2"]);
}

#[test]
fn managed_memory_is_limited_to_what_the_gpu_has_free() {
    let bw = "fake-gpu bw -m 32M:32M --cuda-aware yes MH MH";
    Workdir::new().fake_gpu().pair(bw).refused(&["2.0 GiB", "free on GPU"]);
}

#[test]
fn openacc_without_a_device_is_refused() {
    let bw = "fake-gpu bw --staged -d openacc D D";
    Workdir::new().fake_gpu().pair(bw).refused(&["OpenACC runtime"]);
}

#[test]
fn sweep_takes_operands_as_a_benchmark_does() {
    let sweep =
        "fake-gpu linkgauge sweep --benchmarks latency -m 64:64 --pages default --paths staged D H";
    Workdir::new().fake_gpu().pair(sweep).ok().prints(&["latency, GPU to host", "--staged D H"]);
}

#[test]
fn a_staged_window_is_in_flight_at_once() {
    let dir = Workdir::new().fake_gpu().interpose("trace");
    dir.pair("fake-gpu trace bw --staged -W 48 -m 8:8 -i 1 -x 0 D D").healthy();
    let calls = crate::traffic::traced(&dir, 2);
    assert_eq!(calls[0][1], "Isend 8 MPI_CHAR peer=1 tag=100 x48");
    assert_eq!(calls[1][1], "Irecv 8 MPI_CHAR peer=0 tag=100 x48");
}

#[test]
fn a_passive_target_touches_its_buffers_in_every_iteration() {
    let dir = Workdir::new().fake_gpu();
    for job in ["put_bw H MD", "get_bw H MD", "acc_latency --cache touched H D"] {
        let flags = "-m 8:8 -i 5 -x 2 --cuda-aware yes --skip-data-check";
        let outcome = dir.pair(&format!("env FAKE_GPU_ECHO=1 fake-gpu linkgauge {job} {flags}"));
        assert_eq!(outcome.ok().messages(), ["kernel"; 7], "{job}");
    }
}
