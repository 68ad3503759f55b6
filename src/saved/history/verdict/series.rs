//! The figures of one experiment or one host, date by date.

use crate::compare::verdict::host_figures;
use crate::experiments::{self, Launch, figure, label_in_brackets, rounding};
use crate::losses::median_if_any;
use itertools::Itertools;
use jiff::civil::Date;
use record::{
    DatedBy, Dating, Environment, Saved, Scan, TopologySource, USUAL_SCAN_SIZE, Unit, units,
};
use serde::Serialize;
use serde_with::{DisplayFromStr, serde_as, skip_serializing_none};
use std::collections::BTreeMap;

/// With fewer, a change cannot be told from a bad night.
pub const FEWEST_NIGHTS: usize = 5;
/// A scan pings briefly, and with other peers each time.
const LEAST_CHANGE_OF_SCAN_LATENCY: f64 = 0.25;

#[skip_serializing_none]
#[derive(Serialize)]
pub struct Series<'a> {
    /// With whatever sets the experiment apart, or `scan`.
    pub benchmark: String,
    pub host: Option<String>,
    pub unit: Unit,
    /// A host has none, and its figures are those of sending and of receiving.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sizes: Vec<u64>,
    pub nights: Vec<Night<'a>>,
    /// The present level over the best earlier one, less one, if it is worse.
    pub percent_from_best: Option<f64>,
    /// Half the last digit of the coarsest table.
    #[serde(skip)]
    pub rounding: f64,
}

#[serde_as]
#[derive(Serialize)]
pub struct Night<'a> {
    #[serde_as(as = "DisplayFromStr")]
    pub date: Date,
    /// The median of that date's launches, for each size.
    pub figures: Vec<Option<f64>>,
    /// The highest launch over the lowest, at the median size.
    #[serde(skip)]
    pub disagreement: f64,
    #[serde(skip)]
    pub jobs: Vec<&'a Environment>,
}

impl Series<'_> {
    pub fn title(&self) -> String {
        self.host
            .as_ref()
            .map_or(self.benchmark.clone(), |host| format!("{host} in {}", self.benchmark))
    }

    /// From its best level to the present one, as the logarithm of the factor.
    pub fn loss(&self) -> Option<f64> {
        self.percent_from_best.map(|percent| (percent / 100.0).ln_1p().abs())
    }

    pub fn is_judged(&self) -> bool {
        self.nights.len() >= FEWEST_NIGHTS
    }

    pub fn columns(&self) -> usize {
        self.nights[0].figures.len()
    }

    /// `4 KiB to 1 MiB`, `all sizes` or `sending`.
    pub fn columns_in_words(&self, columns: &[usize]) -> String {
        if self.host.is_some() {
            return columns.iter().map(|&column| ["sending", "receiving"][column]).join(" and ");
        }
        if self.sizes.is_empty() {
            return "all hosts at once".into();
        }
        if columns.len() == self.sizes.len() && columns.len() > 1 {
            return "all sizes".into();
        }
        let runs = columns.chunk_by(|a, b| a + 1 == *b);
        units::some_of(
            &runs
                .map(|run| units::size_range(self.sizes[run[0]], self.sizes[run[run.len() - 1]]))
                .collect_vec(),
        )
    }

    pub fn is_of_scan_latency(&self) -> bool {
        self.host.is_some() && !self.unit.more_is_better()
    }

    pub fn threshold(&self, usual: f64) -> f64 {
        if self.is_of_scan_latency() { usual.max(LEAST_CHANGE_OF_SCAN_LATENCY) } else { usual }
    }
}

/// One launch's date, job and figures.
type Reading<'a> = (Date, &'a Environment, Vec<Option<f64>>);

pub fn of<'a>(
    results: &'a [Saved],
    since: Option<Date>,
    label: Option<&str>,
) -> (Vec<Series<'a>>, BTreeMap<DatedBy, usize>) {
    let mut ways = BTreeMap::new();
    let mut date_of = |index: usize, job: &Environment| {
        let wanted = |dating: &Dating| Some(dating.day()) >= since;
        let dating = results[index].dating_of(job).filter(wanted)?;
        ways.insert(index, dating.by);
        Some(dating.day())
    };
    let mut all = Vec::new();
    let launches = experiments::launches(results.iter().map(|saved| &saved.record));
    let [of_tables] = experiments::group([launches], label);
    for experiment in of_tables {
        let dated =
            experiment.launches.iter().filter_map(|own| Some((date_of(own.record, own.job)?, own)));
        all.extend(of_experiment(experiment.name, &dated.collect_vec()));
    }
    let any_follows_switches =
        results.iter().flat_map(|own| own.record.measured_scans()).any(follows_switches);
    let mut of_scans: BTreeMap<_, (Unit, Vec<Reading>)> = BTreeMap::new();
    let scans = results.iter().enumerate().flat_map(|(index, own)| {
        own.record.measured_scans().map(move |scan| (index, &own.record.environment, scan))
    });
    for (index, job, scan) in scans {
        let Some(date) = date_of(index, job) else { continue };
        let name = scan_name(scan) + &label_in_brackets(job, label);
        let mut add = |name: String, host: Option<&'a str>, unit, figures| {
            of_scans.entry((name, host)).or_insert((unit, Vec::new())).1.push((date, job, figures))
        };
        let rates = host_figures(scan, Unit::MegabytesPerSecond);
        let sent = rates.iter().filter_map(|own| own.1[0]).collect_vec();
        if let Some((share, usual)) =
            scan.bisection_share.filter(|&own| own > 0.0).zip(median_if_any(&sent))
        {
            let name = format!("{name} {}", bisection_name(scan, any_follows_switches));
            add(name, None, Unit::MegabytesPerSecond, vec![Some(share * usual)]);
        }
        for (host, figures) in rates {
            add(name.clone(), Some(host), Unit::MegabytesPerSecond, figures.into());
        }
        for (host, figures) in host_figures(scan, Unit::Microseconds) {
            add(format!("{name} latency"), Some(host), Unit::Microseconds, figures.into());
        }
    }
    all.extend(of_scans.into_iter().map(|((name, host), (unit, readings))| Series {
        host: host.map(Into::into),
        ..from_readings(name, unit, readings)
    }));
    (all, ways.into_values().counts().into_iter().collect())
}

fn scan_name(scan: &Scan) -> String {
    match scan.size_follows_link || scan.size == USUAL_SCAN_SIZE {
        true => scan.name(),
        false => format!("{} at {}", scan.name(), units::size(scan.size)),
    }
}

fn follows_switches(scan: &Scan) -> bool {
    scan.bisection.as_ref().is_some_and(|own| own.along_topology)
}

pub const WITHOUT_SWITCHES: &str = " without switches";

/// Halves that do not follow the switches can get more than the fabric's own.
fn bisection_name(scan: &Scan, others_follow_switches: bool) -> String {
    let has_topology = scan.topology_source.is_some_and(|own| own != TopologySource::Inferred);
    let is_sample = scan.fast || scan.seed.is_some();
    let found_none = is_sample || (others_follow_switches && !follows_switches(scan));
    format!("bisection{}", if found_none && !has_topology { WITHOUT_SWITCHES } else { "" })
}

fn of_experiment<'a>(name: String, launches: &[(Date, &Launch<'a>)]) -> Option<Series<'a>> {
    let rows = launches
        .iter()
        .flat_map(|(_, own)| own.run.rows.iter().filter(|row| row.comparable(own.run.unit) > 0.0));
    let sizes = rows.map(|row| row.size).sorted().dedup().collect_vec();
    sizes.first()?;
    let reading = |&(date, own): &(Date, &Launch<'a>)| {
        (date, own.job, sizes.iter().map(|&size| figure(own.run, size)).collect())
    };
    let series = from_readings(
        name,
        launches[0].1.run.unit.comparable(),
        launches.iter().map(reading).collect(),
    );
    let rounding = launches.iter().map(|(_, own)| rounding(own.run)).fold(0.0, f64::max);
    Some(Series { sizes, rounding, ..series })
}

fn from_readings(benchmark: String, unit: Unit, readings: Vec<Reading<'_>>) -> Series<'_> {
    let by_date =
        readings.into_iter().into_group_map_by(|own| own.0).into_iter().sorted_by_key(|own| own.0);
    let nights = by_date.map(|(date, readings)| {
        let column = |column: usize| readings.iter().filter_map(|own| own.2[column]).collect_vec();
        let columns = (0..readings[0].2.len()).map(column).collect_vec();
        let figures = columns.iter().map(|own| median_if_any(own)).collect();
        let ranges = columns.iter().filter_map(|own| own.iter().minmax().into_option());
        let ratios = ranges.map(|(low, high)| high / low).collect_vec();
        let disagreement = median_if_any(&ratios).unwrap_or(1.0);
        Night { date, figures, disagreement, jobs: readings.iter().map(|own| own.1).collect() }
    });
    Series {
        benchmark,
        host: None,
        unit,
        sizes: Vec::new(),
        nights: nights.collect(),
        percent_from_best: None,
        rounding: 0.0,
    }
}
