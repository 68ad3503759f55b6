//! `--via nccl`, against a simulated NCCL on the simulated driver. tests/gpu has the real thing.

use crate::support::*;

/// MPI would crash on these device buffers.
const GPU: &str = "env FAKE_GPU_PROTECT=1 fake-gpu";

#[test]
fn messages_arrive_whole_under_an_mpi_without_gpu_support() {
    let dir = Workdir::new().fake_nccl();
    for job in ["bw", "bibw", "latency", "mbw_mr"] {
        let table = dir
            .pair(&format!("{GPU} linkgauge {job} --via nccl -c -m 0,1,4K,500001 -i 3 -x 1 --ignore network-on-one-host"))
            .healthy();
        assert_eq!(table.stdout.matches("Pass").count(), 4, "{table}");
    }
    let flipped = format!("env FAKE_NCCL_FAULT=flip {GPU} bw --via nccl -c -m 8K:8K -i 1");
    dir.pair(&flipped).fails(&["data arrived wrong in bw at size 8192"]);
}

#[test]
fn every_output_names_nccl_and_never_pools_with_mpi() {
    let dir = Workdir::new().fake_nccl();
    let bw = "env NCCL_DEBUG=INFO fake-gpu bw -m 8:8 --cuda-aware yes";
    let table =
        dir.pair(&format!("{bw} --via nccl --output nccl.json >nccl.log && cat nccl.log")).ok();
    assert!(table.header().contains(&"# Via NCCL: NCCL 2.28.9 with NCCL_DEBUG=INFO"), "{table}");
    assert!(!table.stdout.contains("NCCL INFO") && table.stderr.contains("NCCL INFO"), "{table}");
    let record = dir.json("nccl.json");
    assert_eq!(record["runs"][0]["settings"]["via"], "nccl");
    assert_eq!(record["environment"]["nccl_library"], "NCCL 2.28.9");
    dir.run("linkgauge convert nccl.log --format csv").healthy().prints(&["bw --via nccl D D"]);
    dir.pair(&format!("{bw} --via mpi --output mpi.json D D")).healthy();
    let both = "mkdir both; cp *.json both; cp -r both again; linkgauge compare both again";
    dir.run(both).ok().prints(&["bw --via nccl D D: ", "bw D D: "]);
    dir.run("linkgauge compare mpi.json nccl.json").refused(&["bw --via nccl D D"]);
}

#[test]
fn what_nccl_cannot_do_is_refused_with_the_way_out() {
    let dir = Workdir::new().fake_nccl();
    for (job, words) in [
        ("bw --via nccl H D", "give `D D`, or no operands"),
        ("bw --via nccl --staged", "leave out one of them"),
        ("bibw --via nccl --split", "run bw each way"),
        ("put_bw --via nccl", "times a feature of MPI"),
        ("load --via nccl", "load runs over MPI alone"),
    ] {
        dir.run(&format!("linkgauge {job}")).refused(&[words]);
    }
    for (variable, words) in [
        ("FAKE_GPUS=1", ["have the same GPU", "an NCCL_HOSTID of its own"]),
        ("FAKE_GPUS=0", ["rank 0", "has no GPU"]),
        ("FAKE_NCCL_VERSION=2604", ["has NCCL 2.6.4", "load 2.7 or later"]),
        ("NCCL_SOCKET_IFNAME=none", ["failed to start on rank 0", "no socket interface found"]),
    ] {
        dir.pair(&format!("env {variable} {GPU} bw --via nccl")).refused(&words);
    }
    dir.run("mpirun -np 1 fake-gpu bw --via nccl : -np 1 env FAKE_NCCL_VERSION=21903 fake-gpu bw --via nccl")
        .refused(&["NCCL 2.28.9 and NCCL 2.19.3; load the same on every host"]);
    dir.run("rm fake-gpu/libnccl.so.2; mpirun -np 2 fake-gpu bw --via nccl")
        .refused(&["cannot load NCCL (libnccl.so.2", "LD_LIBRARY_PATH"]);
}

#[test]
fn an_error_of_nccls_ends_the_job_with_the_pair_named() {
    let dir = Workdir::new().fake_nccl();
    let broken = format!("env FAKE_NCCL_FAULT=reset {GPU} linkgauge");
    let words = ["NCCL failed between rank 0 on", "and rank 1 on", "Connection closed"];
    dir.pair(&format!("{broken} bw --via nccl -m 8K:8K")).fails(&words);
    dir.pair(&format!("{broken} watch --via nccl --every-rank --duration 1m")).fails(&words);
    let scan = dir
        .pair(&format!("{broken} scan --via nccl --every-rank --deadline 2 --output r.json"))
        .exits(4);
    assert!(words.iter().all(|word| scan.stderr.contains(word)), "{scan}");
    assert_eq!(list(&dir.json("r.json")["scan"]["dead_links"]).len(), 1);
}

#[test]
fn a_sweep_races_nccl_against_mpi_where_it_can_run() {
    let dir = Workdir::new().fake_nccl();
    let sweep = "fake-gpu linkgauge sweep --benchmarks bw,put_bw -W 4 -m 64:64 --time-per-size 2ms --cuda-aware yes --format json D D";
    let vias = |record: &serde_json::Value| {
        list(&record["runs"]).iter().filter(|run| run["settings"]["via"] == "nccl").count()
    };
    let record = dir.pair(sweep).ok().json();
    assert_eq!((list(&record["runs"]).len(), vias(&record)), (4, 1));
    let record = dir.pair(&format!("env FAKE_GPUS=1 {sweep}")).ok().json();
    assert_eq!((list(&record["runs"]).len(), vias(&record)), (3, 0));
    assert!(record["sweep"]["skipped"].to_string().contains("have the same GPU"), "{record}");
}

mod testbed {
    use super::*;

    /// The simulated GPUs of all hosts have the same UUIDs, and the hosts share two cores.
    const JOB: &str = "env NCCL_SOCKET_IFNAME=eth0 FAKE_GPU_PROTECT=1 fake-gpu linkgauge";
    const FLAGS: &str = "--via nccl --ignore shared-gpu,shared-core --output r.json";

    #[test]
    #[ignore = "needs root and namespaces"]
    fn a_check_reads_the_link_and_names_sockets_beside_an_rdma_port() {
        let dir = Workdir::new().fake_nccl();
        dir.infiniband_port(".", "mlx5_0", &[]);
        let with_port = "cp -a sys/class class.$$; cp -a /sys/class/net class.$$; mount --bind class.$$ /sys/class";
        dir.script(
            "with-port",
            &format!("exec unshare -m sh -c '{with_port}; exec \"$@\"' - \"$@\""),
        );
        dir.on_hosts("2", &format!("mpirun -np 2 with-port {JOB} check {FLAGS}")).exits(2).prints(
            &["NCCL 2.28.9 with NCCL_SOCKET_IFNAME=eth0", "warning[rdma-idle]", "NCCL_IB_DISABLE"],
        );
        assert!((10.0..50.7).contains(&number(&dir.json("r.json")["check"]["bandwidth_mb_s"])));
    }

    #[test]
    #[ignore = "needs root and namespaces"]
    fn a_rail_is_not_blamed_for_a_cut_in_another() {
        let dir = Workdir::new().fake_nccl();
        let job = format!(
            "mpirun -np 3 {JOB} scan {FLAGS} --rail eth1 --deadline 3 --time-per-link 20ms -m 64K"
        );
        judged!(0, dir.on_hosts("3 --nics 2 --slow h2:h3.0=cut", &job));
        assert!(list(&dir.json("r.json")["scan"]["dead_links"]).is_empty());
    }

    mod slow {
        use super::*;

        #[test]
        #[ignore = "needs root and namespaces"]
        fn a_scan_names_a_dead_pair_and_goes_on_to_the_slow_host() {
            let dir = Workdir::new().fake_nccl();
            let job = format!(
                "mpirun -np 4 {} scan {FLAGS} --deadline 3 --time-per-link 50ms -m 128K",
                JOB.replace("eth0", "eth1")
            );
            dir.on_hosts(
                "4 --nics 2 --slow h4.1=50mbit --slow h2:h3.1=cut",
                &format!("OMPI_MCA_btl_tcp_if_include=eth0 UCX_NET_DEVICES=eth0 {job}"),
            )
            .exits(4);
            let scan = &dir.json("r.json")["scan"];
            assert_eq!(scan["dead_links"], serde_json::json!([{"from": "h2", "to": "h3"}]));
            assert_eq!(
                (&scan["via"], &scan["suspect_hosts"]),
                (&"nccl".into(), &serde_json::json!(["h4"]))
            );
            dir.run("linkgauge convert r.json --format csv")
                .prints(&["labels,via,rail\n", ",nccl,\n"]);
        }
    }
}
