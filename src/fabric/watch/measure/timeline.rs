//! Seconds since the watch began, as rank 0 counts them. No host's wall clock has a part in it.

use std::cell::Cell;
use std::time::Instant;

pub struct Timeline {
    start: Instant,
    offset_s: Cell<f64>,
}

impl Timeline {
    pub fn start() -> Self {
        Self { start: Instant::now(), offset_s: Cell::new(0.0) }
    }

    pub fn own_s(&self) -> f64 {
        self.start.elapsed().as_secs_f64()
    }

    pub fn now_s(&self) -> f64 {
        self.own_s() + self.offset_s.get()
    }

    /// Rank 0 read `root_s` between this rank's own `asked_s` and now. A slow answer moves nothing.
    pub fn correct(&self, asked_s: f64, root_s: f64) {
        self.offset_s.set(self.offset_s.get().clamp(root_s - self.own_s(), root_s - asked_s));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_clock_that_is_off_follows_quick_answers_and_ignores_slow_ones() {
        let timeline = Timeline::start();
        timeline.correct(-10.0, -5.0);
        assert_eq!(timeline.offset_s.get(), 0.0);
        for root_s in [1000.0, -1000.0] {
            let asked_s = timeline.own_s();
            timeline.correct(asked_s, root_s);
            assert!(
                (root_s - timeline.own_s()..=root_s - asked_s).contains(&timeline.offset_s.get())
            );
        }
    }
}
