//! Pages, offsets, cache states, limits and the sweep over them.

use crate::support::*;
use crate::traffic::send_addresses;

#[test]
fn huge_pages_are_granted() {
    if shell("grep -v '\\[never' /sys/kernel/mm/transparent_hugepage/enabled").status != 0 {
        crate::skip!("the kernel offers no huge pages");
    }
    pair("bw --pages huge -m 1M:1M -W 4 -i 2 -x 0 -c").healthy();
    let addresses = send_addresses("bw --pages huge -m 8:8 -i 1");
    assert!(addresses.iter().all(|address| address % (2 << 20) == 0));
}

#[test]
fn huge_pages_that_are_denied_are_reported() {
    let dir = Workdir::new().interpose("fault");
    dir.pair("env FAULT=no-huge-pages fault bw --pages huge -m 8").ok().warns("huge-pages-denied");
}

#[test]
fn an_offset_moves_every_buffer() {
    let addresses = send_addresses("bibw --offset 24 -m 4090:4090 -W 4 -i 2 -b multiple -c");
    assert!(
        addresses.len() == 4 && addresses.iter().all(|address| address % 4096 == 24),
        "{addresses:?}"
    );
}

#[test]
fn a_cold_run_walks_through_twice_the_cache() {
    let largest = "cat /sys/devices/system/cpu/cpu0/cache/*/size | sort -n | tail -1 | tr -d K";
    let megabytes = shell(largest).stdout.trim().parse::<usize>().map_or(256, |kib| kib / 1024);
    let addresses =
        send_addresses(&format!("bw --cache cold -m 1M:1M -W 4 -x 0 -i {}", megabytes + 1));
    assert_eq!(addresses.len(), (2 * megabytes).next_multiple_of(4));
}

#[test]
fn the_memory_limit_refuses_or_shortens_the_check() {
    pair("bibw -m 8M:8M --memory-limit 10M").refused(&["16.0 MiB asked, 0 B held, 10.0 MiB free"]);
    assert_eq!(send_addresses("bw -m 1M:1M -i 1 -x 0 -c --memory-limit 12M").len(), 4);
}

#[test]
fn settings_without_effect_are_refused() {
    shell("bw --staged").refused(&["needs a buffer on a GPU"]);
    shell("bw --pages huge D D").refused(&["applies to H and P"]);
    shell("bw -d openacc MD MD").refused(&["no managed memory"]);
    shell("linkgauge put_bw --staged D D").refused(&["cannot be staged"]);
}

#[test]
fn wide_shows_the_share_of_a_plain_copy() {
    let dir = Workdir::new();
    let table = dir.pair("bw -m 1M:1M -W 4 --format wide --output r.json").healthy();
    let row = &dir.json("r.json")["runs"][0]["rows"][0];
    table.prints(&[&format!(
        " {:.0}%\n",
        100.0 * number(&row["value"]) / number(&row["copy_mb_s"])
    )]);
}

const SWEEP: &str = "linkgauge sweep --benchmarks bw,latency --placements HH,DH \
    -W 2,4 -m 1K,64K --time-per-size 2ms --ignore huge-pages-denied";

#[test]
fn a_sweep_measures_what_it_can_and_its_commands_run() {
    let dir = Workdir::new();
    let summary = dir
        .pair(&format!("{SWEEP} -c --output r.json"))
        .healthy()
        .prints(&["Skipped bw", "has no GPU"]);
    let record = dir.json("r.json");
    assert_eq!((list(&record["runs"]).len(), list(&record["sweep"]["skipped"]).len()), (6, 12));
    for run in list(&record["runs"]) {
        assert_eq!([&run["rows"][0]["size"], &run["rows"][1]["size"]], [1024, 65536]);
    }
    for best in list(&record["sweep"]["best"]) {
        let command = best["command"].as_str().unwrap();
        assert!(summary.stdout.contains(command));
        let table = dir.pair(&format!("{command} -i 2 -x 0")).ok();
        assert_eq!(table.sizes().last(), best["to_size"].as_u64().as_ref());
    }
    dir.run("linkgauge report r.json && grep -q 'Fastest settings' report.html").healthy();
    assert_eq!(pair(&format!("{SWEEP} --format csv")).healthy().stdout.lines().count(), 13);
}

#[test]
fn a_sweep_records_a_thread_level_that_it_had_to_raise() {
    let sweep = "env OMPI_MCA_btl_vader_single_copy_mechanism=none linkgauge sweep -m 8:8 \
        --pages default --time-per-size 1ms --format json --benchmarks";
    let mixed = pair(&format!("{sweep} latency,latency_mt")).ok().warns("thread-level").json();
    let level =
        |run: &serde_json::Value| run["settings"]["thread_level"].as_str().map(String::from);
    assert_eq!(
        Vec::from_iter(list(&mixed["runs"]).iter().map(level)),
        [Some("multiple".into()), None]
    );
    let plain = pair(&format!("{sweep} latency")).healthy().json();
    assert_eq!(level(&plain["runs"][0]), None);
    // Only Open MPI reads that setting.
    assert_eq!(plain["findings"][0]["code"] == "slow-setting", is_open_mpi());
}

#[test]
fn a_window_over_buffers_that_start_off_a_page_holds_its_data() {
    for job in
        ["get_bw -w create", "put_bw -w create", "get_bw -w dynamic", "acc_latency -w create"]
    {
        pair(&format!("linkgauge {job} -m 8:8 --offset 8 -i 5 -c")).healthy();
    }
}

mod slow {
    use super::*;

    #[test]
    fn the_seed_decides_the_order_of_a_sweep() {
        let order = |seed| {
            let calls = crate::traffic::trace(2, &format!("{SWEEP} --seed {seed}")).remove(0);
            let mut sends: Vec<_> = calls
                .into_iter()
                .filter(|call| call.contains("tag=1") && !call.starts_with("Recv"))
                .collect();
            sends.dedup();
            sends.truncate(5);
            sends
        };
        let first = order(1);
        assert_eq!(first, order(1));
        assert_ne!(first, order(2));
    }

    #[test]
    fn every_family_takes_every_cache_state() {
        for name in [
            "latency",
            "bibw -W 4",
            "bw_persistent -W 4",
            "latency_mt -t 2:2 --ignore shared-core",
            "put_bw -W 4",
            "get_latency -s fence",
            "acc_latency",
        ] {
            for flags in [
                "--cache cold --offset 8",
                "--cache touched --pages huge --ignore huge-pages-denied",
            ] {
                pair(&format!("linkgauge {name} {flags} -m 8,70000 -i 5 -x 1 -c")).healthy();
            }
        }
    }
}
