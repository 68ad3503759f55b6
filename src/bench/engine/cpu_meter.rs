//! The time that a rank could not run, of that in which a size was timed.

use crate::analysis::batch::Batch;
use crate::analysis::samples::Samples;
use crate::traffic::Spans;
use host::clock::Clock;
use host::probe::cpu_time::Withheld;
use record::CpuLoss;
use record::statistics::median;

/// Longer than several of the scheduler's turns.
const COMPUTATION_NS: u64 = 40_000_000;

pub struct CpuMeter<'a> {
    clock: &'a dyn Clock,
    started: u64,
    withheld: Withheld,
    /// Of the rounds, with any warm-up that ran without a pause before the timed iterations.
    rounds: Spans,
    warmup_ns: u64,
    /// What that warm-up took beyond the pace of the timed iterations.
    warmup_delay_ns: u64,
}

impl<'a> CpuMeter<'a> {
    pub fn start(clock: &'a dyn Clock) -> Self {
        let (withheld, started) = (clock.withheld(), clock.now());
        Self {
            clock,
            started,
            withheld,
            rounds: Spans::default(),
            warmup_ns: 0,
            warmup_delay_ns: 0,
        }
    }

    /// The batches have this rank's own times.
    pub fn add_round(&mut self, spans: Spans, warmup: Batch, timed: &[Batch]) {
        self.rounds.add(spans);
        if warmup.iterations > 0 && !timed.is_empty() {
            let pace = median(&Vec::from_iter(timed.iter().map(Batch::each)));
            let expected = (pace * warmup.iterations as f64) as u64;
            self.warmup_ns += warmup.nanoseconds;
            self.warmup_delay_ns += warmup.nanoseconds.saturating_sub(expected);
        }
    }

    pub fn finish(self, size: u64, samples: &Samples) -> CpuLoss {
        let (whole_ns, after) = (self.clock.now() - self.started, self.clock.withheld());
        let Spans { nanoseconds: rounds_ns, times } = self.rounds;
        let span_ns = rounds_ns.saturating_sub(self.warmup_ns);
        // The kernel's accounts cover more than the timed span. A loss that may have fallen
        // outside it is not counted.
        let timed_part = |lost: u64, covered_ns: u64| {
            let by_share = lost as f64 * (span_ns as f64 / covered_ns.max(1) as f64).min(1.0);
            lost.saturating_sub(self.warmup_delay_ns).min(by_share as u64)
        };
        let on_each_cpu = after.stolen_ns.iter().zip(&self.withheld.stolen_ns);
        let stolen = on_each_cpu.map(|(now, then)| now.saturating_sub(*then)).max().unwrap_or(0);
        // The group's figure is also that of its other processes.
        let throttled = after.throttled_ns.saturating_sub(self.withheld.throttled_ns);
        let off_cpu = rounds_ns.saturating_sub(times.running_ns);
        CpuLoss {
            size,
            span_ns,
            waiting_ns: timed_part(times.waiting_ns, rounds_ns),
            turns: times.turns,
            stolen_ns: timed_part(stolen, whole_ns),
            throttled_ns: timed_part(throttled.min(off_cpu), rounds_ns),
            delay_ns: samples.delay_ns().unwrap_or(span_ns),
        }
    }
}

/// The share of a short computation for which this thread has to wait for a CPU.
pub fn share_lost_now(clock: &dyn Clock) -> f64 {
    let spans = Spans::of(clock, || _ = clock.compute(COMPUTATION_NS));
    spans.times.waiting_ns as f64 / spans.nanoseconds as f64
}

#[cfg(test)]
mod tests {
    use super::*;
    use host::probe::cpu_time::ThreadTimes;

    struct Still;

    impl Clock for Still {
        fn now(&self) -> u64 {
            0
        }
    }

    /// Ten warm-up and ninety timed iterations of 100 ns, and 5000 ns of waiting somewhere.
    fn waiting_counted(in_warmup: u64) -> (u64, u64) {
        let batch = |nanoseconds| Batch { nanoseconds, ..Batch::of(10) };
        let mut timed = [batch(1000); 9];
        timed[4].nanoseconds += 5000 - in_warmup;
        let times = ThreadTimes { running_ns: 10_000, waiting_ns: 5000, turns: 1 };
        let mut meter = CpuMeter::start(&Still);
        meter.add_round(Spans { nanoseconds: 15_000, times }, batch(1000 + in_warmup), &timed);
        let loss = meter.finish(8, &Samples::new(1, false));
        (loss.waiting_ns, loss.span_ns)
    }

    #[test]
    fn a_wait_in_the_warm_up_did_not_move_the_figure() {
        assert_eq!([5000, 0].map(waiting_counted), [(0, 9000), (4666, 14_000)]);
    }
}
