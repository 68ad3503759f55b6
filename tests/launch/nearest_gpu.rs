//! `--gpu nearest` with the simulated driver, on made-up PCIe trees.

use crate::support::*;
use std::os::unix::fs::symlink;

/// Two sockets, of which the first has CPU 0 and the second half of the GPUs, and the second has CPU 1.
/// Each PCIe switch has two GPUs and a NIC. Adds a command `in-tree` that runs a program there.
fn host_with(gpus: usize) -> Workdir {
    let dir = Workdir::new().fake_gpu();
    let plug_in = |switch: usize, port: usize, card: String, link: String| {
        let path = format!(
            "sys/devices/pci000{switch}:00/0000:00:01.0/0000:01:00.0/0000:02:0{port}.0/{card}"
        );
        dir.write(&format!("{path}/numa_node"), if switch < gpus / 4 { "1" } else { "0" });
        std::fs::create_dir_all(dir.path(&link).parent().unwrap()).unwrap();
        symlink(dir.path(&path), dir.path(&link)).unwrap();
    };
    for gpu in 0..gpus {
        let card = format!("0000:{gpu}8:00.0");
        plug_in(gpu / 2, gpu % 2, card.clone(), format!("sys/bus/pci/devices/{card}"));
    }
    for nic in 0..gpus / 2 {
        dir.infiniband_port(".", &format!("mlx5_{nic}"), &[]);
        plug_in(
            nic,
            2,
            format!("0000:{nic}9:00.0"),
            format!("sys/class/infiniband/mlx5_{nic}/device"),
        );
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
            ["2 21 mlx5_1 PIX", "6 10 mlx5_3:1 PIX", "7 21 mlx5_3:1 PIX", "0 10 mlx5_1 NODE"];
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
