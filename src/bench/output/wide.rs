//! The table for people. `linkgauge convert` reads it back, so no cell holds a space.

use super::style::Style;
use crate::analysis::ceiling;
use host::ports::text;
use record::columns::decimal;
use record::units::printable;
use record::{Environment, Hidden, Level, Record, Row, Run, Unit};

const MOST_RANKS_LISTED: usize = 8;

/// Where the job runs.
pub fn setting(environment: &Environment) -> String {
    let mut lines = Vec::from_iter(environment.mpi_library.iter().map(|mpi| format!("MPI: {mpi}")));
    lines.extend(environment.nccl_with_settings().map(|nccl| format!("NCCL: {nccl}")));
    let listed = environment.ranks.iter().take(MOST_RANKS_LISTED);
    lines.extend(listed.map(|rank| format!("Rank {}: {}", rank.rank, rank.describe())));
    if environment.ranks.len() > MOST_RANKS_LISTED {
        let (ranks, hosts) = (environment.ranks.len(), environment.hosts().len());
        lines.push(format!("In all {ranks} ranks on {hosts} hosts"));
    }
    if !environment.labels.is_empty() {
        lines.push(format!("Labels: {}", environment.label_list()));
    }
    lines.iter().map(|line| format!("# {}\n", printable(line))).collect()
}

pub fn header(run: &Run, style: &Style) -> String {
    let labels =
        columns(run, &Row::default(), style).into_iter().map(|(label, width, _)| (label, width));
    format!("#\n# linkgauge {}\n{}", run.name(), line("# Size", labels))
}

pub fn row(run: &Run, row: &Row, style: &Style) -> String {
    let cells = columns(run, row, style).into_iter().map(|(_, width, cell)| (cell, width));
    line(&row.size.to_string(), cells)
}

pub fn ending(record: &Record, style: &Style) -> String {
    let rows = || record.runs.iter().flat_map(|run| &run.rows);
    let mut text =
        "#\n# The 95% interval describes this launch. Launches differ by more.\n".to_owned();
    if rows().any(|row| row.batch_means) {
        text += "# Samples are means of batches, so min and max are not tails; -z gives those.\n";
    }
    if style.link_rate_given && record.runs.iter().all(|run| run.link_rate_mb_s.is_none()) {
        text += "# There is no ceiling, since only some of the pairs cross a link.\n";
    } else if style.link_rate_given {
        text += "# The ceiling is the link's rate";
        if let Some(links) = rows().filter_map(|row| row.links).max() {
            text += &format!(", times the links that carried a row: up to {links}");
        }
        text += ".\n";
    } else if rows().any(|row| row.copy_mb_s.is_some()) {
        text += "# The ceiling is a plain copy of the same size: a reference, which two cores or a warm cache can beat.\n";
    }
    let said = |what, ports: Option<String>| Some(format!("# {what}: {}\n", printable(&ports?)));
    text.extend(said("The messages took", text::used(record)));
    text.extend(said("Counters that rose", text::risen(record)));
    // Warnings have gone to stderr.
    let notes = record.findings.iter().filter(|finding| finding.level == Level::Note);
    text + &notes.map(|finding| format!("{finding}\n")).collect::<String>()
}

/// The label, width and cell of each column.
pub fn columns(run: &Run, row: &Row, style: &Style) -> Vec<(String, usize, String)> {
    let settings = &run.settings;
    let width = style.field_width.unwrap_or(8 + style.decimals);
    let figure = |label: &str, value| (label.to_owned(), width, decimal(value, style.decimals));
    let word = |label: &str, cell: Option<String>| {
        (label.to_owned(), label.len() + 1, cell.unwrap_or("-".into()))
    };
    let mut columns = vec![
        figure(run.unit.symbol(), Some(row.value)),
        figure("95%-low", row.ci_low),
        figure("95%-high", row.ci_high),
        figure("min", row.min),
        figure("median", row.median),
        figure("max", row.max),
        word("samples", row.samples.map(|samples| samples.to_string())),
    ];
    for (index, percent) in settings.percentiles.iter().enumerate() {
        let tail = row.percentiles.get(index).and_then(|tail| tail.slow_end);
        columns.push(figure(&format!("P{percent}-slow"), tail));
    }
    let megabytes = row.megabytes_per_second(run.unit);
    columns.push(("Gb/s".into(), 8, decimal(Some(megabytes * 8e-3), 2)));
    columns.push(word(
        "of-ceiling",
        ceiling::share(run, row).map(|share| format!("{:.0}%", 100.0 * share)),
    ));
    if settings.derived.is_some() {
        columns.push(word("transmit-size", row.transmit_size.map(|bytes| bytes.to_string())));
    }
    if settings.pairs.is_some() {
        columns.push(("Messages/s".into(), width + 4, decimal(row.message_rate, style.decimals)));
    }
    if settings.partitions.is_some() {
        columns.push(figure("overlap(%)", row.overlap.as_ref().map(|overlap| overlap.percent)));
    }
    if run.unit == Unit::Percent {
        for (index, label) in Hidden::LABELS.into_iter().enumerate() {
            let cell = decimal(row.hidden.as_ref().map(|own| own.figures()[index]), style.decimals);
            columns.push((label.into(), width.max(label.len()), cell));
        }
    }
    if settings.sends_first {
        columns.extend(
            [("0-to-1", 0), ("1-to-0", 1)]
                .map(|(label, way)| figure(label, row.each_way.map(|ways| ways[way]))),
        );
    }
    if settings.validation {
        columns.push(word(
            "validation",
            row.valid.map(|valid| if valid { "Pass" } else { "Fail" }.into()),
        ));
    }
    if settings.quick && settings.window.is_some() {
        columns.push(word("window", row.window.map(|window| window.to_string())));
    }
    if settings.precision.is_some() {
        let met = row.precision_met.map(|met| if met { "met" } else { "short" }.into());
        columns.push(word("precision", met));
    }
    columns
}

fn line(first: &str, cells: impl Iterator<Item = (String, usize)>) -> String {
    let cells: String = cells.map(|(cell, width)| format!(" {cell:>width$}")).collect();
    format!("{first:<10}{cells}\n")
}
