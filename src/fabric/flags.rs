//! The flags that say where the ranks of `watch` and `load` are.

use clap::Args;
use std::path::PathBuf;

#[derive(Args, serde::Serialize)]
pub struct FabricFlags {
    /// The switches: Slurm's topology.conf or topology.yaml, or the output of ibnetdiscover
    /// [default: what srun says]
    #[arg(long, value_name = "FILE")]
    #[serde(skip)]
    pub topology: Option<PathBuf>,

    /// Keep to this NIC, as in eth1 or mlx5_2
    #[arg(long, value_name = "DEVICE")]
    pub rail: Option<String>,

    /// Allow several ranks on a host, and treat each as a host of its own
    #[arg(long)]
    pub every_rank: bool,
}
