//! What each saved result says of pairs of hosts.

use crate::scan::rest::NAMELESS;
use diagnosis::Pair;
use diagnosis::scan::Reading;
use itertools::Itertools;
use record::failure::FailureCode;
use record::units::{KIB, size};
use record::{Check, Dating, Ends, Environment, Link, Record, Run, Saved, Scan, Unit, spoken};
use std::collections::{HashMap, HashSet};

/// Smaller messages show the latency, and larger ones the rate.
const LEAST_SIZE_OF_A_RATE: u64 = 64 * KIB;
/// A scan has taken at least so many before it names one.
const READINGS_OF_A_SLOW_PAIR: usize = 3;
/// It stands for the rate where only the latency was measured.
pub const NO_RATE: f32 = 1.0;

/// One table, or one rail of a scan.
#[derive(Clone)]
pub struct Job<'a> {
    pub saved: &'a Saved,
    pub environment: &'a Environment,
    pub dating: Option<Dating>,
    pub kind: Kind,
    pub hosts: Vec<&'a str>,
    /// By places in `hosts`.
    pub rounds: Vec<Vec<(Pair, Reading)>>,
    pub is_apart: bool,
    pub scan: Option<&'a Scan>,
    pub size: u64,
}

/// Only the figures of one kind can be held against each other as they are.
#[derive(Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Kind {
    /// Empty for pairs that did not finish, which need no like.
    pub name: String,
    set_up: Vec<(String, String)>,
    pub rail: Option<String>,
    pub on_gpu: bool,
    pub has_rates: bool,
}

impl<'a> Job<'a> {
    fn new(saved: &'a Saved, environment: &'a Environment, name: String) -> Self {
        let shapes_traffic = |name: &str| {
            name.ends_with("library")
                || environment.variables.contains_key(name)
                || name == "label mtu"
        };
        let set_up =
            saved::setup::facts(environment).into_iter().filter(|own| shapes_traffic(&own.0));
        let operands = environment.command.iter().any(|own| ["D", "MD"].contains(&&**own));
        Self {
            dating: saved.dating_of(environment),
            kind: Kind {
                set_up: set_up.filter(|_| !name.is_empty()).collect(),
                name,
                rail: environment.labels.get("device").map(|own| spoken(own).into()),
                on_gpu: operands || environment.nccl_library.is_some(),
                has_rates: true,
            },
            hosts: environment.hosts(),
            rounds: Vec::new(),
            is_apart: true,
            scan: None,
            size: 0,
            saved,
            environment,
        }
    }

    pub fn readings(&self) -> impl Iterator<Item = &(Pair, Reading)> + Clone {
        self.rounds.iter().flatten()
    }

    pub fn name(&self) -> String {
        let file = self.saved.path.display();
        if self.hosts.len() == 2 {
            format!("{file} ({})", self.hosts.join(" and "))
        } else {
            file.to_string()
        }
    }

    /// Its pairs that did not finish were given their time, and not merely ended.
    pub fn had_deadline(&self) -> bool {
        self.scan.is_some()
            || self.saved.record.failure.as_ref().is_some_and(|own| own.is(FailureCode::NoProgress))
    }

    fn with_lone_readings(mut self, all: impl IntoIterator<Item = (Pair, [f64; 2])>) -> Self {
        let reading = |(pair, [mb_s, us]): (Pair, [f64; 2])| {
            (pair, Reading::undisturbed(mb_s as f32, us as f32))
        };
        self.rounds = vec![all.into_iter().map(reading).collect()];
        if self.readings().all(|own| own.0.0.max(own.0.1) < self.hosts.len()) {
            self.excuse_disturbed();
        }
        self
    }

    /// For a record that does not say which of its readings were disturbed.
    fn excuse_disturbed(&mut self) {
        let warnings = self.saved.record.findings.iter().filter(|own| own.is_disturbance());
        let is_blamed = |host: &str| {
            self.scan.is_some_and(|own| own.suspect_hosts.iter().any(|own| own == host))
        };
        let is_disturbed = |host: &&str| {
            warnings
                .clone()
                .any(|own| own.hosts.is_empty() || own.hosts.iter().any(|own| own == host))
        };
        let states =
            self.hosts.iter().map(|host| (is_disturbed(host), is_blamed(host))).collect_vec();
        for ((a, b), reading) in
            self.rounds.iter_mut().flatten().filter(|own| own.1.bandwidth > 0.0)
        {
            let is_excused = (states[*a].0 || states[*b].0) && !states[*a].1 && !states[*b].1;
            reading.outside_share = is_excused.into();
            reading.pings_disturbed = is_excused || reading.latency == 0.0;
        }
    }
}

pub fn of(results: &[Saved]) -> Vec<Job<'_>> {
    let tables = results.iter().flat_map(|saved| tables(&saved.record));
    let sizes = tables.filter_map(|run| Some((run.name(), run.rows.last()?.size))).into_group_map();
    // Tables that end at other sizes can still be compared at the usual one.
    let usual =
        |all: Vec<u64>| all.into_iter().counts().into_iter().max_by_key(|own| (own.1, own.0));
    let sizes: HashMap<_, _> =
        sizes.into_iter().filter_map(|(name, all)| Some((name, usual(all)?.0))).collect();
    let mut jobs = Vec::new();
    for saved in results {
        let record = &saved.record;
        jobs.extend(record.measured_scans().flat_map(|scan| of_scan(saved, scan)));
        jobs.extend(record.check.iter().map(|check| of_check(saved, check)));
        jobs.extend(
            self::tables(record).filter_map(|run| of_table(saved, run, *sizes.get(&run.name())?)),
        );
        jobs.extend(of_failure(saved));
    }
    jobs.retain(|own| own.hosts.len() == 2 || (own.scan.is_some() && own.hosts.len() > 2));
    jobs
}

/// Those of benchmarks. Other commands' tables are trials.
fn tables(record: &Record) -> impl Iterator<Item = &Run> {
    let is_plain = record.check.is_none()
        && record.sweep.is_none()
        && record.layouts.is_empty()
        && record.tune.is_none();
    record.runs.iter().filter(move |run| is_plain && run.unit != Unit::Percent)
}

fn rail_of<'a>(ports: impl Iterator<Item = &'a str>) -> Option<String> {
    let counts = ports.map(spoken).counts();
    let most = *counts.values().max()?;
    Some(counts.into_iter().filter(|own| 2 * own.1 > most).map(|own| own.0).sorted().join("+"))
}

fn rail_of_run(run: &Run) -> Option<String> {
    rail_of(run.transport.iter().flat_map(|own| own.busy()).map(|own| &*own.name))
}

/// Its readings, and its dead pairs.
fn of_scan<'a>(saved: &'a Saved, scan: &'a Scan) -> [Job<'a>; 2] {
    let name =
        if scan.size_follows_link { "scan".into() } else { format!("scan at {}", size(scan.size)) };
    let mut job = Job {
        scan: Some(scan),
        size: scan.size,
        ..Job::new(saved, &saved.record.environment, name)
    };
    job.hosts = scan.hosts.iter().map(String::as_str).collect();
    let used = rail_of(scan.used_ports.iter().map(|own| &*own.port.name));
    job.kind.rail = scan.rail.as_deref().map(|own| spoken(own).into()).or(used);
    if !scan.rails.is_empty() {
        job.kind.rail = Some("all at once".into());
    } else if scan.has_every_rank() {
        // Ranks are other cores and GPUs in every job.
        job.kind.rail = Some(format!("the ranks of {}", saved.path.display()));
    }
    let dead =
        of_dead_pairs(job.clone(), if scan.rails.is_empty() { &scan.dead_links } else { &[] });
    let figures = |link: &Link| [link.bandwidth, link.latency].map(f64::from);
    // The readings of a single pair share their launch's luck, and so count once.
    if scan.rounds.is_empty() || scan.hosts.len() == 2 {
        let named: HashSet<_> = scan.suspect_links.iter().map(|own| (&own.from, &own.to)).collect();
        let readings = scan.judged().flat_map(|(from, link)| {
            let is_named = named.contains(&(&scan.hosts[from], &scan.hosts[link.to()]));
            std::iter::repeat_n(
                ((from, link.to()), figures(&link)),
                if is_named { READINGS_OF_A_SLOW_PAIR } else { 1 },
            )
        });
        return [job.with_lone_readings(readings), dead];
    }
    for round in &scan.rounds {
        let reading = |(from, link): &(u32, Link)| {
            ((*from as usize, link.to()), Reading::undisturbed(link.bandwidth, link.latency))
        };
        let mut readings = round.readings.iter().map(reading).collect_vec();
        for &(index, loss, outside_share, pings_disturbed) in round.circumstances.iter().flatten() {
            if let Some((_, own)) = readings.get_mut(index as usize) {
                *own = Reading {
                    loss,
                    outside_share,
                    pings_disturbed: pings_disturbed || own.latency == 0.0,
                    ..*own
                };
            }
        }
        job.rounds.push(readings);
    }
    if scan.rounds.iter().any(|own| own.circumstances.is_none()) {
        job.excuse_disturbed();
    }
    [Job { is_apart: false, ..job }, dead]
}

fn of_dead_pairs<'a>(mut job: Job<'a>, pairs: &'a [Ends]) -> Job<'a> {
    let pairs =
        pairs.iter().map(|own| [&*own.from, &*own.to]).filter(|own| !own[1].starts_with(NAMELESS));
    job.hosts = pairs.clone().flatten().unique().collect();
    let places: HashMap<_, _> = job.hosts.iter().copied().zip(0..).collect();
    let both_ways = pairs.flat_map(|[a, b]| [(places[a], places[b]), (places[b], places[a])]);
    (job.kind.name, job.kind.set_up) = Default::default();
    job.with_lone_readings(both_ways.map(|pair| (pair, [0.0; 2])))
}

fn of_check<'a>(saved: &'a Saved, check: &Check) -> Job<'a> {
    let mut job = Job::new(saved, &saved.record.environment, "check".into());
    job.kind.rail = saved.record.runs.iter().filter(|run| run.unit.is_rate()).find_map(rail_of_run);
    job.size = check.plateau.as_ref().map_or(0, |own| own.size);
    let ways = [(0, 1), (1, 0)].into_iter().zip(check.each_way_mb_s).filter(|own| own.1 > 0.0);
    job.with_lone_readings(ways.map(|(pair, mb_s)| (pair, [mb_s, check.latency_us])))
}

fn of_table<'a>(saved: &'a Saved, run: &'a Run, usual_size: u64) -> Option<Job<'a>> {
    let usual = run.rows.iter().find(|row| row.size == usual_size);
    // A job that failed before that size counts as one that did not finish.
    let last = usual.or(run.rows.last().filter(|_| saved.record.failure.is_none()))?;
    let (name, is_time) = (run.name(), run.unit == Unit::Microseconds);
    let has_rates = last.size >= LEAST_SIZE_OF_A_RATE;
    let row = Some(if is_time && !has_rates { &run.rows[0] } else { last })
        .filter(|own| own.value > 0.0)?;
    let mut job =
        Job::new(saved, saved.record.environment_of(run), format!("{name} at {}", size(row.size)));
    job.size = row.size;
    job.kind = Kind {
        has_rates,
        on_gpu: run.settings.needs_gpu()
            || run.settings.accelerator.is_some() && run.settings.memory.is_none(),
        ..job.kind
    };
    job.kind.rail = rail_of_run(run).or(job.kind.rail);
    let is_sum = name
        .split(' ')
        .any(|word| word == "-b" || word.contains("bibw") || word.contains("biband"));
    let figures = match (has_rates, is_time) {
        (true, true) => [
            row.megabytes_per_second(run.unit),
            if run.rows[0].size < KIB { run.rows[0].value } else { 0.0 },
        ],
        (true, false) => [row.value / if is_sum { 2.0 } else { 1.0 }, 0.0],
        (false, true) => [NO_RATE.into(), row.value],
        (false, false) => [NO_RATE.into(), row.size as f64 / row.value],
    };
    let is_fetched = ["get_", "ib_read"].iter().any(|own| name.starts_with(own));
    let ways: &[Pair] = match run.settings.reverse != is_fetched {
        _ if is_sum || is_time || name.starts_with("nccl") => &[(0, 1), (1, 0)],
        true => &[(1, 0)],
        false => &[(0, 1)],
    };
    Some(job.with_lone_readings(ways.iter().map(|&pair| (pair, figures))))
}

fn of_failure(saved: &Saved) -> Option<Job<'_>> {
    let record = &saved.record;
    record.failure.as_ref().filter(|own| {
        record.scan.is_none()
            && !own.is(FailureCode::WrongData)
            && !own.is(FailureCode::CouldNotRun)
    })?;
    let job = Job::new(saved, &record.environment, String::new());
    (job.hosts.len() == 2).then(|| job.with_lone_readings([((0, 1), [0.0; 2]), ((1, 0), [0.0; 2])]))
}
