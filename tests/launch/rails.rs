//! Hosts with several NICs, on the testbed.

use crate::support::*;
use serde_json::json;

const UCX: &str = "OMPI_MCA_pml=ucx OMPI_MCA_pml_ucx_tls=any OMPI_MCA_pml_ucx_devices=any";

/// With so many ranks on each host.
pub fn launch(hosts: usize, ranks: usize, command: &str) -> String {
    let places = Vec::from_iter((1..=hosts).map(|host| format!("h{host}:{ranks}"))).join(",");
    format!("mpirun -np {} -host {places} {command}", hosts * ranks)
}

#[test]
#[ignore = "needs root and namespaces"]
fn one_launch_names_the_slow_nic() {
    let (dir, script) = (Workdir::new(), launch(3, 2, "linkgauge scan --output r.json"));
    judged!(3, dir.on_hosts("3 --nics 2 --rate 200mbit --slow h3.1=50mbit", &script)).prints(&[
        "eth1  all at once",
        "! 6.",
        "--exclude=h3\n",
        "Verdict: FAIL: h3's eth1 is ",
    ]);
    let scan = &dir.json("r.json")["scan"];
    assert_eq!(scan["suspect_ports"], json!([{"host": "h3", "port": "eth1"}]));
    assert_eq!(scan["untested_ports"], json!([]));
    dir.run("linkgauge report r.json && cat report.html")
        .ok()
        .prints(&["eth1 is at 2", "Over eth0"]);
}

#[test]
#[ignore = "needs root and namespaces"]
fn ports_that_were_left_out_are_a_doubt_unless_the_user_chose_so() {
    let (dir, cluster) = (Workdir::new(), "2 --nics 3 --rate 200mbit");
    let outcome = dir.on_hosts(cluster, &format!("{UCX} mpirun -np 2 linkgauge check")).exits(2);
    outcome.finds(
        "untested-ports",
        &["of h[1-2]", if is_open_mpi() { "-np 6 --host h1:3,h2:3" } else { "-n 6 -ppn 3" }],
    );
    judged!(
        0,
        dir.on_hosts(cluster, &format!("{UCX} UCX_NET_DEVICES=eth1 mpirun -np 2 linkgauge check"))
    );
}

#[test]
#[ignore = "needs root and namespaces"]
fn a_variable_that_one_rank_lacks_is_named() {
    let script =
        "mpirun -np 1 env UCX_RNDV_THRESH=9000 latency -m 8:8 -i 9 : -np 1 latency -m 8:8 -i 9";
    let outcome =
        Workdir::new().on_hosts("2", &format!("{UCX} {script}")).ok().warns("uneven-settings");
    assert!(outcome.stderr.contains("differ in UCX_RNDV_THRESH;"), "{outcome}");
}

#[test]
#[ignore = "needs root and namespaces"]
fn a_check_between_gpus_names_the_layer_that_loses_the_rate() {
    let dir = Workdir::new().fake_gpu().interpose("slow_gpu");
    let check = "SLOW_HOST=h2 SLOW_GPU=0 mpirun -np 2 slow_gpu fake-gpu linkgauge check --cuda-aware yes --ignore shared-gpu D D";
    dir.on_hosts("2 --rate 200mbit", check)
        .exits(2)
        .prints(&["host to host", "GPU to host", "GPU to GPU"])
        .finds("gpu-path", &["on the way out of rank 1's GPU;", "on h2 the messages take TCP"]);
}

mod slow {
    use super::*;

    #[test]
    #[ignore = "needs root and namespaces"]
    fn four_sound_rails_pass_under_ucx_and_are_each_held_to_the_mark() {
        let script = format!("{UCX} {}", launch(4, 4, "linkgauge scan --min-bandwidth 160mbit"));
        judged!(0, Workdir::new().on_hosts("4 --nics 4 --rate 200mbit", &script))
            .prints(&["4 hosts with 4 rails"])
            .passes_as("healthy\n");
    }

    #[test]
    #[ignore = "needs root and namespaces"]
    fn a_port_that_is_down_is_named_and_the_others_keep_their_rails() {
        let script =
            format!("on-host h2 ip link set eth1 down; {}", launch(2, 3, "linkgauge check"));
        Workdir::new()
            .on_hosts("2 --nics 3 --rate 200mbit", &script)
            .exits(3)
            .prints(&["Verdict: FAIL: h2's eth1 is "]);
    }

    #[test]
    #[ignore = "needs root and namespaces"]
    fn a_rail_that_went_unmeasured_is_no_pass() {
        let run = |before: &str, ranks: usize, flags: &str| {
            let script =
                format!("{before}; {}", launch(2, ranks, &format!("linkgauge scan {flags}")));
            Workdir::new().on_hosts("2 --nics 3 --rate 200mbit", &script)
        };
        run("on-host h2 ip addr flush dev eth2", 3, "")
            .exits(2)
            .finds("port-down", &["missing on h2, where h1 has eth0, eth1, eth2;"]);
        run("for host in h1 h2; do on-host $host ip link set eth2 down; done", 3, "")
            .exits(2)
            .finds("port-down", &["eth2 of h1 is down"]);
        run("true", 1, "--rail eth0,eth1").exits(2).finds("untested-ports", &["eth1 of h[1-2]"]);
    }

    #[test]
    #[ignore = "needs root and namespaces"]
    fn a_slower_class_is_held_to_the_sum_of_its_own_rails() {
        let script = launch(3, 2, "linkgauge scan --link-rate 200mbit --host-rate h3=100mbit");
        let cluster = "3 --nics 2 --rate 200mbit --slow h3.0=100mbit --slow h3.1=100mbit";
        judged!(0, Workdir::new().on_hosts(cluster, &script)).prints(&["all at once"]);
    }

    #[test]
    #[ignore = "needs root and namespaces"]
    fn a_nic_that_reaches_nobody_is_named_and_the_rest_is_scanned() {
        let script = format!("set-link h3.1 cut; {}", launch(3, 2, "linkgauge scan"));
        Workdir::new()
            .on_hosts("3 --nics 2 --rate 200mbit", &script)
            .exits(4)
            .prints(&["dead", "Verdict: FAIL: h3's eth1 is dead"]);
    }

    #[test]
    #[ignore = "needs root and namespaces"]
    fn what_a_hosts_nics_share_shows_only_with_all_at_once() {
        // Both NICs of such a host send through one queue.
        let narrow = |hosts: &str| {
            format!(
            "for host in {hosts}; do on-host $host 'ip link add both up mtu 9000 type ifb
                tc qdisc add dev both root tbf rate 110mbit burst 32k limit 4m
                for nic in eth0 eth1; do tc qdisc add dev $nic clsact
                    tc filter add dev $nic egress u32 match u32 0 0 action mirred egress redirect dev both; done' || exit 125
            done; {}",
            launch(4, 2, "linkgauge scan")
        )
        };
        let (dir, cluster) = (Workdir::new(), "4 --nics 2 --rate 100mbit");
        judged!(3, dir.on_hosts(cluster, &narrow("h3")))
            .prints(&["Verdict: FAIL: with all NICs at once, h3 ", "--exclude=h3\n"]);
        let outcome = dir
            .on_hosts(cluster, &narrow("h1 h2 h3 h4"))
            .exits(2)
            .prints(&["warning[shared-limit]"]);
        // The queue passes 55%. The rail that ends last has it alone for a window.
        let share = outcome.stdout.split("gets only ").nth(1).unwrap().split('%').next().unwrap();
        assert!((50..=62).contains(&share.parse().unwrap()), "{outcome}");
    }

    #[test]
    #[ignore = "needs root and namespaces"]
    fn a_gpu_is_named_where_its_nic_is_sound_from_the_hosts_memory() {
        let dir = Workdir::new().fake_gpu().interpose("slow_gpu");
        let scan = "slow_gpu fake-gpu linkgauge scan --cuda-aware yes --ignore shared-gpu --output r.json D D";
        let script = format!("SLOW_HOST=h2 SLOW_GPU=1 {}", launch(4, 2, scan));
        judged!(3, dir.on_hosts("4 --nics 2 --rate 200mbit", &script))
            .prints(&["Verdict: FAIL: over eth1, h2's GPU 1 is at "]);
        assert_eq!(dir.json("r.json")["scan"]["suspect_ports"], json!([]));
    }

    #[test]
    #[ignore = "needs root and namespaces"]
    fn the_counters_show_a_nic_that_the_kernel_sends_around() {
        if !is_open_mpi() {
            skip!("UCX takes no interface without a route of its own");
        }
        let script = "for h in 1 2; do on-host h$h \"ip address flush dev eth1
            ip address add 10.77.0.10$h/24 dev eth1; sysctl -q net.ipv4.conf.all.rp_filter=0 net.ipv4.conf.eth0.rp_filter=0
            ip neighbour replace 10.77.0.10$((3 - h)) lladdr 02:77:00:00:00:0$((3 - h)) dev eth0\"
            done; mpirun -np 2 linkgauge scan --rail eth1";
        Workdir::new()
            .on_hosts("2 --nics 2", script)
            .exits(2)
            .finds("wrong-rail", &["took eth0", "10.77.0.0/24"]);
    }

    #[test]
    #[ignore = "needs root and namespaces"]
    fn a_bridge_with_one_address_on_both_hosts_is_named_with_its_flag() {
        if !is_open_mpi() {
            skip!("UCX keeps to the testbed's NICs");
        }
        let script = "for host in h1 h2; do on-host $host 'ip link add docker0 up type bridge
            ip address add 172.17.0.1/16 dev docker0; ip link add v0 up master docker0 type veth peer name v1
            ip link set v1 up'; done; mpirun -np 2 linkgauge check --timeout 3";
        let outcome = Workdir::new().on_hosts("2", script).exits(4);
        assert!(outcome.stderr.contains("btl_tcp_if_exclude lo,docker0"), "{outcome}");
    }
}
