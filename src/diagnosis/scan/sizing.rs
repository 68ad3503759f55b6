//! A message size that suits the link: a slow one would take seconds for a few large messages, and
//! a fast one needs them to reach its rate.

use super::meter::Meter;
use super::network::Traffic;
use crate::parts::Pair;
use record::USUAL_SCAN_SIZE;
use record::failure::Result;
use record::units::KIB;

/// A larger size must gain this much.
const RISE: f64 = 1.05;
const TRIAL_SIZE: u64 = 64 * KIB;
const SMALLEST_SIZE: u64 = 16 * KIB;
const LONGEST_MESSAGE_SECONDS: f64 = 0.006;
/// Beyond the usual size. A link with a five-hundredth of the rate then still meets its deadline.
const LONGEST_LARGE_MESSAGE_SECONDS: f64 = 0.001;

/// Tries sizes on these disjoint pairs, of which the fastest counts, and leaves one in the scan.
pub fn choose(meter: &mut Meter, pairs: &[Pair], largest: u64) -> Result<()> {
    let mut bytes_a_second = |size: u64| -> Result<f64> {
        meter.scan.size = size;
        let readings = meter.measure(pairs, Traffic::Brief)?.readings;
        Ok(readings.iter().map(|own| 1e6 * f64::from(own.mb_s)).fold(0.0, f64::max))
    };
    let usual = USUAL_SCAN_SIZE.min(largest);
    let fitting = (bytes_a_second(TRIAL_SIZE.min(largest))? * LONGEST_MESSAGE_SECONDS) as u64;
    let mut size = (1 << fitting.max(SMALLEST_SIZE).ilog2()).min(usual);
    if size == usual && 4 * size <= largest {
        let mut rate = bytes_a_second(size)?;
        while 4 * size <= largest && (4 * size) as f64 <= rate * LONGEST_LARGE_MESSAGE_SECONDS {
            let larger = bytes_a_second(4 * size)?;
            if larger < RISE * rate {
                break;
            }
            (size, rate) = (4 * size, larger);
        }
    }
    meter.scan.size = size;
    Ok(())
}
