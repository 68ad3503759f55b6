//! When the level of a benchmark or of a host changed. docs/method.md has the method.

mod changes;
mod doubts;
mod latest_jobs;
mod levels;
mod series;
mod set_up;
mod steps;
#[cfg(test)]
mod tests;

pub use changes::{Change, Found};
pub use series::{FEWEST_NIGHTS, Night, Series};

use crate::experiments;
use crate::losses::listing;
use itertools::Itertools;
use jiff::civil::Date;
use record::failure::{Result, Status};
use record::{DatedBy, Saved, Verdict};
use serde::Serialize;
use std::collections::BTreeMap;

#[derive(Clone, Copy)]
pub struct Options<'a> {
    /// The smallest change that counts, as a fraction.
    pub threshold: f64,
    pub since: Option<Date>,
    pub label: Option<&'a str>,
    /// The latest date in the path of a file that holds no result.
    pub last_other_file: Option<Date>,
}

#[derive(Serialize)]
pub struct History<'a> {
    pub verdict: Verdict,
    pub threshold: f64,
    /// How many results were dated in each way.
    pub dated_by: BTreeMap<DatedBy, usize>,
    #[serde(flatten)]
    pub found: Found,
    /// How many of the first doubts are a seen loss, or something untested or unfinished. The rest
    /// say only that a loss could go unseen.
    #[serde(skip)]
    pub grave_doubts: usize,
    pub series: Vec<Series<'a>>,
}

impl<'a> History<'a> {
    pub fn new(results: &'a [Saved], options: Options) -> Result<Self> {
        let jobs = results.iter().flat_map(|saved| experiments::jobs(&saved.record));
        experiments::check_label(options.label, jobs)?;
        let (mut series, dated_by) = series::of(results, options.since, options.label);
        let Some(latest) = series.iter().filter_map(|own| Some(own.nights.last()?.date)).max()
        else {
            return Err(refusal(results, options.since));
        };
        let Options { threshold, since, .. } = options;
        let mut found = Found::default();
        let count = series.iter().filter(|own| own.is_judged()).count();
        let judged = series.iter_mut().filter(|own| own.is_judged());
        let losses = judged.filter_map(|own| {
            Some((changes::judge(own, threshold, count, &mut found)?, own.loss()?))
        });
        let losses = losses.sorted_by(|a, b| b.1.total_cmp(&a.1));
        found.changes.sort_by_key(|change| change.first);
        found.doubts.extend(doubts::grave(&series, latest, threshold));
        found.doubts.extend(options.last_other_file.filter(|&date| date > latest).map(|date| {
            format!("the files of {date} hold no result, and the last one is of {latest}; see why the job stopped")
        }));
        latest_jobs::judge(results, since, latest, &mut found);
        found.faults.extend(losses.map(|own| own.0));
        let grave_doubts = found.doubts.len();
        let words = "the figures are too unsteady to rule out a change in";
        found.doubts.extend(listing(words, found.unsteady.drain(..)));
        found.doubts.extend(doubts::blind_spots(&series, latest));
        let verdict = match (found.faults.is_empty(), found.doubts.is_empty()) {
            (false, _) => Verdict::Fail,
            (_, false) => Verdict::Doubtful,
            _ => Verdict::Pass,
        };
        Ok(Self { verdict, threshold, dated_by, found, grave_doubts, series })
    }

    pub fn status(&self, strict: bool) -> Status {
        match self.verdict {
            Verdict::Doubtful if self.grave_doubts == 0 && !strict => Status::Measured,
            verdict => verdict.status(strict),
        }
    }

    /// The first and the last.
    pub fn dates(&self) -> [Date; 2] {
        let dates = self.series.iter().flat_map(|own| &own.nights).map(|night| night.date);
        dates.minmax().into_option().expect("a history has a date").into()
    }

    pub fn changes_of(&self, series: &Series) -> impl Iterator<Item = &Change> {
        let changes = self.found.changes.iter();
        changes.filter(move |own| own.benchmark == series.benchmark && own.host == series.host)
    }
}

fn refusal(results: &[Saved], since: Option<Date>) -> record::failure::Failure {
    let records = || results.iter().map(|saved| &saved.record);
    if let (Some(date), true) = (since, records().any(|own| own.has_figures())) {
        return failure!("no table or scan is from {date} or later; name an earlier date");
    }
    if results.iter().any(|saved| saved.time().is_none()) {
        return failure!("standard input has no date; give files");
    }
    match records().find_map(|own| own.failure.as_ref()) {
        Some(failure) => failure!("no job has left a figure, and one says: {}", failure.message),
        None => failure!(
            "these results have no table or scan with a figure, and history follows only those; use report for the others"
        ),
    }
}
