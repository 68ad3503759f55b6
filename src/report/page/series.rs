//! Which curves stand for the runs of one benchmark, and what each is called.

use super::inputs::Job;
use document::chart::COLOURS;
use itertools::Itertools;
use jiff::Timestamp;
use record::statistics::median;
use record::{Environment, Row, Run};
use saved::experiments::{self, Launch};
use std::borrow::Cow;

/// Beyond this, the launches of one experiment become a band.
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
        let Some(source) = self.run.source.as_deref() else { return self.job.name.clone() };
        match source.rsplit_once(':') {
            Some((file, line)) if file.ends_with(&self.job.name) => {
                format!("{}:{line}", self.job.name)
            }
            _ => source.to_owned(),
        }
    }
}

impl Series<'_> {
    pub fn is_band(&self) -> bool {
        matches!(self.run, Cow::Owned(_))
    }
}

/// The curves, and how many older ones had no room.
pub fn of<'a>(sources: &[Source<'a>], directories: &[String]) -> (Vec<Series<'a>>, usize) {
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
        let by_directory = experiment
            .launches
            .iter()
            .map(|own| sources[own.record])
            .into_group_map_by(|own| own.job.directory);
        for (directory, alike) in by_directory.into_iter().sorted_by_key(|own| own.0) {
            if sources.len() <= MOST_RUNS_APART || alike.len() < FEWEST_IN_A_BAND {
                all.extend(alike.into_iter().map(|own| Series { dash, ..single(own) }));
                continue;
            }
            let newest =
                single(*alike.iter().max_by_key(|own| own.time()).expect("a band has runs"));
            let place = directory.map_or(String::new(), |own| format!(" in {}", directories[own]));
            let name =
                format!("{}: median and range of {} runs{place}", experiment.name, alike.len());
            all.push(Series { name, run: Cow::Owned(band(&alike)), dash: 2 * dash, ..newest });
            all.push(Series {
                name: format!("{}, the newest", newest.name),
                dash: 2 * dash + 1,
                ..newest
            });
        }
    }
    let count = all.len();
    let newest = all
        .into_iter()
        .enumerate()
        .k_largest_by_key(MOST_CURVES, |(index, own)| (own.time, *index));
    let mut kept =
        newest.sorted_by_key(|(index, own)| (own.directory, *index)).map(|own| own.1).collect_vec();
    let by_directory = is_by_directory(&kept);
    for (index, series) in kept.iter_mut().enumerate() {
        (series.colour, series.dash) = match series.directory.filter(|_| by_directory) {
            Some(directory) => (directory, series.dash),
            None => (index % COLOURS, index / COLOURS),
        };
    }
    (kept, count.saturating_sub(MOST_CURVES))
}

pub fn is_by_directory(series: &[Series]) -> bool {
    !series.iter().map(|own| own.directory).all_equal()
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
