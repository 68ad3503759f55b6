//! The verdict on each table of a comparison, from the bands of sizes that have moved.

use super::bands::Band;
use super::launches::Launches;
use super::significance::{DIP, Direction, Method, Tests};
use crate::losses::bands;
use record::failure::Status;
use record::statistics::student;
use serde::Serialize;
use strum::Display;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Verdict {
    Unchanged,
    Improvement,
    /// No loss is seen, but noise could hide one.
    Inconclusive,
    /// A loss is seen and not proved, or something is untested or unfinished.
    #[serde(rename = "inconclusive")]
    #[strum(to_string = "inconclusive")]
    Doubtful,
    Regression,
}

impl Verdict {
    pub fn in_common_terms(self) -> record::Verdict {
        match self {
            Self::Unchanged | Self::Improvement => record::Verdict::Pass,
            Self::Inconclusive | Self::Doubtful => record::Verdict::Doubtful,
            Self::Regression => record::Verdict::Fail,
        }
    }

    pub fn status(self, strict: bool) -> Status {
        match self {
            Self::Inconclusive if !strict => Status::Measured,
            _ => self.in_common_terms().status(strict),
        }
    }
}

/// How much worse a band has become.
#[derive(Clone, Copy)]
pub struct Shift {
    pub loss: f64,
    /// Half the 95% interval; none with one launch a side.
    pub margin: Option<f64>,
}

pub struct Size {
    pub shift: Shift,
    pub verdict: Verdict,
    /// It changed in a band that has moved, whatever its own interval says.
    pub has_moved: bool,
}

pub struct Judgement {
    pub method: Method,
    pub verdict: Verdict,
    pub overall: Shift,
    pub sizes: Vec<Size>,
    /// The new launches that are far worse than the rest of both sides.
    pub strays: Vec<usize>,
}

pub fn judge(tables: &[Launches]) -> Vec<Judgement> {
    let tested = tables.iter().filter(|launches| launches.count() > 2).count();
    tables.iter().map(|launches| judge_one(launches, tested)).collect()
}

fn judge_one(launches: &Launches, tables: usize) -> Judgement {
    let bands = Vec::from_iter(bands(launches.sizes()).map(|sizes| Band::new(launches, sizes)));
    let threshold = launches.threshold;
    let tests = Tests::new(launches, &bands, tables);
    let multiplier = (launches.count() > 2).then(|| student(0.025, launches.count() - 2));
    let shift = |band: &Band| Shift {
        loss: band.loss(),
        margin: multiplier.map(|t| t * band.error_at(band.variance()) + band.rounding),
    };
    let could_lose = |shift: Shift, limit| shift.loss + shift.margin.unwrap_or(0.0) >= limit;
    let is_unclear = |shift| could_lose(shift, threshold.loss) || -shift.loss >= threshold.gain;
    let unjudged = |shift| Size {
        shift,
        verdict: if is_unclear(shift) { Verdict::Inconclusive } else { Verdict::Unchanged },
        has_moved: false,
    };
    let mut sizes: Vec<_> = bands[..launches.sizes()].iter().map(shift).map(unjudged).collect();

    let loss = Direction { sign: 1.0, least: threshold.loss };
    let gain = Direction { sign: -1.0, least: threshold.gain };
    let seen = bands.iter().filter(|band| tests.shows_loss(band)).collect();
    let mut verdict = Verdict::Unchanged;
    for (way, bands, found) in [
        (gain, tests.moved(gain), Verdict::Improvement),
        (loss, seen, Verdict::Doubtful),
        (loss, tests.moved(loss), Verdict::Regression),
    ] {
        for band in bands {
            verdict = found;
            for size in &mut sizes[band.sizes.clone()] {
                let change = way.sign * size.shift.loss;
                if change >= way.least {
                    size.has_moved = found != Verdict::Doubtful;
                    if !size.has_moved || change > size.shift.margin.unwrap_or(0.0) {
                        size.verdict = found;
                    }
                }
            }
        }
    }

    let is_open = |band: &Band, limit| {
        let has_improved =
            sizes[band.sizes.clone()].iter().all(|size| size.verdict == Verdict::Improvement);
        could_lose(shift(band), limit) && !has_improved
    };
    let whole = &bands[bands.len() - 1];
    let mut narrow = bands.iter().filter(|band| band.sizes.len() == launches.sizes().min(3));
    if is_open(whole, threshold.loss)
        || narrow.any(|band| is_open(band, DIP * threshold.loss))
        || verdict == Verdict::Unchanged && -whole.loss() >= threshold.gain
        || launches.count() == 2 && sizes.iter().any(|size| size.verdict == Verdict::Inconclusive)
    {
        verdict = verdict.max(Verdict::Inconclusive);
    }
    let (mut strays, are_proof) = tests.strays();
    if !strays.is_empty() {
        verdict = verdict.max(if are_proof { Verdict::Regression } else { Verdict::Doubtful });
    }
    if strays.len() == launches.new.len() {
        strays.clear();
    }
    Judgement { method: tests.method(), verdict, overall: shift(whole), sizes, strays }
}
