//! A scan from its first round to its verdict, on any network.

mod bisection;
mod cables;
mod calibration;
mod changes;
mod conclusion;
mod doubts;
mod figures;
mod grouping;
mod marks;
mod meter;
mod network;
mod options;
mod planner;
mod probes;
pub mod saved;
pub(crate) mod schedule;
mod scope;
mod sizing;
mod standard;
mod survey;
mod tally;

pub use network::{Network, Reading, Traffic};
pub use options::Options;
pub use schedule::Schedule;
pub use tally::CRAWL;

use itertools::Itertools;
use meter::Meter;
use planner::Planner;
use record::failure::Result;
use record::{Finding, Scan};
use scope::{MOST_HOSTS_IN_TURN, Scope};

/// The tables of all pairs would outgrow rank 0's memory beyond this.
pub const MOST_HOSTS: usize = 1 << 15;
const SECONDS_OF_A_BISECTION: f64 = 5.0;
const SIZING_PAIRS: usize = 4;
/// Fewer are a single pair, which has been measured already.
const FEWEST_HOSTS_OF_A_BISECTION: usize = 4;

/// Fills in a scan that has only its hosts, and gives what is in doubt. Whenever the network is
/// asked for a round, the scan has the best answer so far.
pub fn run(network: &mut dyn Network, scan: &mut Scan, options: &Options) -> Result<Vec<Finding>> {
    if scan.hosts.is_empty() {
        return Ok(Vec::new());
    }
    let machine = scan.machines();
    let machines = machine.iter().unique().count();
    options.note_in(scan);
    if options.schedule == Schedule::Full {
        scan.links.iter_mut().for_each(|row| row.reserve_exact(machine.len()));
    }
    let (mut meter, until_s) =
        (Meter::new(network, scan), options.until_s.unwrap_or(f64::INFINITY));
    meter.until_s = until_s;
    if let Some(largest) = options.largest_size {
        // Neighbours in the order of ranks are the likeliest to have no uplink between them.
        let hosts =
            (0..machine.len()).unique_by(|&own| if machines > 1 { machine[own] } else { own });
        sizing::choose(&mut meter, &hosts.tuples().take(SIZING_PAIRS).collect_vec(), largest)?;
        meter.stalls.fill([0; 2]);
    }
    // Under one switch it shows nothing, and on each of several rails that would add up to much time.
    let may_tell =
        options.other_rails == 0 || options.topology.depth() > 0 || machines > MOST_HOSTS_IN_TURN;
    let wants_bisection = options.min_bisection.is_some()
        || (machines >= FEWEST_HOSTS_OF_A_BISECTION
            && !options.serial
            && may_tell
            && options.schedule != Schedule::Neighbours);
    let (mut blames, mut findings, mut misses) = (Vec::new(), Vec::new(), marks::Misses::default());
    let mut had_contention = false;
    let mut scopes = Scope::all(&options.topology, machine).into_iter();
    while let Some(scope) = scopes.next() {
        let now_s = meter.network.seconds();
        meter.until_s = now_s + (until_s - now_s) / (1 + scopes.len()) as f64;
        let Some(mut planner) = Planner::run(&mut meter, scope, options, &blames)? else {
            findings.extend((meter.seconds_left() < 0.0).then(|| doubts::out_of_time("any pair")));
            continue;
        };
        let mut weak_leaves = Vec::new();
        if !planner.survey.scope.is_inside {
            had_contention = bisection::load_has_slowed_links(&planner.survey, planner.meter.scan);
            if wants_bisection && planner.meter.seconds_left() > SECONDS_OF_A_BISECTION {
                weak_leaves = bisection::measure(planner.meter, &planner.survey, options)?;
            }
            findings.extend(marks::of_link_rate(planner.meter, &planner.survey, options)?);
        }
        planner.look_again()?;
        findings.extend(planner.left_open());
        let survey = planner.survey;
        figures::write(&survey, meter.scan);
        misses.add(&survey, meter.scan);
        blames.push(conclusion::of(&survey, &meter, options, &weak_leaves));
    }
    conclusion::publish(&mut meter, blames.iter());
    findings.extend(marks::of_bisection(meter.scan, options, had_contention));
    findings.extend(misses.judge(&mut meter, options));
    findings.extend(doubts::crowded_out(&meter).or(doubts::stalled(&meter)));
    Ok(blames.into_iter().flat_map(|own| own.findings).chain(findings).collect())
}
