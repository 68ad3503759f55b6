//! Two sets of scans, compared by each host's bandwidth and by every link that either suspects.

use crate::analysis::change::Verdict;
use crate::analysis::comparison::{Table, judge};
use crate::analysis::statistics::median;
use crate::results::{Scan, Unit};
use itertools::Itertools;
use std::collections::HashMap;

pub fn table(sides: [&[&Scan]; 2], threshold: f64, notes: &mut Vec<String>) -> Option<Table> {
    let scans = || sides.iter().copied().flatten();
    if sides.iter().any(|side| side.is_empty()) {
        notes.extend(scans().next().map(|_| "only one side has a scan".into()));
        return None;
    }
    let suspects = scans()
        .flat_map(|scan| &scan.suspect_links)
        .map(|ends| (&*ends.from, &*ends.to))
        .unique()
        .collect_vec();
    let figures = sides.map(|side| side.iter().map(|scan| figures(scan, &suspects)).collect_vec());
    let labels = sides[1][0]
        .hosts
        .iter()
        .flat_map(|host| [format!("{host} sending"), format!("{host} receiving")]);
    let labels = labels.chain(suspects.iter().map(|(from, to)| format!("{from} to {to}")));
    let (labels, left): (Vec<_>, Vec<_>) =
        labels.partition(|label| figures.iter().flatten().all(|scan| scan.contains_key(label)));
    if labels.is_empty() || !scans().map(|scan| scan.size).all_equal() {
        notes.push("the scans have no host in common, or differ in message size".into());
        return None;
    }
    if !left.is_empty() {
        notes.push(format!(
            "{} hosts' directions or links are not in every scan, and were left out",
            left.len()
        ));
    }
    let columns = figures.map(|side| {
        side.iter().map(|scan| labels.iter().map(|label| scan[label]).collect()).collect()
    });
    let mut table = judge("scan".into(), Unit::MegabytesPerSecond, columns, threshold);
    table.rows.iter_mut().zip(labels).for_each(|(row, label)| row.label = Some(label));
    let [before, after] = sides.map(|side| {
        side.iter().flat_map(|scan| scan.dead_links.iter().chain(&scan.corrupt_links)).collect_vec()
    });
    for ends in after.iter().filter(|ends| !before.contains(ends)).take(20) {
        notes.push(format!("{} to {} is dead or corrupts data in NEW", ends.from, ends.to));
        table.verdict = Verdict::Regression;
    }
    Some(table)
}

fn figures(scan: &Scan, links: &[(&str, &str)]) -> HashMap<String, f64> {
    let mut figures = HashMap::new();
    for (host, (name, row)) in scan.hosts.iter().zip(&scan.links).enumerate() {
        let sent = row.iter().map(|link| f64::from(link.1)).collect_vec();
        let received = row
            .iter()
            .filter_map(|link| Some(f64::from(scan.link(link.to(), host)?.1)))
            .collect_vec();
        for (direction, rates) in [("sending", sent), ("receiving", received)] {
            figures.extend(
                (!rates.is_empty()).then(|| (format!("{name} {direction}"), median(&rates))),
            );
        }
    }
    let index = |name: &str| scan.hosts.iter().position(|host| host == name);
    let rate = |&(from, to): &(&str, &str)| {
        Some((format!("{from} to {to}"), f64::from(scan.link(index(from)?, index(to)?)?.1)))
    };
    figures.extend(links.iter().filter_map(rate));
    figures
}
