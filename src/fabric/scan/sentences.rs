//! What a scan found, in words, for the terminal and the report.

use super::rails;
use host::ports::text;
use itertools::Itertools;
use record::units::{counted, figure, percent, rough, some_of};
use record::{
    Baseline, Endpoint, Ends, Evidence, GroupKind, Record, Scan, SlowDirection, SuspectCable,
    SuspectGroup, TopologySource, UsedPort, Verdict, host_list,
};

/// A sentence for each thing that is wrong, the gravest first.
pub fn faults(scan: &Scan) -> Vec<String> {
    let corrupt =
        scan.corrupt_links.iter().map(|Ends { from, to }| format!("Wrong data: {from} to {to}"));
    let dead = scan.dead_links.iter().map(|ends| {
        let when = if scan.dead_before.contains(ends) { ", as the earlier scan found" } else { "" };
        format!("Dead pair: {}{when}", ends.as_pair())
    });
    let down = scan.down_ports.iter().map(|own| {
        format!("Port down: {}'s {}: check its cable and its switch port", own.host, own.port)
    });
    corrupt
        .chain(down)
        .chain(dead)
        .chain(scan.missed.iter().map(|missed| format!("Pass mark: {missed}")))
        .chain(distinct_cables(scan).map(of_cable))
        .chain(distinct_groups(scan).map(|group| of_group(scan, group)))
        .chain(scan.evidence.iter().map(of_evidence))
        .collect()
}

/// The same for each rail, and for what shows only with all at once.
pub fn faults_of_rails(all: &Scan) -> Vec<String> {
    let of_rail = |rail: &Scan| {
        let name = rails::name(rail).to_owned();
        let placed = move |own: String| {
            if own.contains(&format!("'s {name}")) {
                own
            } else {
                own.replacen(':', &format!(" over {name}:"), 1)
            }
        };
        faults(rail).into_iter().map(placed)
    };
    let is_new = |ends: &&Ends| {
        !all.rails
            .iter()
            .any(|own| [&own.dead_links, &own.corrupt_links].iter().any(|list| list.contains(ends)))
    };
    let [dead_links, corrupt_links] = [&all.dead_links, &all.corrupt_links]
        .map(|own| own.iter().filter(is_new).cloned().collect());
    let own = Scan { dead_links, corrupt_links, evidence: all.evidence.clone(), ..Scan::default() };
    all.rails.iter().flat_map(of_rail).chain(faults(&own)).collect()
}

/// One for each fault, though each switch that could be its cause has an entry.
pub fn distinct_groups(scan: &Scan) -> impl Iterator<Item = &SuspectGroup> {
    scan.groups().iter().unique_by(|group| {
        let is_shared = !group.alternatives.is_empty() || group.kind == GroupKind::Tier;
        let is_first = group.alternatives.iter().all(|other| group.name < *other);
        // What leaves one of two switches enters the other.
        let way = (group.direction != SlowDirection::Both)
            .then_some((group.direction == SlowDirection::Sending) == is_first);
        (
            group.kind,
            way,
            (!is_shared).then_some(&group.name),
            group.alternatives.is_empty().then_some(group.share.to_bits()),
        )
    })
}

/// The same for cables.
pub fn distinct_cables(scan: &Scan) -> impl Iterator<Item = &SuspectCable> {
    scan.suspect_cables.iter().unique_by(|own| cable_names(own))
}

/// With its alternatives.
pub fn cable_names(suspect: &SuspectCable) -> String {
    suspect
        .alternatives
        .iter()
        .chain([&suspect.cable])
        .map(ToString::to_string)
        .sorted()
        .join(" or ")
}

fn of_cable(suspect: &SuspectCable) -> String {
    let (names, share) = (cable_names(suspect), percent(suspect.share));
    if !suspect.alternatives.is_empty() {
        return format!(
            "Slow cable: {names} gives {share} of its rate, and no pair of these hosts tells them apart: compare their error counters"
        );
    }
    let way = match suspect.direction {
        SlowDirection::Sending => format!(" towards {}", suspect.cable.to),
        SlowDirection::Receiving => format!(" towards {}", suspect.cable.from),
        SlowDirection::Both => String::new(),
    };
    format!("Slow cable: {names} gives {share} of its rate{way}: reseat or replace it")
}

fn listed(hosts: &[String]) -> String {
    let ranks = hosts.iter().filter_map(|name| Endpoint::parse(name).rank).collect_vec();
    let machines = hosts.iter().map(|name| Endpoint::parse(name).host).unique().collect_vec();
    match machines[..] {
        [only] if !ranks.is_empty() => format!("ranks {} of {only}", some_of(&ranks)),
        _ => host_list::compress(machines.into_iter()),
    }
}

fn with_hosts(scan: &Scan, switch: &str) -> String {
    let below = scan.hosts.iter().zip(&scan.switches).filter(|(_, leaf)| *leaf == switch);
    let mut hosts = below.map(|(host, _)| host.clone()).collect_vec();
    if let Some(group) =
        scan.groups().iter().find(|group| group.name == switch && group.kind != GroupKind::Spine)
    {
        hosts.clone_from(&group.hosts);
    }
    if hosts.is_empty() { switch.into() } else { format!("{switch} ({})", listed(&hosts)) }
}

fn of_group(scan: &Scan, group: &SuspectGroup) -> String {
    let (own, share) = (with_hosts(scan, &group.name), percent(group.share));
    let others = match &group.alternatives[..] {
        [other] => with_hosts(scan, other),
        _ => "every other switch".into(),
    };
    let way = match group.direction {
        SlowDirection::Sending => "to",
        SlowDirection::Receiving => "from",
        SlowDirection::Both => "to and from",
    };
    let mut whose =
        if group.alternatives.is_empty() { "its uplinks" } else { "the uplinks of both" }
            .to_owned();
    if let Ok(host) = group.hosts.iter().map(|name| Endpoint::parse(name).host).all_equal_value() {
        whose +=
            &format!(", and the link of {host}, which has no neighbour there to be compared with");
    }
    match group.kind {
        GroupKind::Tier if group.alternatives.is_empty() => {
            format!(
                "Slow tier: every path between switches gets {share}, even with no other traffic: check the uplinks of all switches, since all or all but one are slow"
            )
        }
        GroupKind::Uplinks | GroupKind::Tier => {
            format!(
                "Slow uplinks: {own} gets {share} {way} {others}, even with no other traffic: check {whose}"
            )
        }
        GroupKind::OneUplink => format!(
            "Slow uplink: {own} gets {share} on some paths {way} other switches, even with no other traffic: check each of {whose}"
        ),
        GroupKind::Spine => format!(
            "Slow spine: some paths between {} get {share}, even with no other traffic, namely those to {}: check the spine that they cross, and the uplinks to it",
            group.name,
            listed(&group.hosts)
        ),
        GroupKind::Capacity => format!(
            "Weak uplinks: when all hosts send, {own} gets {share} of what similar switches get: check for uplinks that are down or slow, or that other jobs fill. Under adaptive routing, only their error counters can tell which"
        ),
    }
}

fn of_evidence(evidence: &Evidence) -> String {
    let Evidence {
        part,
        what,
        unit,
        value,
        peers,
        retested,
        readings,
        at_times,
        loss,
        only_with,
        or_its_route,
        inside_host,
        port,
    } = evidence;
    let kind = if part.host().is_none() {
        "link"
    } else if *or_its_route {
        "host or route"
    } else {
        "host"
    };
    let when = match readings {
        Some([low, all]) if *at_times => format!("at times: in {low} of {all} readings"),
        Some([low, all]) => format!("in {low} of {all} readings"),
        None if *retested => "even with no other traffic".into(),
        None => "while other pairs sent".into(),
    };
    if let Some(share) = loss.filter(|_| *value > 0.85 * peers) {
        return format!("Lossy host: {what} loses {:.1}% of its packets ({when})", 100.0 * share);
    }
    let mut text = format!(
        "Slow {kind}: {what}, {} {} where its peers have {} ({when})",
        figure(*value),
        unit.symbol(),
        figure(*peers)
    );
    text.extend(
        only_with.map(|count| format!(", with {} and not with the others", counted(count, "peer"))),
    );
    text.extend(
        or_its_route.then_some(": give --topology to tell the host from the switches' route to it"),
    );
    text.extend(loss.map(|share| format!(", and it loses {:.1}% of its packets", 100.0 * share)));
    text.extend(inside_host.then_some(", inside the host"));
    text.extend(
        part.host()
            .zip(port.as_ref())
            .map(|(host, port)| format!(": check {}'s {port}", Endpoint::parse(host).host)),
    );
    text
}

/// What was measured beside the map, and what was not.
pub fn remarks(record: &Record, scan: &Scan) -> Vec<String> {
    let lines = [
        switches(scan),
        scan.baseline.map(|baseline| standard(baseline, &of_ceiling(scan), "")),
        slower_classes(scan),
        scan.baseline_inside.map(|baseline| standard(baseline, "", " inside a host")),
        (scan.cleared > 0).then(|| {
            format!("{} read low beside other pairs, or only once, and well when measured again.", counted(scan.cleared, "link"))
        }),
        bisection(scan, record.verdict == Some(Verdict::Pass)),
        used_ports(scan),
        risen(scan.used_ports.iter()),
        left_out(scan),
        untested(scan),
        never_measured(scan),
        scan.fast.then(|| {
            if scan.switches.iter().all_equal() {
                let cause = scan.topology_source.map_or("Without --topology", |_| "With all hosts under one switch");
                format!("{cause}, --fast finds bad hosts, and neither switches nor single pairs.")
            } else {
                "--fast does not see single pairs, single links above the leaves, or an uplink that only some routes by hash take.".into()
            }
        }),
    ];
    lines.into_iter().flatten().collect()
}

pub fn remarks_on_rails(all: &Scan) -> Vec<String> {
    let rated =
        all.rails.iter().filter(|own| own.link_rate_mb_s.is_some() && own.baseline.is_some());
    let rated = rated.min_by(|a, b| share_of_ceiling(a).total_cmp(&share_of_ceiling(b)));
    let lowest = rated.map(|own| {
        format!(
            "Over the slowest rail, {}, a good pair gets {} MB/s{}.",
            rails::name(own),
            figure(own.baseline.map_or(0.0, |own| own.good_mb_s)),
            of_ceiling(own)
        )
    });
    let lines = [
        lowest,
        risen(all.rails.iter().flat_map(|own| &own.used_ports)),
        left_out(all),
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
    scan.link_rate_mb_s
        .map_or(String::new(), |_| format!(" ({} of {whose})", percent(share_of_ceiling(scan))))
}

fn slower_classes(scan: &Scan) -> Option<String> {
    let classes = scan.slower_classes.iter();
    let classes =
        classes.map(|own| format!("{} by {} MB/s", listed(&own.hosts), figure(own.good_mb_s)));
    (!scan.slower_classes.is_empty())
        .then(|| format!("Hosts are judged in their class: {}.", classes.format(", ")))
}

fn used_ports(scan: &Scan) -> Option<String> {
    let hosts =
        scan.used_ports.iter().map(|own| (&own.port.name, own.host.clone())).into_group_map();
    let ports = hosts.iter().sorted().map(|(name, hosts)| format!("{name} ({})", listed(hosts)));
    (!hosts.is_empty()).then(|| format!("The messages took {}.", some_of(&ports.collect_vec())))
}

fn left_out(scan: &Scan) -> Option<String> {
    let ends = scan.dead_links.iter().flat_map(|ends| [&ends.from, &ends.to]).unique();
    let absent = ends.filter(|host| !scan.hosts.contains(host)).collect_vec();
    (!absent.is_empty())
        .then(|| format!("Hosts of dead pairs that took no part: {}.", some_of(&absent)))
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

fn standard(
    Baseline { good_mb_s, noise, host_share, path_share }: Baseline,
    of_link: &str,
    place: &str,
) -> String {
    format!(
        "A good pair{place} gets {} MB/s{of_link}, with {:.1}% noise. A host is slow below {} of that, and a path below {}.",
        figure(good_mb_s),
        100.0 * noise,
        percent(host_share),
        percent(path_share)
    )
}

/// Only where nothing else is wrong does a low share tell of the design.
fn bisection(scan: &Scan, is_sound: bool) -> Option<String> {
    let (share, bisection) = scan.bisection_share.zip(scan.bisection.as_ref())?;
    let halves =
        if bisection.along_topology { "across the switches" } else { "between two halves" };
    let mut text = format!(
        "Bisection: all hosts sending {halves} get {} MB/s, {} of their rates",
        figure(bisection.total_mb_s),
        percent(share)
    );
    if bisection.disturbed {
        text += ", with other work on a CPU or a port, or with NICs idle";
    } else if share < 0.9
        && (is_sound
            || (!scan.missed.is_empty() && scan.evidence.is_empty() && scan.groups().is_empty()))
    {
        let bound = if bisection.along_topology { "" } else { " or more" };
        text += &format!(", as with an oversubscription of {} to 1{bound}", rough(1.0 / share));
    }
    let leaves = bisection.leaves.iter().sorted_by(|a, b| a.share.total_cmp(&b.share));
    let leaves = leaves.map(|leaf| format!("{} {}", leaf.name, percent(leaf.share))).collect_vec();
    Some(if leaves.is_empty() {
        text + "."
    } else {
        format!("{text}. At best: {}.", some_of(&leaves))
    })
}
