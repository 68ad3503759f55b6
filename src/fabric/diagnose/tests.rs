//! The joined verdict as a classifier, on made-up clusters. Their scans are those of the real planner.

use super::verdict;
use diagnosis::Pair;
use diagnosis::scan::{Network, Options, Reading, Traffic};
use fastrand::Rng;
use itertools::Itertools;
use record::failure::Result;
use record::{Code, Environment, Placement, Record, Row, Run, Saved, Scan, Unit, Verdict};

struct Cluster {
    /// Of each host, over the usual one.
    rates: Vec<f64>,
    /// Between launches. Readings of one launch differ by a third of it.
    noise: f64,
    rng: Rng,
    results: Vec<Saved>,
}

struct Launch<'a> {
    cluster: &'a mut Cluster,
    hosts: &'a [usize],
    luck: f64,
}

impl Network for Launch<'_> {
    fn measure(
        &mut self,
        _: &Scan,
        pairs: &[Pair],
        _: Traffic,
    ) -> Result<Vec<Option<[Reading; 2]>>> {
        let mut reading = |(a, b): Pair| {
            let mb_s = self.luck * self.cluster.rate(self.hosts[a], self.hosts[b]);
            Reading::undisturbed(mb_s as f32, 2.0 * self.cluster.factor(0.05) as f32)
        };
        Ok(pairs.iter().map(|&(a, b)| Some([reading((a, b)), reading((b, a))])).collect())
    }

    fn seconds(&self) -> f64 {
        0.0
    }
}

impl Cluster {
    fn new(hosts: usize, noise: f64, seed: u64) -> Self {
        let mut own =
            Self { rates: Vec::new(), noise, rng: Rng::with_seed(seed), results: Vec::new() };
        own.rates = (0..hosts).map(|_| own.factor(0.01)).collect();
        own
    }

    fn factor(&mut self, deviation: f64) -> f64 {
        (deviation * ((0..12).map(|_| self.rng.f64()).sum::<f64>() - 6.0)).exp()
    }

    /// One reading in 500 dips, for no cause.
    fn rate(&mut self, a: usize, b: usize) -> f64 {
        let dip = if self.rng.usize(..500) == 0 { 0.5 + 0.4 * self.rng.f64() } else { 1.0 };
        12_000.0 * self.rates[a].min(self.rates[b]) * self.factor(self.noise / 3.0) * dip
    }

    fn save(&mut self, hosts: &[usize], fill: impl FnOnce(&mut Record)) {
        let place =
            |(rank, host)| Placement { rank, host: format!("h{host}"), ..Placement::default() };
        let started =
            jiff::Timestamp::from_second(1_700_000_000 + 100 * self.results.len() as i64).unwrap();
        let ranks = hosts.iter().enumerate().map(place).collect();
        let mut record = Record::new(Environment {
            ranks,
            started: Some(started.to_string()),
            ..Default::default()
        });
        fill(&mut record);
        self.results.push(Saved {
            path: format!("{}.json", self.results.len()).into(),
            dating: None,
            record,
        });
    }

    fn scan_with(&mut self, hosts: &[usize], luck: f64) {
        let mut scan = Scan::new(hosts.iter().map(|own| format!("h{own}")).collect(), 1 << 20);
        let findings = diagnosis::scan::run(
            &mut Launch { cluster: self, hosts, luck },
            &mut scan,
            &Options::default(),
        )
        .unwrap();
        self.save(hosts, |record| (record.scan, record.findings) = (Some(scan), findings));
    }

    fn scan(&mut self, hosts: &[usize]) {
        let luck = self.factor(self.noise);
        self.scan_with(hosts, luck)
    }

    fn table(&mut self, name: &str, share: f64, [a, b]: [usize; 2]) {
        let row = Row {
            size: 1 << 22,
            value: share * self.factor(self.noise) * self.rate(a, b),
            ..Row::default()
        };
        let run =
            Run { rows: vec![row], ..Run::new(name, Unit::MegabytesPerSecond, Default::default()) };
        self.save(&[a, b], |record| record.runs.push(run));
    }

    /// Each host runs once, in a job of 2 to `most` hosts.
    fn shift(&mut self, most: usize, run: fn(&mut Self, &[usize])) {
        let mut rest = (0..self.rates.len()).collect_vec();
        self.rng.shuffle(&mut rest);
        while !rest.is_empty() {
            let count = self.rng.usize(2..=most);
            let hosts = rest.split_off(if rest.len() < count + 2 { 0 } else { rest.len() - count });
            run(self, &hosts);
        }
    }

    fn diagnosis(&self) -> Record {
        verdict::of(&self.results, &Default::default()).unwrap()
    }

    fn answer(&self) -> (Verdict, String) {
        let record = self.diagnosis();
        (record.verdict.unwrap(), record.scan.unwrap().exclude.unwrap_or_default())
    }
}

/// Of clusters of 256 hosts with up to four halved ones: the share of those that are named, and the
/// clusters in which a sound part is blamed.
fn classify(
    seeds: std::ops::Range<u64>,
    noise: f64,
    most: usize,
    run: fn(&mut Cluster, &[usize]),
) -> (f64, usize) {
    let (mut halved, mut named, mut wrong) = (0, 0, 0);
    for seed in seeds {
        let mut cluster = Cluster::new(256, noise, seed);
        let bad = (0..seed % 5).map(|_| cluster.rng.usize(..256)).unique().collect_vec();
        bad.iter().for_each(|&host| cluster.rates[host] /= 2.0);
        (0..3).for_each(|_| cluster.shift(most, run));
        let scan = cluster.diagnosis().scan.unwrap();
        let is_bad = |name: &String| bad.iter().any(|own| *name == format!("h{own}"));
        halved += bad.len();
        named += scan.suspect_hosts.iter().filter(|own| is_bad(own)).count();
        let is_wrong = !scan.suspect_hosts.iter().all(is_bad)
            || scan.suspect_links.iter().any(|own| !is_bad(&own.from) && !is_bad(&own.to));
        if is_wrong || scan.suspect_hosts.len() < bad.len() {
            println!(
                "seed {seed}: {bad:?}, and {:?}",
                scan.evidence.iter().map(|own| (&own.what, own.readings)).collect_vec()
            );
        }
        wrong += usize::from(is_wrong);
    }
    (named as f64 / halved as f64, wrong)
}

fn one_way_log(cluster: &mut Cluster, hosts: &[usize]) {
    cluster.table("bw", 1.0, [hosts[0], hosts[1]]);
}

#[test]
fn three_small_jobs_on_each_host_name_the_halved_ones() {
    for (most, run) in [(8, Cluster::scan as fn(&mut Cluster, &[usize])), (2, one_way_log)] {
        let (named, wrong) = classify(0..20, 0.02, most, run);
        assert!(named >= 0.95 && wrong == 0, "{most}: {named} {wrong}");
    }
}

#[test]
#[ignore = "a benchmark"]
fn benchmark_small_jobs() {
    let kinds = [
        ("scans", 8, Cluster::scan as fn(&mut Cluster, &[usize])),
        ("pair scans", 2, Cluster::scan),
        ("logs", 2, one_way_log),
    ];
    let outcomes = [0.005, 0.03, 0.09].into_iter().cartesian_product(kinds).map(|(noise, (name, most, run))| {
        let (named, wrong) = classify(1000..1200, noise, most, run);
        println!("{name}, launches {noise} apart: {named:.3} named, and {wrong} of 200 clusters with a sound part blamed");
        noise > 0.05 || (named >= 0.95 && wrong <= 2)
    });
    assert!(!outcomes.collect_vec().contains(&false));
}

fn quiet(hosts: usize) -> Cluster {
    Cluster::new(hosts, 0.005, 1)
}

#[test]
fn a_host_that_is_slow_with_three_peers_is_named_in_any_order_of_the_files() {
    let mut cluster = quiet(6);
    cluster.rates[5] = 0.25;
    [[5, 1], [2, 5], [5, 3], [1, 2], [3, 4], [0, 4]].iter().for_each(|own| cluster.scan(own));
    let first = cluster.diagnosis().scan;
    assert_eq!(cluster.answer(), (Verdict::Fail, "h5".into()));
    cluster.results.reverse();
    assert_eq!(cluster.diagnosis().scan, first);
}

#[test]
fn with_one_peer_a_host_is_in_doubt_and_is_to_be_measured_next() {
    let mut cluster = quiet(6);
    cluster.rates[5] = 0.5;
    [[5, 1], [1, 2], [3, 4], [0, 4]].iter().for_each(|own| cluster.scan(own));
    assert_eq!(cluster.answer(), (Verdict::Doubtful, String::new()));
    let next = cluster.diagnosis().scan.unwrap().next_pairs;
    assert!(next.iter().any(|own| own.from == "h5" && own.to != "h1"), "{next:?}");
}

#[test]
fn a_host_counts_from_its_last_change_unless_it_keeps_changing() {
    let (bad, sound) = ((Verdict::Fail, "h3".into()), (Verdict::Pass, String::new()));
    for (history, answer) in [
        ("bg", &sound),
        ("gggggb", &bad),
        ("bgb", &bad),
        ("bgbg", &bad),
        ("bgbgg", &sound),
        ("gbg", &sound),
    ] {
        let mut cluster = quiet(6);
        for state in history.chars() {
            cluster.rates[3] = if state == 'b' { 0.5 } else { 1.0 };
            cluster.scan(&[0, 1, 2, 3, 4, 5]);
        }
        assert_eq!(cluster.answer(), *answer, "{history}");
        assert_eq!(
            cluster.diagnosis().findings.iter().any(|own| own.is(Code::Repaired)),
            *answer == sound
        );
    }
}

#[test]
fn only_a_job_that_could_have_shown_a_fault_clears_it() {
    const ALL: &[usize] = &[0, 1, 2, 3];
    type Step<T> = fn(&mut T);
    let pair_scans: Step<Cluster> = |own| [[0, 1], [2, 3]].iter().for_each(|pair| own.scan(pair));
    let logs: Step<Cluster> =
        |own| [[0, 1], [2, 3]].into_iter().for_each(|pair| own.table("bw", 1.0, pair));
    let cases: [(Step<Scan>, Step<Cluster>); 3] = [
        (|scan| scan.corrupt_links.push(scan.ends(0, 1)), logs),
        (|scan| scan.missed.push("the bisection is 25.0% of the hosts' rates".into()), pair_scans),
        (
            |scan| scan.missed.push("bandwidth is 12000 MB/s, below the pass mark of 12500".into()),
            |own| own.scan(ALL),
        ),
    ];
    for (index, (fault, blind_job)) in cases.into_iter().enumerate() {
        let mut cluster = quiet(4);
        cluster.scan(ALL);
        fault(cluster.results[0].record.scan.as_mut().unwrap());
        blind_job(&mut cluster);
        assert_eq!(cluster.answer().0, Verdict::Fail, "case {index}");
        cluster.scan_with(ALL, 1.07);
        assert_eq!(cluster.answer().0, Verdict::Pass, "case {index}");
    }
}

#[test]
fn a_launch_that_is_slow_throughout_blames_none_of_its_hosts() {
    let mut cluster = quiet(24);
    (0..2).for_each(|_| cluster.shift(6, Cluster::scan));
    cluster.scan_with(&[1, 2, 3, 4], 0.5);
    assert_eq!(cluster.answer(), (Verdict::Doubtful, String::new()));
}

#[test]
fn tools_join_where_they_fill_the_same_link_and_a_slower_one_clears_nothing() {
    let mut cluster = quiet(8);
    cluster.rates[7] = 0.5;
    for (name, share, peer) in [("bw", 1.0, 0), ("ib_write_bw", 0.8, 1), ("bibw", 1.9, 2)] {
        [[7, peer], [3, 4], [5, 6], [0, 1], [2, 3]]
            .into_iter()
            .for_each(|own| cluster.table(name, share, own));
    }
    assert_eq!(cluster.answer(), (Verdict::Fail, "h7".into()));
    assert!(cluster.diagnosis().scan.unwrap().rails.is_empty());
    cluster.rates[7] = 1.0;
    [[7, 0], [7, 1], [7, 2], [3, 4], [0, 7]]
        .into_iter()
        .for_each(|own| cluster.table("put_bw", 0.1, own));
    assert_eq!(cluster.answer(), (Verdict::Fail, "h7".into()));
}

#[test]
fn a_host_at_four_fifths_is_named_among_few() {
    let mut cluster = quiet(6);
    cluster.rates[2] = 0.8;
    (0..6).tuple_combinations().for_each(|(a, b)| cluster.table("bw", 1.0, [a, b]));
    assert_eq!(cluster.answer(), (Verdict::Fail, "h2".into()));
}

#[test]
fn slower_hosts_that_ran_another_test_are_a_doubt_and_miss_a_mark() {
    let mut cluster = quiet(12);
    for (name, share, first) in [("bw", 1.0, 0), ("put_bw", 0.8, 6)] {
        (first..first + 6)
            .tuple_combinations()
            .for_each(|(a, b)| cluster.table(name, share, [a, b]));
    }
    assert_eq!(cluster.answer().0, Verdict::Doubtful);
    let mut criteria = super::flags::Criteria::default();
    criteria.marks.min_bandwidth = Some(record::RateUnit::Megabytes.times(11_000.0));
    assert_eq!(verdict::of(&cluster.results, &criteria).unwrap().verdict, Some(Verdict::Fail));
}
