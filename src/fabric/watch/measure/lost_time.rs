//! The time in which a rank did not run, whatever kept it: other work, a quota, a signal or the hypervisor.

use comm::activity::running_ns;
use host::clock::Clock;
use std::ops::Range;
use std::time::Duration;

/// The messages in flight cover a shorter pause.
const SHORTEST_S: f64 = 0.003;

pub struct LostTime<'a> {
    clock: &'a dyn Clock,
    /// When the rank meant to poll again.
    due_s: f64,
    /// Those that reach beyond the last span that was asked for.
    pauses: Vec<Range<f64>>,
    stolen_ns: Vec<u64>,
    /// Its CPU time at the last poll, where that excuses a late one.
    running_ns: Option<u64>,
}

impl<'a> LostTime<'a> {
    /// A rank that `copies` messages inside its host is away for as long as each takes.
    pub fn new(clock: &'a dyn Clock, copies: bool) -> Self {
        let (stolen_ns, running_ns) = (clock.withheld().stolen_ns, copies.then(running_ns));
        Self { clock, due_s: 0.0, pauses: Vec::new(), stolen_ns, running_ns }
    }

    /// The rank polls at `now_s`, after it has meant to sleep for so long.
    pub fn polled(&mut self, now_s: f64, slept: Duration) {
        let mut due_s = std::mem::replace(&mut self.due_s, now_s) + slept.as_secs_f64();
        if let Some(latest) = &mut self.running_ns {
            let before = std::mem::replace(latest, running_ns());
            due_s += (*latest - before) as f64 / 1e9;
        }
        if now_s - due_s > SHORTEST_S {
            self.pauses.push(due_s..now_s);
        }
    }

    /// In a span's first `busy_s`, and in all of it. Spans must come in order.
    pub fn within(&mut self, span: Range<f64>, busy_s: f64) -> [f32; 2] {
        // Steal on any of its CPUs counts, as the kernel's part of a stream may run there.
        let before = std::mem::replace(&mut self.stolen_ns, self.clock.withheld().stolen_ns);
        let stolen = self.stolen_ns.iter().zip(before).map(|(now, then)| now.saturating_sub(then));
        let stolen_share =
            (stolen.max().unwrap_or(0) as f64 / 1e9 / (span.end - span.start)).min(1.0);
        let lost = [span.start + busy_s, span.end].map(|end_s| {
            let overlap =
                |own: &Range<f64>| (own.end.min(end_s) - own.start.max(span.start)).max(0.0);
            self.pauses.iter().map(overlap).sum::<f64>().max(stolen_share * (end_s - span.start))
                as f32
        });
        self.pauses.retain(|pause| pause.end > span.end);
        lost
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Unstolen;

    impl Clock for Unstolen {
        fn now(&self) -> u64 {
            0
        }
    }

    #[test]
    fn a_ranks_own_copying_is_no_pause_and_the_rest_of_a_late_poll_is() {
        let lost_s = |copies| {
            let (mut lost, start) = (LostTime::new(&Unstolen, copies), running_ns());
            while running_ns() - start < 10_000_000 {}
            lost.polled(0.05, Duration::ZERO);
            lost.within(0.0..0.1, 0.1)[1]
        };
        assert_eq!(lost_s(false), 0.05);
        assert!((0.01..=0.04).contains(&lost_s(true)));
    }
}
