//! `linkgauge node`, on made-up trees and on this machine.

use crate::support::*;

const NODE: &str = "linkgauge node --sysroot copy";

fn four_ports() -> Workdir {
    let dir = Workdir::new();
    (0..4).for_each(|index| dir.infiniband_port("copy", &format!("mlx5_{index}"), &[]));
    dir
}

fn reason(dir: &Workdir, flags: &str) -> (i32, String) {
    let outcome = dir.run(&format!("{NODE} --format reason {flags}"));
    assert_eq!((outcome.stdout.lines().count(), &*outcome.stderr), (1, ""), "{outcome}");
    (outcome.status, outcome.stdout.trim_end().into())
}

#[test]
fn this_machine_gets_a_record_that_converts_unchanged() {
    let dir = Workdir::new();
    let record = dir.run("linkgauge node --format json --output node.json").json();
    assert!(record["node"]["ports"].is_array() && record["verdict"].is_string(), "{record}");
    assert_eq!(dir.run("linkgauge convert node.json").healthy().json()["node"], record["node"]);
}

#[test]
fn what_the_site_expects_is_a_pass_mark() {
    let dir = four_ports();
    dir.run(NODE).healthy().prints(&["mlx5_3:1  InfiniBand  active  400 Gbit/s (4X NDR)"]);
    assert_eq!(reason(&dir, "--expect-ports 4 --expect-rate 400gbit"), (0, "pass".into()));
    for (flags, cause) in [
        ("--expect-ports 5", "the host has 4 active RDMA ports where 5 should be"),
        ("--expect-ports mlx5_0,mlx5_7", "mlx5_7 is missing"),
        ("--expect-gpus 1", "the host has 0 of 1 expected GPUs"),
        (
            "--expect-ports mlx5_2 --expect-rate 800gbit",
            "mlx5_2:1 runs at 400 Gbit/s (4X NDR), where 800 Gbit/s is expected",
        ),
    ] {
        assert_eq!(reason(&dir, flags), (3, format!("FAIL: {cause}")));
    }
}

#[test]
fn an_alarm_needs_a_count_that_rose_and_clears_when_it_stops() {
    let dir = four_ports();
    let after = |count: u32, flags: &str| {
        dir.infiniband_port("copy", "mlx5_1", &[&format!("counters/link_downed={count}")]);
        reason(&dir, flags)
    };
    let old = "doubtful: mlx5_1:1 has counted link_downed 9 at some time";
    assert_eq!([after(9, "--strict"), after(9, "--state s")], [(3, old.into()), (0, old.into())]);
    let risen = "FAIL: mlx5_1:1 has counted link_downed +2 since the last run";
    assert_eq!(after(11, "--state s"), (3, risen.into()));
    assert_eq!(after(11, "--state s"), (0, "pass".into()));
    dir.write("copy/proc/sys/kernel/random/boot_id", "after-a-restart\n");
    assert_eq!(after(12, "--state s").0, 0);
}

#[test]
fn a_card_that_vanishes_fails_until_it_is_back() {
    let dir = four_ports();
    assert_eq!(reason(&dir, "--state s").0, 0);
    dir.run("rm -r copy/sys/class/infiniband/mlx5_3").ok();
    let gone = (3, "FAIL: mlx5_3:1 is gone, though an earlier run saw it".to_owned());
    assert_eq!([reason(&dir, "--state s"), reason(&dir, "--state s")], [gone.clone(), gone]);
    assert_eq!(reason(&dir, "--state s --skip-ports mlx5_3 --expect-ports mlx5_3").0, 0);
    dir.infiniband_port("copy", "mlx5_3", &[]);
    assert_eq!(reason(&dir, "--state s"), (0, "pass".into()));
}

#[test]
fn missing_empty_and_unreadable_files_are_ordinary() {
    let dir = four_ports();
    let spoil =
        "cd copy/sys/class/infiniband && rm -r mlx5_0/ports/1/counters mlx5_1/ports/1/rate &&
        : >mlx5_2/ports/1/rate && mkdir mlx5_2/fw_ver && ln -s nowhere mlx5_3/device &&
        printf '\\377\\0' >mlx5_3/ports/1/counters/link_downed";
    dir.run(spoil).ok();
    assert_eq!(reason(&dir, ""), (0, "pass".into()));
    dir.write("copy/sys/class/infiniband/mlx5_0/ports/1/state", "");
    assert_eq!(reason(&dir, "").1, "doubtful: the host does not show the state of mlx5_0:1");
}

#[test]
fn a_file_that_is_not_this_hosts_state_is_refused_and_kept() {
    let dir = four_ports();
    dir.write("notes", "mine\n");
    dir.run(&format!("{NODE} --state notes")).fails(&["notes is not a state file"]);
    let bad = dir.run(&format!("{NODE} --state notes --expect-ports 5"));
    assert!(bad.status == 3 && bad.stderr.contains("not a state file"), "{bad}");
    assert_eq!(dir.read("notes"), "mine\n");
    dir.run(&format!("{NODE} --state s")).healthy();
    dir.write("copy/proc/sys/kernel/hostname", "other\n");
    dir.run(&format!("{NODE} --state s")).fails(&["this is 'other'"]);
    dir.write("copy/proc/sys/kernel/random/boot_id", "one-boot\n");
    dir.run(&format!("{NODE} --state t")).healthy();
    dir.write("copy/proc/sys/kernel/hostname", "other.cluster\n");
    dir.run(&format!("{NODE} --state t")).healthy();
    dir.run("linkgauge node --sysroot copy/sys").refused(&["has no sys/class"]);
}

#[test]
fn a_state_that_was_cut_off_gives_way_to_a_new_one() {
    let dir = four_ports();
    assert_eq!(reason(&dir, "--state s").0, 0);
    let whole = dir.read("s");
    for (count, length) in (1..).zip([1, 9, 40, whole.len() / 2, whole.len() - 3]) {
        dir.write("s", &whole[..length]);
        assert_eq!(reason(&dir, "--state s").0, 0, "{length}");
        dir.infiniband_port("copy", "mlx5_1", &[&format!("counters/link_downed={count}")]);
        assert_eq!(reason(&dir, "--state s").0, 3, "{length}");
    }
}

#[test]
fn a_stream_is_written_to_and_a_replaced_file_keeps_its_mode() {
    let dir = four_ports();
    for stream in ["/dev/stdout >>log", "/dev/stderr 2>>log", "/dev/fd/7 7>>log"] {
        dir.write("log", "earlier\n");
        dir.run(&format!("{NODE} --output {stream}")).ok();
        let log = dir.read("log");
        assert!(log.starts_with("earlier\n") && log.contains("\"schema\""), "{stream}: {log}");
    }
    dir.run(&format!("chmod 604 log; {NODE} --output log >/dev/null; stat -c %a log"))
        .prints(&["604"]);
    dir.run(&format!("{NODE} --state s --output ./s")).refused(&["is also the input"]);
}

/// Adds a port of a card on a bus of its own, with these files.
fn plug_in(dir: &Workdir, name: &str, address: &str, of_port: &[&str]) {
    dir.infiniband_port("copy", name, of_port);
    let card = format!("copy/sys/devices/pci0000:00/0000:00:{}.0/0000:{address}", &address[..2]);
    let link = ["current_link_speed=16.0 GT/s PCIe", "current_link_width=16"];
    for (file, text) in link.iter().filter_map(|own| own.split_once('=')) {
        dir.write(&format!("{card}/{file}"), text);
    }
    let device = dir.path(&format!("copy/sys/class/infiniband/{name}/device"));
    std::os::unix::fs::symlink(dir.path(&card), device).unwrap();
}

/// Eight RoCE ports that have not yet sent, and a slower one of the front end.
fn roce_host() -> Workdir {
    let dir = Workdir::new();
    for index in 0..9 {
        let (name, rate) = (format!("mlx5_{index}"), if index < 8 { 400 } else { 100 });
        let port = [
            "link_layer=Ethernet",
            &format!("rate={rate} Gb/sec (4X EDR)"),
            &format!("gid_attrs/ndevs/0=eth{index}"),
        ];
        dir.infiniband_port("copy", &name, &port);
        dir.write(&format!("copy/sys/class/infiniband/{name}/hca_type"), format!("MT{rate}"));
        dir.write(&format!("copy/sys/class/net/eth{index}/mtu"), "9000");
        dir.write(&format!("copy/sys/class/net/eth{index}/carrier_down_count"), "0");
    }
    dir
}

#[test]
fn the_front_end_neither_stands_in_for_the_fabric_nor_fails_it() {
    let dir = roce_host();
    let flags = "--expect-ports 8 --expect-rate 400gbit --state state";
    assert_eq!(reason(&dir, flags), (0, "pass".into()));
    dir.write("copy/sys/class/net/eth8/carrier_down_count", "1");
    assert_eq!(reason(&dir, flags).0, 0);
    dir.write("copy/sys/class/infiniband/mlx5_3/ports/1/state", "1: DOWN");
    for flags in ["--expect-ports 8", flags] {
        let (status, reason) = reason(&dir, flags);
        assert!(
            status == 3 && reason.starts_with("FAIL: mlx5_3:1 is down") && !reason.contains("_8"),
            "{reason}"
        );
    }
}

#[test]
fn an_odd_mtu_a_shared_slot_and_a_device_without_ports_are_doubts() {
    let dir = roce_host();
    dir.write("copy/sys/class/net/eth2/mtu", "1500");
    assert!(reason(&dir, "").1.contains("mlx5_2:1 has an MTU of 1500, where its like have 9000"));
    let dir = Workdir::new();
    (0..2).for_each(|own| {
        plug_in(
            &dir,
            &format!("mlx5_{own}"),
            &format!("41:00.{own}"),
            &["rate=200 Gb/sec (4X HDR)"],
        )
    });
    dir.write("copy/sys/class/infiniband/mlx5_2/fw_ver", "1");
    let found = reason(&dir, "").1;
    assert!(
        found.contains("16 GT/s x16 with mlx5_1:1") && found.contains("the state of mlx5_2"),
        "{found}"
    );
}

#[test]
fn ports_that_manage_a_hosts_own_switches_are_not_counted() {
    let dir = four_ports();
    (0..4).for_each(|own| {
        plug_in(
            &dir,
            &format!("mlx5_1{own}"),
            &format!("05:00.{own}"),
            &["rate=100 Gb/sec (2X HDR)"],
        )
    });
    dir.infiniband_port("copy", "smi0", &[]);
    for (number, name) in [0, 1, 2, 3, 10, 11, 12, 13].iter().enumerate() {
        dir.write(
            &format!("copy/sys/class/infiniband_verbs/uverbs{number}/ibdev"),
            format!("mlx5_{name}"),
        );
    }
    assert_eq!(reason(&dir, "--expect-ports 4 --expect-rate 400gbit"), (0, "pass".into()));
    assert_eq!(reason(&dir, "--expect-ports 5").0, 3);
}

#[test]
fn the_record_has_what_a_hardware_return_needs() {
    let dir = Workdir::new();
    plug_in(
        &dir,
        "mlx5_0",
        "41:00.0",
        &["gids/0=fe80:0000:0000:0000:0c42:a103:0055:62a2", "lid=0x1c"],
    );
    dir.write(
        "copy/sys/class/infiniband/mlx5_0/device/vpd",
        b"\x82\x03\x00CX7\x90\x11\x00PN\x02abSN\x09MT2301X  ",
    );
    let port = &dir.run(&format!("{NODE} --format json")).json()["node"]["ports"][0];
    let found = serde_json::json!([port["guid"], port["lid"], port["serial"]]);
    assert_eq!(found, serde_json::json!(["0x0c42a103005562a2", 28, "MT2301X"]));
}
