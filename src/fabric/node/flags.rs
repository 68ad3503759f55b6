//! The flags of `linkgauge node`.

use clap::{Args, ValueEnum};
use host::ports::expectations::{Expectations, ExpectedPorts};
use record::{Code, Rate, flag_values};
use std::path::PathBuf;

#[derive(Args)]
#[command(after_help = "Examples:
  linkgauge node
  linkgauge node --expect-ports 8 --expect-rate 400gbit --state /run/linkgauge.json
  linkgauge node --sysroot sosreport-n017/")]
pub struct NodeFlags {
    /// Fail without this many active RDMA ports, or without these ports, as in mlx5_0,eth1
    #[arg(long, value_name = "COUNT|NAMES", value_parser = expected_ports)]
    expect_ports: Option<ExpectedPorts>,

    /// Fail if those ports have less than this rate, as in 400gbit
    #[arg(long, value_name = "RATE", value_parser = flag_values::link_rate)]
    expect_rate: Option<Rate>,

    /// Fail with fewer GPUs than this
    #[arg(long, value_name = "COUNT")]
    expect_gpus: Option<usize>,

    /// Judge the error counts that rose since the last run with this file, and then update it
    #[arg(long, value_name = "FILE")]
    pub state: Option<PathBuf>,

    /// Read a copy of a host's files, such as a sosreport, in place of /sys and /proc
    #[arg(long, value_name = "DIR")]
    pub sysroot: Option<PathBuf>,

    /// Silence a finding that is meant, such as pcie-degraded
    #[arg(long, value_name = "CODE", value_delimiter = ',', hide_possible_values = true)]
    pub ignore: Vec<Code>,

    /// Do not judge these ports
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub skip_ports: Vec<String>,

    /// Exit with status 3 for a doubtful verdict too
    #[arg(long)]
    pub strict: bool,

    /// What to print; reason is the verdict's line alone
    #[arg(long, default_value = "summary", ignore_case = true)]
    pub format: NodeFormat,

    /// Also save the result as JSON
    #[arg(long, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum NodeFormat {
    Summary,
    Reason,
    Json,
    Prometheus,
}

impl NodeFlags {
    pub fn expectations(&self) -> Expectations {
        Expectations {
            ports: self.expect_ports.clone(),
            rate_gbit_s: self.expect_rate.map(|rate| rate.mb_s / 125.0),
            gpus: self.expect_gpus,
        }
    }
}

fn expected_ports(text: &str) -> Result<ExpectedPorts, String> {
    if let Ok(count) = text.trim().parse() {
        return Ok(ExpectedPorts::Count(count));
    }
    let names = text.split([',', ' ']).filter(|name| !name.is_empty()).map(str::to_owned);
    Some(Vec::from_iter(names))
        .filter(|names| {
            !names.is_empty() && names.iter().all(|name| name.starts_with(char::is_alphabetic))
        })
        .map(ExpectedPorts::Named)
        .ok_or_else(|| {
            "neither a count nor names; use a number, or a list as in mlx5_0,mlx5_1".into()
        })
}
