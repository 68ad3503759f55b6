//! The parts of a network that a scan can name.

use super::Pair;
use record::Unit;

/// A `usize` after a host or a switch is a direction.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Part {
    Host(usize, usize),
    /// A host that is slow with many of its peers, and not with all.
    SomePeers(usize, usize),
    /// Every path through a switch's uplinks.
    Uplinks(usize, usize),
    /// Every path between the switches of this level.
    Tier(usize),
    OneUplink(usize),
    /// Some of the paths between this switch and its siblings, and as many between any two of those.
    Spine(usize),
    Link(usize, usize),
}

pub struct Suspect {
    pub part: Part,
    pub unit: Unit,
    /// The directed pairs that it explains. Those to measure again come first.
    pub links: Vec<Pair>,
}

/// What measuring a suspect alone has shown.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    Cleared,
    /// Slow several times, and then not.
    Unsteady,
    /// Other work on a CPU or a port can account for it.
    Disturbed,
    Confirmed,
}

pub struct Judged {
    pub suspect: Suspect,
    pub outcome: Outcome,
    /// The median of its readings alone, and what they should have been.
    pub value: f64,
    pub expected: f64,
}
