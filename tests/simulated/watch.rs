//! The watch as a classifier, on seeded reports of made-up clusters.

use diagnosis::Topology;
use diagnosis::watch::*;
use fastrand::Rng;
use helpers::synthetic::normal;
use itertools::Itertools;
use record::{Cause, Watch};
use std::collections::BTreeMap;

const ROUND_S: f64 = 0.2;

fn layout(hosts: usize, leaves: usize, knows_switches: bool) -> Layout {
    let names = (0..hosts).map(|host| format!("leaf{}", host * leaves / hosts)).collect();
    let topology =
        if knows_switches { Topology::new(hosts, &[names]) } else { Topology::default() };
    let names = (0..hosts).map(|host| format!("h{host}")).collect();
    Layout { hosts: names, cycle: Cycle::new(hosts, &topology), topology, round_s: ROUND_S }
}

/// What holds at a moment.
#[derive(Clone, Copy)]
struct World<'a> {
    /// Takes the time, the sender and the receiver.
    share: &'a dyn Fn(f64, usize, usize) -> f64,
    is_stopped: &'a dyn Fn(f64, usize) -> bool,
    /// Its reports wait meanwhile.
    is_unheard: &'a dyn Fn(f64, usize) -> bool,
    other_bytes: &'a dyn Fn(f64, usize) -> u64,
    /// The share of readings that are halved, each by itself.
    scattered: f64,
}

const SOUND: World = World {
    share: &|_, _, _| 1.0,
    is_stopped: &|_, _| false,
    is_unheard: &|_, _| false,
    other_bytes: &|_, _| 0,
    scattered: 0.01,
};

/// With 5% noise.
fn watched(layout: &Layout, seconds: f64, seed: u64, world: World) -> (Watch, Vec<String>) {
    let (mut watcher, mut rng) = (Watcher::new(layout, 1.0), Rng::with_seed(seed));
    let (mut backlogs, mut silent) = (vec![Vec::new(); layout.hosts.len()], BTreeMap::new());
    let rounds = (seconds / ROUND_S) as u64;
    for round in 0..rounds {
        for (host, backlog) in backlogs.iter_mut().enumerate() {
            let now_s = round as f64 * ROUND_S;
            let lost = |half: f64| {
                if (world.is_stopped)(now_s + half * ROUND_S, host) { 0.1 } else { 0.0 }
            };
            let reading = layout.cycle.partner(round, host).and_then(|from| {
                let start_s = layout.start_s(round, from, host);
                let dip = if rng.f64() < world.scattered { 0.5 } else { 1.0 };
                let is_running = !(world.is_stopped)(start_s, from);
                let share = (world.share)(start_s + 0.04, from, host) * f64::from(is_running);
                let mb_s = (100.0 * share * dip * (1.0 + 0.05 * normal(&mut rng))) as f32;
                let since = silent.remove(&(from, host)).or(Some(round)).filter(|_| mb_s == 0.0);
                silent.extend(since.map(|since| ((from, host), since)));
                let reading =
                    Reading { mb_s, seconds: 0.08, ping_us: Some(2.0), waiting_since: since };
                (!(world.is_stopped)(start_s, host)).then_some(reading)
            });
            let ports =
                PortNews { other_bytes: (world.other_bytes)(now_s, host), ..PortNews::default() };
            backlog.push(Report {
                host,
                round,
                reading,
                lost_s: [lost(0.0), lost(0.5)],
                lost_in_round_s: lost(0.0) + lost(0.5),
                ports,
            });
            if !(world.is_unheard)(now_s, host) {
                backlog.drain(..).for_each(|report| watcher.add(report));
            }
        }
        // A sender answers whenever it gets to run, also outside its turn.
        silent.retain(|&(from, to), _| {
            let halves = [0.0, 0.5].map(|half| (round as f64 + half) * ROUND_S);
            halves.iter().all(|&at| {
                (world.is_stopped)(at, from) || (world.share)(at + 0.04, from, to) == 0.0
            })
        });
        watcher.advance(round + 1);
    }
    watcher.finish(rounds);
    let started = "2025-03-09T22:00:00Z".into();
    let mut watch = Watch { hosts: layout.hosts.clone(), started, seconds, ..Watch::default() };
    watcher.write_into(&mut watch);
    let warnings = watcher.warnings(&watch).into_iter().map(|own| own.code).dedup().collect();
    (watch, warnings)
}

fn found(layout: &Layout, seconds: f64, world: World) -> Vec<(Cause, String)> {
    watched(layout, seconds, 1, world).0.events.iter().map(|own| (own.cause, own.place())).collect()
}

fn low(holds: bool, share: f64) -> f64 {
    if holds { share } else { 1.0 }
}

fn during(seconds: f64) -> bool {
    (20.0..24.0).contains(&seconds)
}

/// The share of drops that are one event, on the right host, with start and length within 0.5 s.
fn found_drops(layout: &Layout, trials: u64) -> f64 {
    let is_found = |&seed: &u64| {
        let mut rng = Rng::with_seed(seed);
        let (host, start_s) = (rng.usize(..layout.hosts.len()), 2.0 + 15.0 * rng.f64());
        let (length, depth, ways) = (1.0 + 2.0 * rng.f64(), 0.5 * rng.f64(), rng.usize(..3));
        let share = |at: f64, from, to| {
            let is_hit = (from == host && ways != 0) || (to == host && ways != 1);
            low(is_hit && (start_s..start_s + length).contains(&at), depth)
        };
        let events = watched(layout, 25.0, seed, World { share: &share, ..SOUND }).0.events;
        matches!(&events[..], [event] if event.hosts == [format!("h{host}")]
            && (event.start_s - start_s).abs() <= 0.5 && (event.seconds - length).abs() <= 0.5)
    };
    (0..trials).filter(is_found).count() as f64 / trials as f64
}

#[test]
fn drops_of_a_second_are_laid_on_their_host_and_sound_hours_on_nothing() {
    for (hosts, leaves) in [(4, 1), (4, 2), (8, 1), (32, 4)] {
        let layout = layout(hosts, leaves, true);
        let share = found_drops(&layout, 200);
        let (watch, _) = watched(&layout, 3600.0, 2, SOUND);
        println!(
            "{hosts} hosts on {leaves}: {share} found, and in a sound hour {:?}",
            watch.recurrences
        );
        assert!(share >= 0.95 && watch.bad_parts().count() == 0, "{hosts} hosts on {leaves}");
    }
}

/// The events on parts in a sound hour, and those on host 1 of its 40 drops of a second in one direction.
fn on_a_noisy_network(layout: &Layout, scattered: f64, seed: u64) -> [u64; 2] {
    let (sound, warnings) = watched(layout, 3600.0, seed, World { scattered, ..SOUND });
    assert!(
        sound.events.iter().all(|own| own.cause.is_a_part()) || warnings.contains(&"drops".into())
    );
    let share = |at: f64, from, _| low(from == 1 && at % 15.0 > 14.0, 0.4);
    let (flapping, _) = watched(layout, 600.0, seed, World { share: &share, scattered, ..SOUND });
    let right = flapping.bad_parts().filter(|own| own.place == "h1");
    [sound.bad_parts().map(|own| own.count).sum(), right.map(|own| own.count).sum()]
}

const NOISY_CLUSTERS: [(usize, usize); 4] = [(4, 1), (4, 2), (8, 4), (32, 4)];

#[test]
fn scattered_low_readings_blame_no_part_and_hide_none_that_keeps_dropping() {
    for ((hosts, leaves), scattered) in NOISY_CLUSTERS.into_iter().cartesian_product([0.03, 0.06]) {
        let [wrong, right] = on_a_noisy_network(&layout(hosts, leaves, true), scattered, 1);
        assert!(wrong == 0 && right >= 25, "{hosts} on {leaves}, {scattered}: {wrong}, {right}");
    }
}

fn blamed_places(layout: &Layout, seconds: f64, seed: u64, world: World) -> Vec<String> {
    watched(layout, seconds, seed, world).0.bad_parts().map(|own| own.place.clone()).collect()
}

/// The same within a round, and independent between rounds and between pairs.
fn draw(seed: u64, at: f64, a: usize, b: usize) -> f64 {
    let place = (seed << 48) ^ (((at / ROUND_S) as u64) << 20) ^ ((a << 10) | b) as u64;
    Rng::with_seed(Rng::with_seed(place).u64(..)).f64()
}

#[test]
fn a_cut_pair_is_named_however_little_the_ranks_get_to_run() {
    let mut inexact = Vec::new();
    for (hosts, starved) in [2, 4, 8].into_iter().cartesian_product([0.1, 0.3, 0.5]) {
        let layout = layout(hosts, 1, false);
        let blamed = |seed, cut_from_s| {
            let share = |at: f64, from, to| low(at > cut_from_s && from + to == 1, 0.0);
            let is_stopped = |at: f64, host| draw(seed + 99, 2.0 * at + 0.01, host, 0) < starved;
            blamed_places(
                &layout,
                60.0,
                seed,
                World { share: &share, is_stopped: &is_stopped, ..SOUND },
            )
        };
        inexact.extend((0..20).map(|seed| blamed(seed, 4.0)).filter(|own| own != &["h0 and h1"]));
        assert_eq!((0..20).flat_map(|seed| blamed(seed, f64::MAX)).collect_vec(), [""; 0]);
    }
    assert!(inexact.len() <= 2 && !inexact.contains(&vec![]), "of 180: {inexact:?}");
}

#[test]
fn noise_of_other_shapes_seldom_blames_a_part() {
    type Share = fn(u64, f64, usize, usize) -> f64;
    let both_ways: Share = |seed, at, a, b| low(draw(seed, at, a.min(b), a.max(b)) < 0.02, 0.5);
    let some_deep: Share = |seed, at, a, b| low(draw(seed, at, a, b) < 0.003, 0.1);
    let lossy_uplink: Share =
        |seed, at, a, b| low((a < 4) != (b < 4) && draw(seed, at, a, b) < 0.15, 0.5);
    let cases = [
        (layout(8, 1, false), 0.0, both_ways),
        (layout(32, 1, true), 0.05, some_deep),
        (layout(32, 8, false), 0.01, lossy_uplink),
    ];
    let hours_that_blame = cases.map(|(layout, scattered, share)| {
        let blames = |&seed: &u64| {
            let world = World { share: &|at, a, b| share(seed, at, a, b), scattered, ..SOUND };
            !blamed_places(&layout, 3600.0, seed, world).is_empty()
        };
        (0..10).filter(blames).count()
    });
    assert!(matches!(hours_that_blame, [0, 0, 0 | 1]), "{hours_that_blame:?}");
}

#[test]
fn neither_a_shallower_drop_after_it_nor_a_bad_uplink_elsewhere_hides_a_hosts_drop() {
    let drop = |at: f64, from, span: std::ops::Range<f64>, share| {
        low(from == 20 && span.contains(&at), share)
    };
    let twice =
        |at, from, _| drop(at, from, 300.0..300.8, 0.05) * drop(at, from, 301.6..302.6, 0.5);
    let beside = |at, a: usize, b: usize| {
        low(at > 30.0 && (a < 8) != (b < 8) && b.is_multiple_of(4), 0.5)
            * drop(at, a, 300.0..301.2, 0.5)
    };
    for (layout, world) in [
        (layout(32, 1, false), World { share: &twice, scattered: 0.05, ..SOUND }),
        (layout(32, 4, true), World { share: &beside, ..SOUND }),
    ] {
        let names =
            |&seed: &u64| blamed_places(&layout, 310.0, seed, world).contains(&"h20".into());
        assert_eq!((0..20).filter(names).count(), 20);
    }
}

#[test]
fn noise_explains_no_drop_that_is_deeper_or_later_or_of_another_host() {
    let layout = layout(8, 1, false);
    let drop = |at: f64, from, depth| low(from == 1 && (1000.0..1001.4).contains(&at), depth);
    let is_halved = |at: f64, from: usize, to: usize, share| {
        Rng::with_seed((100.0 * at) as u64 * 64 + (8 * from + to) as u64).f64() < share
    };
    let cut = |at, from, _| drop(at, from, 0.0);
    let after_noise =
        |at, from, to| drop(at, from, 0.5) * low(at < 100.0 && is_halved(at, from, to, 0.1), 0.5);
    let beside_a_lossy_host = |at, from, to| {
        drop(at, from, 0.5) * low((from == 0 || to == 0) && is_halved(at, from, to, 0.25), 0.5)
    };
    for world in [
        World { share: &cut, scattered: 0.04, ..SOUND },
        World { share: &after_noise, ..SOUND },
        World { share: &beside_a_lossy_host, ..SOUND },
    ] {
        let is_named =
            |&seed: &u64| blamed_places(&layout, 1010.0, seed, world).contains(&"h1".into());
        assert!((0..10).filter(is_named).count() >= 8);
    }
}

#[test]
fn a_longer_watch_takes_no_blame_back_for_the_noise_that_it_sees() {
    let layout = layout(8, 1, false);
    let share = |at: f64, from, _| low(from == 1 && (20.0..21.0).contains(&at), 0.3);
    let world = World { share: &share, scattered: 0.03, ..SOUND };
    let named = |seconds| {
        (0..100)
            .filter(|&seed| blamed_places(&layout, seconds, seed, world) == ["h1"])
            .collect_vec()
    };
    let (early, late) = (named(22.0), named(25.0));
    assert!(early.len() > 50 && early.iter().all(|seed| late.contains(seed)), "{early:?} {late:?}");
}

#[test]
#[ignore = "a benchmark"]
fn benchmark_noisy_networks() {
    for scattered in [0.03, 0.06, 0.1, 0.2] {
        let trials =
            NOISY_CLUSTERS.into_iter().cartesian_product(10..20).map(|((hosts, leaves), seed)| {
                on_a_noisy_network(&layout(hosts, leaves, true), scattered, seed)
            });
        let (wrong, right): (Vec<_>, Vec<_>) = trials.map(|[wrong, right]| (wrong, right)).unzip();
        let [alarms, named] =
            [wrong, right].map(|own| own.iter().filter(|&&count| count > 0).count());
        let share = |at: f64, from, _| low(from == 1 && (300.0..301.0).contains(&at), 0.4);
        let is_named = |&((hosts, leaves), seed): &((usize, usize), u64)| {
            let world = World { share: &share, scattered, ..SOUND };
            blamed_places(&layout(hosts, leaves, true), 310.0, seed, world).contains(&"h1".into())
        };
        let single = NOISY_CLUSTERS.into_iter().cartesian_product(10..20).filter(is_named).count();
        println!(
            "{scattered}: of 40, {alarms} false, {named} recurring and {single} single drops named"
        );
    }
}

#[test]
fn an_uplink_is_laid_on_its_switch_and_never_on_a_host() {
    for (hosts, leaves, place) in [(4, 2, "leaf0 or leaf1"), (12, 3, "leaf0"), (64, 4, "leaf0")] {
        let is_on_leaf = |host: usize| host * leaves / hosts == 0;
        let share = |at, from, to| low(during(at) && is_on_leaf(from) != is_on_leaf(to), 0.2);
        let world = World { share: &share, ..SOUND };
        assert_eq!(
            found(&layout(hosts, leaves, true), 40.0, world),
            [(Cause::Switch, place.into())]
        );
        let blind = found(&layout(hosts, leaves, false), 40.0, world);
        assert!(
            !blind.is_empty() && blind.iter().all(|own| !own.0.is_a_part()),
            "{hosts}: {blind:?}"
        );
    }
}

/// The seeded faults of a leaf's uplinks in which a host or a pair is blamed, and those that are traced to that leaf.
fn uplink_outcomes(hosts: usize, leaves: usize, knows_switches: bool, trials: u64) -> [usize; 2] {
    let layout = layout(hosts, leaves, knows_switches);
    let outcome = |seed: u64| {
        let mut rng = Rng::with_seed(seed);
        let (leaf, start_s, length) =
            (rng.usize(..leaves), 10.0 + 2.0 * rng.f64(), 1.0 + 5.0 * rng.f64());
        let share = |at: f64, from: usize, to: usize| {
            let [leaves, enters] = [from, to].map(|host| host * leaves / hosts == leaf);
            low(leaves != enters && (start_s..start_s + length).contains(&at), 0.3)
        };
        let watch = watched(&layout, 22.0, seed, World { share: &share, ..SOUND }).0;
        let is_right = |own: &record::Recurrence| own.place.contains(&format!("leaf{leaf}"));
        [watch.bad_parts().any(|own| !is_right(own)), watch.bad_parts().any(is_right)]
    };
    let outcomes = (0..trials).map(outcome).collect_vec();
    [0, 1].map(|index| outcomes.iter().filter(|own| own[index]).count())
}

#[test]
fn seeded_faults_of_uplinks_rarely_blame_another_part() {
    for ((hosts, leaves), knows) in
        [(4, 2), (12, 3), (32, 4)].into_iter().cartesian_product([true, false])
    {
        let [wrong, right] = uplink_outcomes(hosts, leaves, knows, 100);
        println!(
            "{hosts} hosts on {leaves}, known {knows}: of 100, {wrong} wrong and {right} right"
        );
        assert!(wrong <= 3 && (right >= 90 || !knows), "{hosts} hosts, known {knows}");
    }
}

#[test]
fn one_of_two_uplinks_and_a_whole_leaf_are_laid_on_the_switch_too() {
    let layout = layout(32, 4, true);
    let one = |at, from: usize, to: usize| {
        low(during(at) && (from < 8) != (to < 8) && to.is_multiple_of(2), 0.2)
    };
    let whole = |at, from: usize, to: usize| low(during(at) && (from < 8 || to < 8), 0.2);
    for share in [&one as &dyn Fn(f64, usize, usize) -> f64, &whole] {
        assert_eq!(
            found(&layout, 40.0, World { share, ..SOUND }),
            [(Cause::Switch, "leaf0".into())]
        );
    }
}

#[test]
fn one_path_is_a_pair_and_two_hosts_in_turn_are_two_events() {
    let path = |at, from, to| low(during(at) && (from, to) == (1, 2), 0.3);
    assert_eq!(
        found(&layout(4, 1, false), 40.0, World { share: &path, ..SOUND }),
        [(Cause::Pair, "h1 and h2".into())]
    );
    let two = |at, from, to| {
        low([from, to].contains(&1) && at > 10.0 || [from, to].contains(&5) && during(at), 0.3)
    };
    let (watch, _) = watched(&layout(8, 1, false), 40.0, 1, World { share: &two, ..SOUND });
    assert_eq!(
        watch.events.iter().map(|own| (own.place(), own.ongoing)).collect_vec(),
        [("h1".into(), true), ("h5".into(), false)]
    );
}

#[test]
fn a_cut_is_one_event_though_its_connections_and_reports_come_back_late() {
    for (hosts, cut) in [(4, 2), (4, 0), (16, 5), (16, 0)] {
        let is_down = |at: f64, peer: usize| (20.0..30.0 + (peer % 4 * 3) as f64).contains(&at);
        let share = |at, from, to| {
            low((from == cut && is_down(at, to)) || (to == cut && is_down(at, from)), 0.0)
        };
        let is_unheard = |at, host| host != 0 && share(at, host, 0) == 0.0;
        let world = World { share: &share, is_unheard: &is_unheard, ..SOUND };
        assert_eq!(
            found(&layout(hosts, 1, false), 60.0, world),
            [(Cause::Host, format!("h{cut}"))],
            "{hosts}"
        );
    }
}

#[test]
fn a_stopped_rank_and_another_jobs_traffic_are_not_the_networks_fault() {
    let layout = layout(4, 1, false);
    for stopped in [&[2][..], &[0, 1, 2, 3]] {
        let is_stopped = |at, host| during(at) && stopped.contains(&host);
        let world = World { is_stopped: &is_stopped, is_unheard: &is_stopped, ..SOUND };
        let (watch, warnings) = watched(&layout, 40.0, 1, world);
        assert_eq!(
            (watch.bad_parts().count(), warnings),
            (0, vec!["busy-cpu".into()]),
            "{watch:?}"
        );
    }
    let share = |at, _, to| low(during(at) && to == 2, 0.5);
    let other_bytes = |at, host| if during(at) && host == 2 { 10_000_000 } else { 0 };
    let world = World { share: &share, other_bytes: &other_bytes, ..SOUND };
    assert_eq!(found(&layout, 40.0, world), [(Cause::OtherTraffic, String::new())]);
}

#[test]
fn a_host_that_is_always_slow_or_slowly_declines_is_no_pass() {
    let layout = layout(8, 1, false);
    let always = |_, from, _| low(from == 3, 0.3);
    assert_eq!(watched(&layout, 30.0, 1, World { share: &always, ..SOUND }).1, ["slow-throughout"]);
    let declining = |at: f64, from, _| low(from == 3, 1.0 - at / 1000.0);
    let (watch, _) = watched(&layout, 800.0, 1, World { share: &declining, ..SOUND });
    assert_eq!(watch.bad_parts().next().unwrap().place, "h3");
}

#[test]
fn a_drop_at_the_start_frequent_brief_ones_and_a_host_that_stays_unheard_are_no_pass() {
    let layout = layout(4, 1, false);
    let warnings = |world| watched(&layout, 60.0, 1, world).1;
    let at_first = |at, from, to| low((from == 3 || to == 3) && at < 7.0, 0.2);
    assert_eq!(warnings(World { share: &at_first, ..SOUND }), ["slow-throughout"]);
    let briefly = |at: f64, from, to| low((from == 3 || to == 3) && at % 1.7 < 0.3, 0.1);
    assert_eq!(warnings(World { share: &briefly, ..SOUND }), ["drops"]);
    assert_eq!(
        warnings(World { is_unheard: &|at, host| host == 2 && at > 30.0, ..SOUND }),
        ["drops"]
    );
    assert_eq!(warnings(SOUND), [""; 0]);
}

#[test]
fn the_depth_of_a_long_event_is_that_of_most_of_it() {
    let share = |at, from, to| {
        low((from == 3 || to == 3) && (10.0..50.0).contains(&at), if at < 40.0 { 0.1 } else { 0.5 })
    };
    let (watch, _) = watched(&layout(4, 1, false), 60.0, 1, World { share: &share, ..SOUND });
    assert_eq!(watch.events.iter().map(|own| own.share).collect_vec(), [0.1]);
}

/// Host 3 drops for 2 s in every 15.
fn flapping(hosts: usize, leaves: usize, seconds: f64) -> Watch {
    let share = |at: f64, from, to| low((from == 3 || to == 3) && at % 15.0 > 13.0, 0.2);
    watched(&layout(hosts, leaves, true), seconds, 1, World { share: &share, ..SOUND }).0
}

#[test]
fn a_long_watch_tells_the_period_and_stays_small() {
    let watch = flapping(4, 1, 36_000.0);
    let first = &watch.recurrences[0];
    assert_eq!(
        (&*first.place, first.every_s.map(f64::round), first.regular),
        ("h3", Some(15.0), true)
    );
    assert!(
        (2388..=2400).contains(&first.count) && watch.bad_parts().count() == 1,
        "{:?}",
        watch.recurrences
    );
    assert!(watch.events.len() <= 2000 && watch.series.len() <= 480);
}

#[test]
#[ignore = "a benchmark"]
fn benchmark_a_day_on_256_hosts() {
    let watch = flapping(256, 16, 86_400.0);
    println!("{:?}", watch.recurrences);
}

#[test]
fn one_burst_among_the_first_readings_is_not_the_usual_rate() {
    let layout = layout(4, 1, true);
    for (stalled_s, burst) in [0.0, 1.2, 2.4].into_iter().cartesian_product(0..7) {
        let cycle_s = layout.cycle.length() as f64 * ROUND_S;
        let burst_s = f64::from(burst) * cycle_s;
        let share = |at: f64, from, to| {
            low((from, to) == (0, 3) && (burst_s..burst_s + cycle_s).contains(&at), 20.0)
        };
        let is_stopped = |at: f64, host| host == 3 && at < stalled_s;
        let world = World { share: &share, is_stopped: &is_stopped, scattered: 0.0, ..SOUND };
        let (watch, _) = watched(&layout, 30.0, 1, world);
        assert_eq!(watch.bad_parts().count(), 0, "{stalled_s} s, {burst}: {:?}", watch.events);
    }
}
