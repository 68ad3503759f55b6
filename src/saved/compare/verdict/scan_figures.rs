//! The figures of hosts and links, from the links that both sides measured.

use crate::losses::median_if_any;
use itertools::Itertools;
use record::{Scan, Unit};
use std::collections::{HashMap, HashSet};

/// By a label such as `h3 sending` or `h5 to h6`.
pub type Figures = HashMap<String, f64>;

pub struct Shared<'a> {
    /// Each scan, with the place of each of its hosts.
    sides: [Vec<(&'a Scan, HashMap<&'a str, usize>)>; 2],
    suspects: HashSet<&'a str>,
}

impl<'a> Shared<'a> {
    pub fn new(sides: [&[&'a Scan]; 2]) -> Self {
        let indexed =
            |&scan: &&'a Scan| (scan, scan.hosts.iter().map(|own| &**own).zip(0..).collect());
        let suspects = sides.iter().copied().flatten().flat_map(|scan| &scan.suspect_hosts);
        Self {
            sides: sides.map(|side| side.iter().map(indexed).collect()),
            suspects: suspects.map(|own| &**own).collect(),
        }
    }

    pub fn has_measured(&self, side: usize, from: &str, to: &str) -> bool {
        self.sides[side].iter().any(|(scan, places)| {
            places
                .get(from)
                .zip(places.get(to))
                .is_some_and(|(&from, &to)| scan.link(from, to).is_some())
        })
    }

    /// For each scan of each side, those of its hosts and of these links. A host is not held to what
    /// it gets with a suspect, unless it is one.
    pub fn figures(&self, links: &[(&str, &str)], unit: Unit) -> [Vec<Figures>; 2] {
        let of_scan = |side: usize, (scan, places): &(&Scan, HashMap<&str, usize>)| {
            let is_suspect =
                scan.hosts.iter().map(|own| self.suspects.contains(&**own)).collect_vec();
            let counts = |host: usize, peer: usize| {
                (is_suspect[host] || !is_suspect[peer])
                    && self.has_measured(1 - side, &scan.hosts[host], &scan.hosts[peer])
            };
            let mut figures = Figures::new();
            for (host, both) in medians(scan, unit, counts) {
                figures.extend(
                    labels(host).into_iter().zip(both).filter_map(|own| Some((own.0, own.1?))),
                );
            }
            figures.extend(links.iter().filter_map(|&(from, to)| {
                let link = scan.judged_link(*places.get(from)?, *places.get(to)?)?;
                Some((format!("{from} to {to}"), link.figure(unit)))
            }));
            figures
        };
        [0, 1].map(|side| self.sides[side].iter().map(|scan| of_scan(side, scan)).collect())
    }
}

/// For each host that has any, its median figure with its peers, sending and receiving.
pub fn host_figures(scan: &Scan, unit: Unit) -> Vec<(&str, [Option<f64>; 2])> {
    medians(scan, unit, |_, _| true)
}

fn medians(
    scan: &Scan,
    unit: Unit,
    counts: impl Fn(usize, usize) -> bool,
) -> Vec<(&str, [Option<f64>; 2])> {
    let machines = scan.machines();
    let is_one_host = machines.iter().all_equal();
    let of_host = |host: usize| {
        let peers = scan.links[host].iter().map(|link| link.to());
        let peers = peers.filter(|&peer| is_one_host || machines[peer] != machines[host]);
        let peers = peers.filter(|&peer| counts(host, peer)).collect_vec();
        let judged = |from, to| Some(scan.judged_link(from, to)?.figure(unit));
        let sent = peers.iter().filter_map(|&peer| judged(host, peer)).collect_vec();
        let received = peers.iter().filter_map(|&peer| judged(peer, host)).collect_vec();
        [sent, received].map(|figures| median_if_any(&figures))
    };
    let all = scan.hosts.iter().enumerate().map(|(host, name)| (name.as_str(), of_host(host)));
    all.filter(|(_, figures)| figures != &[None; 2]).collect()
}

pub fn labels(host: &str) -> [String; 2] {
    ["sending", "receiving"].map(|direction| format!("{host} {direction}"))
}
