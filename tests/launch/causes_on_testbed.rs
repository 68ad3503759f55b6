//! Real faults, each of which must be named as what it is. These need root, like all of the testbed.

use crate::support::*;

/// An nftables rule for what comes into a host on eth0.
fn firewall(rule: &str) -> String {
    format!(
        "nft 'add table ip t; add chain ip t in {{ type filter hook input priority 0; }}; \
         add rule ip t in iifname eth0 {rule}'"
    )
}

/// By count, since chance could spare a short measurement.
fn losing_one_in(packets: u32, host: &str) -> String {
    format!("ip netns exec {host} {}", firewall(&format!("numgen inc mod {packets} == 0 drop")))
}

#[test]
#[ignore = "needs root and namespaces"]
fn a_stray_busy_process_makes_a_check_doubtful() {
    Workdir::new()
        .on_hosts("2", "while :; do :; done & mpirun -np 2 linkgauge check")
        .exits(2)
        .finds("busy-cpu", &["waited for a CPU for", "% of the time"])
        .prints(&["Verdict: doubtful"]);
}

#[test]
#[ignore = "needs root and namespaces"]
fn lost_packets_fail_a_latency_mark_that_the_median_would_pass() {
    Workdir::new()
        .on_hosts(
            "2",
            &format!(
                "{}; mpirun -np 2 linkgauge check --max-latency 100 --ignore busy-cpu",
                losing_one_in(20, "h2")
            ),
        )
        .exits(3)
        .finds("stalls", &["of its time"])
        .finds("retransmissions", &["on eth0"])
        .prints(&["FAIL: latency"]);
}

#[test]
#[ignore = "needs root and namespaces"]
fn packets_that_only_the_second_rank_has_to_resend_are_found() {
    let script =
        format!("{}; mpirun -np 2 bw --reverse -m 1M:1M -W 4 -i 3", losing_one_in(33, "h1"));
    Workdir::new().on_hosts("2", &script).ok().finds("retransmissions", &["h2 had to send"]);
}

#[test]
#[ignore = "needs root and namespaces"]
fn a_link_that_comes_and_goes_is_stalls_within_a_bound_that_can_be_true() {
    let script = "flap h2 400mbit 40mbit 1 30 2 2>/dev/null &
        mpirun -np 2 bw -m 1M:1M -W 2 -i 100 --format json";
    let record = Workdir::new().on_hosts("2", script).ok().warns("stalls").json();
    let row = &record["runs"][0]["rows"][0];
    assert!(number(&row["ci_high"]) <= number(&row["max"]), "{row}");
    assert!(number(&row["stalls"]["seconds"]) > 0.5, "{row}");
}

#[test]
#[ignore = "needs root and namespaces"]
fn pairs_inside_a_host_are_named_with_advice_that_mends_them() {
    let (alternating, in_blocks, advice) = if is_open_mpi() {
        ("-H h1:2,h2:2 --map-by node", "-H h1:2,h2:2 --map-by slot", "--map-by slot")
    } else {
        ("-hosts h1,h2 -ppn 1", "-hosts h1,h2 -ppn 2", "-ppn 2")
    };
    let run = |placing, flags| {
        let job = format!("mpirun {placing} -np 4 linkgauge mbw_mr -m 64K:64K -W 8 -i 5 {flags}");
        Workdir::new().on_hosts("2", &job)
    };
    run(alternating, "").ok().warns("local-pairs").finds("local-pairs", &["2 of 2 pairs", advice]);
    run(alternating, "--require inter-node").fails(&[advice]);
    run(in_blocks, "--require inter-node").healthy();
}

#[test]
#[ignore = "needs root and namespaces"]
fn containers_on_one_network_stack_are_one_host() {
    let dir = Workdir::new();
    dir.script("renamed", "hostname box$$ && exec \"$@\"");
    dir.pair("unshare --uts renamed bw -m 1:1").ok().finds("local-pairs", &["names of one host"]);
    dir.pair("unshare --uts renamed bw -m 1:1 --require inter-node").fails(&["are both on box"]);
}

#[test]
#[ignore = "needs root and namespaces"]
fn striping_over_a_slow_nic_names_both_and_the_flag() {
    // UCX stripes only from a size that it chooses anew in each launch.
    let check = "UCX_RNDV_THRESH=64k mpirun -np 2 linkgauge check --link-rate 1gbit";
    let outcome = Workdir::new()
        .on_hosts("2 --nics 2 --rate 1gbit --slow h1.1=100mbit", check)
        .exits(2)
        .prints(&["Verdict: doubtful"]);
    let flag = if is_open_mpi() { "btl_tcp_if_include eth0" } else { "UCX_NET_DEVICES=eth0" };
    assert!(!outcome.stdout.contains("PCIe"), "{outcome}");
    outcome.finds("uneven-rails", &["over eth0 at", "eth1 at about", flag]);
}

#[test]
#[ignore = "needs root and namespaces"]
fn the_ceiling_counts_the_hosts_and_the_rails_that_carried_the_bytes() {
    for (cluster, job) in [("4", "-np 4 linkgauge mbw_mr"), ("2 --nics 2", "-np 2 bw")] {
        let script =
            format!("mpirun {job} -m 1M:1M -W 8 -i 3 -x 1 --format wide --link-rate 400mbit");
        let table = Workdir::new().on_hosts(cluster, &script).healthy();
        let row = table.stdout.lines().find(|line| line.starts_with("1048576")).unwrap();
        let share = row.split_whitespace().find_map(|cell| cell.strip_suffix('%')).unwrap();
        assert_near_link_rates(&table, &[(share.parse().unwrap(), 99.3)]);
    }
}

#[test]
#[ignore = "needs root and namespaces"]
fn a_small_dev_shm_is_named_with_a_way_round_it() {
    let run = |flags| {
        shell(&format!(
            "unshare --mount sh -c 'mount -t tmpfs -o size=64m none /dev/shm &&
            mpirun -np 2 linkgauge put_bw -m 1M:1M -i 5 {flags}'"
        ))
    };
    let outcome = run("");
    let status = outcome.status;
    assert_ne!(outcome.ends_with(status, &["/dev/shm has", "`-w create`"]).status, 0);
    run("-w create").healthy();
}

#[test]
#[ignore = "needs root and namespaces"]
fn a_switch_port_with_a_small_mtu_is_suspected() {
    let dir = Workdir::new().with_late_faults();
    // A bridge passes offloaded packets whatever its MTU, and a real switch does not.
    let single_frames = "for host in h1 h2; do ip -n $host link set eth0 gso_max_segs 1; done";
    let launch = "mpirun -np 2 once-started 'ip -n switch link set h2.0 mtu 1500'";
    let run = |job| dir.on_hosts("2", &format!("{single_frames}; {launch} {job}"));
    let first_error = |outcome: Outcome| {
        let stderr = outcome.exits(4).stderr;
        stderr.lines().find(|line| line.starts_with("error: ")).unwrap().to_owned()
    };
    let message = first_error(run("latency -i 10 --timeout 2"));
    assert!(message.contains("1 KiB passed") && message.contains("MTU"), "{message}");
    assert!(first_error(run("linkgauge scan --deadline 2")).contains("MTU"));
}

#[test]
#[ignore = "needs root and namespaces"]
fn a_dead_second_nic_is_named() {
    let script = "mpirun -np 2 once-started 'set-link h2.1 cut' bw -m 1M:1M -W 4 -i 3 --timeout 3";
    let outcome = Workdir::new().with_late_faults().on_hosts("2 --nics 2", script);
    assert_ne!(outcome.status, 0);
    let parts = ["connection on eth1 gets no answer", "firewall", "to use only eth0"];
    assert!(parts.iter().all(|part| outcome.stderr.contains(part)), "{outcome}");
}

#[test]
#[ignore = "needs root and namespaces"]
fn errors_on_the_receivers_port_are_named() {
    // The messages cross a tunnel, which counts an error for each frame that it has no route for.
    let script = r#"for n in 1 2; do on-host h$n "
            ip link add vx0 mtu 8000 up type vxlan id 5 dstport 4789 remote 10.77.0.$((3 - n)) &&
            ip address add 10.78.0.$n/24 dev vx0"; done
        on-host h2 'ip neighbour add 10.78.0.9 lladdr 02:00:00:00:00:09 dev vx0 &&
            bridge fdb add 02:00:00:00:00:09 dev vx0 dst 10.79.0.9'
        ip netns exec h2 bash -c 'while sleep 0.05; do echo >/dev/udp/10.78.0.9/9; done' 2>/dev/null &
        OMPI_MCA_btl_tcp_if_include=vx0 UCX_NET_DEVICES=vx0 mpirun -np 2 bw -m 1M:1M -W 4 -i 3"#;
    Workdir::new()
        .on_hosts("2", script)
        .ok()
        .warns("port-errors")
        .finds("port-errors", &["vx0 of h2"]);
}

#[test]
#[ignore = "needs root and namespaces"]
fn a_mark_that_is_met_beside_a_busy_process_passes() {
    let script = "while :; do :; done & mpirun -np 2 linkgauge check --min-bandwidth 40mbit";
    let outcome = Workdir::new().on_hosts("2", script);
    if outcome.stdout.contains("# warning[below-link-rate]")
        || outcome.stdout.contains("[asymmetric]")
    {
        skip!("the busy process made the two directions differ");
    }
    outcome.passes_as("pass").prints(&["# note[busy-cpu]"]);
}

mod slow {
    use super::*;

    #[test]
    #[ignore = "needs root and namespaces"]
    fn a_mark_that_is_missed_beside_another_jobs_stream_is_a_doubt_that_names_host_and_mark() {
        for (slow, job) in [
            ("--slow h3=100mbit", "-np 4 linkgauge scan"),
            ("", "-np 2 -host h1,h3 linkgauge check"),
        ] {
            let script =
                format!("neighbour h3 h5 80 & sleep 1; mpirun {job} --min-bandwidth 180mbit");
            let outcome = Workdir::new().on_hosts(&format!("5 --rate 200mbit {slow}"), &script);
            let outcome = outcome.exits(2).finds("disturbed", &["h3"]);
            let last = outcome.stdout.lines().last().unwrap();
            assert!(last.contains("h3") && last.contains("180 Mbit/s"), "{outcome}");
        }
    }

    #[test]
    #[ignore = "needs root and namespaces"]
    fn another_jobs_stream_into_the_receiver_is_other_traffic() {
        let script = "neighbour h3 h2 60 & sleep 1; mpirun -np 2 bw -m 1M:1M -W 4 -i 3
        mpirun -np 3 linkgauge scan";
        let outcome = Workdir::new().on_hosts("3", script).warns("other-traffic");
        assert!(outcome.stderr.contains("eth0 of h2 received"), "{outcome}");
        outcome.prints(&["# warning[other-traffic]"]);
    }

    #[test]
    #[ignore = "needs root and namespaces"]
    fn a_host_that_has_anothers_name_is_still_scanned() {
        let script = "on-host h3 hostname h2; mpirun -np 4 linkgauge scan";
        let outcome = judged!(3, Workdir::new().on_hosts("4 --slow h3=100mbit", script))
            .finds("duplicate-hostname", &["h2@10.77.0.2, h2@10.77.0.3"])
            .prints(&["4 hosts", "Slow host: h2@10.77.0.3 gets"]);
        assert!(!outcome.stdout.contains("--exclude"), "{outcome}");
    }
}
