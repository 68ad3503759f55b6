//! The timings of one size, kept in bounded memory and summarised as a row.

use super::batch::Batch;
use super::interval;
use hdrhistogram::Histogram;
use record::{Percentile, Row, Stalls, Unit, statistics};

/// Beyond this many, neighbouring batches are merged.
const MOST_BATCHES: usize = 128;
/// A sample has stalled if it takes this many times the median.
const STALL_FACTOR: f64 = 2.0;

/// Turns the time of an iteration into the benchmark's figure.
#[derive(Clone, Copy)]
pub struct Formula {
    pub unit: Unit,
    pub bytes: u64,
    /// Messages that count in one iteration.
    pub messages: usize,
}

impl Formula {
    pub fn figure(&self, nanoseconds: f64) -> f64 {
        let microseconds = nanoseconds / 1e3 / self.messages as f64;
        match self.unit {
            Unit::MegabytesPerSecond => self.bytes as f64 / microseconds,
            Unit::Microseconds | Unit::Percent => microseconds,
        }
    }

    /// The figures for a shorter and a longer time, lowest first.
    fn range(&self, shorter: f64, longer: f64) -> (Option<f64>, Option<f64>) {
        let (a, b) = (self.figure(shorter), self.figure(longer));
        (Some(a.min(b)), Some(a.max(b)))
    }
}

pub struct Samples {
    batches: Vec<Batch>,
    /// Iterations that fill a batch.
    width: u64,
    /// Where each iteration is timed alone.
    pub singles: Option<SingleTimes>,
}

/// How many iterations took each time, to four digits.
pub struct SingleTimes(Histogram<u64>);

impl SingleTimes {
    pub fn new() -> Self {
        Self(Histogram::new(4).expect("four digits are in range"))
    }

    pub fn add(&mut self, nanoseconds: u64, count: u64) {
        self.0.record_n(nanoseconds, count).expect("the histogram grows as needed");
    }

    /// Each time with its count.
    pub fn counts(&self) -> Vec<(u64, u64)> {
        self.0.iter_recorded().map(|bin| (bin.value_iterated_to(), bin.count_at_value())).collect()
    }
}

impl Samples {
    pub fn new(width: u64, time_each: bool) -> Self {
        let singles = time_each.then(SingleTimes::new);
        Self { batches: Vec::new(), width: width.max(1), singles }
    }

    /// The most iterations that may pass between two readings of the clock.
    pub fn batch_width(&self) -> u64 {
        if self.singles.is_some() { 1 } else { self.width }
    }

    pub fn add(&mut self, batch: Batch) {
        if let Some(singles) = &mut self.singles {
            singles.add(batch.nanoseconds, 1);
        }
        if self.batches.len() == MOST_BATCHES && self.last_is_full() {
            self.batches = self.batches.chunks(2).map(|pair| pair[0].join(&pair[1])).collect();
            self.width *= 2;
        }
        if self.last_is_full() {
            self.batches.push(Batch::default());
        }
        let last = self.batches.len() - 1;
        self.batches[last] = self.batches[last].join(&batch);
    }

    fn last_is_full(&self) -> bool {
        self.batches.last().is_none_or(|last| last.iterations >= self.width)
    }

    pub fn total(&self) -> Batch {
        self.batches.iter().fold(Batch::default(), Batch::join)
    }

    /// The time of an iteration in each batch, in order.
    pub fn series(&self) -> Vec<f64> {
        self.batches.iter().map(Batch::each).collect()
    }

    pub fn summarise(&self, formula: Formula, percents: &[f64]) -> Row {
        let total = self.total();
        let mut row = Row {
            value: formula.figure(total.each()),
            iterations: Some(total.iterations),
            seconds: Some(total.nanoseconds as f64 / 1e9),
            ..Row::default()
        };
        let [fastest, middle, slowest] = match &self.singles {
            Some(SingleTimes(singles)) => {
                row.samples = Some(singles.len());
                row.percentiles =
                    percents.iter().map(|&p| percentile(singles, formula, p)).collect();
                [singles.min(), singles.value_at_quantile(0.5), singles.max()]
                    .map(|t| t.max(1) as f64)
            }
            None => {
                row.samples = Some(self.batches.len() as u64);
                row.batch_means = total.iterations > self.batches.len() as u64;
                [0.0, 0.5, 1.0].map(|share| statistics::quantile(&self.series(), share))
            }
        };
        (row.min, row.max) = formula.range(fastest, slowest);
        row.median = Some(formula.figure(middle));
        row.stalls = self.stalls();
        if let Some((low, high)) = interval::for_mean(&self.weighted_series()) {
            // No mix of these samples has a mean beyond them.
            let (low, high) = (low.max(fastest), high.min(slowest));
            (row.ci_low, row.ci_high) =
                formula.range(low.min(total.each()), high.max(total.each()));
        }
        row
    }

    /// What the batches took beyond the pace of the fastest, if there are several.
    pub fn delay_ns(&self) -> Option<u64> {
        let fastest =
            self.series().into_iter().reduce(f64::min).filter(|_| self.batches.len() > 1)?;
        let total = self.total();
        Some(total.nanoseconds.saturating_sub((fastest * total.iterations as f64) as u64))
    }

    fn stalls(&self) -> Option<Stalls> {
        let usual = statistics::median(&self.series());
        let stalled = self.batches.iter().filter(|batch| batch.each() > STALL_FACTOR * usual);
        let lost: f64 = stalled.map(|batch| (batch.each() - usual) * batch.iterations as f64).sum();
        let share = lost / self.total().nanoseconds as f64;
        (lost > 0.0).then_some(Stalls { seconds: lost / 1e9, share })
    }

    /// The time of an iteration, leaving out the batch that was slowest if there are others.
    pub fn mean_but_for_one_stall(&self) -> f64 {
        let mut batches = self.batches.clone();
        batches.sort_by(|a, b| a.each().total_cmp(&b.each()));
        batches.truncate((batches.len() - 1).max(1));
        batches.iter().fold(Batch::default(), Batch::join).each()
    }

    /// A series whose plain mean is the overall mean, though the last batch may be short.
    fn weighted_series(&self) -> Vec<f64> {
        let total = self.total();
        let usual = total.iterations as f64 / self.batches.len() as f64;
        let weigh =
            |b: &Batch| total.each() + (b.each() - total.each()) * b.iterations as f64 / usual;
        self.batches.iter().map(weigh).collect()
    }
}

fn percentile(times: &Histogram<u64>, formula: Formula, percent: f64) -> Percentile {
    let count = times.len();
    let nth_fastest = |n: u64| {
        let quantile = (n as f64 - 0.5) / count as f64;
        Some(formula.figure(times.value_at_quantile(quantile).max(1) as f64))
    };
    let place = count as f64 * percent / 100.0;
    let [osu, ours] =
        [(place + 1e-9).floor(), (place - 1e-9).ceil()].map(|n| (n as u64).clamp(1, count));
    let osu = if formula.unit.is_rate() { count + 1 - osu } else { osu };
    Percentile { percent, slow_end: nth_fastest(ours), osu: nth_fastest(osu) }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LATENCY: Formula = Formula { unit: Unit::Microseconds, bytes: 8, messages: 1 };
    const BANDWIDTH: Formula = Formula { unit: Unit::MegabytesPerSecond, bytes: 1, messages: 1 };

    fn timed(times: impl Iterator<Item = u64>, time_each: bool) -> Samples {
        let mut samples = Samples::new(1, time_each);
        times.for_each(|nanoseconds| samples.add(Batch { nanoseconds, ..Batch::of(1) }));
        samples
    }

    #[test]
    fn bandwidth_is_total_bytes_over_total_time() {
        let row = timed([1000, 3000].into_iter(), false).summarise(BANDWIDTH, &[]);
        assert_eq!((row.value, row.max, row.samples), (0.5, Some(1.0), Some(2)));
        assert_eq!((row.ci_low, row.batch_means), (None, false));
    }

    #[test]
    fn memory_stays_bounded_and_batches_are_declared() {
        let samples = timed((0..1_000_000).map(|n| 1000 + n % 2 * 2000), false);
        assert!(samples.batches.len() <= MOST_BATCHES);
        let row = samples.summarise(LATENCY, &[99.0]);
        assert_eq!((row.value, row.iterations, row.batch_means), (2.0, Some(1_000_000), true));
        assert_eq!(row.percentiles, []);
    }

    #[test]
    fn our_bandwidth_tail_is_the_slow_end_and_osus_the_fast() {
        let samples = timed((1..=100).map(|n| n * 100), true);
        let tail = |formula| samples.summarise(formula, &[99.0]).percentiles[0].clone();
        assert_eq!((tail(LATENCY).slow_end, tail(LATENCY).osu), (Some(9.9), Some(9.9)));
        assert_eq!((tail(BANDWIDTH).slow_end, tail(BANDWIDTH).osu), (Some(1.0 / 9.9), Some(5.0)));
    }

    #[test]
    fn stalls_are_counted_and_the_interval_stays_within_the_samples() {
        let times = (0..90).map(|n| if (70..73).contains(&n) { 5000 } else { 1000 + n % 2 });
        let row = timed(times, false).summarise(BANDWIDTH, &[]);
        assert!((row.stalls.unwrap().share - 12.0 / 102.0).abs() < 1e-3, "{row:?}");
        assert!(row.min <= row.ci_low && row.ci_high <= row.max, "{row:?}");
        assert_eq!(
            timed([1000, 1000, 1999].into_iter(), false).summarise(LATENCY, &[]).stalls,
            None
        );
    }

    #[test]
    fn one_stall_is_forgiven_and_a_second_is_not() {
        let mean = |times: [u64; 4]| timed(times.into_iter(), false).mean_but_for_one_stall();
        assert_eq!([mean([10, 70, 10, 10]), mean([70, 10, 70, 10])], [10.0, 30.0]);
    }

    #[test]
    fn one_iteration_is_its_own_percentile() {
        let row = timed([2000].into_iter(), true).summarise(LATENCY, &[0.0, 50.0]);
        assert!(row.percentiles.iter().all(|p| p.osu == Some(2.0) && p.slow_end == Some(2.0)));
    }
}
