//! Who measures and who loads in `linkgauge load`, and what congestion did to the figures.

use diagnosis::Pair;
use diagnosis::Topology;
use itertools::Itertools;
use record::pass_marks::PassMarks;
use record::statistics::mean;
use record::units::figure;
use record::{Code, Congestion, Finding, Load, MeanAndTail, PairFigures, Phase, Row, keyword};

pub const FEWEST_HOSTS: usize = 4;
/// As in GPCNeT, a fifth of the hosts measure.
const HOSTS_FOR_A_PAIR: usize = 10;
/// The loaders that send to one host, or to each other.
const LARGEST_GROUP: usize = 16;
/// Without a pass mark, a larger impact is no pass.
const NOTABLE_IMPACT: f64 = 2.0;
/// Between the two quiet phases.
const MOST_DRIFT: f64 = 1.5;
pub const WITHOUT_LOAD: &str = "even without load";

/// Neighbours are near each other. Without a topology, that is assumed of the ranks.
pub fn by_switch(hosts: usize, topology: &Topology) -> Vec<usize> {
    let path = |&host: &usize| {
        (0..topology.depth()).rev().map(|level| topology.above(host, level)).collect_vec()
    };
    (0..hosts).sorted_by_key(path).collect()
}

/// Spread evenly, each from one half of the hosts to the other.
pub fn measuring_pairs(order: &[usize]) -> Vec<Pair> {
    let count = (order.len() / HOSTS_FOR_A_PAIR).max(1);
    let host = |place: usize| order[place * order.len() / (2 * count)];
    (0..count).map(|index| (host(index), host(index + count))).collect()
}

/// Those from which the loader at this place receives.
pub fn sources(kind: Congestion, loaders: &[usize], place: usize) -> Vec<usize> {
    let (groups, half) = (loaders.len().div_ceil(LARGEST_GROUP), loaders.len() / 2);
    let others = (place % groups..loaders.len()).step_by(groups).filter(|&other| other != place);
    match kind {
        Congestion::Incast if place >= groups => Vec::new(),
        Congestion::Incast | Congestion::AllToAll => others.map(|other| loaders[other]).collect(),
        // Two that stream to each other would queue their requests behind their own data. They then
        // take turns, and the round trips in the gaps outnumber the slow ones.
        Congestion::Streams if loaders.len() == 2 && place == 0 => Vec::new(),
        Congestion::Streams if loaders.len().is_multiple_of(2) && place >= half => {
            vec![loaders[(place + 1) % half]]
        }
        Congestion::Streams => vec![loaders[(place + half) % loaders.len()]],
    }
}

pub fn of_row(row: &Row) -> MeanAndTail {
    let p99 = row.percentiles.iter().find_map(|own| own.slow_end).unwrap_or(row.value);
    MeanAndTail { mean: row.value, p99, samples: row.iterations.unwrap_or(0) }
}

fn over_pairs(pairs: Vec<MeanAndTail>, worse: fn(f64, f64) -> f64) -> MeanAndTail {
    MeanAndTail {
        mean: mean(&pairs.iter().map(|own| own.mean).collect_vec()),
        p99: pairs.iter().map(|own| own.p99).reduce(worse).unwrap_or(0.0),
        samples: pairs.iter().map(|own| own.samples).min().unwrap_or(0),
    }
}

fn ratio(over: MeanAndTail, under: MeanAndTail) -> MeanAndTail {
    MeanAndTail {
        mean: over.mean / under.mean,
        p99: over.p99 / under.p99,
        samples: over.samples.min(under.samples),
    }
}

/// Adds a phase, with the figures over all its pairs and their impact against the first phase.
pub fn add(load: &mut Load, mut phase: Phase) {
    phase.latency_us = over_pairs(phase.pairs.iter().map(|own| own.latency_us).collect(), f64::max);
    phase.bandwidth_mb_s =
        over_pairs(phase.pairs.iter().map(|own| own.bandwidth_mb_s).collect(), f64::min);
    if let Some(quiet) = load.phases.first().filter(|_| phase.load.is_some()) {
        let latency = *phase.latency_impact.insert(ratio(phase.latency_us, quiet.latency_us));
        let bandwidth =
            *phase.bandwidth_impact.insert(ratio(quiet.bandwidth_mb_s, phase.bandwidth_mb_s));
        load.latency_impact = load.latency_impact.max(latency.mean);
        load.p99_impact = load.p99_impact.max(latency.p99);
        load.bandwidth_impact = load.bandwidth_impact.max(bandwidth.mean);
    }
    load.phases.push(phase);
}

/// On latency, and on bandwidth.
fn impacts(loaded: PairFigures, quiet: PairFigures) -> [MeanAndTail; 2] {
    [ratio(loaded.latency_us, quiet.latency_us), ratio(quiet.bandwidth_mb_s, loaded.bandwidth_mb_s)]
}

/// Each mark is held against the worst pair, since a mean over pairs hides the one that is starved.
pub fn judge(load: &mut Load, marks: &PassMarks, max_impact: Option<f64>) -> Vec<Finding> {
    let [first, loaded @ .., last] = &load.phases[..] else { return Vec::new() };
    let cases = loaded.iter().cartesian_product(0..load.pairs.len()).collect_vec();
    let worst = |badness: &dyn Fn(PairFigures, usize) -> f64| {
        let of_case =
            |&(phase, pair): &(&Phase, usize)| (badness(phase.pairs[pair], pair), phase.load, pair);
        let (most, kind, pair) =
            cases.iter().map(of_case).reduce(|a, b| if b.0 > a.0 { b } else { a })?;
        Some((most, format!("under {}, between {}", keyword(kind?), load.pairs[pair].as_pair())))
    };
    let (mut missed, mut doubts) = (Vec::new(), Vec::new());
    let figures =
        [("latency", marks.max_latency.is_some()), ("bandwidth", marks.min_bandwidth.is_some())];
    for (which, (name, has_mark)) in figures.into_iter().enumerate() {
        let against = |quiet: &Phase, own, pair: usize| impacts(own, quiet.pairs[pair])[which];
        let mean = worst(&|own, pair| against(first, own, pair).mean);
        // A tail rests on few samples, so it must stand out from that of both quiet phases.
        let tail =
            worst(&|own, pair| against(first, own, pair).p99.min(against(last, own, pair).p99));
        let most = max_impact.or((!has_mark).then_some(NOTABLE_IMPACT)).unwrap_or(f64::INFINITY);
        match [mean, tail].map(|own| own.filter(|own| own.0 > most)) {
            [Some((impact, place)), _] if max_impact.is_some() => missed.push(format!(
                "{place}, the impact on {name} is {}, above the pass mark of {most}",
                figure(impact)
            )),
            [Some((impact, place)), _] => {
                doubts.push((true, impact, format!("{place}, {name} is")))
            }
            [_, Some((impact, place))] => {
                doubts.push((false, impact, format!("{place}, the p99 of {name} is")))
            }
            _ => {}
        }
    }
    let slowest =
        worst(&|own, _| -own.bandwidth_mb_s.mean).map(|own| (marks.missed(-own.0, 0.0), own.1));
    let latest =
        worst(&|own, _| own.latency_us.mean).map(|own| (marks.missed(f64::INFINITY, own.0), own.1));
    // The load cannot be blamed for what was so before it.
    for (ends, own) in load.pairs.iter().zip(&first.pairs).rev() {
        let texts = marks.missed(own.bandwidth_mb_s.mean, own.latency_us.mean);
        missed.splice(
            ..0,
            texts.iter().map(|text| format!("{WITHOUT_LOAD}, between {}, {text}", ends.as_pair())),
        );
    }
    for (texts, place) in slowest.into_iter().chain(latest) {
        missed.extend(texts.iter().map(|text| format!("{place}, {text}")));
    }
    load.missed = missed;
    let worst = doubts.iter().max_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
    let congestion = worst.map(|(_, impact, what)| {
        Code::Congestion.warning(format!(
            "{what} {} times worse than without load; look at the links that the pair shares with \
             other hosts and at congestion control, or allow that with --max-impact if it is the design",
            figure(*impact)
        ))
    });
    let idle =
        load.phases.iter().find_map(|phase| phase.load.filter(|_| phase.achieved_mb_s == 0.0));
    let idle = idle.map(|kind| {
        Code::Unexplained.warning(format!(
            "no message of {} arrived, so it was no load; raise --time, or run `linkgauge scan`",
            keyword(kind)
        ))
    });
    [congestion, idle, drift(load)].into_iter().flatten().collect()
}

fn drift(load: &Load) -> Option<Finding> {
    let (first, last) = (load.phases.first()?, load.phases.last()?);
    let ratios = [
        ratio(first.latency_us, last.latency_us),
        ratio(first.bandwidth_mb_s, last.bandwidth_mb_s),
    ];
    let factor = ratios.iter().map(|own| own.mean.max(1.0 / own.mean)).fold(1.0, f64::max);
    (factor > MOST_DRIFT).then(|| {
        Code::TooNoisy.warning(format!(
            "the two quiet phases differ by a factor of {}, so a smaller impact means nothing; run it where no other job is",
            figure(factor)
        ))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use helpers::assert_warning;
    use record::Ends;

    #[test]
    fn pairs_and_streams_cross_the_switches_however_the_ranks_lie() {
        let leaves = (0..40).map(|host| format!("leaf{}", host % 4)).collect();
        let topology = Topology::new(40, &[leaves]);
        let order = by_switch(40, &topology);
        let pairs = measuring_pairs(&order);
        let loaders = order
            .into_iter()
            .filter(|host| pairs.iter().all(|&(a, b)| ![a, b].contains(host)))
            .collect_vec();
        assert_eq!((pairs.len(), loaders.len()), (4, 32));
        let streams =
            (0..32).map(|place| (loaders[place], sources(Congestion::Streams, &loaders, place)[0]));
        assert!(streams.chain(pairs).all(|(a, b)| topology.distance(a, b) == 1));
        let counts = |kind| {
            (0..32)
                .map(|place| sources(kind, &loaders, place).len())
                .dedup_with_count()
                .collect_vec()
        };
        assert_eq!(counts(Congestion::Incast), [(2, 15), (30, 0)]);
        assert_eq!(counts(Congestion::AllToAll), [(32, 15)]);
    }

    #[test]
    fn no_two_loaders_stream_to_each_other() {
        for count in 2..20 {
            let loaders = (0..count).collect_vec();
            let from = |place| sources(Congestion::Streams, &loaders, place);
            assert!((1..count).all(|place| from(place).len() == 1), "{count}");
            assert!((1..count).all(|place| !from(from(place)[0]).contains(&place)), "{count}");
        }
    }

    /// Two pairs, of which the second has these figures under incast and in the last quiet phase.
    fn judged(
        later: [[f64; 3]; 2],
        marks: PassMarks,
        max_impact: Option<f64>,
    ) -> (Load, Vec<Finding>) {
        let figures = |[us, p99, mb_s]: [f64; 3]| PairFigures {
            latency_us: MeanAndTail { mean: us, p99, samples: 1 },
            bandwidth_mb_s: MeanAndTail { mean: mb_s, p99: mb_s, samples: 1 },
        };
        let ends = |[from, to]: [&str; 2]| Ends { from: from.into(), to: to.into() };
        let mut load = Load { pairs: [["a", "b"], ["c", "d"]].map(ends).into(), ..Load::default() };
        for (kind, second) in
            [(None, QUIET), (Some(Congestion::Incast), later[0]), (None, later[1])]
        {
            let pairs = [QUIET, second].map(figures).into();
            add(&mut load, Phase { load: kind, achieved_mb_s: 1.0, pairs, ..Phase::default() });
        }
        let findings = judge(&mut load, &marks, max_impact);
        (load, findings)
    }

    const QUIET: [f64; 3] = [2.0, 3.0, 100.0];

    #[test]
    fn one_starved_pair_is_a_warning_unless_a_mark_settles_it() {
        let starved = |marks, most| judged([[2.0, 3.0, 10.0], QUIET], marks, most);
        let (load, mut findings) = starved(PassMarks::default(), None);
        assert!(load.bandwidth_impact < 2.0 && load.missed.is_empty());
        assert_warning(findings.pop(), "congestion", &["between c and d, bandwidth is 10.0 times"]);
        let of_latency = PassMarks { max_latency: Some(9.0), min_bandwidth: None };
        assert_warning(starved(of_latency, None).1.pop(), "congestion", &["bandwidth"]);
        let counts = |most| {
            let (load, findings) = starved(PassMarks::default(), Some(most));
            (load.missed.len(), findings.len())
        };
        assert_eq!([2.0, 11.0].map(counts), [(1, 0), (0, 0)]);
    }

    #[test]
    fn a_mark_that_the_quiet_phase_misses_too_comes_first() {
        let marks = PassMarks { max_latency: Some(1.0), min_bandwidth: None };
        let missed = judged([QUIET, QUIET], marks, None).0.missed;
        assert!(missed[0].starts_with("even without load, between a and b, latency is 2.00 us"));
    }

    #[test]
    fn a_tail_that_only_load_brings_is_a_doubt() {
        let with_tail = |last| judged([[2.2, 90.0, 100.0], last], PassMarks::default(), Some(2.0));
        let (load, mut findings) = with_tail(QUIET);
        assert_eq!(load.missed, [""; 0]);
        assert_warning(findings.pop(), "congestion", &["p99 of latency is 30.0 times"]);
        assert_eq!(with_tail([2.2, 80.0, 100.0]).1, []);
    }

    #[test]
    fn quiet_phases_that_differ_are_too_noisy() {
        let mut findings = judged([QUIET, [6.0, 9.0, 100.0]], PassMarks::default(), None).1;
        assert_warning(findings.pop(), "too-noisy", &["factor of 2.00"]);
    }
}
