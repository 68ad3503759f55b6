//! The one screen of `linkgauge check`.

use document::verdicts::{NOT_JUDGED, doubtful};
use document::{Block, Document, Table};
use host::ports;
use record::columns::cells;
use record::units::{figure, size, some_of};
use record::{
    Check, Code, Layer, PathEnd, Plateau, RateUnit, Record, TransportEvidence, Verdict, keyword,
};

pub fn document<'a>(record: &'a Record, check: &Check) -> Document<'a> {
    let environment = &record.environment;
    let mut facts: Vec<_> = environment
        .ranks
        .iter()
        .map(|rank| cells![format!("rank {}", rank.rank), rank.describe()])
        .collect();
    facts.extend(environment.mpi_library.iter().map(|library| cells!["MPI", library]));
    facts.extend(environment.nccl_with_settings().map(|nccl| cells!["via", nccl]));
    facts.extend(path(record).map(|path| cells!["path", path]));
    facts.extend(ports::text::used(record).map(|ports| cells!["ports", ports]));
    facts.extend(ports::text::risen(record).map(|ports| cells!["counted", ports]));
    facts.extend(check.limit.iter().map(|limit| cells!["ceiling", limit]));
    facts.extend(check.ends.iter().filter_map(gpu_path).map(|path| cells!["GPU path", path]));
    facts.extend(plateau(check).map(|place| cells!["plateau", place]));
    facts.extend(
        crate::tune::text::switches(&check.breaks).into_iter().map(|line| cells!["switch", line]),
    );
    if !environment.unread_variables.is_empty() {
        let names = some_of(&environment.unread_variables);
        facts.push(cells!["unread", format!("set, but without effect on this path: {names}")]);
    }
    let hosts = environment.hosts().join(" and ");
    Document::new(format!("Health check of {hosts}").trim_end_matches(" of "))
        .with(Table::new(Vec::new(), facts, 0..0))
        .with(Block::Gap)
        .with(Table::new(Vec::new(), figures(record, check), 1..2))
        .with_all(
            (!check.layers.is_empty())
                .then(|| [Block::Gap, layers(check).into()])
                .into_iter()
                .flatten(),
        )
        .with_all([Block::Gap, Block::Findings(&record.findings), Block::Gap])
        .judged(record, verdict(record, check))
}

fn verdict(record: &Record, check: &Check) -> String {
    match record.verdict.unwrap_or_default() {
        Verdict::Pass if check.unjudged => format!("pass, but {NOT_JUDGED}"),
        Verdict::Pass => "pass".into(),
        Verdict::Doubtful => doubtful(record),
        Verdict::Fail => {
            let (missed, hosts) = (check.missed.join(", and "), record.environment.hosts());
            let warning =
                record.findings.iter().find(|own| own.is_warning() && !own.is(Code::BelowLinkRate));
            let next = match (warning, hosts.len()) {
                (Some(own), _) => own.fix(),
                (None, 2) => "scan both with a third host, to learn which end is slow",
                (None, _) => "run `linkgauge tune` to see whether a setting of MPI holds it back",
            };
            let place = if hosts.len() == 2 {
                format!(", between {}", hosts.join(" and "))
            } else {
                String::new()
            };
            format!("FAIL: {missed}{place}; {next}")
        }
    }
}

fn layers(check: &Check) -> Table {
    let line = |Layer { kind, mb_s, failure }: &Layer| {
        let [there, back] = mb_s.map_or(["-".into(), "-".into()], |own| own.map(figure));
        cells![kind, there, back, failure.as_deref().unwrap_or_default()]
    };
    Table::new(
        cells!["layer, MB/s", "rank 0 to 1", "rank 1 to 0", ""],
        check.layers.iter().map(line),
        1..3,
    )
}

fn gpu_path(end: &PathEnd) -> Option<String> {
    let fact = |known: Option<bool>, yes, no, unread| {
        known.map_or(unread, |own| if own { yes } else { no })
    };
    Some(format!(
        "{}: {} to {}, {}, {}, ACS {}",
        end.host,
        keyword(end.to_gpu?),
        end.nic,
        fact(
            end.peer_memory,
            "peer memory or dma-buf",
            "no peer memory or dma-buf",
            "peer memory unread"
        ),
        fact(end.translated, "translating IOMMU", "no translation", "IOMMU unread"),
        fact(end.acs, "on", "not in the way", "unread without root")
    ))
}

/// Where the rates were measured.
fn plateau(check: &Check) -> Option<String> {
    let Plateau { size: bytes, window, cut_short, trials } = check.plateau.as_ref()?;
    let reason = match (cut_short, trials.len()) {
        (true, _) => "there was no time or memory for larger ones",
        (false, ..=1) => "they fill the link",
        (false, _) => "no other size that was tried is clearly faster",
    };
    Some(format!("messages of {}, {window} at a time; {reason}", size(*bytes)))
}

/// The way that the first stream took.
fn path(record: &Record) -> Option<String> {
    let transport: &TransportEvidence =
        record.runs.iter().find(|run| run.unit.is_rate())?.transport.as_ref()?;
    let busy: Vec<_> = transport.busy().map(|port| port.name.as_str()).collect();
    let way = match (transport.used_tcp(), busy.is_empty(), record.environment.hosts().len()) {
        (true, ..) => "TCP",
        (false, false, _) => "RDMA",
        (false, true, 1) => "inside the host",
        (false, true, _) => "unknown",
    };
    let evidence = match &busy[..] {
        [] => "no port's counters show the messages".into(),
        ports => format!("the messages went through {}", ports.join(" and ")),
    };
    Some(format!("{way} (evidence from counters: {evidence})"))
}

/// A line for each measurement: its name, figure, unit, share of the reference, and remarks.
fn figures(record: &Record, check: &Check) -> Vec<Vec<String>> {
    let links = check.links.unwrap_or(1);
    let whose_rate = match links {
        1 if check.limit.is_some() => "the ceiling's".into(),
        1 => "the link's".into(),
        _ => format!("{links} links'"),
    };
    let remarks = |value: f64, way: usize| {
        let users_unit = check.rate_unit.filter(|&unit| unit != RateUnit::Megabytes);
        let mut remarks = Vec::from_iter(users_unit.map(|unit| unit.show(value)));
        if let ([first, second], 0 | 1) = (&record.environment.ranks[..], way)
            && first.host != second.host
        {
            let hosts = [&first.host, &second.host];
            remarks.push(format!("{} to {}", hosts[way], hosts[1 - way]));
        }
        // A pass mark judges this figure, so it shows wherever it can have decided the verdict.
        let least_gap = if check.missed.is_empty() { 0.1 } else { 0.005 };
        let sustained = check.sustained_mb_s.and_then(|ways| ways.get(way).copied());
        let sustained = sustained.filter(|&mean| mean < (1.0 - least_gap) * value);
        remarks
            .extend(sustained.map(|mean| format!("{} MB/s with its slow windows", figure(mean))));
        remarks.join(", ")
    };
    let copies = check.copy_mb_s.map(|[there, back]| [there, back, there + back]);
    let stream = |name: &str, value: f64, kind: usize| {
        let reference = match (check.link_rate_mb_s, copies) {
            (Some(rate), _) => {
                Some((rate * links as f64 * [1.0, 1.0, 2.0][kind], &*whose_rate, ""))
            }
            (None, Some(copies)) => {
                Some((copies[kind], "a plain copy's", " (a reference, not a bound)"))
            }
            (None, None) => None,
        };
        let share = reference.map_or(
            "link rate unknown: give --link-rate".into(),
            |(rate, whose, caveat)| {
                format!("{:.0}% of {whose} {} MB/s{caveat}", 100.0 * value / rate, figure(rate))
            },
        );
        cells![name, format!("{value:.2}"), "MB/s", share, remarks(value, kind)]
    };
    vec![
        cells!["latency", format!("{:.2}", check.latency_us), "us", "", ""],
        stream("rank 0 to 1", check.each_way_mb_s[0], 0),
        stream("rank 1 to 0", check.each_way_mb_s[1], 1),
        stream("both ways", check.bidirectional_mb_s, 2),
    ]
}
