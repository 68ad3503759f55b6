//! perftest's `ib_write_bw`, `ib_read_lat` and their like.

use super::table::{Heading, Table};
use itertools::Itertools;
use record::units::MIB;
use record::{Accelerator, Environment, MemoryKind, Row, Run, Settings, Unit};
use regex::Regex;
use std::collections::BTreeMap;
use std::sync::LazyLock;

static TITLE: LazyLock<Regex> = LazyLock::new(|| {
    let verb = "(?:RDMA_)?(?<verb>Write|Read|Send|Atomic)(?<kind>_imm| [A-Z_]+)?";
    Regex::new(&format!(r"{verb} (?<both>Bidirectional )?(?<list>Post List )?(?<test>BW|Latency) (?<group>Multicast )?Test$"))
        .expect("a constant")
});
static SETTING: LazyLock<Regex> = LazyLock::new(|| {
    let traffic = "Number of qps|Connection type|Dual-port|Link type";
    let set_up = "Device|Mtu|TX depth|RX depth|CQ Moderation|Max inline data|Outstand reads|PCIe relax order";
    Regex::new(&format!(r"({traffic}|{set_up})\s*: (\w+)")).expect("a constant")
});
/// The words differ between releases and makers.
static ON_GPU: LazyLock<Regex> = LazyLock::new(|| {
    let forms = r"allocated (\d+ bytes of )?GPU buffer|Using ROCm Device|Use (CUDA|ROCm) memory\s*: ON|--use_(cuda|rocm)\b";
    Regex::new(forms).expect("a constant")
});

/// Its `MB` has always had 2^20 bytes.
const RATES: [(&str, f64); 3] = [
    ("average[MB/sec]", MIB as f64 / 1e6),
    ("average[MiB/sec]", MIB as f64 / 1e6),
    ("average[Gb/sec]", 125.0),
];

#[derive(Default)]
pub struct Headings {
    test: Option<String>,
    flags: Vec<String>,
    labels: BTreeMap<String, String>,
    gpu: Option<Accelerator>,
    /// What was said since the last table, mostly before the title.
    coming_gpu: Option<Accelerator>,
}

impl Headings {
    pub fn take(&mut self, line: &str) -> Option<Heading> {
        if let Some(title) = line.ends_with(" Test").then(|| TITLE.captures(line)).flatten() {
            let test = if &title["test"] == "BW" { "bw" } else { "lat" };
            self.test = Some(format!("ib_{}_{test}", title["verb"].to_lowercase()));
            let switches =
                [("both", "-b"), ("list", "--post_list"), ("group", "--mcg")].into_iter();
            let switches = switches.filter_map(|(part, flag)| title.name(part).map(|_| flag));
            let kind = title.name("kind").map(|kind| kind.as_str().trim_start_matches([' ', '_']));
            (self.gpu, self.labels) = (None, BTreeMap::new());
            self.flags = switches.chain(kind).map(str::to_owned).collect();
            return Some(Heading::Title);
        }
        if let Some(at) = line.find("#bytes").filter(|_| line.contains("#iterations")) {
            self.gpu = self.coming_gpu.take().or(self.gpu);
            return Some(Heading::Columns(at, self.table(&line[at..])));
        }
        if ON_GPU.is_match(line) {
            let is_rocm = line.to_lowercase().contains("rocm");
            self.coming_gpu = is_rocm
                .then_some(Accelerator::Rocm)
                .or(self.coming_gpu)
                .or(Some(Accelerator::Cuda));
        }
        self.test.as_ref().filter(|_| SETTING.is_match(line))?;
        for setting in SETTING.captures_iter(line) {
            match (&setting[1], &setting[2]) {
                ("Number of qps", "1")
                | ("Connection type", "RC")
                | ("Dual-port", "OFF")
                | ("Link type", "IB") => {}
                ("Number of qps", count) => self.flags.push(format!("-q {count}")),
                ("Connection type", kind) => self.flags.push(format!("-c {kind}")),
                ("Link type", kind) => self.flags.push(format!("({kind})")),
                ("Dual-port", _) => self.flags.push("--dualport".into()),
                (name, value) => {
                    self.labels.extend([(name.to_lowercase().replace(' ', "_"), value.into())])
                }
            }
        }
        Some(Heading::Remark)
    }

    fn table(&self, columns: &str) -> Option<Box<Table>> {
        let test = self.test.as_ref()?;
        let joined = columns
            .replace("BW ", "")
            .replace(" percentile", "")
            .replace("tps average", "tps")
            .replace(" Port", "Port");
        let unit = if test.ends_with("bw") { Unit::MegabytesPerSecond } else { Unit::Microseconds };
        let variant = Some(self.flags.iter().unique().join(" ")).filter(|flags| !flags.is_empty());
        let memory = self.gpu.map(|_| [MemoryKind::Device; 2]);
        let settings = Settings { variant, memory, accelerator: self.gpu, ..Settings::default() };
        let (program, labels) = (Some("perftest".into()), self.labels.clone());
        let job = Environment { program, labels, ..Environment::default() };
        Some(Table::new(Run::new(test, unit, settings), job, &joined, row))
    }
}

fn row(table: &mut Table, size: u64, cells: &[&str]) -> Option<Row> {
    let figure = |label| table.figure(cells, label);
    let row = Row { size, iterations: Some(figure("#iterations")? as u64), ..Row::default() };
    if table.run.unit == Unit::Microseconds {
        let [min, median, max] = ["t_min[usec]", "t_typical[usec]", "t_max[usec]"].map(figure);
        return Some(Row { value: figure("t_avg[usec]").or(median)?, min, median, max, ..row });
    }
    let printed = RATES.iter().find_map(|(label, mb_s)| Some((figure(label)?, mb_s)))?;
    let millions = figure("MsgRate[Mpps]");
    // At small sizes the rate of messages has far more digits.
    let value = match millions.filter(|millions| 1e6 * millions > 100.0 * printed.0) {
        Some(millions) => millions * size as f64,
        None => printed.0 * printed.1,
    };
    Some(Row { value, message_rate: millions.map(|millions| (1e6 * millions).round()), ..row })
}
