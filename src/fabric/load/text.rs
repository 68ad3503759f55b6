//! The figures of `linkgauge load`, quiet and under each load.

use super::verdict::WITHOUT_LOAD;
use document::verdicts::{doubtful, unfinished};
use document::{Document, Table, Text, Tone};
use itertools::Itertools;
use record::columns::cells;
use record::formats::csv::optional;
use record::units::{counted, figure, some_of};
use record::{Ends, Load, MeanAndTail, Phase, Record, Verdict, keyword};

pub const COLUMNS: &str = "load,started,achieved_mb_s,latency_us,latency_p99_us,bandwidth_mb_s,bandwidth_p99_mb_s,\
    latency_impact,latency_p99_impact,bandwidth_impact,bandwidth_p99_impact";

pub fn name(phase: &Phase) -> String {
    phase.load.map_or("quiet".into(), keyword)
}

pub fn csv_lines(load: &Load) -> impl Iterator<Item = Vec<String>> {
    load.phases.iter().map(|phase| {
        let all = [
            Some(phase.latency_us),
            Some(phase.bandwidth_mb_s),
            phase.latency_impact,
            phase.bandwidth_impact,
        ];
        let figures =
            all.into_iter().flat_map(|own| [own.map(|own| own.mean), own.map(|own| own.p99)]);
        let first =
            cells![name(phase), record::formats::csv::text(&phase.started), phase.achieved_mb_s];
        first.into_iter().chain(figures.map(optional)).collect()
    })
}

fn extent(load: &Load) -> String {
    let memory = load.memory.map(|kinds| format!(" Buffers: {}.", kinds.map(keyword).join(" ")));
    format!(
        "Measured between {}, while {} loaded the network.{}",
        some_of(&load.pairs.iter().map(Ends::as_pair).collect_vec()),
        counted(load.loaders.len(), "host"),
        memory.unwrap_or_default()
    )
}

fn table(load: &Load) -> Table {
    let both = |own: MeanAndTail| [own.mean, own.p99].map(figure);
    let impact = |own: Option<MeanAndTail>| own.map_or(String::new(), |own| both(own).join(" / "));
    let line = |phase: &Phase| {
        let ([latency, latency_p99], [mb_s, mb_s_p99]) =
            (both(phase.latency_us), both(phase.bandwidth_mb_s));
        let achieved = phase.load.map_or(String::new(), |_| figure(phase.achieved_mb_s));
        cells![
            name(phase),
            achieved,
            latency,
            latency_p99,
            impact(phase.latency_impact),
            mb_s,
            mb_s_p99,
            impact(phase.bandwidth_impact)
        ]
    };
    let head = cells!["load", "its MB/s", "latency us", "p99", "impact", "MB/s", "p99", "impact"];
    Table::new(head, load.phases.iter().map(line), 1..8)
}

fn remark(load: &Load) -> String {
    let samples =
        load.phases.iter().flat_map(|own| [own.latency_us.samples, own.bandwidth_mb_s.samples]);
    let few = samples.min().filter(|&fewest| fewest < 100).map(|fewest| {
        format!(
            " Some p99 are the worst of only {}; --time gives more.",
            counted(fewest as usize, "sample")
        )
    });
    format!(
        "An impact says how many times worse a figure is than without load: first its mean, then its p99.{}",
        few.unwrap_or_default()
    )
}

fn verdict(record: &Record, load: &Load) -> String {
    match record.verdict {
        _ if !load.missed.is_empty() => {
            let next = match load.missed[0].starts_with(WITHOUT_LOAD) {
                true => "run `linkgauge scan` to find the slow part",
                false => {
                    "check the congestion control, and the uplinks that the pair shares with other hosts"
                }
            };
            format!("FAIL: {}; {next}", load.missed[0])
        }
        _ if record.incomplete => unfinished(record),
        Some(Verdict::Pass) => "pass".into(),
        _ => doubtful(record),
    }
}

pub fn document<'a>(record: &'a Record, load: &Load) -> Document<'a> {
    let document = Document::of_job("Load test", record).with(extent(load)).with(table(load));
    let missed = load
        .missed
        .iter()
        .filter(|_| load.missed.len() > 1)
        .map(|own| Text::new(Tone::Bad, format!("Pass mark: {own}.")));
    let document = document.with(remark(load)).then_findings().with_all(missed);
    document.judged(record, verdict(record, load))
}
