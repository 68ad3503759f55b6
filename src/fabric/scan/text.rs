//! A scan's document.

use super::faults::{self, Fault};
use super::{rails, remarks, tracing};
use document::map::overview::{self, Paths};
use document::verdicts::{NOT_JUDGED, doubtful, unfinished};
use document::{Block, Document, Table, Text, Tone};
use itertools::Itertools;
use record::columns::cells;
use record::units::{self, figure, printable};
use record::{Record, Scan, TopologySource, Unit, Verdict};

const MOST_LISTED: usize = 40;
const MOST_IN_VERDICT: usize = 3;

pub fn document<'a>(record: &'a Record, scan: &'a Scan) -> Document<'a> {
    // A warning tells of those that may be the design.
    let faults = faults::of(scan).into_iter().filter(|own| own.is_blamed).collect_vec();
    let more = faults.len().checked_sub(MOST_LISTED + 1);
    let exclude = scan.exclude.as_ref().map(|list| {
        Text::plain("To avoid the bad hosts: ")
            .and(Tone::Command, format!("--exclude={}", shell_words::quote(list)))
    });
    let in_flight = scan.last_known().filter(|_| record.incomplete && scan.dead_links.is_empty());
    let title = scan.rail.as_ref().map_or("Scan".into(), |rail| format!("Scan over {rail}"));
    let title = if scan.jobs.is_some() { "Diagnosis".into() } else { title };
    let next = (!scan.next_pairs.is_empty())
        .then(|| format!("Measure next: {}.", units::some_of(&scan.next_pairs)));
    Document::of_job(title, record)
        .with_all(if scan.rails.is_empty() {
            figures(record, scan)
        } else {
            figures_of_rails(record, scan)
        })
        .with(Block::Gap)
        .then_findings()
        .with_all(faults.iter().take(MOST_LISTED).map(|own| Text::new(Tone::Bad, own.sentence())))
        .with_all(more.map(|more| format!("... and {} more, which --output saves", more + 1)))
        .with_all(scan.each_rail().iter().flat_map(|own| tracing::blocks(record, own)))
        .with_all(next)
        .with_all(in_flight.map(|pairs| Text::new(Tone::Doubt, pairs + ".")))
        .with_all(exclude)
        .judged(record, verdict(record, scan, &faults))
}

fn figures<'a>(record: &Record, scan: &'a Scan) -> Vec<Block<'a>> {
    let mut blocks = vec![extent(scan).into()];
    if scan.all().next().is_some() {
        blocks.extend([spreads(scan).into(), Block::Gap, Block::Map(scan)]);
    }
    blocks.extend(remarks::of_scan(record, scan).into_iter().map(Block::from));
    let method = remarks::on_method(scan).into_iter().map(Block::from).collect_vec();
    blocks.extend((!method.is_empty()).then(|| Block::Extra("How it was judged".into(), method)));
    blocks
}

fn figures_of_rails<'a>(record: &Record, scan: &'a Scan) -> Vec<Block<'a>> {
    let extent = format!(
        "{} hosts with {}{}, messages of {}{}",
        scan.hosts.len(),
        units::counted(scan.rails.len(), "rail"),
        coverage(scan),
        units::size(scan.rails.iter().map(|own| own.size).max().unwrap_or(0)),
        if scan.via.is_some() { ", via NCCL" } else { "" }
    );
    let of_rail = |rail| Block::Extra(format!("Over {}", rails::name(rail)), figures(record, rail));
    let remarks = remarks::of_rails(scan).into_iter().map(Block::from);
    let extent = match scan.jobs {
        Some(jobs) => format!(
            "{} on {} hosts. Each column is judged by itself.",
            units::counted(jobs, "job"),
            scan.hosts.len()
        ),
        None => extent,
    };
    let own = [extent.into(), rails::table(scan).into(), Block::Gap].into_iter();
    own.chain(remarks).chain(scan.rails.iter().map(of_rail)).collect()
}

fn extent(scan: &Scan) -> String {
    if let Some(jobs) = scan.jobs {
        let (hosts, measured) = (scan.hosts.len(), scan.all().count());
        let never = (hosts * (hosts - 1)).saturating_sub(measured + 2 * scan.dead_links.len());
        return format!(
            "{} on {hosts} hosts: {} measured, and {never} never",
            units::counted(jobs, "job"),
            units::counted(measured, "pair")
        );
    }
    let sample = match scan.seed {
        _ if scan.budget_s.is_some() => coverage(scan),
        _ if scan.fast => " (--fast)".into(),
        Some(seed) => format!(" (a sample, seed {seed})"),
        None => String::new(),
    };
    let leaves = match (scan.topology_source, scan.switches.iter().unique().count()) {
        (None, _) => String::new(),
        (Some(TopologySource::Inferred), count) => {
            format!(" in {count} groups that the readings show")
        }
        (_, 1) => " on one leaf".into(),
        (_, count) => format!(" on {count} leaves"),
    };
    let noun = if scan.has_every_rank() { "ranks" } else { "hosts" };
    let via = if scan.via.is_some() { ", via NCCL" } else { "" };
    let rail =
        scan.rail.as_ref().map_or(String::new(), |rail| format!(", over {}", printable(rail)));
    format!(
        "{} {noun}{leaves}, {} pairs{sample}, messages of {}{rail}{via}",
        scan.hosts.len(),
        scan.all().count(),
        units::size(scan.size)
    )
}

fn coverage(scan: &Scan) -> String {
    let both = scan.coverage.zip(scan.budget_s);
    both.map_or(String::new(), |(share, seconds)| {
        format!(" ({}% of all, within {seconds} s)", (100.0 * share).floor())
    })
}

fn spreads(scan: &Scan) -> Table {
    let kinds = Paths::of(scan);
    let line = |(&paths, (name, unit)): (&Paths, (&str, Unit))| {
        let [low, typical, high] = overview::spread(scan, paths, unit)?.map(figure);
        let place =
            if kinds.len() > 1 && paths == Paths::InsideHosts { " inside a host" } else { "" };
        Some(cells![format!("{name}{place}, {}", unit.symbol()), low, typical, high])
    };
    let figures = [("bandwidth", Unit::MegabytesPerSecond), ("latency", Unit::Microseconds)];
    let lines = kinds.iter().cartesian_product(figures).filter_map(line);
    Table::new(cells!["", "lowest", "typical", "highest"], lines, 1..4)
}

fn verdict(record: &Record, scan: &Scan, faults: &[Fault]) -> String {
    let Some(first) = faults.first() else {
        return match record.verdict {
            _ if record.incomplete => unfinished(record),
            Some(Verdict::Doubtful) => doubtful(record),
            _ if !scan.unjudged => "healthy".into(),
            // One pair has no others to be compared with.
            _ if scan.machines().iter().unique().count() == 2 || scan.hosts.len() == 2 => {
                format!("pass, but {NOT_JUDGED}")
            }
            _ => format!("healthy, as far as the hosts are alike, but {NOT_JUDGED}"),
        };
    };
    let mut parts = faults.iter().take(MOST_IN_VERDICT).map(|own| own.brief.clone()).collect_vec();
    parts.extend(
        faults
            .len()
            .checked_sub(MOST_IN_VERDICT + 1)
            .map(|more| format!("there is more above ({})", more + 1)),
    );
    let next = match (&scan.exclude, faults.len()) {
        (Some(list), 1) => format!("exclude {list}, and {}", first.next),
        (Some(list), _) => format!("exclude {list}, and check the parts as the lines above say"),
        (None, _) => first.next.clone(),
    };
    let rest = if record.incomplete { ". The scan is unfinished" } else { "" };
    printable(&format!("FAIL: {}; {next}{rest}", parts.join(", and ")))
}
