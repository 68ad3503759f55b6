//! A scan for the terminal.

pub mod csv;
mod map;
pub mod rails;
pub mod sentences;

pub use map::MAP_LEGEND;

use super::text::{NOT_JUDGED, cells, columns, doubtful, figure, printable};
use crate::analysis::scan::overview::{self, Paths};
use crate::results::{Endpoint, Ends, GroupKind, Record, Scan, Unit, Verdict};
use crate::units::{self, some_of};
use itertools::Itertools;

const MOST_LISTED: usize = 40;

pub fn summary(record: &Record, scan: &Scan) -> String {
    let mut text =
        format!("{}\n{}\n{}", extent(scan), columns(&spreads(scan), 1..4), map::text(scan));
    let faults = sentences::faults(scan);
    let more = faults.len().saturating_sub(MOST_LISTED);
    let more = (more > 0).then(|| format!("... and {more} more, which --output saves"));
    let exclude = scan
        .exclude
        .iter()
        .map(|list| format!("To avoid the bad hosts: --exclude={}", shell_words::quote(list)));
    let lines =
        sentences::remarks(record, scan).into_iter().chain(faults.into_iter().take(MOST_LISTED));
    text.extend(lines.chain(more).chain(exclude).map(|line| printable(&line) + "\n"));
    text + &format!("Verdict: {}\n", verdict(record, scan))
}

/// For a scan that did not end.
pub fn last_known(scan: &Scan) -> Option<String> {
    let lists =
        [("The dead pairs were", &scan.dead_links), ("The pairs in flight were", &scan.in_flight)];
    let sentences = lists.iter().filter(|list| !list.1.is_empty()).map(|(words, pairs)| {
        format!("{words} {}", some_of(&pairs.iter().map(Ends::as_pair).collect_vec()))
    });
    Some(printable(&sentences.format(". ").to_string())).filter(|text| !text.is_empty())
}

pub fn extent(scan: &Scan) -> String {
    let sample = match scan.seed {
        _ if scan.fast => " (--fast)".into(),
        Some(seed) => format!(" (a sample, seed {seed})"),
        None => String::new(),
    };
    let noun = if scan.has_every_rank() { "ranks" } else { "hosts" };
    let via = if scan.via.is_some() { ", via NCCL" } else { "" };
    let rail =
        scan.rail.as_ref().map_or(String::new(), |rail| format!(", over {}", printable(rail)));
    format!(
        "{} {noun}, {} directed links{sample}, messages of {}{rail}{via}",
        scan.hosts.len(),
        scan.all().count(),
        units::size(scan.size)
    )
}

pub fn spreads(scan: &Scan) -> Vec<Vec<String>> {
    let kinds = Paths::of(scan);
    let line = |(&paths, (name, unit)): (&Paths, (&str, Unit))| {
        let [low, typical, high] = overview::spread(scan, paths, unit)?.map(figure);
        let place =
            if kinds.len() > 1 && paths == Paths::InsideHosts { " inside a host" } else { "" };
        Some(cells![format!("{name}{place}, {}", unit.symbol()), low, typical, high])
    };
    let figures = [("bandwidth", Unit::MegabytesPerSecond), ("latency", Unit::Microseconds)];
    let lines = kinds.iter().cartesian_product(figures).filter_map(line);
    [cells!["", "lowest", "typical", "highest"]].into_iter().chain(lines).collect()
}

pub fn verdict(record: &Record, scan: &Scan) -> String {
    if scan.is_healthy() {
        return match record.verdict {
            Some(Verdict::Doubtful) => doubtful(record),
            _ if !scan.unjudged => "healthy".into(),
            // One pair has no others to be compared with.
            _ if scan.machines().iter().unique().count() == 2 || scan.hosts.len() == 2 => {
                format!("pass, but {NOT_JUDGED}")
            }
            _ => format!("healthy, as far as the hosts are alike, but {NOT_JUDGED}"),
        };
    }
    let groups = |is_spine| {
        let blamed = sentences::distinct_groups(scan).filter(|group| group.blamed);
        blamed.filter(|group| (group.kind == GroupKind::Spine) == is_spine).count()
    };
    let machines = scan.suspect_hosts.iter().map(|name| Endpoint::parse(name).host);
    let counts = [
        (machines.unique().count(), "bad host"),
        (scan.evidence.iter().filter(|evidence| evidence.or_its_route).count(), "slow route"),
        (groups(false), "slow uplink"),
        (groups(true), "slow spine"),
        (scan.suspect_links.len(), "slow link"),
        (scan.dead_links.len(), "dead pair"),
        (scan.corrupt_links.len(), "corrupting link"),
        (scan.missed.len(), "missed pass mark"),
    ];
    let phrase = |&(count, noun): &(usize, &str)| units::counted(count, noun);
    counts.iter().filter(|(count, _)| *count > 0).map(phrase).join(", ")
}
