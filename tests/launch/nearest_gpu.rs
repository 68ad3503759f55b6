//! `--gpu nearest` and a scan's pairs of NIC and GPU, with the simulated driver, on made-up PCIe trees.

use crate::support::*;
use std::os::unix::fs::symlink;

/// Two sockets, of which the first has CPU 0 and the second half of the GPUs, and the second has CPU 1.
/// Each PCIe switch has two GPUs and a NIC.
fn host_with(gpus: usize) -> Workdir {
    tree(&Vec::from_iter((0..gpus / 2).map(|own| format!("g{} g{} n{own}", 2 * own, 2 * own + 1))))
}

/// Each switch has its GPUs and NICs, where `/` puts one behind a further switch, and the first half
/// of them are on NUMA node 1. Adds a command `in-tree` that runs a program there.
fn tree(switches: &[impl AsRef<str>]) -> Workdir {
    let (dir, mut gpus) = (Workdir::new().fake_gpu(), 0);
    for (switch, cards) in switches.iter().enumerate() {
        for (port, card) in cards.as_ref().split(' ').enumerate() {
            let (kind, number) = card.trim_start_matches('/').split_at(1);
            let inner = if card.starts_with('/') {
                format!("/0000:03:0{port}.0/0000:04:00.0")
            } else {
                String::new()
            };
            let address = format!("0000:{number}{}:00.0", if kind == "g" { 8 } else { 9 });
            let above = format!(
                "pci000{switch}:00/000{switch}:00:01.0/000{switch}:01:00.0/000{switch}:02:0{port}.0"
            );
            let path = format!("sys/devices/{above}{inner}/{address}");
            dir.write(
                &format!("{path}/numa_node"),
                if switch < switches.len() / 2 { "1" } else { "0" },
            );
            let link = if kind == "g" {
                gpus += 1;
                dir.write(&format!("{path}/class"), "0x030200");
                dir.write(&format!("{path}/vendor"), "0x10de");
                format!("sys/bus/pci/devices/{address}")
            } else {
                dir.infiniband_port(".", &format!("mlx5_{number}"), &[]);
                format!("sys/class/infiniband/mlx5_{number}/device")
            };
            std::fs::create_dir_all(dir.path(&link).parent().unwrap()).unwrap();
            symlink(dir.path(&path), dir.path(&link)).unwrap();
        }
    }
    for (node, distances) in ["10 21", "21 10"].into_iter().enumerate() {
        dir.write(&format!("node/node{node}/distance"), distances);
        dir.write(&format!("node/node{node}/cpulist"), node.to_string());
    }
    // UCX complains on stdout without it.
    std::fs::create_dir_all(dir.path("sys/class/net")).unwrap();
    let mounts = "mount --bind sys/class /sys/class; mount --bind sys/bus /sys/bus; mount --bind node /sys/devices/system/node";
    dir.script("in-tree", &format!("export FAKE_GPUS={gpus}; exec unshare -m sh -c '{mounts}; exec fake-gpu \"$@\"' - \"$@\""));
    dir
}

/// Each rank is a CPU and variables. Gives each one's card, its distance to the cores, its NIC and the path there.
fn chosen(dir: &Workdir, ranks: &[(u8, &str)]) -> Vec<String> {
    let job = "linkgauge multi_lat -m 1:1 -i 1 -x 0 --staged --gpu nearest --format json D D";
    let each = ranks
        .iter()
        .map(|(cpu, variables)| format!("-np 1 taskset -c {cpu} env {variables} in-tree {job}"));
    let record = dir.run(&format!("mpirun {}", Vec::from_iter(each).join(" : "))).ok().json();
    let describe = |rank: &serde_json::Value| {
        let (card, far) =
            (&rank["gpu"]["pci_address"].as_str().unwrap()[5..6], &rank["gpu"]["distance"]);
        format!("{card} {} {} {}", far["to_cores"], far["nic"], far["to_nic"]).replace('"', "")
    };
    list(&record["environment"]["ranks"]).iter().map(describe).collect()
}

mod testbed {
    use super::*;

    /// After Azure's ndv5-topo.xml, AWS's p4d-24xl-topo.xml, and what `nvidia-smi topo` prints on a DGX A100.
    #[test]
    #[ignore = "needs root and namespaces"]
    fn each_rank_of_a_scan_gets_a_nic_and_the_gpu_beside_it() {
        if !is_open_mpi() {
            skip!("UCX would try to open the made-up NICs");
        }
        let azure = ["g0 n0", "g1 n1", "g2 n2", "g3 n3", "g4 n4", "g5 n5", "g6 n6", "g7 n7"];
        let aws = ["g0 g1 n0", "g2 g3 n1", "g4 g5 n2", "g6 g7 n3"];
        let dgx = [
            "/g0 /g1 /n0 /n1",
            "/g2 /g3 /n2 /n3",
            "n4 n5",
            "/g4 /g5 /n6 /n7",
            "/g6 /g7 /n8 /n9",
            "n10 n11",
        ];
        for (switches, nics, path) in [
            (&azure[..], "0 1 2 3 4 5 6 7", "PIX"),
            (&aws, "0 0 1 1 2 2 3 3", "PIX"),
            (&dgx, "0 1 2 3 6 7 8 9", "PXB"),
        ] {
            let dir = tree(switches);
            let scan = "env -u UCX_NET_DEVICES in-tree linkgauge scan --cuda-aware yes -m 1K --time-per-link 1ms --rounds 1 --serial --output r.json D D";
            dir.on_hosts("2", &crate::rails::launch(2, 8, scan));
            let record = dir.json("r.json");
            let mut ranks = list(&record["environment"]["ranks"])[8..].to_vec();
            ranks.sort_by_key(|rank| rank["gpu"]["index"].as_u64());
            let nic = |rank: &serde_json::Value| {
                rank["nic"].as_str().unwrap().replace("mlx5_", "").replace(":1", "")
            };
            assert_eq!(Vec::from_iter(ranks.iter().map(nic)).join(" "), nics);
            for (index, rank) in ranks.iter().enumerate() {
                assert!(
                    rank["gpu"]["index"] == index && rank["gpu"]["distance"]["to_nic"] == path,
                    "{rank}"
                );
                assert_eq!(rank["gpu"]["distance"]["to_cores"], 10, "{rank}");
            }
        }
    }

    #[test]
    #[ignore = "needs root and namespaces"]
    fn each_rank_gets_a_gpu_of_its_own_on_its_socket() {
        let alternating = [(0, ""), (1, ""), (0, ""), (1, "")];
        let expected =
            ["2 10 mlx5_1:1 PIX", "1 10 mlx5_0:1 PIX", "3 10 mlx5_1:1 PIX", "0 10 mlx5_0:1 PIX"];
        assert_eq!(chosen(&host_with(4), &alternating), expected);
    }

    #[test]
    #[ignore = "needs root and namespaces"]
    fn a_named_nic_comes_before_the_cores_and_a_mask_before_both() {
        let ranks = [
            (0, "FI_CXI_DEVICE_NAME=mlx5_1"),
            (0, "CUDA_VISIBLE_DEVICES=1,6"),
            (1, "CUDA_VISIBLE_DEVICES=7"),
            (1, "CUDA_VISIBLE_DEVICES=0,4 FI_CXI_DEVICE_NAME=mlx5_1"),
        ];
        let expected =
            ["2 21 mlx5_1:1 PIX", "6 10 mlx5_3:1 PIX", "7 21 mlx5_3:1 PIX", "0 10 mlx5_1:1 NODE"];
        assert_eq!(chosen(&host_with(8), &ranks), expected);
    }

    #[test]
    #[ignore = "needs root and namespaces"]
    fn a_nic_that_is_ruled_out_draws_no_gpu() {
        let found = chosen(
            &host_with(8),
            &[
                (0, "OMPI_MCA_btl_openib_if_include=^mlx5_0,mlx5_2"),
                (1, "OMPI_MCA_btl_openib_if_include=^mlx5_0,mlx5_2"),
            ],
        );
        assert!(
            found.iter().all(|own| own.ends_with("mlx5_1:1 PIX") || own.ends_with("mlx5_3:1 PIX")),
            "{found:?}"
        );
    }
}
