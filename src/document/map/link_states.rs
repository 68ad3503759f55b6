//! What a finished scan holds against each of its pairs.

use record::{Ends, Link, Scan, Unit};
use std::collections::HashMap;
use strum::{IntoStaticStr, VariantArray};

/// The gravest last. The names are the values of the CSV's `state`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, IntoStaticStr, VariantArray)]
pub enum LinkState {
    #[strum(serialize = "ok")]
    Sound,
    #[strum(serialize = "misses mark")]
    MissesMark,
    #[strum(serialize = "slow path")]
    SlowPath,
    #[strum(serialize = "bad host")]
    BadHost,
    #[strum(serialize = "slow link")]
    SlowLink,
    #[strum(serialize = "dead")]
    Dead,
    #[strum(serialize = "wrong data")]
    WrongData,
}

impl LinkState {
    /// For a page, where a link is a cable.
    pub fn in_words(self) -> &'static str {
        match self {
            Self::SlowPath => "reads slow",
            Self::SlowLink => "slow pair",
            _ => self.into(),
        }
    }
}

pub struct LinkStates<'a> {
    scan: &'a Scan,
    /// The links that the scan names, by sender and receiver. Some have no figures.
    pub named: HashMap<(usize, usize), LinkState>,
    is_bad: Vec<bool>,
    /// For each host, the rate of its class over that of the fastest.
    classes: Vec<f64>,
    machines: Vec<usize>,
}

impl<'a> LinkStates<'a> {
    pub fn new(scan: &'a Scan) -> Self {
        let index: HashMap<_, _> = scan.hosts.iter().zip(0..).collect();
        let indices = |ends: &Ends| Some((*index.get(&ends.from)?, *index.get(&ends.to)?));
        let slow =
            scan.suspect_links.iter().filter_map(indices).map(|ends| (ends, LinkState::SlowLink));
        let dead = scan.dead_links.iter().filter_map(indices).flat_map(|(a, b)| [(a, b), (b, a)]);
        let wrong =
            scan.corrupt_links.iter().filter_map(indices).map(|ends| (ends, LinkState::WrongData));
        let class = |name: &String| {
            let own = scan.slower_classes.iter().rfind(|own| own.hosts.contains(name));
            own.zip(scan.baseline).map_or(1.0, |(own, fastest)| own.good_mb_s / fastest.good_mb_s)
        };
        Self {
            scan,
            classes: scan.hosts.iter().map(class).collect(),
            named: slow.chain(dead.map(|ends| (ends, LinkState::Dead))).chain(wrong).collect(),
            is_bad: scan.hosts.iter().map(|name| scan.suspect_hosts.contains(name)).collect(),
            machines: scan.machines(),
        }
    }

    pub fn of(&self, from: usize, link: Link) -> LinkState {
        let (scan, to) = (self.scan, link.to());
        let baseline = if self.is_inside(from, to) { scan.baseline_inside } else { scan.baseline };
        let class =
            if self.is_inside(from, to) { 1.0 } else { self.classes[from].min(self.classes[to]) };
        if let Some(&state) = self.named.get(&(from, to)) {
            state
        } else if self.is_bad[from] || self.is_bad[to] {
            LinkState::BadHost
        } else if baseline.is_some_and(|own| own.is_slow(f64::from(link.bandwidth) / class)) {
            LinkState::SlowPath
        } else if self.scan.misses_mark(link, Unit::MegabytesPerSecond)
            || self.scan.misses_mark(link, Unit::Microseconds)
        {
            LinkState::MissesMark
        } else {
            LinkState::Sound
        }
    }

    pub fn is_inside(&self, from: usize, to: usize) -> bool {
        self.machines[from] == self.machines[to]
    }
}
