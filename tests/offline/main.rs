//! The commands that need no MPI.

#[path = "../support/mod.rs"]
mod support;

mod browser;
mod chromium;
mod compare;
mod convert;
mod diagnose;
mod history;
mod install;
mod node;
mod prometheus;
mod released;
mod report;
mod wording;

use serde_json::{Value, json};

/// Tries to be markup, Markdown and a formula at once.
const AWKWARD: &str = "=1+1|<b id=\"made\">*x*</b></script>";

/// A made-up result: a link of 12 GB/s, with each size's figure multiplied by `factor`.
fn result(host: &str, factor: impl Fn(u64) -> f64) -> Value {
    let row = |size: u64| {
        let value = factor(size) * size as f64 / (0.3 + size as f64 / 12_000.0);
        json!({"size": size, "value": value, "ci_low": 0.9 * value, "ci_high": 1.1 * value})
    };
    json!({
        "schema": 1,
        "environment": {"ranks": [{"rank": 0, "host": host}], "labels": {"on": host}},
        "runs": [{"benchmark": "bw", "unit": "MB/s", "rows": Vec::from_iter((0..23).map(|n| row(1 << n)))}],
        "findings": [{"code": "example", "message": format!("seen on {host}")}],
    })
}

const OSU_LATENCY: &str =
    "# OSU MPI Latency Test v5.8\n# Size  Latency (us)\n8    1.50\n16    1.75\n";
