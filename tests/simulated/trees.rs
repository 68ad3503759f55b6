//! The scan as a classifier, on seeded fat trees. The `benchmark_` tests give the figures of
//! docs/performance.md, and the others are a quick part of them.

use crate::fat_tree::{DOWN, FatTree, Routing, Shape, UP};
use crate::faults::{self, Fault, Place};
use diagnosis::scan::{Options, Schedule, run};
use diagnosis::{Routes, Topology};
use fastrand::Rng;
use itertools::Itertools;
use record::{Cable, Environment, Finding, Record, Scan};
use std::time::Instant;

/// Sizes are spread evenly over their logarithm.
fn draw_shape(rng: &mut Rng, most_hosts: usize, noise: f64) -> Shape {
    let hosts = (16.0 * (most_hosts as f64 / 16.0).powf(rng.f64())).round() as usize;
    let sizes =
        [4, 8, 12, 16, 20, 24, 32].into_iter().filter(|size| (2..=64).contains(&(hosts / size)));
    let per_leaf = rng.choice(sizes.collect_vec()).unwrap();
    let (oversubscription, uplink_rate) =
        ([1, 1, 2, 3, 4][rng.usize(..5)], [1, 1, 2, 4][rng.usize(..4)]);
    // Half of the trees have a last leaf that is not full, and none has a host alone.
    let rest = hosts % per_leaf;
    Shape {
        hosts: if rng.bool() || rest < 2 { hosts - rest } else { hosts }.max(16),
        per_leaf,
        spines: (per_leaf / oversubscription / uplink_rate).max(2),
        uplink_rate: uplink_rate as f64,
        pods: 1,
        routing: [
            Routing::ByPort,
            Routing::ByPort,
            Routing::Balanced,
            Routing::Balanced,
            Routing::Hashed,
        ][rng.usize(..5)],
        is_shuffled: rng.usize(..4) == 0,
        // InfiniBand's switches show in the latency. Under TCP they vanish in the hosts' own time.
        hop_cost: if rng.usize(..5) == 0 { 0.01 } else { 0.12 + 0.3 * rng.f64() },
        noise,
    }
}

fn topology(tree: &FatTree) -> Topology {
    let leaves = tree.leaf.iter().map(|leaf| format!("leaf{leaf}")).collect();
    let pods = tree.leaf.iter().map(|&leaf| format!("pod{}", tree.pod(leaf))).collect();
    Topology::new(tree.shape.hosts, &[leaves, pods])
}

fn scan_with(tree: &mut FatTree, schedule: Schedule, topology: Topology) -> (Scan, Vec<Finding>) {
    let mut scan =
        Scan::new((0..tree.shape.hosts).map(|host| format!("h{host}")).collect(), 1 << 20);
    scan.switches = (0..scan.hosts.len())
        .filter_map(|host| Some(topology.switches[topology.above(host, 0)?].name.clone()))
        .collect();
    let findings =
        run(tree, &mut scan, &Options { topology, schedule, ..Options::default() }).unwrap();
    (scan, findings)
}

fn scan(tree: &mut FatTree, has_topology: bool) -> (Scan, Vec<Finding>) {
    let topology = if has_topology { topology(tree) } else { Topology::default() };
    scan_with(tree, Schedule::Full, topology)
}

#[derive(Debug, Default)]
struct Tally {
    trees: usize,
    exact: usize,
    healthy: usize,
    blamed: usize,
    /// Of all rounds, for each scheduled one.
    rounds: f64,
    most_rounds: f64,
}

impl Tally {
    fn add(
        &mut self,
        tree: &FatTree,
        faults: &[Fault],
        (scan, findings): &(Scan, Vec<Finding>),
        seed: u64,
    ) {
        let is_exact = faults::are_named_exactly(tree, faults, scan);
        self.trees += 1;
        self.exact += usize::from(is_exact);
        self.healthy += usize::from(scan.is_healthy() && findings.is_empty());
        self.blamed += usize::from(!scan.is_healthy());
        self.rounds += (tree.rounds / tree.shape.hosts as f64 - self.rounds) / self.trees as f64;
        self.most_rounds = self.most_rounds.max(tree.rounds / tree.shape.hosts as f64);
        if !is_exact {
            let groups = scan
                .groups()
                .iter()
                .map(|group| (&group.name, group.kind, group.direction, group.hosts.len()));
            let named = scan.evidence.iter().map(|evidence| &evidence.what).take(6).collect_vec();
            let codes = findings.iter().map(|finding| &finding.code).collect_vec();
            println!(
                "seed {seed}: {:?}\n  {faults:?}\n  named {named:?} {:?} {codes:?}",
                tree.shape,
                groups.take(6).collect_vec()
            );
        }
    }
}

fn faulty_trees(seeds: std::ops::Range<u64>, most_hosts: usize, has_topology: bool) -> Tally {
    let mut tally = Tally::default();
    for seed in seeds {
        let rng = &mut Rng::with_seed(seed);
        let mut tree = FatTree::new(draw_shape(rng, most_hosts, 0.03), rng.fork());
        let count = rng.usize(1..=3);
        let mut draws =
            std::iter::repeat_with(|| (0..count).map(|_| Fault::draw(&tree, rng)).collect_vec());
        let faults = draws.find(|faults| faults::are_apart(&tree, faults)).unwrap();
        faults.iter().for_each(|fault| fault.plant(&mut tree));
        let outcome = scan(&mut tree, has_topology);
        tally.add(&tree, &faults, &outcome, seed);
    }
    tally
}

/// Every other one has its topology given.
fn sound_trees(seeds: std::ops::Range<u64>, most_hosts: usize, noise: f64) -> Tally {
    let mut tally = Tally::default();
    for seed in seeds {
        let rng = &mut Rng::with_seed(seed);
        let mut tree = FatTree::new(draw_shape(rng, most_hosts, noise), rng.fork());
        let outcome = scan(&mut tree, seed % 2 == 0);
        tally.add(&tree, &[], &outcome, seed);
    }
    tally
}

fn hosts_at_nine_tenths(seeds: std::ops::Range<u64>, most_hosts: usize) -> Tally {
    let mut tally = Tally::default();
    for seed in seeds {
        let rng = &mut Rng::with_seed(seed);
        let mut tree = FatTree::new(draw_shape(rng, most_hosts, 0.01), rng.fork());
        let fault = Fault {
            place: Place::Host(rng.usize(..tree.shape.hosts)),
            ways: &[UP, DOWN],
            rate: 0.9,
        };
        fault.plant(&mut tree);
        let outcome = scan(&mut tree, seed % 2 == 0);
        tally.add(&tree, &[fault], &outcome, seed);
    }
    tally
}

/// 4,096 hosts, in four pods of 32 leaves.
fn large_tree(rng: &mut Rng) -> FatTree {
    let spines = [8, 16, 32][rng.usize(..3)];
    let routing = [Routing::ByPort, Routing::Balanced][rng.usize(..2)];
    let shape = Shape {
        hosts: 4096,
        per_leaf: 32,
        spines,
        uplink_rate: 1.0,
        pods: 4,
        routing,
        is_shuffled: false,
        hop_cost: 0.15,
        noise: 0.03,
    };
    FatTree::new(shape, rng.fork())
}

/// Gives the most rounds that one took, without those of the bisection.
fn fast_scans(seeds: impl Iterator<Item = u64>) -> (Tally, f64) {
    let (mut tally, mut most_rounds) = (Tally::default(), 0.0_f64);
    for seed in seeds {
        let rng = &mut Rng::with_seed(seed);
        let mut tree = large_tree(rng);
        let is_wanted = |fault: &Fault| !matches!(fault.place, Place::Spine(_) | Place::Pair(_));
        let fault = std::iter::repeat_with(|| Fault::draw(&tree, rng)).find(is_wanted).unwrap();
        fault.plant(&mut tree);
        let topology = topology(&tree);
        let outcome = scan_with(&mut tree, Schedule::Fast, topology);
        if tree.rounds > 40.0 {
            println!("seed {seed}: {} rounds for {fault:?}", tree.rounds);
        }
        most_rounds = most_rounds.max(tree.rounds);
        tally.add(&tree, &[fault], &outcome, seed);
    }
    (tally, most_rounds)
}

#[test]
fn faults_are_named_and_never_called_healthy() {
    let tally = faulty_trees(0..200, 128, true);
    assert!(tally.exact >= 194 && tally.healthy == 0, "{tally:?}");
}

#[test]
fn faults_are_named_without_a_topology() {
    let tally = faulty_trees(0..100, 96, false);
    assert!(tally.exact >= 95 && tally.healthy == 0, "{tally:?}");
}

#[test]
fn sound_trees_get_no_blame() {
    for (noise, most) in [(0.03, 2), (0.2, 10)] {
        let tally = sound_trees(0..200, 128, noise);
        assert!(tally.blamed <= most, "{tally:?}");
    }
}

#[test]
fn a_host_at_nine_tenths_is_found_at_low_noise() {
    let tally = hosts_at_nine_tenths(0..100, 128);
    assert!(tally.exact >= 99, "{tally:?}");
}

#[test]
fn a_fast_scan_names_a_host_or_an_uplink_among_thousands_in_forty_rounds() {
    // In the last, only one pair shows the uplink's other direction.
    let (tally, most_rounds) = fast_scans((0..12).chain([20011]));
    assert!(tally.exact == 13 && most_rounds <= 40.0, "{tally:?} {most_rounds}");
}

/// Each cable is called by its number in the tree.
fn with_routes(tree: &FatTree) -> Topology {
    let (mut topology, first) = (topology(tree), tree.uplink(0, 0, UP));
    let cable =
        |own| Cable { from: format!("{own}"), from_port: 1, to: "above".into(), to_port: 1 };
    let cables = (first..tree.uplink(2 * tree.leaves(), 0, UP)).step_by(2).map(cable).collect();
    let from_leaf = |leaf: usize| {
        let path = |to| {
            tree.route(topology.switches[leaf].hosts[0], to)
                .skip(2)
                .map(|own| (own - first) as u32)
                .collect()
        };
        (0..tree.shape.hosts).map(path).collect()
    };
    let paths = topology.on_level(0).into_iter().map(from_leaf).collect();
    topology.routes = Some(Routes { cables, paths }.into());
    topology
}

#[test]
fn with_the_routes_even_a_fast_scan_names_a_cable_on_any_level() {
    let named_alone = (0..60).filter(|&seed| {
        let rng = &mut Rng::with_seed(seed);
        let shape = Shape {
            hosts: 128,
            per_leaf: 8,
            spines: 4,
            pods: 4,
            routing: Routing::Balanced,
            ..draw_shape(rng, 128, 0.03)
        };
        let mut tree = FatTree::new(shape, rng.fork());
        let cable = tree.uplink(rng.usize(..2 * tree.leaves()), rng.usize(..4), UP);
        [UP, DOWN].into_iter().for_each(|way| tree.slow_down(cable + way, 0.4));
        let topology = with_routes(&tree);
        let (scan, findings) = scan_with(
            &mut tree,
            if seed % 2 == 0 { Schedule::Fast } else { Schedule::Full },
            topology,
        );
        let named = scan.suspect_cables.iter().map(|own| &own.cable.from).collect_vec();
        assert!(
            named.contains(&&cable.to_string()) && scan.suspect_hosts.is_empty(),
            "seed {seed}: {cable} {named:?} {:?} {findings:?}",
            scan.groups()
        );
        named.len() == 1 && scan.groups().is_empty()
    });
    assert!(named_alone.count() >= 57);
}

#[test]
fn within_a_budget_halved_hosts_are_named_and_the_rest_is_no_doubt() {
    for seed in 0..40 {
        let rng = &mut Rng::with_seed(seed);
        let mut tree = FatTree::new(draw_shape(rng, 512, 0.02), rng.fork());
        let bad =
            (0..seed % 3).map(|_| rng.usize(..tree.shape.hosts)).sorted().dedup().collect_vec();
        bad.iter().for_each(|&host| {
            Fault { place: Place::Host(host), ways: &[UP, DOWN], rate: 0.5 }.plant(&mut tree)
        });
        let mut scan =
            Scan::new((0..tree.shape.hosts).map(|host| format!("h{host}")).collect(), 1 << 20);
        let topology = if seed % 2 == 0 { topology(&tree) } else { Topology::default() };
        let findings = run(
            &mut tree,
            &mut scan,
            &Options { topology, until_s: Some(12.0), ..Options::default() },
        )
        .unwrap();
        assert!(tree.seconds < 12.3 && scan.coverage > Some(0.0), "seed {seed}: {}", tree.seconds);
        assert_eq!(
            scan.suspect_hosts,
            bad.iter().map(|own| format!("h{own}")).collect_vec(),
            "seed {seed}"
        );
        assert!(
            findings.is_empty() && scan.groups().is_empty(),
            "seed {seed}: {:?} {findings:?}",
            tree.shape
        );
    }
}

#[test]
fn a_budget_that_ends_before_every_host_is_judged_is_no_pass() {
    for until_s in [-1.0, 0.1] {
        let rng = &mut Rng::with_seed(1);
        let mut tree = FatTree::new(Shape { hosts: 17, ..draw_shape(rng, 17, 0.02) }, rng.fork());
        let mut scan = Scan::new((0..17).map(|host| format!("h{host}")).collect(), 1 << 20);
        let findings =
            run(&mut tree, &mut scan, &Options { until_s: Some(until_s), ..Options::default() })
                .unwrap();
        assert!(findings.iter().any(|own| own.is(record::Code::CutShort)), "{findings:?}");
    }
}

#[test]
fn a_leaf_with_half_the_capacity_of_its_like_is_named() {
    let shape = Shape {
        hosts: 48,
        per_leaf: 8,
        spines: 2,
        uplink_rate: 2.0,
        pods: 1,
        routing: Routing::ByPort,
        is_shuffled: false,
        hop_cost: 0.2,
        noise: 0.03,
    };
    let mut tree = FatTree::new(shape, Rng::with_seed(1));
    let share = scan(&mut tree, true).0.bisection_share.unwrap();
    assert!((share - 0.5).abs() < 0.02, "{share}");
    Fault { place: Place::Leaf(2), ways: &[UP, DOWN], rate: 1.0 }.plant(&mut tree);
    let (scan, _) = scan(&mut tree, true);
    let named = scan.groups().iter().map(|group| (&*group.name, group.kind)).collect_vec();
    assert_eq!(named, [("leaf2", record::GroupKind::Capacity)]);
}

/// Of so many seeds, those on which leaves of four hosts and two uplinks have the faults named exactly.
fn exact_on_small_leaves(hosts: usize, seeds: u64, faults: &[Fault]) -> u64 {
    let is_exact = |&seed: &u64| {
        let shape = Shape {
            hosts,
            per_leaf: 4,
            spines: 2,
            uplink_rate: 1.0,
            pods: 1,
            routing: Routing::ByPort,
            is_shuffled: false,
            hop_cost: 0.3,
            noise: 0.02,
        };
        let mut tree = FatTree::new(shape, Rng::with_seed(seed));
        faults.iter().for_each(|fault| fault.plant(&mut tree));
        let mut scan = Scan::new((0..hosts).map(|host| format!("h{host}")).collect(), 1 << 20);
        let options = Options { topology: topology(&tree), seed, ..Options::default() };
        run(&mut tree, &mut scan, &options).unwrap();
        faults::are_named_exactly(&tree, faults, &scan)
    };
    (0..seeds).filter(is_exact).count() as u64
}

#[test]
fn a_slow_host_makes_no_other_leaf_look_weak() {
    let host = Fault { place: Place::Host(5), ways: &[UP, DOWN], rate: 0.17 };
    assert_eq!(exact_on_small_leaves(16, 400, &[host]), 400);
}

#[test]
fn collisions_of_hashed_routes_make_no_small_leaf_look_weak() {
    for (per_leaf, spines, leaves) in [(2, 2, 4), (3, 2, 6), (4, 4, 4), (4, 2, 4)] {
        let is_blamed = |&seed: &u64| {
            let rng = &mut Rng::with_seed(seed);
            let shape = Shape {
                hosts: per_leaf * leaves,
                per_leaf,
                spines,
                uplink_rate: 1.0,
                routing: Routing::Hashed,
                ..draw_shape(rng, 16, 0.02)
            };
            !scan(&mut FatTree::new(shape, rng.fork()), true).0.is_healthy()
        };
        let blamed = (0..1000).filter(is_blamed).count();
        assert!(blamed <= 10, "{blamed} with {leaves} leaves of {per_leaf} and {spines} spines");
    }
}

#[test]
fn a_slow_uplink_does_not_make_a_slow_leaf_look_like_another_one() {
    let uplink = Fault { place: Place::Uplink { leaf: 1, spine: 1 }, ways: &[UP], rate: 0.2 };
    let leaf = Fault { place: Place::Leaf(1), ways: &[DOWN], rate: 0.6 };
    assert_eq!(exact_on_small_leaves(32, 20, &[uplink, leaf]), 20);
}

/// SEEDS, as in `0..1000`, chooses the trees.
fn seeds() -> std::ops::Range<u64> {
    let text = std::env::var("SEEDS").unwrap_or("0..1000".into());
    let (first, end) = text.split_once("..").unwrap();
    first.parse().unwrap()..end.parse().unwrap()
}

#[test]
#[ignore = "a benchmark"]
fn benchmark_faulty_trees_with_topology() {
    let tally = faulty_trees(seeds(), 1024, true);
    println!("{tally:?}");
    assert!(100 * tally.exact >= 99 * tally.trees && tally.healthy == 0);
}

#[test]
#[ignore = "a benchmark"]
fn benchmark_faulty_trees_without_topology() {
    let tally = faulty_trees(seeds(), 1024, false);
    println!("{tally:?}");
    assert!(100 * tally.exact >= 95 * tally.trees && tally.healthy == 0);
}

#[test]
#[ignore = "a benchmark"]
fn benchmark_sound_trees() {
    let [quiet, noisy] = [0.03, 0.2].map(|noise| sound_trees(seeds(), 1024, noise));
    let mild = hosts_at_nine_tenths(seeds(), 256);
    println!("3%: {quiet:?}\n20%: {noisy:?}\na host at 90%: {mild:?}");
    assert!(100 * quiet.blamed <= quiet.trees && 20 * noisy.blamed <= noisy.trees);
}

#[test]
#[ignore = "a benchmark"]
fn benchmark_fast_scans() {
    let (tally, most_rounds) = fast_scans(seeds());
    println!("{tally:?}, at most {most_rounds} rounds");
    assert!(tally.exact == tally.trees && most_rounds <= 40.0);
}

/// SCAN_FILE names a file for the record. Measure the memory from outside.
#[test]
#[ignore = "a benchmark"]
fn benchmark_a_large_cluster() {
    let mut tree = large_tree(&mut Rng::with_seed(seeds().start));
    let faults = [Place::Host(3), Place::Uplink { leaf: 5, spine: 1 }, Place::Pair((900, 3000))];
    let faults = faults.map(|place| Fault { place, ways: &[UP, DOWN], rate: 0.25 });
    faults.iter().for_each(|fault| fault.plant(&mut tree));
    let start = Instant::now();
    let (scan, findings) = scan(&mut tree, true);
    println!(
        "{:?}: {} rounds, and {:?} of analysis; {findings:?}",
        tree.shape,
        tree.rounds,
        start.elapsed() - tree.time_spent
    );
    assert!(faults::are_named_exactly(&tree, &faults, &scan), "{:?}", scan.evidence);
    if let Some(path) = std::env::var_os("SCAN_FILE") {
        let record = Record { scan: Some(scan), ..Record::new(Environment::default()) };
        serde_json::to_writer(
            std::io::BufWriter::new(std::fs::File::create(path).unwrap()),
            &record,
        )
        .unwrap();
    }
}
