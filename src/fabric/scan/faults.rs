//! What a scan holds against each part: by how much it is wrong, and what to do next.

use super::rails;
use super::remarks::{listed, with_hosts};
use itertools::Itertools;
use record::units::{counted, figure, percent, rate, rough, some_of};
use record::{
    Endpoint, Ends, Evidence, GroupKind, Scan, SlowDirection, SuspectCable, SuspectGroup, host_list,
};

/// Shares within this ratio are given as one figure.
const ALIKE: f64 = 1.06;

pub struct Fault {
    kind: &'static str,
    /// With the figures.
    detail: String,
    /// For the verdict.
    pub brief: String,
    pub next: String,
    /// False where it may be the design.
    pub is_blamed: bool,
}

impl Fault {
    fn new(kind: &'static str, detail: String, brief: String, next: &str) -> Self {
        Self { kind, detail, brief, next: next.into(), is_blamed: true }
    }

    fn plain(kind: &'static str, words: String, next: &str) -> Self {
        Self::new(kind, words.clone(), words, next)
    }

    pub fn sentence(&self) -> String {
        format!("{}: {}; {}.", self.kind, self.detail, self.next)
    }
}

/// The gravest first. With several rails, those of each, and then what shows only with all at once.
pub fn of(all: &Scan) -> Vec<Fault> {
    if all.rails.is_empty() {
        return of_one(all);
    }
    let of_rail = |rail: &Scan| {
        let name = rails::name(rail).to_owned();
        let placed = move |words: String| {
            if words.contains(&format!("'s {name}")) {
                words
            } else {
                format!("over {name}, {words}")
            }
        };
        of_one(rail).into_iter().map(move |own| Fault {
            detail: placed(own.detail),
            brief: placed(own.brief),
            ..own
        })
    };
    let is_new = |ends: &&Ends| {
        !all.rails
            .iter()
            .any(|own| own.dead_links.contains(ends) || own.corrupt_links.contains(ends))
    };
    let [dead_links, corrupt_links] = [&all.dead_links, &all.corrupt_links]
        .map(|own| own.iter().filter(is_new).cloned().collect());
    let is_only_here =
        |host: &&String| !all.rails.iter().any(|own| own.suspect_hosts.contains(host));
    let suspect_hosts = all.suspect_hosts.iter().filter(is_only_here).cloned().collect();
    let own = Scan {
        dead_links,
        corrupt_links,
        suspect_hosts,
        evidence: all.evidence.clone(),
        ..Scan::default()
    };
    all.rails.iter().flat_map(of_rail).chain(of_one(&own)).collect()
}

fn of_one(scan: &Scan) -> Vec<Fault> {
    let wrong = scan.corrupt_links.iter().map(|Ends { from, to }| {
        let words = format!("data arrived wrong from {from} to {to}");
        Fault::plain(
            "Wrong data",
            words,
            "trust no figure from there, and run `bw -c` on that pair",
        )
    });
    let down = scan.down_ports.iter().map(|own| {
        Fault::plain(
            "Port down",
            format!("{}'s {} is down", own.host, own.port),
            "check its cable and its switch port",
        )
    });
    let missed = scan.missed.iter().map(|own| {
        Fault::plain("Pass mark", own.clone(), "run `linkgauge check` on such a pair to learn why")
    });
    let cables = scan.suspect_cables.iter().unique_by(|own| cable_names(own));
    let groups = distinct_groups(scan).map(|own| (own.share, of_group(scan, own)));
    // What carries nothing is the cause of dead pairs, and so comes before them.
    let (cut, slow): (Vec<_>, Vec<_>) =
        cables.map(|own| (own.share, of_cable(own))).chain(groups).partition(|own| own.0 == 0.0);
    let [cut, between] = [cut, slow].map(|all| all.into_iter().map(|own| own.1));
    let (hosts, pairs) = slow_parts(scan);
    wrong
        .chain(down)
        .chain(cut)
        .chain(dead(scan))
        .chain(hosts)
        .chain(between)
        .chain(pairs)
        .chain(missed)
        .collect()
}

/// A line for the hosts that are behind dead pairs, and one for each pair that no part accounts for.
fn dead(scan: &Scan) -> Vec<Fault> {
    let is_slow = |host: &String| scan.evidence.iter().any(|own| own.part.host() == Some(host));
    let is_down = |host: &String| scan.down_ports.iter().any(|own| own.host == *host);
    let hosts = scan.suspect_hosts.iter().filter(|own| !is_slow(own)).collect_vec();
    let port_of = |host: &String| {
        let port = scan.suspect_ports.iter().find(|own| own.host == *host);
        port.map_or(String::new(), |own| format!("'s {}", own.port))
    };
    let of_hosts = |(port, hosts): (String, Vec<String>)| {
        let ends =
            scan.dead_links.iter().flat_map(|own| [[&own.from, &own.to], [&own.to, &own.from]]);
        let peers = ends.filter(|[own, peer]| hosts.contains(own) && !hosts.contains(peer));
        let peers = peers.map(|own| own[1].clone()).collect_vec();
        let part = some_hosts(&hosts.iter().map(String::as_str).collect_vec()) + &port;
        let detail = match (&peers[..], scan.jobs) {
            ([], _) => format!("{part} did not answer"),
            (_, None) => format!("{part} did not finish in time with {}", listed(&peers)),
            (_, Some(_)) => format!("{part} did not finish a job with {}", listed(&peers)),
        };
        let [host] = &hosts[..] else {
            let next = "check any switch or uplink that they share, and then their NICs and cables";
            return Fault::new("Dead hosts", detail, format!("{part} are cut off or crawl"), next);
        };
        let leaf_of =
            |host: &String| scan.switches.get(scan.hosts.iter().position(|own| own == host)?);
        let leaf = leaf_of(host)
            .filter(|&own| peers.iter().all(|peer| leaf_of(peer).is_some_and(|far| far != own)));
        let or_uplink = leaf.map_or(String::new(), |own| format!(", and the uplinks of {own}"));
        Fault::new(
            "Dead host",
            detail,
            format!("{part} is dead or crawls"),
            &format!("check its NIC, cable and switch port{or_uplink}"),
        )
    };
    let of_pair = |ends: &Ends| {
        let when = if scan.dead_before.contains(ends) { ", as the earlier scan found" } else { "" };
        if let uncleared @ [_, ..] = &scan.uncleared_ends(ends)[..] {
            let words = format!(
                "{} did not finish in time, so {} may be dead or crawl",
                ends.as_pair(),
                uncleared.iter().join(" or ")
            );
            return Fault::plain(
                "Dead pair",
                words,
                "scan again with a larger --budget to be sure",
            );
        }
        let brief = format!("{} do not reach each other", ends.as_pair());
        Fault::new(
            "Dead pair",
            format!("{brief}{when}"),
            brief,
            "check the route and the MTU between them",
        )
    };
    let pairs = scan.dead_links.iter().filter(|own| {
        !hosts.contains(&&own.from) && !hosts.contains(&&own.to) && !scan.crosses_a_dead_uplink(own)
    });
    let named = hosts.iter().filter(|own| !is_down(own)).map(|&own| (port_of(own), own.clone()));
    let by_port = named.into_group_map().into_iter().sorted();
    by_port.map(of_hosts).chain(pairs.map(of_pair)).collect()
}

/// As a host list, unless they are ranks.
fn some_hosts(hosts: &[&str]) -> String {
    match hosts.iter().any(|own| Endpoint::parse(own).rank.is_some()) {
        true => some_of(hosts),
        false => host_list::compress_as_they_are(hosts.iter().copied()),
    }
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

fn cable_names(suspect: &SuspectCable) -> String {
    suspect
        .alternatives
        .iter()
        .chain([&suspect.cable])
        .map(ToString::to_string)
        .sorted()
        .join(" or ")
}

fn of_cable(suspect: &SuspectCable) -> Fault {
    // Routes change when another cable fails, and the readings may fit old ones too.
    const NEXT: &str = "replace it if the routes are fresh, and else save them again";
    let brief = format!("the cable from {} is at {}", cable_names(suspect), percent(suspect.share));
    let (more, next) = match suspect.direction {
        _ if !suspect.alternatives.is_empty() => {
            (", and no pair tells them apart".into(), "compare their error counters")
        }
        SlowDirection::Sending => (format!(" towards {}", suspect.cable.to), NEXT),
        SlowDirection::Receiving => (format!(" towards {}", suspect.cable.from), NEXT),
        SlowDirection::Both => (" both ways".into(), NEXT),
    };
    Fault::new("Slow cable", format!("{brief} of its rate{more}"), brief, next)
}

fn of_group(scan: &Scan, group: &SuspectGroup) -> Fault {
    let (own, share) = (with_hosts(scan, &group.name), percent(group.share));
    let whose = [&group.name].into_iter().chain(&group.alternatives).sorted().join(" or ");
    let others = match &group.alternatives[..] {
        [other] => with_hosts(scan, other),
        _ => "every other switch".into(),
    };
    let way = match group.direction {
        SlowDirection::Sending => "to",
        SlowDirection::Receiving => "from",
        SlowDirection::Both => "to and from",
    };
    let lone = group.hosts.iter().map(|name| Endpoint::parse(name).host).all_equal_value().ok();
    let or_host = lone
        .map_or(String::new(), |host| format!(", and the cable of {host}, which is alone there"));
    let fault = match group.kind {
        GroupKind::Tier if group.alternatives.is_empty() => {
            let words = format!("all pairs between switches get {share} of a good pair's rate");
            Fault::plain("Slow tier", words, "check the uplinks of all switches")
        }
        GroupKind::Uplinks | GroupKind::Tier => Fault::new(
            "Slow uplinks",
            format!("{own} gets {share} of a good pair's rate {way} {others}"),
            format!("the uplinks of {whose} are at {share}"),
            &format!("check the rate and the errors of each{or_host}"),
        ),
        GroupKind::OneUplink => Fault::new(
            "Slow uplink",
            format!("{own} gets {share} of a good pair's rate {way} some hosts of other switches"),
            format!("one uplink of {whose} is at {share}"),
            &format!("find the cable with --routes or by tracing a slow pair{or_host}"),
        ),
        GroupKind::Spine => Fault::new(
            "Slow spine",
            format!(
                "between {}, some pairs to {} get {share} of a good pair's rate",
                group.name,
                listed(&group.hosts)
            ),
            format!("a spine above {}, or an uplink to it, is at {share}", group.name),
            "trace a slow pair, and check the spine and the uplinks that it crosses",
        ),
        GroupKind::Capacity => Fault::new(
            "Weak uplinks",
            format!("when all hosts send, {own} gets {share} of what switches like it get"),
            format!("the uplinks of {whose} together carry only {share}"),
            "look for one that is down, slow or counts errors",
        ),
    };
    Fault { is_blamed: group.blamed, ..fault }
}

/// A host or a pair, with what it shows in one or both directions.
struct Slow<'a> {
    worst: &'a Evidence,
    way: &'static str,
}

impl Slow<'_> {
    fn share(&self) -> f64 {
        share(self.worst)
    }

    /// All that its line says besides the name and the figures.
    fn manner(&self) -> impl PartialEq {
        let Evidence { unit, at_times, loss, only_with, or_its_route, inside_host, port, .. } =
            self.worst;
        (self.way, unit, at_times, loss.is_some(), only_with, or_its_route, inside_host, port)
    }
}

fn share(own: &Evidence) -> f64 {
    if own.unit.more_is_better() { own.value / own.peers } else { own.peers / own.value }
}

/// The lines of the hosts and those of the pairs, each with the worst first.
fn slow_parts(scan: &Scan) -> (Vec<Fault>, Vec<Fault>) {
    let mut parts = Vec::<Slow>::new();
    for own in scan.evidence.iter().sorted_by(|a, b| share(a).total_cmp(&share(b))) {
        let is_other_way = |other: &&mut Slow| {
            let Evidence { part, unit, inside_host, .. } = other.worst;
            (&part.from, &part.to, unit, inside_host)
                == (&own.part.to, &own.part.from, &own.unit, &own.inside_host)
                && share(own) <= ALIKE * other.share()
        };
        match (parts.iter_mut().find(is_other_way), &own.part.from, &own.part.to) {
            (Some(other), ..) => other.way = " both ways",
            (_, Some(_), None) => parts.push(Slow { worst: own, way: " in sending" }),
            (_, None, _) => parts.push(Slow { worst: own, way: " in receiving" }),
            _ => parts.push(Slow { worst: own, way: "" }),
        }
    }
    let (mut hosts, pairs): (Vec<_>, Vec<_>) =
        parts.into_iter().partition(|own| own.worst.part.host().is_some());
    let mut lines = Vec::new();
    while !hosts.is_empty() {
        let first = hosts.remove(0);
        let is_alike =
            |own: &mut Slow| own.manner() == first.manner() && own.share() <= ALIKE * first.share();
        let alike = hosts.extract_if(.., is_alike).collect_vec();
        let names = [&first]
            .into_iter()
            .chain(&alike)
            .filter_map(|own| own.worst.part.host())
            .sorted_by_cached_key(|&name| scan.hosts.iter().position(|own| own == name))
            .collect_vec();
        lines.push(of_hosts(&first, &names));
    }
    (lines, pairs.iter().map(of_pair).collect())
}

/// How much and when, and the same in brief.
fn symptom(slow: &Slow, is_plural: bool) -> (String, String) {
    let Evidence { unit, value, peers, readings, at_times, loss, only_with, inside_host, .. } =
        slow.worst;
    let (s, is, its) = if is_plural { ("", "are", "their") } else { ("s", "is", "its") };
    let lost = loss.map(|share| format!("lose{s} {:.1}% of {its} packets", 100.0 * share));
    let (way, share) = (slow.way, percent(slow.share()));
    let (mut detail, brief) = match lost {
        Some(lost) if slow.share() > 0.85 => (format!("{lost}{way}"), lost),
        lost if unit.more_is_better() => {
            let lost = lost.map_or(String::new(), |own| format!(", and {own}"));
            (
                format!(
                    "get{s} {}{way}, {share} of the usual {} MB/s{lost}",
                    rate(*value),
                    figure(*peers)
                ),
                format!("{is} at {share}"),
            )
        }
        _ => {
            let times = rough(value / peers);
            (
                format!(
                    "take{s} {} us{way}, {times} times the usual {} us",
                    figure(*value),
                    figure(*peers)
                ),
                format!("take{s} {times} times the usual latency"),
            )
        }
    };
    detail.extend(only_with.map(|count| format!(", with {} only", counted(count, "peer"))));
    detail.extend(inside_host.then_some(", inside the host"));
    detail.extend(
        readings
            .filter(|_| *at_times)
            .map(|[low, all]| format!(", at times: in {low} of {all} readings")),
    );
    (detail, brief + if *at_times { " at times" } else { "" })
}

fn of_hosts(slow: &Slow, hosts: &[&str]) -> Fault {
    let (Evidence { unit, loss, or_its_route, inside_host, port, .. }, is_plural) =
        (slow.worst, hosts.len() > 1);
    let names = some_hosts(hosts);
    let (part, next) = match port.as_deref() {
        _ if *or_its_route => (names, "give --topology to tell the host from the route to it"),
        Some(rails::SHARED_PARTS) => (
            format!("with all NICs at once, {names}"),
            "check the PCIe switches and the memory that they share",
        ),
        _ if *inside_host => (names, "check that rank's core, memory and GPU"),
        Some(gpu) if gpu.starts_with("GPU") => {
            (format!("{names}'s {gpu}"), "check that GPU and its PCIe slot, since the NIC is sound")
        }
        Some(port) => {
            (format!("{names}'s {port}"), "check that NIC, its cable and its switch port")
        }
        None if is_plural => (names, "check their NICs, cables and switch ports"),
        None => (names, "check its NIC, cable and switch port"),
    };
    let kind = match (unit.more_is_better(), loss.is_some() && slow.share() > 0.85) {
        _ if *or_its_route => ["Slow host or route"; 2],
        (_, true) => ["Lossy host", "Lossy hosts"],
        (true, _) => ["Slow host", "Slow hosts"],
        (false, _) => ["Late host", "Late hosts"],
    };
    let (detail, brief) = symptom(slow, is_plural);
    Fault::new(
        kind[usize::from(is_plural)],
        format!("{part} {detail}"),
        format!("{part} {brief}"),
        next,
    )
}

fn of_pair(slow: &Slow) -> Fault {
    let ((detail, brief), pair) = (symptom(slow, false), &slow.worst.what);
    Fault::new(
        "Slow pair",
        format!("{pair} {detail}"),
        format!("the pair {pair} {brief}"),
        "run `linkgauge check` on it, and trace its route",
    )
}
