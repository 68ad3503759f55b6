//! Which curves stand for the runs of one benchmark, and what each is called.

use super::inputs::{Job, file_name};
use document::chart::COLOURS;
use itertools::Itertools;
use jiff::Timestamp;
use record::statistics::median;
use record::{Environment, Row, Run};
use saved::experiments::{self, Launch};
use saved::setup;
use std::borrow::Cow;

/// Beyond this, the repeats of one set-up become a band.
const MOST_RUNS_APART: usize = 16;
const FEWEST_IN_A_BAND: usize = 4;
/// More would make the page heavy and the chart unreadable.
pub const MOST_CURVES: usize = 64;

/// A run with the result that it is from.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub job: &'a Job<'a>,
    pub run: &'a Run,
}

pub struct Series<'a> {
    pub name: String,
    pub directory: Option<usize>,
    pub colour: usize,
    pub dash: usize,
    /// Of a band, the medians, with the lowest and the highest figure as their interval.
    pub run: Cow<'a, Run>,
    time: Option<Timestamp>,
}

impl<'a> Source<'a> {
    fn environment(self) -> &'a Environment {
        self.job.record.environment_of(self.run)
    }

    pub fn time(self) -> Option<Timestamp> {
        self.environment().dating().map(|dating| dating.time).or(self.job.time)
    }

    pub fn best_row(self) -> &'a Row {
        let (rows, by_value) =
            (self.run.rows.iter(), |a: &&Row, b: &&Row| a.value.total_cmp(&b.value));
        let best = if self.run.unit.more_is_better() {
            rows.max_by(by_value)
        } else {
            rows.min_by(by_value)
        };
        best.expect("empty runs are not drawn")
    }

    /// The file, and for a log the line.
    pub fn place(self) -> String {
        self.run.source.as_deref().map_or(&*self.job.name, file_name).into()
    }

    fn file(self) -> String {
        let place = self.place();
        place
            .rsplit_once(':')
            .filter(|own| own.1.parse::<u64>().is_ok())
            .map_or(&*place, |own| own.0)
            .into()
    }

    /// Equal for repeats. A scheduler gives those other hosts and CPUs. A log says next to nothing of
    /// its machine, so its name must be the same too, but for a date or a number.
    pub fn set_up(self) -> (Option<usize>, Vec<(String, String)>, Option<String>) {
        let mut facts = setup::facts(self.environment());
        facts.retain(|(name, _)| !["hosts", "CPU binding"].contains(&&**name));
        let is_log = self.environment().command.is_empty();
        (self.job.directory, facts, is_log.then(|| self.file().replace(char::is_numeric, "")))
    }
}

impl Series<'_> {
    pub fn is_band(&self) -> bool {
        matches!(self.run, Cow::Owned(_))
    }
}

/// The curves, and how many older ones had no room.
pub fn of<'a>(sources: &[Source<'a>]) -> (Vec<Series<'a>>, usize) {
    let traits: [fn(Source) -> String; 2] =
        [|own| own.environment().label_list(), |own| own.run.name()];
    let telling = traits
        .into_iter()
        .filter(|of| !sources.iter().map(|&own| of(own)).all_equal())
        .collect_vec();
    let is_one_file = sources.iter().map(|own| own.place()).all_equal();
    let single = |source: Source<'a>| {
        let parts =
            telling.iter().map(|of| of(source)).chain((!is_one_file).then(|| source.place()));
        let name =
            Some(parts.filter(|part| !part.is_empty()).join(" · ")).filter(|name| !name.is_empty());
        let (directory, time) = (source.job.directory, source.time());
        Series {
            name: name.unwrap_or(source.run.name()),
            directory,
            colour: 0,
            dash: 0,
            run: Cow::Borrowed(source.run),
            time,
        }
    };
    let mut all = Vec::new();
    let launch = |(record, own): (usize, &Source<'a>)| Launch {
        run: own.run,
        job: own.environment(),
        record,
    };
    let [experiments] =
        experiments::group([sources.iter().enumerate().map(launch).collect()], None);
    for (dash, experiment) in experiments.iter().enumerate() {
        let own = experiment.launches.iter().map(|own| sources[own.record]);
        let mut repeats = own.clone().into_group_map_by(|own| own.set_up());
        for alike in own.filter_map(|own| repeats.remove(&own.set_up())) {
            if sources.len() <= MOST_RUNS_APART || alike.len() < FEWEST_IN_A_BAND {
                all.extend(alike.into_iter().map(|own| Series { dash, ..single(own) }));
                continue;
            }
            let last = single(*alike.iter().max_by_key(|own| own.time()).expect("a band has runs"));
            let files = match &alike.iter().map(|own| own.file()).unique().collect_vec()[..] {
                [first, others @ ..] if !others.is_empty() => {
                    format!("{first} and {} more", others.len())
                }
                only => only.concat(),
            };
            let name =
                format!("{}: median and range of {} runs in {files}", experiment.name, alike.len());
            all.push(Series { name, run: Cow::Owned(band(&alike)), dash: 2 * dash, ..last });
            if last.time.is_some() {
                all.push(Series {
                    name: format!("{}, the newest", last.name),
                    dash: 2 * dash + 1,
                    ..last
                });
            }
        }
    }
    let count = all.len();
    let newest = all
        .into_iter()
        .enumerate()
        .k_largest_by_key(MOST_CURVES, |(index, own)| (own.time, *index));
    let mut kept =
        newest.sorted_by_key(|(index, own)| (own.directory, *index)).map(|own| own.1).collect_vec();
    let is_one_directory = kept.iter().map(|own| own.directory).all_equal();
    for (index, series) in kept.iter_mut().enumerate() {
        (series.colour, series.dash) = match series.directory {
            // A directory has its colour in every chart.
            Some(directory) => (directory, if is_one_directory { index } else { series.dash }),
            None => (index % COLOURS, index / COLOURS),
        };
    }
    (kept, count.saturating_sub(MOST_CURVES))
}

fn band(alike: &[Source]) -> Run {
    let rows = alike
        .iter()
        .flat_map(|own| &own.run.rows)
        .filter(|row| row.comparable(alike[0].run.unit) > 0.0)
        .into_group_map_by(|row| row.size);
    let row = |(size, rows): (u64, Vec<&Row>)| {
        let values = rows.iter().map(|row| row.value).collect_vec();
        let (ci_low, ci_high) = values.iter().copied().minmax().into_option().unzip();
        Row {
            size,
            value: median(&values),
            ci_low,
            ci_high,
            transmit_size: rows[0].transmit_size,
            ..Row::default()
        }
    };
    let first = alike[0].run;
    let rows = rows.into_iter().sorted_by_key(|own| own.0).map(row).collect();
    Run { rows, ..Run::new(&first.benchmark, first.unit, first.settings.clone()) }
}
