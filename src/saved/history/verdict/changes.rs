//! How large each change of a series is, which sizes it hit, and where the level stands now.

use super::levels::{Level, Signal, Transition, contrast};
use super::series::Series;
use super::set_up::{self, SetUpChange};
use super::steps;
use crate::losses;
use itertools::Itertools;
use jiff::civil::Date;
use record::statistics::mean;
use record::units::percent;
use serde::Serialize;
use serde_with::{DisplayFromStr, serde_as, skip_serializing_none};
use std::ops::Range;

/// In squared standard errors: enough for one size to be named, once a change is known.
const CLEAR_AT_A_SIZE: f64 = 11.0;
/// A shorter spell of good nights sets no standard.
const NIGHTS_FOR_A_STANDARD: usize = 5;
/// The nights of a drift's end that stand for the level beside it.
const OVERLAP: usize = 3;
/// In thresholds. More noise than this can hide a large change.
const MOST_NOISE: f64 = 3.0;
/// In squared standard errors: enough for a loss in such noise to be seen, though not proved.
const SEEN_IN_NOISE: f64 = 6.0;
/// Of the last ten.
const MOST_BAD_NIGHTS: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Step,
    Drift,
}

#[serde_as]
#[skip_serializing_none]
#[derive(Debug, Serialize)]
pub struct Change {
    pub benchmark: String,
    pub host: Option<String>,
    pub kind: Kind,
    /// The first date at the new level, or of a drift.
    #[serde_as(as = "DisplayFromStr")]
    pub first: Date,
    /// Of a drift.
    #[serde_as(as = "Option<DisplayFromStr>")]
    pub last: Option<Date>,
    /// Of the figure, over the sizes that were hit.
    pub percent: f64,
    pub worse: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sizes: Vec<u64>,
    /// Those sizes, or a host's directions, in words.
    pub hit: String,
    pub set_up: Vec<SetUpChange>,
    #[serde(skip)]
    pub title: String,
    #[serde(skip)]
    pub columns: Vec<usize>,
}

#[derive(Default, Serialize)]
pub struct Found {
    /// By date.
    pub changes: Vec<Change>,
    /// What makes the verdict a failure, and what makes it doubtful.
    pub faults: Vec<String>,
    pub doubts: Vec<String>,
    /// The series with too much noise to rule out a change.
    #[serde(skip)]
    pub unsteady: Vec<String>,
}

/// The columns that moved one way, and their mean logarithm of the factor.
struct Shift {
    columns: Vec<usize>,
    loss: f64,
}

struct Analysis<'a> {
    series: &'a Series<'a>,
    signals: Vec<Signal>,
    threshold: f64,
}

/// `others` is the number of series that are judged. A loss that lasts is given back in words.
pub fn judge(
    series: &mut Series,
    threshold: f64,
    others: usize,
    found: &mut Found,
) -> Option<String> {
    let threshold = series.threshold(threshold).ln_1p();
    let analysis = Analysis { series, signals: Signal::all(series, others), threshold };
    let transitions = steps::transitions(&analysis.signals);
    let spans = spans(&transitions, series.nights.len());
    let levels = |index: usize, signal: &Signal| {
        signal.fit(spans[index].clone(), transitions[index]).map(|fit| (fit.before, fit.after))
    };
    for (index, sign) in (0..transitions.len()).cartesian_product([1.0, -1.0]) {
        let shift = analysis.shift(sign, |signal| levels(index, signal));
        found.changes.extend(shift.map(|shift| analysis.change(transitions[index], shift)));
    }
    // Steps that are each too small to count can add up.
    let standards = (0..transitions.len()).filter(|&index| {
        index == 0
            || transitions[index].first >= transitions[index - 1].last + NIGHTS_FOR_A_STANDARD
            || transitions[index].first < transitions[index].last
    });
    let from_standard = |index: usize| {
        let now = |signal: &Signal| {
            Some((levels(index, signal)?.0, levels(transitions.len() - 1, signal)?.1))
        };
        Some((index, analysis.shift(1.0, now)?))
    };
    let worst = standards.filter_map(from_standard).max_by(|a, b| a.1.loss.total_cmp(&b.1.loss));
    let fault = worst.as_ref().map(|(index, shift)| {
        let until = series.nights[transitions[*index].first].date;
        analysis.in_words(shift, &format!("than before {until}"))
    });
    if !series.is_of_scan_latency() {
        let present = transitions.last().map_or(0, |own| own.last)..series.nights.len();
        let unsteady = analysis.unsteadiness();
        let in_noise = unsteady.as_ref().and_then(|_| analysis.loss_in_noise(present.clone()));
        found.unsteady.extend(unsteady);
        found.doubts.extend(analysis.bad_last_night(transitions.last()).or(in_noise));
        found.doubts.extend(analysis.bad_nights(present));
    }
    series.percent_from_best = worst.map(|(_, shift)| analysis.percent(&shift));
    fault
}

/// For each transition, the nights that have no other.
fn spans(transitions: &[Transition], nights: usize) -> Vec<Range<usize>> {
    let overlap = |own: &Transition| if own.first < own.last { OVERLAP } else { 0 };
    let span = |index: usize| {
        let start = index
            .checked_sub(1)
            .map_or(0, |before| transitions[before].last - overlap(&transitions[before]));
        start..transitions.get(index + 1).map_or(nights, |next| next.first + overlap(next))
    };
    (0..transitions.len()).map(span).collect()
}

impl Analysis<'_> {
    /// `sign` is 1 for a loss, and -1 for a gain.
    fn shift(
        &self,
        sign: f64,
        levels: impl Fn(&Signal) -> Option<(Level, Level)>,
    ) -> Option<Shift> {
        let contrasts = self
            .signals
            .iter()
            .map(|signal| levels(signal).map_or((0.0, 0.0), |(a, b)| contrast(a, b)))
            .collect_vec();
        let counts = |(signal, (loss, evidence)): &(&Signal, &(f64, f64))| {
            sign * loss >= self.threshold && *evidence >= signal.penalty
        };
        let (clearest, (loss, _)) = self
            .signals
            .iter()
            .zip(&contrasts)
            .filter(counts)
            .max_by(|a, b| a.1.1.total_cmp(&b.1.1))?;
        let is_hit = |column: &usize| {
            let (own, evidence) = contrasts[*column];
            let is_part = clearest.columns.contains(column) && own / loss >= 0.4;
            is_part || (sign * own >= self.threshold && evidence >= CLEAR_AT_A_SIZE)
        };
        let columns = (0..self.series.columns()).filter(is_hit).collect_vec();
        columns.first()?;
        Some(Shift {
            loss: mean(&columns.iter().map(|&column| contrasts[column].0).collect_vec()),
            columns,
        })
    }

    fn percent(&self, shift: &Shift) -> f64 {
        (1e3 * (losses::sign(self.series.unit) * shift.loss).exp_m1()).round() / 10.0
    }

    fn in_words(&self, shift: &Shift, when: &str) -> String {
        let (title, hit) = (self.series.title(), self.series.columns_in_words(&shift.columns));
        format!("{title} is {}% worse {when} ({hit})", self.percent(shift).abs())
    }

    fn change(&self, transition: Transition, shift: Shift) -> Change {
        let (series, is_step) = (self.series, transition.first == transition.last);
        Change {
            benchmark: series.benchmark.clone(),
            host: series.host.clone(),
            kind: if is_step { Kind::Step } else { Kind::Drift },
            first: series.nights[transition.first].date,
            last: (!is_step).then(|| series.nights[transition.last].date),
            percent: self.percent(&shift),
            worse: shift.loss > 0.0,
            sizes: shift
                .columns
                .iter()
                .filter_map(|&column| series.sizes.get(column).copied())
                .collect(),
            hit: series.columns_in_words(&shift.columns),
            set_up: set_up::changes(&series.nights, transition),
            title: series.title(),
            columns: shift.columns,
        }
    }

    fn whole(&self) -> Option<&Signal> {
        self.signals.last().filter(|signal| signal.noise < f64::MAX)
    }

    fn unsteadiness(&self) -> Option<String> {
        let (title, noise) = (self.series.title(), self.whole()?.noise);
        (noise > MOST_NOISE * self.threshold)
            .then(|| format!("{title} ({} from date to date)", percent(noise.exp_m1())))
    }

    fn loss_in_noise(&self, present: Range<usize>) -> Option<String> {
        let whole = self.whole()?;
        let step_at = |night: usize| {
            let fit = whole.fit(present.clone(), Transition::step(night))?;
            let (loss, evidence) = contrast(fit.before, fit.after);
            (loss >= self.threshold && evidence >= SEEN_IN_NOISE).then_some((night, loss, evidence))
        };
        let (night, loss, _) =
            present.clone().filter_map(step_at).max_by(|a, b| a.2.total_cmp(&b.2))?;
        let shift = Shift { columns: whole.columns.clone().collect(), loss };
        let words = self.in_words(&shift, &format!("since {}", self.series.nights[night].date));
        Some(words + ", but is too noisy to prove it")
    }

    fn bad_nights(&self, present: Range<usize>) -> Option<String> {
        let whole = self.whole()?;
        let level = whole.level(present.clone())?.0.value;
        let is_bad =
            |value: &&f64| **value - level > self.threshold && whole.is_outlier(**value - level);
        let bad = whole.values[present].iter().rev().take(10).flatten().filter(is_bad).count();
        (bad > MOST_BAD_NIGHTS)
            .then(|| format!("{bad} of the last 10 dates were bad in {}", self.series.title()))
    }

    fn bad_last_night(&self, latest: Option<&Transition>) -> Option<String> {
        let last = self.series.nights.len() - 1;
        let start = latest.map_or(0, |own| {
            if own.first < own.last {
                own.last.saturating_sub(NIGHTS_FOR_A_STANDARD)
            } else {
                own.first
            }
        });
        let levels =
            |signal: &Signal| Some((signal.level(start..last)?.0, signal.level(last..last + 1)?.0));
        let shift = self.shift(1.0, levels)?;
        let when = format!("on {} alone", self.series.nights[last].date);
        Some(self.in_words(&shift, &when) + "; the next result will settle it")
    }
}
