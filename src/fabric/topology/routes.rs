//! Follows the forwarding tables from each leaf to each host, and notices where they no longer hold.

use super::files::Tables;
use super::wiring::{Adapter, End, Wiring, guid_of};
use diagnosis::{Hop, Routes};
use itertools::Itertools;
use record::{Cable, Port};
use std::collections::HashMap;

/// No fabric's paths are longer, so the tables lead in a circle.
const MOST_HOPS: usize = 16;

/// What the file says of a participant's port, and what its host does.
pub type Participant<'a> = (&'a str, &'a Adapter, Option<&'a Port>);

/// An error says what shows that the files are stale.
pub fn trace(
    wiring: &Wiring,
    tables: &Tables,
    participants: &[Participant],
) -> Result<Routes, String> {
    let leaves = participants.iter().map(|own| own.1.leaf).unique().collect_vec();
    let mut tracer = Tracer {
        wiring,
        tables,
        heights: heights(wiring, &leaves),
        numbers: HashMap::new(),
        cables: Vec::new(),
    };
    let lids: Vec<_> = participants.iter().map(|own| lid(own, tables)).try_collect()?;
    let mut from_leaf = |leaf: usize| {
        participants.iter().zip(&lids).map(|(own, &lid)| tracer.path(leaf, own, lid)).try_collect()
    };
    let paths = leaves.iter().map(|&leaf| from_leaf(leaf)).try_collect()?;
    Ok(Routes { cables: tracer.cables, paths })
}

/// The one on which the host and both files agree. With an LMC, MPI takes this first one.
fn lid(&(host, adapter, port): &Participant, tables: &Tables) -> Result<u16, String> {
    let lid =
        adapter.lid.filter(|&own| own > 0).ok_or(format!("--topology gives {host} no LID"))?;
    if port.and_then(|own| guid_of(own.guid.as_ref()?)).is_some_and(|own| Some(own) != adapter.guid)
    {
        return Err(format!("--topology lacks the GUID of {host}'s port"));
    }
    if let Some(own) = port.and_then(|own| own.lid).filter(|&own| own != u32::from(lid)) {
        return Err(format!("{host} has LID {own}, and LID {lid} in --topology"));
    }
    match tables.owners.get(&lid).zip(adapter.guid) {
        Some((&owner, guid)) if owner != guid => {
            Err(format!("--routes gives {host}'s LID {lid} to another port"))
        }
        _ => Ok(lid),
    }
}

/// Of each switch, in cables from the nearest of these leaves.
fn heights(wiring: &Wiring, leaves: &[usize]) -> HashMap<usize, usize> {
    let mut heights: HashMap<_, _> = leaves.iter().map(|&leaf| (leaf, 0)).collect();
    for height in 1..MOST_HOPS {
        let reached =
            wiring.far_ends.iter().filter(|own| heights.get(&own.0.0) == Some(&(height - 1)));
        for switch in reached.map(|own| own.1.0).collect_vec() {
            heights.entry(switch).or_insert(height);
        }
    }
    heights
}

struct Tracer<'a> {
    wiring: &'a Wiring,
    tables: &'a Tables,
    heights: HashMap<usize, usize>,
    /// Of the cables, by their lower ends.
    numbers: HashMap<End, Hop>,
    cables: Vec<Cable>,
}

impl Tracer<'_> {
    fn path(
        &mut self,
        mut switch: usize,
        &(host, adapter, _): &Participant,
        lid: u16,
    ) -> Result<Box<[Hop]>, String> {
        let mut hops = Vec::new();
        while hops.len() < MOST_HOPS {
            let name = self.wiring.name(switch);
            let port = self.wiring.guids.get(&switch).and_then(|&guid| self.tables.exit(guid, lid));
            let port = port.ok_or_else(|| format!("--routes has no way from {name} to {host}"))?;
            if (switch, port) == (adapter.leaf, adapter.leaf_port) {
                return Ok(hops.into());
            }
            let Some(&far) = self.wiring.far_ends.get(&(switch, port)) else {
                return Err(format!(
                    "the route to {host} leaves {name} by port {port}, where --topology has no switch"
                ));
            };
            hops.push(self.hop((switch, port), far));
            switch = far.0;
        }
        Err(format!("the route to {host} goes in a circle"))
    }

    fn hop(&mut self, near: End, far: End) -> Hop {
        let rank = |end: End| (self.heights.get(&end.0), self.wiring.name(end.0));
        let is_upward = rank(near) <= rank(far);
        let [(from, from_port), (to, to_port)] = if is_upward { [near, far] } else { [far, near] };
        let number = self.numbers.entry((from, from_port)).or_insert_with(|| {
            let [from, to] = [from, to].map(|own| self.wiring.name(own).to_owned());
            self.cables.push(Cable { from, from_port, to, to_port });
            self.cables.len() as Hop - 1
        });
        2 * *number + Hop::from(!is_upward)
    }
}
