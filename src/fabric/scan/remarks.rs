//! What a scan measured beside its map, and what it did not.

use super::rails;
use host::ports::text;
use itertools::Itertools;
use record::units::{counted, figure, percent, rate, rough, some_of};
use record::{
    Baseline, Endpoint, GroupKind, Record, Scan, TopologySource, UsedPort, Verdict, host_list,
    spoken,
};

pub fn listed(hosts: &[String]) -> String {
    let ranks = hosts.iter().filter_map(|name| Endpoint::parse(name).rank).collect_vec();
    let machines = hosts.iter().map(|name| Endpoint::parse(name).host).unique().collect_vec();
    match machines[..] {
        [only] if !ranks.is_empty() => format!("ranks {} of {only}", some_of(&ranks)),
        _ => host_list::compress(machines.into_iter()),
    }
}

pub fn with_hosts(scan: &Scan, switch: &str) -> String {
    let below = scan.hosts.iter().zip(&scan.switches).filter(|(_, leaf)| *leaf == switch);
    let mut hosts = below.map(|(host, _)| host.clone()).collect_vec();
    if let Some(group) =
        scan.groups().iter().find(|group| group.name == switch && group.kind != GroupKind::Spine)
    {
        hosts.clone_from(&group.hosts);
    }
    if hosts.is_empty() { switch.into() } else { format!("{switch} ({})", listed(&hosts)) }
}

pub fn of_scan(record: &Record, scan: &Scan) -> Vec<String> {
    let good =
        |own: Baseline, place: &str| format!("A good pair{place} gets {}", rate(own.good_mb_s));
    let lines = [
        scan.baseline
            .map(|own| format!("{}{}{}.", good(own, ""), over_ports(scan), of_ceiling(scan))),
        scan.baseline_inside.map(|own| good(own, " inside a host") + "."),
        slower_classes(scan),
        bisection(scan, record.verdict == Some(Verdict::Pass)),
        risen(scan.used_ports.iter()),
        untested(scan),
        never_measured(scan),
        scan.fast.then(|| match scan.switches.iter().all_equal() {
            true => "With no switches to go by, --fast finds only bad hosts.".into(),
            false => {
                "--fast can miss a single pair, and without --routes a cable above the leaves."
                    .into()
            }
        }),
    ];
    lines.into_iter().flatten().collect()
}

/// For a page, which has room for them.
pub fn on_method(scan: &Scan) -> Vec<String> {
    let limits = |Baseline { noise, host_share, path_share, .. }| {
        let [host, pair] = [host_share, path_share].map(percent);
        format!(
            "The noise is {:.1}%. A host is slow below {host} of a good pair's rate, and any other part below {pair}.",
            100.0 * noise
        )
    };
    let cleared = (scan.cleared > 0).then(|| {
        format!(
            "{} read low beside others, or only once, and well when measured again.",
            counted(scan.cleared, "pair")
        )
    });
    [switches(scan), scan.baseline.or(scan.baseline_inside).map(limits), cleared]
        .into_iter()
        .flatten()
        .collect()
}

pub fn of_rails(all: &Scan) -> Vec<String> {
    let rated =
        all.rails.iter().filter(|own| own.link_rate_mb_s.is_some() && own.baseline.is_some());
    let rated = rated.min_by(|a, b| share_of_ceiling(a).total_cmp(&share_of_ceiling(b)));
    let lowest = rated.filter(|_| all.jobs.is_none()).map(|own| {
        format!(
            "Over the slowest rail, {}, a good pair gets {}{}.",
            rails::name(own),
            rate(own.baseline.map_or(0.0, |own| own.good_mb_s)),
            of_ceiling(own)
        )
    });
    let lines = [
        lowest,
        risen(all.rails.iter().flat_map(|own| &own.used_ports)),
        untested(all),
        never_measured(all),
    ];
    lines.into_iter().flatten().collect()
}

fn never_measured(scan: &Scan) -> Option<String> {
    let hosts = &scan.unmeasured_hosts;
    (!hosts.is_empty())
        .then(|| format!("Hosts of the topology that were never measured: {}.", listed(hosts)))
}

fn risen<'a>(ports: impl Iterator<Item = &'a UsedPort>) -> Option<String> {
    text::rises(ports.map(|own| (&*own.host, &own.port)))
        .map(|ports| format!("Counters that rose: {ports}."))
}

fn untested(scan: &Scan) -> Option<String> {
    let ports = scan
        .untested_ports
        .iter()
        .map(|port| format!("{} ({})", port.name, listed(&port.hosts)))
        .collect_vec();
    (!ports.is_empty()).then(|| format!("Active ports that were not tested: {}.", some_of(&ports)))
}

fn share_of_ceiling(scan: &Scan) -> f64 {
    scan.baseline.zip(scan.link_rate_mb_s).map_or(0.0, |(own, rate)| own.good_mb_s / rate)
}

fn of_ceiling(scan: &Scan) -> String {
    let whose = scan.limit.as_deref().unwrap_or("the link rate");
    scan.link_rate_mb_s.map_or(String::new(), |_| {
        format!(", which is {} of {whose}", percent(share_of_ceiling(scan)))
    })
}

fn slower_classes(scan: &Scan) -> Option<String> {
    let classes = scan.slower_classes.iter();
    let classes =
        classes.map(|own| format!("{} by {} MB/s", listed(&own.hosts), figure(own.good_mb_s)));
    (!scan.slower_classes.is_empty())
        .then(|| format!("Hosts are judged in their class: {}.", classes.format(", ")))
}

fn over_ports(scan: &Scan) -> String {
    let ports =
        scan.used_ports.iter().map(|own| spoken(&own.port.name)).sorted().dedup().collect_vec();
    if ports.is_empty() { String::new() } else { format!(" over {}", some_of(&ports)) }
}

fn switches(scan: &Scan) -> Option<String> {
    let source = match scan.topology_source? {
        TopologySource::Slurm => "Switches, from Slurm",
        TopologySource::File => "Switches, from --topology",
        TopologySource::Inferred => "Groups that the readings show",
    };
    let leaves = scan.switches.iter().unique().collect_vec();
    let shown = leaves
        .iter()
        .enumerate()
        .map(|(index, leaf)| if index < 8 { with_hosts(scan, leaf) } else { String::new() });
    Some(format!("{source}: {}.", some_of(&shown.collect_vec())))
}

/// Only where nothing else is wrong does a low share tell of the design.
fn bisection(scan: &Scan, is_sound: bool) -> Option<String> {
    let (share, bisection) = scan.bisection_share.zip(scan.bisection.as_ref())?;
    let halves =
        if bisection.along_topology { "across the switches" } else { "between two halves" };
    let mut text = format!(
        "When all hosts send {halves}, they get {} in all, {} of their rates",
        rate(bisection.total_mb_s),
        percent(share)
    );
    if bisection.disturbed {
        text += ", but other work disturbed that";
    } else if share < 0.9
        && (is_sound
            || (!scan.missed.is_empty() && scan.evidence.is_empty() && scan.groups().is_empty()))
    {
        let bound = if bisection.along_topology { "" } else { " or more" };
        text += &format!(", as with an oversubscription of {} to 1{bound}", rough(1.0 / share));
    }
    Some(text + ".")
}
