//! The flags of `linkgauge watch`.

use crate::flags::FabricFlags;
use crate::watch::plan::WatchPlan;
use bench::flags::help;
use bench::flags::job::Options;
use bench::flags::job::{JobFlags, MemoryFlags, StrictFlag};
use clap::Args;
use record::failure::Result;
use record::formats::Format;
use record::units::{GIB, KIB, parse_bytes};
use record::{files, flag_values};
use std::path::PathBuf;

const USUAL_ROUND_S: f64 = 0.2;
const LONGEST_ROUND_S: f64 = 86_400.0;
/// A shorter stream is mostly its own start.
const SHORTEST_STREAM_S: f64 = 0.02;

#[derive(Args)]
#[command(after_help = "Examples:
  srun --mpi=pmix -N 8 linkgauge watch --duration 8h --output night.json
  srun --mpi=pmix -N 8 linkgauge watch --duty 5% --metrics watch.prom")]
#[command(mut_args = help::without(&[help::TABLES, help::CURVES, help::BUFFERS]))]
pub struct WatchFlags {
    /// How long to watch, as in 8h [default: until Ctrl-C or the job's time limit]
    #[arg(long, value_name = "TIME", value_parser = flag_values::seconds)]
    duration: Option<f64>,

    /// The time that one line covers [default: 1s for a watch of a minute or less, else 10s]
    #[arg(long, value_name = "TIME", value_parser = flag_values::seconds)]
    interval: Option<f64>,

    /// The share of the time in which a host streams; less leaves room for other jobs
    #[arg(long, value_name = "PERCENT", default_value = "80%", value_parser = flag_values::percentage)]
    duty: f64,

    /// How long a pair stays together [default: 200ms, or more at a duty below 20%]
    #[arg(long, value_name = "TIME", value_parser = flag_values::seconds)]
    round: Option<f64>,

    /// The streams' message size [default: one that suits the links]
    #[arg(short, long, value_name = "SIZE", value_parser = parse_bytes)]
    message_size: Option<u64>,

    /// Append every reading to this CSV file [default: NAME.series.csv beside --output]
    #[arg(long, value_name = "FILE")]
    series: Option<PathBuf>,

    /// Keep this file of gauges current; --format prometheus does so with that of --output
    #[arg(long, value_name = "FILE.prom")]
    metrics: Option<PathBuf>,

    #[command(flatten)]
    fabric: FabricFlags,

    #[command(flatten)]
    strict: StrictFlag,

    #[command(flatten)]
    job: JobFlags,

    #[command(flatten)]
    memory: MemoryFlags,
}

impl WatchFlags {
    pub fn request(self) -> Result<(WatchPlan, Options)> {
        let memory = self.memory.plain_plan("watch")?;
        let mut options = self.job.verdict_options(self.strict);
        let shortest_round_s = 2.0 * SHORTEST_STREAM_S / self.duty;
        let round_s = self.round.unwrap_or(USUAL_ROUND_S.max(shortest_round_s));
        if shortest_round_s > LONGEST_ROUND_S {
            fail!("at this --duty a round would take more than a day; raise it");
        }
        if round_s < shortest_round_s - 1e-9 {
            fail!("at this --duty a round needs {shortest_round_s:.2} s; raise --round or --duty");
        }
        if self.duration.is_some_and(|seconds| seconds < round_s) {
            fail!("--duration is less than one round of {round_s} s; raise it");
        }
        if self.message_size.is_some_and(|size| !(KIB..=GIB).contains(&size)) {
            fail!("watch's messages have 1 KiB to 1 GiB; change -m");
        }
        let output = &mut options.output;
        let wants_gauges = output.style.format == Format::Prometheus && self.metrics.is_none();
        let is_for_gauges =
            |file: &mut PathBuf| wants_gauges && file.extension().is_none_or(|own| own != "json");
        let metrics = output.file.take_if(is_for_gauges).or(self.metrics);
        let record = output.file.as_ref().filter(|file| !files::is_stream(file));
        let usual_interval_s =
            if self.duration.is_some_and(|seconds| seconds <= 60.0) { 1.0 } else { 10.0 };
        let plan = WatchPlan {
            memory,
            fabric: self.fabric,
            duration_s: self.duration,
            interval_s: self.interval.unwrap_or(usual_interval_s).max(round_s),
            round_s,
            duty: self.duty,
            size: self.message_size,
            series: self.series.or(record.map(|file| file.with_extension("series.csv"))),
            metrics,
        };
        Ok((plan, options))
    }
}
