//! Hosts that are slow with many of their peers, and not with all.

use super::{Cover, Visible, end};
use crate::scan::verdict::Pair;
use crate::scan::verdict::model::{IN, OUT};
use crate::scan::verdict::parts::Part;
use crate::scan::verdict::scope::Scope;
use itertools::Itertools;

/// A bond with one bad member slows a host with a half or a quarter of its peers.
const LEAST_SHARE_OF_PEERS: f64 = 0.25;
/// With a single peer on its leaf, whose link may have a fault of its own. Such a host that is slow
/// only to receive cannot be told from the route to it at all.
const LEAST_SHARE_BESIDE_ONE_PEER: f64 = 0.75;
/// More such hosts are rather a switch that is not known.
const MOST_HOSTS: usize = 3;

/// For each host and direction: its links, and those of them on its own leaf.
fn count(scope: &Scope, links: impl Iterator<Item = Pair>) -> Vec<[(usize, usize); 2]> {
    let mut counts = vec![[(0, 0); 2]; scope.size()];
    for (link, way) in links.cartesian_product([OUT, IN]) {
        let is_near = scope.topology.depth() > 0 && scope.topology.distance(link.0, link.1) == 0;
        let count = &mut counts[end(link, way)][way];
        *count = (count.0 + 1, count.1 + usize::from(is_near));
    }
    counts
}

pub fn take(
    scope: &Scope,
    slow: &mut Vec<Pair>,
    visible: &Visible,
    is_named: impl Fn(usize, usize) -> bool,
) -> Cover {
    let peers = count(scope, visible.links());
    let (mut rest, mut parts) = (slow.clone(), Vec::new());
    loop {
        let counts = count(scope, rest.iter().copied());
        let fits = |&(host, way): &(usize, usize)| {
            let ((all, near), (peers, near_peers)) = (counts[host][way], peers[host][way]);
            let few_are_near = scope.topology.depth() > 0 && near_peers < 2;
            let least_share =
                if few_are_near { LEAST_SHARE_BESIDE_ONE_PEER } else { LEAST_SHARE_OF_PEERS };
            let is_ruled_out = is_named(host, way) || (few_are_near && way == IN);
            !is_ruled_out && all >= peers.saturating_sub(1).clamp(2, 3)
                && all as f64 >= least_share * peers as f64
                // Routes go by destination, so a host that only other leaves reach slowly is not the cause.
                && near >= near_peers.min(2)
                && near as f64 >= LEAST_SHARE_OF_PEERS * near_peers as f64
        };
        let hosts = (0..scope.size()).cartesian_product([OUT, IN]).filter(fits);
        let Some((host, way)) = hosts.max_by_key(|&(host, way)| counts[host][way].0) else { break };
        parts.push((host, way, super::take(&mut rest, |link| end(link, way) == host)));
        if parts.iter().unique_by(|part| part.0).count() > (scope.size() / 4).clamp(1, MOST_HOSTS) {
            return Vec::new();
        }
    }
    *slow = rest;
    parts.into_iter().map(|(host, way, links)| (Part::SomePeers(host, way), links)).collect()
}
