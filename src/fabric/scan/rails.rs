//! One verdict from the scans of a job's rails, and the table of its hosts by their NICs.

use document::Table;
use host::ports::ceiling::Ceiling;
use itertools::Itertools;
use record::pass_marks::FULL_LINK;
use record::statistics::median;
use record::units::{figure, percent, some_of};
use record::{Code, Finding, Scan, SuspectPort, host_list};
use std::collections::HashMap;
use std::hash::Hash;

/// With more, the sound hosts share a line.
const MOST_LISTED_HOSTS: usize = 16;
pub const SHARED_PARTS: &str =
    "PCIe switches and memory, since it is slow only with all its NICs at once";

/// Gives the scan of all rails at once the suspects of each.
pub fn joined(mut all: Scan) -> Scan {
    let rails = std::mem::take(&mut all.rails);
    for rail in &rails {
        all.suspect_hosts.extend_from_slice(&rail.suspect_hosts);
        all.suspect_ports.extend_from_slice(&rail.suspect_ports);
        all.suspect_gpus.extend_from_slice(&rail.suspect_gpus);
        all.down_ports.extend_from_slice(&rail.down_ports);
        all.suspect_links.extend_from_slice(&rail.suspect_links);
        all.suspect_groups.get_or_insert_default().extend_from_slice(rail.groups());
        all.suspect_cables.extend_from_slice(&rail.suspect_cables);
        all.dead_links.extend_from_slice(&rail.dead_links);
        all.dead_before.extend_from_slice(&rail.dead_before);
        all.corrupt_links.extend_from_slice(&rail.corrupt_links);
        all.missed.extend(rail.missed.iter().map(|own| format!("over {}, {own}", name(rail))));
    }
    // What is slow over every one of its NICs is the host itself.
    let counts = all.suspect_ports.iter().counts_by(|own| own.host.clone());
    all.suspect_ports.retain(|own| counts[&own.host] < rails.len().max(2));
    all.suspect_ports = all.suspect_ports.into_iter().unique().collect();
    all.suspect_hosts = all.suspect_hosts.into_iter().unique().collect();
    for list in
        [&mut all.suspect_links, &mut all.dead_links, &mut all.dead_before, &mut all.corrupt_links]
    {
        *list = list.drain(..).unique().collect();
    }
    let lists = rails
        .iter()
        .chain([&all])
        .filter_map(|own| host_list::expand(own.exclude.as_ref()?).ok())
        .concat();
    let exclude = Some(host_list::compress(lists.iter().unique().map(String::as_str)))
        .filter(|own| !own.is_empty());
    let unjudged = rails.iter().all(|own| own.unjudged);
    let covered = rails.iter().filter_map(|own| own.coverage).sum::<f64>();
    let (coverage, budget_s) = (Some(covered / rails.len() as f64), rails[0].budget_s);
    Scan { rails, exclude, unjudged, coverage, budget_s, ..all }
}

/// `together` may lack hosts.
pub fn with_all_at_once(all: Scan, mut together: Scan) -> Scan {
    together.evidence.iter_mut().for_each(|own| own.port = Some(SHARED_PARTS.into()));
    let others =
        all.hosts.iter().filter(|own| !together.hosts.contains(own)).cloned().collect_vec();
    together.hosts.extend(others);
    together.links.resize(together.hosts.len(), Vec::new());
    Scan { rails: all.rails, via: all.via, ..together }
}

pub fn name(rail: &Scan) -> &str {
    rail.rail.as_deref().unwrap_or("other NICs")
}

/// Says in a finding where it was made, unless it names ports or is about the hosts.
pub fn placed(finding: Finding, place: &str) -> Finding {
    use Code::*;
    let is_of_rail = [SlowTier, TooNoisy, Disturbed, Unexplained, Drops, BelowLinkRate]
        .into_iter()
        .any(|code| finding.is(code));
    if is_of_rail {
        Finding { message: format!("{place}, {}", finding.message), ..finding }
    } else {
        finding
    }
}

/// Adds the ports that were `down`, and those that reached nobody. Every rank of a rail must reach
/// the one on the `first` host. A port that most hosts lack is only a doubt.
pub fn with_dead_ports(
    mut rail: Scan,
    down: &[SuspectPort],
    first: &str,
) -> (Scan, Option<Finding>) {
    let others = rail.dead_links.iter().filter(|ends| ends.from == first).count();
    if down.iter().any(|own| own.host == first) && rail.hosts.is_empty() && others > 0 {
        let lost = std::mem::take(&mut rail.dead_links)
            .into_iter()
            .map(|own| own.to)
            .unique()
            .collect_vec();
        let doubt = format!(
            "{} of {} could not be tested, since it is down on {first}; scan again without that host",
            name(&rail),
            some_of(&lost)
        );
        (rail.suspect_hosts, rail.suspect_ports) = Default::default();
        return (blaming(rail, down, true), Some(Code::UntestedPorts.warning(doubt)));
    }
    if rail.hosts == [first] && others > 1 {
        rail.suspect_hosts = vec![first.into()];
    }
    let unnamed = rail
        .suspect_hosts
        .iter()
        .filter(|host| !rail.hosts.contains(host) || rail.hosts.len() == 1);
    let unnamed = unnamed
        .map(|host| SuspectPort { host: host.clone(), port: name(&rail).into() })
        .collect_vec();
    let rail = blaming(rail, &unnamed, false);
    if down.len() <= rail.hosts.len() {
        return (blaming(rail, down, true), None);
    }
    let hosts = host_list::compress(down.iter().map(|own| &*own.host));
    let doubt = format!(
        "{} is down on {hosts}, and up on {}; check its switches, or leave it out with --rail",
        name(&rail),
        some_of(&rail.hosts)
    );
    let doubt = (!rail.hosts.is_empty()).then(|| Code::PortDown.warning(doubt));
    (rail, doubt)
}

fn blaming(mut rail: Scan, ports: &[SuspectPort], are_down: bool) -> Scan {
    rail.down_ports.extend(ports.iter().filter(|_| are_down).cloned());
    rail.suspect_ports.extend_from_slice(ports);
    rail.suspect_hosts = rail
        .suspect_hosts
        .into_iter()
        .chain(ports.iter().map(|own| own.host.clone()))
        .unique()
        .collect();
    rail.list_to_exclude();
    rail
}

/// A rail that is slow on every host passes its own scan. It may be slower by design, so this is a doubt.
pub fn slower_than_the_best(rails: &[Scan]) -> Vec<Finding> {
    let share = |rail: &Scan| Some(rail.baseline?.good_mb_s / rail.link_rate_mb_s.unwrap_or(1.0));
    let rated =
        rails.iter().filter_map(|rail| Some((rail, rail.baseline?, share(rail)?))).collect_vec();
    let doubt = |&(rail, baseline, share): &(&Scan, record::Baseline, f64)| {
        let alike = rated
            .iter()
            .filter(|own| own.0.link_rate_mb_s.is_some() == rail.link_rate_mb_s.is_some());
        let (best, its_baseline, _) = alike
            .max_by(|a, b| a.2.total_cmp(&b.2))
            .filter(|best| share < baseline.path_share * best.2)?;
        Some(Code::SlowTier.warning(format!(
            "over {} of {}, even a good pair gets only {} of what it does over {}; check those ports and their switches, or leave them out with --rail",
            name(rail),
            host_list::compress(rail.hosts.iter().map(String::as_str)),
            percent(baseline.good_mb_s / its_baseline.good_mb_s),
            name(best)
        )))
    };
    rated.iter().filter_map(doubt).collect()
}

/// `alone` is the sum of the rails' rates, and `ceiling` what a host's PCIe tree lets through.
pub fn shared_limit(together: &Scan, alone: f64, ceiling: Option<Ceiling>) -> Option<Finding> {
    let mb_s = together.baseline.map(|own| own.good_mb_s).filter(|&own| own < FULL_LINK * alone)?;
    let evidence = format!(
        "with all its NICs at once, even a good host gets only {} of what they get one by one",
        percent(mb_s / alone)
    );
    Some(match ceiling.filter(|own| mb_s >= FULL_LINK * own.mb_s) {
        Some(own) => Code::SharedLimit.note(format!("{evidence}, which is the limit of {}; expect no more of these hosts", own.limit)),
        None => Code::SharedLimit.warning(format!("{evidence}; look for a PCIe switch that they share, slow memory, or ranks that share cores")),
    })
}

/// Where the hosts are of several classes: for each, what one of its class gets over its rails, one by one.
pub fn sums_of_classes<C: Eq + Hash>(
    rails: &[&Scan],
    hosts: &[String],
    classes: impl Iterator<Item = C>,
) -> HashMap<usize, f64> {
    let rates = rails.iter().map(|own| rates(own)).collect_vec();
    let sum = |&host: &usize| rates.iter().filter_map(|own| own.get(&*hosts[host])).sum();
    let classes = classes.zip(0..).into_group_map();
    let rated = |members: &Vec<usize>| {
        let rate = median(&members.iter().map(sum).collect_vec());
        members.iter().map(|&host| (host, rate)).collect_vec()
    };
    classes.values().filter(|_| classes.len() > 1).flat_map(rated).collect()
}

/// For each host, the lower of its typical rates in sending and in receiving.
fn rates(scan: &Scan) -> HashMap<&str, f64> {
    let ways = scan.judged().flat_map(|(from, link)| {
        [((from, true), link.bandwidth.into()), ((link.to(), false), link.bandwidth.into())]
    });
    // With few hosts, a bad peer must not lower it.
    let typical = |all: Vec<f64>| {
        if all.len() > 2 { median(&all) } else { all.into_iter().fold(0.0, f64::max) }
    };
    let ways = ways
        .into_group_map()
        .into_iter()
        .map(|((host, _), all)| (&*scan.hosts[host], typical(all)));
    ways.into_grouping_map().min_by(|_, a, b| a.total_cmp(b))
}

pub fn table(all: &Scan) -> Table {
    let columns = all
        .rails
        .iter()
        .chain(all.baseline.map(|_| all))
        .map(|own| (own, rates(own)))
        .collect_vec();
    let line = |hosts: &[&String]| {
        let cell = |(scan, rates): &(&Scan, HashMap<&str, f64>)| {
            let own = hosts.iter().filter_map(|host| rates.get(&***host).copied()).collect_vec();
            let is_rail = scan.rails.is_empty();
            match hosts {
                [host] if is_rail && scan.down_ports.iter().any(|own| own.host == **host) => {
                    "down".into()
                }
                [host] if own.is_empty() && scan.suspect_hosts.contains(host) && is_rail => {
                    "dead".into()
                }
                _ if own.is_empty() => "-".into(),
                [host] if scan.evidence.iter().any(|own| own.part.host() == Some(host)) => {
                    format!("! {}", figure(median(&own)))
                }
                _ => figure(median(&own)),
            }
        };
        [host_list::compress(hosts.iter().map(|own| &***own))]
            .into_iter()
            .chain(columns.iter().map(cell))
            .collect_vec()
    };
    let (listed, sound): (Vec<_>, Vec<_>) =
        all.hosts.iter().sorted_by_key(|own| (own.len(), *own)).partition(|host| {
            all.hosts.len() <= MOST_LISTED_HOSTS || all.suspect_hosts.contains(host)
        });
    let lines = listed.chunks(1).chain(Some(&sound[..]).filter(|own| !own.is_empty())).map(line);
    let heading = ["MB/s"]
        .into_iter()
        .chain(all.rails.iter().map(name))
        .chain(all.baseline.map(|_| "all at once"));
    Table::new(heading.map(Into::into).collect(), lines, 1..columns.len() + 1)
}

#[cfg(test)]
mod tests {
    use super::*;
    use helpers::assert_warning;
    use record::{Baseline, Ends};

    fn over(rail: &str, good_mb_s: f64) -> Scan {
        let baseline = Baseline { good_mb_s, noise: 0.01, host_share: 0.93, path_share: 0.85 };
        Scan {
            rail: Some(rail.into()),
            baseline: Some(baseline),
            ..Scan::new(vec!["h1".into(), "h2".into()], 1)
        }
    }

    fn port(host: &str) -> SuspectPort {
        SuspectPort { host: host.into(), port: "eth1".into() }
    }

    #[test]
    fn a_rail_that_is_slow_on_every_host_is_a_doubt_unless_its_ports_say_why() {
        let beside_50 =
            |rate| slower_than_the_best(&[over("eth0", 50.0), over("eth1", rate)]).pop();
        assert_eq!(beside_50(46.0), None);
        assert_warning(beside_50(28.0), "slow-tier", &["over eth1 of h[1-2]", "56%"]);
        let stated =
            [50.0, 25.0].map(|rate| Scan { link_rate_mb_s: Some(rate), ..over("eth", rate) });
        assert_eq!(slower_than_the_best(&stated), []);
    }

    #[test]
    fn a_limit_on_all_nics_is_a_doubt_unless_pcie_accounts_for_it() {
        let found = |mb_s, ceiling: Option<f64>| {
            let ceiling = ceiling.map(|mb_s| Ceiling { mb_s, limit: String::new() });
            shared_limit(&over("", mb_s), 100.0, ceiling).map(|own| own.is_warning())
        };
        assert_eq!(
            [found(90.0, None), found(55.0, Some(56.0)), found(55.0, Some(100.0))],
            [None, Some(false), Some(true)]
        );
    }

    #[test]
    fn a_port_is_blamed_if_few_hosts_have_it_down_or_if_it_reaches_nobody() {
        let blamed = |rail, down: &[SuspectPort]| with_dead_ports(rail, down, "h1").0.exclude;
        assert_eq!(blamed(over("eth1", 1.0), &[port("h3")]).unwrap(), "h3");
        assert_eq!(blamed(over("eth1", 1.0), &["h3", "h4", "h5"].map(port)), None);
        let dead_links =
            Vec::from(["h2", "h3"].map(|to| Ends { from: "h1".into(), to: to.into() }));
        let cut_off = Scan { dead_links, ..Scan::new(vec!["h1".into()], 1) };
        assert_eq!(blamed(cut_off.clone(), &[]).unwrap(), "h1");
        assert_eq!(blamed(Scan { hosts: Vec::new(), ..cut_off }, &[port("h1")]).unwrap(), "h1");
    }
}
