//! The tree of `osu_*` names, launched and parsed as test suites do it.

use crate::support::*;
use regex::Regex;

const TREE: &str = "osu/libexec/osu-micro-benchmarks";

const PT2PT: [&str; 7] =
    ["latency", "bw", "bibw", "mbw_mr", "multi_lat", "latency_mt", "latency_mp"];
const ONE_SIDED: [&str; 9] = [
    "put_latency",
    "get_latency",
    "put_bw",
    "get_bw",
    "put_bibw",
    "acc_latency",
    "get_acc_latency",
    "fop_latency",
    "cas_latency",
];

fn install(flags: &str) -> Workdir {
    let dir = Workdir::new();
    dir.run(&format!("linkgauge install-osu osu {flags}")).healthy();
    dir
}

/// Launches a program from the directories that a module puts on the PATH, with stderr merged.
fn launch(dir: &Workdir, command: &str) -> String {
    let path = format!("PATH=$(printf \"$PWD/%s:\" {TREE}/mpi/{{*,pt2pt/persistent}})$PATH");
    dir.run(&format!("{path}; mpirun -np 2 {command} 2>&1")).ok().stdout
}

fn pattern(text: &str) -> Regex {
    Regex::new(&format!("(?m){text}")).unwrap()
}

#[track_caller]
fn figure(output: &str, rule: &str) -> f64 {
    pattern(rule).captures(output).unwrap_or_else(|| panic!("no {rule} in {output}"))[1]
        .parse()
        .unwrap()
}

/// Each measured value becomes `V`, in its place at the right of its column.
fn masked(output: &str) -> String {
    let mask = |found: &regex::Captures| format!("{:>1$}", "V", found[0].len());
    let table: String =
        output.split_inclusive('\n').filter(|line| !is_about_lost_time(line)).collect();
    pattern(r" +\d+\.\d\d\b").replace_all(&table, mask).into()
}

#[test]
fn stdout_is_osus_byte_for_byte() {
    let dir = install("");
    for (command, expected) in [
        ("osu_latency -m0:1 -c -z", "
# OSU MPI Latency Test v7.4
# Datatype: MPI_CHAR.
# Size       Avg Latency(us)        Validation  P50 Tail Lat(us)  P90 Tail Lat(us)  P99 Tail Lat(us)
1                          V              Pass                 V                 V                 V
"),
        ("osu_bibw --me=4:4 --ty MPI_INT -T mpi_float --i 5 -t 2", "
# OSU MPI Bi-Directional Bandwidth Test v7.4
# Datatype: MPI_INT.
# Size      Bandwidth (MB/s)
4                          V
# Datatype: MPI_FLOAT.
# Size      Bandwidth (MB/s)
4                          V
"),
        ("osu_mbw_mr -m 1", "# OSU MPI Multiple Bandwidth / Message Rate Test v7.4
# [ pairs: 1 ] [ window size: 64 ]
# Datatype: MPI_CHAR.
# Size                  MB/s        Messages/s
1                          V                 V
"),
        ("osu_mbw_mr -m 1 --vary-window -R 0", "# OSU MPI Multiple Bandwidth / Message Rate Test v7.4
# [ pairs: 1 ] [ window size: varied ]

# Uni-directional Bandwidth (MB/sec)
# Datatype: MPI_CHAR.
#                 1           2           4           8          16          32          64         128
1                 V           V           V           V           V           V           V           V
"),
        ("osu_latency_mp -m 1 -i5", "# Number of forked processes in sender: 2
# Number of forked processes in receiver: 2

# OSU MPI Multi-process Latency Test v7.4
# Datatype: MPI_CHAR.
# Size       Avg Latency(us)
1                  V
"),
        ("osu_get_acc_latency -m 1 -i 5", "# OSU MPI_Get_accumulate latency Test v7.4
# Window creation: MPI_Win_create
# Synchronization: MPI_Win_lock/unlock
# Size          Latency (us)
1                          V
"),
        ("osu_put_bw -m 1 -d cuda H H", "# OSU MPI_Put-CUDA Bandwidth Test v7.4
# Window creation: MPI_Win_allocate
# Synchronization: MPI_Win_flush
# Datatype: MPI_CHAR.
# Rank 0 Memory on HOST (H) and Rank 1 Memory on HOST (H)
# Size      Bandwidth (MB/s)
1                          V
"),
        ("osu_hello", "# OSU MPI Hello World Test v7.4\nThis is a test with 2 processes\n"),
        ("osu_bw -v", "# OSU MPI Bandwidth Test v7.4\n"),
    ] {
        let output = launch(&dir, command);
        assert_eq!(masked(&output), expected);
        if expected.contains("  V") {
            dir.write("log", output);
            dir.run("linkgauge convert log").healthy();
        }
    }
    assert!(launch(&dir, "osu_bw --version").contains("\nlinkgauge 0."));
}

#[test]
fn gpu_launch_lines_use_the_gpu_or_fail() {
    let dir = install("").fake_gpu();
    let program = format!("{TREE}/get_local_rank {TREE}/mpi/pt2pt/osu_latency -m 8 -x 5 -i 10 -c");
    dir.pair(&format!("{program} D D")).refused(&["has no GPU"]);
    let table = dir.pair(&format!("fake-gpu {program} --cuda-aware yes -d cuda D D")).healthy();
    assert!(
        pattern("^8.*Pass").is_match(&table.prints(&["# OSU MPI-CUDA Latency Test v7.4"]).stdout)
    );
}

#[test]
fn ramble_and_perfkit_parse_every_program() {
    let dir = install("");
    let header = pattern(
        r"^(#\s+Size\s+(Latency \(us\)|Avg Latency\(us\))|# Size\s+(Bandwidth \(MB/s\)|MB/s\s+Messages/s))\s*$",
    );
    for name in PT2PT.iter().chain(&ONE_SIDED) {
        let found = dir.run(&format!("ls {TREE}/mpi/*/osu_{name}")).ok().stdout;
        assert_eq!(found.lines().count(), 1);
        let extra = if ONE_SIDED.contains(name) {
            "--sync-option pscw"
        } else if *name == "latency_mt" {
            "-t 1:1"
        } else {
            ""
        };
        let output = launch(&dir, &format!("osu_{name} --iterations 5 -x 1 -m 1024:2048 {extra}"));
        assert!(
            header.is_match(&output) && pattern(r"# OSU.*Test v[0-9.]+$").is_match(&output),
            "{output}"
        );
        let data = output.lines().skip_while(|line| !line.starts_with("# OSU MPI"));
        for line in data.filter(|line| !line.is_empty() && !line.starts_with('#')) {
            let fields: Vec<f64> =
                line.split_whitespace().map(|field| field.parse().unwrap()).collect();
            assert_eq!(fields.len(), if *name == "mbw_mr" { 3 } else { 2 });
        }
        assert_eq!(output.contains("MB/s"), name.contains("bw"));
        assert_eq!(
            pattern(r"^# Synchronization: (.*)").is_match(&output),
            ONE_SIDED.contains(name)
        );
        assert_eq!(
            pattern(r"^# Number of Sender threads: (\d+) $").is_match(&output),
            *name == "latency_mt"
        );
    }
}

#[test]
fn pavilion_gets_its_pictures_from_a_build_tree() {
    let dir = install("--build-tree");
    for name in ["osu_latency", "osu_bibw", "osu_mbw_mr"] {
        dir.pair(&format!("osu/c/mpi/pt2pt/standard/{name} -G png -x 10 -i 2 -m 64K")).healthy();
        assert!(std::fs::read(dir.path(&format!("{name}.png"))).unwrap().starts_with(b"\x89PNG"));
    }
}

#[test]
fn a_tree_can_be_made_again_but_replaces_nothing_else() {
    let dir = install("");
    dir.run("linkgauge install-osu osu --host-only && mv osu moved").healthy();
    dir.pair("moved/libexec/osu-micro-benchmarks/mpi/pt2pt/osu_bw -m 1 D D")
        .ok()
        .warns("device-ignored");

    dir.write("theirs/osu_put_bw", "real");
    dir.run("linkgauge install-osu theirs --flat").refused(&["osu_put_bw exists"]);
    assert_eq!(dir.run("ls -A theirs").stdout, "osu_put_bw\n");
}

#[test]
fn a_sites_collectives_are_linked_in() {
    let dir = Workdir::new();
    dir.write("site/mpi/collective/osu_allreduce", "theirs");
    dir.write("site/mpi/pt2pt/osu_bw", "theirs");
    dir.run("linkgauge install-osu osu --collectives-from site").healthy();
    assert_eq!(dir.read(&format!("{TREE}/mpi/collective/osu_allreduce")), "theirs");
    dir.run("linkgauge install-osu osu --collectives-from site/mpi/pt2pt")
        .refused(&["none of OSU's collectives"]);
}

mod slow {
    use super::*;

    #[test]
    fn azure_cscs_and_parallelcluster_read_the_default_sizes() {
        let dir = install("--flat");
        for name in ["latency", "bw -W 4", "bibw -W 4", "mbw_mr -W 4"] {
            let output =
                dir.run(&format!("mpirun -np 2 osu/osu_{name} -i 2 -x 1 2>&1")).ok().stdout;
            let anywhere = pattern(r"(\d+)\s+(\d+)\.");
            let sizes =
                output.lines().filter_map(|line| anywhere.captures(line)?[1].parse::<u64>().ok());
            assert_eq!(Vec::from_iter(sizes), Vec::from_iter((0..23).map(|power| 1 << power)));
            assert!(
                figure(&output, r"4194304\s+(\S+)") > 0.0 && figure(&output, r"^8 +(\S+)") > 0.0
            );
            assert_eq!(figure(&output, r"256\s+(\S+)"), figure(&output, r"^256\s+(\S+)"));
            assert!(!output.to_lowercase().contains("error"));
        }
    }

    #[test]
    fn reframe_eessi_and_cscs_find_their_rows() {
        let dir = install("--host-only");
        for (program, size) in [("osu_latency", 8), ("osu_bw -W 1", 4_194_304)] {
            for flags in
                ["-x 10 -i 100 D D", "-x 5 -i 10 -c", "-x 10 -i 20 -c D D", "--validation -i 5 H H"]
            {
                let output = launch(&dir, &format!("{program} -m {size} {flags}"));
                assert!(figure(&output, &format!(r"^{size}\s+(\S+)")) > 0.0);
                assert_eq!(
                    pattern(&format!("^{size}.*Pass")).is_match(&output),
                    flags.contains("-c") || flags.contains("--val")
                );
                assert_eq!(output.contains("warning[device-ignored]"), flags.ends_with("D D"));
                assert!(
                    !output.contains("CUDA") && !output.to_lowercase().contains("error"),
                    "{output}"
                );
            }
        }
        dir.pair(&format!("{TREE}/mpi/pt2pt/osu_bw -d cuda D D")).refused(&["--host-only"]);
    }
}
