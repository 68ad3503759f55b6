//! A scan's document.

use super::{rails, sentences, tracing};
use document::map::overview::{self, Paths};
use document::verdicts::{NOT_JUDGED, doubtful};
use document::{Block, Document, Table, Text, Tone};
use itertools::Itertools;
use record::columns::cells;
use record::units::{self, figure, printable};
use record::{Endpoint, GroupKind, Record, Scan, Unit, Verdict};

const MOST_LISTED: usize = 40;

pub fn document<'a>(record: &'a Record, scan: &'a Scan) -> Document<'a> {
    let faults = if scan.rails.is_empty() {
        sentences::faults(scan)
    } else {
        sentences::faults_of_rails(scan)
    };
    let mut faults = Vec::from_iter(faults.into_iter().map(|own| Text::new(Tone::Bad, own)));
    let more = faults.split_off(MOST_LISTED.min(faults.len()));
    let exclude = scan.exclude.as_ref().map(|list| {
        Text::plain("To avoid the bad hosts: ")
            .and(Tone::Command, format!("--exclude={}", shell_words::quote(list)))
    });
    let in_flight = scan.last_known().filter(|_| record.incomplete);
    let title = scan.rail.as_ref().map_or("Scan".into(), |rail| format!("Scan over {rail}"));
    let title = if scan.jobs.is_some() { "Diagnosis".into() } else { title };
    let next = (!scan.next_pairs.is_empty())
        .then(|| format!("Measure next: {}.", units::some_of(&scan.next_pairs)));
    let traces = scan.rails.iter().chain(scan.rails.is_empty().then_some(scan));
    Document::of_job(title, record)
        .with_all(if scan.rails.is_empty() {
            figures(record, scan)
        } else {
            figures_of_rails(record, scan)
        })
        .with_all(faults)
        .with_all(
            (!more.is_empty())
                .then(|| format!("... and {} more, which --output saves", more.len())),
        )
        .with_all(traces.flat_map(|own| tracing::blocks(record, own)))
        .with_all(next)
        .with_all(in_flight.map(|pairs| Text::new(Tone::Doubt, pairs + ".")))
        .with_all(exclude)
        .judged(record, verdict(record, scan))
}

fn figures<'a>(record: &Record, scan: &'a Scan) -> Vec<Block<'a>> {
    let map = scan.all().next().map(|_| Block::Map(scan));
    let remarks = sentences::remarks(record, scan).into_iter().map(Block::from);
    [extent(scan).into(), spreads(scan).into(), Block::Gap]
        .into_iter()
        .chain(map)
        .chain(remarks)
        .collect()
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
    let remarks = sentences::remarks_on_rails(scan).into_iter().map(Block::from);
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
            units::counted(measured, "directed pair")
        );
    }
    let sample = match scan.seed {
        _ if scan.budget_s.is_some() => coverage(scan),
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

fn coverage(scan: &Scan) -> String {
    let both = scan.coverage.zip(scan.budget_s);
    both.map_or(String::new(), |(share, seconds)| {
        format!(" ({}% of all pairs, within {seconds} s)", (100.0 * share).floor())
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

pub fn verdict(record: &Record, scan: &Scan) -> String {
    if record.incomplete && scan.is_healthy() {
        return "unfinished".into();
    }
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
    let ports =
        scan.suspect_ports.iter().map(|own| (&*own.host, format!("{}'s {}", own.host, own.port)));
    let gpus =
        scan.suspect_gpus.iter().map(|own| (&*own.host, format!("{}'s GPU {}", own.host, own.gpu)));
    let at_once =
        scan.evidence.iter().filter_map(|own| own.part.host()).filter(|_| !scan.rails.is_empty());
    let at_once = at_once.unique().map(|host| (host, format!("what {host}'s NICs share")));
    let cables = sentences::distinct_cables(scan).map(|own| ("", sentences::cable_names(own)));
    let (hosts, parts): (Vec<_>, Vec<_>) = ports.chain(gpus).chain(at_once).chain(cables).unzip();
    let machines = scan
        .suspect_hosts
        .iter()
        .map(|name| Endpoint::parse(name).host)
        .filter(|own| !hosts.contains(own));
    let evidence = scan.rails.iter().chain([scan]).flat_map(|own| &own.evidence);
    let counts = [
        (machines.unique().count(), "bad host"),
        (evidence.filter(|evidence| evidence.or_its_route).count(), "slow route"),
        (groups(false), "slow uplink"),
        (groups(true), "slow spine"),
        (scan.suspect_links.len(), "slow link"),
        (scan.dead_links.len(), "dead pair"),
        (scan.corrupt_links.len(), "corrupting link"),
        (scan.missed.len(), "missed pass mark"),
    ];
    let phrase = |&(count, noun): &(usize, &str)| units::counted(count, noun);
    let unfinished = record.incomplete.then(|| "unfinished".into());
    let parts = (!parts.is_empty()).then(|| {
        format!("{} {} bad", units::some_of(&parts), if parts.len() > 1 { "are" } else { "is" })
    });
    let others = counts.iter().filter(|(count, _)| *count > 0).map(phrase);
    printable(&parts.into_iter().chain(others).chain(unfinished).join(", "))
}
