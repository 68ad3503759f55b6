//! The screen of `linkgauge node`.

use document::{Block, Document, Table, Text};
use host::ports::text;
use record::columns::cells;
use record::units::amount;
use record::{Node, Record, Verdict};

pub fn document<'a>(record: &'a Record, node: &Node) -> Document<'a> {
    let host = &node.hardware;
    let tables = [
        Table::new(Vec::new(), facts(node), 0..0),
        Table::new(text::port_heading(), host.ports.iter().map(text::port_line), 0..0),
        Table::new(text::gpu_heading(), host.gpus.iter().map(text::gpu_line), 0..0),
    ];
    let tables = tables.into_iter().filter(|table| !table.rows.is_empty());
    let judged = judged(record, node);
    let first = record.findings.iter().find(|own| own.is_warning() && judged != Verdict::Pass);
    let next = first.map_or(String::new(), |own| format!("; {}", own.fix()));
    Document::new(format!("Node {}", host.host).trim_end())
        .with_all(tables.flat_map(|table| [table.into(), Block::Gap]))
        .with_all([Block::Findings(&record.findings), Block::Gap])
        .concluded(Text::new(judged.into(), verdict(record, node) + &next), judged == Verdict::Fail)
}

fn facts(node: &Node) -> Vec<Vec<String>> {
    let memlock = node.memlock.as_ref().map(|limit| limit.parse().map_or(limit.clone(), amount));
    let has_counters = node.hardware.ports.iter().any(|port| !port.error_counts.is_empty());
    let counters = match &node.since {
        _ if !has_counters => "none can be read".into(),
        Some(time) => format!("judged by what rose since {time}"),
        None => "judged as old counts, with no earlier run to compare with".into(),
    };
    let facts = [
        ("host", Some(node.hardware.host.clone()).filter(|name| !name.is_empty())),
        ("locked memory", memlock),
        ("error counters", Some(counters)),
    ];
    facts.into_iter().filter_map(|(name, fact)| Some(cells![name, fact?])).collect()
}

/// A file that joins several jobs has the gravest of their verdicts.
fn judged(record: &Record, node: &Node) -> Verdict {
    match (node.faults.is_empty(), &node.reason) {
        (false, _) => Verdict::Fail,
        (true, Some(_)) => record.verdict.unwrap_or_default().min(Verdict::Doubtful),
        (true, None) => Verdict::Pass,
    }
}

/// One line, with the reason.
pub fn verdict(record: &Record, node: &Node) -> String {
    let word = match judged(record, node) {
        Verdict::Pass => "pass",
        Verdict::Doubtful => "doubtful",
        Verdict::Fail => "FAIL",
    };
    node.reason.as_ref().map_or(word.into(), |reason| format!("{word}: {reason}"))
}
