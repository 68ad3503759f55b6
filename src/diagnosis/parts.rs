//! The parts of a fabric, and the pairs whose messages can meet each.

use crate::routes::Hop;
use crate::topology::Topology;
use itertools::Itertools;

/// A sender and a receiver, as places in the list of hosts.
pub type Pair = (usize, usize);

pub fn unordered((a, b): Pair) -> Pair {
    (a.min(b), a.max(b))
}

/// A pair's place in a table of all. The pairs of one round of a tournament lie together, which saves
/// a large scan most of its cache misses.
pub fn place_in_table((from, to): Pair, hosts: usize) -> usize {
    let sum = from + to;
    (if sum < hosts { sum } else { sum - hosts }) * hosts + from
}

/// Seen from a host or a switch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Way {
    Out,
    In,
}

impl Way {
    pub const BOTH: [Self; 2] = [Self::Out, Self::In];

    pub fn end(self, (from, to): Pair) -> usize {
        if self == Self::Out { from } else { to }
    }

    pub fn opposite(self) -> Self {
        if self == Self::Out { Self::In } else { Self::Out }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Place {
    Host(usize, Way),
    /// Those of one switch.
    Uplinks(usize, Way),
    /// What joins the switches of a level: all of them, or those of one pod.
    Spines {
        level: usize,
        pod: Option<usize>,
    },
    Cable(Hop),
    Pair(usize, usize),
}

/// Routes are unknown, so a fault may hit only some of a place's readings. This says in which lots.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Grain {
    Whole,
    /// One of several cables, where routes go by destination.
    Receiver,
    /// The same, where each leaf has a route of its own to a receiver.
    Route,
    /// A cable straight to another switch of this level, as in a dragonfly.
    FarSwitch(usize),
    /// One of several cables, where routes go by a hash.
    Pair,
    /// The fault comes and goes.
    Reading,
}

impl Grain {
    /// It hits some paths all the time.
    pub fn is_partial(self) -> bool {
        !matches!(self, Self::Whole | Self::Reading)
    }
}

impl Place {
    pub fn all_on(topology: &Topology, (from, to): Pair) -> Vec<Self> {
        let mut places =
            vec![Self::Host(from, Way::Out), Self::Host(to, Way::In), Self::Pair(from, to)];
        for (level, [out, into]) in topology.crossed(from, to).enumerate() {
            places.extend([Self::Uplinks(out, Way::Out), Self::Uplinks(into, Way::In)]);
            let pods = [None, topology.parent(out), topology.parent(into)].into_iter().dedup();
            places.extend(pods.map(|pod| Self::Spines { level, pod }));
        }
        places.extend(topology.path((from, to)).iter().map(|&hop| Self::Cable(hop)));
        places
    }

    pub fn holds(self, topology: &Topology, pair: Pair) -> bool {
        match self {
            Self::Host(host, way) => way.end(pair) == host,
            Self::Uplinks(switch, way) => topology
                .crossed_on(topology.switches[switch].level, pair.0, pair.1)
                .is_some_and(|ends| ends[way as usize] == switch),
            Self::Spines { level, pod } => {
                let is_in_pod = |host| pod.is_none() || topology.above(host, level + 1) == pod;
                topology.distance(pair.0, pair.1) > level
                    && (is_in_pod(pair.0) || is_in_pod(pair.1))
            }
            Self::Cable(hop) => topology.path(pair).contains(&hop),
            Self::Pair(from, to) => pair == (from, to),
        }
    }

    pub fn grains(self, topology: &Topology) -> Vec<Grain> {
        use Grain::*;
        match self {
            Self::Host(..) => vec![Whole, Pair, Reading],
            Self::Uplinks(..) => {
                let far = (0..topology.depth()).map(FarSwitch);
                [Whole, Receiver, Route, Pair, Reading].into_iter().chain(far).collect()
            }
            Self::Spines { .. } => vec![Whole, Receiver, Pair, Reading],
            Self::Cable(_) => vec![Whole, Reading],
            Self::Pair(..) => vec![Whole],
        }
    }

    /// A number that the pairs of one lot share.
    pub fn lot(self, grain: Grain, topology: &Topology, pair: Pair) -> usize {
        match (grain, self) {
            (Grain::Receiver, _) => pair.1,
            (Grain::FarSwitch(level), Self::Uplinks(_, way)) => {
                topology.above(way.opposite().end(pair), level).expect("the level exists")
            }
            (Grain::Route, _) => (topology.above(pair.0, 0).unwrap_or(0) << u16::BITS) + pair.1,
            (Grain::Pair, _) => (pair.0 << u16::BITS) + pair.1,
            _ => 0,
        }
    }

    /// The same cable, in the other direction.
    pub fn opposite(self) -> Self {
        match self {
            Self::Host(host, way) => Self::Host(host, way.opposite()),
            Self::Uplinks(switch, way) => Self::Uplinks(switch, way.opposite()),
            Self::Cable(hop) => Self::Cable(hop ^ 1),
            Self::Pair(from, to) => Self::Pair(to, from),
            Self::Spines { .. } => self,
        }
    }

    /// One value for both directions.
    pub fn either_way(self) -> Self {
        self.min(self.opposite())
    }

    /// How many there are of its kind, with this one.
    pub fn count_alike(self, topology: &Topology, hosts: usize) -> usize {
        match self {
            Self::Host(..) => 2 * hosts,
            Self::Uplinks(..) => 2 * topology.switches.len(),
            Self::Spines { pod: None, .. } => topology.depth(),
            Self::Spines { .. } => topology.switches.len(),
            Self::Cable(_) => topology.hop_count(),
            Self::Pair(..) => hosts * (hosts - 1),
        }
    }

    /// The least and the greatest share of its lots that one of several cables has. A switch has two
    /// uplinks or more, and no more than about twice its hosts.
    pub fn extents(self, topology: &Topology) -> [f64; 2] {
        let hosts = |switch: usize| topology.switches[switch].hosts.len();
        let most_on = |level| topology.on_level(level).into_iter().map(hosts).max().unwrap_or(1);
        match self {
            Self::Host(..) | Self::Cable(_) | Self::Pair(..) => [0.2, 0.999],
            Self::Uplinks(switch, _) => {
                [0.5 / most_on(topology.switches[switch].level) as f64, 0.5]
            }
            Self::Spines { level, .. } => [0.5 / most_on(level) as f64, 0.5],
        }
    }

    pub fn host(self) -> Option<usize> {
        if let Self::Host(host, _) = self { Some(host) } else { None }
    }

    /// Other jobs can use it too.
    pub fn is_shared(self) -> bool {
        matches!(self, Self::Uplinks(..) | Self::Spines { .. } | Self::Cable(_))
    }
}
