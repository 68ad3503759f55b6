//! Readings as the model takes them: each is low or sound. Low ones are few and are listed, and
//! sound ones are counted.

use crate::parts::{Grain, Pair, Place, Way};
use crate::topology::Topology;
use itertools::Itertools;

/// A pair with low readings.
#[derive(Clone, Copy, Debug)]
pub struct Low {
    pub pair: Pair,
    pub readings: u32,
    /// The median of those, as a share of what the pair should get.
    pub share: f64,
    pub sound_readings: u32,
}

#[derive(Clone, Copy, Default)]
pub struct Count {
    pub readings: u32,
    pub pairs: u32,
}

impl Count {
    fn add(&mut self, more: Self) {
        (self.readings, self.pairs) = (self.readings + more.readings, self.pairs + more.pairs);
    }
}

pub struct Sound {
    by_host: Vec<[Count; 2]>,
    /// By the sender's leaf and the receiver, since every place above the hosts is made of those.
    by_route: Vec<Count>,
    pub by_hop: Vec<Count>,
    pub readings: u64,
}

/// The sound readings through one place.
#[derive(Default)]
pub struct SoundThrough {
    pub all: Count,
    pub routes: usize,
    /// Their count in each lot, for the grains whose lots hold several pairs.
    pub by_lot: Vec<(Grain, Vec<u32>)>,
}

impl Sound {
    pub fn new(topology: &Topology, hosts: usize) -> Self {
        let by_route = vec![Count::default(); topology.on_level(0).len() * hosts];
        let by_hop = vec![Count::default(); topology.hop_count()];
        Self { by_host: vec![Default::default(); hosts], by_route, by_hop, readings: 0 }
    }

    pub fn hosts(&self) -> usize {
        self.by_host.len()
    }

    pub fn add(&mut self, topology: &Topology, (from, to): Pair, is_pairs_first: bool) {
        let one = Count { readings: 1, pairs: is_pairs_first.into() };
        self.by_host[from][Way::Out as usize].add(one);
        self.by_host[to][Way::In as usize].add(one);
        if let Some(leaf) = topology.above(from, 0) {
            self.by_route[leaf * self.by_host.len() + to].add(one);
        }
        topology.path((from, to)).iter().for_each(|&hop| self.by_hop[hop as usize].add(one));
        self.readings += 1;
    }

    /// Whether it has read well in sending, and in receiving.
    pub fn ways(&self, host: usize) -> [bool; 2] {
        self.by_host[host].map(|own| own.readings > 0)
    }

    pub fn on_route(&self, topology: &Topology, (from, to): Pair) -> u32 {
        topology.above(from, 0).map_or(0, |leaf| self.by_route[leaf * self.hosts() + to].readings)
    }

    /// For any place but a pair.
    pub fn through(&self, topology: &Topology, place: Place) -> SoundThrough {
        let hosts = self.hosts();
        let counted = |all: Count| SoundThrough { all, ..Default::default() };
        let (mut leaves, mut receivers) = (topology.on_level(0), (0..hosts).collect_vec());
        let first_on = |leaf: usize| topology.switches[leaf].hosts[0];
        match place {
            Place::Host(host, way) => return counted(self.by_host[host][way as usize]),
            Place::Cable(hop) => return counted(self.by_hop[hop as usize]),
            Place::Uplinks(switch, Way::In) => {
                receivers.clone_from(&topology.switches[switch].hosts)
            }
            Place::Uplinks(switch, Way::Out) => {
                let level = topology.switches[switch].level;
                leaves.retain(|&leaf| topology.above(first_on(leaf), level) == Some(switch))
            }
            _ => {}
        }
        let has_lots = |grain: &Grain| matches!(grain, Grain::Receiver | Grain::FarSwitch(_));
        let grains = place.grains(topology).into_iter().filter(has_lots);
        let lots = vec![0; hosts.max(topology.switches.len())];
        let mut found = SoundThrough {
            by_lot: grains.map(|grain| (grain, lots.clone())).collect(),
            ..Default::default()
        };
        for (leaf, &to) in leaves.into_iter().cartesian_product(&receivers) {
            let (count, pair) = (self.by_route[leaf * hosts + to], (first_on(leaf), to));
            if count.readings > 0 && place.holds(topology, pair) {
                found.all.add(count);
                found.routes += 1;
                for (grain, lots) in &mut found.by_lot {
                    lots[place.lot(*grain, topology, pair)] += count.readings;
                }
            }
        }
        found
    }
}
