//! The share of a transfer that computation hides, from the times of both ranks.

use super::interval;
use itertools::Itertools;
use record::statistics::median;
use record::{Hidden, Row, Share, Side};
use serde::{Deserialize, Serialize};

/// About what one costs. Rounds that agree more closely than this only show the clock's ticks.
const CLOCK_READING_NS: f64 = 25.0;

/// Who computes between the post and the wait.
#[derive(Clone, Copy, PartialEq)]
pub enum Condition {
    Alone,
    Both,
    Sender,
    Receiver,
    BothWithTests,
}

pub const CONDITIONS: [Condition; 5] = {
    use Condition::*;
    [Alone, Both, Sender, Receiver, BothWithTests]
};

impl Condition {
    pub fn computes(self, side: Side) -> bool {
        match self {
            Self::Alone => false,
            Self::Sender => side == Side::Source,
            Self::Receiver => side == Side::Destination,
            Self::Both | Self::BothWithTests => true,
        }
    }
}

/// One rank's nanoseconds in one round.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Round {
    /// By condition, from the post to the end of the wait.
    pub total: [u64; CONDITIONS.len()],
    /// Of the computation with no transfer beside it.
    pub work: u64,
    /// Inside the post and the wait, while both compute.
    pub in_calls: u64,
}

/// Each round is by side.
pub fn row(rounds: &[[Round; 2]]) -> Row {
    let typical =
        |time: &dyn Fn(&[Round; 2]) -> f64| median(&rounds.iter().map(time).collect_vec());
    let total = |round: &[Round; 2], condition: Condition| {
        round.iter().map(|own| own.total[condition as usize]).max().unwrap_or(0) as f64
    };
    let work = |round: &[Round; 2], condition: Condition| {
        let sides =
            [Side::Source, Side::Destination].into_iter().filter(|&side| condition.computes(side));
        sides.map(|side| round[side as usize].work).max().unwrap_or(0) as f64
    };
    let transfer = typical(&|round| total(round, Condition::Alone));
    // The calibration is never exact, and no more than the shorter of the two can be hidden.
    let most = |condition| transfer.min(typical(&|round| work(round, condition))).max(1.0);
    let percents = |condition| {
        let most = most(condition);
        let hidden = |round| {
            total(round, Condition::Alone) + work(round, condition) - total(round, condition)
        };
        rounds.iter().map(|round| 100.0 * hidden(round) / most).collect_vec()
    };
    let share = |condition| {
        let all = percents(condition);
        let (percent, least) = (median(&all), 100.0 * CLOCK_READING_NS / most(condition));
        let widened =
            |(low, high): (f64, f64)| (low.min(percent - least), high.max(percent + least));
        let (ci_low, ci_high) = interval::for_median(&all).map(widened).unzip();
        Share { percent, ci_low, ci_high }
    };
    let (both, all) = (share(Condition::Both), percents(Condition::Both));
    let (min, max) = all.iter().copied().minmax().into_option().unzip();
    let hidden = Hidden {
        sender: share(Condition::Sender),
        receiver: share(Condition::Receiver),
        with_tests: share(Condition::BothWithTests),
        transfer_us: transfer / 1e3,
        calls_us: [0, 1].map(|side| typical(&|round| round[side].in_calls as f64) / 1e3),
    };
    Row {
        value: both.percent,
        ci_low: both.ci_low,
        ci_high: both.ci_high,
        samples: Some(all.len() as u64),
        min,
        median: Some(both.percent),
        max,
        hidden: Some(hidden.into()),
        ..Row::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_rounds_of_a_short_transfer_leave_the_clocks_doubt() {
        let round = Round { total: [250, 450, 450, 450, 450], work: 250, in_calls: 200 };
        let row = row(&[[round; 2]; 20]);
        assert_eq!((row.ci_low, row.value, row.ci_high), (Some(10.0), 20.0, Some(30.0)));
    }
}
