//! Bad parts as a vendor needs them: which one it is, what it gave, and what it should give.

use super::inputs::Inputs;
use itertools::Itertools;
use record::units::{figure, some_of};
use record::{Cause, Endpoint, Evidence, Hardware, Port, Record, Scan, spoken};

/// A sentence for each bad port or host of a scan, with that host. The slowest come first.
pub fn of_scan<'a>(inputs: &Inputs, all: &'a Scan) -> Vec<(&'a str, String)> {
    let down = all.down_ports.iter().map(|own| {
        (&*own.host, format!("{}'s {} is down", own.host, named(inputs, &own.host, &own.port)))
    });
    let slow = all.rails.iter().chain([all]).flat_map(|scan| {
        let blamed = scan.evidence.iter().filter(|own| !own.or_its_route);
        let by_host = blamed.filter_map(|own| Some((own.part.host()?, own))).into_group_map();
        by_host.into_iter().map(move |(name, evidence)| {
            let host = Endpoint::parse(name).host;
            let part = part(inputs, scan, host, evidence[0]);
            let part = part.map_or(String::new(), |own| format!("; check its {own}"));
            let share = evidence.iter().map(|own| share(own)).fold(1.0, f64::min);
            (share, (host, format!("{name} {}{part}", readings(&evidence))))
        })
    });
    let slow = slow.sorted_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
    down.chain(slow.map(|own| own.1)).collect()
}

fn share(Evidence { value, peers, .. }: &Evidence) -> f64 {
    value.min(*peers) / value.max(*peers)
}

fn readings(evidence: &[&Evidence]) -> String {
    let reading = |own: &&Evidence| {
        let way = if own.part.from.is_some() { "sends" } else { "receives" };
        let how = if own.unit.more_is_better() { "" } else { " with a latency of" };
        let when = if own.at_times { " at times" } else { "" };
        let loss =
            own.loss.map(|share| format!(", and loses {:.1}% of its packets", 100.0 * share));
        format!(
            "{way}{how} {} {}{when} instead of {}{}",
            figure(own.value),
            own.unit.symbol(),
            figure(own.peers),
            loss.unwrap_or_default()
        )
    };
    evidence.iter().map(reading).join(", and ")
}

fn part(inputs: &Inputs, scan: &Scan, host: &str, evidence: &Evidence) -> Option<String> {
    if let Some(gpu) = scan.suspect_gpus.iter().find(|own| own.host == host) {
        return Some(format!("GPU {} (PCI address {})", gpu.gpu, gpu.pci_address));
    }
    let used = scan.used_ports.iter().filter(|own| own.host == host).map(|own| &own.port.name);
    // A column of a diagnosis may be named for its test.
    let rail = scan.rail.as_ref().filter(|own| !own.contains(' '));
    let ports = match evidence.port.as_ref().or(rail) {
        Some(port) => vec![named(inputs, host, port)],
        None if used.clone().next().is_some() => used.map(|own| named(inputs, host, own)).collect(),
        None => fabric_ports(hardware(inputs, host)?).map(identified).collect(),
    };
    (!ports.is_empty()).then(|| ports.join(" or "))
}

/// Those that the verdict of a check, a node or a watch is about.
pub fn ports(inputs: &Inputs, record: &Record) -> Option<String> {
    let of_check = record.check.iter().flat_map(|_| record.environment.hosts());
    let dropping = record.watch.iter().flat_map(|own| own.bad_parts());
    let of_watch = dropping.filter(|own| own.cause == Cause::Host).map(|own| &*own.place);
    let of_hosts =
        of_check.chain(of_watch).filter_map(|host| hardware(inputs, host)).flat_map(|own| {
            fabric_ports(own).map(|port| format!("{}'s {}", own.host, identified(port)))
        });
    let of_node = record.node.iter().flat_map(|node| {
        let is_named = |port: &&Port| node.faults.iter().any(|own| names(own, spoken(&port.name)));
        node.hardware.ports.iter().filter(is_named).map(identified)
    });
    let all = of_hosts.chain(of_node).collect_vec();
    (!all.is_empty()).then(|| format!("Check {}", some_of(&all)))
}

/// Whether it has this name, and not just a longer one.
pub fn names(sentence: &str, name: &str) -> bool {
    sentence.match_indices(name).any(|(start, _)| {
        !sentence[..start].ends_with(char::is_alphanumeric)
            && !sentence[start + name.len()..].starts_with(char::is_alphanumeric)
    })
}

/// From any input, since a diagnosis has none of its own.
fn hardware<'a>(inputs: &'a Inputs, host: &str) -> Option<&'a Hardware> {
    inputs.hardware().filter(|own| own.host == host).last()
}

fn fabric_ports(host: &Hardware) -> impl Iterator<Item = &Port> {
    let is_rail = |port: &Port| host.rails.iter().any(|own| port.is_called(own));
    let is_only_choice =
        |port: &Port| host.rails.is_empty() && port.is_active() && port.is_in_use();
    host.ports.iter().filter(move |port| is_rail(port) || is_only_choice(port))
}

fn named(inputs: &Inputs, host: &str, port: &str) -> String {
    hardware(inputs, host).and_then(|own| own.port(port)).map_or(port.into(), identified)
}

fn identified(port: &Port) -> String {
    let facts = [("GUID", &port.guid), ("MAC", &port.mac), ("serial number", &port.serial)];
    let known = facts.iter().filter_map(|(name, fact)| Some(format!("{name} {}", fact.as_ref()?)));
    match known.collect_vec().join(", ") {
        facts if facts.is_empty() => format!("port {}", spoken(&port.name)),
        facts => format!("port {} ({facts})", spoken(&port.name)),
    }
}
