//! Logs of our own making, in the forms that people keep them.

use bench::output::exporters::{Exporter, OF_TABLES};
use bench::output::style::Style;
use proptest::prelude::*;
use record::formats::Format;
use record::*;

const CLEAN: &str = "\
# OSU MPI Bandwidth Test v5.8
# Size      Bandwidth (MB/s)
1                       3.95
2                       7.80
4                      15.75
8                      30.86
16                     63.01
32                    120.51
";
const VALUES: [(u64, f64); 6] =
    [(1, 3.95), (2, 7.8), (4, 15.75), (8, 30.86), (16, 63.01), (32, 120.51)];

fn parse(name: &str, text: &str) -> record::failure::Result<Vec<Record>> {
    super::parse(name, text, Default::default())
}

fn read(text: &str) -> Record {
    parse("log", text).unwrap().pop().expect("a table")
}

fn values(run: &Run) -> Vec<(u64, f64)> {
    run.rows.iter().map(|row| (row.size, row.value)).collect()
}

fn prefixed(prefix: impl Fn(usize) -> String) -> String {
    CLEAN.lines().enumerate().map(|(n, line)| format!("{}{line}\n", prefix(n))).collect()
}

#[test]
fn kept_logs_read_like_the_clean_one() {
    let between = |text: &str| CLEAN.replace("8      ", &format!("{text}8      "));
    for text in [
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', "\n\n"),
        CLEAN.replace(' ', "\u{a0}"),
        CLEAN.trim_end().to_owned(),
        prefixed(|_| "    ".into()),
        prefixed(|_| "> ".into()),
        prefixed(|_| "[1,0]<stdout>:".into()),
        prefixed(|_| "[prterun-h1-7@1,0]<stdout>: ".into()),
        prefixed(|_| " 0: ".into()),
        prefixed(|_| "[0] ".into()),
        prefixed(|n| format!("2024-05-01T09:59:{}.5Z ", 8 + n)),
        prefixed(|n| {
            format!("{} 23:59:0{n} 2024<stdout>:", if n < 4 { "Wed Jan 31" } else { "Thu Feb  1" })
        }),
        prefixed(|n| format!("1714557{n}.25 ")),
        prefixed(|_| "\x1b[32m".into()),
        between("[h1:77] 2 more processes have sent help message\n"),
        between("3 more processes have sent help message\n"),
        between("\0\0\u{fffd}"),
        CLEAN.replace("30.86", "30.86 UCX WARN"),
        CLEAN.replace("30.86", "30.86[1700000000.1] [h1:7] UCX WARN"),
        serde_json::json!({"stdout": CLEAN}).to_string(),
        format!(
            "{:#}",
            serde_json::json!({"stdout": CLEAN, "stdout_lines": Vec::from_iter(CLEAN.lines())})
        ),
        serde_json::json!({"data": Vec::from_iter(CLEAN.lines())}).to_string(),
        format!("{:#}", serde_json::json!({"text": Vec::from_iter(CLEAN.split_inclusive('\n'))})),
        format!("{{\"job\": 1}}\n$ mpirun osu_bw\n{CLEAN}real 11.29\nuser 0.03\n"),
    ] {
        let record = read(&text);
        assert_eq!((values(&record.runs[0]), record.findings), (VALUES.to_vec(), vec![]), "{text}");
    }
}

#[test]
fn damage_is_named_by_its_line() {
    for (text, line, rows) in [
        (CLEAN[..CLEAN.len() - 2].to_owned(), 8, 5),
        (CLEAN.replace("120.51", "12"), 8, 5),
        (CLEAN.replace("30.86", "30,86"), 6, 5),
        (CLEAN.replace("30.86", "\0\0.86"), 6, 5),
        (CLEAN.replace("30.86", "nan"), 6, 5),
        (CLEAN.replace("30.86", "30.86 16"), 6, 5),
        (CLEAN.replace("32   ", "warning: x32   "), 8, 5),
        (CLEAN.replace("8                      30.86\n", ""), 6, 5),
        (format!("{CLEAN}1                       3.00\n2                       6.00\n"), 9, 6),
        (format!("64                    240.00\n{CLEAN}"), 1, 6),
        (format!("{CLEAN}# OSU MPI Latency Test v5.8\n# Size  Latency (us)\n"), 9, 6),
        (format!("{CLEAN}# Size  Latency (us)\n64                      1.00\n"), 9, 6),
    ] {
        let record = read(&text);
        assert!(
            record.findings[0].message.starts_with(&format!("log:{line}: ")),
            "{:?}",
            record.findings
        );
        assert!(record.incomplete && record.runs.len() == 1);
        let found = values(&record.runs[0]);
        assert!(found.len() == rows && found.iter().all(|row| VALUES.contains(row)), "{text}");
    }
}

#[test]
fn collectives_are_passed_over_with_a_note() {
    let allreduce = "# OSU MPI Allreduce Latency Test v5.8\n# Size       Avg Latency(us)\n64                      9.00\n";
    let record = read(&format!("{CLEAN}{allreduce}{CLEAN}"));
    assert_eq!(Vec::from_iter(record.runs.iter().map(values)), [VALUES, VALUES]);
    assert_eq!((record.findings.len(), record.findings[0].level), (1, Level::Note));
    assert_eq!(parse("log", allreduce).unwrap(), []);
}

#[test]
fn each_datatype_is_a_run_in_either_order_of_lines() {
    let (title, size) = ("# OSU MPI Latency Test v7.2\n", "# Size  Latency (us)\n");
    let [char, int] = ["CHAR", "INT"].map(|name| format!("# Datatype: MPI_{name}.\n"));
    for text in [
        format!("{title}{size}{char}4 1.00\n{int}4 2.00\n"),
        format!("{title}{char}{size}4 1.00\n{int}{size}4 2.00\n"),
    ] {
        let runs = read(&text).runs;
        let found = runs.iter().map(|run| (run.settings.datatype.unwrap(), run.rows[0].value));
        assert_eq!(Vec::from_iter(found), [(Element::Char, 1.0), (Element::Int, 2.0)]);
    }
}

#[test]
fn extra_columns_keep_their_meaning() {
    let text = "# OSU MPI-CUDA Bandwidth Test v7.4
# Send Buffer on DEVICE (D) and Receive Buffer on MANAGED (MH)
# Size      Bandwidth (MB/s)        Validation P99 Tail BW(MB/s)     Transmit Size
8                       5.00              Fail              6.00                 4\n";
    let run = &read(text).runs[0];
    let row = &run.rows[0];
    assert_eq!(
        (run.name().as_str(), row.valid, row.transmit_size),
        ("bw D MH", Some(false), Some(4))
    );
    assert_eq!(row.percentiles, [Percentile { percent: 99.0, osu: Some(6.0), slow_end: None }]);
}

#[test]
fn the_thread_counts_above_a_title_are_its_own() {
    let table = |threads| {
        format!(
            "# Number of Sender threads: {threads} \n# Number of Receiver threads: 2\n\n\
             # OSU MPI Multi-threaded Latency Test v7.4\n# Size  Latency (us)\n1  1.00\n"
        )
    };
    let runs = read(&[1, 4, 8].map(table).concat()).runs;
    assert_eq!(Vec::from_iter(runs.iter().map(|run| run.settings.threads.unwrap()[0])), [1, 4, 8]);
}

#[test]
fn a_table_of_the_python_benchmarks_is_told_from_one_in_c() {
    let python = "# OMB Python MPI Latency Test\n# Size (B)      Latency (us)\n1    2.50\n";
    let record = read(&format!("{CLEAN}{python}"));
    assert_eq!(Vec::from_iter(record.runs.iter().map(Run::name)), ["bw", "latency (Python)"]);
    assert_eq!(record.findings, []);
}

#[test]
fn another_tools_schema_is_no_result() {
    for text in [
        r#"{"schema": "v1", "runs": []}"#,
        r#"{"schema": 2, "items": []}"#,
        r#"{"a": {"schema": {}}}"#,
    ] {
        assert_eq!(parse("file", text).unwrap(), [], "{text}");
    }
}

#[test]
fn every_record_is_read_in_any_order_of_keys_and_any_wrapping() {
    let (own, sorted) = (r#"{"schema":1,"runs":[]}"#, r#"{"findings":[],"runs":[],"schema":1}"#);
    for text in [
        format!("{sorted}\n{sorted}\n"),
        format!("{own}\n$ jq -cS . b.json\n{sorted}"),
        format!("[{sorted},{own}]"),
        format!(r#"{{"schema":"theirs","results":{{"a":{sorted},"b":{sorted}}}}}"#),
        serde_json::json!({"stdout": format!("{own}\n{sorted}\n")}).to_string(),
    ] {
        assert_eq!(parse("file", &text).unwrap().len(), 2, "{text}");
    }
    let cut = parse("file", &format!("{sorted}\n{}", &sorted[..20])).unwrap_err();
    assert!(cut.message.starts_with("file:2: not a whole"), "{cut:?}");
}

#[test]
fn other_json_is_refused_with_its_cause() {
    for (text, cause) in [
        (r#"{"schema": 2, "runs": 5}"#, "schema 2"),
        ("\n{\"schema\": 1,\n \"runs\": [", "log:3: not a whole"),
        (
            r#"{"runs": [{"benchmark": "bw", "unit": "us", "rows": [{"size": 1, "value": -1}]}], "schema": 1}"#,
            "negative",
        ),
    ] {
        assert!(parse("log", text).unwrap_err().message.contains(cause), "{text}");
    }
}

fn records() -> impl Strategy<Value = Record> {
    let figures = prop::collection::vec(0..100_000_000u32, 1..23);
    (0..record::catalog::ALL.len(), figures, "[^@=:?#]{0,16}").prop_map(
        |(benchmark, figures, label)| {
            let benchmark = &record::catalog::ALL[benchmark];
            let row = |(power, &figure): (usize, &u32)| {
                let overlap =
                    benchmark.has(record::catalog::Parameter::Partitions).then(Default::default);
                let value = f64::from(figure) / 100.0;
                Row {
                    size: 1 << power,
                    value,
                    ci_low: Some(value / 3.0),
                    overlap,
                    ..Row::default()
                }
            };
            let mut record = Record::new(Environment {
                labels: [("note".into(), label)].into(),
                ..Default::default()
            });
            let rows = figures.iter().enumerate().map(row).collect();
            record.runs.push(Run {
                rows,
                ..Run::new(benchmark.name, benchmark.unit, Settings::default())
            });
            record
        },
    )
}

fn printed(record: &Record, format: Format) -> String {
    let (style, mut growing) = (Style { format, ..Style::default() }, record.clone());
    let rows = std::mem::take(&mut growing.runs[0].rows);
    let exporter = Exporter { style, show: OF_TABLES };
    let mut text = exporter.heading(&growing, &growing.runs[0]);
    for row in rows {
        growing.runs[0].rows.push(row.clone());
        text += &exporter.row(&growing, &growing.runs[0], &row);
    }
    text + &exporter.ending(&growing)
}

proptest! {
    #![proptest_config(helpers::seeded!(150))]

    #[test]
    fn json_comes_back_unchanged(record in records()) {
        prop_assert_eq!(parse("file", &record::formats::json::record_json(&record)).unwrap(), [record]);
    }

    #[test]
    fn every_table_comes_back_with_its_figures(record in records()) {
        for format in [Format::Classic, Format::Osu7, Format::Wide] {
            let back = read(&printed(&record, format));
            prop_assert_eq!(values(&back.runs[0]), values(&record.runs[0]));
            prop_assert_eq!(back.runs[0].unit, record.runs[0].unit);
            prop_assert_eq!(back.findings, []);
        }
    }

    #[test]
    fn a_log_cut_anywhere_gives_no_wrong_figure(record in records(), share in 0.0..1.0) {
        let text = printed(&record, Format::Osu7);
        let cut = &text[..(text.len() as f64 * share) as usize];
        for back in parse("log", cut).unwrap_or_default() {
            let whole = values(&record.runs[0]);
            let is_sound = |run| whole.starts_with(&values(run));
            prop_assert!(back.runs.first().map_or(back.failure.is_some(), is_sound), "{}", cut);
        }
    }

    #[test]
    fn stray_text_changes_nothing_in_silence(at in 0..CLEAN.len(), stray in "[a-z\\x00#:\\[ é]{1,12}\n?") {
        let text = format!("{}{stray}{}", &CLEAN[..at], &CLEAN[at..]);
        for back in parse("log", &text).unwrap_or_default() {
            prop_assert!(!back.findings.is_empty() || values(&back.runs[0]) == VALUES, "{:?}", text);
        }
    }
}

#[test]
fn osus_tables_over_nccl_and_rccl_keep_names_of_their_own() {
    for (title, column, name) in [
        ("NCCL-CUDA Bandwidth", "Bandwidth (MB/s)", "bw --via nccl"),
        ("NCCL-CUDA Latency", "Latency (us)", "latency --via nccl"),
        ("RCCL-ROCM Bi-Directional Bandwidth", "Bandwidth (MB/s)", "bibw --via nccl -d rocm"),
    ] {
        let places = "# Send Buffer on DEVICE (D) and Receive Buffer on DEVICE (D)";
        let log = format!("# OSU {title} Test v7.4\n{places}\n# Size  {column}\n1   2.50\n");
        assert_eq!(parse("log", &log).unwrap()[0].runs[0].name(), format!("{name} D D (osu_xccl)"));
    }
}
