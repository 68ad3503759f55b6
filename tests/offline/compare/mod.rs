//! `linkgauge compare`, and the launches that its tests share.

mod failures;
mod pooling;
mod scans;
mod verdicts;

use crate::support::*;
use crate::{AWKWARD, result};
use serde_json::Value;

/// `base` and `same` hold five launches each. In `dip`, three sizes lose 40%.
fn launches() -> Workdir {
    let dir = Workdir::new();
    for launch in 0..5 {
        let noise = |size: u64| 1.0 + 0.002 * ((launch * 7 + size.ilog2()) % 5) as f64;
        let dip = |size| noise(size) * if (4096..=16384).contains(&size) { 0.6 } else { 1.0 };
        dir.write(&format!("base/{launch}.json"), result("h1", noise).to_string());
        dir.write(&format!("same/{launch}.json"), result("h1", noise).to_string());
        dir.write(&format!("dip/{launch}.json"), result(AWKWARD, dip).to_string());
    }
    dir
}

/// A bandwidth log as OSU prints it.
fn log(record: &Value, columns: &str, more: impl Fn(f64) -> String) -> String {
    let row = |row: &Value| {
        let size = number(&row["size"]);
        format!("{size:<10}{:>18.2}{}\n", number(&row["value"]), more(size))
    };
    let rows: String = list(&record["runs"][0]["rows"]).iter().map(row).collect();
    format!("# OSU MPI Bandwidth Test v7.4\n# Size  Bandwidth (MB/s)  {columns}\n{rows}")
}

/// In `old` and `new`, a log of ten sizes for each of these rates.
fn sides(old: &[u32], new: &[u32]) -> Workdir {
    let dir = Workdir::new();
    for (side, rates) in [("old", old), ("new", new)] {
        for (launch, rate) in rates.iter().enumerate() {
            let rows = (10..20)
                .map(|power| format!("{} {}.{}0\n", 1 << power, rate, (launch + power) % 10));
            let heading =
                "# OSU MPI Bandwidth Test v7.4\n# Size      Bandwidth (MB/s)\n".to_owned();
            dir.write(&format!("{side}/{launch}.log"), heading + &rows.collect::<String>());
        }
    }
    dir
}
