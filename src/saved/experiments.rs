//! Which tables are launches of one experiment, and which experiments compare with each other.

use itertools::Itertools;
use record::catalog::{self, Heading};
use record::failure::Result;
use record::units::counted;
use record::{EITHER_FAN, Environment, Record, Run, Saved, Scan};
use regex::Regex;
use std::path::Path;
use std::sync::LazyLock;

/// A table with the job that made it.
#[derive(Clone, Copy)]
pub struct Launch<'a> {
    pub run: &'a Run,
    pub job: &'a Environment,
    /// Which of the records it is from.
    pub record: usize,
}

pub struct Experiment<'a> {
    /// The run's name, and in brackets what sets it apart from others of that name.
    pub name: String,
    /// It is one of several with the run's name, or was set apart by a label.
    pub is_qualified: bool,
    pub launches: Vec<Launch<'a>>,
}

/// What a name does not show, and makes another experiment. None where a log does not say.
type Condition = fn(Launch) -> Option<String>;

const CONDITIONS: [Condition; 3] = [command, placement, sampling];

/// The short runs of `check` and `sweep` are no further launches of a full table.
fn command(launch: Launch) -> Option<String> {
    let command = launch.job.subcommand().filter(|word| ["check", "sweep"].contains(word));
    Some(command.map_or(String::new(), |command| format!("in {command}")))
}

/// Not the hosts' names, since a scheduler gives other hosts each time.
fn placement(Launch { job, .. }: Launch) -> Option<String> {
    let (ranks, hosts) = (&job.ranks, job.hosts().len());
    let in_turn = hosts > 1 && ranks.len() > hosts && ranks[0].host != ranks[1].host;
    let order = if in_turn { " in turn" } else { "" };
    (hosts > 0)
        .then(|| format!("{} on {}{order}", counted(ranks.len(), "rank"), counted(hosts, "host")))
}

fn sampling(Launch { run, .. }: Launch) -> Option<String> {
    let settings = &run.settings;
    let counts = |up_to: &[(u64, u64)], rest| match up_to {
        [] => format!("{rest}"),
        _ => {
            format!("{},1:{rest}", up_to.iter().map(|own| format!("{}:{}", own.0, own.1)).join(","))
        }
    };
    let flags = [
        settings
            .iterations
            .map(|count| format!("-i {}", counts(&settings.iterations_up_to, count))),
        settings.warmup.map(|count| format!("-x {}", counts(&settings.warmup_up_to, count))),
        settings.validation.then(|| "-c".into()),
        settings.quick.then(|| "--quick".into()),
        settings.session.then(|| "with a session".into()),
        settings.thread_level.map(|_| "at a raised thread level".into()),
    ];
    let flags = flags.into_iter().flatten().join(" ");
    (run.source.is_none() || !flags.is_empty()).then_some(flags)
}

fn name(run: &Run) -> String {
    // A log shows that there was a derived datatype, but not which.
    let derived = run.settings.derived.is_none()
        && !run.rows.is_empty()
        && run.rows.iter().all(|row| row.transmit_size.is_some() && row.iterations.is_none());
    run.name() + if derived { " -D" } else { "" }
}

pub(crate) fn launches<'a>(records: impl IntoIterator<Item = &'a Record>) -> Vec<Launch<'a>> {
    let of_record = |(index, record): (usize, &'a Record)| {
        let runs = record.runs.iter().filter(|run| !run.rows.is_empty());
        runs.map(move |run| Launch { run, job: record.environment_of(run), record: index })
    };
    records.into_iter().enumerate().flat_map(of_record).collect()
}

/// The environment of each job that a record holds.
pub fn jobs(record: &Record) -> impl Iterator<Item = &Environment> {
    record.runs.iter().filter_map(|run| run.environment.as_deref()).chain([&record.environment])
}

/// The names of what a job finished, and of what it failed in.
pub(crate) struct Work {
    pub finished: Vec<String>,
    pub has_failed: bool,
    /// None if it left no sign of what it ran.
    pub failed_in: Option<String>,
}

impl Work {
    pub fn of(record: &Record) -> Self {
        let others =
            [record.scan.as_ref().map(Scan::name), record.verify.as_ref().map(|_| "verify".into())];
        let mut finished =
            record.runs.iter().map(name).chain(others.into_iter().flatten()).collect_vec();
        // Wrong data and a scan's dead pairs are judged where they lie.
        let is_placed = !record.wrong_data().is_empty()
            || record.scan.as_ref().is_some_and(|scan| !scan.dead_links.is_empty());
        let has_failed = record.failure.is_some() && !is_placed;
        let failed_in = finished.pop_if(|_| has_failed);
        Self { finished, has_failed, failed_in }
    }

    pub fn may_have_failed_in(&self, name: &str) -> bool {
        self.has_failed && self.failed_in.as_ref().is_none_or(|own| own == name)
    }
}

/// `hosts` and `path` serve as labels too, since logs have none. `top` is the path that the user named.
pub fn add_built_in_label(saved: &mut Saved, top: &Path, label: &str) {
    static DATE_OR_JOB: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"[0-9][0-9_./T:-]{2,}[0-9]").expect("a constant"));
    let Saved { path, record, .. } = saved;
    let below = path.strip_prefix(top).unwrap_or(path).to_string_lossy();
    let of_runs = record.runs.iter_mut().filter_map(|run| run.environment.as_deref_mut());
    for job in of_runs.chain([&mut record.environment]) {
        let value = match label {
            "hosts" if !job.ranks.is_empty() => job.hosts().iter().sorted().join(","),
            "path" => DATE_OR_JOB.replace_all(&below, "*").into_owned(),
            _ => continue,
        };
        job.labels.entry(label.into()).or_insert(value);
    }
}

pub(crate) fn check_label<'a>(
    label: Option<&str>,
    jobs: impl Iterator<Item = &'a Environment>,
) -> Result<()> {
    let known = jobs.flat_map(|job| job.labels.keys()).unique().collect_vec();
    match label {
        Some(label) if !known.iter().any(|own| *own == label) => fail!(
            "no result has the label '{label}'; {}",
            if known.is_empty() {
                "name hosts or path, or measure with --label KEY=VALUE".into()
            } else {
                format!("name hosts, path or one of {}", record::units::some_of(&known))
            }
        ),
        _ => Ok(()),
    }
}

fn label_of(job: &Environment, label: &str) -> String {
    job.labels.get(label).map_or(format!("no {label}"), |value| format!("{label}={value}"))
}

/// To follow the name of a scan, which has no experiment.
pub(crate) fn label_in_brackets(job: &Environment, label: Option<&str>) -> String {
    label.map_or(String::new(), |label| format!(" ({})", label_of(job, label)))
}

/// A launch, with what sets it apart so far.
struct Named<'a> {
    launch: Launch<'a>,
    name: String,
    /// A part is empty where others have one and this has nothing to say.
    parts: Vec<String>,
}

impl Named<'_> {
    fn key(&self) -> (String, bool) {
        match self.parts.iter().filter(|part| !part.is_empty()).unique().join(", ") {
            words if words.is_empty() => (self.name.clone(), !self.parts.is_empty()),
            words => (format!("{} ({words})", self.name), true),
        }
    }
}

/// For each side, in the order of the launches.
pub fn group<'a, const SIDES: usize>(
    sides: [Vec<Launch<'a>>; SIDES],
    label: Option<&str>,
) -> [Vec<Experiment<'a>>; SIDES] {
    let named = |&launch: &Launch<'a>| Named {
        launch,
        name: name(launch.run),
        parts: Vec::from_iter(label.map(|label| label_of(launch.job, label))),
    };
    let mut sides = sides.map(|side| side.iter().map(named).collect_vec());
    CONDITIONS.into_iter().for_each(|condition| set_apart(&mut sides, condition));
    let experiments = |side: &Vec<Named<'a>>| {
        let mut groups = side.iter().map(|own| (own.key(), own.launch)).into_group_map();
        side.iter()
            .filter_map(|own| groups.remove_entry(&own.key()))
            .map(|((name, is_qualified), launches)| Experiment { name, is_qualified, launches })
            .collect()
    };
    sides.each_ref().map(experiments)
}

/// A condition that varies within a side sets the launches of all sides apart, so that the same
/// experiment has the same name on each.
fn set_apart(sides: &mut [Vec<Named>], condition: Condition) {
    let values_in = |side: &Vec<Named>| {
        let known = side.iter().filter_map(|own| Some((own.key().0, condition(own.launch)?)));
        known.unique().into_group_map()
    };
    let values = sides.iter().map(values_in).collect_vec();
    for (side, of_side) in sides.iter_mut().zip(&values) {
        for own in side {
            let name = own.key().0;
            if values.iter().any(|side| side.get(&name).is_some_and(|all| all.len() > 1)) {
                let only = match of_side.get(&name) {
                    Some(all) => all.iter().exactly_one().ok().cloned(),
                    // A side of logs alone is taken to have run without flags.
                    None => values
                        .iter()
                        .filter_map(|side| side.get(&name))
                        .flatten()
                        .find(|own| own.is_empty())
                        .cloned(),
                };
                own.parts.push(condition(own.launch).or(only).unwrap_or("from a log".into()));
            }
        }
    }
}

fn is_fan(name: &str) -> bool {
    catalog::find(name).is_some_and(|benchmark| benchmark.heading == Heading::Fan)
}

/// The experiment of the same name, or else the only one of this benchmark on each side.
pub(crate) fn partner<'a, 'b>(
    group: &Experiment,
    own: &[Experiment],
    others: &'b [Experiment<'a>],
) -> Option<&'b Experiment<'a>> {
    let run = group.launches[0].run;
    let is_alike = |other: &Experiment| {
        let theirs = other.launches[0].run;
        let (a, b) = (run.benchmark.as_str(), theirs.benchmark.as_str());
        let fans = a == EITHER_FAN && is_fan(b) || b == EITHER_FAN && is_fan(a);
        (a == b || fans)
            && run.unit == theirs.unit
            && run.settings.variant == theirs.settings.variant
            && run.settings.via == theirs.settings.via
    };
    let alike = || others.iter().filter(|other| is_alike(other));
    let is_only = !group.is_qualified && own.iter().filter(|other| is_alike(other)).count() == 1;
    alike()
        .find(|other| other.name == group.name)
        .or(alike().exactly_one().ok().filter(|_| is_only))
}

/// How far a table's figures can be from those measured: half the last digit, if it is rounded.
pub(crate) fn rounding(run: &Run) -> f64 {
    let has = |decimals: &i32| {
        let scale = 10f64.powi(*decimals);
        run.rows.iter().all(|row| (row.value * scale).round() / scale == row.value)
    };
    (2..=6).find(has).map_or(0.0, |decimals| 0.5 / 10f64.powi(decimals))
}

/// The figure at a size, if it can be judged.
pub(crate) fn figure(run: &Run, size: u64) -> Option<f64> {
    let row = &run.rows[run.rows.binary_search_by_key(&size, |row| row.size).ok()?];
    Some(row.comparable(run.unit)).filter(|&value| value > 0.0 && row.valid != Some(false))
}
