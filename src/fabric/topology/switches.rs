//! Which switch each participant is on, from a file or from Slurm.

use super::files::SiteFiles;
use super::routes;
use super::wiring::Wiring;
use diagnosis::Topology;
use itertools::Itertools;
use record::failure::Result;
use record::units::some_of;
use record::{Code, Finding, Hardware, Placement, TopologySource};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;

/// What srun tells a task of its place.
#[derive(Clone, Serialize, Deserialize)]
pub struct SlurmAddress {
    /// From the top down.
    switches: Vec<String>,
    node: String,
}

impl SlurmAddress {
    pub fn of_this_rank() -> Option<Self> {
        let [address, pattern] = ["SLURM_TOPOLOGY_ADDR", "SLURM_TOPOLOGY_ADDR_PATTERN"]
            .map(|name| std::env::var(name).ok());
        Self::parse(&address?, pattern.as_deref())
    }

    /// A node's name may have dots of its own, which only the pattern tells.
    fn parse(address: &str, pattern: Option<&str>) -> Option<Self> {
        let parts = pattern.unwrap_or(address).split('.').count();
        let mut switches = address.splitn(parts, '.').map(str::to_owned).collect_vec();
        Some(Self { node: switches.pop()?, switches })
    }
}

pub struct Switches {
    pub topology: Topology,
    /// For each participant.
    pub leaves: Vec<String>,
    pub source: TopologySource,
    /// Why the routes were not used.
    pub stale: Option<Finding>,
}

/// `addresses` is by rank.
pub fn find(
    file: Option<&SiteFiles>,
    participants: &[&Placement],
    addresses: &[Option<SlurmAddress>],
    hardware: &[Hardware],
) -> Result<Option<Switches>> {
    let own = participants
        .iter()
        .map(|place| addresses.get(place.rank)?.as_ref())
        .collect::<Option<Vec<_>>>();
    // An mpirun in a batch job hands every rank the address of the first node.
    let own = own.filter(|own| {
        let hosts = participants.iter().zip(own).unique_by(|(place, _)| &place.host);
        hosts.map(|(_, address)| &address.node).all_unique()
    });
    let switches = |wiring: &Wiring, leaves: Vec<usize>, source| Switches {
        topology: wiring.tree(&leaves),
        leaves: leaves.iter().map(|&leaf| wiring.name(leaf).to_owned()).collect(),
        source,
        stale: None,
    };
    let Some(SiteFiles { wiring, tables }) = file else {
        let mut wiring = Wiring::default();
        let paths = own
            .into_iter()
            .flatten()
            .map(|own| wiring.add_path(own.switches.iter().map(String::as_str)));
        let leaves = paths.collect::<Option<Vec<_>>>().filter(|leaves| !leaves.is_empty());
        return Ok(leaves.map(|leaves| switches(&wiring, leaves, TopologySource::Slurm)));
    };
    let hardware: HashMap<_, _> = hardware.iter().map(|own| (&own.host, own)).collect();
    let mut ports = Vec::new();
    for (index, place) in participants.iter().enumerate() {
        let host = hardware.get(&place.host);
        // A library that is left alone begins with the first port.
        let nic = place.nic.as_ref().or(host.and_then(|own| own.rails.first()));
        let port = host.zip(nic).and_then(|(host, nic)| host.port(nic));
        let guid = port.and_then(|own| own.guid.as_deref());
        let names = own.iter().map(|own| &*own[index].node).chain([place.own_name()]);
        let mut found = names.map(|name| wiring.adapters_of(name, nic.map(String::as_str), guid));
        match found.find(|own| !own.is_empty()).unwrap_or_default()[..] {
            [adapter] => ports.push((place.own_name(), adapter, port)),
            [] => fail!(
                "the file of --topology does not have {}; add each host to its switch, under the name that `hostname` prints",
                place.own_name()
            ),
            ref several => fail!(
                "the file of --topology has {} under {}, and does not say which of them its {} is on; \
                 keep one of them, or give the output of ibnetdiscover",
                place.own_name(),
                some_of(&several.iter().map(|own| wiring.name(own.leaf)).collect_vec()),
                nic.map_or("NIC", |own| own)
            ),
        }
    }
    let mut found =
        switches(wiring, ports.iter().map(|own| own.1.leaf).collect(), TopologySource::File);
    match tables.as_ref().map(|tables| routes::trace(wiring, tables, &ports)) {
        Some(Ok(routes)) if found.topology.depth() > 0 => found.topology.routes = Some(routes.into()),
        Some(Err(sign)) => {
            found.stale = Some(Code::StaleRoutes.warning(format!(
                "{sign}, so the files are stale and no cable can be named; run ibnetdiscover and dump_fts again"
            )))
        }
        _ => {}
    }
    Ok(Some(found))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn leaves(addresses: [&str; 2], pattern: &str) -> Option<Vec<String>> {
        let places =
            [0, 1].map(|rank| Placement { rank, host: format!("h{rank}"), ..Placement::default() });
        let addresses = addresses.map(|address| SlurmAddress::parse(address, Some(pattern)));
        find(None, &places.each_ref(), &addresses, &[]).unwrap().map(|found| found.leaves)
    }

    #[test]
    fn slurms_addresses_count_only_where_each_host_has_its_own() {
        let tree = "switch.switch.node";
        assert_eq!(
            leaves(["s[1-2].l1.a.site.org", "s[1-2].l2.b.site.org"], tree).unwrap(),
            ["l1", "l2"]
        );
        assert_eq!(leaves(["s.l1.a", "s.l1.a"], tree), None);
        assert_eq!(leaves(["a", "b"], "node"), None);
    }
}
