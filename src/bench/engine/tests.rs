//! The engine and every benchmark, without MPI. Each value is worked out from the made-up network.

use super::*;
use crate::engine::simulated::{self, Network, ThreadClock};
use crate::flags::request;
use crate::job::admission::Needs;
use crate::plan::Parameters;
use crate::traffic::timed_loop::{TimedLoop, TwoSided};
use comm::Transport;
use record::failure::FailureCode;
use record::{DataLayout, Packing, Side, catalog};
use strum::VariantArray;

/// A message of 1000 bytes takes 1 us to leave, and 1 us more to arrive.
const NETWORK: Network = Network {
    latency: |_, _| 1000,
    nanoseconds_per_byte: |_| 1,
    send_cost: 0,
    control_cost: 0,
    corrupts: None,
};

fn plan(command: &str) -> Plan {
    let benchmark = catalog::find(command.split(' ').next().unwrap()).unwrap();
    let parser = request::command(benchmark, benchmark.name);
    let matches = parser.get_matches_from(command.split_whitespace());
    request::tables(benchmark, Default::default(), &matches).unwrap().0.0.remove(0)
}

#[derive(Default)]
struct Heard {
    rows: Vec<Row>,
    failure: Option<Failure>,
}

/// What each rank's sink heard. Every rank is on a host of its own.
fn simulate(
    ranks: usize,
    network: Network,
    plan: &Plan,
    adapt: impl Fn(&mut Engine) + Sync,
) -> Vec<Heard> {
    let member = |job_rank| Member { job_rank, host: format!("h{job_rank}") };
    let members: Vec<_> = (0..ranks).map(member).collect();
    simulated::run(ranks, network, |group| {
        let mut engine = Engine::new(group, &members, &ThreadClock, plan).unwrap();
        adapt(&mut engine);
        let mut needs = Needs::default();
        needs.add_engine(&engine);
        let pool = BufferPool::new(&needs.pool).unwrap();
        let mut heard = Heard::default();
        let outcome = engine.run(&plan.sizes, &pool, &mut |event: Event| {
            match event {
                Event::Row(row) => heard.rows.push(row),
                Event::Failure(failure) => heard.failure = Some(failure.clone()),
                _ => {}
            }
            Ok(())
        });
        assert_eq!(outcome.err(), heard.failure);
        heard
    })
}

fn row(ranks: usize, network: Network, plan: &Plan) -> Row {
    let mut heard = simulate(ranks, network, plan, |_| ()).remove(0);
    assert_eq!(heard.failure, None);
    heard.rows.remove(0)
}

#[track_caller]
fn assert_exact(found: f64, expected: f64, what: &str) {
    assert!((found / expected - 1.0).abs() < 1e-12, "{what}: {found}, and not {expected}");
}

/// A window of four takes 4 us to leave and 1 us to arrive. An acknowledgement takes 1 us more.
const ACKNOWLEDGED: f64 = 4000.0 / 6.0;
const UNACKNOWLEDGED: f64 = 4000.0 / 5.0;

/// The ranks, the command, and its figure for messages of 1000 bytes.
const FIGURES: &[(usize, &str, f64)] = &[
    (2, "latency", 2.0),
    (2, "latency -T mpi_int", 2.0),
    (2, "latency -D vect:4:1", 1.25),
    (2, "bw -W 4", ACKNOWLEDGED),
    (2, "bw -W 4 --reverse -b multiple", ACKNOWLEDGED),
    (2, "bw -W 4 -D vect:4:1", 1000.0 / 3.0),
    (2, "bibw -W 4", 2.0 * UNACKNOWLEDGED),
    (2, "bibw -W 4 --sends-first", 2.0 * UNACKNOWLEDGED),
    (2, "mbw_mr -W 4", ACKNOWLEDGED),
    (6, "mbw_mr -W 4", 3.0 * ACKNOWLEDGED),
    (6, "mbw_mr -W 4 -p 2", 2.0 * ACKNOWLEDGED),
    (6, "multi_lat", 2.0),
    (2, "latency_mt", 2.0),
    (2, "latency_mt -t 3:3", 2.0),
    (2, "latency_mp", 2.0),
    (2, "latency_persistent", 2.0),
    (2, "bw_persistent -W 4", ACKNOWLEDGED),
    (2, "bibw_persistent -W 4", 2.0 * UNACKNOWLEDGED),
    (4, "bw_fan_in -W 4", 3.0 * ACKNOWLEDGED),
    (4, "bw_fan_out -W 4", 3.0 * ACKNOWLEDGED),
    (2, "partitioned_latency", 2.0),
    (2, "put_latency", 2.0),
    (2, "put_latency -s flush_local", 1.0),
    (2, "put_latency -s lock", 2.0),
    (2, "put_latency -s lock_all", 2.0),
    (2, "put_latency -s fence", 2.0),
    (2, "put_latency -s pscw -w create", 2.0),
    (2, "get_latency", 2.0),
    (2, "get_latency -s pscw", 2.0),
    (2, "put_bw -W 4", UNACKNOWLEDGED),
    (2, "put_bw -W 4 -s fence", UNACKNOWLEDGED),
    (2, "put_bw -W 4 --cache touched", UNACKNOWLEDGED),
    (2, "get_bw -W 4", UNACKNOWLEDGED),
    (2, "get_bw -W 4 -s pscw", UNACKNOWLEDGED),
    (2, "put_bibw -W 4", 2.0 * UNACKNOWLEDGED),
    (2, "put_bibw -W 4 -s fence", 2.0 * UNACKNOWLEDGED),
    (2, "acc_latency", 2.0),
    (2, "get_acc_latency", 2.0),
    // These two move a single byte.
    (2, "fop_latency", 1.001),
    (2, "cas_latency -s fence", 1.001),
    // This network needs no help from its ranks.
    (2, "overlap", 100.0),
];

#[test]
fn every_benchmark_has_its_exact_figure_and_passes_its_check() {
    for &(ranks, command, figure) in FIGURES {
        let row = row(ranks, NETWORK, &plan(&format!("{command} -m 1000:1000 -i 12 -x 3 -c")));
        assert_exact(row.value, figure, command);
        assert_eq!((row.iterations, row.valid), (Some(12), Some(true)), "{command}");
    }
    for benchmark in catalog::ALL {
        let is_its =
            |(_, command, _): &(_, &str, _)| command.split(' ').next() == Some(benchmark.name);
        assert!(FIGURES.iter().any(is_its), "add {} to FIGURES", benchmark.name);
    }
}

#[test]
fn every_layout_and_packing_moves_its_payload() {
    let plans =
        itertools::iproduct!(DataLayout::VARIANTS, Packing::VARIANTS).map(|(&layout, &packing)| {
            let mut plan = Plan {
                benchmark: &catalog::LAYOUT,
                ..plan("latency -m 2048:2048 --time-per-size 100us -c")
            };
            plan.parameters = Parameters {
                layout: Some(layout),
                packing: Some(packing),
                ..Parameters::defaults(plan.benchmark)
            };
            plan
        });
    let plans = Vec::from_iter(plans);
    assert_eq!(plans.len(), 24);
    for plan in plans {
        assert_exact(row(2, NETWORK, &plan).value, 3.048, &plan.empty_run().name());
    }
}

#[test]
fn the_message_rate_counts_every_pair() {
    let row = row(6, NETWORK, &plan("mbw_mr -W 4 -m 1000:1000 -i 5"));
    assert_exact(row.message_rate.unwrap(), 12.0 / 6e-6, "12 messages in 6 us");
}

#[test]
fn the_slowest_sender_sets_the_time_of_an_aggregate() {
    let network = Network { nanoseconds_per_byte: |rank| if rank == 1 { 2 } else { 1 }, ..NETWORK };
    let row = row(4, network, &plan("mbw_mr -W 4 -m 1000:1000 -i 5"));
    assert_exact(row.value, 8000.0 / 10.0, "two windows in 10 us");
}

#[test]
fn each_direction_has_its_own_rate() {
    let network = Network { nanoseconds_per_byte: |rank| if rank == 1 { 3 } else { 1 }, ..NETWORK };
    let row = row(2, network, &plan("bibw --split -W 4 -m 1000:1000 -i 5"));
    let [there, back] = row.each_way.unwrap();
    assert_exact(there, 4000.0 / 5.0, "rank 0 to 1");
    assert_exact(back, 4000.0 / 13.0, "rank 1 to 0");
    assert_exact(row.value, 8000.0 / 13.0, "both");
}

/// Each rank spends 0.5 us on its one send of a round trip, and computation cannot hide that.
#[test]
fn overlap_is_the_share_that_computation_hides() {
    let row = row(
        2,
        Network { send_cost: 500, ..NETWORK },
        &plan("partitioned_latency -m 1000:1000 -i 9"),
    );
    let overlap = row.overlap.unwrap();
    assert_exact(row.value, 2.5, "pure");
    assert_exact(overlap.compute_us, 2.5, "compute");
    assert_exact(overlap.overall_us, 2.75, "overall");
    assert_exact(overlap.percent, 90.0, "overlap");
}

/// One pair of four takes 6 us in place of 2 in a tenth of its iterations.
#[test]
fn the_tails_of_many_pairs_are_those_of_single_iterations() {
    let latency = |rank, number| if rank == 2 && number % 10 == 0 { 9000 } else { 1000 };
    let network = Network { latency, ..NETWORK };
    let tails = row(8, network, &plan("multi_lat -m 1000:1000 -i 100 -x 0 -z=97,99"));
    assert_exact(tails.value, 2.1, "mean");
    let slow_ends = Vec::from_iter(tails.percentiles.iter().map(|tail| tail.slow_end));
    assert_eq!(slow_ends, [Some(2.0), Some(6.0)]);
    assert_eq!((tails.max, tails.samples), (Some(6.0), Some(400)));

    let means = row(8, network, &plan("multi_lat -m 1000:1000 -i 100 -x 0"));
    assert_eq!((means.max, means.batch_means), (Some(3.0), true));
}

#[test]
fn every_rank_hears_the_same_rows() {
    let heard = simulate(4, NETWORK, &plan("multi_lat -m 1000:1000 -i 3 -x 1"), |_| ());
    assert!(heard.iter().all(|rank| rank.rows == heard[0].rows));
}

#[test]
fn a_time_limit_is_used_up_and_not_overrun() {
    let row = row(2, NETWORK, &plan("latency -m 1000:1000 -i 1000000 -x 10 --time-per-size 1ms"));
    assert_eq!((row.warmup, row.iterations), (Some(10), Some(240)));
}

#[test]
fn a_quick_window_lasts_25_ms() {
    let network = Network { nanoseconds_per_byte: |_| 100, ..NETWORK };
    let row = row(2, network, &plan("bw --quick -m 25000:25000"));
    assert_eq!(row.window, Some(10));
    assert_exact(row.value, 250_000.0 / 25_002.0, "ten messages and a round trip");
}

/// Twenty pings can pass a link that loses packets, and their mean would meet a pass mark.
#[test]
fn a_stall_between_rounds_does_not_end_the_pings_of_a_check() {
    let network = Network { latency: |_, _| 499_992, control_cost: 210_000_000, ..NETWORK };
    let pings = Plan { sampling: crate::plan::Sampling::of_pings(0.2), ..plan("latency -m 8:8") };
    assert_eq!(row(2, network, &pings).iterations, Some(200));
}

#[test]
fn wrong_data_is_a_failure_on_every_rank_and_has_no_row() {
    let network = Network { corrupts: Some(8), ..NETWORK };
    for heard in simulate(2, network, &plan("bw -m 4:16 -W 2 -i 2"), |_| ()) {
        let failure = heard.failure.unwrap();
        assert_eq!(
            (failure.code, failure.size, failure.shared),
            (FailureCode::WrongData, Some(8), true)
        );
        assert_eq!(Vec::from_iter(heard.rows.iter().map(|row| row.size)), [4]);
    }
}

/// Every rank sends to the next and receives from the one before.
const RING: Pattern = Pattern {
    role: in_ring,
    formula: |measurement| measurement.bandwidth(measurement.members.len()),
    ..Pattern::new(|own, buffers| TimedLoop::new(own, buffers).two_sided(PassOn(own)))
};

fn in_ring(context: &RankContext) -> Result<Role> {
    let (rank, ranks) = (context.rank, context.members.len());
    let (next, before) = ((rank + 1) % ranks, (rank + ranks - 1) % ranks);
    Ok(Role { side: Side::Source, sends_to: vec![next], receives_from: vec![before] })
}

struct PassOn<'a>(&'a Measurement<'a>);

impl TwoSided for PassOn<'_> {
    fn run(&mut self, transport: &mut (impl Transport + ?Sized)) {
        let Measurement { role, window, .. } = *self.0;
        transport.post_receives(window, role.receives_from[0], 1);
        transport.post_sends(window, role.sends_to[0], 1);
        transport.wait_receives();
        transport.wait_sends();
    }
}

#[test]
fn a_rank_may_send_to_one_peer_and_receive_from_another() {
    let as_ring = |engine: &mut Engine| {
        let Engine { group, members, plan, .. } = *engine;
        engine.role = in_ring(&RankContext { rank: group.rank(), group, members, plan }).unwrap();
        engine.pattern = RING;
        engine.limits.peers = 1;
    };
    for check in ["", "-c"] {
        let plan = plan(&format!("bw_fan_out -W 4 -m 1000:1000 -i 5 {check}"));
        let heard = simulate(3, NETWORK, &plan, as_ring).remove(0);
        assert_eq!(heard.failure, None);
        assert_exact(heard.rows[0].value, 3.0 * UNACKNOWLEDGED, "a ring of three");
    }
}
