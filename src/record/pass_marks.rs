//! `--min-bandwidth` and `--max-latency`.

use crate::units::figure;
use crate::{Rate, RateUnit, flag_values};
use serde::Serialize;

/// Of a link's rate. Headers and the pauses between windows take less than the rest.
pub const FULL_LINK: f64 = 0.8;
/// No pass mark makes less than this share of a link sound.
const LEAST_OF_LINK: f64 = 0.5;

/// The least that a pair must do.
#[derive(Clone, Copy, Default, Serialize, clap::Args)]
#[command(about = None, long_about = None)]
pub struct PassMarks {
    /// Exit with status 3 below this rate in either direction: MB/s, or a unit as in 90gbit
    #[arg(long, value_name = "RATE", value_parser = flag_values::bandwidth)]
    pub min_bandwidth: Option<Rate>,

    /// Exit with status 3 above this one-way time: microseconds, or a unit as in 1ms
    #[arg(long, value_name = "TIME", value_parser = flag_values::microseconds)]
    pub max_latency: Option<f64>,
}

impl PassMarks {
    pub fn is_too_slow(&self, mb_s: f64) -> bool {
        self.min_bandwidth.is_some_and(|mark| mb_s < mark.mb_s)
    }

    /// Below this a rate is too low for its link. A lower mark says that this is the design.
    pub fn least_on_link(&self, link_mb_s: f64) -> f64 {
        let mark = self.min_bandwidth.map_or(link_mb_s, |mark| mark.mb_s);
        mark.clamp(LEAST_OF_LINK * link_mb_s, FULL_LINK * link_mb_s)
    }

    pub fn any(&self) -> bool {
        self.min_bandwidth.is_some() || self.max_latency.is_some()
    }

    pub fn is_missed(&self, bandwidth: f64, latency: f64) -> bool {
        self.is_too_slow(bandwidth) || self.max_latency.is_some_and(|mark| latency > mark)
    }

    pub fn missed(&self, bandwidth: f64, latency: f64) -> Vec<String> {
        let slow = self.min_bandwidth.filter(|_| self.is_too_slow(bandwidth)).map(|mark| {
            let Rate { mb_s, unit } = mark;
            let text =
                format!("bandwidth is {} MB/s, below the pass mark of {mb_s}", figure(bandwidth));
            if unit == RateUnit::Megabytes {
                return text;
            }
            format!("{text} ({} against {})", unit.show(bandwidth), unit.show(mb_s))
        });
        let late = self.max_latency.filter(|&mark| latency > mark).map(|mark| {
            format!("latency is {} us, above the pass mark of {mark}", figure(latency))
        });
        slow.into_iter().chain(late).collect()
    }
}
