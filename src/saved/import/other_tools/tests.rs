//! Made-up tables in each tool's layout.

use crate::import::parse;
use record::{Record, Unit};

const IMB: &str = "\
#    Intel(R) MPI Benchmarks 2019 Update 6, MPI-1 part
# Date                  : Thu Oct  1 16:20:25 2020
# Benchmarking PingPong
# #processes = 2
       #bytes #repetitions      t[usec]   Mbytes/sec
            8         1000         2.00         4.00
# Benchmarking Allreduce
# #processes = 2
       #bytes #repetitions  t_min[usec]  t_max[usec]  t_avg[usec]
            8         1000         3.00         3.00         3.00
# Benchmarking Biband
# #processes = 8
       #bytes #repetitions   Mbytes/sec      Msg/sec
         1000         1000      2000.00      2000000
";
const PERFTEST: &str = "\
                    RDMA_Write Bidirectional BW Test
 Number of qps   : 4\t\tTransport type : IB
 Connection type : RC\t\tUsing SRQ      : OFF
 #bytes     #iterations    BW peak[MB/sec]    BW average[MB/sec]   MsgRate[Mpps]
 8388608    5000             1001.00            1000.00\t\t   0.000125
                    Send Latency Test
 #bytes #iterations    t_min[usec]    t_max[usec]  t_typical[usec]    t_avg[usec]    t_stdev[usec]   99% percentile[usec]   99.9% percentile[usec]
 2       1000          1.00           9.00         1.10     \t       1.25        \t0.10   \t\t2.00    \t\t9.00
";
const NCCL: &str = "\
# nThread 1 nGpus 1 minBytes 8 maxBytes 8000 step: 2(factor)
#  Rank  0 Group  0 Pid     11 on         g1 device  0 [0x31] NVIDIA A40
#  Rank  1 Group  0 Pid     12 on         g2 device  0 [0x31] NVIDIA A40
#       size         count      type   redop    root     time   algbw   busbw #wrong     time   algbw   busbw #wrong
#        (B)    (elements)                               (us)  (GB/s)  (GB/s)            (us)  (GB/s)  (GB/s)
           8             2     float     sum      -1    10.00    0.00    0.00      0     9.00    0.00    0.00    N/A
";

fn read(text: &str) -> Record {
    parse("log", text, Default::default()).unwrap().pop().expect("a table")
}

fn tables(record: &Record) -> Vec<(String, f64)> {
    let first = |run: &record::Run| (1e3 * run.rows[0].value).round() / 1e3;
    record.runs.iter().map(|run| (run.name(), first(run))).collect()
}

#[test]
fn each_test_has_its_own_name_and_our_units() {
    let osu = "# OSU MPI Latency Test v5.8\n# Size  Latency (us)\n8    1.50\n";
    let expected = [
        ("latency", 1.5),
        ("imb_pingpong", 2.0),
        ("imb_biband -p 4", 2000.0),
        ("ib_write_bw -b -q 4", 1048.576),
        ("ib_send_lat", 1.25),
        ("nccl_sendrecv D D", 0.8),
    ];
    let expected = expected.map(|(name, value)| (name.to_owned(), value));
    let all = [osu, IMB, PERFTEST, NCCL].concat();
    let prefixed: String = all.lines().map(|line| format!("0: {line}\r\n")).collect();
    for text in [all, prefixed] {
        let record = read(&text);
        assert_eq!((tables(&record), record.incomplete), (expected.to_vec(), false));
        let job = |run: usize| record.environment_of(&record.runs[run]);
        assert_eq!(job(1).started.as_deref(), Some("2020-10-01T16:20:25Z"));
        assert_eq!(
            (job(3).program.as_deref(), job(5).hosts()),
            (Some("perftest"), vec!["g1", "g2"])
        );
        assert_eq!(record.runs[4].unit, Unit::Microseconds);
    }
}

#[test]
fn another_placement_or_fabric_is_another_name() {
    let waiting = IMB.replace("= 8\n", "= 8\n# ( 8 additional processes waiting in MPI_Barrier)\n");
    assert_eq!(tables(&read(&waiting))[1].0, "imb_biband -p 4 (8 idle)");
    let roce = read(
        &PERFTEST
            .replace("OFF\n", "OFF\n Dual-port : OFF  Device : mlx5_2\n Link type : Ethernet\n"),
    );
    assert_eq!(tables(&roce)[0].0, "ib_write_bw -b -q 4 (Ethernet)");
    assert_eq!(roce.environment.label_list(), "device=mlx5_2");
}

#[test]
fn perftest_on_a_gpu_has_device_memory_and_its_mtu_is_part_of_the_set_up() {
    let (cuda, rocm) = ("ib_write_bw D D -b -q 4", "ib_write_bw -d rocm D D -b -q 4");
    for (words, name) in [
        ("allocated GPU buffer address at 00007f00 pointer=0x7f00", cuda),
        ("allocated 4096 bytes of GPU buffer at 0x7f00", cuda),
        ("$ ib_write_bw --use_cuda=0", cuda),
        ("Using ROCm Device with ID: 0\nallocated 4096 bytes of GPU buffer at 0x7f00", rocm),
    ] {
        let record =
            read(&format!("{words}\n{}", PERFTEST.replace("OFF\n", "OFF\n Mtu  : 1024[B]\n")));
        assert_eq!([0, 1].map(|run| record.runs[run].name()), [name, "ib_send_lat"]);
        assert_eq!(record.environment.label_list(), "mtu=1024");
    }
}

#[test]
fn a_launchers_word_of_a_crash_is_a_failure() {
    let record = read(&format!("{IMB}=   BAD TERMINATION OF ONE OF YOUR APPLICATION PROCESSES\n"));
    assert_eq!((record.runs.len(), record.failure.unwrap().code), (2, "crashed".into()));
}

#[test]
fn other_units_give_the_same_rate() {
    assert_eq!(tables(&read(&IMB.replace("2000.00", "1907.35")))[1].1.round(), 2000.0);
    let gigabits = PERFTEST.replace("MB/sec", "Gb/sec").replace("1000.00", "8.00");
    assert_eq!(tables(&read(&gigabits))[0].1, 1000.0);
}

#[test]
fn a_collective_of_nccl_is_never_taken_for_sendrecv() {
    let unchecked = NCCL.replace("0.00      0 ", "0.00    N/A ");
    for text in [
        NCCL.replace("N/A", "0"),
        NCCL.replace("sum", "none"),
        format!("# Collective test starting: all_reduce_perf\n{NCCL}"),
        unchecked.clone(),
        NCCL.replace("sum", ""),
    ] {
        assert_eq!(parse("log", &text, Default::default()).unwrap(), [], "{text}");
    }
    assert_eq!(read(&format!("$ sendrecv_perf -c 0\n{unchecked}")).runs.len(), 1);
    assert_eq!(
        read(&NCCL.replace("0.00      0 ", "0.00      3 ")).runs[0].rows[0].valid,
        Some(false)
    );
}

#[test]
fn a_log_cut_anywhere_gives_no_wrong_figure() {
    for text in [IMB, PERFTEST, NCCL] {
        let whole = tables(&read(text));
        for end in 0..text.len() {
            for record in parse("log", &text[..end], Default::default()).unwrap_or_default() {
                assert!(whole.starts_with(&tables(&record)), "{}", &text[..end]);
            }
        }
    }
}
