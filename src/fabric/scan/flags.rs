//! The flags of `linkgauge scan`.

use crate::scan::budget::Budget;
use crate::scan::plan::{HostRate, ScanPlan};
use bench::flags::benchmark::count_parser;
use bench::flags::help;
use bench::flags::job::Options;
use bench::flags::job::{JobFlags, MemoryFlags, StrictFlag};
use clap::Args;
use pair::check::CheckPlan;
use record::failure::Result;
use record::pass_marks::PassMarks;
use record::units::{GIB, parse_bytes};
use record::{USUAL_SCAN_SIZE, flag_values};
use std::path::PathBuf;

#[derive(Args)]
#[command(after_help = "Examples:
  srun --mpi=pmix -N 8 --ntasks-per-node 4 linkgauge scan --output scan.json
  srun --mpi=pmix -N 8 linkgauge scan --fast --min-bandwidth 180gbit
  srun --mpi=pmix -N 8 linkgauge scan --budget 10s --exclude-file bad.txt
  srun --mpi=pmix -N 8 linkgauge scan --topology topology.conf --rail eth1
  mpirun -np 4 linkgauge scan --every-rank D D")]
#[command(mut_args = help::without(&[help::TABLES, help::CURVES, help::BUFFERS]))]
pub struct ScanFlags {
    #[command(flatten)]
    marks: PassMarks,

    #[command(flatten)]
    strict: StrictFlag,

    /// Measure only this many rounds, drawn at random, in place of all pairs
    #[arg(long, value_name = "K", value_parser = count_parser())]
    rounds: Option<usize>,

    /// Measure only the pairs that it takes to name a bad host or leaf uplink, in about 40 rounds
    #[arg(long, conflicts_with = "rounds")]
    fast: bool,

    /// End within this time, as in 10s, with the best answer so far
    #[arg(long, value_name = "TIME", value_parser = Budget::parse, conflicts_with = "time_per_link")]
    budget: Option<Budget>,

    /// Write the bad hosts to this file, as a list for Slurm's --exclude
    #[arg(long, value_name = "FILE")]
    exclude_file: Option<PathBuf>,

    #[command(flatten)]
    site: SiteFlags,

    /// Keep to these NICs, as in eth1 or mlx5_2,mlx5_3
    #[arg(long, value_name = "DEVICES")]
    rail: Option<String>,

    /// These hosts' NICs have this rate by design, as in 'old[1-16]=100gbit'; may be repeated
    #[arg(long, value_name = "HOSTS=RATE", value_parser = host_rate)]
    host_rate: Vec<HostRate>,

    /// Exit with status 3 if all hosts at once get less than this share of their rates, as in 50%
    #[arg(long, value_name = "SHARE", value_parser = flag_values::share)]
    min_bisection: Option<f64>,

    /// Do not try the pairs that this earlier scan found dead, since on RDMA they can end the job
    #[arg(long, value_name = "FILE", conflicts_with = "every_rank")]
    skip_dead: Option<PathBuf>,

    /// Repeat an earlier draw of rounds, or draw other partners for the bisection
    #[arg(long, value_name = "N")]
    seed: Option<u64>,

    /// One pair at a time
    #[arg(long)]
    serial: bool,

    /// Take every rank, not one on each host, to map GPUs or cores
    #[arg(long)]
    every_rank: bool,

    /// The message size for bandwidth [default: one that suits the link]
    #[arg(short, long, value_name = "SIZE", value_parser = parse_bytes)]
    message_size: Option<u64>,

    /// How long each pair streams in each direction
    #[arg(long, value_name = "TIME", default_value = "100ms", value_parser = flag_values::seconds)]
    time_per_link: f64,

    /// Call a pair dead after this long [default: --timeout, or 10 s more than its streams need]
    #[arg(long, value_name = "SECONDS", value_parser = flag_values::seconds)]
    deadline: Option<f64>,

    #[command(flatten)]
    job: JobFlags,

    #[command(flatten)]
    memory: MemoryFlags,
}

#[derive(Args, Default)]
#[command(about = None, long_about = None)]
pub struct SiteFlags {
    /// The switches: Slurm's topology.conf or topology.yaml, or the output of ibnetdiscover
    /// [default: what srun says, or groups that the readings show]
    #[arg(long, value_name = "FILE")]
    pub topology: Option<PathBuf>,

    /// The output of dump_fts, so that a slow cable is named by its ports; --topology must be from ibnetdiscover
    #[arg(long, value_name = "FILE", requires = "topology")]
    pub routes: Option<PathBuf>,
}

impl SiteFlags {
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.topology.iter().chain(&self.routes)
    }
}

pub fn host_rate(text: &str) -> std::result::Result<HostRate, String> {
    let (hosts, rate) =
        text.rsplit_once('=').ok_or("give the hosts and their rate, as in 'old[1-16]=100gbit'")?;
    Ok(HostRate {
        hosts: record::host_list::expand(hosts)?,
        mb_s: flag_values::link_rate(rate)?.mb_s,
    })
}

/// Besides the streams' own time, that of eight messages each way at 10 MB/s.
fn usual_deadline(time_per_link: f64, size: Option<u64>) -> f64 {
    (10.0 + 2.4 * time_per_link + 16.0 * size.unwrap_or(USUAL_SCAN_SIZE) as f64 / 1e7).round()
}

/// A check with a rank for each NIC is a scan of its hosts' rails.
pub fn of_check(
    (CheckPlan { memory, marks, rail }, options): (CheckPlan, Options),
) -> Result<(ScanPlan, Options)> {
    const TIME_PER_LINK: f64 = 0.1;
    if memory.staged || memory.cache.is_some() || memory.offset.is_some() {
        fail!(
            "a check with more than two ranks takes no --staged, --cache or --offset; leave it out"
        );
    }
    let deadline = options.job.timeout.unwrap_or(usual_deadline(TIME_PER_LINK, None));
    Ok((
        ScanPlan {
            memory,
            marks,
            rail,
            is_check: true,
            time_per_link: TIME_PER_LINK,
            deadline,
            ..ScanPlan::default()
        },
        options,
    ))
}

impl ScanFlags {
    pub fn request(self) -> Result<(ScanPlan, Options)> {
        let memory = self.memory.plain_plan("scan")?;
        let mut options = self.job.verdict_options(self.strict);
        options.output.exclude_file = self.exclude_file;
        if self.message_size.is_some_and(|size| !(8..=GIB).contains(&size)) {
            fail!("scan's messages have 8 bytes to 1 GiB; change -m");
        }
        let Self { rounds, seed, serial, every_rank, message_size: size, time_per_link, .. } = self;
        let usual = usual_deadline(time_per_link, size);
        let usual = self.budget.map_or(usual, |own| usual.min(own.patience().as_secs_f64()));
        let deadline = self.deadline.or(options.job.timeout).unwrap_or(usual);
        let plan = ScanPlan {
            memory,
            marks: self.marks,
            host_rates: self.host_rate,
            budget: self.budget,
            fast: self.fast,
            is_check: false,
            site: self.site,
            skip_dead: self.skip_dead,
            rail: self.rail,
            min_bisection: self.min_bisection,
            rounds,
            seed,
            serial,
            every_rank,
            size,
            time_per_link,
            deadline,
        };
        Ok((plan, options))
    }
}
