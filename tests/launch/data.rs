//! Wrong data never passes. Faults are injected through PMPI.

use crate::support::*;

/// Five timed windows and no warm-up, so that occasion 7 is iteration 2 of the checked pass.
const FIVE: &str = "-i 5 -x 0 -W 4";

#[test]
fn a_healthy_run_passes_in_every_row() {
    let streams = ["bw", "bibw", "bibw --sends-first", "bw -b multiple --reverse"];
    for program in streams.map(|own| format!("{own} -W 4")).into_iter().chain(["latency".into()]) {
        let table = pair(&format!("{program} -c -m 0,1,4097,1M -i 5 -x 1")).healthy();
        assert!(table.header()[1].ends_with("          Validation"), "{table}");
        assert_eq!(table.stdout.matches("                Pass\n").count(), 4, "{table}");
    }
}

#[test]
fn data_that_never_arrives_fails_without_being_asked() {
    let dir = Workdir::new().interpose("fault");
    let outcome = dir.pair("env FAULT=lose fault bw -m 256:4K -i 2");
    assert_eq!(outcome.fails(&["data arrived wrong", "size 1024", "rank 1"]).sizes(), [256, 512]);
    dir.pair("env FAULT=lose fault bw -m 256:4K -i 2 --skip-data-check").healthy();
}

#[test]
fn one_bad_message_among_many_is_found_and_named() {
    let dir = Workdir::new().interpose("fault");
    for (fault, size, place) in [
        ("flip", 1024, "offset 512 of message 2 of iteration 2"),
        ("swap", 1024, "offset 0 of message 1 of iteration 2"),
        ("stale", 1024, "offset 0 of message 2 of iteration 2"),
        ("overrun", 1024, "offset 1024 (past its end) of message 2 of iteration 2"),
        ("swap", 1, "offset 0 of message 1 of iteration 2"),
        ("stale", 1, "offset 0 of message 2 of iteration 2"),
    ] {
        let job = format!(
            "env FAULT={fault} FAULT_SIZE={size} FAULT_AT=7 fault bw -c {FIVE} -m {size}:4K"
        );
        let outcome =
            dir.pair(&job).fails(&["rank 1", &format!("size {size}"), place, "expected 0x"]);
        assert!(outcome.stdout.ends_with(" Fail\n") && outcome.sizes() == [size], "{outcome}");
    }
}

#[test]
fn both_ranks_check() {
    let dir = Workdir::new().interpose("fault");
    for (rank, program) in [(0, "bibw -W 4"), (1, "bibw -W 4"), (0, "latency"), (1, "latency")] {
        let job = format!(
            "env FAULT=flip FAULT_RANK={rank} FAULT_AT=7 fault {program} -c -i 5 -x 0 -m 1K:1K"
        );
        dir.pair(&job).fails(&[&format!("rank {rank} on"), "offset 512"]);
    }
}

#[test]
fn checking_leaves_the_timed_traffic_as_it_is() {
    let [plain, checked] =
        ["", "-c"].map(|flag| crate::traffic::trace(2, &format!("bw -m 8:8 {FIVE} {flag}")));
    assert_eq!(checked[0][..plain[0].len()], plain[0]);
    assert_eq!(checked[0].len(), 2 * plain[0].len() - 1);
}

#[test]
fn a_large_window_is_checked_in_256_mib_with_no_message_left_out() {
    let dir = Workdir::new().interpose("trace");
    dir.pair("trace bw -c -m 16M:16M -W 17 -i 1 -x 0").ok();
    let buffers = dir.read("buffers.0");
    let sent = buffers.lines().filter(|line| line.starts_with("Isend "));
    assert_eq!(std::collections::BTreeSet::from_iter(sent).len(), 16);
    let windows = crate::traffic::traced(&dir, 2).remove(0);
    assert_eq!(windows.iter().filter(|call| *call == "Waitall 16 sends").count(), 2);
}
